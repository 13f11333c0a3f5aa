"""Spreads cases over workers, each with an X server of its own."""

import os
import queue
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from tools.conformance.results import REPORTED, Journal, Result
from tools.renderer import Renderer
from tools.xvfb import xvfb


class Suite(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def batch_size(self) -> int: ...

    @property
    def screen_depth(self) -> int: ...

    def cases(self) -> list[str]: ...

    def gl_renderer(self, on: Renderer, environment: dict[str, str], patience_s: float) -> str: ...

    def run(self, on: Renderer, cases: list[str], environment: dict[str, str], patience_s: float,
            log: Path | None = None) -> list[Result]: ...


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
                    self.on.check(suite.gl_renderer(self.on, environment, self.patience_s))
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
            for first in range(0, len(left), size):
                batches.put((suite, left[first:first + size]))

        with ThreadPoolExecutor(self.jobs) as pool:
            workers = [pool.submit(self._work, batches, total)
                       for _ in range(min(self.jobs, batches.qsize()))]
            try:
                for worker in workers:
                    worker.result()
            finally:
                self._stop.set()
        return [self.journal.results[suite.name, case] for suite, cases in plan for case in cases]
