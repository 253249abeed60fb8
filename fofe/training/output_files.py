"""The files that a run keeps beside its output until it finishes."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from fofe.errors import Parameter, SettingsError, TrainingError
from fofe.models.network import Network
from fofe.nn import named_parameters
from fofe.storage.files import (
    PathLike,
    check_output,
    is_pipe_or_device,
    protect_outputs,
    remove_temporary_files,
)
from fofe.storage.locking import lock_output_file


class OutputFiles(NamedTuple):
    model: PathLike
    unfinished: Path
    """The best model of an interrupted run."""
    checkpoints: list[Path]
    """One for each network of the ensemble."""


def get_checkpoint_paths(output: PathLike, ensemble_size: int) -> list[Path]:
    suffixes = ["", *(f".{number}" for number in range(2, ensemble_size + 1))]
    return [Path(f"{output}{suffix}.checkpoint") for suffix in suffixes]


@contextmanager
def claim_output_files(
    output: PathLike, ensemble_size: int, inputs: Iterable[PathLike], resume: bool
) -> Iterator[OutputFiles]:
    """Check that writing the files destroys nothing, and lock them against other runs."""
    if is_pipe_or_device(output):
        cause = "a model cannot go to a pipe or a device."
        raise SettingsError(cause, location=output, hint="Name a file.")
    files = OutputFiles(
        output, Path(f"{output}.unfinished"), get_checkpoint_paths(output, ensemble_size)
    )
    paths, inputs = [files.model, files.unfinished, *files.checkpoints], list(inputs)
    for path in paths:
        check_output(path, inputs, "model")
    with lock_output_file(str(output)), protect_outputs(*paths):
        for path in files.checkpoints:
            if path.exists() and not resume:
                raise TrainingError(
                    "an interrupted run left this checkpoint.",
                    location=path,
                    hint=t"Continue it with {Parameter('resume', True)}, or delete the file.",
                )
        for path in paths:
            remove_temporary_files(path)
        yield files


def check_disk_space(output: PathLike, network: Network) -> None:
    weight_bytes = sum(parameter.value.nbytes for parameter in named_parameters(network).values())
    table_bytes = sum(
        array.nbytes for table in network.lexicon.tables for array in table.to_arrays()[0].values()
    )
    # A checkpoint contains up to four copies of the weights, and is replaced atomically.
    required_bytes = table_bytes + 8 * weight_bytes * network.config.model.ensemble_size
    free_bytes = shutil.disk_usage(Path(output).resolve().parent).free
    if free_bytes < required_bytes:
        raise TrainingError(
            f"the model and its checkpoint need {required_bytes / 1e6:,.0f} MB, "
            f"and the disk has {free_bytes / 1e6:,.0f} MB free.",
            location=output,
            hint="Free some space or choose another path.",
        )
