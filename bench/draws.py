"""What the driver adds to the CPU time of a draw."""

import re

from bench.measure import Bench, Figures, Table


def cost(bench: Bench) -> Table:
    program = bench.options.stage / "libexec/quince/draw-cost"

    def measure(renderer_name: str, **variables: str) -> Figures:
        output = bench.run(bench.quince, [str(program)], **variables).output
        assert f"renderer: {renderer_name}" in output, output
        return {name: float(time) for name, time in re.findall(r"(.*): ([\d.]+) ns", output)}

    rows = bench.in_turn(lambda: measure("Quince"), lambda: measure("NOOP", GALLIUM_NOOP="1"))
    return Table("CPU time of a draw, in ns (lower is better)", "Quince", "no driver", rows)
