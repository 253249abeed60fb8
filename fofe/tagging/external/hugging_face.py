"""A transformers model as a classifier of subwords. It needs the `transformers` extra."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from fofe.errors import ModelError, import_extra
from fofe.models.external import HUGGING_FACE_CONFIG, ExternalModel, silence_libraries
from fofe.tagging.external.subword_tagger import Probabilities, Subwords

logger = logging.getLogger(__name__)

CPU_BATCH_SIZE = 1024
GPU_BATCH_SIZE = 16_384

_WEIGHTS_FILES = ("model.safetensors", "pytorch_model.bin")
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "vocab.txt", "vocab.json")
_FINE_TUNED_HINT = "Name a model that is fine-tuned for named entities."


class HuggingFaceClassifier:
    """Implements `SubwordClassifier` with a fast tokeniser and a PyTorch network."""

    def __init__(self, tokenizer: Any, network: Any) -> None:
        self._tokenizer = tokenizer
        self._network = network
        config = network.config
        self.class_names: Sequence[str] = [
            config.id2label[index] for index in range(config.num_labels)
        ]
        self.max_batch_size = CPU_BATCH_SIZE if network.device.type == "cpu" else GPU_BATCH_SIZE

        sample = tokenizer("a", return_special_tokens_mask=True)
        positions = np.flatnonzero(np.equal(sample["special_tokens_mask"], 0))
        self._prefix_ids = sample["input_ids"][: positions[0]]
        self._suffix_ids = sample["input_ids"][positions[-1] + 1 :]
        max_input_length = int(tokenizer.model_max_length)
        if (position_count := getattr(config, "max_position_embeddings", None) or 0) > 0:
            max_input_length = min(max_input_length, position_count - 2)  # RoBERTa reserves two.
        self.max_length = max_input_length - len(self._prefix_ids) - len(self._suffix_ids)

    def tokenize(self, text: str) -> Subwords:
        encoding = self._tokenizer(
            text,
            add_special_tokens=False,
            split_special_tokens=True,  # A literal [SEP] in the text is only text.
            return_offsets_mapping=True,
            truncation=False,
            verbose=False,
        )
        offsets = np.array(encoding["offset_mapping"], np.int64).reshape(-1, 2)
        return Subwords(np.array(encoding["input_ids"], np.int64), *offsets.T)

    def predict(self, inputs: Sequence[np.ndarray]) -> list[Probabilities]:
        import torch

        rows = [[*self._prefix_ids, *ids.tolist(), *self._suffix_ids] for ids in inputs]
        lengths = np.array(list(map(len, rows)))
        attention_mask = np.arange(lengths.max()) < lengths[:, None]
        input_ids = np.full(attention_mask.shape, self._tokenizer.pad_token_id or 0, np.int64)
        input_ids[attention_mask] = np.concatenate(rows)
        device = self._network.device
        with torch.inference_mode():
            output = self._network(
                input_ids=torch.as_tensor(input_ids, device=device),
                attention_mask=torch.as_tensor(attention_mask.astype(np.int64), device=device),
                return_dict=True,
            )
            probabilities = output.logits.softmax(-1).cpu().numpy()[:, len(self._prefix_ids) :]
        return [row[: len(ids)] for row, ids in zip(probabilities, inputs, strict=True)]


def load_hugging_face_classifier(model: ExternalModel) -> HuggingFaceClassifier:
    """Load a model from a directory, the cache or the hub. None of its own code is run."""
    torch = import_extra("torch", "transformers")
    transformers = import_extra("transformers", "transformers")
    directory = model.find_directory()
    if directory and not (directory / HUGGING_FACE_CONFIG).is_file():
        hint = "Pass a directory that save_pretrained wrote."
        raise ModelError(f"the directory has no {HUGGING_FACE_CONFIG}.", hint=hint)
    revision = model.fetch_revision()
    is_local = revision is None or _is_cached(model.name, revision)
    # Without a connection, transformers would retry for minutes before it used the cache.
    options = {"revision": revision, "local_files_only": is_local, "trust_remote_code": False}

    with silence_libraries(), _hide_progress_bars(transformers):
        # The configuration and the tokeniser are checked before the large download.
        config = _load_config(transformers, model.name, options)
        tokenizer = _load_tokenizer(transformers, model.name, options)
        if not is_local:
            logger.info(f"{model}: downloading. Later runs use the cached copy.")
        network, report = transformers.AutoModelForTokenClassification.from_pretrained(
            model.name,
            config=config,
            # In half precision, a text's result would depend on the shape of its batch.
            dtype=torch.float32,
            weights_only=True,
            output_loading_info=True,
            **options,
        )
    if missing_keys := sorted(report["missing_keys"]):  # transformers initialises them randomly.
        cause = f"the model has no trained token classification head: {missing_keys[0]} is missing."
        raise ModelError(cause, hint=_FINE_TUNED_HINT)
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    return HuggingFaceClassifier(tokenizer, network.to(device).eval())


def _is_cached(name: str, revision: str) -> bool:
    """Return whether the cache has the weights and the tokeniser of this commit."""
    from huggingface_hub import try_to_load_from_cache

    def has_file(filename: str) -> bool:
        return isinstance(try_to_load_from_cache(name, filename, revision=revision), str)

    return any(map(has_file, _WEIGHTS_FILES)) and any(map(has_file, _TOKENIZER_FILES))


def _load_config(transformers: Any, name: str, options: dict[str, Any]) -> Any:
    values, _ = transformers.PreTrainedConfig.get_config_dict(name, **options)
    auto_classes = values.get("auto_map") or {}
    is_custom_type = auto_classes and values.get("model_type") not in transformers.CONFIG_MAPPING
    if is_custom_type or "AutoModelForTokenClassification" in auto_classes:
        hint = "Name a model whose architecture is part of transformers."
        raise ModelError("the model needs its own code, which fofe never runs.", hint=hint)
    architectures = values.get("architectures") or []
    if architectures and not any(each.endswith("ForTokenClassification") for each in architectures):
        cause = f"the model has no token classification head: it is a {architectures[0]}."
        raise ModelError(cause, hint=_FINE_TUNED_HINT)
    config = transformers.AutoConfig.from_pretrained(name, **options)
    # These settings may name a repository of kernels, which transformers would download and run.
    config._attn_implementation = config._experts_implementation = None
    return config


def _load_tokenizer(transformers: Any, name: str, options: dict[str, Any]) -> Any:
    # Byte-level tokenisers are fine-tuned with a space before every word, including the first.
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, add_prefix_space=True, **options)
    if not getattr(tokenizer, "is_fast", False):
        hint = "Name a model with a tokenizer.json."
        raise ModelError("the model has no fast tokeniser, which offsets require.", hint=hint)
    # Without the tokeniser's files, transformers builds one of special tokens only.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        hint = "Save the tokeniser there too, with tokenizer.save_pretrained."
        raise ModelError("the model has no tokeniser files.", hint=hint)
    return tokenizer


@contextmanager
def _hide_progress_bars(transformers: Any) -> Iterator[None]:
    was_enabled = transformers.logging.is_progress_bar_enabled()
    transformers.logging.disable_progress_bar()
    try:
        yield
    finally:
        if was_enabled:
            transformers.logging.enable_progress_bar()
