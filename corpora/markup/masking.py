"""Masked text: a string of the original's length, in which placeholders replace the markup.

Offsets into masked text are offsets into the original, so parsers need no offset map. The
placeholders are Unicode noncharacters, which are reserved for such internal use.
"""

HIDDEN = 0xFDD1
"""A character that a reader does not see."""
CONTINUATION = 0xFDD2
"""Belongs to the preceding visible character, as `amp;` does in `&amp;`."""
COLLAPSED_SPACE = 0xFDD3
"""A line end, tab or tag that is displayed as a space."""
SENTENCE_BREAK = 0x2029
"""Unicode's paragraph separator. No sentence, and so no mention, crosses it."""


def make_mask(length: int, first_char: int = HIDDEN) -> str:
    """Return `length` placeholders: `first_char`, then `HIDDEN`."""
    return chr(first_char) + chr(HIDDEN) * (length - 1) if length else ""
