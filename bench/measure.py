"""What every benchmark shares: its setting, its rows, and the way that it takes turns."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Callable

from tools import renderer
from tools.renderer import Renderer, ToolError

EXIT_UNSUPPORTED = 77
Figures = dict[str, float]  # by the name of what was measured


class Unsupported(ToolError):
    """A program says that the renderer lacks what it needs."""


@dataclass(frozen=True)
class Row:
    name: str
    ours: float
    theirs: float

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs


@dataclass(frozen=True)
class Table:
    title: str  # with the unit, and which way is better
    ours: str
    theirs: str
    rows: list[Row]
    has_mean: bool = False  # whether the rows are alike enough for a geometric mean

    @property
    def mean(self) -> float | None:
        return statistics.geometric_mean(row.ratio for row in self.rows) if self.has_mean else None


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    peak_MiB: float


@dataclass(frozen=True)
class Bench:
    options: argparse.Namespace
    quince: Renderer
    peer: Renderer
    display: str

    def lavapipe_for(self, usual: Renderer) -> Renderer:
        return renderer.lavapipe(self.options.lavapipe) if self.options.lavapipe else usual

    def vulkan_peer(self) -> Renderer:
        peer = renderer.lavapipe(self.options.lavapipe)
        loader = () if self.options.lavapipe else renderer.vulkan_loader()
        return replace(peer, launcher=(*peer.launcher, *loader))

    def run(self, on: Renderer, command: list[str], **variables: str) -> Run:
        """Runs a program to its end. Lost work fails it, through the launcher's status."""
        environment = dict(os.environ, DISPLAY=self.display, **variables)
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            started = time.monotonic()
            with subprocess.Popen([*on.launcher, *command], env=environment, stdout=output,
                                  stderr=errors) as child:
                _, status, usage = os.wait4(child.pid, 0)
            seconds = time.monotonic() - started
            output.seek(0)
            errors.seek(0)
            if status:
                is_lack = os.waitstatus_to_exitcode(status) == EXIT_UNSUPPORTED
                raise (Unsupported if is_lack else ToolError)(
                    f"{command[0]} failed on {on.name}:\n{errors.read()[-2000:]}")
            return Run(output.read(), seconds, usage.ru_maxrss / 1024)

    def in_turn(self, ours: Callable[[], Figures], theirs: Callable[[], Figures]) -> list[Row]:
        """Measures the two alternately, and gives the medians of what both could measure."""
        samples: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
        for _ in range(self.options.runs):
            for side, measure in enumerate((ours, theirs)):
                for name, figure in measure().items():
                    samples[name][side].append(figure)
        return [Row(name, statistics.median(first), statistics.median(second))
                for name, (first, second) in samples.items() if first and second]

    def against_peer(self, measure: Callable[[Renderer], Figures]) -> list[Row]:
        return self.in_turn(lambda: measure(self.quince), lambda: measure(self.peer))
