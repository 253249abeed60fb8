"""Device selection, with a stand-in for CuPy.

The stand-in checks each launch against the kernel's signature in the CUDA source, and takes its
results from the reference implementations.
"""

import re
import sys
import warnings
from functools import partial
from importlib import resources
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

from fofe.cli.main import main
from fofe.encoding import scan
from fofe.errors import DeviceError, TrainingWarning
from fofe.models.device import CPU, select_device
from fofe.nn import SparseRows, operations, optimizers
from fofe.nn.arrays import Operation
from fofe.nn.kernels import gpu

GPU_OPERATIONS = {
    value.__name__: value
    for module in (operations, optimizers, scan)
    for value in vars(module).values()
    if isinstance(value, Operation) and value.gpu_kernel is not value.reference
}
POINTER_DTYPES = {"float": np.float32, "int": np.int32, "Int": np.int64, "bool": np.bool_}
SCALAR_TYPES = {"Int": int, "double": float}


class FakeArray(np.ndarray):
    __cuda_array_interface__ = None
    data = SimpleNamespace(ptr=0)

    def get(self):
        return np.array(self)


def view_as(array_type, value):
    if isinstance(value, SparseRows):
        return SparseRows(*view_as(array_type, tuple(value)))
    if isinstance(value, tuple):
        return tuple(view_as(array_type, item) for item in value)
    is_array = isinstance(value, np.ndarray | np.generic)
    return np.asarray(value).view(array_type) if is_array else value


def parse_signatures(code):
    """Return each kernel's parameters as pairs of a type and `*` or nothing."""
    kernels = re.findall(r"(?m)^(?:KERNEL|extern .* void) (\w+)\(([^)]*)\)", code)
    return {
        name: re.findall(r"\b(float|int|Int|bool|double)\b(\*?)", parameters)
        for name, parameters in kernels
    }


class FakeCupy(ModuleType):
    def __init__(self):
        super().__init__("cupy")
        self.launched_kernels = set()
        self.cuda = SimpleNamespace(
            runtime=SimpleNamespace(
                getDevice=lambda: 0, getDeviceProperties=lambda index: {"name": b"Model 1"}
            ),
            cublas=SimpleNamespace(sgemm=lambda *arguments: None),
            get_cublas_handle=lambda: 0,
        )

    def __getattr__(self, name):
        function = getattr(np, name)
        if not callable(function):
            return function
        return lambda *args, **kwargs: view_as(FakeArray, function(*args, **kwargs))

    def RawModule(self, code):
        signatures = parse_signatures(code)
        return SimpleNamespace(
            get_function=lambda name: partial(self.check_launch, name, signatures[name])
        )

    def check_launch(self, name, signature, grid, block, arguments):
        self.launched_kernels.add(name)
        assert grid[0] * block[0] >= arguments[0]
        for (c_type, is_pointer), argument in zip(signature, arguments, strict=True):
            if is_pointer:
                assert isinstance(argument, FakeArray) and argument.flags.c_contiguous, name
                assert argument.dtype == POINTER_DTYPES[c_type], name
            else:
                assert type(argument) is SCALAR_TYPES[c_type], name


def simulate_kernel(operation, launcher, *args, **kwargs):
    launcher(*args, **kwargs)
    return view_as(FakeArray, operation.reference(*view_as(np.ndarray, args), **kwargs))


@pytest.fixture
def cupy(monkeypatch):
    fake_cupy = FakeCupy()
    monkeypatch.setitem(sys.modules, "cupy", fake_cupy)
    for name in ("_get_cupy", "_compile_module", "_get_kernel"):
        monkeypatch.setattr(gpu, name, getattr(gpu, name).__wrapped__)  # Without the cache.
    for operation in GPU_OPERATIONS.values():
        simulation = partial(simulate_kernel, operation, operation.gpu_kernel)
        monkeypatch.setattr(operation, "gpu_kernel", simulation)
    return fake_cupy


@pytest.fixture
def no_cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)


def assert_gpu_is_rejected(message):
    with pytest.warns(TrainingWarning, match=f"{message}.*Training on the CPU"):
        assert select_device("auto") == CPU
    with pytest.raises(DeviceError, match=f"{message}.*Pass device='cpu'"):
        select_device("cuda")


def test_a_correct_gpu_is_selected_after_launching_every_kernel(cupy):
    assert select_device("cpu") == CPU
    assert not cupy.launched_kernels
    assert select_device("auto") == select_device("cuda") == (cupy, "GPU (Model 1)")
    sources = [
        resources.files(name) / "kernels.cu" for name in ("fofe.nn.kernels", "fofe.encoding")
    ]
    code = "\n".join(source.read_text("utf-8") for source in sources)
    assert cupy.launched_kernels == parse_signatures(code).keys()


@pytest.mark.parametrize("name", GPU_OPERATIONS)
def test_any_wrong_kernel_is_detected(cupy, monkeypatch, name):
    correct_kernel = GPU_OPERATIONS[name].gpu_kernel

    def run_wrong_kernel(x, *args, **kwargs):
        """Scale the input, or do nothing if the kernel works in place."""
        returns_nothing = GPU_OPERATIONS[name].reference.__annotations__["return"] is None
        if returns_nothing:
            return None
        return correct_kernel(x + 0.05 * x * abs(x) + 0.05 * x, *args, **kwargs)

    monkeypatch.setattr(GPU_OPERATIONS[name], "gpu_kernel", run_wrong_kernel)
    assert_gpu_is_rejected("failed its self-test: .* differs from the CPU's")


def test_nan_is_a_mismatch(cupy, monkeypatch):
    correct_kernel = operations.reglu.gpu_kernel
    monkeypatch.setattr(operations.reglu, "gpu_kernel", lambda x: correct_kernel(x) * np.nan)
    assert_gpu_is_rejected("failed its self-test")


@pytest.mark.parametrize(
    ("function", "summary"), [("ones", "cannot use a GPU"), ("RawModule", "failed its self-test")]
)
def test_a_cuda_error_is_reported_on_one_line(cupy, function, summary):
    def raise_error(*args, **kwargs):
        raise RuntimeError("cudaError:\n  no device")

    setattr(cupy, function, raise_error)
    assert_gpu_is_rejected(f"{summary}: cudaError: no device")


def test_without_cupy_auto_is_silent_and_cuda_gives_the_install_command(no_cupy):
    with warnings.catch_warnings(action="error"):
        assert select_device("auto") == CPU
    with pytest.raises(DeviceError, match=r"needs CuPy.*pip install"):
        select_device("cuda")


def test_an_unknown_device_is_rejected():
    with pytest.raises(DeviceError, match="must be auto, cpu or cuda, got 'gpu'"):
        select_device("gpu")


def test_training_on_a_missing_gpu_is_one_line_and_writes_nothing(no_cupy, sample_path, tmp_path):
    arguments = [str(sample_path), "-o", str(tmp_path / "m.fofe"), "--vectors", "none"]
    result = CliRunner().invoke(
        main, ["train", *arguments, "--device", "cuda"], catch_exceptions=False
    )
    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert "--device cuda needs CuPy" in line
    assert not list(tmp_path.iterdir())


@pytest.mark.gpu
def test_a_real_gpu_passes_the_self_test():
    assert select_device("cuda").name.startswith("GPU (")
