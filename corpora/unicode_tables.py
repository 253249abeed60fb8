"""Character classes and case mappings, as arrays that kernels can read."""

import unicodedata
from functools import cache
from typing import Annotated, NamedTuple

import numpy as np

from fofe.jit import inlined

CodePoints = Annotated[np.ndarray, "chars"]

# Everything from LOWER up can be part of a word.
SPACE, SYMBOL, IDEOGRAPH, MARK, LOWER, UPPER, CASELESS, DIGIT = range(8)

JOINING_HYPHEN = 0xFDD0
"""Replaces the hyphen in `Jean-Paul`, to distinguish it from a dash. A Unicode noncharacter."""

_TABLE_SIZE = 0x20000  # Above this, there are only ideographs and invisible tags.
_FIRST_TAG = 0xE0000
_UNSPACED_SCRIPTS = [
    (0x0E00, 0x0EFF),  # Thai and Lao
    (0x3005, 0x30FF),  # Kana
    (0x3400, 0x9FFF),  # Han
    (0xF900, 0xFAFF),
]
_INVISIBLE_SPACES = [*range(0x21), *range(0x7F, 0xA0), 0x200B, 0x200E, 0x200F, 0xFEFF]
_OTHER_MARKS = [0xAD, 0x200C, 0x200D, *range(0x1F3FB, 0x1F400)]  # Joiners and skin tones
_PLAIN_FORMS = {"'": "‘’‚‛ʼ", '"': "“”„‟", "-": "‐‑", " ": "\xa0\u2007\u202f"}


class UnicodeTables(NamedTuple):
    """Tables indexed by code point."""

    char_classes: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    plain: np.ndarray
    """Curly quotes, hyphens and no-break spaces as their ASCII forms."""


@cache
def load_unicode_tables() -> UnicodeTables:
    """Build the tables from Python's Unicode database."""
    code_points = np.arange(_TABLE_SIZE, dtype=np.uint32)
    chars = code_points.view("U1")
    char_classes = np.full(_TABLE_SIZE, SYMBOL, np.uint8)
    char_classes[np.strings.isalpha(chars)] = CASELESS
    for first, last in _UNSPACED_SCRIPTS:
        script = char_classes[first : last + 1]
        script[script == CASELESS] = IDEOGRAPH
    letters = np.flatnonzero(char_classes == CASELESS)
    char_classes[letters[np.strings.islower(chars[letters])]] = LOWER
    char_classes[letters[np.strings.isupper(chars[letters])]] = UPPER
    char_classes[np.strings.isdecimal(chars)] = DIGIT
    # The marks of living scripts, and variation selectors.
    candidates = [*range(0x300, 0x3100), *range(0xA600, 0xAC00), *range(0xFE00, 0xFE30)]
    char_classes[[c for c in candidates if unicodedata.category(chr(c))[0] == "M"]] = MARK
    char_classes[_OTHER_MARKS] = MARK
    char_classes[np.strings.isspace(chars)] = SPACE
    char_classes[_INVISIBLE_SPACES] = SPACE

    lower, upper, plain = code_points.copy(), code_points.copy(), code_points.copy()
    for table, char_class, convert_case in [(lower, UPPER, str.lower), (upper, LOWER, str.title)]:
        cased = np.flatnonzero(char_classes == char_class)
        table[cased] = [ord(convert_case(char)[0]) for char in chars[cased].tolist()]
        table[JOINING_HYPHEN] = ord("-")
    for form, variants in _PLAIN_FORMS.items():
        plain[[ord(variant) for variant in variants]] = ord(form)
    return UnicodeTables(char_classes, lower, upper, plain)


def to_code_points(text: str) -> CodePoints:
    """Return a writable array of the text's code points, lone surrogates included."""
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)


def decode_code_points(chars: CodePoints) -> str:
    """Invert `to_code_points`."""
    return chars.tobytes().decode("utf-32-le", "surrogatepass").replace(chr(JOINING_HYPHEN), "-")


@inlined
def get_char_class(char_classes: np.ndarray, char: int) -> int:
    if char < _TABLE_SIZE:
        return int(char_classes[char])
    return IDEOGRAPH if char < _FIRST_TAG else MARK if char < _FIRST_TAG + 0x1000 else SYMBOL


@inlined
def map_code_point(table: np.ndarray, char: int) -> int:
    """Look a character up in `lower`, `upper` or `plain`."""
    return table[char] if char < _TABLE_SIZE else char
