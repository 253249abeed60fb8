import pytest

import fofe
from fofe.errors import CorpusError, SettingsError

SENTENCE = "Toyota will open a battery plant in Sweden next spring."


@pytest.fixture(scope="module")
def bundled():
    return fofe.load()


def tag_text(recognizer, text, gazetteer, **options):
    mentions = recognizer.with_options(gazetteer=gazetteer, **options)(text)
    return [(mention.text, mention.label) for mention in mentions]


def test_matches_are_merged_with_the_models_mentions(bundled):
    entries = {"battery": "THING", "battery plant": "SITE", "in Sweden": "WHERE"}
    assert tag_text(bundled, SENTENCE, entries) == [
        ("Toyota", "ORG"),
        ("battery plant", "SITE"),
        ("in Sweden", "WHERE"),
    ]
    inner_mentions = {("battery", "THING"), ("Sweden", "LOC")}
    assert inner_mentions < set(tag_text(bundled, SENTENCE, entries, nested=True))
    assert bundled.with_options(gazetteer=entries).labels == (*bundled.labels, *entries.values())


@pytest.mark.parametrize("order", ["probability", "length"])
@pytest.mark.parametrize("threshold", [None, 0])
def test_a_match_does_not_split_a_longer_name(bundled, order, threshold):
    text, entries = (
        "Harrison Ford drove a Ford and took aspirin.",
        {"Ford": "CAR", "aspirin": "DRUG"},
    )
    mentions = tag_text(bundled, text, entries, order=order, threshold=threshold)
    assert {("Harrison Ford", "PER"), ("Ford", "CAR"), ("aspirin", "DRUG")} <= set(mentions)


def test_a_match_replaces_the_models_label_for_the_same_span(bundled):
    assert tag_text(bundled, "She flew to Paris.", {"Paris": "CITY"}) == [("Paris", "CITY")]


@pytest.mark.parametrize("entries", [{}, {"": "X", " ": "X"}, {"batter": "X", "Spring": "X"}])
def test_a_gazetteer_without_matches_changes_nothing(bundled, entries):
    assert bundled.with_options(gazetteer=entries)(SENTENCE) == bundled(SENTENCE)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("New York", "We left New\nYork today", ["New\nYork"]),
        ("New York", "It is New\n\nYork is not", []),
        ("Yahoo! Inc", "We left Yahoo! Inc today", ["Yahoo! Inc"]),
        ("Yahoo! Inc", ["We", "left", "Yahoo", "!", "Inc"], ["Yahoo ! Inc"]),
        ("Zoë O'Dea", "We met Zoe\u0308\xa0O’Dea", ["Zoe\u0308\xa0O’Dea"]),
        ("Paul", ["We", "met", "Jean-Paul"], []),
        ("vitamin C", "Take vitamin C.", ["vitamin C"]),
        ("vitamin C", "Take <b>vitamin C</b>.", ["vitamin C"]),
        ("vitamin C", ["Take", "vitamin", "C."], ["vitamin C."]),
        ("Acme Inc", "Ask Acme Inc. or Acme Inc today", ["Acme Inc", "Acme Inc"]),
        ("Acme Inc.", "Ask Acme Inc. or Acme Inc today", ["Acme Inc.", "Acme Inc"]),
        ("U.S", "It is in the U.S.", ["U.S"]),
        ("Jan.", "Ask Jan on Jan. 5", ["Jan."]),
        ("Plan B Corp", "Try Plan B. Corp is closed", []),
    ],
)
def test_what_matches_a_name(bundled, name, text, expected):
    assert tag_text(bundled, text, {name: "X"}, threshold=1) == [(each, "X") for each in expected]


def test_a_match_does_not_cross_into_the_next_text(bundled):
    matcher = bundled.with_options(gazetteer={"Yahoo! Inc": "X"}, threshold=1)
    assert list(matcher.pipe(["Yahoo!", "Inc", ""])) == [[], [], []]


def test_all_gazetteers_in_a_list_are_used(bundled, tmp_path):
    (path := tmp_path / "drugs.csv").write_text("café,FOOD\n", encoding="latin-1")
    mentions = tag_text(bundled, "aspirin in café", [path, {"aspirin": "DRUG"}], encoding="latin-1")
    assert mentions == [("aspirin", "DRUG"), ("café", "FOOD")]


@pytest.mark.parametrize(
    "gazetteer", [[{"Jordan": "LOC"}, {"Jordan": "PER"}], {"El Cid": "LOC", "El  Cid": "PER"}]
)
def test_a_name_with_two_labels_is_rejected(bundled, gazetteer):
    with pytest.raises(CorpusError, match="two labels, 'LOC' and 'PER'"):
        bundled.with_options(gazetteer=gazetteer)


@pytest.mark.parametrize("gazetteer", [{"Oslo": None}, {"Oslo": ""}, {1: "X"}, [("Oslo", "LOC")]])
def test_entries_must_be_strings(bundled, gazetteer):
    with pytest.raises(SettingsError, match="gazetteer must"):
        bundled.with_options(gazetteer=gazetteer)
