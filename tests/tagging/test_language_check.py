import warnings

import pytest

import fofe
from fofe.errors import LanguageWarning
from fofe.tagging.explanation import explain

ENGLISH = "The deputies believe that the new law is bad for the country."
SPANISH = "Los diputados creen que la nueva ley es mala para el país."
CHINESE = "北京大学的学生今天在图书馆里讨论了新的研究计划。"


def count_warnings(function):
    with warnings.catch_warnings(record=True, action="always") as records:
        function()
    return sum(record.category is LanguageWarning for record in records)


@pytest.mark.parametrize("text", [SPANISH, CHINESE])
def test_the_bundled_model_warns_once(text):
    recognizer = fofe.load()
    assert count_warnings(lambda: recognizer(ENGLISH)) == 0
    assert count_warnings(lambda: list(recognizer.pipe([text] * 3))) == 1
    assert count_warnings(lambda: recognizer.with_options(threshold=0.2)(text)) == 0


def test_later_texts_are_sampled():
    assert count_warnings(lambda: list(fofe.load().pipe([ENGLISH] * 300 + [SPANISH] * 300))) == 1


@pytest.mark.parametrize("text", ["", "Los Angeles", f"<script>{SPANISH}</script><p>{ENGLISH}</p>"])
def test_short_or_invisible_text_causes_no_warning(text):
    assert count_warnings(lambda: fofe.load()(text)) == 0


def test_a_trained_model_does_not_warn(recognizer):
    assert count_warnings(lambda: recognizer(SPANISH)) == 0


def test_explain_warns_too():
    assert count_warnings(lambda: explain(fofe.load(), SPANISH)) == 1
