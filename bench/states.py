"""What a new blend state or vertex layout costs, against compiling the shader that it serves."""

import statistics
import tempfile
from dataclasses import dataclass

from bench.measure import Bench, Row, Table

STEPS = 166  # of 12 machine instructions each
HEADER = "#version 300 es\nprecision highp float;\n"


def work(steps: int) -> str:
    """Statements that mix `v`, and that no optimiser can shorten."""
    return "".join(f"v = max(v * v.yzwx + k[{i % 8}], v.wxyz) * k[{(i + 3) % 8}];\n"
                   for i in range(steps))


def vertex_shader(steps: int) -> str:
    return (f"{HEADER}layout(location = 0) in vec4 position; layout(location = 1) in vec4 value;"
            "uniform vec4 k[8]; out vec4 passed;"
            f"void main() {{ vec4 v = value; {work(steps)} passed = v; gl_Position = position; }}")


def fragment_shader(steps: int) -> str:
    return (f"{HEADER}uniform vec4 k[8]; in vec4 passed; out vec4 colour;"
            f"void main() {{ vec4 v = passed; {work(steps)} colour = v; }}")


@dataclass(frozen=True)
class Change:
    name: str
    argument: str
    vertex: str
    fragment: str


CHANGES = (Change("blend state", "blend", vertex_shader(0), fragment_shader(STEPS)),
           Change("vertex layout", "layout", vertex_shader(STEPS), fragment_shader(0)))


def measure(bench: Bench, change: Change, with_simulator: bool) -> Row:
    command = [str(bench.options.stage / "libexec/quince/state-cost"), change.argument,
               change.vertex, change.fragment]
    engine = "jit" if with_simulator else "interp"
    samples = []
    for _ in range(bench.options.runs):
        with tempfile.TemporaryDirectory() as cache:  # for the simulator's translations
            run = bench.run(bench.quince, command, MESA_SHADER_CACHE_DISABLE="true",
                            XDG_CACHE_HOME=cache, QUINCE_DEBUG=engine)
        renderer, driver, total = run.output.splitlines()
        bench.quince.check(renderer)
        samples.append([float(us) for us in (total if with_simulator else driver).split()])
    draw_us, compile_us = (statistics.median(side) for side in zip(*samples))
    payer = "with the simulator's translation" if with_simulator else "the driver"
    return Row(f"a new {change.name}: {payer}", draw_us, compile_us)


def first_draws(bench: Bench) -> Table:
    rows = [measure(bench, change, with_simulator)
            for with_simulator in (False, True) for change in CHANGES]
    return Table("CPU microseconds with a shader of 2,000 instructions: the driver's ratios should "
                 "be under 0.1", "first draw", "compiling", rows)
