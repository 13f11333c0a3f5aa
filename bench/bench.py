"""Runs the demo and glmark2-es2 on Quince and on llvmpipe in turn, and prints each ratio."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
from collections import defaultdict

from tools import renderer
from tools.renderer import Renderer, ToolError
from tools.xvfb import xvfb

DEMO_FRAMES_PER_S = 30  # of --seconds
GLMARK_SCENE = re.compile(r"^(\[\w+\] .*?): (?:FPS: \d+ FrameTime: ([\d.]+) ms|(.*))$", re.M)

Rates = dict[str, float]  # frames per second, by scene


def run(on: Renderer, command: list[str], display: str) -> str:
    result = subprocess.run([*on.launcher, *command], env=dict(os.environ, DISPLAY=display),
                            capture_output=True, text=True, check=False)
    if result.returncode or renderer.REPORT.search(result.stderr):
        raise ToolError(f"{command[0]} failed on {on.name}:\n{result.stderr[-2000:]}")
    return result.stdout


def time_demo(on: Renderer, args: argparse.Namespace, display: str) -> Rates:
    frames = max(1, round(args.seconds * DEMO_FRAMES_PER_S))
    output = run(on, [str(args.stage / "bin/quince-demo"), f"--frames={frames}"]
                 + ["--off-screen"] * args.off_screen, display)
    on.check(output.splitlines()[0])
    return {"demo": float(output.splitlines()[-1].split()[0])}


def time_glmark(on: Renderer, args: argparse.Namespace, display: str) -> Rates:
    scenes = [f":duration={args.seconds}"] + [name for name in args.scenes if name != "demo"]
    output = run(on, ["glmark2-es2", *(f"--benchmark={scene}" for scene in scenes)]
                 + ["--off-screen"] * args.off_screen, display)
    on.check(output.partition("GL_RENDERER:")[2].strip().partition("\n")[0])

    rates = {}
    for scene, frame_ms, problem in GLMARK_SCENE.findall(output):
        if not frame_ms:
            raise ToolError(f"{scene} on {on.name}: {problem}")
        rates[scene] = 1000 / float(frame_ms)
    if not rates:
        raise ToolError("glmark2-es2 ran no scene")
    return rates


def measure(args: argparse.Namespace) -> dict[str, dict[str, float]]:
    renderers = [renderer.quince(args.stage), renderer.llvmpipe()]
    programs = [time_demo] * (not args.scenes or "demo" in args.scenes)
    programs += [time_glmark] * (args.scenes != ["demo"])

    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with xvfb() as display:
        for turn in range(args.runs):
            for program in programs:
                for on in renderers:
                    print(f"run {turn + 1} of {args.runs}: {program.__name__[5:]} on {on.name}",
                          file=sys.stderr)
                    for scene, rate in program(on, args, display).items():
                        samples[scene][on.name.lower()].append(rate)

    table = {scene: {name: statistics.median(rates) for name, rates in row.items()}
             for scene, row in samples.items()}
    for row in table.values():
        row["ratio"] = row["quince"] / row["llvmpipe"]
    return table


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    renderer.add_options(parser)
    parser.add_argument("scenes", nargs="*",
                        help="'demo', or a glmark2 benchmark such as bump:bump-render=normals "
                             "(default: the demo and glmark2's default scenes)")
    parser.add_argument("--seconds", type=float, default=2, help="for each scene (default: 2)")
    parser.add_argument("--runs", type=int, default=1, help="take the median of this many")
    parser.add_argument("--off-screen", action="store_true", help="draw into no window")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.runs < 1 or not args.seconds > 0:
        parser.error("--runs and --seconds must be above 0")

    try:
        table = measure(args)
    except ToolError as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1

    mean = statistics.geometric_mean(row["ratio"] for row in table.values())
    if args.json:
        print(json.dumps({"scenes": table, "geometric_mean": mean}, indent=2))
        return 0
    print(f"{'Quince':>9} {'llvmpipe':>9} {'ratio':>6}  scene (frames per second)")
    for scene, row in table.items():
        print(f"{row['quince']:9.1f} {row['llvmpipe']:9.1f} {row['ratio']:6.2f}  {scene}")
    print(f"{mean:26.2f}  geometric mean")
    return 0


if __name__ == "__main__":
    sys.exit(main())
