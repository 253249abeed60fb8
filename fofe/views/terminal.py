"""Text, mentions and tables as strings that are safe to show on a terminal."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TextIO

from fofe.corpora.document import Document, Mention
from fofe.corpora.escaping import escape_control_characters, to_single_line
from fofe.views.colours import get_colour
from fofe.views.nesting import Opening, insert_brackets

COLOUR_CODE = re.compile(r"(\x1b\[[\d;]*m)")
DIM = "\x1b[2m"
RESET = "\x1b[0m"


def escape_except_colours(text: str) -> str:
    """Escape the control characters of a view, and keep its colour codes."""
    return "".join(
        part if COLOUR_CODE.fullmatch(part) else escape_control_characters(part)
        for part in COLOUR_CODE.split(text)
    )


def remove_colours(text: str) -> str:
    return COLOUR_CODE.sub("", text)


def highlight(text: str, mentions: Iterable[Mention]) -> str:
    """Return the text with each mention coloured, as `[Ada Lovelace PER]`.

    The brackets keep it readable without colour. Ellipses join the parts of a crossing mention.
    """
    pieces = []
    styles = [RESET]  # The innermost mention's is last.
    for piece in insert_brackets(text, mentions):
        if isinstance(piece, str):
            pieces.append(escape_control_characters(piece))
            continue
        ellipsis = "…" if piece.is_split else ""
        if isinstance(piece, Opening):
            styles.append(f"\x1b[{get_colour(piece.mention.label).ansi}m")
            pieces.append(f"{styles[-1]}[{ellipsis}")
        else:
            styles.pop()
            pieces.append(
                f"{ellipsis} \x1b[1m{to_single_line(piece.mention.label)}\x1b[22m]{styles[-1]}"
            )
    return "".join(pieces)


def write_documents(documents: Iterable[Document], stream: TextIO) -> None:
    """Write each highlighted document after its location. NO_COLOR leaves only the brackets."""
    for document in documents:
        view = highlight(document.text, document.mentions).rstrip("\n")
        if document.source_location:
            view = f"{DIM}{to_single_line(str(document.source_location))}:{RESET} {view}"
        stream.write((remove_colours(view) if os.environ.get("NO_COLOR") else view) + "\n")


def get_display_width(text: str) -> int:
    """Count the columns that text fills: none for an accent, two for a Chinese character."""
    return sum(
        2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )


def format_table(rows: Iterable[Sequence[object]], text_columns: int = 1) -> str:
    """Align rows of equal length: the first `text_columns` to the left, the rest to the right."""
    cells = [[to_single_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(get_display_width, column)) for column in zip(*cells, strict=True)]

    def pad_cell(column: int, cell: str) -> str:
        padding = " " * (widths[column] - get_display_width(cell))
        return cell + padding if column < text_columns else padding + cell

    return "\n".join(
        "  ".join(pad_cell(column, cell) for column, cell in enumerate(row)).rstrip()
        for row in cells
    )
