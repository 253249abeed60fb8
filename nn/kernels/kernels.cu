// The kernels that gpu.py launches. operations.py and optimizers.py say what they compute.
// Each takes the number of threads that have work as its first argument.

#define KERNEL extern "C" __global__ void
#define THREAD(index) \
    const long long index = blockIdx.x * (long long)blockDim.x + threadIdx.x; \
    if (index >= n) return
typedef long long Int;

// Sum over the 32 threads of a warp, which together cover one column.
__device__ float warp_sum(float value) {
    for (int offset = 16; offset; offset /= 2) value += __shfl_xor_sync(~0u, value, offset);
    return value;
}

KERNEL repeat_rows(Int n, Int width, const float* row, float* y) {
    THREAD(i);
    y[i] = row[i % width];
}

KERNEL add_column_sums(Int n, Int row_count, Int width, const float* x, float* sums) {
    THREAD(i);
    float total = 0;
    for (Int row = i % 32; row < row_count; row += 32) total += x[row * width + i / 32];
    total = warp_sum(total);
    if (i % 32 == 0) sums[i / 32] += total;
}

KERNEL project(Int n, Int width, const int* starts, const int* columns, const float* weights,
               const float* table, float* y) {
    THREAD(i);
    float total = 0;
    for (int k = starts[i / width]; k < starts[i / width + 1]; k++)
        total += weights[k] * table[columns[k] * width + i % width];
    y[i] = total;
}

KERNEL project_backward(Int n, Int width, const int* starts, const int* columns,
                        const float* weights, const float* d_y, float* d_table) {
    THREAD(i);
    for (int k = starts[i / width]; k < starts[i / width + 1]; k++)
        atomicAdd(&d_table[columns[k] * width + i % width], weights[k] * d_y[i]);
}

KERNEL mark_touched_rows(Int n, const int* columns, bool* touched) {
    THREAD(i);
    touched[columns[i]] = true;
}

KERNEL dropout(Int n, const float* x, double rate, Int key, Int rectify, float* y) {
    THREAD(i);
    unsigned noise = (unsigned)(i + key) * 0x9E3779B1u;
    noise = (noise ^ noise >> 15) * 0x7FEB352Du;
    noise = (noise ^ noise >> 15) * 0x846CA68Bu;
    const bool is_kept = (noise ^ noise >> 15) >= (unsigned)(rate * 4294967296.0);
    y[i] = is_kept && !(rectify && x[i] < 0) ? x[i] / (float)(1 - rate) : 0;
}

KERNEL relu_backward(Int n, const float* d_y, const float* y, double scale, float* d_x) {
    THREAD(i);
    d_x[i] = y[i] > 0 ? d_y[i] * (float)scale : 0;
}

KERNEL reglu(Int n, Int width, const float* x, float* y) {
    THREAD(i);
    const Int index = i + i / width * width;
    y[i] = x[index] < 0 ? 0 : x[index] * x[index + width];
}

KERNEL reglu_backward(Int n, Int width, const float* d_y, const float* x, float* d_x) {
    THREAD(i);
    const Int index = i + i / width * width;
    const float d_gated = x[index] > 0 ? d_y[i] : 0;
    d_x[index] = d_gated * x[index + width];
    d_x[index + width] = d_gated * x[index];
}

#define EACH_ROW(index) \
    for (Int index = i % 32 * width + unit; index < row_count * width; index += 32 * width)

KERNEL batch_norm(Int n, Int row_count, Int width, const float* x, const float* gain,
                  const float* bias, float* running_mean, float* running_variance,
                  double momentum, double epsilon, float* y, float* means,
                  float* inverse_stds) {
    THREAD(i);
    const Int unit = i / 32;
    float mean = 0, variance = 0;
    EACH_ROW(index) mean += x[index];
    mean = warp_sum(mean) / row_count;
    EACH_ROW(index) variance += (x[index] - mean) * (x[index] - mean);
    variance = warp_sum(variance) / row_count;
    const float inverse_std = 1 / sqrtf(variance + (float)epsilon);
    EACH_ROW(index) y[index] = (x[index] - mean) * inverse_std * gain[unit] + bias[unit];
    if (i % 32) return;
    means[unit] = mean;
    inverse_stds[unit] = inverse_std;
    running_mean[unit] += momentum * (mean - running_mean[unit]);
    running_variance[unit] += momentum * (variance - running_variance[unit]);
}

KERNEL batch_norm_backward(Int n, Int row_count, Int width, const float* d_y, const float* x,
                           const float* means, const float* inverse_stds, const float* gain,
                           float* d_gain, float* d_bias, float* d_x) {
    THREAD(i);
    const Int unit = i / 32;
    const float mean = means[unit], inverse_std = inverse_stds[unit];
    float d_bias_sum = 0, d_gain_sum = 0;
    EACH_ROW(index) {
        d_bias_sum += d_y[index];
        d_gain_sum += d_y[index] * (x[index] - mean) * inverse_std;
    }
    d_bias_sum = warp_sum(d_bias_sum);
    d_gain_sum = warp_sum(d_gain_sum);
    EACH_ROW(index) {
        const float common =
            (d_bias_sum + (x[index] - mean) * inverse_std * d_gain_sum) / row_count;
        d_x[index] = gain[unit] * inverse_std * (d_y[index] - common);
    }
    if (i % 32) return;
    d_bias[unit] += d_bias_sum;
    d_gain[unit] += d_gain_sum;
}

KERNEL softmax_cross_entropy(Int n, Int width, const float* logits, const float* targets,
                             double scale, float* loss, float* d_logits) {
    THREAD(row);
    const Int start = row * width, end = start + width;
    float max_logit = logits[start], total = 0, row_loss = 0;
    for (Int index = start; index < end; index++) max_logit = fmaxf(max_logit, logits[index]);
    for (Int index = start; index < end; index++) total += expf(logits[index] - max_logit);
    for (Int index = start; index < end; index++) {
        const float log_probability = logits[index] - max_logit - logf(total);
        row_loss -= targets[index] * log_probability;
        d_logits[index] = (float)scale * (expf(log_probability) - targets[index]);
    }
    atomicAdd(loss, (float)scale * row_loss);
}

KERNEL adam_update(Int n, Int width, float* value, float* grad, float* first_moment,
                   float* second_moment, const bool* touched, const float* clip,
                   double learning_rate, double decay_factor, double beta1, double beta2,
                   double epsilon) {
    THREAD(i);
    if (!touched[i / width]) return;
    const float gradient = grad[i] * clip[0];
    first_moment[i] = (float)beta1 * first_moment[i] + (float)(1 - beta1) * gradient;
    second_moment[i] = (float)beta2 * second_moment[i] + (float)(1 - beta2) * gradient * gradient;
    const float direction = first_moment[i] / (sqrtf(second_moment[i]) + (float)epsilon);
    value[i] = (float)decay_factor * value[i] - (float)learning_rate * direction;
    grad[i] = 0;
}

KERNEL sgd_update(Int n, Int width, float* value, float* grad, const bool* touched,
                  double learning_rate) {
    THREAD(i);
    if (!touched[i / 32]) return;
    for (Int index = i / 32 * width + i % 32; index < (i / 32 + 1) * width; index += 32) {
        value[index] -= (float)learning_rate * grad[index];
        grad[index] = 0;
    }
}
