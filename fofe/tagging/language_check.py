"""A warning for text that an English model cannot tag."""

import warnings
from collections.abc import Sequence

from fofe.corpora.document import Document
from fofe.corpora.text.language import is_clearly_not_english
from fofe.corpora.text.token_batch import TokenBatch
from fofe.corpora.unicode_tables import decode_code_points
from fofe.errors import LanguageWarning

# Checking a sentence takes about as long as tagging it in a batch, so later texts are sampled.
_INITIAL_SAMPLE_SIZE = 20
_SAMPLING_INTERVAL = 200
_MAX_SAMPLE_LENGTH = 2000


class EnglishCheck:
    """Warns once if a sample of the tagged texts has one that is clearly not English."""

    def __init__(self) -> None:
        self._text_count = 0
        self._next_sample = 0
        self._has_warned = False

    def check_batch(self, batch: TokenBatch, documents: Sequence[Document]) -> None:
        # Threads share these counters without a lock. A race only changes which text is sampled.
        text_offset, index = self._text_count, max(self._next_sample - self._text_count, 0)
        self._text_count += len(documents)
        while index < len(documents) and not self._has_warned:
            if is_clearly_not_english(_get_visible_prefix(batch, index)) and not self._has_warned:
                self._has_warned = True
                warning = LanguageWarning(
                    "the text does not seem to be English, and the model knows only English.",
                    location=documents[index].source_location,
                    hint="Expect wrong or missing mentions, or train a model for this language.",
                )
                warnings.warn(warning, stacklevel=2)
            index += 1 if text_offset + index < _INITIAL_SAMPLE_SIZE else _SAMPLING_INTERVAL
            self._next_sample = text_offset + index


def _get_visible_prefix(batch: TokenBatch, document_index: int) -> str:
    """Return the start of a document's text, without any markup."""
    start_token, end_token = batch.document_offsets[document_index : document_index + 2]
    if start_token == end_token:
        return ""
    chars = batch.chars[batch.starts[start_token] : batch.ends[end_token - 1]]
    return decode_code_points(chars[:_MAX_SAMPLE_LENGTH])
