"""Compiles a corpus of shaders with two builds of Quince, and shows what changed."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from bench.compiler import compile_files, corpus
from tools import renderer
from tools.renderer import ToolError

Statistics = dict[str, dict[str, int]]  # by file, then by measure


def gather(stage: Path, paths: list[Path]) -> Statistics:
    return {str(path): report["statistics"]
            for path, report in zip(paths, compile_files(stage, paths))}


def compare(before: Statistics, after: Statistics) -> dict[str, dict[str, Any]]:
    """For each measure that both builds report: the totals, and the files that differ."""
    first = next(iter(before))
    return {
        measure: {
            "before": sum(row[measure] for row in before.values()),
            "after": sum(row[measure] for row in after.values()),
            "changes": {name: [row[measure], after[name][measure]]
                        for name, row in before.items() if row[measure] != after[name][measure]},
        } for measure in before[first] if measure in after[first]}


def print_comparison(comparison: dict[str, dict[str, Any]]) -> None:
    for measure, totals in comparison.items():
        changes = totals["changes"]
        helped = sum(new < old for old, new in changes.values())
        percent = f" ({totals['after'] / totals['before'] - 1:+.1%})" if totals["before"] else ""
        print(f"{measure}: {totals['before']} -> {totals['after']}{percent}, "
              f"{helped} helped, {len(changes) - helped} hurt")
        for name, (old, new) in changes.items():
            if new > old:
                print(f"    {old} -> {new}  {name}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.shader_statistics", description=__doc__)
    renderer.add_options(parser)
    parser.add_argument("before", type=Path, help="the installed tree of the earlier build")
    parser.add_argument("files", type=Path, nargs="*", help="GLSL shaders (default: tests/shaders)")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    paths = options.files or corpus()
    try:
        comparison = compare(gather(options.before, paths), gather(options.stage, paths))
    except (ToolError, OSError) as error:
        print(f"shader_statistics: {error}", file=sys.stderr)
        return 2
    if options.json:
        print(json.dumps(comparison, indent=2))
    else:
        print_comparison(comparison)
    return 0


if __name__ == "__main__":
    sys.exit(main())
