"""The file that says which cases may end otherwise than with a pass, and why."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from tools.conformance.results import GOOD, Result
from tools.renderer import ToolError

LINE = re.compile(r"(\w+)\s+(\S.*?)\s+#\s*(\S.*)")
SECTION = re.compile(r"\[\s*([^\]\s][^\]]*)\]\s*(#.*)?")


@dataclass(frozen=True)
class Expectation:
    suites: tuple[str, ...]
    status: str
    pattern: str
    reason: str

    def covers(self, result: Result) -> bool:
        """A pattern in quotes matches the suite's message; any other, the case's name."""
        if result.status.lower() != self.status.lower():
            return False
        if not any(fnmatchcase(result.suite, suite) for suite in self.suites):
            return False
        if self.pattern.startswith('"'):
            return fnmatchcase(result.detail, self.pattern.strip('"'))
        return fnmatchcase(result.case, self.pattern)


def load(path: Path) -> list[Expectation]:
    expectations = []
    suites: tuple[str, ...] = ("*",)
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if section := SECTION.fullmatch(line.strip()):
            suites = tuple(section[1].lower().replace(",", " ").split())
            continue
        match = LINE.fullmatch(line.strip())
        if not match:
            raise ToolError(f"{path}:{number}: expected 'STATUS PATTERN  # reason' or '[SUITES]'")
        expectations.append(Expectation(suites, *match.groups()))
    return expectations


def is_expected(result: Result, expectations: list[Expectation]) -> bool:
    return result.status in GOOD or any(line.covers(result) for line in expectations)
