import tracemalloc

import pytest

from fofe.corpora import lines
from fofe.corpora.options import ReadOptions
from fofe.corpora.reading import read_corpus, read_documents
from fofe.errors import CorpusError, CorpusWarning

ORLA = [("Orla Venn", "PER"), ("Kelderby", "LOC")]
ROWS = [
    ("Orla", "B-PER"),
    ("Venn", "I-PER"),
    ("left", "O"),
    (),
    ("Kelderby", "B-LOC"),
    ("won", "O"),
]


def get_mentions(documents):
    return [(span.text, span.label) for document in documents for span in document.mentions]


def get_texts(documents):
    return [document.text for document in documents]


def format_rows(template, blank=""):
    return "".join((template.format(*row) if row else blank) + "\n" for row in ROWS)


@pytest.mark.filterwarnings("ignore:.*above the headings")
@pytest.mark.parametrize("read_mentions", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        format_rows("{},{}", ","),
        format_rows("{}, {}"),
        format_rows("{};{};;", ";;;"),
        format_rows("{}|{}"),
        format_rows('"{}","{}"', '"",""'),
        format_rows('"{}"\t"{}"'),
        format_rows('"{}" "{}"'),
        format_rows("{}\t{}\t\t", "\t\t\t"),
        format_rows("\t{}\t{}"),
        format_rows("{} {}\t"),
        format_rows("{:12}{}  ", "   "),
        format_rows("{1}\t{0}"),
        format_rows("{} _ _ {}"),
        format_rows("{} NN B-NP {}"),
        format_rows("{} {} B-NP"),
        format_rows("{} {} O"),
        format_rows("{} {} 0.93"),
        format_rows("{} {}", "\n\n"),
        format_rows("{} {}").replace("\n", "\r"),
        format_rows("{} {}").replace("B-", "B_").replace("I-", "I_"),
        format_rows("{} {}")
        .replace("B-PER", "PER-B")
        .replace("I-PER", "PER-I")
        .replace("B-LOC", "LOC-B"),
        format_rows("{} {}").replace("B-", "").replace("I-", "").replace(" O", " 0"),
        format_rows("{} {}").replace(" O", " _"),
        format_rows("{} {}").replace("I-PER", "L-PER").replace("B-LOC", "U-LOC"),
        format_rows("{} {}").replace("PER", "PER#1").replace("LOC", "LOC#2"),
        format_rows("{} {}").replace("Kelderby", "# id 7 domain=en\n# A second note\nKelderby"),
        format_rows("{} {}").rstrip(),
        format_rows("{}\t{}").replace("LOC", "LOC\t-\tstephen").replace("\tO", "\tB-O"),
        format_rows("{} {}").replace(" O", " OTHER"),
        format_rows("{},{}", ",").replace("B-", "").replace("I-", "").replace(",O", ",NONE"),
        format_rows("{} {}").replace("left", " O\nleft"),
        format_rows("{}\t{}").replace("Venn", "\tI-PER\nVenn"),
        format_rows("{} {}").replace("Keld", "\ufeffKeld"),
        "word,tag,\n" + format_rows("{},{},", ",,"),
        "Word;NER tag\n" + format_rows("{};{}", ";"),
        "Labelled in May,\n,\nword,label\n" + format_rows("{},{}", ","),
        "sep=;\nword;label\n" + format_rows("{};{}", ";"),
        "Token Named entity\n" + format_rows("{} {}"),
        "lemma\tword\ttag\n" + format_rows("x\t{}\t{}"),
        format_rows("{}\t{}").replace("Orla", "word\ttag\nOrla").replace("Keld", "word\ttag\nKeld"),
        format_rows("{} {}").replace("Orla", "s1\nOrla").replace("Keld", "s2\nKeld"),
        "1 Orla B-PER\n2 Venn I-PER\n3 left O\n1 Kelderby B-LOC\n2 won O\n",
        "7,Orla,B-PER\n7,Venn,I-PER\n7,left,O\n8,Kelderby,B-LOC\n8,won,O\n",
        "Sentence #,Word,Tag\nS 1,Orla,B-PER\n,Venn,I-PER\n,left,O\nS 2,Kelderby,B-LOC\n,won,O\n",
    ],
)
def test_equivalent_layouts(read_text, text, read_mentions):
    documents = read_text(text, read_mentions=read_mentions)
    assert get_texts(documents) == ["Orla Venn left", "Kelderby won"]
    assert get_mentions(documents) == (ORLA if read_mentions else [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# O\n#news O\n#tag B-ORG\n\n#first O\n", ["# #news #tag", "#first"]),
        ("#\tORG\nis\tO\n", ["# is"]),
        ('",",O\n"""",O\n"a b",B-PER\n', [', " a b']),
        ('","\tO\n""""\tO\n"\tO\n""\tO\n', [', " " ""']),
        (", O\n; O\n| O\n", [", ; |"]),
        ("a;\tO\nb;\tO\nc;\tO\n", ["a; b; c;"]),
        ("{ O\n[ O\n", ["{ ["]),
        ("O O\nB-52 B-MISC\nI O\n", ["O B-52 I"]),
        ("1 O O\n2 B-PER O\n", ["1 2"]),
        ("1999 CD O\n", ["1999"]),
        ("word O\ntag O\n", ["word tag"]),
        ("北0\tB-GPE.NAM\n京1\tI-GPE.NAM\n10\tO\n", ["北 京 1"]),
        ("A0\tO\nB1\tO\n", ["A0 B1"]),
    ],
)
def test_tokens_that_look_like_something_else(read_text, text, expected):
    assert get_texts(read_text(text)) == expected


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "empty"),
        ("-DOCSTART- O\n\n", 1, "empty"),
        ("Orla left.\nShe went to the sea.\n", 1, "format"),
        ("Orla NNP\nleft VBD\n", 1, "tag_columns"),
        ("Orla B-NP\nleft B-VP\n", 1, "chunk"),
        ("a O\nb\nc O\n", 2, "skip_bad_rows"),
        ("a O\n\nb\nc O\n", 3, "column"),
        ("a O\n\n#b\nc O\n", 3, "column"),
        ("a b O\nc O\nd O\n", 1, "column"),
        ("a\tO\nb\t\nc\tB-X\n", 2, "empty column"),
        ("a\tO\n\tB-X\nc\tB-X\n", 2, "no word"),
        ("a NN B-NP O\nb NN B-NP\nc NN O B-X\n", 2, "empty column"),
        ("a _\nb _\n", 1, "tag_columns"),
        ("a O\nb B-First name\nc O\n", 2, "column"),
        ("a O\nPort Ansel B-LOC\nc O\n", 2, "column"),
        ("a PER\nb NOTHING\nc NOTHING\n", 1, "tag_columns"),
        ("a O\nb PER\nc B-LOC\n", 2, "'PER'"),
        ("a O\nb B-\nc B-LOC\n", 2, "'B-'"),
        ("a O\nb X-PER\nc B-LOC\n", 2, "'X-PER'"),
        ("a O\nb B-ORG|B-LOC\n", 2, "B-ORG|B-LOC"),
        ("a O\nb O\nc [PAD]\n", 3, "[PAD]"),
        ("a 0\nb 1\nc 2\n", 2, "label_names"),
        ("a B-PER\n\nb B-Per\n", 3, "type_map"),
        ("a ORG\nb O\nc ＯＲＧ.\n", 1, "type_map"),
        ("word,pos,tag\n,NN,O\n,VB,O\n", 2, "no word"),
        ("a O O\nb B-PER B-PER\n", 2, "tag_columns"),
        ("a B-person B-PRS\nb O O\n", 1, "tag_columns"),
        ("a B-PER PER\nb O O\n", 1, "tag_columns"),
        ("Sana Luokka\na PER\nb O\n", 1, "heading"),
        ("a NN\tO\n" * 20, 1, "word_column"),
        ("a\0 \0O\0\n", 1, "encoding"),
        ("a O\nb \x1b[31m\nc B-X\n", 2, r"\x1b"),
    ],
)
def test_ambiguous_or_invalid_file_is_rejected(read_text, text, line, words):
    with pytest.raises(CorpusError, match=f"corpus.txt:{line}: ") as error:
        read_text(text)
    assert words in str(error.value)
    assert str(error.value).isprintable()


