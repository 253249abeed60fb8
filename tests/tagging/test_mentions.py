import pickle

import pytest

import fofe

HTML = "<p>We met <b>Ada</b> Lovelace in London.</p>"


@pytest.fixture(scope="module")
def bundled():
    return fofe.load()


def test_a_mention_with_markup_has_its_visible_text(bundled):
    assert [(mention.text, mention.visible_text) for mention in bundled(HTML)] == [
        ("Ada</b> Lovelace", "Ada Lovelace"),
        ("London", "London"),
    ]


def test_a_mention_with_markup_behaves_as_a_mention(bundled):
    mention = bundled(HTML)[0]
    start, end, label, text, score = mention
    plain = fofe.Mention(start, end, label, text, score)
    assert text == HTML[start:end]
    assert (mention, hash(mention), repr(mention)) == (plain, hash(plain), repr(plain))
    assert pickle.loads(pickle.dumps(mention)).visible_text == "Ada Lovelace"
    assert mention._replace(start=0).visible_text == "Ada Lovelace"
    assert mention._replace(text="Ada").visible_text == "Ada"


def test_the_markup_of_a_call_overrides_that_of_the_recognizer(bundled):
    text, verbatim = "<p>Hello.</p><!-- She flew to Paris. -->", bundled.with_options(markup="none")
    assert "Paris" in [mention.text for mention in verbatim(text)]
    assert verbatim(text, markup="html") == bundled(text) == []
    assert list(verbatim.pipe([text], markup="html")) == [[]]


def test_a_long_document_is_parsed_whole(bundled):
    text = "<script>" + "She flew to Paris.\n\n" * 15_000 + "</script><p>She flew to Oslo.</p>"
    assert [mention.text for mention in bundled(text, markup="html")] == ["Oslo"]
