"""quince run and quince capture fail when work is lost, and are otherwise not in the way."""

import json
import os
import pty
import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

OBJECTS = Path(os.environ.get("QUINCE_OBJECTS", Path(__file__).parents[2] / "build/objects"))
BUSY = OBJECTS / "tests/trace/busy-client"
CARELESS = OBJECTS / "tests/cli/careless"
NODE = "/dev/dri/renderD128"
PATIENCE_S = 300


@pytest.fixture
def environment(quince_path, with_gl, tmp_path):
    (tmp_path / "tmp").mkdir()
    return dict(os.environ, QUINCE=str(quince_path), BUSY=str(BUSY), CARELESS=str(CARELESS),
                PYTHON=sys.executable, QUINCE_DEVICE="sim", TMPDIR=str(tmp_path / "tmp"),
                XDG_CACHE_HOME=str(tmp_path / "cache"),
                QUINCE_SIM_LIBRARY=str(quince_path.parents[1] / "lib/quince/libquince-sim.so"))


@pytest.fixture
def shell(environment, tmp_path):
    """Unlike the fixture `quince`, it adds no option."""
    def run(script, **variables):
        return subprocess.run(["sh", "-c", script], cwd=tmp_path, env=environment | variables,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              timeout=PATIENCE_S, check=False)
    return run


@pytest.fixture
def start(quince_path, environment):
    """Starts a Python program under `quince run`, and waits for its first line."""
    def run(program, **options):
        child = subprocess.Popen([quince_path, "run", "--", sys.executable, "-uc", program],
                                 env=environment, stdout=subprocess.PIPE, text=True, **options)
        child.stdout.readline()
        return child
    return run


@pytest.mark.parametrize("command", ["run", "capture -o t"])
@pytest.mark.parametrize("mishap, counts", [
    ("", {}), ("fault", {"job-stopped": 1}), ("stray", {"stray-access": 1})])
def test_a_loss_turns_success_into_failure(shell, tmp_path, command, mishap, counts):
    result = shell(f'"$QUINCE" {command} -- "$BUSY" 1 {mishap}')
    assert result.returncode == len(counts)
    assert ("work was lost: 1 " in result.stderr) == bool(counts)
    assert shell(f'"$QUINCE" {command} --keep-status -- "$BUSY" 1 {mishap}').returncode == 0

    result = shell(f'"$QUINCE" {command} --reports - -- sh -c \'echo words; "$BUSY" 1 {mishap}\'')
    document = json.loads(result.stdout)
    assert (result.returncode, document["status"], document["counts"]) == (len(counts), 0, counts)
    assert [(each["kind"], each["program"]) for each in document["reports"]] == [
        (kind, "busy-client") for kind in counts]
    assert not os.listdir(tmp_path / "tmp")


CLOSING = '"$PYTHON" -c "import subprocess, sys; subprocess.run(sys.argv[1:])"'


@pytest.mark.parametrize("script", [
    '"$BUSY" 1 fault 2>&-',
    '"$BUSY" 1 fault >/dev/null 2>&1',
    '"$BUSY" 1 fault 2>&1 | true',
    f'{CLOSING} "$BUSY" 1 fault',
    f'rm -r "$TMPDIR"/*; {CLOSING} "$BUSY" 1 fault',
    f'exec 2>&-; {CLOSING} env -i QUINCE_SIM_LIBRARY="$QUINCE_SIM_LIBRARY" "$BUSY" 1 fault',
    '(sleep 1; "$BUSY" 1 fault) >/dev/null 2>&1 &',
    'setsid -f sh -c \'sleep 1; exec "$BUSY" 1 fault\' >/dev/null 2>&1',
    '"$QUINCE" run -- "$BUSY" 1 fault',
    '"$QUINCE" run --keep-status -- "$BUSY" 1 fault',
    '"$QUINCE" capture -o t -- "$BUSY" 1 fault',
    f'"$QUINCE" run --render-node -- env QUINCE_DEVICE={NODE} "$BUSY" 1 stray',
    '"$CARELESS" hang sandboxed',
    '"$CARELESS" hang unwaited',
    'echo \'{"asm": ["iadd r0, r1, #0", "stop"], "threads": 1}\' | "$QUINCE" exec -',
], ids=["closed", "redirected", "broken-pipe", "descriptors-closed", "path-hidden", "no-variables",
        "still-running", "daemon", "nested", "nested-keeping", "nested-capture", "render-node",
        "sandboxed", "unwaited", "exec"])
