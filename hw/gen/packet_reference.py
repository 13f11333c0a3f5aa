"""Writes the reference pages of the packets, descriptors and platform facts."""

from collections.abc import Iterator

from facts import WORD_BITS, Blob, Column, Enum, Fact, Field, Record, Span
from load_facts import Group, Topic
from markdown import code, page, sentences, table
from objects import Inputs, Object, Slot

BYTES_PER_LINE = 16
LARGEST_DECIMAL = 1 << 16


def provenance(fact: Fact) -> str:
    return f"{fact.evidence}, {fact.source}"


def meaning(fact: Fact) -> str:
    return sentences(fact.doc, "Quince does not use it." if fact.unused else "")


def number(value: int | float) -> str:
    return f"{value:#x}" if isinstance(value, int) and value > LARGEST_DECIMAL else str(value)


def cell(column: Column, content: object) -> str:
    if isinstance(content, bool):
        return "yes" if content else "no"
    if isinstance(content, list):
        return " ".join(map(str, content))
    return f"{content:#x}" if column.type in ("hex", "address") else str(content)


def enum_section(enum: Enum) -> list[str]:
    header = ["Value", "Name", *(code(column.name) for column in enum.columns), "Meaning",
              "Evidence"]
    rows = [[value.value, code(value.name), *map(cell, enum.columns, value.row), meaning(value),
             provenance(value)] for value in enum.values]
    notes = [f"{code(column.name)}: {column.doc}" for column in enum.columns if column.doc]
    return [f"### {enum.name}", "", sentences(enum.doc, *notes), "", *table(header, rows)]


def position(span: Span) -> str:
    word, low = divmod(span.start, WORD_BITS)
    if span.width == WORD_BITS and low == 0:
        return f"w{word}"
    return f"w{word}[{low}]" if span.width == 1 else f"w{word}[{low}:{low + span.width - 1}]"


def encoding(field: Field) -> str:
    if field.fixed is not None:
        return f"always {code(hex(field.fixed))}"
    kind = field.type if isinstance(field.type, str) else code(field.type.name)
    steps = [kind,
             f"only Apple's driver writes other than {field.emitted}" * (field.emitted is not None),
             f"divided by {1 << field.shift}" if field.shift else "",
             f"less {field.minus}" if field.minus else "",
             f"{field.count} of them, {field.stride} bits apart" if field.count > 1 else "",
             f"if {code(' '.join(vars(field.when).values()))}" if field.when else ""]
    return ", ".join(filter(None, steps))


def record_section(record: Record) -> list[str]:
    rows = [[", ".join(map(position, field.spans)), code(field.name), encoding(field),
             meaning(field), provenance(field)]
            for field in sorted(record.fields, key=lambda field: field.spans[0].start)]
    return [f"### {record.name}", "", sentences(record.doc, f"{record.size_B} bytes."), "",
            *table(["Bits", "Field", "Encoding", "Meaning", "Evidence"], rows)]


def blob_section(blob: Blob) -> list[str]:
    lines: list[str] = []
    previous = b""
    for start in range(0, len(blob.data), BYTES_PER_LINE):
        row = blob.data[start:start + BYTES_PER_LINE]
        if row != previous:
            lines.append(f"{start:03x}  {row.hex(' ')}")
        elif lines[-1] != "*":
            lines.append("*")
        previous = row
    facts = f"{len(blob.data)} bytes; `*` repeats a line. Evidence: {provenance(blob)}."
    return [f"### {blob.name}", "", sentences(blob.doc, facts), "", "```", *lines, "```", ""]


def inputs_section(inputs: Inputs) -> list[str]:
    given = ", ".join(code(name) + (f" ({doc.rstrip('.')})" if doc else "")
                      for name, doc in inputs.given.items())
    return [f"### Inputs: {inputs.name}", "", sentences(inputs.doc, f"Given: {given}."), "",
            *table(["Derived", "Value"],
                   [[code(name), code(value)] for name, value in inputs.derived.items()])]


def slot_row(slot: Slot) -> list[str]:
    return [", ".join(map(hex, slot.registers or slot.offsets)),
            "" if slot.registers else str(slot.size_B), slot.name and code(slot.name),
            code(slot.value) if slot.value else f"written by {slot.owner}",
            sentences(slot.g and code(slot.g), "★" * slot.baseline_is_g),
            sentences(slot.doc, slot.when and f"Only if {code(slot.when)} is not 0.")]


def object_section(item: Object) -> list[str]:
    facts = f"{item.size_B:#x} bytes. Evidence: {provenance(item)}."
    header = ["Registers" if item.is_register_list else "Offsets", "Bytes", "Name", "Value",
              "In set G", "Meaning"]
    return [f"### {item.name}", "", sentences(item.doc, facts), "",
            *table(header, map(slot_row, item.slots))]


def topic_section(topic: Topic) -> list[str]:
    constants = [[code(constant.name), number(constant.value), meaning(constant),
                  provenance(constant)] for constant in topic.constants]
    return [f"## {topic.title}", "", topic.doc, "",
            *table(["Constant", "Value", "Meaning", "Evidence"], constants),
            *(line for enum in topic.enums for line in enum_section(enum)),
            *(line for record in topic.records for line in record_section(record)),
            *(line for blob in topic.blobs for line in blob_section(blob)),
            *(line for inputs in topic.inputs for line in inputs_section(inputs)),
            *(line for item in topic.objects for line in object_section(item))]


def group_page(group: Group) -> str:
    return page(group.name.capitalize(), [
        f"{group.doc} The [index](README.md) explains the notation and the evidence.", "",
        *(line for topic in group.topics for line in topic_section(topic))])


def facts_in_use(topic: Topic) -> Iterator[tuple[str, Fact]]:
    """Every fact that Quince uses, with the name of the enum or record that holds it."""
    owned: list[tuple[str, Fact]] = [
        ("", fact) for fact in (*topic.constants, *topic.blobs, *topic.objects)]
    owned += [(enum.name, value) for enum in topic.enums if not enum.unused
              for value in enum.values]
    owned += [(record.name, field) for record in topic.records if not record.unused
              for field in record.fields]
    return ((owner, fact) for owner, fact in owned if not fact.unused)
