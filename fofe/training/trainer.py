"""The training loop, for either preset and either device."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, repeat

import numpy as np

from fofe.errors import Parameter, TrainingError
from fofe.models.network import ActivationHook, Batch, Network, ignore_activations
from fofe.nn import Array, get_array_module, named_parameters
from fofe.nn.parameters import Statistic, copy_weights
from fofe.training.checkpoint import Checkpoint, TrainerState, Weights
from fofe.training.events import EpochEnded, Health, Listener, Notice, Progress, Started
from fofe.training.shards import Stage, make_shard_loader

_STEPS_PER_REPORT = 20
_HEALTH_REPORT_COUNT = 150
_PREFETCH_COUNT = 3


class DivergenceError(TrainingError):
    """The loss or the weights are no longer finite."""


@dataclass
class Trainer:
    """Fits one network to one stage's data."""

    network: Network
    stage: Stage
    listener: Listener
    compute_dev_f1: Callable[[Network], float] | None = None
    keeps_best_epoch: bool = False
    """Whether dev F1 selects the epoch. Otherwise the last one is kept."""
    member_index: int = 0
    """The network's index in an ensemble."""
    checkpoint: Checkpoint | None = None
    monitored: bool = False
    state: TrainerState = field(default_factory=TrainerState)

    def __post_init__(self) -> None:
        self._config, stage = self.network.config.training, self.stage
        self._optimizers = self.network.optimizers()
        self._load_shard = make_shard_loader(self.network, stage)
        step_counts = [self._load_shard(index).steps_per_pass for index in range(stage.shard_count)]
        total_steps = sum(
            step_counts[index]
            for epoch in range(stage.epochs)
            for index in stage.get_shard_indices(epoch)
        )
        self._passes_per_shard = max(1, math.ceil(self._config.min_steps / total_steps))
        self._step_counts = [self._passes_per_shard * count for count in step_counts]
        self._total_steps = self._passes_per_shard * total_steps
        self._example_count = 0

    def resume(self) -> None:
        assert self.checkpoint is not None
        self.state = state = self.checkpoint.restore(self.network, self._optimizers)
        shards = f" and {state.shards_done} of the next one's shards" if state.shards_done else ""
        self.listener(Notice(f"Resuming after epoch {state.epochs_done}{shards}."))

    def run(self) -> None:
        """Train to the end, and leave the best epoch's weights in the state."""
        ensemble_size = self.network.config.model.ensemble_size
        member = f"network {self.member_index + 1} of {ensemble_size}" if ensemble_size > 1 else ""
        name = ", ".join(filter(None, [member, self.stage.name]))
        self.listener(Started(self._total_steps, self.stage.epochs, self.state.steps_done, name))
        while self.state.epochs_done < self.stage.epochs:
            with np.errstate(all="ignore"):  # An overflow shows in the loss or the weights.
                self._run_epoch()

    def _run_epoch(self) -> None:
        state, start_time = self.state, time.perf_counter()
        shard_indices = self.stage.get_shard_indices(state.epochs_done)
        self._make_rng(0).shuffle(shard_indices)
        while True:
            self._run_shard(shard_indices[state.shards_done])
            weights = copy_weights(self.network)
            self._check_finite(sum(float(array.sum()) for array in weights.values()))
            if state.shards_done == len(shard_indices):
                break
            self._save_checkpoint(weights)

        f1 = self.compute_dev_f1(self.network) if self.compute_dev_f1 else None
        loss = state.loss_sum / sum(self._step_counts[index] for index in shard_indices)
        epoch = state.epochs_done + 1
        is_best = f1 is None or not self.keeps_best_epoch or f1 >= state.best_f1
        if is_best:
            state.best_weights, state.best_epoch, state.best_f1 = weights, epoch, f1 or 0
        state.epochs_done, state.shards_done, state.loss_sum = epoch, 0, 0.0
        self._save_checkpoint(weights)
        seconds = time.perf_counter() - start_time
        self.listener(EpochEnded(epoch, state.steps_done, loss, f1, is_best, seconds))

    def _make_rng(self, stream: int) -> np.random.Generator:
        """The position in the run seeds all randomness, so that a run resumes exactly."""
        position = [self.member_index, self.state.epochs_done, self.state.stage_index, stream]
        return np.random.default_rng([self._config.seed, *position])

    def _save_checkpoint(self, weights: Weights) -> None:
        if self.checkpoint:
            is_last = self.state.epochs_done == self.stage.epochs
            self.checkpoint.save_checkpoint_if_due(self.state, weights, self._optimizers, is_last)

    def _run_shard(self, index: int) -> None:
        state, data_loader = self.state, self._load_shard(index)
        data_rng, noise_rng = self._make_rng(1 + index).spawn(2)
        passes = (data_loader.iter_batches(data_rng) for _ in range(self._passes_per_shard))
        batches = prefetch_batches(chain.from_iterable(passes), self._step_counts[index])
        last_step = state.steps_done + self._step_counts[index]
        steps_per_health_report = math.ceil(self._total_steps / _HEALTH_REPORT_COUNT)
        recent_losses: list[Array] = []
        for step, batch in enumerate(batches, state.steps_done + 1):
            learning_rate = self._get_learning_rate(step)
            is_monitored = self.monitored and step % steps_per_health_report == 0
            take_step = self._take_monitored_step if is_monitored else self._take_step
            recent_losses.append(take_step(batch, noise_rng, learning_rate, step))
            self._example_count += batch.size
            if len(recent_losses) == _STEPS_PER_REPORT or step == last_step:
                xp = get_array_module(recent_losses[0])
                loss_sum = float(xp.concatenate(recent_losses).sum())  # Waits for the GPU.
                self._check_finite(loss_sum)
                epoch, loss = state.epochs_done + 1, loss_sum / len(recent_losses)
                self.listener(Progress(step, epoch, self._example_count, loss, learning_rate))
                state.loss_sum += loss_sum
                recent_losses.clear()
        state.steps_done, state.shards_done = last_step, state.shards_done + 1

    def _get_learning_rate(self, step: int) -> float:
        progress = (step - 0.5) / self._total_steps
        # A schedule that counts epochs is stretched over the stage, whatever its length.
        multiplier = self.network.get_lr_multiplier(progress, int(progress * self._config.epochs))
        return float(self._config.learning_rate * self.stage.learning_rate_factor * multiplier)

    def _take_step(
        self,
        batch: Batch,
        rng: np.random.Generator,
        learning_rate: float,
        step: int,
        hook: ActivationHook = ignore_activations,
    ) -> Array:
        loss, backward = self.network.forward(batch, rng, hook)
        backward(1.0)
        for optimizer in self._optimizers:
            optimizer.step(learning_rate, step)
        return loss

    def _take_monitored_step(
        self, batch: Batch, rng: np.random.Generator, learning_rate: float, step: int
    ) -> Array:
        """Take a step, and report each matrix's update ratio and each layer's activation std."""
        activation_stds: dict[str, float] = {}

        def record_std(name: str, activations: Array) -> None:
            activation_stds[name] = float(activations.std())

        matrices = {
            name.replace("layers.", "").removesuffix(".weight"): (p.value, p.value.copy())
            for name, p in named_parameters(self.network).items()
            if p.value.ndim == 2 and p.value.size and not isinstance(p, Statistic)
        }
        loss = self._take_step(batch, rng, learning_rate, step, record_std)
        norm = get_array_module(loss).linalg.norm
        ratios = {name: float(norm(new - old) / norm(old)) for name, (new, old) in matrices.items()}
        self.listener(Health(step, ratios, activation_stds))
        return loss

    def _check_finite(self, value: float) -> None:
        if not math.isfinite(value):
            epoch = self.state.epochs_done + 1
            raise DivergenceError(
                f"The loss stopped being finite in epoch {epoch}: the updates are too large.",
                hint=t"Set {Parameter('learning_rate')} below {self._config.learning_rate:g}.",
            )


def prefetch_batches(batches: Iterator[Batch], batch_count: int) -> Iterator[Batch]:
    """Prepare the next few batches in another thread while the caller trains on this one."""
    with ThreadPoolExecutor(1) as executor:
        yield from executor.map(next, repeat(batches, batch_count), buffersize=_PREFETCH_COUNT)
