"""Rates of three compute kernels, whose results the program checks."""

import re

from bench.measure import Bench, Figures, Table
from tools.renderer import Renderer

RATE = re.compile(r"^(.*): ([\d.]+) a second", re.M)


def time_kernels(bench: Bench, on: Renderer) -> Figures:
    program = bench.options.stage / "libexec/quince/quince-compute"
    output = bench.run(on, [str(program), str(bench.options.seconds)]).output
    on.check(output.splitlines()[0])
    return {name: float(rate) for name, rate in RATE.findall(output)}


def compute(bench: Bench) -> Table:
    rows = bench.against_peer(lambda on: time_kernels(bench, on))
    return Table("Compute kernels: dispatches per second; higher is better", "Quince", "llvmpipe",
                 rows, has_mean=True)
