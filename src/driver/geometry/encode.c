/* Decides which steps a draw needs, and chains them: each leaves a list for the next. */
#include "driver/geometry/steps.h"

static bool reads_primitives(const struct qn_geometry_request *request)
{
    bool reads = qn_request_has_later_stage(request) || qn_xfb_buffers(request, 0);
    u_foreach_bit(i, QN_COUNTERS_OF_STEPS)
        reads |= request->counters[i] != 0;
    return reads;
}

/* The later steps find a primitive from its number, which restart would make impossible. They take
 * a partial piece for a whole draw. */
static bool needs_assembly(const struct qn_geometry_request *request)
{
    const struct qn_geometry_list *draw = &request->draw;
    if (request->piece.is_partial || request->marks_strips)
        return true;
    if (draw->index_size_B && draw->restart && reads_primitives(request))
        return true;
    return request->rasterises && !qn_request_has_later_stage(request) &&
           !qn_primitive_is_native(draw->primitive);
}

static void record_input(struct qn_geometry_encoder *encoder,
                         const struct qn_geometry_request *request, struct qn_geometry_list *list)
{
    const uint64_t *all = request->counters;
    struct qn_step_counters counters = {
        .primitives = {all[QN_COUNT_PRIMITIVES],
                       request->control.source ? all[QN_COUNT_PATCHES] : 0},
    };
    if (needs_assembly(request)) {
        qn_record_assembly(encoder, request, list);
    } else {
        counters.vertices[0] = all[QN_COUNT_VERTICES];
        counters.vertices[1] = all[QN_COUNT_VERTEX_INVOCATIONS];
    }
    if (!request->piece.first_tessellated)
        qn_record_tally(encoder, request, list, &counters, 0);
}

static void record_streams(struct qn_geometry_encoder *encoder,
                           const struct qn_geometry_request *request, struct qn_geometry_list *list)
{
    const struct qn_geometry_shader *shader = &request->geometry;
    const struct qn_step_counters counters = {
        .items = shader->stage == MESA_SHADER_NONE
                     ? 0
                     : request->counters[QN_COUNT_GEOMETRY_INVOCATIONS]};
    struct qn_step step;

    qn_record_tally(encoder, request, list, &counters, shader->info->invocations);
    qn_step_begin(&step, encoder, request, list, shader->info);
    qn_record_geometry_shader(&step, shader);
    for (unsigned i = 0; i < QN_MAX_STREAMS; i++) {
        const bool is_counted =
            (shader->info->streams & BITFIELD_BIT(i)) && qn_stream_is_counted(request, i);
        const bool is_drawn = request->rasterises && i == request->rasterised_stream;
        if (!is_drawn && !is_counted && !qn_xfb_buffers(request, i))
            continue;

        const struct qn_geometry_list stream = qn_record_stream(&step, shader, &request->reader, i);
        qn_record_xfb(encoder, request, &stream, i);
        if (is_drawn)
            *list = stream;
    }
}

static struct qn_geometry_list record_stages(struct qn_geometry_encoder *encoder,
                                             const struct qn_geometry_request *request)
{
    struct qn_geometry_list list = request->draw;
    list.most_positions = request->piece.positions;
    list.most_instances = request->piece.instances;

    record_input(encoder, request, &list);
    if (request->control.source) {
        const bool is_read =
            request->geometry.source || request->add_steps || qn_xfb_buffers(request, 0);
        qn_record_tessellation(encoder, request, is_read, &list);
    }
    if (request->geometry.source)
        record_streams(encoder, request, &list);
    else
        qn_record_xfb(encoder, request, &list, 0);
    return list;
}

struct qn_geometry_list qn_geometry_encode(struct qn_geometry_encoder *encoder,
                                           const struct qn_geometry_request *request)
{
    const struct qn_geometry_list list =
        request->mesh.info ? qn_record_meshes(encoder, request) : record_stages(encoder, request);
    if (!request->rasterises)
        return list;

    /* The hardware clips as it rasterises, so every primitive counts as one that came through. */
    const struct qn_step_counters clipper = {
        .primitives = {request->counters[QN_COUNT_CLIPPER_INPUTS],
                       request->counters[QN_COUNT_CLIPPER_OUTPUTS]},
    };
    qn_record_tally(encoder, request, &list, &clipper, 0);
    if (request->add_steps)
        request->add_steps(encoder, request, &list);
    return list;
}

struct qn_geometry_needs qn_geometry_measure(const struct qn_geometry_request *request,
                                             struct qn_spare_room spare)
{
    struct qn_geometry_encoder encoder = {.spare = &spare};
    qn_geometry_encode(&encoder, request);
    return (struct qn_geometry_needs){encoder.kept.used_B, encoder.scratch.used_B};
}
