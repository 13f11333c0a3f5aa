"""Runs the tests of an installed piglit: shader scripts many to a process, the rest one each."""

import re
import time
from dataclasses import replace
from pathlib import Path

from tools.conformance.opencl import OpenclSuite
from tools.conformance.piglit_list import PLATFORM, find_folder, read_commands
from tools.conformance.process import Process
from tools.conformance.results import Result
from tools.conformance.runner import GlSuite
from tools.renderer import Renderer

STATUSES = {"pass": "Pass", "warn": "QualityWarning", "skip": "NotSupported", "fail": "Fail"}
VERDICT = re.compile(r'PIGLIT: \{"result": "(\w+)" *\}')
SCRIPT_VERDICT = re.compile(r'PIGLIT: \{"subtest": \{".*" *: "(\w+)"\}\}')
# shader_runner keeps the size of a script's own framebuffer for the scripts after it.
OWN_FRAMEBUFFER = re.compile(rb"^fb ", re.M)
CHATTER = re.compile(r'PIGLIT TEST: .*|PIGLIT: \{"(result|enumerate|subtest.*"pass").*')


class PiglitSuite(GlSuite):
    batch_size = 100
    screen_depth = 24

    def __init__(self, name: str) -> None:
        self._folder = find_folder()
        self._commands = read_commands(self._folder, name)
        super().__init__(name, sorted(self._commands))

    def _start(self, on: Renderer, command: list[str], environment: dict[str, str]) -> Process:
        settings = {"PIGLIT_PLATFORM": PLATFORM, "PIGLIT_SOURCE_DIR": str(self._folder)}
        return Process(on, command, self._folder, environment | settings)

    def device_name(self, on: Renderer, environment: dict[str, str], patience_s: float) -> str:
        process = self._start(on, ["wflinfo", f"--platform={PLATFORM}", "--api=gles3"], environment)
        output = "\n".join(process.lines(patience_s))
        return output.partition("renderer string: ")[2].partition("\n")[0] or output

    def _sharing_a_process(self, cases: list[str]) -> list[str]:
        first = self._commands[cases[0]]
        if not first.takes_many_files:
            return cases[:1]
        sharing = []
        for case in cases:
            command = self._commands[case]
            if replace(command, arguments=first.arguments) != first:
                break
            sharing.append(case)
            if OWN_FRAMEBUFFER.search((self._folder / command.arguments[0]).read_bytes()):
                break
        return sharing

    def _result(self, case: str, output: str, status: str, started: float) -> Result:
        detail = " ".join(CHATTER.sub("", output).split())[-200:]
        return Result(self.name, case, status, detail, round(time.monotonic() - started, 3))

    def _last_result(self, case: str, output: str, process: Process, started: float) -> Result:
        verdict = VERDICT.search(output)
        if verdict and process.status >= 0:
            return self._result(case, output, STATUSES[verdict[1]], started)
        result = self._result(case, output, "Timeout" if process.timed_out else "Crash", started)
        return replace(result, detail=f"{process.ending()}: {result.detail}")

    def run(self, on: Renderer, cases: list[str], environment: dict[str, str], patience_s: float,
            log: Path | None = None) -> list[Result]:
        """Runs one process, and gives the results of the first cases."""
        cases = self._sharing_a_process(cases)
        first, many = self._commands[cases[0]], len(cases) > 1
        process = self._start(on, [
            str(self._folder / "bin" / first.program),
            *(argument for case in cases for argument in self._commands[case].arguments),
            *first.options, *(["-report-subtests"] if many else [])], environment)

        results: list[Result] = []
        outputs: list[str] = []
        output, started = "", time.monotonic()
        for line in process.lines(patience_s):
            if many and (verdict := SCRIPT_VERDICT.search(line)):
                case = cases[len(results)]
                results.append(self._result(case, output, STATUSES[verdict[1]], started))
                outputs.append(output)
                output, started = "", time.monotonic()
            else:
                output += line + "\n"
        if log:
            log.write_text(output)
        if len(results) < len(cases):
            results.append(self._last_result(cases[len(results)], output, process, started))
            outputs.append("")
        elif process.status < 0:
            results[-1] = self._last_result(cases[-1], output, process, started)
        outputs[-1] += output
        return process.blame(results, outputs)


class PiglitOpenclSuite(OpenclSuite, PiglitSuite):
    batch_size = 4
