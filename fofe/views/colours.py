"""One colour for each type, the same in every view and every run."""

import zlib
from typing import NamedTuple


class Colour(NamedTuple):
    """A hue as a terminal's colour code and as a pale CSS background."""

    ansi: int
    css: str


STANDARD_TYPE_COLOURS = {
    "PER": Colour(35, "#e3cdfa"),
    "ORG": Colour(36, "#b4ece6"),
    "LOC": Colour(33, "#ffe19c"),
    "MISC": Colour(32, "#cdebb0"),
}
PALETTE = (*STANDARD_TYPE_COLOURS.values(), Colour(34, "#c3dafe"), Colour(31, "#ffc9c2"))


def get_colour(label: str) -> Colour:
    """Return the label's colour. A checksum picks it, because `hash` differs between runs."""
    checksum = zlib.crc32(label.encode(errors="replace"))
    return STANDARD_TYPE_COLOURS.get(label.upper(), PALETTE[checksum % len(PALETTE)])