def test_bad_rows_are_counted_and_skipped(read_text):
    with pytest.warns(CorpusWarning, match=r":2: skipped .* \(3 in all\)"):
        documents = read_text("a O\nb\nc d O\ne B-X\nf ?\n", skip_bad_rows=True)
    assert get_texts(documents) == ["a e"]


def test_documents_keep_their_sentences_ids_and_offsets(read_text):
    first, second = read_text("a O\n\nb B-X\n# newdoc id = two\ncc O\n\n-DOCSTART- O\n")
    assert (first.text, first.tokens, first.sentences) == ("a b", [(0, 1), (2, 3)], [0, 1])
    assert first.mentions[0][:2] == (2, 3)
    assert (second.id, second.source_location.line) == ("two", 5)


def test_columns_selected_explicitly(read_text):
    text = "Orla orla B-PER B-NP\nleft leave O B-VP\n"
    documents = read_text(text, word_column=2, tag_columns=[-1])
    assert get_mentions(documents) == [("orla", "NP"), ("leave", "VP")]
    with pytest.raises(CorpusError, match="no column 9"):
        read_text(text, tag_columns=[9])


def test_headed_layers_count_even_if_they_look_like_chunks(read_text):
    assert get_mentions(read_text("word layer1 layer2\na B-NP B-PER\n")) == [
        ("a", "NP"),
        ("a", "PER"),
    ]


