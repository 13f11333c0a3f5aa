"""The wide set: many ordinary workloads through OpenGL and Vulkan, each against its peer."""

import math
import re
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.measure import Bench, Figures, Row, Table, Unsupported
from tools import renderer
from tools.renderer import Renderer, ToolError

FOLDER = Path(__file__).parent / "wide"
CHOICES = {"shape": ["flat", "array", "volume", "cube"],
           "filter": ["nearest", "bilinear", "trilinear"],
           "wrap": ["repeat", "clamp", "mirror", "border"]}
ACTIONS = ["upload", "copy", "mipmaps", "dispatch", "draw", "read"]
SAMPLERS = {"flat": "2D", "array": "2DArray", "volume": "3D", "cube": "Cube"}
NOT_FOR_THE_PROGRAM = ("apis", "vertex", "fragment", "compute", "threads", "shared")
TOLERANCE = 0.03  # between the two renderers' means
HELD_TO_AVX2 = {"QUINCE_DEBUG": "avx2", "LP_NATIVE_VECTOR_WIDTH": "256"}

Workload = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    steps_per_s: float
    cpu_s: float  # of the application's thread, for one step
    means: tuple[float, ...]
    peak_MiB: float


def read_workloads(file: str = "workloads.toml") -> dict[str, Workload]:
    defaults = tomllib.loads((FOLDER / "workloads.toml").read_text())["defaults"]
    given = tomllib.loads((FOLDER / file).read_text())
    given.pop("defaults", None)
    return {name: defaults | ({"actions": ["dispatch"]} if "compute" in own else {}) | own
            for name, own in given.items()}


def shader_text(work: Workload, stage: int, body: str) -> str:
    names = {"STAGE": stage, "TEXTURES": work["textures"], "TARGETS": work["targets"],
             "SAMPLER": "sampler" + SAMPLERS[work["shape"]] + "Shadow" * work["compares"],
             "IMAGE_FORMAT": work["target_format"], "THREADS": work["threads"]}
    shared = f"shared {work['shared']};" if work["shared"] else ""
    return "\n".join(["#version 450", *(f"#define {name} {value}" for name, value in names.items()),
                      (FOLDER / "prelude.glsl").read_text(), shared, "void main() {", body, "}"])


def write_shaders(work: Workload, api: str, folder: Path) -> None:
    bodies = {"comp": (2, work["compute"])} if "dispatch" in work["actions"] else {
        "vert": (0, "uv = place; instance = gl_InstanceID; normal = vec3(place, 1);"
                    "gl_Position = vec4(2 * place - 1, 0.5, 1);" + work["vertex"]),
        "frag": (1, "colour = vec4(0);" + work["fragment"])}
    for suffix, (stage, body) in bodies.items():
        path = folder / f"shader.{suffix}"
        path.write_text(shader_text(work, stage, body))
        if api == "vulkan":
            made = subprocess.run([*renderer.vulkan_loader(), "glslangValidator", "--target-env",
                                   "vulkan1.2", "-o", f"{path}.spv", path],
                                  capture_output=True, text=True)
            if made.returncode:
                raise ToolError(made.stdout)


def settings(work: Workload) -> list[str]:
    values = {name: value for name, value in work.items() if name not in NOT_FOR_THE_PROGRAM}
    values |= {name: choices.index(work[name]) for name, choices in CHOICES.items()}
    values["actions"] = sum(1 << ACTIONS.index(action) for action in work["actions"])
    values["levels"] = work["size"].bit_length() if work["filter"] == "trilinear" else 1
    values["layers"] = 6 if work["shape"] == "cube" else work["layers"]
    return [word for name, value in values.items()
            for word in (name, value if isinstance(value, str) else str(int(value)))]


def run(bench: Bench, on: Renderer, api: str, work: Workload, **variables: str) -> Outcome:
    program = bench.options.stage / "libexec/quince/quince-wide"
    with tempfile.TemporaryDirectory() as folder:
        write_shaders(work, api, Path(folder))
        command = [str(program), str(bench.options.seconds), api, folder, *settings(work)]
        done = bench.run(on, command, **variables)
    name, figures = done.output.splitlines()
    on.check(name)
    rate, cpu_s, *means = map(float, figures.split())
    return Outcome(rate, cpu_s, tuple(means), done.peak_MiB)


