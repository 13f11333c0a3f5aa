"""The OpenGL ES 2 and 3 tests of an installed piglit, one process each."""

import ast
import gzip
import json
import re
import time
from pathlib import Path
from xml.etree import ElementTree

from tools.conformance.process import Process
from tools.conformance.results import Result
from tools.renderer import REPORT, Renderer, ToolError

PROFILES = ("opengl", "shader", "glslparser")
ES_PROGRAM = re.compile(r"gles[23]")
STATUSES = {"pass": "Pass", "warn": "QualityWarning", "skip": "NotSupported", "fail": "Fail"}
VERDICT = re.compile(r'PIGLIT: (\{"result".*\})')


def find_folder() -> Path:
    for folder in [*Path("/usr").glob("lib*/piglit"), *Path("/usr/lib").glob("*/piglit")]:
        if (folder / "tests/opengl.xml.gz").exists():
            return folder
    raise ToolError("piglit is not installed: run tools/setup/packages piglit")


def read_commands(folder: Path) -> dict[str, list[str]]:
    commands = {}
    for profile in PROFILES:
        with gzip.open(folder / f"tests/{profile}.xml.gz") as file:
            tests = ElementTree.parse(file).getroot()
        for test in tests:
            option = test.find("option[@name='command']")
            text = "" if option is None else option.get("value", "")
            if ES_PROGRAM.search(text.partition(",")[0]):
                command = ast.literal_eval(text)
                if test.get("type") == "gl_builtin":
                    command[1] = "tests/" + command[1]
                commands[test.get("name", "").replace("@", "/")] = (
                    command if test.get("type") == "glsl_parser" else command + ["-auto"])
    return commands


class PiglitSuite:
    name = "piglit"
    batch_size = 20
    screen_depth = 24

    def __init__(self) -> None:
        self._folder = find_folder()
        self._commands = read_commands(self._folder)

    def cases(self) -> list[str]:
        return sorted(self._commands)

    def _start(self, on: Renderer, command: list[str], environment: dict[str, str]) -> Process:
        settings = {"PIGLIT_PLATFORM": "x11_egl", "PIGLIT_SOURCE_DIR": str(self._folder)}
        return Process([*on.launcher, *command], self._folder, environment | settings)

    def gl_renderer(self, on: Renderer, environment: dict[str, str], patience_s: float) -> str:
        process = self._start(on, ["wflinfo", "--platform=x11_egl", "--api=gles3"], environment)
        output = "\n".join(process.lines(patience_s))
        return output.partition("renderer string: ")[2].partition("\n")[0] or output

    def run(self, on: Renderer, cases: list[str], environment: dict[str, str], patience_s: float,
            log: Path | None = None) -> list[Result]:
        """Runs the first of the cases."""
        program, *arguments = self._commands[cases[0]]
        started = time.monotonic()
        process = self._start(on, [str(self._folder / "bin" / program), *arguments], environment)
        output = "\n".join(process.lines(patience_s))
        if log:
            log.write_text(output)

        verdict, report = VERDICT.search(output), REPORT.search(output)
        detail = " ".join(VERDICT.sub("", output).split())[-200:]
        if process.timed_out:
            status = "Timeout"
        elif process.status < 0 or not verdict:
            status, detail = "Crash", f"{process.ending()}: {detail}"
        elif report:
            status, detail = "Report", report[0]
        else:
            status = STATUSES[json.loads(verdict[1])["result"]]
        return [Result(self.name, cases[0], status, detail, round(time.monotonic() - started, 3))]
