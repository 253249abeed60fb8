import json
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fofe.corpora.spans.dialects import DIALECTS, detect_dialect, get_reason
from fofe.corpora.spans.offsets import UTF8, UTF16, convert_offsets
from fofe.corpora.spans.raw_spans import RawSpan
from fofe.errors import CorpusError, CorpusWarning

pytestmark = pytest.mark.filterwarnings("ignore::fofe.errors.CorpusWarning")

TEXT = "Ask Orla Venn"
WORDS = TEXT.split()
SPAN = {"start": 4, "end": 13}
QUOTED = SPAN | {"text": "Orla Venn", "labels": ["PER"]}
INCLUSIVE = QUOTED | {"end": 12}
TRIPLES = [[4, 13, "PER"]]
TAGS = ["O", "B-PER", "L-PER"]
ORLA = [("Orla Venn", "PER")]
SPACY_TOKENS = [{"orth": word, "ner": tag} for word, tag in zip(WORDS, TAGS, strict=True)]
CAMEL_CASE = {"startOffset": 4, "endOffset": 13}

RECORDS = [
    (
        "label-studio",
        {"data": {"a": "x", "b": TEXT}, "annotations": [{"result": [{"value": QUOTED}]}]},
    ),
    ("label-studio-min", {"title": "News", "body": TEXT, "ner": [QUOTED], "annotation_id": 1}),
    ("dataturks", {"content": TEXT, "annotation": [{"label": "PER", "points": [INCLUSIVE]}]}),
    ("cluener", {"text": TEXT, "label": {"PER": {"Orla Venn": [[4, 12]]}}}),
    (
        "ground-truth",
        {"source": TEXT, "job": {"annotations": {"entities": [CAMEL_CASE | {"label": "PER"}]}}},
    ),
    ("snips", {"Find": [{"data": [{"text": "Ask "}, {"text": "Orla Venn", "entity": "PER"}]}]}),
    ("spacy-v2", {"id": 0, "paragraphs": [{"raw": None, "sentences": [{"tokens": SPACY_TOKENS}]}]}),
    ("gliner", {"tokenized_text": WORDS, "ner": [[1, 2, "PER"]]}),
    ("dygie", {"sentences": [WORDS[:1], WORDS[1:]], "ner": [[], [[1, 2, "PER"]]]}),
    (
        "docred",
        {
            "sents": [WORDS[:1], WORDS[1:]],
            "vertexSet": [[{"sent_id": 1, "pos": [0, 2], "type": "PER"}]],
        },
    ),
    ("spert", {"tokens": WORDS, "entities": [{"type": "PER", "start": 1, "end": 3}]}),
    ("hf", {"words": WORDS, "ner": TAGS}),
    ("hf", {"text": WORDS, "labels": TAGS}),
    ("hf", {"tokens": [WORDS[:1], WORDS[1:]], "ner_tags": [TAGS[:1], TAGS[1:]]}),
    ("hf", {"token": WORDS, "stanford_ner": ["O", "PER", "PER"], "relation": "no_relation"}),
    ("hf", {"tokens": str(WORDS), "ner_tags": "['O' 'B-PER'\n 'I-PER']"}),
    ("token-spans", {"tokens": WORDS, "ner": [[1, 3, "PER"]]}),
    ("token-spans", {"tokens": WORDS, "spans": TRIPLES}),
    ("token-spans", {"tokens": WORDS, "entity_mentions": [QUOTED | {"start": 1, "end": 2}]}),
    ("token-spans", {"text": TEXT, "tokens": WORDS, "spans": [[1, 3, "PER"]]}),
    ("prodigy", {"text": TEXT, "spans": [QUOTED], "answer": "accept"}),
    ("spans", {"text": TEXT, "spans": [[4, 13, "Orla Venn", "PER"]]}),
    ("spans", {"text": TEXT, "spans": [[0, 3, "O"], [4, 8, "B-PER"], [9, 13, "I-PER"]]}),
    ("spans", {"text": TEXT, "spans": [[0, 3, "OTHER"], [9, 13, "L-PER"], [4, 8, "B-PER"]]}),
    ("doccano", {"id": 1, "data": TEXT, "label": TRIPLES}),
    ("spacy-json", {"classes": ["PER"], "annotations": [None, [TEXT, {"entities": TRIPLES}]]}),
    ("spacy-json", {"version": 2, "data": [{"text": TEXT, "entities": TRIPLES}]}),
    ("spacy-json", {"text": TEXT, "entities": "[(4, 13, 'PER')]"}),
    ("rasa", {"text": TEXT, "entities": [SPAN | {"entity": "PER", "value": "Orla"}]}),
    (
        "luis",
        {
            "utterances": [
                {"text": TEXT, "entities": [{"entity": "PER", "startPos": 4, "endPos": 12}]}
            ]
        },
    ),
    ("text-spans", {"text": TEXT, "gold": [QUOTED]}),
    ("text-spans", {"text": TEXT, "entities": [INCLUSIVE]}),
    (
        "text-spans",
        {
            "text": TEXT,
            "tokens": WORDS,
            "annotation": [["PER", 4, 13]],
            "prediction": [["X", 0, 3]],
        },
    ),
    (
        "text-spans",
        {
            "text": TEXT,
            "entities": [{"start_idx": 4, "end_idx": 12, "type": "PER", "entity": "Orla Venn"}],
        },
    ),
    ("text-spans", {"text": TEXT, "entities": [{"offset": 4, "length": 9, "category": "PER"}]}),
    (
        "text-spans",
        {"Text": TEXT, "Entities": [{"BeginOffset": 4, "EndOffset": 13, "Type": "PER"}]},
    ),
    (
        "text-spans",
        {
            "textContent": TEXT,
            "textSegmentAnnotations": [
                {"startOffset": "4", "endOffset": "13", "displayName": "PER"}
            ],
        },
    ),
    (
        "text-spans",
        {
            "full_text": TEXT,
            "masked": "Ask X",
            "spans": [{"start_position": 4, "end_position": 13, "entity_type": "PER"}],
        },
    ),
]


