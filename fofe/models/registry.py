"""The bundled models, and the resolution of a model's name to its file. It imports no NumPy."""

import difflib
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fofe.errors import ModelError
from fofe.storage.files import PathLike

DATA_DIRECTORY = Path(__file__).parents[1] / "data"
DEFAULT_ALIAS = "bundled"

_NAME = re.compile(r"[\w-]+")


class BundledModel(NamedTuple):
    """An entry of `fofe/data/models.toml`."""

    name: str
    path: Path
    language: str
    labels: list[str]
    description: str


@cache
def list_bundled_models() -> tuple[BundledModel, ...]:
    """Return the bundled models. The first is the default."""
    entries = tomllib.loads((DATA_DIRECTORY / "models.toml").read_text("utf-8"))
    return tuple(
        BundledModel(name, DATA_DIRECTORY / entry.pop("file"), **entry)
        for name, entry in entries.items()
    )


def find_bundled_model(model: PathLike | None) -> BundledModel | None:
    """Return the bundled model that `model` names, or None if it is the path of a file.

    An existing file takes precedence over a name, so that a model added in a later release cannot
    replace a user's own. None and "bundled" always mean the default, and a `Path` is never a name.
    """
    bundled_models = list_bundled_models()
    if model is None or model == DEFAULT_ALIAS:
        return bundled_models[0]
    for bundled_model in bundled_models:
        if model == bundled_model.name and not Path(model).is_file():
            return bundled_model
    return None


def resolve_model_path(model: PathLike | None) -> PathLike:
    """Return the file for a model's name or path. Raise for a bare name that is neither."""
    if bundled_model := find_bundled_model(model):
        return bundled_model.path
    assert model is not None
    if isinstance(model, str) and _NAME.fullmatch(model) and not Path(model).exists():
        names = [bundled_model.name for bundled_model in list_bundled_models()]
        matches = difflib.get_close_matches(model.lower(), [*names, DEFAULT_ALIAS], n=1)
        suggestion = f"Did you mean {matches[0]}? " if matches else ""
        raise ModelError(
            "No such file or bundled model.",
            location=model,
            hint=f"{suggestion}The bundled models are: {', '.join(names)}. "
            "For another library's model, pass hf:NAME or spacy:NAME.",
        )
    return model
