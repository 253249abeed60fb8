"""A directory of output parts, from which an interrupted job can be resumed."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fofe.errors import FofeError
from fofe.jobs.parts import Part, TaggedPart
from fofe.storage.files import write_atomically, write_text_atomically
from fofe.storage.locking import lock_output

# Spark and Arrow ignore names that start with an underscore or a dot.
DESCRIPTION_NAME = "_job.json"
REJECTS_NAME = "_rejects.ndjson"
SUCCESS_NAME = "_SUCCESS"
LOCK_NAME = "._job.lock"


class PartitionedOutput:
    """An output directory that belongs to the job with this `description`.

    New files take the permissions of the description file, so a private job stays private.
    """

    def __init__(self, directory: str, description: Mapping[str, Any], suffix: str) -> None:
        self.directory = Path(directory)
        self.description_path = self.directory / DESCRIPTION_NAME
        self.rejects_path = self.directory / REJECTS_NAME
        self.written_count = 0
        self.existing_count = 0
        self._suffix = suffix
        # Tuples read back from JSON as lists.
        self._description = json.loads(json.dumps(description))

    @contextmanager
    def open(self) -> Iterator[None]:
        """Lock the directory. Mark it as complete if the `with` block raises no error."""
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self._make_error(f"{error.strerror}.", "Choose another directory.") from error
        with lock_output(self.directory, self.directory / LOCK_NAME):
            self._check_description()
            for pattern in (".part-*.part", "._*.part"):  # Temporary files of killed runs.
                for temporary_path in self.directory.glob(pattern):
                    temporary_path.unlink()
            yield
            with write_atomically(self.directory / SUCCESS_NAME, self.description_path):
                pass

    def iter_missing_parts(self, parts: Iterable[Part]) -> Iterator[Part]:
        """Yield the parts that no earlier run has written."""
        for part in parts:
            if self._get_part_path(part.number).exists():
                self.existing_count += 1
            else:
                yield part

    def save_parts(self, parts: Iterable[TaggedPart]) -> None:
        """Write each part atomically, as it arrives."""
        for number, content in parts:
            if not self.written_count:
                self._claim_directory()
            with write_atomically(self._get_part_path(number), self.description_path) as stream:
                stream.write(content)
            self.written_count += 1
        if not self.written_count:
            self._claim_directory()

    def _get_part_path(self, number: int) -> Path:
        return self.directory / f"part-{number:06}.{self._suffix}"

    def _claim_directory(self) -> None:
        """This waits for the first part, so that a run with a mistyped option claims nothing."""
        (self.directory / SUCCESS_NAME).unlink(missing_ok=True)
        with write_text_atomically(self.description_path) as stream:
            json.dump(self._description, stream, indent=2)

    def _check_description(self) -> None:
        """Raise unless the directory is empty or belongs to the same job."""
        if all(path.name.startswith(".") for path in self.directory.iterdir()):
            return
        try:
            stored = dict(json.loads(self.description_path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError) as error:
            raise self._make_error(
                "the directory contains other files.", "Choose a new or empty one."
            ) from error
        changed = [name for name, value in self._description.items() if stored.get(name) != value]
        if changed:
            raise self._make_error(
                f"the directory belongs to another job, which differs in: {', '.join(changed)}.",
                "Repeat that job's command, or choose another directory.",
            )

    def _make_error(self, cause: str, hint: str) -> FofeError:
        return FofeError(cause, location=self.directory, hint=hint)
