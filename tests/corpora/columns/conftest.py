import pytest

from fofe.corpora.reading import read_corpus


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, **options):
        path = tmp_path / "corpus.txt"
        path.write_bytes(text.encode())
        return read_corpus(path, **options)

    return read_text
