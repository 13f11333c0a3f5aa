/* Does in the fragment shader the stipples and smooth edges that the rasteriser lacks. */
#include "driver/compiler/passes/passes.h"
#include "util/format/u_format.h"

static void stipple_polygon(nir_builder *b, struct qn_lowering *state)
{
    const unsigned pattern_B = offsetof(struct qn_fragment_values, polygon_stipple);
    const unsigned last = QN_POLYGON_STIPPLE_PX - 1;
    struct qn_shader_resources *resources = &state->info.resources;
    nir_def *pixel = nir_iand_imm(b, nir_f2u32(b, nir_load_frag_coord(b)), last);
    nir_def *index = nir_iadd_imm(b, nir_channel(b, pixel, 1), pattern_B / sizeof(uint32_t));
    nir_def *row = qn_load_table_words(b, qn_load_root(b, QN_ROOT_STAGE_VALUES), index, 2, 1);

    resources->stage_values_size_B =
        MAX2(resources->stage_values_size_B, pattern_B + QN_POLYGON_STIPPLE_PX * sizeof(uint32_t));
    nir_demote_if(b, nir_ige_imm(b, nir_ishl(b, row, nir_channel(b, pixel, 0)), 0));
}

#define LINE_VALUE(b, state, member)                                                               \
    QN_STAGE_VALUE(b, state, struct qn_fragment_values, line_stipple.member)

static nir_def *load_word(nir_builder *b, nir_def *address, nir_def *index)
{
    return qn_load_table_words(b, nir_pack_64_2x32(b, address), index, 2, 1);
}

static nir_def *load_flat_input(nir_builder *b, unsigned slot)
{
    return nir_load_input(b, 1, 32, nir_imm_int(b, 0), .dest_type = nir_type_uint32,
                          .io_semantics.location = slot, .io_semantics.num_slots = 1);
}

static nir_def *load_line_entry(nir_builder *b, struct qn_lowering *state)
{
    nir_def *zero = nir_imm_int(b, 0);
    nir_def *lines = load_word(b, LINE_VALUE(b, state, table.lines_address), zero);
    nir_def *line = nir_iadd(b, nir_imul(b, load_flat_input(b, QN_SLOT_INSTANCE), lines),
                             load_flat_input(b, QN_SLOT_RASTERISED_PRIMITIVE));

    return load_word(b, LINE_VALUE(b, state, table.address),
                     nir_umin(b, line, LINE_VALUE(b, state, table.last_word)));
}

static void stipple_line(nir_builder *b, struct qn_lowering *state)
{
    nir_def *entry = load_line_entry(b, state);
    nir_def *pixel = nir_f2u32(b, nir_load_frag_coord(b));
    nir_def *major = nir_bcsel(b, nir_test_mask(b, entry, QN_LINE_ALONG_Y),
                               nir_channel(b, pixel, 1), nir_channel(b, pixel, 0));

    major = nir_bcsel(b, nir_test_mask(b, entry, QN_LINE_BACKWARDS), nir_inot(b, major), major);

    nir_def *distance = nir_iadd(b, major, nir_ushr_imm(b, entry, QN_LINE_OFFSET_SHIFT));
    nir_def *bit = nir_iand_imm(b, nir_udiv(b, distance, LINE_VALUE(b, state, bit_length_px)),
                                QN_LINE_STIPPLE_BITS - 1);

    nir_demote_if(b,
                  nir_inot(b, nir_test_mask(b, nir_ushr(b, LINE_VALUE(b, state, bits), bit), 1)));
}

static bool scale_alpha(nir_builder *b, nir_intrinsic_instr *store, void *coverage)
{
    if (store->intrinsic != nir_intrinsic_store_output || nir_intrinsic_component(store) != 3)
        return false;
    b->cursor = nir_before_instr(&store->instr);
    nir_src_rewrite(&store->src[0], nir_fmul(b, store->src[0].ssa, coverage));
    return true;
}

