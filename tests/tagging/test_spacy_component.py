import pickle
import shutil
import warnings

import pytest

from fofe.errors import FofeError, FofeWarning

spacy = pytest.importorskip("spacy")

GAZETTEER = {"Quillon Bank of Kelderby": "ORG", "Kelderby": "LOC"}
TEXT = "  She joined the\n\nQuillon Bank of Kelderby today."


def make_pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("fofe", config=config)
    return nlp


def to_pairs(spans):
    return [(span.text, span.label_) for span in spans]


def test_nested_mentions_go_to_spans_and_the_outermost_to_ents():
    doc = make_pipeline(gazetteer=GAZETTEER, nested=True)(TEXT)
    assert set(GAZETTEER.items()) <= set(to_pairs(doc.spans["sc"]))
    assert len(doc.spans["sc"].attrs["scores"]) == len(doc.spans["sc"])
    assert to_pairs(doc.ents) == [("Quillon Bank of Kelderby", "ORG")]


def test_pipe_equals_single_calls():
    nlp, texts = make_pipeline(gazetteer=GAZETTEER), [TEXT, "", " ", "We left Kelderby."]
    results = [to_pairs(doc.ents) for doc in nlp.pipe(texts)]
    assert results == [to_pairs(nlp(text).ents) for text in texts]
    assert results[-1] == [("Kelderby", "LOC")]


def test_a_hyphenated_name_is_one_entity():
    doc = make_pipeline()("Jean-Paul Sartre lived in Paris.")
    assert to_pairs(doc.ents) == [("Jean-Paul Sartre", "PER"), ("Paris", "LOC")]


def test_markup_is_not_tagged():
    text = '<p class="x"> Ada Lovelace lived here. </p> <!-- She flew to Paris today. -->'
    assert to_pairs(make_pipeline()(text).ents) == [("Ada Lovelace", "PER")]
    assert ("Paris", "LOC") in to_pairs(make_pipeline(markup="none")(text).ents)


def test_earlier_entities_are_kept():
    nlp = make_pipeline(gazetteer=GAZETTEER)
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "X", "pattern": "Kelderby"}])
    assert to_pairs(nlp(TEXT).ents) == [("Kelderby", "X")]


def test_earlier_spans_are_kept_and_none_is_repeated():
    nlp = make_pipeline(gazetteer={"Paris": "LOC"})
    ruler = nlp.add_pipe("span_ruler", first=True, config={"spans_key": "sc"})
    ruler.add_patterns([{"label": "VERB", "pattern": "flew"}])
    doc = nlp.get_pipe("fofe")(nlp("She flew to Paris."))
    assert to_pairs(doc.spans["sc"]) == [("flew", "VERB"), ("Paris", "LOC")]
    assert doc.spans["sc"].attrs["scores"] == [1, 1]


def test_no_entity_crosses_a_sentence_boundary():
    nlp = make_pipeline()
    doc = nlp.make_doc("We met Ada Lovelace Charles Babbage left early")
    doc[4].is_sent_start = True
    assert to_pairs(nlp(doc).ents) == [("Ada Lovelace", "PER"), ("Charles Babbage", "PER")]


def test_blocked_tokens_stay_blocked():
    nlp = make_pipeline()
    doc = nlp.make_doc("Ada Lovelace lived in London.")
    doc.set_ents([], blocked=[doc[4:5]], default="unmodified")
    doc = nlp(doc)
    assert to_pairs(doc.ents) == to_pairs(doc.spans["sc"]) == [("Ada Lovelace", "PER")]
    assert (doc[4].ent_iob_, doc[4].ent_type_) == ("B", "")


def test_the_pipeline_reports_labels_and_scores():
    nlp = make_pipeline(labels=["PER", "LOC"])
    assert nlp.pipe_labels == {"fofe": ["PER", "LOC"]}
    gold = {"entities": [(0, 12, "PER"), (22, 28, "ORG")]}
    example = spacy.training.Example.from_dict(nlp.make_doc("Ada Lovelace lived in London."), gold)
    assert nlp.evaluate([example])["ents_f"] == 0.5


@pytest.mark.parametrize(("position", "warning_count"), [("first", 1), ("last", 0)])
def test_an_earlier_spacy_recognizer_causes_one_warning(position, warning_count):
    nlp = make_pipeline()
    ner = nlp.add_pipe("ner", **{position: True})
    ner.add_label("PERSON")
    nlp.initialize()
    with warnings.catch_warnings(record=True, action="always") as records:
        list(nlp.pipe([TEXT, TEXT]))
    messages = [str(record.message) for record in records if record.category is FofeWarning]
    assert ["exclude=['ner']" in message for message in messages] == [True] * warning_count


def test_an_invalid_config_raises_on_first_use(tmp_path):
    with pytest.raises(FofeError, match=r"missing\.fofe"):
        make_pipeline(model=str(tmp_path / "missing.fofe"))(TEXT)


def test_a_serialised_pipeline_contains_its_model_and_gazetteer(model_path, tmp_path):
    (directory := tmp_path / "inputs").mkdir()
    (directory / "names.csv").write_text("today,DATE\n", encoding="utf-8")
    nlp = make_pipeline(
        model=str(shutil.copy(model_path, directory / "model.fofe")),
        gazetteer=str(directory / "names.csv"),
        labels=["DATE", "LOC"],
        spans_key="names",
    )
    text = "They flew to Sweden today."
    doc = nlp(text)
    expected = doc.spans["names"]
    assert to_pairs(expected) == [("Sweden", "LOC"), ("today", "DATE")]
    nlp.to_disk(tmp_path / "pipeline")
    data, pickled = nlp.to_bytes(), pickle.dumps(nlp)
    shutil.rmtree(directory)
    for restored in (
        spacy.load(tmp_path / "pipeline"),
        make_pipeline().from_bytes(data),
        pickle.loads(pickled),
    ):
        restored_doc = restored(text)
        spans = restored_doc.spans["names"]
        assert (to_pairs(spans), spans.attrs) == (to_pairs(expected), expected.attrs)

    overrides = {"components": {"fofe": {"labels": ["DATE"]}}}
    overridden = spacy.load(tmp_path / "pipeline", config=overrides)
    assert to_pairs(overridden(text).ents) == [("today", "DATE")]
