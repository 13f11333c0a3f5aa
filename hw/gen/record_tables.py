#!/usr/bin/env python3
"""Generates a table of fields for each record, for tools that take any record apart."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from c_names import elements, symbol
from facts import DataError, Enum, Field, Record, Span
from load_facts import load_groups

DECLARATIONS = """\
/* The fields of every record, as data. Generated from hw/. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define QN_HW_MAX_RECORD_B {largest_B}

enum qn_hw_field_type {{
    QN_HW_FIELD_UINT,
    QN_HW_FIELD_INT,
    QN_HW_FIELD_HEX,
    QN_HW_FIELD_BOOL,
    QN_HW_FIELD_FLOAT,
    QN_HW_FIELD_OFFSET,
    QN_HW_FIELD_ADDRESS,
    QN_HW_FIELD_ENUM,
}};

struct qn_hw_named_value {{
    const char *name; /* NULL ends a list */
    uint64_t value;
}};

/* A value is stored as (value >> shift) - minus, with its low bits in the first span. */
struct qn_hw_field {{
    const char *name; /* such as "front.compare" or "local[2]"; NULL ends a list */
    enum qn_hw_field_type type;
    struct {{
        uint16_t start, width; /* in bits; a width of 0 ends the list */
    }} spans[{spans}];
    uint8_t shift, minus;
    const struct qn_hw_named_value *values;
    /* If set, the field is there only when that other one has the value, or has not. */
    const char *selector;
    uint64_t selector_value;
    bool selector_differs;
}};

struct qn_hw_record {{
    const char *name;
    uint32_t size_B;
    const struct qn_hw_field *fields;
    /* Bits outside the fields, and the only values that are known to work for them. */
    uint8_t fixed_mask[QN_HW_MAX_RECORD_B], fixed[QN_HW_MAX_RECORD_B];
}};
"""


@dataclass(frozen=True)
class Leaf:
    """One element of a field that is not a record itself, placed in the outermost record."""

    prefix: str
    name: str
    field: Field
    spans: list[Span]
    owner: Record


def leaves(record: Record, prefix: str = "", start: int = 0) -> Iterator[Leaf]:
    for field in record.variable_fields:
        for index, name in enumerate(elements(field)):
            spans = [Span(start + span.start, span.width) for span in field.element_spans(index)]
            if isinstance(field.type, Record):
                yield from leaves(field.type, f"{prefix}{name}.", spans[0].start)
            else:
                yield Leaf(prefix, name, field, spans, record)


def fixed_bits(record: Record) -> int:
    return record.fixed_bits | sum(
        fixed_bits(field.type) << field.element_spans(index)[0].start
        for field in record.variable_fields if isinstance(field.type, Record)
        for index in range(field.count))


def condition(leaf: Leaf) -> str:
    when = leaf.field.when
    if not when:
        return "0, 0, false"
    selector = next(field.type for field in leaf.owner.fields if field.name == when.field)
    assert isinstance(selector, Enum)
    value = next(value.value for value in selector.values if value.name == when.value)
    return f'"{leaf.prefix}{when.field}", {value}, {str(when.operator == "!=").lower()}'


def field_row(leaf: Leaf) -> str:
    kind = leaf.field.type
    type_name, values = ("enum", f"{kind.name}_values") if isinstance(kind, Enum) else (kind, "0")
    spans = ", ".join(f"{{{span.start}, {span.width}}}" for span in leaf.spans)
    return (f'    {{"{leaf.prefix}{leaf.name}", QN_HW_FIELD_{str(type_name).upper()}, {{{spans}}}, '
            f"{leaf.field.shift}, {leaf.field.minus}, {values}, {condition(leaf)}}},")


def byte_list(bits: int, size_B: int) -> str:
    data = (bits & ((1 << 8 * size_B) - 1)).to_bytes(size_B, "little")
    return "{" + ", ".join(map(str, data)) + "}"


def define_record(record: Record) -> list[str]:
    variable = 0
    for leaf in leaves(record):
        variable |= sum(span.mask for span in leaf.spans)
    return [f"static const struct qn_hw_field {record.name}_fields[] = {{",
            *map(field_row, leaves(record)), "    {0},", "};",
            f"const struct qn_hw_record {symbol(record.name, 'record')} = {{",
            f'    "{record.name}", {record.size_B}, {record.name}_fields,',
            f"    {byte_list(~variable, record.size_B)},",
            f"    {byte_list(fixed_bits(record), record.size_B)},", "};", ""]


def define_values(enum: Enum) -> list[str]:
    return [f"static const struct qn_hw_named_value {enum.name}_values[] = {{",
            *(f'    {{"{value.name}", {value.value}}},' for value in enum.values),
            "    {0},", "};", ""]


def header(records: list[Record]) -> list[str]:
    spans = 1 + max(len(leaf.spans) for record in records for leaf in leaves(record))
    return [DECLARATIONS.format(largest_B=max(record.size_B for record in records), spans=spans),
            *(f"extern const struct qn_hw_record {symbol(record.name, 'record')};"
              for record in records), ""]


def source(records: list[Record]) -> list[str]:
    enums = {leaf.field.type.name: leaf.field.type for record in records for leaf in leaves(record)
             if isinstance(leaf.field.type, Enum)}
    return ["/* Generated from hw/. */", '#include "hw/records.h"', "",
            *(line for enum in enums.values() for line in define_values(enum)),
            *(line for record in records for line in define_record(record))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the hw folder")
    parser.add_argument("output", type=Path, help="the folder to write into")
    arguments = parser.parse_args()
    try:
        records = [record for group in load_groups(arguments.data) for topic in group.topics
                   for record in topic.records]
    except DataError as error:
        print(error, file=sys.stderr)
        return 1
    for name, lines in (("records.h", header(records)), ("records.c", source(records))):
        (arguments.output / name).write_text("\n".join(lines), "utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
