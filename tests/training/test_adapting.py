import re
from dataclasses import replace
from itertools import product

import pytest

import fofe
from fofe import Document, Mention
from fofe.errors import CorpusError, SettingsError
from fofe.training import rehearsal
from fofe.training.adapting import MAX_ANCESTORS
from fofe.training.events import EpochEnded, Notice
from fofe.training.tuning import MIN_DEV_MENTIONS

DRUGS = ["aspirin", "insulin", "morphine", "warfarin", "codeine", "heparin"]
TEMPLATES = ["She took {} on Monday.", "A nurse in Stockholm gave him {}.", "The price of {} rose."]
BASE_THRESHOLD = 0.437


def make_prescriptions():
    """Sentences that mark only the new type, though some name a location too."""
    documents = []
    for template, drug in product(TEMPLATES, DRUGS):
        start = template.index("{}")
        mention = Mention(start, start + len(drug), "DRUG", drug)
        documents.append(Document(template.format(drug), [mention]))
    return documents


def adapt(corpus, init, **options):
    events = []
    options = {"min_steps": 0 if "epochs" in options else 100} | options
    recognizer = fofe.train(corpus, init=init, device="cpu", listener=events.append, **options)
    return recognizer, [event.message for event in events if isinstance(event, Notice)]


@pytest.fixture(scope="module", autouse=True)
def reduce_rehearsal_data():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rehearsal, "REHEARSAL_TOKEN_COUNT", 15_000)
        yield


@pytest.fixture(scope="module")
def base_path(recognizer, tmp_path_factory):
    """The sample model, with a threshold that training would not arrive at."""
    path = tmp_path_factory.mktemp("old") / "old.fofe"
    fofe.Recognizer(replace(recognizer.model, threshold=BASE_THRESHOLD)).save(path)
    return path


@pytest.fixture(scope="module")
def adapted(base_path):
    dev = make_prescriptions() * 6
    assert len(dev) >= MIN_DEV_MENTIONS
    return adapt(make_prescriptions(), base_path, dev=dev)


def test_a_new_type_is_learnt_beside_the_old(adapted, recognizer):
    new, _ = adapted
    assert new.labels == (*recognizer.labels, "DRUG")
    mentions = new("A nurse in Stockholm gave him insulin.")
    assert [(m.text, m.label) for m in mentions] == [("Stockholm", "LOC"), ("insulin", "DRUG")]
    assert fofe.evaluate(new, make_prescriptions(), labels=["DRUG"]).f1 == 100


def test_old_types_stay(adapted, base_path, sample_path):
    before, after = (fofe.evaluate(model, sample_path).f1 for model in (base_path, adapted[0]))
    assert before > 95
    assert after > before - 3


def test_an_old_type_that_the_new_data_marks_too_is_kept(base_path, sample_path):
    documents = make_prescriptions()
    for document in documents:
        if (start := document.text.find("Stockholm")) >= 0:
            document.mentions.insert(0, Mention(start, start + 9, "LOC", "Stockholm"))
    new, _ = adapt(documents, base_path)
    before, after = (fofe.evaluate(m, sample_path, labels=["LOC"]).f1 for m in (base_path, new))
    assert after > before - 5


def test_training_says_which_types_it_takes_the_data_to_label(adapted, base_path, sample_path):
    assert (
        "Taking the data to label DRUG. The old model goes on labelling LOC, MISC, ORG, PER."
    ) in adapted[1]
    _, notices = adapt(sample_path, base_path, epochs=1)
    assert "Taking the data to label LOC, MISC, ORG, PER." in notices


def test_dev_data_with_only_the_new_type_leaves_the_threshold(adapted, recognizer):
    model = adapted[0].model
    assert (model.threshold, model.calibration) == (BASE_THRESHOLD, recognizer.model.calibration)
    assert model.training_metadata["dev"]["precision"] == 100  # Finding Stockholm is no error.


def test_dev_data_with_every_type_retunes_the_threshold(base_path, sample_path):
    new, _ = adapt(sample_path, base_path, dev=sample_path, epochs=1)
    assert new.threshold != BASE_THRESHOLD


