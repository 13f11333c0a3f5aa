/* An interpreter of NIR, built on its own constant evaluation. */
#include "reference.h"

#include "nir_constant_expressions.h"
#include "util/rand_xor.h"

#define MEMORY_B 32768

typedef nir_const_value vector[NIR_MAX_VEC_COMPONENTS];

struct lane {
    const struct kernel *kernel;
    uint32_t number;
    vector *values, *variables, *arguments; /* Of the function that is running. */
    uint8_t shared[MEMORY_B], frame[MEMORY_B];
};

static uint32_t table[ROWS * LANES]; /* At address 0. */
static uint64_t random_state[2];

static uint64_t source_bits(const struct lane *lane, const nir_src *src)
{
    return nir_const_value_as_uint(lane->values[src->ssa->index][0], src->ssa->bit_size);
}

/* NIR's own evaluation of these relies on overflows, which C makes undefined or widens away. */
static bool evaluate_overflow(nir_op op, nir_const_value *result, nir_const_value a,
                              nir_const_value b, unsigned bit_size)
{
    __int128 x = nir_const_value_as_int(a, bit_size), y = nir_const_value_as_int(b, bit_size);
    __int128 sum =
        (__int128)nir_const_value_as_uint(a, bit_size) + nir_const_value_as_uint(b, bit_size);
    __int128 exact;

    if (op == nir_op_iadd_sat || op == nir_op_isub_sat)
        exact = CLAMP(op == nir_op_iadd_sat ? x + y : x - y, u_intN_min(bit_size),
                      u_intN_max(bit_size));
    else if (op == nir_op_uadd_sat || op == nir_op_uadd_carry)
        exact = op == nir_op_uadd_sat ? MIN2(sum, u_uintN_max(bit_size)) : sum >> bit_size;
    else
        return false;
    *result = nir_const_value_for_raw_uint((uint64_t)exact, bit_size);
    return true;
}

static void run_alu(struct lane *lane, const nir_alu_instr *alu)
{
    const nir_op_info *info = &nir_op_infos[alu->op];
    vector operands[NIR_ALU_MAX_INPUTS] = {0};
    nir_const_value *sources[NIR_ALU_MAX_INPUTS], *result = lane->values[alu->def.index];
    unsigned bit_size = nir_alu_type_get_type_size(info->output_type) ? 0 : alu->def.bit_size;

    for (unsigned i = 0; i < info->num_inputs; i++) {
        if (!bit_size && !nir_alu_type_get_type_size(info->input_types[i]))
            bit_size = nir_src_bit_size(alu->src[i].src);
        for (unsigned c = 0; c < nir_ssa_alu_instr_src_components(alu, i); c++)
            operands[i][c] = lane->values[alu->src[i].src.ssa->index][alu->src[i].swizzle[c]];
        sources[i] = operands[i];
    }
    if (!evaluate_overflow(alu->op, result, operands[0][0], operands[1][0], alu->def.bit_size))
        nir_eval_const_opcode(alu->op, result, alu->def.num_components, bit_size ? bit_size : 32,
                              sources, 0);
}

static void access_memory(struct lane *lane, nir_intrinsic_instr *intr, uint8_t *memory)
{
    bool loads = nir_intrinsic_infos[intr->intrinsic].has_dest;
    const nir_def *data = loads ? &intr->def : intr->src[0].ssa;
    uint64_t at_B = source_bits(lane, nir_get_io_offset_src(intr));
    size_t size_B = data->bit_size / 8;

    for (unsigned c = 0; c < data->num_components; c++, at_B += size_B) {
        nir_const_value *value = &lane->values[data->index][c];

        assert_true(at_B + size_B <= MEMORY_B);
        if (loads)
            memcpy(value, memory + at_B, size_B);
        else if (nir_intrinsic_write_mask(intr) & BITFIELD_BIT(c))
            memcpy(memory + at_B, value, size_B);
    }
}

static void *pointee(const struct lane *lane, const nir_src *deref)
{
    void *address;

    memcpy((void *)&address, lane->values[deref->ssa->index], sizeof(address));
    return address;
}

/* The value of a deref is the host's address of the variable. */
static void run_deref(struct lane *lane, const nir_deref_instr *deref)
{
    void *address = deref->deref_type == nir_deref_type_var
                        ? (void *)lane->variables[deref->var->index]
                        : pointee(lane, &deref->parent);

    assert_true(deref->deref_type == nir_deref_type_var ||
                deref->deref_type == nir_deref_type_cast);
    memcpy(lane->values[deref->def.index], (void *)&address, sizeof(address));
}

