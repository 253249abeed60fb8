import numpy as np
import pytest
from numpy.testing import assert_allclose

from fofe import Document, Mention
from fofe.fragments.examples import UNANNOTATED_WEIGHT, AnnotationMask, Examples


@pytest.fixture
def examples():
    """Two documents with two sentences of three tokens each. Only the first annotates label 1."""
    documents = [
        Document("We left. Ada came.", [Mention(9, 12, "PER", "Ada")]),
        Document("It rains. Oslos too.", [Mention(10, 14, "LOC", "Oslo")]),
    ]
    mask = AnnotationMask(np.array([[True, True], [True, False]]), np.repeat([0, 1], 6))
    examples = Examples.from_documents(documents, ["LOC", "PER"], False, training=False)
    return examples._replace(annotation_mask=mask)


def test_select_keeps_documents_mentions_and_masks(examples):
    selection = examples.select_sentences(np.array([2, 3, 1]))
    assert selection.token_batch.document_offsets.tolist() == [0, 6, 9]
    assert selection.gold.identities() == [(6, 7, 1)]
    assert selection.unmatched_starts.tolist() == [3]
    assert selection.annotation_mask.indices.tolist() == [1] * 6 + [0] * 3


def test_only_unannotated_labels_are_allowed_beside_none(examples):
    allowed = examples.get_allowed_classes(np.array([0, 5, 6]), np.array([2, 7, 9]))
    assert_allclose(allowed, [[1, 0, 0], [1, 0, 0], [1, 0, UNANNOTATED_WEIGHT]])
    assert_allclose(examples.get_allowed_gate_classes()[5:7], [[1, 0], [1, UNANNOTATED_WEIGHT]])


def test_concatenate_shifts_the_second_and_counts_it_as_annotated(examples):
    both = Examples.concatenate([examples, examples._replace(annotation_mask=None)])
    assert both.gold.identities() == [(3, 4, 1), (15, 16, 1)]
    assert both.token_batch.document_offsets.tolist() == [0, 6, 12, 18, 24]
    assert both.get_allowed_gate_classes()[12:, 1].max() == 0
