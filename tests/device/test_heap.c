/* The allocator of GPU addresses. */
#include <stdlib.h>

#include "driver/device/heap.h"
#include "support/test.h"

#define START 100
#define SIZE 1000

static void random_use_never_overlaps_and_loses_nothing(void **state)
{
    (void)state;
    struct qn_heap heap = {0};
    struct qn_range *held[200] = {0};
    bool used[START + SIZE] = {0};
    unsigned seed = 1;
    assert_true(qn_heap_add(&heap, START, SIZE));

    for (unsigned step = 0; step < 20000; step++) {
        struct qn_range **slot = &held[rand_r(&seed) % QN_ARRAY_SIZE(held)];
        bool freeing = *slot;
        if (!freeing)
            *slot = qn_heap_alloc(&heap, 1 + rand_r(&seed) % 20);
        for (uint64_t i = 0; *slot && i < (*slot)->size_B; i++) {
            assert_in_range((*slot)->address + i, START, START + SIZE - 1);
            assert_int_equal(used[(*slot)->address + i], freeing);
            used[(*slot)->address + i] = !freeing;
        }
        if (freeing) {
            assert_null(qn_heap_free(&heap, *slot));
            *slot = NULL;
        }
    }

    for (size_t i = 0; i < QN_ARRAY_SIZE(held); i++) {
        if (held[i])
            qn_heap_free(&heap, held[i]);
    }
    struct qn_range *all = qn_heap_alloc(&heap, SIZE);
    assert_int_equal(all->address, START);
    assert_null(qn_heap_alloc(&heap, 1));
    qn_heap_free(&heap, all);
    qn_heap_finish(&heap);
}

static void the_smallest_hole_that_fits_is_taken(void **state)
{
    (void)state;
    struct qn_heap heap = {0};
    assert_true(qn_heap_add(&heap, 100, 30));
    assert_true(qn_heap_add(&heap, 200, 5));
    assert_true(qn_heap_add(&heap, 300, 20));
    assert_true(qn_heap_add(&heap, 400, 40));
    struct qn_range *range = qn_heap_alloc(&heap, 10);
    assert_int_equal(range->address, 300);
    qn_heap_free(&heap, range);
    qn_heap_finish(&heap);
}

static void a_lent_region_leaves_with_its_last_range(void **state)
{
    (void)state;
    struct qn_heap heap = {0};
    int owners[2];
    struct qn_range *first = qn_heap_add_and_alloc(&heap, 100, 30, &owners[0], 10);
    struct qn_range *second = qn_heap_alloc(&heap, 15);
    struct qn_range *touching = qn_heap_add_and_alloc(&heap, 130, 30, &owners[1], 30);
    assert_int_equal(second->address, 110);

    assert_null(qn_heap_free(&heap, first));
    assert_ptr_equal(qn_heap_free(&heap, touching), &owners[1]);
    assert_ptr_equal(qn_heap_free(&heap, second), &owners[0]);
    assert_null(qn_heap_alloc(&heap, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_use_never_overlaps_and_loses_nothing),
        cmocka_unit_test(the_smallest_hole_that_fits_is_taken),
        cmocka_unit_test(a_lent_region_leaves_with_its_last_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
