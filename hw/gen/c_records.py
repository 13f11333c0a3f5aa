"""Writes the C struct, packer, unpacker and printer of a record."""

from c_names import comment, elements, field_type, literal, macro, member, symbol
from facts import WORD_BITS, Enum, Field, Record, Span, word_of

PRINT_FORMATS = {"uint": '%" PRIu64 "', "hex": '0x%" PRIx64 "', "offset": '0x%" PRIx64 "',
                 "address": '0x%" PRIx64 "'}


def pieces(spans: list[Span]) -> list[tuple[int, int, int, int]]:
    """Cuts spans at word borders: (word, first bit there, first bit of the value, mask)."""
    result = []
    value_bit = 0
    for span in spans:
        start, end = span.start, span.start + span.width
        while start < end:
            word, bit = divmod(start, WORD_BITS)
            width = min(end - start, WORD_BITS - bit)
            result.append((word, bit, value_bit, (1 << width) - 1))
            start += width
            value_bit += width
    return result


def guarded(record: Record, field: Field, lines: list[str]) -> list[str]:
    """Indents a field's statements, inside its condition if it has one."""
    if field.when:
        selector = next(other for other in record.fields if other.name == field.when.field)
        assert isinstance(selector.type, Enum)
        value = macro(selector.type.name, field.when.value)
        lines = [f"if (v->{selector.name} {field.when.operator} {value}) {{",
                 *(f"    {line}" for line in lines), "}"]
    return [f"    {line}" for line in lines]


def is_copied_whole(field: Field) -> bool:
    return field.type in ("float", "int") and field.width == WORD_BITS


def pack_element(field: Field, name: str, spans: list[Span]) -> list[str]:
    first_word = spans[0].start // WORD_BITS
    if field.emitted is not None:
        return [f"w[{first_word}] |= {field.emitted << spans[0].start % WORD_BITS:#x}u;"]
    if isinstance(field.type, Record):
        return [f"{symbol(field.type.name, 'pack')}(&w[{first_word}], &v->{name});"]
    if is_copied_whole(field):
        return [f"memcpy(&w[{first_word}], &v->{name}, sizeof(w[0]));"]
    lines = [f"assert(v->{name} % {1 << field.shift} == 0);"] if field.shift else []
    stored = f"(uint64_t)v->{name}"
    stored = f"({stored} >> {field.shift})" if field.shift else stored
    stored = f"({stored} - {field.minus})" if field.minus else stored
    if field.type == "int":
        lines.append(f"assert(({stored} + {1 << field.width - 1}) >> {field.width} == 0);")
    elif field.type != "bool" and (field.width % WORD_BITS or field.shift or field.minus):
        lines.append(f"assert({stored} >> {field.width} == 0);")
    return lines + [f"w[{word}] |= (uint32_t)({stored} >> {low} & {mask:#x}u) << {bit};"
                    for word, bit, low, mask in pieces(spans)]


def unpack_element(record: Record, field: Field, name: str, spans: list[Span]) -> list[str]:
    first_word = spans[0].start // WORD_BITS
    if isinstance(field.type, Record):
        return [f"found = {symbol(field.type.name, 'unpack')}(&v->{name}, &w[{first_word}]);",
                "error = error ? error : found;"]
    if is_copied_whole(field):
        return [f"memcpy(&v->{name}, &w[{first_word}], sizeof(w[0]));"]
    value = " | ".join(f"(uint64_t)(w[{word}] >> {bit} & {mask:#x}u) << {low}"
                       for word, bit, low, mask in pieces(spans))
    if field.type == "int":
        sign = 1 << field.width - 1
        value = f"(int64_t)(({value}) ^ {sign}) - {sign}"
    value = f"({value}) + {field.minus}" if field.minus else value
    value = f"({value}) << {field.shift}" if field.shift else value
    value = f"({value}) != 0" if field.type == "bool" else f"({field_type(field)})({value})"
    lines = [f"v->{name} = {value};"]
    if isinstance(field.type, Enum):
        lines += [f"if (!error && !{symbol(field.type.name, 'name')}(v->{name}))",
                  f'    error = "{record.name}: {name} has an unknown value";']
    return lines


def fixed_bit_checks(record: Record) -> list[str]:
    lines = []
    for word in range(record.words):
        mask = word_of(~record.variable_mask, word)
        expected = word_of(record.fixed_bits, word)
        if mask == word_of(-1, 0):
            problem = f"word {word} must be {expected:#010x}"
        else:
            problem = f"bits {mask:#010x} of word {word} must be {expected:#010x}"
        if mask:
            lines += [f"    if (!error && (w[{word}] & {mask:#x}u) != {expected:#x}u)",
                      f'        error = "{record.name}: {problem}";']
    return lines


