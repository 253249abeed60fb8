import pytest

from fofe.corpora.document import Mention
from fofe.evaluation.scores import Score, score_entities, score_sets, score_tokens, to_mention_keys


def test_any_items_can_be_scored():
    score = score_sets({1, 2, 3, 4}, {1, "other"})
    assert (score.precision, score.recall) == (50, 25)
    assert score.f1 == pytest.approx(100 / 3)


def test_nothing_scores_zero():
    score = score_sets(set(), set())
    assert (score.precision, score.recall, score.f1) == (0, 0, 0)


def test_an_entity_needs_its_document_boundaries_and_type():
    gold = {(0, 0, 4, "PER"), (0, 5, 9, "LOC"), (1, 0, 4, "PER"), (2, 0, 4, "PER")}
    predicted = {(0, 0, 4, "PER"), (0, 5, 9, "ORG"), (1, 0, 3, "PER")}
    score = score_entities(gold, predicted)
    assert (score.correct, score.predicted, score.gold) == (1, 3, 4)
    assert score.types == {"LOC": Score(0, 0, 1), "ORG": Score(0, 1, 0), "PER": Score(1, 2, 3)}


def test_a_repeated_mention_counts_once_whatever_its_score():
    mentions = [Mention(0, 4, "PER", "Orla"), Mention(0, 4, "PER", "Orla", 0.9)]
    assert to_mention_keys([[], mentions]) == {(1, 0, 4, "PER")}


def test_part_of_a_name_earns_credit_per_token():
    touching_tokens = [(0, 1), (1, 5), (6, 10), (10, 11)]
    score = score_tokens({(0, 1, 10, "PER")}, {(0, 7, 10, "PER")}, [touching_tokens])
    assert score == Score(correct=1, predicted=1, gold=2)
