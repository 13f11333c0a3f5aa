"""Runs browsers, a compositor and games on Quince, and compares their pictures with those of
llvmpipe, or for Vulkan of lavapipe."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from PIL import Image

from tools import renderer
from tools.apps import programs, vulkan_programs
from tools.apps.programs import Mode, Program
from tools.apps.session import GLANCE_S, Session, changed_share, start
from tools.renderer import ROOT, ToolError

USUAL = [*programs.PROGRAMS, *vulkan_programs.PROGRAMS]
PROGRAMS = [*USUAL, vulkan_programs.GODOT]
ALLOWED_SHARE = 0.02  # of pixels: edges and texels that round the other way
ALLOWED_GROWTH = 1.05
AT_ONCE = 5
RESIZE_EVERY_S = 20
SHORTEST_SOAK_S = 8 * RESIZE_EVERY_S


def compare(what: str, picture: Image.Image, reference: Image.Image) -> float:
    share = changed_share(picture, reference)
    if share > ALLOWED_SHARE:
        raise ToolError(f"{what}, {share:.1%} of its pixels differ from the peer's")
    return share


def resize_and_restore(session: Session) -> Image.Image:
    if not session.program.sizes_px:
        return session.still_picture()
    for size in session.program.sizes_px:
        session.resize(*size)
        time.sleep(GLANCE_S)
        picture = session.still_picture()
        if picture.size != size:
            raise ToolError(f"its window is {picture.size}, not {size}")
    return picture


def check(program: Program, options: argparse.Namespace, folder: Path) -> str:
    def kept(suffix: str) -> Path:
        return Path(options.output, f"{program.name}{suffix}")

    quince = renderer.quince(options.stage)
    peer = program.tree.lavapipe() if program.tree else renderer.llvmpipe()
    with start(program, peer, folder / "peer", kept("-peer.log")) as session:
        reference = session.still_picture()
        reference.save(kept("-peer.png"))
        # Frames pass during a resize, so the peer must go through the same.
        later_reference = resize_and_restore(session) if session.frames_file else reference
    with start(program, quince, folder / "home", kept(".log")) as session:
        picture = session.still_picture()
        picture.save(kept(".png"))
        share = compare("at first", picture, reference)
        resized = resize_and_restore(session)
        resized.save(kept("-resized.png"))
        compare("after resizing", resized, later_reference)
        first = session.output().count("perf: compiling")
    with start(program, quince, folder / "home", kept("-again.log")) as session:
        session.still_picture()
        second = session.output().count("perf: compiling")
    if second or not first:
        raise ToolError(f"it compiled {first} shaders at the first start and {second} at the next")
    return f"{share:.2%} of pixels differ; {first} shaders compiled, and none at the second start"


def soak(program: Program, options: argparse.Namespace, folder: Path) -> str:
    log = options.output / f"{program.name}-soak.log"
    samples_MiB = []
    quince = renderer.quince(options.stage)
    with start(program, quince, folder / "home", log, Mode.MOVING) as session:
        for turn in range(options.soak // RESIZE_EVERY_S):
            if program.sizes_px:
                session.resize(*program.sizes_px[turn % len(program.sizes_px)])
            time.sleep(RESIZE_EVERY_S)
            session.output()
            samples_MiB.append(session.memory_MiB())
        session.picture().save(log.with_suffix(".png"))

    # The first half is for caches to fill.
    quarter = len(samples_MiB) // 4
    earlier = statistics.median(samples_MiB[-2 * quarter:-quarter])
    later = statistics.median(samples_MiB[-quarter:])
    summary = f"{earlier:.0f} MiB in the third quarter, and {later:.0f} MiB in the last"
    if later > ALLOWED_GROWTH * earlier:
        raise ToolError(f"its memory grows: {summary}")
    return summary


def trace(program: Program, options: argparse.Namespace, folder: Path) -> str:
    quince = renderer.quince(options.stage)
    command, path = quince.launcher[0], options.output / f"{program.name}.qtrace"
    capturing = replace(quince, launcher=(command, "capture", "-o", str(path), "--"))
    path.unlink(missing_ok=True)
    with start(program, capturing, folder / "home", path.with_suffix(".log")) as session:
        session.still_picture()
    replay = subprocess.run([command, "replay", path], stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True, check=False)
    if replay.returncode:
        raise ToolError(f"its trace does not replay: {replay.stdout}")
    return replay.stdout.strip()


def run(program: Program, options: argparse.Namespace) -> bool:
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            test = soak if options.soak else trace if options.trace else check
            summary = test(program, options, Path(folder))
    except (ToolError, OSError) as error:
        print(f"FAIL {program.name}: {error}", flush=True)
        return False
    print(f"ok   {program.name}: {summary}", flush=True)
    return True


def parse_arguments() -> argparse.Namespace:
    names = [program.name for program in PROGRAMS]
    parser = argparse.ArgumentParser(prog="make test-apps ARGS=", description=__doc__)
    renderer.add_options(parser)
    add = parser.add_argument
    add("names", nargs="*", type=str.lower, default=[program.name for program in USUAL],
        help=f"any of {', '.join(names)} (default: all but the last)")
    add("--soak", type=int, metavar="SECONDS",
        help="instead, keep each moving and resizing for this long, and watch its memory")
    add("--trace", action="store_true", help="instead, capture each, and replay its trace")
    add("--output", type=Path, default=ROOT / "build/apps", help="for screenshots and logs")

    options = parser.parse_args()
    for name in set(options.names) - set(names):
        parser.error(f"there is no application '{name}'")
    if options.soak is not None and options.soak < SHORTEST_SOAK_S:
        parser.error(f"--soak needs at least {SHORTEST_SOAK_S} seconds")
    return options


def main() -> int:
    options = parse_arguments()
    options.output.mkdir(parents=True, exist_ok=True)
    chosen = [program for program in PROGRAMS if program.name in options.names]
    try:
        for tree in {program.tree for program in chosen if program.tree}:
            tree.unpack()
    except ToolError as error:
        print(f"test-apps: {error}", file=sys.stderr)
        return 2
    with ThreadPoolExecutor(min(len(chosen), AT_ONCE)) as pool:
        passed = list(pool.map(lambda program: run(program, options), chosen))
    print(f"Screenshots and logs are in {options.output}")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
