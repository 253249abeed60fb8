"""Openly licensed corpora, fetched once, checked and kept in the cache."""

import tomllib
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from fofe.errors import CorpusError
from fofe.storage.downloads import download_files
from fofe.storage.files import get_cache_directory

PACKAGED_DATA = Path(str(files("fofe.data")))


@dataclass(frozen=True)
class Dataset:
    """A public corpus and its terms. One without a URL ships with the package."""

    name: str
    language: str
    description: str
    licence: str
    credit: str
    note: str = ""
    url: str = ""
    checksums: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each file at the URL."""

    def fetch(self) -> list[Path]:
        """Return the corpus's files, downloading those that are missing or corrupt."""
        if not self.url:
            return [PACKAGED_DATA / f"{self.name}.conll"]
        directory = get_cache_directory("corpora") / self.name
        hint = "`fofe data get sample` needs none."
        return download_files(self.url, self.checksums, directory, hint)


def list_datasets() -> list[Dataset]:
    """Return every corpus that can be fetched."""
    catalogue = tomllib.loads((PACKAGED_DATA / "datasets.toml").read_text(encoding="utf-8"))
    return [Dataset(name, **fields) for name, fields in catalogue.items()]


def find_dataset(name: str) -> Dataset:
    """Return the corpus of this name, in any case."""
    datasets = {dataset.name: dataset for dataset in list_datasets()}
    if name.lower() not in datasets:
        raise CorpusError(
            f"no corpus is called {name!r}.", hint=f"Choose from {', '.join(datasets)}."
        )
    return datasets[name.lower()]
