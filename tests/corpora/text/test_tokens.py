import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fofe
from fofe.corpora.document import Document, Mention
from fofe.corpora.text.chunks import split_text
from fofe.corpora.text.sentences import MAX_SENTENCE_LENGTH
from fofe.corpora.text.token_batch import make_token_batch
from fofe.corpora.text.tokens import split_sentences, with_tokens
from fofe.errors import CorpusError

CASES = Path(__file__).parents[2] / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))
ANY_TEXT = st.text(st.characters() | st.sampled_from("aZ1 .'-:\né\u0301\u200d"))


def get_words(text):
    return [token.text for token in fofe.tokenize(text)]


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("text/")])
def test_names_start_and_end_on_token_boundaries(name):
    text = (CASES / name).read_bytes().decode("utf-8-sig")
    tokens = fofe.tokenize(text)
    spans = EXPECTED[name]["spans"]
    assert bool(tokens) == bool(spans)
    for start, end, mention in spans:
        assert text[start:end] == mention
        assert start in {token.start for token in tokens}
        assert end in {token.end for token in tokens}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't know Venn's dog.", "I do n't know Venn 's dog ."),
        ("The U.S. won 6-4, at 10:30...", "The U.S. won 6-4 , at 10:30 ..."),
        ("See https://example.org/a-b, or AT&T.", "See https://example.org/a-b , or AT&T ."),
        ("en EE.UU. y l'Europe", "en EE.UU. y l ' Europe"),
        ("Lund-based (and/or) #Oslo", "Lund - based ( and / or ) # Oslo"),
        ("By Desmond X. The end, J. A. Venn.", "By Desmond X . The end , J. A. Venn ."),
        ("<b>Oslo</b> &amp; 👍🏽", "< b > Oslo < / b > & amp ; 👍🏽"),
        ("在Halvex公司", "在 Halvex 公 司"),
    ],
)
def test_tokens(text, expected):
    assert get_words(text) == expected.split()


@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ('Dr. J. Venn left. "Why?" She knew.', [5, 4, 3]),
        ("We met Orla\nVenn there.\r\n\r\nHeading\n\nText", [6, 1, 1]),
        ("We met Orla\r\nVenn.", [5]),
        ("Orla Venn\nTavi Rusk\nKelderby", [2, 2, 1]),
        ("他来了。她走了！", [4, 4]),
    ],
)
def test_sentences(text, lengths):
    assert [len(sentence) for sentence in split_sentences(text)] == lengths


def test_a_sentence_without_punctuation_is_split():
    assert max(map(len, split_sentences("Name " * 5000))) == MAX_SENTENCE_LENGTH


@given(ANY_TEXT)
def test_tokens_are_in_order_and_contain_every_letter(text):
    tokens = fofe.tokenize(text)
    offsets = [offset for token in tokens for offset in token[:2]]
    assert offsets == sorted(offsets)
    assert all(token.text and token.text == text[token.start : token.end] for token in tokens)
    token_text = "".join(token.text for token in tokens)
    assert [c for c in token_text if c.isalnum()] == [c for c in text if c.isalnum()]


@given(st.text("aAeÉéñ한 .'-"))
def test_decomposed_and_typographic_text_gives_the_same_words(text):
    variant = unicodedata.normalize("NFD", text).replace("'", "’").replace(" ", "\xa0")
    plain, other = make_token_batch([Document(text)]), make_token_batch([Document(variant)])
    for field in ("chars", "starts", "ends", "sentence_offsets"):
        assert getattr(plain, field).tolist() == getattr(other, field).tolist()


@given(ANY_TEXT, st.integers(2, 20))
def test_chunks_concatenate_to_the_text(text, max_length):
    parts = list(split_text(text, max_length))
    assert "".join(part for _, part in parts) == text
    assert all(text.startswith(part, start) and len(part) <= max_length for start, part in parts)


def test_mentions_split_tokens_and_prevent_sentence_breaks():
    mentions = [Mention(7, 13, "ORG", "Halvex"), Mention(15, 25, "ORG", "Yahoo! Ltd")]
    document = with_tokens(Document("Paid toHalvex. Yahoo! Ltd grew.", mentions))
    assert document.tokens[:4] == [(0, 4), (5, 7), (7, 13), (13, 14)]
    assert document.sentences == [0, 4]


def test_no_mention_may_split_a_documents_own_token():
    batch = make_token_batch(
        [Document("Lund-based firm", tokens=[(0, 10), (11, 15)], sentences=[0])]
    )
    assert [batch.get_word(token) for token in range(4)] == ["Lund", "-", "based", "firm"]
    assert batch.is_boundary.tolist() == [True, False, False, True, True]


@pytest.mark.parametrize("tokens", [[(0, 99)], [(2, 4), (0, 2)], [(-1, 2)]])
def test_invalid_token_offsets_are_rejected(tokens):
    with pytest.raises(CorpusError, match="outside its text"):
        make_token_batch([Document("abcd", tokens=tokens)])


def get_token_forms(batch):
    spans = zip(batch.starts, batch.ends, strict=True)
    return [batch.chars[start:end].tolist() for start, end in spans]


def test_a_hyphen_that_is_its_own_token_joins_as_in_raw_text():
    text = "Jean-Paul - Sartre"
    tokens = [(0, 4), (4, 5), (5, 9), (10, 11), (12, 18)]
    forms = get_token_forms(make_token_batch([Document(text, tokens=tokens)]))
    assert forms == get_token_forms(make_token_batch([Document(text)]))
    assert forms[1] != forms[3]


def test_a_hyphen_does_not_join_two_documents():
    batch = make_token_batch([Document("a-"), Document("b"), Document("-c")])
    assert get_token_forms(batch) == [[ord(char)] for char in "a-b-c"]


@pytest.mark.parametrize("name", ["Oslo", "Oslo-based", "based", "Venn", "anti", "U.S."])
def test_gold_boundaries_between_tokens_change_no_token(name):
    text = "The Oslo-based firm met Venn's anti-U.S. group."
    start = text.index(name)
    document = Document(text, [Mention(start, start + len(name), "X", name)])
    expected = get_token_forms(make_token_batch([document]))
    assert get_token_forms(make_token_batch([document], fit_mentions=True)) == expected


def test_tokenize_with_markup_returns_the_visible_tokens():
    tokens = fofe.tokenize("<p>In <b>Os</b>lo</p>", markup="html")
    assert tokens == [(3, 5, "In"), (9, 17, "Os</b>lo")]


def test_writers_lose_no_text_to_detected_markup():
    text = "> See <b>Oslo</b> 👍 and\n> Mars-\n> den, `code` **x**."
    tokens = with_tokens(Document(text)).tokens
    assert "".join(text[start:end] for start, end in tokens) == "".join(text.split())


def test_writers_omit_declared_markup():
    text = '<p>In Os<b id="x">lo</b></p><p>Lund</p>'
    document = with_tokens(Document(text, markup_type="html"))
    words = [text[start:end] for start, end in document.tokens]
    assert (words, document.sentences) == (["In", "Os<b", 'id="x">lo', "Lund"], [0, 3])
