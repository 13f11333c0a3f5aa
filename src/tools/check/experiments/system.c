/* Experiments on the kernel and the firmware, as far as their work shows in a client's results. */
#include "tools/check/rig.h"

#define ROUNDS 40 /* more than there are contexts, or queues that can have work at once */
#define GROWING_TRIANGLES 8000
#define FAULTS "it makes a job fail, and recovery is unproven"

#define LOOP(body, register, rounds)                                                               \
    "mov r29, #" #rounds "\n top: " body                                                           \
    "\n iadd " #register ", " #register ", #1\n"                                                   \
                                        "pcmp " #register ", r29 cc=ult p=0\n while p=0\n "        \
                                                          "jmp_any top\n pop n=2\n"

static struct qn_rig_dispatch one_thread(struct qn_rig *rig, const char *body)
{
    return qn_rig_encode(rig, &(struct qn_rig_kernel){body, .threads = 1, .group_size = 1});
}

static struct qn_fence *start(struct qn_rig *rig, struct qn_queue *queue,
                              const struct qn_rig_dispatch *dispatch)
{
    return qn_rig_submit(rig, queue, (struct qn_command){.compute = &dispatch->command});
}

/* Whether a job ends well, and has set its result to 1. */
static bool works(struct qn_rig *rig, struct qn_fence *fence, const union qn_rig_value *result)
{
    return qn_rig_succeeds(rig, fence) && result->u[0] == 1;
}

static bool dispatch_works(struct qn_rig *rig, struct qn_queue *queue)
{
    const struct qn_rig_dispatch dispatch = one_thread(rig, "mov r0, #1");
    return works(rig, start(rig, queue, &dispatch), dispatch.results);
}

static struct qn_fence *start_render(struct qn_rig *rig, struct qn_queue *queue, uint32_t ballast)
{
    qn_rig_begin(rig, (struct qn_canvas){0});
    if (ballast)
        qn_rig_draw_ballast(rig, ballast);
    const struct qn_draw_state state =
        qn_rig_rectangle(rig, (struct qn_rectangle){0, 0, 1, 1}, 0, 1, (struct qn_rig_shaders){0});
    qn_rig_draw(rig, &state, QN_RIG_STRIP);
    const struct drm_asahi_cmd_render command = qn_rig_end(rig);
    return qn_rig_submit(rig, queue, (struct qn_command){.render = &command});
}

static bool render_works(struct qn_rig *rig, struct qn_queue *queue, uint32_t ballast)
{
    struct qn_fence *fence = start_render(rig, queue, ballast);
    return works(rig, fence, qn_rig_pixel(rig, 0, 0));
}

static void observe_truth(struct qn_rig *rig, const char *what, bool holds)
{
    qn_observe(rig, what, "%s", holds ? "yes" : "no");
}

/* ---- Memory ---- */

/* Each job needs a page-table entry and work items that were written just before it. */
static void fresh_mappings(struct qn_rig *rig)
{
    unsigned good = 0;
    for (unsigned round = 0; round < ROUNDS; round++)
        good += dispatch_works(rig, rig->queue);
    qn_observe(rig, "jobs that reached a new page, of 40", "%u", good);
}

/* CPU and GPU take turns to add 1 to one word. */
static void turns_at_one_word(struct qn_rig *rig)
{
    const struct qn_rig_dispatch dispatch =
        one_thread(rig, "ld r8, u8:u9, r20 fmt=i32 step=4 slot=6\n wait wait=6\n"
                        "iadd r8, r8, #1\n st u8:u9, r20, r8 fmt=i32 step=4");
    for (unsigned round = 0; round < ROUNDS; round++) {
        rig->scratch[0]++;
        qn_rig_run(rig, (struct qn_command){.compute = &dispatch.command});
    }
    qn_observe(rig, "after 40 turns each", "%u", rig->scratch[0]);
}

static void new_address_spaces(struct qn_rig *rig)
{
    unsigned good = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        qn_rig_reopen(rig);
        good += render_works(rig, rig->queue, 0);
    }
    qn_observe(rig, "address spaces that rendered, of 40", "%u", good);
}

/* Each thread keeps its number at both ends of a frame of 32 KiB. */
static void largest_frames(struct qn_rig *rig)
{
    const struct qn_rig_kernel kernel = {
        "mov r8, r20\n pst r0, r8.rel\n mov r8, r20\n pst r0, r8.rel offset=8191\n"
        "fence ctl=barrier_shared\n"
        "pld r1, r0 slot=6\n pld r2, r0 offset=8191 slot=6\n wait wait=6",
        .threads = 8192, .group_size = 256};
    const union qn_rig_value *results = qn_rig_compute(rig, &kernel);
    unsigned good = 0;
    for (uint32_t i = 0; i < kernel.threads; i++)
        good += results[i].u[1] == i && results[i].u[2] == i;
    qn_observe(rig, "threads that kept their frames, of 8192", "%u", good);
}

