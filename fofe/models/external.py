"""Names and files of other libraries' models. It imports neither them nor NumPy."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from fofe.errors import ModelError
from fofe.models.registry import DEFAULT_ALIAS
from fofe.storage.files import PathLike

HUGGING_FACE = "hf"
SPACY = "spacy"
HUGGING_FACE_CONFIG = "config.json"
SPACY_CONFIG = "config.cfg"

_SPACY_PACKAGE_NAME = re.compile(r"[a-z]{2,3}_\w+")


class ExternalModel(NamedTuple):
    """A Hugging Face model or a spaCy pipeline."""

    library: str
    """HUGGING_FACE or SPACY."""
    name: str
    """A directory, a repository on the hub, or an installed package."""

    def __str__(self) -> str:
        return f"{self.library}:{self.name}"

    def with_absolute_path(self) -> ExternalModel:
        """Return this model for a process with another working directory."""
        path = Path(self.name)
        return self._replace(name=str(path.absolute())) if path.is_dir() else self

    def find_directory(self) -> Path | None:
        """Return the directory of the model's configuration file, unless it is on the hub."""
        path = Path(self.name)
        if self.library == HUGGING_FACE:
            return path if path.is_dir() else None
        return _find_pipeline(path) or _find_installed_pipeline(self.name)

    def list_files(self) -> list[str]:
        """Return the local files that determine the model's predictions."""
        if not (directory := self.find_directory()):
            return []
        # The subdirectories of a Hugging Face model are earlier checkpoints and logs.
        paths = directory.glob("*" if self.library == HUGGING_FACE else "**/*")
        return sorted(
            str(path)
            for path in paths
            if path.is_file()
            and not any(part.startswith(".") for part in path.relative_to(directory).parts)
        )

    def fetch_revision(self) -> str | None:
        """Return the commit of a model on the hub. Offline, it is that of the cached copy."""
        if self.library != HUGGING_FACE or self.find_directory():
            return None
        from huggingface_hub import hf_hub_download

        with _translate_hub_errors(self), silence_libraries():
            return Path(hf_hub_download(self.name, HUGGING_FACE_CONFIG)).parent.name


def find_external_model(model: PathLike | None) -> ExternalModel | None:
    """Return the external model that a name or a directory refers to, if it does."""
    if model is None or model == DEFAULT_ALIAS or Path(model).is_file():
        return None
    library, separator, name = str(model).partition(":")
    if separator and library in (HUGGING_FACE, SPACY):
        if not name:
            hint = "Pass one such as hf:dslim/bert-base-NER or spacy:en_core_web_sm."
            raise ModelError(f"expected a name or a directory after {model}", hint=hint)
        return ExternalModel(library, str(Path(name).expanduser()) if name[0] == "~" else name)
    if Path(model, HUGGING_FACE_CONFIG).is_file():
        return ExternalModel(HUGGING_FACE, str(model))
    pipeline = ExternalModel(SPACY, str(model))
    return pipeline if pipeline.find_directory() else None


def reject_external_model(model: PathLike | None) -> None:
    """Raise if `model` is external, for callers that need a fofe model's weights or metadata."""
    if external_model := find_external_model(model):
        library = "spaCy pipeline" if external_model.library == SPACY else "Hugging Face model"
        raise ModelError(
            f"expected a fofe model, got a {library}, which can only tag and be evaluated.",
            location=model,
            hint="To make a fofe model from it, tag text with it and train on the result.",
        )


def summarize_error(error: BaseException) -> str:
    """Return the first sentence of another library's error, which may span many lines."""
    sentence = re.split(r"\.\s|\n", str(error).strip(), maxsplit=1)[0]
    return f"{type(error).__name__}: {sentence.rstrip('.: ')[:200]}".removesuffix(": ")


@contextmanager
def silence_libraries() -> Iterator[None]:
    """Hide the libraries' log records and warnings, which are about their own APIs."""
    import logging
    import warnings

    loggers = [logging.getLogger(name) for name in ("huggingface_hub", "transformers", "spacy")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _find_pipeline(directory: Path) -> Path | None:
    """Return the pipeline in `directory`. A package has it in a subdirectory, `NAME-VERSION`."""
    if (directory / SPACY_CONFIG).is_file():
        return directory
    if not (directory / "meta.json").is_file():
        return None
    return max((path.parent for path in directory.glob(f"*/{SPACY_CONFIG}")), default=None)


def _find_installed_pipeline(name: str) -> Path | None:
    """Locate a package's pipeline without importing the package, which would run its code."""
    spec = find_spec(name) if _SPACY_PACKAGE_NAME.fullmatch(name) else None
    return _find_pipeline(Path(spec.origin).parent) if spec and spec.origin else None


@contextmanager
def _translate_hub_errors(model: ExternalModel) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except Exception as error:  # The hub's client passes on its HTTP library's own errors.
        if isinstance(error, errors.GatedRepoError):
            cause, hint = "the model is gated.", "Accept its terms, and run: hf auth login"
        elif isinstance(error, errors.HFValidationError | errors.RepositoryNotFoundError):
            cause, hint = "there is no such directory or public model.", "Check the name."
        elif isinstance(error, errors.RemoteEntryNotFoundError):
            cause = f"the repository has no {HUGGING_FACE_CONFIG}."
            hint = "Name a transformers model for token classification."
        else:
            cause = f"the download failed ({summarize_error(error.__cause__ or error)})."
            hint = "Check the name and the connection, or pass a directory with the model."
        raise ModelError(cause, location=model, hint=hint) from error
