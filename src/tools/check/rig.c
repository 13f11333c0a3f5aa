/* Runs one experiment on one device, and owns all that it makes. */
#include "tools/check/rig.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

/* Far beyond any kernel's own watchdog. */
#define HANG_S 120

static _Noreturn void leave(struct qn_rig *rig, int end)
{
    fputc('\n', rig->observations);
    longjmp(rig->stop, end);
}

void qn_rig_stop(struct qn_rig *rig, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("stopped: ", rig->observations);
    vfprintf(rig->observations, format, arguments);
    va_end(arguments);
    leave(rig, QN_EXPERIMENT_STOPPED);
}

void qn_rig_need(struct qn_rig *rig, bool obtained)
{
    if (!obtained)
        qn_rig_stop(rig, "out of memory");
}

/* ---- Memory ---- */

struct qn_bo *qn_rig_buffer(struct qn_rig *rig, uint64_t size_B)
{
    struct qn_bo *bo = qn_bo_create(rig->device, size_B, QN_WINDOW_GENERAL, QN_BO_ZEROED);
    qn_rig_need(rig, bo);
    QN_APPEND(&rig->bos, bo);
    return bo;
}

uint64_t qn_rig_upload(struct qn_rig *rig, struct qn_pool *pool, const void *bytes, size_t size_B)
{
    const struct qn_span span = qn_pool_upload(pool, bytes, size_B, QN_HW_DESCRIPTOR_TABLE_ALIGN_B);
    qn_rig_need(rig, span.cpu);
    return span.gpu;
}

/* ---- Programs ---- */

static void check_evidence(struct qn_rig *rig, const struct qn_isa_program *program, char *unproven)
{
    for (uint32_t i = 0; i < program->count && !rig->experiment->risk; i++) {
        if (!qn_isa_evidence_is_proven(qn_instr_evidence(&program->instrs[i])))
            qn_instr_format(&program->instrs[i], unproven);
    }
}

/* Leaves `problem` empty if the code may run. */
static void examine(struct qn_rig *rig, enum qn_isa_program_kind kind, const uint8_t *code,
                    size_t size_B, struct qn_isa_program_needs *needs,
                    char problem[QN_HAZARD_TEXT_SIZE])
{
    char unproven[QN_INSTR_TEXT_SIZE] = "";
    struct qn_isa_program program;
    struct qn_hazard hazard;

    if (!qn_check_own_code(kind, code, size_B, needs, &hazard) ||
        !qn_isa_program_decode(&program, kind, code, size_B, &hazard)) {
        qn_hazard_format(&hazard, problem);
        return;
    }
    check_evidence(rig, &program, unproven);
    qn_isa_program_finish(&program);
    if (*unproven)
        snprintf(problem, QN_HAZARD_TEXT_SIZE, "%s has not run on silicon", unproven);
}

static struct qn_code upload_code(struct qn_rig *rig, enum qn_isa_program_kind kind, char *text,
                                  struct qn_isa_program_needs *needs)
{
    char problem[QN_HAZARD_TEXT_SIZE] = "";
    struct qn_text_error error;
    size_t size_B;
    uint8_t *bytes = qn_assemble(text, strlen(text), &size_B, &error);
    free(text);
    if (!bytes)
        qn_rig_stop(rig, "line %u of its shader: %s", error.line, error.message);

    examine(rig, kind, bytes, size_B, needs, problem);
    const struct qn_code_info info = {
        .stage = kind == QN_ISA_PROGRAM_COMPUTE  ? QN_STAGE_COMPUTE
                 : kind == QN_ISA_PROGRAM_VERTEX ? QN_STAGE_VERTEX
                                                 : QN_STAGE_FRAGMENT,
        .body_size_B = size_B,
        .publication_words = needs->pub_words.size,
        .frame_size_B = needs->frame_B.size,
    };
    struct qn_code code;
    const bool uploaded = !*problem && qn_code_upload(rig->heap, &code, &info, bytes);
    free(bytes);
    if (*problem)
        qn_rig_stop(rig, "its shader is unfit: %s", problem);
    qn_rig_need(rig, uploaded);
    QN_APPEND(&rig->codes, code);
    return code;
}

struct qn_rig_program qn_rig_program(struct qn_rig *rig, enum qn_isa_program_kind kind,
                                     const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    qn_rig_need(rig, length >= 0);

    struct qn_rig_program program = {0};
    const struct qn_code code = upload_code(rig, kind, text, &program.needs);
    const struct qn_launch launch = {
        .code = &code,
        .roots = rig->roots,
        .root_count = QN_HW_GRAPHICS_ROOTS,
        .tile = {rig->canvas.samples, sizeof(union qn_rig_value)},
    };
    program.launch_offset = qn_launch_emit(&rig->pools, &launch);
    qn_rig_need(rig, program.launch_offset);
    return program;
}

void qn_rig_forget_programs(struct qn_rig *rig)
{
    QN_EACH(code, &rig->codes)
        qn_code_free(rig->heap, code);
    rig->codes.count = 0;
    qn_command_pools_release(&rig->pools);
}

/* ---- Jobs ---- */

