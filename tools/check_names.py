#!/usr/bin/env python3
"""Fails if a struct, union or enum tag of src/ has two definitions, and so two meanings.

A public tag (qn_...) is unique in the whole tree. A file's private tag is unique too, except in
src/driver, whose many small passes each have a `struct state` or the like.
"""

import re
import sys
from pathlib import Path

DEFINITION = re.compile(r"\b(?:struct|union|enum)\s+(\w+)\s*(?:\{|QN_LIST_OF\b)")
# The kernel's core declares this one, and each of its hosts defines it.
OPAQUE = {"qn_host"}


def clashes(src: Path) -> list[str]:
    places: dict[str, list[str]] = {}
    for path in sorted(src.rglob("*.[ch]")):
        name = path.relative_to(src).as_posix()
        for tag in DEFINITION.findall(path.read_text(errors="replace")):
            if tag not in OPAQUE and (tag.startswith("qn_") or not name.startswith("driver/")):
                places.setdefault(tag, []).append(name)
    return [f"{tag} is defined in {' and in '.join(names)}"
            for tag, names in places.items() if len(names) > 1]


if __name__ == "__main__":
    sys.exit("\n".join(clashes(Path(sys.argv[1]))) or 0)
