/* Turns accesses to uniform and storage buffers into bounded accesses to device memory. */
#include "driver/compiler/passes/passes.h"

struct buffer {
    nir_def *address;
    nir_def *size_B; /* NULL where accesses are not checked. */
};

static struct buffer direct_buffer(nir_builder *b, struct qn_lowering *state, bool is_storage,
                                   nir_src index)
{
    const uint8_t *roots =
        is_storage ? state->direct->storage_buffer_roots : state->direct->uniform_buffer_roots;

    if (nir_src_is_const(index))
        return (struct buffer){.address = qn_load_root(b, roots[nir_src_as_uint(index)])};

    qn_lowering_fail(state, "an array of blocks has an index that is not constant");
    return (struct buffer){.address = nir_imm_int64(b, 0)};
}

static struct buffer find_buffer(nir_builder *b, struct qn_lowering *state, bool is_storage,
                                 nir_src index)
{
    if (state->direct)
        return direct_buffer(b, state, is_storage, index);

    const struct qn_shader_resources *resources = &state->info.resources;
    unsigned first = is_storage ? resources->uniform_buffer_count : 0;
    unsigned count = is_storage ? resources->storage_buffer_count : resources->uniform_buffer_count;
    nir_def *slot = nir_iadd_imm(b, nir_umin_imm(b, index.ssa, count - 1), first);
    nir_def *range = qn_load_constant_words(b, qn_load_root(b, QN_ROOT_BUFFERS), slot,
                                            util_logbase2(sizeof(struct qn_buffer_range)), 3);

    return (struct buffer){
        .address = nir_pack_64_2x32_split(b, nir_channel(b, range, 0), nir_channel(b, range, 1)),
        .size_B = nir_channel(b, range, 2),
    };
}

static void lower_load(nir_builder *b, struct qn_lowering *state, nir_intrinsic_instr *load)
{
    bool is_storage = load->intrinsic == nir_intrinsic_load_ssbo;
    struct buffer buffer = find_buffer(b, state, is_storage, load->src[0]);
    struct qn_memory_access access = {
        .base = buffer.address,
        .index = load->src[1].ssa,
        .element_size_B = 4,
        .access = is_storage ? nir_intrinsic_access(load) : ACCESS_CAN_REORDER,
    };
    bool is_plain_uniform = !is_storage && nir_src_is_const(load->src[1]) &&
                            nir_src_is_const(load->src[0]) && nir_src_as_uint(load->src[0]) == 0;

    if (buffer.size_B && !is_plain_uniform) {
        nir_def *load_size_B = nir_imm_int(b, 4 * load->def.num_components);
        nir_def *last_B = nir_usub_sat(b, nir_iand_imm(b, buffer.size_B, ~3u), load_size_B);

        access.index = nir_umin(b, access.index, last_B);
    }
    nir_def_replace(&load->def, qn_nir_load(b, &access, load->def.num_components));
}

/* Opens an `if` that holds when the words lie in the buffer; NULL if that is not checked. */
static nir_if *push_in_bounds(nir_builder *b, const struct buffer *buffer, nir_def *offset_B,
                              unsigned words)
{
    if (!buffer->size_B)
        return NULL;

    nir_def *end_B = nir_usub_sat(b, buffer->size_B, nir_imm_int(b, (int)(4 * words - 1)));

    return nir_push_if(b, nir_ult(b, offset_B, end_B));
}

static void lower_store(nir_builder *b, struct qn_lowering *state, nir_intrinsic_instr *store)
{
    struct buffer buffer = find_buffer(b, state, true, store->src[1]);
    unsigned mask = nir_intrinsic_write_mask(store);
    nir_if *in_bounds = push_in_bounds(b, &buffer, store->src[2].ssa, util_last_bit(mask));

    while (mask) {
        int first, count;

        u_bit_scan_consecutive_range(&mask, &first, &count);

        struct qn_memory_access access = {
            .base = buffer.address,
            .index = nir_iadd_imm_nuw(b, store->src[2].ssa, 4ull * first),
            .element_size_B = 4,
            .access = nir_intrinsic_access(store),
        };

        qn_nir_store(b, &access, nir_channels(b, store->src[0].ssa, BITFIELD_RANGE(first, count)));
    }
    if (in_bounds)
        nir_pop_if(b, in_bounds);
    nir_instr_remove(&store->instr);
}

