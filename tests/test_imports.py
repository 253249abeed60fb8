"""Imports run one way, in the order of docs/architecture.md."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE_PATHS = sorted(
    path
    for directory in ("fofe", "nn", "corpora", "cli")
    for path in ROOT.glob(f"{directory}/**/*.py")
)
# A module may import from its own layer and from earlier ones. The longest prefix decides.
LAYERS = [
    "errors jit storage settings data",
    "nn",
    "corpora.document corpora.lines corpora.labels corpora.json_values corpora.options "
    "corpora.skipped_records corpora.escaping corpora.format_spec corpora.unicode_tables "
    "corpora.delimiters corpora.file_finder corpora.sampling",
    "corpora.markup",
    "corpora.text",
    "corpora.columns",
    "corpora.spans",
    "corpora.records",
    "corpora",
    "encoding",
    "fragments",
    "decoding",
    "vectors",
    "models",
    "tagging",
    "evaluation",
    "training",
    "views",
    "jobs",
    "cli",
]
RANKS = {f"fofe.{name}": rank for rank, layer in enumerate(LAYERS) for name in layer.split()}
# A notebook asks the mentions themselves for their HTML.
EXCEPTIONS = {("fofe.tagging.mentions", "fofe.views.html.highlight")}


def get_module_name(path):
    parts = [part for part in path.relative_to(ROOT).with_suffix("").parts if part != "__init__"]
    return ".".join(parts if parts[0] == "fofe" else ["fofe", *parts])


def get_rank(name):
    return RANKS[max((prefix for prefix in RANKS if f"{name}.".startswith(f"{prefix}.")), key=len)]


def find_imported_names(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def find_violations(module, source):
    return [
        name
        for name in find_imported_names(source)
        if name.startswith("fofe.")
        and (module, name) not in EXCEPTIONS
        and (
            get_rank(name) > get_rank(module)
            or (module.startswith("fofe.corpora") and name.startswith("fofe.nn"))
        )
    ]


def test_every_module_imports_only_from_its_own_or_earlier_layers():
    violations = {
        module: names
        for path in SOURCE_PATHS
        if (module := get_module_name(path)) != "fofe"  # The public API exports from any layer.
        and (names := find_violations(module, path.read_text(encoding="utf-8")))
    }
    assert violations == {}


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("fofe.models.file", "def load():\n    from fofe.training import run"),
        ("fofe.corpora.text.words", "import fofe.nn"),
        ("fofe.corpora.columns.reader", "from fofe.corpora.reading import read_corpus"),
    ],
)
def test_an_import_against_the_order_is_detected(module, source):
    assert len(find_violations(module, source)) == 1


def test_the_package_is_complete_when_imported_from_the_source_tree():
    code = "import fofe.cli, fofe.corpora.document as module; print(module.__file__)"
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, encoding="utf-8")
    assert Path(output.strip()).samefile(ROOT / "corpora" / "document.py")
