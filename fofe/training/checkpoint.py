"""The trainer's state between shards, on disk, so that a killed run can resume."""

import json
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fofe.errors import ModelError, TrainingError
from fofe.models.file import compute_checksum
from fofe.models.network import Network
from fofe.nn import Array, Optimizer, get_array_module, to_host
from fofe.nn.parameters import set_weights
from fofe.storage.files import PathLike
from fofe.storage.tensors import read_tensors, write_tensors

type Weights = dict[str, np.ndarray]

_SAVE_INTERVAL_FACTOR = 20  # Saving takes at most a twentieth of the time, by skipping shards.


@dataclass
class TrainerState:
    stage_index: int = 0
    steps_done: int = 0
    epochs_done: int = 0
    shards_done: int = 0
    """In the current epoch, as is the sum of the steps' losses."""
    loss_sum: float = 0.0
    best_epoch: int = 0
    best_f1: float = 0.0
    best_weights: Weights = field(default_factory=dict)


@dataclass
class Checkpoint:
    """It contains no text. Nor frozen tables: a resumed run reads them from their source again."""

    path: Path
    digests: dict[str, str]
    """Of the data, vectors and settings, none of which may change before resuming."""
    mode_source: PathLike
    _next_save_time: float = 0.0

    def read_stage_index(self) -> int | None:
        """Return None if there is no file. Raise if this run cannot resume from it."""
        if not self.path.exists():
            return None
        return int(json.loads(self._read()[1]["state"])["stage_index"])

    def save_checkpoint_if_due(
        self, state: TrainerState, weights: Weights, optimizers: list[Optimizer], is_last: bool
    ) -> None:
        """Save now, unless the last save was too recent and more shards are to come."""
        start_time = time.perf_counter()
        if start_time < self._next_save_time and not is_last:
            return
        arrays = {f"current/{name}": value for name, value in weights.items()}
        if state.best_weights is not weights:
            arrays |= {f"best/{name}": value for name, value in state.best_weights.items()}
        arrays |= {name: to_host(a) for name, a in _get_optimizer_arrays(optimizers).items()}
        progress = json.dumps({k: v for k, v in vars(state).items() if k != "best_weights"})
        metadata = self.digests | {"state": progress, "crc32": compute_checksum(arrays, progress)}
        write_tensors(self.path, arrays, metadata, self.mode_source)
        duration = time.perf_counter() - start_time
        self._next_save_time = start_time + _SAVE_INTERVAL_FACTOR * duration

    def restore(self, network: Network, optimizers: list[Optimizer]) -> TrainerState:
        """Load the file's weights into `network` and `optimizers`, and return its state."""
        arrays, metadata = self._read()
        try:
            state = TrainerState(**json.loads(metadata["state"]))
            weights = {
                name.removeprefix("current/"): array
                for name, array in arrays.items()
                if name.startswith("current/")
            }
            state.best_weights = {
                name: arrays.get(f"best/{name}", array).copy() for name, array in weights.items()
            }
            set_weights(network, weights)
            for name, array in _get_optimizer_arrays(optimizers).items():
                array[...] = get_array_module(array).asarray(arrays[name])
        except (KeyError, TypeError, ValueError) as error:
            raise self._make_corruption_error() from error
        return state

    def _read(self) -> tuple[Weights, dict[str, str]]:
        try:
            arrays, metadata = read_tensors(self.path)
        except ModelError as error:
            raise self._make_corruption_error() from error
        if metadata.get("crc32") != compute_checksum(arrays, metadata.get("state", "")):
            raise self._make_corruption_error()
        changed = [part for part, digest in self.digests.items() if metadata.get(part) != digest]
        if changed:
            raise TrainingError(
                f"the {' and '.join(changed)} changed since this run began.",
                location=self.path,
                hint="Repeat its command exactly, or delete the file to start again.",
            )
        return arrays, metadata

    def _make_corruption_error(self) -> TrainingError:
        return TrainingError(
            "the checkpoint is corrupt.", location=self.path, hint="Delete it to start again."
        )


def _get_optimizer_arrays(optimizers: list[Optimizer]) -> dict[str, Array]:
    arrays = (array for optimizer in optimizers for array in optimizer.get_state())
    return {f"optimizer/{index}": array for index, array in enumerate(arrays)}
