"""Every setting of both presets.

Users give one flat mapping of settings: flags, keywords, TOML keys or a model file's metadata.
`make_config` validates it and returns the typed `Config` that all other code reads.
"""

import difflib
import math
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, TypedDict

from fofe.errors import Parameter, SettingsError, SourceLocation
from fofe.storage.files import DEFAULT_ENCODING, PathLike, open_bytes

ORDERS = ("probability", "length")
WORD_FEATURES = ("bag", "left", "left_with", "right", "right_with")
CHARACTER_FEATURES = ("characters_left", "characters_right", "initials_left", "initials_right")
FEATURES = (
    *(f"{case}_{feature}" for case in ("cased", "lower") for feature in WORD_FEATURES),
    *CHARACTER_FEATURES,
)
WORD_DROPOUT_WITHOUT_VECTORS = 0.3
"""The stacked default is higher, because it teaches the network to rely on its vectors."""

_PUBLISHED_PATH = Path(__file__).parent / "data" / "published.toml"
_ALMOST_ONE = 0.999
_MAX_NUMBER = 1e300
_LEARNING_RATE_HELP = "Adam's peak learning rate."
_EPOCHS_HELP = "Passes over the training data."
_DROPOUT_HELP = "Dropout on hidden units."
_WEIGHT_DECAY_HELP = "Adam's decoupled weight decay."
_WORD_DROPOUT_HELP = "Dropout on a word's identity; for stacked 0.8, or 0.3 with no vectors."


class SettingSpec(NamedTuple):
    """What the CLI, the validation and the docs know about one setting."""

    default: Any
    help: str
    minimum: float = 0
    maximum: float = math.inf
    choices: tuple[str, ...] = ()
    name: str | None = None
    """The flat name, if it differs from the field's."""
    inferred: bool = False
    """Whether training derives the default from its data. Then None is a valid value."""
    fixed: bool = False
    """Whether trained weights depend on it, so that adapting cannot change it."""

    @property
    def value_type(self) -> type:
        return float if self.default is None else type(self.default)


def declare(default: Any, help: str, *limits: float, **attributes: Any) -> Any:
    """Return a dataclass field with its `SettingSpec`."""
    spec = SettingSpec(default, help, *limits, **attributes)  # type: ignore[arg-type]
    return field(default=default, metadata={"spec": spec})


@dataclass(frozen=True)
class ModelConfig:
    """The network's architecture."""

    max_span_length: int = declare(
        7, "Most tokens in a mention; by default, 99.9% fit.", 1, 64, name="longest", inferred=True
    )
    characters: bool = declare(
        False, "Each character is a token; by default, in unspaced text.", inferred=True, fixed=True
    )
    ensemble_size: int = declare(
        1, "Networks to average: more accurate, and slower.", 1, 32, name="ensemble", fixed=True
    )


@dataclass(frozen=True)
class TrainingConfig:
    """How the weights are fitted. Inference does not depend on it."""

    epochs: int = declare(15, _EPOCHS_HELP, 1, 100_000)
    pretrain_epochs: int = declare(2, "Passes over the pretraining data.", 1, 100_000)
    min_steps: int = declare(500, "A small corpus is repeated to reach this many steps.", 0, 10**9)
    seed: int = declare(0, "Makes a CPU run reproducible.", 0, 2**32 - 1)
    learning_rate: float = declare(1.5e-3, _LEARNING_RATE_HELP, 1e-9)
    input_dropout: float = declare(0.3, "Dropout on a word's features.", 0, _ALMOST_ONE)
    dropout: float = declare(0.2, _DROPOUT_HELP, 0, _ALMOST_ONE)
    word_dropout: float = declare(0.8, _WORD_DROPOUT_HELP, 0, 1, inferred=True)
    weight_decay: float = declare(0.05, _WEIGHT_DECAY_HELP, 0, 10)


