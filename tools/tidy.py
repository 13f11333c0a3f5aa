#!/usr/bin/env python3
"""Runs clang-tidy on C files in parallel, once each, with the flags of a Meson build."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Mesa's generator declares Vulkan's entry points, with the registry's names for their parameters.
FOR_VULKAN = "--checks=-readability-inconsistent-declaration-parameter-name"


def load_commands(objects: Path) -> dict[Path, dict[str, str]]:
    """One command for each source, by its real path: part of the tree is built through links."""
    commands: dict[Path, dict[str, str]] = {}
    for entry in json.loads((objects / "compile_commands.json").read_text()):
        commands.setdefault(Path(entry["directory"], entry["file"]).resolve(), entry)
    return commands


def tidy(entry: dict[str, str], database: str) -> bool:
    exceptions = [FOR_VULKAN] if "/quince/vulkan/" in entry["file"] else []
    result = subprocess.run(
        ["clang-tidy-19", "--quiet", "--config-file=.clang-tidy", "-p", database, *exceptions,
         "--extra-arg=-Wno-everything", os.path.join(entry["directory"], entry["file"])],
        capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", type=Path, help="the build folder")
    parser.add_argument("files", type=Path, nargs="+")
    args = parser.parse_args()

    commands = load_commands(args.objects)
    entries = [commands[path.resolve()] for path in args.files if path.resolve() in commands]
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(entries))
        results = list(pool.map(lambda entry: tidy(entry, database), entries))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
