"""Tags such as B-PER in JSON records: a list of them, or as the labels of spans."""

from collections import Counter
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from fofe.corpora.spans.context import FileContext
from fofe.corpora.spans.json_fields import as_string
from fofe.corpora.spans.raw_spans import RawSpan, to_mention
from fofe.corpora.text.schemes import Tag, decode_spans, find_outside_tags, parse_tag
from fofe.errors import CorpusError, Excerpt, Parameter


def parse_tag_list(
    values: list[Any], context: FileContext, later_values: Sequence[Any] = ()
) -> list[Tag | None]:
    """Return the tag of each string or integer, or None where it is outside."""
    names = context.options.label_names
    texts = [value if type(value) is str else _get_tag_text(value, names) for value in values]
    if new_texts := sorted(set(texts).difference(context.tags)):
        names_by_index = {str(index): name for index, name in enumerate(names)}

        def get_name(value: Any) -> str:
            return names_by_index.get(str(value).strip(), str(value).strip())

        tags = context.tag_parser.parse(Counter(map(get_name, [*texts, *later_values])))
        for text in new_texts:
            name = get_name(as_string(text, "a tag"))
            if name != "0" and name.lstrip("-").isdecimal():
                raise _make_integer_error(name)
            if name not in tags:
                raise CorpusError(
                    t"{Excerpt(name)} is no tag, or is unlike the file's other tags.",
                    hint="Write O outside mentions, and give all other tags a prefix or none.",
                )
            context.tags[text] = tags[name]
    return [context.tags[text] for text in texts]


def join_tagged_spans(text: str, spans: list[RawSpan], context: FileContext) -> list[RawSpan]:
    """Remove spans labelled O, and join those labelled B-PER, I-PER and so on into mentions."""
    if context.plain_labels.issuperset(span.label for span in spans):
        return spans
    spans = [span for span in spans if span.label != "O"]
    labels = {span.label for span in spans}
    # A label that the user renames is a type, whatever it looks like.
    prefixed = set(filter(parse_tag, labels - context.options.type_map.keys()))
    # Types such as E-MAIL and B-cell occur among other types, and without a matching I- tag.
    has_pair = any(f"I{label[1:]}" in labels for label in prefixed if label[0] == "B")
    has_opening = any(label[0] in "BISU" for label in prefixed)
    other_types = context.plain_labels or labels - prefixed - find_outside_tags(labels)
    if not (context.prefixed_labels or has_pair or (has_opening and not other_types)):
        context.plain_labels |= labels
        return spans
    if other_types:
        example = min(prefixed or context.prefixed_labels)
        raise CorpusError(
            t"the labels {Excerpt(example)} and {Excerpt(min(other_types))} mix tags with types.",
            hint=t"Give all labels a prefix or none. If {Excerpt(example)} is a type, "
            t"name it in {Parameter('type_map')}.",
        )
    context.prefixed_labels |= prefixed
    if spans:
        context.count("joined spans whose labels are tags, such as B-PER and I-PER")
    return _join_spans(text, sorted(set(spans), key=itemgetter(0, 1, 2)))


def _join_spans(text: str, spans: Sequence[RawSpan]) -> list[RawSpan]:
    # Anything but white space between two spans is outside, so it ends a mention.
    gaps = {
        index
        for index in range(1, len(spans))
        if text[spans[index - 1].end : spans[index].start].strip()
    }
    for span in spans:
        to_mention(text, span)  # Validates each token's offsets and quote.
    return [
        RawSpan(spans[start].start, spans[end - 1].end, label)
        for start, end, label in decode_spans([parse_tag(span.label) for span in spans], gaps)
    ]


def _get_tag_text(value: Any, names: Sequence[str]) -> str:
    # Only as a string is 0 an outside tag, which some corpora write so.
    if type(value) is int and not names:
        raise _make_integer_error(value)
    return str(value) if type(value) is int else as_string(value, "a tag")


def _make_integer_error(tag: object) -> CorpusError:
    example = Parameter("label_names", ["O", "B-PER", "I-PER"])
    return CorpusError(
        f"the integer tag {str(tag)[:20]} has no name.",
        hint=t"List the names in order, as in {example}.",
    )
