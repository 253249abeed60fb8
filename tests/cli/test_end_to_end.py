"""Nested mentions and TAC tables through every command, with a real model."""

import json
import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from fofe.cli.main import main
from fofe.corpora.reading import read_corpus

LOCATIONS = ["Kelderby", "Brindlemoor", "Vantry", "Osk"]
PEOPLE = ["Orla", "Tavi", "Rusk", "Imre"]
FAST_TRAINING_FLAGS = ["--vectors", "none", "--device", "cpu", "--min-steps", "150"]


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_cli(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def mentions(path, **options):
    return [[span[:4] for span in each.mentions] for each in read_corpus(path, **options)]


def test_nested_mentions_are_learnt_found_scored_and_written():
    Path("gold.tsv").write_text(
        "".join(
            f"{person} B-PER O\nleft O O\nBank B-ORG O\nof I-ORG O\n"
            f"{location} I-ORG B-LOC\n. O O\n\n"
            for person in PEOPLE
            for location in LOCATIONS
        )
    )
    run_cli("train", "gold.tsv", "-o", "model.fofe", *FAST_TRAINING_FLAGS)
    report = json.loads(run_cli("eval", "model.fofe", "gold.tsv", "--json"))
    assert (report["f1"], report["gold"]) == (100, 48)
    assert (
        json.loads(run_cli("eval", "model.fofe", "gold.tsv", "--json", "--flat"))["correct"] == 32
    )
    for row in report["thresholds"]:
        alone = run_cli(
            "eval", "model.fofe", "gold.tsv", "--json", f"--threshold={row['threshold']}"
        )
        assert json.loads(alone)["f1"] == row["f1"]

    tag = ["tag", "gold.tsv", "--format", "conll", "-m", "model.fofe"]
    for format in ("jsonl", "layers"):
        run_cli(*tag, "--to", format, "-o", "tagged")
        assert mentions("tagged") == mentions("gold.tsv")
    assert "cannot represent nested mentions" in run_cli(*tag, "--to", "conll", status=1)


def write_tac_set(name, documents):
    """Write forum threads with authors, quotes, and named, nominal and nested mentions."""
    choose = random.Random(name).choice
    Path(name, "source").mkdir(parents=True)
    rows = []
    for number in range(documents):
        author, location, document_id = f"moss{number}", choose(LOCATIONS), f"ENG_DF_{number:03}"
        xml = (
            f'<doc id="{document_id}">\n<post id="p1" author="{author}">\n'
            f'<quote orig_author="fern">\nThe Bank of Nowhere hired a cook.\n</quote>\n'
            f"The Bank of\n{location} hired a clerk.\n</post>\n</doc>\n"
        )
        Path(name, "source", f"{document_id}.df.xml").write_text(
            f'<?xml version="1.0" encoding="utf-8"?>\n{xml}', newline=""
        )
        for text, label in (
            (author, "PER\tNAM"),
            (f"Bank of\n{location}", "ORG\tNAM"),
            (location, "GPE\tNAM"),
            ("clerk", "PER\tNOM"),
        ):
            position = f"{document_id}:{xml.index(text)}-{xml.index(text) + len(text) - 1}"
            quoted = text.replace("\n", " ")
            rows.append(f"gold\tm{len(rows)}\t{quoted}\t{position}\tNIL1\t{label}\t1.0\tN\tN\tN\n")
    Path(f"{name}.tab").write_text("".join(rows))


def test_the_tac_commands_of_the_manual():
    write_tac_set("train", 30)
    write_tac_set("eval", 5)
    run_cli(
        "convert", "train.tab", "--source", "train/source", "--to", "jsonl", "-o", "train.jsonl"
    )
    run_cli("train", "train.jsonl", "-o", "tac.fofe", *FAST_TRAINING_FLAGS)
    report = json.loads(
        run_cli("eval", "tac.fofe", "eval.tab", "--source", "eval/source", "--json")
    )
    assert (report["f1"], report["gold"]) == (100, 20)
    run_cli(
        "tag", "eval/source", "--format", "tac", "-m", "tac.fofe", "--to", "tac", "-o", "run.tab"
    )
    assert mentions("run.tab", source="eval/source") == mentions("eval.tab", source="eval/source")
