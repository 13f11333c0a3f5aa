"""Reads the encoding-independent part of hw/isa: operations, field values and texture modes."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parent.parent / "isa"

# From strongest to weakest, with the name of each in C.
EVIDENCE = {"D": "D", "Dv": "DV", "D*": "D_STAR", "D+": "D_PLUS", "K": "K", "P": "P", "O": "O",
            "I": "I"}
STAGES = ["compute", "vertex", "fragment", "end_of_tile", "launch"]


class DataError(Exception):
    """The description contradicts itself."""


def load(name: str) -> dict[str, Any]:
    with open(DATA / name, "rb") as file:
        return tomllib.load(file)


def weakest(*marks: str) -> str:
    return max(marks, key=list(EVIDENCE).index)


def has_run(mark: str) -> bool:
    """Whether code that is not Apple's has used it on silicon."""
    return mark not in ("O", "I")


@dataclass
class Operation:
    name: str
    doc: str
    has_dst: bool
    sources: list[str]
    members: list[str]
    floats: str
    asynchronous: bool
    stages: list[str]


@dataclass
class Value:
    name: str
    value: int
    code: int
    evidence: str
    doc: str


@dataclass
class Enumeration:
    name: str
    prefix: str
    doc: str
    source: str
    values: list[Value]
    sets: dict[str, str] = field(default_factory=dict)
    open_bits: int = 0

    def value(self, name: str) -> Value:
        return next(value for value in self.values if value.name == name)


@dataclass
class TextureMode:
    value: int
    target: str
    lod: str
    evidence: str
    compare: bool = False
    offset: bool = False
    min_lod: bool = False
    constant: bool = False
    params: str = ""
    layout: str = "D"

    @property
    def name(self) -> str:
        flags = [flag for flag in ("constant", "compare", "offset", "min_lod")
                 if getattr(self, flag)]
        return "_".join([self.target, self.lod, *flags])


@dataclass
class Member:
    name: str
    key: str
    type: str
    c: str


@cache
def load_members() -> dict[str, Member]:
    return {name: Member(name, row.get("key", name), row.get("type", "uint"), row.get("c", name))
            for name, row in load("members.toml")["member"].items()}


@cache
def load_operations() -> dict[str, Operation]:
    operations = {}
    for name, row in load("operations.toml")["operation"].items():
        operands = row.get("operands", "").split()
        operations[name] = Operation(
            name, row["doc"], "D" in operands, [each for each in operands if each != "D"],
            row.get("members", "").split(), row.get("floats", "none"), row.get("async", False),
            row["stages"].split() if "stages" in row else STAGES)
    return operations


def load_texture_modes() -> list[TextureMode]:
    return [TextureMode(**row) for row in load("texture-modes.toml")["modes"]]


@cache
def load_enumerations() -> dict[str, Enumeration]:
    enumerations = {}
    for name, table in load("values.toml").items():
        codes = table.get("codes") or [row[0] for row in table["values"].values()]
        values = [Value(key, row[0], code, row[1], row[2])
                  for (key, row), code in zip(table["values"].items(), codes, strict=True)]
        enumerations[name] = Enumeration(name, table.get("prefix", ""), table["doc"],
                                         table["source"], values, table.get("sets", {}),
                                         table.get("open_bits", 0))
    modes = [Value(mode.name, mode.value, mode.value,
                   weakest(mode.evidence, mode.layout if mode.params else "O"),
                   mode.params or "layout unknown") for mode in load_texture_modes()]
    enumerations["tex_mode"] = Enumeration("tex_mode", "QN_TEX",
                                           "Texture modes, with their parameter words.",
                                           load("texture-modes.toml")["source"], modes)
    return enumerations
