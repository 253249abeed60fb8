import io
from xml.etree import ElementTree

from fofe.corpora.document import Document, Mention
from fofe.errors import SourceLocation
from fofe.views.html import highlight, write_page

MARKUP = '"><script>alert(1)</script>&amp;'


def test_markup_in_text_and_labels_stays_text():
    root = ElementTree.fromstring(highlight(MARKUP, [Mention(0, len(MARKUP), MARKUP, MARKUP, 0.5)]))
    assert [element.tag for element in root.iter()] == ["div", "mark", "b"]
    assert list(root.itertext()) == [MARKUP, MARKUP]
    assert root.find("mark").get("title") == f"{MARKUP} 0.50"


def test_crossing_mentions_are_well_formed():
    root = ElementTree.fromstring(
        highlight("a b c", [Mention(0, 3, "X", "a b"), Mention(2, 5, "Y", "b c")])
    )
    assert [mark.get("title") for mark in root.iter("mark")] == ["X", "Y", "Y"]


def test_page_is_written_as_documents_arrive():
    stream = io.StringIO()

    def iter_documents():
        yield Document("Orla \ud800", [Mention(0, 4, "PER", "Orla")], id=MARKUP)
        assert "Orla" in stream.getvalue()
        yield Document("Nobody.", source_location=SourceLocation("news.txt", 2))

    write_page(iter_documents(), stream)
    page = stream.getvalue().encode()
    assert page.count(b"<article>") == 2
    assert b"news.txt:2" in page
    assert b"<script" not in page
    assert page.endswith(b"</html>\n")
