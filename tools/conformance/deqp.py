"""Runs a program of the Khronos suite on some cases, and reads their results from its output."""

import re
import tempfile
import time
from dataclasses import dataclass, replace
from html import unescape
from pathlib import Path

from tools.conformance.process import Process
from tools.conformance.results import REPORTED, Result
from tools.renderer import Renderer, ToolError

START = re.compile(r"Test case '(.*)'\.\.")
STATUS = re.compile(r"  (Pass|Fail|(?:Quality|Compatibility|Capability)Warning|NotSupported|"
                    r"ResourceError|InternalError|Crash|Timeout|Waiver|DeviceLost) \((.*?)\)?$")
SANITIZER = re.compile(r"^.*(runtime error: |(ERROR|WARNING): \w+Sanitizer).*", re.M)
LOGGED_CASE = "#beginTestCaseResult "
LOGGED_TEXT = re.compile(r"<Text>([^<\n]+)")
EXCERPT_LINES, EXCERPT_WIDTH = 3, 200  # from each end


def find_program(folder: Path, place: str, name: str) -> Path:
    for program in (folder / name, folder / place / name):
        if program.is_file():
            return program.resolve()
    raise ToolError(f"{folder} holds no built '{name}'; docs/conformance.md says what is needed")


def excerpt(lines: list[str]) -> str:
    if len(lines) > 2 * EXCERPT_LINES:
        lines = [*lines[:EXCERPT_LINES], "...", *lines[-EXCERPT_LINES:]]
    return "\n".join(line.strip()[:EXCERPT_WIDTH] for line in lines)


def logged_texts(log: Path, cases: set[str]) -> dict[str, list[str]]:
    """The first line of each message in the logs of those cases."""
    texts: dict[str, list[str]] = {case: [] for case in cases}
    if not cases or not log.exists():
        return texts
    current = None
    with log.open(errors="replace") as file:
        for line in file:
            if line.startswith(LOGGED_CASE):
                current = texts.get(line.removeprefix(LOGGED_CASE).strip())
            elif current is not None and (match := LOGGED_TEXT.search(line)):
                current.append(unescape(match[1]))
    return texts


def with_excerpts(results: list[Result], outputs: list[str], log: Path) -> list[Result]:
    """What a failed case printed, such as an assertion, says more than what it logged."""
    texts = logged_texts(log, {result.case for result in results if result.failed})

    def said(result: Result, output: str) -> str:
        printed = [line for line in START.split(output)[-1].partition("\nDONE!")[0].splitlines()
                   if line.strip() and not STATUS.search(line)]
        return excerpt(printed or texts[result.case])

    return [replace(result, excerpt=said(result, output)) if result.failed else result
            for result, output in zip(results, outputs, strict=True)]


@dataclass(frozen=True)
class Deqp:
    suite: str
    program: Path
    options: tuple[str, ...]
    wrapper: tuple[str, ...] = ()  # goes between the renderer's launcher and the program

    def _start(self, on: Renderer, cases: list[str], environment: dict[str, str], folder: Path,
               log: Path | None) -> Process:
        (folder / "cases.txt").write_text("\n".join(cases) + "\n")
        verbose = "enable" if log else "disable"
        return Process(
            on,
            [*self.wrapper, str(self.program), *self.options,
             f"--deqp-caselist-file={folder / 'cases.txt'}",
             f"--deqp-log-filename={log or folder / 'log.qpa'}", f"--deqp-log-images={verbose}",
             f"--deqp-log-shader-sources={verbose}", f"--deqp-log-flush={verbose}"],
            self.program.parent, environment)

    def ask(self, on: Renderer, case: str, environment: dict[str, str], patience_s: float,
            question: re.Pattern[str]) -> re.Match[str]:
        """Runs one case, and finds the answer in its log."""
        with tempfile.TemporaryDirectory() as name:
            log = Path(name, "info.qpa")
            process = self._start(on, [case], environment, Path(name), log)
            output = "\n".join(process.lines(patience_s))
            match = question.search(log.read_text(errors="replace") if log.exists() else "")
        if not match:
            raise ToolError(f"{self.program.name} found no device for '{self.suite}':\n{output}")
        return match

    def _read(self, process: Process, cases: list[str],
              patience_s: float) -> tuple[list[Result], list[str]]:
        """Gives the results, and for each the output up to the start of the next case."""
        results: list[Result] = []
        outputs: list[list[str]] = [[]]
        case, last_words, started = "", "", 0.0
        for line in process.lines(patience_s):
            if match := START.search(line):
                case, last_words, started = match[1], "", time.monotonic()
                outputs += [[] for _ in range(len(results) + 1 - len(outputs))]
            elif case and (match := STATUS.search(line)):
                seconds = round(time.monotonic() - started, 3)
                results.append(Result(self.suite, case, match[1], match[2], seconds))
                case = ""
            elif line.strip():
                last_words = line.strip()
            outputs[-1].append(line)

        status = "Timeout" if process.timed_out else "Crash"
        detail = f"{process.ending()}: {last_words}"
        if case:
            results.append(Result(self.suite, case, status, detail))
        elif not results:
            results = [Result(self.suite, case, status if process.status else "Missing", detail)
                       for case in cases]
            outputs *= len(cases)
        elif process.status < 0:
            results[-1] = replace(results[-1], status=status, detail=f"afterwards, {detail}")
        return results, ["\n".join(lines) for lines in outputs]

    def run(self, on: Renderer, cases: list[str], environment: dict[str, str], patience_s: float,
            log: Path | None = None) -> list[Result]:
        """Runs cases until the program ends, and gives at least one result."""
        with tempfile.TemporaryDirectory() as name:
            process = self._start(on, cases, environment, Path(name), log)
            results, outputs = self._read(process, cases, patience_s)
            results = [replace(result, status=REPORTED, detail=match[0])
                       if (match := SANITIZER.search(output)) else result
                       for result, output in zip(process.blame(results, outputs), outputs)]
            return with_excerpts(results, outputs, log or Path(name, "log.qpa"))
