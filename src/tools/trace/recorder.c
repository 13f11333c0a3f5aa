/* Stands between a client and its kernel, and looks at memory before and after each submission. */
#include "tools/trace/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/loss.h"
#include "tools/trace/client.h"
#include "tools/trace/format.h"
#include "tools/trace/request.h"
#include "tools/trace/scan.h"
#include "tools/trace/stand_in.h"

/* The program itself may be the one to signal a fence, once its submission has returned. */
#define FOREIGN_WAIT_NS (10 * QN_NS_PER_S)
#define MAX_SYNCS (1u << 16)

struct recorder {
    struct qn_kernel front, *kernel;
    /* Held from the start of a submission until its output is in the client's buffers. */
    pthread_mutex_t running;

    pthread_mutex_t lock; /* guards what follows */
    struct qn_client client;
    struct qn_record_range range;
    uint64_t submissions, frame;
    bool frame_has_work;

    int fd;
    struct qn_trace *trace;
    struct qn_trace_writer *writer; /* NULL once the recording has ended */
    struct qn_trace_state state;
};

static struct recorder *recorder_of(struct qn_kernel *kernel)
{
    return (struct recorder *)kernel;
}

static void stop(struct recorder *recorder)
{
    if (recorder->writer)
        qn_trace_writer_destroy(recorder->writer);
    recorder->writer = NULL;
    qn_client_release(&recorder->client);
    qn_trace_state_release(&recorder->state);
}

static const uint8_t *bytes_of(void *client, uint32_t buffer)
{
    return qn_stand_in_bytes(client, buffer);
}

static struct qn_trace_pages scan(struct recorder *recorder,
                                  const struct qn_trace_bindings *bindings, uint32_t flags,
                                  const struct qn_trace_pages *known)
{
    const struct qn_live_memory memory = {bytes_of, &recorder->client, recorder->trace->store};
    return qn_scan_changes(&memory, bindings, flags, known);
}

/* ---- Timestamps, which no replay can repeat, are not outputs but inputs of the next step ----
 *
 * The firmware writes them to the client's own buffer, and so not to a stand-in. But a later
 * command of the same submission may read them, and then their buffer has to stay in place. */

struct timestamp {
    uint32_t buffer;
    uint64_t offset_B, old_value;
};
struct timestamps QN_LIST_OF(struct timestamp);

static void add_timestamp(const struct qn_client *client, const struct drm_asahi_timestamp *place,
                          struct timestamps *list)
{
    const struct qn_client_timestamps *object = qn_client_timestamps(client, place->handle);
    const uint8_t *bytes = object ? qn_stand_in_bytes(client, object->buffer) : NULL;
    if (!bytes || place->offset % sizeof(uint64_t) || place->offset >= object->size_B)
        return;
    struct timestamp timestamp = {object->buffer, object->offset_B + place->offset, 0};
    memcpy(&timestamp.old_value, bytes + timestamp.offset_B, sizeof(timestamp.old_value));
    QN_APPEND(list, timestamp);
}

static struct timestamps find_timestamps(const struct qn_client *client,
                                         const struct qn_trace_step *step)
{
    struct timestamps list = {0};
    for (struct qn_request_command command = {0}; qn_request_next(step, &command);) {
        struct drm_asahi_timestamp *places[QN_COMMAND_TIMESTAMPS];
        for (unsigned i = qn_request_timestamps(&command, places); i-- > 0;)
            add_timestamp(client, places[i], &list);
    }
    return list;
}

static struct qn_buffer_ids find_early_timestamps(const struct qn_client *client,
                                                  const struct qn_trace_step *step)
{
    struct qn_buffer_ids buffers = {0};
    for (struct qn_request_command command = {0};
         qn_request_next(step, &command) && command.end_B < step->request_size_B;) {
        struct drm_asahi_timestamp *places[QN_COMMAND_TIMESTAMPS];
        for (unsigned i = qn_request_timestamps(&command, places); i-- > 0;) {
            const struct qn_client_timestamps *object =
                qn_client_timestamps(client, places[i]->handle);
            if (object)
                QN_APPEND(&buffers, object->buffer);
        }
    }
    return buffers;
}

