/* Finds the shortest form that holds an instruction, and writes its bytes. */
#include <endian.h>

#include "isa/forms.h"

#define FLOAT_SIGN (1u << 31)

/* One attempt, in one form. */
struct encoder {
    const struct qn_instr *instr;
    const struct qn_form *form;
    bool proven, exact;
    unsigned weakest; /* that will do */
    uint8_t kinds[QN_NUM_OPERANDS];
    struct qn_instr_bits bits, covered, ignored;
    unsigned evidence;
    unsigned part; /* the one being placed */
};

static void weaken(struct encoder *encoder, unsigned evidence)
{
    encoder->evidence = QN_MAX(encoder->evidence, evidence);
}

static bool place_holds(const struct qn_place *place, bool is_signed, int64_t value, uint64_t *code)
{
    uint64_t scaled = (uint64_t)value - place->bias;
    *code = scaled >> place->shift;
    if (is_signed)
        return (scaled + (UINT64_C(1) << (place->width - 1))) >> place->width == 0;
    return *code << place->shift == scaled && *code >> place->width == 0;
}

static bool encode_members(struct encoder *encoder)
{
    for (unsigned i = 0; i < encoder->form->num_fields; i++) {
        const struct qn_field *field = &encoder->form->fields[i];
        encoder->part = QN_PART_MEMBERS + field->member;
        int64_t value = qn_member_get(encoder->instr, field->member);
        if (field->codes) {
            const struct qn_isa_value *row = qn_value_of(field->codes, value);
            if (!row && !qn_value_is_open(field->codes, value))
                return false;
            weaken(encoder, row ? row->evidence : QN_ISA_EVIDENCE_O);
            value = row ? row->code : value;
        }
        uint64_t code;
        if (!place_holds(&field->place, field->is_signed, value, &code))
            return false;
        qn_place_write(&field->place, &encoder->bits, code);
    }
    return true;
}

static bool has_kind(const struct encoder *encoder, const struct qn_isa_layout *layout,
                     const struct qn_operand *operand, unsigned position)
{
    const struct qn_operand *dst = &encoder->instr->dst;
    if (!qn_layout_applies(layout, encoder->instr, position))
        return false;
    if (operand->file == QN_FILE_NONE)
        return true;
    if (layout->tied &&
        (dst->file != QN_FILE_GPR || dst->value != operand->value || dst->bits != operand->bits))
        return false;
    if (operand->file != QN_FILE_IMM && layout->bits && layout->bits != operand->bits)
        return false;
    return layout->bfloat == operand->bfloat && qn_layout_reaches(layout, operand);
}

static bool has_flags(const struct encoder *encoder, const struct qn_isa_layout *layout,
                      const struct qn_operand *operand)
{
    if ((operand->abs && !layout->flag.abs) || (operand->neg && !layout->flag.neg) ||
        (operand->sext && !layout->flag.sext))
        return false;
    if (layout->flag.release == QN_FLAG_ALWAYS && !operand->release)
        return false;
    return !encoder->exact ||
           ((!operand->release || layout->flag.release) && (!operand->hint || layout->flag.hint));
}

/* Operands can share a bit, as when a source has the size of the destination. */
static bool can_select(const struct encoder *encoder, const struct qn_isa_layout *layout)
{
    const uint64_t *mask = layout->select_mask.word, *covered = encoder->covered.word;
    const struct qn_instr_bits decided = {
        {mask[0] & covered[0], mask[1] & covered[1], mask[2] & covered[2]}};
    return qn_bits_agree(&encoder->bits, &layout->select, &decided);
}

static void write_flag(struct encoder *encoder, unsigned bit, bool value)
{
    if (value && bit > QN_FLAG_ALWAYS)
        qn_bits_set(&encoder->bits, bit);
}

static bool may_take(const struct encoder *encoder, unsigned bit)
{
    const struct qn_instr_bits *marked = encoder->form->marked;
    return encoder->exact || !encoder->proven ||
           !(qn_bits_test(&marked[QN_MARK_O], bit) || qn_bits_test(&marked[QN_MARK_I], bit));
}

