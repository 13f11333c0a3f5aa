"""How time and memory grow with ten times the work."""

import tempfile

from bench.measure import Bench, Figures, Table

# The arguments of quince-scaling (triangles, draws, side in pixels, shader statements) for some
# work, and for ten times as much of one kind.
STEPS = {
    "triangles": ((100_000, 1, 512, 1), (1_000_000, 1, 512, 1)),
    "draws": ((2_000, 2_000, 512, 1), (20_000, 20_000, 512, 1)),
    "pixels": ((2, 1, 1280, 1), (2, 1, 4048, 1)),
    "shader length": ((2, 1, 256, 50), (2, 1, 256, 500)),
}


def time_steps(bench: Bench, step: int) -> Figures:
    figures = {}
    for name, works in STEPS.items():
        program = bench.options.stage / "libexec/quince/quince-scaling"
        command = [str(program), *map(str, works[step])]
        with tempfile.TemporaryDirectory() as cache:
            run = bench.run(bench.quince, command, XDG_CACHE_HOME=cache)
        renderer, milliseconds = run.output.splitlines()
        bench.quince.check(renderer)
        figures[f"{name}: CPU milliseconds a frame"] = float(milliseconds)
        figures[f"{name}: peak MiB"] = run.peak_MiB
    return figures


def scaling(bench: Bench) -> Table:
    rows = bench.in_turn(lambda: time_steps(bench, 1), lambda: time_steps(bench, 0))
    return Table("Ten times the work, with cold caches: no ratio should pass 10", "10x", "1x", rows)
