"""The instruction pages of the reference: operations, their encodings and the values of fields."""

from itertools import groupby

from isa_bits import spans
from isa_combinations import Combination, combinations
from isa_forms import CLASSES, Field, Form, load_forms
from isa_model import STAGES, Enumeration, Operation, has_run, load, load_enumerations, load_members
from isa_operands import Parts
from markdown import code, page, sentences, table

NOTATION = ("[The data's own guide](../../hw/isa/README.md) explains bit ranges, operand layouts "
            "and kinds. [Field values](isa-values.md) lists the codes, and "
            "[the shader tools](../shader-tools.md) the assembly syntax. A bit that no field "
            "names must be as it is in the template.")


def bit_ranges(mask: int) -> str:
    bits = [bit for bit in range(mask.bit_length()) if mask >> bit & 1]
    return ",".join(str(first) if width == 1 else f"{first}-{first + width - 1}"
                    for first, width in spans(bits))


def describe_field(form: Form, field: Field) -> str:
    member = load_members()[field.member]
    if not field.bits:
        names = load_enumerations().get(member.type)
        name = next(row.name for row in names.values if row.value == field.bias) if names else ""
        return f"{code(member.key)} = {name or field.bias}"
    place = form.spec["fields"][field.member].partition("@")[0].replace("=", " and again ")
    codes = f" ([{field.table}](isa-values.md#{field.table}))" if field.table else ""
    return f"{code(member.key)} {code(place)}{codes}{f' × {1 << field.shift}' * bool(field.shift)}"


def describe_layout(parts: Parts) -> str:
    return code(" ".join(value if key == "scheme" else key if value == "yes" else f"{key}={value}"
                         for key, value in parts.items()))


def describe_operands(form: Form) -> list[list[str]]:
    rows = []
    for name, alternatives in form.spec.get("operands", {}).items():
        if name in form.operands and alternatives != [{"scheme": "none"}]:
            rows.append([name, " or ".join(map(describe_layout, alternatives))])
    return sorted(rows, key=lambda row: list(form.operands).index(row[0]))


def describe_combination(combination: Combination) -> str:
    operands = code(", ".join(" ".join(kinds) for kinds in combination.kinds))
    return " and ".join([operands, *(f"{code(load_members()[member].key)} = {', '.join(values)}"
                                     for member, values in combination.conditions.items())])


def evidence(form: Form) -> str:
    """No form is better known than the best of its combinations."""
    return next((each.evidence for each in combinations(form)), "I")


def form_section(form: Form) -> list[str]:
    fields = [describe_field(form, field) for field in form.fields if not field.mirror]
    ignored, unproven = form.spec.get("ignored", ""), form.spec.get("unproven", "").split()
    return [
        f"### {form.key}{' to a publication word' * form.publishes}", "",
        sentences(f"{form.length} bytes. Evidence {code(evidence(form))}, from "
                  f"{form.spec['source']}.", form.spec.get("doc", "")), "",
        f"- Template: {code(form.template.to_bytes(form.length, 'little').hex(' '))}, told by "
        f"bits {bit_ranges(form.match.mask)}.",
        *([f"- Fields: {'; '.join(fields)}."] if fields else []),
        *([f"- Bits without effect: {ignored}."] if ignored else []),
        *([f"- No driver uses: {', '.join(map(code, unproven))}."] if unproven else []),
        *(f"- Operands {describe_combination(each)}: {code(each.evidence)}."
          for each in combinations(form) if has_run(form.spec["evidence"]) and form.op.sources), "",
        *table(["Operand", "Layout"], describe_operands(form))]


def describe(op: Operation) -> str:
    """With members spelled as in assembly text."""
    text = op.doc.replace("*", "×").replace("`sext`", "`.sx`")
    for name in op.members:
        text = text.replace(code(name), code(load_members()[name].key))
    return text


def operation_section(op: Operation, forms: list[Form]) -> list[str]:
    operands = ["D"] * op.has_dst + [name for name in op.sources if name != "-"]
    stages = ", ".join(op.stages).replace("_", "-")
    lines = [f"## {op.name}", "",
             sentences(code(sentences(op.name, ", ".join(operands))) + ":", describe(op),
                       "It is asynchronous." * op.asynchronous,
                       f"Stages: {stages}." * (op.stages != STAGES)), ""]
    twins = [form.name for form in forms if form.publishes and evidence(form) == "I"]
    for form in forms:
        if not (form.publishes and form.name in twins):
            lines += form_section(form)
    if twins:
        lines += [f"With `u` or `p`, {', '.join(map(code, twins))} can write a publication word. "
                  "That is inferred (`I`).", ""]
    return lines


def class_page(topic: str) -> str:
    data = load(f"forms/{topic}.toml")
    forms = [form for form in load_forms() if form.topic == topic]
    order = [form.op.name for form in forms]
    forms.sort(key=lambda form: order.index(form.op.name))
    lines = [sentences(data.get("doc", ""), NOTATION), ""]
    for _, group in groupby(forms, lambda form: form.op.name):
        members = list(group)
        lines += operation_section(members[0].op, members)
    return page(f"Instruction set: {data['title']}", lines)


def values_section(enum: Enumeration) -> list[str]:
    others = f"Any other code within the bits {enum.open_bits:#x} is `O`." * bool(enum.open_bits)
    return [f"## {enum.name}", "",
            sentences(f"{enum.doc} From {enum.source}.", others, "The rest are reserved."), "",
            *table(["Name", "Code", "Evidence", "Meaning"],
                   [[code(row.name), row.code if row.code < 16 else hex(row.code), row.evidence,
                     row.doc and (code(row.doc) if enum.name == "tex_mode" else row.doc)]
                    for row in enum.values])]


def instruction_pages() -> dict[str, str]:
    pages = {f"isa-{topic}.md": class_page(topic) for topic in CLASSES}
    lines = [line for enum in load_enumerations().values() for line in values_section(enum)]
    pages["isa-values.md"] = page("Instruction set: Field values",
                                  [*lines, load("texture-modes.toml")["doc"]])
    return pages
