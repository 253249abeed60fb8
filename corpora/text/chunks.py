"""Splitting a long text into chunks, so that working memory does not depend on its length."""

import re
from collections.abc import Iterator

# In order of preference. Each matches up to the last occurrence of its separator.
_SPLIT_PATTERNS = [
    re.compile(f"(?s).*(?:{separator})")
    for separator in (r"\n\r?\n|\u2029", r"[.!?。]\r?\n", r"[a-z]{6}\. |。", r"\n", r"\s")
]


def split_text(text: str, max_length: int) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each chunk, splitting between paragraphs where possible."""
    start = 0
    while len(text) - start > max_length:
        matches = (
            pattern.match(text, start + max_length // 2, start + max_length)
            for pattern in _SPLIT_PATTERNS
        )
        end = next((match.end() for match in matches if match), start + max_length)
        yield start, text[start:end]
        start = end
    yield start, text[start:]
