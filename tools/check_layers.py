#!/usr/bin/env python3
"""Fails if a layer of src/ includes one that it must not know. Every build runs it.

The rule that matters most: the simulator sees only what silicon sees, so nothing of NIR, Gallium,
the compiler or the driver may reach it.
"""

import argparse
import os
import re
import sys
from pathlib import Path
from typing import Iterator

EVERYONE = {"base", "hw"}
DRIVER_CORE = {"isa", "uapi", "layout", "device", "commands"}
ALLOWED: dict[str, set[str]] = {
    "base": set(),
    "uapi": set(),
    "isa": set(),
    "sim": {"isa"},
    "kernel": {"uapi", "sim"},
    "kernel/core": {"uapi"},
    "kernel/linux": {"uapi"},
    "device": {"uapi", "kernel/shim/shim.h"},
    "layout": set(),
    "commands": DRIVER_CORE,
    "compiler": {"isa", "layout", "mesa"},
    "compiler/tool": DRIVER_CORE | {"cli", "mesa"},
    "geometry": {"device", "compiler", "mesa"},
    "gallium": DRIVER_CORE | {"compiler", "geometry", "mesa"},
    "trace": DRIVER_CORE | {"kernel/shim/shim.h", "kernel/shim/seam.h", "sim/abi.h",
                            "kernel/preload/preload.h"},
    "check": DRIVER_CORE | {"trace", "sim/alter.h"},
    "cli": DRIVER_CORE | {"trace", "check", "sim/alter.h"},
}

INCLUDE = re.compile(r'\s*#\s*include\b\s*(?:"([^"]*)"|<([^>]*)>)?')
MESA = re.compile(r"(nir|glsl|gallium|pipe|mesa|main|tgsi|util|compiler)([/_.]|$)")


def layer_of(path: Path, src: Path) -> str:
    name = path.relative_to(src).as_posix()
    return max((layer for layer in ALLOWED if name.startswith(layer + "/")), key=len, default="")


def owner(header: str, quoted: bool, source: Path, src: Path) -> str | None:
    """The header's path under src/, 'hw', 'mesa', or None for one of the system's."""
    for folder in (source.parent, src, src.parent):
        path = Path(os.path.normpath(folder / header))
        if path.is_file():
            return Path(os.path.relpath(path, src)).as_posix()
    if header.startswith("hw/"):
        return "hw"
    return "mesa" if quoted or MESA.match(header) else None


def violations(source: Path, src: Path) -> Iterator[str]:
    layer = layer_of(source, src)
    if not layer:
        yield f"{source}: its folder is not a known layer"
        return
    allowed = ALLOWED[layer] | EVERYONE | {layer.split("/")[0]}

    for number, line in enumerate(source.read_text(errors="replace").splitlines(), 1):
        match = INCLUDE.match(line)
        if not match:
            continue
        header = match[1] or match[2]
        found = owner(header, bool(match[1]), source, src) if header else "a macro"
        if found and found not in allowed and found.split("/")[0] not in allowed:
            yield f"{source}:{number}: src/{layer} must not include {header or found}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("src", type=Path)
    parser.add_argument("--stamp", type=Path, help="written on success, with a .d file beside it")
    args = parser.parse_args()

    src = args.src.resolve()
    paths = sorted(src.rglob("*"))
    sources = [path for path in paths if path.suffix in (".c", ".h", ".inc")]
    errors = [error for source in sources for error in violations(source, src)]
    if errors:
        print("\n".join(errors), file=sys.stderr)
        return 1

    if args.stamp:
        watched = sources + [path for path in paths if path.is_dir()]
        names = " ".join(str(path).replace(" ", "\\ ") for path in watched)
        args.stamp.with_suffix(".d").write_text(f"{args.stamp}: {names}\n")
        args.stamp.touch()
    return 0


if __name__ == "__main__":
    sys.exit(main())
