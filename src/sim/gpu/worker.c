/* Makes a GPU and its workers, brackets jobs, and hands tasks to the workers. */
#include "sim/gpu/worker.h"

#include "base/debug.h"
#include "sim/gpu/stage.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define NO_TASK UINT32_MAX

struct task_list {
    struct qn_gpu *gpu;
    qn_task *task;
    void *data;
    uint32_t count;
    _Alignas(64) atomic_uint next;
};

static bool init_worker(struct qn_worker *worker, const struct qn_gpu *gpu)
{
    worker->shader = qn_shader_thread_create(gpu->core);
    worker->images = qn_image_cache_create(gpu->decoded);
    if (!worker->shader || !worker->images)
        return false;

    worker->hooks = (struct qn_shader_hooks){
        .context = worker,
        .write_image = qn_stage_write_image,
        .bind_texture = qn_stage_bind_texture,
    };
    qn_shader_thread_set_hooks(worker->shader, &worker->hooks);
    return true;
}

static void finish_worker(struct qn_worker *worker)
{
    if (worker->shader)
        qn_shader_thread_destroy(worker->shader);
    if (worker->images)
        qn_image_cache_destroy(worker->images);
    free(worker->binner);
    free(worker->tile);
}

struct qn_gpu *qn_gpu_create(const struct qn_gpu_options *options)
{
    const struct qn_gpu_options chosen = options ? *options : (struct qn_gpu_options){0};
    const unsigned threads =
        chosen.threads ? QN_MIN(chosen.threads, QN_MAX_THREADS) : qn_cpu_threads();
    const size_t size_B = sizeof(struct qn_gpu) + threads * sizeof(struct qn_worker);
    struct qn_gpu *gpu = aligned_alloc(_Alignof(struct qn_gpu), size_B);
    if (!gpu)
        return NULL;

    memset(gpu, 0, size_B);
    gpu->worker_count = threads;
    gpu->force_partial_renders = chosen.force_partial_renders || qn_debug(QN_DEBUG_PARTIAL);
    gpu->watchdog_invocations =
        chosen.watchdog_invocations ? chosen.watchdog_invocations : UINT64_MAX;
    gpu->vector_unit = qn_cpu_vector_unit();
    if (chosen.limit_vector_unit)
        gpu->vector_unit = QN_MIN(gpu->vector_unit, (enum qn_vector_unit)chosen.vector_unit);

    gpu->pool = qn_thread_pool_create(threads);
    gpu->core = qn_shader_core_create();
    gpu->decoded = qn_decoded_store_create();
    bool complete = gpu->pool && gpu->core && gpu->decoded;
    for (unsigned i = 0; complete && i < threads; i++)
        complete = init_worker(&gpu->workers[i], gpu);
    if (!complete) {
        qn_gpu_destroy(gpu);
        return NULL;
    }
    return gpu;
}

void qn_gpu_destroy(struct qn_gpu *gpu)
{
    if (!gpu)
        return;
    qn_thread_pool_destroy(gpu->pool);
    for (unsigned i = 0; i < gpu->worker_count; i++)
        finish_worker(&gpu->workers[i]);
    if (gpu->core)
        qn_shader_core_destroy(gpu->core);
    qn_decoded_store_destroy(gpu->decoded);
    qn_gpu_each_geometry_arena(gpu, qn_arena_finish);
    qn_arena_finish(&gpu->state);
    qn_arena_finish(&gpu->bin_pages);
    free(gpu);
}

void qn_gpu_rest(struct qn_gpu *gpu)
{
    qn_thread_pool_rest(gpu->pool);
}

void qn_gpu_each_geometry_arena(struct qn_gpu *gpu, void (*function)(struct qn_arena *))
{
    for (unsigned i = 0; i < gpu->worker_count; i++) {
        for (unsigned kind = 0; kind < QN_GEOMETRY_ARENAS; kind++)
            function(&gpu->workers[i].geometry[kind]);
    }
}

void qn_gpu_begin_job(struct qn_gpu *gpu, const struct qn_address_space *space)
{
    gpu->space = space;
    gpu->entry_arena = (struct qn_mapping){0};
    qn_shader_core_begin_job(gpu->core, space);
    qn_decoded_store_begin_job(gpu->decoded);
    for (unsigned i = 0; i < gpu->worker_count; i++) {
        struct qn_worker *worker = &gpu->workers[i];
        qn_image_cache_reset(worker->images, space);
        worker->report.rule = NULL;
        worker->failed_task = NO_TASK;
    }
    qn_shader_thread_enter(gpu->workers[0].shader, qn_gpu_report(gpu));
}

bool qn_gpu_end_job(struct qn_gpu *gpu, struct qn_report *report)
{
    qn_shader_thread_leave(gpu->workers[0].shader);
    qn_arena_reset(&gpu->state);
    qn_arena_reset(&gpu->bin_pages);
    qn_gpu_each_geometry_arena(gpu, qn_arena_reset);

    const struct qn_report *own = qn_gpu_report(gpu);
    return !own->rule || qn_report_fail(report, own->rule, "%s", own->message);
}

/* Tasks start in order, so when one fails, all before it have started and will finish. */
static void take_tasks(void *data, unsigned thread)
{
    struct task_list *list = data;
    struct qn_worker *worker = &list->gpu->workers[thread];

    if (thread)
        qn_shader_thread_enter(worker->shader, &worker->report);
    for (uint32_t index; (index = list->next++) < list->count;) {
        if (!list->task(list->data, worker, index)) {
            worker->failed_task = index;
            list->next = list->count;
        }
    }
    if (thread)
        qn_shader_thread_leave(worker->shader);
}

bool qn_gpu_run_tasks(struct qn_gpu *gpu, qn_task *task, void *data, uint32_t count,
                      unsigned threads)
{
    struct task_list list = {.gpu = gpu, .task = task, .data = data, .count = count};
    qn_thread_pool_run(gpu->pool, QN_MAX(QN_MIN(threads, count), 1) - 1, take_tasks, &list);
    qn_decoded_store_note_writes(gpu->decoded);

    const struct qn_worker *first = &gpu->workers[0];
    for (unsigned i = 1; i < gpu->worker_count; i++) {
        if (gpu->workers[i].failed_task < first->failed_task)
            first = &gpu->workers[i];
    }
    if (first != &gpu->workers[0])
        *qn_gpu_report(gpu) = first->report;
    return first->failed_task == NO_TASK;
}
