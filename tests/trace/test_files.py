"""Old traces, bad traces and bad options."""

import json
import os
import resource
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from tests.trace import records

HERE = Path(__file__).parent
GOOD = (HERE / "version1-render.qtrace").read_bytes()
COUNTS_AT, BINDINGS_AT = 28, 48  # in a step


def with_step(form, offset, value):
    return records.edited(GOOD, records.STEP,
                          lambda step: struct.pack_into(form, step, offset, value))


def with_records(change):
    return records.join(GOOD, change(list(records.split(GOOD))))


def without(kind):
    return with_records(lambda found: [record for record in found if record[0] != kind])


def with_wrong_hashes(found):
    return [(kind, payload[15::-1] + payload[16:] if kind == records.PAGE else payload)
            for kind, payload in found]


BAD = {
    "is empty": b"",
    "is not a Quince trace": b"some text, which is no trace\n",
    "converted as if it were text": GOOD.replace(b"\r\n", b"\n"),
    "has version 2 of the trace format": GOOD[:8] + b"\2" + GOOD[9:],
    "is truncated: it ends at byte 1000": GOOD[:1000],
    "is truncated": GOOD[:-12],
    "does not match its checksum": GOOD[:200] + bytes([GOOD[200] ^ 1]) + GOOD[201:],
    "more follows": GOOD + GOOD,
    "limit of 67108864 bytes in a record": GOOD[:16] + b"\xff\xff\xff\x7f" + GOOD[20:],
    "limit of 1048576 bytes in a request": with_step("<I", COUNTS_AT + 12, 2**31),
    "size that its counts give": with_step("<I", COUNTS_AT + 8, 2**32 - 1),
    "binding that no kernel accepts": with_step("<Q", BINDINGS_AT + 8, 2**60),
    "bindings out of order": with_step("<Q", BINDINGS_AT, 2**41),
    "page that has not come": without(records.PAGE),
    "result without a step": without(records.STEP),
    "unknown type": with_records(lambda found: [found[0], (99, b""), *found[1:]]),
    "does not match its hash": with_records(with_wrong_hashes),
}


@pytest.mark.parametrize("name", ["render", "compute"])
def test_version_1_still_opens_and_replays(quince, name):
    """These files must never be written again."""
    path = HERE / f"version1-{name}.qtrace"
    assert path.read_bytes()[8:12] == b"\1\0\0\0"
    assert len(json.loads(quince("decode", "--json", path).stdout)["submissions"]) == 1
    assert quince("replay", path).returncode == 0


@pytest.mark.parametrize("name, steps", [("hazards", 9), ("firmware", 18)])
def test_what_the_first_release_captured_opens_whole(quince, tmp_path, name, steps):
    """Commit 1713acb wrote these, from one GL program. They must never be written again."""
    path = HERE / f"version1-{name}.qtrace"
    assert len(json.loads(quince("decode", "--json", path).stdout)["submissions"]) == steps
    result = quince("replay", "--json", path, "-o", tmp_path / "again")
    assert result.returncode == 0 and json.loads(result.stdout)["submissions"] == steps
    assert json.loads(result.stdout)["notable"] == []
    assert quince("diff", path, tmp_path / "again").returncode == 0


@pytest.mark.parametrize("engine", ["interp", "jit"])
def test_a_replay_names_the_hazards_that_recorded_work_ran_through(quince, engine):
    result = quince("replay", "--json", HERE / "version1-hazards.qtrace",
                    env={"QUINCE_DEBUG": engine})
    hazards = json.loads(result.stdout)["hazards"]
    assert result.returncode == 0
    assert {hazard["submission"]: hazard["report"].split(":")[0] for hazard in hazards} == {
        1: "flat-fan", 4: "source-overwritten", 5: "fetch-range", 7: "index-range"}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_trace_is_explained_and_nothing_is_written(quince, tmp_path, message):
    (tmp_path / "bad").write_bytes(BAD[message])
    (tmp_path / "out").write_text("old")
    for command in (["replay", "-o", "out"], ["decode"], ["diff", "bad"], ["reduce", "-o", "out"]):
        result = quince(*command, "bad", cwd=tmp_path)
        assert result.returncode == 2 and message in result.stderr, command
    assert sorted(os.listdir(tmp_path)) == ["bad", "out"]
    assert (tmp_path / "out").read_text() == "old"


def test_a_buffer_larger_than_memory_is_refused(quince):
    result = quince("replay", "-", input=with_step("<Q", BINDINGS_AT + 16, 63 * 2**30))
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") > 63 * 2**30:
        pytest.skip("this machine has room for the largest buffer")
    assert result.returncode == 2 and b"more than this machine's" in result.stderr


def test_a_changed_output_is_found(quince):
    def drop_first_output(result):
        struct.pack_into("<I", result, 20, 0)

    result = quince("replay", "-", input=records.edited(GOOD, records.RESULT, drop_first_output))
    assert result.returncode == 1
    assert b"1 page is unlike the recording, first the one at 0x2000000000" in result.stdout


def test_a_full_disk_leaves_the_old_file(quince_path, captured, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    (tmp_path / "out").write_text("old")
    result = subprocess.run([quince_path, "replay", "-d", "sim", captured(8), "-o", "out"],
                            cwd=tmp_path, preexec_fn=limit_files, capture_output=True, check=False)
    assert result.returncode == 2 and b"cannot write out: File too large" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("arguments, message", [
    ("capture true", "name the trace"),
    ("capture -o t", "name the program"),
    ("capture -o . true", "Is a directory"),
    ("capture -o nowhere/t true", "No such file"),
    ("capture -o t --frames 5-2 true", "takes a number or a range"),
    ("capture -o t --first -1 true", "takes a number"),
    ("capture -o t --level gl true", "'uapi' or 'firmware'"),
    ("capture -o - --json true", "cannot both"),
    ("replay missing", "cannot read missing: No such file"),
    ("replay .", "Is a directory"),
    ("replay good --submissions 1", "there is no submission 1"),
    ("replay good --png good", "cannot write good/"),
    ("decode good --dot --json", "neither"),
    ("diff - -", "only one"),
    ("reduce good -o ./good", "is the input"),
    ("reduce good -o t --skip bits", "no phase 'bits'"),
    ("reduce good -o t --same output --test true", "only once"),
])
def test_bad_usage_is_explained(quince, tmp_path, arguments, message):
    (tmp_path / "good").write_bytes(GOOD)
    result = quince(*arguments.split(), cwd=tmp_path)
    assert result.returncode == 2 and message in result.stderr
    assert os.listdir(tmp_path) == ["good"]
