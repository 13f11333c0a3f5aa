"""Writes hw/isa/enums.h: the operations and the values of their fields."""

from isa_model import EVIDENCE, Enumeration, Operation, load, load_enumerations, load_operations

BANNER = "/* Generated from hw/isa by hw/gen/isa.py. Do not edit. */\n"


def c_enum(name: str, doc: str, rows: list[tuple[str, str]]) -> str:
    body = "".join(f"    {row},{f' /* {note} */' if note else ''}\n" for row, note in rows)
    return f"\n/* {doc} */\nenum {name} {{\n{body}}};\n"


def describe(operation: Operation) -> str:
    operands = ["D"] * operation.has_dst + operation.sources
    return f"({', '.join(operands)}; {', '.join(operation.members)}) {operation.doc}"


def c_set(enum: Enumeration, name: str) -> str:
    stem = enum.name.removesuffix("_kind")
    tests = " ||\n           ".join(f"value == {enum.prefix}_{enum.value(each).name.upper()}"
                                    for each in enum.sets[name].split())
    return (f"\nstatic inline bool qn_{stem}_is_{name}(enum qn_{enum.name} value)\n"
            f"{{\n    return {tests};\n}}\n")


def enums_header() -> str:
    text = BANNER + "#pragma once\n\n#include <stdbool.h>\n"
    text += c_enum("qn_isa_evidence", "From strongest to weakest.",
                   [(f"QN_ISA_EVIDENCE_{name}", "") for name in EVIDENCE.values()])
    operations = load_operations()
    text += c_enum("qn_op", "Operations: (operands; members) meaning.",
                   [(f"QN_OP_{op.name.upper()}", describe(op)) for op in operations.values()])
    text += f"#define QN_NUM_OPS {len(operations)}\n"
    for enum in load_enumerations().values():
        rows = [(f"{enum.prefix}_{value.name.upper()} = {value.value:#x}",
                 f"[{value.evidence}] {value.doc}".strip()) for value in enum.values]
        if enum.prefix:
            text += c_enum(f"qn_{enum.name}", enum.doc, rows)
        text += "".join(c_set(enum, name) for name in enum.sets)
    modes = load("texture-modes.toml")
    for name, doc in (("target", "Texture targets."), ("lod", "Sources of the level of detail.")):
        text += c_enum(f"qn_tex_{name}", doc, [(f"QN_TEX_{name.upper()}_{each.upper()}", "")
                                               for each in modes[name + "s"]])
    return text