def get_names(documents):
    return [(mention.text, mention.label) for each in documents for mention in each.mentions]


def test_every_dialect_has_an_example():
    assert {name for name, _ in RECORDS} == {dialect.name for dialect in DIALECTS}


@pytest.mark.parametrize(("name", "record"), RECORDS)
def test_dialect_is_read_and_gives_tagging_the_same_text(read_records, name, record):
    [document] = read_records(record)
    assert (document.text, get_names([document])) == (TEXT, ORLA)
    assert detect_dialect(document.extra_fields).name == name
    [unannotated] = read_records(record, read_mentions=False)
    assert (unannotated.text, unannotated.mentions) == (TEXT, [])


def test_the_reason_for_a_dialect_is_the_shape_that_matched():
    record = {"id": 1, "text": TEXT, "labels": json.dumps(TRIPLES)}
    reason = get_reason(detect_dialect(record), record)
    assert reason == "It has the shape {'id': ..., 'labels': [list]}."


def test_tagging_keeps_all_fields_and_validates_no_annotations(read_records):
    records = [{"id": 7, "text": TEXT, "spans": 3}, {"text": None, "answer": "reject"}]
    documents = read_records(*records, read_mentions=False)
    assert [(each.id, each.text) for each in documents] == [("7", TEXT), (None, "")]
    assert [each.extra_fields for each in documents] == records


@pytest.mark.parametrize("read_mentions", [True, False])
def test_field_names_the_text(read_records, read_mentions):
    record = {"text": "News", "body": TEXT, "spans": TRIPLES, "views": 3}
    assert read_records(record, field="body", read_mentions=read_mentions)[0].text == TEXT
    for field, message in [("title", "no field 'title'"), ("views", "not a string")]:
        with pytest.raises(CorpusError, match=message):
            read_records(record, field=field, read_mentions=read_mentions)


