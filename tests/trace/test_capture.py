"""quince capture and quince replay."""

import json
import os
import signal
import subprocess
import sys

import pytest
from PIL import Image

NODE = "/dev/dri/renderD128"
KERNEL_PAGES = " at 0x70000"

needs_preloading = pytest.mark.skipif("libasan" in os.environ.get("LD_PRELOAD", ""),
                                      reason="a sanitizer's library must be loaded first")


def listed(quince, path):
    return json.loads(quince("decode", "--list", "--json", path).stdout)["submissions"]


def assert_replays(quince, path, *options):
    result = quince("replay", "--json", path, *options)
    assert result.returncode == 0, result.stdout + result.stderr
    report = json.loads(result.stdout)
    assert report["submissions"] > 0 and report["different"] == 0
    return report


def test_a_client_replays_and_its_noise_is_stored_once(quince, captured):
    assert assert_replays(quince, captured(8))["submissions"] == 8
    assert [step["pages_changed"] for step in listed(quince, captured(8))] == [8] * 8
    assert 8 * 2**20 < captured(8).stat().st_size < 9.1 * 2**20  # inputs, and the changed pages


def test_a_failure_is_recorded_and_repeats(quince, captured):
    step, = assert_replays(quince, captured(8, "fault"))["notable"]
    assert step["submission"] == 6 and step["recorded"]["outcome"] == "failed"
    assert step["replayed"]["report"] == step["recorded"]["report"]
    assert step["replayed"]["report"].startswith("read-before-wait: dispatch 5")


@pytest.mark.parametrize("option, count", [
    ("--first=2", 2), ("--submissions=5", 1), ("--submissions= 3 - 5 ", 3),
    ("--submissions=6-", 2)])
def test_a_range_replays_by_itself(quince, busy_client, tmp_path, option, count):
    quince("capture", "-o", tmp_path / "t", option, *busy_client, 8)
    assert assert_replays(quince, tmp_path / "t")["submissions"] == count


def test_the_processes_of_a_program_are_joined(quince, busy_client, tmp_path):
    result = quince("capture", "-o", tmp_path / "t", "--json", "sh", "-c",
                    'echo words; "$0" 2 && "$0" 3; exit 7', *busy_client)
    assert result.returncode == 7 and "words" in result.stderr
    assert json.loads(result.stdout)["submissions"] == 5
    assert_replays(quince, tmp_path / "t")
    assert os.listdir(tmp_path) == ["t"]


@pytest.mark.parametrize("option", [
    "--level=uapi", "--level=firmware", pytest.param("--render-node", marks=needs_preloading)])
def test_another_threads_writes_are_no_output(quince, busy_client, with_simulator, tmp_path,
                                              option):
    """The submissions are long enough for the other thread to run on a single core too."""
    program = ["env", f"QUINCE_DEVICE={NODE}"] * (option == "--render-node") + busy_client
    result = quince("capture", "-o", tmp_path / "t", option, *program, 3, "threads", 2000,
                    env=with_simulator)
    assert result.returncode == 0, result.stderr
    assert_replays(quince, tmp_path / "t")


def test_a_crash_leaves_a_whole_trace(quince, busy_client, tmp_path):
    result = quince("capture", "-o", tmp_path / "t", *busy_client, 4, "crash")
    assert result.returncode == 128 + signal.SIGKILL
    assert assert_replays(quince, tmp_path / "t")["submissions"] == 3


def test_the_parts_outlive_the_capture_itself(quince, busy_client, tmp_path):
    quince("capture", "-o", tmp_path / "t", "sh", "-c", '"$0" 2; kill -KILL $PPID', *busy_client)
    assert not (tmp_path / "t").exists()
    part, = tmp_path.glob("t.parts-*/*")
    part.write_bytes(part.read_bytes()[:-1])
    result = quince("replay", part)
    assert result.returncode == 0 and "was cut off" in result.stderr
    assert "submission 1: done, but the recording says unknown" in result.stdout


def test_a_request_to_end_goes_to_the_program(quince_path, busy_client, tmp_path):
    with subprocess.Popen([quince_path, "capture", "-d", "sim", "-o", tmp_path / "t", "sh", "-c",
                           '"$0" 1; echo ready; exec sleep 600', *busy_client],
                          stdout=subprocess.PIPE) as capture:
        capture.stdout.readline()
        capture.terminate()
    assert capture.returncode == 128 + signal.SIGTERM and os.listdir(tmp_path) == ["t"]


