"""Fuzz the readers of span JSON, brat, PubTator and TAC.

    pip install atheris
    python tests/fuzz/fuzz_spans.py -max_total_time=60 $(mktemp -d) tests/cases/corpus

Each input is read as it is, and also selects mutations of valid records: random bytes alone
would seldom get past the JSON decoder.
"""

import io
import json
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["fofe.corpora.spans"]):
    from fofe.corpora.options import ReadOptions
    from fofe.corpora.records import json_records
    from fofe.corpora.spans import brat, jsonl, pubtator, tac
    from fofe.errors import FofeError

TEMPORARY_DIRECTORY = TemporaryDirectory()
DIRECTORY = Path(TEMPORARY_DIRECTORY.name)
TEXT = "🎉 Orla Venn won."
SPAN = {"start": 2, "end": 11, "label": "PER", "text": "Orla Venn", "answer": "accept"}
RESULT = {"type": "labels", "value": {"start": 2, "end": 6, "labels": ["PER"], "text": "Orla"}}
RECORDS = [
    {"id": 1, "text": TEXT, "spans": [SPAN], "tokens": [[0, 1], [2, 16]], "sentences": [[0, 16]]},
    {"text": TEXT, "ents": [SPAN], "spans": {"sc": [SPAN]}, "tokens": [SPAN], "other": [[1]]},
    [TEXT, {"entities": [[2, 11, "PER"]], "label": ["sport"], "answer": "accept"}],
    {"data": {"body": TEXT, "url": ""}, "annotations": [{"result": [RESULT], "skipped": False}]},
    {"tokens": ["Orla", "Venn", "won"], "ner_tags": ["B-PER", 1, "O"]},
    {"tokenized_text": ["Orla", "Venn"], "ner": [[0, 1, "PER"]]},
    {"tokens": ["Orla", "Venn"], "entities": [{"type": "PER", "start": 0, "end": 2}]},
    {"text": "Orla Venn", "tokens": ["Orla", "Venn"], "mentions": [["PER", 0, 2]]},
    {"sentences": [["Orla"], ["Venn"]], "ner": [[], [[1, 1, "PER"]]]},
    {"sents": [["Orla"]], "vertexSet": [[{"sent_id": 0, "pos": [0, 1], "type": "PER"}]]},
    {"paragraphs": [{"raw": "Orla", "sentences": [{"tokens": [{"orth": "Orla", "ner": "U-X"}]}]}]},
    {"content": TEXT, "annotation": [{"label": ["PER"], "points": [SPAN]}]},
    {"text": TEXT, "label": {"PER": {"Orla": [[2, 5]]}}},
    {"source": TEXT, "job": {"annotations": {"entities": [SPAN]}}},
    {"intents": {"a": {"utterances": [{"data": [{"text": "Orla", "entity": "PER"}]}]}}},
    {"body": TEXT, "title": "x", "ner": json.dumps([SPAN]), "annotation_id": "1"},
    {"rasa_nlu_data": {"common_examples": [{"text": TEXT, "entities": [SPAN]}]}},
    {"classes": [], "annotations": [[TEXT, {"entities": [[2, 6, "B-PER"], [7, 11, "I-PER"]]}]]},
]
VALUES = [None, True, -1, 0, 1, 3, 16, 2.5, 1e999, 10**30, "", " ", "B", "\ud800", [], {}, [[]]]
XML = '<doc><post author="tavi"><quote>Oslo</quote>Orla Venn</post></doc>'
TABLE = "run\tM1\tOrla Venn\tD:44-52\tNIL1\tPER\tNAM\nrun\tM2\ttavi\tD:19-22\tNIL2\tPER\tNAM"
PUBTATOR = "1|t|Orla\n1|a|Venn won.\n1\t5\t9\tVenn\tPER\tX1\n1\tCID\tX1\tX2"
STANDOFF = "T1\tPER 2 6;7 11\tOrla Venn\nA1\tSure T1"


def check_reader(reader, name, content, skip_bad_rows):
    (DIRECTORY / name).write_bytes(content)
    options = ReadOptions(source=DIRECTORY, label_names=["O", "I-PER"], skip_bad_rows=skip_bad_rows)
    with suppress(FofeError):
        list(reader(DIRECTORY / name, replace(options, read_mentions=False)))
    with suppress(FofeError):
        for document in reader(DIRECTORY / name, options):
            for start, end, label, text, _ in document.mentions:
                assert label and text and text == text.strip() == document.text[start:end]
            offsets = [offset for token in document.tokens or [] for offset in token]
            assert [0, *offsets, len(document.text)] == sorted([0, *offsets, len(document.text)])
            jsonl.write([document], io.TextIOWrapper(io.BytesIO(), encoding="utf-8"))


def mutate_value(value, data_provider):
    choice = data_provider.ConsumeIntInRange(0, 23)
    if choice == 1:
        return data_provider.PickValueInList([*VALUES, SPAN, [SPAN]])
    if isinstance(value, dict):
        kept = [key for key in value if data_provider.ConsumeIntInRange(0, 23) != 1]
        return {key: mutate_value(value[key], data_provider) for key in kept}
    if isinstance(value, list):
        return [mutate_value(item, data_provider) for item in value] * (2 if choice == 2 else 1)
    return value


def mutate_text(text, data_provider):
    start, length = (
        data_provider.ConsumeIntInRange(0, len(text)),
        data_provider.ConsumeIntInRange(0, 3),
    )
    patch = data_provider.ConsumeBytes(data_provider.ConsumeIntInRange(0, 8))
    return text[:start].encode() + patch + text[start + length :].encode()


def fuzz_readers(data):
    data_provider = atheris.FuzzedDataProvider(data)
    skip = data_provider.ConsumeBool()
    check_reader(json_records.read, "raw.json", data, skip)
    record = mutate_value(data_provider.PickValueInList(RECORDS), data_provider)
    check_reader(json_records.read, "changed.json", json.dumps(record).encode(), skip)
    (DIRECTORY / "D.xml").write_bytes(mutate_text(XML, data_provider))
    check_reader(tac.read, "gold.tab", mutate_text(TABLE, data_provider), skip)
    (DIRECTORY / "D.txt").write_bytes(TEXT.encode())
    check_reader(pubtator.read, "a.pubtator", mutate_text(PUBTATOR, data_provider), skip)
    check_reader(brat.read, "D.ann", mutate_text(STANDOFF, data_provider), skip)


if __name__ == "__main__":
    atheris.Setup(sys.argv, fuzz_readers)
    atheris.Fuzz()
