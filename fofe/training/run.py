"""A training run from end to end: validate everything, prepare the data, train and save."""

import os
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Literal, Unpack

from fofe.corpora.reading import Corpus, list_parts
from fofe.errors import Parameter, SettingsError, TrainingWarning
from fofe.fragments.examples import get_words
from fofe.models.device import select_device
from fofe.models.file import BUNDLED, MAX_TABLES, load_model, load_tables, resolve_model_path
from fofe.models.model import Model
from fofe.settings import (
    WORD_DROPOUT_WITHOUT_VECTORS,
    Config,
    SettingKeywords,
    check_settings,
    make_config,
    read_config,
)
from fofe.storage.files import PathLike
from fofe.tagging.recognizer import Recognizer
from fofe.training.adapting import inherit_settings, mask_base_types, truncate_ancestry
from fofe.training.annotation import simplify_annotation_mask
from fofe.training.corpus import LabelledCorpus, get_file_names
from fofe.training.data import Prior, TrainingData, is_unspaced, prepare_data
from fofe.training.events import Listener, Notice, log_notices
from fofe.training.output_files import claim_output_files
from fofe.training.pretraining import prepare_pretraining
from fofe.training.rehearsal import add_rehearsal_data, make_rehearsal_config
from fofe.training.shards import Stage
from fofe.training.spool import Spool
from fofe.training.training_run import TrainingRun
from fofe.vectors.auto import choose_tables
from fofe.vectors.lookup import Lexicon
from fofe.vectors.table import VectorTable

type VectorSource = PathLike | VectorTable


def train(
    corpus: Corpus | None = None,
    output: PathLike | None = None,
    *,
    dev: Corpus | None = None,
    pretrain: Corpus | None = None,
    vectors: VectorSource | Sequence[VectorSource] = "auto",
    init: PathLike | None = None,
    config: PathLike | None = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    resume: bool = False,
    listener: Listener = log_notices,
    monitored: bool = False,
    read_options: Mapping[str, Any] | None = None,
    **settings: Unpack[SettingKeywords],
) -> Recognizer:
    """Train a model on paths or documents, write it to `output` if given, and return it.

    `pretrain` is model-labelled data to learn from first. With it, `corpus` may be None.
    `settings` override those in the TOML file `config`. `read_options` are the keywords of
    `read_corpus`. `listener` receives the events in `fofe.training.events`, which include `Health`
    if `monitored`.
    """
    sources = [vectors] if isinstance(vectors, str | os.PathLike | VectorTable) else list(vectors)
    _check_arguments(output, sources, init, resume)
    _check_corpora(corpus, pretrain, init, settings)
    base_model = None if init is None else load_model(init)
    file_settings = read_config(config) if config else {}
    overrides = _complete_settings({**file_settings, **settings}, base_model)
    ensemble_size = make_config(overrides).model.ensemble_size
    selected_device = select_device(device)

    with ExitStack() as stack:
        files = None
        if output is not None:
            # The corpora are not listed: `open_bytes` rejects a claimed file.
            inputs = [*sources, config, init and resolve_model_path(init)]
            input_paths = [path for path in inputs if isinstance(path, str | os.PathLike)]
            files = stack.enter_context(
                claim_output_files(output, ensemble_size, input_paths, resume)
            )
        read_options = read_options or {}
        gold = None if corpus is None else LabelledCorpus.read(corpus, "training", read_options)
        dev_corpus = None if dev is None else LabelledCorpus.read(dev, "dev", read_options)
        pretraining_digest = ""
        if pretrain is None:
            assert gold is not None
            prior = Prior.from_model(base_model) if base_model else Prior()
            data = prepare_data(gold, dev_corpus, overrides, prior, listener)
            metadata = _make_metadata(gold, dev_corpus, data, base_model)
            data, stages = _make_single_stage(data, base_model, overrides, listener)
        else:
            characters = overrides.get("characters", is_unspaced(gold.documents) if gold else None)
            # The file has no name, so no text is left behind even by a killed run.
            spool = Spool(stack.enter_context(tempfile.TemporaryFile()), characters)
            parts = list_parts(pretrain)
            spool.add_corpus(parts, read_options)
            data, stages = prepare_pretraining(spool, gold, dev_corpus, overrides, listener)
            metadata = _make_metadata(gold, dev_corpus, data, base_model) | {
                "pretraining_files": get_file_names(parts),
                "pretraining_tokens": sum(file.token_count for file in spool.files),
            }
            pretraining_digest = f"{spool.checksum:08x}"
        lexicon = base_model.network.lexicon if base_model else _load_lexicon(sources, data)
        data.config = _resolve_word_dropout(data.config, lexicon, overrides)

        if resume and files and not any(path.exists() for path in files.checkpoints):
            message = f"There is no {files.checkpoints[0]}, so training starts from the beginning."
            listener(Notice(message))
        run = TrainingRun(
            data,
            stages,
            lexicon,
            base_model,
            metadata,
            selected_device,
            files,
            listener,
            monitored,
            pretraining_digest,
        )
        return Recognizer(run.run())


