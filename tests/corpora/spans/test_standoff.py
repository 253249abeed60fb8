import io

import pytest

from fofe.corpora.document import Document, Mention
from fofe.corpora.options import ReadOptions
from fofe.corpora.reading import read_corpus
from fofe.corpora.spans import brat, tac
from fofe.corpora.text.tokens import split_sentences
from fofe.corpora.writing import write_corpus
from fofe.errors import CorpusError, FofeError
from fofe.storage.files import protect_outputs

DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
FORUM = """<doc id="DF_1"><headline>🎉 Kelderby</headline>
<post id="p1" author="tavi>7" datetime="2015-01-01">
<quote orig_author="fern">Ask <quote>Mirel</quote> in Oslo.</quote>
The Bank of
Port Ansel<img src="a.png"/>hired a clerk from Q&amp;A.
</post></doc>
"""


def get_names(documents):
    return [(mention.text, mention.label) for each in documents for mention in each.mentions]


def read_source(path):
    return read_corpus(path, format="tac", read_mentions=False)[0]


def make_row(text, label="ORG", mention_type="NAM", shift=0):
    start = FORUM.index(text) + shift
    position = f"DF_1:{start}-{start + len(text) - 1}"
    return "\t".join(
        ["LDC", "M1", text.replace("\n", " "), position, "NIL1", label, mention_type, "1.0"]
    )


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "eng" / "DF_1.df.xml"
    path.parent.mkdir()
    path.write_bytes((DECLARATION + FORUM).encode())
    return path


@pytest.fixture
def read_table(tmp_path, source):
    def read_table(*rows, **options):
        (tmp_path / "gold.tab").write_bytes("\r\n".join(rows).encode())
        return read_corpus(tmp_path / "gold.tab", **{"source": tmp_path} | options)

    return read_table


@pytest.fixture
def write_brat(tmp_path):
    def write_brat(*rows):
        (tmp_path / "news.txt").write_bytes("🎉 Orla\r\nVenn left Kelderby.".encode())
        (tmp_path / "news.ann").write_bytes("\r\n".join(rows).encode())
        return tmp_path / "news.ann"

    return write_brat


def test_tac_gives_named_nominal_nested_and_author_mentions(read_table, source, tmp_path):
    documents = read_table(
        make_row("clerk", "PER", "NOM"),
        make_row("Port Ansel", "GPE"),
        make_row("Bank of\nPort Ansel"),
        make_row("Q&amp;A"),
        make_row("tavi>7", "PER"),
    )
    assert get_names(documents) == [
        ("tavi>7", "PER.NAM"),
        ("Bank of\nPort Ansel", "ORG.NAM"),
        ("Port Ansel", "GPE.NAM"),
        ("clerk", "PER.NOM"),
        ("Q&amp;A", "ORG.NAM"),
    ]
    assert documents[0].text == read_source(source).text
    write_corpus(documents, tmp_path / "out", "tac")
    assert read_corpus(tmp_path / "out", source=tmp_path) == documents


def test_blanked_markup_keeps_offsets_and_separates_sentences(source):
    document = read_source(source)
    assert document.id == "DF_1"
    assert all(new == old or new.isspace() for new, old in zip(document.text, FORUM, strict=True))
    sentences = ["".join(words) for words in split_sentences(document.text)]
    assert sentences == ["🎉Kelderby", "tavi>7", "TheBankofPortAnsel", "hiredaclerkfromQ&amp;A."]


def test_tac_rows_in_quotes_or_markup_are_counted(read_table, get_warnings):
    documents = read_table(make_row("Oslo"), make_row('tavi>7" date', "PER"))
    assert get_names(documents) == [("tavi>7", "PER.NAM")]
    assert "gold.tab:1: skipped" in get_warnings()[0] and "gold.tab:2: blanked" in get_warnings()[1]


@pytest.mark.parametrize(
    ("bad_row", "message"),
    [
        (make_row("clerk", shift=1), "offsets"),
        (make_row("clerk", mention_type="PRO"), "NAM or NOM"),
        (make_row("clerk").replace("DF_1", "../DF_1"), "0 XML files"),
        (make_row("clerk").replace("DF_1:", "DF_1:" + "9" * 5000), "no TAC row"),
    ],
    ids=range(4),
)
@pytest.mark.filterwarnings("ignore::fofe.errors.CorpusWarning")
def test_bad_tac_rows_are_rejected_or_skipped(read_table, bad_row, message):
    with pytest.raises(CorpusError, match=f"gold.tab:2: .*{message}"):
        read_table(make_row("Kelderby"), bad_row)
    assert len(get_names(read_table(make_row("Kelderby"), bad_row, skip_bad_rows=True))) == 1


def test_a_heading_does_not_hide_a_tac_table(read_table):
    with pytest.raises(CorpusError, match="tab:1: this is no TAC row"):
        read_table("Gold mentions", make_row("clerk"))


def test_a_tac_table_needs_its_source(read_table):
    with pytest.raises(CorpusError, match="directory with source"):
        read_table(make_row("clerk"), source=None)


def test_deep_quotes_are_blanked_and_unpaired_ones_rejected(source):
    source.write_text("<quote>a" * 50_000 + "</quote>" * 50_000 + "Oslo")
    assert read_source(source).text.strip() == "Oslo"
    for xml in ["<doc>\n<quote>", "<doc>\n</quote>"]:
        source.write_text(xml)
        with pytest.raises(CorpusError, match="xml:2: this quote"):
            read_source(source)


