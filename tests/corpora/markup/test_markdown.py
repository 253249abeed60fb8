import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Åsa** and _Orla_ met ~~Ada~~ \\*", ["Åsa and Orla met Ada *"]),
        ("[Ada](a/Venn 'Rusk') and [Orla][1]\n\n[1]: b/Lund", ["Ada and Orla"]),
        ("![Ada](a.png) Orla <https://example.org>", ["Orla https://example.org"]),
        ("# Ada\nOrla\n===\n> Venn\n\n---\nRusk", ["Ada", "Orla", "Venn", "Rusk"]),
        ("- Ada\n  - Orla\n- [x] Venn\n\n1. Rusk", ["Ada", "Orla", "Venn", "Rusk"]),
        ("|Ada|Orla|\n|-|-|\n|Venn|Rusk|", ["Ada", "Orla", "Venn", "Rusk"]),
        ("Ada\n```\nOslo\n```\nOrla\n\n    Lund", ["Ada", "Orla"]),
        ("Call `Oslo()` now, Ada `x` Orla", ["Call now , Ada", "Orla"]),
        ("> Ada\n> Venn  \n> Orla", ["Ada Venn", "Orla"]),
        ("**Name:** Ada\n**City:** Oslo", ["Name : Ada", "City : Oslo"]),
        ("Ada[^1] <b>Ren&eacute;</b> <!-- Oslo -->\n\n[^1]: Orla", ["Ada René", "Orla"]),
        ("北京😀 **Ada** \ud800 *é*", ["北 京", "Ada ? é"]),
    ],
)
def test_markdown(get_sentences, text, expected):
    assert get_sentences(text, "markdown") == expected


def test_detected_markdown_keeps_indented_and_quoted_text(get_sentences):
    text = "A **note** on `Ada Venn' and `Orla'\n\n    Oslo"
    assert get_sentences(text) == ["A note on ` Ada Venn ' and ` Orla '", "Oslo"]


@pytest.mark.parametrize("line_ending", ["\r\n", "\r"])
def test_a_code_block_ends_with_any_line_ending(get_sentences, line_ending):
    text = "Ada\n\n```\nOslo\n```\n\nOrla\n".replace("\n", line_ending)
    assert get_sentences(text, "markdown") == ["Ada", "Orla"]
