/* Launch programs, workgroups, memory, and the rules that are checked as a program runs. */
#include <stdio.h>
#include <string.h>

#include "machine.h"

#define INDEX "getsr r0 sr=global_x\n wait wait=1\n"
#define STORE_R1 "st u2:u3, r0, r1 fmt=i32 step=4\n stop"

#define ALLOC "77 00 2a 41 00 00 00 00"
#define TARGET "77 01 aa 07 00 00 00 02 80 00"
#define FRAME "f7 00 2a 00 00 00 00 00 00 00"
#define STOP "0e 00 00 00"

static void test_launch_loads_roots_from_a_table(void **state)
{
    struct machine *machine = *state;
    machine->buffers[0][0] = 77;
    machine->buffers[0][2] = (uint32_t)machine_buffer_address(1);
    machine->buffers[0][3] = machine_buffer_address(1) >> 32;
    machine_launch_with(machine, QN_SHADER_COMPUTE,
                        "2c 80 02 00 00 00 00 00  3c a0 02 00 00 00 00 00" /* buffer 0 */
                        "67 00 54 24 02 00 00 00 57 00 00 40 26 00" ALLOC TARGET FRAME
                        "0b 24 09 44  1b 26 09 04  2b 28 09 04  3b 2a 09 04" STOP,
                        INDEX "mov r1, u0\n" STORE_R1);
    machine_expect_rule(machine, NULL);
    assert_int_equal(machine->launch.entry, 0x10000000000 + MACHINE_ENTRY_B);
    machine_dispatch(machine, &(struct qn_compute_grid){{1, 1, 1}, {1, 1, 1}});
    assert_int_equal(machine->buffers[1][0], 77);
}

static void test_each_launch_has_its_own_literals_and_preamble_results(void **state)
{
    struct machine *machine = *state;
    machine->preamble = "mov r0, u40\n imad u200, r0, r0, #1\n stop";
    for (uint32_t value = 3; value < 6; value++) {
        machine->uniforms[40] = value;
        machine_compute(machine, INDEX "mov r1, u200\n" STORE_R1, 1);
        machine_expect_rule(machine, NULL);
        assert_int_equal(machine->buffers[1][0], value * value + 1);
    }
}

/* Each lane works out its row i and first column j, and makes A = i, B = j and C = 1000. */
#define MATRICES                                                                                   \
    INDEX "bfe r10, r0, #1, #0 w=2\n bfe r11, r0, #4, #0 w=1\n imad r10, r11, #4, r10\n"           \
          "bfe r11, r0, #3, #0 w=1\n bfe r12, r0, #0, #0 w=1\n imad r12, r11, #2, r12\n"           \
          "iadd r12, r12, r12\n iadd r13, r12, #1\n i2f r2, r10\n i2f r3, r10\n"                   \
          "i2f r4, r12\n i2f r5, r13\n mov r6, #0x447a0000\n mov r7, #0x447a0000\n"

/* The instruction that was probed on an A18 Pro, and its variants, without their releases. */
static void test_matrix_products_are_those_that_were_probed(void **state)
{
    static const struct {
        const char *bytes;
        float ij, i, j, constant;
    } probes[] = {
        {"cf 02 54 02 00 04 08 09 54 40 24 01", .ij = 8, .constant = 1000},
        {"cf 02 54 02 00 08 08 09 54 40 24 01", .j = 28, .constant = 1000},
        {"cf 02 54 02 00 04 04 09 54 40 24 01", .i = 28, .constant = 1000},
        {"cf 02 54 02 00 08 04 09 54 40 24 01", .constant = 1140},
        {"cf 02 54 02 00 04 08 00 54 40 24 00", .ij = 8},
        {"cf 02 54 02 00 04 08 09 54 40 24 05", .ij = 8, .constant = -1000},
    };
    struct machine *machine = *state;
    for (size_t p = 0; p < QN_ARRAY_SIZE(probes); p++) {
        char text[1024];
        snprintf(text, sizeof(text),
                 MATRICES ".bytes %s\n imad r10, r10, #8, r12\n"
                          "st u2:u3, r10, r2..r3 fmt=i32x2 step=4\n stop",
                 probes[p].bytes);
        machine_compute(machine, text, QN_LANES);
        machine_expect_rule(machine, NULL);
        for (unsigned i = 0; i < 8; i++) {
            for (unsigned j = 0; j < 8; j++)
                assert_int_equal(machine->buffers[1][8 * i + j],
                                 qn_float_bits(probes[p].ij * (float)(i * j) +
                                               probes[p].i * (float)i + probes[p].j * (float)j +
                                               probes[p].constant));
        }
    }
    machine_compute(machine, MATRICES "mma r2..r3, r2..r3, r4..r5\n stop", QN_LANES - 1);
    machine_expect_rule(machine, "partial-matrix");
}

