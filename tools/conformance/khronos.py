"""The must-pass lists of the Khronos suite, run through its `glcts` program."""

import re
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from tools.conformance.process import Process
from tools.conformance.results import REPORTED, Result
from tools.renderer import Renderer, ToolError

LARGE = ("--deqp-surface-width=256", "--deqp-surface-height=256")
SMALL = ("--deqp-surface-width=64", "--deqp-surface-height=64", "--deqp-base-seed=1")
CONFIG = "--deqp-gl-config-name="
USUAL = CONFIG + "rgba8888d24s8ms0"

# The list under gl_cts/data/mustpass, and the options that its mustpass.xml gives.
LISTS = {
    "gles2": ("gles/aosp_mustpass/main/gles2-main.txt", (*LARGE, USUAL)),
    "gles3": ("gles/aosp_mustpass/main/gles3-main.txt", (*LARGE, USUAL)),
    "gles3-multisample": ("gles/aosp_mustpass/main/gles3-multisample.txt",
                          (*LARGE, CONFIG + "rgba8888d24s8ms4")),
    "gles3-565": ("gles/aosp_mustpass/main/gles3-565-no-depth-no-stencil.txt",
                  (*LARGE, CONFIG + "rgb565d0s0ms0")),
    "gles31": ("gles/aosp_mustpass/main/gles31-main.txt", (*LARGE, USUAL)),
    "gles31-multisample": ("gles/aosp_mustpass/main/gles31-multisample.txt",
                           (*LARGE, CONFIG + "rgba8888d24s8ms4")),
    "gles31-565": ("gles/aosp_mustpass/main/gles31-565-no-depth-no-stencil.txt",
                   (*LARGE, CONFIG + "rgb565d0s0ms0")),
    "khr-gles2": ("gles/khronos_mustpass/main/gles2-khr-main.txt", (*SMALL, USUAL)),
    "khr-gles3": ("gles/khronos_mustpass/main/gles3-khr-main.txt", (*SMALL, USUAL)),
    "khr-gles31": ("gles/khronos_mustpass/main/gles31-khr-main.txt", (*SMALL, USUAL)),
    "khr-gl33": ("gl/khronos_mustpass/main/gl33-main.txt", (*SMALL, USUAL)),
    "egl": ("egl/aosp_mustpass/main/egl-main.txt", (*LARGE, USUAL)),
}

START = re.compile(r"Test case '(.*)'\.\.")
STATUS = re.compile(r"  (Pass|Fail|QualityWarning|CompatibilityWarning|NotSupported|ResourceError|"
                    r"InternalError|Crash|Timeout|Waiver|DeviceLost) \((.*?)\)?$")
RENDERER = re.compile(r'#sessionInfo renderer "(.*)"')
SANITIZER = re.compile(r"^.*(runtime error: |ERROR: \w+Sanitizer).*", re.M)


def find_program(folder: Path) -> Path:
    for place in (".", "external/openglcts/modules"):
        if (folder / place / "glcts").is_file():
            return (folder / place / "glcts").resolve()
    raise ToolError(f"{folder} holds no built 'glcts'; docs/conformance.md says what is needed")


@dataclass(frozen=True)
class KhronosSuite:
    name: str
    program: Path
    batch_size = 200

    @property
    def screen_depth(self) -> int:
        return 16 if self.name.endswith("-565") else 24

    def cases(self) -> list[str]:
        return (self.program.parent / "gl_cts/data/mustpass" / LISTS[self.name][0]).read_text(
            encoding="utf-8-sig").split()

    def _start(self, on: Renderer, cases: list[str], environment: dict[str, str], folder: Path,
               log: Path | None) -> Process:
        (folder / "cases.txt").write_text("\n".join(cases) + "\n")
        verbose = "enable" if log else "disable"
        return Process(
            on,
            [str(self.program), *LISTS[self.name][1],
             f"--deqp-caselist-file={folder / 'cases.txt'}",
             f"--deqp-log-filename={log or folder / 'log.qpa'}", f"--deqp-log-images={verbose}",
             f"--deqp-log-shader-sources={verbose}", f"--deqp-log-flush={verbose}",
             "--deqp-shadercache=disable", "--deqp-terminate-on-device-lost=disable"],
            self.program.parent, environment)

    def gl_renderer(self, on: Renderer, environment: dict[str, str], patience_s: float) -> str:
        with tempfile.TemporaryDirectory() as name:
            log = Path(name, "info.qpa")
            process = self._start(on, ["dEQP-GLES2.info.renderer"], environment, Path(name), log)
            output = "\n".join(process.lines(patience_s))
            match = RENDERER.search(log.read_text(errors="replace") if log.exists() else "")
        if not match:
            raise ToolError(f"glcts made no context for '{self.name}':\n{output}")
        return match[1]

    def run(self, on: Renderer, cases: list[str], environment: dict[str, str], patience_s: float,
            log: Path | None = None) -> list[Result]:
        """Runs cases until the program ends, and gives at least one result."""
        results: list[Result] = []
        outputs = [""]  # of each case, up to the start of the next
        case, last_words, started = "", "", 0.0
        with tempfile.TemporaryDirectory() as name:
            process = self._start(on, cases, environment, Path(name), log)
            for line in process.lines(patience_s):
                if match := START.search(line):
                    case, last_words, started = match[1], "", time.monotonic()
                    outputs += [""] * (len(results) + 1 - len(outputs))
                elif case and (match := STATUS.search(line)):
                    seconds = round(time.monotonic() - started, 3)
                    results.append(Result(self.name, case, match[1], match[2], seconds))
                    case = ""
                elif line.strip():
                    last_words = line.strip()
                outputs[-1] += line + "\n"

        status = "Timeout" if process.timed_out else "Crash"
        detail = f"{process.ending()}: {last_words}"
        if case:
            results.append(Result(self.name, case, status, detail))
        elif not results:
            return [Result(self.name, case, status if process.status else "Missing", detail)
                    for case in cases]
        elif process.status < 0:
            results[-1] = replace(results[-1], status=status, detail=f"afterwards, {detail}")
        return [replace(result, status=REPORTED, detail=match[0])
                if (match := SANITIZER.search(output)) else result
                for result, output in zip(process.blame(results, outputs), outputs)]
