/* Keeps results in the order of their items, by a prefix sum in two levels: within each workgroup
 * as it counts, then over the workgroups. The heap is handed out here too. */
#include "driver/geometry/plan.h"

/* Within a group both counts fit in half a word, so one scan does for the two. */
#define HALF_BITS 16
static_assert(QN_GROUP_THREADS * QN_MAX_GEOMETRY_VERTICES < 1 << HALF_BITS, "a sum overflows");

/* The items that one round of the loop over groups covers. */
#define ROUND_ITEMS (QN_GROUP_THREADS * QN_GROUP_THREADS)
#define ROUND_WORDS (QN_GROUP_THREADS * QN_GROUP_WORDS)

void qn_plan_items(nir_builder *b, nir_def *items, nir_def *input_words)
{
    nir_def *rounds = nir_iadd_imm(b, nir_udiv_imm(b, items, ROUND_ITEMS), 1);
    nir_def *group_words = nir_imul_imm(b, rounds, ROUND_WORDS);
    nir_def *words = nir_iadd(b, nir_iadd(b, group_words, input_words), items);
    nir_def *heap_words = nir_udiv_imm(b, QN_VALUE(b, heap.size_B), sizeof(uint32_t));
    nir_def *start = nir_iand_imm(b, nir_isub(b, heap_words, words), -QN_SLOT_WORDS);
    nir_def *inputs = nir_iadd(b, start, group_words);

    QN_PLAN(b, items.threads, items);
    QN_PLAN(b, groups, start);
    QN_PLAN(b, inputs, inputs);
    QN_PLAN(b, offsets, nir_iadd(b, inputs, input_words));
}

uint64_t qn_item_overhead_words(uint64_t items, unsigned output_words)
{
    return (items / ROUND_ITEMS + 1) * ROUND_WORDS + items + QN_SLOT_WORDS + output_words;
}

nir_def *qn_group_place(nir_builder *b, nir_def *item, unsigned offset_B)
{
    nir_def *group = nir_imul_imm(b, nir_udiv_imm(b, item, QN_GROUP_THREADS), QN_GROUP_WORDS);
    return nir_iadd_imm(b, nir_iadd(b, QN_PLANNED(b, groups), group), offset_B / sizeof(uint32_t));
}

nir_def *qn_push_group_loop(nir_builder *b, nir_def **present)
{
    nir_variable *next = nir_local_variable_create(b->impl, glsl_uint_type(), "next");
    nir_def *items = QN_PLANNED(b, items.threads);
    nir_store_var(b, next, nir_imm_int(b, 0), 1);

    nir_push_loop(b);
    nir_def *first = nir_load_var(b, next);
    nir_break_if(b, nir_uge(b, first, items));
    nir_store_var(b, next, nir_iadd_imm(b, first, ROUND_ITEMS), 1);

    nir_def *lane = nir_load_subgroup_invocation(b);
    nir_def *item = nir_iadd(b, first, nir_imul_imm(b, lane, QN_GROUP_THREADS));
    *present = nir_ult(b, item, items);
    return item;
}

void qn_pop_group_loop(nir_builder *b)
{
    nir_pop_loop(b, NULL);
}

static nir_def *sum_of_lower_lanes(nir_builder *b, nir_def *value)
{
    return nir_exclusive_scan(b, value, .reduction_op = nir_op_iadd);
}

static nir_def *sum_of_lanes(nir_builder *b, nir_def *value)
{
    return nir_reduce(b, value, .reduction_op = nir_op_iadd);
}

static nir_def *split_halves(nir_builder *b, nir_def *both)
{
    return nir_vec2(b, nir_iand_imm(b, both, BITFIELD_MASK(HALF_BITS)),
                    nir_ushr_imm(b, both, HALF_BITS));
}

