import re
from html import escape

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fofe.corpora.document import MARKUP_TYPES, Document, Mention
from fofe.corpora.text.token_batch import make_token_batch

WORDS = st.sampled_from(
    "Helen Marsden Peter O'Darrow René New Zealand Oslo AT&T said flew to the of , . 1996".split()
) | st.text("aeinrstAOS北é", min_size=1, max_size=8)
PARAGRAPHS = st.lists(st.lists(WORDS, min_size=1, max_size=12), min_size=1, max_size=3)
FRAGMENTS = (
    "<p> </p> <b> </b> <a\xa0href=' <!-- --> <script> </script> <![CDATA[ ]]> < > &amp; &#39 &#0; "
    "&NotEqualTilde; ** _ ` ``` [ ](a.b) ![ # | --- \\ - -\n Hi Dear Good Thanks, : :D @ :// . "
    "Ada #NewYork met é \u0301 \xad \u200d ﬃ Ａ 👍 北 \ufdd1 \ufdd2 \ufdd4 \ud800 \0"
).split(" ")
ARBITRARY_TEXT = st.lists(
    st.sampled_from([*FRAGMENTS, " ", " ", "    ", "\t", "\n", "\n", "\r\n", "\n> "])
    | st.text(max_size=2),
    max_size=25,
).map("".join)
ARBITRARY_DOCUMENTS = st.builds(
    Document, ARBITRARY_TEXT, markup_type=st.sampled_from([None, *MARKUP_TYPES])
)


def write_html(draw, paragraphs):
    def write_char(char):
        styles = [escape(char), escape(char), f"&#{ord(char)};", f"<i>{escape(char)}</i>"]
        return draw(st.sampled_from(styles))

    def write_word(word):
        styles = ["{}", "<a href='/Paris' title=\"a>b\">{}</a>", "{}<!-- Paris -->", "<b>{}"]
        return draw(st.sampled_from(styles)).format("".join(map(write_char, word)))

    blocks = ["<p>{}</p>", "<li>{}", "<td>{}<script>Paris</script>", "<h1>\n{}\n</h1>"]
    space = draw(st.sampled_from([" ", "\n    ", "&nbsp;"]))
    return "".join(
        draw(st.sampled_from(blocks)).format(space.join(map(write_word, words)))
        for words in paragraphs
    )


def write_markdown(draw, paragraphs):
    def write_word(word):
        styles = ["{}", "**{}**", "_{}_", "[{}](/Paris 'Paris')", "~~{}~~"]
        return draw(st.sampled_from(styles)).format(re.sub(r"([^\w])", r"\\\1", word))

    return "\n\n".join(
        draw(st.sampled_from(["", "## ", "- ", "> ", "1. "])) + " ".join(map(write_word, words))
        for words in paragraphs
    )


def write_invisible_characters(draw, paragraphs):
    invisible = st.sampled_from(["", "", "\u200b", "\u200d", "\u2060", "\u2068", "\ufeff"])
    return "".join(draw(invisible) + char for char in write_plain_text(paragraphs))


def write_plain_text(paragraphs):
    return "\n\n".join(map(" ".join, paragraphs))


@pytest.mark.parametrize(
    ("markup_type", "write"),
    [("html", write_html), ("markdown", write_markdown), (None, write_invisible_characters)],
)
@settings(deadline=None)
@given(paragraphs=PARAGRAPHS, data=st.data())
def test_markup_does_not_change_the_mentions(
    bundled_recognizer, markup_type, write, paragraphs, data
):
    text = write(data.draw, paragraphs)
    expected = bundled_recognizer(write_plain_text(paragraphs))
    mentions = bundled_recognizer(Document(text, markup_type=markup_type))
    assert [(m.visible_text, m.label, m.score) for m in mentions] == [
        (m.text, m.label, m.score) for m in expected
    ]
    offsets = [0, *(offset for mention in mentions for offset in mention[:2]), len(text)]
    assert offsets == sorted(offsets)
    assert all(mention.text == text[mention.start : mention.end] for mention in mentions)


def get_tokens(batch, document):
    """Return the document's words, offsets and sentence starts."""
    offset, sentence_starts = batch.text_offsets[document], set(batch.sentence_offsets)
    return [
        (
            batch.get_word(t),
            batch.text_starts[t] - offset,
            batch.text_ends[t] - offset,
            t in sentence_starts,
        )
        for t in range(*batch.document_offsets[document : document + 2])
    ]


@settings(deadline=None, max_examples=300)
@given(st.lists(ARBITRARY_DOCUMENTS, max_size=4), st.booleans())
def test_tokens_are_in_bounds_in_order_and_independent_of_the_batch(documents, literal):
    batch = make_token_batch(documents, literal=literal)
    for index, document in enumerate(documents):
        tokens = get_tokens(batch, index)
        assert tokens == get_tokens(make_token_batch([document], literal=literal), 0)
        offsets = [0, *(offset for token in tokens for offset in token[1:3]), len(document.text)]
        assert offsets == sorted(offsets)
        assert all(start < end for _, start, end, _ in tokens)


def test_only_a_name_that_is_written_differently_has_a_visible_name():
    batch = make_token_batch([Document("<p>O’Venn <b>Ada</b>\nO&rsquo;Venn Rusk</p>")])
    names = batch.find_visible_names(np.array([0, 1, 1, 3]), np.array([1, 2, 3, 4]))
    assert names == {2: "Ada O’Venn"}


def test_the_end_of_a_tokens_prefix_is_in_the_original():
    text = "<b>vitamin C</b>. #NewYork"
    batch = make_token_batch([Document(text)])
    ends = batch.find_text_ends(np.array([1, 4]), np.array([1, 1]))
    assert [text[:end] for end in ends] == ["<b>vitamin C", "<b>vitamin C</b>. #NewY"]


def test_a_pretokenized_document_is_verbatim_in_any_batch():
    text = "> &amp; Os\xadlo 👍 #NewYork"
    tokens = [match.span() for match in re.finditer(r"\S+", text)]
    batch = make_token_batch([Document(text, tokens=tokens, sentences=[0]), Document(text)])
    assert [token[0] for token in get_tokens(batch, 0)] == "> & amp ; Os\xadlo 👍 # NewYork".split()
    assert [token[0] for token in get_tokens(batch, 1)] == "& Oslo # New York".split()


def test_another_tokenizers_tokens_do_not_split_a_visible_word():
    document = Document("<b>Os</b>lo", tokens=[(0, 3), (3, 5), (5, 9), (9, 11)])
    assert get_tokens(make_token_batch([document]), 0) == [("Oslo", 3, 11, True)]


def test_training_splits_visible_words_at_gold_boundaries():
    text = "<p>Ren&eacute;s <b>Os</b>lo</p>"
    document = Document(text, [Mention(3, 14, "PER", text[3:14])])
    tokens = get_tokens(make_token_batch([document], fit_mentions=True), 0)
    assert [token[:3] for token in tokens] == [("René", 3, 14), ("s", 14, 15), ("Oslo", 19, 27)]
