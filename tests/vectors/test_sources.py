import json
import os
import re
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
from huggingface_hub.errors import EntryNotFoundError
from safetensors.numpy import save_file

from fofe.errors import VectorsError
from fofe.storage.files import get_cache_directory
from fofe.vectors.sources import load_table, read_source
from fofe.vectors.summary import summarise_source

MATRIX = np.random.default_rng(0).normal(size=(8, 4)).astype(np.float32)
PIECES = ["[UNK]", "[unused1]", "A", "play", "##ing", "##s"]
WORDPIECE = {
    "added_tokens": [{"id": 5, "special": True}],
    "model": {"continuing_subword_prefix": "##", "vocab": {x: i for i, x in enumerate(PIECES)}},
}


def get_words(table):
    return table.words.tobytes().decode().split("\0")[:-1]


@pytest.fixture
def glove(tmp_path):
    (tmp_path / "glove.txt").write_text("a 1 2\nb 3 5\n")
    return tmp_path / "glove.txt"


def test_the_second_load_comes_from_the_cache(glove, monkeypatch):
    first = load_table(str(glove))
    monkeypatch.delattr("fofe.vectors.sources.read_source")
    second = load_table(str(glove))
    assert first.name == second.name == "glove.txt"
    np.testing.assert_array_equal(first.decode(first.rows), second.decode(second.rows))


def test_a_change_of_size_or_time_replaces_the_cached_table(glove):
    load_table(str(glove))
    for text in ("aa 1 2\nb 3 5\n", "cc 1 2\nb 3 5\n"):
        glove.write_text(text)
        os.utime(glove, (0, ord(text[0])))
        assert get_words(load_table(str(glove))) == [text[:2], "b"]
    assert len(list(get_cache_directory("vectors").iterdir())) == 1


@pytest.mark.parametrize(
    "corrupt", [lambda x: b"", lambda x: x[:-1], lambda x: x.replace(b"table", b"chair")]
)
def test_a_corrupt_cache_is_rebuilt(glove, corrupt):
    load_table(str(glove))
    [entry] = get_cache_directory("vectors").iterdir()
    content = entry.read_bytes()
    entry.write_bytes(corrupt(content))
    assert get_words(load_table(str(glove))) == ["a", "b"]
    assert entry.read_bytes() == content


def test_an_unwritable_cache_is_ignored(glove, monkeypatch):
    monkeypatch.setenv("FOFE_CACHE", str(glove / "below a file"))
    assert get_words(load_table(str(glove))) == ["a", "b"]


@pytest.fixture
def spacy_package(tmp_path):
    vocab = pytest.importorskip("spacy").vocab.Vocab()
    vocab.vectors = type(vocab.vectors)(strings=vocab.strings, data=MATRIX[:3])
    # "agent" is one of spaCy's symbols, so its key is no hash.
    for word, row in [("agent", 1), ("the", 0), ("teh", 0), ("färja", 2)]:
        vocab.vectors.add(vocab.strings.add(word), row=row)
    (tmp_path / "xx_md" / "xx_md-1.0").mkdir(parents=True)
    vocab.to_disk(tmp_path / "xx_md" / "xx_md-1.0" / "vocab")
    return tmp_path / "xx_md"


@pytest.mark.parametrize("inner", ["", "xx_md-1.0"])
def test_a_spacy_directory_gives_frequent_words_first(spacy_package, inner):
    table = load_table(str(spacy_package / inner))
    assert get_words(table) == ["the", "agent", "färja", "teh"]
    assert table.rows.tolist() == [0, 1, 2, 0]
    np.testing.assert_array_equal(read_source(str(spacy_package / inner)).matrix, MATRIX[:3])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("vectors.cfg", b'{"mode": "floret"}', "floret vectors"),
        ("key2row", b"\x80", "no word vectors"),
        ("key2row", b"\x81\x01\x09", "corrupt"),
        ("key2row", b"\x85", "corrupt"),
        ("vectors", b"", "corrupt"),
        ("strings.json", b"[", "corrupt"),
    ],
)
def test_unusable_spacy_directories(spacy_package, name, content, message):
    (spacy_package / "xx_md-1.0" / "vocab" / name).write_bytes(content)
    with pytest.raises(VectorsError, match=message):
        load_table(str(spacy_package))


def test_another_directory(tmp_path):
    with pytest.raises(VectorsError, match="does not contain exactly one spaCy model"):
        load_table(str(tmp_path))


@pytest.fixture
def bert(tmp_path):
    tensors = {"bert.embeddings.word_embeddings.weight": MATRIX, "bert.other": MATRIX * 2}
    save_file(tensors, tmp_path / "model.safetensors")
    (tmp_path / "vocab.txt").write_text("\n".join(PIECES) + "\n")
    return tmp_path


