/* Moves programs from the interpreter to host code. A program is compiled once interpreting it has
 * taken about a third as long as compiling would. That is done on a thread of its own, so that no
 * worker holds up the others meanwhile. */
#include <stdlib.h>
#include <string.h>

#include "sim/shader/host/host.h"
#include "sim/shader/program.h"

/* Costs, as numbers of instructions interpreted in the same time. */
#define READ_DISK_COST 10000
#define LOAD_LLVM_COST 3000000
#define COMPILE_BASE_COST 400000
#define COMPILE_NODE_COST 4000

/* Code for one variant gains this many times less where there is general code already. */
#define REFINEMENT_FACTOR 8
/* In a larger program it gains next to nothing. */
#define MAX_REFINED_NODES 2000

/* LLVM's time grows faster than the program: at this size a node costs twice as much. */
#define DOUBLE_COST_NODES 10000

enum tier_stage {
    COLD,
    NOT_ON_DISK,
    BUSY,
    SETTLED, /* it has its code, or never will */
};

/* It has a copy of the IR, since its program may go while LLVM is at work. */
struct qn_compilation {
    struct qn_compilation *next;
    struct qn_tier_variant *owner; /* NULL once that has gone */
    struct qn_host_request request;
    bool disk_cache;
    struct qn_sim_ir ir;
    struct qn_sim_node nodes[];
};

/* Takes the image, which may be empty. */
static void settle(struct qn_tier_variant *own, struct qn_host_image image)
{
    if (own && image.bytes && qn_host_map(&image, &own->loaded))
        own->code = (qn_host_code *)own->loaded.memory;
    if (own)
        own->stage = SETTLED;
    free(image.bytes);
}

static struct qn_host_image compile(const struct qn_host_request *request, bool disk_cache)
{
    struct qn_host_image image = {0};
    if (!qn_host_compile(request, &image))
        return (struct qn_host_image){0};
    if (disk_cache)
        qn_host_cache_write(request, &image);
    return image;
}

/* ---- The compiler's thread ---- */

/* It ends when it has nothing to do. The compilation at the head of the queue is under way. */
static void *work_through_queue(void *argument)
{
    struct qn_compile_queue *queue = argument;
    pthread_mutex_lock(&queue->lock);
    for (struct qn_compilation *job; (job = queue->first);) {
        const bool is_wanted = job->owner;
        pthread_mutex_unlock(&queue->lock);
        const struct qn_host_image image =
            is_wanted ? compile(&job->request, job->disk_cache) : (struct qn_host_image){0};
        pthread_mutex_lock(&queue->lock);
        settle(job->owner, image);
        queue->first = job->next;
        free(job);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static void join(struct qn_compile_queue *queue)
{
    if (queue->has_thread)
        pthread_join(queue->thread, NULL);
    queue->has_thread = false;
}

/* The thread inherits the worker's blocked signals. */
static bool enqueue(struct qn_compile_queue *queue, struct qn_tier *tier,
                    const struct qn_host_request *request, bool disk_cache)
{
    const size_t nodes_B = request->ir->count * sizeof(struct qn_sim_node);
    struct qn_compilation *job = malloc(sizeof(*job) + nodes_B);
    if (!job)
        return false;
    *job = (struct qn_compilation){NULL, &tier->variants[request->variant], *request, disk_cache,
                                   *request->ir};
    job->ir.nodes = memcpy(job->nodes, request->ir->nodes, nodes_B);
    job->request.ir = &job->ir;

    pthread_mutex_lock(&queue->lock);
    struct qn_compilation **end = &queue->first;
    if (!*end) {
        join(queue);
        queue->has_thread = pthread_create(&queue->thread, NULL, work_through_queue, queue) == 0;
    }
    while (*end)
        end = &(*end)->next;
    const bool is_queued = queue->has_thread;
    if (is_queued) {
        *end = job;
        tier->queue = queue;
    }
    pthread_mutex_unlock(&queue->lock);
    if (!is_queued)
        free(job);
    return is_queued;
}

void qn_compile_queue_finish(struct qn_compile_queue *queue)
{
    join(queue);
}

/* ---- Programs ---- */

/* Without a queue, it compiles at once. */
static void advance(struct qn_shader_program *program, enum qn_variant variant, bool is_hot,
                    const struct qn_shader_options *options, struct qn_compile_queue *queue)
{
    struct qn_tier_variant *own = &program->tier.variants[variant];
    unsigned stage = own->stage;
    if (stage >= BUSY || !atomic_compare_exchange_strong(&own->stage, &stage, BUSY))
        return;

    const struct qn_host_request request = {&program->ir, variant, options->vector_unit};
    struct qn_host_image image = {0};
    if (options->disk_cache && qn_host_cache_read(&request, &image))
        settle(own, image);
    else if (!is_hot)
        own->stage = NOT_ON_DISK;
    else if (!queue || !enqueue(queue, &program->tier, &request, options->disk_cache))
        settle(own, compile(&request, options->disk_cache));
}

static uint64_t compile_cost(struct qn_shader_program *program)
{
    const uint64_t nodes = program->ir.count;
    uint64_t cost =
        COMPILE_BASE_COST + (nodes + nodes * nodes / DOUBLE_COST_NODES) * COMPILE_NODE_COST;
    if (qn_tier_code(&program->tier, QN_VARIANT_GENERAL))
        cost *= REFINEMENT_FACTOR;
    return cost + (qn_host_compiler_is_loaded() ? 0 : LOAD_LLVM_COST);
}

void qn_tier_warm(struct qn_shader_program *program, enum qn_variant variant, uint64_t instructions,
                  const struct qn_shader_options *options, struct qn_compile_queue *queue)
{
    if (program->ir.count > MAX_REFINED_NODES)
        variant = QN_VARIANT_GENERAL;
    struct qn_tier_variant *own = &program->tier.variants[variant];
    unsigned stage = own->stage;
    if (stage >= BUSY || options->engine == QN_SHADER_INTERPRET)
        return;

    /* Threads may lose each other's counts, which is cheaper than a locked addition. */
    uint64_t heat = atomic_load_explicit(&own->heat, memory_order_relaxed) + instructions;
    atomic_store_explicit(&own->heat, heat, memory_order_relaxed);
    bool hot = heat >= compile_cost(program);
    /* LLVM sets itself up inside a job, which an application waits for before it exits. */
    if (hot || (stage == COLD && heat >= READ_DISK_COST))
        advance(program, variant, hot, options, qn_host_compiler_is_loaded() ? queue : NULL);
}

void qn_tier_compile(struct qn_shader_program *program, enum qn_variant variant,
                     const struct qn_shader_options *options)
{
    advance(program, variant, true, options, NULL);
}

void qn_tier_finish(struct qn_tier *tier)
{
    if (tier->queue) {
        pthread_mutex_lock(&tier->queue->lock);
        for (struct qn_compilation *job = tier->queue->first; job; job = job->next) {
            if (job->owner == &tier->variants[job->request.variant])
                job->owner = NULL;
        }
        pthread_mutex_unlock(&tier->queue->lock);
    }
    for (unsigned variant = 0; variant < QN_VARIANT_COUNT; variant++)
        qn_host_unmap(&tier->variants[variant].loaded);
}