static void test_bad_launches_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {ALLOC FRAME STOP, "launch-incomplete"},
        {TARGET FRAME STOP, "launch-incomplete"},
        {ALLOC TARGET STOP, "launch-incomplete"},
        {"77 00 2a 43 4b 00 00 00" TARGET FRAME STOP, "launch-alloc"},
        {ALLOC TARGET "f7 00 2a 00 00 10 80 00 00 00" STOP, "launch-alloc"},
        {ALLOC "77 01 2a 00 f0 00 00 02 80 00" FRAME STOP, "unmapped-address"},
        {ALLOC TARGET FRAME STOP, "frame-range"},
        /* u0 is the only root, and the preamble that follows the stop writes u1. */
        {"2c 80 02 00 00 00 00 00 0b 04 09 04" ALLOC TARGET FRAME
         "0f 00 54 0e 00 00 00 00 00 00" STOP "2c 01 9f 01 54 02 00 08 00 a8 13 01" STOP,
         "preamble-in-roots"},
    };
    for (unsigned i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        machine_launch_with(*state, QN_SHADER_COMPUTE, cases[i][0],
                            "mov r1, #1\n save f0, r1.rel\n wait wait=1\n stop");
        machine_expect_rule(*state, cases[i][1]);
    }
}

static void test_bad_preambles_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"ld r0, u40:u41, #0 fmt=i32\n wait wait=1\n stop", "unmapped-address"},
        {"mov r0, #1\n save f0, r0.rel\n wait wait=1\n stop", "frame-range"},
        {"jmp_any disp=1000\n stop", "bad-branch"},
    };
    struct machine *machine = *state;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        machine->preamble = cases[i][0];
        machine_launch(machine, QN_SHADER_COMPUTE, "stop");
        machine_expect_rule(machine, cases[i][1]);
        assert_non_null(strstr(machine->report.message, "launch program: preamble: "));
    }
}

static void test_partial_workgroups_number_their_threads(void **state)
{
    struct machine *machine = *state;
    machine_launch(machine, QN_SHADER_COMPUTE,
                   "getsr r0 sr=global_x\n getsr r2 sr=global_y\n getsr r3 sr=global_z\n"
                   "getsr r1l sr=local_index\n getsr r1h sr=local_y\n wait wait=1\n"
                   "imad r2, r3, #7, r2\n imad r0, r2, #9, r0\n" STORE_R1);
    machine_dispatch(machine, &(struct qn_compute_grid){{9, 7, 3}, {6, 5, 2}});
    machine_expect_rule(machine, NULL);
    for (unsigned i = 0; i < 9 * 7 * 3; i++) {
        unsigned x = i % 9, y = i / 9 % 7, z = i / 63, width = x < 6 ? 6 : 3,
                 height = y < 5 ? 5 : 2;
        assert_int_equal(machine->buffers[1][i],
                         (y % 5) << 16 | ((z % 2 * height + y % 5) * width + x % 6));
    }
    assert_int_equal(machine->buffers[1][189], 0);
}

