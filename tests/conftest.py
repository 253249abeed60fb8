import os
from importlib import resources
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import fofe
from fofe.storage.files import get_cache_directory

# Each test has its own FOFE_CACHE, and compiling the kernels again for each would take minutes.
os.environ.setdefault("NUMBA_CACHE_DIR", str(get_cache_directory("kernels")))

# The first call of a kernel compiles it, so no example has a deadline.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def find_gpu_problem():
    from fofe.errors import FofeError
    from fofe.nn import import_cupy

    try:
        import_cupy()
    except FofeError as error:
        return str(error)
    return None


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and (problem := find_gpu_problem()):
        pytest.skip(problem)
    if item.get_closest_marker("corpora") and "FOFE_DATA" not in os.environ:
        pytest.skip("FOFE_DATA does not name the directory of public corpora")
    if item.get_closest_marker("network") and "FOFE_NETWORK" not in os.environ:
        pytest.skip("FOFE_NETWORK is not set")


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FOFE_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def data_directory():
    return Path(os.environ["FOFE_DATA"])


@pytest.fixture(scope="session")
def sample_path():
    return Path(str(resources.files("fofe.data") / "sample.conll"))


@pytest.fixture(scope="session")
def model_path(sample_path, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "sample.fofe"
    fofe.train(sample_path, path, vectors="none", device="cpu")
    return path


@pytest.fixture(scope="session")
def recognizer(model_path):
    return fofe.load(model_path)


@pytest.fixture(scope="session")
def small_model_settings():
    """For each preset, arguments of `fofe.train` with which an epoch takes milliseconds."""
    common = {"vectors": "none", "device": "cpu", "learning_rate": 0.01, "min_steps": 0}
    stacked = {"width": 16, "word_hidden": 32, "block_hidden": 8, "gated_hidden": 8}
    thesis = {"layers": 1, "hidden": 32, "word_width": 16, "character_width": 8}
    return {
        "stacked": common | stacked | {"span_hidden": 32},
        "thesis": common | thesis | {"preset": "thesis"},
    }
