"""A benchmark gives no figure for a run that lost work."""

import argparse
import os
from pathlib import Path

import pytest

from bench.measure import Bench
from tools import renderer

OBJECTS = Path(os.environ.get("QUINCE_OBJECTS", Path(__file__).parents[2] / "build/objects"))


def test_a_stray_access_fails_a_benchmark(quince_path, with_gl):
    stage = quince_path.parents[1]
    quince = renderer.quince(stage)

    def run(mishap):
        return Bench(argparse.Namespace(), quince, quince, display="").run(
            quince, ["sh", "-c", f'"$0" 1 {mishap} 2>&-', str(OBJECTS / "tests/trace/busy-client")],
            QUINCE_DEVICE="sim", QUINCE_SIM_LIBRARY=str(stage / "lib/quince/libquince-sim.so"))

    assert run("").peak_MiB > 0
    with pytest.raises(renderer.ToolError):
        run("stray")
