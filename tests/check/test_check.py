"""quince check, against the simulator as it is and as it can be altered."""

import getpass
import json
import re
import socket
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
ALTERATIONS = re.findall(r'X\([A-Z_]+, "([a-z-]+)"', (ROOT / "src/sim/alter.h").read_text())


@pytest.fixture
def check(quince, tmp_path):
    """Gives the exit status and the report."""
    def run(*arguments, alter=""):
        result = quince("check", "--json", *arguments, cwd=tmp_path,
                        env={"QUINCE_SIM_ALTER": alter})
        assert result.returncode in (0, 1), result.stderr
        return result.returncode, json.loads(result.stdout)
    return run


def with_result(report, result):
    return [entry for entry in report["experiments"] if entry["result"] == result]


def test_each_assumption_has_an_experiment_or_says_why_not(quince):
    tables = tomllib.loads((ROOT / "hw/assumptions.toml").read_text("utf-8"))
    stated = tables["assumption"] + tables["settled"]
    entries = json.loads(quince("check", "--list", "--json").stdout)
    listed = {entry["id"]: entry for entry in entries}
    wrong = [entry["id"] for entry in stated
             if bool(listed[entry["id"]]["experiments"]) == ("untestable" in entry)]
    assert not wrong, "each needs either an experiment in src/tools/check or `untestable`"


def test_unaltered_there_is_no_difference_and_each_claim_is_seen_to_hold(check, tmp_path):
    blocks = (HERE / "observations.txt").read_text().split("\n== ")[1:]
    expected = {lines[0]: lines[1:] for lines in map(str.splitlines, blocks)}
    status, report = check("--risky")
    assert {f"{entry['assumption']}: {entry['name']}": entry["device"]
            for entry in report["experiments"]} == expected
    assert (status, report["false_assumptions"]) == (0, [])
    assert not list(tmp_path.glob("*/*.qtrace"))


def test_there_are_five_alterations_at_least():
    assert len(ALTERATIONS) >= 5


def test_a_render_that_hangs_for_want_of_a_primitive_is_named(check):
    status, report = check("--risky", "empty-draw", "winding", alter="empty-draw")
    assert (status, [entry["id"] for entry in report["false_assumptions"]]) == (1, ["empty-draw"])


@pytest.mark.parametrize("alteration", [name for name in ALTERATIONS if name != "empty-draw"])
def test_an_alteration_is_named_alone_with_a_trace_that_shows_it(check, quince, tmp_path,
                                                                 alteration):
    status, report = check(alter=alteration)
    assert status == 1
    assert [entry["id"] for entry in report["false_assumptions"]] == [alteration]

    for entry in with_result(report, "different"):
        trace = tmp_path / "quince-report" / entry["trace"]
        assert entry["reduced"] and trace.stat().st_size < 4096
        assert quince("replay", trace).returncode == 1
        assert quince("replay", trace, env={"QUINCE_SIM_ALTER": alteration}).returncode == 0


def test_alterations_combine_in_any_spelling(check):
    _, report = check("Winding", "lane-order", "centroid", alter=" LANE-ORDER, winding\r\n")
    assert {entry["id"] for entry in report["false_assumptions"]} == {"lane-order", "winding"}


def test_a_render_node_is_checked_like_the_shim(quince, quince_path, tmp_path):
    result = quince("run", "--render-node", "--", quince_path, "check", "--json", "--device",
                    "/dev/dri/renderD128", "winding", "centroid", cwd=tmp_path,
                    env={"QUINCE_SIM_ALTER": "winding"})
    report = json.loads(result.stdout)
    assert [(entry["result"], entry.get("reduced")) for entry in report["experiments"]] == [
        ("different", True), ("same", None)]


def test_what_may_hang_runs_only_when_asked_for_and_last(check):
    _, report = check("empty-draw", "winding")
    assert [entry["result"] for entry in report["experiments"]] == ["same", "skipped"]
    assert "device" not in report["experiments"][1]
    _, report = check("--risky", "empty-draw", "winding")
    assert [entry["name"] for entry in with_result(report, "same")] == ["facing", "no-primitive"]


def test_asking_for_risk_reduces_words_too(check, tmp_path):
    check("pack-r11g11b10", "-o", "pages", alter="pack-rounding")
    check("pack-r11g11b10", "-o", "words", "--risky", alter="pack-rounding")
    pages, words = (next((tmp_path / name).glob("*.qtrace")) for name in ("pages", "words"))
    assert words.stat().st_size < pages.stat().st_size


def test_the_report_shows_both_sides_and_nothing_personal(quince, tmp_path):
    folder = tmp_path / "a secret place"
    result = quince("check", "winding", "-o", folder, env={"QUINCE_SIM_ALTER": "winding"})
    text = (folder / "report.txt").read_text()
    assert result.stdout.startswith(text)
    assert re.search(r"Different: winding.*\n.*counter-clockwise.*\n.*facing.qtrace.*\n"
                     r" +simulator .*: 11\.{6}\n +device .*: \.{4}22\.\.\n", text)

    assert sorted(path.name for path in folder.iterdir()) == [
        "facing.qtrace", "report.json", "report.txt"]
    words = set(re.findall(rb"[\w/.-]+", b" ".join(path.read_bytes() for path in folder.iterdir())))
    assert not words & {b"secret", getpass.getuser().encode(), socket.gethostname().encode()}
    assert not any(str(tmp_path).encode() in word for word in words)


def test_an_earlier_report_is_never_overwritten(quince, tmp_path):
    for name in ("quince-report", "quince-report-2"):
        assert f"the folder {name}." in quince("check", "winding", cwd=tmp_path).stdout
    result = quince("check", "winding", "-o", "quince-report", cwd=tmp_path)
    assert result.returncode == 2 and "is not an empty folder" in result.stderr


@pytest.mark.parametrize("arguments, alter, message", [
    (["no-such"], "", "no experiment or assumption is named 'no-such'"),
    (["thermal-state"], "", "thermal-state has no experiment. It takes"),
    (["--device", "/dev/null"], "", "cannot use /dev/null"),
    (["-o", "no/such/folder"], "", "cannot make the folder no/such/folder"),
    (["-o", "-"], "", "the report is a folder"),
    ([], "fill", "has no alteration 'fill'"),
])
def test_bad_usage_is_explained_and_leaves_nothing(quince, tmp_path, arguments, alter, message):
    result = quince("check", *arguments, cwd=tmp_path, env={"QUINCE_SIM_ALTER": alter})
    assert result.returncode == 2 and message in result.stderr
    assert not list(tmp_path.iterdir())