def _check_arguments(
    output: PathLike | None, sources: list[VectorSource], init: PathLike | None, resume: bool
) -> None:
    if resume and output is None:
        raise SettingsError(t"{Parameter('resume')} needs {Parameter('output')}.")
    if len(sources) > MAX_TABLES:
        raise SettingsError(
            t"{Parameter('vectors')} names {len(sources)} tables, and the limit is {MAX_TABLES}."
        )
    if init is not None and sources != ["auto"]:
        raise SettingsError(
            t"The {Parameter('init')} model has its own vectors.",
            hint=t"Omit {Parameter('vectors')}.",
        )


def _check_corpora(
    corpus: Corpus | None, pretrain: Corpus | None, init: PathLike | None, settings: SettingKeywords
) -> None:
    if corpus is None and pretrain is None:
        raise SettingsError(
            "There is no training data.", hint=t"Give a corpus, {Parameter('pretrain')} or both."
        )
    if pretrain is not None and init is not None:
        raise SettingsError(
            t"{Parameter('pretrain')} cannot be combined with {Parameter('init')}.",
            hint="Omit one, or give the model-labelled files as the corpus.",
        )
    for name, data in [("epochs", corpus), ("pretrain_epochs", pretrain)]:
        if name in settings and data is None:
            warning = TrainingWarning(
                t"{Parameter(name)} has no effect: its stage has no data.",
                hint=t"{Parameter('pretrain_epochs')} applies to {Parameter('pretrain')} data, "
                t"and {Parameter('epochs')} to the corpus.",
            )
            warnings.warn(warning, stacklevel=3)


def _complete_settings(settings: Mapping[str, Any], base_model: Model | None) -> dict[str, Any]:
    if base_model:
        return inherit_settings(base_model.network.config, settings)
    return check_settings(settings)


def _resolve_word_dropout(config: Config, lexicon: Lexicon, settings: Mapping[str, Any]) -> Config:
    """Lower the preset's default if there are no vectors to fall back on."""
    spec = config.get_specs()["word_dropout"]
    is_default = "word_dropout" not in settings and config.training.word_dropout == spec.default
    if lexicon.tables or not (spec.inferred and is_default):
        return config
    return make_config(config.to_settings() | {"word_dropout": WORD_DROPOUT_WITHOUT_VECTORS})


def _load_lexicon(sources: list[VectorSource], data: TrainingData) -> Lexicon:
    return choose_tables(sources, get_words(data.train.token_batch), partial(load_tables, BUNDLED))


def _make_single_stage(
    data: TrainingData, base_model: Model | None, settings: Mapping[str, Any], listener: Listener
) -> tuple[TrainingData, list[Stage]]:
    examples = data.train
    if base_model:
        data = mask_base_types(base_model, data, listener)
        data.config = make_rehearsal_config(data.config, data.train, settings)
        examples = add_rehearsal_data(base_model, data.train, data.config.training.seed)
    examples = simplify_annotation_mask(examples, data.config.decoding.nested)
    return data, [Stage.from_examples(examples, data.config.training.epochs)]


def _make_metadata(
    gold: LabelledCorpus | None,
    dev: LabelledCorpus | None,
    data: TrainingData,
    base_model: Model | None,
) -> dict[str, Any]:
    """Describe the data by counts and file names only, since models are shared."""
    return {
        "training_files": get_file_names(gold.paths) if gold else [],
        "dev_files": get_file_names(dev.paths) if dev else [],
        **data.gold_counts._asdict(),
        "adapted_from": truncate_ancestry(base_model.training_metadata) if base_model else None,
    }
