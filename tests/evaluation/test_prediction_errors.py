from hypothesis import given
from hypothesis import strategies as st

from fofe.corpora.document import Document, Mention
from fofe.evaluation.prediction_errors import count_confusions, find_errors
from fofe.evaluation.scores import score_entities, to_mention_keys

TEXT = "Orla Venn of Halvex met Tavi in Kelderby on Monday"


def make_mentions(**types):
    return [
        Mention(TEXT.index(name), TEXT.index(name) + len(name), label, name)
        for label, names in types.items()
        for name in names
    ]


def test_four_error_types():
    gold = make_mentions(PER=["Orla Venn", "Tavi"], ORG=["Halvex"], LOC=["Kelderby"])
    predicted = make_mentions(PER=["Orla", "Venn", "Monday"], LOC=["Halvex", "Kelderby"])
    assert [
        (error.error_type, [m.text for m in error.gold], [m.text for m in error.predicted])
        for error in find_errors(Document(TEXT, gold), predicted)
    ] == [
        ("wrong type", ["Halvex"], ["Halvex"]),
        ("wrong edges", ["Orla Venn"], ["Orla", "Venn"]),
        ("missed", ["Tavi"], []),
        ("spurious", [], ["Monday"]),
    ]


def test_inner_mention_is_missed_when_the_outer_one_is_correct():
    gold = make_mentions(ORG=["Venn of Halvex"], PER=["Venn"])
    assert [error.error_type for error in find_errors(Document(TEXT, gold), gold[:1])] == ["missed"]


mentions = st.lists(
    st.builds(
        lambda start, length, label: Mention(start, start + length, label, ""),
        st.integers(0, 6),
        st.integers(1, 3),
        st.sampled_from("AB"),
    )
)


@given(mentions, mentions)
def test_confusion_matrix_counts_every_mention_once(gold, predicted):
    predicted = [mention._replace(score=0.9) for mention in predicted]
    score = score_entities(to_mention_keys([gold]), to_mention_keys([predicted]))
    counts = count_confusions(score, find_errors(Document(TEXT, gold), predicted))
    for label, expected in score.types.items():
        assert counts[label][label] == expected.correct
        assert counts[label].total() == expected.gold
        assert sum(row[label] for row in counts.values()) == expected.predicted
