"""Reads hw/isa/forms: resolves what forms inherit, and checks that their fields do not collide."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from isa_bits import RANGE_MARKS, Pattern, marked, mask, mask_of, positions
from isa_model import DataError, Operation, load, load_enumerations, load_members, load_operations
from isa_operands import BIT_PARTS, Expander, Layout, Parts, parse

CLASSES = ["moves", "float", "half", "functions", "integer", "compare", "control", "subgroup",
           "matrix", "memory", "texture", "stages", "launch", "opaque"]
WIDE_GROUP = 7
WIDE_HEADER = 0x54 << 16
WIDE_WAIT = "12-17"
WIDE_LAST = "11*"
OPCODE_BITS = "0-10"

Spec = dict[str, Any]


@dataclass
class Field:
    """A member's value is table[code], or (code << shift) + bias."""

    member: str
    bits: list[int] = field(default_factory=list)
    table: str = ""
    signed: bool = False
    shift: int = 0
    bias: int = 0
    mirror: bool = False


@dataclass
class Form:
    name: str
    key: str
    topic: str
    op: Operation
    spec: Spec
    length: int
    match: Pattern
    template: int
    fields: list[Field]
    operands: dict[str, list[Layout]]
    marks: dict[str, int]
    publishes: bool

    @property
    def covered(self) -> int:
        return self.match.mask | mask_of([bit for each in self.fields if not each.mirror
                                          for bit in each.bits])


def amend(base: Spec, changes: Spec) -> Spec:
    spec = deepcopy(base)
    for key, value in changes.items():
        if key == "match":
            spec[key] = f"{spec.get(key, '')} {value}"
        elif key == "fields":
            spec.setdefault(key, {}).update(each.split("=", 1) for each in value.split())
        elif key == "operands":
            operands = spec.setdefault(key, {})
            for name, texts in value.items():
                operands[name] = [parse(text, operands.get(name, [None])[0])
                                  for text in ([texts] if isinstance(texts, str) else texts)]
        elif key not in ("variants", "extends"):
            spec[key] = value
    return spec


def halved(base: Spec) -> Spec:
    spec = deepcopy(base)
    for (parts,) in spec["operands"].values():
        if "s" in parts:
            parts["l"] = parts.pop("s")
        parts.pop("b", None)
        parts["size"] = "16"
    return spec


def make_fields(spec: Spec, op: Operation) -> list[Field]:
    members, tables = load_members(), load_enumerations()
    fields = []
    for name, text in spec["fields"].items():
        places, _, codec = text.partition("@")
        scaled = codec[:1] == "x"
        table = "" if scaled else codec or members[name].type
        for copy, place in enumerate(places.split("=") if places else []):
            fields.append(Field(name, positions(place), table if table in tables else "",
                                members[name].type == "int" and not scaled,
                                int(codec[1:]).bit_length() - 1 if scaled else 0, mirror=copy > 0))
    for entry in spec.get("fixed", "").split():
        name, text = entry.split("=")
        value = int(text) if text.isdigit() else tables[members[name].type].value(text).value
        fields.append(Field(name, bias=value))
    if strays := {each.member for each in fields} - {"wait", "slot", "last", *op.members}:
        raise DataError(f"{op.name} has no member {strays}")
    return fields


def make_operands(spec: Spec, op: Operation, publishes: bool) -> dict[str, list[Layout]]:
    described: dict[str, list[Parts]] = spec.get("operands", {})
    dst = described["D"][0] if "D" in described else None
    operands = {}
    for name in ["D", *op.sources]:
        is_dst = name == "D"
        types = {"all": ["float"], "none": ["int"], "compare": ["float", "int"]}[op.floats]
        operands[name] = [layout for parts in described.get(name, [parse("none")]) for layout in
                          Expander(parts, dst, types[:1] if is_dst else types)
                          .layouts(publishes and is_dst)]
    return operands