void qn_publish_counts(nir_builder *b, nir_def *vertices, nir_def *primitives)
{
    nir_def *item = qn_thread(b);
    nir_def *both = nir_ior(b, vertices, nir_ishl_imm(b, primitives, HALF_BITS));
    nir_def *total = sum_of_lanes(b, both);
    qn_store_heap(b, nir_iadd(b, QN_PLANNED(b, offsets), item), sum_of_lower_lanes(b, both));

    qn_push_if_first_lane(b);
    qn_store_heap(b, QN_GROUP_PLACE(b, item, vertices), split_halves(b, total));
    nir_pop_if(b, NULL);
}

/* Replaces one count of each group with the sum of those before it, and gives the sum of all. */
static nir_def *sum_groups(nir_builder *b, unsigned offset_B)
{
    nir_variable *total = nir_local_variable_create(b->impl, glsl_uint_type(), "total");
    nir_store_var(b, total, nir_imm_int(b, 0), 1);

    nir_def *present;
    nir_def *place = qn_group_place(b, qn_push_group_loop(b, &present), offset_B);
    nir_def *count = nir_bcsel(b, present, qn_load_heap(b, place, 1), nir_imm_int(b, 0));
    nir_def *before = nir_load_var(b, total);
    qn_store_heap(b, place, nir_iadd(b, before, sum_of_lower_lanes(b, count)));
    nir_store_var(b, total, nir_iadd(b, before, sum_of_lanes(b, count)), 1);
    qn_pop_group_loop(b);
    return nir_load_var(b, total);
}

/* Records lie at multiples of their size, so that an index alone says where one is. */
static void allocate_results(nir_builder *b, nir_def *vertices, nir_def *primitives)
{
    nir_def *record_words = QN_VALUE(b, output_words);
    nir_def *used_words = qn_load_words(b, QN_ADDRESS(b, heap.used_address), NULL, 1);
    nir_def *rounded = nir_iadd(b, used_words, nir_iadd_imm(b, record_words, -1));
    nir_def *first_record = nir_udiv(b, rounded, record_words);
    nir_def *first_index = nir_imul(b, nir_iadd(b, first_record, vertices), record_words);
    nir_def *indices = nir_imul(b, primitives, QN_VALUE(b, output_corners));
    nir_def *marks = nir_imul(b, primitives, QN_VALUE(b, mark_words));

    qn_store_words(b, QN_ADDRESS(b, heap.used_address), NULL,
                   nir_iadd(b, nir_iadd(b, first_index, indices), marks));
    QN_PLAN(b, first_record, first_record);
    QN_PLAN(b, result.first_index, first_index);
    QN_PLAN(b, result.count, indices);
}

static void sum_counts(nir_builder *b, UNUSED uint64_t variant)
{
    nir_def *vertices = sum_groups(b, offsetof(struct qn_item_group, vertices));
    nir_def *primitives = sum_groups(b, offsetof(struct qn_item_group, primitives));

    qn_push_if_first_lane(b);
    allocate_results(b, vertices, primitives);
    nir_pop_if(b, NULL);
}

const struct qn_builtin qn_sum_kernel = QN_GEOMETRY_KERNEL(sum_counts);

struct qn_item_results qn_find_results(nir_builder *b)
{
    nir_def *item = qn_thread(b);
    nir_def *in_group = qn_load_heap(b, nir_iadd(b, QN_PLANNED(b, offsets), item), 1);
    nir_def *before = nir_iadd(b, qn_load_heap(b, QN_GROUP_PLACE(b, item, vertices), 2),
                               split_halves(b, in_group));
    nir_def *indices = nir_imul(b, nir_channel(b, before, 1), QN_VALUE(b, output_corners));
    return (struct qn_item_results){
        .first_record = nir_iadd(b, QN_PLANNED(b, first_record), nir_channel(b, before, 0)),
        .index_place = nir_iadd(b, QN_PLANNED(b, result.first_index), indices),
        .vertices_before = nir_channel(b, before, 0),
        .primitives_before = nir_channel(b, before, 1),
    };
}
