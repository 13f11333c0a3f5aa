"""Reads the packet, descriptor and platform data files and refuses what is inconsistent."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facts import (MARKS, WORD_B, WORD_BITS, Blob, Column, Condition, Constant, DataError, Enum,
                   Field, Record, Span, Value)
from objects import Inputs, Object, load_object

Table = dict[str, Any]

SCALAR_TYPES = {"uint", "int", "hex", "bool", "float", "offset", "address"}
FACT_KEYS = {"name", "doc", "evidence", "source", "unused"}
FIELD_KEYS = {"word", "bits", "high", "type", "count", "stride", "shift", "minus", "fixed",
              "emitted", "when"}


@dataclass(frozen=True)
class Topic:
    """The content of one data file."""

    name: str
    title: str
    doc: str
    constants: list[Constant]
    enums: list[Enum]
    records: list[Record]
    blobs: list[Blob]
    inputs: list[Inputs]
    objects: list[Object]


@dataclass(frozen=True)
class Group:
    """The topics of one folder, which become one header. A topic follows those that it uses."""

    name: str
    doc: str
    topics: list[Topic]
    freestanding_with: list[str]


def read_toml(path: Path) -> Table:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8"))
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise DataError(f"{path}: {error}") from error


def parse_span(table: Table) -> Span:
    low, _, high = table.get("bits", f"0:{WORD_BITS - 1}").partition(":")
    return Span(table.get("word", 0) * WORD_BITS + int(low), int(high or low) - int(low) + 1)


def check_field_placement(record: Record) -> None:
    """Fields may share bits only if each has a condition."""
    for index, field in enumerate(record.fields):
        where = f"{record.name}.{field.name}"
        if field.mask >> (record.size_B * 8):
            raise DataError(f"{where} lies outside the record")
        if field.fixed is not None and field.fixed >> field.width:
            raise DataError(f"{where}: the fixed value does not fit")
        if isinstance(field.type, Enum) and any(v.value >> field.width for v in field.type.values):
            raise DataError(f"{where}: a value of {field.type.name} does not fit")
        for other in record.fields[:index]:
            if field.mask & other.mask and not (field.when and other.when):
                raise DataError(f"{where} overlaps {other.name}")


class Loader:
    """Turns tables into facts. Evidence and source pass from a table to what it holds."""

    def __init__(self, sources: Table) -> None:
        self.sources = sources
        self.types: dict[str, Enum | Record] = {}
        self.known_inputs: dict[str, Inputs] = {}

    def fact(self, table: Table, parent: Table, own_keys: set[str]) -> Table:
        name = table["name"]
        if unknown := table.keys() - FACT_KEYS - own_keys:
            raise DataError(f"{name}: unknown key {min(unknown)}")
        fact = {key: table.get(key, parent.get(key)) for key in ("evidence", "source")}
        if fact["evidence"] not in MARKS:
            raise DataError(f"{name}: evidence must be one of {', '.join(MARKS)}")
        if fact["source"] not in self.sources:
            raise DataError(f"{name}: source {fact['source']} is not in sources.toml")
        return fact | {"name": name, "doc": table.get("doc", ""),
                       "unused": table.get("unused", False)}

    def constant(self, table: Table, parent: Table) -> Constant:
        """TOML's integers have 63 bits, so a larger one is written as a string."""
        value = table["value"]
        return Constant(**self.fact(table, parent, {"value"}),
                        value=int(value, 0) if isinstance(value, str) else value)

    def blob(self, table: Table, parent: Table) -> Blob:
        data = bytearray(table["size_B"])
        for part in table["parts"]:
            content = bytes.fromhex(part["bytes"]) * part.get("repeat", 1)
            if part["offset"] + len(content) > len(data):
                raise DataError(f"{table['name']}: a part lies outside the blob")
            data[part["offset"]:part["offset"] + len(content)] = content
        return Blob(**self.fact(table, parent, {"size_B", "parts"}), data=bytes(data))

    def enum(self, table: Table, parent: Table) -> Enum:
        fact = self.fact(table, parent, {"values", "columns"})
        columns = [Column(c["name"], c.get("doc", ""), c.get("type", "uint"), c.get("count", 1),
                          c.get("set", False)) for c in table.get("columns", [])]
        values = [Value(**self.fact(v, fact, {"value", "row"}), value=v["value"],
                        row=v.get("row", [])) for v in table["values"]]
        if len({value.value for value in values}) != len(values):
            raise DataError(f"{table['name']}: two names have one value")
        if any(len(value.row) != len(columns) for value in values):
            raise DataError(f"{table['name']}: a row does not match the columns")
        self.types[table["name"]] = enum = Enum(**fact, values=values, columns=columns)
        return enum

    def field(self, table: Table, parent: Table) -> Field:
        high = table.get("high", [])
        parts = [table, high] if isinstance(high, dict) else [table, *high]
        spans = [parse_span(part) for part in parts]
        name = table.get("type", "bool" if spans[0].width == 1 else "uint")
        if name not in SCALAR_TYPES and name not in self.types:
            raise DataError(f"{table['name']}: unknown type {name}")
        kind = self.types.get(name, name)
        if isinstance(kind, Record):
            spans = [Span(spans[0].start, kind.words * WORD_BITS)]
        return Field(**self.fact(table, parent, FIELD_KEYS), spans=spans, type=kind,
                     count=table.get("count", 1), stride=table.get("stride", spans[0].width),
                     shift=table.get("shift", 0), minus=table.get("minus", 0),
                     fixed=table.get("fixed"), emitted=table.get("emitted"),
                     when=Condition(*table["when"].split()) if "when" in table else None)

    def record(self, table: Table, parent: Table) -> Record:
        fact = self.fact(table, parent, {"words", "size_B", "fields"})
        record = Record(**fact, size_B=table.get("size_B") or table["words"] * WORD_B,
                        fields=[self.field(field, fact) for field in table["fields"]])
        check_field_placement(record)
        self.types[record.name] = record
        return record

    def inputs(self, table: Table) -> Inputs:
        inputs = Inputs(table["name"], table["doc"], table["given"], table.get("derived", {}))
        self.known_inputs[inputs.name] = inputs
        return inputs

    def object(self, table: Table, parent: Table) -> Object:
        fact = self.fact(table, parent, {"size_B", "registers", "inputs", "slots"})
        return load_object(fact, table, self.known_inputs)

    def topic(self, path: Path) -> Topic:
        top = read_toml(path)
        try:
            return Topic(path.stem, top["title"], top["doc"],
                         [self.constant(table, top) for table in top.get("constant", [])],
                         [self.enum(table, top) for table in top.get("enum", [])],
                         [self.record(table, top) for table in top.get("record", [])],
                         [self.blob(table, top) for table in top.get("blob", [])],
                         [self.inputs(table) for table in top.get("inputs", [])],
                         [self.object(table, top) for table in top.get("object", [])])
        except KeyError as error:
            raise DataError(f"{path}: the key {error} is missing") from error
        except DataError as error:
            raise DataError(f"{path}: {error}") from error


def load_groups(root: Path) -> list[Group]:
    """Reads every group that groups.toml, in the folder `root`, lists."""
    loader = Loader(read_toml(root / "sources.toml"))
    return [Group(name, table["doc"],
                  [loader.topic(root / name / f"{topic}.toml") for topic in table["topics"]],
                  table.get("freestanding_with", []))
            for name, table in read_toml(root / "groups.toml").items()]
