#!/usr/bin/env python3
"""Prints the Ninja targets that a Meson build installs. Meson has no target for just those."""

import json
import sys
from pathlib import Path


def main() -> None:
    objects = Path(sys.argv[1]).resolve()
    for target in json.loads((objects / "meson-info/intro-targets.json").read_text()):
        for name in target["filename"] if target["installed"] else []:
            print(Path(name).relative_to(objects))


if __name__ == "__main__":
    main()
