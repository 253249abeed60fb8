"""A table of word vectors, as it is cached and as it is stored in a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

import numpy as np

from fofe.errors import ModelError

MAX_DIM = 20_000

CONTINUATION = "##"
"""Starts a piece that continues a word."""

# The content of a stored table: each array's type and number of axes, and each plain field's type.
_ARRAYS = {
    "words": (np.uint8, 1),
    "rows": (np.int32, 1),
    "codes": (np.int8, 2),
    "scales": (np.float32, 1),
    "codebook": (np.float32, 3),
    "piece_scores": (np.float32, 1),
}
_DESCRIPTION = {"name": str, "pieces": bool, "uncased": bool, "strips_accents": bool}
_MAX_MAGNITUDE = 1e18  # The product of two is still a finite float32.


def _make_zeros(*shape: int) -> np.ndarray:
    return np.zeros(shape, np.float32)


@dataclass(eq=False)
class VectorTable:
    """Vectors that are centred, scaled to length 1 and stored as bytes.

    Without a codebook, a row's vector is `codes[row] * scales[row]`. With one, each byte
    picks a part of the vector: `codebook[group, codes[row, group] + 128] * scales[row]`.
    """

    name: str
    """The source's base name. Never a full path, since models get shared."""
    words: Annotated[np.ndarray, "bytes"]
    """UTF-8 words in the source's order (frequent first), each ended by a zero byte."""
    rows: Annotated[np.ndarray, "words"]
    """Each word's row, as int32. Several words may share one."""
    codes: Annotated[np.ndarray, "rows groups"]
    scales: Annotated[np.ndarray, "rows"]
    codebook: Annotated[np.ndarray, "groups 256 group_dim"] = field(
        default_factory=lambda: _make_zeros(0, 256, 0)
    )
    pieces: bool = False
    """Whether the words are a subword tokeniser's pieces, to be summed."""
    piece_scores: Annotated[np.ndarray, "words"] = field(default_factory=lambda: _make_zeros(0))
    """A Unigram tokeniser's log probabilities. Empty for WordPiece's longest match."""
    uncased: bool = False
    """Whether the tokeniser lower-cases a word before it splits it."""
    strips_accents: bool = False
    """Whether the tokeniser removes accents first, as uncased BERT's does."""

    @property
    def dim(self) -> int:
        return self.codes.shape[1] * max(self.codebook.shape[2], 1)

    def decode(self, rows: np.ndarray) -> Annotated[np.ndarray, "rows dim"]:
        """Return the vectors of these rows, as float32."""
        codes = self.codes[rows]
        if self.codebook.size:
            parts = self.codebook[np.arange(codes.shape[1]), codes.astype(np.intp) + 128]
            codes = parts.reshape(len(rows), self.dim)
        return codes * self.scales[rows, None]

    def to_arrays(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Return the table's arrays, and its other fields as a description fit for JSON."""
        return (
            {name: getattr(self, name) for name in _ARRAYS},
            {name: getattr(self, name) for name in _DESCRIPTION},
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], description: Any) -> Self:
        """Undo `to_arrays`, trusting nothing: kernels index these arrays without checks.

        The ModelError that this raises gives only the cause; the caller knows the file.
        """
        fields: dict[str, Any] = {}
        # The tables of format 1 lack `strips_accents`, and were trained without it.
        description = (
            {"strips_accents": False} | description if isinstance(description, dict) else {}
        )
        for name, value_type in _DESCRIPTION.items():
            if not isinstance(description.get(name), value_type):
                raise ModelError(f"a vector table's description lacks {name!r}")
            fields[name] = description[name]
        for name, (dtype, ndim) in _ARRAYS.items():
            if name not in arrays or (arrays[name].dtype, arrays[name].ndim) != (dtype, ndim):
                raise ModelError(f"a vector table's {name!r} is missing or of the wrong type")
            # Always read-only, or Numba would compile each kernel for both array types.
            fields[name] = np.ascontiguousarray(arrays[name]).view()
            fields[name].flags.writeable = False
        table = cls(**fields)
        if problem := table._find_problem():
            raise ModelError(f"a vector table's {problem}")
        return table

    def _find_problem(self) -> str | None:
        """Return any inconsistency. Any byte is a valid code, so `codes` is not read."""
        word_count = len(self.rows)
        row_count, group_count = self.codes.shape
        if len(self.words) - np.count_nonzero(self.words) != word_count or self.words[-1:].any():
            return "words do not match its rows"
        if word_count and not 0 <= self.rows.min() <= self.rows.max() < row_count:
            return "rows are out of range"
        if group_count == 0 or len(self.scales) != row_count:
            return "codes do not match its scales"
        has_codebook = self.codebook.shape[:2] == (group_count, 256) and self.codebook.size > 0
        if not has_codebook and self.codebook.shape != (0, 256, 0):
            return "codebook does not match its codes"
        if len(self.piece_scores) not in (0, word_count):
            return "piece scores do not match its words"
        for numbers in (self.scales, self.codebook, self.piece_scores):
            if not (np.abs(numbers) < _MAX_MAGNITUDE).all():
                return "numbers are NaN or too large"
        try:
            str(self.words.data, "utf-8")
        except UnicodeDecodeError:
            return "words are not UTF-8"
        return None