static void lower_atomic(nir_builder *b, struct qn_lowering *state, nir_intrinsic_instr *atomic)
{
    struct buffer buffer = find_buffer(b, state, true, atomic->src[0]);
    nir_def *zero = nir_imm_int(b, 0);
    nir_if *in_bounds = push_in_bounds(b, &buffer, atomic->src[1].ssa, 1);
    nir_def *index = nir_ushr_imm(b, atomic->src[1].ssa, 2);
    nir_atomic_op op = nir_intrinsic_atomic_op(atomic);
    nir_def *old;

    if (atomic->intrinsic == nir_intrinsic_ssbo_atomic_swap) {
        old = nir_global_atomic_swap_quince(b, 32, buffer.address, index, atomic->src[2].ssa,
                                            atomic->src[3].ssa, .atomic_op = op);
    } else {
        old = nir_global_atomic_quince(b, 32, buffer.address, index, atomic->src[2].ssa,
                                       .atomic_op = op);
    }
    if (in_bounds) {
        nir_pop_if(b, in_bounds);
        old = nir_if_phi(b, old, zero);
    }
    nir_def_replace(&atomic->def, old);
}

static nir_def *storage_size(nir_builder *b, struct qn_lowering *state, nir_src index)
{
    if (!state->direct)
        return find_buffer(b, state, true, index).size_B;
    return qn_load_constant_words(b, qn_load_root(b, state->direct->storage_sizes_root), index.ssa,
                                  2, 1);
}

static void fence_if_volatile(nir_builder *b, const nir_intrinsic_instr *intr)
{
    if (nir_intrinsic_access(intr) & ACCESS_VOLATILE)
        nir_scoped_memory_barrier(b, SCOPE_DEVICE, NIR_MEMORY_ACQ_REL, nir_var_mem_ssbo);
}

static bool lower_access(nir_builder *b, nir_intrinsic_instr *intr, void *state)
{
    b->cursor = nir_before_instr(&intr->instr);
    switch (intr->intrinsic) {
    case nir_intrinsic_load_ubo:
    case nir_intrinsic_load_ssbo:
        fence_if_volatile(b, intr);
        lower_load(b, state, intr);
        return true;
    case nir_intrinsic_store_ssbo:
        fence_if_volatile(b, intr);
        lower_store(b, state, intr);
        return true;
    case nir_intrinsic_ssbo_atomic:
    case nir_intrinsic_ssbo_atomic_swap:
        fence_if_volatile(b, intr);
        lower_atomic(b, state, intr);
        return true;
    case nir_intrinsic_get_ssbo_size:
        nir_def_replace(&intr->def, storage_size(b, state, intr->src[0]));
        return true;
    default:
        return false;
    }
}

static void reach(uint8_t *count, nir_src index, unsigned declared)
{
    unsigned needed = nir_src_is_const(index) ? nir_src_as_uint(index) + 1 : declared;

    *count = MAX2(*count, CLAMP(needed, 1, UINT8_MAX));
}

static bool count_buffers(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    struct qn_shader_resources *resources = data;

    switch (intr->intrinsic) {
    case nir_intrinsic_load_ubo:
        reach(&resources->uniform_buffer_count, intr->src[0], b->shader->info.num_ubos);
        break;
    case nir_intrinsic_store_ssbo:
        reach(&resources->storage_buffer_count, intr->src[1], b->shader->info.num_ssbos);
        break;
    case nir_intrinsic_load_ssbo:
    case nir_intrinsic_ssbo_atomic:
    case nir_intrinsic_ssbo_atomic_swap:
    case nir_intrinsic_get_ssbo_size:
        reach(&resources->storage_buffer_count, intr->src[0], b->shader->info.num_ssbos);
        break;
    default:
        break;
    }
    return false;
}

bool qn_nir_lower_buffers(nir_shader *nir, struct qn_lowering *state)
{
    struct qn_shader_resources *resources = &state->info.resources;

    nir_shader_intrinsics_pass(nir, count_buffers, nir_metadata_all, resources);
    if (resources->uniform_buffer_count > QN_MAX_UNIFORM_BUFFERS ||
        resources->storage_buffer_count > QN_MAX_STORAGE_BUFFERS) {
        qn_lowering_fail(state, "the shader uses more than %d uniform or %d storage buffers",
                         QN_MAX_UNIFORM_BUFFERS, QN_MAX_STORAGE_BUFFERS);
        return false;
    }
    return nir_shader_intrinsics_pass(nir, lower_access, nir_metadata_none, state);
}
