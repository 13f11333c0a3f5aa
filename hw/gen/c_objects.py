"""Writes the C offsets, encoder, decoder and table of slots of a firmware object."""

import re

from c_names import comment, macro, member, symbol
from objects import REGISTER_NUMBER_B, SYMBOL, Inputs, Object, Slot

NUMBER = re.compile(r"\b(0x[0-9a-f]+|\d+)\b")
PLAIN = re.compile(r"(?P<compact>compact\()?(?P<symbol>[a-z_]\w*)\)?(?: (?P<sign>[-+]) "
                   r"(?P<addend>0x[0-9a-f]+|\d+))?")

PRELUDE = """\
/* A is one public driver's values. The baseline takes the other's, G, for what A cannot do. */
enum qn_hw_value_set {
    QN_HW_VALUE_SET_A,
    QN_HW_VALUE_SET_BASELINE,
};

/* One value of an object, for those who check objects. A table of them ends with a size of 0. */
struct qn_hw_slot {
    uint32_t offset;
    uint32_t register_number; /* in a register list */
    uint8_t size_B;
    bool is_encoded;  /* the encoder writes it */
    bool is_firmware; /* the host must never write it */
    bool differs;     /* between set A and the baseline */
    const char *text; /* its name, or else its expression */
};

/* Slots are little-endian, as is every host, and need not be aligned. */
static inline void qn_hw_put(void *object, size_t offset, size_t size_B, uint64_t value)
{
    memcpy((uint8_t *)object + offset, &value, size_B);
}

static inline uint64_t qn_hw_get(const void *object, size_t offset, size_t size_B)
{
    uint64_t value = 0;
    memcpy(&value, (const uint8_t *)object + offset, size_B);
    return value;
}
"""

CONVENTIONS = """\
 * For an object O with inputs I:
 *   QN_HW_O_SIZE_B, QN_HW_O_NAME_AT   its size, and the offset of a named slot's first value.
 *   qn_hw_O_encode(out, &i…[, set])   fills the host's slots of an object that is all zeros.
 *   qn_hw_O_decode(in, &i…)           sets each input that some slot holds plainly, or with a
 *                                     constant added, from the first such slot of a baseline.
 *   qn_hw_O_slots[]                   lists the slots.
 *   qn_hw_I_NAME(&i)                  gives a value that follows from I alone."""


def expression(text: str, holder: Object) -> str:
    """All arithmetic is on 64 bits."""
    def expand(match: re.Match[str]) -> str:
        inputs = holder.holder(match[0])
        if match[0] in inputs.derived:
            return f"({SYMBOL.sub(expand, inputs.derived[match[0]])})"
        return f"{inputs.name}->{match[0]}"

    return NUMBER.sub(r"\1ull", SYMBOL.sub(expand, text))


def stands_alone(inputs: Inputs, name: str) -> bool:
    return name in inputs.given or (name in inputs.derived and all(
        stands_alone(inputs, other) for other in SYMBOL.findall(inputs.derived[name])))


def struct_type(inputs: Inputs) -> str:
    return f"struct {symbol(inputs.name, 'inputs')}"


def declare_inputs(inputs: Inputs) -> list[str]:
    lines = [*comment(inputs.doc), f"{struct_type(inputs)} {{"]
    for name, doc in inputs.given.items():
        lines += member("uint64_t", name, 1, doc)
    lines += ["};", ""]
    scope = Object(inputs.name, "", "", "", False, 0, [inputs], [])
    for name in inputs.derived:
        if stands_alone(inputs, name):
            lines += [f"static inline uint64_t {symbol(inputs.name, name)}"
                      f"(const {struct_type(inputs)} *{inputs.name})", "{",
                      f"    return {expression(name, scope)};", "}", ""]
    return lines


def has_sets(item: Object) -> bool:
    return any(slot.baseline_is_g for slot in item.slots)


