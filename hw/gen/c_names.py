"""How facts are spelled in C."""

import textwrap

from facts import Enum, Field, Record


def symbol(*parts: str) -> str:
    return "_".join(("qn_hw", *parts))


def macro(*parts: str) -> str:
    return symbol(*parts).upper()


def literal(value: int | float) -> str:
    if isinstance(value, float):
        return f"{value}f"
    return f"((uint64_t){value:#x}ull)" if value >> 32 else f"{value:#x}u"


def comment(text: str, indent: str = "") -> list[str]:
    lines = textwrap.wrap(text, 92 - len(indent))
    if len(lines) <= 1:
        return [f"{indent}/* {line} */" for line in lines]
    return [f"{indent}/*", *(f"{indent} * {line}" for line in lines), f"{indent} */"]


def member(c_type: str, name: str, count: int, doc: str) -> list[str]:
    return [*comment(doc, "    "), f"    {c_type} {name}{f'[{count}]' if count > 1 else ''};"]


def field_type(field: Field) -> str:
    if isinstance(field.type, Enum):
        return f"enum {symbol(field.type.name)}"
    if isinstance(field.type, Record):
        return f"struct {symbol(field.type.name)}"
    if field.type in ("bool", "float"):
        return field.type
    if field.type == "int":
        return "int32_t"
    return "uint64_t" if field.width + field.shift + field.minus > 32 else "uint32_t"


def elements(field: Field) -> list[str]:
    """The names of a field's elements inside its struct."""
    if field.count == 1:
        return [field.name]
    return [f"{field.name}[{index}]" for index in range(field.count)]