struct qn_queue *qn_rig_queue(struct qn_rig *rig)
{
    struct qn_queue *queue = qn_queue_create(rig->device);
    if (!queue)
        qn_rig_stop(rig, "the kernel gives no queue");
    QN_APPEND(&rig->queues, queue);
    return queue;
}

struct qn_fence *qn_rig_submit(struct qn_rig *rig, struct qn_queue *queue,
                               struct qn_command command)
{
    struct qn_fence *fence = qn_queue_submit(queue, &command, 1, NULL, 0);
    if (!fence)
        qn_rig_stop(rig, "the kernel refused a job: %s", strerror(errno));
    QN_APPEND(&rig->fences, fence);
    return fence;
}

bool qn_rig_succeeds(struct qn_rig *rig, struct qn_fence *fence)
{
    if (!qn_fence_wait(fence, (uint64_t)HANG_S * QN_NS_PER_S)) {
        fprintf(rig->observations, "hung: a job has not ended after %u s", HANG_S);
        leave(rig, QN_EXPERIMENT_HUNG);
    }
    char text[256], *stray = qn_device_take_stray_access(rig->device);
    snprintf(text, sizeof(text), "%s", stray ? stray : "");
    free(stray);
    if (*text)
        qn_rig_stop(rig, "a job went astray: %s", text);
    return !qn_fence_error(fence);
}

void qn_rig_run(struct qn_rig *rig, struct qn_command command)
{
    struct qn_fence *fence = qn_rig_submit(rig, rig->queue, command);
    if (!qn_rig_succeeds(rig, fence))
        qn_rig_stop(rig, "a job failed: %s", qn_fence_error(fence));
}

/* ---- The device ---- */

/* A trace holds only the last device's work. */
static int restart_trace(struct qn_rig *rig)
{
    if (rig->trace_fd < 0)
        return -1;
    const bool is_empty =
        ftruncate(rig->trace_fd, 0) == 0 && lseek(rig->trace_fd, 0, SEEK_SET) == 0;
    const int fd = is_empty ? dup(rig->trace_fd) : -1;
    if (fd < 0)
        qn_rig_stop(rig, "cannot record: %s", strerror(errno));
    return fd;
}

static void open_device(struct qn_rig *rig)
{
    struct qn_reason why;
    if (!(rig->device = qn_check_open(rig->side, restart_trace(rig), &why)))
        qn_rig_stop(rig, "the device does not open any more");
    qn_command_pools_init(&rig->pools, rig->device);
    rig->heap = qn_code_heap_create(rig->device);
    qn_rig_need(rig, rig->heap);
    rig->queue = qn_rig_queue(rig);

    const struct qn_bo *scratch = qn_rig_buffer(rig, QN_HW_PAGE_SIZE_B);
    memset(rig->roots, 0, sizeof(rig->roots));
    rig->roots[QN_ROOT_SCRATCH] = scratch->address;
    rig->scratch = scratch->map;
}

static void close_device(struct qn_rig *rig)
{
    if (!rig->device)
        return;
    while (rig->queues.count)
        qn_queue_destroy(rig->queues.items[--rig->queues.count]);
    while (rig->fences.count)
        qn_fence_unref(rig->fences.items[--rig->fences.count]);
    while (rig->bos.count)
        qn_bo_unref(rig->bos.items[--rig->bos.count]);
    qn_rig_forget_programs(rig);
    if (rig->heap)
        qn_code_heap_destroy(rig->heap);
    qn_device_close(rig->device);
    rig->heap = NULL;
    rig->device = NULL;
}

void qn_rig_reopen(struct qn_rig *rig)
{
    /* The second client keeps the simulator, which otherwise would boot anew. */
    struct qn_reason why;
    struct qn_device *other = qn_check_open(rig->side, -1, &why);
    close_device(rig);
    qn_device_close(rig->keeper);
    rig->keeper = other;
    open_device(rig);
}

static int run_guarded(struct qn_rig *rig)
{
    switch (setjmp(rig->stop)) {
    case 0:
        rig->render = qn_render_create();
        qn_rig_need(rig, rig->render);
        open_device(rig);
        rig->experiment->run(rig);
        return QN_EXPERIMENT_FINISHED;
    case QN_EXPERIMENT_HUNG:
        return QN_EXPERIMENT_HUNG;
    default:
        return QN_EXPERIMENT_STOPPED;
    }
}

struct qn_observations qn_experiment_run(const struct qn_experiment *experiment,
                                         const struct qn_check_side *side, int trace_fd)
{
    struct qn_observations seen = {QN_EXPERIMENT_STOPPED, NULL};
    size_t size_B;
    struct qn_rig rig = {.experiment = experiment,
                         .side = side,
                         .trace_fd = trace_fd,
                         .observations = open_memstream(&seen.text, &size_B)};
    if (!rig.observations)
        return seen;

    seen.end = run_guarded(&rig);
    fclose(rig.observations);
    if (seen.end != QN_EXPERIMENT_HUNG) {
        close_device(&rig);
        qn_device_close(rig.keeper);
    }
    qn_render_destroy(rig.render);
    free(rig.bos.items);
    free(rig.codes.items);
    free(rig.fences.items);
    free(rig.queues.items);
    return seen;
}
