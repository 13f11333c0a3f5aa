/* Runs a render command. */
#include "sim/gpu/worker.h"

bool qn_gpu_render(struct qn_gpu *gpu, const struct qn_address_space *space,
                   const struct qn_gpu_render_job *job, struct qn_gpu_render_counts *counts,
                   struct qn_report *report)
{
    (void)gpu, (void)space, (void)job, (void)counts;
    return qn_report_fail(report, "not-simulated", "render commands are not simulated yet");
}