def test_integer_tags_with_names(read_text):
    documents = read_text("Orla 1\nVenn 2\nleft 0\n", label_names=["O", "B-PER", "I-PER"])
    assert get_mentions(documents) == ORLA[:1]


def test_prefixes_without_types(read_text):
    assert get_mentions(read_text("a B\nb I\nc B\nd O\n")) == [("a b", "ENTITY"), ("c", "ENTITY")]


def test_a_bare_type_may_look_prefixed(read_text):
    assert get_mentions(read_text("a PER\nb PER\nc O\nd E-MAIL\n")) == [
        ("a b", "PER"),
        ("d", "E-MAIL"),
    ]


def test_suc_with_four_types(cases, read_text):
    documents = read_corpus(cases / "corpus/suc_13_columns.conll", format="suc4")
    assert [label for _, label in get_mentions(documents)] == ["PER", "LOC", "ORG"]
    assert get_mentions(read_text("1 Tor B myth\n2 sov O _\n", format="suc4")) == [("Tor", "MISC")]


@pytest.mark.parametrize("column", [11, 12])
def test_either_half_names_a_split_tag(cases, column):
    path = cases / "corpus/suc_13_columns.conll"
    assert read_corpus(path, tag_columns=[column]) == read_corpus(path)


def test_the_thesis_tac_columns(read_text):
    text = (
        "Index\tWord\tLemma\tNamed Entity\tType (Named/Nominal)\n"
        "0\tKelderby\tKelderby\tB-GPE#404\tB-NAM#404\n"
        "1\t40\t{NUMBER}\tO\tO\n"
        "2\tferry\tferry\tB-PER#405\tB-NOM#405\n"
        "3\tpilots\tpilot\tI-PER#405\tI-NOM#405\n"
    )
    assert get_mentions(read_text(text)) == [("Kelderby", "GPE.NAM"), ("ferry pilots", "PER.NOM")]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        *((f"Orla B{mark}PER\nVenn I{mark}PER\nleft O\n", "PER") for mark in ":.–"),
        ("sv:Orla\tB-PER\nsv:Venn\tI-PER\nsv:left\tO\n", "PER"),
        ("Orla -X- _ B-Full name\nVenn -X- _ I-Full name\nleft -X- _ O\n", "Full name"),
    ],
)
def test_conventions_of_other_tools(read_text, text, label):
    [document] = read_text(text)
    assert document.text == "Orla Venn left"
    assert [mention[:3] for mention in document.mentions] == [(0, 9, label)]


def test_a_sentence_on_each_row_is_rejected(read_text):
    with pytest.raises(CorpusError, match=":2: each row contains a whole sentence"):
        read_text("text\tlabels\nOrla Venn left\tB-PER I-PER O\nOslo won\tB-LOC O\n")


def test_first_row_with_a_type_that_looks_like_a_heading_is_kept(read_text):
    documents = read_text("Motown LABEL\nsigned O\nAda PER\n")
    assert get_mentions(documents) == [("Motown", "LABEL"), ("Ada", "PER")]
    documents = read_text("text label\nand O\nMotown label\n")
    assert get_mentions(documents) == [("text", "label"), ("Motown", "label")]


@pytest.mark.parametrize("header", ["Text LABEL", "motown label"])
def test_uncertain_header_is_reported(read_text, header):
    with pytest.warns(CorpusWarning, match=f"{header}' is read as headings"):
        assert get_texts(read_text(f"{header}\nsigned O\nAda PER\n")) == ["signed Ada"]


def test_hash_token_with_a_bare_type_is_no_comment(read_text):
    assert get_mentions(read_text("#\tevent\nmetoo\tevent\nis\tO\n")) == [("# metoo", "event")]


def test_blank_word_ends_a_mention(read_text):
    documents = read_text("Oslo\tLOC\n\tO\nBergen\tLOC\nwon\tO\n")
    assert get_mentions(documents) == [("Oslo", "LOC"), ("Bergen", "LOC")]


