import pytest

from fofe.errors import CorpusError, CorpusWarning
from fofe.tagging.matchers.gazetteer_reader import load_gazetteers, read_gazetteer


@pytest.fixture
def read_text(tmp_path):
    def read(text):
        (path := tmp_path / "names.csv").write_bytes(text.encode())
        return read_gazetteer(path, labels=["PER", "LOC"])

    return read


@pytest.mark.parametrize(
    "text",
    [
        "Oslo\tLOC\nQuillon, Inc.\tORG",
        "Quillon, Inc.;ORG\nOslo;LOC\nOslo;LOC",
        '\ufeffName,Label\r\n\r\nOslo, LOC\r\n,\r\n"Quillon, Inc.",ORG,\r\n',
        "name;entity_type\nOslo;LOC\nQuillon, Inc. ;ORG\n",
        'id,name,type,notes\n1,Oslo,LOC,capital\n2,"Quillon, Inc.",ORG\n',
        "sep=;\n# Cities, then companies\nOslo;LOC\nQuillon, Inc.;ORG\n",
        "label\tpattern\nLOC\tOslo\nORG\tQuillon, Inc.\n",
        "id;site_name;label\n1;Oslo;LOC\n2;Quillon, Inc.;ORG\n",
        "siteId;city;siteName;Class Name\n1;x;Oslo;LOC\n2;y;Quillon, Inc.;ORG\n",
        ";site;label\n0;Oslo;LOC\n1;Quillon, Inc.;ORG\n",
        "TYPE;SITE\nLOC;Oslo\nORG;Quillon, Inc.\n",
        "site;label;notes\nOslo;LOC;capital\nQuillon, Inc.;ORG;\n",
    ],
)
def test_common_layouts(read_text, text):
    assert read_text(text) == {"Oslo": "LOC", "Quillon, Inc.": "ORG"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Tiny" Tavi\tPER', {'"Tiny" Tavi': "PER"}),
        ("PER,LOC", {"PER": "LOC"}),
        ("Text,ORG\nType A,BLOOD_TYPE", {"Text": "ORG", "Type A": "BLOOD_TYPE"}),
        ("Type A,BLOOD_TYPE", {"Type A": "BLOOD_TYPE"}),
        ("sedan,class\ncoupe,class", {"sedan": "class", "coupe": "class"}),
        ("name,label\naspirin,17", {"aspirin": "17"}),
        ("747,AIRCRAFT", {"747": "AIRCRAFT"}),
    ],
)
def test_unusual_entries(read_text, text, expected):
    assert read_text(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Oslo,LOC\n\nBergen\n", ":3: expected a name and a label"),
        ("Oslo,LOC\nQuillon, Inc.,ORG\n", ":2: .*quote a name"),
        ("1,aspirin,DRUG\n", ":1: .*Extra columns need a header"),
        ("LOC,Oslo\nDRUG,aspirin\n", ":1: the labels seem to come before"),
        ("Drug,aspirin\nDrug,ibuprofen\n", ":1: the labels seem to come before"),
        ("name,id\naspirin,17\n", ":1: the header 'name,id' has no label column"),
        ("drug,id\naspirin,17\n", ":1: .*no label column"),
        ("id,name\n17,aspirin\n", ":1: .*no label column"),
        ("id,label\nQ1,aspirin\n", ":1: .*does not identify the name column"),
        ("first_name,last_name,label\nAda,Venn,PER\n", ":1: .*does not identify the name"),
        ("aspirin,17\nibuprofen,18\n", ":1: .*identifiers"),
        ("1,aspirin\n2,ibuprofen\n", ":1: .*row numbers"),
        ("Jordan,LOC\nOslo,LOC\nJordan,PER\n", ":3: .*'Jordan' has two labels"),
        ('{"label": "LOC", "pattern": "Oslo"}', ":1: .*JSON"),
        ("name,label\n", ":1: the gazetteer has no names"),
        ("", ":1: the gazetteer has no names"),
    ],
)
def test_errors_give_the_line_and_cause(read_text, text, message):
    with pytest.raises(CorpusError, match=message):
        read_text(text)


def test_upper_case_names_with_lower_case_labels_are_read_with_a_warning(read_text):
    with pytest.warns(CorpusWarning, match="upper case"):
        assert read_text("IBM,company\nUN,agency") == {"IBM": "company", "UN": "agency"}


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"Oslo": "loc"}, "'loc' differs from 'LOC'"),
        ({"a": "X", "b": "X."}, "'X.' differs from 'X'"),
    ],
)
def test_labels_that_differ_only_in_form_cause_a_warning(entries, message):
    with pytest.warns(CorpusWarning, match=message):
        assert load_gazetteers(entries, "utf-8", ["LOC"]) == entries


def test_a_header_in_another_language_is_not_read_as_an_entry(tmp_path):
    path = tmp_path / "names.csv"
    path.write_text("Substanz,Klasse\naspirin,DRUG\nibuprofen,DRUG\n", encoding="utf-8")
    with pytest.raises(ValueError, match=r"names\.csv:1: the header"):
        load_gazetteers(path, "utf-8", ())
