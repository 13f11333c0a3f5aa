/* The separate steps of making a BO, BOs that share pages, and running short. */
#include <string.h>

#include "client.h"
#include "driver/device/private.h"

static void parts_of_a_bo_are_bound_where_the_caller_says(void **state)
{
    struct client *client = *state;
    qn_device_quiet(client->device); /* It provokes a report. */
    struct qn_bo *bo = qn_bo_allocate(client->device, 3 * PAGE_B, 0);
    assert_null(bo->map);
    assert_int_equal(bo->address, 0);
    uint32_t *words = qn_bo_map(bo);
    for (unsigned page = 0; page < 3; page++)
        words[page * PAGE_B / sizeof(*words)] = 100 + page;
    qn_bo_unmap(bo);

    struct qn_range *range = qn_addresses_reserve(client->device, 6 * PAGE_B, QN_WINDOW_GENERAL);
    const uint64_t base = range->address;
    const struct qn_binding bindings[] = {
        {base, 6 * PAGE_B, bo, .read_only = true, .repeats_page = true},
        {base + 2 * PAGE_B, 2 * PAGE_B, bo, .offset_B = PAGE_B},
        {base + 4 * PAGE_B, PAGE_B, .bo = NULL},
    };
    assert_int_equal(qn_device_bind(client->device, bindings, QN_ARRAY_SIZE(bindings)), 0);
    gpu_write(client, base + PAGE_B, 7);
    gpu_write(client, base + 3 * PAGE_B, 8);

    const uint32_t expected[] = {100, 100, 101, 8, 0, 100};
    for (unsigned page = 0; page < QN_ARRAY_SIZE(expected); page++)
        assert_int_equal(gpu_read(client, base + page * PAGE_B), expected[page]);
    assert_int_equal(((uint32_t *)qn_bo_map(bo))[2 * PAGE_B / sizeof(*words)], 8);

    const struct qn_binding past_the_end = {base, 2 * PAGE_B, bo, .offset_B = 2 * PAGE_B};
    assert_int_equal(qn_device_bind(client->device, &past_the_end, 1), -EINVAL);
    qn_bo_unref(bo);
    assert_int_equal(gpu_read(client, base), 100);
    qn_addresses_release(client->device, range, QN_WINDOW_GENERAL);
    assert_int_equal(gpu_read(client, base), 0);
}

static void small_bos_share_pages_and_give_them_back(void **state)
{
    enum {
        COUNT = 20000
    };
    struct client *client = *state;
    static struct qn_bo *bos[COUNT];
    static bool id_is_taken[2 * COUNT];
    gpu_read(client, BUFFER_ADDRESS); /* The client's pools get their memory. */
    qn_device_empty_cache(client->device);
    const uint64_t before_B = client->device->allocated_B;

    for (uint32_t i = 0; i < COUNT; i++) {
        bos[i] = qn_bo_create(client->device, 1 + i % 256, QN_WINDOW_GENERAL, QN_BO_SHARES_PAGES);
        assert_int_equal(bos[i]->address % QN_BO_PART_ALIGN_B, 0);
        assert_in_range(bos[i]->id, 1, QN_ARRAY_SIZE(id_is_taken) - 1);
        assert_false(id_is_taken[bos[i]->id]);
        id_is_taken[bos[i]->id] = true;
        memset(bos[i]->map, 0xff, bos[i]->size_B);
        memcpy(bos[i]->map, &i, sizeof(i));
    }
    assert_in_range(client->device->allocated_B - before_B, 1, COUNT * 256);
    assert_int_equal(gpu_read(client, bos[12345]->address), 12345);

    for (uint32_t i = 0; i < COUNT; i += 2) {
        qn_bo_unref(bos[i]);
        bos[i] =
            qn_bo_create(client->device, 100, QN_WINDOW_GENERAL, QN_BO_SHARES_PAGES | QN_BO_ZEROED);
    }
    for (uint32_t i = 0; i < COUNT; i++) {
        assert_int_equal(*(uint32_t *)bos[i]->map, i % 2 ? i : 0);
        qn_bo_unref(bos[i]);
    }
    qn_device_empty_cache(client->device);
    assert_int_equal(client->device->allocated_B, before_B);
}

static void a_read_only_part_lies_in_read_only_pages(void **state)
{
    struct client *client = *state;
    qn_device_quiet(client->device); /* It provokes a report. */
    const uint32_t flags = QN_BO_SHARES_PAGES | QN_BO_ZEROED;
    struct qn_bo *open = qn_bo_create(client->device, 4, QN_WINDOW_GENERAL, flags);
    struct qn_bo *closed =
        qn_bo_create(client->device, 4, QN_WINDOW_GENERAL, flags | QN_BO_READ_ONLY);
    gpu_write(client, open->address, 1);
    gpu_write(client, closed->address, 1);
    assert_int_equal(*(uint32_t *)open->map, 1);
    assert_int_equal(*(uint32_t *)closed->map, 0);
    qn_bo_unref(open);
    qn_bo_unref(closed);
}

static bool release_the_bo(void *data)
{
    struct qn_bo **bo = (struct qn_bo **)data;
    if (!*bo)
        return false;
    qn_bo_unref(*bo);
    *bo = NULL;
    return true;
}

static void a_failed_allocation_reclaims_and_tries_again(void **state)
{
    struct qn_reason why;
    struct qn_device *device = qn_device_open("sim", &why);
    assert_non_null(device);
    const uint64_t arena_B = 8 << 20;
    struct qn_bo *blocker = qn_bo_create(device, arena_B, QN_WINDOW_ENTRY, 0);
    qn_device_on_shortage(device, release_the_bo, (void *)&blocker);

    (void)state;
    assert_null(qn_bo_create(device, arena_B, QN_WINDOW_ENTRY, QN_BO_NO_RECLAIM));
    struct qn_bo *bo = qn_bo_create(device, arena_B, QN_WINDOW_ENTRY, 0);
    assert_non_null(bo);
    assert_null(blocker);

    assert_true(qn_device_restore_reserve(device));
    assert_null(qn_bo_create(device, arena_B, QN_WINDOW_ENTRY, 0));
    assert_true(qn_device_has_reserve(device));
    assert_null(qn_bo_create(device, arena_B, QN_WINDOW_ENTRY, QN_BO_URGENT));
    assert_false(qn_device_has_reserve(device));
    qn_bo_unref(bo);
    qn_device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(parts_of_a_bo_are_bound_where_the_caller_says),
        TEST(small_bos_share_pages_and_give_them_back),
        TEST(a_read_only_part_lies_in_read_only_pages),
        cmocka_unit_test(a_failed_allocation_reclaims_and_tries_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