static void write_operand(struct encoder *encoder, const struct qn_isa_layout *layout,
                          const struct qn_operand *operand, uint64_t code)
{
    bool release = operand->release && may_take(encoder, layout->flag.release);
    bool hint = operand->hint && may_take(encoder, layout->flag.hint);
    if (!encoder->exact)
        hint = (hint || layout->hinted) && !(release && layout->flag.release);
    else if (hint && release)
        weaken(encoder, QN_ISA_EVIDENCE_I);

    qn_bits_add(&encoder->bits, &layout->select);
    qn_bits_add(&encoder->bits, &layout->usual);
    qn_bits_add(&encoder->covered, &layout->covered);
    qn_bits_add(&encoder->ignored, &layout->ignored);
    qn_place_write(&layout->index, &encoder->bits, code);
    write_flag(encoder, layout->flag.release, release);
    write_flag(encoder, layout->flag.hint, hint);
    write_flag(encoder, layout->flag.abs, operand->abs);
    write_flag(encoder, layout->flag.neg, operand->neg);
    write_flag(encoder, layout->flag.sext, operand->sext);
    weaken(encoder, layout->evidence);
}

static bool encode_operand(struct encoder *encoder, unsigned position)
{
    const struct qn_operand *operand = qn_const_operand_of(encoder->instr, position);
    const struct qn_layout_list *list = &encoder->form->operands[position];
    encoder->part = QN_PART_OPERANDS + position;
    encoder->kinds[position] = list->layouts->kind;
    if (list->is_absent)
        return operand->file == QN_FILE_NONE;
    int64_t number = operand->value;
    if (position && operand->file == QN_FILE_IMM && qn_src_is_float(encoder->instr, position - 1))
        number = qn_minifloat_code(operand->value);

    for (uint32_t left = list->of_file[operand->file]; left; left &= left - 1) {
        const struct qn_isa_layout *layout = &list->layouts[__builtin_ctz(left)];
        uint64_t code = 0;
        if (has_kind(encoder, layout, operand, position) && has_flags(encoder, layout, operand) &&
            (layout->tied || layout->file == QN_FILE_NONE ||
             place_holds(&layout->index, false, number, &code)) &&
            can_select(encoder, layout)) {
            write_operand(encoder, layout, operand, code);
            encoder->kinds[position] = layout->kind;
            return true;
        }
    }
    return false;
}

static bool encode_unusual_bits(struct encoder *encoder)
{
    const struct qn_instr *instr = encoder->instr;
    encoder->part = QN_PART_UNUSUAL_BITS;
    if (!qn_bits_any(&instr->flipped) && !qn_bits_any(&instr->unknown))
        return true;
    for (unsigned i = 0; i < QN_BITS_WORDS; i++) {
        uint64_t spare = qn_length_mask(encoder->form->length_B, i) & ~encoder->covered.word[i];
        if (instr->flipped.word[i] & ~(spare & encoder->ignored.word[i]) ||
            instr->unknown.word[i] & ~(spare & ~encoder->ignored.word[i]))
            return false;
        encoder->bits.word[i] ^= instr->flipped.word[i] | instr->unknown.word[i];
    }
    weaken(encoder, qn_bits_any(&instr->unknown) ? QN_ISA_EVIDENCE_I : QN_ISA_EVIDENCE_O);
    return true;
}

static void weigh_evidence(struct encoder *encoder)
{
    static const uint8_t evidence_of_mark[QN_NUM_MARKS] = {
        [QN_MARK_D_PLUS] = QN_ISA_EVIDENCE_D_PLUS,
        [QN_MARK_O] = QN_ISA_EVIDENCE_O,
        [QN_MARK_I] = QN_ISA_EVIDENCE_I,
    };
#pragma GCC unroll 4
    for (unsigned mark = 0; mark < QN_NUM_MARKS; mark++) {
        if (!qn_bits_agree(&encoder->bits, &encoder->form->base, &encoder->form->marked[mark]))
            weaken(encoder, evidence_of_mark[mark]);
    }
    weaken(encoder, qn_combination_evidence(encoder->instr, encoder->form, encoder->kinds));
}

static bool encode_in(struct encoder *encoder, const struct qn_form *form)
{
    encoder->form = form;
    encoder->bits = form->base;
    encoder->covered = form->covered;
    encoder->ignored = form->ignored;
    encoder->evidence = form->evidence;
    for (unsigned position = 0; position < QN_NUM_OPERANDS; position++) {
        if (!encode_operand(encoder, position))
            return false;
    }
    if (!encode_members(encoder) || !encode_unusual_bits(encoder))
        return false;
    weigh_evidence(encoder);
    encoder->part = QN_PART_WHOLE;
    /* The bytes of "hadd.4 r0l, r0l, r0l" are all zero, which faults. */
    return (uint32_t)encoder->bits.word[0] && encoder->evidence <= encoder->weakest;
}

