import json

import pytest

from fofe.errors import CorpusError

TEXT = "Orla Venn won."
SPAN = {"start": 0, "end": 9, "label": "PER"}
VALID_RECORD = {"text": TEXT, "spans": [SPAN]}
ORLA = [("Orla Venn", "PER")]


def get_names(documents):
    return [(mention.text, mention.label) for each in documents for mention in each.mentions]


def make_annotation(start=0, end=9, **fields):
    value = {"start": start, "end": end, "text": TEXT[start:end], "labels": ["PER"]}
    return {"result": [{"type": "labels", "value": value}], **fields}


def make_task(*annotations, **fields):
    return {"data": {"text": TEXT}, "annotations": annotations, **fields}


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "spans": [{"start": 0.0, "end": 9.0, "label": "PER"}]},
        {"text": TEXT, "spans": [SPAN, SPAN]},
        {"text": TEXT, "spans": [SPAN | {"end": 10, "text": "Orla Venn"}]},
        {"text": TEXT, "ents": [SPAN | {"end": 2, "start_char": 0, "end_char": 9}]},
        {"text": TEXT, "ents": [], "spans": {"sc": [SPAN]}},
        {"text": TEXT, "entities": [[0, 9, "PER"]], "label": ["sport"]},
        {"text": TEXT, "annotations": [{"start_offset": 0, "end_offset": 9, "label": "PER"}]},
        {"text": TEXT, "label": [{"start": 0, "end": 9, "labels": ["PER"]}], "annotation_id": 1},
        {"text": TEXT, "tokens": ["Orla", "Venn"], "labels": ["B-PER", "L-PER"]},
        VALID_RECORD | {"predictions": [[10, 13, "ORG"]]},
        VALID_RECORD | {"tokens": ["Orla", "Venn", "won", "."]},
        make_task(make_annotation(), make_annotation()),
        make_task(
            make_annotation(),
            make_annotation(0, 4, was_cancelled=True),
            predictions=[make_annotation(0, 4)],
        ),
        make_task(make_annotation(ground_truth=True), make_annotation(0, 4)),
        {"data": {"url": "here", "body": TEXT}, "completions": [make_annotation()]},
        {"tokens": ["Orla", "Venn", "won"], "ner_tags": ["B-PER", "I-PER", "O"]},
        {"tokens": ["Orla", "Venn", "", "won"], "tags": ["PER", "PER", "0", "0"]},
    ],
)
def test_each_tools_shape_gives_the_same_mention(read_records, get_warnings, record):
    assert get_names(read_records(record)) == ORLA
    assert not get_warnings()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("record", [VALID_RECORD, [TEXT, {"entities": [[0, 9, "PER"]]}]])
def test_json_may_be_a_list_and_may_be_indented(read_records, record, indent, line_end):
    for value, count in [(record, 1), ([record, record], 2)]:
        text = "\ufeff" + json.dumps(value, indent=indent).replace("\n", line_end)
        assert get_names(read_records(text)) == ORLA * count


@pytest.mark.parametrize("content", ["", "[]"])
def test_an_empty_export_is_rejected(read_records, content):
    with pytest.raises(CorpusError, match="corpus:1: the corpus is empty"):
        read_records(content, format="json")


def test_a_spans_own_text_may_compose_its_accents_differently(read_records):
    span = {"start": 0, "end": 3, "label": "PER", "text": "A\u030asa"}
    assert get_names(read_records({"text": "\xc5sa won", "spans": [span]})) == [("\xc5sa", "PER")]