/* ---- Scheduling ---- */

/* Each job counts itself in, looks for a while whether another is in too, and counts itself out. */
static void overlap(struct qn_rig *rig)
{
    static const char body[] = "mov r8, #0\n" QN_TALLY(r8)
        LOOP("fence ctl=device\n ld r9, u8:u9, r20 fmt=i32 step=4 slot=6\n wait wait=6\n"
             "minmax r0, r0, r9 cc=ugt int",
             r1, 2000) "mov r8, #0\n mov r9, #1\n atom _, u8:u9, r8, r9.rel op=sub";
    const struct qn_rig_dispatch jobs[] = {one_thread(rig, body), one_thread(rig, body)};
    struct qn_queue *other = qn_rig_queue(rig);
    struct qn_fence *first = start(rig, rig->queue, &jobs[0]);
    struct qn_fence *second = start(rig, other, &jobs[1]);
    observe_truth(rig, "both work", qn_rig_succeeds(rig, first) && qn_rig_succeeds(rig, second));
    qn_observe(rig, "most jobs running at once", "%u",
               QN_MAX(jobs[0].results->u[0], jobs[1].results->u[0]));
}

static void many_queues(struct qn_rig *rig)
{
    struct qn_fence *fences[ROUNDS];
    const union qn_rig_value *results[ROUNDS];
    for (unsigned i = 0; i < ROUNDS; i++) {
        struct qn_queue *queue = qn_rig_queue(rig);
        const struct qn_rig_dispatch before = one_thread(rig, "");
        start(rig, queue, &before);
        fences[i] = start_render(rig, queue, 0);
        results[i] = qn_rig_pixel(rig, 0, 0);
    }
    unsigned good = 0;
    for (unsigned i = 0; i < ROUNDS; i++)
        good += works(rig, fences[i], results[i]);
    qn_observe(rig, "queues that rendered behind a dispatch, of 40", "%u", good);
}

static void growing_vertex_buffer(struct qn_rig *rig)
{
    observe_truth(rig, "a render of 12 MB works", render_works(rig, rig->queue, GROWING_TRIANGLES));
    observe_truth(rig, "it needed a partial render", qn_rig_pixel(rig, 7, 0)->u[1]);
}

/* ---- Failures ---- */

/* Its size is to be read from the page after a buffer, which is never mapped. */
static struct qn_fence *start_faulting_job(struct qn_rig *rig)
{
    const struct qn_bo *bo = qn_rig_buffer(rig, QN_HW_PAGE_SIZE_B);
    const struct qn_rig_dispatch dispatch = qn_rig_encode(
        rig, &(struct qn_rig_kernel){"", 1, .indirect_address = bo->address + bo->size_B});
    return start(rig, rig->queue, &dispatch);
}

static void fail_before(struct qn_rig *rig, struct qn_queue *queue)
{
    const struct qn_rig_dispatch next = one_thread(rig, "mov r0, #1");
    struct qn_fence *faulting = start_faulting_job(rig), *fence = start(rig, queue, &next);
    observe_truth(rig, "the bad job fails", !qn_rig_succeeds(rig, faulting));
    observe_truth(rig, "the job behind it works", works(rig, fence, next.results));
    observe_truth(rig, "a later render works", render_works(rig, queue, 0));
}

static void fault_beside_a_job(struct qn_rig *rig)
{
    fail_before(rig, qn_rig_queue(rig));
}

static void fault_before_a_job(struct qn_rig *rig)
{
    fail_before(rig, rig->queue);
}

static void endless_loop(struct qn_rig *rig)
{
    const struct qn_rig_dispatch endless = one_thread(rig, LOOP("mov r1, r4", r1, 2));
    observe_truth(rig, "it fails", !qn_rig_succeeds(rig, start(rig, rig->queue, &endless)));
    observe_truth(rig, "a later job works", dispatch_works(rig, qn_rig_queue(rig)));
}

const struct qn_experiment qn_system_experiments[] = {
    {"cached-mappings", "fresh-mappings", fresh_mappings, NULL},
    {"cached-mappings", "turns-at-one-word", turns_at_one_word, NULL},
    {"scheduling", "overlap", overlap, NULL},
    {"descriptor-reuse", "new-address-spaces", new_address_spaces,
     "it makes the kernel rewrite the firmware's descriptors"},
    {"pool-size", "largest-frames", largest_frames, "it may exhaust the pool of private memory"},
    {"mixed-firmware-values", "many-queues", many_queues, "no driver has run this mixture"},
    {"mixed-firmware-values", "growing-vertex-buffer", growing_vertex_buffer,
     "no driver has run this mixture"},
    {"recovery-scope", "fault-beside-a-job", fault_beside_a_job, FAULTS},
    {"work-after-failure", "fault-before-a-job", fault_before_a_job, FAULTS},
    {"watchdog", "endless-loop", endless_loop, "it never ends"},
    {0},
};
