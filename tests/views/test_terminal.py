import unicodedata

from click import unstyle
from hypothesis import given
from hypothesis import strategies as st

from fofe.corpora.document import Mention
from fofe.corpora.escaping import escape_control_characters
from fofe.views.terminal import RESET, format_table, highlight

TEXT = "Bank of Port Ansel Harbour"


def highlight_spans(*spans):
    return highlight(TEXT, [Mention(*span, TEXT[span[0] : span[1]]) for span in spans])


def test_control_characters_are_escaped():
    assert (
        escape_control_characters("a\x1b[2J\rb\x9b\u202e\ud800") == r"a\x1b[2J\rb\x9b\u202e\ud800"
    )
    assert escape_control_characters("Åsa\t岑\r\n") == "Åsa\t岑\n"


@given(st.text(st.characters()))
def test_no_control_character_remains(text):
    remaining = set(escape_control_characters(text)) - {"\t", "\n"}
    assert not {unicodedata.category(character) for character in remaining} & {"Cc", "Cs"}


def test_nested_mentions():
    view = highlight_spans((8, 18, "LOC"), (0, 18, "ORG"))
    assert unstyle(view) == "[Bank of [Port Ansel LOC] ORG] Harbour"
    assert view.endswith(f"{RESET} Harbour")


def test_crossing_mentions():
    view = highlight_spans((0, 18, "ORG"), (8, 26, "FAC"))
    assert unstyle(view) == "[Bank of [Port Ansel… FAC] ORG][… Harbour FAC]"


def test_codes_in_text_and_labels_stay_text():
    view = highlight("\x1b[2J", [Mention(0, 4, "\x1b[31m", "\x1b[2J")])
    assert unstyle(view) == r"[\x1b[2J \x1b[31m]"


def test_table_alignment_handles_wide_characters_accents_and_line_ends():
    rows = [("type", "n"), ("人名", 7), ("e\u0301", 120), ("a\nb", 1)]
    assert format_table(rows).split("\n") == [
        "type    n",
        "人名    7",
        "e\u0301     120",
        "a b     1",
    ]