def test_traces_go_through_pipes(quince, busy_client):
    trace = quince("capture", "-o", "-", *busy_client, 2, text=False).stdout
    again = quince("replay", "-", "-o", "-", input=trace)
    assert (again.returncode, again.stdout) == (0, trace)


@pytest.mark.parametrize("program, status, message", [
    ("true", 1, "submitted nothing"), ("no-such-program", 127, "cannot run")])
def test_an_old_trace_stays_when_there_is_no_new_one(quince, tmp_path, program, status, message):
    (tmp_path / "t").write_text("old")
    result = quince("capture", "-o", tmp_path / "t", program)
    assert result.returncode == status and message in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@needs_preloading
@pytest.mark.parametrize("suite", ["memory", "submit", "sharing"])
def test_another_client_is_recorded_at_its_node(quince, objects, tmp_path, suite,
                                                provoked_by_uapi_suite):
    """These alias and repeat pages, cut bindings, take timestamps and are refused."""
    result = quince("capture", "-o", tmp_path / "t", "--render-node",
                    objects / f"tests/device/test_uapi_{suite}", env={"QUINCE_TEST_NODE": NODE},
                    provokes=provoked_by_uapi_suite[suite])
    assert result.returncode == 0, result.stdout + result.stderr
    report = json.loads(quince("replay", "--json", tmp_path / "t").stdout)
    # A node does not tell the recorder of the stray accesses, which these make on purpose.
    different = [step for step in report["notable"] if step["differs"] and (
        step["different_pages"] or not (step["replayed"]["report"] or "").startswith("soft-fault"))]
    assert report["submissions"] > report["different"] and len(different) <= 2
    for step in different:  # A trace holds neither fences nor the kernel's own pages.
        tree = quince("decode", tmp_path / "t", "--submissions", step["submission"]).stdout
        assert step["recorded"]["outcome"] == "refused" or KERNEL_PAGES in tree


@needs_preloading
def test_a_trace_replays_on_a_node(quince, quince_path, captured):
    result = quince("run", "--render-node", quince_path, "replay", "--json", "-d", NODE,
                    captured(8, "fault"), provokes=["job-stopped"])
    step, = json.loads(result.stdout)["notable"]
    assert (result.returncode, step["submission"], step["replayed"]["outcome"]) == (0, 6, "failed")
    assert step["replayed"]["report"].startswith("kernel: ")


@needs_preloading
def test_a_stray_access_that_the_recording_lacks_is_a_difference(quince, busy_client, tmp_path):
    """A render node, like silicon, does not tell the recorder of one."""
    quince("capture", "-o", tmp_path / "t", "--render-node", *busy_client, 1, "stray",
           env={"QUINCE_DEVICE": NODE}, provokes=["stray-access"])
    result = quince("replay", "--json", tmp_path / "t")
    assert (result.returncode, json.loads(result.stdout)["different"]) == (1, 1)


def test_the_demo_replays_to_its_own_picture(quince, quince_path, with_gl, tmp_path):
    quince("capture", "-o", "t", quince_path.with_name("quince-demo"), "--off-screen", "--frames=1",
           "--output=demo.png", cwd=tmp_path)
    assert_replays(quince, tmp_path / "t")
    last = max(step["number"] for step in listed(quince, tmp_path / "t") if step["pages_changed"])
    assert_replays(quince, tmp_path / "t", "--submissions", last, "--png", tmp_path / "pictures")
    picture, = map(Image.open, (tmp_path / "pictures").iterdir())
    assert picture.convert("RGB").tobytes() == \
        Image.open(tmp_path / "demo.png").convert("RGB").tobytes()


def test_frames_of_glmark2_replay(quince, with_gl, display, tmp_path):
    quince("capture", "-o", tmp_path / "t", "--frames=2-3", "glmark2-es2", "--size=200x150",
           "--benchmark=shadow:nframes=6", env={"DISPLAY": display})
    assert {step["frame"] for step in listed(quince, tmp_path / "t")} == {2, 3}
    assert_replays(quince, tmp_path / "t")


def test_progress_shows_on_a_terminal_only(quince, quince_path, captured):
    on_terminal = "import pty, sys; pty.spawn(sys.argv[1:])"
    shown = subprocess.run([sys.executable, "-c", on_terminal, quince_path, "replay", "-d", "sim",
                            captured(8)], stdin=subprocess.DEVNULL, capture_output=True, check=True)
    assert b"replayed 1 of 8" in shown.stdout
    assert quince("replay", captured(8)).stderr == ""
