"""Runs the tests of shared images, fences and resets on the shim's render node."""

import os
import re
from pathlib import Path

import pytest

PROGRAM = Path(os.environ.get("QUINCE_OBJECTS", "build/objects"),
               "tests/gl/sharing/sharing-tests").resolve()
CASES = [name for source in sorted(Path(__file__).parent.glob("test_*.c"))
         for name in re.findall(r"GL_TEST\((\w+)\)", source.read_text())]

pytestmark = pytest.mark.skipif("libasan" in os.environ.get("LD_PRELOAD", ""),
                                reason="a sanitizer's library must be loaded first")


@pytest.fixture(scope="module")
def result(quince, quince_path, with_gl):
    return quince("run", "--render-node", "--",
                  quince_path, "run", "--keep-status", "--device", "/dev/dri/renderD128", "--",
                  PROGRAM, provokes=["job-stopped", "job-failed"])


@pytest.mark.parametrize("case", CASES)
def test_case(result, case):
    if case.startswith("a_separate_display"):
        pytest.skip("only `make test-kernel KERNEL=checked` has a display")
    assert f"digest {case} " in result.stdout, result.stderr


def test_only_the_endless_shader_loses_work(result):
    lost = re.findall(r"quince: (?:the simulator stopped a job: (\S+):|cannot (?!finish))",
                      result.stderr)
    assert set(lost) == {"timeout"}, result.stderr


def test_glx_connections_share_objects_on_a_render_node(quince, quince_path, with_gl, display):
    result = quince("run", "--render-node", "--", quince_path, "run", "--device",
                    "/dev/dri/renderD128", "--", PROGRAM.parent / "glx-connections",
                    env={"DISPLAY": display})
    assert (result.returncode, result.stdout) == (0, "2 nodes, ABGR ff00ff00\n"), result.stderr