def parameter(record: Record, qualifier: str) -> str:
    """A record of fixed bits alone has no struct, and so no parameter for one."""
    return f"{qualifier}struct {symbol(record.name)} *v" if record.variable_fields else ""


def packer(record: Record) -> list[str]:
    initial = ", ".join(f"{word_of(record.fixed_bits, i):#x}u" for i in range(record.words))
    parameters = ", ".join(filter(None, ["void *out", parameter(record, "const ")]))
    lines = [f"static inline void {symbol(record.name, 'pack')}({parameters})", "{",
             f"    uint32_t w[{record.words}] = {{{initial}}};"]
    for field in record.variable_fields:
        for index, name in enumerate(elements(field)):
            lines += guarded(record, field, pack_element(field, name, field.element_spans(index)))
    # One copy of the whole would go through the stack, and wait for each word to get there.
    lines += [f"    memcpy((uint8_t *)out + {at_B}, &w[{at_B // 4}], "
              f"{min(record.size_B - at_B, 4)});"
              for at_B in range(0, record.size_B, 4)]
    return lines + ["}", ""]


def unpacker(record: Record) -> list[str]:
    parameters = ", ".join(filter(None, [parameter(record, ""), "const void *in"]))
    lines = [f"static inline const char *{symbol(record.name, 'unpack')}({parameters})", "{",
             "    const char *error = NULL;"]
    if any(isinstance(field.type, Record) for field in record.fields):
        lines.append("    const char *found;")
    lines += [f"    uint32_t w[{record.words}] = {{0}};", f"    memcpy(w, in, {record.size_B});"]
    if any(field.when for field in record.fields):
        lines.append("    memset(v, 0, sizeof(*v));")
    lines += fixed_bit_checks(record)
    for field in record.variable_fields:
        for index, name in enumerate(elements(field)):
            spans = field.element_spans(index)
            lines += guarded(record, field, unpack_element(record, field, name, spans))
    return lines + ["    return error;", "}", ""]


def matcher(record: Record) -> list[str]:
    mask = sum(field.mask for field in record.fields if field.fixed is not None)
    if not word_of(mask, 0):
        return []
    return [f"static inline bool {symbol(record.name, 'matches')}(uint32_t first_word)", "{",
            f"    return (first_word & {word_of(mask, 0):#x}u) == "
            f"{word_of(record.fixed_bits, 0):#x}u;", "}", ""]


def printer_prototype(record: Record) -> str:
    return (f"void {symbol(record.name, 'print')}"
            f"(FILE *out, {parameter(record, 'const ')}, int indent)")


def declare_record(record: Record) -> list[str]:
    lines = [*comment(record.doc), f"#define {macro(record.name, 'words')} {record.words}u",
             f"#define {macro(record.name, 'size_B')} {record.size_B}u"]
    lines += [f"#define {macro(record.name, 'header')} {literal(field.fixed)}"
              for field in record.fields
              if field.name == "header" and field.width == WORD_BITS and field.fixed is not None]
    if record.variable_fields:
        lines.append(f"struct {symbol(record.name)} {{")
        for field in record.variable_fields:
            lines += member(field_type(field), field.name, field.count, field.doc)
        lines += ["};", f"{printer_prototype(record)};"]
    return lines + [""]


def inline_functions(record: Record) -> list[str]:
    return packer(record) + unpacker(record) + matcher(record)


def print_element(field: Field, name: str) -> list[str]:
    def line(conversion: str, *arguments: str) -> str:
        rest = "".join(f", {argument}" for argument in arguments)
        return f'fprintf(out, "%*s{name}:{conversion}\\n", indent, ""{rest});'

    value = f"v->{name}"
    if isinstance(field.type, Record):
        return [line(""), f"{symbol(field.type.name, 'print')}(out, &{value}, indent + 2);"]
    if isinstance(field.type, Enum):
        value_name = f"{symbol(field.type.name, 'name')}({value})"
        return [f"if ({value_name})", f"    {line(' %s', value_name)}", "else",
                f"    {line(' unknown (%u)', f'(unsigned){value}')}"]
    if field.type == "bool":
        return [line(" %s", f'{value} ? "true" : "false"')]
    if field.type == "float":
        return [line(" %.9g", f"(double){value}")]
    if field.type == "int":
        return [line(' %" PRId32 "', value)]
    return [line(f" {PRINT_FORMATS[field.type]}", f"(uint64_t){value}")]


def define_printer(record: Record) -> list[str]:
    if not record.variable_fields:
        return []
    lines = [printer_prototype(record), "{"]
    for field in record.variable_fields:
        for name in elements(field):
            lines += guarded(record, field, print_element(field, name))
    return lines + ["}", ""]
