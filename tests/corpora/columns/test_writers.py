import io
from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fofe.corpora import lines
from fofe.corpora.columns import writers
from fofe.corpora.document import Document, Mention
from fofe.corpora.reading import read_corpus
from fofe.corpora.writing import find_writer, write_corpus
from fofe.errors import CorpusError

FLAT = ["conll", "iob1", "bioes", "bilou", "bmes", "uner"]
AMBIGUOUS_WORDS = [
    "#",
    "#a",
    "O",
    "B-PER",
    "I",
    "1",
    "2",
    '"',
    '""""',
    '","',
    ",",
    ";",
    "a b",
    "word",
    "-",
]
WORDS = st.sampled_from(AMBIGUOUS_WORDS) | st.text(
    st.characters(codec="utf-8", exclude_characters=" \t\n\r\ufeff"), min_size=1, max_size=4
)
LABELS = st.sampled_from(["PER", "creative-work", "B-X", "GPE.NAM", "Work of art", "人名"])


@st.composite
def documents(draw, nested):
    sentences = draw(st.lists(st.lists(WORDS, min_size=1, max_size=5), min_size=1, max_size=3))
    words = [word for sentence in sentences for word in sentence]
    text = " ".join(words)
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    tokens = [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]
    bounds = list(accumulate(map(len, sentences), initial=0))
    mentions = set()
    for first_token, end_token in [*pairwise(bounds)] * (3 if nested else 1):
        for left, right in pairwise(sorted(draw(st.sets(st.integers(first_token, end_token))))):
            start, end = tokens[left][0], tokens[right - 1][1]
            mentions.add(Mention(start, end, draw(LABELS), text[start:end]))
    ordered = sorted(mentions, key=lambda mention: (mention.start, -mention.end, mention.label))
    return Document(text, ordered, tokens, bounds[:-1])


def write_to_string(corpus, format):
    stream = io.StringIO()
    find_writer(format)(corpus, stream)
    return stream.getvalue()


def get_contents(corpus):
    return [
        (document.text, document.tokens, document.sentences, sorted(document.mentions))
        for document in corpus
    ]


@pytest.mark.parametrize("format", [*FLAT, "layers"])
@given(data=st.data())
def test_output_reads_back_the_same(tmp_path, format, data):
    corpus = data.draw(st.lists(documents(format == "layers"), min_size=1, max_size=3))
    path = tmp_path / data.draw(st.sampled_from(["corpus", "corpus.gz"]))
    write_corpus(data.draw(st.sampled_from([corpus, iter(corpus)])), path, format)
    locations = []
    assert get_contents(read_corpus(path, on_ill_formed_tag=locations.append)) == get_contents(
        corpus
    )
    assert not locations


@pytest.mark.parametrize(
    ("format", "prefixes"),
    [("conll", "BIIB"), ("iob1", "IIIB"), ("bioes", "BIES"), ("bilou", "BILU"), ("bmes", "BMES")],
)
def test_prefixes_of_each_scheme(format, prefixes):
    mentions = [Mention(0, 5, "X", "a b c"), Mention(6, 7, "X", "d")]
    document = Document("a b c d", mentions, [(0, 1), (2, 3), (4, 5), (6, 7)], [0])
    rows = [f"{word}\t{prefix}-X\n" for word, prefix in zip("abcd", prefixes, strict=True)]
    assert write_to_string([document], format) == "".join(rows) + "\n"


@pytest.mark.parametrize("format", FLAT)
def test_nested_mentions_are_rejected_and_the_old_file_stays(cases, tmp_path, format):
    path = tmp_path / "out"
    path.write_text("old", encoding="utf-8")
    with pytest.raises(CorpusError, match="nested"):
        write_corpus(read_corpus(cases / "corpus/nested_two_layers.tsv"), path, format)
    assert [file.read_text(encoding="utf-8") for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("word", ["a\tb", "a\nb", "-DOCSTART-", "# a = b", "\ufeffa"])
def test_a_token_that_would_be_misread_is_rejected(word):
    with pytest.raises(CorpusError, match="cannot represent the token"):
        write_to_string([Document(word, [], [(0, len(word))], [0])], "conll")


@pytest.mark.parametrize("label", ["O", "a\tb", "LOC#1"])
def test_a_type_that_would_be_misread_is_rejected(label):
    with pytest.raises(CorpusError, match="cannot represent the type"):
        write_to_string([Document("a", [Mention(0, 1, label, "a")], [(0, 1)], [0])], "conll")


@pytest.mark.parametrize("tokens", [None, [(0, 12)]])
def test_text_is_tokenised_around_its_mentions(tokens):
    document = Document("Halvexowned.", [Mention(0, 6, "ORG", "Halvex")], tokens)
    assert write_to_string([document], "conll") == "Halvex\tB-ORG\nowned\tO\n.\tO\n\n"


@pytest.mark.parametrize("format", ["conll", "layers"])
@pytest.mark.parametrize("sentence_count", range(10, 30, 3))
def test_late_document_of_several_sentences(tmp_path, monkeypatch, format, sentence_count):
    monkeypatch.setattr(lines, "BLOCK_LENGTH", 80)
    monkeypatch.setattr(writers, "BLOCK_LENGTH", 80)
    corpus = [Document("a", [], [(0, 1)], [0])] * sentence_count
    corpus += [Document("a b", [], [(0, 1), (2, 3)], [0, 1]), corpus[0]]
    write_corpus(iter(corpus), tmp_path / "corpus", format)
    assert read_corpus(tmp_path / "corpus") == corpus


@pytest.mark.parametrize("format", FLAT)
def test_writer_does_not_wait_for_the_last_document(format):
    stream = io.StringIO()

    def generate_documents():
        yield Document("a b", [], [(0, 1), (2, 3)], [0, 1])
        assert "b\tO" in stream.getvalue()

    find_writer(format)(generate_documents(), stream)
