"""Runs conformance suites on Quince, and compares the results with what is expected.

A run that was interrupted goes on where it stopped, as long as the build is the same.
"""

import argparse
import os
import re
import sys
from collections import Counter
from pathlib import Path

from tools import renderer
from tools.conformance import (direct3d, expectations, khronos, opencl, piglit, piglit_list, report,
                               vulkan)
from tools.conformance.results import Journal, Result
from tools.conformance.runner import Runner, Suite
from tools.conformance.selection import Selection
from tools.renderer import ROOT, Renderer, ToolError


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def part(text: str) -> tuple[int, int]:
    index, count = map(positive, text.split("/"))
    if index > count:
        raise ValueError(text)
    return index - 1, count


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r}: {error}") from error


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make conformance ARGS=", description=__doc__)
    renderer.add_options(parser)
    add = parser.add_argument
    add("suites", nargs="*", type=str.lower,
        help=f"{vulkan.NAME}, {opencl.NAME}, {direct3d.NAME}, {', '.join(piglit_list.SUITES)}, "
        f"or any of {', '.join(khronos.LISTS)} (default: all of the latter)")
    add("--cts", type=Path, help="the folder where the Khronos suite, or vkd3d-proton, was built")
    add("--match", type=pattern, help="only cases whose name holds this regular expression")
    add("--cases", type=Path, metavar="FILE", help="only the cases that it names, one on a line")
    add("--sample", type=positive, default=1, metavar="N", help="only one case in N")
    add("--shard", type=part, default=(0, 1), metavar="I/N", help="only part I of N, from 1")
    add("--seed", type=int, default=1, help="vk: draws the standard sample (default: 1)")
    add("--uniform", action="store_true",
        help="vk: start from the whole list, not from the standard sample")
    add("--group", type=lambda text: text.split(","), action="extend", default=[],
        metavar="NAME,...", help="vk: only these groups, such as api or draw")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)))
    add("--timeout", type=positive, default=300, metavar="SECONDS", help="for each case")
    add("--retries", type=int, default=20, metavar="N",
        help="run this many failed cases again alone, to find flakes and keep logs (default: 20)")
    add("--fresh", action="store_true", help="forget this build's earlier results")
    add("--peer", action="store_true",
        help="run unexpected failures on llvmpipe or lavapipe, and accept those that it shares")
    add("--only-peer", action="store_true", help="run the cases on the peer instead of Quince")
    add("--lavapipe", type=Path, metavar="MANIFEST", help="another lavapipe than Debian's")
    add("--output", type=Path, default=ROOT / "build/conformance", help="for results and logs")
    add("--expectations", type=Path, default=ROOT / "tests/conformance/expectations.txt")
    add("--json", action="store_true")
    add("--save", type=Path, metavar="FILE", help="write the report there too, as JSON")
    add("--merge", type=Path, nargs="+", metavar="FILE",
        help="run nothing, and join the reports that the shards of one run saved")
    args = parser.parse_args()
    args.suites = list(dict.fromkeys(args.suites or khronos.LISTS))
    if (args.uniform or args.group or args.seed != 1) and args.suites != [vulkan.NAME]:
        parser.error(f"--seed, --uniform and --group are for the suite {vulkan.NAME} alone")
    return args


def find_suite(name: str, args: argparse.Namespace) -> Suite:
    if name == piglit_list.OPENCL_SUITE:
        return piglit.PiglitOpenclSuite(name)
    if name in piglit_list.SUITES:
        return piglit.PiglitSuite(name)
    if name not in (vulkan.NAME, opencl.NAME, direct3d.NAME, *khronos.LISTS):
        raise ToolError(f"there is no suite '{name}'; --help lists them")
    if not args.cts:
        raise ToolError("name the built suite: make conformance CTS=FOLDER")
    if name == vulkan.NAME:
        return vulkan.VulkanSuite(args.cts, args.output, args.lavapipe)
    if name == opencl.NAME:
        return opencl.KhronosOpenclSuite(args.cts)
    if name == direct3d.NAME:
        return direct3d.Direct3dSuite(args.cts, args.lavapipe)
    return khronos.KhronosSuite(name, args.cts)


def run(on: Renderer, plan: list[tuple[Suite, list[str]]], args: argparse.Namespace,
        retries: int) -> list[Result]:
    path = args.output.resolve() / f"{on.name.lower()}-{on.fingerprint()}" / "results.jsonl"
    if args.fresh:
        path.unlink(missing_ok=True)
    print(f"Results of {on.name} go to {path}", file=sys.stderr)
    return Runner(on, Journal(path), args.jobs, args.timeout, retries).run(plan)


def not_shared_by_peer(suite: Suite, results: list[Result],
                       args: argparse.Namespace) -> list[Result]:
    peers = run(suite.peer(), [(suite, [result.case for result in results])], args, 0)
    return [ours for ours, theirs in zip(results, peers, strict=True)
            if not expectations.peer_excuses(ours, theirs)]


def run_selection(args: argparse.Namespace, expected: expectations.Expectations) -> report.Report:
    names = frozenset(args.cases.read_text(encoding="utf-8-sig").split()) if args.cases else None
    selection = Selection(args.match, names, args.sample, args.shard, args.seed, args.uniform,
                          tuple(args.group))
    suites = [find_suite(name, args) for name in args.suites]
    plan = [(suite, suite.select(selection)) for suite in suites]
    if not any(cases for _, cases in plan):
        raise ToolError("no case is selected")

    if args.only_peer:
        results = [result for part in plan
                   for result in run(part[0].peer(), [part], args, args.retries)]
    else:
        results = run(renderer.quince(args.stage), plan, args, args.retries)
    found = report.Report(
        {"match": args.match and args.match.pattern, "cases": names and sorted(names),
         "sample": args.sample, "seed": args.seed, "uniform": args.uniform,
         "groups": sorted(args.group), "only_peer": args.only_peer},
        args.shard, {suite.name: suite.size for suite in suites},
        [suite.name for suite in suites if suite.is_fair(selection)], {}, [])
    for suite in suites:
        if own := [result for result in results if result.suite == suite.name]:
            found.counts[suite.name] = Counter(result.status for result in own)
        unexpected = [result for result in own if not expected.allows(result)]
        found.unexpected += (not_shared_by_peer(suite, unexpected, args)
                             if args.peer and unexpected else unexpected)
    return found


def main() -> int:
    args = parse_arguments()
    try:
        expected = expectations.load(args.expectations)
        found = report.merge(args.merge) if args.merge else run_selection(args, expected)
        verdicts = found.judge(expected.floors)
        if args.save:
            args.save.write_text(found.as_json(verdicts) + "\n")
    except (ToolError, OSError) as error:
        print(f"conformance: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nconformance: interrupted; the same command goes on from here", file=sys.stderr)
        return 130

    if args.json:
        print(found.as_json(verdicts))
    else:
        found.show(verdicts)
    return 1 if found.unexpected or not all(verdict.holds for verdict in verdicts) else 0


if __name__ == "__main__":
    sys.exit(main())
