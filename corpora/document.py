"""What every reader returns and every writer takes. Offsets count code points."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fofe.errors import SourceLocation

MARKUP_TYPES = ("auto", "none", "html", "markdown")
"""The values of `Document.markup_type`. `html` includes XML."""


class Mention[Score = float | Any](NamedTuple):
    """A name at `text[start:end]` of its document. A gold mention has no score."""

    start: int
    end: int
    label: str
    text: str
    score: Score = None  # type: ignore[assignment]

    @property
    def visible_text(self) -> str:
        """The name as a reader sees it: `text` without any markup inside it."""
        return self.text


@dataclass(slots=True)
class Document:
    """A text and its mentions, which may nest or cross."""

    text: str
    mentions: list[Mention] = field(default_factory=list)
    """In order of start, longer first."""
    tokens: list[tuple[int, int]] | None = None
    """Start and end of each token, in order, if the source gave tokens."""
    sentences: list[int] | None = None
    """Index of each sentence's first token, if the source gave sentences."""
    id: str | None = None
    source_location: SourceLocation | None = field(default=None, compare=False)
    """Where the document starts in its file."""
    extra_fields: dict[str, Any] | None = field(default=None, compare=False)
    """The whole JSON object or table row, if the text was one of its fields."""
    markup_type: str | None = field(default=None, compare=False)
    """`html`, `markdown` or `none`. If None, the text itself decides."""
