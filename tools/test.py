#!/usr/bin/env python3
"""Runs Meson's tests and then pytest's, and ends with one line that counts them all."""

import argparse
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    return "passed" if case.find("skipped") is None else "skipped"


def run(command: list[str], report: Path) -> Counter[str]:
    """Runs a test runner, and counts the cases of the JUnit report that it writes."""
    report.unlink(missing_ok=True)
    environment = dict(os.environ, CMOCKA_MESSAGE_OUTPUT="TAP")
    status = subprocess.run(command, cwd=ROOT, env=environment, check=False).returncode
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else iter(())
    counts = Counter(outcome(case) for case in cases)
    if status != 0 and not counts["failed"]:
        counts["failed"] = 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", type=Path, help="the build folder")
    objects = parser.parse_args().objects.resolve()
    logs = objects / "meson-logs"
    os.environ["QUINCE_OBJECTS"] = str(objects)

    counts = run(["meson", "test", "-C", str(objects), "--no-rebuild", "--print-errorlogs",
                  "--no-suite", "mesa"], logs / "testlog.junit.xml")
    counts += run([sys.executable, "-B", "-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider",
                   f"--junit-xml={logs / 'pytest.xml'}", "tests"], logs / "pytest.xml")

    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