def encoder_prototype(item: Object) -> str:
    parameters = ["void *out", *(f"const {struct_type(i)} *{i.name}" for i in item.inputs)]
    parameters += ["enum qn_hw_value_set set"] * has_sets(item)
    return f"void {symbol(item.name, 'encode')}({', '.join(parameters)})"


def decoder_prototype(item: Object) -> str:
    parameters = ["const void *in", *(f"{struct_type(i)} *{i.name}" for i in item.inputs)]
    return f"void {symbol(item.name, 'decode')}({', '.join(parameters)})"


def is_encoded(item: Object) -> bool:
    return any(slot.value for slot in item.slots)


def declare_object(item: Object) -> list[str]:
    lines = [*comment(item.doc), f"#define {macro(item.name, 'size_B')} {item.size_B:#x}u"]
    lines += [f"#define {macro(item.name, slot.name, 'at')} {slot.offsets[0]:#x}u"
              for slot in item.slots if slot.name]
    lines += [f"extern const struct qn_hw_slot {symbol(item.name, 'slots')}[];"]
    lines += [f"{encoder_prototype(item)};"] * is_encoded(item)
    lines += [f"{decoder_prototype(item)};"] * bool(item.inputs)
    return lines + [""]


def encode_slot(item: Object, slot: Slot) -> list[str]:
    value = expression(slot.value, item)
    if slot.baseline_is_g:
        value = f"set == QN_HW_VALUE_SET_A ? ({value}) : ({expression(slot.g, item)})"
    lines = [f"qn_hw_put(out, {offset - REGISTER_NUMBER_B:#x}, {REGISTER_NUMBER_B}, {number:#x});"
             for offset, number in zip(slot.offsets, slot.registers)]
    if value != expression("0", item):
        lines += [f"qn_hw_put(out, {offset:#x}, {slot.size_B}, {value});"
                  for offset in slot.offsets]
    if slot.when:
        lines = [f"if ({expression(slot.when, item)}) {{", *(f"    {line}" for line in lines), "}"]
    return lines


def decode_statements(item: Object) -> list[str]:
    statements: dict[str, str] = {}
    for slot in item.slots:
        match = PLAIN.fullmatch(slot.g if slot.baseline_is_g else slot.value)
        if not match or match["symbol"] not in item.holder(match["symbol"]).given:
            continue
        value = f"qn_hw_get(in, {slot.offsets[0]:#x}, {slot.size_B})"
        if match["compact"]:
            value += " + QN_HW_COMPACT_BASE"
        if match["addend"]:
            value += f" {'-' if match['sign'] == '+' else '+'} {match['addend']}"
        statements.setdefault(match["symbol"], f"{expression(match['symbol'], item)} = {value};")
    return list(statements.values())


def function(prototype: str, item: Object, statements: list[str]) -> list[str]:
    unused = [f"(void){inputs.name};" for inputs in item.inputs
              if not any(f"{inputs.name}->" in line for line in statements)]
    return [prototype, "{", *(f"    {line}" for line in unused + statements), "}", ""]


def slot_rows(slot: Slot) -> list[str]:
    flags = (slot.value, slot.owner == "firmware", slot.baseline_is_g)
    return [f"    {{{offset:#x}, {number:#x}, {slot.size_B}, "
            f"{', '.join('true' if flag else 'false' for flag in flags)}, "
            f'"{slot.name or slot.value}"}},'
            for offset, number in zip(slot.offsets, slot.registers or [0] * len(slot.offsets))]


def define_object(item: Object) -> list[str]:
    lines = [f"const struct qn_hw_slot {symbol(item.name, 'slots')}[] = {{",
             *(row for slot in item.slots for row in slot_rows(slot)), "    {0},", "};", ""]
    if is_encoded(item):
        lines += function(encoder_prototype(item), item,
                          [line for slot in item.slots if slot.value
                           for line in encode_slot(item, slot)])
    if item.inputs:
        lines += function(decoder_prototype(item), item, decode_statements(item) or ["(void)in;"])
    return lines
