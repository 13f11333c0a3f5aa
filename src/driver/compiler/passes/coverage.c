/* Lowers discard, sample masks, alpha-to-coverage and depth output to the hardware's kills and
 * tests.
 *
 * The hardware forgets kills, and wants each sample killed or tested exactly once. So a discard
 * only clears a mask of live samples, and one test at the end settles them all.
 */
#include "driver/compiler/passes/passes.h"
#include "util/format/u_format.h"

/* The fields of a control word; the second mask is passed back from the coverage register. */
#define MASK_BITS 4
#define SECOND_MASK_SHIFT 4
#define TARGET_SHIFT 8
#define STENCIL_SHIFT 16

struct coverage {
    nir_def *covered;
    nir_variable *live;
    bool discards;
};

static nir_def *covered_samples(nir_builder *b)
{
    return nir_iand_imm(b, nir_load_coverage_quince(b), BITFIELD_MASK(MASK_BITS));
}

/* Samples in `target` are tested if they are in `live`, and killed if not. */
static nir_def *control_word(nir_builder *b, nir_def *target, nir_def *live)
{
    nir_def *covered = covered_samples(b);

    target = nir_iand(b, target, covered);

    nir_def *second =
        nir_iand(b, nir_ishl_imm(b, target, SECOND_MASK_SHIFT), nir_load_coverage_quince(b));

    return nir_ior(b, nir_ior(b, nir_iand(b, live, covered), second),
                   nir_ishl_imm(b, target, TARGET_SHIFT));
}

static void discard_if(nir_builder *b, struct coverage *coverage, nir_def *condition)
{
    nir_def *live = nir_load_var(b, coverage->live);

    nir_store_var(b, coverage->live, nir_bcsel(b, condition, nir_imm_int(b, 0), live), 1);
    coverage->discards = true;
}

static bool lower_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    struct coverage *coverage = data;

    b->cursor = nir_before_instr(&intr->instr);
    switch (intr->intrinsic) {
    case nir_intrinsic_demote:
    case nir_intrinsic_terminate:
        discard_if(b, coverage, nir_imm_true(b));
        break;
    case nir_intrinsic_demote_if:
    case nir_intrinsic_terminate_if:
        discard_if(b, coverage, intr->src[0].ssa);
        break;
    case nir_intrinsic_load_helper_invocation:
    case nir_intrinsic_is_helper_invocation: {
        nir_def *live = nir_iand(b, nir_load_var(b, coverage->live), covered_samples(b));

        nir_def_rewrite_uses(&intr->def, nir_ieq_imm(b, live, 0));
        break;
    }
    case nir_intrinsic_load_sample_mask_in:
        nir_def_rewrite_uses(&intr->def, covered_samples(b));
        break;
    default:
        return false;
    }
    nir_instr_remove(&intr->instr);
    return true;
}

static nir_def *alpha_coverage(nir_builder *b, const struct qn_fragment_key *key,
                               const struct qn_outputs *outputs)
{
    nir_def *alpha = outputs->values[FRAG_RESULT_DATA0][3];

    if (!key->alpha_to_coverage || !alpha || util_format_is_pure_integer(key->tile.formats[0]))
        return NULL;

    nir_def *count = nir_f2u32(b, nir_ffma_imm12(b, nir_fsat(b, alpha), key->tile.samples, 0.5));

    return nir_iadd_imm(b, nir_ishl(b, nir_imm_int(b, 1), count), -1);
}

static nir_def *allowed_samples(nir_builder *b, struct qn_lowering *state)
{
    return QN_STAGE_VALUE(b, state, struct qn_fragment_values, sample_mask);
}

