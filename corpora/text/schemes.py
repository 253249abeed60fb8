"""Tag schemes: from one tag per token to spans of tokens, and back.

IOB1, IOB2, BIOES, BILOU and BMES differ only in which prefixes they use and when. So all are
decoded by one rule, conlleval's, and a file never has to name its scheme.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress, count
from typing import NamedTuple

OUTSIDE_TAGS = frozenset({"O", "o", "0", "B-O", "I-O"})
UNTYPED_LABEL = "ENTITY"
ENTITY_ID = re.compile(r"#\d+$")

# Every prefix in use, as its letter in BIOES.
PREFIXES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}
_PREFIXED = re.compile(r"([BIMELSU])[-_](\S.*)", re.IGNORECASE | re.ASCII)
_SUFFIXED = re.compile(r"(.+)[-_]([BIES])")
_ODDLY_PREFIXED = re.compile(r"([BIMELSU])[^\w\s](\w.*)")
_BARE_TYPE = re.compile(r"(?![BI][-_]|O\s)[^\W\d_]")
# Not types: the outside tag, and a second tag in the same cell, as in B-ORG|B-LOC or B-LOC O.
_NO_TYPE = re.compile(r"(^| )O( |$)|[|+,; ][BIMELSU]-")
_OUTSIDE_ALIAS = re.compile(
    r"(?i)[-_]|oth(ers?)?|out(side)?|none|null|nil|n/?a|no[nt]?[-_ ]?(entity|ne|tag|label)"
)


class Tag(NamedTuple):
    """The tag of a token inside a mention."""

    prefix: str
    """B, I, E or S."""
    label: str


class TokenSpan(NamedTuple):
    """A mention of `tokens[start:end]`."""

    start: int
    end: int
    label: str


class Scheme(NamedTuple):
    """The prefix of each position in a mention."""

    begin: str
    inside: str
    end: str
    single: str
    after_same_type: str | None = None
    """The first prefix of a mention that is adjacent to one of its own type, if that differs."""


IOB1 = Scheme("I", "I", "I", "I", after_same_type="B")
IOB2 = Scheme("B", "I", "I", "B")
BIOES = Scheme("B", "I", "E", "S")
BILOU = Scheme("B", "I", "L", "U")
BMES = Scheme("B", "M", "E", "S")


class TagParser:
    """Parses the tags of one file, which all have one notation: B-PER, PER, PER-B, B:PER or B.

    The first call of `parse` decides which tag is outside, so give it a sample of many sentences.
    The first call with any other tag decides the notation.
    """

    def __init__(self, type_map: Mapping[str, str] | None = None) -> None:
        self._dropped_types = {text for text, label in (type_map or {}).items() if label == "O"}
        self.tags: dict[str, Tag | None] = {}
        """The result of the last `parse`."""
        self._parse_text: Callable[[str], Tag | None] | None = None
        self._has_entity_ids = False

    def parse(self, counts: Mapping[str, int]) -> dict[str, Tag | None]:
        """Return the tag of every valid text so far, or None if it is outside.

        `counts` has the frequency of each text. An invalid text is absent from the result.
        """
        if not self.tags:
            self.tags = dict.fromkeys(find_outside_tags(counts, self._dropped_types))
        self.tags |= dict.fromkeys(OUTSIDE_TAGS & counts.keys())
        new_counts = {text: counts[text] for text in counts if text not in self.tags}
        is_first_tag = self._parse_text is None
        self._parse_text = self._parse_text or _detect_notation(new_counts)
        if self._parse_text:
            tags = {text: tag for text in new_counts if (tag := self._parse_text(text))}
            if is_first_tag:
                self._has_entity_ids = all(ENTITY_ID.search(tag.label, 1) for tag in tags.values())
            for text, (prefix, label) in tags.items():
                plain_label = ENTITY_ID.sub("", label) if self._has_entity_ids else label
                self.tags[text] = Tag(prefix, plain_label or label)
        return self.tags


def find_outside_tags(texts: Collection[str], dropped_types: Collection[str] = ()) -> set[str]:
    """Return the texts that mean "no mention". OTHER, NONE or _ does so only where O is absent."""
    return set(OUTSIDE_TAGS.intersection(texts)) or {
        text for text in texts if _OUTSIDE_ALIAS.fullmatch(text) or text in dropped_types
    }


def parse_tag(text: str) -> Tag | None:
    """Return the parts of a tag such as B-PER, or None for any other text."""
    match = _PREFIXED.fullmatch(text)
    if not match or _NO_TYPE.search(match[2]):
        return None
    return Tag(PREFIXES[match[1].upper()], match[2])


@lru_cache(maxsize=1 << 12)
def looks_like_tag(text: str) -> bool:
    """Return whether the text is an outside tag, a prefixed tag or a prefix alone."""
    return text in OUTSIDE_TAGS or text in ("B", "I") or parse_tag(text) is not None


def decode_spans(
    tags: Sequence[Tag | None], sentence_starts: Collection[int] = ()
) -> list[TokenSpan]:
    """Return the mentions of a sequence of tags, where None is outside.

    A tag continues the mention before it if it is I or E, has the same type, and neither a closing
    tag nor a sentence break lies between them. Any other tag opens a mention.
    """
    spans = []
    start = end = -1
    open_label = ""
    is_closed = True
    for index, (prefix, label) in zip(compress(count(), tags), filter(None, tags), strict=True):
        continues = not is_closed and index == end and prefix in "IE" and label == open_label
        if not continues or index in sentence_starts:
            if start >= 0:
                spans.append(TokenSpan(start, end, open_label))
            start, open_label = index, label
        end = index + 1
        is_closed = prefix in "ES"
    if start >= 0:
        spans.append(TokenSpan(start, end, open_label))
    return spans


def encode_spans(
    spans: Iterable[TokenSpan], length: int, scheme: Scheme, sentence_starts: Collection[int] = ()
) -> list[str]:
    """Return a tag for each of `length` tokens. The spans are in order and do not overlap."""
    tags = ["O"] * length
    for (start, _, label), prefixes in _iter_prefixes(spans, scheme, sentence_starts):
        for index, prefix in enumerate(prefixes, start):
            tags[index] = f"{prefix}-{label}"
    return tags


def find_ill_formed_tags(
    tags: Sequence[Tag | None], spans: Sequence[TokenSpan], sentence_starts: Collection[int]
) -> list[int]:
    """Return the indices of the tags that violate the scheme which fits the others best."""
    actual = [tag.prefix for tag in filter(None, tags)]
    violations = []
    for scheme in (IOB2, IOB1, BIOES):
        expected = "".join(text for _, text in _iter_prefixes(spans, scheme, sentence_starts))
        differs = map(str.__ne__, actual, expected)
        violations.append(list(compress(compress(count(), tags), differs)))
        if not violations[-1]:
            break
    return min(violations, key=len)


def _detect_notation(counts: Mapping[str, int]) -> Callable[[str], Tag | None] | None:
    """Return the parser that fits the tags other than O, or None if no text is a tag."""
    prefixed = {text: tag for text in counts if (tag := parse_tag(text))}
    bare = [text for text in counts if text not in prefixed and _BARE_TYPE.match(text)]
    if prefixed:
        # If no tag begins with B or I, a text such as E-MAIL can be a bare type too.
        is_bare = all(tag.prefix in "ES" for tag in prefixed.values()) and (
            sum(counts[text] for text in bare) > sum(counts[text] for text in prefixed)
        )
        return _parse_bare_type if is_bare else parse_tag
    if not bare:
        return None
    if {"B", "I"} & set(bare) and set(bare) <= PREFIXES.keys():
        return _parse_prefix_alone
    if all(map(_SUFFIXED.fullmatch, bare)):
        return _parse_suffixed
    # B:PER and B.PER are tags only if all are, since U.S. is a word.
    if all(map(_ODDLY_PREFIXED.fullmatch, bare)) and any(text[0] in "BI" for text in bare):
        return _parse_oddly_prefixed
    return _parse_bare_type


def _parse_bare_type(text: str) -> Tag | None:
    return Tag("I", text) if _BARE_TYPE.match(text) else None


def _parse_prefix_alone(text: str) -> Tag | None:
    return Tag(PREFIXES[text], UNTYPED_LABEL) if text in PREFIXES else None


def _parse_suffixed(text: str) -> Tag | None:
    return Tag(match[2], match[1]) if (match := _SUFFIXED.fullmatch(text)) else None


def _parse_oddly_prefixed(text: str) -> Tag | None:
    return Tag(PREFIXES[match[1]], match[2]) if (match := _ODDLY_PREFIXED.fullmatch(text)) else None


def _iter_prefixes(
    spans: Iterable[TokenSpan], scheme: Scheme, sentence_starts: Collection[int]
) -> Iterator[tuple[TokenSpan, str]]:
    """Yield each span with the prefixes of its tokens, one letter each."""
    begin, inside, last, single, after_same_type = scheme
    previous_end, previous_label = -1, ""
    for span in spans:
        start, end, label = span
        prefixes = single if end - start == 1 else begin + inside * (end - start - 2) + last
        is_adjacent = start == previous_end and label == previous_label
        if after_same_type and is_adjacent and start not in sentence_starts:
            prefixes = after_same_type + prefixes[1:]
        yield span, prefixes
        previous_end, previous_label = end, label