@pytest.mark.parametrize(
    "record", [{"author": "Orla", "label": "sport"}, {"url": "a.b", "labels": []}, {"text": WORDS}]
)
def test_tagging_takes_no_other_field_for_a_missing_text(read_records, record):
    with pytest.raises(CorpusError, match=r"no field 'text'|not a string"):
        read_records(record, read_mentions=False)


def test_tokens_are_located_in_the_records_text(read_records):
    record = {"text": "Ask  Orla.", "tokens": ["Ask", "Orla", "."], "tags": ["O", "B-PER", "O"]}
    [document] = read_records(record)
    assert (document.text, document.tokens) == ("Ask  Orla.", [(0, 3), (5, 9), (9, 10)])


@pytest.mark.parametrize(
    "annotations",
    [
        {"tokens": WORDS, "ner_tags": TAGS},
        {"words": WORDS, "tags": TAGS},
        {"tokens": WORDS, "spans": [[1, 3, "PER"]]},
    ],
)
def test_gold_tokens_replace_a_text_that_they_do_not_make_up(read_records, annotations):
    record = {"text": "Ask  O. Venn"} | annotations
    assert read_records(record)[0].text == TEXT
    with pytest.warns(CorpusWarning, match="corpus:1: read a record's tokens in place of its text"):
        assert read_records(record, read_mentions=False)[0].text == TEXT
    assert read_records(record, read_mentions=False, field="text")[0].text == record["text"]


@pytest.mark.parametrize(
    "fields",
    [
        {"tokens": ["ask", "orla"]},
        {"words": ["request", "name"], "tags": ["news", "people"]},
        {"tokens": ["Ask", 7], "ner_tags": ["O", "O"]},
    ],
)
def test_tagging_keeps_a_text_beside_other_lists(read_records, fields):
    assert read_records({"text": TEXT} | fields, read_mentions=False)[0].text == TEXT


def test_a_later_label_studio_row_shows_which_column_is_the_text(read_records):
    cell = json.dumps([QUOTED]).replace('"', '""')
    rows = ["annotation_id,mood,body,ner", "1,sad,Rain.,", f'2,glad,{TEXT}," {cell} "', ",,Snow.,"]
    documents = read_records(*rows, name="export.csv", format="csv")
    assert ([each.text for each in documents], get_names(documents)) == (["Rain.", TEXT], ORLA)


def test_a_rasa_example_without_entities_has_no_mentions(read_records):
    [document] = read_records({"rasa_nlu_data": {"common_examples": [{"text": "Hi"}]}})
    assert (document.text, document.mentions) == ("Hi", [])


def test_a_later_row_shows_that_other_is_a_type(read_records):
    rows = [{"tokens": ["Zed"], "tags": ["OTHER"]}, {"tokens": ["won"], "tags": ["O"]}]
    assert get_names(read_records(*rows)) == [("Zed", "OTHER")]
    assert get_names(read_records(rows[0])) == []


def test_ambiguous_token_spans_need_evidence_or_the_option(read_records):
    record = {"tokens": WORDS, "spans": [[1, 2, "PER"]]}
    with pytest.raises(CorpusError, match=r"corpus:1: .* exclusive or inclusive"):
        read_records(record)
    assert get_names(read_records(record, offsets="exclusive")) == [("Orla", "PER")]
    assert get_names(read_records(record, offsets="inclusive")) == ORLA
    assert get_names(read_records(record, record | {"spans": [[0, 0, "X"]]}))[:1] == ORLA


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": TEXT, "label": [[0, 2, "X"], [4, 12, "PER"]]}, "inclusive end"),
        ({"text": TEXT, "spans": [INCLUSIVE]}, "offsets='inclusive'"),
        ({"text": "Åsa Orla Venn.", "spans": [[5, 14, "PER"]], "id": 1}, "offsets='utf-8'"),
        ({"text": TEXT, "entities": [{"start": 1, "end": 2, "type": "PER"}]}, "count tokens"),
        ({"intent": "inform", "entities": [[0, 4, "PER"]]}, "no field 'text'"),
        ({"text": TEXT, "annotation_id": 1, "ner": json.dumps([QUOTED])[:-1]}, "not valid JSON"),
        ({"a": TEXT, "b": TEXT.lower(), "entities": TRIPLES}, "no field 'text'"),
        ({"text": TEXT, "spans": [[0, 3, "X"], [4, 8, "B-PER"], [9, 13, "I-PER"]]}, "mix tags"),
        ({"tokens": "['Ask' ... 'Venn']", "ner_tags": TAGS}, "not a list"),
    ],
)
def test_doubtful_records_are_rejected(read_records, record, message):
    with pytest.raises(CorpusError, match=f"corpus:1: .*{message}"):
        read_records(record)