def check_means(name: str, ours: tuple[float, ...], theirs: tuple[float, ...]) -> None:
    if not all(math.isclose(a, b, rel_tol=TOLERANCE) for a, b in zip(ours, theirs)):
        raise ToolError(f"'{name}' gives the means {ours}, and the peer {theirs}")


def compare(bench: Bench, peer: Renderer, api: str, name: str, work: Workload,
            variables: dict[str, str]) -> list[Row]:
    """Gives no row if the peer lacks what the workload needs."""
    means: list[tuple[float, ...]] = []

    def measure(on: Renderer) -> Figures:
        outcome = run(bench, on, api, work, **variables)
        means.append(outcome.means)
        return {name: outcome.steps_per_s}

    try:
        rows = bench.in_turn(lambda: measure(bench.quince), lambda: measure(peer))
    except Unsupported as refusal:
        if not means:
            raise
        print(f"Leaving out '{name}': {refusal}", file=sys.stderr)
        return []
    check_means(name, means[0], means[1])
    return rows


def chosen_workloads(bench: Bench, api: str) -> dict[str, Workload]:
    chosen = {name: work for name, work in read_workloads().items()
              if api in work["apis"] and re.search(bench.options.match, name, re.I)}
    if not chosen:
        raise ToolError(f"no workload matches '{bench.options.match}'")
    return chosen


def table(bench: Bench, api: str, title: str, variables: dict[str, str]) -> Table:
    peer = bench.peer if api == "gl" else bench.vulkan_peer()
    rows = [row for name, work in chosen_workloads(bench, api).items()
            for row in compare(bench, peer, api, name, work, variables)]
    return Table(f"The wide set, {title}: steps per second; higher is better", "Quince",
                 "llvmpipe" if api == "gl" else "lavapipe",
                 sorted(rows, key=lambda row: row.ratio), has_mean=True)


def opengl(bench: Bench) -> Table:
    return table(bench, "gl", "through OpenGL", {})


def opengl_on_avx2(bench: Bench) -> Table:
    return table(bench, "gl", "through OpenGL, with both held to AVX2", HELD_TO_AVX2)


def vulkan(bench: Bench) -> Table:
    return table(bench, "vulkan", "through Vulkan", {})


def vulkan_draw_cost(bench: Bench) -> Table:
    work = read_workloads()["Many small draws"]

    def measure(api: str) -> Figures:
        return {"a draw with new uniforms":
                1e9 * run(bench, bench.quince, api, work).cpu_s / work["draws"]}

    return Table("CPU time to record and submit a draw, in ns (lower is better)", "Vulkan",
                 "OpenGL", bench.in_turn(lambda: measure("vulkan"), lambda: measure("gl")))


def matrix_unit(bench: Bench) -> Table:
    ways, means = read_workloads("products.toml"), {}

    def measure(way: str) -> Figures:
        outcome = run(bench, bench.quince, "vulkan", ways[way])
        means[way] = outcome.means
        return {"512 x 512 matrices of FP32": outcome.steps_per_s}

    rows = bench.in_turn(lambda: measure("unit"), lambda: measure("plain"))
    check_means("the product", means["unit"], means["plain"])
    return Table("Products per second on Quince; higher is better", "unit", "without", rows)


def tenfold(work: Workload) -> tuple[Workload, Workload]:
    """Gives a smaller and a larger workload, which differ in what there is most of."""
    for count in ("draws", "passes", "dispatches", "instances"):
        if work[count] > 1:
            return work, work | {count: 10 * work[count]}
    if work["compute"]:  # Its buffers have no room for more.
        return work | {"groups": work["groups"] // 10}, work | {"groups": work["groups"] // 10 * 10}
    sides = (["cells"] if work["cells"] > 1 else
             ["width", "height"] if "draw" in work["actions"] else ["size"])
    return work, work | {side: round(work[side] * math.sqrt(10) / 4) * 4 for side in sides}


def growth(bench: Bench) -> Table:
    def measure(name: str, work: Workload) -> Figures:
        outcome = run(bench, bench.quince, "gl", work)
        return {f"{name}: ms": 1000 / outcome.steps_per_s, f"{name}: peak MiB": outcome.peak_MiB}

    rows = []
    for name, work in chosen_workloads(bench, "gl").items():
        small, large = tenfold(work)
        rows += bench.in_turn(lambda: measure(name, large), lambda: measure(name, small))
    return Table("The wide set at ten times the size (10 is linear)", "large", "small",
                 sorted(rows, key=lambda row: -row.ratio))
