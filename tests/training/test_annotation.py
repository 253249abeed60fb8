import re
from dataclasses import replace

import pytest

import fofe
from fofe.errors import SourceLocation
from fofe.fragments.examples import Examples
from fofe.training.annotation import compute_file_statistics, infer_label_masks

LABELS = ("DRUG", "LOC", "MISC", "ORG", "PER")


@pytest.fixture(scope="module")
def sample(sample_path, tmp_path_factory):
    """The sample corpus with each sentence as a document."""
    path = tmp_path_factory.mktemp("sample") / "sentences.conll"
    path.write_bytes(re.sub(rb"-DOCSTART-.*", b"", sample_path.read_bytes()))
    return fofe.read_corpus(path)


def make_file(name, documents, labels=LABELS):
    return [
        replace(
            document,
            mentions=[mention for mention in document.mentions if mention.label in labels],
            source_location=SourceLocation(name),
        )
        for document in documents
    ]


def get_unannotated_labels(documents):
    examples = Examples.from_documents(documents, LABELS, characters=False, training=True)
    masks = infer_label_masks(compute_file_statistics(examples, documents, LABELS), LABELS)
    return [[label for index, label in enumerate(LABELS) if not mask[index]] for mask in masks]


def test_a_type_that_a_file_never_marks_is_unannotated(sample):
    documents = make_file("a", sample[:150]) + make_file("b", sample[150:], ["PER", "ORG"])
    assert get_unannotated_labels(documents) == [[], ["LOC", "MISC"]]


@pytest.mark.parametrize("shard_size", [1, 3, 10, 30])
def test_shards_of_one_corpus_are_fully_annotated(sample, shard_size):
    documents = []
    for start in range(0, len(sample), shard_size):
        documents += make_file(str(start), sample[start : start + shard_size])
    assert not any(get_unannotated_labels(documents))


def test_a_tiny_file_with_a_type_of_its_own_annotates_only_that(sample, make_document):
    drugs = make_file("drugs", [make_document("Take ", ("aspirin", "DRUG"), " in Oslo.")] * 2)
    assert get_unannotated_labels(sample + drugs) == [["DRUG"], ["LOC", "MISC", "ORG", "PER"]]


def test_a_file_without_mentions_is_negative_examples(sample):
    assert get_unannotated_labels(sample + make_file("negatives", sample, [])) == [[], []]


def test_files_that_mark_different_types_train_together(sample, small_model_settings):
    def compute_f1(names):
        corpus = make_file(names[0], sample, ["PER", "MISC"])
        corpus += make_file(names[1], sample, ["LOC", "ORG"])
        recognizer = fofe.train(corpus, epochs=60, threshold=0.7, **small_model_settings["stacked"])
        return fofe.evaluate(recognizer, sample).f1

    # In one file, the two copies of each sentence contradict each other.
    assert compute_f1("ab") > 70
    assert compute_f1("aa") < 40


def test_a_common_type_that_the_dev_data_never_marks_is_not_scored(
    sample_path, small_model_settings
):
    dev = fofe.read_corpus(sample_path, type_map={"PER": "O"})
    recognizer = fofe.train(sample_path, dev=dev, epochs=20, **small_model_settings["stacked"])
    report = fofe.evaluate(recognizer, dev, labels=["LOC", "MISC", "ORG"])
    assert fofe.evaluate(recognizer, sample_path).types["PER"].recall > 50
    assert recognizer.model.training_metadata["dev"]["f1"] == pytest.approx(report.f1, abs=1)
