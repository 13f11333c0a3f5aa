"""Spreads cases over workers, each with an X server of its own."""

import os
import queue
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Protocol

from tools.conformance.results import REPORTED, Journal, Result
from tools.conformance.selection import Selection, sample
from tools.renderer import Renderer, llvmpipe
from tools.xvfb import xvfb


class Suite(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def batch_size(self) -> int: ...

    @property
    def screen_depth(self) -> int: ...

    @property
    def size(self) -> int:
        """Of the whole list."""

    def select(self, selection: Selection) -> list[str]: ...

    def is_fair(self, selection: Selection) -> bool:
        """Whether every case had the same chance to be selected."""

    def batch_of(self, case: str) -> str:
        """Cases share a process only if this is the same."""

    def peer(self) -> Renderer: ...

    def device_name(self, on: Renderer, environment: dict[str, str], patience_s: float) -> str: ...

    def run(self, on: Renderer, cases: list[str], environment: dict[str, str], patience_s: float,
            log: Path | None = None) -> list[Result]: ...


class GlSuite:
    """What the OpenGL suites share: a list that is short enough to hold and to run whole."""

    def __init__(self, name: str, cases: list[str]) -> None:
        self.name, self.cases, self.size = name, cases, len(cases)

    def select(self, selection: Selection) -> list[str]:
        return selection.narrow(sample(self.cases, selection.one_in))

    def is_fair(self, selection: Selection) -> bool:
        return not selection.is_by_name

    def batch_of(self, case: str) -> str:
        return self.name

    def peer(self) -> Renderer:
        return llvmpipe()


@dataclass
class Runner:
    on: Renderer
    journal: Journal
    jobs: int
    patience_s: float
    retries_left: int  # failed cases to run again alone, with a full log
    _stop: threading.Event = field(default_factory=threading.Event)
    _done: int = 0

    def _retry(self, suite: Suite, first: Result, environment: dict[str, str]) -> Result:
        if not first.failed or first.status == "Timeout" or self.retries_left <= 0:
            return first
        self.retries_left -= 1
        log = self.journal.path.parent / re.sub(r"[^\w.-]", "_", f"{suite.name}.{first.case}.log")
        again = suite.run(self.on, [first.case], environment, self.patience_s, log)[0]
        if again.failed or first.status == REPORTED:
            return first
        return replace(first, status="Flake", detail=f"passed alone, after: {first.detail}")

    def _run_batch(self, suite: Suite, cases: list[str], environment: dict[str, str]) -> None:
        while cases and not self._stop.is_set():
            results = suite.run(self.on, cases, environment, self.patience_s)
            results = [self._retry(suite, result, environment) for result in results]
            if not self._stop.is_set():  # an interrupt looks like a crash
                self.journal.add(results)
            self._done += len(results)
            finished = {result.case for result in results}
            cases = [case for case in cases if case not in finished]

    def _work(self, batches: "queue.Queue[tuple[Suite, list[str]]]", total: int) -> None:
        current = None
        with ExitStack() as server:
            while not self._stop.is_set():
                try:
                    suite, cases = batches.get_nowait()
                except queue.Empty:
                    return
                if suite is not current:
                    current = suite
                    server.close()
                    display = server.enter_context(xvfb(suite.screen_depth))
                    environment = dict(os.environ, DISPLAY=display)
                    self.on.check(suite.device_name(self.on, environment, self.patience_s))
                self._run_batch(suite, cases, environment)
                if sys.stderr.isatty():
                    print(f"{self._done} of {total}", end="\r", file=sys.stderr)

    def run(self, plan: list[tuple[Suite, list[str]]]) -> list[Result]:
        """Runs the cases that the journal lacks, and gives the results of all."""
        batches: queue.Queue[tuple[Suite, list[str]]] = queue.Queue()
        total = 0
        for suite, cases in plan:
            left = [case for case in cases if (suite.name, case) not in self.journal.results]
            size = max(1, min(suite.batch_size, -(-len(left) // self.jobs)))
            total += len(left)
            for _, members in groupby(left, suite.batch_of):
                group = list(members)
                for first in range(0, len(group), size):
                    batches.put((suite, group[first:first + size]))

        with ThreadPoolExecutor(self.jobs) as pool:
            workers = [pool.submit(self._work, batches, total)
                       for _ in range(min(self.jobs, batches.qsize()))]
            try:
                for worker in workers:
                    worker.result()
            finally:
                self._stop.set()
        return [self.journal.results[suite.name, case] for suite, cases in plan for case in cases]
