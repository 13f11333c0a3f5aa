"""Writes the tables that src/isa/forms.h declares."""

from isa_bits import RANGE_MARKS, mask, spans
from isa_combinations import Combination, combinations
from isa_enums import BANNER, c_enum
from isa_forms import WIDE_GROUP, Field, Form, load_forms
from isa_model import (EVIDENCE, STAGES, DataError, Enumeration, load_enumerations, load_members,
                       load_operations, load_texture_modes)
from isa_operands import ALWAYS, KINDS, Layout

MAX_SRCS = 4
FLAGS = ("release", "hint", "abs", "neg", "sext")
MEMBER_TYPES = ("flag", "slots", "uint", "int")


class Arrays:
    """Static arrays, each written once however many forms share it."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.text = ""

    def add(self, c_type: str, rows: list[str]) -> str:
        """Returns the initialiser of a pointer and a count."""
        body = "".join(f"    {row},\n" for row in rows)
        if rows and c_type + body not in self.names:
            name = self.names[c_type + body] = f"array_{len(self.names)}"
            self.text += f"static const {c_type} {name}[] = {{\n{body}}};\n"
        return f"{self.names[c_type + body] if rows else 'NULL'}, {len(rows)}"


def braces(*items: object) -> str:
    return "{" + ", ".join(str(int(item) if isinstance(item, bool) else item)
                           for item in items) + "}"


def c_bits(value: int) -> str:
    return braces(braces(*(f"{value >> shift & (1 << 64) - 1:#x}" for shift in (0, 64, 128))))


def c_evidence(mark: str) -> str:
    return f"QN_ISA_EVIDENCE_{EVIDENCE[mark]}"


def c_member(name: str) -> str:
    return f"QN_MEMBER_{name.upper()}"


def c_place(bits: list[int], shift: int, bias: int) -> str:
    runs = [braces(*run) for run in spans(bits)]
    return braces(len(runs), len(bits), shift, bias, braces(*runs or ["{0, 0}"]))


def c_values(name: str) -> str:
    return f"&values_{name}" if name in load_enumerations() else "NULL"


def c_field(field: Field) -> str:
    return braces(c_values(field.table), c_place(field.bits, field.shift, field.bias),
                  c_member(field.member), field.signed, field.mirror)


def c_layout(layout: Layout) -> str:
    bits = [layout.flags.get(flag, "QN_FLAG_NEVER") for flag in FLAGS]
    return braces(f"QN_FILE_{layout.file.upper()}", layout.size, f"QN_WHEN_{layout.when.upper()}",
                  c_evidence(layout.evidence), KINDS.index(layout.kind), layout.bfloat, layout.tied,
                  layout.hinted, layout.end,
                  braces(*("QN_FLAG_ALWAYS" if bit == ALWAYS else bit for bit in bits)),
                  c_place(layout.index, layout.shift, layout.bias),
                  *map(c_bits, (layout.select.mask, layout.select.value, layout.covered,
                                layout.usual, layout.ignored)))


def c_layout_list(given: list[Layout] | None, arrays: Arrays) -> str:
    layouts = [Layout("none")] if given is None else given
    assert len(layouts) <= 32
    masks = [f"[QN_FILE_{file.upper()}] = "
             f"{sum(1 << i for i, each in enumerate(layouts) if each.file == file):#x}"
             for file in sorted({each.file for each in layouts})]
    return braces(arrays.add("struct qn_isa_layout", [c_layout(each) for each in layouts]),
                  braces(*masks or ["0"]), given is None)


def c_combination(combination: Combination) -> str:
    """Operands that the operation lacks may be of any kind."""
    kinds = [sum(1 << KINDS.index(kind) for kind in each) for each in combination.kinds]
    kinds += [(1 << len(KINDS)) - 1] * (1 + MAX_SRCS - len(kinds))
    conditions = [braces(c_member(member), f"{sum(1 << value for value in values.values()):#x}")
                  for member, values in combination.conditions.items()]
    return braces(braces(*map(hex, kinds)), c_evidence(combination.evidence), len(conditions),
                  braces(*conditions or ["{0, 0}"]))


def c_form(form: Form, arrays: Arrays) -> str:
    names = ["D", *form.op.sources] + [""] * (MAX_SRCS - len(form.op.sources))
    operands = [c_layout_list(form.operands.get(name), arrays) for name in names]
    members = sum(1 << list(load_members()).index(name)
                  for name in {field.member for field in form.fields})
    return braces(f'"{form.name}"', f"QN_OP_{form.op.name.upper()}", form.length,
                  c_evidence(form.spec["evidence"]), form.publishes,
                  form.spec.get("one_wait", False),
                  f"(qn_member_mask){members >> 64:#x} << 64 | {members & (1 << 64) - 1:#x}",
                  *map(c_bits, (form.match.mask, form.template, form.covered,
                                mask(form.spec.get("ignored", "")))),
                  braces(*(c_bits(form.marks[mark]) for mark in RANGE_MARKS.values())),
                  arrays.add("struct qn_field", [c_field(field) for field in form.fields]),
                  arrays.add("struct qn_combination", list(map(c_combination, combinations(form)))),
                  braces(*operands))


def c_value_table(enum: Enumeration, arrays: Arrays) -> str:
    rows = [braces(f'"{value.name}"', value.code, value.value, c_evidence(value.evidence))
            for value in enum.values]
    return (f"static const struct qn_isa_value_table values_{enum.name} = "
            f"{braces(arrays.add('struct qn_isa_value', rows), enum.open_bits)};\n")


def member_rows() -> list[str]:
    return [braces(f'"{member.key}"', f'"the code of {member.key} is reserved"',
                   c_values(member.type),
                   f"offsetof(struct qn_instr, {member.c})",
                   f"sizeof(((struct qn_instr *)0)->{member.c})",
                   f"QN_TYPE_{member.type.upper() if member.type in MEMBER_TYPES else 'NAMED'}")
            for member in load_members().values()]


def form_list(forms: list[Form], arrays: Arrays) -> str:
    numbers = {id(form): number for number, form in enumerate(load_forms(), 1)}
    return braces(arrays.add("uint16_t", [str(numbers[id(form)]) for form in forms]))


def operation_rows(arrays: Arrays) -> list[str]:
    rows = []
    for op in load_operations().values():
        forms = sorted((form for form in load_forms() if form.op is op), key=lambda f: f.length)
        retires = any(field.member == "last" for form in forms for field in form.fields)
        members = [c_member(name) for name in
                   dict.fromkeys([*op.members, "slot", "wait", *["last"] * retires])]
        rows.append(braces(braces(f'"{op.name}"', len(op.sources), op.has_dst, op.asynchronous),
                           f"QN_FLOATS_{op.floats.upper()}",
                           sum(1 << STAGES.index(stage) for stage in op.stages),
                           sum(1 << index for index, name in enumerate(op.sources) if name != "-"),
                           arrays.add("uint8_t", members), form_list(forms, arrays)))
    return rows


def candidate_rows(arrays: Arrays) -> list[str]:
    """For each key of the decoder, the forms that may match, the most particular first."""
    keys = [(mask("0-2,15-18"), group | code << 15) for group in range(WIDE_GROUP)
            for code in range(16)]
    keys += [(mask("0-10"), WIDE_GROUP | code << 3) for code in range(256)]
    forms = sorted(load_forms(), key=lambda form: -form.match.mask.bit_count())
    for index, form in enumerate(forms):
        for other in forms[:index]:
            if (form.match.mask, form.match.value) == (other.match.mask, other.match.value):
                raise DataError(f"nothing tells {form.name} from {other.name}")
    return [form_list([form for form in forms
                       if not (form.match.value ^ value) & form.match.mask & known], arrays)
            for known, value in keys]


def texture_mode_rows() -> list[str]:
    rows = []
    for mode, value in zip(load_texture_modes(), load_enumerations()["tex_mode"].values):
        words = mode.params.split()
        rows.append(braces(f"QN_TEX_{mode.name.upper()}", f"QN_TEX_TARGET_{mode.target.upper()}",
                           f"QN_TEX_LOD_{mode.lod.upper()}", mode.compare, mode.offset,
                           mode.min_lod, mode.constant, len(words),
                           sum(1 << index for index, word in enumerate(words) if word != "-"),
                           sum(1 << index for index, word in enumerate(words) if word[0] == "["),
                           c_evidence(value.evidence)))
    return rows


def tables_source() -> str:
    arrays = Arrays()
    for enum in load_enumerations().values():
        table = c_value_table(enum, arrays)
        arrays.text += table
    tables = {
        "struct qn_form qn_forms": ["{0}"] + [c_form(form, arrays) for form in load_forms()],
        "struct qn_member qn_members": member_rows(),
        "struct qn_operation qn_operations": operation_rows(arrays),
        "struct qn_form_list qn_decode_candidates": candidate_rows(arrays),
        "struct qn_tex_mode_info qn_tex_modes": texture_mode_rows(),
        "char *const qn_evidence_names": [f'"{mark}"' for mark in EVIDENCE],
    }
    return BANNER + '#include "isa/forms.h"\n\n' + arrays.text + "".join(
        f"\nconst {name}[] = {{\n" + "".join(f"    {row},\n" for row in rows) + "};\n"
        for name, rows in tables.items())


def members_header() -> str:
    members = load_members().values()
    in_use = " |\n           ".join(
        f"(qn_member_mask)(offsetof(struct qn_instr, {member.c}) < end_B && instr->{member.c} != 0)"
        f" << {c_member(member.name)}" for member in members)
    return (BANNER + '#pragma once\n\n#include "isa/isa.h"\n'
            + c_enum("qn_member_id", "The members of struct qn_instr that hold fields.",
                     [(c_member(member.name), "") for member in members])
            + f"#define QN_NUM_MEMBERS {len(members)}\n"
            + f"#define QN_NUM_FORMS {len(load_forms()) + 1}\n"
            + f"#define QN_NUM_TEX_MODES {len(load_texture_modes())}\n"
            + "\ntypedef unsigned __int128 qn_member_mask; /* a bit for each member */\n"
            + "\n/* The set of members that start before `end_B` and are not 0. */\n"
            + "static inline __attribute__((always_inline)) qn_member_mask\n"
            + "qn_first_members_in_use(const struct qn_instr *instr, size_t end_B)\n"
            + f"{{\n    return {in_use};\n}}\n")
