import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fofe

ROOT = Path(__file__).parents[1]
# Each line that ends in a comment must get that mypy error, and no other line any.
PROGRAM = """\
from typing import assert_type

import fofe

recognizer = fofe.load(threshold=0.5, gazetteer=["a.csv", {"Oslo": "LOC"}], markup="html")
mentions: fofe.Mentions = recognizer.with_options(labels=["LOC"])("Oslo")
assert_type(max(mentions, key=lambda mention: mention.score).score, float)
assert_type(next(recognizer.pipe(["Oslo"], batch_size=1))[0].visible_text, str)
assert_type(fofe.__version__, str)
gold: list[fofe.Mention] = [fofe.Mention(0, 4, "LOC", "Oslo")]
documents = [fofe.Document("Oslo", gold), fofe.Document("Oslo", mentions)]
assert_type(fofe.evaluate(fofe.train(documents, epochs=3), "a", encoding="utf-8").f1, float)
assert_type(fofe.tokenize(fofe.read_corpus("a", format="conll")[0].text)[0].start, int)
fofe.laod()  # attr-defined
mentions[0].lable  # attr-defined
fofe.load(treshold=0.5)  # call-arg
recognizer.with_options(treshold=0.5)  # call-arg
fofe.train("a", epohcs=3)  # call-arg
fofe.evaluate(recognizer, "a", encodign="utf-8")  # call-arg
fofe.read_corpus("a", encodign="utf-8")  # call-arg
fofe.load(gazetteer={"Oslo": None})  # dict-item
"""


def test_every_public_name_resolves():
    assert all(getattr(fofe, name) for name in fofe.__all__)
    assert isinstance(fofe.load()("Oslo"), fofe.Mentions)
    assert not hasattr(fofe, "laod")


def test_mypy_checks_a_program_against_the_installed_layout(tmp_path):
    pytest.importorskip("mypy")
    site_directory = tmp_path / "site"
    ignore = shutil.ignore_patterns("*.fofe", "__pycache__")
    shutil.copytree(ROOT / "fofe", site_directory / "fofe", ignore=ignore)
    for package in ("nn", "corpora", "cli"):
        shutil.copytree(ROOT / package, site_directory / "fofe" / package, ignore=ignore)
    (tmp_path / "program.py").write_text(PROGRAM, encoding="utf-8")
    output = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "program.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site_directory), "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    ).stdout
    errors = re.findall(r"(?m)^program.py:(\d+): error: .*\[([\w-]+)\]$", output)
    lines = enumerate(PROGRAM.splitlines(), 1)
    expected = [(str(number), line.partition("# ")[2]) for number, line in lines if "# " in line]
    assert errors == expected, output
