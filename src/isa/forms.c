/* Looks things up in the generated tables. */
#include "isa/forms.h"

#include <math.h>

#define MINIFLOAT_SIGN 128u
#define MINIFLOAT_ONE 16u    /* the hidden bit */
#define MINIFLOAT_UNIT 64.0f /* the smallest magnitude is 1 / this */
#define MINIFLOAT_LARGEST 31.0f

const struct qn_op_info *qn_op_info(enum qn_op op)
{
    return &qn_operations[op].info;
}

const char *qn_isa_evidence_name(enum qn_isa_evidence evidence)
{
    return qn_evidence_names[evidence];
}

uint16_t qn_form_named(const char *name)
{
    for (uint16_t form = 1; form < QN_NUM_FORMS; form++) {
        if (!strcmp(qn_forms[form].name, name))
            return form;
    }
    return QN_FORM_ANY;
}

const struct qn_tex_mode_info *qn_tex_mode_info(enum qn_tex_mode mode)
{
    for (unsigned i = 0; i < QN_NUM_TEX_MODES; i++) {
        if (qn_tex_modes[i].mode == mode)
            return &qn_tex_modes[i];
    }
    return NULL;
}

const struct qn_tex_mode_info *qn_tex_mode_find(enum qn_tex_target target, enum qn_tex_lod lod,
                                                bool compare, bool offset, bool min_lod)
{
    for (unsigned i = 0; i < QN_NUM_TEX_MODES; i++) {
        const struct qn_tex_mode_info *info = &qn_tex_modes[i];
        if (info->target == target && info->lod == lod && info->compare == compare &&
            info->offset == offset && info->min_lod == min_lod && !info->constant &&
            qn_isa_evidence_is_proven(info->evidence))
            return info;
    }
    return NULL;
}

const struct qn_isa_value *qn_value_with_code(const struct qn_isa_value_table *table, uint64_t code)
{
    if (code < table->count && table->rows[code].code == code)
        return &table->rows[code];
    for (unsigned i = 0; i < table->count; i++) {
        if (table->rows[i].code == code)
            return &table->rows[i];
    }
    return NULL;
}

const struct qn_isa_value *qn_value_of(const struct qn_isa_value_table *table, int64_t value)
{
    for (unsigned i = 0; i < table->count; i++) {
        if (table->rows[i].value == value)
            return &table->rows[i];
    }
    return NULL;
}

/* Most instructions are arithmetic, whose members come first. */
qn_member_mask qn_members_in_use(const struct qn_instr *instr)
{
    const size_t rest_B = offsetof(struct qn_instr, displacement_B);
    uint64_t any = 0, word;
#pragma GCC unroll 32
    for (size_t at_B = rest_B; at_B < offsetof(struct qn_instr, form); at_B += sizeof(word)) {
        memcpy(&word, (const char *)instr + at_B, sizeof(word));
        any |= word;
    }
    return any ? qn_first_members_in_use(instr, sizeof(*instr))
               : qn_first_members_in_use(instr, rest_B);
}

int64_t qn_member_get(const struct qn_instr *instr, unsigned member)
{
    const struct qn_member *info = &qn_members[member];
    const void *at = (const char *)instr + info->offset_B;
    bool is_signed = info->type == QN_TYPE_INT;
    switch (info->size_B) {
    case 1:
        return is_signed ? *(const int8_t *)at : *(const uint8_t *)at;
    case 2:
        return *(const uint16_t *)at;
    case 4:
        return is_signed ? (int64_t)*(const int32_t *)at : (int64_t)*(const uint32_t *)at;
    default:
        return *(const int64_t *)at;
    }
}

void qn_member_set(struct qn_instr *instr, unsigned member, int64_t value)
{
    const struct qn_member *info = &qn_members[member];
    void *at = (char *)instr + info->offset_B;
    switch (info->size_B) {
    case 1:
        *(uint8_t *)at = (uint8_t)value;
        break;
    case 2:
        *(uint16_t *)at = (uint16_t)value;
        break;
    case 4:
        *(uint32_t *)at = (uint32_t)value;
        break;
    default:
        *(int64_t *)at = value;
    }
}

uint32_t qn_minifloat_bits(unsigned code)
{
    unsigned exponent = code % MINIFLOAT_SIGN / MINIFLOAT_ONE, mantissa = code % MINIFLOAT_ONE;
    unsigned units = exponent ? (MINIFLOAT_ONE + mantissa) << (exponent - 1) : mantissa;
    float magnitude = (float)units / MINIFLOAT_UNIT;
    return qn_float_bits(code & MINIFLOAT_SIGN ? -magnitude : magnitude);
}

int qn_minifloat_code(uint32_t bits)
{
    float value = qn_bits_float(bits);
    if (!islessequal(fabsf(value), MINIFLOAT_LARGEST))
        return -1;
    unsigned code = 0, units = (unsigned)(fabsf(value) * MINIFLOAT_UNIT);
    for (; units >= 2 * MINIFLOAT_ONE; units /= 2)
        code += MINIFLOAT_ONE;
    code += units + (signbit(value) ? MINIFLOAT_SIGN : 0);
    return qn_minifloat_bits(code) == bits ? (int)code : -1;
}
