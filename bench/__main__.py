"""Measures Quince and a peer in turn, and prints the ratios."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any, Callable

from bench import (cold, compiler, draws, frames, game, kernels, opencl_set, programs, ray_set,
                   scaling, states, wide_set)
from bench.measure import Bench, Table
from tools import renderer
from tools.renderer import ToolError
from tools.xvfb import xvfb

BENCHMARKS: dict[str, Callable[[Bench], Table]] = {
    "wide": wide_set.opengl,
    "wide-avx2": wide_set.opengl_on_avx2,
    "wide-vulkan": wide_set.vulkan,
    "wide-growth": wide_set.growth,
    "opencl": opencl_set.against_rusticl,
    "opencl-pocl": opencl_set.against_pocl,
    "matrix": wide_set.matrix_unit,
    "rays": ray_set.rays,
    "programs": programs.programs,
    "vkmark": programs.vkmark,
    "demo": frames.demo,
    "glmark2": frames.glmark,
    "compute": kernels.compute,
    "geometry": kernels.geometry,
    "minetest": game.minetest,
    "threads": frames.threads,
    "start": cold.start,
    "scaling": scaling.scaling,
    "draws": draws.cost,
    "vulkan-draws": wide_set.vulkan_draw_cost,
    "states": states.first_draws,
    "deqp": cold.deqp,
    "vulkan-deqp": cold.vulkan_deqp,
    "code-size": compiler.code_size,
    "compile-time": compiler.compile_time,
    "compile-scaling": compiler.compile_scaling,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    renderer.add_options(parser)
    add = parser.add_argument
    add("names", nargs="*", type=str.lower,
        help=f"any of {', '.join(BENCHMARKS)} (default: all that have what they need)")
    add("--scene", action="append", default=[],
        help="a glmark2 benchmark such as bump:bump-render=normals, in place of the default ones")
    add("--match", default="",
        help="only the wide workloads and programs whose names hold this expression")
    add("--lavapipe", type=Path, metavar="MANIFEST", help="another lavapipe than Debian's")
    add("--pocl", type=Path, metavar="LIBRARY", help="another PoCL than the system's")
    add("--seconds", type=float, default=1, help="for each scene (default: 1)")
    add("--runs", type=int, default=3, help="take the median of this many (default: 3)")
    add("--off-screen", action="store_true", help="draw into no window")
    add("--cts", type=Path, help="the folder where the Khronos suite was built")
    add("--vulkan-cts", type=Path, help="the same for the Vulkan suite")
    add("--json", action="store_true")

    options = parser.parse_args()
    if options.runs < 1 or not options.seconds > 0:
        parser.error("--runs and --seconds must be above 0")
    for name in options.names:
        if name not in BENCHMARKS:
            parser.error(f"there is no benchmark '{name}'")
    has_opencl = opencl_set.program(options.stage).exists()
    inputs = {"opencl": has_opencl, "opencl-pocl": has_opencl, "deqp": options.cts,
              "vulkan-deqp": options.vulkan_cts, "code-size": compiler.apple_sizes_path()}
    options.names = options.names or [name for name in BENCHMARKS if inputs.get(name, True)]
    return options


def print_table(table: Table) -> None:
    print(f"{table.title}\n{table.ours:>10} {table.theirs:>10} {'ratio':>6}")
    for row in table.rows:
        print(f"{row.ours:10.1f} {row.theirs:10.1f} {row.ratio:6.2f}  {row.name}")
    print(f"{table.mean:28.2f}  geometric mean\n" if table.mean else "", flush=True)


def as_json(table: Table) -> dict[str, Any]:
    return {"title": table.title, "ours": table.ours, "theirs": table.theirs,
            "rows": [asdict(row) | {"ratio": row.ratio} for row in table.rows],
            "geometric_mean": table.mean}


def main() -> int:
    options = parse_arguments()
    tables = {}
    try:
        with xvfb() as display:
            bench = Bench(options, renderer.quince(options.stage), renderer.llvmpipe(), display)
            for name in options.names:
                print(f"Measuring {name}...", file=sys.stderr)
                tables[name] = BENCHMARKS[name](bench)
                if not options.json:
                    print_table(tables[name])
    except (ToolError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1

    if options.json:
        print(json.dumps({name: as_json(table) for name, table in tables.items()}, indent=2))
    return 0


if __name__ == "__main__":
    sys.exit(main())
