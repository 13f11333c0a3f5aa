"""Writes the C form of constants, enums with their tables, and blobs."""

import json

from c_names import comment, literal, macro, member, symbol
from facts import Blob, Column, Constant, Enum

COLUMN_TYPES = {"bool": "bool", "char": "char", "string": "const char *", "address": "uint64_t"}
BYTES_PER_LINE = 16


def declare_constant(constant: Constant) -> list[str]:
    return [*comment(constant.doc), f"#define {macro(constant.name)} {literal(constant.value)}", ""]


def info_prototype(enum: Enum) -> str:
    info = symbol(enum.name, "info")
    return f"const struct {info} *{info}(enum {symbol(enum.name)} value)"


def declare_enum(enum: Enum) -> list[str]:
    lines = [*comment(enum.doc), f"enum {symbol(enum.name)} {{"]
    for value in enum.values:
        lines += [*comment(value.doc, "    "),
                  f"    {macro(enum.name, value.name)} = {value.value},"]
    lines += ["};", ""]
    if enum.columns:
        lines.append(f"struct {symbol(enum.name, 'info')} {{")
        for column in enum.columns:
            c_type = COLUMN_TYPES.get(column.type, "uint32_t")
            lines += member(c_type, column.name, column.count, column.doc)
        lines += ["};", f"{info_prototype(enum)};", ""]
    return lines


def lookup(enum: Enum, results: list[str]) -> list[str]:
    """The end of a function that gives one result per value, and NULL for any other."""
    cases = [f"    case {macro(enum.name, value.name)}: return {result};"
             for value, result in zip(enum.values, results)]
    return ["    switch (value) {", *cases, "    }", "    return NULL;", "}", ""]


def name_function(enum: Enum) -> list[str]:
    name = symbol(enum.name)
    return [f"static inline const char *{name}_name(enum {name} value)", "{",
            *lookup(enum, [f'"{value.name}"' for value in enum.values])]


def cell(column: Column, content: object) -> str:
    if isinstance(content, list):
        return "{" + ", ".join(cell(column, item) for item in content) + "}"
    if column.is_set:
        return " | ".join(f"1u << {macro(column.type, name)}" for name in str(content).split())
    if column.type == "char":
        return f"'{content}'"
    return json.dumps(content)


def define_table(enum: Enum) -> list[str]:
    if not enum.columns:
        return []
    rows = ["        {" + ", ".join(map(cell, enum.columns, value.row)) + "},"
            for value in enum.values]
    return [info_prototype(enum), "{",
            f"    static const struct {symbol(enum.name, 'info')} rows[] = {{", *rows, "    };",
            *lookup(enum, [f"&rows[{index}]" for index in range(len(rows))])]


def blob_declarator(blob: Blob) -> str:
    return f"const uint8_t {symbol(blob.name)}[{macro(blob.name, 'size_B')}]"


def declare_blob(blob: Blob) -> list[str]:
    return [*comment(blob.doc), f"#define {macro(blob.name, 'size_B')} {literal(len(blob.data))}",
            f"extern {blob_declarator(blob)};", ""]


def define_blob(blob: Blob) -> list[str]:
    rows = ["   " + "".join(f" {byte:#04x}," for byte in blob.data[start:start + BYTES_PER_LINE])
            for start in range(0, len(blob.data), BYTES_PER_LINE)]
    return [f"{blob_declarator(blob)} = {{", *rows, "};", ""]
