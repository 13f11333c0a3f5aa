"""Fixtures for the tests that run the installed command."""

import os
import subprocess
from pathlib import Path

import pytest

from tools.xvfb import xvfb

ROOT = Path(__file__).resolve().parent.parent
TIME_LIMIT_S = 600


@pytest.fixture(scope="session")
def quince_path():
    path = Path(os.environ.get("QUINCE", ROOT / "build/stage/bin/quince"))
    assert path.exists(), f"{path} is missing: run make, or set QUINCE"
    return path


@pytest.fixture(scope="session")
def quince(quince_path, tmp_path_factory):
    """quince(*arguments, input=None, env={}, cwd=None, text=True) gives a CompletedProcess.

    Bytes as `input` turn `text` off. The caches on disk start empty in each run of the tests.
    """
    base = dict(os.environ, QUINCE_DEVICE="sim",
                XDG_CACHE_HOME=str(tmp_path_factory.mktemp("cache")))

    def run(*arguments, input=None, env=None, cwd=None, text=True):
        return subprocess.run(
            [quince_path, *map(str, arguments)], input=input, cwd=cwd, env=base | (env or {}),
            stdin=subprocess.DEVNULL if input is None else None, capture_output=True,
            text=text and not isinstance(input, bytes), timeout=TIME_LIMIT_S, check=False)

    return run


@pytest.fixture(scope="session")
def with_gl(quince_path):
    """Skips a test in a build without Mesa."""
    if not (quince_path.parent.parent / "share/quince/egl-vendor.json").exists():
        pytest.skip("built with GL=0")


@pytest.fixture(scope="session")
def vectors():
    """The folder of recorded vectors; skips a test without it."""
    if not os.environ.get("QUINCE_VECTORS"):
        pytest.skip("QUINCE_VECTORS is not set")
    return Path(os.environ["QUINCE_VECTORS"])


@pytest.fixture(scope="session")
def display():
    """The name of an X display of the tests' own."""
    with xvfb() as name:
        yield name