/* Most forms are ruled out by this, which is far quicker than an attempt. */
static bool may_fit(const struct qn_instr *instr, const struct qn_form *form)
{
#pragma GCC unroll 8
    for (unsigned position = 0; position < QN_NUM_OPERANDS; position++) {
        if (!form->operands[position].of_file[qn_const_operand_of(instr, position)->file])
            return false;
    }
    return true;
}

/* Changes the spelling, but not the meaning, to the one that drivers use. */
static void respell(struct qn_instr *instr)
{
    if (instr->op == QN_OP_TEX)
        instr->wait |= QN_WAIT(1);
    if (instr->op == QN_OP_ASR) {
        instr->src[0].sext = true;
        /* The high half of a shift amount is ignored. */
        if (instr->src[1].file != QN_FILE_IMM && instr->src[1].bits == 32)
            instr->src[1].bits = 16;
    }
    for (unsigned i = 1; instr->op == QN_OP_FFMA && i <= 2; i++) {
        struct qn_operand *src = &instr->src[i];
        if (src->file == QN_FILE_IMM && src->value & FLOAT_SIGN) {
            src->value &= ~FLOAT_SIGN;
            src->neg ^= !src->abs;
        }
    }
}

static enum qn_isa_evidence weakest_evidence(unsigned flags)
{
    if (flags & QN_ENCODE_CONFORMANT)
        return QN_ISA_EVIDENCE_D;
    return flags & QN_ENCODE_PROVEN ? QN_ISA_EVIDENCE_O - 1 : QN_ISA_EVIDENCE_I;
}

/* `instr` becomes what the encoder works from. */
static bool find_encoding(struct encoder *encoder, struct qn_instr *instr, unsigned flags)
{
    encoder->instr = instr;
    encoder->proven = flags & (QN_ENCODE_PROVEN | QN_ENCODE_CONFORMANT);
    encoder->weakest = weakest_evidence(flags);
    encoder->exact = flags & QN_ENCODE_EXACT;
    qn_instr_complete(instr);
    if (encoder->proven && !encoder->exact)
        respell(instr);
    if (instr->op == QN_OP_OPAQUE || instr->form >= QN_NUM_FORMS || qn_instr_problem(instr))
        return false;

    struct qn_form_list list = qn_operations[instr->op].forms;
    if (instr->form != QN_FORM_ANY)
        list = (struct qn_form_list){&instr->form, 1};
    qn_member_mask members = qn_members_in_use(instr);
    for (unsigned i = 0; i < list.count; i++) {
        const struct qn_form *form = &qn_forms[list.forms[i]];
        if (form->op == instr->op && form->evidence <= encoder->weakest &&
            !(members & ~form->members) && may_fit(instr, form) && encode_in(encoder, form))
            return true;
    }
    return false;
}

unsigned qn_encode(const struct qn_instr *instr, unsigned flags, uint8_t code[QN_MAX_INSTR_B])
{
    struct encoder encoder;
    struct qn_instr completed = *instr;
    if (!find_encoding(&encoder, &completed, flags))
        return 0;
    for (unsigned i = 0; i < QN_BITS_WORDS; i++)
        encoder.bits.word[i] = htole64(encoder.bits.word[i]);
    memcpy(code, &encoder.bits, encoder.form->length_B);
    return encoder.form->length_B;
}

enum qn_isa_evidence qn_instr_evidence(const struct qn_instr *instr)
{
    struct encoder encoder;
    struct qn_instr completed = *instr;
    return find_encoding(&encoder, &completed, QN_ENCODE_EXACT) ? encoder.evidence
                                                                : QN_ISA_EVIDENCE_I;
}

unsigned qn_refused_part(const struct qn_instr *instr, const struct qn_form *form)
{
    struct encoder encoder = {.instr = instr, .exact = true, .weakest = QN_ISA_EVIDENCE_I};
    qn_member_mask missing = qn_members_in_use(instr) & ~form->members;
    encode_in(&encoder, form);
    for (unsigned id = 0; id < QN_NUM_MEMBERS && encoder.part >= QN_PART_MEMBERS; id++) {
        if (missing >> id & 1)
            return QN_PART_MEMBERS + id;
    }
    return encoder.part;
}
