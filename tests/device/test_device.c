/* Devices, buffers, pools and queues, on the shim. */
#include <errno.h>
#include <string.h>

#include "driver/device/kernel.h"
#include "support/test.h"

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_device, close_device)

static int open_device(void **state)
{
    struct qn_reason why;
    *state = qn_device_open("sim", &why);
    if (!*state)
        fail_msg("%s", why.text);
    return 0;
}

static int close_device(void **state)
{
    qn_device_close(*state);
    return 0;
}

/* The shim, claiming to be another chip, with no rate for its timestamps. */
static struct {
    int (*shim_ioctl)(struct qn_kernel *kernel, unsigned long request, void *argument);
    uint32_t generation, variant;
} disguise;

static int disguised_ioctl(struct qn_kernel *kernel, unsigned long request, void *argument)
{
    int result = disguise.shim_ioctl(kernel, request, argument);
    if (request == DRM_IOCTL_ASAHI_GET_PARAMS) {
        struct drm_asahi_params_global *params =
            (void *)(uintptr_t)((struct drm_asahi_get_params *)argument)->pointer;
        params->gpu_generation = disguise.generation;
        params->gpu_variant = disguise.variant;
        params->command_timestamp_frequency_hz = 0;
    }
    return result;
}

static struct qn_device *start_disguised(uint32_t generation, uint32_t variant,
                                         struct qn_reason *why)
{
    struct qn_kernel *kernel = qn_kernel_open_shim(why);
    disguise.shim_ioctl = kernel->ioctl;
    disguise.generation = generation;
    disguise.variant = variant;
    kernel->ioctl = disguised_ioctl;
    return qn_device_start(kernel, why);
}

static void expect_declined(uint32_t generation, uint32_t variant, const char *reason)
{
    struct qn_reason why;
    assert_null(start_disguised(generation, variant, &why));
    assert_string_equal(why.text, reason);
}

static void timestamps_without_a_rate_count_nanoseconds(void **state)
{
    struct qn_reason why;
    struct qn_device *device = start_disguised(16, 'G', &why);
    (void)state;
    assert_int_equal(qn_device_info(device)->params.command_timestamp_frequency_hz, 1000000000);
    qn_device_close(device);
}

static void other_chips_are_declined_with_the_reason(void **state)
{
    assert_string_equal(qn_device_info(*state)->name, "Quince G16G (simulator)");
    expect_declined(13, 'G', "its GPU is a G13G, and Quince drives only the M4's G16G");
    expect_declined(16, 'S', "its GPU is a G16S, and Quince drives only the M4's G16G");
    expect_declined(17, 'G', "its GPU is a G17G, and Quince drives only the M4's G16G");
    expect_declined(17, 'P',
                    "the Apple A18 Pro (G17P) is untried; QUINCE_DEBUG=a18 accepts it anyway");
}

static void buffers_lie_in_their_windows(void **state)
{
    static const uint64_t first_addresses[QN_WINDOW_COUNT] = {
        [QN_WINDOW_GENERAL] = 0x2000000000,
        [QN_WINDOW_USC] = 0x10000800000,
        [QN_WINDOW_CONTEXT] = 0x1004000000,
        [QN_WINDOW_ENTRY] = 0x10000000000,
    };
    for (unsigned window = 0; window < QN_WINDOW_COUNT; window++) {
        struct qn_bo *bo = qn_bo_create(*state, 1, window, 0);
        assert_int_equal(bo->address, first_addresses[window]);
        qn_bo_unref(bo);
    }
    assert_null(qn_bo_create(*state, UINT64_C(5) << 30, QN_WINDOW_USC, 0));
    assert_null(qn_bo_create(*state, UINT64_MAX, QN_WINDOW_GENERAL, 0));
}

static void a_released_buffer_is_reused_for_the_same_access_only(void **state)
{
    struct qn_bo *first = qn_bo_create(*state, 100000, QN_WINDOW_GENERAL, 0);
    uint64_t address = first->address;
    memset(first->map, 0xab, first->size_B);
    qn_bo_unref(first);

    struct qn_bo *read_only = qn_bo_create(*state, 100000, QN_WINDOW_GENERAL, QN_BO_READ_ONLY);
    struct qn_bo *zeroed = qn_bo_create(*state, 100001, QN_WINDOW_GENERAL, QN_BO_ZEROED);
    assert_int_not_equal(read_only->address, address);
    assert_int_equal(zeroed->address, address);
    assert_null(memchr(zeroed->map, 0xab, zeroed->size_B));
    qn_bo_unref(read_only);
    qn_bo_unref(zeroed);
}

static void a_pool_keeps_every_allocation_apart(void **state)
{
    struct qn_pool pool;
    struct qn_span spans[300];
    qn_pool_init(&pool, *state, QN_WINDOW_USC, 0);

    for (size_t i = 0; i < QN_ARRAY_SIZE(spans); i++) {
        spans[i] = qn_pool_alloc(&pool, 1 + i * i, 64);
        assert_int_equal(spans[i].gpu % 64, 0);
        memset(spans[i].cpu, (int)i, 1 + i * i);
    }
    for (size_t i = 0; i < QN_ARRAY_SIZE(spans); i++) {
        assert_int_equal(((uint8_t *)spans[i].cpu)[0], i % 256);
        assert_int_equal(((uint8_t *)spans[i].cpu)[i * i], i % 256);
    }
    qn_pool_release(&pool);
}

static void fences_outlive_their_queue_and_carry_errors(void **state)
{
    qn_device_quiet(*state); /* one job fails on purpose */
    struct qn_bo *bo = qn_bo_create(*state, 8, QN_WINDOW_GENERAL, 0);
    memcpy(bo->map, (uint32_t[]){0x40000000, 0xffffffff}, 8);
    const struct drm_asahi_cmd_compute good = {.cdm_ctrl_stream_base = bo->address,
                                               .cdm_ctrl_stream_end = bo->address + 4};
    const struct drm_asahi_cmd_compute bad = {.cdm_ctrl_stream_base = bo->address + 4,
                                              .cdm_ctrl_stream_end = bo->address + 8};
    const struct qn_command commands[] = {
        {.compute = &good}, {.compute = &good}, {.compute = &bad}};

    struct qn_queue *queue = qn_queue_create(*state), *other = qn_queue_create(*state);
    struct qn_fence *passed = qn_queue_submit(queue, commands, 2, NULL, 0);
    struct qn_fence *failed = qn_queue_submit(other, commands, 3, &passed, 1);
    assert_null(qn_queue_submit(queue, commands, 0, NULL, 0));
    assert_int_equal(errno, EINVAL);
    qn_queue_destroy(other);
    assert_true(qn_fence_wait(passed, 0));
    qn_queue_destroy(queue);

    assert_null(qn_fence_error(passed));
    assert_non_null(qn_fence_error(failed));
    qn_fence_unref(passed);
    qn_fence_unref(failed);
    qn_bo_unref(bo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(other_chips_are_declined_with_the_reason),
        TEST(timestamps_without_a_rate_count_nanoseconds),
        TEST(buffers_lie_in_their_windows),
        TEST(a_released_buffer_is_reused_for_the_same_access_only),
        TEST(a_pool_keeps_every_allocation_apart),
        TEST(fences_outlive_their_queue_and_carry_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
