"""Masking HTML and XML, in linear time, by the tokenisation rules of the HTML standard.

No tree is built, so unclosed and misnested elements need no repair. lxml and Lexbor report no
offsets, and `html.parser` is slower than the tagger.
"""

import re
from functools import lru_cache
from html import unescape
from html.entities import html5

from fofe.corpora.markup.masking import COLLAPSED_SPACE, CONTINUATION, HIDDEN, SENTENCE_BREAK
from fofe.corpora.markup.word_sets import is_in_set, make_word_set
from fofe.corpora.unicode_tables import CodePoints, to_code_points
from fofe.jit import inlined, kernel

_BLOCK_ELEMENTS = make_word_set(
    "p div li td th tr br h1 h2 h3 h4 h5 h6 ul ol dl dt dd table thead tbody tfoot caption hr "
    "blockquote pre address article aside section nav header footer main figure figcaption "
    "details summary dialog form fieldset legend select option optgroup textarea button menu "
    "center html head body title"
)
_INLINE_ELEMENTS = make_word_set(
    "a span b i em strong u s abbr bdi bdo big cite code data del dfn font ins kbd mark nobr q "
    "samp small strike sub sup time tt var wbr"
)
_REPLACED_ELEMENTS = make_word_set("img input svg video audio canvas object embed")
_INVISIBLE_ELEMENTS = make_word_set("script style template iframe noembed noframes")
_PREFORMATTED_ELEMENTS = make_word_set("pre textarea")
_SUPERSCRIPT = make_word_set("sup")
_COMMENT_START, _CDATA_START, _CDATA_END = map(to_code_points, ("<!--", "<![CDATA[", "]]>"))
_COMMENT_END, _INCORRECT_COMMENT_END = map(to_code_points, ("-->", "--!>"))
_END_TAG_START = to_code_points("</")

_LESS_THAN, _GREATER_THAN, _SLASH, _EQUALS, _BRACKET = map(ord, "<>/=]")
_EXCLAMATION, _QUESTION, _COLON, _SPACE = map(ord, "!?: ")
_QUOTES = tuple(map(ord, "\"'"))
_NAME_SYMBOLS = tuple(map(ord, "-_:."))

_BLOCK_TAG = re.compile(r"(?i)<(?:p|div|li|td|br|h[1-6]|body|html)[\s/>]")
_REFERENCE = re.compile(r"&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8}|[A-Za-z][A-Za-z0-9]{1,31});?")


def mask_tags(text: str, is_fragment: bool = False) -> str:
    """Return `text` with its tags, comments, scripts and styles masked.

    With `is_fragment`, the tags are embedded in plain text: line ends keep their meaning, and
    an unterminated tag, comment or script is text instead of hiding the rest of the document.
    """
    chars = to_code_points(text)
    # Without block elements, as in most XML, blank lines are the only paragraph structure.
    collapse_spaces = not is_fragment and _BLOCK_TAG.search(text) is not None
    _mask_tags(chars, collapse_spaces, is_fragment, text.startswith("<?xml"))
    return str(chars.data, "utf-32-le", "surrogatepass")


def mask_references(text: str, require_semicolon: bool = True) -> str:
    """Return `text` with each character reference decoded, and padded to its original length."""

    def decode_match(match: re.Match[str]) -> str:
        reference = match[0]
        is_valid = reference.endswith(";") or not require_semicolon
        return _decode_reference(reference) if is_valid else reference

    return _REFERENCE.sub(decode_match, text)


@lru_cache(maxsize=4096)
def _decode_reference(reference: str) -> str:
    if reference[1] != "#" and reference[1:] not in html5:
        return reference
    decoded = unescape(reference)  # Empty for a control character or a noncharacter.
    return decoded.ljust(len(reference), chr(CONTINUATION if decoded else HIDDEN))