@dataclass(frozen=True)
class DecodingConfig:
    """How scored spans become mentions."""

    nested: bool = declare(
        False, "Find mentions inside others; by default, if the data has them.", inferred=True
    )
    fixed_threshold: float | None = declare(
        None, "Minimum score; by default, tuned on dev data.", 0, 1, name="threshold", inferred=True
    )
    """None lets training tune the threshold. `Model.threshold` is the one in use."""
    order: str = declare("probability", "Which of two overlapping fragments wins.", choices=ORDERS)
    document_pooling: bool = declare(True, "Pool the scores of a name's repeats in a document.")


@dataclass(frozen=True)
class StackedModelConfig(ModelConfig):
    width: int = declare(64, "Dimensions per token; multiples of 64 are fast.", 4, 1024, fixed=True)
    word_hidden: int = declare(256, "Hidden units that encode a word.", 1, 4096, fixed=True)
    blocks: int = declare(1, "FOFE blocks before the gate, run on every token.", 1, 16, fixed=True)
    block_hidden: int = declare(64, "Hidden units of each of those.", 1, 4096, fixed=True)
    gated_blocks: int = declare(1, "FOFE blocks on tokens that pass the gate.", 0, 16, fixed=True)
    gated_hidden: int = declare(128, "Hidden units of each of those.", 1, 4096, fixed=True)
    span_hidden: int = declare(128, "Hidden units that classify a span.", 1, 4096, fixed=True)
    gate_threshold: float = declare(
        0.01, "A token less likely to be in a mention is skipped.", 0, 0.5, name="gate"
    )


@dataclass(frozen=True)
class StackedTrainingConfig(TrainingConfig):
    batch_tokens: int = declare(1000, "Tokens in a batch of whole sentences.", 1, 10**6)
    max_vocabulary_size: int = declare(
        30_000, "Most words with a learnt embedding.", 0, 10**7, name="vocabulary"
    )
    max_stored_words: int = declare(
        12_000, "Most words whose encoding the file stores.", 0, 10**5, name="stored_words"
    )
    vector_dropout: float = declare(0.15, "Dropout on a word's pretrained vector.", 0, 1)
    lower_case_fraction: float = declare(
        0.0, "The fraction of sentences converted to lower case.", 0, 0.5, name="lower_case"
    )
    upper_case_fraction: float = declare(
        0.0, "The fraction of sentences converted to upper case.", 0, 0.5, name="upper_case"
    )
    sentence_join_rate: float = declare(
        0.1, "The fraction of sentence boundaries removed.", 0, 0.9, name="join_sentences"
    )
    max_norm: float = declare(1.0, "Gradients are clipped to this norm.", 1e-9)


@dataclass(frozen=True)
class ThesisModelConfig(ModelConfig):
    layers: int = declare(3, "Hidden layers.", 1, 16, fixed=True)
    hidden: int = declare(512, "Units in each hidden layer.", 1, 8192, fixed=True)
    word_alpha: float = declare(0.3, "Forgetting factor for words.", 0, _ALMOST_ONE, fixed=True)
    character_alpha: float = declare(0.8, "The same for characters.", 0, _ALMOST_ONE, fixed=True)
    word_width: int = declare(256, "Word projection width, without vectors.", 1, 4096, fixed=True)
    character_width: int = declare(64, "Character projection width.", 1, 4096, fixed=True)
    shape_weight: float = declare(0.25, "Norm of a word's shape vector.", 0, 10, fixed=True)
    disabled_features: tuple[str, ...] = declare(
        (), "A feature to disable. Repeatable.", choices=FEATURES, name="without", fixed=True
    )

    def __post_init__(self) -> None:
        if not self.get_features():
            raise SettingsError(
                "Every feature is disabled.", hint=t"Remove one from {Parameter('without')}."
            )

    def get_features(self) -> list[str]:
        """Return the features in use. A character as a token has no character features."""
        disabled = {*self.disabled_features, *(CHARACTER_FEATURES if self.characters else ())}
        return [feature for feature in FEATURES if feature not in disabled]


