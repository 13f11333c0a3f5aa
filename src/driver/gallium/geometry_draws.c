/* Describes a draw to src/driver/geometry, finds its size, and splits it if it is too large. */
#include "base/loss.h"
#include "driver/gallium/outlines.h"
#include "util/u_inlines.h"
#include "util/u_prim.h"

static bool draws_lines(const struct qn_geometry_request *request, enum mesa_prim mode)
{
    for (unsigned i = 0; i < request->outline_count; i++) {
        if (request->outlines[i].shader->output_primitive == MESA_PRIM_LINE_STRIP)
            return true;
    }
    return u_reduced_prim(mode) == MESA_PRIM_LINES;
}

static struct qn_stipple describe_stipple(const struct qn_context *context,
                                          const struct qn_geometry_request *request)
{
    const struct pipe_rasterizer_state *state = &context->rasterizer->base;
    const struct pipe_viewport_state *viewport = &context->viewport;
    const enum mesa_prim mode = qn_last_primitive(context, request->draw.primitive);
    if (!state->line_stipple_enable || !request->rasterises || context->draw_module ||
        !draws_lines(request, mode))
        return (struct qn_stipple){0};
    return (struct qn_stipple){
        .scale = {viewport->scale[0], viewport->scale[1]},
        .translate = {viewport->translate[0], viewport->translate[1]},
        .period_px = QN_LINE_STIPPLE_BITS * (state->line_stipple_factor + 1),
        .lines_join = mode != MESA_PRIM_LINES && mode != MESA_PRIM_LINES_ADJACENCY,
    };
}

static struct qn_geometry_request describe_request(const struct qn_context *context,
                                                   const struct pipe_draw_info *info)
{
    const bool counts = context->generated_count && !context->queries_paused;
    return (struct qn_geometry_request){
        .draw.primitive = info->mode,
        .draw.index_size_B = info->index_size,
        .draw.restart = info->primitive_restart,
        .draw.restart_index = info->restart_index,
        .shader =
            context->geometry_shader ? qn_geometry_shader_info(context->geometry_shader) : NULL,
        .first_vertex_provokes = context->rasterizer->base.flatshade_first,
        .has_xfb_or_counts = (context->xfb_target_count || counts) && !context->draw_module,
        .rasterises = !context->rasterizer->base.rasterizer_discard,
    };
}

/* Mesa's feedback would report the start of each piece as that of a line strip. */
static bool split_is_forced(const struct qn_context *context)
{
    return qn_debug(QN_DEBUG_SPLIT) && !context->draw_module;
}

static uint64_t needed_B(const struct qn_geometry_call *call)
{
    return qn_whole_draw_needed_B(&call->request, call->range.count, call->info.instance_count);
}

/* What a piece may take. It is less than the limit if memory is short. */
static uint64_t find_room_B(struct qn_context *context, const struct qn_geometry_call *call)
{
    struct qn_screen *screen = context->screen;
    return qn_call_reads_back(context, call)
               ? QN_PRIVATE_HEAP_B
               : qn_shared_heap_grow(&screen->geometry_heap, screen->device, needed_B(call));
}

static bool fits(struct qn_context *context, const struct qn_geometry_call *call)
{
    const uint64_t need_B = needed_B(call);
    return !need_B || (need_B <= QN_SHARED_HEAP_B && !split_is_forced(context) &&
                       need_B <= find_room_B(context, call));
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
        if (call->range.count && !fits(context, call)) {
            call->range.count = qn_read_xfb_vertices(context, xfb_source);
            call->indirect = NULL;
        }
        return true;
    }

    const struct pipe_draw_info *info = &call->info;
    call->range.count =
        info->index_size ? info->index.resource->width0 / info->index_size : UINT32_MAX;
    call->info.instance_count = UINT32_MAX;
    const bool needs_no_heap = !qn_whole_draw_needed_B(&call->request, UINT32_MAX, UINT32_MAX);
    return needs_no_heap || read_arguments(context, call, PIPE_MAP_DONTBLOCK) ||
           fits(context, call) || read_arguments(context, call, 0);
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
static bool draw_pieces(struct qn_context *context, struct qn_geometry_call *call)
{
    const struct qn_geometry_split split =
        qn_split_draw(&call->request, call->range.count, call->info.instance_count,
                      find_room_B(context, call), split_is_forced(context));
    if (!split.most_positions)
        return false;

    const bool is_partial = split.most_positions < split.count;
    const bool uploads = is_partial && call->info.index_size && call->info.has_user_indices;
    struct pipe_resource *indices = uploads ? upload_indices(context, call) : NULL;
    if (is_partial) {
        call->carries =
            qn_bo_create(context->screen->device, 2 * sizeof(struct qn_geometry_carry),
                         QN_WINDOW_GENERAL, QN_BO_ZEROED | QN_BO_SHARES_PAGES | QN_BO_URGENT);
    }

    const bool has_memory = (!is_partial || call->carries) && (!uploads || indices);
    while (has_memory && qn_next_piece(&split, &call->request.piece) &&
           qn_draw_piece(context, call)) {
        /* Real pieces are in different jobs, so some forced ones should be. */
        if (split_is_forced(context) && call->request.piece.number % 2)
            qn_batches_flush(context, context->open_batches, NULL);
    }
    qn_bo_unref(call->carries);
    pipe_resource_reference(&indices, NULL);
    return has_memory;
}

/* Adds the outline that keeps primitives whole, if the draw needs it and has no other shader. */
static bool ensure_shader(struct qn_context *context, struct qn_geometry_call *call, bool is_needed)
{
    const struct qn_geometry_request *request = &call->request;
    return !is_needed || !request->rasterises || request->shader || request->outline_count ||
           qn_add_whole_outline(context, call);
}

static bool draw(struct qn_context *context, struct qn_geometry_call *call)
{
    struct qn_geometry_request *request = &call->request;
    const struct qn_source *fragment = context->fragment.source;
    if (qn_draw_is_outlined(context, call->info.mode) && !qn_add_outlines(context, call))
        return false;
    request->stipple = describe_stipple(context, request);

    const bool needs_tags =
        qn_geometry_needs_tags(request, fragment && fragment->summary.reads_primitive_id);
    if (!ensure_shader(context, call, needs_tags || context->draw_module) ||
        (call->indirect && !find_size(context, call)))
        return false;
    if (!call->range.count || !call->info.instance_count)
        return true;
    return ensure_shader(context, call, !fits(context, call)) && draw_pieces(context, call);
}

void qn_draw_with_geometry(struct qn_context *context, const struct pipe_draw_info *info,
                           const struct pipe_draw_indirect_info *indirect,
                           const struct pipe_draw_start_count_bias *range)
{
    struct qn_geometry_shader *bound = context->geometry_shader;
    if (context->skips_geometry_shader)
        context->base.bind_gs_state(&context->base, NULL);

    struct qn_geometry_call call = {.info = *info,
                                    .indirect = indirect,
                                    .range = *range,
                                    .request = describe_request(context, info)};
    if ((call.request.rasterises || call.request.has_xfb_or_counts) && !draw(context, &call))
        qn_report_loss(QN_LOSS_WORK_DROPPED, "cannot allocate a draw's geometry, so it is dropped");
    context->base.bind_gs_state(&context->base, bound);
}
