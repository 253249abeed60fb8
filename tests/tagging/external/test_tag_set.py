from itertools import product

import numpy as np
import pytest

from fofe.corpora.text.schemes import decode_spans, parse_tag
from fofe.errors import ModelError
from fofe.tagging.external.tag_set import TagSet


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B-PER I-PER B-PER O B-LOC", [(0, 2, "PER"), (2, 3, "PER"), (4, 5, "LOC")]),
        ("B-PER E-PER S-PER O S-LOC", [(0, 2, "PER"), (2, 3, "PER"), (4, 5, "LOC")]),
        ("B-PER I-PER L-PER U-PER O", [(0, 3, "PER"), (3, 4, "PER")]),
        ("I-PER I-PER I-LOC O I-PER", [(0, 2, "PER"), (2, 3, "LOC"), (4, 5, "PER")]),
        ("PER PER LOC O", [(0, 2, "PER"), (2, 3, "LOC")]),
        ("B-creative-work I-creative-work [PAD] O", [(0, 2, "creative-work")]),
    ],
)
def test_tag_schemes(tags, expected):
    names = sorted(set(tags.split()))
    tag_set = TagSet(names)
    spans = list(tag_set.decode(np.eye(len(names))[[names.index(tag) for tag in tags.split()]]))
    assert [(start, end, tag_set.labels[index]) for start, end, index, _ in spans] == expected
    assert {span.score for span in spans} == {1}


def test_score_is_the_total_probability_of_the_tag_sequences_with_the_mention():
    names = ["O", "B-X", "I-X", "E-X", "S-X", "I-Y"]
    tag_set, random = TagSet(names), np.random.default_rng(0)
    sequences = list(product(range(len(names)), repeat=4))
    decoded = [decode_spans([parse_tag(names[index]) for index in row]) for row in sequences]
    lengths = set()
    for probabilities in random.dirichlet([1, 1, 3, 1, 1, 1], (20, 4)):
        weights = probabilities[np.arange(4), sequences].prod(axis=1)
        for start, end, label_index, score in tag_set.decode(probabilities):
            has_span = [(start, end, tag_set.labels[label_index]) in spans for spans in decoded]
            assert score == pytest.approx(weights[has_span].sum())
            lengths.add(end - start)
    assert lengths >= {1, 2, 3}


@pytest.mark.parametrize("names", [["LABEL_0", "LABEL_1"], ["NOUN", "VERB"], ["O"]])
def test_classes_that_are_not_entity_tags_are_rejected(names):
    with pytest.raises(ModelError, match="expected the tags of named entities"):
        TagSet(names)
