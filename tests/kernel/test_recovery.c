/* One client misbehaves while another draws, under each outcome that silicon might give. */
#include <sched.h>

#include "kernel/core/private.h"
#include "scene.h"

#define ROUNDS 100

struct pair {
    struct client *guilty, *innocent;
    struct scene scene; /* the innocent's */
};

static int open_pair(void **state)
{
    static struct pair pair;
    pair.guilty = open_with_limits((struct qn_core_platform){0});
    qn_device_quiet(pair.guilty->device);
    pair.innocent = client_open(pair.guilty->shim);
    pair.scene = scene_create(pair.innocent, 4);
    *state = &pair;
    return 0;
}

static int close_pair(void **state)
{
    struct pair *pair = *state;
    qn_bo_unref(pair->scene.depth);
    client_close(pair->guilty);
    client_close(pair->innocent);
    return 0;
}

/* A render or a compute command whose stream is nonsense. */
static struct qn_fence *start_fault(struct pair *pair, bool render)
{
    const struct drm_asahi_cmd_compute bad_compute = {.cdm_ctrl_stream_base = BUFFER_ADDRESS,
                                                      .cdm_ctrl_stream_end = BUFFER_ADDRESS + 4};
    const struct qn_command command = {.render = render ? &plausible_render.body : NULL,
                                       .compute = render ? NULL : &bad_compute};

    pair->guilty->words[0] = UINT32_MAX;
    return qn_queue_submit(pair->guilty->jobs, &command, 1, NULL, 0);
}

static struct qn_fence *start_drawing(struct pair *pair)
{
    memset(pair->scene.depth->map, 0, PAGE_B);
    return scene_start(&pair->scene, pair->innocent->jobs);
}

static bool has_picture(const struct pair *pair)
{
    return *(const float *)pair->scene.depth->map == 1;
}

static void other_work_survives_faults_and_hangs(void **state)
{
    struct pair *pair = *state;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct qn_fence *fault = start_fault(pair, round % 2), *drawing = start_drawing(pair);
        expect_failure(fault, "");
        assert_true(succeeds(drawing) && has_picture(pair));
    }
    for (unsigned round = 0; round < ROUNDS; round++) {
        configure(pair->guilty, (struct qn_machine_settings){.hang_next_job = true});
        expect_failure(
            start_copy(pair->guilty, pair->guilty->jobs, BUFFER_ADDRESS, BUFFER_ADDRESS, NULL),
            "timeout");
        assert_true(succeeds(start_drawing(pair)) && has_picture(pair));
    }
    assert_int_equal(gpu_read(pair->guilty, BUFFER_ADDRESS), UINT32_MAX);
}

/* Whichever the firmware takes first, a fence must tell the truth about its work. */
static void aborted_work_says_so(void **state)
{
    struct pair *pair = *state;
    unsigned aborted = 0;

    for (unsigned round = 0; round < 10; round++) {
        struct qn_machine_settings settings = {QN_MACHINE_OTHERS_ABORTED, .paused = true};
        configure(pair->guilty, settings);
        struct qn_fence *fault = start_fault(pair, round % 2), *drawing = start_drawing(pair);
        settings.paused = false;
        configure(pair->guilty, settings);

        assert_true(qn_fence_wait(fault, QN_WAIT_FOREVER));
        assert_int_not_equal(qn_fence_status(fault), -ECANCELED);
        expect_failure(fault, "");
        assert_true(qn_fence_wait(drawing, QN_WAIT_FOREVER));
        assert_int_equal(qn_fence_status(drawing) == -ECANCELED, !has_picture(pair));
        if (has_picture(pair)) {
            assert_true(succeeds(drawing));
        } else {
            expect_failure(drawing, "aborted");
            aborted++;
        }
        assert_true(succeeds(start_drawing(pair)) && has_picture(pair));
    }
    assert_true(aborted > 0);
}

/* This is how the module runs on silicon, where nobody has seen work go on in a failed job's pool.
 */
static void with_one_command_in_flight_work_after_a_failure_starts_afresh(void **state)
{
    struct pair pair = {.guilty = open_with_limits((struct qn_core_platform){.max_in_flight = 1})};
    struct client *client = pair.guilty;
    const struct qn_core_context *context = &client->shim->core->contexts[0];

    (void)state;
    qn_device_quiet(client->device);
    configure(client, (struct qn_machine_settings){.paused = true});
    struct qn_fence *fault = start_fault(&pair, false);
    struct qn_fence *next = start_copy(client, client->jobs, BUFFER_ADDRESS, BUFFER_ADDRESS, NULL);
    assert_int_equal(context->generation, 1);
    configure(client, (struct qn_machine_settings){0});
    expect_failure(fault, "");
    assert_true(succeeds(next));
    assert_int_equal(context->generation, 2);
    client_close(client);
}

