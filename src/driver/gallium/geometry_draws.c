/* Describes a draw to src/driver/geometry, finds its size, and splits it if it is too large. */
#include "base/loss.h"
#include "driver/gallium/outlines.h"
#include "util/u_inlines.h"
#include "util/u_prim.h"

static void describe_outputs(const struct qn_context *context, struct qn_geometry_request *request)
{
    const struct qn_source *last = qn_last_shader(request)->source;
    if (context->xfb_target_count) {
        for (unsigned i = 0; i < QN_MAX_XFB_BUFFERS; i++)
            request->xfb[i].stride_B = last->stage.xfb_strides_B[i];
    }
    u_foreach_bit (i, qn_active_counters(context) & QN_COUNTERS_OF_STEPS)
        request->counters[i] = context->counters[i]->address;
}

static bool describe_request(struct qn_geometry_call *call)
{
    const struct qn_context *context = call->context;
    struct qn_geometry_request *request = &call->request;
    struct qn_source *sources[QN_GEOMETRY_STAGES] = {context->vertex.source};
    for (unsigned i = 1; i < QN_GEOMETRY_STAGES && !context->has_only_vertices; i++)
        sources[i] = context->stages[i].source;

    *request = (struct qn_geometry_request){
        .draw.primitive = call->info.mode,
        .draw.patch_size = context->patch_size,
        .draw.index_size_B = call->info.index_size,
        .draw.restart = call->info.index_size && call->info.primitive_restart,
        .draw.restart_index = call->info.restart_index,
        .first_vertex_provokes = context->rasterizer->base.flatshade_first,
        .rasterises = !context->rasterizer->base.rasterizer_discard,
        .steps_data = call,
    };
    memcpy(request->default_levels, context->default_levels, sizeof(request->default_levels));
    call->last_primitive = qn_last_primitive(sources, call->info.mode);
    if (!qn_request_stages(request, sources))
        return false;
    if (!context->draw_module)
        describe_outputs(context, request);

    /* A passing shader would leave an outline only triangles, with no edge flags. */
    if (!qn_request_repeats_side_effects(request, context->xfb_target_count) ||
        qn_draw_is_outlined(context, qn_last_shader(request)->source, call->last_primitive))
        return true;
    call->last_primitive = u_reduced_prim(call->last_primitive);
    return qn_request_passing_shader(request);
}

/* Mesa's feedback would report the start of each piece as that of a line strip. */
static bool split_is_forced(const struct qn_context *context)
{
    return qn_debug(QN_DEBUG_SPLIT) && !context->draw_module;
}

static uint64_t needed_B(const struct qn_geometry_call *call)
{
    return qn_whole_draw_needed_B(&call->request, call->range.count, call->info.instance_count,
                                  call->room.spare_B);
}

/* Finds what a piece may take, which is less than the limit if memory is short. */
static bool fits(struct qn_geometry_call *call)
{
    struct qn_screen *screen = call->context->screen;
    call->room =
        qn_call_reads_back(call)
            ? (struct qn_split_room){.size_B = QN_PRIVATE_HEAP_B}
            : qn_shared_heap_find_room(&screen->geometry_heap, screen->device, &call->request,
                                       call->range.count, call->info.instance_count);
    return needed_B(call) <= call->room.size_B &&
           !(split_is_forced(call->context) && qn_memory_grows_with_draw(&call->request));
}

/* The same for bounds, which must not make the heap grow in vain. */
static bool bounds_fit(struct qn_geometry_call *call)
{
    return needed_B(call) <= QN_SHARED_HEAP_B && fits(call);
}

/* Makes an indirect draw a direct one, unless that would take a wait which `usage` forbids. */
static bool read_arguments(struct qn_context *context, struct qn_geometry_call *call,
                           unsigned usage)
{
    const bool indexed = call->info.index_size;
    struct pipe_transfer *transfer;
    const uint32_t *words =
        pipe_buffer_map_range(&context->base, call->indirect->buffer, call->indirect->offset,
                              (4 + indexed) * sizeof(uint32_t), PIPE_MAP_READ | usage, &transfer);
    if (!words)
        return false;

    call->range = (struct pipe_draw_start_count_bias){
        .count = words[0], .start = words[2], .index_bias = indexed ? (int)words[3] : 0};
    call->info.instance_count = words[1];
    call->info.start_instance = words[3 + indexed];
    call->indirect = NULL;
    pipe_buffer_unmap(&context->base, transfer);
    return true;
}

/* Leaves the call with a size or with bounds that fit. The CPU waits for what the GPU has still to
 * write only if no bound will do. Returns false if memory ran out. */
