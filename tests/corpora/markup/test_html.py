import pytest

from fofe.corpora.markup.html import mask_tags


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<p>In <b>Os</b>lo\n  today</p><P>Lund", ["In Oslo today", "Lund"]),
        ("<tr><td>Ada<td>Orla</tr>Venn<br/>Rusk", ["Ada", "Orla", "Venn", "Rusk"]),
        ("<p title='a>b' id=\"it's\">Ada</p>", ["Ada"]),
        ("<p id=it's>Ada's</p>", ["Ada 's"]),
        ("<!DOCTYPE html><!-- <p>Ada --><p>Orla<!--><p>Venn", ["Orla", "Venn"]),
        ("<script>a = '<p>Ada</p></scripts>'</SCRIPT >Orla<style>b{}</style>", ["Orla"]),
        ("<p>Ada<sup>1</sup> and Orla<img alt='Lund'>Venn", ["Ada 1 and Orla Venn"]),
        ("<p>Ada\tVenn</p><pre>Orla\tRusk</pre>", ["Ada Venn", "Orla", "Rusk"]),
        ("<p>Ren&eacute; &#79;&#x27;Venn&nbsp;&amp Co &lt;b&gt;", ["René O'Venn & Co < b >"]),
        ("<p>Rene&#769; &bogus; &#0;&#1;", ["René & bogus ; \ufffd"]),
        ("<p>a < b, <ada@example.org>", ["a < b , < ada@example.org >"]),
    ],
)
def test_html(get_sentences, text, expected):
    assert get_sentences(text, "html") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<r><name>Ada</name>\n<city>Oslo</city></r>", ["Ada", "Oslo"]),
        ("<s>We met <name>Ada</name> in <city>Oslo</city></s>", ["We met Ada in Oslo"]),
        ("<note><![CDATA[Ada <b>left</b>]]></note>", ["Ada left"]),
        ("<text>Ada left\n\nOrla came</text>", ["Ada left", "Orla came"]),
        ("<?xml version='1.0'?><script src='a'/><p>Ada</p>", ["Ada"]),
    ],
)
def test_xml(get_sentences, text, expected):
    assert get_sentences(text) == expected


@pytest.mark.parametrize("tail", ["<a href='x>Orla", "<!-- Orla", "<script>Orla", "<b"])
def test_an_unterminated_construct_hides_the_rest_as_in_a_browser(get_sentences, tail):
    assert get_sentences(f"<p>Ada <i>Venn</b></div>{tail}") == ["Ada Venn"]


@pytest.mark.parametrize("tail", ["<b then", "<!--", "<script>"])
def test_an_unterminated_construct_in_plain_text_hides_nothing(get_sentences, tail):
    assert get_sentences(f"Use <b>this</b> if a {tail}\n\nOrla")[-1] == "Orla"


@pytest.mark.parametrize("unit", ["<a ", "<!--", "<script>", "<a b='", "<!"])
@pytest.mark.parametrize("is_fragment", [False, True])
def test_repeated_unterminated_constructs_keep_the_length(unit, is_fragment):
    text = unit * 300_000  # A search to the end from each one would not finish.
    assert len(mask_tags(text, is_fragment)) == len(text)
