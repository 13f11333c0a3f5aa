/* The shim acts as the public M4 kernel does, and the driver's device layer is right under it. */
#include "driver/device/private.h"
#include "scene.h"

#define MIB (UINT64_C(1) << 20)

static struct client *client;

/* The test links with a clock of its own. An unbind that must wait first reads it for its start, so
 * this is where the test's thread can act in the middle of one. */
static enum {
    FAIL_THE_TEST,
    RESUME_THE_GPU,
    LET_36_SECONDS_PASS
} on_drain;
static unsigned drains_seen;

uint64_t __real_qn_host_now_ns(struct qn_host *host);
uint64_t __wrap_qn_host_now_ns(struct qn_host *host);
uint64_t __wrap_qn_host_now_ns(struct qn_host *host)
{
    const uint64_t now_ns = __real_qn_host_now_ns(host);
    if (host->drains == drains_seen)
        return now_ns;
    drains_seen = host->drains;
    if (on_drain == FAIL_THE_TEST)
        abort();
    if (on_drain == LET_36_SECONDS_PASS)
        return now_ns - UINT64_C(36000000000);
    qn_machine_configure(host->machine, &(struct qn_machine_settings){0});
    return now_ns;
}

/* The driver's requests pass through here. */
static int (*real_ioctl)(struct qn_kernel *kernel, unsigned long request, void *argument);
static unsigned unbind_requests, queues_made;

static int count_request(struct qn_kernel *kernel, unsigned long request, void *argument)
{
    const struct drm_asahi_vm_bind *bind = argument;
    queues_made += request == DRM_IOCTL_ASAHI_QUEUE_CREATE;
    if (request == DRM_IOCTL_ASAHI_VM_BIND &&
        ((const struct drm_asahi_gem_bind_op *)(uintptr_t)bind->userptr)->flags ==
            DRM_ASAHI_BIND_UNBIND) {
        unbind_requests++;
        assert_int_equal(pthread_mutex_trylock(&client->device->shared_lock), 0);
        assert_int_equal(pthread_mutex_trylock(&client->device->lock), 0);
        pthread_mutex_unlock(&client->device->lock);
        pthread_mutex_unlock(&client->device->shared_lock);
    }
    return real_ioctl(kernel, request, argument);
}

static int open_public(void **state)
{
    drains_seen = unbind_requests = queues_made = 0;
    on_drain = FAIL_THE_TEST;
    *state = client = open_with_limits((struct qn_core_platform){0});
    client->shim->acts_as_public = true;
    qn_device_quiet(client->device); /* Reads of unbound addresses are how the tests look. */
    real_ioctl = client->kernel->ioctl;
    client->kernel->ioctl = count_request;
    return 0;
}

static struct qn_fence *keep_the_gpu_busy(void)
{
    configure(client, (struct qn_machine_settings){.paused = true});
    return start_copy(client, client->jobs, BUFFER_ADDRESS, BUFFER_ADDRESS, NULL);
}

static void let_it_finish(struct qn_fence *work)
{
    configure(client, (struct qn_machine_settings){0});
    assert_true(succeeds(work));
}

/* A shareable BO is never cached, so its last reference releases it. */
static struct qn_bo *create_uncached(uint64_t size_B)
{
    struct qn_bo *bo = qn_bo_create(client->device, size_B, QN_WINDOW_GENERAL, QN_BO_SHAREABLE);
    *(uint32_t *)bo->map = 7;
    return bo;
}

static uint64_t create_and_release(uint64_t size_B)
{
    struct qn_bo *bo = create_uncached(size_B);
    const uint64_t address = bo->address;
    qn_bo_unref(bo);
    return address;
}

static struct qn_fence *start_fault(struct qn_queue *queue)
{
    const struct drm_asahi_cmd_compute nonsense = {.cdm_ctrl_stream_base = BUFFER_ADDRESS,
                                                   .cdm_ctrl_stream_end = BUFFER_ADDRESS + 4};
    client->words[0] = UINT32_MAX;
    return qn_queue_submit(queue, &(struct qn_command){.compute = &nonsense}, 1, NULL, 0);
}