static void test_barriers_in_a_loop_pass_values_round_a_workgroup(void **state)
{
    struct machine *machine = *state;
    machine->shared_B = 512;
    machine_compute(machine,
                    INDEX "mov r1, r0\n mov r2, #0\n iadd r3, r0, #33\n bitop r3, r3, #127 tt=and\n"
                          "loop: tgst u40l, r0l, r1.rel fmt=i32 step=4\n"
                          ".bytes 07 04 54 61 09 00\n"
                          "tgld r1, u40l, r3l fmt=i32 step=4\n wait wait=1\n"
                          ".bytes 07 04 54 61 09 00\n"
                          "iadd r2, r2, #1\n pcmp r2, #3 cc=ult p=0\n while p=0\n jmp_any loop\n"
                          "pop n=2\n" STORE_R1,
                    128);
    machine_expect_rule(machine, NULL);
    for (unsigned i = 0; i < 128; i++)
        assert_int_equal(machine->buffers[1][i], (i + 99) % 128);
}

static void test_private_memory_is_one_frame(void **state)
{
    struct machine *machine = *state;
    machine->frame_B = 32;
    machine_compute(machine,
                    INDEX "bitop r4, r0, #1 tt=and\n mov r5, #9\n save f1, r5.rel\n wait wait=1\n"
                          "mov r5, r0\n pst r4, r5.rel offset=1\n mov r3, #1\n"
                          ".bytes 6f 00 54 06 06 02 49 01 00 00 03 00 ; pld r3, r3\n"
                          "wait wait=6\n mov r1, r3\n" STORE_R1,
                    32);
    machine_expect_rule(machine, NULL);
    for (unsigned i = 0; i < 32; i++)
        assert_int_equal(machine->buffers[1][i], i % 2 ? 9 : i);
}

static void test_lanes_load_from_different_mappings_up_to_their_ends(void **state)
{
    struct machine *machine = *state;
    machine->buffers[2][MACHINE_BUFFER_WORDS - 1] = 5;
    machine->buffers[3][MACHINE_BUFFER_WORDS - 1] = 6;
    machine_compute(machine,
                    INDEX "csel r2, r0, #7, u4, u6 cc=ult int\n mov r3, u5\n"
                          "ld r1, r2:r3, #0 fmt=i32 offset=16380\n wait wait=1\n" STORE_R1,
                    32);
    machine_expect_rule(machine, NULL);
    for (unsigned i = 0; i < 32; i++)
        assert_int_equal(machine->buffers[1][i], i < 7 ? 5 : 6);
}

static void test_run_time_rules(void **state)
{
    static const char *const cases[][2] = {
        {"ld r1, u0:u1, r0 fmt=i32 step=4 offset=16260", "unmapped-address"},
        {"ld r1, u0:u1, r0 fmt=i32 step=4 offset=16256", NULL},
        {"ld r1, u0:u1, r0 fmt=i32x3 step=4 offset=16252", "unmapped-address"},
        {"ld r1, u0:u1, r0 fmt=i32 step=4 offset=-4", "unmapped-address"},
        {"ld r1, u40:u41, #0 fmt=i32", "unmapped-address"},
        {"ld r1, u0:u1, r0 fmt=i32 step=2", "misaligned-access"},
        {"st u0:u1, r0, r0l fmt=i16 step=1", "misaligned-access"},
        {"st u30:u31, r0, r0 fmt=i32 step=4", "read-only-address"},
        {"mov r1, #1\n atom _, u30:u31, r0, r1.rel op=add", "read-only-address"},
        {"tgld r1, u40l, r0l fmt=i32 step=4", NULL},
        {"tgld r1, u40l, r0l fmt=i32x2 step=4", "shared-range"},
        {"tgld r1, u40l, r0l fmt=i32 step=2", "misaligned-access"},
        {"pld r1, r0", "frame-range"},
        {"mov r1, #129\n bfe r1, r0, r1, #0", "shift-amount"},
        {"pcmp r0, #5 cc=ult p=0\n if p=0\n fence ctl=barrier\n pop", "divergent-barrier"},
        {"getsr r1 sr=vertex_id", "wrong-stage"},
    };
    struct machine *machine = *state;
    machine->shared_B = 128;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        char text[256];
        snprintf(text, sizeof(text), INDEX "%s\n wait wait=1\n stop", cases[i][0]);
        assert_int_equal(machine_compute(machine, text, 32), !cases[i][1]);
        machine_expect_rule(machine, cases[i][1]);
    }
}

