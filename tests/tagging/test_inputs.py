from pathlib import Path

import pytest

from fofe.corpora.document import Document
from fofe.tagging.inputs import check_texts, to_document


class DataFrame:
    columns = ("id", "text")

    def __iter__(self):
        return iter(self.columns)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        (["Ada lived in London.", "She flew to Paris."], r"pipe\(texts\)"),
        (["Ada left", "Tavi stayed"], r"pipe\(texts\)"),
        (["Hi", "Bye", "Ada lived in London."], r"pipe\(texts\)"),
        ([["Ada", "left"], ["Tavi", "stayed"]], r"pipe\(texts\)"),
        (iter(["Ada left."]), r"pipe\(texts\)"),
        (("Ada Lovelace", "id"), "zip"),
        (("Oslo", 7), "zip"),
        (b"Oslo", "got bytes"),
        ({"text": "Oslo"}, "got dict"),
    ],
)
def test_what_is_not_one_text_is_rejected(text, hint):
    with pytest.raises(TypeError, match=hint):
        to_document(text)


@pytest.mark.parametrize(
    ("texts", "hint"),
    [
        ("Oslo", r"recognizer\(text\)"),
        (Document("Oslo"), r"recognizer\(text\)"),
        ({"a": "Oslo"}, r"values\(\)"),
        (DataFrame(), "one column"),
        (Path("texts.txt"), "Read and decode"),
    ],
)
def test_what_is_not_many_texts_is_rejected(texts, hint):
    with pytest.raises(TypeError, match=hint):
        check_texts(texts)


def test_a_word_may_contain_a_space():
    assert to_document(["To", "New York City", "!"]).tokens == [(0, 2), (3, 16), (17, 18)]
