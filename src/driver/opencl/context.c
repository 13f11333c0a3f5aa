/* Creates and destroys Rusticl's contexts. */
#include "driver/opencl/context.h"

static void destroy_context(struct pipe_context *pipe)
{
    struct qn_cl_context *context = qn_cl_context(pipe);
    pipe->set_sampler_views(pipe, PIPE_SHADER_COMPUTE, 0, 0, QN_CL_MAX_TEXTURES, true, NULL);
    context->destroy_base(pipe);
    util_dynarray_fini(&context->bindings.buffers);
    qn_bo_unref(context->private_arrays);
    free(context);
}

struct pipe_context *qn_cl_context_create(struct pipe_screen *screen, UNUSED void *private,
                                          unsigned flags)
{
    struct qn_cl_context *context = calloc(1, sizeof(*context));
    struct pipe_context *pipe = context ? qn_context_create(screen, context, flags) : NULL;
    if (!pipe) {
        free(context);
        return NULL;
    }
    context->destroy_base = pipe->destroy;
    pipe->destroy = destroy_context;
    qn_cl_init_bindings(pipe);
    qn_cl_init_kernels(pipe);
    qn_cl_init_launches(pipe);
    return pipe;
}
