import re

import numpy as np
import pytest

from fofe import Document, Recognizer
from fofe.errors import ModelError
from fofe.models.external import ExternalModel
from fofe.tagging.external.source import ExternalSource
from fofe.tagging.external.subword_tagger import Subwords, SubwordTagger

OUTSIDE, INSIDE = 0, 1


class FakeClassifier:
    """Tags capitalised subwords and 北京, except at a window's boundary, for lack of context."""

    class_names = ("O", "I-NAME")
    max_length = 16
    max_batch_size = 64

    def __init__(self):
        self.texts = []

    def tokenize(self, text):
        text.encode()  # A real tokeniser rejects lone surrogates too.
        self.texts.append(text)
        matches = list(re.finditer(r"北京|[A-Za-z]{1,3}|\.,|[^\s§]", text))
        ids = [INSIDE if re.match("[A-Z北]", match[0]) else OUTSIDE for match in matches]
        offsets = np.array([match.span() for match in matches], np.int64).reshape(-1, 2)
        return Subwords(np.array(ids, np.int64), *offsets.T)

    def predict(self, inputs):
        assert 0 < max(map(len, inputs)) <= self.max_length
        assert len(inputs) * max(map(len, inputs)) <= self.max_batch_size
        outputs = [np.array([[1, 0], [0.1, 0.9]])[ids] for ids in inputs]
        for output in outputs:
            if len(output) == self.max_length:
                output[[0, -1]] = [1, 0]
        return outputs


@pytest.fixture
def classifier():
    return FakeClassifier()


@pytest.fixture
def fake_recognizer(classifier):
    source = ExternalSource(ExternalModel("hf", "fake"), SubwordTagger(classifier))
    return Recognizer(source).with_options(threshold=0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        (" § \n", []),
        ("😀 👨‍👩‍👧 met Ada Lovelace, \ud800 and Bo", ["Ada Lovelace", "Bo"]),
        ("met Ada\r\n\r\nLondon is", ["Ada", "London"]),
        ("met Rene\u0301e and Bo", ["Rene\u0301e", "Bo"]),
        ("我在北京工作", ["北京"]),
        ("at Acme Inc., we", ["Acme Inc."]),
        ("met Ada § Lovelace § here", ["Ada § Lovelace"]),
        ("the iPhone", []),
        ("<table><tr><td>Ada</td><td>Bo <b>Li</b> X</td></tr></table>", ["Ada", "Bo <b>Li</b> X"]),
    ],
)
def test_mentions_have_exact_offsets(fake_recognizer, text, expected):
    mentions = fake_recognizer(text)
    assert [text[mention.start : mention.end] for mention in mentions] == expected


def test_scores_are_the_probabilities_of_whole_mentions(fake_recognizer):
    text = "met Ada Lovelace and Bo"
    assert [mention.score for mention in fake_recognizer(text)] == [0.81, 0.9]
    assert [each.text for each in fake_recognizer.with_options(threshold=0.85)(text)] == ["Bo"]


def test_long_sentence_loses_no_mention_at_a_window_boundary(fake_recognizer):
    mentions = fake_recognizer("met Ada King Lovelace " * 700 + "too")
    assert [mention.text for mention in mentions] == ["Ada King Lovelace"] * 700


def test_word_longer_than_a_window_loses_nothing(fake_recognizer):
    word = "X" + "y" * 500
    assert [each.text for each in fake_recognizer(f"met {word} and Bo too")] == [word, "Bo"]


def test_given_tokens_and_sentences_are_honoured(fake_recognizer, classifier):
    tokens = [(0, 11), (12, 15), (16, 18)]
    document = Document("Paris-based Ada Bo", tokens=tokens, sentences=[0, 2])
    assert [mention.text for mention in fake_recognizer(document)] == ["Paris-based Ada", "Bo"]
    assert classifier.texts == ["Paris-based Ada", "Bo"]


def test_result_depends_on_neither_batch_nor_threads(fake_recognizer):
    texts = ["met Ada", "", "Bo left", "met Li Wu and " * 20, ["Ada", "left"], "Oslo"] * 5
    expected = list(map(fake_recognizer, texts))
    assert list(fake_recognizer.pipe(texts)) == expected
    assert list(fake_recognizer.pipe(texts, threads=3, batch_size=4)) == expected


def test_gazetteer_adds_mentions(fake_recognizer):
    recognizer = fake_recognizer.with_options(gazetteer={"aspirin": "DRUG"})
    assert [mention.label for mention in recognizer("Ada took aspirin")] == ["NAME", "DRUG"]


def test_library_error_is_one_line(fake_recognizer, classifier):
    def raise_error(inputs):
        raise RuntimeError("CUDA out of memory. Tried to allocate\n2 GiB")

    classifier.predict = raise_error
    with pytest.raises(ModelError) as error:
        fake_recognizer("Ada")
    assert str(error.value) == "hf:fake: the model failed (RuntimeError: CUDA out of memory)."
