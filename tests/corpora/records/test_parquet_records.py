import datetime
import decimal
import gzip

import pytest

from fofe.errors import CorpusError

arrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

TIME = "1970-01-01 00:00:00.000000001"


def make_parquet(columns, **options):
    stream = arrow.BufferOutputStream()
    parquet.write_table(arrow.table(columns), stream, **options)
    return stream.getvalue().to_pybytes()


@pytest.mark.parametrize(
    ("value", "value_type", "expected"),
    [
        (2**62 + 1, None, 2**62 + 1),
        (True, None, True),
        (decimal.Decimal("1.10"), None, "1.10"),
        (1, arrow.timestamp("ns"), TIME),
        ([1, None], arrow.list_(arrow.timestamp("ns")), [TIME, None]),
        ([1], arrow.list_(arrow.timestamp("ns"), 1), [TIME]),
        ({"a": 1}, arrow.struct({"a": arrow.timestamp("ns")}), {"a": TIME}),
        ([("a", 1)], arrow.map_(arrow.string(), arrow.timestamp("ns")), [["a", TIME]]),
        (90, arrow.duration("s"), "PT90S"),
        ([90], arrow.list_(arrow.duration("ms")), ["PT0.090S"]),
        ("a", arrow.dictionary(arrow.int8(), arrow.string()), "a"),
        (
            {"day": datetime.date(2020, 1, 2), "raw": b"\xff", "x": [float("nan")]},
            None,
            {"day": "2020-01-02", "raw": "/w==", "x": [None]},
        ),
    ],
)
def test_values_become_json(read_file, value, value_type, expected):
    data = make_parquet({"text": ["Oslo", None], "v": arrow.array([value, None], value_type)})
    first, second = read_file("a.parquet", data)
    assert first.extra_fields == {"text": "Oslo", "v": expected}
    assert (second.extra_fields, second.source_location.line) == ({"text": None, "v": None}, 2)


def test_a_spark_timestamp_keeps_its_date(read_file):
    columns = {"text": ["a"], "v": [datetime.datetime(9999, 12, 31)]}
    [document] = read_file("a", make_parquet(columns, use_deprecated_int96_timestamps=True))
    assert document.extra_fields["v"].startswith("9999-12-31 00:00:00")


def test_a_partition_column_is_kept(read_file):
    read_file("ds/lang=fr/x.parquet", make_parquet({"text": ["a"]}))
    assert read_file("ds")[0].extra_fields == {"text": "a", "lang": "fr"}


@pytest.mark.parametrize(
    "column",
    [
        arrow.array([b"Oslo"]),
        arrow.array([b"Oslo"], arrow.binary(4)),
        arrow.array([b"Oslo"]).dictionary_encode(),
    ],
)
def test_bytes_are_not_text(read_file, column):
    with pytest.raises(CorpusError, match="contains bytes"):
        read_file("a.parquet", make_parquet({"text": column}))


def test_invalid_utf8_affects_only_its_row(read_texts):
    skipped = []
    column = arrow.array([b"a", b"\xff", b"c"]).view(arrow.string())
    assert read_texts("a.parquet", make_parquet({"text": column}), skipped) == {1: "a", 3: "c"}
    assert [record.location.line for record in skipped] == [2]


def test_a_compressed_file(read_texts):
    assert read_texts("a.parquet.gz", gzip.compress(make_parquet({"text": ["a"]}))) == {1: "a"}


def test_a_truncated_file(read_file):
    with pytest.raises(CorpusError, match="cannot read this as Parquet"):
        read_file("a.parquet", make_parquet({"text": ["a"]})[:-20])


def test_times_are_not_text(read_file):
    with pytest.raises(CorpusError, match="contains timestamp"):
        read_file("a.parquet", make_parquet({"text": arrow.array([1], arrow.timestamp("ms"))}))