def test_no_descendant_loses_work_unseen(shell, script):
    result = shell('"$QUINCE" run -- sh -c "$SCRIPT"', SCRIPT=script + "\nexit 0")
    assert result.returncode == 1, result.stderr


def test_a_sandbox_with_its_own_files_and_processes(shell):
    sandbox = 'bwrap --dev-bind / / --unshare-pid --proc /proc --tmpfs "$TMPDIR"'
    if shell(f"{sandbox} true").returncode:
        pytest.skip("bubblewrap does not work here")
    assert shell(f'"$QUINCE" run -- {sandbox} "$BUSY" 1 fault').returncode == 1


@pytest.mark.parametrize("waiting", ["", "unwaited"])
def test_the_driver_reports_what_a_node_has_failed(shell, waiting):
    """The driver sees only the fence's error, as it would on silicon."""
    result = shell(f'"$QUINCE" run --render-node --reports - -- '
                   f'"$QUINCE" run --device {NODE} -- "$CARELESS" hang {waiting}')
    assert json.loads(result.stdout)["counts"] == {"job-stopped": 1, "job-failed": 1}


@pytest.mark.parametrize("setting", ["2>&-", ">&- 2>&- <&-", "TMPDIR=/nowhere"])
def test_the_gate_needs_no_stream_and_no_folder(shell, setting):
    assert shell(f'{setting} "$QUINCE" run -- "$BUSY" 1 fault').returncode == 1
    assert shell(f'{setting} "$QUINCE" run -- "$BUSY" 1').returncode == 0


def test_every_report_is_counted_though_few_are_kept(shell):
    case = json.dumps({"asm": ["st u0:u1, r0, r0 fmt=i32 step=4", "stop"], "threads": 1})
    result = shell(f"yes '{case}' | head -n 150 | \"$QUINCE\" run --reports - \"$QUINCE\" exec -")
    document = json.loads(result.stdout)
    assert (document["count"], len(document["reports"])) == (150, 100)


def test_a_capture_that_misses_work_fails(shell):
    result = shell('"$QUINCE" capture -o t --reports - -- sh -c "$SCRIPT"',
                   SCRIPT='"$BUSY" 1; trap "" XFSZ; ulimit -f 1000; "$BUSY" 2; exit 0')
    assert (result.returncode, json.loads(result.stdout)["counts"]) == (1, {"not-recorded": 1})


def test_a_daemon_does_not_hold_the_gate(shell, tmp_path):
    result = shell('"$QUINCE" run --reports - sh -c "sleep 999 >&- 2>&- & echo \\$! >pid"')
    os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
    assert result.returncode == 0 and json.loads(result.stdout)["left_processes"]


def test_the_programs_own_failure_comes_first(shell):
    assert shell('"$QUINCE" run -- sh -c \'"$BUSY" 1 fault; exit 7\'').returncode == 7


def test_a_script_needs_no_first_line(shell):
    assert shell('echo "exit 5" >s; chmod +x s; "$QUINCE" run ./s').returncode == 5


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGUSR1"])
def test_a_signal_reaches_the_program(start, name):
    with start(f"import signal, sys, time; signal.signal(signal.{name}, lambda *_: sys.exit(9));"
               "print()\nwhile True: time.sleep(0.01)",  # Python can miss a signal in a long sleep.
               preexec_fn=lambda: signal.signal(signal.Signals[name], signal.SIG_DFL)) as child:
        child.send_signal(signal.Signals[name])
    assert child.returncode == 9


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR2, signal.SIGKILL])
def test_a_signal_that_ends_one_ends_both(start, number):
    with start("import time; print(); time.sleep(999)") as child:
        child.send_signal(number)
        assert select.select([child.stdout], [], [], PATIENCE_S)[0] and not child.stdout.read()
    assert child.returncode == -number


