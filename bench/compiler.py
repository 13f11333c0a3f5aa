"""The shader compiler: the size of its code, and the time that it takes."""

import csv
import json
import os
import statistics
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import Any, Sequence

from bench.measure import Bench, Row, Table
from tools import renderer
from tools.renderer import ROOT, ToolError

CORPUS = ROOT / "tests/shaders"
EXTENSIONS = {"vertex": "vert", "fragment": "frag", "compute": "comp"}
HEADER = "#version 310 es\nprecision highp float;\n"
PROLOGUES = {
    "compute": "uint i = gl_GlobalInvocationID.x, lid = gl_LocalInvocationID.x;",
    "vertex": "vec2 p = vec2((gl_VertexID << 1) & 2, gl_VertexID & 2);"
              "gl_Position = vec4(2.0 * p - 1.0, 0.0, 1.0);",
    "fragment": "",
}
SHORT_STEPS = 40


def compile_files(stage: Path, paths: Sequence[Path], *options: str) -> list[dict[str, Any]]:
    """The reports of `quince compile`, in the order of the files."""
    command = [renderer.quince(stage).launcher[0], "compile", "--json", *options, *map(str, paths)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise ToolError(f"quince compile failed:\n{result.stderr[-2000:]}")
    return [json.loads(line) for line in result.stdout.splitlines()]


def corpus() -> list[Path]:
    return sorted(path for end in EXTENSIONS.values() for path in CORPUS.glob(f"*.{end}"))


def apple_sizes_path() -> Path | None:
    vectors = os.environ.get("QUINCE_VECTORS")
    return Path(vectors) / "apple-code-size.tsv" if vectors else None


def small_shader(stage: str, entry: dict[str, Any]) -> str:
    text = HEADER + entry.get("globals", "")
    if stage == "fragment":
        text += "out vec4 colour;"
    if stage == "compute":
        text += f"layout(local_size_x = {entry.get('size', 64)}) in;"
        for binding, array in enumerate(entry["buffers"].split(",")):
            text += f"layout(std430, binding = {binding}) buffer B{binding} {{ {array}[]; }};"
    return f"{text}\nvoid main() {{ {PROLOGUES[stage]} {entry['main']} }}\n"


def code_size(bench: Bench) -> Table:
    sizes_path = apple_sizes_path()
    if not sizes_path:
        raise ToolError("QUINCE_VECTORS must name the folder that holds apple-code-size.tsv")
    shaders = tomllib.loads((ROOT / "bench/code_size.toml").read_text())
    left_out = {name for names in shaders["left_out"].values() for name in names}
    rows = []
    with sizes_path.open(newline="") as sizes, tempfile.TemporaryDirectory() as folder:
        for apple in csv.DictReader(sizes, delimiter="\t"):
            name, stage = apple["name"], apple["stage"]
            if name in left_out:
                continue
            if name not in shaders[stage]:
                raise ToolError(f"bench/code_size.toml neither has nor leaves out {name}")
            path = Path(folder, f"{name}.{EXTENSIONS[stage]}")
            path.write_text(small_shader(stage, shaders[stage][name]))
            report, = compile_files(bench.options.stage, [path],
                                    *shaders[stage][name].get("options", []))
            rows.append(Row(name, report["statistics"]["bytes"], int(apple["bytes"])))
    return Table("Bytes of code (lower is better)", "Quince", "Apple", rows, has_mean=True)


def median_times(bench: Bench, paths: list[Path]) -> list[dict[str, float]]:
    """Milliseconds for each file. A first round, in which Mesa sets itself up, does not count."""
    reports = compile_files(bench.options.stage, paths * (bench.options.runs + 1), "--time")
    return [{part: statistics.median(report["milliseconds"][part]
                                     for report in reports[len(paths) + i::len(paths)])
             for part in ("glsl", "quince")} for i in range(len(paths))]


def compile_time(bench: Bench) -> Table:
    paths = corpus()
    rows = [Row(path.name, times["quince"], times["glsl"])
            for path, times in zip(paths, median_times(bench, paths))]
    return Table("CPU milliseconds from NIR to bytes, and for Mesa's GLSL compile and link "
                 "(lower is better)", "Quince", "Mesa", rows, has_mean=True)


def long_shader(step: str, count: int) -> str:
    steps = "\n".join(step.replace("N", str(n)) for n in range(count))
    return (f"{HEADER}uniform sampler2D t; uniform vec4 u[16]; in vec4 v; out vec4 c;\n"
            f"void main() {{ c = v;\n{steps} }}\n")


def compile_scaling(bench: Bench) -> Table:
    steps = {
        "arithmetic": "c = fract(c.yzwx * u[N % 16] + N.5);",
        "samples": "c += texture(t, v.xy + N.5) * u[N % 16];",
        "branches": "if (c.x > N.5) c = textureLod(t, c.yz, 0.0);",
        "loops": "while (c.x > N.5) c = c.yzwx * u[N % 16];",
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "short.frag"), Path(folder, "long.frag")]
        for name, step in steps.items():
            for path, count in zip(paths, (SHORT_STEPS, 10 * SHORT_STEPS)):
                path.write_text(long_shader(step, count))
            short, long = median_times(bench, paths)
            rows.append(Row(name, long["quince"], short["quince"]))
    return Table("CPU milliseconds from NIR to bytes at ten times the length (10 is linear)",
                 "long", "short", rows)
