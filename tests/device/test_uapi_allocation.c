/* Fails each of Linux's allocations in turn. The guest's kmemleak then finds what was left behind.
 * tests/kernel/test_allocation.c does the same for the shim. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "client.h"
#include "everything.h"

#define FEWEST_FAILURES 40

struct attempt {
    int node;
    int countdown; /* of this thread's allocations; it reads 0 once the chosen one has failed */
};

static bool has_failed_one(const struct attempt *attempt)
{
    char first_digit = 0;
    assert_int_equal(pread(attempt->countdown, &first_digit, 1, 0), 1);
    return first_digit == '0';
}

/* Ends the attempt after a failure that was survived: what follows is slow, and nothing new. */
static int ask_node(void *data, unsigned long request, void *argument)
{
    const struct attempt *attempt = data;
    return has_failed_one(attempt) ? -ECANCELED : qn_retry_ioctl(attempt->node, request, argument);
}

static void a_failed_allocation_is_refused_or_survived(void **state)
{
    const char *path = getenv("QUINCE_TEST_NODE");
    unsigned refusals = 0, nth = 1;

    (void)state;
    if (!path || !getenv("QUINCE_TEST_FAILSLAB"))
        skip();
    struct attempt attempt = {.countdown = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC)};
    for (bool failed = true; failed; nth++) {
        assert_true(dprintf(attempt.countdown, "%u", nth) > 0);
        attempt.node = open(path, O_RDWR | O_CLOEXEC);
        int error = attempt.node < 0 ? -errno : use_everything(ask_node, &attempt);
        close(attempt.node);
        failed = has_failed_one(&attempt);
        assert_true(dprintf(attempt.countdown, "0") > 0);

        /* Without memory for an inode, shmem says ENOSPC. */
        bool refused = failed && (error == -ENOMEM || error == -ENOSPC);
        if (error && error != -ECANCELED && !refused)
            fail_msg("failing allocation %u gave %d", nth, error);
        refusals += refused;
    }
    print_message("%u allocations failed in turn, and %u requests were refused\n", nth - 2,
                  refusals);
    assert_true(refusals >= FEWEST_FAILURES);
    close(attempt.countdown);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_allocation_is_refused_or_survived)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
