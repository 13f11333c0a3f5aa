"""The frame rate of Minetest, over a generated forest."""

import statistics
import tempfile
import time
from pathlib import Path

from bench.frames import RATES
from bench.measure import Bench, Figures, Table
from tools.apps.programs import MINETEST, Mode
from tools.apps.session import start
from tools.renderer import Renderer

SAMPLES_PER_S = 5  # of --seconds
FEWEST_SAMPLES = 3


def time_minetest(bench: Bench, on: Renderer, folder: Path) -> Figures:
    wanted = max(FEWEST_SAMPLES, round(SAMPLES_PER_S * bench.options.seconds))
    with start(MINETEST, on, folder / on.name, folder / "log", Mode.TIMED) as session:
        session.still_picture()
        while_loading = len(session.frame_rates()) + 1
        while len(rates := session.frame_rates()[while_loading:]) < wanted:
            time.sleep(1)
    return {"minetest": statistics.median(rates)}


def minetest(bench: Bench) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        rows = bench.against_peer(lambda on: time_minetest(bench, on, Path(folder)))
    return Table(f"Minetest at 1280x720: {RATES}", "Quince", "llvmpipe", rows)