/* Applies the masks to `live`; returns false if there are none. */
static bool apply_masks(nir_builder *b, struct qn_lowering *state,
                        const struct qn_fragment_key *key, const struct qn_outputs *outputs,
                        nir_def **live)
{
    bool multisamples = key->tile.samples > 1 && key->rate != QN_SHADES_ALIASED_PIXEL;
    nir_def *masks[] = {
        multisamples ? outputs->values[FRAG_RESULT_SAMPLE_MASK][0] : NULL,
        key->masks_samples ? allowed_samples(b, state) : NULL,
        alpha_coverage(b, key, outputs),
    };
    bool any = false;

    for (unsigned i = 0; i < ARRAY_SIZE(masks); i++) {
        if (masks[i]) {
            *live = nir_iand(b, *live, masks[i]);
            any = true;
        }
    }
    return any;
}

static nir_def *clamp_depth(nir_builder *b, struct qn_lowering *state, nir_def *depth)
{
    return nir_fclamp(b, depth, QN_STAGE_VALUE(b, state, struct qn_fragment_values, min_depth),
                      QN_STAGE_VALUE(b, state, struct qn_fragment_values, max_depth));
}

/* Supplying depth or stencil tests only the survivors, so the rest are killed first. */
static void test_with_outputs(nir_builder *b, nir_def *live, bool kills, nir_def *depth,
                              nir_def *stencil)
{
    if (kills)
        nir_kill_samples_quince(b, control_word(b, nir_inot(b, live), nir_imm_int(b, 0)));

    nir_def *control = control_word(b, live, live);

    if (stencil)
        control = nir_ior(b, control, nir_ishl_imm(b, stencil, STENCIL_SHIFT));
    qn_nir_test_samples(b, control, depth, stencil);
}

/* Left to the fixed function, a fragment that is hidden later might never run. After this test a
 * discard only masks the stores, and the hardware drops the memory writes of a lane that failed. */
static void test_first(nir_function_impl *impl, struct qn_lowering *state,
                       const struct qn_fragment_key *key)
{
    nir_builder b = nir_builder_at(nir_before_impl(impl));
    nir_def *all = nir_imm_int(&b, -1);

    qn_nir_test_samples(
        &b, control_word(&b, all, key->masks_samples ? allowed_samples(&b, state) : all), NULL,
        false);
}

nir_def *qn_nir_lower_coverage(nir_shader *nir, struct qn_lowering *state,
                               const struct qn_fragment_key *key, const struct qn_outputs *outputs)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    nir_builder builder = nir_builder_at(nir_before_impl(impl)), *b = &builder;
    struct qn_fragment_info *info = &state->info.fragment;
    struct coverage coverage = {
        .covered = key->tile.samples > 1 ? covered_samples(b) : nir_imm_int(b, 1),
        .live = nir_local_variable_create(impl, glsl_uint_type(), NULL),
    };

    if (key->rate == QN_SHADES_ONE_SAMPLE)
        coverage.covered = nir_iand(b, coverage.covered, allowed_samples(b, state));
    nir_store_var(b, coverage.live, coverage.covered, 1);
    nir_shader_intrinsics_pass(nir, lower_intrinsic, nir_metadata_control_flow, &coverage);
    b->cursor = nir_after_impl(impl);

    nir_def *live = nir_load_var(b, coverage.live);
    nir_def *depth = outputs->values[FRAG_RESULT_DEPTH][0];
    nir_def *stencil = outputs->values[FRAG_RESULT_STENCIL][0];
    bool kills = apply_masks(b, state, key, outputs, &live) || coverage.discards;

    if (nir->info.fs.early_fragment_tests) {
        if (kills || nir->info.writes_memory)
            test_first(impl, state, key);
    } else if (depth || stencil) {
        test_with_outputs(b, live, kills, depth ? clamp_depth(b, state, depth) : NULL, stencil);
        info->writes_depth = depth;
        info->writes_stencil = stencil;
    } else if (kills || nir->info.writes_memory) {
        qn_nir_test_samples(b, control_word(b, nir_imm_int(b, -1), live), NULL, false);
    }
    return live;
}
