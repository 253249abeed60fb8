import json
import pickle
import shutil
import string

import pytest

import fofe
from fofe.errors import ModelError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
WORDS = ["Ada", "Lovelace", "left", "London", "in", "May"]
SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


def save_model(directory, tokenizer, network_class):
    config = network_class.config_class(
        vocab_size=len(tokenizer),
        intermediate_size=16,
        max_position_embeddings=32,
        initializer_range=1.0,
        id2label=dict(enumerate(TAGS)),
        **SIZES,
    )
    torch.manual_seed(0)
    network_class(config).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return directory


def make_bert_tokenizer():
    subwords = [prefix + char for prefix in ("", "##") for char in string.ascii_letters]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "Love", "London", *subwords]
    ids = {subword: index for index, subword in enumerate(vocabulary)}
    return transformers.BertTokenizer(vocab=ids, do_lower_case=False)


def make_roberta_tokenizer():
    vocabulary = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "Ġ", *string.ascii_letters]
    vocabulary += ["Ġ" + char for char in "ALli"]
    ids = {subword: index for index, subword in enumerate(vocabulary)}
    return transformers.RobertaTokenizer(vocab=ids, merges=[("Ġ", char) for char in "ALli"])


ARCHITECTURES = {
    "bert": (make_bert_tokenizer, transformers.BertForTokenClassification),
    "roberta": (make_roberta_tokenizer, transformers.RobertaForTokenClassification),
}


def update_config(directory, **values):
    path = directory / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | values), "utf-8")


@pytest.fixture(scope="module")
def bert_directory(tmp_path_factory):
    network_class = transformers.BertForTokenClassification
    return save_model(tmp_path_factory.mktemp("bert"), make_bert_tokenizer(), network_class)


@pytest.fixture
def directory(bert_directory, tmp_path):
    return shutil.copytree(bert_directory, tmp_path / "model")


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("words", [WORDS[:4], list("BACDELMixyz")])
def test_each_word_has_the_tag_of_its_first_subword(architecture, words, tmp_path):
    make_tokenizer, network_class = ARCHITECTURES[architecture]
    save_model(tmp_path, make_tokenizer(), network_class)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path, add_prefix_space=True)
    encoding = tokenizer(words, is_split_into_words=True, return_tensors="pt")
    classes = network_class.from_pretrained(tmp_path)(**encoding).logits[0].argmax(-1)
    tags = [TAGS[classes[encoding.word_to_tokens(index).start]] for index in range(len(words))]
    expected = [(word, tag[2:]) for word, tag in zip(words, tags, strict=True) if tag != "O"]
    mentions = fofe.load(tmp_path)(" ".join(words))
    assert expected
    assert [(word, each.label) for each in mentions for word in each.text.split()] == expected


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_long_and_short_texts_in_one_batch(architecture, tmp_path):
    make_tokenizer, network_class = ARCHITECTURES[architecture]
    recognizer = fofe.load(f"hf:{save_model(tmp_path, make_tokenizer(), network_class)}")
    texts = ["Ada left", "", " ".join(WORDS * 30), "😀 北京 [SEP] </s> \ud800", "x" * 90, "May"]
    results = list(recognizer.pipe(texts))
    assert results[2][-1].end > 0.9 * len(texts[2])
    for text, mentions in zip(texts, results, strict=True):
        alone = recognizer(text)
        assert [each[:3] for each in mentions] == [each[:3] for each in alone]
        scores = [each.score for each in alone]
        assert [each.score for each in mentions] == pytest.approx(scores, abs=2e-4)


def test_pickle_round_trip_prints_nothing(bert_directory, capfd):
    recognizer = fofe.load(bert_directory)
    assert pickle.loads(pickle.dumps(recognizer))(WORDS) == recognizer(WORDS)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("architectures", [["BertModel"], None])
def test_model_without_head_is_rejected(architectures, tmp_path):
    save_model(tmp_path, make_bert_tokenizer(), transformers.BertModel)
    update_config(tmp_path, architectures=architectures)
    with pytest.raises(ModelError, match=r"no (trained )?token classification head"):
        fofe.load(tmp_path)


@pytest.mark.parametrize("auto_class", ["AutoConfig", "AutoModelForTokenClassification"])
def test_model_with_its_own_code_is_rejected(directory, auto_class):
    (directory / "custom.py").write_text("raise SystemExit", "utf-8")
    model_type = "custom" if auto_class == "AutoConfig" else "bert"
    update_config(directory, model_type=model_type, auto_map={auto_class: "custom.Custom"})
    with pytest.raises(ModelError, match="needs its own code"):
        fofe.load(directory)


def test_attention_implementation_in_config_is_ignored(directory, bert_directory):
    update_config(directory, attn_implementation="unknown", _attn_implementation_internal="unknown")
    assert fofe.load(directory)(WORDS) == fofe.load(bert_directory)(WORDS)


def test_pickled_weights_load_only_if_they_are_tensors(directory, bert_directory, tmp_path):
    class DirectoryMaker:
        def __reduce__(self):
            return type(tmp_path).mkdir, (tmp_path / "marker",)

    weights = transformers.BertForTokenClassification.from_pretrained(bert_directory).state_dict()
    (directory / "model.safetensors").unlink()
    torch.save(weights, directory / "pytorch_model.bin")
    assert fofe.load(directory)(WORDS) == fofe.load(bert_directory)(WORDS)
    torch.save({"weight": DirectoryMaker()}, directory / "pytorch_model.bin")
    with pytest.raises(ModelError, match="cannot be loaded"):
        fofe.load(directory)
    assert not (tmp_path / "marker").exists()


def test_slow_tokenizer_is_rejected(tmp_path):
    save_model(tmp_path, transformers.ByT5Tokenizer(), transformers.BertForTokenClassification)
    with pytest.raises(ModelError, match="no fast tokeniser"):
        fofe.load(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("config.json", "has no config.json"),
        ("tokenizer*", "no tokeniser files"),
        ("model.safetensors", "cannot be loaded"),
    ],
)
def test_missing_file_is_one_line(directory, pattern, message):
    for path in directory.glob(pattern):
        path.unlink()
    with pytest.raises(ModelError, match=message) as error:
        fofe.load(f"hf:{directory}")
    assert "\n" not in str(error.value)


@pytest.mark.network
def test_model_from_the_hub():
    mentions = fofe.load("hf:dslim/bert-base-NER")("😀 Ada Lovelace lived in London.")
    assert [mention[:3] for mention in mentions] == [(2, 14, "PER"), (24, 30, "LOC")]