def test_wordpiece_from_either_file(bert):
    table = load_table(f"hf:{bert}")
    assert (get_words(table), table.rows.tolist()) == (PIECES[2:], [2, 3, 4, 5])
    assert (table.name, table.pieces, table.uncased) == (bert.name, True, False)
    (bert / "tokenizer.json").write_text(json.dumps(WORDPIECE))
    assert get_words(load_table(f"hf:{bert}")) == PIECES[2:5]


def test_a_vocabulary_without_capitals_is_uncased(bert):
    (bert / "vocab.txt").write_text("[UNK]\na\nb\n")
    assert load_table(f"hf:{bert}").uncased


def test_a_word_is_the_sum_of_its_pieces(bert):
    summary = summarise_source(f"hf:{bert}", "playing")
    assert summary[:2] == (4, 4)
    np.testing.assert_allclose(summary.vector, (MATRIX[3] + MATRIX[4]) / 2**0.5, rtol=1e-6)


def test_unigram_pieces_are_respelt(bert):
    vocab = [["<s>", 0], ["▁", -1], ["s", -2], ["▁s", -3], ["▁##", -4], ["中", -5]]
    tokenizer = {"added_tokens": [{"id": 0, "special": True}], "model": {"vocab": vocab}}
    (bert / "tokenizer.json").write_text(json.dumps(tokenizer))
    table = load_table(f"hf:{bert}")
    assert list(zip(get_words(table), table.rows, table.piece_scores, strict=True)) == [
        ("s", 3, -3),
        ("中", 5, -6),
        ("##s", 2, -2),
        ("##中", 5, -5),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tokenizer.json", '{"model": {"vocab": {"Ġa": 0}, "merges": []}}', "byte-level BPE"),
        ("tokenizer.json", "{", "tokeniser is corrupt"),
        ("vocab.txt", "\n".join("abcdefghij"), "does not match"),
        ("vocab.txt", None, "it lacks"),
        ("model.safetensors", None, "it lacks"),
        ("model.safetensors", "cut", "corrupt"),
        ("model.safetensors", "\2\0\0\0\0\0\0\0{}", "no input embeddings"),
    ],
)
def test_unusable_hub_models(bert, name, content, message):
    (bert / name).unlink(missing_ok=True)
    if content is not None:
        (bert / name).write_text(content, encoding="utf-8")
    with pytest.raises(VectorsError, match=message):
        load_table(f"hf:{bert}")


@pytest.mark.parametrize(
    ("normalizer", "expected"),
    [
        ({"type": "BertNormalizer", "lowercase": True, "strip_accents": None}, True),
        ({"type": "BertNormalizer", "lowercase": True, "strip_accents": False}, False),
        ({"type": "BertNormalizer", "lowercase": False, "strip_accents": None}, False),
        ({"type": "Sequence", "normalizers": [{"type": "NFD"}, {"type": "StripAccents"}]}, True),
        (None, False),
    ],
)
def test_accents_are_stripped_if_the_tokeniser_strips_them(bert, normalizer, expected):
    tokenizer = json.dumps(WORDPIECE | {"normalizer": normalizer})
    (bert / "tokenizer.json").write_text(tokenizer, encoding="utf-8")
    assert load_table(f"hf:{bert}").strips_accents == expected


@pytest.fixture
def downloaded_sizes(bert, monkeypatch):
    """Mock the hub, and list the size of each range of the weights that is downloaded."""
    sizes = []

    def download_file(name, filename):
        if not (bert / filename).exists():
            raise EntryNotFoundError(filename)
        return bert / filename

    def get_range(url, headers, **options):
        start, last = map(int, re.findall(r"\d+", headers["Range"]))
        sizes.append(last + 1 - start)
        return SimpleNamespace(content=(bert / "model.safetensors").read_bytes()[start : last + 1])

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda name, filename: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download_file)
    monkeypatch.setattr(huggingface_hub, "get_session", lambda: SimpleNamespace(get=get_range))
    monkeypatch.setattr("fofe.vectors.sources.hub.hf_raise_for_status", lambda response: None)
    return sizes


def test_only_the_table_is_downloaded_and_only_once(downloaded_sizes, caplog):
    caplog.set_level("INFO", "fofe")
    for _ in range(2):
        np.testing.assert_array_equal(read_source("hf:some/bert").matrix, MATRIX)
    assert downloaded_sizes[2:] == [MATRIX.nbytes]  # After the header's length and the header.
    assert caplog.messages == ["Downloading the table of hf:some/bert (0 MB)."]


def test_a_failed_download_suggests_training_without_vectors(downloaded_sizes, monkeypatch):
    def raise_connection_error():
        raise ConnectionError("no route\nand more")

    monkeypatch.setattr(huggingface_hub, "get_session", raise_connection_error)
    with pytest.raises(VectorsError, match=r"failed \(no route\).*vectors='none'.*no network"):
        load_table("hf:some/bert")


@pytest.mark.network
def test_a_real_hub_model():
    table = load_table("hf:sentence-transformers/all-MiniLM-L6-v2")
    assert (table.dim, table.uncased) == (384, True)
    assert {"london", "##ing"} <= set(get_words(table))
