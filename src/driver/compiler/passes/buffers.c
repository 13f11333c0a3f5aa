/* Turns accesses to uniform and storage buffers into bounded accesses to device memory. */
#include "driver/compiler/passes/passes.h"

struct locator {
    qn_buffer_locator *locate;
    void *data;
};

static void lower_load(nir_builder *b, const struct qn_buffer_location *buffer,
                       nir_intrinsic_instr *load)
{
    bool is_storage = load->intrinsic == nir_intrinsic_load_ssbo;
    struct qn_memory_access access = {
        .base = buffer->address,
        .index = load->src[1].ssa,
        .element_size_B = 4,
        .access =
            (is_storage ? nir_intrinsic_access(load) : ACCESS_CAN_REORDER) & ~ACCESS_CAN_SPECULATE,
    };

    /* Another stage of the same draw may write it, even if this one does not. */
    if (access.access & ACCESS_COHERENT)
        access.access &= ~ACCESS_CAN_REORDER;
    if (buffer->is_always_mapped)
        access.access |= ACCESS_CAN_SPECULATE;
    if (buffer->is_checked) {
        nir_def *load_size_B = nir_imm_int(b, 4 * load->def.num_components);
        nir_def *last_B = nir_usub_sat(b, nir_iand_imm(b, buffer->size_B, ~3u), load_size_B);

        access.index = nir_umin(b, access.index, last_B);
    }
    nir_def_replace(&load->def, qn_nir_load(b, &access, load->def.num_components));
}

/* Opens an `if` that holds when the words lie in the buffer; NULL if that is not checked. */
static nir_if *push_in_bounds(nir_builder *b, const struct qn_buffer_location *buffer,
                              nir_def *offset_B, unsigned words)
{
    if (!buffer->is_checked)
        return NULL;

    nir_def *end_B = nir_usub_sat(b, buffer->size_B, nir_imm_int(b, (int)(4 * words - 1)));

    return nir_push_if(b, nir_ult(b, offset_B, end_B));
}

static void lower_store(nir_builder *b, const struct qn_buffer_location *buffer,
                        nir_intrinsic_instr *store)
{
    unsigned mask = nir_intrinsic_write_mask(store);
    nir_if *in_bounds = push_in_bounds(b, buffer, store->src[2].ssa, util_last_bit(mask));

    while (mask) {
        int first, count;

        u_bit_scan_consecutive_range(&mask, &first, &count);

        struct qn_memory_access access = {
            .base = buffer->address,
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

static void lower_atomic(nir_builder *b, const struct qn_buffer_location *buffer,
                         nir_intrinsic_instr *atomic)
{
    nir_def *zero = nir_imm_int(b, 0);
    nir_if *in_bounds = push_in_bounds(b, buffer, atomic->src[1].ssa, 1);
    nir_def *index = nir_ushr_imm(b, atomic->src[1].ssa, 2);
    nir_atomic_op op = nir_intrinsic_atomic_op(atomic);
    nir_def *old;

    if (atomic->intrinsic == nir_intrinsic_ssbo_atomic_swap) {
        old = nir_global_atomic_swap_quince(b, 32, buffer->address, index, atomic->src[2].ssa,
                                            atomic->src[3].ssa, .atomic_op = op);
    } else {
        old = nir_global_atomic_quince(b, 32, buffer->address, index, atomic->src[2].ssa,
                                       .atomic_op = op);
    }
    if (in_bounds) {
        nir_pop_if(b, in_bounds);
        old = nir_if_phi(b, old, zero);
    }
    nir_def_replace(&atomic->def, old);
}

static void fence_if_volatile(nir_builder *b, const nir_intrinsic_instr *intr)
{
    if (nir_intrinsic_access(intr) & ACCESS_VOLATILE)
        nir_scoped_memory_barrier(b, SCOPE_DEVICE, NIR_MEMORY_ACQ_REL, nir_var_mem_ssbo);
}

const nir_src *qn_accessed_buffer(const nir_intrinsic_instr *intr)
{
    switch (intr->intrinsic) {
    case nir_intrinsic_load_ubo:
    case nir_intrinsic_load_ssbo:
    case nir_intrinsic_ssbo_atomic:
    case nir_intrinsic_ssbo_atomic_swap:
    case nir_intrinsic_get_ssbo_size:
        return &intr->src[0];
    case nir_intrinsic_store_ssbo:
        return &intr->src[1];
    default:
        return NULL;
    }
}

static bool lower_access(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    const struct locator *locator = data;
    const nir_src *index = qn_accessed_buffer(intr);
    nir_intrinsic_op op = intr->intrinsic;

    if (!index)
        return false;
    b->cursor = nir_before_instr(&intr->instr);

    const struct qn_buffer_location buffer = locator->locate(b, intr, *index, locator->data);

    if (op == nir_intrinsic_get_ssbo_size) {
        nir_def_replace(&intr->def, buffer.size_B);
        return true;
    }
    fence_if_volatile(b, intr);
    if (op == nir_intrinsic_store_ssbo)
        lower_store(b, &buffer, intr);
    else if (nir_intrinsic_has_atomic_op(intr))
        lower_atomic(b, &buffer, intr);
    else
        lower_load(b, &buffer, intr);
    return true;
}

bool qn_nir_lower_buffers(nir_shader *nir, qn_buffer_locator *locate, void *data)
{
    struct locator locator = {locate, data};

    return nir_shader_intrinsics_pass(nir, lower_access, nir_metadata_none, &locator);
}
