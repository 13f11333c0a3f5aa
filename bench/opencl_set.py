"""OpenCL: five ordinary kernels and clpeak's measures, against Rusticl on llvmpipe and PoCL."""

import re
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from bench.measure import Bench, Figures, Table
from bench.wide_set import check_means
from tools import renderer
from tools.renderer import Renderer

KERNELS = Path(__file__).parent / "opencl/kernels.cl"
LINE = re.compile(r"^(.*): ([\d.]+) a second, sum (\S+)", re.M)
CLPEAK = ("--global-bandwidth", "--compute-sp", "--compute-integer",
          "--transfer-bandwidth", "--kernel-latency")


def program(stage: Path) -> Path:
    return stage / "libexec/quince/quince-opencl-kernels"


def clpeak(bench: Bench, on: Renderer, scratch: Path) -> Figures:
    """Of each family of vector widths it takes the best, as clpeak's readers do."""
    bench.run(on, ["clpeak", *CLPEAK, "--enable-xml-dump", "--xml-file", str(scratch)])
    figures = {}
    for measure in ElementTree.parse(scratch).iterfind(".//device/*"):
        name = "clpeak: " + measure.tag.replace("_", " ")
        values = {part.tag: float(part.text or 0) for part in measure}
        if measure.tag == "kernel_launch_latency":
            figures["clpeak: launches a millisecond"] = 1000 / float(measure.text or 0)
        elif measure.tag == "transfer_bandwidth":
            figures |= {f"clpeak: {way} a buffer, GB/s": values[f"enqueue{way}buffer"]
                        for way in ("write", "read")}
        elif values:
            figures[f"{name}, {measure.get('unit')}"] = max(values.values())
    return figures


def table(bench: Bench, peer: Renderer, peer_name: str) -> Table:
    sums: dict[str, list[float]] = {}

    def measure(on: Renderer) -> Figures:
        command = [str(program(bench.options.stage)), str(bench.options.seconds), str(KERNELS)]
        output = bench.run(on, command).output
        on.check(output.splitlines()[0])
        figures = {}
        for name, rate, total in LINE.findall(output):
            figures[name] = float(rate)
            sums.setdefault(name, []).append(float(total))
        with tempfile.NamedTemporaryFile() as scratch:
            return figures | clpeak(bench, on, Path(scratch.name))

    rows = bench.in_turn(lambda: measure(bench.quince), lambda: measure(peer))
    for name, (ours, theirs, *_) in sums.items():
        check_means(name, (ours,), (theirs,))
    return Table("OpenCL: steps per second, or as named; higher is better", "Quince", peer_name,
                 sorted(rows, key=lambda row: row.ratio), has_mean=True)


def against_rusticl(bench: Bench) -> Table:
    return table(bench, renderer.rusticl(), "llvmpipe")


def against_pocl(bench: Bench) -> Table:
    """Its device is named after the CPU, and it is the only driver that the loader is given."""
    library = bench.options.pocl or "libpocl.so.2"
    return table(bench, Renderer("", renderer.opencl_launcher(library), Path()), "PoCL")
