"""Costs with empty caches: starting a program, and a run of many small tests."""

import os
import tempfile
import time

from bench.frames import run_demo
from bench.measure import Bench, Figures, Table
from tools.conformance import khronos
from tools.conformance.results import REPORTED, Result
from tools.conformance.selection import Selection, sample
from tools.conformance.vulkan import VulkanSuite
from tools.renderer import ROOT, Renderer, ToolError

ONE_CASE_IN = 100
ONE_VULKAN_CASE_IN = 100  # of the standard sample
PATIENCE_S = 300


def time_start(bench: Bench, on: Renderer) -> Figures:
    with tempfile.TemporaryDirectory() as cache:
        run = bench.run(on, ["glmark2-es2", "--benchmark=texture:nframes=1"], XDG_CACHE_HOME=cache)
        return {"milliseconds to start glmark2, draw one frame and exit": 1000 * run.seconds,
                "peak MiB of that": run.peak_MiB,
                "peak MiB of the demo": run_demo(bench, on, 30, XDG_CACHE_HOME=cache).peak_MiB}


def start(bench: Bench) -> Table:
    rows = bench.against_peer(lambda on: time_start(bench, on))
    return Table("Start and memory, with cold caches: lower is better", "Quince", "llvmpipe", rows)


def time_cases(bench: Bench, on: Renderer, suite: khronos.KhronosSuite) -> Figures:
    cases = sample(suite.cases, ONE_CASE_IN)
    with tempfile.TemporaryDirectory() as cache:
        environment = dict(os.environ, DISPLAY=bench.display, XDG_CACHE_HOME=cache)
        on.check(suite.device_name(on, environment, PATIENCE_S))
        started = time.monotonic()
        results = suite.run(on, cases, environment, PATIENCE_S)
        seconds = time.monotonic() - started
    if len(results) != len(cases):
        raise ToolError(f"{results[-1].case} stopped the run on {on.name}")
    for result in results:
        if result.status == REPORTED:
            raise ToolError(f"{result.case} lost work on {on.name}: {result.detail}")
    return {f"{len(cases)} cases": seconds}


def deqp(bench: Bench) -> Table:
    if not bench.options.cts:
        raise ToolError("'deqp' needs the built Khronos suite: make bench CTS=FOLDER")
    suite = khronos.KhronosSuite("gles3", bench.options.cts)
    return Table("A sample of dEQP-GLES3, with cold caches: seconds; lower is better", "Quince",
                 "llvmpipe", bench.against_peer(lambda on: time_cases(bench, on, suite)))


def run_vulkan_cases(bench: Bench, on: Renderer, suite: VulkanSuite,
                     cases: list[str]) -> list[Result]:
    results: list[Result] = []
    with tempfile.TemporaryDirectory() as cache:
        environment = dict(os.environ, DISPLAY=bench.display, XDG_CACHE_HOME=cache)
        on.check(suite.device_name(on, environment, PATIENCE_S))
        while len(results) < len(cases):
            results += suite.run(on, cases[len(results):], environment, PATIENCE_S)
    return results


def vulkan_deqp(bench: Bench) -> Table:
    """A first run finds the cases that both pass, and fills the suite's own cache of SPIR-V."""
    if not bench.options.vulkan_cts:
        raise ToolError("'vulkan-deqp' needs the built Vulkan suite: give --vulkan-cts FOLDER")
    suite = VulkanSuite(bench.options.vulkan_cts, ROOT / "build/conformance",
                        bench.options.lavapipe)
    cases = suite.select(Selection(one_in=ONE_VULKAN_CASE_IN))
    for on in (bench.quince, suite.peer()):
        cases = [result.case for result in run_vulkan_cases(bench, on, suite, cases)
                 if result.status == "Pass"]

    def measure(on: Renderer) -> Figures:
        started = time.monotonic()
        run_vulkan_cases(bench, on, suite, cases)
        return {f"{len(cases)} cases": time.monotonic() - started}

    return Table("A sample of dEQP-VK, with cold caches: seconds; lower is better", "Quince",
                 "lavapipe",
                 bench.in_turn(lambda: measure(bench.quince), lambda: measure(suite.peer())))
