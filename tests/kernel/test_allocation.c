/* Fails each allocation of the shim and the core in turn, and looks for what is left behind. The
 * test links with the allocators wrapped; only the calling thread's allocations fail and count. */
#include "device/everything.h"
#include "scene.h"

#define MAX_LIVE 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *live[MAX_LIVE];
static unsigned live_count;
static _Thread_local bool watching, is_absorbed;
static _Thread_local long until_failure;

static bool fails(void)
{
    return watching && until_failure-- == 0;
}

static void *remember(void *pointer)
{
    pthread_mutex_lock(&lock);
    if (watching && pointer && live_count < MAX_LIVE)
        live[live_count++] = pointer;
    pthread_mutex_unlock(&lock);
    return pointer;
}

static void forget(const void *pointer)
{
    pthread_mutex_lock(&lock);
    for (unsigned i = live_count; i-- > 0;) {
        if (live[i] == pointer)
            live[i] = live[--live_count];
    }
    pthread_mutex_unlock(&lock);
}

#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size_B)
{
    return fails() ? NULL : remember(__real_malloc(size_B));
}

WRAP(void *, calloc, size_t count, size_t size_B)
{
    return fails() ? NULL : remember(__real_calloc(count, size_B));
}

WRAP(void *, reallocarray, void *old, size_t count, size_t size_B)
{
    if (fails())
        return NULL;
    forget(old);
    return remember(__real_reallocarray(old, count, size_B));
}

/* A piece of physical memory that is not given back leaks its record too. */
WRAP(void, free, void *pointer)
{
    forget(pointer);
    __real_free(pointer);
}

/* A clean cannot fail. If the machine has no memory to remember it, it stops checking. */
WRAP(void, qn_machine_clean, struct qn_machine *machine, uint64_t physical, uint64_t size_B)
{
    const bool had_failed = until_failure < 0;
    __real_qn_machine_clean(machine, physical, size_B);
    is_absorbed |= !had_failed && until_failure < 0;
}

static int ask_shim(void *file, unsigned long request, void *argument)
{
    return qn_shim_3.ioctl(file, request, argument);
}

static void no_failure_leaks(void **state)
{
    long failing = 0;

    (void)state;
    for (bool failed = true; failed; failing++) {
        until_failure = failing;
        is_absorbed = false;
        watching = true;
        struct qn_shim_file *file = qn_shim_3.open();
        int error = -ENOMEM;
        if (file) {
            qn_shim_3.quiet(file);
            error = use_everything(ask_shim, file);
            qn_shim_3.close(file);
        }
        watching = false;

        failed = until_failure < 0;
        if (live_count || error != (failed && !is_absorbed ? -ENOMEM : 0))
            fail_msg("failing allocation %ld gave %d and left %u", failing, error, live_count);
    }
    assert_true(failing > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_failure_leaks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
