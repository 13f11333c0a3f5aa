"""Expands an operand's scheme (hw/isa/README.md) into one plain layout for each kind of operand."""

from dataclasses import dataclass, field
from itertools import product
from typing import Iterator

from isa_bits import Pattern, mask, mask_of, positions
from isa_model import DataError

PLAIN_FILES = ("gpr", "uniform", "pub", "frame", "imm", "none")
SCHEMES = ("v", "w", "dst", *PLAIN_FILES)
BIT_PARTS = ("R", "N", "h", "l", "s", "t", "c", "d", "u", "z", "r", "a", "n", "b", "i", "x",
             "word", "half", "value")
KINDS = ("G", "L", "H", "W", "U", "UL", "UH", "UW", "P", "PL", "PH", "PW", "I", "F", "bfloat", "-")
ALWAYS = -1

Parts = dict[str, str]


@dataclass
class Layout:
    """One kind of operand in one form. Its number is (the `index` bits << shift) + bias."""

    file: str
    size: int = 32
    when: str = "always"
    select: Pattern = field(default_factory=Pattern)
    index: list[int] = field(default_factory=list)
    shift: int = 0
    bias: int = 0
    end: int = 0
    flags: dict[str, int] = field(default_factory=dict)
    usual: int = 0
    ignored: int = 0
    bfloat: bool = False
    tied: bool = False
    hinted: bool = False
    evidence: str = "D"

    @property
    def covered(self) -> int:
        flags = [bit for bit in self.flags.values() if bit != ALWAYS]
        return self.select.mask | mask_of(self.index + flags)

    @property
    def kind(self) -> str:
        """The name that combinations.toml knows it by."""
        if self.bfloat:
            return "bfloat"
        size = {16: "H" if self.bias else "L", 64: "W"}.get(self.size, "")
        return {"gpr": size or "G", "uniform": "U" + size, "pub": "P" + size, "imm": "I",
                "frame": "F", "none": "-"}[self.file]


def parse(text: str, base: Parts | None = None) -> Parts:
    """Reads a layout. One that names no scheme amends `base`."""
    words = text.split()
    parts = {"scheme": words.pop(0)} if words[0] in SCHEMES else dict(base or {})
    for word in words:
        key, equals, value = word.partition("=")
        parts[key] = value if equals else "yes"
    return {key: value for key, value in parts.items() if value}


