/* The library that the simulator loads to write the shared memory before and after each of the
 * firmware's turns. */
#include <stdlib.h>

#include "base/loss.h"
#include "tools/trace/file.h"
#include "tools/trace/firmware/firmware.h"
#include "tools/trace/part.h"

struct recording {
    struct qn_trace *trace;
    struct qn_trace_writer *writer; /* NULL once it has stopped */
    struct qn_physical_memory memory;
    struct qn_trace_step step;
    uint64_t steps_left;
};

static void *boot(qn_seam_find_memory *find, void *owner)
{
    struct qn_record_range range;
    int part;
    if (!qn_capture_open_part(&part, &range))
        return NULL;

    struct recording *recording = qn_trace_alloc(1, sizeof(*recording));
    recording->trace = qn_trace_create(QN_TRACE_FIRMWARE, QN_FIRMWARE_DEVICE, NULL);
    recording->writer = qn_trace_writer_create(part, recording->trace);
    recording->memory = (struct qn_physical_memory){find, owner, .store = recording->trace->store};
    recording->steps_left = range.end_submission;
    return recording;
}

/* `why` is NULL unless the file has failed. */
static void stop(struct recording *recording, const struct qn_reason *why)
{
    if (why)
        qn_report_loss(QN_LOSS_NOT_RECORDED, "the capture ends early: %s", why->text);
    if (recording->writer)
        qn_trace_writer_destroy(recording->writer);
    recording->writer = NULL;
}

static void before_turn(void *data, const struct qn_seam_access *accesses, size_t count)
{
    struct recording *recording = data;
    struct qn_trace_step *step = &recording->step;
    struct qn_reason why;
    if (recording->steps_left-- == 0)
        stop(recording, NULL);
    if (!recording->writer)
        return;

    recording->memory.size_B = accesses[count - 1].address;
    qn_trace_step_release(step);
    *step = (struct qn_trace_step){
        .inputs = qn_physical_changes(&recording->memory),
        .request = qn_trace_copy_of(accesses, count * sizeof(*accesses)),
        .request_size_B = count * sizeof(*accesses),
    };
    if (!qn_trace_write_step(recording->writer, step, &why))
        stop(recording, &why);
}

static void after_turn(void *data, const struct qn_seam_outcome *outcome)
{
    struct recording *recording = data;
    struct qn_reason why;
    if (!recording->writer)
        return;
    qn_firmware_end_step(&recording->step, outcome, &recording->memory);
    if (!qn_trace_write_result(recording->writer, &recording->step, &why))
        stop(recording, &why);
}

static void shut_down(void *data)
{
    struct recording *recording = data;
    stop(recording, NULL);
    qn_trace_step_release(&recording->step);
    qn_trace_state_release(&recording->memory.known);
    qn_trace_destroy(recording->trace);
    free(recording);
}

QN_EXPORT const struct qn_seam_watcher qn_seam_watcher_2 = {boot, before_turn, after_turn,
                                                            shut_down};