static qn_page_id without_timestamps(struct recorder *recorder, const struct qn_trace_page *page,
                                     const struct timestamps *list)
{
    uint8_t bytes[QN_PAGE_B];
    bool has_any = false;
    QN_EACH(timestamp, list) {
        if (timestamp->buffer != page->buffer || timestamp->offset_B / QN_PAGE_B != page->index)
            continue;
        if (!has_any)
            memcpy(bytes, bytes_of(&recorder->client, page->buffer) + page->index * QN_PAGE_B,
                   QN_PAGE_B);
        has_any = true;
        memcpy(bytes + timestamp->offset_B % QN_PAGE_B, &timestamp->old_value, sizeof(uint64_t));
    }
    return has_any ? qn_page_store_add(recorder->trace->store, bytes) : page->contents;
}

/* ---- Outputs ---- */

static void merge_page(struct recorder *recorder, uint32_t buffer, uint32_t index)
{
    const struct qn_trace_page before = {
        buffer, index, qn_trace_pages_find(&recorder->state.pages, buffer, index)};
    qn_stand_in_merge(&recorder->client, recorder->trace->store, before);
}

/* A store that has failed cannot tell which pages have changed, and the program needs them all. */
static void merge_outputs(struct recorder *recorder, const struct qn_trace_pages *changed)
{
    struct qn_reason ignored;
    if (qn_page_store_is_sound(recorder->trace->store, &ignored)) {
        QN_EACH(page, changed)
            merge_page(recorder, page->buffer, page->index);
        return;
    }
    struct qn_page_runs runs = qn_bound_pages(&recorder->state.bindings, DRM_ASAHI_BIND_WRITE);
    QN_EACH(run, &runs) {
        for (uint32_t index = run->first; index < run->end; index++)
            merge_page(recorder, run->buffer, index);
    }
    free(runs.items);
}

static void find_outputs(struct recorder *recorder, struct qn_trace_step *step,
                         const struct timestamps *timestamps)
{
    const struct qn_trace_state *state = &recorder->state;
    struct qn_trace_pages changed =
        scan(recorder, &state->bindings, DRM_ASAHI_BIND_WRITE, &state->pages);
    merge_outputs(recorder, &changed);
    QN_EACH(page, &changed) {
        page->contents = without_timestamps(recorder, page, timestamps);
        if (page->contents != qn_trace_pages_find(&state->pages, page->buffer, page->index))
            QN_APPEND(&step->outputs, *page);
    }
    free(changed.items);
}

/* ---- Submissions ---- */

/* What a submission waits for may still be writing its inputs. */
static void await_inputs(struct qn_kernel *kernel, const struct drm_asahi_submit *submit)
{
    const struct drm_asahi_sync *syncs = qn_request_pointer(submit->syncs);
    const int64_t deadline_ns = qn_clock_ns() + FOREIGN_WAIT_NS;
    for (uint32_t i = 0; i < submit->in_sync_count; i++) {
        struct drm_syncobj_timeline_wait wait = {.handles = (uintptr_t)&syncs[i].handle,
                                                 .points = (uintptr_t)&syncs[i].timeline_value,
                                                 .count_handles = 1,
                                                 .timeout_nsec = deadline_ns};
        kernel->ioctl(kernel, DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, &wait);
    }
}

static struct qn_trace_step begin_step(struct recorder *recorder,
                                       const struct qn_client_queue *queue,
                                       const struct drm_asahi_submit *submit)
{
    const struct qn_client_space *space = queue->space;
    struct qn_trace_step step = {
        .frame = recorder->frame,
        .usc_base = queue->usc_base,
        .kernel_start = space->kernel_start,
        .kernel_end = space->kernel_end,
        .request = qn_trace_copy_of(qn_request_pointer(submit->cmdbuf), submit->cmdbuf_size),
        .request_size_B = submit->cmdbuf_size,
    };
    await_inputs(recorder->kernel, submit);
    struct qn_trace_state now = {.bindings = qn_client_bindings(space)};
    struct qn_buffer_ids in_place = find_early_timestamps(&recorder->client, &step);
    qn_stand_ins_enter(&recorder->client, space, &now.bindings, &in_place);
    free(in_place.items);

    now.pages = scan(recorder, &now.bindings, 0, &(struct qn_trace_pages){0});
    qn_trace_step_lead(&step, &recorder->state, &now);
    qn_trace_state_enter(&recorder->state, &step);
    qn_trace_state_release(&now);
    return step;
}