class Expander:
    """The layouts of one operand. `types` holds "float", "int", or both if other fields decide."""

    def __init__(self, parts: Parts, dst: Parts | None, types: list[str]) -> None:
        self.parts, self.types = parts, types
        self.is_dst = dst is parts
        self.sizing = dst if dst and parts.get("size") == "D" else parts

    def bits(self, *keys: str) -> list[int]:
        return [bit for key in keys for bit in positions(self.parts.get(key, ""))]

    def select(self, layout: Layout, **values: int) -> None:
        for key, value in values.items():
            if key in self.parts:
                layout.select.require(self.bits(key), value)

    def add_flags(self, layout: Layout, **keys: str) -> None:
        for flag, key in keys.items():
            if key in self.parts:
                always = self.parts[key] == "always"
                layout.flags[flag] = ALWAYS if always else self.bits(key)[0]

    def start(self, file: str, size: int, operand_type: str) -> Layout:
        layout = Layout(file, size, operand_type if len(self.types) > 1 else "always")
        if operand_type == "float":
            self.add_flags(layout, abs="a", neg="n")
        else:
            self.add_flags(layout, sext="x" if "x" in self.parts else "n")
        return layout

    def sizes(self) -> Iterator[tuple[int, list[int], int]]:
        """Each size, with the bits and the value that select it."""
        bits = positions(self.sizing.get("s", self.sizing.get("t", "")))
        if not bits:
            yield int(self.sizing.get("size", "32").replace("any", "0")), [], 0
        for size, code in [(32, 1), (16, 0), (64, 2)][:len(bits) + 1 if bits else 0]:
            yield size, bits, code ^ ("t" in self.sizing)

    def registers(self, file: str, operand_type: str, low: list[int]) -> Iterator[Layout]:
        """A layout for each size, half and float format. `low` is the bit that picks a half."""
        formats = [False, True] if operand_type == "float" and self.bits("b", "i") else [False]
        for (size, bits, code), high, bfloat in product(self.sizes(), (0, 1), formats):
            if (high or bfloat) and size != 16 or high and not low:
                continue
            layout = self.start(file, size, operand_type)
            layout.select.require(bits, code)
            layout.shift, layout.bias, layout.bfloat = 1, high, bfloat
            if size == 16:
                layout.select.require(low, high)
                if len(formats) > 1:
                    self.select(layout, b=bfloat, i=not bfloat)
            if file == "gpr" or file == "pub":
                self.add_flags(layout, release="d", hint="c")
                layout.hinted = "hinted" in self.parts
            yield layout

    def immediate(self, operand_type: str, usual_size: int) -> Layout:
        layout = self.start("imm", 32, operand_type)
        layout.ignored = mask_of(self.bits("s", "i"))
        layout.usual = mask_of(self.bits("s")[:usual_size])
        return layout

    def compact(self, operand_type: str, publishes: bool) -> Iterator[Layout]:
        low = self.bits("l")
        if not publishes:
            for layout in self.registers("gpr", operand_type, low):
                self.select(layout, u=0)
                layout.index = self.bits("R", "h")
                yield layout
        if "u" not in self.parts:
            return
        for layout in self.registers("pub" if publishes else "uniform", operand_type, low):
            self.select(layout, u=1)
            if self.is_dst:
                self.add_flags(layout, hint="c")
            else:
                self.select(layout, c=0)
            layout.index = self.bits("R", "h", "z") if self.is_dst else self.bits("R", "d", "h")
            yield layout
        if not self.is_dst:
            usual_size = 1 if operand_type == "float" else int(self.parts.get("imm_s", "1"))
            layout = self.immediate(operand_type, usual_size)
            self.select(layout, u=1, c=1)
            layout.index, layout.shift = self.bits("l", "R", "d"), 0 if low else 1
            yield layout

    def wide(self, operand_type: str, publishes: bool) -> Iterator[Layout]:
        number = self.bits("N")
        no_imm = self.is_dst or "no_imm" in self.parts
        for file in ["pub"] if publishes else ["gpr"] + ["uniform"] * ("r" in self.parts):
            for layout in self.registers(file, operand_type, number[:1]):
                self.select(layout, r=file == "gpr", o=file != "gpr")
                if file == "uniform" and not no_imm:
                    self.select(layout, d=1)
                layout.shift = {0: 0, 64: 1 + self.is_dst}.get(layout.size, 1)
                layout.index = number[layout.shift:] + self.bits("c") * (file == "uniform")
                yield layout
        if "r" in self.parts and not no_imm:
            layout = self.immediate(operand_type, int(self.parts.get("imm_s", "0")))
            self.select(layout, r=0, d=0, o=1)
            layout.index = number
            yield layout

    def plain(self) -> Layout:
        parts = self.parts
        layout = Layout(parts["scheme"], next(self.sizes())[0],
                        select=Pattern(parts.get("when", "")))
        layout.index = self.bits("word", "half", "value")
        layout.shift = int(parts.get("align", "1")).bit_length() if "word" in parts else 0
        layout.end = 2 * int(parts.get("end", "0"))
        layout.usual = mask(parts.get("usual", ""))
        layout.ignored = layout.usual | mask(parts.get("ignored", ""))
        layout.evidence = parts.get("mark", "D")
        self.add_flags(layout, release="d", hint="c", sext="x", abs="a", neg="n")
        return layout

    def layouts(self, publishes: bool) -> list[Layout]:
        scheme = self.parts["scheme"]
        if scheme == "dst":
            return [Layout("gpr", 0, tied=True)]
        if scheme in PLAIN_FILES:
            return [self.plain()]
        if scheme not in SCHEMES:
            raise DataError(f"unknown scheme {scheme}")
        layouts = [layout for each in self.types for layout in
                   (self.wide if scheme == "w" else self.compact)(each, publishes)]
        if "optional" in self.parts:
            absent = Layout("none", when="unread")
            absent.select.require(self.bits(*BIT_PARTS), 0)
            layouts.insert(0, absent)
        return layouts
