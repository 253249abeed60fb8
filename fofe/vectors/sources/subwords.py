"""Reading a Hugging Face tokeniser's pieces, all in WordPiece's spelling: `play`, `##ing`."""

import json
import re
import string
from pathlib import Path
from typing import Any, NamedTuple

from fofe.errors import VectorsError
from fofe.vectors.raw import index_words
from fofe.vectors.table import CONTINUATION

WORD_START = "▁"
"""Starts a Unigram piece that begins a word."""
RESERVED = re.compile(r"\[(PAD|UNK|CLS|SEP|MASK|unused\d+)\]")


class Pieces(NamedTuple):
    word_rows: dict[str, int]
    scores: list[float]
    """Log probabilities, for a Unigram tokeniser."""
    strips_accents: bool

    @property
    def uncased(self) -> bool:
        return _is_uncased(self.word_rows)


def read_pieces(source: str, path: Path) -> Pieces:
    """Read `vocab.txt` or `tokenizer.json`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.name == "vocab.txt":
            vocab = {piece: row for row, piece in enumerate(text.split("\n"))}
            word_rows = _read_wordpiece(vocab, set())
            return Pieces(word_rows, [], strips_accents=_is_uncased(word_rows))
        tokenizer = json.loads(text)
        model = tokenizer["model"]
        special = {token["id"] for token in tokenizer.get("added_tokens", []) if token["special"]}
        strips_accents = _strips_accents(tokenizer.get("normalizer") or {})
        # Older files do not name their type, so it is inferred from their content.
        if isinstance(model["vocab"], list):
            return Pieces(*_read_unigram(model["vocab"], special), strips_accents)
        if "merges" not in model and model.get("continuing_subword_prefix") == CONTINUATION:
            return Pieces(_read_wordpiece(model["vocab"], special), [], strips_accents)
    except (AttributeError, KeyError, OSError, RecursionError, TypeError, ValueError) as error:
        raise VectorsError(
            "the tokeniser is corrupt.", location=path, hint="Download it again."
        ) from error
    raise VectorsError(
        "its tokeniser is byte-level BPE or another type that fofe cannot use.",
        location=source,
        hint="Name a WordPiece or Unigram model, such as hf:google-bert/bert-base-cased.",
    )


def _is_uncased(word_rows: dict[str, int]) -> bool:
    return word_rows.keys().isdisjoint(string.ascii_uppercase)


def _strips_accents(normalizer: dict[str, Any]) -> bool:
    if normalizer.get("type") == "BertNormalizer":  # Unless set, it follows `lowercase`.
        setting = normalizer.get("strip_accents")
        return bool(normalizer.get("lowercase") if setting is None else setting)
    steps = normalizer.get("normalizers", [])
    return normalizer.get("type") == "StripAccents" or any(map(_strips_accents, steps))


def _read_wordpiece(vocab: dict[str, int], special: set[int]) -> dict[str, int]:
    return index_words(
        (piece, int(row))
        for piece, row in sorted(vocab.items(), key=lambda item: item[1])
        if row not in special and not RESERVED.fullmatch(piece)
    )


def _read_unigram(vocab: list[Any], special: set[int]) -> tuple[dict[str, int], list[float]]:
    """Convert `▁play` as `play` and `ing` as `##ing`."""
    pieces = [(piece, row, float(score)) for row, (piece, score) in enumerate(vocab)]
    pieces = [entry for entry in pieces if entry[1] not in special]
    inner = [entry for entry in pieces if not entry[0].startswith(WORD_START)]
    initial = [(piece[1:], row, score) for piece, row, score in pieces if piece[:1] == WORD_START]
    # A word may also start with a bare ▁ and then any inner piece, as most Chinese words do.
    # Listing those pieces as initial too, at that extra cost, avoids a special case in lookup.
    bare_score = next((score for piece, _, score in initial if not piece), 0.0)
    initial += [(piece, row, score + bare_score) for piece, row, score in inner]
    entries = [entry for entry in initial if not entry[0].startswith(CONTINUATION)]
    entries += [(CONTINUATION + piece, row, score) for piece, row, score in inner]
    kept = index_words((entry[0], position) for position, entry in enumerate(entries))
    return (
        {piece: entries[position][1] for piece, position in kept.items()},
        [entries[position][2] for position in kept.values()],
    )