static void leave_stand_ins(struct recorder *recorder, const struct qn_client_queue *queue)
{
    if (!qn_stand_ins_leave(&recorder->client, queue->space, &recorder->state.bindings))
        qn_report_loss(QN_LOSS_KERNEL_REFUSED,
                       "cannot bind the program's buffers again after recording a submission");
}

static int record(struct recorder *recorder, const struct qn_client_queue *queue,
                  const struct drm_asahi_submit *submit)
{
    struct qn_trace_step step = begin_step(recorder, queue, submit);
    struct qn_reason why;
    const bool written = qn_trace_write_step(recorder->writer, &step, &why);
    /* Merging needs the inputs, which may just have been lost. */
    if (!written)
        leave_stand_ins(recorder, queue);
    /* Silicon may take the machine down with it. */
    if (!recorder->kernel->is_simulator)
        fdatasync(recorder->fd);

    struct timestamps timestamps = find_timestamps(&recorder->client, &step);
    pthread_mutex_lock(&recorder->running);
    int error = qn_request_run(recorder->kernel, *submit, &step);
    find_outputs(recorder, &step, &timestamps);
    pthread_mutex_unlock(&recorder->running);
    leave_stand_ins(recorder, queue);

    qn_trace_state_leave(&recorder->state, &step);
    if (!written || !qn_trace_write_result(recorder->writer, &step, &why) ||
        !qn_trace_writer_drain_store(recorder->writer, &why)) {
        qn_report_loss(QN_LOSS_NOT_RECORDED, "cannot capture from submission %llu on: %s",
                       (unsigned long long)recorder->submissions - 1, why.text);
        stop(recorder);
    }
    qn_trace_step_release(&step);
    free(timestamps.items);
    return error;
}

/* One before the range must not be running when the range starts. */
static int pass_over(struct recorder *recorder, const struct drm_asahi_submit *submit)
{
    struct qn_trace_step step = {0};
    int error = qn_request_run(recorder->kernel, *submit, &step);
    qn_trace_step_release(&step);
    return error;
}

static bool is_readable(const struct drm_asahi_submit *submit)
{
    uint64_t syncs = (uint64_t)submit->in_sync_count + submit->out_sync_count;
    return submit->cmdbuf && submit->cmdbuf_size <= QN_TRACE_MAX_REQUEST_B && syncs <= MAX_SYNCS &&
           (submit->syncs || !syncs);
}

static int take_submission(struct recorder *recorder, unsigned long request, void *argument)
{
    const struct qn_record_range *range = &recorder->range;
    struct drm_asahi_submit submit = {0};
    qn_request_copy(&submit, sizeof(submit), request, argument);
    if (recorder->submissions >= range->end_submission || recorder->frame >= range->end_frame)
        stop(recorder);

    const struct qn_client_queue *queue = qn_client_queue(&recorder->client, submit.queue_id);
    if (!queue || !is_readable(&submit)) {
        const int error = recorder->kernel->ioctl(recorder->kernel, request, argument);
        if (!error && recorder->writer)
            qn_report_loss(QN_LOSS_NOT_RECORDED, "the trace lacks a submission: %s",
                           queue ? "it is too large for the format"
                                 : "its queue was made before the capture began");
        return error;
    }
    recorder->frame_has_work = true;
    if (recorder->submissions++ < range->first_submission || recorder->frame < range->first_frame)
        return pass_over(recorder, &submit);
    return record(recorder, queue, &submit);
}

/* ---- The kernel that the client sees ---- */

static bool is_frame_end(unsigned long request, const struct drm_get_cap *argument)
{
    return request == DRM_IOCTL_GET_CAP && argument->capability == QN_CAP_FRAME_END;
}

/* Whether the request can tell a thread that another's submission has ended. */
static bool shows_fences(unsigned long request)
{
    return qn_is_request(request, DRM_IOCTL_SYNCOBJ_WAIT) ||
           qn_is_request(request, DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT) ||
           qn_is_request(request, DRM_IOCTL_SYNCOBJ_QUERY) ||
           qn_is_request(request, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD);
}

