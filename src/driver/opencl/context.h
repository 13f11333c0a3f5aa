/* A Gallium context for Rusticl. It is OpenGL's, but for kernels and what is bound to them. */
#pragma once

#include "driver/gallium/context.h"
#include "driver/opencl/kernel.h"

/* Rusticl keeps all of these alive from binding them to the end of the launch. */
struct qn_cl_bindings {
    struct util_dynarray buffers; /* struct pipe_resource * */
    struct pipe_sampler_view *textures[QN_CL_MAX_TEXTURES];
    struct pipe_image_view images[QN_CL_MAX_IMAGES];
    const struct qn_cl_sampler *samplers[QN_CL_MAX_SAMPLERS];
};

/* The `priv` of the pipe_context. */
struct qn_cl_context {
    struct qn_cl_kernel *kernel;
    struct qn_cl_bindings bindings;
    struct qn_bo *private_arrays; /* or NULL */
    void (*destroy_base)(struct pipe_context *pipe);
};

static inline struct qn_cl_context *qn_cl_context(struct pipe_context *pipe)
{
    return pipe->priv;
}

struct pipe_context *qn_cl_context_create(struct pipe_screen *screen, void *private,
                                          unsigned flags);

void qn_cl_init_bindings(struct pipe_context *pipe);
void qn_cl_init_kernels(struct pipe_context *pipe);
void qn_cl_init_launches(struct pipe_context *pipe);

/* Declares what the batch uses, and sets all roots but those of the piece and of shared memory. */
void qn_cl_bind(struct qn_batch *batch, const struct qn_cl_layout *layout,
                uint64_t roots[QN_ROOT_COUNT]);

/* The most device memory that the private arrays of one piece take. */
#define QN_CL_PRIVATE_MEMORY_B (UINT64_C(64) << 20)

/* Returns NULL, and reports the loss, if the kernel cannot run. `local_B` is what its arguments
 * add to its shared memory. */
struct qn_program *qn_cl_kernel_program(struct qn_context *context, struct qn_cl_kernel *kernel,
                                        uint32_t local_B);
uint64_t qn_cl_kernel_private_stride_B(const struct qn_cl_kernel *kernel);
