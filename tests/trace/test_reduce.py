"""quince reduce."""

import json
import shlex
from pathlib import Path

import pytest

RENDER = Path(__file__).with_name("version1-render.qtrace")


def reduced(quince, trace, small, *options):
    result = quince("reduce", trace, "-o", small, "--json", *options)
    assert result.returncode == 0, result.stderr
    assert quince("replay", small).returncode == 0
    return json.loads(result.stdout)


def test_a_fault_is_left_with_its_one_dispatch(quince, captured, tmp_path):
    report = reduced(quince, captured(8, "fault"), tmp_path / "small")
    assert (report["kept"], report["submission"]) == ("report", 6)
    assert report["report"].startswith("read-before-wait: dispatch 0")
    assert report["bytes"] == (tmp_path / "small").stat().st_size < 1500
    assert report["report"] in quince("replay", tmp_path / "small").stdout
    tree = quince("decode", tmp_path / "small").stdout
    assert "dispatch 0" in tree and "dispatch 1" not in tree


def test_a_warning_is_a_report_too(quince, captured, tmp_path):
    report = reduced(quince, captured(8, "stray"), tmp_path / "small", "--skip", "words")
    assert report["report"].startswith("soft-fault") and "0x3000000000" in report["report"]
    assert report["bytes"] < 2500


def test_the_same_output_keeps_the_picture(quince, tmp_path):
    report = reduced(quince, RENDER, tmp_path / "small", "--skip=words")
    assert report["kept"] == "output" and report["bytes"] < report["bytes_before"]
    for name, trace in ("before", RENDER), ("after", tmp_path / "small"):
        quince("replay", trace, "--png", tmp_path / name)
    before, after = (next((tmp_path / name).iterdir()).read_bytes() for name in ("before", "after"))
    assert before == after


@pytest.mark.parametrize("options", [[], ["--same=output"]])
def test_the_last_output_is_kept_when_the_last_submission_has_none(quince, captured, tmp_path,
                                                                   options):
    report = reduced(quince, captured(3, "idle"), tmp_path / "small", "--skip=words", *options)
    assert (report["kept"], report["submission"]) == ("output", 1)
    assert "8 pages changed" in quince("decode", "--list", tmp_path / "small").stdout


def test_a_phase_that_gives_up_is_named(quince, captured, tmp_path):
    """The megabyte of noise that is left in takes most of the tests that words may have."""
    result = quince("reduce", captured(1, "fault"), "-o", tmp_path / "small", "--json",
                    "--skip=bindings", "--skip=pages")
    assert (result.returncode, json.loads(result.stdout)["unfinished"]) == (1, ["words"])
    assert quince("replay", tmp_path / "small").returncode == 0


def test_a_command_gives_the_verdict(quince, quince_path, captured, tmp_path):
    folder = tmp_path / "it's $here; ok"
    folder.mkdir()
    test = f'{shlex.quote(str(quince_path))} decode --list "$1" | grep read-before-wait'
    result = quince("reduce", captured(8, "fault"), "-o", tmp_path / "small", "--json",
                    "--skip=words", "--test", test, env={"TMPDIR": str(folder)})
    report = json.loads(result.stdout)
    assert (report["kept"], report["submissions"]) == ("test", 1) and report["bytes"] < 2500
    assert not list(folder.iterdir())


def test_an_interrupt_leaves_the_best_so_far(quince, captured, tmp_path):
    third_time = 'echo >>count; test "$(wc -l <count)" != 3 || kill -TERM $PPID'
    result = quince("reduce", captured(8), "-o", "small", "--test", third_time, cwd=tmp_path)
    assert result.returncode == 1 and result.stdout.startswith("interrupted")
    assert quince("replay", tmp_path / "small").stdout.startswith("4 submissions")


def test_there_must_be_something_to_keep(quince, captured, tmp_path):
    for options, message in (["--same=report"], "no job fails"), (["--test=false"], "the test"):
        result = quince("reduce", captured(8), "-o", tmp_path / "small", *options)
        assert result.returncode == 1 and message in result.stderr
    assert not list(tmp_path.iterdir())
