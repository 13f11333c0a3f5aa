/* Stands in for the GPU model, to show what the firmware hands to it. */
#include "host.h"

struct qn_gpu *qn_gpu_create(const struct qn_gpu_options *options)
{
    (void)options;
    return (struct qn_gpu *)&host;
}

void qn_gpu_rest(struct qn_gpu *gpu)
{
    (void)gpu;
}

void qn_gpu_destroy(struct qn_gpu *gpu)
{
    (void)gpu;
}

static bool run(const struct qn_address_space *space, struct qn_report *report)
{
    bool succeeded = !host.job || host.job(space, report);
    host.jobs++;
    return succeeded;
}

/* A render has as many bytes of geometry as its clear depth says. */
bool qn_gpu_render(struct qn_gpu *gpu, const struct qn_address_space *space,
                   const struct qn_gpu_render_job *job, struct qn_gpu_render_counts *counts,
                   struct qn_report *report)
{
    (void)gpu;
    host.render = *job;
    struct qn_gpu_vertex_buffer *buffer = &host.render.vertex_buffer;
    if (job->clear_depth > buffer->capacity_B)
        buffer->capacity_B = buffer->grow(buffer->data, job->clear_depth);
    if (buffer->capacity_B == QN_GPU_GIVE_UP)
        return qn_report_fail(report, "out-of-memory", "the vertex buffer is full");
    *counts =
        (struct qn_gpu_render_counts){.partial_renders = job->clear_depth / buffer->capacity_B};
    return run(space, report);
}

bool qn_gpu_compute(struct qn_gpu *gpu, const struct qn_address_space *space,
                    const struct qn_gpu_compute_job *job, struct qn_report *report)
{
    (void)gpu;
    host.compute = *job;
    return run(space, report);
}
