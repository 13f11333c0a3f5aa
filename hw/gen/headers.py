#!/usr/bin/env python3
"""Generates a C header and a C source for each group of the hardware data."""

import argparse
import sys
from pathlib import Path

import c_objects
import c_records
import c_tables
from facts import DataError
from load_facts import Group, load_groups

CONVENTIONS = """\
 * For a record R, in the units of its struct (shifts and biases are applied for the caller):
 *   qn_hw_R_pack(out, &v)     writes QN_HW_R_SIZE_B bytes, fixed bits included.
 *   qn_hw_R_unpack(&v, in)    fills v. Returns NULL, or a constant text that names the first wrong
 *                             fixed bit, unknown bit or unknown enum value.
 *   qn_hw_R_matches(word)     tells whether a first word has R's fixed fields.
 *   qn_hw_R_print(out, &v, indent)
 * For an enum E, qn_hw_E_name() and qn_hw_E_info() return NULL for an unknown value."""


def includes(*names: str) -> list[str]:
    return [f"#include <{name}.h>" for name in names]


def prelude(group: Group, groups: list[Group]) -> list[str]:
    if not group.freestanding_with:
        return [*includes("assert", "stdbool", "stdint", "stdio", "string"), ""]
    return ["#ifdef __KERNEL__", *includes("linux/string", "linux/types"), "#else",
            *includes("stdbool", "stddef", "stdint", "string"), "#endif", "",
            *(line for other in groups if other.name in group.freestanding_with
              for topic in other.topics for item in topic.constants
              for line in c_tables.declare_constant(item)),
            *c_objects.PRELUDE.splitlines(), ""]


def header(group: Group, groups: list[Group]) -> list[str]:
    lines = ["/*", f" * {group.doc}", f" * Generated from hw/{group.name}/.", " *",
             c_objects.CONVENTIONS if group.freestanding_with else CONVENTIONS, " */",
             "#pragma once", "", *prelude(group, groups)]
    for topic in group.topics:
        lines += [f"/* ---- {topic.title} ---- */", ""]
        lines += [line for item in topic.constants for line in c_tables.declare_constant(item)]
        lines += [line for item in topic.enums for line in c_tables.declare_enum(item)]
        lines += [line for item in topic.records for line in c_records.declare_record(item)]
        lines += [line for item in topic.blobs for line in c_tables.declare_blob(item)]
        lines += [line for item in topic.inputs for line in c_objects.declare_inputs(item)]
        lines += [line for item in topic.objects for line in c_objects.declare_object(item)]
    lines += ["/* ---- Inline functions ---- */", ""]
    for topic in group.topics:
        lines += [line for item in topic.enums for line in c_tables.name_function(item)]
        lines += [line for item in topic.records for line in c_records.inline_functions(item)]
    return lines


def source(group: Group) -> list[str]:
    lines = [f"/* Generated from hw/{group.name}/. */", f'#include "hw/{group.name}.h"', "",
             "#define compact(address) ((address) - QN_HW_COMPACT_BASE)"
             if group.freestanding_with else "#include <inttypes.h>", ""]
    for topic in group.topics:
        lines += [line for item in topic.enums for line in c_tables.define_table(item)]
        lines += [line for item in topic.records for line in c_records.define_printer(item)]
        lines += [line for item in topic.blobs for line in c_tables.define_blob(item)]
        lines += [line for item in topic.objects for line in c_objects.define_object(item)]
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the hw folder")
    parser.add_argument("output", type=Path, help="the folder to write into")
    arguments = parser.parse_args()
    try:
        groups = load_groups(arguments.data)
    except DataError as error:
        print(error, file=sys.stderr)
        return 1
    for group in groups:
        for suffix, lines in (("h", header(group, groups)), ("c", source(group))):
            (arguments.output / f"{group.name}.{suffix}").write_text("\n".join(lines), "utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