/* Coverage falls from 1 to 0 across the pixel that straddles the rim. */
static nir_def *point_coverage(nir_builder *b)
{
    nir_def *from_centre = nir_fadd_imm(b, nir_load_point_coord(b), -0.5);
    nir_def *size_px = nir_frcp(b, nir_ddx(b, nir_channel(b, from_centre, 0)));
    nir_def *inside = nir_fsub_imm(b, 0.5, nir_fsqrt(b, nir_fdot(b, from_centre, from_centre)));

    return nir_fsat(b, nir_ffma_imm2(b, inside, size_px, 0.5));
}

#define SMOOTH_VALUE(b, state, member)                                                             \
    QN_STAGE_VALUE(b, state, struct qn_fragment_values, smooth_line.member)

/* Varyings do not change across a line, so the interpolated position is a point of its axis, and
 * moves along that from one pixel to the next. */
static nir_def *line_coverage(nir_builder *b, struct qn_lowering *state)
{
    nir_def *clip = nir_load_interpolated_input(
        b, 4, 32, nir_load_barycentric_pixel(b, 32, .interp_mode = INTERP_MODE_SMOOTH),
        nir_imm_int(b, 0), .dest_type = nir_type_float32,
        .io_semantics.location = QN_SLOT_CLIP_POSITION, .io_semantics.num_slots = 1);
    nir_def *on_axis =
        nir_ffma(b, nir_fmul(b, nir_trim_vector(b, clip, 2), nir_frcp(b, nir_channel(b, clip, 3))),
                 SMOOTH_VALUE(b, state, scale), SMOOTH_VALUE(b, state, translate));
    nir_def *dx = nir_ddx(b, on_axis), *dy = nir_ddy(b, on_axis);
    nir_def *along = nir_bcsel(b, nir_flt(b, nir_fdot(b, dx, dx), nir_fdot(b, dy, dy)), dy, dx);
    nir_def *normal = nir_vec2(b, nir_channel(b, along, 1), nir_fneg(b, nir_channel(b, along, 0)));
    nir_def *away = nir_fsub(b, nir_trim_vector(b, nir_load_frag_coord(b), 2), on_axis);
    nir_def *distance_px = nir_fmul(b, nir_fabs(b, nir_fdot(b, away, normal)),
                                    nir_frsq(b, nir_fdot(b, normal, normal)));

    return nir_fsat(
        b, nir_fsub(b, nir_ffma_imm12(b, SMOOTH_VALUE(b, state, width_px), 0.5, 0.5), distance_px));
}

static void apply_coverage(nir_builder *b, const struct qn_fragment_key *key, nir_def *coverage)
{
    nir_demote_if(b, nir_feq_imm(b, coverage, 0));
    if (!qn_tile_has_integers(&key->tile))
        nir_shader_intrinsics_pass(b->shader, scale_alpha, nir_metadata_control_flow, coverage);
}

bool qn_nir_lower_pattern(nir_shader *nir, struct qn_lowering *state,
                          const struct qn_fragment_key *key)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    nir_builder b = nir_builder_at(nir_before_impl(impl));

    switch (key->pattern) {
    case QN_PATTERN_POLYGON_STIPPLE:
        stipple_polygon(&b, state);
        break;
    case QN_PATTERN_LINE_STIPPLE:
        stipple_line(&b, state);
        break;
    case QN_PATTERN_ROUND_POINT:
        apply_coverage(&b, key, point_coverage(&b));
        break;
    case QN_PATTERN_SMOOTH_STIPPLED_LINE:
        stipple_line(&b, state);
        FALLTHROUGH;
    case QN_PATTERN_SMOOTH_LINE:
        apply_coverage(&b, key, line_coverage(&b, state));
        break;
    default:
        return false;
    }
    nir_shader_preserve_all_metadata(nir);
    nir_metadata_preserve(impl, nir_metadata_control_flow);
    return true;
}