/* ---- The shim ---- */

static void removing_or_replacing_a_binding_waits_for_all_work(void **state)
{
    const uint64_t spare = BUFFER_ADDRESS + BUFFER_B;
    const struct {
        uint32_t flags, buffer;
        bool waits;
    } steps[] = {{READ_WRITE, client->buffer, false},
                 {READ_WRITE, client->buffer, true},
                 {DRM_ASAHI_BIND_UNBIND, 0, true},
                 {DRM_ASAHI_BIND_UNBIND, 0, true}};

    (void)state;
    on_drain = RESUME_THE_GPU;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(steps); i++) {
        struct qn_fence *work = keep_the_gpu_busy();
        assert_int_equal(bind_range(client, steps[i].flags, steps[i].buffer, 0, PAGE_B, spare), 0);
        assert_int_equal(qn_fence_wait(work, 0), steps[i].waits);
        let_it_finish(work);
    }
}

static void unbinding_timestamps_waits_too(void **state)
{
    struct drm_asahi_gem_bind_object bind = {
        .flags = DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS, .handle = client->buffer, .range = PAGE_B};
    (void)state;
    struct qn_fence *work = keep_the_gpu_busy();
    assert_int_equal(ask(client, DRM_IOCTL_ASAHI_GEM_BIND_OBJECT, &bind), 0);
    on_drain = RESUME_THE_GPU;
    assert_int_equal(ASK(client, ASAHI_GEM_BIND_OBJECT, drm_asahi_gem_bind_object,
                         .op = DRM_ASAHI_BIND_OBJECT_OP_UNBIND,
                         .object_handle = bind.object_handle),
                     0);
    assert_true(qn_fence_wait(work, 0));
    let_it_finish(work);
}

static void a_failed_queue_stays_dead(void **state)
{
    const struct drm_asahi_sync done = {.handle = create_syncobj(client, 0)};
    const struct compute nonsense = {
        {DRM_ASAHI_CMD_COMPUTE, sizeof(nonsense.body), 0, 0},
        {.cdm_ctrl_stream_base = BUFFER_ADDRESS, .cdm_ctrl_stream_end = BUFFER_ADDRESS + 4}};

    (void)state;
    client->words[0] = UINT32_MAX;
    for (unsigned i = 0; i < 3; i++) {
        assert_int_equal(ASK(client, ASAHI_SUBMIT, drm_asahi_submit, (uintptr_t)&done,
                             (uintptr_t)&nonsense, 0, client->queue, 0, 1, sizeof(nonsense), 0),
                         i == 0 ? 0 : -ECANCELED);
        assert_int_equal(ASK(client, SYNCOBJ_WAIT, drm_syncobj_wait, (uintptr_t)&done.handle,
                             INT64_MAX, .count_handles = 1),
                         0);
    }
}

/* ---- The driver ---- */

static void releases_wait_for_an_idle_gpu_and_go_in_one_request(void **state)
{
    uint64_t addresses[100];

    (void)state;
    struct qn_fence *work = keep_the_gpu_busy();
    for (unsigned i = 0; i < QN_ARRAY_SIZE(addresses); i++) {
        addresses[i] = create_and_release(PAGE_B);
        for (unsigned earlier = 0; earlier < i; earlier++)
            assert_int_not_equal(addresses[i], addresses[earlier]);
        qn_device_tidy(client->device);
    }
    qn_addresses_release(
        client->device, qn_addresses_reserve(client->device, PAGE_B, QN_WINDOW_USC), QN_WINDOW_USC);
    assert_int_equal(unbind_requests, 0);

    let_it_finish(work);
    assert_int_equal(unbind_requests, 1);
    assert_int_equal(gpu_read(client, addresses[50]), 0);
    assert_int_equal(create_and_release(PAGE_B), addresses[0]);
}

