/* Turns a compute item into a job of the GPU. */
#include "sim/firmware/firmware.h"

static bool read_compute(struct qn_fw_job *job, struct qn_hw_compute_inputs *compute)
{
    const struct qn_work *work = job->stages[0];
    struct qn_hw_stage_inputs unused;
    qn_hw_compute_sequence_decode(work->bytes + work->item_B, &unused, compute);
    qn_hw_compute_item_decode(work->bytes, &unused, compute);
    qn_hw_compute_registers_decode(work->bytes + QN_HW_COMPUTE_REGISTERS_OFFSET, &unused, compute);

    uint8_t expected[QN_HW_COMPUTE_ITEM_SIZE_B + QN_HW_COMPUTE_SEQUENCE_SIZE_B] = {0};
    qn_hw_compute_item_encode(expected, &work->stage, compute);
    qn_hw_compute_registers_encode(expected + QN_HW_COMPUTE_REGISTERS_OFFSET, &work->stage,
                                   compute);
    qn_hw_compute_sequence_encode(expected + work->item_B, &work->stage, compute);
    return qn_expect_command(job->firmware, work, expected);
}

/* One command's writes reach the next only through a full barrier at its start. Where a kernel
 * supplies that with a link, the command's end pointer belongs to the stream behind the link. */
static bool enter_stream(struct qn_fw_job *job, struct qn_gpu_compute_job *registers)
{
    const struct qn_address_space *space = &job->firmware->memory->job.view;
    const uint8_t *entry =
        qn_translate(space, registers->cdm_stream, QN_HW_COMPUTE_ENTRY_SIZE_B, QN_ACCESS_READ);
    if (!entry)
        return qn_report_fail(&job->failure, "unmapped", "the stream at %#" PRIx64 " is not mapped",
                              registers->cdm_stream);

    uint64_t high = qn_hw_get(entry, QN_HW_COMPUTE_ENTRY_LINK_AT, sizeof(uint8_t));
    const struct qn_hw_compute_entry_inputs link = {
        high << 32 | qn_hw_get(entry, QN_HW_COMPUTE_ENTRY_TARGET_AT, sizeof(uint32_t))};
    uint8_t expected[QN_HW_COMPUTE_ENTRY_SIZE_B] = {0};
    qn_hw_compute_entry_encode(expected, &link);
    if (memcmp(entry, expected, QN_HW_COMPUTE_ENTRY_LINK_AT) != 0)
        return qn_report_fail(&job->failure, "missing-barrier",
                              "the stream does not start with a full barrier, so it may read what "
                              "the last command wrote too early");
    if (memcmp(entry, expected, sizeof(expected)) == 0 &&
        registers->cdm_stream_end != registers->cdm_stream + sizeof(expected))
        registers->cdm_stream = link.target;
    return true;
}

bool qn_run_compute(struct qn_fw_job *job)
{
    struct qn_hw_compute_inputs compute;
    if (!read_compute(job, &compute) || !qn_fw_job_begin(job))
        return false;
    const struct qn_fw_job_buffer buffers[] = {
        {"the preemption state", compute.preempt, QN_HW_COMPUTE_PREEMPT_B},
        {"the context store", compute.context_store, QN_HW_COMPUTE_CONTEXT_STORE_B},
    };
    struct qn_gpu_compute_job registers = {compute.cdm_ctrl_stream_base,
                                           compute.cdm_ctrl_stream_end};
    return qn_fw_job_use_buffers(job, buffers, QN_ARRAY_SIZE(buffers)) &&
           enter_stream(job, &registers) &&
           qn_gpu_compute(job->firmware->gpu, &job->firmware->memory->job.view, &registers,
                          &job->failure);
}
