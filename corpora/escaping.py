"""Escaping users' text, so that neither a terminal nor a spreadsheet executes it."""

import re

# Control characters other than tab and line feed, bidirectional overrides, which reorder the
# rest of a line, and lone surrogates, which UTF-8 cannot encode.
_CONTROL_CHARACTER = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
# A spreadsheet may split a row at another delimiter than the file's, depending on its locale.
# It then ignores the quotes, so a cell also starts after each such delimiter and line feed.
_BEFORE_INNER_FORMULA = {
    ",": re.compile(r'[;\t\n]"*+(?=[=+\-@])'),
    "\t": re.compile(r'[;,\t\n]"*+(?=[=+\-@])'),
}


def escape_control_characters(text: str) -> str:
    r"""Replace each control character with its Python escape sequence, such as `\x1b`."""
    if text.isprintable():
        return text
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def to_single_line(text: str) -> str:
    """Return printable text with each run of white space as one space."""
    return escape_control_characters(" ".join(text.split()))


def escape_formulas(cell: str, delimiter: str) -> str:
    """Insert an apostrophe wherever a spreadsheet could see the start of a formula.

    `delimiter` is the file's: a comma or a tab.
    """
    if cell.lstrip().startswith(("=", "+", "-", "@")):
        cell = f"'{cell}"
    pattern = _BEFORE_INNER_FORMULA[delimiter]
    return pattern.sub(r"\g<0>'", cell) if pattern.search(cell) else cell
