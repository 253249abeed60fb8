"""Writing a directory in brat's standoff format."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from fofe.corpora.document import Document, Mention
from fofe.errors import CorpusError, CorpusWarning, Excerpt
from fofe.storage.files import PathLike, get_suffix

# At 4 bytes a character, a name stays within the 255 bytes that file systems allow.
MAX_STEM_LENGTH = 50

# The part of a mention on one line, without surrounding white space.
_PIECE = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")

_UNSAFE_IN_NAME = re.compile(r"[^\w.-]|\.$")
# A hidden or option-like name, or a device name on Windows.
_UNSAFE_NAME = re.compile(r"(?i)[._-]|(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def write(documents: Iterable[Document], directory: PathLike) -> None:
    """Write NAME.txt and NAME.ann for each document: all of them or, after an error, none."""
    root = Path(directory)
    written: list[Path] = []
    is_complete = False
    try:
        root.mkdir(exist_ok=True)
        if any(get_suffix(file) in (".txt", ".ann") for file in root.iterdir()):
            raise CorpusError(
                "the directory already contains .txt or .ann files.",
                location=directory,
                hint="Choose a new or empty directory.",
            )
        stem_counts: Counter[str] = Counter()
        renamed_labels: set[str] = set()
        for number, document in enumerate(documents, 1):
            stem = _make_unique_stem(document, number, stem_counts)
            rows = [
                _format_row(index, mention, document.text, renamed_labels)
                for index, mention in enumerate(document.mentions, 1)
            ]
            for suffix, content in [(".txt", document.text), (".ann", "".join(rows))]:
                with (root / (stem + suffix)).open("xb") as stream:
                    written.append(root / (stem + suffix))
                    stream.write(_encode_text(content, document))
        is_complete = True
    except OSError as error:
        cause = f"cannot write: {error.strerror}."
        raise CorpusError(cause, location=directory, hint="Choose another directory.") from error
    finally:
        for file in () if is_complete else written:
            file.unlink(missing_ok=True)
    for label in sorted(renamed_labels):
        cause_template = t"brat's types have no spaces, so {Excerpt(label)} has underscores."
        warnings.warn(CorpusWarning(cause_template, location=directory), stacklevel=2)


def _make_unique_stem(document: Document, number: int, stem_counts: Counter[str]) -> str:
    """Return the id, or else the document's number, as a name that no earlier document has."""
    base = _UNSAFE_IN_NAME.sub("_", (document.id or f"{number:06}")[:MAX_STEM_LENGTH])
    if _UNSAFE_NAME.match(base):
        base = f"doc-{base}"
    # Some file systems ignore case and normalisation form.
    key = unicodedata.normalize("NFKC", base).casefold()
    stem_counts[key] += 1
    # No base contains "~", so a numbered name cannot collide with another id.
    return base if stem_counts[key] == 1 else f"{base}~{stem_counts[key]}"


def _format_row(index: int, mention: Mention, text: str, renamed_labels: set[str]) -> str:
    label = re.sub(r"\s+", "_", mention.label)
    if label != mention.label:
        renamed_labels.add(mention.label)
    pieces = list(_PIECE.finditer(text, mention.start, mention.end))
    offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
    return f"T{index}\t{label} {offsets}\t{' '.join(piece[0] for piece in pieces)}\n"


def _encode_text(content: str, document: Document) -> bytes:
    try:
        return content.encode()
    except UnicodeEncodeError as error:
        raise CorpusError(
            "the text contains half of a UTF-16 pair, which UTF-8 cannot encode.",
            location=document.source_location,
            hint="Restore the character, or write jsonl.",
        ) from error
