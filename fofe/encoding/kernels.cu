// The CUDA kernels of scan.py's operations. A thread scans one channel of one sentence.

typedef long long Int;
enum { LEFT, WORD, RIGHT };

#define SENTENCE_AND_CHANNEL \
    const Int i = blockIdx.x * (Int)blockDim.x + threadIdx.x; \
    if (i >= n) return; \
    const Int start = offsets[i / width], end = offsets[i / width + 1], k = i % width; \
    const float alpha = alphas[k], gain = gains[k]
#define TOKEN(t) ((t) * width + k)
#define PART(t, part) ((3 * (t) + part) * width + k)

extern "C" __global__ void contexts(Int n, Int width, const Int* offsets, const float* alphas,
                                    const float* gains, const float* __restrict__ x,
                                    float* __restrict__ y) {
    SENTENCE_AND_CHANNEL;
    float left = 0, right = 0;
    for (Int t = start, u = end - 1; t < end; t++, u--) {
        y[PART(t, WORD)] = x[TOKEN(t)];
        y[PART(t, LEFT)] = gain * left;
        y[PART(u, RIGHT)] = gain * right;
        left = alpha * left + x[TOKEN(t)];
        right = alpha * right + x[TOKEN(u)];
    }
}

extern "C" __global__ void contexts_backward(Int n, Int width, const Int* offsets,
                                             const float* alphas, const float* gains,
                                             const float* __restrict__ d_y,
                                             float* __restrict__ d_x) {
    SENTENCE_AND_CHANNEL;
    float code = 0;
    for (Int t = start; t < end; t++) {
        d_x[TOKEN(t)] = d_y[PART(t, WORD)] + gain * code;
        code = alpha * code + d_y[PART(t, RIGHT)];
    }
    code = 0;
    for (Int t = end - 1; t >= start; t--) {
        d_x[TOKEN(t)] += gain * code;
        code = alpha * code + d_y[PART(t, LEFT)];
    }
}
