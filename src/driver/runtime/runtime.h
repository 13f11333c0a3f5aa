/*
 * The runtime: what every API's driver needs above the command encoders.
 *
 * One struct qn_runtime belongs to each device, and holds what all its contexts or queues share.
 * Work is recorded into a job (job.h), as dispatches (dispatch.h) and render passes (pass.h). The
 * runtime tracks no hazards and submits nothing: APIs differ most in how they order work.
 */
#pragma once

#include "base/debug.h"
#include "driver/runtime/programs.h"
#include "util/u_dynarray.h"

#define QN_ZEROS_B 65536

#define qn_perf_warning(...) (qn_debug(QN_DEBUG_PERF) ? qn_log("perf: " __VA_ARGS__) : (void)0)

/* Any thread may use it. */
struct qn_runtime {
    struct qn_device *device;
    struct disk_cache *disk_cache; /* or NULL */
    struct util_queue compile_queue;
    struct qn_code_heap *code_heap;
    struct qn_bo *zeros; /* QN_ZEROS_B of them, which stand in for whatever is unbound */

    /* The runtime's own shaders live as long as it does, so no job need hold their programs. */
    struct qn_source *keyed_programs; /* tile programs, prologs and epilogs */
    struct qn_source *triangle_vertex_shader, *empty_fragment_shader;
    simple_mtx_t own_sources_lock;
    struct util_dynarray own_sources;

    simple_mtx_t doubles_lock;
    struct nir_shader *doubles_library; /* NULL until a shader needs it */
};

/* The device stays the caller's. Returns NULL if memory ran out. */
struct qn_runtime *qn_runtime_create(struct qn_device *device);
/* No job may be left. Accepts NULL. */
void qn_runtime_destroy(struct qn_runtime *runtime);

typedef struct nir_shader *qn_shader_builder(const void *data, uint64_t variant);
/* A shader of the runtime's own, which is built once for each of these. NULL if memory ran out. */
struct qn_source *qn_runtime_own_source(struct qn_runtime *runtime, qn_shader_builder *build,
                                        const void *data, uint64_t variant);
