import pytest

from fofe.errors import CorpusError


@pytest.mark.parametrize("delimiter", ",;\t")
def test_csv_as_a_spreadsheet_saves_it(read_file, delimiter):
    data = '\ufeffid|body|id\r\n007|"a|\r\n""b"""|\r\n\r\n8|c|x|\r\n'.replace("|", delimiter)
    first, second = read_file("a.csv", data, field="body")
    assert first.extra_fields == {"id": "007", "body": f'a{delimiter}\r\n"b"', "fofe_id": ""}
    assert (first.source_location.line, second.source_location.line, second.text) == (2, 5, "c")


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.csv", "ID;Text\n  \n1;Oslo\n", {3: "Oslo"}),
        ("a.csv", "sep=;\nid;text\n1;Oslo\n", {3: "Oslo"}),
        ("a.csv", 'id, text\n1, "Oslo, Norway"\n', {2: "Oslo, Norway"}),
        ("a.csv", "text\nOslo; Paris\n", {2: "Oslo; Paris"}),
        ("a.csv", "text,grade\nWe saw Oslo,O\nAda left,B\n", {2: "We saw Oslo", 3: "Ada left"}),
        ("a.csv", "text,label\nGreat,POS\nBad,NEG\nOk,0\n", {2: "Great", 3: "Bad", 4: "Ok"}),
        ("a.csv", "", {}),
        ("a.tsv", 'id\ttext\n1\t"a\n""b"""\n2\tc', {2: 'a\n"b"', 4: "c"}),
        ("a.tsv", 'id\ttext\n1\t"Hi\n\n2\t"Go" on\r\n3\tc', {2: '"Hi', 4: '"Go" on', 5: "c"}),
        ("a.tsv", 'id\ttext\n1\t"Hi\n2\tOslo\n3\t6 ft 2"\n', {2: '"Hi', 3: "Oslo", 4: '6 ft 2"'}),
        ("a.tsv", 'id\ttext\n1\t"Hi"\n2\t"Go" on\n', {2: '"Hi"', 3: '"Go" on'}),
    ],
)
def test_dialects(read_texts, name, data, expected):
    assert read_texts(name, data) == expected


def test_the_delimiter_option_overrides_detection(read_file):
    [document] = read_file("a.csv", "a,text:text\n1,2:Oslo\n", delimiter=":")
    assert document.text == "Oslo"


def test_a_long_cell_is_read(read_file):
    assert len(read_file("a.csv", "text\n" + "a " * 400_000)[0].text) == 800_000


@pytest.mark.parametrize(("heading", "last_name"), [("", "column_4001"), ("a", "fofe_a_4001")])
def test_blank_and_repeated_headings_are_numbered(read_file, heading, last_name):
    [document] = read_file("a.csv", "text" + f",{heading}" * 4000 + "\nOslo" + "," * 4000)
    assert (len(document.extra_fields), list(document.extra_fields)[-1]) == (4001, last_name)


def test_a_ragged_row_is_rejected(read_texts):
    skipped = []
    assert read_texts("a.csv", "id,text\n1,Oslo, Norway\n2\n3,ok\n", skipped) == {4: "ok"}
    assert skipped[0].content == ["1", "Oslo", " Norway"]
    assert str(skipped[1].error).startswith("a.csv:3: the row has 1 cells")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", 'text\nok\n"open\nlost\n', "a.csv:3: the row's quotes"),
        ("a.tsv", 'text\n"Hi\nOslo\n6 ft 2"\n', "a.tsv:2: .* one cell or several rows"),
        ("a.csv", "id;body\n1;a\n", r"a.csv:1: there is no field 'text', only \['id', 'body"),
        ("a.csv", "text\nOslo\n".encode("utf-16"), "a.csv:1: this is not utf-8"),
    ],
)
def test_errors_that_affect_the_whole_file_are_never_skipped(read_file, name, data, message):
    with pytest.raises(CorpusError, match=message):
        read_file(name, data, [], field="text")
