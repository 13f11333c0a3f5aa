/* How kernels reach the plan, the heap, and the draw's arguments and indices. */
#include "driver/geometry/plan.h"

#include "driver/compiler/passes/passes.h"

#define WORD_SHIFT 2

static nir_def *load_constants(nir_builder *b, nir_def *address, unsigned first, unsigned count)
{
    return qn_load_table_words(b, address, nir_imm_int(b, (int)first), WORD_SHIFT, count);
}

nir_def *qn_load_plan(nir_builder *b, unsigned offset_B)
{
    return load_constants(b, QN_ADDRESS(b, plan_address), offset_B >> WORD_SHIFT, 1);
}

void qn_store_plan(nir_builder *b, unsigned offset_B, nir_def *value)
{
    nir_def *word = nir_imm_int(b, (int)(offset_B >> WORD_SHIFT));
    qn_store_words(b, QN_ADDRESS(b, plan_address), word, value);
}

nir_def *qn_load_carry(nir_builder *b, unsigned offset_B)
{
    return load_constants(b, QN_ADDRESS(b, old_carry_address), offset_B >> WORD_SHIFT, 1);
}

void qn_store_carry(nir_builder *b, unsigned offset_B, nir_def *value)
{
    nir_def *word = nir_imm_int(b, (int)(offset_B >> WORD_SHIFT));
    qn_store_words(b, QN_ADDRESS(b, new_carry_address), word, value);
}

nir_def *qn_load_heap(nir_builder *b, nir_def *place, unsigned words)
{
    return qn_load_words(b, QN_ADDRESS(b, heap.address), place, words);
}

void qn_store_heap(nir_builder *b, nir_def *place, nir_def *value)
{
    qn_store_words(b, QN_ADDRESS(b, heap.address), place, value);
}

nir_def *qn_thread(nir_builder *b)
{
    return nir_channel(b, nir_load_global_invocation_id(b, 32), 0);
}

void qn_push_if_first_lane(nir_builder *b)
{
    nir_push_if(b, nir_ieq_imm(b, nir_load_subgroup_invocation(b), 0));
}

nir_def *qn_multiply_saturating(nir_builder *b, nir_def *x, nir_def *y)
{
    return nir_bcsel(b, nir_ieq_imm(b, nir_umul_high(b, x, y), 0), nir_imul(b, x, y),
                     nir_imm_int(b, -1));
}

struct qn_draw_arguments qn_load_draw_arguments(nir_builder *b, unsigned index_size_B)
{
    nir_def *address = QN_ADDRESS(b, arguments_address);
    nir_def *words = load_constants(b, address, 0, 4);
    bool indexed = index_size_B;
    return (struct qn_draw_arguments){
        .count = nir_channel(b, words, 0),
        .instances = nir_channel(b, words, 1),
        .first_index = indexed ? nir_channel(b, words, 2) : nir_imm_int(b, 0),
        .base_vertex = nir_channel(b, words, 2 + indexed),
        .base_instance = indexed ? load_constants(b, address, 4, 1) : nir_channel(b, words, 3),
    };
}

nir_def *qn_load_index(nir_builder *b, unsigned index_size_B, nir_def *position)
{
    if (!index_size_B)
        return position;

    nir_def *wanted =
        nir_uadd_sat(b, qn_load_draw_arguments(b, index_size_B).first_index, position);
    nir_def *count = QN_VALUE(b, index_count);
    const struct qn_memory_access access = {
        .base = QN_ADDRESS(b, index_address),
        .index = nir_umin(b, wanted, nir_iadd_imm(b, count, -1)),
        .shift = util_logbase2(index_size_B),
        .element_size_B = index_size_B,
        .access = ACCESS_CAN_REORDER,
    };
    return nir_bcsel(b, nir_ult(b, wanted, count), qn_nir_load(b, &access, 1), nir_imm_int(b, 0));
}
