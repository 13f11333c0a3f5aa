"""The conformance runner, against a small program that prints what glcts prints."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

MOCK = r'''
import os, sys, time
options = dict(argument.split("=", 1) for argument in sys.argv[1:])
cases = open(options["--deqp-caselist-file"]).read().split()
with open(options["--deqp-log-filename"], "w") as log:
    log.write('#sessionInfo renderer "%s"\n' % os.environ.get("RENDERER", "Quince G16G"))
for case in cases:
    kind = case.split(".")[-1]
    if kind == "missing":
        continue
    print("\nTest case '%s'.." % case, flush=True)
    open("started", "a").write(case + "\n")
    if kind == "crash":
        os.kill(os.getpid(), 9)
    if kind == "hang":
        time.sleep(600)
    if kind == "report":
        print("quince: the simulator stopped a job: some-rule", file=sys.stderr, flush=True)
    failed = kind == "fail" or kind == "flake" and len(cases) > 1
    print("  Fail (wrong)" if failed else
          "  NotSupported (no GL_X)" if kind == "skip" else "  Pass (Pass)", flush=True)
'''


@pytest.fixture
def conformance(tmp_path):
    launcher = tmp_path / "stage/bin/quince"
    launcher.parent.mkdir(parents=True)
    launcher.write_text('#!/bin/sh\nshift 2\nexec "$@"\n')
    (tmp_path / "glcts").write_text(f"#!{sys.executable}\n{MOCK}")
    for program in (launcher, tmp_path / "glcts"):
        program.chmod(0o755)
    listing = tmp_path / "gl_cts/data/mustpass/gles/aosp_mustpass/main/gles2-main.txt"
    listing.parent.mkdir(parents=True)

    def run(cases, *options, expectations=""):
        listing.write_text("".join(f"a.{case}\r\n" for case in cases))
        (tmp_path / "expected.txt").write_text(expectations)
        return subprocess.run(
            [sys.executable, "-B", "-m", "tools.conformance", "gles2", "--json", "--jobs=1",
             f"--cts={tmp_path}", f"--stage={tmp_path / 'stage'}", f"--output={tmp_path / 'out'}",
             f"--expectations={tmp_path / 'expected.txt'}", *options],
            cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)

    return run


def unexpected(result):
    return {row["case"]: row["status"] for row in json.loads(result.stdout)["unexpected"]}


def test_survives_and_names_every_way_to_fail(conformance):
    cases = ["one", "flake", "crash", "fail", "hang", "report", "skip", "missing", "two"]
    result = conformance(cases, "--timeout=3")
    assert result.returncode == 1
    assert unexpected(result) == {
        "a.flake": "Flake", "a.crash": "Crash", "a.fail": "Fail", "a.hang": "Timeout",
        "a.report": "Report", "a.skip": "NotSupported", "a.missing": "Missing"}
    assert json.loads(result.stdout)["counts"]["gles2"]["Pass"] == 2


def test_expectations_match_names_or_messages_and_need_a_reason(conformance):
    lines = '\ufeff# a comment\r\nfail  a.f*  # known\r\nNotSupported "no GL_*"  # optional\r\n'
    assert conformance(["fail", "skip"], expectations=lines).returncode == 0
    result = conformance(["fail"], expectations="Fail a.fail\n")
    assert result.returncode == 2
    assert "expected.txt:1" in result.stderr


def test_a_section_holds_only_for_its_suites(conformance):
    lines = "[piglit*]\nFail a.fail  # elsewhere\n [ EGL, gles? ]\r\nNotSupported a.skip  # here\n"
    assert unexpected(conformance(["fail", "skip"], expectations=lines)) == {"a.fail": "Fail"}


def test_shards_cover_the_list_once_and_a_second_run_resumes(conformance, tmp_path):
    cases = [f"case{number}" for number in range(7)]
    for options in (["--shard=1/2"], ["--shard=2/2"], []):
        result = conformance(cases, *options)
    assert json.loads(result.stdout)["counts"] == {"gles2": {"Pass": 7}}
    started = [name for name in (tmp_path / "started").read_text().split() if name[0] == "a"]
    assert sorted(started) == [f"a.{case}" for case in cases]


def test_another_renderer_cannot_pass(conformance, monkeypatch):
    monkeypatch.setenv("RENDERER", "llvmpipe")
    result = conformance(["one"])
    assert result.returncode == 2
    assert "the renderer is 'llvmpipe'" in result.stderr
