/* Lowers discard, sample masks, alpha-to-coverage and depth output to the hardware's kills and
 * tests.
 *
 * The hardware forgets kills, and wants each sample killed or tested exactly once. So a discard
 * only clears a mask, and one test in the epilog settles them all. The coverage register must be
 * read at entry, so the prolog reads it and the main part hands it on.
 */
#include "driver/compiler/passes/passes.h"
#include "util/format/u_format.h"

/* The fields of a control word; the second mask is passed back from the coverage register. */
#define MASK_BITS 4
#define SECOND_MASK_SHIFT 4
#define TARGET_SHIFT 8
#define STENCIL_SHIFT 16
#define STENCIL_MASK 0xff

#define PASSED_COVERAGE 0
#define PASSED_KEPT 1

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

static nir_def *allowed_samples(nir_builder *b, struct qn_lowering *state)
{
    return QN_STAGE_VALUE(b, state, struct qn_fragment_values, sample_mask);
}

/* ---- The prolog ---- */

/* Left to the fixed function, a fragment that is hidden later might never run. After this test a
 * discard only masks the stores, and a lane that failed is a helper. */
void qn_nir_begin_fragment(nir_builder *b, struct qn_lowering *state,
                           const struct qn_fragment_prolog_key *key)
{
    nir_def *all = nir_imm_int(b, -1);

    if (key->runs_tests) {
        nir_def *live = key->masks_samples ? allowed_samples(b, state) : all;

        qn_nir_test_samples(b, control_word(b, all, live), NULL, false);
    }
    nir_store_passed_quince(b,
                            key->passes_coverage ? nir_load_coverage_quince(b) : nir_imm_int(b, 0),
                            .base = PASSED_COVERAGE);
    if (key->passes_survivors) {
        assert(key->runs_tests);
        nir_store_passed_quince(
            b, nir_bcsel(b, nir_is_helper_invocation(b, 1), nir_imm_int(b, 0), all),
            .base = PASSED_KEPT);
    }
}

static bool receive_coverage(nir_builder *b, nir_intrinsic_instr *intr, void *state)
{
    if (intr->intrinsic != nir_intrinsic_load_coverage_quince)
        return false;
    ((struct qn_lowering *)state)->info.fragment.reads_coverage = true;
    b->cursor = nir_before_instr(&intr->instr);
    nir_def_replace(&intr->def, nir_load_passed_quince(b, .base = PASSED_COVERAGE));
    return true;
}

bool qn_nir_receive_coverage(nir_shader *nir, struct qn_lowering *state)
{
    return nir_shader_intrinsics_pass(nir, receive_coverage, nir_metadata_control_flow, state);
}

/* ---- The main part ---- */

struct discards {
    struct qn_lowering *state;
    enum qn_shading_rate rate;
    nir_variable *kept; /* All ones, or 0 once a lane is out. NULL until it is needed. */
};

static nir_def *load_kept(nir_builder *b, struct discards *discards)
{
    if (!discards->kept) {
        nir_builder top = nir_builder_at(nir_before_impl(b->impl));

        discards->kept = nir_local_variable_create(b->impl, glsl_uint_type(), NULL);
        nir_store_var(&top, discards->kept,
                      qn_needs_survivors(&discards->state->info.fragment.interface)
                          ? nir_load_passed_quince(&top, .base = PASSED_KEPT)
                          : nir_imm_int(&top, -1),
                      1);
    }
    return nir_load_var(b, discards->kept);
}

static void discard_if(nir_builder *b, struct discards *discards, nir_def *condition)
{
    nir_def *kept = load_kept(b, discards);

    nir_store_var(b, discards->kept, nir_bcsel(b, condition, nir_imm_int(b, 0), kept), 1);
    discards->state->info.fragment.interface.discards = true;
}

static nir_def *shaded_samples(nir_builder *b, const struct discards *discards, bool is_masked)
{
    nir_def *covered = covered_samples(b);

    return discards->rate == QN_SHADES_ONE_SAMPLE || is_masked
               ? nir_iand(b, covered, allowed_samples(b, discards->state))
               : covered;
}

static nir_def *input_coverage(nir_builder *b, const struct discards *discards)
{
    nir_def *samples = shaded_samples(b, discards, true);

    return discards->rate == QN_SHADES_ALIASED_PIXEL ? nir_umin_imm(b, samples, 1) : samples;
}

static nir_def *is_helper(nir_builder *b, struct discards *discards)
{
    return nir_ieq_imm(b, nir_iand(b, load_kept(b, discards), shaded_samples(b, discards, false)),
                       0);
}

static bool lower_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, void *discards)
{
    b->cursor = nir_before_instr(&intr->instr);
    switch (intr->intrinsic) {
    case nir_intrinsic_demote:
        discard_if(b, discards, nir_imm_true(b));
        break;
    case nir_intrinsic_demote_if:
        discard_if(b, discards, intr->src[0].ssa);
        break;
    case nir_intrinsic_load_helper_invocation:
    case nir_intrinsic_is_helper_invocation:
        nir_def_rewrite_uses(&intr->def, is_helper(b, discards));
        break;
    case nir_intrinsic_begin_invocation_interlock:
    case nir_intrinsic_end_invocation_interlock:
        /* The whole shader is the critical section: the prolog acquires the colour. */
        ((struct discards *)discards)->state->info.fragment.interface.interlocks = true;
        break;
    case nir_intrinsic_load_sample_mask_in:
        nir_def_rewrite_uses(&intr->def, input_coverage(b, discards));
        break;
    default:
        return false;
    }
    nir_instr_remove(&intr->instr);
    return true;
}

