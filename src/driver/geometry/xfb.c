/* Records transform feedback and the counts of queries. One thread finds how many whole primitives
 * fit and advances the counters; then a vertex shader runs for each corner of those, and stores. */
#include "driver/geometry/steps.h"

#include "count.spv.h"

void qn_record_tally(struct qn_geometry_encoder *encoder, const struct qn_geometry_request *request,
                     const struct qn_geometry_list *list, const struct qn_step_counters *counters,
                     uint32_t items)
{
    static const struct qn_own_kernel tally = QN_FUNCTION(count, "tally");
    static const struct qn_step_counters none;
    if (memcmp(counters, &none, sizeof(none)) == 0)
        return;

    struct qn_step step;
    qn_step_begin(&step, encoder, request, list, NULL);
    step.values.step.counters = *counters;
    step.values.step.invocations = items;
    qn_step_run_kernel(&step, &tally, 0);
}

uint32_t qn_xfb_buffers(const struct qn_geometry_request *request, unsigned stream)
{
    uint32_t buffers = 0;
    for (unsigned i = 0; i < QN_MAX_XFB_BUFFERS; i++) {
        const unsigned own = request->geometry.info ? request->geometry.info->xfb_streams[i] : 0;
        buffers |= request->xfb[i].stride_B && own == stream ? BITFIELD_BIT(i) : 0;
    }
    return buffers;
}

static struct qn_step_counters stream_counters(const struct qn_geometry_request *request,
                                               unsigned stream)
{
    const uint64_t *all = request->counters;
    const bool is_emitted = request->geometry.source && request->geometry.stage != MESA_SHADER_NONE;
    return (struct qn_step_counters){
        .primitives = {all[QN_COUNT_GENERATED + stream], all[QN_COUNT_NEEDED + stream],
                       is_emitted ? all[QN_COUNT_GEOMETRY_PRIMITIVES] : 0},
        .written = all[QN_COUNT_WRITTEN + stream],
        .lost = {all[QN_COUNT_LOST + stream], all[QN_COUNT_LOST_IN_ANY]},
    };
}

bool qn_stream_is_counted(const struct qn_geometry_request *request, unsigned stream)
{
    const struct qn_step_counters counters = stream_counters(request, stream);
    return counters.primitives[0] || counters.primitives[1] || counters.primitives[2];
}

void qn_record_xfb(struct qn_geometry_encoder *encoder, const struct qn_geometry_request *request,
                   const struct qn_geometry_list *list, unsigned stream)
{
    static const struct qn_own_kernel plan = QN_FUNCTION(count, "plan_xfb");
    const uint32_t buffers = qn_xfb_buffers(request, stream);
    if (!buffers && !qn_stream_is_counted(request, stream))
        return;

    struct qn_step step;
    qn_step_begin(&step, encoder, request, list, NULL);
    step.values.step.counters = stream_counters(request, stream);
    u_foreach_bit(i, buffers)
        step.values.step.xfb[i] = request->xfb[i];
    qn_step_run_kernel(&step, &plan, 0);
    if (buffers) {
        qn_step_run_shader(
            &step, &list->shader,
            (struct qn_geometry_variant){.role = QN_ROLE_XFB, .xfb_buffers = buffers},
            QN_PLAN_ADDRESS(&step, vertices));
    }
}

void qn_geometry_count_xfb_vertices(struct qn_geometry_encoder *encoder,
                                    const struct qn_xfb_buffer *buffer, uint64_t arguments_address)
{
    static const struct qn_own_kernel count = QN_FUNCTION(count, "count_xfb_vertices");
    const struct qn_step step = {
        .encoder = encoder,
        .values.step = {.xfb = {*buffer}, .result = arguments_address},
    };
    qn_step_run_kernel(&step, &count, 0);
}
