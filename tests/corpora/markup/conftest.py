from itertools import pairwise

import pytest

import fofe
from fofe.corpora.document import Document
from fofe.corpora.text.token_batch import make_token_batch


@pytest.fixture(scope="session")
def get_sentences():
    """Return a function from a text to the sentences that a model reads, as spaced tokens."""

    def get_sentences(text, markup_type=None):
        batch = make_token_batch([Document(text, markup_type=markup_type)])
        return [
            " ".join(batch.get_word(token) for token in range(start, end))
            for start, end in pairwise(batch.sentence_offsets)
        ]

    return get_sentences


@pytest.fixture(scope="session")
def bundled_recognizer():
    return fofe.load()
