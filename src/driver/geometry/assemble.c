/* Primitive assembly: turns any topology, with or without restart, into a list of 32-bit indices.
 * An item is a position in the piece, and makes the primitives that end there. Their other corners
 * may lie in earlier pieces. In the sums, its "vertices" count the strips that it begins. */
#include "driver/geometry/plan.h"

/* A quad's last vertex ends two triangles, and a loop's two lines. */
#define MAX_ITEM_PRIMITIVES 2
#define LOOK_AHEAD 2

static void plan_assembly(nir_builder *b, uint64_t variant)
{
    const struct qn_draw_arguments draw =
        qn_load_draw_arguments(b, qn_kernel_variant(variant).index_size_B);
    nir_def *zero = nir_imm_int(b, 0);
    nir_def *items =
        nir_umin(b, nir_isub(b, draw.count, QN_VALUE(b, first_position)), QN_VALUE(b, positions));

    qn_push_if_first_lane(b);
    qn_plan_items(b, nir_bcsel(b, nir_ieq(b, draw.instances, zero), zero, items), zero);
    QN_PLAN(b, result.instances, draw.instances);
    QN_PLAN(b, result.base_vertex, draw.base_vertex);
    QN_PLAN(b, result.base_instance, draw.base_instance);
    nir_pop_if(b, NULL);
}

static nir_def *own_position(nir_builder *b)
{
    return nir_iadd(b, QN_VALUE(b, first_position), qn_thread(b));
}

static nir_def *restarts_at(nir_builder *b, const struct qn_geometry_variant *variant,
                            nir_def *position)
{
    if (!variant->restart)
        return nir_imm_false(b);
    return nir_ieq(b, qn_load_index(b, variant->index_size_B, position),
                   QN_VALUE(b, restart_index));
}

/* The start of the strip that this thread's position opens, or 0 if it is no restart. */
static nir_def *opened_strip(nir_builder *b, const struct qn_geometry_variant *variant)
{
    nir_def *position = own_position(b);
    return nir_bcsel(b, restarts_at(b, variant, position), nir_iadd_imm(b, position, 1),
                     nir_imm_int(b, 0));
}

static nir_def *latest_of_lanes(nir_builder *b, nir_def *start)
{
    return nir_reduce(b, start, .reduction_op = nir_op_umax);
}

/* The last start in a lower lane that is not 0, or else `earlier`. */
static nir_def *latest_of_lower_lanes(nir_builder *b, nir_def *start, nir_def *earlier)
{
    nir_def *own_bit = nir_ishl(b, nir_imm_int(b, 1), nir_load_subgroup_invocation(b));
    nir_def *lanes =
        nir_iand(b, nir_ballot(b, 1, 32, nir_ine_imm(b, start, 0)), nir_iadd_imm(b, own_bit, -1));
    nir_def *latest = nir_shuffle(b, start, nir_ufind_msb(b, nir_ior_imm(b, lanes, 1)));
    return nir_bcsel(b, nir_ieq_imm(b, lanes, 0), earlier, latest);
}

/* Each group notes the last strip that it opens. */
static void find_restarts(nir_builder *b, uint64_t packed)
{
    const struct qn_geometry_variant variant = qn_kernel_variant(packed);
    nir_def *latest = latest_of_lanes(b, opened_strip(b, &variant));

    qn_push_if_first_lane(b);
    qn_store_heap(b, QN_GROUP_PLACE(b, qn_thread(b), strip_start), latest);
    nir_pop_if(b, NULL);
}

