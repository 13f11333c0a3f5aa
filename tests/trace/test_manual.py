"""Runs the commands of docs/tracing.md, and compares what they print with the page."""

import os
import re
import shutil
import subprocess
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
MARK = "-- next command --"


def session():
    """Gives (command, expected output) pairs."""
    blocks = re.findall(r"```console\n(.*?)```", (DOCS / "tracing.md").read_text(), re.S)
    steps = re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]
    return [step.partition("\n")[::2] for step in steps]


def unindented(text):
    return re.sub(r"^ +", "", text, flags=re.M)


def pattern(expected):
    """Three dots stand for part of a line, or on a line of their own for whole lines."""
    return "".join("(.*\n)*" if line == "...\n" else ".*".join(map(re.escape, line.split("...")))
                   for line in unindented(expected).splitlines(keepends=True))


def test_the_bug_is_found_as_the_page_says(quince_path, with_gl, tmp_path):
    steps = session()
    assert {"capture", "decode", "diff", "reduce", "replay"} <= {
        command.split()[1] for command, _ in steps}
    shutil.copy(DOCS / "examples/rings.c", tmp_path)
    environment = dict(os.environ, PATH=f"{quince_path.parent}:{os.environ['PATH']}",
                       QUINCE_DEVICE="sim", XDG_CACHE_HOME=str(tmp_path / "cache"))
    script = "".join(f"{command}\necho {MARK}\n" for command, _ in steps)
    printed = subprocess.run(["sh", "-c", script], cwd=tmp_path, env=environment, text=True,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True).stdout
    for (command, expected), output in zip(steps, printed.split(MARK + "\n")[:-1], strict=True):
        assert re.fullmatch(pattern(expected), unindented(output)), f"$ {command}\n{output}"