def test_a_tac_row_has_inclusive_offsets_and_needs_an_id():
    stream, mentions = io.StringIO(), [Mention(0, 4, "LOC", "Oslo", 0.5)]
    tac.write([Document("Oslo", mentions, id="D")], stream)
    assert stream.getvalue() == "fofe\tD_1\tOslo\tD:0-3\tNIL00001\tLOC\tNAM\t0.5000\tN\tN\tN\n"
    with pytest.raises(CorpusError, match="no id"):
        tac.write([Document("Oslo", mentions)], stream)


def test_brat_reads_mentions_and_ignores_other_annotations(write_brat, tmp_path, get_warnings):
    file = write_brat(
        "T2\tLOC 18 26\tKelderby", "R1\tLeft Arg1:T1 Arg2:T2", "T1\tPER 2 6;8 12\tOrla Venn"
    )
    assert get_names(read_corpus(file)) == [("Orla\r\nVenn", "PER"), ("Kelderby", "LOC")]
    (tmp_path / "unread.txt").write_text("Tavi")
    assert read_corpus(tmp_path) == read_corpus(file)
    assert "unread.txt: skipped" in get_warnings()[0]


@pytest.mark.parametrize(
    ("bad_row", "message"),
    [
        ("T1\tLOC 17 25\tKelderby", "CRLF"),
        ("T1\tPER 2 6;18 26\tOrla Kelderby", "discontinuous"),
        ("T1\tPER two six\tOrla", "no brat annotation"),
    ],
)
def test_bad_brat_rows_are_rejected(write_brat, bad_row, message):
    with pytest.raises(CorpusError, match=f"news.ann:2: .*{message}"):
        read_corpus(write_brat("#1\tAnnotatorNotes T1\tSure?", bad_row))


@pytest.mark.filterwarnings("ignore::fofe.errors.CorpusWarning")
def test_brat_needs_both_files(write_brat, tmp_path):
    (tmp_path / "other.txt").write_bytes(b"Oslo")
    with pytest.raises(CorpusError, match=r"no \.ann file"):
        list(brat.read(tmp_path, ReadOptions()))
    write_brat().with_suffix(".txt").unlink()
    with pytest.raises(CorpusError, match="its text is missing"):
        read_corpus(tmp_path)


def test_tac_cells_are_no_formulas_and_read_back(tmp_path):
    (tmp_path / "=2+2.xml").write_bytes(b"@tavi")
    corpus = [Document("@tavi", [Mention(0, 5, "PER.NAM", "@tavi")], id="=2+2")]
    write_corpus(corpus, tmp_path / "run.tab", "tac")
    cells = (tmp_path / "run.tab").read_text("utf-8").split("\t")
    assert cells[1:4] == ["'=2+2_1", "'@tavi", "'=2+2:0-4"]
    assert read_corpus(tmp_path / "run.tab", source=tmp_path) == corpus


def test_texts_that_only_the_reader_opens_are_protected(write_brat, read_table, source):
    file = write_brat()
    with protect_outputs(file.with_suffix(".txt"), source):
        with pytest.raises(FofeError, match="also an input"):
            read_corpus(file)
        with pytest.raises(FofeError, match="also an input"):
            read_table(make_row("clerk"), skip_bad_rows=True)


def test_linked_directories_are_read(write_brat, read_table, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    (root / "link").symlink_to(write_brat("T1\tLOC 18 26\tKelderby").parent)
    assert get_names(read_corpus(root)) == [("Kelderby", "LOC")]
    assert get_names(read_table(make_row("clerk"), source=root)) == [("clerk", "ORG.NAM")]


@pytest.mark.parametrize(("offsets", "text"), [("1 5", "\ufeffOslo."), ("0 4", "Oslo.")])
def test_brat_offsets_may_count_a_byte_order_mark(tmp_path, offsets, text):
    (tmp_path / "a.txt").write_bytes("\ufeffOslo.".encode())
    (tmp_path / "a.ann").write_bytes(f"T1\tLOC {offsets}\tOslo".encode())
    assert get_names(read_corpus(tmp_path)) == [("Oslo", "LOC")]
    for read_mentions in (True, False):
        assert read_corpus(tmp_path, read_mentions=read_mentions)[0].text == text


def test_brat_takes_the_offsets_option(write_brat):
    file = write_brat("T1\tLOC 21 29\tKelderby")
    assert get_names(read_corpus(file, offsets="utf-8")) == [("Kelderby", "LOC")]


def test_pubtator_ignores_relations_and_rejects_foreign_rows(read_records):
    lines = ["7|t|A cough.", '7|a|In "marsh" fever.', "7\t12\t25\t marsh  fever\tDisease\tX1"]
    [document] = read_records(*lines, "7\tCID\tX2\tX1")
    assert (document.id, document.text) == ("7", 'A cough. In "marsh" fever.')
    assert get_names([document]) == [('"marsh" fever', "Disease")]
    with pytest.raises(CorpusError, match="corpus:4: this is no PubTator row"):
        read_records(*lines, "8\t2\t7\tcough\tDisease")