@dataclass(frozen=True)
class ThesisTrainingConfig(TrainingConfig):
    epochs: int = declare(30, _EPOCHS_HELP, 1, 100_000)
    learning_rate: float = declare(2e-3, _LEARNING_RATE_HELP, 1e-9)
    dropout: float = declare(0.3, _DROPOUT_HELP, 0, _ALMOST_ONE)
    word_dropout: float = declare(0.1, _WORD_DROPOUT_HELP, 0, 1)
    weight_decay: float = declare(0.3, _WEIGHT_DECAY_HELP, 0, 10)
    final_rate_factor: float = declare(0.02, "The last learning rate over the first.", 1e-9, 1)
    projection_rate_factor: float = declare(200.0, "The projections' SGD rate over Adam's.")
    batch_fragments: int = declare(512, "Fragments in a batch.", 2, 10**6)
    overlapping_negative_ratio: float = declare(
        6.0, "Overlapping negatives sampled for each mention.", 0, 1000, name="overlapping"
    )
    disjoint_negative_ratio: float = declare(
        3.0, "Disjoint negatives sampled for each mention.", 0, 1000, name="disjoint"
    )
    negative_length_exponent: float = declare(
        2.0, "Sample negatives in proportion to 1 / length**this.", 0, 10, name="favour_short"
    )


@dataclass(frozen=True)
class Config:
    """The resolved settings of one model."""

    preset: ClassVar[str]
    model: ModelConfig
    training: TrainingConfig
    decoding: DecodingConfig

    @classmethod
    def get_specs(cls) -> dict[str, SettingSpec]:
        """Return the preset's settings by their flat names."""
        return {
            name: declaration.metadata["spec"]
            for section in fields(cls)
            for name, declaration in _get_declarations(section.type).items()
        }

    def to_settings(self) -> dict[str, Any]:
        """Return the flat settings from which `make_config` makes an equal config."""
        return {"preset": self.preset} | {
            name: getattr(section, declaration.name)
            for section in (self.model, self.training, self.decoding)
            for name, declaration in _get_declarations(section).items()
        }


@dataclass(frozen=True)
class StackedConfig(Config):
    preset: ClassVar[str] = "stacked"
    model: StackedModelConfig
    training: StackedTrainingConfig


@dataclass(frozen=True)
class ThesisConfig(Config):
    preset: ClassVar[str] = "thesis"
    model: ThesisModelConfig
    training: ThesisTrainingConfig


PRESETS: dict[str, type[Config]] = {"stacked": StackedConfig, "thesis": ThesisConfig}


class SettingKeywords(TypedDict, total=False):
    """The flat settings as keyword arguments, for type checkers."""

    preset: Literal["stacked", "thesis"]
    longest: int | None
    characters: bool | None
    ensemble: int
    epochs: int
    pretrain_epochs: int
    min_steps: int
    seed: int
    learning_rate: float
    input_dropout: float
    dropout: float
    word_dropout: float | None
    weight_decay: float
    nested: bool | None
    threshold: float | None
    order: Literal["probability", "length"]
    document_pooling: bool
    # The stacked preset.
    width: int
    word_hidden: int
    blocks: int
    block_hidden: int
    gated_blocks: int
    gated_hidden: int
    span_hidden: int
    gate: float
    batch_tokens: int
    vocabulary: int
    stored_words: int
    vector_dropout: float
    lower_case: float
    upper_case: float
    join_sentences: float
    max_norm: float
    # The thesis preset.
    layers: int
    hidden: int
    word_alpha: float
    character_alpha: float
    word_width: int
    character_width: int
    shape_weight: float
    without: Sequence[str]
    final_rate_factor: float
    projection_rate_factor: float
    batch_fragments: int
    overlapping: float
    disjoint: float
    favour_short: float


