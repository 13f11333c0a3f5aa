/* Does in the fragment shader the stipples that the rasteriser lacks. */
#include "compiler/passes/passes.h"

static void stipple_polygon(nir_builder *b, struct qn_lowering *state)
{
    const unsigned pattern_B = offsetof(struct qn_fragment_values, polygon_stipple);
    const unsigned last = QN_POLYGON_STIPPLE_PX - 1;
    struct qn_shader_resources *resources = &state->info.resources;
    nir_def *pixel = nir_iand_imm(b, nir_f2u32(b, nir_load_frag_coord(b)), last);
    nir_def *index = nir_iadd_imm(b, nir_channel(b, pixel, 1), pattern_B / sizeof(uint32_t));
    nir_def *row = qn_load_constant_words(b, qn_load_root(b, QN_ROOT_STAGE_VALUES), index, 2, 1);

    resources->stage_values_size_B =
        MAX2(resources->stage_values_size_B, pattern_B + QN_POLYGON_STIPPLE_PX * sizeof(uint32_t));
    nir_demote_if(b, nir_ige_imm(b, nir_ishl(b, row, nir_channel(b, pixel, 0)), 0));
}

bool qn_nir_lower_pattern(nir_shader *nir, struct qn_lowering *state, enum qn_pattern pattern)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    nir_builder b = nir_builder_at(nir_before_impl(impl));

    if (pattern == QN_PATTERN_NONE)
        return false;
    stipple_polygon(&b, state);
    nir_metadata_preserve(impl, nir_metadata_control_flow);
    return true;
}
