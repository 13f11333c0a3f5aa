"""The conformance runner, against a small program that prints what glcts and deqp-vk print."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tools.conformance import expectations as rules
from tools.conformance.results import Result
from tools.conformance.selection import Selection
from tools.conformance.vulkan import shader_cache
from tools.conformance.vulkan_list import CaseList, group_of

OBJECTS = Path(os.environ.get("QUINCE_OBJECTS", Path(__file__).parents[2] / "build/objects"))

MOCK = r'''
import os, subprocess, sys, time
options = dict(argument.split("=", 1) for argument in sys.argv[1:])
if "--deqp-runmode" in options:
    open("listed", "a").write("once ")
    print("GROUP: a.group", *("TEST: " + case for case in open("list").read().split()), sep="\n")
    sys.exit()
cases = open(options["--deqp-caselist-file"]).read().split()
open("batches", "a").write(" ".join(sorted({case.split(".")[1] for case in cases})) + "\n")
log = open(options["--deqp-log-filename"], "w", buffering=1)
for key in "renderer", "deviceName":
    log.write('#sessionInfo %s "%s"\n' % (key, os.environ.get("RENDERER", "Quince G16G")))
log.write("deviceVersion: 1.4.305 usedApiVersion: %s.0\n" % os.environ.get("LOADER", "1.4"))
started = open("started", "a", buffering=1)
for case in cases:
    kind = case.split(".")[-1]
    if kind == "missing":
        continue
    print("\nTest case '%s'.." % case, flush=True)
    started.write(case + "\n")
    log.write("#beginTestCaseResult %s\n <Text>%s &lt; 1</Text>\n" % (case, kind))
    if kind == "crash":
        print("Assertion failed", flush=True)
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
    (tmp_path / "deqp-vk").symlink_to("glcts")
    for program in (launcher, tmp_path / "glcts"):
        program.chmod(0o755)
    listing = tmp_path / "gl_cts/data/mustpass/gles/aosp_mustpass/main/gles2-main.txt"
    listing.parent.mkdir(parents=True)

    def run(cases, *options, expectations="", suite="gles2"):
        for path in listing, tmp_path / "list":
            path.write_text("".join(f"a.{case}\r\n" for case in cases))
        (tmp_path / "expected.txt").write_text(expectations)
        return subprocess.run(
            [sys.executable, "-B", "-m", "tools.conformance", suite, "--json", "--jobs=1",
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


def test_a_failure_shows_what_it_printed_or_else_logged(conformance):
    rows = json.loads(conformance(["one", "fail", "two", "crash"]).stdout)["unexpected"]
    assert [row["excerpt"] for row in rows] == ["fail < 1", "Assertion failed"]


def test_vulkan_cases_are_listed_once_and_run_group_by_group(conformance, tmp_path):
    cases = ["api.one", "api.crash", "api.two", "draw.report", "draw.flake", "wsi.one"]
    assert unexpected(conformance(cases, "--group=wsi", suite="vk")) == {}
    assert unexpected(conformance(cases, suite="vk")) == {
        "a.api.crash": "Crash", "a.draw.report": "Report", "a.draw.flake": "Flake"}
    assert (tmp_path / "listed").read_text() == "once "
    assert set((tmp_path / "batches").read_text().splitlines()) == {"api", "draw", "wsi"}
    assert "no group 'drew'" in conformance(cases, "--group=drew", suite="vk").stderr


def test_an_old_loader_cannot_hide_the_newest_version(conformance, monkeypatch):
    monkeypatch.setenv("LOADER", "1.3")
    result = conformance(["api.one"], suite="vk")
    assert result.returncode == 2 and "Vulkan 1.3, not 1.4" in result.stderr


def test_the_standard_sample_thins_each_group_by_its_size(tmp_path):
    sizes = {"small": 9_999, "middle": 10_000, "large": 100_000}
    (tmp_path / "list").write_text("".join(
        f"TEST: a.{group}.{number}\n" for group, size in sizes.items() for number in range(size)))
    cases = CaseList(["sh", "-c", "cat list"], tmp_path, tmp_path / "kept")

    def draw(**options):
        return set(cases.select(Selection(**options)))

    def counts(**options):
        return Counter(map(group_of, draw(**options)))

    assert counts()["small"] == 9_999
    assert counts() == pytest.approx({"small": 9_999, "middle": 1000, "large": 2000}, rel=0.1)
    assert counts(uniform=True, one_in=10) == pytest.approx(
        {"small": 1000, "middle": 1000, "large": 10_000}, rel=0.1)
    assert counts(uniform=True) == sizes
    assert draw(one_in=5) < draw() and draw(groups=("large",)) < draw()
    assert len(draw(groups=("large",)) & draw(groups=("large",), seed=2)) < 100
    assert draw(names=frozenset({"a.large.5", "a.large.6"})) == {"a.large.5", "a.large.6"}


def test_shards_merge_into_the_whole_report_only_if_all_are_there(conformance, tmp_path):
    cases = [f"api.{number}.{'fail' if number % 5 else 'one'}" for number in range(20)]

    def run(*options):
        return conformance(cases, "--retries=0", "--uniform", *options, suite="vk",
                           expectations="Floor vk 5 of 20\n")

    first, second, other = (tmp_path / name for name in ("first", "second", "other"))
    run("--shard=1/2", "--save", first)
    run("--shard=2/2", "--save", second)
    run("--shard=2/2", "--seed=2", "--save", other)
    merged, whole = run("--merge", second, first), run()
    assert merged.returncode == 1 and unexpected(merged) == unexpected(whole)
    assert json.loads(merged.stdout)["counts"] == {"vk": {"Pass": 4, "Fail": 16}}
    assert json.loads(merged.stdout)["floors"][0]["floor"] == 5
    for files, refusal in [([first], "2/2 is missing"), ([first, first, second], "twice"),
                           ([first, other], "different runs"),
                           ([tmp_path / "list"], "not a report")]:
        result = run("--merge", *files)
        assert result.returncode == 2 and refusal in result.stderr


def test_a_shader_cache_has_one_user_and_only_whole_records(tmp_path):
    record = (12).to_bytes(4, "little") + bytes(8)
    with shader_cache(tmp_path, "api") as first, shader_cache(tmp_path, "api") as second:
        assert first != second
        first.write_bytes(2 * record + record[:-1])
    with shader_cache(tmp_path, "api") as again:
        assert again.read_bytes() == 2 * record