def test_other_is_a_type_where_o_is_outside(read_text):
    assert get_mentions(read_text("a OTHER\nb OTHER\nc O\n")) == [("a b", "OTHER")]


def test_type_map_names_an_unknown_outside_tag(read_text):
    documents = read_text("a PER\nb NOTHING\nc NOTHING\n", type_map={"NOTHING": "O"})
    assert get_mentions(documents) == [("a", "PER")]


def test_tags_in_the_first_column_are_not_sentence_ids(read_text):
    assert get_texts(read_text("B-X a\n" + "O b\n" * 5)) == ["a b b b b b"]


def test_column_of_links_is_not_a_layer(read_text):
    assert get_mentions(read_text("a PER NIL\nb O _\nc LOC Q1\n")) == [("a", "PER"), ("c", "LOC")]


def test_explicit_delimiter(read_text):
    assert get_mentions(read_text(format_rows("{}~{}"), delimiter="~")) == ORLA


@pytest.mark.parametrize("delimiter", ["\t", " ", ","])
@pytest.mark.parametrize("outside_count", [0, 5])
def test_rows_with_different_numbers_of_layers(read_text, delimiter, outside_count):
    text = "Bank B-ORG\nof I-ORG\nPort I-ORG B-LOC\nAnsel I-ORG I-LOC B-PER\n"
    text += "x O\n" * outside_count
    expected = [("Bank of Port Ansel", "ORG"), ("Port Ansel", "LOC"), ("Ansel", "PER")]
    assert get_mentions(read_text(text.replace(" ", delimiter))) == expected


@pytest.mark.parametrize(
    "text", ["a O O\nb B-X B-X\nc O O\n", "a O\nb B-X\nc ?\n", "a O\nb\nc O\n", "a\nb\nc\n"]
)
def test_tags_are_not_validated_without_read_mentions(read_text, text):
    documents = read_text(text, format="conll", read_mentions=False)
    assert (get_texts(documents), get_mentions(documents)) == (["a b c"], [])


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_LENGTH", 100)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("a O\nb O\n\n", "c B-X\n", [("c", "X")]),
        ("a O\nb O\n\n", "c PER\n", [("c", "PER")]),
        ("a _\nb _\n\n", "c B-X\n", [("c", "X")]),
        ("a NN B-NP O\nb VB B-VP O\n\n", "c NN B-NP B-X\n", [("c", "X")]),
        ("a O O\nb O O\n\n", "c B-X B-Y\nd I-X O\n", [("c d", "X"), ("c", "Y")]),
        ("a\tO\nb\tO\n\n", "c\tB-X\tB-Y\nd\tI-X\n", [("c d", "X"), ("c", "Y")]),
    ],
)
def test_first_mention_after_the_sample(read_text, start, end, expected):
    documents = read_text(start * 50 + end + "\n" + start * 50)
    assert (len(documents), get_mentions(documents)) == (101, expected)


@pytest.mark.usefixtures("small_blocks")
def test_each_sentence_above_a_late_document_mark_is_a_document(read_text):
    documents = read_text("a O\n\n" * 50 + "-DOCSTART- O\n\n" + "b O\n\n" * 50)
    assert [len(document.sentences) for document in documents] == [1] * 50 + [50]


@pytest.mark.parametrize(
    "template",
    [
        "# newdoc id = {0}\n# a note\nOrla B-PER\nVenn I-PER\n\n# a note\nleft O\n\n",
        "s{0}\nOrla B-PER\nVenn I-PER\nleft O\n\n",
        "{0},Orla,B-PER\n{0},Venn,I-PER\n{0},left,O\n{0},us,O\n",
        "1 Orla B-PER\n2 Venn I-PER\n3 left{0} O\n",
    ],
)
def test_block_boundaries_do_not_change_the_result(read_text, monkeypatch, template):
    text = "".join(map(template.format, range(60)))
    expected = read_text(text)
    assert len(expected) == 60
    for block_length in range(100, 130):
        monkeypatch.setattr(lines, "BLOCK_LENGTH", block_length)
        assert read_text(text) == expected


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("row", ["c d O", "c PER"])
def test_error_in_a_late_block_has_its_line(read_text, row):
    with pytest.raises(CorpusError, match=":151: "):
        read_text("a B-X\nb O\n\n" * 50 + row)


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_LENGTH", 1000)
    peaks = []
    for sentence_count in (500, 500, 3000):
        path = tmp_path / "corpus.conll"
        path.write_bytes(b"".join(b"w%d B-X\nleft O\n\n" % n for n in range(sentence_count)))
        tracemalloc.start()
        assert sum(1 for _ in read_documents(path, ReadOptions())) == sentence_count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
