/* Puts a case into GPU memory, submits it and reads its buffers back. */
#include "tools/cli/exec_run.h"

#include <errno.h>
#include <stdlib.h>

#include "driver/commands/compute.h"
#include "isa/isa.h"

#define ROOT_WORDS (2 * QN_HW_MAX_ROOTS)
/* Fills the rest of a buffer's last page, where a store would not fault. */
#define PADDING_WORD 0xa5c3e197u

struct job {
    struct qn_command_pools pools;
    struct qn_bo *buffers[QN_CASE_SLOTS];
    struct qn_code code;
    bool has_code;
};

static bool upload_buffers(struct job *job, struct qn_device *device, const struct qn_case *test)
{
    for (unsigned slot = 0; slot < QN_CASE_SLOTS; slot++) {
        const struct qn_case_words *buffer = &test->buffers[slot];
        size_t size_B = buffer->count * sizeof(uint32_t);
        if (!buffer->words)
            continue;
        job->buffers[slot] = qn_bo_create(device, QN_MAX(size_B, 1), QN_WINDOW_GENERAL, 0);
        if (!job->buffers[slot])
            return false;
        uint32_t *words = job->buffers[slot]->map;
        memcpy(words, buffer->words, size_B);
        for (size_t i = buffer->count; i < job->buffers[slot]->size_B / sizeof(*words); i++)
            words[i] = PADDING_WORD;
    }
    return true;
}

static bool overran_a_buffer(const struct job *job, const struct qn_case *test,
                             struct qn_run_error *error)
{
    for (unsigned slot = 0; slot < QN_CASE_SLOTS; slot++) {
        const struct qn_bo *bo = job->buffers[slot];
        const uint32_t count = test->buffers[slot].count;
        for (size_t i = count; bo && i < bo->size_B / sizeof(uint32_t); i++) {
            if (((const uint32_t *)bo->map)[i] == PADDING_WORD)
                continue;
            snprintf(error->text, sizeof(error->text),
                     "overrun: a store went to word %zu of slot %u, which has %u", i, slot, count);
            return true;
        }
    }
    return false;
}

/* Uniforms that lie among the roots travel as roots. Returns how many there are. */
static uint32_t gather_roots(const struct job *job, const struct qn_case *test,
                             uint64_t roots[QN_HW_MAX_ROOTS])
{
    uint32_t count = 1;
    for (size_t i = 0; i < QN_HW_MAX_ROOTS; i++) {
        roots[i] = job->buffers[i]
                       ? job->buffers[i]->address
                       : test->uniforms[2 * i] | (uint64_t)test->uniforms[2 * i + 1] << 32;
        if (job->buffers[i] || test->has_uniform[2 * i] || test->has_uniform[2 * i + 1])
            count = (uint32_t)i + 1;
    }
    return count;
}

/* The other uniforms are set by code that comes before the case's own preamble. */
static void write_preamble(FILE *out, const struct qn_case *test)
{
    uint8_t bytes[QN_MAX_INSTR_B];
    bool sets_uniforms = false;

    for (unsigned word = ROOT_WORDS; word < QN_HW_ARGUMENT_WORDS; word++) {
        if (!test->has_uniform[word])
            continue;
        const struct qn_instr copy = {.op = QN_OP_BITOP,
                                      .dst = qn_uniform(word),
                                      .src = {qn_gpr(0), qn_gpr(0)},
                                      .truth_table = QN_TT_A | QN_TT_B};
        qn_hw_launch_literal_pack(bytes, &(struct qn_hw_launch_literal){0, test->uniforms[word]});
        fwrite(bytes, 1, QN_HW_LAUNCH_LITERAL_SIZE_B, out);
        fwrite(bytes, 1, qn_encode(&copy, 0, bytes), out);
        sets_uniforms = true;
    }
    if (test->preamble.size_B) {
        fwrite(test->preamble.bytes, 1, test->preamble.size_B, out);
    } else if (sets_uniforms) {
        qn_hw_launch_stop_pack(bytes);
        fwrite(bytes, 1, QN_HW_LAUNCH_STOP_SIZE_B, out);
    }
}

