"""Choosing a document's parser, and finding the documents of a batch that need any work."""

import re

import numpy as np

from fofe.corpora.markup.masking import CONTINUATION, HIDDEN, make_mask
from fofe.corpora.unicode_tables import CodePoints
from fofe.jit import kernel

# Bit flags. Each is a cheap necessary condition, so plain text costs no Python call.
MAY_HAVE_TAGS, MAY_HAVE_REFERENCES, MAY_HAVE_MARKDOWN, MAY_HAVE_COLOUR_CODES = 1, 2, 4, 8
MAY_HAVE_MARKUP = MAY_HAVE_TAGS | MAY_HAVE_REFERENCES | MAY_HAVE_MARKDOWN | MAY_HAVE_COLOUR_CODES
MAY_NEED_FOLDING = 16
"""Invisible characters, ligatures, emoji or hashtags."""
MAY_NEED_COMPOSING, MAY_HAVE_ADDRESSES = 32, 64

# Every alternative starts with a literal and has a bounded length, so searches are linear.
# The long patterns are compiled on first use.
_HTML = (
    r"<(?:(?i:!doctype |\?xml |br ?/?>|hr ?/?>|p>|li>|img [^<>]{0,200}src=|a href=)"
    r"|!--[^<>]{0,1000}-->)"
)
_END_TAG = re.compile(r"</([A-Za-z][\w:.-]{0,40})>")
_MAX_END_TAG_CHECKS = 20
_COLOUR_CODE = r"\x1b\[[\d;:]{0,40}[mK]"  # As in a terminal's log. `grep` adds the `K`.
_DOCUMENT_START = re.compile(r"\s{0,1000}<(?:[!?]|[A-Za-z][\w:.-]{0,40}[\s>])")
_MARKDOWN = r"""(?x)
      \*(?<![\w*]\*)\*{0,2}[^\s*][^*]{0,200}(?<=\S)\*{1,3}(?![\w*])  # *emphasis*, **strong**
    | _(?<![\w/@\#]_)_{0,2}[^\W_][^_]{0,200}(?<=\S)_{1,3}(?!\w)  # _emphasis_
    | ~~\w[^~]{0,200}~~
    | \]\((?:[^\s()]{0,500}[/.\#]|https?:)  # [link](target)
    | `(?<![^\n]`)``\w{0,20}\r?\n  # A code fence
    | \#(?<![^\n]\#)\#{0,5}\ [A-Z]  # A heading
    | \|\ ?:?---  # A table's delimiter row
    """

_LESS_THAN, _AMPERSAND, _HASH, _AT, _COLON, _SLASH, _SPACE = map(ord, "<&#@:/ ")
_STAR, _UNDERSCORE, _TILDE, _BACKTICK, _BRACKET, _PARENTHESIS, _BAR = map(ord, "*_~`](|")
_ESCAPE = 0x1B
_FIRST_COMBINING_MARK = 0x300
_IS_SIGNIFICANT = np.array([chr(code) in "<&#@:*_~`]|\x1b" for code in range(0x80)])


def mask_markup(text: str, markup_type: str, flags: int) -> str:
    """Return `text` masked as `markup_type` says. `flags` are its own, from `scan_documents`."""
    if markup_type == "none":
        return text
    # The parsers are imported late, so that they cost nothing at start-up.
    from fofe.corpora.markup.html import mask_references, mask_tags

    if flags & MAY_HAVE_COLOUR_CODES:
        text = re.sub(_COLOUR_CODE, lambda code: make_mask(len(code[0])), text)
    is_auto = markup_type == "auto"
    has_tags = bool(flags & MAY_HAVE_TAGS) and (not is_auto or _has_tags(text))
    is_html = markup_type == "html" or (is_auto and has_tags and _DOCUMENT_START.match(text))
    if is_html:
        text = mask_tags(text)
    else:
        if markup_type == "markdown" or (flags & MAY_HAVE_MARKDOWN and re.search(_MARKDOWN, text)):
            from fofe.corpora.markup.markdown import mask_markdown

            text = mask_markdown(text, is_detected=is_auto)
        if has_tags:
            text = mask_tags(text, is_fragment=True)
    return mask_references(text, not is_html) if flags & MAY_HAVE_REFERENCES else text


def _has_tags(text: str) -> bool:
    """Return whether `text` has an element with both of its tags, or a tag that only HTML has."""
    for _, end_tag in zip(range(_MAX_END_TAG_CHECKS), _END_TAG.finditer(text), strict=False):
        if text.find(f"<{end_tag[1]}", 0, end_tag.start()) >= 0:
            return True
    return re.search(_HTML, text) is not None


@kernel
def scan_documents(
    chars: CodePoints, boundaries: np.ndarray, folding_table: np.ndarray
) -> tuple[np.ndarray, int]:
    """Return the flags of each document between two `boundaries`, and their union."""
    document_flags = np.empty(len(boundaries) - 1, np.int64)
    batch_flags = 0
    for document in range(len(document_flags)):
        text = chars[boundaries[document] : boundaries[document + 1]]
        flags = 0
        for index in range(len(text)):
            char = text[index]
            if char >= 0x80:
                if (
                    char >= len(folding_table)
                    or folding_table[char] != char
                    or HIDDEN <= char <= CONTINUATION
                ):
                    flags |= MAY_NEED_FOLDING
                if char >= _FIRST_COMBINING_MARK and not 0x2010 <= char <= 0x2027:  # Dashes, quotes
                    flags |= MAY_NEED_COMPOSING
            elif _IS_SIGNIFICANT[char] and index + 1 < len(text):
                next_char = text[index + 1]
                if char == _HASH:
                    is_heading = next_char == _SPACE
                    flags |= (
                        MAY_HAVE_MARKDOWN if is_heading else MAY_NEED_FOLDING | MAY_HAVE_ADDRESSES
                    )
                elif char == _AT or (char == _COLON and (next_char == _SLASH or next_char > _AT)):
                    flags |= MAY_HAVE_ADDRESSES
                elif char == _ESCAPE:
                    flags |= MAY_HAVE_COLOUR_CODES
                elif char == _LESS_THAN and next_char != _SPACE:
                    flags |= MAY_HAVE_TAGS
                elif char == _AMPERSAND and next_char != _SPACE:
                    flags |= MAY_HAVE_REFERENCES
                elif (
                    char in (_STAR, _UNDERSCORE, _BAR)
                    or (char in (_TILDE, _BACKTICK) and next_char == char)
                    or (char == _BRACKET and next_char == _PARENTHESIS)
                ):
                    flags |= MAY_HAVE_MARKDOWN
        document_flags[document] = flags
        batch_flags |= flags
    return document_flags, batch_flags