static void run_intrinsic(struct lane *lane, nir_intrinsic_instr *intr)
{
    switch (intr->intrinsic) {
    case nir_intrinsic_load_subgroup_invocation:
        lane->values[intr->def.index][0].u32 = lane->number;
        break;
    case nir_intrinsic_load_preamble:
        if (intr->def.bit_size == 32)
            lane->values[intr->def.index][0].u32 = kernel_input(lane->kernel, intr, lane->number);
        break;
    case nir_intrinsic_load_deref:
        memcpy(lane->values[intr->def.index], pointee(lane, &intr->src[0]), sizeof(vector));
        break;
    case nir_intrinsic_store_deref:
        memcpy(pointee(lane, &intr->src[0]), lane->values[intr->src[1].ssa->index], sizeof(vector));
        break;
    case nir_intrinsic_load_param:
        memcpy(lane->values[intr->def.index], lane->arguments[nir_intrinsic_param_idx(intr)],
               sizeof(vector));
        break;
    case nir_intrinsic_load_global:
    case nir_intrinsic_load_global_constant:
    case nir_intrinsic_store_global:
        access_memory(lane, intr, (uint8_t *)table);
        break;
    case nir_intrinsic_load_shared:
    case nir_intrinsic_store_shared:
        access_memory(lane, intr, lane->shared);
        break;
    case nir_intrinsic_load_scratch:
    case nir_intrinsic_store_scratch:
        access_memory(lane, intr, lane->frame);
        break;
    default:
        fail_msg("%s cannot be interpreted", nir_intrinsic_infos[intr->intrinsic].name);
    }
}

static const nir_jump_instr *run_list(struct lane *lane, struct exec_list *list);

static void run_function(struct lane *lane, nir_function_impl *impl, const nir_call_instr *call)
{
    vector *values = lane->values, *variables = lane->variables, *arguments = lane->arguments;

    lane->values = rzalloc_array(lane, vector, impl->ssa_alloc);
    lane->variables = rzalloc_array(lane->values, vector, nir_function_impl_index_vars(impl));
    lane->arguments = rzalloc_array(lane->values, vector, impl->function->num_params);
    for (unsigned i = 0; call && i < call->num_params; i++)
        memcpy(lane->arguments[i], values[call->params[i].ssa->index], sizeof(vector));
    run_list(lane, &impl->body);
    ralloc_free(lane->values);
    lane->values = values;
    lane->variables = variables;
    lane->arguments = arguments;
}

/* These give the jump that ended them, or NULL. */
static const nir_jump_instr *run_block(struct lane *lane, nir_block *block)
{
    nir_foreach_instr(instr, block) {
        if (instr->type == nir_instr_type_jump)
            return nir_instr_as_jump(instr);
        if (instr->type == nir_instr_type_alu) {
            run_alu(lane, nir_instr_as_alu(instr));
        } else if (instr->type == nir_instr_type_intrinsic) {
            run_intrinsic(lane, nir_instr_as_intrinsic(instr));
        } else if (instr->type == nir_instr_type_deref) {
            run_deref(lane, nir_instr_as_deref(instr));
        } else if (instr->type == nir_instr_type_call) {
            run_function(lane, nir_instr_as_call(instr)->callee->impl, nir_instr_as_call(instr));
        } else if (instr->type == nir_instr_type_load_const) {
            const nir_load_const_instr *constant = nir_instr_as_load_const(instr);

            memcpy(lane->values[constant->def.index], constant->value,
                   constant->def.num_components * sizeof(nir_const_value));
        }
    }
    return NULL;
}

static const nir_jump_instr *run_list(struct lane *lane, struct exec_list *list)
{
    foreach_list_typed(nir_cf_node, node, node, list)
    {
        const nir_jump_instr *jump;

        if (node->type == nir_cf_node_block) {
            jump = run_block(lane, nir_cf_node_as_block(node));
        } else if (node->type == nir_cf_node_if) {
            nir_if *branch = nir_cf_node_as_if(node);

            jump = run_list(lane, source_bits(lane, &branch->condition) ? &branch->then_list
                                                                        : &branch->else_list);
        } else {
            do
                jump = run_list(lane, &nir_cf_node_as_loop(node)->body);
            while (!jump || jump->type == nir_jump_continue);
            jump = jump->type == nir_jump_break ? NULL : jump;
        }
        if (jump)
            return jump;
    }
    return NULL;
}

const uint32_t *reference_table(const struct kernel *k)
{
    nir_function_impl *impl = k->builder.impl;
    struct lane *lane = rzalloc(NULL, struct lane);

    static_assert(sizeof(table) == MEMORY_B, "one bound serves all memories");
    memcpy(table, k->table, sizeof(table));
    lane->kernel = k;
    for (; lane->number < LANES; lane->number++)
        run_function(lane, impl, NULL);
    ralloc_free(lane);
    return table;
}

int reference_first_difference(struct kernel *k)
{
    const uint32_t *expected = reference_table(k);

    kernel_lower_and_run(k);
    for (int i = 0; i < ROWS * LANES; i++) {
        if (k->table[i / LANES][i % LANES] != expected[i]) {
            print_error("word %d is %#x, not %#x\n", i, k->table[i / LANES][i % LANES],
                        expected[i]);
            return i;
        }
    }
    return -1;
}

void random_seed(uint32_t seed)
{
    s_rand_xorshift128plus(random_state, false);
    random_state[0] += seed * UINT64_C(0x9e3779b97f4a7c15);
}

uint32_t random_below(uint64_t limit)
{
    return (uint32_t)((rand_xorshift128plus(random_state) >> 16) % limit);
}

uint64_t random_bits(void)
{
    static const unsigned edges[] = {0, 7, 8, 15, 16, 31, 32, 63};
    uint64_t any = rand_xorshift128plus(random_state);

    if (random_below(2))
        return random_below(2) ? any : any >> random_below(64);

    uint64_t edge = BITFIELD64_BIT(edges[random_below(ARRAY_SIZE(edges))]) + any % 3 - 1;

    return random_below(4) ? edge : -edge;
}
