"""Label Studio's exports. People's `annotations` are read, and `predictions` are written."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TextIO

from fofe.corpora.document import Document, Mention
from fofe.corpora.json_values import dump_list
from fofe.corpora.spans.context import FileContext, UnannotatedRecord
from fofe.corpora.spans.json_fields import JsonObject, as_list, as_object, as_string, parse_spans
from fofe.corpora.spans.jsonl import get_meta_field
from fofe.corpora.spans.raw_spans import RawSpan
from fofe.corpora.spans.text_records import find_span_lists, find_text_key
from fofe.errors import CorpusError, Excerpt


def read_task_text(task: JsonObject, context: FileContext) -> Document:
    spans = []
    if "text" not in task["data"]:  # The spans' quotes show which field they count in.
        with suppress(UnannotatedRecord, CorpusError):
            spans = _read_results(_select_annotations(task)[-1].get("result"))
    key = find_text_key(task["data"], spans, context)
    return Document(as_string(task["data"][key], "the text"))


def read_task_spans(task: JsonObject, _: Document, context: FileContext) -> list[RawSpan]:
    """Return the spans of a task's ground truth, or else of its last annotation."""
    span_lists = [_read_results(each.get("result")) for each in _select_annotations(task)]
    if len({frozenset(spans) for spans in span_lists}) > 1:
        context.count("read only the last of a task's annotations, which disagree")
    return span_lists[-1]


def read_flat_spans(record: JsonObject, document: Document, context: FileContext) -> list[RawSpan]:
    """Return the spans of every Labels control, each of which has a field of its own name."""
    lists = [value for value in find_span_lists(record).values() if isinstance(value, list)]
    # A list of strings is the choices of a Choices control.
    items = [item for items in lists for item in items if not isinstance(item, str)]
    if not items and record["annotation_id"] in (None, ""):
        raise UnannotatedRecord
    cells = (value for value in record.values() if isinstance(value, str))
    if any('"start":' in cell and '"labels":' in cell and cell != document.text for cell in cells):
        raise CorpusError("a cell's spans are not valid JSON.", hint="Export the file again.")
    return parse_spans(items)


def _select_annotations(task: JsonObject) -> list[JsonObject]:
    # Before version 1.0, annotations were called completions.
    items = as_list(task.get("annotations") or task.get("completions") or [], "'annotations'")
    if not items and task.get("predictions"):
        raise UnannotatedRecord("has only predictions")
    if not items:
        raise UnannotatedRecord
    annotations = [each for each in items if not _is_withdrawn(as_object(each, "an annotation"))]
    if not annotations:
        raise UnannotatedRecord("was cancelled or rejected")
    return [each for each in annotations if each.get("ground_truth")] or annotations


def _is_withdrawn(annotation: JsonObject) -> bool:
    is_cancelled = annotation.get("was_cancelled") or annotation.get("skipped")
    return bool(is_cancelled) or annotation.get("last_action") == "rejected"


def _read_results(results: Any) -> list[RawSpan]:
    spans = []
    for item in as_list(results, "an annotation's 'result'"):
        result = as_object(item, "a result")
        result_type = as_string(result.get("type", "labels"), "a result's type")
        if result_type == "labels":
            spans += parse_spans([result.get("value")])
        elif result_type.endswith("labels"):
            raise CorpusError(
                t"{Excerpt(result_type)} do not point into plain text.",
                hint="Annotate with the <Text> and <Labels> tags.",
            )
        # Other types, such as choices and relations, mark no mentions.
    return spans


def write(documents: Iterable[Document], stream: TextIO) -> None:
    """Write a list of tasks with pre-labels, named as in Label Studio's NER template."""
    dump_list(map(_make_task, documents), stream)


def _make_task(document: Document) -> JsonObject:
    results = [_make_result(number, mention) for number, mention in enumerate(document.mentions)]
    prediction = {"model_version": "fofe", "result": results}
    return {"data": {"text": document.text}, "predictions": [prediction]} | get_meta_field(document)


def _make_result(number: int, mention: Mention) -> JsonObject:
    start, end, label, text, score = mention
    result: JsonObject = {
        "id": f"fofe{number}",
        "from_name": "label",
        "to_name": "text",
        "type": "labels",
        "value": {"start": start, "end": end, "text": text, "labels": [label]},
    }
    return result if score is None else result | {"score": score}
