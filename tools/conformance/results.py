"""Results of cases, and the journal that lets an interrupted run go on."""

import hashlib
import json
import threading
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

GOOD = {"Pass", "QualityWarning", "CompatibilityWarning"}
SKIPPED = "NotSupported"
REPORTED = "Report"  # whatever the suite made of the case, work was lost in it


def sample(cases: list[str], one_in: int) -> list[str]:
    """Picks by a hash of the name: lists repeat with short periods, which a stride would hit."""
    return [case for case in cases if zlib.crc32(case.encode()) % one_in == 0]


def shard(cases: list[str], index: int, count: int) -> list[str]:
    """Likewise, with a hash that is independent of the sample's."""
    return [case for case in cases
            if int.from_bytes(hashlib.sha1(case.encode()).digest(), "big") % count == index]


@dataclass(frozen=True)
class Result:
    suite: str
    case: str
    status: str  # one of the suite's, or Crash, Timeout, Missing, Report or Flake
    detail: str = ""
    seconds: float = 0

    @property
    def failed(self) -> bool:
        return self.status not in GOOD and self.status != SKIPPED


class Journal:
    """One JSON line a result. A later line for a case replaces an earlier one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.results: dict[tuple[str, str], Result] = {}
        self._lock = threading.Lock()
        path.parent.mkdir(parents=True, exist_ok=True)
        text = path.read_text() if path.exists() else ""
        whole_lines = text[:text.rfind("\n") + 1]
        if whole_lines != text:
            path.write_text(whole_lines)
        for line in whole_lines.splitlines():
            result = Result(**json.loads(line))
            self.results[result.suite, result.case] = result

    def add(self, results: list[Result]) -> None:
        with self._lock, self.path.open("a") as file:
            for result in results:
                self.results[result.suite, result.case] = result
                file.write(json.dumps(asdict(result)) + "\n")
