"""Fixtures for the tests that run the installed command."""

import itertools
import os
import re
import subprocess
from pathlib import Path

import pytest

from tools.renderer import read_losses
from tools.xvfb import xvfb

ROOT = Path(__file__).resolve().parent.parent
TIME_LIMIT_S = 600

# Many tests provoke an endless compute shader, which takes minutes to reach the usual limit.
os.environ["QUINCE_WATCHDOG"] = "1e8"


@pytest.fixture(scope="session")
def quince_path():
    path = Path(os.environ.get("QUINCE", ROOT / "build/stage/bin/quince"))
    assert path.exists(), f"{path} is missing: run make, or set QUINCE"
    return path


@pytest.fixture(scope="session")
def quince(quince_path, tmp_path_factory):
    """quince(*arguments, input=None, env={}, cwd=None, text=True, provokes=()) gives a
    CompletedProcess.

    Any report under `run` or `capture` fails the test, unless `provokes` names its kind, such as
    "job-stopped"; then the status is the program's own. The result's `losses` counts each kind.
    Bytes as `input` turn `text` off. The caches on disk start empty in each run of the tests.
    """
    base = dict(os.environ, QUINCE_DEVICE="sim",
                XDG_CACHE_HOME=str(tmp_path_factory.mktemp("cache")))
    folder, numbers = tmp_path_factory.mktemp("reports"), itertools.count()

    def run(*arguments, input=None, env=None, cwd=None, text=True, provokes=()):
        arguments, reports = list(map(str, arguments)), folder / f"{next(numbers)}.json"
        if arguments[:1] in (["run"], ["capture"]):
            arguments[1:1] = [f"--reports={reports}", *["--keep-status"] * bool(provokes)]
        result = subprocess.run(
            [quince_path, *arguments], input=input, cwd=cwd, env=base | (env or {}),
            stdin=subprocess.DEVNULL if input is None else None, capture_output=True,
            text=text and not isinstance(input, bytes), timeout=TIME_LIMIT_S, check=False)
        result.losses = read_losses(reports).counts if reports.exists() else {}
        assert set(result.losses) <= set(provokes), f"work was lost:\n{result.stderr}"
        return result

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
def recorded_hazards():
    """The rule that each recorded program breaks, by its name."""
    table = (ROOT / "tests/support/recorded_hazards.h").read_text()
    return dict(re.findall(r'\{"(\S+)", "(\S+)"\}', table))


@pytest.fixture(scope="session")
def provoked_by_uapi_suite():
    """A client of a render node cannot ask for quiet, so these reports are expected there."""
    return {"memory": ["job-stopped", "stray-access"], "recovery": ["job-stopped"], "sharing": [],
            "submit": ["job-stopped", "kernel-refused"], "sync": []}


@pytest.fixture(scope="session")
def display():
    """The name of an X display of the tests' own."""
    with xvfb() as name:
        yield name
