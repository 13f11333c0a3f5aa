"""The model of firmware objects, and its loader. An object is a list of slots, each filled from an
expression over named inputs. Two public drivers, A and G, fill some slots differently."""

import re
from dataclasses import dataclass
from typing import Any

from facts import DataError, Fact

Table = dict[str, Any]

SIZES_B = {"u8": 1, "u16": 2, "u32": 4, "u64": 8}
REGISTER_NUMBER_B = 4
REGISTER_B = REGISTER_NUMBER_B + SIZES_B["u64"]
SYMBOL = re.compile(r"\b(?!compact\b)[a-z_]\w*")
SLOT_KEYS = {"at", "type", "name", "value", "g", "baseline", "owner", "when", "doc"}


@dataclass(frozen=True)
class Inputs:
    name: str
    doc: str
    given: dict[str, str]
    derived: dict[str, str]


@dataclass(frozen=True)
class Slot:
    """One row of a table. `offsets` are those of the values, also in a register list."""

    name: str
    doc: str
    offsets: list[int]
    registers: list[int]
    size_B: int
    owner: str
    value: str
    g: str
    baseline_is_g: bool
    when: str


@dataclass(frozen=True)
class Object(Fact):
    size_B: int
    inputs: list[Inputs]
    slots: list[Slot]

    @property
    def is_register_list(self) -> bool:
        return bool(self.slots[0].registers)

    def holder(self, symbol: str) -> Inputs:
        for inputs in self.inputs:
            if symbol in inputs.given or symbol in inputs.derived:
                return inputs
        raise DataError(f"{self.name}: no input is named {symbol}")


def load_slot(table: Table, first_register: int | None) -> Slot:
    if unknown := table.keys() - SLOT_KEYS:
        raise DataError(f"a slot has the unknown key {min(unknown)}")
    offsets = table["at"] if isinstance(table["at"], list) else [table["at"]]
    registers = []
    if first_register is not None:
        registers = offsets
        offsets = [(first_register + index) * REGISTER_B + REGISTER_NUMBER_B
                   for index in range(len(registers))]
    return Slot(table.get("name", ""), table.get("doc", ""), offsets, registers,
                SIZES_B[table.get("type", "u64")], table.get("owner", "host"),
                table.get("value", ""), table.get("g", ""), table.get("baseline") == "g",
                table.get("when", ""))


def check_object(item: Object) -> None:
    filled: set[int] = set()
    for slot in item.slots:
        for symbol in SYMBOL.findall(f"{slot.value} {slot.when} {slot.g * slot.baseline_is_g}"):
            item.holder(symbol)
        for offset in slot.offsets:
            span = set(range(offset, offset + slot.size_B))
            if max(span) >= item.size_B or span & filled:
                raise DataError(f"{item.name}: the slot at {offset:#x} overlaps or lies outside")
            filled |= span if slot.value else set()


def load_object(fact: Table, table: Table, known_inputs: dict[str, Inputs]) -> Object:
    slots: list[Slot] = []
    registers = 0
    for row in table["slots"]:
        slots.append(load_slot(row, registers if table.get("registers") else None))
        registers += len(slots[-1].registers)
    item = Object(**fact, size_B=registers * REGISTER_B or table["size_B"], slots=slots,
                  inputs=[known_inputs[name] for name in table["inputs"]])
    check_object(item)
    return item
