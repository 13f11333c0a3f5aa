#!/usr/bin/env python3
"""Generates the C enumerations and tables of the instruction set from hw/isa."""

import argparse
from pathlib import Path

from isa_enums import enums_header
from isa_tables import members_header, tables_source

OUTPUTS = {"enums.h": enums_header, "members.h": members_header, "tables.c": tables_source}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outputs", nargs="+", type=Path, help=" or ".join(OUTPUTS))
    for path in parser.parse_args().outputs:
        path.write_text(OUTPUTS[path.name]())


if __name__ == "__main__":
    main()
