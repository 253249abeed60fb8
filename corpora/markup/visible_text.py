"""The step between reading and tokenising: from documents to the text that a reader sees.

    mask markup -> compose accents -> drop hidden characters and fold variants -> unwrap lines

Each stage runs only if a compiled scan of the batch shows that it may change something.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Annotated, NamedTuple

import numpy as np

from fofe.corpora.document import MARKUP_TYPES, Document
from fofe.corpora.markup.chat import separate_addresses
from fofe.corpora.markup.detection import (
    MAY_HAVE_ADDRESSES,
    MAY_HAVE_MARKUP,
    MAY_HAVE_REFERENCES,
    MAY_NEED_COMPOSING,
    MAY_NEED_FOLDING,
    mask_markup,
    scan_documents,
)
from fofe.corpora.markup.format_characters import WORD_BREAK, fold_characters, load_folding_table
from fofe.corpora.markup.layout import find_lines, has_adjacent_lines, unwrap_lines
from fofe.corpora.markup.normalization import normalize_nfc
from fofe.corpora.markup.offset_map import OffsetMap
from fofe.corpora.unicode_tables import (
    CodePoints,
    decode_code_points,
    load_unicode_tables,
    to_code_points,
)
from fofe.errors import CorpusError, Excerpt, Parameter
from fofe.jit import kernel


class VisibleText(NamedTuple):
    """The documents of a batch, concatenated. Original offsets are in their concatenated texts."""

    chars: CodePoints
    boundaries: Annotated[np.ndarray, "documents+1"]
    offset_maps: tuple[OffsetMap, ...]
    """One for each stage that moved characters, in order."""
    original_chars: CodePoints
    original_boundaries: Annotated[np.ndarray, "documents+1"]
    is_verbatim: Annotated[np.ndarray, "documents"]
    has_addresses: bool

    def to_original(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Map non-empty spans of `chars` to the original."""
        for offset_map in reversed(self.offset_maps):
            starts, ends = offset_map.to_source(starts, ends)
        return starts, ends

    def to_visible(self, offsets: np.ndarray) -> np.ndarray:
        """Return the index in `chars` of the first character at or after each original offset."""
        for offset_map in self.offset_maps:
            offsets = offset_map.to_copy(offsets)
        return offsets

    def find_changed_spans(self, starts: np.ndarray, ends: np.ndarray) -> dict[int, str]:
        """Return the visible text, by index, of each span of the original that differs from it."""
        visible_starts, visible_ends = self.to_visible(starts), self.to_visible(ends)
        is_changed = _compare_spans(
            self.original_chars, starts, ends, self.chars, visible_starts, visible_ends
        )
        changed_spans = {}
        for index in is_changed.nonzero()[0].tolist():
            written = decode_code_points(self.original_chars[starts[index] : ends[index]])
            visible = decode_code_points(self.chars[visible_starts[index] : visible_ends[index]])
            visible = " ".join(visible.replace(chr(WORD_BREAK), " ").split())
            if visible != written:
                changed_spans[index] = visible
        return changed_spans

    def make_tokenizer_input(self) -> CodePoints:
        """Return a copy of `chars`, with the changes that are for the model only."""
        chars = self.chars.copy()
        if self.has_addresses:
            char_classes = load_unicode_tables().char_classes
            separate_addresses(chars, self.boundaries, self.is_verbatim, char_classes)
        return chars


def extract_visible_text(documents: Sequence[Document], literal: bool = False) -> VisibleText:
    """Return the visible text of `documents`, with a line end wherever a sentence must end.

    A pre-tokenised document is verbatim: only its accents are composed. With `literal`, no
    character of any document is hidden or replaced, but layout still ends sentences.
    """
    texts = [document.text for document in documents]
    original_chars, original_boundaries = _concatenate(texts)
    is_verbatim = np.array([_is_pretokenized(document) for document in documents], np.bool_)
    flags, batch_flags = scan_documents(original_chars, original_boundaries, load_folding_table())

    is_masked = False
    has_markup_type = any(document.markup_type for document in documents)
    if not literal and (has_markup_type or batch_flags & MAY_HAVE_MARKUP):
        is_masked = _mask_documents(documents, texts, flags, is_verbatim)
    may_compose = is_masked or batch_flags & MAY_NEED_COMPOSING
    offset_maps = _compose_accents(texts, original_boundaries, flags) if may_compose else ()
    chars, boundaries = original_chars, original_boundaries
    if is_masked or offset_maps:
        chars, boundaries = _concatenate(texts)
    text = VisibleText(
        chars=chars,
        boundaries=boundaries,
        offset_maps=offset_maps,
        original_chars=original_chars,
        original_boundaries=original_boundaries,
        is_verbatim=is_verbatim,
        # A character reference may have been decoded to anything.
        has_addresses=not literal and (is_masked or bool(batch_flags & MAY_HAVE_ADDRESSES)),
    )
    if not literal and (is_masked or batch_flags & MAY_NEED_FOLDING):
        text = _fold_text(text)
    else:
        text = VisibleText(chars.copy(), *text[1:])  # Layout works in place.

    char_classes = load_unicode_tables().char_classes
    lines = find_lines(text.chars, text.boundaries, is_verbatim, not literal, char_classes)
    if has_adjacent_lines(lines) and unwrap_lines(text.chars, lines, not literal, char_classes):
        text = _fold_text(text)
    return text


