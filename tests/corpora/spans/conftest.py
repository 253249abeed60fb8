import json

import pytest

from fofe.corpora.reading import read_corpus


@pytest.fixture
def read_records(tmp_path):
    """Read records, or lines given as strings, from a file without an extension."""

    def read_records(*records, name="corpus", **options):
        lines = [each if isinstance(each, str) else json.dumps(each) for each in records]
        (tmp_path / name).write_bytes("\n".join(lines).encode())
        return read_corpus(tmp_path / name, **options)

    return read_records


@pytest.fixture
def get_warnings(recwarn):
    return lambda: [str(warning.message) for warning in recwarn]
