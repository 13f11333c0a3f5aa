/* Changes to busy resources, which the GPU makes in their turn so that the CPU need not wait.
 *
 * They are dispatches in the context's compute batch. Like any write, one ends the open passes that
 * use its destination. Each returns false if memory ran out: the CPU must then do all of it. */
#pragma once

#include "driver/gallium/context.h"
#include "driver/gallium/resource.h"

bool qn_gpu_write_buffer(struct qn_context *context, struct qn_resource *buffer, unsigned start_B,
                         unsigned size_B, const void *data);
bool qn_gpu_write_texels(struct qn_context *context, struct qn_resource *image,
                         const struct qn_texels *texels, const void *rows);
/* Gives the resource new memory with the same contents. Passes that only read it go on. */
bool qn_gpu_move(struct qn_context *context, struct qn_resource *resource);

void qn_context_init_copies(struct pipe_context *pipe);
