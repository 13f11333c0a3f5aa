/* What several passes need: loads through the roots, bit fields and failing. */
#include <stdarg.h>

#include "driver/compiler/passes/passes.h"

void qn_lowering_fail(struct qn_lowering *state, const char *format, ...)
{
    va_list arguments;

    if (state->error.message[0])
        return;
    va_start(arguments, format);
    vsnprintf(state->error.message, sizeof(state->error.message), format, arguments);
    va_end(arguments);
}

nir_def *qn_load_root(nir_builder *b, unsigned root)
{
    return nir_load_preamble(b, 1, 64, .base = 2 * root);
}

nir_def *qn_load_constant_words(nir_builder *b, nir_def *base, nir_def *index, unsigned shift,
                                unsigned count)
{
    struct qn_memory_access access = {
        .base = base,
        .index = index,
        .shift = shift,
        .element_size_B = 4,
        .access = ACCESS_CAN_REORDER,
    };

    return qn_nir_load(b, &access, count);
}

nir_def *qn_load_stage_words(nir_builder *b, struct qn_lowering *state, unsigned offset_B,
                             unsigned count)
{
    struct qn_shader_resources *resources = &state->info.resources;
    unsigned root = state->direct ? state->direct->values_root : QN_ROOT_STAGE_VALUES;

    resources->stage_values_size_B = MAX2(resources->stage_values_size_B, offset_B + 4 * count);
    return qn_load_constant_words(b, qn_load_root(b, root), nir_imm_int(b, (int)offset_B), 0,
                                  count);
}

nir_def *qn_load_texture_words(nir_builder *b, unsigned slot, unsigned offset_B, unsigned count)
{
    nir_def *index = nir_imm_int(b, (int)(slot * sizeof(struct qn_texture_values) + offset_B));

    return qn_load_constant_words(b, qn_load_root(b, QN_ROOT_TEXTURE_VALUES), index, 0, count);
}

nir_def *qn_extract_bits(nir_builder *b, nir_def *word, unsigned first, unsigned count,
                         bool is_signed)
{
    if (is_signed)
        return nir_ishr_imm(b, nir_ishl_imm(b, word, 32 - first - count), 32 - count);
    return nir_iand_imm(b, nir_ushr_imm(b, word, first), BITFIELD_MASK(count));
}
