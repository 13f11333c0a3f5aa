/* Stores and loads of a whole SIMD group, in seeded patterns, against a lane at a time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine.h"

#define MEMORY_WORDS 256
#define MAX_WORDS 4
#define ROUNDS 60
#define UNWRITTEN 165

enum {
    PLAN_BUFFER,
    RESULT_BUFFER,
    MEMORY_BUFFER
};

/* What each lane does: it stores its data at one word, and then loads from another. */
struct plan {
    uint32_t store_at[QN_LANES], load_at[QN_LANES], idle[QN_LANES];
    uint32_t data[QN_LANES][MAX_WORDS];
};

static const char program[] =
    "getsr r0 sr=global_x\n wait wait=1\n"
    "ld r1, u0:u1, r0 fmt=i32 step=4\n ld r2, u0:u1, r0 fmt=i32 step=4 offset=128\n"
    "ld r3, u0:u1, r0 fmt=i32 step=4 offset=256\n ld r4, u0:u1, r0 fmt=i32x4 step=16 offset=384\n"
    "wait wait=1\n pcmp r3, #0 cc=ieq p=0\n if p=0\n"
    "%s fmt=%s step=4\n %s fmt=%s step=4\n wait wait=1\n"
    "st u2:u3, r0, r8 fmt=%s step=16\n pop\n stop";

/* In a row, all the same, near each other, or anywhere; often up to the memory's very end. */
static void choose_places(uint32_t at[QN_LANES], unsigned words, unsigned *seed)
{
    const unsigned last = MEMORY_WORDS - words, pattern = rand_r(seed) % 4;
    const unsigned first =
        rand_r(seed) % 4 ? rand_r(seed) % (last - QN_LANES) : last + 1 - QN_LANES;
    for (unsigned lane = 0; lane < QN_LANES; lane++) {
        const unsigned places[] = {first + lane, first, first + rand_r(seed) % 17,
                                   rand_r(seed) % (last + 1)};
        at[lane] = places[pattern];
    }
}

static void make_plan(struct plan *plan, unsigned words, unsigned *seed)
{
    const unsigned idle_eighths = rand_r(seed) % 2 ? 0 : rand_r(seed) % 8;
    choose_places(plan->store_at, words, seed);
    choose_places(plan->load_at, words, seed);
    if (rand_r(seed) % 2)
        memcpy(plan->load_at, plan->store_at, sizeof(plan->load_at));
    for (unsigned lane = 0; lane < QN_LANES; lane++) {
        plan->idle[lane] = (unsigned)rand_r(seed) % 8 < idle_eighths;
        if (plan->idle[lane])
            plan->store_at[lane] = plan->load_at[lane] = UINT16_MAX;
        for (unsigned i = 0; i < MAX_WORDS; i++)
            plan->data[lane][i] = rand_r(seed);
    }
}

/* Where lanes race, the lowest wins. */
static void follow_plan(const struct plan *plan, unsigned words, uint32_t memory[MEMORY_WORDS],
                        uint32_t results[QN_LANES][MAX_WORDS])
{
    memset(memory, UNWRITTEN, MEMORY_WORDS * sizeof(*memory));
    for (unsigned lane = QN_LANES; lane-- > 0;) {
        if (!plan->idle[lane])
            memcpy(&memory[plan->store_at[lane]], plan->data[lane], words * sizeof(*memory));
    }
    for (unsigned lane = 0; lane < QN_LANES; lane++) {
        if (!plan->idle[lane])
            memcpy(results[lane], &memory[plan->load_at[lane]], words * sizeof(*memory));
    }
}

/* A way to store r4 at word r1, and to load r8 from word r2. */
struct route {
    const char *store, *load;
    bool shared;
};

static void check_round(struct machine *machine, const struct route *route, unsigned words,
                        unsigned *seed)
{
    static const char *const formats[] = {NULL, "i32", "i32x2", "i32x3", "i32x4"};
    uint32_t memory[MEMORY_WORDS], results[QN_LANES][MAX_WORDS] = {0};
    struct plan plan;
    make_plan(&plan, words, seed);
    follow_plan(&plan, words, memory, results);

    char text[sizeof(program) + 256];
    snprintf(text, sizeof(text), program, route->store, formats[words], route->load, formats[words],
             formats[words]);
    machine_reset(machine);
    machine->shared_B = sizeof(memory);
    memcpy(machine->buffers[PLAN_BUFFER], &plan, sizeof(plan));
    memset(machine->buffers[MEMORY_BUFFER], UNWRITTEN, sizeof(memory));
    machine_compute(machine, text, QN_LANES);
    machine_expect_rule(machine, NULL);
    assert_memory_equal(machine->buffers[RESULT_BUFFER], results, sizeof(results));
    if (!route->shared)
        assert_memory_equal(machine->buffers[MEMORY_BUFFER], memory, sizeof(memory));
}

static void check_space(struct machine *machine, struct route route)
{
    unsigned seed = 1;
    for (unsigned words = 1; words <= MAX_WORDS; words++) {
        for (unsigned round = 0; round < ROUNDS; round++)
            check_round(machine, &route, words, &seed);
    }
}

static void test_device_memory(void **state)
{
    check_space(*state, (struct route){"st u4:u5, r1, r4", "ld r8, u4:u5, r2", false});
}

static void test_threadgroup_memory(void **state)
{
    check_space(*state, (struct route){"tgst u40l, r1l, r4.rel", "tgld r8, u40l, r2l", true});
}

static void test_a_pointer_in_each_lane(void **state)
{
    check_space(
        *state,
        (struct route){"imad r12, r1, #4, u4\n mov r13, u5\n mov r14, #0\n st r12:r13, r14, r4",
                       "imad r12, r2, #4, u4\n ld r8, r12:r13, r14", false});
}

/* Only the last lane's pointer lies outside the buffer: first above it, and then below. */
static void test_one_stray_pointer_is_reported(void **state)
{
    static const int32_t cases[][2] = {{4 * (MACHINE_BUFFER_WORDS - 31), 4}, {4 * 30, -4}};
    struct machine *machine = *state;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        machine_reset(machine);
        uint64_t first = machine_buffer_address(MEMORY_BUFFER) + cases[i][0];
        memcpy(&machine->uniforms[32], &first, sizeof(first));
        machine->uniforms[34] = cases[i][1];
        machine_compute(machine,
                        "getsr r0 sr=global_x\n wait wait=1\n imad r2, r0, u34, u32\n mov r3, u33\n"
                        "mov r4, #0\n st r2:r3, r4, r0 fmt=i32 step=4\n stop",
                        QN_LANES);
        machine_expect_rule(machine, "unmapped-address");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_device_memory),
        cmocka_unit_test(test_a_pointer_in_each_lane),
        cmocka_unit_test(test_one_stray_pointer_is_reported),
        cmocka_unit_test(test_threadgroup_memory),
    };
    return machine_run_tests(tests, QN_ARRAY_SIZE(tests));
}
