/* Fits accesses to shared memory to the hardware's: aligned vectors, indexed in steps of their own
 * size. Each is kept inside the allocation, since what the hardware does outside it is unknown. */
#include "driver/compiler/passes/passes.h"
#include "util/hash_table.h"

#define MAX_WORDS 4
#define MAX_DIVISION_DEPTH 8

static unsigned step_B(unsigned count, unsigned bit_size)
{
    return bit_size / 8 * util_next_power_of_two(count);
}

static unsigned element_bit_size(const nir_intrinsic_instr *intr)
{
    return intr->intrinsic == nir_intrinsic_store_shared ? nir_src_bit_size(intr->src[0])
                                                         : intr->def.bit_size;
}

static bool can_join(unsigned align_mul, unsigned align_offset, unsigned bit_size, unsigned words,
                     int64_t hole_B, nir_intrinsic_instr *low, nir_intrinsic_instr *high,
                     UNUSED void *data)
{
    return hole_B <= 0 && words <= MAX_WORDS && bit_size == 32 && element_bit_size(low) == 32 &&
           element_bit_size(high) == 32 &&
           nir_combined_align(align_mul, align_offset) >= step_B(words, 32);
}

/* value >> shift, but for its top `shift` bits. Dividing each term of a sum saves the shifts that
 * made them bytes. NULL if a term is not plainly a multiple. */
static nir_def *divide_terms(nir_builder *b, nir_scalar value, unsigned shift, unsigned depth)
{
    value = nir_scalar_chase_movs(value);
    if (nir_scalar_is_const(value)) {
        int32_t constant = (int32_t)nir_scalar_as_int(value);

        return constant & BITFIELD_MASK(shift) ? NULL : nir_imm_int(b, constant >> shift);
    }
    if (!nir_scalar_is_alu(value) || depth == MAX_DIVISION_DEPTH)
        return NULL;

    nir_op op = nir_scalar_alu_op(value);

    if (op != nir_op_iadd && op != nir_op_imul && op != nir_op_ishl)
        return NULL;

    nir_scalar left = nir_scalar_chase_alu_src(value, 0),
               right = nir_scalar_chase_alu_src(value, 1);

    if (op == nir_op_ishl) {
        if (!nir_scalar_is_const(right) || nir_scalar_as_uint(right) % 32 < shift)
            return NULL;
        return nir_ishl_imm(b, nir_channel(b, left.def, left.comp),
                            nir_scalar_as_uint(right) % 32 - shift);
    }

    nir_def *second = divide_terms(b, right, shift, depth + 1);
    nir_def *first = op == nir_op_imul ? nir_channel(b, left.def, left.comp)
                                       : divide_terms(b, left, shift, depth + 1);

    return first && second ? nir_build_alu2(b, op, first, second) : NULL;
}

/* Gives the logarithm of the access's step, if it is to shared memory. */
static bool find_step(const nir_intrinsic_instr *intr, unsigned *shift)
{
    switch (intr->intrinsic) {
    case nir_intrinsic_load_shared:
    case nir_intrinsic_store_shared:
    case nir_intrinsic_shared_atomic:
    case nir_intrinsic_shared_atomic_swap:
        *shift = util_logbase2(step_B(MAX2(intr->num_components, 1), element_bit_size(intr)));
        return true;
    default:
        return false;
    }
}

static bool offset_to_index(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    unsigned shift;

    if (!find_step(intr, &shift))
        return false;
    b->cursor = nir_before_instr(&intr->instr);

    nir_src *source = nir_get_io_offset_src(intr);
    nir_def *offset_B = nir_iadd_imm(b, source->ssa, nir_intrinsic_base(intr));
    nir_def *index = divide_terms(b, nir_get_scalar(offset_B, 0), shift, 0);

    nir_intrinsic_set_base(intr, 0);
    nir_src_rewrite(source, index ? index : nir_ushr_imm(b, offset_B, shift));
    return true;
}

static bool index_to_bounded_offset(nir_builder *b, nir_intrinsic_instr *intr, void *bounds)
{
    unsigned shift;

    if (!find_step(intr, &shift))
        return false;
    b->cursor = nir_before_instr(&intr->instr);

    nir_src *source = nir_get_io_offset_src(intr);
    nir_def *index = source->ssa;
    /* The hardware allocates a power of two. */
    unsigned last = (util_next_power_of_two(b->shader->info.shared_size) - 1) >> shift;

    if (nir_unsigned_upper_bound(b->shader, bounds, nir_scalar_resolved(index, 0), NULL) > last)
        index = nir_iand_imm(b, index, last);
    nir_src_rewrite(source, nir_ishl_imm(b, index, shift));
    return true;
}

bool qn_nir_split_shared_accesses(nir_shader *nir)
{
    const nir_lower_mem_access_bit_sizes_options sizes = {.callback = qn_fit_access,
                                                          .modes = nir_var_mem_shared};

    return nir->info.shared_size && nir_lower_mem_access_bit_sizes(nir, &sizes);
}

/* Nothing algebraic may follow: the back end looks for the shift that this leaves. */
void qn_nir_lower_shared_memory(nir_shader *nir)
{
    const nir_load_store_vectorize_options joining = {.callback = can_join,
                                                      .modes = nir_var_mem_shared};
    struct hash_table *bounds = _mesa_pointer_hash_table_create(NULL);

    NIR_PASS(_, nir, nir_lower_io_to_scalar, nir_var_mem_shared, NULL, NULL);
    NIR_PASS(_, nir, nir_opt_load_store_vectorize, &joining);
    nir_shader_intrinsics_pass(nir, offset_to_index, nir_metadata_control_flow, NULL);
    NIR_PASS(_, nir, nir_copy_prop); /* The bounds are not followed through moves. */
    nir_shader_intrinsics_pass(nir, index_to_bounded_offset, nir_metadata_control_flow, bounds);
    NIR_PASS(_, nir, nir_opt_constant_folding);
    qn_nir_sweep(nir);
    NIR_PASS(_, nir, nir_opt_cse);
    _mesa_hash_table_destroy(bounds, NULL);
}
