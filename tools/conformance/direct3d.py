"""Runs the tests of a built copy of vkd3d-proton, in its native form: one process a test."""

import re
import subprocess
import time
from pathlib import Path

from tools import renderer
from tools.conformance.process import Process
from tools.conformance.results import SKIPPED, Result
from tools.conformance.runner import GlSuite
from tools.renderer import Renderer, ToolError

NAME = "d3d12"
TOTALS = re.compile(r"(\d+) tests executed \((\d+) failures, \d+ successful todo, (\d+) skipped")
FAILURE = re.compile(r"Test failed: (.*)")
SKIP = re.compile(r"Test skipped: (.*)")
DRIVER = re.compile(r"Driver name: (\w+)")
# Its cache would be written to the current folder.
SETTINGS = {"VKD3D_SHADER_CACHE_PATH": "0", "VKD3D_DEBUG": "err", "VKD3D_SHADER_DEBUG": "err"}


class Direct3dSuite(GlSuite):
    batch_size = 1
    screen_depth = 24

    def __init__(self, folder: Path, lavapipe: Path | None) -> None:
        self._program, self._lavapipe = folder.resolve() / "tests/d3d12", lavapipe
        if not self._program.exists():
            raise ToolError(f"{self._program} is missing: build it with -Denable_tests=true")
        listing = subprocess.run([self._program, "--list-tests"], capture_output=True, text=True,
                                 check=False)
        super().__init__(NAME, listing.stdout.split())

    def peer(self) -> Renderer:
        return renderer.lavapipe(self._lavapipe)

    def _start(self, on: Renderer, case: str, environment: dict[str, str]) -> Process:
        return Process(on, [*renderer.vulkan_loader(), str(self._program)], self._program.parent,
                       environment | SETTINGS | {"VKD3D_TEST_MATCH": case})

    def device_name(self, on: Renderer, environment: dict[str, str], patience_s: float) -> str:
        output = "\n".join(self._start(on, "test_node_count", environment).lines(patience_s))
        return match[1] if (match := DRIVER.search(output)) else output[-2000:]

    def run(self, on: Renderer, cases: list[str], environment: dict[str, str], patience_s: float,
            log: Path | None = None) -> list[Result]:
        """A test that skips only some of its checks has passed."""
        started, process = time.monotonic(), self._start(on, cases[0], environment)
        output = "\n".join(process.lines(patience_s))
        if log:
            log.write_text(output)

        totals, skip = TOTALS.search(output), SKIP.search(output)
        if not totals:
            status = "Timeout" if process.timed_out else "Crash"
            detail = f"{process.ending()}: {output.strip()[-150:]}"
        elif int(totals[2]):
            status, detail = "Fail", match[1] if (match := FAILURE.search(output)) else ""
        elif skip and not int(totals[1]):
            status, detail = SKIPPED, skip[1]
        else:
            status, detail = "Pass", ""
        result = Result(self.name, cases[0], status, detail[:200],
                        round(time.monotonic() - started, 3))
        return process.blame([result], [output])