def test_an_interrupt_from_the_terminal_arrives_once(start):
    terminal, side = pty.openpty()
    program = ("import signal; both = {signal.SIGINT, signal.SIGUSR1};"
               "signal.pthread_sigmask(signal.SIG_BLOCK, both); print()\n"
               "while signal.sigwait(both) == signal.SIGINT: print('interrupt')")
    with start(program, start_new_session=True,
               preexec_fn=lambda: os.close(os.open(os.ttyname(side), os.O_RDWR))) as child:
        os.write(terminal, b"\x03")
        first = child.stdout.readline()
        child.send_signal(signal.SIGUSR1)
        assert first + child.stdout.read() == "interrupt\n"
    os.close(terminal)
    os.close(side)


# ---- The environment ----

def test_an_x_server_may_start_inside(shell):
    assert "Quince G16G" in shell('"$QUINCE" run -- xvfb-run -a glxinfo -B').stdout


@pytest.mark.parametrize("command", [
    'env -u LD_LIBRARY_PATH -u LD_PRELOAD "$CARELESS"', "env LD_LIBRARY_PATH=/opt es2_info",
    "env -u LD_LIBRARY_PATH glxinfo -B"])
def test_a_launcher_may_reset_the_library_path(shell, display, command):
    result = shell(f'"$QUINCE" run -- {command}', DISPLAY=display)
    assert "Quince G16G" in result.stdout and result.stderr == ""


def test_a_program_with_address_sanitizer_still_starts(shell):
    if shell('echo "int main(){}" | cc -fsanitize=address -xc - && ./a.out').returncode:
        pytest.skip("ASan does not work here")
    assert shell('"$QUINCE" run -- env ASAN_OPTIONS=detect_leaks=0 ./a.out').returncode == 0


def test_it_says_when_nothing_used_the_driver(shell):
    result = shell('"$QUINCE" run --reports - -- env -i "$CARELESS"')
    assert not json.loads(result.stdout)["driver_used"] and "nothing used" in result.stderr
    result = shell('"$QUINCE" run --reports - -- "$CARELESS"')
    assert json.loads(result.stdout)["driver_used"] and "nothing used" not in result.stderr


def test_auto_says_once_why_it_passes_a_gpu_over(shell):
    preload = f'{os.environ.get("LD_PRELOAD", "")} {OBJECTS}/tests/cli/libother-gpu.so'
    result = shell('"$QUINCE" run --device auto -- "$CARELESS"', LD_PRELOAD=preload)
    assert result.stderr == (
        "quince: using the simulator, and not /dev/null: it is not a DRM device\n")


# ---- Outputs ----

@pytest.mark.parametrize("command", [
    "capture -o p -- ./p",
    "capture -o bin/plain -- plain",
    "capture -o bin/plain -- env plain",
    "capture -o link -- ./p",
    "capture -o p -- ./indirect",
    "capture -o data -- ./p 1 data",
    "capture -o hard -- ./p 1 --input=data",
    "capture -o data -- sh -c './p <data'",
    "capture -o data -- ./p <data",
    "capture -o new --reports ./new -- ./p",
    "capture -o new --reports p -- ./p",
    "run --reports p -- ./p",
    "run --reports data -- ./p 1 ./bin/../data",
    "asm data -o hard",
    "asm - -o data <data",
    "disasm code -o code",
    "compile --stage compute - -o shader <shader",
    "replay - -o trace <trace",
    "replay submission0000-render0-target0-layer0.png --png .",
    "reduce trace -o bin/plain --test plain",
])
def test_no_output_replaces_what_the_command_uses(shell, tmp_path, command):
    shutil.copy(BUSY, tmp_path / "p")
    for name in ("trace", "submission0000-render0-target0-layer0.png"):
        shutil.copy(Path(__file__).parents[1] / "trace/version1-render.qtrace", tmp_path / name)
    shell("""mkdir bin; echo '"$BUSY"' >bin/plain; echo ./p >indirect; chmod +x bin/plain indirect
          echo stop >data; ln data hard; ln -s p link; "$QUINCE" asm data -o code
          printf '#version 310 es\\nlayout(local_size_x=1) in; void main() {}' >shader""")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*")
                if path.is_file() and "cache" not in path.parts}

    before = contents()
    assert shell(f'PATH="$PWD/bin:$PATH" "$QUINCE" {command}').returncode == 2
    assert contents() == before


def test_a_program_that_cannot_start_leaves_the_old_reports(shell, tmp_path):
    assert shell('echo old >r; "$QUINCE" run --reports r ./missing').returncode == 127
    assert (tmp_path / "r").read_text() == "old\n"
