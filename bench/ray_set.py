"""Ray tracing: building a small scene and a large one, and three kinds of ray through each."""

import re

from bench.measure import Bench, Figures, Table
from bench.wide_set import check_means
from tools.renderer import Renderer

SCENES = (1000, 1_000_000)
LINE = re.compile(r"^(.*): (\S+) (\S+)$", re.M)


def rays(bench: Bench) -> Table:
    program = bench.options.stage / "libexec/quince/quince-rays"
    means: dict[str, list[float]] = {}

    def measure(on: Renderer) -> Figures:
        figures = {}
        for triangles in SCENES:
            command = [str(program), str(bench.options.seconds), str(triangles)]
            output = bench.run(on, command).output
            on.check(output.splitlines()[0])
            for what, rate, mean in LINE.findall(output):
                name = f"{what}, in a scene of {triangles:,}"
                figures[name] = float(rate)
                means.setdefault(name, []).append(float(mean))
        return figures

    rows = bench.in_turn(lambda: measure(bench.quince), lambda: measure(bench.vulkan_peer()))
    for name, (ours, theirs, *_) in means.items():
        check_means(name, (ours,), (theirs,))
    return Table("Ray tracing: thousands a second; higher is better", "Quince", "lavapipe",
                 sorted(rows, key=lambda row: row.ratio), has_mean=True)
