/* Transform feedback and the counts of primitives. One thread finds how many whole primitives fit
 * and advances the counters; then a vertex shader runs for each corner of those, and stores. */
#include "driver/geometry/plan.h"

#define BUFFER_VALUE(b, buffer, member) QN_VALUE(b, xfb.buffers[buffer].member)
#define COUNTER_ADDRESS(b, buffer) QN_ADDRESS(b, xfb.buffers[buffer].counter_address)

static void add_to_count(nir_builder *b, nir_def *address, nir_def *low, nir_def *high)
{
    nir_def *old = qn_load_words(b, address, NULL, 2);
    nir_def *sum = nir_iadd(b, old, nir_vec2(b, low, high));
    nir_def *carry = nir_b2i32(b, nir_ult(b, nir_channel(b, sum, 0), low));
    qn_store_words(b, address, NULL, nir_iadd(b, sum, nir_vec2(b, nir_imm_int(b, 0), carry)));
}

static nir_def *buffer_start_B(nir_builder *b, unsigned buffer)
{
    nir_def *start_B = BUFFER_VALUE(b, buffer, start_B);
    return nir_bcsel(b, nir_ieq_imm(b, start_B, QN_XFB_RESUMES),
                     qn_load_words(b, COUNTER_ADDRESS(b, buffer), NULL, 1), start_B);
}

static nir_def *primitives_that_fit(nir_builder *b, nir_def *const *starts_B, unsigned corners)
{
    nir_def *records = nir_imm_int(b, -1), *writes = nir_imm_false(b);
    for (unsigned i = 0; i < QN_MAX_XFB_BUFFERS; i++) {
        nir_def *stride_B = BUFFER_VALUE(b, i, stride_B);
        nir_def *room_B = nir_usub_sat(b, BUFFER_VALUE(b, i, size_B), starts_B[i]);
        nir_def *is_written = nir_ine_imm(b, stride_B, 0);
        records =
            nir_bcsel(b, is_written, nir_umin(b, records, nir_udiv(b, room_B, stride_B)), records);
        writes = nir_ior(b, writes, is_written);
    }
    return nir_bcsel(b, writes, nir_udiv_imm(b, records, corners), nir_imm_int(b, 0));
}

static void plan_xfb(nir_builder *b, uint64_t variant)
{
    const struct qn_topology topology = qn_kernel_variant(variant).topology;
    const struct qn_draw_arguments draw = qn_load_draw_arguments(b, 0);
    const unsigned corners = qn_topology_corners(topology);
    nir_def *primitives = qn_nir_count_primitives(b, topology, draw.count);
    nir_def *starts_B[QN_MAX_XFB_BUFFERS];

    qn_push_if_first_lane(b);
    for (unsigned i = 0; i < QN_MAX_XFB_BUFFERS; i++)
        starts_B[i] = buffer_start_B(b, i);
    nir_def *written = nir_umin(b, qn_multiply_saturating(b, primitives, draw.instances),
                                primitives_that_fit(b, starts_B, corners));
    nir_def *records = nir_imul_imm(b, written, corners);

    for (unsigned i = 0; i < QN_MAX_XFB_BUFFERS; i++) {
        nir_def *size_B = nir_imul(b, records, BUFFER_VALUE(b, i, stride_B));
        qn_store_words(b, COUNTER_ADDRESS(b, i), NULL, nir_iadd(b, starts_B[i], size_B));
        QN_PLAN(b, xfb_starts_B[i], starts_B[i]);
    }
    QN_PLAN(b, vertices.threads, records);
    QN_PLAN(b, primitives, primitives);
    add_to_count(b, QN_ADDRESS(b, xfb.written_address), written, nir_imm_int(b, 0));
    add_to_count(b, QN_ADDRESS(b, xfb.generated_address), nir_imul(b, primitives, draw.instances),
                 nir_umul_high(b, primitives, draw.instances));
    nir_pop_if(b, NULL);
}

static bool has_buffers(const struct qn_xfb *xfb)
{
    bool writes = false;
    for (unsigned i = 0; i < QN_MAX_XFB_BUFFERS; i++)
        writes |= xfb->buffers[i].stride_B != 0;
    return writes;
}

static void default_to(uint64_t *address, uint64_t fallback)
{
    if (!*address)
        *address = fallback;
}

void qn_record_xfb(struct qn_step *step, const struct qn_xfb *xfb)
{
    static const struct qn_builtin plan = QN_GEOMETRY_KERNEL(plan_xfb);
    const uint64_t ignored = QN_PLAN_ADDRESS(step, ignored);

    step->values.xfb = *xfb;
    for (unsigned i = 0; i < QN_MAX_XFB_BUFFERS; i++)
        default_to(&step->values.xfb.buffers[i].counter_address, ignored);
    default_to(&step->values.xfb.generated_address, ignored);
    default_to(&step->values.xfb.written_address, ignored);

    qn_step_run_kernel(step, &plan, 0);
    if (has_buffers(xfb)) {
        step->variant.role = QN_ROLE_XFB;
        step->encoder->run_shader(step->encoder->driver, &step->variant, &step->values,
                                  QN_PLAN_ADDRESS(step, vertices));
    }
}

static void count_xfb_vertices(nir_builder *b, UNUSED uint64_t variant)
{
    qn_push_if_first_lane(b);
    nir_def *filled_B = qn_load_words(b, COUNTER_ADDRESS(b, 0), NULL, 1);
    nir_def *count = nir_udiv(b, filled_B, BUFFER_VALUE(b, 0, stride_B));
    qn_store_words(b, QN_ADDRESS(b, arguments_address), NULL, count);
    nir_pop_if(b, NULL);
}

uint64_t qn_geometry_draw_from_xfb(const struct qn_geometry_encoder *encoder,
                                   const struct qn_xfb_buffer *buffer, uint32_t instances)
{
    static const struct qn_builtin count = QN_GEOMETRY_KERNEL(count_xfb_vertices);
    const uint32_t words[] = {0, instances, 0, 0};
    const struct qn_span arguments = encoder->allocate(encoder->driver, sizeof(words));
    if (!arguments.cpu)
        return 0;

    memcpy(arguments.cpu, words, sizeof(words));
    const struct qn_geometry_values values = {
        .xfb.buffers = {*buffer},
        .arguments_address = arguments.gpu,
    };
    encoder->run_kernel(encoder->driver, &count, 0, &values, 0);
    return arguments.gpu;
}
