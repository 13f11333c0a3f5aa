/* A program's extent, its needs, and the rules that compare those with its launch state.
 * hazards.txt has the other rules. */
#include <stdlib.h>
#include <string.h>

#include "isa/check.h"
#include "support/test.h"

#define POSITION                                                                                   \
    "mov r0, #0\nmov p0, r0\nvary p0 out=0 wait=1\nvary p0 out=1\nvary p0 out=2\nvary p0 out=3\n"

static struct qn_isa_program decode(enum qn_isa_program_kind kind, const char *text)
{
    struct qn_text_error error;
    struct qn_hazard hazard;
    struct qn_isa_program program;
    size_t size_B;
    uint8_t *code = qn_assemble(text, strlen(text), &size_B, &error);
    if (!code)
        fail_msg("line %u: %s", error.line, error.message);
    if (!qn_isa_program_decode(&program, kind, code, size_B, &hazard))
        fail_msg("%s", hazard.message);
    free(code);
    return program;
}

static void ends_at_the_first_stop_that_no_branch_passes(void **state)
{
    (void)state;
    struct qn_isa_program program =
        decode(QN_ISA_PROGRAM_COMPUTE, "wait\njmp_none on\nstop\non: stop\n.bytes ff ff");
    assert_int_equal(program.count, 4);
    assert_int_equal(program.size_B, 20);
    assert_int_equal(program.targets[1], 3);
    assert_false(program.continues);
    qn_isa_program_finish(&program);
}

static void an_entry_and_a_launch_program_continue_elsewhere(void **state)
{
    (void)state;
    struct qn_isa_program entry = decode(QN_ISA_PROGRAM_VERTEX, "jmp_any disp=-4096\nstop");
    assert_true(entry.continues);
    assert_int_equal(entry.continuation_B, -4096);
    assert_int_equal(entry.targets[0], 1);
    qn_isa_program_finish(&entry);

    struct qn_isa_program launch = decode(QN_ISA_PROGRAM_LAUNCH, "alloc\njmp_any disp=65536\nstop");
    assert_true(launch.continues);
    assert_int_equal(launch.continuation_B, 8 + 65536);
    qn_isa_program_finish(&launch);
}

static void finds_what_a_fragment_program_needs(void **state)
{
    (void)state;
    struct qn_isa_program program =
        decode(QN_ISA_PROGRAM_FRAGMENT, "acq ctl=begin\nacq ctl=color\n"
                                        "iter r0 cf=4\nmov p2, r0\nmov p3, r0\n"
                                        "tex r4, p2, #3, #5 mode=2d_implicit sel=rg slot=2\n"
                                        "mov r1, u9 wait=2\ntst r4, r1l word=6\n"
                                        "rel ctl=color\nstop");
    struct qn_isa_program_needs needs;
    struct qn_hazard hazard;
    assert_true(qn_check_program(&program, &needs, &hazard));
    assert_int_equal(needs.coefficients.size, 5);
    assert_int_equal(needs.pub_words.size, 4);
    assert_int_equal(needs.gprs.size, 6);
    assert_int_equal(needs.uniforms.size, 10);
    assert_int_equal(needs.tile_words_written, 1 << 6);
    assert_int_equal(needs.textures, 1 << 3);
    assert_int_equal(needs.samplers, 1 << 5);
    assert_true(needs.uses_quads);
    assert_false(needs.loads_tile || needs.tests_samples || needs.writes_memory);
    qn_isa_program_finish(&program);
}

static void expect_limits(enum qn_isa_program_kind kind, const char *text,
                          struct qn_isa_program_limits limits, const char *expected)
{
    struct qn_isa_program program = decode(kind, text);
    struct qn_isa_program_needs needs;
    struct qn_hazard hazard;
    char report[QN_HAZARD_TEXT_SIZE] = "";
    assert_true(qn_check_program(&program, &needs, &hazard));
    if (!qn_check_limits(&program, &needs, &limits, &hazard))
        qn_hazard_format(&hazard, report);
    assert_string_equal(report, expected);
    qn_isa_program_finish(&program);
}

static void compares_needs_with_the_launch_state(void **state)
{
    (void)state;
    const char *spills = "mov r0, #1\nsave f4, r0.rel\nwait wait=1\nstop";
    expect_limits(QN_ISA_PROGRAM_COMPUTE, spills, (struct qn_isa_program_limits){.frame_B = 20},
                  "");
    expect_limits(QN_ISA_PROGRAM_COMPUTE, spills, (struct qn_isa_program_limits){.frame_B = 19},
                  "frame-range: the program needs 20 frame bytes, but is launched with 19, "
                  "at +0x2: save.10 f4, r0.rel slot=1");
    expect_limits(QN_ISA_PROGRAM_FRAGMENT, "iter r0 cf=2\nstop",
                  (struct qn_isa_program_limits){.coefficients = 2},
                  "coefficient-range: the program needs 3 coefficients, but is launched with 2, "
                  "at +0x0: iter r0 cf=2");

    const char *vertex = POSITION "stop";
    expect_limits(QN_ISA_PROGRAM_VERTEX, vertex,
                  (struct qn_isa_program_limits){.pub_words = 2, .outputs = 4}, "");
    expect_limits(QN_ISA_PROGRAM_VERTEX, vertex, (struct qn_isa_program_limits){.outputs = 4},
                  "publication-range: the program needs 1 publication words, but is launched with "
                  "0, at +0x2: mov.4 p0, r0 slot=1");
    expect_limits(QN_ISA_PROGRAM_VERTEX, POSITION "vary p0 out=5\nstop",
                  (struct qn_isa_program_limits){.pub_words = 2, .outputs = 6},
                  "vertex-output: the pipeline state counts 6 output words, but word 4 is never "
                  "written, at +0x2e: stop");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ends_at_the_first_stop_that_no_branch_passes),
        cmocka_unit_test(an_entry_and_a_launch_program_continue_elsewhere),
        cmocka_unit_test(finds_what_a_fragment_program_needs),
        cmocka_unit_test(compares_needs_with_the_launch_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
