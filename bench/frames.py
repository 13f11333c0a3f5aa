"""Frame rates of the demo and of glmark2-es2."""

import re

from bench.measure import Bench, Figures, Run, Table
from tools.renderer import Renderer, ToolError

DEMO_FRAMES_PER_S = 60  # of --seconds
GLMARK_SCENE = re.compile(r"^(\[\w+\] .*?): (?:FPS: \d+ FrameTime: ([\d.]+) ms|(.*))$", re.M)
RATES = "frames per second; higher is better"


def run_demo(bench: Bench, on: Renderer, frames: int, **variables: str) -> Run:
    run = bench.run(on, [str(bench.options.stage / "bin/quince-demo"), f"--frames={frames}"]
                    + ["--off-screen"] * bench.options.off_screen, **variables)
    on.check(run.output.splitlines()[0])
    return run


def time_demo(bench: Bench, on: Renderer, name: str = "demo", **variables: str) -> Figures:
    frames = max(1, round(bench.options.seconds * DEMO_FRAMES_PER_S))
    last_line = run_demo(bench, on, frames, **variables).output.splitlines()[-1]
    return {name: float(last_line.split()[0])}


def time_glmark(bench: Bench, on: Renderer) -> Figures:
    scenes = [f":duration={bench.options.seconds}", *bench.options.scene]
    output = bench.run(on, ["glmark2-es2", *(f"--benchmark={scene}" for scene in scenes)]
                       + ["--off-screen"] * bench.options.off_screen).output
    on.check(output.partition("GL_RENDERER:")[2].strip().partition("\n")[0])

    rates = {}
    for scene, frame_ms, problem in GLMARK_SCENE.findall(output):
        if not frame_ms:
            raise ToolError(f"{scene} on {on.name}: {problem}")
        rates[scene] = 1000 / float(frame_ms)
    if not rates:
        raise ToolError("glmark2-es2 ran no scene")
    return rates


def glmark(bench: Bench) -> Table:
    rows = bench.against_peer(lambda on: time_glmark(bench, on))
    return Table(f"glmark2-es2 at 800x600: {RATES}", "Quince", "llvmpipe", rows, has_mean=True)


def demo(bench: Bench) -> Table:
    rows = bench.against_peer(lambda on: time_demo(bench, on))
    rows += bench.against_peer(lambda on: time_demo(
        bench, on, "demo, held to AVX2", QUINCE_DEBUG="avx2", LP_NATIVE_VECTOR_WIDTH="256"))
    return Table(f"The demo at 1280x720: {RATES}", "Quince", "llvmpipe", rows)


def threads(bench: Bench) -> Table:
    rows = bench.in_turn(lambda: time_demo(bench, bench.quince, QUINCE_THREADS="2"),
                         lambda: time_demo(bench, bench.quince, QUINCE_THREADS="1"))
    return Table(f"Threads: {RATES}", "two", "one", rows)
