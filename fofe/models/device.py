"""The choice of a training device. A GPU is used only if it reproduces a step on the CPU."""

import warnings
from copy import deepcopy
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from fofe.corpora.document import Document, Mention
from fofe.errors import DeviceError, Parameter, TrainingWarning
from fofe.fragments.examples import Examples
from fofe.models.model import get_network_class
from fofe.models.network import Batch, Network
from fofe.nn import Array, import_cupy, named_parameters, to_host
from fofe.nn.device import CupyMissingError, make_device_error
from fofe.nn.parameters import move_to_device
from fofe.settings import make_config
from fofe.vectors.lookup import Lexicon

_CHECK_TEXT = "Ada Lovelace met Tavi in London. Tavi left London with Ada. Then Ada wrote to Tavi."
_CHECK_MENTIONS = [(0, 12, "PER"), (17, 21, "PER"), (25, 31, "LOC"), (43, 49, "LOC")]
_CHECK_SETTINGS: list[dict[str, Any]] = [
    # With the gate at 0, no rounding error can change which tokens pass it.
    {"preset": "stacked", "gate": 0.0, "word_hidden": 32, "word_dropout": 0.3, "max_norm": 0.1},
    {"preset": "thesis", "hidden": 48, "word_width": 16, "character_width": 8},
]
_CHECK_LEARNING_RATE = 0.01
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-3, 1e-5


class Device(NamedTuple):
    xp: ModuleType
    """`numpy` or `cupy`."""
    name: str


CPU = Device(np, "CPU")


def select_device(name: str = "auto") -> Device:
    """Return the device for "cpu" or "cuda". "auto" is a GPU that works, or else the CPU."""
    if name not in ("auto", "cpu", "cuda"):
        raise DeviceError(t"{Parameter('device')} must be auto, cpu or cuda, got {name!r}.")
    if name == "cpu":
        return CPU
    try:
        return _open_gpu()
    except DeviceError as error:
        if name == "cuda":
            raise
        if not isinstance(error, CupyMissingError):
            warnings.warn(TrainingWarning(error.cause, hint="Training on the CPU."), stacklevel=2)
        return CPU


def _open_gpu() -> Device:
    cupy = import_cupy()
    try:
        for settings in _CHECK_SETTINGS:
            _compare_training_step(*_make_check_case(settings), cupy)
        runtime = cupy.cuda.runtime
        product_name = runtime.getDeviceProperties(runtime.getDevice())["name"].decode()
    except Exception as error:  # The driver, the compiler and cuBLAS each have their own types.
        raise make_device_error("The GPU failed its self-test", error) from error
    return Device(cupy, f"GPU ({product_name})")


def _make_check_case(settings: dict[str, Any]) -> tuple[Network[Any], Batch]:
    mentions = [
        Mention(start, end, label, _CHECK_TEXT[start:end]) for start, end, label in _CHECK_MENTIONS
    ]
    labels, documents = ["LOC", "PER"], [Document(_CHECK_TEXT, mentions)]
    examples = Examples.from_documents(documents, labels, characters=False, training=True)
    config, lexicon, rng = make_config(settings), Lexicon([]), np.random.default_rng(0)
    network_class = get_network_class(config.preset)
    word_lists = network_class.choose_words(config, lexicon, examples.token_batch)
    network = network_class.create(config, len(labels), lexicon, word_lists, rng)
    for parameter in named_parameters(network).values():
        if parameter.value.ndim == 1:  # Biases of 0 and gains of 1 would hide errors.
            parameter.value += rng.uniform(0, 0.3, parameter.value.shape)
    return network, next(network.make_data_loader(examples).iter_batches(rng))


def _compare_training_step(cpu_network: Network[Any], batch: Batch, cupy: ModuleType) -> None:
    """Raise ArithmeticError if the loss, a gradient or an updated weight differs on the GPU."""
    gpu_network = deepcopy(cpu_network)
    move_to_device(gpu_network, cupy)
    cpu_optimizers, gpu_optimizers = cpu_network.optimizers(), gpu_network.optimizers()
    cpu_parameters, gpu_parameters = named_parameters(cpu_network), named_parameters(gpu_network)

    cpu_loss, gpu_loss = _run_backward(cpu_network, batch), _run_backward(gpu_network, batch)
    _check_equal("the loss", gpu_loss, cpu_loss)
    for name, parameter in cpu_parameters.items():
        _check_equal(f"the gradient of {name}", gpu_parameters[name].grad, parameter.grad)
        # Adam would magnify the rounding errors in gradients near 0.
        gpu_parameters[name].grad[...] = cupy.asarray(parameter.grad)

    for cpu_optimizer, gpu_optimizer in zip(cpu_optimizers, gpu_optimizers, strict=True):
        cpu_optimizer.step(_CHECK_LEARNING_RATE, 1)
        gpu_optimizer.step(_CHECK_LEARNING_RATE, 1)
        states = zip(gpu_optimizer.get_state(), cpu_optimizer.get_state(), strict=True)
        for actual, expected in states:
            _check_equal("the optimiser's state", actual, expected)
    for name, parameter in cpu_parameters.items():
        _check_equal(f"the updated {name}", gpu_parameters[name].value, parameter.value)
        _check_equal(f"the cleared gradient of {name}", gpu_parameters[name].grad, parameter.grad)


def _run_backward(network: Network[Any], batch: Batch) -> Array:
    loss, backward = network.forward(batch, np.random.default_rng(1))
    backward(1.0)
    return loss


def _check_equal(name: str, actual: Array, expected: np.ndarray) -> None:
    difference = np.abs(to_host(actual) - expected).max(initial=0)
    tolerance = _ABSOLUTE_TOLERANCE + _RELATIVE_TOLERANCE * np.abs(expected).max(initial=0)
    if not difference <= tolerance:  # NaN fails too.
        raise ArithmeticError(f"{name} differs from the CPU's by {difference:.3g}")
