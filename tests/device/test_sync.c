/* Timelines, the caller's barriers, and the codes of failed work. */
#include <string.h>

#include "client.h"
#include "driver/device/timeline.h"

static uint64_t value_of(struct qn_timeline *timeline)
{
    uint64_t value;
    assert_int_equal(qn_timeline_query(timeline, &value), 0);
    return value;
}

static void the_cpu_signals_and_waits(void **state)
{
    struct client *client = *state;
    struct qn_timeline *a = qn_timeline_create(client->device, 0);
    struct qn_timeline *b = qn_timeline_create(client->device, 5);
    assert_int_equal(value_of(a), 0);
    assert_int_equal(value_of(b), 5);
    assert_int_equal(qn_timelines_wait((struct qn_point[]){{a, 0}, {b, 4}}, 2, 0, 0), 0);
    assert_int_equal(qn_timelines_wait((struct qn_point[]){{a, 0}, {b, 6}}, 2, QN_WAIT_ANY, 0), 0);

    const struct qn_point points[] = {{a, 1}, {b, UINT64_C(1) << 30}};
    assert_int_equal(qn_timelines_wait(points, 2, QN_WAIT_ANY, 1000), -ETIME);
    assert_int_equal(qn_timeline_signal(points[1]), 0);
    assert_int_equal(qn_timelines_wait(points, 2, QN_WAIT_ANY, 0), 0);
    assert_int_equal(qn_timelines_wait(points, 2, 0, 0), -ETIME);
    assert_int_equal(qn_timelines_wait(points, 2, QN_WAIT_SUBMITTED, 0), -ETIME);
    assert_int_equal(qn_timeline_signal((struct qn_point){a, 3}), 0);
    assert_int_equal(qn_timelines_wait(points, 2, 0, 0), 0);
    assert_int_equal(value_of(a), 3);
    qn_timeline_destroy(a);
    qn_timeline_destroy(b);
}

static void a_timeline_orders_two_queues(void **state)
{
    enum {
        STEPS = 20
    };
    struct client *client = *state;
    struct qn_queue *queues[] = {client->jobs, qn_queue_create(client->device)};
    struct qn_timeline *timeline = qn_timeline_create(client->device, 0);
    client->words[0] = 42;

    /* Each step copies the word that the one before wrote. */
    for (uint64_t step = 0; step < STEPS; step++) {
        const uint64_t from = BUFFER_ADDRESS + step * sizeof(uint32_t);
        const struct drm_asahi_cmd_compute copy =
            encode_dispatch(client, &client->copy_code, from, from + sizeof(uint32_t));
        const struct qn_syncs syncs = {
            .awaited_points = &(struct qn_point){timeline, step},
            .signalled_points = &(struct qn_point){timeline, step + 1},
            .awaited_point_count = 1,
            .signalled_point_count = 1,
        };
        struct qn_fence *fence = qn_queue_submit_synced(
            queues[step % 3 == 0], &(struct qn_command){.compute = &copy}, 1, &syncs);
        assert_non_null(fence);
        qn_fence_unref(fence);
    }
    const struct qn_point end = {timeline, STEPS};
    assert_int_equal(qn_timelines_wait(&end, 1, QN_WAIT_SUBMITTED, 0), 0);
    assert_int_equal(qn_timelines_wait(&end, 1, 0, QN_WAIT_FOREVER), 0);
    assert_int_equal(client->words[STEPS], 42);
    assert_int_equal(value_of(timeline), STEPS);
    qn_timeline_destroy(timeline);
    qn_queue_destroy(queues[1]);
}

static int (*real_ioctl)(struct qn_kernel *kernel, unsigned long request, void *argument);
static struct compute submitted[3];

static int watch_ioctl(struct qn_kernel *kernel, unsigned long request, void *argument)
{
    const struct drm_asahi_submit *submit = argument;
    if (request == DRM_IOCTL_ASAHI_SUBMIT && submit->cmdbuf_size == sizeof(submitted))
        memcpy(submitted, (void *)(uintptr_t)submit->cmdbuf, sizeof(submitted));
    return real_ioctl(kernel, request, argument);
}

static void barriers_are_the_callers_or_else_complete(void **state)
{
    struct client *client = *state;
    qn_device_quiet(client->device); /* It provokes a report. */
    const struct drm_asahi_cmd_compute copy =
        encode_dispatch(client, &client->copy_code, BUFFER_ADDRESS, BUFFER_ADDRESS + 4);
    struct qn_command commands[] = {
        {.compute = &copy},
        {.compute = &copy, .barriers = &(struct qn_barriers){QN_NO_BARRIER, 0}},
        {.compute = &copy},
    };
    real_ioctl = client->kernel->ioctl;
    client->kernel->ioctl = watch_ioctl;
    assert_true(succeeds(qn_queue_submit(client->jobs, commands, 3, NULL, 0)));

    const uint16_t expected[3][2] = {{0, 0}, {0xffff, 0}, {0, 2}};
    for (unsigned i = 0; i < 3; i++) {
        assert_int_equal(submitted[i].header.vdm_barrier, expected[i][0]);
        assert_int_equal(submitted[i].header.cdm_barrier, expected[i][1]);
    }
    commands[1].barriers = &(struct qn_barriers){.computes = 2};
    assert_null(qn_queue_submit(client->jobs, commands, 3, NULL, 0));
    assert_int_equal(errno, EINVAL);
}

static void a_fence_has_a_code(void **state)
{
    struct client *client = *state;
    qn_device_quiet(client->device); /* It provokes a report. */
    const uint32_t terminate = 0x40000000, nonsense = 0xffffffff, words[] = {terminate, nonsense};
    const int expected[] = {0, -EFAULT};
    const struct drm_asahi_cmd_compute command = {.cdm_ctrl_stream_base = BUFFER_ADDRESS,
                                                  .cdm_ctrl_stream_end = BUFFER_ADDRESS + 4};
    for (unsigned i = 0; i < 2; i++) {
        client->words[0] = words[i];
        struct qn_fence *fence =
            qn_queue_submit(client->jobs, &(struct qn_command){.compute = &command}, 1, NULL, 0);
        assert_true(qn_fence_wait(fence, QN_WAIT_FOREVER));
        assert_int_equal(qn_fence_status(fence), expected[i]);
        qn_fence_unref(fence);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_cpu_signals_and_waits),
        TEST(a_timeline_orders_two_queues),
        TEST(barriers_are_the_callers_or_else_complete),
        TEST(a_fence_has_a_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