def test_types_that_look_like_tags_are_kept(read_records):
    record = {"text": TEXT, "spans": [[0, 3, "E-MAIL"], [4, 13, "B-cell"]]}
    assert get_names(read_records(record | {"spans": [[0, 3, "E-MAIL"]]}, record))[1:] == [
        ("Ask", "E-MAIL"),
        ("Orla Venn", "B-cell"),
    ]
    record["spans"].pop(0)
    assert get_names(read_records(record, type_map={"B-cell": "CELL"})) == [("Orla Venn", "CELL")]


def test_one_record_settles_the_unit_for_later_ones(read_records):
    clear = {"text": "🎉 Orla Venn won", "label": [[3, 12, "PER"]]}
    ambiguous = {"text": "🎉北京很大", "label": [[2, 4, "LOC"]]}
    assert get_names(read_records(clear, ambiguous)) == [*ORLA, ("北京", "LOC")]
    with pytest.warns(CorpusWarning, match="also fit as UTF-16"):
        assert get_names(read_records(ambiguous)) == [("京很", "LOC")]
    with pytest.raises(CorpusError, match=r"corpus:2: .* earlier ones were read as code points"):
        read_records(ambiguous, clear)
    assert get_names(read_records(ambiguous, offsets="utf-16")) == [("北京", "LOC")]
    assert get_names(read_records(ambiguous | {"id": 1})) == [("北京", "LOC")]  # doccano's export


@given(st.text("aé北🎉", min_size=1), st.data())
def test_unit_conversion_inverts_encoding(text, data):
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    for convention, codec, size in [(UTF16, "utf-16-le", 2), (UTF8, "utf-8", 1)]:
        units = [len(text[:offset].encode(codec)) // size for offset in (start, end)]
        assert convert_offsets(text, [RawSpan(*units, "X")], convention) == [
            RawSpan(start, end, "X")
        ]


def test_an_offset_inside_a_character_is_rejected(read_records):
    with pytest.raises(CorpusError, match="offsets"):
        read_records({"text": "🎉🎉", "spans": [[1, 4, "X"]]}, offsets="utf-16")


def test_only_an_improbable_run_of_empty_records_is_reported(read_records):
    annotated, empty = {"text": TEXT, "label": TRIPLES}, {"text": TEXT, "label": []}
    with pytest.warns(CorpusWarning, match="corpus:6: 20 records in a row"):
        read_records(*[annotated] * 5, *[empty] * 20)
    with warnings.catch_warnings(action="error"):
        read_records(*[annotated, *[empty] * 12] * 10)
        read_records(*[empty | {"answer": "accept"}] * 20)


def test_blank_tokens_and_empty_sentences_count_in_indices_and_are_removed(read_records):
    record = {"sentences": [["Ask", " "], [], ["Orla"], []], "ner": [[], [], [[2, 2, "PER"]], []]}
    [document] = read_records(record)
    assert (document.tokens, document.sentences) == ([(0, 3), (6, 10)], [0, 1])
    assert get_names([document]) == [("Orla", "PER")]