def test_an_error_in_a_list_names_the_records_line(read_records):
    with pytest.raises(CorpusError, match="corpus:3: 'text' is null"):
        read_records("[", json.dumps(VALID_RECORD) + ",", {"text": None}, "]")
    with pytest.raises(CorpusError, match="corpus:4: this is not JSON"):
        read_records("[", json.dumps(VALID_RECORD) + ",", "{", "'text'")
    with pytest.raises(CorpusError, match="never closed"):
        read_records("[", VALID_RECORD)


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (VALID_RECORD | {"answer": "reject"}, "was rejected"),
        (VALID_RECORD | {"answer": "ignore"}, "was ignored"),
        (VALID_RECORD | {"_task_hash": 1}, "is not annotated yet"),
        ({"text": TEXT}, "is not annotated yet"),
        ({"text": TEXT, "spans": None}, "is not annotated yet"),
        ({"text": TEXT, "predictions": [SPAN]}, "is not annotated yet"),
        ({"tokens": ["Orla"], "ner_tags": None}, "is not annotated yet"),
        (make_task(), "is not annotated yet"),
        (make_task(predictions=[make_annotation()]), "has only predictions"),
        (make_task(make_annotation(was_cancelled=True)), "was cancelled or rejected"),
        (make_task(make_annotation(last_action="rejected")), "was cancelled or rejected"),
    ],
)
def test_records_without_gold_are_skipped_and_counted(read_records, get_warnings, record, reason):
    assert len(read_records(VALID_RECORD, record, record)) == 1
    [message] = get_warnings()
    assert message.endswith(f"corpus:2: skipped a record that {reason} (2 in all).")
    with pytest.raises(CorpusError, match="Nothing is left"):
        read_records(record)


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "spans": []},
        {"text": TEXT, "answer": "accept"},
        {"text": TEXT, "annotation_id": 4},
        make_task({"result": [{"type": "choices", "value": {"choices": ["sport"]}}]}),
    ],
)
def test_an_annotated_text_may_have_no_mentions(read_records, record):
    assert [(each.text, each.mentions) for each in read_records(record)] == [(TEXT, [])]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": TEXT, "spans": [SPAN, SPAN | {"end": 4, "answer": "reject"}]}, "not accepted"),
        ({"text": TEXT, "spans": [SPAN | {"score": 0.9}]}, "may be a prediction"),
        (VALID_RECORD | {"answer": "accept", "_view_id": "ner"}, "yes-or-no"),
        ({"text": TEXT, "ents": [SPAN], "spans": {"chunks": [SPAN | {"end": 4}]}}, "span groups"),
        (make_task(make_annotation(0, 4), make_annotation()), "disagree"),
    ],
)
def test_warnings_are_reported(read_records, get_warnings, record, message):
    assert get_names(read_records(record)) == ORLA
    assert message in get_warnings()[0]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": TEXT, "spans": [], "gold": [[0, 9, "PER"]]}, "both 'spans' and 'gold'"),
        ({"text": TEXT, "spans": [{"from": 0, "to": 9, "label": "PER"}]}, "unknown keys"),
        ({"text": TEXT, "spans": [{"start": 0, "end": 2, "kb_id": "Q1"}]}, "no 'label'"),
        (VALID_RECORD | {"entities": [[0, 4, "PER"]]}, "both"),
        ({"text": TEXT, "label": "sport"}, "not a list"),
        ({"text": TEXT, "label": ["sport"]}, "no span"),
        ({"text": TEXT, "label": [[0, 9, 7]]}, "integer"),
        ({"text": TEXT, "label": [[0, 9, " "]]}, "empty label"),
        ({"text": TEXT, "label": [[-4, 9, "PER"]]}, "offsets"),
        ({"text": TEXT, "label": [[9, 9, "PER"]]}, "offsets"),
        ({"text": TEXT, "label": [[4, 5, "PER"]]}, "white space"),
        ({"text": TEXT, "label": [[False, 9, "PER"]]}, "offset"),
        ({"text": TEXT, "label": [[0, 8.5, "PER"]]}, "offset"),
        ({"text": TEXT, "label": [[0, float("nan"), "PER"]]}, "offset"),
        ({"text": TEXT, "label": [[0, 10**4000, "PER"]]}, "offset"),
        ({"text": "a" * 30_000, "label": [[0, 30_000, "PER"]]}, "Shorten"),
        ({"text": "🎉 Orla Venn won", "spans": [[3, 12, "PER"]]}, "UTF-16"),
        ({"text": "Orla 🎉🎉 met Tavi", "spans": [[0, 4, "PER"], [14, 18, "PER"]]}, "UTF-16"),
        ({"text": "Orla \ud83c", "label": []}, "half of a UTF-16 pair"),
        (VALID_RECORD | {"tokens": [[5, 9], [0, 4]]}, "out of order"),
        (VALID_RECORD | {"tokens": [[10, 13]]}, "between the tokens"),
        ({"sentence": TEXT}, "no field 'text'"),
        ({"tokens": ["Orla"], "ner_tags": [0]}, "label_names"),
        ({"tokens": ["Orla"], "ner_tags": ["1"]}, "label_names"),
        ({"tokens": ["Orla", "won"], "ner_tags": ["B-PER"]}, "2 tokens have 1 tags"),
        ({"tokens": ["Orla", "won"], "ner_tags": ["B-PER", "[SEP]"]}, "no tag"),
        (make_task({"result": [{"type": "hypertextlabels"}]}), "plain text"),
        ('{"text": "cut sho', "not JSON"),
        pytest.param('{"text": ' + "9" * 100_000 + "}", "too many digits", id="huge number"),
        pytest.param('{"text": ' + "[" * 100_000, "nested too deeply", id="deep nesting"),
    ],
)
def test_bad_records_are_rejected_or_counted(read_records, get_warnings, record, message):
    with pytest.raises(CorpusError, match=f"corpus:2: .*{message}") as caught:
        read_records(VALID_RECORD, record, VALID_RECORD)
    assert len(str(caught.value).partition(":2: ")[2]) < 250
    assert len(read_records(VALID_RECORD, record, VALID_RECORD, skip_bad_rows=True)) == 2
    assert "cannot be read (1 in all)" in get_warnings()[0]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("🎉 Orla Venn won", "Orla Venn"),
        ("🎉 toHalvex", "Halvex"),
        ("🎉🎉🎉你好，北京很大", "北京"),
    ],
)
@pytest.mark.filterwarnings("ignore::fofe.errors.CorpusWarning")
def test_code_points_after_an_emoji_are_not_taken_for_utf16(read_records, text, name):
    start = text.index(name)
    assert get_names(read_records({"text": text, "label": [[start, start + len(name), "X"]]})) == [
        (name, "X")
    ]


