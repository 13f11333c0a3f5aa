"""Real programs that lean on the GPU: Blender's Eevee, VTK, mpv, Godot and vkmark."""

import math
import re
import tempfile
from pathlib import Path
from typing import Callable

from bench.measure import Bench, Figures, Table
from tools.apps import vulkan_programs
from tools.apps.programs import Tree
from tools.apps.vulkan_programs import SID, TRIXIE
from tools.renderer import Renderer, ToolError

STUDIO = Tree("studio", "trixie", ("blender", "python3-vtk9", "python3-numpy"))
SCENES = Path(__file__).parent / "scenes"
RATES = "frames per second; higher is better"


def found(pattern: str, output: str) -> str:
    match = re.search(pattern, output)
    if not match:
        raise ToolError(f"there is no '{pattern}' in:\n{output[-2000:]}")
    return match[1].strip()


def frames(bench: Bench, for_each_second: int) -> int:
    return math.ceil(float(bench.options.seconds) * for_each_second)


def run_in_studio(bench: Bench, on: Renderer, *command: str | Path) -> float:
    usr = STUDIO.folder / "usr"
    output = bench.run(on, [str(word) for word in (STUDIO.folder / "start", *command)],
                       PYTHONHOME=str(usr), PYTHONDONTWRITEBYTECODE="1",
                       BLENDER_SYSTEM_RESOURCES=str(usr / "share/blender")).output
    on.check(found(r"renderer:(.*)", output))
    return float(found(r"rate:(.*)", output))


def eevee(bench: Bench, on: Renderer) -> float:
    return run_in_studio(bench, on, "blender", "--background", "--factory-startup",
                         "--python-use-system-env", "--python", SCENES / "eevee.py", "--",
                         bench.options.stage.parent / f"eevee-{on.name}.png", str(frames(bench, 1)))


def volume(bench: Bench, on: Renderer) -> float:
    return run_in_studio(bench, on, "python3", SCENES / "volume.py", str(frames(bench, 5)))


def mpv(bench: Bench, on: Renderer) -> float:
    def play(count: int) -> float:
        run = bench.run(on, [*vulkan_programs.mpv_command("1280x720"), "--untimed",
                             "--vulkan-swap-mode=immediate", f"--frames={count}",
                             "av://lavfi:testsrc2=size=854x480:rate=60"])
        on.check(found(r"Device Name:(.*)", run.output))
        return run.seconds

    few, more = 5, frames(bench, 30)
    play(few)
    return more / (play(few + more) - play(few))


def godot(bench: Bench, on: Renderer) -> float:
    with tempfile.TemporaryDirectory() as home:
        command = vulkan_programs.godot_command(Path(home), "1280x720")
        output = bench.run(on, [*command, "--disable-vsync", "--", "move", "time",
                                str(frames(bench, 5))], XDG_DATA_HOME=home).output
    on.check(found(r"Using Device #\d+:.*? - (.*)", output))
    return float(found(r"rate:(.*)", output))


PROGRAMS: list[tuple[str, Tree, bool, Callable[[Bench, Renderer], float]]] = [
    ("Blender's Eevee", STUDIO, False, eevee),
    ("VTK's volume rendering", STUDIO, False, volume),
    ("mpv's gpu-next, through Vulkan", TRIXIE, True, mpv),
    ("Godot 4's Forward+, through Vulkan", SID, True, godot),
]


def programs(bench: Bench) -> Table:
    rows = []
    for name, tree, is_vulkan, measure in PROGRAMS:
        if re.search(bench.options.match, name, re.I):
            tree.unpack()
            peer = bench.lavapipe_for(tree.lavapipe()) if is_vulkan else bench.peer
            rows += bench.in_turn(lambda: {name: measure(bench, bench.quince)},
                                  lambda: {name: measure(bench, peer)})
    return Table(f"Real programs: {RATES}", "Quince", "the peer", rows)


def vkmark(bench: Bench) -> Table:
    def measure(on: Renderer) -> Figures:
        output = bench.run(on, [*vulkan_programs.vkmark_command("800x600"),
                                "--present-mode=immediate",
                                f"--benchmark=:duration={bench.options.seconds}"]).output
        on.check(found(r"Device Name:(.*)", output))
        return {scene: 1000 / float(frame_ms) for scene, frame_ms in
                re.findall(r"^(\[\w+\] .*?): FPS: \d+ FrameTime: ([\d.]+) ms", output, re.M)}

    TRIXIE.unpack()
    peer = bench.lavapipe_for(TRIXIE.lavapipe())
    return Table(f"vkmark at 800x600: {RATES}", "Quince", "lavapipe",
                 bench.in_turn(lambda: measure(bench.quince), lambda: measure(peer)), has_mean=True)
