"""The cases of the Vulkan suite, and samples of them. The suite takes minutes to list its three
million, so the list is kept, in one compressed file for each group."""

import fcntl
import gzip
import json
import random
import shutil
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path
from typing import Iterator

from tools.conformance.selection import Selection
from tools.renderer import ToolError

CASE = "TEST: "
EXPERIMENTAL = CASE + "dEQP-VK-experimental."  # listed too, but no part of the suite


def group_of(case: str) -> str:
    """The part of the name after dEQP-VK."""
    return case.partition(".")[2].partition(".")[0]


def standard_one_in(size: int) -> int:
    """How the standard sample thins a group of that many cases."""
    return 1 if size < 10_000 else 10 if size < 100_000 else 50


def write_groups(command: list[str], cwd: Path, folder: Path) -> dict[str, int]:
    sizes: dict[str, int] = {}
    with tempfile.TemporaryDirectory() as scratch, subprocess.Popen(
            [*command, "--deqp-runmode=stdout-caselist", f"--deqp-log-filename={scratch}/log"],
            cwd=cwd, stdout=subprocess.PIPE, text=True) as lister:
        assert lister.stdout
        lines = (line.removeprefix(CASE) for line in lister.stdout
                 if line.startswith(CASE) and not line.startswith(EXPERIMENTAL))
        for group, members in groupby(lines, lambda line: group_of(line.rstrip())):
            with gzip.open(folder / f"{group}.gz", "at", compresslevel=1) as file:
                for line in members:
                    file.write(line)
                    sizes[group] = sizes.get(group, 0) + 1
    if lister.returncode or not sizes:
        raise ToolError(f"{command[-1]} could not list its cases (status {lister.returncode})")
    return sizes


class CaseList:
    def __init__(self, command: list[str], cwd: Path, folder: Path) -> None:
        """Lists the cases into the folder, unless an earlier run has."""
        self._folder = folder
        index = folder / "sizes.json"
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not index.exists():
                print(f"Listing the suite's cases into {folder}, once", file=sys.stderr)
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                (folder / "sizes.part").write_text(json.dumps(write_groups(command, cwd, folder)))
                (folder / "sizes.part").rename(index)
        self.sizes: dict[str, int] = json.loads(index.read_text())

    def _draw(self, group: str, share: float, seed: int) -> Iterator[str]:
        """Each case has a number from the seed, and is taken if that is below the share. So a
        smaller sample lies within a larger one, whichever other groups are chosen."""
        number = random.Random(f"{seed} {group}").random
        with gzip.open(self._folder / f"{group}.gz", "rt") as file:
            yield from (line.rstrip() for line in file if number() < share)

    def select(self, selection: Selection) -> list[str]:
        if unknown := set(selection.groups) - set(self.sizes):
            raise ToolError(f"there is no group '{min(unknown)}'; the suite has "
                            + ", ".join(self.sizes))
        named = set(map(group_of, selection.names or ()))
        cases = []
        for group, size in self.sizes.items():
            if group in (selection.groups or named or self.sizes):
                one_in = 1 if selection.uniform or named else standard_one_in(size)
                cases += selection.narrow(
                    self._draw(group, 1 / (one_in * selection.one_in), selection.seed))
        return cases
