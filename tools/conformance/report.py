"""What a run found, in a form that can be saved, and merged with the other shards' reports."""

import json
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tools.conformance import floors
from tools.conformance.results import GOOD, SKIPPED, Result
from tools.renderer import ToolError

MOST_LISTED, MOST_EXPLAINED = 100, 10


@dataclass
class Report:
    selection: dict[str, Any]  # the options that chose the cases, but for the shard
    shard: tuple[int, int]     # index, count
    listed: dict[str, int]     # the length of each suite's whole list
    fair: list[str]            # the suites whose cases were chosen by chance alone
    counts: dict[str, Counter[str]]
    unexpected: list[Result]

    def judge(self, by_suite: dict[str, floors.Floor]) -> list[floors.Verdict]:
        return [floors.judge(suite, by_suite.get(suite), self.listed[suite], statuses,
                             suite in self.fair) for suite, statuses in self.counts.items()]

    def as_json(self, verdicts: list[floors.Verdict]) -> str:
        return json.dumps(vars(self) | {"unexpected": list(map(asdict, self.unexpected)),
                                        "floors": list(map(asdict, verdicts))}, indent=2)

    def show(self, verdicts: list[floors.Verdict]) -> None:
        worst_first = sorted(self.unexpected, key=lambda result: not result.failed)
        for number, result in enumerate(worst_first[:MOST_LISTED]):
            print(f"{result.status}: {result.suite} {result.case}: {result.detail}")
            for line in result.excerpt.splitlines() if number < MOST_EXPLAINED else []:
                print(f"    {line}")
        if len(worst_first) > MOST_LISTED:
            print(f"... and {len(worst_first) - MOST_LISTED} more")
        for suite, statuses in self.counts.items():
            print(f"{suite}: " + ", ".join(f"{n} {status}" for status, n in statuses.most_common())
                  + f"; {1 - statuses[SKIPPED] / statuses.total():.1%} supported")
        for verdict in verdicts:
            print(verdict)
        total: Counter[str] = sum(self.counts.values(), Counter())
        passed = sum(total[status] for status in GOOD)
        print(f"{passed} passed, {total.total() - passed - total[SKIPPED]} failed, "
              f"{total[SKIPPED]} skipped; {len(self.unexpected)} unexpected")


def load(path: Path) -> Report:
    try:
        saved = json.loads(path.read_text())
        index, count = saved["shard"]
        return Report(saved["selection"], (index, count), saved["listed"], saved["fair"],
                      {suite: Counter(statuses) for suite, statuses in saved["counts"].items()},
                      [Result(**result) for result in saved["unexpected"]])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ToolError(f"{path} is not a report that --save wrote: {error!r}") from error


def merge(paths: list[Path]) -> Report:
    """Takes every shard of one selection exactly once, so that no lost job can hide a failure."""
    shards = [load(path) for path in paths]
    first, count = shards[0], shards[0].shard[1]
    for path, shard in zip(paths, shards):
        if (shard.selection != first.selection or shard.listed != first.listed
                or shard.shard[1] != count):
            raise ToolError(f"{path} and {paths[0]} are shards of different runs")
    times = Counter(shard.shard[0] for shard in shards)
    for index in range(count):
        if times[index] != 1:
            raise ToolError(f"shard {index + 1}/{count} is "
                            + ("given twice" if times[index] else "missing"))

    merged = Report(first.selection, (0, 1), first.listed, first.fair, {}, [])
    for shard in shards:
        merged.unexpected += shard.unexpected
        for suite, statuses in shard.counts.items():
            merged.counts.setdefault(suite, Counter()).update(statuses)
    return merged
