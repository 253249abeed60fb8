import pytest

import fofe
from fofe.errors import CorpusError


@pytest.mark.parametrize(
    "text",
    [
        "if a < b and c > d",
        "a <b and c> d",
        "Ada <john@example.org> and <https://example.org>",
        "<ada> hello <orla>",
        "snake_case and other_name_, _private",
        "2*3 and 4*5, a * b * c",
        "AT&T and R&D; see ?a=1&copy=2",
        "items[0](x) | f `a` #1",
    ],
)
def test_plain_text_stays_as_it_is(text):
    assert fofe.tokenize(text, markup="auto") == fofe.tokenize(text)


@pytest.mark.parametrize(
    "text",
    [
        "See <b>Oslo</b>",
        "See<br>Oslo",
        "See <place id='x'>Oslo</place>",
        "See **Oslo**",
        "See _Oslo_",
        "See [Oslo](https://example.org)",
        "## See Oslo",
        "See Oslo\n```\ncode\n```",
        "| See | Oslo |\n|---|---|",
        "See **<b>Oslo</b>**",
    ],
)
def test_markup_is_detected_unless_it_is_turned_off(text):
    assert [token.text for token in fofe.tokenize(text, markup="auto")] == ["See", "Oslo"]
    assert fofe.tokenize(text, markup="none") == fofe.tokenize(text)


def test_an_unknown_markup_type_is_rejected():
    with pytest.raises(CorpusError, match=r"unknown markup 'rtf'.*html, markdown"):
        fofe.tokenize("Oslo", markup="rtf")


def test_terminal_colour_codes_are_hidden(get_sentences):
    text = "\x1b[1;32mAda\x1b[m\x1b[K Venn left **\x1b[31mOslo\x1b[0m**"
    assert get_sentences(text) == ["Ada Venn left Oslo"]
