"""What `make install` and `make deb` put on a machine, and that removal takes all of it away."""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PACKAGING = Path(__file__).resolve().parents[2] / "packaging"

# Nothing here is searched by libglvnd, Vulkan's loader, the dynamic loader or the X server.
PRIVATE = re.compile(r"bin/quince(-demo)?$|(lib|libexec|share|share/doc)/quince/"
                     r"|share/man/man1/quince\.1\.gz$|share/bash-completion/completions/quince$")


def run(*command, **environment):
    result = subprocess.run(command, capture_output=True, text=True, check=False,
                            env=os.environ | environment)
    assert result.returncode == 0, result.stderr
    return result.stdout


def contents(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*")}


def assert_private(prefix):
    files = [name for name in contents(prefix) if not (prefix / name).is_dir()]
    assert files and [name for name in files if not PRIVATE.match(name)] == []


@pytest.fixture(scope="module")
def stage(quince_path, with_gl):
    return quince_path.parent.parent


@pytest.fixture(scope="module")
def prefix(stage, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "a prefix"
    run(PACKAGING / "install", stage, folder)
    return folder


def test_installing_offers_the_driver_to_no_program(stage, prefix):
    assert_private(stage)
    assert_private(prefix)


@pytest.mark.parametrize("api", [[], ["--vulkan"]])
def test_the_installed_tree_draws(prefix, tmp_path, api):
    assert "Quince G16G (simulator)" in run(
        prefix / "bin/quince", "run", "--device=sim", "--", prefix / "bin/quince-demo", *api,
        "--off-screen", "--frames=1", f"--output={tmp_path / 'frame.png'}")


def test_the_installed_tree_compiles(prefix):
    assert "stop" in run(prefix / "bin/quince", "compile",
                         PACKAGING.parent / "tests/shaders/plain.vert")


def test_removal_leaves_what_was_there_before(stage, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "share/man").mkdir(parents=True)
    (tmp_path / "share/man/other").touch()
    before = contents(tmp_path)
    for source in stage, stage, "--remove":
        run(PACKAGING / "install", source, tmp_path)
    assert contents(tmp_path) == before


def test_the_manual_page_has_every_command(quince, prefix):
    page = gzip.decompress((prefix / "share/man/man1/quince.1.gz").read_bytes()).decode()
    commands = re.findall(r"^\.SS quince (\w+)", page, re.MULTILINE)
    assert {"run", "info", "compile", "exec"} <= set(commands)
    assert all(quince("help", command).returncode == 0 for command in commands)


@pytest.mark.parametrize("typed, offered", [
    ("dis", ["disasm"]), ("compile --st", ["--stage", "--stats"]), ("run --device s", ["sim"])])
def test_completion(prefix, typed, offered):
    script = (f'. "$0"; COMP_WORDS=("$1" {typed}); COMP_CWORD={len(typed.split())}; '
              '_quince; echo "${COMPREPLY[@]}"')
    assert run("bash", "-c", script, prefix / "share/bash-completion/completions/quince",
               prefix / "bin/quince").split() == offered


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="this is not Debian")
def test_the_debian_packages_are_whole(stage, tmp_path):
    run(PACKAGING / "deb", stage, tmp_path, DPKG_DEB_COMPRESSOR_TYPE="none")
    (package,) = tmp_path.glob("quince_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert "libdrm2" in depends and "libgbm" not in depends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_private(tmp_path / "root/usr")
    assert "simulator" in run(tmp_path / "root/usr/bin/quince", "info", "--device=sim")

    assert "clang" not in depends
    if (stage / "lib/quince/libOpenCL_quince.so").exists():
        (package,) = tmp_path.glob("quince-opencl_*.deb")
        assert "libclc" in run("dpkg-deb", "--field", package, "Depends")
        run("dpkg-deb", "--extract", package, tmp_path / "root")
        assert "Quince" in run(tmp_path / "root/usr/bin/quince", "run", "--", "clinfo", "-l")

    (package,) = tmp_path.glob("quince-dkms_*.deb")
    run("dpkg-deb", "--extract", package, tmp_path / "module")
    (source,) = (tmp_path / "module/usr/src").iterdir()
    assert f'PACKAGE_VERSION="{source.name.split("-")[1]}"' in (source / "dkms.conf").read_text()
    for file in source.rglob("*.[ch]"):
        for header in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE):
            assert (source / header).exists() or (file.parent / header).exists(), (file, header)


def test_the_rpm_spec_has_this_version_and_every_installed_file(prefix):
    spec = (PACKAGING / "quince.spec").read_text()
    version = run(prefix / "bin/quince", "--version").split()[1]
    assert re.findall(r"^Version: +(.*)", spec, re.MULTILINE) == [version]

    folders = {"_prefix": ".", "_bindir": "bin", "_datadir": "share", "_mandir": "share/man"}
    listed = {path for macro, rest in re.findall(r"%\{(\w+)\}/(\S+)", spec.split("%files")[1])
              for path in (prefix / folders[macro]).glob(rest.rstrip("/"))}
    assert [path for path in prefix.rglob("*")
            if not path.is_dir() and listed.isdisjoint([path, *path.parents])] == []
