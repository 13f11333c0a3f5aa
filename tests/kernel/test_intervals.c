/* The set of intervals that the shim, the simulator and the recorder find buffers in. */
#include <stdlib.h>

#include "base/intervals.h"
#include "support/test.h"

#define VALUES 200
#define MANY 100000

struct tagged {
    struct qn_interval range;
    unsigned tag;
};

static struct qn_interval *copy(void *live, const struct qn_interval *original)
{
    struct tagged *made = malloc(sizeof(*made));
    *made = *(const struct tagged *)original;
    ++*(unsigned *)live;
    return &made->range;
}

static void release(void *live, struct qn_interval *removed)
{
    --*(unsigned *)live;
    free(removed);
}

static void random_changes_agree_with_an_array(void **state)
{
    struct qn_intervals set = {0};
    unsigned tags[VALUES] = {0}, live = 0, seed = 1;
    const struct qn_interval_owner owner = {copy, release, &live};
    (void)state;

    for (unsigned round = 1; round < 5000; round++) {
        const unsigned start = rand_r(&seed) % VALUES, length = 1 + rand_r(&seed) % 12;
        const struct tagged next = {{.start = start, .end = QN_MIN(start + length, VALUES)},
                                    round % 3 ? round : 0};
        qn_intervals_cut(&set, start, next.range.end, &owner);
        if (next.tag)
            qn_intervals_insert(&set, copy(&live, &next.range));
        for (unsigned value = 0; value < VALUES; value++) {
            const struct tagged *found = (struct tagged *)qn_intervals_find(&set, value);
            tags[value] = value >= start && value < next.range.end ? next.tag : tags[value];
            assert_int_equal(found ? found->tag : 0, tags[value]);
        }
    }
    qn_intervals_cut(&set, 0, VALUES, &owner);
    assert_true(!live && !set.root);
}

static unsigned height_of(const struct qn_interval *node)
{
    if (!node)
        return 0;
    const unsigned left = height_of(node->children[0]), right = height_of(node->children[1]);
    return 1 + QN_MAX(left, right);
}

/* A random tree of this size is about 42 high. */
static void intervals_that_come_in_order_make_a_low_tree(void **state)
{
    static struct qn_interval nodes[MANY];
    struct qn_intervals set = {0};
    (void)state;
    for (uint64_t i = 0; i < MANY; i++) {
        nodes[i] = (struct qn_interval){.start = i, .end = i + 1};
        qn_intervals_insert(&set, &nodes[i]);
    }
    assert_in_range(height_of(set.root), 17, 80);
    for (uint64_t i = 0; i < MANY; i += 2)
        qn_intervals_remove(&set, &nodes[i]);
    assert_in_range(height_of(set.root), 16, 80);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_changes_agree_with_an_array),
        cmocka_unit_test(intervals_that_come_in_order_make_a_low_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
