#!/usr/bin/env python3
"""Reads assumptions.toml. As a program, writes it as the rows of a C table for `quince check`.

Usage: assumptions.py HW OUTPUT
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from facts import MARKS, DataError
from load_facts import read_toml


@dataclass(frozen=True)
class Assumption:
    id: str
    who: str
    topic: str
    claim: str
    basis: str
    evidence: str
    untestable: str = ""
    source: str = ""


def load_assumptions(root: Path) -> list[Assumption]:
    """Those that others have settled come last, and their `who` is "settled"."""
    found: dict[str, Assumption] = {}
    data, sources = read_toml(root / "assumptions.toml"), read_toml(root / "sources.toml")
    settled = [{**table, "who": "settled"} for table in data.get("settled", [])]
    for table in settled:
        if table.get("source") not in sources or table.get("evidence") in ("I", "O"):
            raise DataError(f"assumptions.toml: only a run in a known source settles {table}")
    for table in data["assumption"] + settled:
        try:
            entry = Assumption(**table)
        except TypeError as error:
            raise DataError(f"assumptions.toml: {error}: {table}") from error
        if (entry.who not in ("driver", "simulator") and table not in settled
                or entry.evidence not in MARKS
                or not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", entry.id)):
            raise DataError(f"assumptions.toml: this entry is malformed: {table}")
        if found.setdefault(entry.id, entry) is not entry:
            raise DataError(f"assumptions.toml: two entries have the id {entry.id}")
    return list(found.values())


def c_string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"' if text else "NULL"


def c_row(entry: Assumption) -> str:
    texts = (entry.id, entry.who, entry.claim, entry.untestable)
    return "{" + ", ".join(map(c_string, texts)) + "},\n"


if __name__ == "__main__":
    rows = map(c_row, load_assumptions(Path(sys.argv[1])))
    Path(sys.argv[2]).write_text("".join(rows), encoding="utf-8")
