"""Runs the OpenCL scenes in every way that the stack can run, and looks at what they submit."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAM = (Path(os.environ.get("QUINCE_OBJECTS", "build/objects")).resolve()
           / "tests/opencl/opencl-tests")
SCENES = [name for source in sorted(Path(__file__).parent.glob("test_*.c"))
          for name in re.findall(r"OPENCL_TEST\((\w+)", source.read_text())]
LIBRARY = "lib/quince/libOpenCL_quince.so"


def digests(result):
    """Of the scenes that passed."""
    return dict(re.findall(r"^digest (\w+) (\w+)$", result.stdout, re.MULTILINE))


@pytest.fixture(scope="module")
def run(quince, quince_path):
    """run(scene) needs it to pass; run("*") only runs them all."""
    if not (quince_path.parent.parent / LIBRARY).exists():
        pytest.skip("this build has no OpenCL: make opencl adds it")

    def run_scene(scene, launcher=("run",), provokes=(), **environment):
        result = quince(*launcher, "--", PROGRAM, scene, env=environment, provokes=provokes)
        assert scene == "*" or result.returncode == 0 and scene in digests(result), result.stderr
        return result

    return run_scene


@pytest.fixture(scope="module")
def reference(run):
    return run("*")


@pytest.mark.parametrize("scene", SCENES)
def test_scene(reference, scene):
    assert scene in digests(reference), reference.stderr


@pytest.mark.parametrize("flags", ["interp", "jit", "spill", "split", "proven", "calls"])
def test_every_mode_gives_the_same_bits(run, reference, flags):
    result = run("*", QUINCE_DEBUG=flags)
    assert result.returncode == 0 and digests(result) == digests(reference), result.stderr


def test_clinfo_shows_quince_alone(quince, run):
    listing = quince("run", "--", "clinfo", "-l", env={"RUSTICL_ENABLE": "llvmpipe"}).stdout
    assert re.findall(r"Device #\d+: (.*)", listing) == ["Quince G16G (simulator)"]


def test_without_opencl_a_program_is_told_how_to_get_it(quince_path, with_gl, tmp_path):
    if not shutil.which("clinfo"):
        pytest.skip("clinfo is not installed")
    shutil.copytree(quince_path.parent.parent, tmp_path / "stage", symlinks=True,
                    ignore=shutil.ignore_patterns(Path(LIBRARY).name))
    result = subprocess.run([tmp_path / "stage/bin/quince", "run", "--", "clinfo", "-l"],
                            capture_output=True, text=True, check=False)
    assert "make opencl" in result.stderr and "Device" not in result.stdout


def test_a_kernel_prints(run):
    assert "said: 42 0.500000,2.000000" in run("a_kernel_prints").stdout


def test_a_long_kernel_completes_under_the_usual_limit(run):
    run("a_long_kernel_completes", QUINCE_WATCHDOG="")


def test_an_endless_kernel_ends_at_the_limit_that_is_set(run):
    result = run("an_endless_kernel_fails_its_event", provokes=["job-stopped"],
                 QUINCE_WATCHDOG="5e6")
    assert "5000000 instructions" in result.stderr


def test_a_kernel_past_a_limit_is_refused_by_name(run):
    result = run("too_much_local_memory_fails_its_event", provokes=["work-dropped"])
    assert "40000 bytes of local memory" in result.stderr


@pytest.fixture
def decoded(quince, run, tmp_path):
    def capture(scene):
        run(scene, launcher=("capture", "-o", tmp_path / "trace"))
        assert quince("replay", tmp_path / "trace").returncode == 0
        return quince("decode", tmp_path / "trace").stdout

    return capture


def test_a_large_grid_is_cut_into_commands(decoded):
    assert len(re.findall(r"cdm_terminate", decoded("a_large_grid_runs_each_thread_once"))) >= 5


def test_a_long_function_is_compiled_once(decoded):
    assert len(re.findall(r"\bcall\b", decoded("long_functions_are_called"))) == 16
