"""Rates of compute kernels, and of scenes whose geometry the driver makes with kernels."""

import re

from bench.measure import Bench, Figures, Table
from tools.renderer import Renderer

RATE = re.compile(r"^(.*): ([\d.]+) a second", re.M)


def rates(bench: Bench, on: Renderer, name: str) -> Figures:
    program = bench.options.stage / "libexec/quince" / name
    output = bench.run(on, [str(program), str(bench.options.seconds)]).output
    on.check(output.splitlines()[0])
    return {name: float(rate) for name, rate in RATE.findall(output)}


def compute(bench: Bench) -> Table:
    rows = bench.against_peer(lambda on: rates(bench, on, "quince-compute"))
    return Table("Compute kernels: dispatches per second; higher is better", "Quince", "llvmpipe",
                 rows, has_mean=True)


def geometry(bench: Bench) -> Table:
    rows = bench.against_peer(lambda on: rates(bench, on, "quince-amplified"))
    return Table("Tessellation and geometry shaders: frames per second; higher is better", "Quince",
                 "llvmpipe", rows, has_mean=True)