static void test_a_report_names_the_instruction(void **state)
{
    struct machine *machine = *state;
    machine_compute(machine, INDEX "st u30:u31, r0, r0 fmt=i32 step=4\n stop", 1);
    assert_string_equal(machine->report.message,
                        "address 0x2000078000 is mapped read-only, at +0x6: "
                        "st u30:u31, r0, r0 fmt=i32 step=4");
}

static void test_inactive_lanes_break_no_rule(void **state)
{
    machine_compute(*state,
                    INDEX "pcmp r0, #0 cc=ieq p=0\n imad r2, r0, u1, #0\n bfi r2, r2, #20, #0\n"
                          "if p=0\n ld r1, u0:u1, r2 fmt=i32 step=4\n wait wait=1\n pop\n stop",
                    32);
    machine_expect_rule(*state, NULL);
}

/* Waits cost the host nothing, so this loop uses up the watchdog's count quickly. */
static void test_an_endless_shader_times_out(void **state)
{
    static const char wait[] = "wait\n", end[] = "jmp_any loop\n pop n=2\n stop";
    char text[2048] = "loop:\n", *at = text + strlen(text);
    for (unsigned i = 0; i < 200; i++)
        at = mempcpy(at, wait, strlen(wait));
    memcpy(at, end, sizeof(end));
    machine_compute(*state, text, 32);
    machine_expect_rule(*state, "timeout");
}

/* The loop goes round until word 0 of buffer 0 is r4, and then leaves it r5. */
static void retry(struct machine *machine, const char *operands, uint32_t threads)
{
    char text[8192], *at = text;
    at += sprintf(at, "getsr r0 sr=global_x\n wait wait=1\n mov r9, #0\n loop:\n %s\n", operands);
    for (unsigned i = 0; i < 1000; i++)
        at += sprintf(at, "wait\n");
    sprintf(at, "mov r6, r5\n mov r7, r4\n mov r8, #0\n atom f0, u0:u1, r8, r6..r7.rel op=cmpxchg\n"
                "atomres r9, f0 wait=1\n wait wait=1\n pcmp r9, r4 cc=ieq p=0\n while p=0 inv\n"
                "jmp_any loop\n pop n=2\n stop");
    machine->frame_B = 16;
    machine_compute(machine, text, threads);
}

static void test_a_group_that_waits_for_another_starves_it(void **state)
{
    struct machine *machine = *state;

    /* Each lane adds 1 to what it last saw. It fails only if another succeeds. */
    retry(machine, "mov r4, r9\n iadd r5, r9, #1", 64);
    machine_expect_rule(machine, NULL);
    assert_int_equal(machine->buffers[0][0], 64);

    /* Thread n waits for the word to be 63 - n, so the second SIMD group must go first. */
    machine_reset(machine);
    retry(machine, "bitop r4, r0, #63 tt=xor\n iadd r5, r4, #1", 64);
    machine_expect_rule(machine, "retry-loop");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_launch_loads_roots_from_a_table),
        cmocka_unit_test(test_each_launch_has_its_own_literals_and_preamble_results),
        cmocka_unit_test(test_matrix_products_are_those_that_were_probed),
        cmocka_unit_test(test_bad_launches_are_refused),
        cmocka_unit_test(test_bad_preambles_are_refused),
        cmocka_unit_test(test_partial_workgroups_number_their_threads),
        cmocka_unit_test(test_barriers_in_a_loop_pass_values_round_a_workgroup),
        cmocka_unit_test(test_private_memory_is_one_frame),
        cmocka_unit_test(test_a_group_that_waits_for_another_starves_it),
        cmocka_unit_test(test_lanes_load_from_different_mappings_up_to_their_ends),
        cmocka_unit_test(test_run_time_rules),
        cmocka_unit_test(test_a_report_names_the_instruction),
        cmocka_unit_test(test_inactive_lanes_break_no_rule),
        cmocka_unit_test(test_an_endless_shader_times_out),
    };
    return machine_run_tests(tests, QN_ARRAY_SIZE(tests));
}
