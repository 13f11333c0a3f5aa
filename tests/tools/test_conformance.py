"""The conformance runner, against a small program that prints what glcts prints."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tools.conformance import expectations as rules
from tools.conformance.results import Result

OBJECTS = Path(os.environ.get("QUINCE_OBJECTS", Path(__file__).parents[2] / "build/objects"))

MOCK = r'''
import os, subprocess, sys, time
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
    if kind in ("report", "unheard"):
        subprocess.run([os.environ["BUSY"], "1", "stray"],
                       stderr=subprocess.DEVNULL if kind == "unheard" else None)
    failed = kind == "fail" or kind == "flake" and len(cases) > 1
    print("  Fail (wrong)" if failed else
          "  NotSupported (no GL_X)" if kind.startswith("skip") else
          "  NotSupported (no GL_EXT_one)" if kind == "lost" else "  Pass (Pass)", flush=True)
'''


@pytest.fixture
def conformance(tmp_path, quince_path, monkeypatch):
    monkeypatch.setenv("BUSY", str(OBJECTS / "tests/trace/busy-client"))
    monkeypatch.setenv("QUINCE_DEVICE", "sim")
    monkeypatch.setenv("QUINCE_SIM_LIBRARY",
                       str(quince_path.parents[1] / "lib/quince/libquince-sim.so"))
    launcher = tmp_path / "stage/bin/quince"
    launcher.parent.mkdir(parents=True)
    launcher.write_text(f'#!/bin/sh\nshift\nexec "{quince_path}" run --any-driver "$@"\n')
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


def test_a_report_counts_although_it_is_not_printed(conformance):
    assert unexpected(conformance(["unheard"])) == {"a.unheard": "Report"}


@pytest.mark.parametrize("options", [[], ["--sample=3"], ["--shard=2/3"], ["--match=[0-4]$"]])
def test_a_floor_sees_passes_turn_into_excused_skips(conformance, options):
    lines = "NotSupported a.skip*  # optional\nFloor gles2 280 of 300\n"

    def run(skips):
        cases = [f"{'skip' if number < skips else 'case'}{number}" for number in range(300)]
        result = conformance(cases, *options, expectations=lines)
        assert unexpected(result) == {}
        return result.returncode

    assert (run(20), run(100 if options else 21)) == (0, 1)


@pytest.mark.parametrize("floor, options", [("1 of 2", ["--match=one"]), ("3 of 3", [])])
def test_a_floor_that_cannot_apply_says_so(conformance, floor, options):
    result = conformance(["one", "two"], *options, expectations=f"Floor gles2 {floor}\n")
    verdict, = json.loads(result.stdout)["floors"]
    assert result.returncode == 0 and verdict["floor"] is None and verdict["why_none"]


def test_a_broad_pattern_does_not_excuse_an_offered_extension(conformance):
    lines = 'NotSupported "no GL_*"  # optional\nOffered EXT_one EXT_two\n'
    assert unexpected(conformance(["skip", "lost"], expectations=lines)) == {
        "a.lost": "NotSupported"}


@pytest.mark.parametrize("ours, peers, excused", [
    ("Fail", "Fail", True), ("Fail", "NotSupported", False), ("Fail", "Pass", False),
    ("Crash", "Fail", False), ("Report", "Fail", False), ("Flake", "Fail", False),
    ("NotSupported", "NotSupported", True), ("NotSupported", "Pass", False)])
def test_the_peer_excuses_only_what_it_shares(ours, peers, excused):
    assert rules.peer_excuses(Result("piglit", "a", ours), Result("piglit", "a", peers)) == excused
