from pathlib import Path

import pytest

from fofe.corpora.options import ReadOptions
from fofe.corpora.reading import read_documents


@pytest.fixture
def read_file(tmp_path, monkeypatch):
    """Read a file as `fofe tag` does. With `skipped`, invalid records are appended to that list."""
    monkeypatch.chdir(tmp_path)

    def read(name, data=None, skipped=None, **options):
        if data is not None:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
        if skipped is not None:
            options |= {"skip_bad_rows": True, "on_skipped_record": skipped.append}
        return list(read_documents(name, ReadOptions(read_mentions=False, **options)))

    return read


@pytest.fixture
def read_texts(read_file):
    """Return each document's text by its line number."""

    def read(*arguments, **options):
        documents = read_file(*arguments, **options)
        return {document.source_location.line: document.text for document in documents}

    return read
