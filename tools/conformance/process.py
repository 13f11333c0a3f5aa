"""Runs a test program and reads its output, giving up when it falls silent."""

import os
import re
import selectors
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Iterator

from tools.conformance.results import REPORTED, Result
from tools.renderer import Losses, Renderer

ENDING_S = 10
# Anything of Quince's but notes on performance and the launcher's summary.
SAID = re.compile(r"quince: (?!perf: |work was lost|the first report)(.*)")


class Process:
    def __init__(self, on: Renderer, command: list[str], folder: Path,
                 environment: dict[str, str]) -> None:
        self.timed_out = False
        self.losses = Losses({}, [])
        self._on = on
        self._scratch = tempfile.TemporaryDirectory()
        self._reports = Path(self._scratch.name, "reports.json")
        self._child = subprocess.Popen(
            [*on.reporting_launcher(self._reports), *command], cwd=folder, env=environment,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def _end(self) -> None:
        """Asks first, so that the launcher writes its reports."""
        self._child.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(ENDING_S)
        self._child.kill()

    def lines(self, patience_s: float) -> Iterator[str]:
        """Both output streams. The process has ended when the last line has been taken."""
        assert self._child.stdout
        pending = b""
        with self._child, selectors.DefaultSelector() as selector:
            selector.register(self._child.stdout, selectors.EVENT_READ)
            while selector.select(patience_s):
                data = os.read(self._child.stdout.fileno(), 1 << 16)
                if not data:
                    break
                *lines, pending = (pending + data).split(b"\n")
                yield from (line.decode(errors="replace") for line in lines)
            else:
                self.timed_out = True
                self._end()
        with self._scratch:
            self.losses = self._on.losses(self._reports)
        yield pending.decode(errors="replace")

    def blame(self, results: list[Result], outputs: list[str]) -> list[Result]:
        """The reports decide whether work was lost; the output only shows in which cases. If it
        shows nothing, all are blamed."""
        if not self.losses:
            return results
        said = [SAID.search(output) for output in outputs]
        return [replace(result, status=REPORTED, detail=match[1] if match else str(self.losses))
                if match or not any(said) else result
                for result, match in zip(results, said, strict=True)]

    @property
    def status(self) -> int:
        return self._child.returncode

    def ending(self) -> str:
        if self.status < 0:
            return signal.strsignal(-self.status) or f"signal {-self.status}"
        return f"exit status {self.status}"
