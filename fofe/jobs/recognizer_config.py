"""A job's recognizer as a small description, which can be recorded or sent to a worker."""

import hashlib
import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from fofe.errors import FofeError
from fofe.models.external import find_external_model
from fofe.models.registry import find_bundled_model, resolve_model_path
from fofe.storage.files import DEFAULT_ENCODING

logger = logging.getLogger(__name__)

if TYPE_CHECKING:
    from fofe.tagging.recognizer import Recognizer


@dataclass(frozen=True)
class RecognizerConfig:
    """The arguments of `fofe.load`. None selects the model's default."""

    path: str | None = None
    """A model file, a bundled model's name, or an external model."""
    threshold: float | None = None
    labels: tuple[str, ...] | None = None
    nested: bool | None = None
    order: str | None = None
    document_pooling: bool | None = None
    gazetteers: tuple[str, ...] = ()
    gazetteer_encoding: str = DEFAULT_ENCODING

    @property
    def files(self) -> tuple[str, ...]:
        """The files that the recognizer is loaded from, except the default model's."""
        if external_model := find_external_model(self.path):
            return (*external_model.list_files(), *self.gazetteers)
        model_files = (str(resolve_model_path(self.path)),) if self.path else ()
        return model_files + self.gazetteers

    def compute_checksums(self) -> tuple[str, ...]:
        """Identify the content of the files, and of a model on the hub by its commit."""
        checksums = tuple(map(compute_checksum, self.files))
        external_model = find_external_model(self.path)
        revision = external_model and external_model.fetch_revision()
        return (revision, *checksums) if revision else checksums

    def with_absolute_paths(self) -> RecognizerConfig:
        """Return this configuration for a process with another working directory."""
        path = self.path
        # A worker resolves a name in its own installation.
        if external_model := find_external_model(path):
            path = str(external_model.with_absolute_path())
        elif path and not find_bundled_model(path):
            path = str(Path(path).absolute())
        return replace(
            self,
            path=path,
            gazetteers=tuple(str(Path(path).absolute()) for path in self.gazetteers),
        )

    def load(self) -> Recognizer:
        # A job on a cluster never needs Numba in the calling process.
        from fofe.tagging.recognizer import is_compiled, load

        if not is_compiled():
            logger.info(
                "Compiling for this machine, which takes some seconds. Later runs reuse the result."
            )
        return load(
            self.path,
            threshold=self.threshold,
            labels=self.labels,
            nested=self.nested,
            order=self.order,
            document_pooling=self.document_pooling,
            gazetteer=list(self.gazetteers) or None,
            encoding=self.gazetteer_encoding,
        )


def compute_checksum(path: str) -> str:
    """Return the SHA-256 digest of a file. Unlike a modification time, it survives a copy."""
    try:
        with Path(path).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise FofeError(f"{error.strerror}.", location=path, hint="Check the path.") from error
