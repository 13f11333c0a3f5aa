/* What several passes need: loads through the roots, bit fields and failing. */
#include <stdarg.h>

#include "driver/compiler/passes/passes.h"
#include "driver/compiler/passes/textures.h"

void qn_compile_fail(struct qn_compile_error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
}

nir_def *qn_load_root(nir_builder *b, unsigned root)
{
    return nir_load_preamble(b, 1, 64, .base = 2 * root);
}

static nir_def *load_words(nir_builder *b, nir_def *base, nir_def *index, unsigned shift,
                           unsigned count, bool may_speculate)
{
    struct qn_memory_access access = {
        .base = base,
        .index = index,
        .shift = shift,
        .element_size_B = 4,
        .access = ACCESS_CAN_REORDER | (may_speculate ? ACCESS_CAN_SPECULATE : 0),
    };

    return qn_nir_load(b, &access, count);
}

nir_def *qn_load_constant_words(nir_builder *b, nir_def *base, nir_def *index, unsigned shift,
                                unsigned count)
{
    return load_words(b, base, index, shift, count, false);
}

nir_def *qn_load_table_words(nir_builder *b, nir_def *base, nir_def *index, unsigned shift,
                             unsigned count)
{
    return load_words(b, base, index, shift, count, true);
}

nir_def *qn_load_stage_words(nir_builder *b, struct qn_lowering *state, unsigned offset_B,
                             unsigned count)
{
    struct qn_shader_resources *resources = &state->info.resources;

    resources->stage_values_size_B = MAX2(resources->stage_values_size_B, offset_B + 4 * count);
    return qn_load_table_words(b, qn_load_root(b, state->stage_values_root),
                               nir_imm_int(b, (int)offset_B), 0, count);
}

/* A computed slot may be garbage on the paths that do not use it. */
nir_def *qn_load_slot_words(nir_builder *b, enum qn_root root, nir_def *slot, unsigned offset_B,
                            unsigned count)
{
    nir_def *index = nir_iadd_imm_nuw(b, nir_imul_imm(b, slot, QN_SLOT_SIZE_B), offset_B);

    return load_words(b, qn_load_root(b, root), index, 0, count,
                      nir_scalar_is_const(nir_scalar_resolved(slot, 0)));
}

nir_def *qn_load_handle_words(nir_builder *b, const nir_tex_instr *tex, enum qn_root root,
                              unsigned offset_B, unsigned count)
{
    nir_def *handle = qn_texture_source(tex, root == QN_ROOT_TEXTURES ? nir_tex_src_texture_handle
                                                                      : nir_tex_src_sampler_handle);

    return qn_load_slot_words(b, root, nir_channel(b, handle, QN_HANDLE_VALUES), offset_B, count);
}

nir_def *qn_extract_bits(nir_builder *b, nir_def *word, unsigned first, unsigned count,
                         bool is_signed)
{
    if (is_signed)
        return nir_ishr_imm(b, nir_ishl_imm(b, word, 32 - first - count), 32 - count);
    return nir_iand_imm(b, nir_ushr_imm(b, word, first), BITFIELD_MASK(count));
}
