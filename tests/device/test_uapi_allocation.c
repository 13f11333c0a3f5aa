/* Fails each of Linux's allocations in turn. The guest's kmemleak then finds what was left behind.
 * tests/kernel/test_allocation.c does the same for the shim. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "client.h"
#include "everything.h"

#define FEWEST_FAILURES 40

static int ask_node(void *fd, unsigned long request, void *argument)
{
    return qn_retry_ioctl(*(int *)fd, request, argument);
}

static int open_and_use(const char *node)
{
    int fd = open(node, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    int error = use_everything(ask_node, &fd);
    close(fd);
    return error;
}

/* The count is of this thread's allocations, and reads 0 once the chosen one has failed. */
static bool has_failed_one(int countdown)
{
    char left[16] = "";
    assert_true(pread(countdown, left, sizeof(left) - 1, 0) > 0);
    assert_true(dprintf(countdown, "0") > 0);
    return left[0] == '0';
}

static void a_failed_allocation_is_refused_or_survived(void **state)
{
    const char *node = getenv("QUINCE_TEST_NODE");
    unsigned refusals = 0, nth = 1;

    (void)state;
    if (!node || !getenv("QUINCE_TEST_FAILSLAB"))
        skip();
    int countdown = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
    for (bool failed = true; failed; nth++) {
        assert_true(dprintf(countdown, "%u", nth) > 0);
        int error = open_and_use(node);
        failed = has_failed_one(countdown);
        if (error && (error != -ENOMEM || !failed))
            fail_msg("failing allocation %u gave %d", nth, error);
        refusals += error != 0;
    }
    print_message("%u allocations failed in turn, and %u requests were refused\n", nth - 2,
                  refusals);
    assert_true(refusals >= FEWEST_FAILURES);
    close(countdown);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_allocation_is_refused_or_survived)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
