import json

import pytest
from click.testing import CliRunner

from fofe.cli.main import main


def run_inspect(*arguments, stdin=None):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)], input=stdin).stdout


def get_summary(*arguments, stdin=None):
    return json.loads(run_inspect(*arguments, "--json", stdin=stdin))


def test_counts_types_lengths_and_nesting(cases):
    summary = get_summary(cases / "corpus/nested_two_layers.tsv")
    assert [summary[key] for key in ("documents", "sentences", "tokens", "mentions")] == [
        1,
        1,
        8,
        4,
    ]
    assert summary["types"] == {"LOC": 2, "ORG": 1, "PER": 1}
    assert summary["mention_lengths"] == {"1": 1, "2": 2, "3": 1}
    assert (summary["nested_mentions"], summary["crossing_mentions"]) == (2, 0)


def test_raw_text_is_tokenised(cases):
    summary = get_summary(cases / "corpus/nested_overlapping.jsonl")
    assert (summary["nested_mentions"], summary["crossing_mentions"], summary["sentences"]) == (
        1,
        1,
        1,
    )


@pytest.mark.parametrize(
    ("tags", "lines"),
    [
        ("B-X I-X O B-X O I-X", [6]),
        ("I-X I-X B-X O I-X", []),
        ("I-X O I-X O B-X", [5]),
        ("S-X B-X E-X B-X I-X O", [5]),
        ("X X O Y", []),
    ],
)
def test_ill_formed_tags(tags, lines):
    summary = get_summary("-", stdin="".join(f"w {tag}\n" for tag in tags.split()))
    assert summary["ill_formed_tags"] == len(lines)
    assert [int(example.split(":")[1]) for example in summary["examples"]] == lines


@pytest.mark.parametrize(("length", "unmatchable"), [(64, 0), (65, 1)])
def test_mentions_longer_than_any_fragment(length, unmatchable):
    assert get_summary("-", stdin="w I-X\n" * length)["unmatchable_mentions"] == unmatchable


def test_sentences_shared_between_files(tmp_path):
    (tmp_path / "train").write_bytes(b"a O\nb O\n\nc O\n")
    (tmp_path / "test").write_bytes(b"a O\nb B-X\n\nd O\n")
    paths = tmp_path / "train", tmp_path / "test"
    summary = get_summary(*paths)
    assert (summary["sentences"], summary["shared_sentences"][0]["sentences"]) == (4, 1)
    assert "1 sentences of" in run_inspect(*paths)


def test_escape_codes_in_a_type_are_escaped():
    assert r"X\x1b[31m" in run_inspect("-", stdin="a B-X\x1b[31m\n")


def test_the_format_and_the_reason_are_reported():
    record = '{"text": "a", "spans": []}'
    [file] = get_summary("-", stdin=record)["files"]
    assert file["format"] == "jsonl"
    assert file["format_reason"].startswith("The first line is a JSON record.")
    assert "read as json. It was requested." in run_inspect("-", "--format", "json", stdin=record)


@pytest.mark.parametrize(("file_count", "pair_count"), [(4, 6), (30, 29)])
def test_pairs_of_many_files_grow_linearly(tmp_path, file_count, pair_count):
    paths = [tmp_path / str(number) for number in range(file_count)]
    for path in paths:
        path.write_bytes(b"a O\n\na O\n")
    counts = [pair["sentences"] for pair in get_summary(*paths)["shared_sentences"]]
    assert counts == [2] * pair_count
