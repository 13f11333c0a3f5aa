/* Turns an instruction's bytes into its meaning, and accounts for every bit. */
#include <endian.h>

#include "isa/forms.h"

#define WIDE_GROUP 7u

struct decoder {
    struct qn_instr_bits bits;
    struct qn_instr_bits expected; /* the usual value of the bits that are in no field */
    struct qn_instr_bits covered, ignored;
    const char *problem;
};

/* Bits 0-2 are the group. Bits 3-10 then narrow a wide form down, and bits 15-18 any other. */
static unsigned candidates_key(uint64_t bits)
{
    unsigned group = bits % 8;
    return 16 * group + (group == WIDE_GROUP ? (bits >> 3) % 256 : (bits >> 15) % 16);
}

static uint16_t find_form(const struct qn_instr_bits *bits, bool launch)
{
    const struct qn_form_list *list = &qn_decode_candidates[candidates_key(bits->word[0])];
    for (unsigned i = 0; i < list->count; i++) {
        const struct qn_form *form = &qn_forms[list->forms[i]];
        if (qn_bits_agree(bits, &form->base, &form->match_mask) && !(form->publishes && launch))
            return list->forms[i];
    }
    return QN_FORM_ANY;
}

static bool decode_members(struct decoder *decoder, const struct qn_form *form,
                           struct qn_instr *instr)
{
    uint64_t code = 0;
    for (unsigned i = 0; i < form->num_fields; i++) {
        const struct qn_field *field = &form->fields[i];
        if (field->mirror) {
            qn_place_write(&field->place, &decoder->expected, code);
            continue;
        }
        code = qn_place_read(&field->place, &decoder->bits);
        int64_t value = (int64_t)(code << field->place.shift) + field->place.bias;
        if (field->codes) {
            const struct qn_isa_value *row = qn_value_with_code(field->codes, code);
            if (!row && !qn_value_is_open(field->codes, value)) {
                decoder->problem = qn_members[field->member].reserved;
                return false;
            }
            value = row ? row->value : value;
        } else if (field->is_signed && code >> (field->place.width - 1)) {
            value -= INT64_C(1) << field->place.width;
        }
        if (value)
            qn_member_set(instr, field->member, value);
    }
    return true;
}

static bool flag_is_set(const struct decoder *decoder, unsigned bit)
{
    return bit <= QN_FLAG_ALWAYS ? bit == QN_FLAG_ALWAYS : qn_bits_test(&decoder->bits, bit);
}

static struct qn_operand read_operand(const struct decoder *decoder,
                                      const struct qn_isa_layout *layout)
{
    const struct qn_place *index = &layout->index;
    return (struct qn_operand){
        .value = (uint32_t)(qn_place_read(index, &decoder->bits) << index->shift) + index->bias,
        .file = layout->file,
        .bits = layout->bits,
        .count = 1,
        .release = flag_is_set(decoder, layout->flag.release),
        .hint = flag_is_set(decoder, layout->flag.hint),
        .abs = flag_is_set(decoder, layout->flag.abs),
        .neg = flag_is_set(decoder, layout->flag.neg),
        .sext = flag_is_set(decoder, layout->flag.sext),
        .bfloat = layout->bfloat,
    };
}

/* Returns the operand's layout, or NULL if its bits select none. */
static const struct qn_isa_layout *decode_operand(struct decoder *decoder,
                                                  const struct qn_layout_list *list,
                                                  struct qn_instr *instr, unsigned position)
{
    const struct qn_isa_layout *layout = list->layouts;
    while (!qn_bits_agree(&decoder->bits, &layout->select, &layout->select_mask) ||
           !qn_layout_applies(layout, instr, position)) {
        if (++layout == list->layouts + list->count)
            return NULL;
    }
    qn_bits_add(&decoder->covered, &layout->covered);

    struct qn_operand *operand = qn_operand_of(instr, position);
    if (layout->tied)
        *operand = qn_operand_at(instr->dst.file, instr->dst.value, instr->dst.bits);
    else if (layout->file != QN_FILE_NONE)
        *operand = read_operand(decoder, layout);

