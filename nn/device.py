"""Access to a GPU through CuPy."""

from importlib import import_module
from types import ModuleType

from fofe.errors import DeviceError, Parameter

_MAX_CAUSE_LENGTH = 200


class CupyMissingError(DeviceError):
    """CuPy is not installed."""


def import_cupy() -> ModuleType:
    """Return `cupy`, or raise DeviceError if it cannot compute on a GPU."""
    try:
        cupy = import_module("cupy")
        # A product and a sum need the driver, cuBLAS and the kernel compiler.
        float((cupy.ones((2, 2)) @ cupy.ones((2, 2))).sum())
    except Exception as error:  # Each missing part of CUDA raises another exception type.
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            raise CupyMissingError(
                t"{Parameter('device', 'cuda')} needs CuPy.",
                hint="In fofe's source directory, run: pip install '.[cuda13]' "
                "(or '.[cuda12]' for a CUDA 12 driver).",
            ) from error
        raise make_device_error("CuPy cannot use a GPU", error) from error
    return cupy


def make_device_error(summary: str, error: Exception) -> DeviceError:
    """Return an error of one line, although a compiler's message has many."""
    cause = " ".join(str(error).split())[:_MAX_CAUSE_LENGTH].rstrip(".") or type(error).__name__
    return DeviceError(f"{summary}: {cause}.", hint=t"Pass {Parameter('device', 'cpu')}.")
