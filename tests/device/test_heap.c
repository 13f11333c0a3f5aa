/* The allocator of GPU addresses. */
#include <stdlib.h>

#include "driver/device/heap.h"
#include "support/test.h"

#define START 100
#define SIZE 1000

static void random_use_never_overlaps_and_loses_nothing(void **state)
{
    (void)state;
    struct qn_heap heap;
    struct {
        uint64_t address, size;
    } held[200] = {0};
    bool used[START + SIZE] = {0};
    unsigned seed = 1;
    assert_true(qn_heap_init(&heap, START, START + SIZE));

    for (unsigned step = 0; step < 20000; step++) {
        unsigned slot = rand_r(&seed) % QN_ARRAY_SIZE(held);
        bool freeing = held[slot].address;
        if (freeing) {
            qn_heap_free(&heap, held[slot].address, held[slot].size);
        } else {
            held[slot].size = 1 + rand_r(&seed) % 20;
            held[slot].address = qn_heap_alloc(&heap, held[slot].size);
        }
        for (uint64_t i = 0; held[slot].address && i < held[slot].size; i++) {
            assert_in_range(held[slot].address + i, START, START + SIZE - 1);
            assert_int_equal(used[held[slot].address + i], freeing);
            used[held[slot].address + i] = !freeing;
        }
        if (freeing)
            held[slot].address = 0;
    }

    for (size_t slot = 0; slot < QN_ARRAY_SIZE(held); slot++) {
        if (held[slot].address)
            qn_heap_free(&heap, held[slot].address, held[slot].size);
    }
    assert_int_equal(qn_heap_alloc(&heap, SIZE), START);
    assert_int_equal(qn_heap_alloc(&heap, 1), 0);
    qn_heap_finish(&heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_use_never_overlaps_and_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
