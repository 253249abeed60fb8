import pytest

from fofe.corpora.reading import read_corpus
from fofe.corpora.writing import write_corpus

LATIN_1 = {"encoding": "latin-1"}
CORPORA = [
    # File, sentences, tokens, mentions of all layers, options.
    ("conll2003/eng.train", 14041, 203621, 23499, {}),
    ("conll2003/eng.testa", 3250, 51362, 5942, {}),
    ("conll2003/eng.testb", 3453, 46435, 5648, {}),
    ("conll2002/esp.train", 8323, 264715, 18798, LATIN_1),
    ("conll2002/esp.testa", 1915, 52923, 4352, LATIN_1),
    ("conll2002/esp.testb", 1517, 51533, 3559, LATIN_1),
    ("swedish/suc3_sample.conll", 2, 17, 2, {}),
    ("swedish/sucx3_removed_sents.txt", 2900, 62782, 6375, {"tag_columns": [2]}),
    ("swedish/sucx3_removed_sents.txt", 2900, 62782, 6761, {"tag_columns": [3]}),
    ("swedish/train_corpus.txt", 6885, 113124, 4200, {"skip_bad_rows": True}),
    ("swedish/test_corpus.txt", 2453, 42208, 1403, {}),
    ("chinese/resume.train.char.bmes", 3821, 124099, 13440, {}),
    ("chinese/resume.dev.char.bmes", 463, 13890, 1497, {}),
    ("chinese/resume.test.char.bmes", 477, 15100, 1630, {}),
    ("chinese/weiboNER_2nd_conll.train", 1350, 73778, 1895, {}),
    ("chinese/weiboNER_2nd_conll.dev", 270, 14509, 389, {}),
    ("chinese/weiboNER_2nd_conll.test", 270, 14842, 418, {}),
    ("uner/sv_talbanken-ud-train.iob2", 4303, 66646, 967, {}),
    ("uner/sv_talbanken-ud-dev.iob2", 504, 9797, 23, {}),
    ("uner/sv_talbanken-ud-test.iob2", 1219, 20377, 196, {}),
    ("uner/sv_lines-ud-train.iob2", 3176, 55451, 1221, {}),
    ("uner/sv_lines-ud-dev.iob2", 1032, 18515, 433, {}),
    ("uner/sv_lines-ud-test.iob2", 1035, 16994, 451, {}),
    ("uner/zh_gsdsimp-ud-train.iob2", 3997, 98616, 6118, {}),
    ("uner/zh_gsdsimp-ud-dev.iob2", 500, 12663, 753, {}),
    ("uner/zh_gsdsimp-ud-test.iob2", 500, 12012, 763, {}),
    ("uner/en_ewt-ud-dev.iob2", 2001, 25149, 966, {}),
    ("uner/en_ewt-ud-test.iob2", 2077, 25097, 1088, {}),
    ("wnut17/wnut17train.conll", 3394, 62730, 1975, {}),
    ("wnut17/emerging.dev.conll", 1009, 15733, 836, {}),
    ("wnut17/emerging.test.annotated", 1287, 23394, 1079, {}),
    ("wikigold/wikigold.conll.txt", 1696, 39007, 3558, {}),
    ("nested/da_news_train.tsv", 4383, 80378, 3807 + 236, {}),
    ("nested/da_news_dev.tsv", 564, 10332, 468 + 36, {}),
    ("nested/da_news_test.tsv", 565, 10023, 526 + 41, {}),
    ("nested/germ.train.iob2", 24000, 452853, 29078 + 2467, {}),
    ("nested/germ.dev.iob2", 2200, 41653, 2674 + 212, {}),
    ("nested/germ.test.iob2", 5100, 96499, 6178 + 515, {}),
]


@pytest.mark.corpora
@pytest.mark.parametrize(("name", "sentences", "tokens", "mentions", "options"), CORPORA)
def test_counts_and_round_trip(
    data_directory, tmp_path, name, sentences, tokens, mentions, options
):
    documents = read_corpus(data_directory / f"{name}.gz", **options)
    assert sum(len(document.sentences) for document in documents) == sentences
    assert sum(len(document.tokens) for document in documents) == tokens
    assert sum(len(document.mentions) for document in documents) == mentions
    write_corpus(documents, tmp_path / "corpus.jsonl", "jsonl")
    assert read_corpus(tmp_path / "corpus.jsonl") == documents