void qn_nir_send_fragment(nir_shader *nir, struct qn_lowering *state,
                          const struct qn_fragment_key *key)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    nir_builder builder = nir_builder_at(nir_before_impl(impl)), *b = &builder;
    struct qn_fragment_interface *interface = &state->info.fragment.interface;
    struct discards discards = {state, key->rate, NULL};
    struct qn_outputs outputs;
    unsigned word = PASSED_COVERAGE;

    interface->writes_memory = nir->info.writes_memory;
    interface->has_early_tests = nir->info.fs.early_fragment_tests;
    nir_shader_intrinsics_pass(nir, lower_intrinsic, nir_metadata_control_flow, &discards);
    qn_nir_take_outputs(nir, &outputs);
    state->info.fragment.orders_pixels =
        nir->info.fs.pixel_interlock_ordered || nir->info.fs.pixel_interlock_unordered;

    b->cursor = nir_after_impl(impl);
    nir_store_passed_quince(b, nir_load_passed_quince(b, .base = PASSED_COVERAGE), .base = word++);
    if (interface->discards)
        nir_store_passed_quince(b, nir_load_var(b, discards.kept), .base = word++);
    for (unsigned slot = 0; slot < QN_FRAGMENT_OUTPUTS; slot++) {
        for (unsigned c = 0; c < 4; c++) {
            if (!outputs.values[slot][c])
                continue;
            interface->output_components[slot] |= BITFIELD_BIT(c);
            nir_store_passed_quince(b, outputs.values[slot][c], .base = word++);
        }
    }
    nir_metadata_preserve(impl, nir_metadata_control_flow);
}

/* ---- The epilog ---- */

static nir_def *alpha_coverage(nir_builder *b, const struct qn_fragment_key *key,
                               const struct qn_outputs *outputs)
{
    nir_def *alpha = outputs->values[FRAG_RESULT_DATA0][3];

    if (!key->alpha_to_coverage || !alpha ||
        util_format_is_pure_integer(key->tile.formats[qn_first_colour(key)]))
        return NULL;

    nir_def *count = nir_f2u32(b, nir_ffma_imm12(b, nir_fsat(b, alpha), key->tile.samples, 0.5));

    return nir_iadd_imm(b, nir_ishl(b, nir_imm_int(b, 1), count), -1);
}

/* Applies the masks to `live`; returns false if there are none. */
static bool apply_masks(nir_builder *b, struct qn_lowering *state,
                        const struct qn_fragment_key *key, const struct qn_outputs *outputs,
                        nir_def **live)
{
    bool multisamples =
        (key->tile.samples > 1 || key->masks_one_sample) && key->rate != QN_SHADES_ALIASED_PIXEL;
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
        control = nir_ior(b, control,
                          nir_ishl_imm(b, nir_iand_imm(b, stencil, STENCIL_MASK), STENCIL_SHIFT));
    qn_nir_test_samples(b, control, depth, stencil);
}

/* Returns the mask that a discard clears. */
static nir_def *receive_outputs(nir_builder *b, const struct qn_fragment_interface *interface,
                                struct qn_outputs *outputs)
{
    unsigned word = PASSED_KEPT;
    nir_def *kept =
        interface->discards ? nir_load_passed_quince(b, .base = word++) : nir_imm_int(b, -1);

    *outputs = (struct qn_outputs){0};
    for (unsigned slot = 0; slot < QN_FRAGMENT_OUTPUTS; slot++) {
        u_foreach_bit(c, interface->output_components[slot])
            outputs->values[slot][c] = nir_load_passed_quince(b, .base = word++);
    }
    u_foreach_bit(c, interface->output_components[FRAG_RESULT_COLOR]) {
        for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++)
            outputs->values[FRAG_RESULT_DATA0 + i][c] = outputs->values[FRAG_RESULT_COLOR][c];
    }
    return kept;
}

nir_def *qn_nir_receive_fragment(nir_builder *b, struct qn_lowering *state,
                                 const struct qn_fragment_epilog_key *key,
                                 struct qn_outputs *outputs)
{
    struct qn_fragment_info *info = &state->info.fragment;
    nir_def *live = nir_iand(b, receive_outputs(b, &key->main, outputs),
                             key->state.tile.samples > 1 ? covered_samples(b) : nir_imm_int(b, 1));
    nir_def *depth = outputs->values[FRAG_RESULT_DEPTH][0];
    nir_def *stencil = outputs->values[FRAG_RESULT_STENCIL][0];
    bool kills = apply_masks(b, state, &key->state, outputs, &live) || key->main.discards;

    if (key->main.has_early_tests) {
        info->needs_early_tests = kills || key->main.writes_memory;
    } else if (depth || stencil) {
        test_with_outputs(b, live, kills, depth ? clamp_depth(b, state, depth) : NULL, stencil);
        info->writes_depth = depth;
        info->writes_stencil = stencil;
    } else if (kills || key->main.writes_memory) {
        qn_nir_test_samples(b, control_word(b, nir_imm_int(b, -1), live), NULL, false);
    }
    return live;
}