    if (layout->file == QN_FILE_IMM || layout->file == QN_FILE_NONE) {
        qn_bits_add(&decoder->expected, &layout->usual);
        qn_bits_add(&decoder->ignored, &layout->ignored);
    }
    if (layout->file == QN_FILE_IMM && qn_src_is_float(instr, position - 1))
        operand->value = qn_minifloat_bits(operand->value);
    return layout;
}

static bool decode_operands(struct decoder *decoder, const struct qn_form *form,
                            struct qn_instr *instr)
{
    const struct qn_isa_layout *layouts[QN_NUM_OPERANDS];
    unsigned count = 1u + qn_operations[form->op].info.num_srcs;
    for (unsigned i = 0; i < count; i++) {
        layouts[i] = decode_operand(decoder, &form->operands[i], instr, i);
        if (!layouts[i] || (layouts[i]->tied && instr->dst.file != QN_FILE_GPR)) {
            decoder->problem = "an operand is of a reserved kind";
            return false;
        }
    }
    qn_instr_size_operands(instr);
    for (unsigned i = 0; i < count; i++) {
        if (!qn_layout_reaches(layouts[i], qn_operand_of(instr, i))) {
            decoder->problem = "an operand is beyond the reach of this form";
            return false;
        }
    }
    decoder->problem = qn_instr_problem(instr);
    return !decoder->problem;
}

static enum qn_decode_status fail(struct decoder *decoder, enum qn_decode_status status,
                                  const char *problem)
{
    decoder->problem = problem;
    return status;
}

static enum qn_decode_status decode(struct decoder *decoder, const uint8_t *code, size_t size_B,
                                    bool launch, struct qn_instr *instr)
{
    decoder->bits = (struct qn_instr_bits){0};
    if (size_B >= sizeof(decoder->bits))
        memcpy(&decoder->bits, code, sizeof(decoder->bits));
    else if (size_B)
        memcpy(&decoder->bits, code, size_B);
    for (unsigned i = 0; i < QN_BITS_WORDS; i++)
        decoder->bits.word[i] = le64toh(decoder->bits.word[i]);

    *instr = (struct qn_instr){.op = QN_OP_OPAQUE, .form = find_form(&decoder->bits, launch)};
    const struct qn_form *form = &qn_forms[instr->form];
    if (size_B < QN_MAX(form->length_B, 2u))
        return fail(decoder, QN_DECODE_TRUNCATED, "the code ends inside an instruction");
    instr->length_B = form->length_B;
    if (instr->form == QN_FORM_ANY || form->op == QN_OP_OPAQUE)
        return fail(decoder, QN_DECODE_UNKNOWN_OP, "the operation is unknown");
    /* They would be an FP16 add. */
    if (!(uint32_t)decoder->bits.word[0])
        return fail(decoder, QN_DECODE_UNKNOWN_OP, "zeros fault: they are no instruction");

    instr->op = form->op;
    decoder->expected = form->base;
    decoder->covered = form->covered;
    decoder->ignored = form->ignored;
    if (!decode_members(decoder, form, instr) || !decode_operands(decoder, form, instr))
        return QN_DECODE_BAD_VALUE;

    for (unsigned i = 0; i < QN_BITS_WORDS; i++) {
        uint64_t unusual = (decoder->bits.word[i] ^ decoder->expected.word[i]) &
                           ~decoder->covered.word[i] & qn_length_mask(form->length_B, i);
        instr->flipped.word[i] = unusual & decoder->ignored.word[i];
        instr->unknown.word[i] = unusual & ~decoder->ignored.word[i];
    }
    if (qn_bits_any(&instr->unknown))
        return fail(decoder, QN_DECODE_UNKNOWN_BITS,
                    "bits differ from the only value known to work");
    return QN_DECODE_OK;
}

enum qn_decode_status qn_decode(const uint8_t *code, size_t size_B, bool launch,
                                struct qn_instr *instr)
{
    struct decoder decoder;
    return decode(&decoder, code, size_B, launch, instr);
}

const char *qn_decode_problem(const uint8_t *code, size_t size_B, bool launch)
{
    struct decoder decoder;
    struct qn_instr instr;
    decode(&decoder, code, size_B, launch, &instr);
    return decoder.problem;
}