static bool find_size(struct qn_context *context, struct qn_geometry_call *call)
{
    const struct pipe_stream_output_target *xfb_source = call->indirect->count_from_stream_output;
    if (xfb_source) {
        call->range.count = qn_xfb_vertex_limit(xfb_source);
        if (call->range.count && !bounds_fit(call)) {
            call->range.count = qn_read_xfb_vertices(context, xfb_source);
            call->indirect = NULL;
        }
        return true;
    }

    const struct pipe_draw_info *info = &call->info;
    call->range.count =
        info->index_size ? info->index.resource->width0 / info->index_size : UINT32_MAX;
    call->info.instance_count = UINT32_MAX;
    return !qn_memory_grows_with_draw(&call->request) ||
           read_arguments(context, call, PIPE_MAP_DONTBLOCK) || bounds_fit(call) ||
           read_arguments(context, call, 0);
}

/* Each piece may be in a job of its own, and reads indices from anywhere in the draw. */
static struct pipe_resource *upload_indices(struct qn_context *context,
                                            struct qn_geometry_call *call)
{
    struct pipe_draw_info *info = &call->info;
    struct pipe_resource *indices =
        pipe_buffer_create(context->base.screen, PIPE_BIND_INDEX_BUFFER, PIPE_USAGE_STREAM,
                           call->range.count * info->index_size);
    if (!indices)
        return NULL;
    pipe_buffer_write(&context->base, indices, 0, indices->width0,
                      (const uint8_t *)info->index.user +
                          (size_t)call->range.start * info->index_size);
    info->has_user_indices = false;
    info->index.resource = indices;
    call->range.start = 0;
    return indices;
}

/* Returns false if memory ran out. A piece that is dropped has said so itself. */
static bool draw_pieces(struct qn_context *context, struct qn_geometry_call *call, bool is_whole)
{
    const uint32_t count = call->range.count, instances = call->info.instance_count;
    const struct qn_geometry_split split =
        is_whole
            ? (struct qn_geometry_split){count, instances, count, instances, 0}
            : qn_split_draw(&call->request, count, instances, call->room, split_is_forced(context));
    if (!split.most_positions)
        return false;

    const bool is_partial = qn_split_needs_carries(&split);
    const bool uploads = is_partial && call->info.index_size && call->info.has_user_indices;
    struct pipe_resource *indices = uploads ? upload_indices(context, call) : NULL;
    if (is_partial) {
        call->carries = qn_bo_create(context->screen->device, QN_CARRIES_B, QN_WINDOW_GENERAL,
                                     QN_BO_ZEROED | QN_BO_URGENT);
    }

    const bool has_memory = (!is_partial || call->carries) && (!uploads || indices);
    while (has_memory && qn_next_piece(&split, &call->request.piece) && qn_draw_piece(call)) {
        /* Real pieces are in different jobs, so some forced ones should be. */
        if (split_is_forced(context) && call->request.piece.number % 2)
            qn_batches_flush(context, context->open_batches, NULL);
    }
    qn_bo_unref(call->carries);
    pipe_resource_reference(&indices, NULL);
    return has_memory;
}

/* Whether it can be numbered by the hardware, and have no tags. */
static bool is_plain(const struct qn_geometry_call *call)
{
    return call->request.rasterises && !qn_request_has_later_stage(&call->request) &&
           !call->outline_count;
}

/* Only the outline shader can tell where restart begins a stipple or a polygon. */
static bool needs_tags(const struct qn_geometry_call *call)
{
    const struct qn_source *fragment = call->context->fragment.source;
    return call->request.draw.restart &&
           (call->stipple_period_px || (call->info.mode == MESA_PRIM_POLYGON && fragment &&
                                        fragment->summary.reads_primitive_id));
}

static bool add_own_steps(struct qn_geometry_call *call)
{
    const struct qn_context *context = call->context;
    if (!call->request.rasterises)
        return true;
    if (qn_draw_is_outlined(context, qn_last_shader(&call->request)->source,
                            call->last_primitive) &&
        !qn_add_outlines(call))
        return false;
    qn_add_stipple(call);

    const bool feeds_back =
        context->draw_module && !call->outline_count && !call->request.geometry.source;
    return !(feeds_back || (is_plain(call) && needs_tags(call))) || qn_add_whole_outline(call);
}

static bool draw(struct qn_context *context, struct qn_geometry_call *call)
{
    if (!describe_request(call) || !add_own_steps(call) ||
        (call->indirect && !find_size(context, call)))
        return false;
    if (!call->range.count || !call->info.instance_count)
        return true;

    const bool is_whole = fits(call);
    if (!is_whole && is_plain(call)) {
        if (!qn_add_whole_outline(call))
            return false;
        fits(call);
    }
    return draw_pieces(context, call, is_whole);
}

void qn_draw_with_geometry(struct qn_context *context, const struct pipe_draw_info *info,
                           const struct pipe_draw_indirect_info *indirect,
                           const struct pipe_draw_start_count_bias *range)
{
    struct qn_geometry_call call = {
        .context = context, .info = *info, .indirect = indirect, .range = *range};
    if (!draw(context, &call))
        qn_report_loss(QN_LOSS_WORK_DROPPED, "cannot allocate a draw's geometry, so it is dropped");
}
