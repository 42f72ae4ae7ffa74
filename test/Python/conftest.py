import os
import subprocess
import sys
from ctypes import c_void_p
from pathlib import Path

import pytest
from fake_cuda import Driver

import devmem

SOURCE = Path(__file__).parents[2]
# In a sanitized build only interpreters need ASan preloaded; the tools have their own.
PRELOAD = {"LD_PRELOAD": os.environ.pop("LD_PRELOAD")} if "LD_PRELOAD" in os.environ else {}


def pytest_addoption(parser):
    parser.addoption("--frontends", action="store_true", help="test with PyTorch and JAX instead")


def pytest_ignore_collect(collection_path, config):
    # They get a process of their own, since they must not find the fake CUDA driver.
    if collection_path.match("test_*.py"):
        return (collection_path.name == "test_frontends.py") != config.option.frontends


@pytest.fixture(scope="session")
def source():
    return SOURCE


@pytest.fixture(scope="session")
def python():
    """Runs code in a new process that must end quietly, and returns what it printed."""

    def run(code, cwd=None, **environment):
        result = subprocess.run(
            [sys.executable, "-c", code],
            cwd=cwd,
            env=os.environ | PRELOAD | environment,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        assert "devmem" not in result.stderr and "nanobind" not in result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="session")
def module():
    return devmem.compile(SOURCE / "test/Python/Inputs/functions.mlir", opt_level=1)


@pytest.fixture(scope="session")
def driver():
    return Driver()


@pytest.fixture
def stream(driver):
    handle = driver.create_stream()
    yield handle
    driver.call("cuStreamDestroy_v2", c_void_p(handle))