def test_label_studio_may_spell_a_line_end(read_records):
    span = {"start": 0, "end": 9, "labels": ["PER"], "text": r"Orla\nVenn"}
    assert get_names(read_records({"text": "Orla\nVenn", "label": [span]})) == [
        ("Orla\nVenn", "PER")
    ]


def test_integer_tags_take_their_names(read_records):
    row = {"tokens": ["Orla", "Venn", "won"], "ner_tags": [1, 2, 0]}
    assert get_names(read_records(row, label_names=["O", "B-PER", "I-PER"])) == ORLA
    with pytest.raises(CorpusError, match="integer tag 2"):
        read_records(row, label_names=["O", "B-PER"])


def test_a_bare_tag_among_prefixed_rows_is_no_type(read_records):
    with pytest.raises(CorpusError, match="corpus:2: 'PAD' is no tag"):
        read_records({"tokens": ["Orla"], "tags": ["B-PER"]}, {"tokens": ["won"], "tags": ["PAD"]})


@pytest.mark.filterwarnings("ignore::fofe.errors.CorpusWarning")
def test_tokens_are_kept_and_split_at_mentions(read_records):
    tokens = [{"start": start, "end": end} for start, end in [(0, 8), (9, 10), (10, 13)]]
    record = {"text": "toHalvex  Yes", "tokens": tokens, "sents": [[0, 10], [10, 13]]}
    [document, plain] = read_records(record | {"ents": [[2, 8, "ORG"]], "id": 7}, VALID_RECORD)
    assert document.tokens == [(0, 2), (2, 8), (10, 13)]
    assert (document.sentences, document.id) == ([0, 2], "7")
    assert plain.tokens is None


def test_spans_on_our_own_tokens_are_neither_trimmed_nor_merged(read_records):
    record = {"text": "Orla\xa0 won", "spans": [[0, 5, "PER"]] * 2}
    assert (
        get_names(read_records(record | {"tokens": [[0, 5], [6, 9]]})) == [("Orla\xa0", "PER")] * 2
    )
    for tokens in ([[0, 4], [6, 9]], [{"start": 0, "end": 5}, {"start": 6, "end": 9}]):
        assert get_names(read_records(record | {"tokens": tokens})) == [("Orla", "PER")]


def test_spans_that_cut_words_are_read_with_a_warning(read_records, get_warnings):
    assert get_names(read_records({"text": TEXT, "spans": [[0, 8, "PER"]]})) == [
        ("Orla Ven", "PER")
    ]
    [message] = get_warnings()
    assert "corpus:1: read a span that cuts a word" in message


def test_joined_files_may_each_have_a_byte_order_mark(read_records):
    assert get_names(read_records(VALID_RECORD, "\ufeff" + json.dumps(VALID_RECORD))) == ORLA * 2