static void a_timestamp_buffer_is_unbound_once_the_gpu_is_idle(void **state)
{
    struct qn_bo *bo = qn_bo_create(client->device, PAGE_B, QN_WINDOW_GENERAL, 0);
    const uint32_t handle = qn_bo_bind_timestamps(bo);

    (void)state;
    struct qn_fence *work = keep_the_gpu_busy();
    qn_device_unbind_timestamps(client->device, handle);
    qn_bo_unref(bo);
    let_it_finish(work);
    assert_int_equal(ASK(client, ASAHI_GEM_BIND_OBJECT, drm_asahi_gem_bind_object,
                         .op = DRM_ASAHI_BIND_OBJECT_OP_UNBIND, .object_handle = handle),
                     -ENOENT);
}

static void a_gpu_that_is_never_idle_holds_back_only_so_much(void **state)
{
    (void)state;
    on_drain = RESUME_THE_GPU;
    for (unsigned i = 0; i < 100; i++) {
        qn_fence_unref(keep_the_gpu_busy());
        create_and_release(8 * MIB);
        assert_true(client->device->unbinds.ranges_B < 80 * MIB);
    }
    assert_in_range(client->shim->drains, 1, 100 / 8);
    configure(client, (struct qn_machine_settings){0});
}

static void a_full_window_waits_for_its_released_addresses(void **state)
{
    struct qn_range *all[64];
    unsigned count = 0;

    (void)state;
    for (uint64_t size_B = UINT64_C(1) << 32; size_B >= PAGE_B; size_B /= 2) {
        while ((all[count] = qn_addresses_reserve(client->device, size_B, QN_WINDOW_CONTEXT)))
            count++;
    }
    const struct qn_range last = *all[--count];
    struct qn_fence *work = keep_the_gpu_busy();
    qn_addresses_release(client->device, all[count], QN_WINDOW_CONTEXT);
    on_drain = RESUME_THE_GPU;
    all[count] = qn_addresses_reserve(client->device, last.size_B, QN_WINDOW_CONTEXT);
    assert_int_equal(all[count++]->address, last.address);
    let_it_finish(work);
    while (count)
        qn_addresses_release(client->device, all[--count], QN_WINDOW_CONTEXT);
}

static void addresses_whose_unbind_failed_are_not_used_again(void **state)
{
    (void)state;
    struct qn_fence *work = keep_the_gpu_busy();
    const uint64_t address = create_and_release(100 * MIB);
    on_drain = LET_36_SECONDS_PASS;
    struct qn_bo *first = create_uncached(PAGE_B), *second = create_uncached(100 * MIB);
    assert_int_equal(unbind_requests, 1);
    assert_true(first->address != address && second->address != address);

    let_it_finish(work);
    assert_int_equal(unbind_requests, 2);
    assert_int_equal(gpu_read(client, address), 0);
    assert_int_equal(gpu_read(client, second->address), 7);
    qn_bo_unref(first);
    qn_bo_unref(second);
}

static void work_goes_on_in_a_new_queue_after_a_failure(void **state)
{
    (void)state;
    for (uint32_t round = 1; round <= 3; round++) {
        assert_false(succeeds(start_fault(client->jobs)));
        client->words[1] = round;
        assert_int_equal(gpu_read(client, BUFFER_ADDRESS + 4), round);
        assert_int_equal(gpu_read(client, BUFFER_ADDRESS + 4), round);
        assert_int_equal(queues_made, round);
    }
}

#define PUBLIC_TEST(name) cmocka_unit_test_setup_teardown(name, open_public, close_client)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PUBLIC_TEST(removing_or_replacing_a_binding_waits_for_all_work),
        PUBLIC_TEST(unbinding_timestamps_waits_too),
        PUBLIC_TEST(a_failed_queue_stays_dead),
        PUBLIC_TEST(releases_wait_for_an_idle_gpu_and_go_in_one_request),
        PUBLIC_TEST(a_timestamp_buffer_is_unbound_once_the_gpu_is_idle),
        PUBLIC_TEST(a_gpu_that_is_never_idle_holds_back_only_so_much),
        PUBLIC_TEST(a_full_window_waits_for_its_released_addresses),
        PUBLIC_TEST(addresses_whose_unbind_failed_are_not_used_again),
        PUBLIC_TEST(work_goes_on_in_a_new_queue_after_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