@pytest.mark.parametrize(
    "setting", [{"width": 16}, {"blocks": 5}, {"ensemble": 2}, {"characters": True}], ids=str
)
def test_a_setting_that_shapes_the_network_is_rejected(setting, base_path):
    (name,) = setting
    with pytest.raises(SettingsError, match=f"The init model has {name} "):
        adapt(make_prescriptions(), base_path, **setting)


def test_another_preset_is_rejected(base_path):
    with pytest.raises(SettingsError, match="preset"):
        adapt(make_prescriptions(), base_path, preset="thesis")


@pytest.mark.parametrize("vectors", ["none", "glove.txt"])
def test_vectors_are_rejected(vectors, base_path):
    with pytest.raises(SettingsError, match="Omit vectors"):
        adapt(make_prescriptions(), base_path, vectors=vectors)


def test_a_barely_marked_type_is_kept(base_path, sample_path, make_document):
    documents = [replace(document, mentions=[]) for document in fofe.read_corpus(sample_path)]
    documents.append(make_document(("aspirin", "DRUG"), " in ", ("Oslo", "LOC")))
    documents[-1].source_location = documents[0].source_location
    new, notices = adapt(documents, base_path)
    assert "Taking the data to label DRUG. The old model goes on labelling LOC" in " ".join(notices)
    before, after = (fofe.evaluate(m, sample_path, labels=["LOC"]).f1 for m in (base_path, new))
    assert after > before - 3


def test_narrow_data_that_marks_every_type_does_not_cause_forgetting(
    base_path, sample_path, make_document
):
    document = make_document(
        *(("Lind", "PER"), " of ", ("Pfizer", "ORG"), " gave ", ("aspirin", "DRUG"), " to a "),
        *(("Swedish", "MISC"), " man in ", ("Oslo", "LOC"), "."),
    )
    new, _ = adapt([document] * 200, base_path)
    before, after = (fofe.evaluate(model, sample_path).f1 for model in (base_path, new))
    assert after > before - 3
    assert new.threshold == BASE_THRESHOLD


@pytest.mark.parametrize("name", ["PERSON", "per", "HUMAN"])
def test_a_renamed_type_is_rejected(name, base_path, sample_path):
    with pytest.raises(CorpusError, match=f"type_map={{'{name}': 'PER'}}"):
        adapt(sample_path, base_path, read_options={"type_map": {"PER": name}})


def test_a_subtype_that_is_marked_beside_its_base_type_is_accepted(base_path, sample_path):
    documents = fofe.read_corpus(sample_path)
    for document in documents[::2]:
        document.mentions = [
            m._replace(label="CITY") if m.label == "LOC" else m for m in document.mentions
        ]
    assert "CITY" in adapt(documents, base_path, epochs=1)[0].labels


def test_the_ancestry_in_the_metadata_is_bounded(recognizer, tmp_path):
    metadata = None
    for _ in range(198):
        metadata = {"adapted_from": metadata}
    fofe.Recognizer(replace(recognizer.model, training_metadata=metadata)).save(tmp_path / "old")
    adapt(make_prescriptions(), tmp_path / "old", output=tmp_path / "new", epochs=1)
    metadata = fofe.load(tmp_path / "new").model.training_metadata
    assert str(metadata).count("adapted_from") == MAX_ANCESTORS + 1


def test_no_output_file_contains_a_word_seen_once(base_path, make_document, tmp_path):
    def interrupt(event):
        if isinstance(event, EpochEnded):
            raise KeyboardInterrupt

    private_document = make_document(("Zebulon Quixwort", "PER"), " has herpes.")
    corpus = [*make_prescriptions(), private_document]
    options = {"init": base_path, "device": "cpu", "epochs": 1, "min_steps": 0}
    fofe.train(corpus, tmp_path / "model", **options)
    with pytest.raises(KeyboardInterrupt):
        fofe.train(corpus, tmp_path / "model", listener=interrupt, **options)
    contents = [path.read_bytes().lower() for path in tmp_path.iterdir()]
    assert len(contents) == 3
    assert not re.search(b"zebulon|quixwort|herpes", b" ".join(contents))
