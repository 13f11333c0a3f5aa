"""Results of cases, and the journal that lets an interrupted run go on."""

import json
import threading
from dataclasses import asdict, dataclass
from itertools import takewhile
from pathlib import Path

GOOD = {"Pass", "QualityWarning", "CompatibilityWarning", "CapabilityWarning"}
SKIPPED = "NotSupported"
REPORTED = "Report"  # whatever the suite made of the case, work was lost in it


@dataclass(frozen=True, slots=True)
class Result:
    suite: str
    case: str
    status: str  # one of the suite's, or Crash, Timeout, Missing, Report or Flake
    detail: str = ""
    seconds: float = 0
    excerpt: str = ""  # of a failure's output or log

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
        whole_B = 0
        with path.open("a+b") as file:
            file.seek(0)
            for line in takewhile(lambda line: line.endswith(b"\n"), file):
                result = Result(**json.loads(line))
                self.results[result.suite, result.case] = result
                whole_B += len(line)
            file.truncate(whole_B)

    def add(self, results: list[Result]) -> None:
        with self._lock, self.path.open("a") as file:
            self.results.update(((result.suite, result.case), result) for result in results)
            file.write("".join(json.dumps(asdict(result)) + "\n" for result in results))
