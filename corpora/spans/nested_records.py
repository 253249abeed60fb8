"""Records whose spans are not one flat list: DataTurks, CLUENER, Ground Truth and Snips."""

from typing import Any

from fofe.corpora.document import Document
from fofe.corpora.spans.context import FileContext, UnannotatedRecord
from fofe.corpora.spans.json_fields import (
    JsonObject,
    as_list,
    as_object,
    as_string,
    has_shape,
    parse_offsets,
    parse_spans,
)
from fofe.corpora.spans.raw_spans import RawSpan


def read_dataturks_spans(record: JsonObject, _: Document, context: FileContext) -> list[RawSpan]:
    if record["annotation"] is None:
        raise UnannotatedRecord
    spans = []
    for item in record["annotation"]:
        annotation = as_object(item, "an annotation")
        if not (label := annotation.get("label")):
            context.count("skipped a span that has no label")
            continue
        points = as_list(annotation.get("points"), "'points'")
        spans += parse_spans(as_object(point, "a point") | {"label": label} for point in points)
    return spans


def read_cluener_spans(record: JsonObject, _: Document, context: FileContext) -> list[RawSpan]:
    """`label` maps each type to names, and each name to offsets."""
    return [
        RawSpan(*parse_offsets(offsets), as_string(label, "a type"), name)
        for label, names in record["label"].items()
        for name, occurrences in as_object(names, "a type's names").items()
        for offsets in as_list(occurrences, "a name's offsets")
    ]


def matches_ground_truth(record: JsonObject) -> bool:
    """It has `source` and a job's `annotations`, as in a SageMaker Ground Truth manifest."""
    return bool(_find_ground_truth_jobs(record))


def read_ground_truth_text(record: JsonObject, context: FileContext) -> Document:
    return Document(as_string(record["source"], "'source'"))


def read_ground_truth_spans(record: JsonObject, _: Document, context: FileContext) -> list[RawSpan]:
    *earlier_jobs, entities = _find_ground_truth_jobs(record)
    if earlier_jobs:
        context.count("read only the last of a record's labelling jobs")
    return parse_spans(entities)


def _find_ground_truth_jobs(record: JsonObject) -> list[list[Any]]:
    jobs = [job for job in record.values() if has_shape(job, {"annotations": {"entities": list}})]
    return [job["annotations"]["entities"] for job in jobs]


def matches_snips(record: JsonObject) -> bool:
    """Its `data` is a list of text segments, as in Snips."""
    return set(record["data"][0]) <= {"text", "entity", "slot_name"}


def read_snips_text(record: JsonObject, context: FileContext) -> Document:
    segments = [as_object(segment, "a segment") for segment in record["data"]]
    return Document("".join(as_string(segment.get("text"), "'text'") for segment in segments))


def read_snips_spans(record: JsonObject, _: Document, context: FileContext) -> list[RawSpan]:
    spans, end = [], 0
    for segment in record["data"]:
        start, end = end, end + len(segment["text"])
        if segment.get("entity") is not None:
            spans.append(RawSpan(start, end, as_string(segment["entity"], "'entity'")))
    return spans
