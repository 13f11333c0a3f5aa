"""What all subcommands share, and `quince info` and `quince run`."""

import json
import re
import shutil
import subprocess

import pytest


def test_every_command_has_help_with_an_example(quince):
    names = re.findall(r"^  (\w+)  +\S", quince("--help").stdout, re.M)
    assert {"run", "info", "compile", "asm", "disasm", "exec"} <= set(names)
    for name in names:
        result = quince(name, "--help")
        assert result.returncode == 0
        assert f"quince {name}" in result.stdout.partition("Example")[2]
        assert quince(name, "--no-such-option").returncode == 2


@pytest.mark.parametrize("arguments, message", [
    ([], "Usage"),
    (["frobnicate"], "no command 'frobnicate'"),
    (["run"], "name the program"),
    (["info", "--device", "gpu"], "'auto', 'sim' or the path"),
    (["info", "--device", "/dev/null"], "cannot use /dev/null: it is not a DRM device"),
    (["run", "--device", "/no/such/node", "true"], "No such file"),
])
def test_bad_usage_is_explained(quince, arguments, message):
    result = quince(*arguments)
    assert result.returncode == 2
    assert message in result.stderr


def test_info_names_the_device_and_the_host(quince):
    environment = {"QUINCE_THREADS": "3", "QUINCE_DEBUG": "Baseline"}
    info = json.loads(quince("info", "--json", env=environment).stdout)
    assert info["device"]["renderer"] == "Quince G16G (simulator)"
    assert info["host"]["threads"] == 3
    assert info["host"]["vector_unit"] in ("SSE2", "NEON")
    assert "Quince G16G (simulator)" in quince("info").stdout


def test_info_says_when_llvm_is_missing(quince, quince_path, tmp_path):
    for major in range(19, 31):
        (tmp_path / f"libLLVM.so.{major}.1").symlink_to(
            quince_path.parents[1] / "lib/quince/libquince-sim.so")
    spoilt = {"LD_LIBRARY_PATH": str(tmp_path)}
    compiler = json.loads(quince("info", "--json", env=spoilt).stdout)["host"]["compiler"]
    assert not compiler["usable"] and "LLVM 19 or later" in compiler["reason"]
    assert compiler["reason"] in quince("info", env=spoilt).stdout


def test_debug_flags_are_listed_and_checked(quince):
    assert "partial" in quince("info", env={"QUINCE_DEBUG": "help"}).stderr
    assert "no flag 'spil'" in quince("info", env={"QUINCE_DEBUG": "sync, spil"}).stderr


def test_run_passes_arguments_and_status_through(quince, with_gl):
    result = quince("run", "sh", "-c", 'printf "%s" "$1"; exit 7', "sh", "--help $HOME")
    assert (result.returncode, result.stdout) == (7, "--help $HOME")
    assert quince("run", "--", "no-such-program").returncode == 127


@pytest.mark.parametrize("program", [["glxinfo", "-B"], ["es2_info"]])
def test_run_overrides_a_request_for_another_renderer(quince, with_gl, display, program):
    result = quince("run", "--", *program, env={
        "DISPLAY": display, "GALLIUM_DRIVER": "llvmpipe", "__GLX_VENDOR_LIBRARY_NAME": "mesa",
        "MESA_LOADER_DRIVER_OVERRIDE": "zink"})
    assert "Quince G16G (simulator)" in result.stdout


@pytest.mark.parametrize("missing", [
    None, "lib/quince/libquince-sim.so", "lib/quince/libgallium-quince.so",
    "lib/quince/libEGL_quince.so.0", "lib/quince/libGLX_quince.so.0",
    "share/quince/egl-vendor.json", "lib/quince/libvulkan_quince.so",
    "share/quince/vulkan-icd.json"])
def test_a_moved_tree_works_and_a_broken_one_says_why(quince_path, with_gl, tmp_path, missing):
    tree = tmp_path / "moved tree"
    shutil.copytree(quince_path.parent.parent, tree, symlinks=True)
    if missing:
        (tree / missing).unlink()
    result = subprocess.run(
        [tree / "bin/quince", "run", "--device", "sim", "--", tree / "bin/quince-demo",
         "--off-screen", "--frames=1"], capture_output=True, text=True, check=False)
    shutil.rmtree(tree)

    if missing:
        assert (result.returncode, result.stdout) == (2, "")
        assert missing in result.stderr
    else:
        assert result.stdout.startswith("Quince G16G (simulator)")
