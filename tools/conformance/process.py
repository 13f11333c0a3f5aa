"""Runs a test program and reads its output, giving up when it falls silent."""

import os
import selectors
import signal
import subprocess
from pathlib import Path
from typing import Iterator


class Process:
    def __init__(self, command: list[str], folder: Path, environment: dict[str, str]) -> None:
        self.timed_out = False
        self._child = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT)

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
                self._child.kill()
        yield pending.decode(errors="replace")

    @property
    def status(self) -> int:
        return self._child.returncode

    def ending(self) -> str:
        if self.status < 0:
            return signal.strsignal(-self.status) or f"signal {-self.status}"
        return f"exit status {self.status}"
