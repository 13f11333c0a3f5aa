"""The renderers that the tools start programs on, and the proof that a program got one."""

import argparse
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD_TOOLS = ROOT / "build/deps/tools/usr/bin"
VULKAN = ROOT / "build/deps/vulkan"


class ToolError(Exception):
    """Stops a tool with a message for its user."""


@dataclass(frozen=True)
class Losses:
    """What `quince run --reports` has collected from a program and its descendants."""
    counts: dict[str, int]  # by kind; empty if nothing was lost
    messages: list[str]     # of the first reports

    def __bool__(self) -> bool:
        return bool(self.counts)

    def __str__(self) -> str:
        return self.messages[0] if self.messages else ", ".join(self.counts)


def read_losses(path: Path) -> Losses:
    document = json.loads(path.read_text())
    return Losses(document["counts"], [report["message"] for report in document["reports"]])


@dataclass(frozen=True)
class Renderer:
    name: str  # how GL_RENDERER, or the Vulkan device's name, starts
    launcher: tuple[str, ...]  # Quince's exits with 1 if work was lost
    tree: Path  # the folder or file that tells one build from another
    has_reports: bool = False

    def reporting_launcher(self, reports: Path) -> tuple[str, ...]:
        """Leaves the status to the program, and the verdict to losses()."""
        if not self.has_reports:
            return self.launcher
        return (*self.launcher[:-1], "--keep-status", f"--reports={reports}", "--")

    def losses(self, reports: Path) -> Losses:
        if not self.has_reports:
            return Losses({}, [])
        if not reports.exists():
            return Losses({"unknown": 1}, ["quince ended without writing its reports"])
        return read_losses(reports)

    def check(self, reported: str) -> None:
        if not reported.startswith(self.name):
            raise ToolError(f"the renderer is {reported!r}, not {self.name}")

    def fingerprint(self) -> str:
        """Changes with the build, and with the variables that change how it works."""
        digest = hashlib.sha256()
        for path in sorted(self.tree.rglob("*.so*")) if self.tree.is_dir() else [self.tree]:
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
    return Renderer("Quince", (str(program), "run", "--"), stage, has_reports=True)


def llvmpipe() -> Renderer:
    tree = ROOT / "build/deps/llvmpipe"
    if not (tree / "run").exists():
        raise ToolError("llvmpipe is missing: run tools/setup/peer")
    return Renderer("llvmpipe", (str(tree / "run"),), tree)


def opencl_launcher(library: Path | str) -> tuple[str, ...]:
    """Starts a program with that OpenCL driver alone."""
    return ("env", f"OCL_ICD_VENDORS={library}", f"OCL_ICD_FILENAMES={library}")


def rusticl() -> Renderer:
    tree = ROOT / "build/deps/rusticl"
    if not (tree / "start").exists():
        raise ToolError("Rusticl on llvmpipe is missing: run tools/setup/opencl-peer")
    return Renderer("llvmpipe", (*opencl_launcher("libRusticlOpenCL.so.1"),
                                 "RUSTICL_ENABLE=llvmpipe", str(tree / "start")), tree / "start")


def lavapipe(manifest: Path | None = None) -> Renderer:
    """Debian's needs vulkan_loader() after its launcher."""
    manifest = (manifest or VULKAN / "lavapipe.json").absolute()
    if not manifest.exists():
        raise ToolError(f"{manifest} is missing: tools/setup/vulkan unpacks Debian's lavapipe")
    return Renderer("llvmpipe", ("env", "-u", "VK_ADD_DRIVER_FILES", f"VK_DRIVER_FILES={manifest}"),
                    manifest)


def vulkan_loader() -> tuple[str, ...]:
    """What starts a program with the loader and layer that tools/setup/vulkan unpacked, if any."""
    return (str(VULKAN / "run"),) if (VULKAN / "run").exists() else ()
