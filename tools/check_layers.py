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
COMMANDS = {"isa", "uapi", "util", "driver/layout", "driver/device", "driver/commands"}
COMPILER = COMMANDS | {"mesa", "driver/compiler"}
ALLOWED: dict[str, set[str]] = {
    "base": set(),
    "uapi": set(),
    "isa": set(),
    "sim/simd": set(),
    "sim": {"isa"},
    "kernel": {"uapi", "sim"},
    "kernel/core": {"uapi"},
    "kernel/linux": {"uapi", "kernel/core", "kernel/qemu/link.h"},
    "driver/device": {"uapi", "util", "kernel/shim/shim.h"},
    "driver/layout": {"util"},
    "driver/commands": COMMANDS,
    "driver/compiler": {"isa", "util", "mesa", "driver/layout"},
    "driver/kernels": COMPILER,
    "driver/geometry": COMPILER | {"driver/kernels"},
    "driver/runtime": COMPILER | {"driver/kernels", "driver/geometry"},
    "driver/rays": COMPILER | {"driver/kernels", "driver/runtime"},
    "driver/gallium": COMPILER | {"gallium", "driver/kernels", "driver/geometry", "driver/runtime"},
    "driver/opencl": COMPILER | {"gallium", "driver/gallium", "driver/runtime"},
    "driver/vulkan": COMPILER | {"vulkan", "driver/geometry", "driver/rays", "driver/runtime"},
    "tools/compile": COMPILER | {"gallium", "driver/gallium/binding_layout.h", "tools/cli"},
    "tools/trace": COMMANDS | {"kernel/shim/shim.h", "kernel/shim/seam.h", "sim/abi.h",
                               "kernel/preload/preload.h"},
    "tools/check": COMMANDS | {"tools/trace", "sim/alter.h"},
    "tools/cli": COMMANDS | {"tools/trace", "tools/check", "sim/alter.h"},
}

INCLUDE = re.compile(r'\s*#\s*include\b\s*(?:"([^"]*)"|<([^>]*)>)?')
# Mesa's headers, in four classes: its helpers, what belongs to OpenGL, to Vulkan, and the rest.
UTIL = re.compile(r"util/")
GALLIUM = re.compile(r"(gallium|pipe|frontend|main|program|rusticl|tgsi)([-/_.]|$)")
GALLIUM_HELPERS = "subprojects/mesa/src/gallium/auxiliary"  # It has a util/ of its own.
VULKAN = re.compile(r"(vk|wsi|qn_vk|vulkan)[/_]")
MESA = re.compile(r"(nir|glsl|mesa|compiler)([/_.]|$)")


def layer_of(path: Path, src: Path) -> str:
    name = path.relative_to(src).as_posix()
    return max((layer for layer in ALLOWED if name.startswith(layer + "/")), key=len, default="")


def owner(header: str, quoted: bool, source: Path, src: Path) -> str | None:
    """The header's path under src/, 'hw', a class of Mesa's, or None for one of the system's."""
    for folder in (source.parent, src, src.parent):
        path = Path(os.path.normpath(folder / header))
        if path.is_file():
            return Path(os.path.relpath(path, src)).as_posix()
    if header.startswith("hw/"):
        return "hw"
    if GALLIUM.match(header) or (src.parent / GALLIUM_HELPERS / header).is_file():
        return "gallium"
    if VULKAN.match(header):
        return "vulkan"
    if UTIL.match(header):
        return "util"
    return "mesa" if quoted or MESA.match(header) else None


def violations(source: Path, src: Path) -> Iterator[str]:
    layer = layer_of(source, src)
    if not layer:
        yield f"{source}: its folder is not a known layer"
        return
    allowed = ALLOWED[layer] | EVERYONE | {layer}

    for number, line in enumerate(source.read_text(errors="replace").splitlines(), 1):
        match = INCLUDE.match(line)
        if not match:
            continue
        header = match[1] or match[2]
        found = owner(header, bool(match[1]), source, src) if header else "a macro"
        if found and not any(f"{found}/".startswith(f"{place}/") for place in allowed):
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
