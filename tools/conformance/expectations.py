"""The file that says which cases may end otherwise than with a pass, and why."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from tools.conformance.floors import Floor
from tools.conformance.results import GOOD, SKIPPED, Result
from tools.renderer import ToolError

LINE = re.compile(r"(\w+)\s+(\S.*?)\s+#\s*(\S.*)")
SECTION = re.compile(r"\[\s*([^\]\s][^\]]*)\]\s*(#.*)?")
FLOOR = re.compile(r"floor\s+(\S+)\s+(\d+)\s+of\s+(\d+)\s*(#.*)?", re.I)
OFFERED = re.compile(r"offered((\s+\w+)+)\s*", re.I)
EXTENSION = re.compile(r"\b(?:GL_)?([A-Z][A-Z0-9]+_\w*[a-z]\w*)")


def is_among(suite: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(suite, pattern) for pattern in patterns)


@dataclass(frozen=True)
class Expectation:
    suites: tuple[str, ...]
    status: str
    pattern: str
    reason: str

    @property
    def is_on_message(self) -> bool:
        """A pattern in quotes matches the suite's message; any other, the case's name."""
        return self.pattern.startswith('"')

    def covers(self, result: Result) -> bool:
        if result.status.lower() != self.status.lower():
            return False
        if not is_among(result.suite, self.suites):
            return False
        if self.is_on_message:
            return fnmatchcase(result.detail, self.pattern.strip('"'))
        return fnmatchcase(result.case, self.pattern)


@dataclass
class Expectations:
    lines: list[Expectation] = field(default_factory=list)
    floors: dict[str, Floor] = field(default_factory=dict)
    offered: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the suites, by extension

    def lost_extensions(self, result: Result) -> set[str]:
        """Those that a skip's message names, if Quince should offer them all."""
        named = set(EXTENSION.findall(result.detail)) if result.status == SKIPPED else set()
        offered = {name for name in named if is_among(result.suite, self.offered.get(name, ()))}
        return named if named == offered else set()

    def allows(self, result: Result) -> bool:
        """A skip for want of an offered extension needs a line that names it, or the case."""
        if result.status in GOOD:
            return True
        lost = self.lost_extensions(result)
        return any(not line.is_on_message or all(name in line.pattern for name in lost)
                   for line in self.lines if line.covers(result))


def load(path: Path) -> Expectations:
    expectations = Expectations()
    suites: tuple[str, ...] = ("*",)
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        line = line.strip()
        if not line or line.startswith("#"):
            continue
        if match := SECTION.fullmatch(line):
            suites = tuple(match[1].lower().replace(",", " ").split())
        elif (match := FLOOR.fullmatch(line)) and int(match[2]) <= int(match[3]):
            expectations.floors[match[1].lower()] = Floor(int(match[2]), int(match[3]))
        elif match := OFFERED.fullmatch(line):
            for name in match[1].split():
                expectations.offered[name] = expectations.offered.get(name, ()) + suites
        elif (match := LINE.fullmatch(line)) and match[1].lower() != "floor":
            expectations.lines.append(Expectation(suites, *match.groups()))
        else:
            raise ToolError(f"{path}:{number}: expected 'STATUS PATTERN  # reason', '[SUITES]', "
                            "'Floor SUITE PASSES of CASES' or 'Offered EXTENSION...'")
    return expectations


def peer_excuses(ours: Result, peers: Result) -> bool:
    """A peer that skips a case has not tried it, and so says nothing about a failure."""
    if ours.status == SKIPPED:
        return peers.status not in GOOD
    if ours.status == "Fail":
        return peers.status in ("Fail", "Crash")
    return ours.status in ("Crash", "Timeout") and peers.status == ours.status