def make_config(settings: Mapping[str, Any]) -> Config:
    """Validate flat settings, and fill in the defaults of `settings["preset"]`."""
    values = check_settings(settings)
    config_class = PRESETS[values.get("preset", "stacked")]
    sections: dict[str, Any] = {}
    for section in fields(config_class):
        section_class: Any = section.type
        declarations = _get_declarations(section_class)
        names = values.keys() & declarations.keys()
        sections[section.name] = section_class(**{declarations[n].name: values[n] for n in names})
    return config_class(**sections)


def check_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the validated flat settings, without those that are None and so to be inferred."""
    preset = settings.get("preset", "stacked")
    values = {name: check_setting(name, value, preset) for name, value in settings.items()}
    return {name: value for name, value in values.items() if value is not None}


def check_setting(name: str, value: Any, preset: str = "stacked") -> Any:
    """Return the value as the setting's type, or raise an error that says what is valid."""
    if name == "preset":
        return _check_value(name, value, SettingSpec("stacked", "", choices=tuple(PRESETS)))
    specs = PRESETS[check_setting("preset", preset)].get_specs()
    if name in specs:
        return _check_value(name, value, specs[name])
    suggestions = [
        *(Parameter("preset", other) for other in PRESETS if name in PRESETS[other].get_specs()),
        *difflib.get_close_matches(name, specs),
    ]
    raise SettingsError(
        f"The {preset} preset has no setting {name!r}.",
        hint=t"Did you mean {suggestions[0]}?" if suggestions else "See docs/settings.md.",
    )


def read_config(path: PathLike) -> dict[str, Any]:
    """Return the validated flat settings in a TOML file, or the thesis's for `published`."""
    with open_bytes(_PUBLISHED_PATH if path == "published" else path) as stream:
        content = stream.read()
    try:
        text = content.decode(DEFAULT_ENCODING)
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise SettingsError(
            f"{error}.",
            location=SourceLocation(str(path), getattr(error, "lineno", 1)),
            hint="Write `name = value` lines in UTF-8.",
        ) from error
    settings = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        settings[name] = value.lower() if isinstance(value, str) else value
        preset = "thesis" if name in ThesisConfig.get_specs() else "stacked"
        try:
            check_setting(name, settings[name], preset)
        except SettingsError as error:
            match = re.search(rf"(?m)^[ \t\"'\[]*{re.escape(key)}\b", text)
            line_number = text.count("\n", 0, match.start() if match else 0) + 1
            error.location = SourceLocation(str(path), line_number)
            raise
    return settings


def _get_declarations(section: Any) -> dict[str, Any]:
    """Return the dataclass fields of a section of `Config` by their flat names."""
    return {item.metadata["spec"].name or item.name: item for item in fields(section)}


def _check_value(name: str, value: Any, spec: SettingSpec) -> Any:
    if value is None and spec.inferred:
        return None
    if spec.value_type is tuple:
        is_valid = isinstance(value, list | tuple) and all(item in spec.choices for item in value)
        expected = f"a list of any of {', '.join(spec.choices)}"
    elif spec.choices:
        is_valid, expected = value in spec.choices, " or ".join(spec.choices)
    elif spec.value_type is bool:
        is_valid, expected = isinstance(value, bool), "true or false"
    else:
        is_number = isinstance(value, int | spec.value_type) and not isinstance(value, bool)
        is_valid = is_number and spec.minimum <= value <= min(spec.maximum, _MAX_NUMBER)
        expected = "an integer" if spec.value_type is int else "a number"
        if spec.maximum < math.inf:
            expected += f" from {spec.minimum:,} to {spec.maximum:,}"
        else:
            expected += f" of at least {spec.minimum:,}"
    if not is_valid:
        raise SettingsError(f"{name} cannot be {value!r}.", hint=f"Give {expected}.")
    return spec.value_type(value)
