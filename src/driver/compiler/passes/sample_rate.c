/* Tells a fragment shader which sample it shades; see enum qn_shading_rate. */
#include "driver/compiler/passes/passes.h"

struct lowering {
    struct qn_lowering *state;
    bool of_one_sample;
};

nir_def *qn_nir_shaded_sample(nir_builder *b, struct qn_lowering *state)
{
    return nir_ufind_msb(b, QN_STAGE_VALUE(b, state, struct qn_fragment_values, sample_mask));
}

nir_def *qn_nir_shaded_position(nir_builder *b, struct qn_lowering *state)
{
    return QN_STAGE_VALUE(b, state, struct qn_fragment_values, sample_position);
}

static bool lower_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    const struct lowering *lowering = data;
    nir_def *value;

    b->cursor = nir_before_instr(&intr->instr);
    if (intr->intrinsic == nir_intrinsic_load_sample_id) {
        value =
            lowering->of_one_sample ? qn_nir_shaded_sample(b, lowering->state) : nir_imm_int(b, 0);
    } else if (intr->intrinsic == nir_intrinsic_load_sample_pos) {
        value = lowering->of_one_sample ? qn_nir_shaded_position(b, lowering->state)
                                        : nir_imm_vec2(b, 0.5f, 0.5f);
    } else {
        return false;
    }
    nir_def_replace(&intr->def, value);
    return true;
}

bool qn_nir_lower_sample_values(nir_shader *nir, struct qn_lowering *state,
                                const struct qn_fragment_key *key)
{
    struct lowering lowering = {state, key->rate == QN_SHADES_ONE_SAMPLE};

    return nir_shader_intrinsics_pass(nir, lower_intrinsic, nir_metadata_control_flow, &lowering);
}
