"""The bundled models on invented, model-labelled sentences that they were not trained on."""

import re
from pathlib import Path

import pytest

import fofe

ANNOTATION = re.compile(r"\[([^]]+) ([A-Z]+)\]")
MIN_F1 = 92


def parse_sentence(line):
    mentions = []
    for match in ANNOTATION.finditer(line):
        start = len(ANNOTATION.sub(r"\1", line[: match.start()]))
        mentions.append(fofe.Mention(start, start + len(match[1]), match[2], match[1]))
    return fofe.Document(ANNOTATION.sub(r"\1", line), mentions)


def read_sentences(file_name):
    path = Path(__file__).with_name(file_name)
    return list(map(parse_sentence, path.read_text(encoding="utf-8").splitlines()))


@pytest.fixture(scope="module")
def documents():
    return read_sentences("bundled_test_sentences.txt")


def test_f1_reaches_its_floor(documents):
    assert fofe.evaluate("bundled", documents).f1 >= MIN_F1


def test_the_ontonotes_model_reaches_its_floor():
    documents = read_sentences("ontonotes_test_sentences.txt")
    assert fofe.evaluate("en-ontonotes", documents).f1 >= MIN_F1


@pytest.mark.parametrize("order", ["probability", "length"])
def test_threshold_0_loses_no_recall(documents, order):
    default, lowest = (fofe.load(threshold=threshold, order=order) for threshold in (None, 0))
    assert fofe.evaluate(lowest, documents).recall >= fofe.evaluate(default, documents).recall