@kernel
def _mask_tags(chars: CodePoints, collapse_spaces: bool, is_fragment: bool, is_xml: bool) -> None:
    length, index = len(chars), 0
    is_preformatted = is_in_cdata = is_after_space = is_after_xml_end_tag = False
    # After one failed search for a terminator, no more are made, which keeps the time linear.
    may_terminate = True
    while index < length:
        char = chars[index]
        if char != _LESS_THAN:
            if _is_space(char):
                if collapse_spaces and not is_preformatted:
                    space = _SPACE if char == _SPACE else COLLAPSED_SPACE
                    chars[index] = HIDDEN if is_after_space else space
                is_after_space = True
            elif is_in_cdata and char == _BRACKET and _starts_with(chars, index, _CDATA_END):
                chars[index : index + len(_CDATA_END)] = HIDDEN
                is_in_cdata = False
            elif char != HIDDEN:
                is_after_space = is_after_xml_end_tag = False
            index += 1
            continue

        is_end_tag = _starts_with(chars, index, _END_TAG_START)
        name_start = index + 1 + is_end_tag
        name_end = _find_name_end(chars, name_start)
        end, replacement = index, HIDDEN  # While `end == index`, the `<` is text.
        if name_end > name_start:
            end = _find_tag_end(chars, name_end, is_fragment)
            if is_in_set(_INLINE_ELEMENTS, chars, name_start, name_end):
                is_footnote = end < length and not _is_letter(chars[end]) and not is_end_tag
                if is_footnote and is_in_set(_SUPERSCRIPT, chars, name_start, name_end):
                    replacement = COLLAPSED_SPACE
            elif is_in_set(_BLOCK_ELEMENTS, chars, name_start, name_end):
                replacement = SENTENCE_BREAK
                if is_in_set(_PREFORMATTED_ELEMENTS, chars, name_start, name_end):
                    is_preformatted = not is_end_tag
            elif is_in_set(_REPLACED_ELEMENTS, chars, name_start, name_end):
                replacement = COLLAPSED_SPACE
            elif is_in_set(_INVISIBLE_ELEMENTS, chars, name_start, name_end):
                is_empty = end > length or (is_xml and chars[end - 2] == _SLASH)
                if not is_end_tag and not is_empty and may_terminate:
                    end = _find_end_tag(chars, end, name_start, name_end)
                    may_terminate = end <= length
            else:
                # `</name><city>` separates two fields, while `in <city>` is part of a sentence.
                if is_after_xml_end_tag and not is_end_tag:
                    replacement = SENTENCE_BREAK
                is_after_xml_end_tag = is_end_tag
        elif _starts_with(chars, index, _CDATA_START):
            end, is_in_cdata = index + len(_CDATA_START), True
        elif _starts_with(chars, index, _COMMENT_START):
            if may_terminate:
                end = _find_comment_end(chars, index)
                may_terminate = end <= length
        elif name_start < length and chars[index + 1] in (_EXCLAMATION, _QUESTION):
            end = _find_tag_end(chars, name_start, is_fragment)

        if end == index or (end > length and is_fragment):
            is_after_space = is_after_xml_end_tag = False
            index += 1
        else:
            chars[index:end] = HIDDEN
            chars[index] = replacement
            index = end


@inlined
def _is_space(char: int) -> bool:
    return char == _SPACE or 0x09 <= char <= 0x0D


@inlined
def _is_letter(char: int) -> bool:
    return 0x61 <= (char | 0x20) <= 0x7A


@inlined
def _starts_with(chars: CodePoints, start: int, prefix: CodePoints) -> bool:
    count = 0
    while count < min(len(prefix), len(chars) - start) and chars[start + count] == prefix[count]:
        count += 1
    return count == len(prefix)


@inlined
def _is_name_end(chars: CodePoints, index: int) -> bool:
    return index == len(chars) or _is_space(chars[index]) or chars[index] in (_SLASH, _GREATER_THAN)


@inlined
def _find_name_end(chars: CodePoints, start: int) -> int:
    """Return the end of a tag name, or `start` for `a < b`, `<a@b.org>` and `<https://b.org>`."""
    if start == len(chars) or not _is_letter(chars[start]):
        return start
    end = start
    while end < len(chars):
        char = chars[end]
        if not (
            _is_letter(char)
            or 0x30 <= char <= 0x39
            or 0xC0 <= char < 0x250
            or char in _NAME_SYMBOLS
        ):
            break
        end += 1
    return end if _is_name_end(chars, end) and chars[end - 1] != _COLON else start


# Each search returns `len(chars) + 1` if its construct is unterminated.


@inlined
def _find_tag_end(chars: CodePoints, start: int, is_fragment: bool) -> int:
    quote, is_value_start = 0, False
    for index in range(start, len(chars)):
        char = int(chars[index])
        if char == _LESS_THAN and is_fragment:
            break
        if quote:
            quote = 0 if char == quote else quote
        elif char == _GREATER_THAN:
            return index + 1
        elif not _is_space(char):
            quote = char if is_value_start and char in _QUOTES else 0
            is_value_start = char == _EQUALS
    return len(chars) + 1


@inlined
def _find_comment_end(chars: CodePoints, start: int) -> int:
    for index in range(start + 2, len(chars)):  # `<!-->` is a complete comment.
        if _starts_with(chars, index, _COMMENT_END):
            return index + len(_COMMENT_END)
        if _starts_with(chars, index, _INCORRECT_COMMENT_END):
            return index + len(_INCORRECT_COMMENT_END)
    return len(chars) + 1


@inlined
def _find_end_tag(chars: CodePoints, start: int, name_start: int, name_end: int) -> int:
    """Return where the end tag of the element named `chars[name_start:name_end]` starts."""
    name_length = name_end - name_start
    for index in range(start, len(chars) - name_length - 1):
        if chars[index] == _LESS_THAN and chars[index + 1] == _SLASH:
            count = 0
            while count < name_length and (
                chars[index + 2 + count] | 0x20 == chars[name_start + count] | 0x20
            ):
                count += 1
            if count == name_length and _is_name_end(chars, index + 2 + count):
                return index
    return len(chars) + 1
