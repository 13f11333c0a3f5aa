"""quince run --render-node: the simulator as /dev/dri/renderD128."""

import json
import os
import sys
from pathlib import Path

import pytest

NODE = "/dev/dri/renderD128"
OBJECTS = Path(os.environ.get("QUINCE_OBJECTS", Path(__file__).parents[2] / "build/objects"))

pytestmark = pytest.mark.skipif("libasan" in os.environ.get("LD_PRELOAD", ""),
                                reason="a sanitizer's library must be loaded first")

# What a driver does first, through libdrm.
SEARCH = """
import ctypes as c, os, stat
ours, drm = c.CDLL(None), c.CDLL("libdrm.so.2", c.RTLD_GLOBAL)
device = c.POINTER(c.POINTER(c.c_char_p))()
assert ours.drmGetDevices2(0, c.byref(device), 1) == 1
path = device[0][2].decode()
drm.drmFreeDevice(c.byref(device))
fd = os.dup(os.open(path, os.O_RDWR))
drm.drmGetVersion.restype = c.POINTER(c.c_char_p)
status = os.fstat(fd)
print(path, drm.drmGetVersion(fd)[2].decode(), stat.S_ISCHR(status.st_mode),
      os.major(status.st_rdev), os.minor(status.st_rdev))
"""


def on_node(quince, *command, **options):
    return quince("run", "--render-node", "--", *command, **options)


def test_libdrm_finds_an_asahi_node(quince):
    result = on_node(quince, sys.executable, "-c", SEARCH)
    assert result.stdout == f"{NODE} asahi True 226 128\n", result.stderr


def test_the_node_admits_to_being_the_simulator(quince, quince_path):
    result = on_node(quince, quince_path, "info", "--device", NODE, "--json")
    assert json.loads(result.stdout)["device"]["renderer"] == "Quince G16G (simulator)"


@pytest.mark.parametrize("suite", ["memory", "recovery", "sharing", "submit", "sync"])
def test_the_uapi_suite_passes_on_it(quince, suite, provoked_by_uapi_suite):
    result = on_node(quince, OBJECTS / f"tests/device/test_uapi_{suite}",
                     env={"QUINCE_TEST_NODE": NODE}, provokes=provoked_by_uapi_suite[suite])
    assert result.returncode == 0, result.stdout + result.stderr
    skipped = [line.split()[-1] for line in result.stdout.splitlines() if "SKIPPED" in line]
    # Each process has a GPU of its own.
    assert set(skipped) <= {"a_word_passes_between_two_processes",
                            "a_killed_clients_fences_signal"}


def test_a_gl_program_renders_on_it(quince, quince_path, with_gl):
    result = on_node(quince, quince_path, "run", "--device", NODE, "--",
                     OBJECTS / "tests/gl/gl-tests", "*triangle")
    assert result.returncode == 0, result.stdout + result.stderr


def test_it_excludes_a_choice_of_device(quince):
    result = quince("run", "--render-node", "--device", "sim", "--", "true")
    assert result.returncode == 2 and "--device" in result.stderr