/* Replaces that with the strip which is open as the group begins. */
static void carry_restarts(nir_builder *b, UNUSED uint64_t variant)
{
    nir_variable *open = nir_local_variable_create(b->impl, glsl_uint_type(), "open");
    nir_store_var(b, open, QN_CARRIED(b, strip_start), 1);

    nir_def *present;
    nir_def *place = QN_GROUP_PLACE(b, qn_push_group_loop(b, &present), strip_start);
    nir_def *start = nir_bcsel(b, present, qn_load_heap(b, place, 1), nir_imm_int(b, 0));
    nir_def *earlier = nir_load_var(b, open);
    qn_store_heap(b, place, latest_of_lower_lanes(b, start, earlier));
    nir_store_var(b, open, nir_umax(b, earlier, latest_of_lanes(b, start)), 1);
    qn_pop_group_loop(b);

    qn_push_if_first_lane(b);
    QN_CARRY(b, strip_start, nir_load_var(b, open));
    nir_pop_if(b, NULL);
}

static nir_def *strip_start(nir_builder *b, const struct qn_geometry_variant *variant)
{
    if (!variant->restart)
        return nir_imm_int(b, 0);
    nir_def *earlier = qn_load_heap(b, QN_GROUP_PLACE(b, qn_thread(b), strip_start), 1);
    return latest_of_lower_lanes(b, opened_strip(b, variant), earlier);
}

/* How many more vertices the strip has, up to LOOK_AHEAD. */
static nir_def *vertices_ahead(nir_builder *b, const struct qn_geometry_variant *variant)
{
    nir_def *goes_on = nir_imm_true(b), *count = nir_imm_int(b, 0);
    nir_def *end = qn_load_draw_arguments(b, 0).count;
    for (unsigned i = 1; i <= LOOK_AHEAD; i++) {
        nir_def *position = nir_uadd_sat(b, own_position(b), nir_imm_int(b, (int)i));
        nir_def *ends = nir_ior(b, nir_uge(b, position, end), restarts_at(b, variant, position));
        goes_on = nir_iand(b, goes_on, nir_inot(b, ends));
        count = nir_iadd(b, count, nir_b2i32(b, goes_on));
    }
    return count;
}

/* The primitives that end at this thread's position. */
struct ending {
    nir_def *strip_start, *known_length;
    nir_def *first, *count; /* within the strip */
    nir_def *ends_strip;
};

static struct ending find_ending(nir_builder *b, const struct qn_geometry_variant *variant)
{
    struct qn_topology unclosed = variant->topology;
    if (unclosed.primitive == MESA_PRIM_LINE_LOOP)
        unclosed.primitive = MESA_PRIM_LINE_STRIP;

    nir_def *position = own_position(b), *start = strip_start(b, variant);
    nir_def *before = nir_isub(b, position, start), *length = nir_iadd_imm(b, before, 1);
    nir_def *ahead = vertices_ahead(b, variant);
    nir_def *first = qn_nir_count_primitives(b, unclosed, before);
    nir_def *end = nir_bcsel(b, nir_ieq_imm(b, ahead, 0),
                             qn_nir_count_primitives(b, variant->topology, length),
                             qn_nir_count_primitives(b, unclosed, length));
    return (struct ending){
        .strip_start = start,
        .known_length = nir_iadd(b, length, ahead),
        .first = first,
        .ends_strip = nir_ieq_imm(b, ahead, 0),
        .count = nir_bcsel(b, restarts_at(b, variant, position), nir_imm_int(b, 0),
                           nir_isub(b, end, first)),
    };
}

static nir_def *begins_strip(nir_builder *b, const struct ending *ending)
{
    return nir_iand(b, nir_ieq_imm(b, ending->first, 0), nir_ine_imm(b, ending->count, 0));
}

static void count_primitives(nir_builder *b, uint64_t packed)
{
    const struct qn_geometry_variant variant = qn_kernel_variant(packed);
    const struct ending ending = find_ending(b, &variant);
    qn_publish_counts(b, nir_b2i32(b, begins_strip(b, &ending)), ending.count);
}

