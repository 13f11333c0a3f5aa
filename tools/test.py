#!/usr/bin/env python3
"""Runs Meson's tests and then pytest's, and ends with one line that counts all their cases."""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Callable, Iterator
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
CMOCKA_CASE = re.compile(r"^\[ *(OK|FAILED|SKIPPED) *\] .+$", re.M)
OUTCOMES = {"OK": "passed", "SKIP": "skipped", "SKIPPED": "skipped"}


def meson_outcomes(log: Path) -> Iterator[str]:
    """Reads cmocka's plain output, because its TAP output calls a skipped case a failure."""
    for test in map(json.loads, log.read_text().splitlines()):
        verdicts = CMOCKA_CASE.findall(test.get("stdout", ""))
        if not verdicts or (test["result"] != "OK" and "FAILED" not in verdicts):
            verdicts.append(test["result"])
        yield from (OUTCOMES.get(verdict, "failed") for verdict in verdicts)


def pytest_outcomes(report: Path) -> Iterator[str]:
    for case in ElementTree.parse(report).iter("testcase"):
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            yield "failed"
        else:
            yield "skipped" if "skipped" in tags else "passed"


def run(command: list[str], report: Path, read: Callable[[Path], Iterator[str]]) -> Counter[str]:
    """Runs a test runner, and counts the cases in the report that it writes."""
    report.unlink(missing_ok=True)
    status = subprocess.run(command, cwd=ROOT, check=False).returncode
    counts = Counter(read(report) if report.exists() else [])
    if status != 0 and not counts["failed"]:
        counts["failed"] = 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest.")
    parser.add_argument("objects", type=Path, help="the build folder")
    parser.add_argument("--no-meson", action="store_true", help="run only pytest's")
    args, for_pytest = parser.parse_known_args()
    objects = args.objects.resolve()
    logs = objects / "meson-logs"
    os.environ["QUINCE_OBJECTS"] = str(objects)

    counts: Counter[str] = Counter()
    if not args.no_meson:
        # Meson's limit of 30 s is too tight for a slow or busy machine.
        counts += run(["meson", "test", "-C", str(objects), "--no-rebuild", "--print-errorlogs",
                       "--timeout-multiplier=10", "--no-suite", "mesa"],
                      logs / "testlog.json", meson_outcomes)
    counts += run([sys.executable, "-B", "-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider",
                   f"--junit-xml={logs / 'pytest.xml'}", *for_pytest],
                  logs / "pytest.xml", pytest_outcomes)

    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
