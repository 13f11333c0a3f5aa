/* Experiments on control flow, the scoreboard and the start of a program. */
#include "tools/check/rig.h"

#define LANES 8

static const union qn_rig_value *run_lanes(struct qn_rig *rig, const char *body)
{
    return qn_rig_compute(rig,
                          &(struct qn_rig_kernel){body, .threads = LANES, .group_size = LANES});
}

/* The `while` ends the loop even if the break does nothing. */
static void partial_break(struct qn_rig *rig)
{
    const union qn_rig_value *results =
        run_lanes(rig, "top: pcmp r0, r20 cc=ieq p=1\n break n=2 p=1\n jmp_none out\n"
                       "iadd r0, r0, #1\n pcmp r0, #100 cc=ult p=0\n while p=0\n jmp_any top\n"
                       "out: pop n=2\n iadd r1, r20, #10");
    qn_observe_each(rig, "rounds before lane n leaves", QN_AS_INTEGER, results, LANES, 0);
    qn_observe_each(rig, "after the loop", QN_AS_INTEGER, results, LANES, 1);
}

static void masked_release(struct qn_rig *rig)
{
    const union qn_rig_value *results =
        run_lanes(rig, "iadd r8, r20, #10\n pcmp r20, #4 cc=ult p=0\n"
                       "if p=0\n iadd r0, r8.rel, #0\n else\n iadd r0, r8.rel, #100\n pop");
    qn_observe_each(rig, "released in each arm", QN_AS_INTEGER, results, LANES, 0);
}

/* The callee's loop adds the lane's number, one at a time. */
static void masked_call(struct qn_rig *rig)
{
    const union qn_rig_value *results = run_lanes(
        rig, "jmp_any top\n"
             "callee: mov r8, #0\n if n=2 p=6\n"
             "count: iadd r0, r0, #1\n iadd r8, r8, #1\n pcmp r8, r20 cc=ult p=0\n while p=0\n"
             "jmp_any count\n pop n=2\n ret\n"
             "top: pcmp r20, #3 cc=ugt p=0\n if p=0\n if n=2 p=6\n call callee\n pop n=2\n"
             "iadd r1, r1, #1\n pop\n"
             "iadd r2, r2, #1\n pcmp r2, #2 cc=ult p=0\n while p=0\n jmp_any top\n pop n=2");
    qn_observe_each(rig, "sum of two calls in lanes 4 to 7", QN_AS_INTEGER, results, LANES, 0);
    qn_observe_each(rig, "returns", QN_AS_INTEGER, results, LANES, 1);
}

static void wait_in_some_lanes(struct qn_rig *rig)
{
    rig->scratch[0] = 5;
    const union qn_rig_value *results =
        run_lanes(rig, "pcmp r20, #4 cc=ult p=0\n mov r9, #0\n"
                       "ld r8, u8:u9, r9 fmt=i32 step=4 slot=2\n"
                       "if p=0\n wait wait=2\n mov r0, r8\n pop\n fence ctl=device\n"
                       "top: iadd r1, r1, #1\n pcmp r1, #3 cc=ult p=0\n while p=0\n jmp_any top\n"
                       "pop n=2");
    qn_observe_each(rig, "loaded", QN_AS_INTEGER, results, LANES, 0);
    qn_observe_each(rig, "rounds of a later loop", QN_AS_INTEGER, results, LANES, 1);
}

static void code_in_old_places(struct qn_rig *rig)
{
    uint32_t seen[LANES];
    for (unsigned round = 0; round < LANES; round++) {
        char body[32];
        snprintf(body, sizeof(body), "mov r0, #%u", round + 1);
        seen[round] = run_lanes(rig, body)->u[0];
        qn_rig_forget_programs(rig);
    }
    qn_observe_words(rig, "each shader's number", QN_AS_INTEGER, seen, LANES);
}

static void unset_uniforms(struct qn_rig *rig)
{
    const union qn_rig_value *results = run_lanes(
        rig, "iadd r0, u16, r0\n iadd r1, u63, r1\n iadd r2, u128, r2\n iadd r3, u255, r3");
    qn_observe_words(rig, "u16, u63, u128, u255", QN_AS_BITS, results->u, 4);
}

static void partial_workgroup(struct qn_rig *rig)
{
    const struct qn_rig_kernel kernel = {
        "getsr r0l sr=local_index\n getsr r1l sr=group_size_x\n wait wait=1", 11, .group_size = 8};
    const union qn_rig_value *results = qn_rig_compute(rig, &kernel);
    qn_observe_each(rig, "local index", QN_AS_INTEGER, results, kernel.threads, 0);
    qn_observe_each(rig, "size", QN_AS_INTEGER, results, kernel.threads, 1);
}

static void end_of_tile_lanes(struct qn_rig *rig)
{
    qn_rig_begin(rig, (struct qn_canvas){.end_of_tile = "mov r8, #0\n" QN_TALLY(r8)});
    const struct qn_draw_state state =
        qn_rig_rectangle(rig, (struct qn_rectangle){0, 0, 4, 4}, 0, 1, (struct qn_rig_shaders){0});
    qn_rig_draw(rig, &state, QN_RIG_STRIP);
    qn_rig_render(rig);
    qn_observe(rig, "lanes for one tile", "%u", rig->scratch[0]);
}

/* Word 0 of the scratch page is the lock. A lane frees it in the round in which it takes it, and
 * gives up after a million rounds, so this ends even if the owner starves. */
static void contended_lock(struct qn_rig *rig)
{
    const struct qn_rig_kernel kernel = {
        "mov r9, #0\n mov r11, #0x100000\n top: mov r6, #1\n mov r7, #0\n mov r8, #0\n"
        "atom f0, u8:u9, r8, r6..r7.rel op=cmpxchg\n atomres r10, f0 wait=1\n wait wait=1\n"
        "pcmp r10, #0 cc=ieq p=1\n if p=1\n mov r0, #1\n mov r9, r11\n mov r7, #0\n mov r8, #0\n"
        "atom _, u8:u9, r8, r7.rel op=and\n pop\n"
        "iadd r9, r9, #1\n pcmp r9, r11 cc=ult p=0\n while p=0\n jmp_any top\n pop n=2",
        .threads = 512};
    const union qn_rig_value *results = qn_rig_compute(rig, &kernel);
    uint32_t served = 0;
    for (unsigned i = 0; i < kernel.threads; i++)
        served += results[i].u[0];
    qn_observe(rig, "threads that got the lock, of 512", "%u", served);
}

const struct qn_experiment qn_control_experiments[] = {
    {"partial-break", "partial-break", partial_break, NULL},
    {"masked-call", "masked-call", masked_call, "no compute shader is known to have made a call"},
    {"masked-release", "masked-release", masked_release, NULL},
    {"any-lane-wait", "wait-in-some-lanes", wait_in_some_lanes,
     "a wait that is missing has hung the GPU"},
    {"lock-progress", "contended-lock", contended_lock,
     "a loop that retries a lock has hung the GPU"},
    {"code-reuse", "code-in-old-places", code_in_old_places, NULL},
    {"launch-defaults", "unset-uniforms", unset_uniforms, NULL},
    {"launch-defaults", "partial-workgroup", partial_workgroup, NULL},
    {"launch-defaults", "end-of-tile-lanes", end_of_tile_lanes,
     "no end-of-tile program has used an atomic"},
    {0},
};
