/* A kernel's sync objects. */
#include <pthread.h>

#include "client.h"

#define FOR_SUBMIT DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT

static int wait_for(const struct client *client, uint32_t syncobj, uint64_t point, uint32_t flags,
                    int64_t deadline_ns)
{
    return ASK(client, SYNCOBJ_TIMELINE_WAIT, drm_syncobj_timeline_wait,
               .handles = (uintptr_t)&syncobj, .points = (uintptr_t)&point, .count_handles = 1,
               .timeout_nsec = deadline_ns, .flags = flags);
}

static int signal_point(const struct client *client, uint32_t syncobj, uint64_t point)
{
    return ASK(client, SYNCOBJ_TIMELINE_SIGNAL, drm_syncobj_timeline_array, (uintptr_t)&syncobj,
               (uintptr_t)&point, 1, 0);
}

static void a_binary_object_is_signalled_and_reset(void **state)
{
    const struct client *client = *state;
    uint32_t syncobj = create_syncobj(client, DRM_SYNCOBJ_CREATE_SIGNALED);
    assert_int_equal(wait_for(client, syncobj, 0, 0, 0), 0);

    assert_int_equal(ASK(client, SYNCOBJ_RESET, drm_syncobj_array, (uintptr_t)&syncobj, 1, 0), 0);
    assert_int_equal(wait_for(client, syncobj, 0, 0, 0), -EINVAL);
    assert_int_equal(wait_for(client, syncobj, 0, FOR_SUBMIT, 0), -ETIME);

    assert_int_equal(ASK(client, SYNCOBJ_SIGNAL, drm_syncobj_array, (uintptr_t)&syncobj, 1, 0), 0);
    assert_int_equal(wait_for(client, syncobj, 0, 0, 0), 0);

    assert_int_equal(ASK(client, SYNCOBJ_DESTROY, drm_syncobj_destroy, syncobj, 0), 0);
    assert_int_equal(wait_for(client, syncobj, 0, 0, 0), -ENOENT);
}

static void a_wait_takes_any_or_all(void **state)
{
    const struct client *client = *state;
    uint32_t syncobjs[] = {create_syncobj(client, 0),
                           create_syncobj(client, DRM_SYNCOBJ_CREATE_SIGNALED)};
    struct drm_syncobj_wait wait = {
        .handles = (uintptr_t)syncobjs, .count_handles = 2, .flags = FOR_SUBMIT};
    assert_int_equal(ask(client, DRM_IOCTL_SYNCOBJ_WAIT, &wait), 0);
    assert_int_equal(wait.first_signaled, 1);

    wait.flags |= DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL;
    assert_int_equal(ask(client, DRM_IOCTL_SYNCOBJ_WAIT, &wait), -ETIME);
}

static void a_timeline_point_covers_those_below_it(void **state)
{
    const struct client *client = *state;
    uint32_t syncobj = create_syncobj(client, 0);
    uint64_t reached = 0;
    for (uint64_t point = 10; point <= 50; point += 10)
        assert_int_equal(signal_point(client, syncobj, point), 0);

    assert_int_equal(wait_for(client, syncobj, 3, 0, 0), 0);
    assert_int_equal(wait_for(client, syncobj, 50, 0, 0), 0);
    assert_int_equal(wait_for(client, syncobj, 51, FOR_SUBMIT, 0), -ETIME);
    assert_int_equal(ASK(client, SYNCOBJ_QUERY, drm_syncobj_timeline_array, (uintptr_t)&syncobj,
                         (uintptr_t)&reached, 1, 0),
                     0);
    assert_int_equal(reached, 50);
}

static void *signal_first_object(void *client)
{
    signal_point(client, 1, 5);
    return NULL;
}

static void another_thread_ends_a_wait(void **state)
{
    pthread_t thread;
    assert_int_equal(create_syncobj(*state, 0), 1);
    assert_int_equal(pthread_create(&thread, NULL, signal_first_object, *state), 0);
    assert_int_equal(wait_for(*state, 1, 5, FOR_SUBMIT, INT64_MAX), 0);
    pthread_join(thread, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_binary_object_is_signalled_and_reset),
        TEST(a_wait_takes_any_or_all),
        TEST(a_timeline_point_covers_those_below_it),
        TEST(another_thread_ends_a_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