def _is_pretokenized(document: Document) -> bool:
    has_structure = document.tokens is not None and document.sentences is not None
    return has_structure and document.markup_type in (None, "none")


def _concatenate(texts: list[str]) -> tuple[CodePoints, np.ndarray]:
    return to_code_points("".join(texts)), np.array([0, *accumulate(map(len, texts))], np.int64)


def _mask_documents(
    documents: Sequence[Document], texts: list[str], flags: np.ndarray, is_verbatim: np.ndarray
) -> bool:
    """Mask the markup of `texts` in place, and return whether there was any."""
    is_masked = False
    for index, (document, text_flags) in enumerate(zip(documents, flags.tolist(), strict=True)):
        if not document.markup_type and (not text_flags & MAY_HAVE_MARKUP or is_verbatim[index]):
            continue
        markup_type = document.markup_type or "auto"
        if markup_type not in MARKUP_TYPES:
            raise CorpusError(
                t"unknown {Parameter('markup')} {Excerpt(str(markup_type))}.",
                location=document.source_location,
                hint=f"Choose from {', '.join(MARKUP_TYPES)}.",
            )
        texts[index] = mask_markup(document.text, markup_type, text_flags)
        is_masked = is_masked or texts[index] != document.text
        if text_flags & MAY_HAVE_REFERENCES and "&#" in document.text:  # `e&#769;`
            flags[index] |= MAY_NEED_COMPOSING
    return is_masked


def _compose_accents(
    texts: list[str], boundaries: np.ndarray, flags: np.ndarray
) -> tuple[OffsetMap, ...]:
    """Normalise `texts` to NFC in place, and return an offset map if any of them changed."""
    anchors = [(-1, -1, 0)]
    has_changed, added_length = False, 0
    for document in (flags & MAY_NEED_COMPOSING).nonzero()[0].tolist():
        text, offset = texts[document], int(boundaries[document])
        texts[document], text_anchors = normalize_nfc(text)
        anchors += [
            (offset + added_length + index, offset + start, offset + end)
            for index, start, end in text_anchors
        ]
        has_changed = has_changed or texts[document] != text
        added_length += len(texts[document]) - len(text)
    if not has_changed:
        return ()
    anchors.append((boundaries[-1] + added_length, boundaries[-1], boundaries[-1]))
    return (OffsetMap(*np.array(anchors, np.int64).T.copy()),)


def _fold_text(text: VisibleText) -> VisibleText:
    chars, boundaries, anchors = fold_characters(
        text.chars,
        text.boundaries,
        text.is_verbatim,
        load_folding_table(),
        load_unicode_tables().char_classes,
    )
    offset_maps = (*text.offset_maps, OffsetMap(*anchors.copy()))
    return text._replace(chars=chars, boundaries=boundaries, offset_maps=offset_maps)


@kernel
def _compare_spans(
    original: CodePoints,
    starts: np.ndarray,
    ends: np.ndarray,
    visible: CodePoints,
    visible_starts: np.ndarray,
    visible_ends: np.ndarray,
) -> np.ndarray:
    """Return whether each span of `original` differs from its span of `visible`."""
    is_changed = np.empty(len(starts), np.bool_)
    for span in range(len(starts)):
        index, visible_index = starts[span], visible_starts[span]
        while (
            index < ends[span]
            and visible_index < visible_ends[span]
            and original[index] == visible[visible_index]
        ):
            index, visible_index = index + 1, visible_index + 1
        is_changed[span] = index < ends[span] or visible_index < visible_ends[span]
    return is_changed