static void a_client_may_vanish_with_work_queued(void **state)
{
    struct pair *pair = *state;
    for (unsigned round = 0; round < 10; round++) {
        struct client *doomed = client_open(pair->guilty->shim);
        qn_device_quiet(doomed->device); /* its jobs outlive their memory */
        struct drm_asahi_cmd_compute copy =
            encode_dispatch(doomed, &doomed->copy_code, BUFFER_ADDRESS, BUFFER_ADDRESS + 4);
        struct compute command = {{DRM_ASAHI_CMD_COMPUTE, sizeof(copy), 0, 0}, copy};

        configure(doomed, (struct qn_machine_settings){.paused = true});
        for (unsigned i = 0; i < 100; i++) {
            assert_int_equal(ASK(doomed, ASAHI_SUBMIT, drm_asahi_submit,
                                 .cmdbuf = (uintptr_t)&command, .queue_id = doomed->queue,
                                 .cmdbuf_size = sizeof(command)),
                             0);
        }
        struct qn_fence *drawing = start_drawing(pair);
        client_close(doomed);
        configure(pair->guilty, (struct qn_machine_settings){0});
        assert_true(succeeds(drawing) && has_picture(pair));
    }
}

/* The GPU may still be writing, so nothing that it could reach may be given to anyone else. */
static void expect_a_dead_device(struct pair *pair, enum qn_machine_recovery recovery)
{
    struct client *innocent = pair->innocent;
    const uint32_t *words = innocent->words;

    assert_true(succeeds(start_drawing(pair)));
    configure(innocent, (struct qn_machine_settings){recovery, .paused = true});
    struct qn_fence *fault = start_fault(pair, false);
    struct qn_fence *later =
        start_copy(pair->guilty, pair->guilty->jobs, BUFFER_ADDRESS, BUFFER_ADDRESS, NULL);
    configure(innocent, (struct qn_machine_settings){.recovery = recovery});
    expect_failure(fault, "");
    expect_failure(later, "device-lost");

    assert_int_equal(ASK(innocent, ASAHI_SUBMIT, drm_asahi_submit, .cmdbuf = (uintptr_t)words,
                         .queue_id = innocent->queue, .cmdbuf_size = 8),
                     -ENODEV);

    struct qn_bo *bo = qn_bo_create(innocent->device, PAGE_B, QN_WINDOW_GENERAL, QN_BO_SHAREABLE);
    volatile uint32_t *kept = bo->map;
    *kept = 5;
    qn_bo_unref(bo);
    assert_int_equal(*kept, 5);
}

static void a_crash_fails_every_fence_and_keeps_the_pages(void **state)
{
    expect_a_dead_device(*state, QN_MACHINE_CRASH);
}

/* The test links with a clock that can be made to leap. */
static _Atomic uint64_t leap_ns, ahead_ns;
uint64_t __real_qn_host_now_ns(struct qn_host *host);
uint64_t __wrap_qn_host_now_ns(struct qn_host *host);
uint64_t __wrap_qn_host_now_ns(struct qn_host *host)
{
    return __real_qn_host_now_ns(host) + (ahead_ns += leap_ns);
}

static void silence_fails_every_fence_and_keeps_the_pages(void **state)
{
    leap_ns = 500000000;
    expect_a_dead_device(*state, QN_MACHINE_NO_RECOVERY);
    leap_ns = 0;
}

/* Returns once the firmware has answered whatever the kernel asked of it meanwhile. */
static void let_time_pass(struct qn_host *shim, uint64_t time_ns)
{
    const struct qn_core_channel *control = &shim->core->control;
    pthread_mutex_lock(&shim->lock);
    ahead_ns += time_ns;
    qn_core_poll(shim->core);
    while (!shim->death && !qn_core_channel_passed(control, control->posted)) {
        pthread_mutex_unlock(&shim->lock);
        sched_yield();
        pthread_mutex_lock(&shim->lock);
    }
    pthread_mutex_unlock(&shim->lock);
}

/* To the kernel, a paused machine is one whose firmware lives while a job goes on and on. */
static void a_job_of_an_hour_ends_the_gpu_for_nobody(void **state)
{
    struct pair *pair = *state;
    configure(pair->guilty, (struct qn_machine_settings){.paused = true});
    struct qn_fence *slow =
        start_copy(pair->guilty, pair->guilty->jobs, BUFFER_ADDRESS, BUFFER_ADDRESS, NULL);
    struct qn_fence *drawing = start_drawing(pair);
    for (unsigned seconds = 0; seconds < 3600; seconds += 6)
        let_time_pass(pair->guilty->shim, UINT64_C(6000000000));
    assert_false(qn_fence_wait(slow, 0));

    configure(pair->guilty, (struct qn_machine_settings){0});
    assert_true(succeeds(slow));
    assert_true(succeeds(drawing) && has_picture(pair));
}

#define PAIR_TEST(name) cmocka_unit_test_setup_teardown(name, open_pair, close_pair)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PAIR_TEST(other_work_survives_faults_and_hangs),
        PAIR_TEST(aborted_work_says_so),
        cmocka_unit_test(with_one_command_in_flight_work_after_a_failure_starts_afresh),
        PAIR_TEST(a_client_may_vanish_with_work_queued),
        PAIR_TEST(a_crash_fails_every_fence_and_keeps_the_pages),
        PAIR_TEST(a_job_of_an_hour_ends_the_gpu_for_nobody),
        PAIR_TEST(silence_fails_every_fence_and_keeps_the_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
