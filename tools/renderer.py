"""The two renderers that the tools start programs on, and the proof that a program got one."""

import argparse
import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# What the driver or the simulator writes when work is lost.
REPORT = re.compile(r"quince: (the simulator stopped|the kernel refused|cannot).*")


class ToolError(Exception):
    """Stops a tool with a message for its user."""


@dataclass(frozen=True)
class Renderer:
    name: str  # how GL_RENDERER starts
    launcher: tuple[str, ...]
    tree: Path

    def check(self, gl_renderer: str) -> None:
        if not gl_renderer.startswith(self.name):
            raise ToolError(f"the renderer is {gl_renderer!r}, not {self.name}")

    def fingerprint(self) -> str:
        """Changes with the build, and with the variables that change how it works."""
        digest = hashlib.sha256()
        for path in sorted(self.tree.rglob("*.so*")):
            digest.update(path.read_bytes())
        for variable in ("QUINCE_DEBUG", "QUINCE_DEVICE", "QUINCE_THREADS"):
            digest.update(f"{variable}={os.environ.get(variable, '')}\n".encode())
        return digest.hexdigest()[:12]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stage", type=Path, default=ROOT / "build/stage",
                        help="the installed tree of Quince (default: build/stage)")


def quince(stage: Path) -> Renderer:
    program = stage.resolve() / "bin/quince"
    if not program.exists():
        raise ToolError(f"{program} is missing: run make")
    return Renderer("Quince", (str(program), "run", "--"), stage)


def llvmpipe() -> Renderer:
    tree = ROOT / "build/deps/llvmpipe"
    if not (tree / "run").exists():
        raise ToolError("llvmpipe is missing: run tools/setup/peer")
    return Renderer("llvmpipe", (str(tree / "run"),), tree)
