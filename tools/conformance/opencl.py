"""Runs a built copy of the Khronos suite for OpenCL, in its quick modes: one process a case."""

import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

from tools import renderer
from tools.conformance.process import Process
from tools.conformance.results import Result
from tools.conformance.runner import GlSuite
from tools.renderer import Renderer, ToolError

NAME = "cl"
STATUSES = {"pass": "Pass", "fail": "Fail", "skip": "NotSupported"}
COMPLAINT = re.compile(r"error|fail", re.I)

# For the tests of images that run no kernel, and spend their time on making data.
ONE_FORMAT = ("CL_RGBA", "CL_UNORM_INT8")
# Each group's program, and its arguments. The numbers in brackets thin the inputs of a quick mode.
GROUPS: dict[str, tuple[str, ...]] = {group: (f"{group}/test_{group}",) for group in (
    "api atomics basic buffers c11_atomics commonfns compiler computeinfo contractions events "
    "geometrics integer_ops printf profiling relationals select subgroups vectors").split()} | {
    "half": ("half/test_half", "-[4096]"),
    "math": ("math_brute_force/test_bruteforce", "-[256]"),
    "conversions": ("conversions/test_conversions", "-[4096]"),
    "image_copies": ("images/clCopyImage/test_cl_copy_images", *ONE_FORMAT),
    "image_fills": ("images/clFillImage/test_cl_fill_images", *ONE_FORMAT),
    "image_info": ("images/clGetInfo/test_cl_get_info", ONE_FORMAT[1]),
    "image_methods": ("images/kernel_image_methods/test_kernel_image_methods",),
    "image_transfers": ("images/clReadWriteImage/test_cl_read_write_images", *ONE_FORMAT),
    "image_fetches": ("images/samplerlessReads/test_samplerless_reads",),
    "image_samples": ("images/kernel_read_write/test_image_streams", "CL_FILTER_NEAREST"),
}
# The suite has one test for all conversions, but can run a range of them.
CONVERSIONS, CONVERSIONS_IN_A_CASE = 1220, 20
# Each of these has a twin whose name starts with "quick".
TOO_LONG = re.compile(r"integer_ops\.u?(char|short|int|long)_(math|logic|shift|compare)$")


class OpenclSuite(GlSuite):
    """What the two suites for OpenCL share."""

    screen_depth = 24

    def peer(self) -> Renderer:
        return renderer.rusticl()

    def device_name(self, on: Renderer, environment: dict[str, str], patience_s: float) -> str:
        output = "\n".join(Process(on, ["clinfo", "-l"], Path(), environment).lines(patience_s))
        return output.partition("Device #0: ")[2].partition("\n")[0] or output


class KhronosOpenclSuite(OpenclSuite):
    batch_size = 1

    def __init__(self, cts: Path) -> None:
        self._folder = cts.resolve() / "test_conformance"
        cases = [f"{group}.{name}" for group in GROUPS for name in self._list(group)]
        super().__init__(NAME, [case for case in cases if not TOO_LONG.match(case)])

    def _list(self, group: str) -> list[str]:
        if group == "conversions":
            return [f"from_{first:04}" for first in range(0, CONVERSIONS, CONVERSIONS_IN_A_CASE)]
        program = self._folder / GROUPS[group][0]
        if not program.exists():
            raise ToolError(f"{program} is missing: build it, or name another folder")
        listing = subprocess.run([program, "--list"], capture_output=True, text=True, check=False)
        return re.findall(r"^\t(\S+)$", listing.stdout, re.M)

    def run(self, on: Renderer, cases: list[str], environment: dict[str, str], patience_s: float,
            log: Path | None = None) -> list[Result]:
        group, _, name = cases[0].partition(".")
        program, *arguments = GROUPS[group]
        if group == "conversions":
            arguments += [str(int(name.removeprefix("from_"))), str(CONVERSIONS_IN_A_CASE)]
            name = group
        else:
            arguments.append(name)
        path, started = self._folder / program, time.monotonic()
        with tempfile.TemporaryDirectory() as scratch:
            verdicts = Path(scratch, "results.json")
            process = Process(on, [str(path), "--wimpy", *arguments], path.parent,
                              environment | {"CL_CONFORMANCE_RESULTS_FILENAME": str(verdicts)})
            lines = list(process.lines(patience_s))
            said = verdicts.exists() and json.loads(verdicts.read_text())["results"].get(name)
        output = "\n".join(lines)
        if log:
            log.write_text(output)

        status = STATUSES[said] if said and process.status >= 0 else "Crash"
        detail = next(filter(COMPLAINT.search, lines), "") if status != "Pass" else ""
        if status == "Crash":
            status, detail = "Timeout" if process.timed_out else "Crash", process.ending()
        result = Result(self.name, cases[0], status, " ".join(detail.split())[:200],
                        round(time.monotonic() - started, 3))
        return process.blame([result], [output])
