/* Line stipple: works out where in the pattern each line begins; see qn_line_table. An item is a
 * line of one instance, and its one record is its entry. */
#include "driver/geometry/lowering.h"
#include "hw/images.h"

/* Beyond this a position has lost its pixel, and no stipple is defined for clipped lines anyway. */
#define FARTHEST_PX 0x1p22f
#define HALF_SUBPIXEL_PX 0x1p-9
/* So many of the shortest periods are longer than any render is wide. */
#define SPARE_PERIODS (QN_HW_MAX_IMAGE_SIZE_PX / QN_LINE_STIPPLE_BITS)
#define LAST_LANE (QN_GROUP_THREADS - 1)

struct line {
    nir_def *along_y, *backwards;
    nir_def *first, *length; /* in pixels along the major axis, complemented if it runs backwards */
};

static void count_entries(nir_builder *b, UNUSED uint64_t variant)
{
    qn_publish_counts(b, nir_imm_int(b, 1), nir_imm_int(b, 0));
}

static uint64_t fed_slots(const struct qn_geometry_variant *variant)
{
    return VARYING_BIT_POS | (variant->is_outlined ? VARYING_BIT_FACE : 0);
}

static nir_def *load_slot(nir_builder *b, const struct qn_geometry_variant *variant,
                          const struct qn_primitive *line, unsigned end, unsigned slot)
{
    const uint64_t slots = fed_slots(variant);
    nir_def *first = nir_imul(b, line->instance, qn_load_draw_arguments(b, 0).count);
    nir_def *record =
        nir_imul_imm(b, nir_iadd(b, first, line->positions[end]), qn_record_words(slots));
    nir_def *place = nir_iadd(b, QN_PLANNED(b, inputs), record);
    return qn_load_heap(b, nir_iadd_imm_nuw(b, place, qn_slot_offset_words(slots, slot)),
                        QN_SLOT_WORDS);
}

static nir_def *load_tag(nir_builder *b, const struct qn_geometry_variant *variant,
                         const struct qn_primitive *line, enum qn_outline_word word)
{
    return nir_channel(b, load_slot(b, variant, line, 0, VARYING_SLOT_FACE), word);
}

/* The first pixel whose centre is not before an end. */
static nir_def *pixel_at(nir_builder *b, const struct line *line, nir_def *position)
{
    nir_def *normalised = nir_fdiv(b, nir_trim_vector(b, position, 2), nir_channel(b, position, 3));
    nir_def *window =
        nir_ffma(b, normalised, QN_VALUE(b, stipple.scale), QN_VALUE(b, stipple.translate));
    nir_def *major =
        nir_bcsel(b, line->along_y, nir_channel(b, window, 1), nir_channel(b, window, 0));
    major = nir_bcsel(b, line->backwards, nir_fneg(b, major), major);
    major = nir_fclamp(b, major, nir_imm_float(b, -FARTHEST_PX), nir_imm_float(b, FARTHEST_PX));
    /* The rasteriser rounds to a subpixel, so a rounding error does not move an end off a centre.
     */
    return nir_f2i32(b, nir_fceil(b, nir_fadd_imm(b, major, -0.5 - HALF_SUBPIXEL_PX)));
}

/* The direction is right even if an end is behind the eye. */
static struct line measure(nir_builder *b, nir_def *from, nir_def *to)
{
    nir_def *direction =
        nir_fsub(b, nir_fmul(b, nir_trim_vector(b, to, 2), nir_channel(b, from, 3)),
                 nir_fmul(b, nir_trim_vector(b, from, 2), nir_channel(b, to, 3)));
    direction = nir_fmul(b, direction, QN_VALUE(b, stipple.scale));
    nir_def *x = nir_channel(b, direction, 0), *y = nir_channel(b, direction, 1);

    struct line line = {.along_y = nir_flt(b, nir_fabs(b, x), nir_fabs(b, y))};
    line.backwards = nir_flt_imm(b, nir_bcsel(b, line.along_y, y, x), 0);
    line.first = pixel_at(b, &line, from);
    line.length = nir_imax_imm(b, nir_isub(b, pixel_at(b, &line, to), line.first), 0);
    return line;
}

/* A strip may have become a list by now. Its lines share indices, or else the outline shader has
 * tagged them, in which case the strip may have begun in an earlier piece. */
static nir_def *starts_strip(nir_builder *b, const struct qn_geometry_variant *variant,
                             const struct qn_primitive *line, nir_def *item)
{
    const struct qn_primitive earlier =
        qn_find_primitive(b, variant->topology, nir_usub_sat(b, item, nir_imm_int(b, 1)));
    if (variant->is_outlined) {
        nir_def *strip = load_tag(b, variant, line, QN_OUTLINE_STRIP);
        nir_def *differs =
            nir_ior(b, nir_ine(b, strip, load_tag(b, variant, &earlier, QN_OUTLINE_STRIP)),
                    nir_ine(b, load_tag(b, variant, line, QN_OUTLINE_INSTANCE),
                            load_tag(b, variant, &earlier, QN_OUTLINE_INSTANCE)));
        return nir_bcsel(b, nir_ieq_imm(b, item, 0),
                         nir_ine(b, strip, QN_CARRIED(b, stippled_strip)), differs);
    }

    nir_def *is_apart = nir_ine(b, qn_load_index(b, variant->index_size_B, earlier.positions[1]),
                                qn_load_index(b, variant->index_size_B, line->positions[0]));
    return nir_ior(b, nir_ior(b, is_apart, nir_ieq_imm(b, line->id, 0)),
                   nir_ieq_imm(b, QN_VALUE(b, stipple.lines_join), 0));
}

