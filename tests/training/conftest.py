import pytest

from fofe import Document, Mention


@pytest.fixture(scope="session")
def make_document():
    """Return a function that joins plain strings and (name, label) pairs into a document."""

    def join_parts(*parts):
        text, mentions = "", []
        for part in parts:
            if isinstance(part, tuple):
                mentions.append(Mention(len(text), len(text) + len(part[0]), part[1], part[0]))
            text += part if isinstance(part, str) else part[0]
        return Document(text, mentions)

    return join_parts
