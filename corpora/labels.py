"""What happens to the mentions of every format once they are read."""

import unicodedata
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import copy

from fofe.corpora.document import Document
from fofe.errors import CorpusError, CorpusWarning, Excerpt, Parameter

ANY_OTHER_TYPE = "*"
NO_TYPE = "O"


def map_label(label: str, type_map: Mapping[str, str]) -> str:
    """Return a type's new name, which is NO_TYPE if it is dropped."""
    return type_map.get(label, type_map.get(ANY_OTHER_TYPE) or label)


def map_labels(
    documents: Iterable[Document], type_map: Mapping[str, str], model_types: Collection[str] = ()
) -> Iterator[Document]:
    """Yield each document after `normalize_mentions`. Warn of keys that match no type."""
    labels: set[str] = set()
    for document in documents:
        if type_map:
            labels.update(mention.label for mention in document.mentions)
        normalize_mentions([document], type_map)
        yield document
    for key in sorted(type_map.keys() - labels - {ANY_OTHER_TYPE, *model_types}):
        warning = CorpusWarning(
            t"{Parameter('type_map')} names {key!r}, which is no type of the corpus.",
            hint=t"Its types are {Excerpt(', '.join(sorted(labels)))}.",
        )
        warnings.warn(warning, stacklevel=2)


def copy_with_mapped_labels(
    documents: Iterable[Document], type_map: Mapping[str, str]
) -> list[Document]:
    """Rename the types of a caller's documents, which may already have the new names."""
    if not type_map:
        return list(documents)
    copies = list(map(copy, documents))
    normalize_mentions(copies, {name: name for name in type_map.values()} | dict(type_map))
    return copies


def normalize_mentions(documents: Iterable[Document], type_map: Mapping[str, str]) -> None:
    """Rename types, and sort mentions by start, longer first."""
    for document in documents:
        if type_map:
            renamed = (
                mention._replace(label=label)
                for mention in document.mentions
                if (label := map_label(mention.label, type_map)) != NO_TYPE
            )
            # Two types of one span may have become the same.
            document.mentions = list(dict.fromkeys(renamed))
        if len(document.mentions) > 1:
            document.mentions = sorted(document.mentions, key=lambda span: (span.start, -span.end))


def fold_label(label: str) -> str:
    """Return a key that is equal for labels that differ only in case or form."""
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".,;")


def check_label_spelling(documents: Iterable[Document]) -> Iterator[Document]:
    """Yield each document. Raise for types that differ only in case or form, as typos do."""
    spellings: dict[str, str] = {}
    checked_labels = set()
    for document in documents:
        for mention in document.mentions:
            if (label := mention.label) in checked_labels:
                continue
            checked_labels.add(label)
            if (earlier := spellings.setdefault(fold_label(label), label)) != label:
                raise CorpusError(
                    t"the types {Excerpt(earlier)} and {Excerpt(label)} differ only in case "
                    t"or form.",
                    location=document.source_location,
                    hint=t"Merge them with {Parameter('type_map', {label: earlier})}.",
                )
        yield document