/* A fence signals before the output has left the stand-ins, so the answer waits until it has. */
static int show_fences(struct recorder *recorder, unsigned long request, void *argument)
{
    const int error = recorder->kernel->ioctl(recorder->kernel, request, argument);
    if (!error) {
        pthread_mutex_lock(&recorder->running);
        pthread_mutex_unlock(&recorder->running);
    }
    return error;
}

bool qn_recorder_wants(unsigned long request, const void *argument)
{
    return argument &&
           (qn_client_follows(request) || shows_fences(request) ||
            is_frame_end(request, argument) || qn_is_request(request, DRM_IOCTL_ASAHI_SUBMIT));
}

static int take_request(struct recorder *recorder, unsigned long request, void *argument)
{
    if (qn_is_request(request, DRM_IOCTL_ASAHI_SUBMIT))
        return take_submission(recorder, request, argument);
    if (is_frame_end(request, argument)) {
        recorder->frame += recorder->frame_has_work;
        recorder->frame_has_work = false;
        return 0;
    }
    int error = recorder->kernel->ioctl(recorder->kernel, request, argument);
    if (!error && recorder->writer)
        qn_client_note(&recorder->client, request, argument);
    return error;
}

static int front_ioctl(struct qn_kernel *front, unsigned long request, void *argument)
{
    struct recorder *recorder = recorder_of(front);
    if (!qn_recorder_wants(request, argument))
        return recorder->kernel->ioctl(recorder->kernel, request, argument);
    if (shows_fences(request))
        return show_fences(recorder, request, argument);

    pthread_mutex_lock(&recorder->lock);
    int error = take_request(recorder, request, argument);
    pthread_mutex_unlock(&recorder->lock);
    return error;
}

#define PASS_ON(front, function, ...)                                                              \
    recorder_of(front)->kernel->function(recorder_of(front)->kernel, ##__VA_ARGS__)

static void *front_map(struct qn_kernel *front, uint64_t offset, uint64_t size_B)
{
    return PASS_ON(front, map, offset, size_B);
}

static void front_unmap(struct qn_kernel *front, void *pointer, uint64_t size_B)
{
    PASS_ON(front, unmap, pointer, size_B);
}

static int front_failure(struct qn_kernel *front, uint32_t syncobj, char **text)
{
    return PASS_ON(front, failure, syncobj, text);
}

static const char *front_explain(struct qn_kernel *front, int error)
{
    return PASS_ON(front, explain, error);
}

static void front_quiet(struct qn_kernel *front)
{
    if (recorder_of(front)->kernel->quiet)
        PASS_ON(front, quiet);
}

static void front_close(struct qn_kernel *front)
{
    struct recorder *recorder = recorder_of(front);
    stop(recorder);
    PASS_ON(front, close);
    qn_trace_destroy(recorder->trace);
    pthread_mutex_destroy(&recorder->running);
    pthread_mutex_destroy(&recorder->lock);
    free(recorder);
}

static struct qn_trace *create_trace(struct qn_kernel *kernel)
{
    struct drm_asahi_params_global params = {0};
    struct drm_asahi_get_params get = {.pointer = (uintptr_t)&params, .size = sizeof(params)};
    kernel->ioctl(kernel, DRM_IOCTL_ASAHI_GET_PARAMS, &get);
    char *name = qn_trace_format("Quince G%u%c%s", params.gpu_generation, (char)params.gpu_variant,
                                 kernel->is_simulator ? " (simulator)" : "");
    struct qn_trace *trace = qn_trace_create(QN_TRACE_UAPI, name, NULL);
    free(name);
    return trace;
}

struct qn_kernel *qn_recorder_create(struct qn_kernel *kernel, int fd, struct qn_record_range range)
{
    struct recorder *recorder = qn_trace_alloc(1, sizeof(*recorder));
    *recorder = (struct recorder){
        .front = {.ioctl = front_ioctl,
                  .map = front_map,
                  .unmap = front_unmap,
                  .failure = front_failure,
                  .explain = front_explain,
                  .quiet = front_quiet,
                  .close = front_close,
                  .fd = kernel->fd,
                  .is_simulator = kernel->is_simulator},
        .kernel = kernel,
        .running = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .client = {.kernel = kernel},
        .range = range,
        .fd = fd,
        .trace = create_trace(kernel),
    };
    recorder->writer = qn_trace_writer_create(fd, recorder->trace);
    return &recorder->front;
}