/* Of the item's primitive i. */
static void write_mark(nir_builder *b, const struct ending *ending,
                       const struct qn_item_results *results, unsigned i)
{
    nir_def *begins = nir_b2i32(b, begins_strip(b, ending));
    nir_def *strips = nir_iadd(b, QN_CARRIED(b, strips), results->vertices_before);
    nir_def *strip = nir_iadd_imm(b, nir_iadd(b, strips, begins), -1);
    nir_def *is_last = nir_iand(b, ending->ends_strip, nir_ieq_imm(b, ending->count, i + 1));
    nir_def *flags = nir_ior(b, nir_imul_imm(b, begins, i == 0 ? QN_MARK_FIRST : 0),
                             nir_imul_imm(b, nir_b2i32(b, is_last), QN_MARK_LAST));
    nir_def *marks = nir_iadd(b, QN_PLANNED(b, result.first_index), QN_PLANNED(b, result.count));

    qn_store_heap(b, nir_iadd_imm_nuw(b, nir_iadd(b, marks, results->primitives_before), i),
                  nir_ior(b, nir_ishl_imm(b, strip, QN_MARK_STRIP_SHIFT), flags));
}

static void write_primitives(nir_builder *b, uint64_t packed)
{
    const struct qn_geometry_variant variant = qn_kernel_variant(packed);
    const struct ending ending = find_ending(b, &variant);
    const unsigned corners = qn_topology_corners(variant.topology);
    const struct qn_item_results results = qn_find_results(b);

    for (unsigned i = 0; i < MAX_ITEM_PRIMITIVES; i++) {
        nir_def *positions[QN_MAX_CORNERS];
        nir_push_if(b, nir_ugt_imm(b, ending.count, i));
        qn_nir_find_corners(b, variant.topology, nir_iadd_imm(b, ending.first, i),
                            ending.known_length, positions);
        for (unsigned corner = 0; corner < corners; corner++) {
            nir_def *position = nir_iadd(b, ending.strip_start, positions[corner]);
            qn_store_heap(b, nir_iadd_imm_nuw(b, results.index_place, i * corners + corner),
                          qn_load_index(b, variant.index_size_B, position));
        }
        if (variant.is_outlined)
            write_mark(b, &ending, &results, i);
        nir_pop_if(b, NULL);
    }
}

static void carry_counts(nir_builder *b, UNUSED uint64_t variant)
{
    nir_def *strips = nir_isub(b, QN_PLANNED(b, result.first_index), QN_PLANNED(b, first_record));
    nir_def *primitives = nir_udiv(b, QN_PLANNED(b, result.count), QN_VALUE(b, output_corners));

    qn_push_if_first_lane(b);
    QN_CARRY(b, strips, nir_iadd(b, QN_CARRIED(b, strips), strips));
    QN_CARRY(b, primitives, nir_iadd(b, QN_CARRIED(b, primitives), primitives));
    nir_pop_if(b, NULL);
}

void qn_record_assembly(struct qn_step *step, bool is_partial)
{
    static const struct qn_builtin plan = QN_GEOMETRY_KERNEL(plan_assembly);
    static const struct qn_builtin find = QN_GEOMETRY_KERNEL(find_restarts);
    static const struct qn_builtin carry = QN_GEOMETRY_KERNEL(carry_restarts);
    static const struct qn_builtin count = QN_GEOMETRY_KERNEL(count_primitives);
    static const struct qn_builtin write = QN_GEOMETRY_KERNEL(write_primitives);
    static const struct qn_builtin add_up = QN_GEOMETRY_KERNEL(carry_counts);

    step->values.output_words = 1; /* So the room for records measures the strips. */
    step->values.mark_words = step->variant.is_outlined;
    step->values.output_corners = qn_topology_corners(step->variant.topology);

    qn_step_run_kernel(step, &plan, 0);
    if (step->variant.restart) {
        qn_step_run_kernel(step, &find, QN_PLAN_ADDRESS(step, items));
        qn_step_run_plain_kernel(step, &carry, 0);
    }
    qn_step_run_kernel(step, &count, QN_PLAN_ADDRESS(step, items));
    qn_step_run_plain_kernel(step, &qn_sum_kernel, 0);
    qn_step_run_kernel(step, &write, QN_PLAN_ADDRESS(step, items));
    if (is_partial)
        qn_step_run_plain_kernel(step, &add_up, 0);
}
