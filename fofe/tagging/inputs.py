"""The texts that a recogniser accepts, and errors for arguments that it would misread."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from fofe.corpora.document import Document
from fofe.errors import FofeError

type Text = str | Document | Sequence[str]
"""Raw text, a document that may have tokens, or the words of one sentence."""

# A word may contain a space, as `New York` does in some corpora, but it is never a sentence.
_SENTENCE = re.compile(r"\s*(\S++\s++){5}\S|\s*(\S++\s++){2,4}\S*[.!?]\s*$")
_MANY_TEXTS_HINT = "For several texts, call recognizer.pipe(texts)."
_PAIRS_HINT = (
    "For (text, id) pairs, pass only the texts and zip the results with the ids: "
    "zip(ids, recognizer.pipe(texts))."
)


class TextTypeError(FofeError, TypeError):
    """An argument is not a text, or not an iterable of texts."""


def check_texts(texts: Iterable[Text]) -> None:
    """Raise for an argument of `pipe` whose items are not the texts that it contains."""
    if isinstance(texts, str | Document):
        hint = "For one text, call recognizer(text)."
    elif isinstance(texts, Mapping):
        hint = "Pass the texts alone, as in recognizer.pipe(texts_by_id.values())."
    elif hasattr(texts, "columns"):  # Iterating over a data frame yields its column names.
        hint = "Pass one column, as in recognizer.pipe(frame['text'])."
    elif isinstance(texts, bytes | os.PathLike):
        hint = "Read and decode the input, and pass its strings."
    else:
        return
    raise TextTypeError(f"expected an iterable of texts, got {type(texts).__name__}.", hint=hint)


def to_document(text: Text) -> Document:
    """Wrap a text in a document. A list of words is joined by single spaces."""
    if isinstance(text, str):
        return Document(text)
    if isinstance(text, Document):
        return text
    _check_words(text)
    starts = accumulate((len(word) + 1 for word in text), initial=0)
    tokens = [(start, start + len(word)) for start, word in zip(starts, text, strict=False)]
    return Document(" ".join(text), tokens=tokens, sentences=[0] if tokens else [])


def _check_words(words: object) -> None:
    expected = "expected a str, a Document or a list of words"
    if not isinstance(words, list | tuple):
        is_iterable = isinstance(words, Iterable) and not isinstance(words, Mapping | bytes)
        hint = _MANY_TEXTS_HINT if is_iterable else ""
        raise TextTypeError(f"{expected}, got {type(words).__name__}.", hint=hint)
    is_pair = isinstance(words, tuple) and len(words) == 2
    hint = _PAIRS_HINT if is_pair else _MANY_TEXTS_HINT
    for word in words:
        if not isinstance(word, str):
            cause = f"{expected}, got an item of type {type(word).__name__} among the words."
            raise TextTypeError(cause, hint=hint)
    phrases = [word for word in words if len(word.split(maxsplit=1)) > 1]
    if phrases and (is_pair or 2 * len(phrases) > len(words) or any(map(_SENTENCE.match, phrases))):
        raise TextTypeError(f"{expected}, got a {type(words).__name__} of texts.", hint=hint)
