/* The guards that keep a faulty experiment away from silicon, tried on the simulator. */
#include <stdlib.h>
#include <string.h>

#include "support/test.h"
#include "tools/check/rig.h"

/* Counted in words from the scratch page: 1 GiB, where nothing is mapped. */
#define STRAY_INDEX "0x10000000"

static const char *body;
static bool went_on;

static void run_body(struct qn_rig *rig)
{
    qn_rig_compute(rig, &(struct qn_rig_kernel){body, .threads = 1});
    went_on = true;
}

static void expect_end(const char *code, const char *risk, int end, const char *text)
{
    const struct qn_experiment experiment = {"none", "guarded", run_body, risk};

    body = code;
    went_on = false;

    const struct qn_observations seen = qn_experiment_run(&experiment, QN_CHECK_REFERENCE, -1);

    assert_int_equal(seen.end, end);
    assert_int_equal(went_on, end == QN_EXPERIMENT_FINISHED);
    if (!strstr(seen.text, text))
        fail_msg("no \"%s\" in \"%s\"", text, seen.text);
    free(seen.text);
}

/* Such a job succeeds, on silicon too, so nothing else would show that the experiment is wrong. */
static void an_access_to_unmapped_memory_stops_an_experiment(void **state)
{
    (void)state;
    expect_end("mov r8, #" STRAY_INDEX "\n st u8:u9, r8, r0 fmt=i32 step=4", NULL,
               QN_EXPERIMENT_STOPPED, "a job went astray");
    expect_end("mov r8, #" STRAY_INDEX "\n ld r0, u8:u9, r8 fmt=i32 step=4 slot=6\n wait wait=6",
               "even a risky one", QN_EXPERIMENT_STOPPED, "a job went astray");
    expect_end("mov r8, #1\n st u8:u9, r8, r0 fmt=i32 step=4", NULL, QN_EXPERIMENT_FINISHED, "");
}

static void only_a_risky_experiment_may_use_what_has_not_run(void **state)
{
    static const char unproven[] = "minmax r0, u8, u9 cc=ult int";

    (void)state;
    expect_end(unproven, NULL, QN_EXPERIMENT_STOPPED, "has not run on silicon");
    expect_end(unproven, "two uniforms", QN_EXPERIMENT_FINISHED, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_access_to_unmapped_memory_stops_an_experiment),
        cmocka_unit_test(only_a_risky_experiment_may_use_what_has_not_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
