import doctest
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

PAGE = Path(__file__).parents[1] / "docs" / "how-fofe-works.md"
NAMES = sorted(set(re.findall(r"`(fofe(?:\.\w+)+)`", PAGE.read_text(encoding="utf-8"))))


def test_the_examples_give_what_the_page_shows(monkeypatch):
    monkeypatch.chdir(PAGE.parents[1])
    failed, attempted = doctest.testfile(
        str(PAGE), module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8"
    )
    assert attempted and not failed


@pytest.mark.parametrize("name", NAMES)
def test_the_code_that_the_page_names_exists(name):
    assert resolve_name(name).__name__.endswith(name.rpartition(".")[2])
