"""The documents of the training or dev data, with the paths that they came from."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fofe.corpora.document import Document
from fofe.corpora.reading import Corpus, as_documents, list_parts
from fofe.errors import CorpusError, Parameter, SourceLocation
from fofe.storage.files import PathLike


class LabelledCorpus(NamedTuple):
    documents: list[Document]
    paths: list[str]

    @classmethod
    def read(cls, corpus: Corpus, role: str, read_options: Mapping[str, Any]) -> LabelledCorpus:
        """Read a corpus, and reject one that has nothing to learn from or to score."""
        parts = list_parts(corpus)
        paths = [str(part) for part in parts if not isinstance(part, Document)]
        result = cls(as_documents(parts, **read_options), paths)
        if not any(document.text.strip() for document in result.documents):
            raise CorpusError(
                f"the {role} data is empty.",
                location=result.location,
                hint="Give text with marked mentions.",
            )
        if not any(document.mentions for document in result.documents):
            raise CorpusError(
                f"no mentions are marked in the {role} data.",
                location=result.location,
                hint=t"Check its tags, or select their column with {Parameter('tag_columns')}.",
            )
        return result

    @property
    def location(self) -> SourceLocation | None:
        return SourceLocation(", ".join(self.paths), 1) if self.paths else None

    def get_labels(self) -> list[str]:
        return sorted({m.label for document in self.documents for m in document.mentions})


def get_file_names(parts: Iterable[PathLike | Document]) -> list[str]:
    """Return the paths without their directories, which a shared model must not reveal."""
    return [Path(part).name for part in parts if not isinstance(part, Document)]
