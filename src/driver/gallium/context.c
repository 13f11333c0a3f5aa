/* Creates and destroys contexts. */
#include "driver/gallium/context.h"

#include "driver/gallium/attachments.h"
#include "driver/gallium/copy.h"
#include "driver/gallium/outlines.h"
#include "indices/u_primconvert.h"
#include "util/u_blitter.h"
#include "util/u_upload_mgr.h"

static void unbind_stage(struct qn_stage_state *stage)
{
    for (unsigned i = 0; i < QN_MAX_UNIFORM_BUFFERS; i++)
        pipe_resource_reference(&stage->buffers[i].buffer, NULL);
    for (unsigned i = 0; i < QN_MAX_STORAGE_BUFFERS; i++)
        pipe_resource_reference(&stage->storage_buffers[i].buffer, NULL);
    for (unsigned i = 0; i < QN_MAX_SAMPLERS; i++)
        pipe_sampler_view_reference(&stage->views[i], NULL);
    for (unsigned i = 0; i < QN_MAX_IMAGES; i++)
        pipe_resource_reference(&stage->images[i].resource, NULL);
}

static void destroy_context(struct pipe_context *pipe)
{
    struct qn_context *context = qn_context(pipe);
    qn_batches_release(context);
    qn_context_release_outlines(context);
    qn_residents_release(&context->residents);
    qn_bo_unref(context->condition.result);
    qn_timestamp_pool_release(&context->timestamps);
    if (context->blitter)
        util_blitter_destroy(context->blitter);
    if (context->primitive_converter)
        util_primconvert_destroy(context->primitive_converter);
    if (pipe->stream_uploader)
        u_upload_destroy(pipe->stream_uploader);

    for (unsigned i = 0; i < QN_CONTEXT_STAGES; i++)
        unbind_stage(&context->stages[i]);
    pipe->set_vertex_buffers(pipe, 0, NULL);
    pipe->set_stream_output_targets(pipe, 0, NULL, NULL, MESA_PRIM_POINTS);
    util_unreference_framebuffer_state(&context->framebuffer);
    p_atomic_dec(&pipe->screen->num_contexts);
    free(context);
}

struct pipe_context *qn_context_create(struct pipe_screen *screen, void *private,
                                       UNUSED unsigned flags)
{
    struct qn_context *context = calloc(1, sizeof(*context));
    if (!context)
        return NULL;
    context->screen = qn_screen(screen);
    context->fragment_values.sample_mask = UINT32_MAX;
    context->rasterised = &context->vertex;
    context->patch_size = 3;
    for (unsigned i = 0; i < ARRAY_SIZE(context->default_levels); i++)
        context->default_levels[i] = 1;
    context->has_short_passes = qn_debug(QN_DEBUG_SHORT_PASSES);
    p_atomic_inc(&screen->num_contexts);

    struct pipe_context *pipe = &context->base;
    pipe->screen = screen;
    pipe->priv = private;
    pipe->destroy = destroy_context;
    qn_context_init_attachments(pipe);
    qn_context_init_bindings(pipe);
    qn_context_init_xfb(pipe);
    qn_context_init_clears(pipe);
    qn_context_init_compute(pipe);
    qn_context_init_conditions(pipe);
    qn_context_init_copies(pipe);
    qn_context_init_fences(pipe);
    qn_context_init_handles(pipe);
    qn_context_init_images(pipe);
    qn_context_init_queries(pipe);
    qn_context_init_rasterizer(pipe);
    qn_context_init_shaders(pipe);
    qn_context_init_state(pipe);
    qn_context_init_textures(pipe);
    qn_context_init_transfers(pipe);

    pipe->const_uploader = pipe->stream_uploader = u_upload_create_default(pipe);
    if (!pipe->stream_uploader || !qn_context_init_draws(pipe) || !qn_context_init_blits(pipe)) {
        destroy_context(pipe);
        return NULL;
    }
    return pipe;
}
