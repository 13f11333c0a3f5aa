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


def load_assumptions(root: Path) -> list[Assumption]:
    found: dict[str, Assumption] = {}
    for table in read_toml(root / "assumptions.toml")["assumption"]:
        try:
            entry = Assumption(**table)
        except TypeError as error:
            raise DataError(f"assumptions.toml: {error}: {table}") from error
        if (entry.who not in ("driver", "simulator") or entry.evidence not in MARKS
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
