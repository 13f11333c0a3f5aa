/* Brings arithmetic on 8, 16 and 64 bits to what the back end selects.
 *
 * Most narrow operations are done in 32 bits, between an extension and a truncation; which are not
 * is for backend/select_narrow.c to say. A 64-bit integer is a pair of words, and nir_lower_int64
 * splits what the options name.
 */
#include "driver/compiler/backend/backend.h"
#include "driver/compiler/passes/passes.h"

static unsigned wanted_bit_size(const nir_instr *instr, UNUSED void *data)
{
    return instr->type == nir_instr_type_alu && qn_must_widen(nir_instr_as_alu(instr)) ? 32 : 0;
}

/* The nearest FP16 value is one step too far from zero if it is further than the source. That
 * holds for an overflow to infinity too. */
static nir_def *to_half_toward_zero(nir_builder *b, nir_def *value)
{
    nir_def *nearest = nir_f2f16_rtne(b, value);
    nir_def *too_far = nir_flt(b, nir_fabs(b, value), nir_fabs(b, nir_f2f32(b, nearest)));

    return nir_isub(b, nearest, nir_b2i16(b, too_far));
}

/* The operations that widening would get wrong, and those of OpenCL that nothing else lowers. */
static nir_def *replacement(nir_builder *b, nir_alu_instr *alu)
{
#define SOURCE(i) nir_ssa_for_alu_src(b, alu, i)
    switch (alu->op) {
    case nir_op_uclz:
        return nir_isub_imm(b, 31, nir_ufind_msb(b, SOURCE(0)));
    case nir_op_bitfield_select:
        return nir_ixor(b, SOURCE(2), nir_iand(b, SOURCE(0), nir_ixor(b, SOURCE(1), SOURCE(2))));
    case nir_op_urol:
    case nir_op_uror: {
        nir_def *left = alu->op == nir_op_urol ? SOURCE(1) : nir_ineg(b, SOURCE(1));

        return nir_ior(b, nir_ishl(b, SOURCE(0), left), nir_ushr(b, SOURCE(0), nir_ineg(b, left)));
    }
    case nir_op_f2f16_rtz:
        b->exact = true;
        return to_half_toward_zero(b, nir_f2f32(b, SOURCE(0)));
    case nir_op_pack_half_2x16_rtz_split:
        b->exact = true;
        return nir_pack_32_2x16_split(b, to_half_toward_zero(b, SOURCE(0)),
                                      to_half_toward_zero(b, SOURCE(1)));
    default:
        return NULL;
    }
#undef SOURCE
}

static bool lower_alu(nir_builder *b, nir_alu_instr *alu, void *bit_sizes)
{
    *(unsigned *)bit_sizes |= alu->def.bit_size | nir_src_bit_size(alu->src[0].src);
    b->cursor = nir_before_instr(&alu->instr);
    b->exact = alu->exact;

    nir_def *value = replacement(b, alu);

    if (value)
        nir_def_replace(&alu->def, value);
    return value;
}

/* NIR may drop a conversion to FP16 that is undone at once. Between widened operations that only
 * adds precision, but the program's own conversions must round. */
static bool keep_rounding(UNUSED nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
    alu->exact |= nir_op_infos[alu->op].is_conversion && alu->def.bit_size == 16;
    return false;
}

void qn_nir_keep_roundings(nir_shader *nir)
{
    nir_shader_alu_pass(nir, keep_rounding, nir_metadata_all, NULL);
}

bool qn_nir_widen(nir_shader *nir)
{
    unsigned bit_sizes = 0;
    bool progress = nir_shader_alu_pass(nir, lower_alu, nir_metadata_control_flow, &bit_sizes);

    if (!(bit_sizes & (8 | 16)))
        return progress;
    NIR_PASS(progress, nir, nir_lower_pack);
    NIR_PASS(progress, nir, nir_lower_bit_size, wanted_bit_size, NULL);
    return progress;
}
