"""Traces that the tests here share."""

import os
from pathlib import Path

import pytest

OBJECTS = Path(os.environ.get("QUINCE_OBJECTS", Path(__file__).parents[2] / "build/objects"))
PROVOKED = {"fault": "job-stopped", "stray": "stray-access"}


@pytest.fixture(scope="session")
def objects():
    return OBJECTS


@pytest.fixture(scope="session")
def busy_client(quince_path):
    """Gives the command that runs busy_client.c, which lies outside the installed tree."""
    return [OBJECTS / "tests/trace/busy-client"]


@pytest.fixture(scope="session")
def with_simulator(quince_path):
    """The environment in which the busy client finds the simulator by itself."""
    return {"QUINCE_SIM_LIBRARY": str(quince_path.parents[1] / "lib/quince/libquince-sim.so")}


@pytest.fixture(scope="session")
def captured(quince, busy_client, tmp_path_factory):
    """captured(*arguments) gives the path of a trace of the busy client."""
    folder = tmp_path_factory.mktemp("traces")

    def capture(*arguments):
        path = folder / ("-".join(map(str, arguments)) + ".qtrace")
        if not path.exists():
            result = quince("capture", "-o", path, *busy_client, *arguments,
                            provokes=[PROVOKED[word] for word in arguments if word in PROVOKED])
            assert result.returncode == 0, result.stderr
        return path

    return capture