def make_marks(spec: Spec) -> dict[str, int]:
    """The bits that weaken the evidence when they are set."""
    places = {name: text.partition("@")[0].partition("=")[0]
              for name, text in spec["fields"].items()}
    ranges = list(places.values())
    for name, alternatives in spec.get("operands", {}).items():
        for parts in alternatives:
            found = {f"{name}.{key}": text for key, text in parts.items()
                     if key in BIT_PARTS and text != "always"}
            places.update(found)
            ranges += found.values()
    marks = marked(",".join(ranges))
    marks[RANGE_MARKS["?"]] |= mask(",".join(places[name]
                                             for name in spec.get("unproven", "").split()))
    return marks


def make_form(key: str, topic: str, spec: Spec, publishes: bool = False) -> Form:
    name = key.partition("/")[0]
    op = load_operations()[spec.get("op", name.partition(".")[0])]
    template = bytes.fromhex(spec.get("template", ""))
    ones = int.from_bytes(template, "little") | spec.get("opcode", 0)
    match = Pattern(spec.get("match", ""))
    spec = {**spec, "fields": dict(spec.get("fields", {}))}
    if (ones | match.value) & WIDE_GROUP == WIDE_GROUP:
        if ones:
            match.require(positions(OPCODE_BITS), ones & mask(OPCODE_BITS))
        ones |= 0 if template else WIDE_HEADER
        if spec["fields"].setdefault("wait", WIDE_WAIT):
            spec["fields"].setdefault("last", WIDE_LAST)
    operands = make_operands(spec, op, publishes)
    return Form(name, key, topic, op, spec, spec.get("length", len(template)), match,
                (ones | mask(spec.get("ones", ""))) & ~match.mask | match.value,
                make_fields(spec, op), operands, make_marks(spec),
                all(layout.file == "pub" for layout in operands["D"]))


def wide_twin(spec: Spec, dst: Parts) -> Spec:
    """The slot surrounds a bit that every other destination sets."""
    low, usual, middle, high, flag = positions(dst["p"])
    return amend(spec, {"match": f"{dst['r']}:0 {usual}:0 {flag}:1",
                        "fields": f"slot={low},{middle},{high}@slot_index"})


def make_forms(key: str, topic: str, spec: Spec) -> list[Form]:
    """A form, and its twin for publications if its destination can be one."""
    forms = [make_form(key, topic, spec)]
    dst = spec.get("operands", {}).get("D", [{}])[0]
    if "p" in dst:
        forms.append(make_form(key, topic, wide_twin(spec, dst), True))
    not_gpr = dst.get("u")
    if not_gpr and not any(each[0].tied for each in forms[0].operands.values()):
        twin = amend(spec, spec.get("publication", {"fixed": "slot=1"}))
        forms.append(make_form(key, topic, amend(twin, {"match": f"{not_gpr}:1"}), True))
    return forms


def check(form: Form) -> None:
    taken = 0
    for each in form.fields:
        if mask_of(each.bits) & (taken | form.template & ~form.match.mask):
            raise DataError(f"{form.name}: {each.member} overlaps other bits")
        taken |= mask_of(each.bits)
    for name, layouts in form.operands.items():
        own = 0
        for layout in layouts:
            own |= layout.covered & ~layout.select.mask
        if own & (taken | form.template) or (taken | own) >> 8 * form.length:
            raise DataError(f"{form.name}: {name} overlaps other bits")
        taken |= own


@cache
def load_forms() -> list[Form]:
    specs: dict[str, Spec] = {}
    forms = []
    for topic in CLASSES:
        data = load(f"forms/{topic}.toml")
        for key, table in data["form"].items():
            base = specs[table["extends"]] if "extends" in table else {}
            if table.get("extends") not in data["form"]:
                base = amend(halved(base) if "half" in data["defaults"] else base, data["defaults"])
            specs[key] = amend(base, table)
            for name, changes in table.get("variants", {key: {}}).items():
                forms += make_forms(name, topic, amend(specs[key], changes))
    for form in forms:
        check(form)
    return forms
