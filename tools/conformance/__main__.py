"""Runs conformance suites on Quince, and compares the results with what is expected.

A run that was interrupted goes on where it stopped, as long as the build is the same.
"""

import argparse
import json
import os
import re
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from tools import renderer
from tools.conformance import expectations, floors, khronos, piglit
from tools.conformance.results import GOOD, SKIPPED, Journal, Result, sample, shard
from tools.conformance.runner import Runner, Suite
from tools.renderer import ROOT, Renderer, ToolError

MOST_LISTED = 100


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
        help=f"{', '.join(piglit.SUITES)}, or any of {', '.join(khronos.LISTS)} "
        "(default: all of the latter)")
    add("--cts", type=Path, help="the folder where the Khronos suite was built")
    add("--match", type=pattern, help="only cases whose name holds this regular expression")
    add("--sample", type=positive, default=1, metavar="N", help="only one case in N")
    add("--shard", type=part, default=(0, 1), metavar="I/N", help="only part I of N, from 1")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)))
    add("--timeout", type=positive, default=300, metavar="SECONDS", help="for each case")
    add("--retries", type=int, default=20, metavar="N",
        help="run this many failed cases again alone, to find flakes and keep logs (default: 20)")
    add("--fresh", action="store_true", help="forget this build's earlier results")
    add("--peer", action="store_true",
        help="run unexpected failures on llvmpipe, and accept those that it shares")
    add("--output", type=Path, default=ROOT / "build/conformance", help="for results and logs")
    add("--expectations", type=Path, default=ROOT / "tests/conformance/expectations.txt")
    add("--json", action="store_true")
    return parser.parse_args()


def find_suite(name: str, args: argparse.Namespace) -> Suite:
    if name in piglit.SUITES:
        return piglit.PiglitSuite(name)
    if name not in khronos.LISTS:
        raise ToolError(f"there is no suite '{name}'; --help lists them")
    if not args.cts:
        raise ToolError("name the built Khronos suite: make conformance CTS=FOLDER")
    return khronos.KhronosSuite(name, khronos.find_program(args.cts))


def select(cases: list[str], args: argparse.Namespace) -> list[str]:
    matching = [case for case in cases if not args.match or args.match.search(case)]
    return shard(sample(matching, args.sample), *args.shard)


def run(on: Renderer, plan: list[tuple[Suite, list[str]]], args: argparse.Namespace,
        retries: int) -> list[Result]:
    path = args.output.resolve() / f"{on.name.lower()}-{on.fingerprint()}" / "results.jsonl"
    if args.fresh:
        path.unlink(missing_ok=True)
    print(f"Results of {on.name} go to {path}", file=sys.stderr)
    return Runner(on, Journal(path), args.jobs, args.timeout, retries).run(plan)


def not_shared_by_peer(results: list[Result], suites: list[Suite],
                       args: argparse.Namespace) -> list[Result]:
    plan = [(suite, [result.case for result in results if result.suite == suite.name])
            for suite in suites]
    peer = {(result.suite, result.case): result
            for result in run(renderer.llvmpipe(), plan, args, 0)}
    return [result for result in results
            if not expectations.peer_excuses(result, peer[result.suite, result.case])]


def report(results: list[Result], unexpected: list[Result], verdicts: list[floors.Verdict],
           as_json: bool) -> None:
    counts: dict[str, Counter[str]] = {}
    for result in results:
        counts.setdefault(result.suite, Counter())[result.status] += 1
    if as_json:
        print(json.dumps({"counts": counts, "unexpected": list(map(asdict, unexpected)),
                          "floors": list(map(asdict, verdicts))}, indent=2))
        return

    for result in sorted(unexpected, key=lambda result: not result.failed)[:MOST_LISTED]:
        print(f"{result.status}: {result.suite} {result.case}: {result.detail}")
    if len(unexpected) > MOST_LISTED:
        print(f"... and {len(unexpected) - MOST_LISTED} more")
    for suite, statuses in counts.items():
        print(f"{suite}: " + ", ".join(f"{n} {status}" for status, n in statuses.most_common()))
    for verdict in verdicts:
        print(verdict)
    total = Counter(result.status for result in results)
    passed = sum(total[status] for status in GOOD)
    print(f"{passed} passed, {len(results) - passed - total[SKIPPED]} failed, "
          f"{total[SKIPPED]} skipped; {len(unexpected)} unexpected")


def main() -> int:
    args = parse_arguments()
    try:
        expected = expectations.load(args.expectations)
        suites = [find_suite(name, args) for name in dict.fromkeys(args.suites or khronos.LISTS)]
        plan = [(suite, select(suite.cases(), args)) for suite in suites]
        if not any(cases for _, cases in plan):
            raise ToolError("no case is selected")

        results = run(renderer.quince(args.stage), plan, args, args.retries)
        unexpected = [result for result in results if not expected.allows(result)]
        if args.peer and unexpected:
            unexpected = not_shared_by_peer(unexpected, suites, args)
        verdicts = [floors.judge(suite.name, expected.floors.get(suite.name), len(suite.cases()),
                                 results, is_fair=not args.match) for suite, cases in plan if cases]
    except (ToolError, OSError) as error:
        print(f"conformance: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nconformance: interrupted; the same command goes on from here", file=sys.stderr)
        return 130

    report(results, unexpected, verdicts, args.json)
    return 1 if unexpected or not all(verdict.holds for verdict in verdicts) else 0


if __name__ == "__main__":
    sys.exit(main())