static bool upload_code(struct job *job, struct qn_code_heap *heap, const struct qn_case *test)
{
    char *bytes = NULL;
    size_t size_B = 0;
    FILE *out = open_memstream(&bytes, &size_B);
    if (!out)
        return false;
    fwrite(test->body.bytes, 1, test->body.size_B, out);
    write_preamble(out, test);

    bool written = !ferror(out);
    if (fclose(out) == 0 && written) {
        const struct qn_code_info info = {
            .stage = QN_STAGE_COMPUTE,
            .body_size_B = (uint32_t)test->body.size_B,
            .preamble_size_B = (uint32_t)(size_B - test->body.size_B),
            .publication_words = test->publication_words,
            .frame_size_B = test->frame_B,
            .shared_size_B = test->shared_B,
        };
        job->has_code = qn_code_upload(heap, &job->code, &info, bytes);
    }
    free(bytes);
    return job->has_code;
}

static bool encode(struct job *job, const struct qn_case *test,
                   struct drm_asahi_cmd_compute *command)
{
    uint64_t roots[QN_HW_MAX_ROOTS];
    const struct qn_launch launch = {
        .code = &job->code, .roots = roots, .root_count = gather_roots(job, test, roots)};
    struct qn_dispatch dispatch = {.launch_offset = qn_launch_emit(&job->pools, &launch)};
    struct qn_compute compute = {0};

    memcpy(dispatch.threads, test->threads, sizeof(dispatch.threads));
    memcpy(dispatch.workgroup_size, test->group_size, sizeof(dispatch.workgroup_size));
    bool encoded = dispatch.launch_offset && qn_compute_dispatch(&compute, &dispatch) &&
                   qn_compute_finish(&compute, &job->pools, command);
    qn_compute_release(&compute);
    return encoded;
}

/* Each case has a queue of its own, as a kernel may retire a queue whose job has failed. */
static enum qn_run_status submit(struct qn_device *device,
                                 const struct drm_asahi_cmd_compute *command,
                                 struct qn_run_error *error)
{
    struct qn_queue *queue = qn_queue_create(device);
    struct qn_fence *fence =
        queue ? qn_queue_submit(queue, &(struct qn_command){.compute = command}, 1, NULL, 0) : NULL;
    enum qn_run_status status = QN_RUN_DONE;

    if (!fence || !qn_fence_wait(fence, QN_WAIT_FOREVER)) {
        snprintf(error->text, sizeof(error->text), "the kernel refused the job: %s",
                 strerror(errno));
        status = QN_RUN_REFUSED;
    } else if (qn_fence_error(fence)) {
        snprintf(error->text, sizeof(error->text), "%s", qn_fence_error(fence));
        status = QN_RUN_FAULT;
    }
    char *stray = qn_device_take_stray_access(device);
    if (stray && status == QN_RUN_DONE) {
        snprintf(error->text, sizeof(error->text), "%s", stray);
        status = QN_RUN_STRAY;
    }
    free(stray);
    qn_fence_unref(fence);
    if (queue)
        qn_queue_destroy(queue);
    return status;
}

enum qn_run_status qn_case_run(const struct qn_case_runner *runner, struct qn_case *test,
                               struct qn_run_error *error)
{
    struct job job = {0};
    struct drm_asahi_cmd_compute command;
    enum qn_run_status status = QN_RUN_REFUSED;

    qn_command_pools_init(&job.pools, runner->device);
    if (upload_buffers(&job, runner->device, test) && upload_code(&job, runner->heap, test) &&
        encode(&job, test, &command))
        status = submit(runner->device, &command, error);
    else
        snprintf(error->text, sizeof(error->text), "out of memory");
    if (status == QN_RUN_DONE && overran_a_buffer(&job, test, error))
        status = QN_RUN_STRAY;

    for (unsigned slot = 0; slot < QN_CASE_SLOTS; slot++) {
        struct qn_case_words *buffer = &test->buffers[slot];
        if (status == QN_RUN_DONE && buffer->words)
            memcpy(buffer->words, job.buffers[slot]->map, buffer->count * sizeof(uint32_t));
        qn_bo_unref(job.buffers[slot]);
    }
    if (job.has_code)
        qn_code_free(runner->heap, &job.code);
    qn_command_pools_release(&job.pools);
    return status;
}
