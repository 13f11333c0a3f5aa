/* Decides how the CPU gets at a resource that the GPU may still be using. */
#pragma once

#include "driver/gallium/context.h"

enum qn_cpu_access {
    QN_CPU_DIRECT,  /* the resource's memory is the CPU's now */
    QN_CPU_STAGED,  /* it may be read, but what is written must go through the GPU (copy.h) */
    QN_CPU_BLOCKED, /* only under PIPE_MAP_DONTBLOCK */
};

/* Readies the resource for an access with these PIPE_MAP_* flags, to `size_B` of its bytes. */
enum qn_cpu_access qn_resource_access(struct qn_context *context, struct qn_resource *resource,
                                      unsigned usage, uint64_t size_B);

/* Before the GPU writes `size_B` of the resource: moves it, if that costs less than ending the open
 * passes that read it. */
void qn_resource_spare_passes(struct qn_context *context, struct qn_resource *resource,
                              uint64_t size_B);
