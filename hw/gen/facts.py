"""The model of the packet, descriptor and platform facts, as the generators see them."""

from dataclasses import dataclass

WORD_B = 4
WORD_BITS = 32

MARKS = {
    "D": "Emitted by a public driver that passes conformance tests on the M4",
    "D+": "Emitted by that driver, outside the paths that its conformance run covers",
    "D*": "Emitted by that driver's Vulkan front end or by a later fork, on the M4",
    "Dv": "Seen only in that driver's Vulkan front end, which runs the Vulkan tests on the M4",
    "A": "Emitted by Aurora's driver, which has run the Vulkan tests on the M4",
    "K": "Required or done by the kernel driver used with it",
    "KA": "Done only by the kernel driver of firmware value set A",
    "KG": "Done only by the kernel driver of firmware value set G",
    "P": "Shown by a hardware probe",
    "O": "Only observed in the output of Apple's stack",
    "I": "Inferred, or carried over from the M1",
}


class DataError(Exception):
    """A data file is wrong. The message says where and how."""


@dataclass(frozen=True)
class Fact:
    """What everything in the data has: a name, a description and its provenance."""

    name: str
    doc: str
    evidence: str
    source: str
    unused: bool


@dataclass(frozen=True)
class Constant(Fact):
    value: int | float


@dataclass(frozen=True)
class Blob(Fact):
    data: bytes


@dataclass(frozen=True)
class Column:
    name: str
    doc: str
    type: str
    count: int
    is_set: bool


@dataclass(frozen=True)
class Value(Fact):
    value: int
    row: list[object]


@dataclass(frozen=True)
class Enum(Fact):
    values: list[Value]
    columns: list[Column]


@dataclass(frozen=True)
class Span:
    """Consecutive bits of a record, counted from bit 0 of its first word."""

    start: int
    width: int

    @property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.start


@dataclass(frozen=True)
class Condition:
    """Makes a field's presence depend on an earlier enum field."""

    field: str
    operator: str
    value: str


@dataclass(frozen=True)
class Field(Fact):
    """A value is stored as (value >> shift) - minus, low bits in the first span."""

    spans: list[Span]
    type: "str | Enum | Record"
    count: int
    stride: int
    shift: int
    minus: int
    fixed: int | None
    emitted: int | None
    when: Condition | None

    @property
    def width(self) -> int:
        return sum(span.width for span in self.spans)

    def element_spans(self, index: int) -> list[Span]:
        return [Span(span.start + index * self.stride, span.width) for span in self.spans]

    @property
    def mask(self) -> int:
        return sum(span.mask for i in range(self.count) for span in self.element_spans(i))


@dataclass(frozen=True)
class Record(Fact):
    size_B: int
    fields: list[Field]

    @property
    def words(self) -> int:
        return (self.size_B + WORD_B - 1) // WORD_B

    @property
    def variable_fields(self) -> list[Field]:
        return [field for field in self.fields if field.fixed is None]

    @property
    def fixed_bits(self) -> int:
        return sum((field.fixed or 0) << field.spans[0].start for field in self.fields)

    @property
    def variable_mask(self) -> int:
        mask = 0
        for field in self.variable_fields:
            mask |= field.mask
        return mask


def word_of(bits: int, index: int) -> int:
    return (bits >> (WORD_BITS * index)) & ((1 << WORD_BITS) - 1)