/* The lengths of the lower lanes' lines in this lane's strip. If that began in an earlier round,
 * `carried` is added. */
static nir_def *distance_along_strip(nir_builder *b, nir_def *length, nir_def *starts,
                                     nir_def *carried)
{
    nir_def *before = nir_exclusive_scan(b, length, .reduction_op = nir_op_iadd);
    nir_def *up_to_own =
        nir_iadd_imm(b, nir_ishl(b, nir_imm_int(b, 2), nir_load_subgroup_invocation(b)), -1);
    nir_def *starters = nir_iand(b, nir_ballot(b, 1, 32, starts), up_to_own);
    nir_def *at_start = nir_shuffle(b, before, nir_ufind_msb(b, nir_ior_imm(b, starters, 1)));
    return nir_isub(b, before,
                    nir_bcsel(b, nir_ieq_imm(b, starters, 0), nir_ineg(b, carried), at_start));
}

static nir_def *pack_entry(nir_builder *b, const struct line *line, nir_def *distance)
{
    /* Whole periods keep the sum with any pixel from going below 0. */
    nir_def *period = QN_VALUE(b, stipple.period_px);
    nir_def *phase = nir_imod(b, nir_isub(b, distance, line->first), period);
    nir_def *offset = nir_iadd(b, phase, nir_imul_imm(b, period, SPARE_PERIODS));
    nir_def *flags = nir_ior(b, nir_imul_imm(b, nir_b2i32(b, line->along_y), QN_LINE_ALONG_Y),
                             nir_imul_imm(b, nir_b2i32(b, line->backwards), QN_LINE_BACKWARDS));
    return nir_ior(b, nir_ishl_imm(b, offset, QN_LINE_OFFSET_SHIFT), flags);
}

/* One workgroup visits all the lines, in order. Lanes past the end repeat the last, with no
 * length. */
static void write_entries(nir_builder *b, uint64_t packed)
{
    const struct qn_geometry_variant variant = qn_kernel_variant(packed);
    nir_variable *next = nir_local_variable_create(b->impl, glsl_uint_type(), "next");
    nir_variable *carried = nir_local_variable_create(b->impl, glsl_uint_type(), "carried");
    nir_variable *strip = nir_local_variable_create(b->impl, glsl_uint_type(), "strip");
    nir_def *items = QN_PLANNED(b, items.threads);
    nir_store_var(b, next, nir_imm_int(b, 0), 1);
    nir_store_var(b, carried, QN_CARRIED(b, stippled_px), 1);
    nir_store_var(b, strip, QN_CARRIED(b, stippled_strip), 1);

    nir_push_loop(b);
    nir_def *first = nir_load_var(b, next);
    nir_break_if(b, nir_uge(b, first, items));
    nir_store_var(b, next, nir_iadd_imm(b, first, QN_GROUP_THREADS), 1);

    nir_def *own = nir_iadd(b, first, nir_load_subgroup_invocation(b));
    nir_def *item = nir_umin(b, own, nir_iadd_imm(b, items, -1));
    const struct qn_primitive primitive = qn_find_primitive(b, variant.topology, item);
    const struct line line = measure(b, load_slot(b, &variant, &primitive, 0, VARYING_SLOT_POS),
                                     load_slot(b, &variant, &primitive, 1, VARYING_SLOT_POS));
    nir_def *present = nir_ult(b, own, items);
    nir_def *length = nir_bcsel(b, present, line.length, nir_imm_int(b, 0));
    nir_def *starts = nir_iand(b, present, starts_strip(b, &variant, &primitive, item));
    nir_def *distance = distance_along_strip(b, length, starts, nir_load_var(b, carried));
    nir_def *end = nir_umod(b, nir_iadd(b, distance, length), QN_VALUE(b, stipple.period_px));
    nir_def *last_lane = nir_imm_int(b, LAST_LANE);
    nir_store_var(b, carried, nir_shuffle(b, end, last_lane), 1);
    if (variant.is_outlined) {
        nir_def *tag = load_tag(b, &variant, &primitive, QN_OUTLINE_STRIP);
        nir_store_var(b, strip, nir_shuffle(b, tag, last_lane), 1);
    }

    nir_push_if(b, present);
    qn_store_heap(b, nir_iadd(b, QN_PLANNED(b, first_record), item),
                  pack_entry(b, &line, distance));
    nir_pop_if(b, NULL);
    nir_pop_loop(b, NULL);

    qn_push_if_first_lane(b);
    QN_CARRY(b, stippled_px, nir_load_var(b, carried));
    QN_CARRY(b, stippled_strip, nir_load_var(b, strip));
    nir_pop_if(b, NULL);
}

struct qn_line_table qn_record_stipple(struct qn_step *step, const struct qn_stipple *stipple)
{
    static const struct qn_builtin count = QN_GEOMETRY_KERNEL(count_entries);
    static const struct qn_builtin write = QN_GEOMETRY_KERNEL(write_entries);

    step->values.stipple = *stipple;
    step->values.output_words = 1;
    qn_record_feeding(step, fed_slots(&step->variant), true);
    qn_step_run_plain_kernel(step, &count, QN_PLAN_ADDRESS(step, items));
    qn_step_run_plain_kernel(step, &qn_sum_kernel, 0);
    qn_step_run_kernel(step, &write, 0);
    return (struct qn_line_table){
        .address = step->values.heap.address,
        .first_address = QN_PLAN_ADDRESS(step, first_record),
        .lines_address = QN_PLAN_ADDRESS(step, primitives),
        .last_word = step->values.heap.size_B / sizeof(uint32_t) - 1,
    };
}
