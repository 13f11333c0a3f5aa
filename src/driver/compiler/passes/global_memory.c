/* Turns NIR's accesses through 64-bit pointers into the hardware's loads, stores and atomics.
 *
 * An instruction moves one byte, one half word, or up to four words, each at its own alignment. It
 * adds a 64-bit base, a zero-extended 32-bit index scaled by up to 16, and a small constant, so
 * most address arithmetic is free. That is found here, while the arithmetic still has 64 bits.
 *
 * A pointer may be null where the program does not follow it. So each access stays in its branch,
 * and keeps its qualifiers: only ACCESS_CAN_SPECULATE lets a later pass move a load out.
 */
#include "driver/compiler/passes/passes.h"

#define WORD_B 4
#define WORD_SHIFT 2
#define MAX_WORDS 4
#define LARGEST_SHIFT 4

/* Offsets and bounds -------------------------------------------------------------------------- */

/* A load that does not lie wholly inside its bound reads zeros. */
static bool lower_offset_load(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    bool is_bounded = intr->intrinsic == nir_intrinsic_load_global_constant_bounded;

    if (!is_bounded && intr->intrinsic != nir_intrinsic_load_global_constant_offset)
        return false;
    b->cursor = nir_before_instr(&intr->instr);

    unsigned components = intr->def.num_components, bit_size = intr->def.bit_size;
    enum gl_access_qualifier access = nir_intrinsic_access(intr);
    nir_def *offset_B = intr->src[1].ssa, *zero = NULL;

    if (is_bounded) {
        nir_def *last_byte = nir_imm_int(b, (int)(components * bit_size / 8 - 1));

        zero = nir_imm_zero(b, components, bit_size);
        access &= ~ACCESS_CAN_SPECULATE;
        nir_push_if(b, nir_ult(b, offset_B, nir_usub_sat(b, intr->src[2].ssa, last_byte)));
    }

    nir_def *address = nir_iadd(b, intr->src[0].ssa, nir_u2u64(b, offset_B));
    nir_def *value =
        nir_build_load_global_constant(b, components, bit_size, address, .access = access,
                                       .align_mul = nir_intrinsic_align_mul(intr),
                                       .align_offset = nir_intrinsic_align_offset(intr));

    if (is_bounded) {
        nir_pop_if(b, NULL);
        value = nir_if_phi(b, value, zero);
    }
    nir_def_replace(&intr->def, value);
    return true;
}

/* Sizes --------------------------------------------------------------------------------------- */

/* It never reads more than was asked for, since the next byte may not be mapped. */
nir_mem_access_size_align qn_fit_access(UNUSED nir_intrinsic_op op, uint8_t size_B,
                                        UNUSED uint8_t bit_size, uint32_t align_mul,
                                        uint32_t align_offset, UNUSED bool offset_is_const,
                                        UNUSED enum gl_access_qualifier access,
                                        UNUSED const void *data)
{
    unsigned element_B =
        MIN3(nir_combined_align(align_mul, align_offset), 1u << util_logbase2(size_B), WORD_B);

    return (nir_mem_access_size_align){
        .num_components = element_B == WORD_B ? MIN2(size_B / WORD_B, MAX_WORDS) : 1,
        .bit_size = 8 * element_B,
        .align = element_B,
    };
}

/* Addresses ----------------------------------------------------------------------------------- */

static bool is_op(nir_scalar scalar, nir_op op)
{
    return nir_scalar_is_alu(scalar) && nir_scalar_alu_op(scalar) == op;
}

static nir_scalar operand(nir_scalar scalar, unsigned i)
{
    return nir_scalar_chase_movs(nir_scalar_chase_alu_src(scalar, i));
}

static nir_def *value_of(nir_builder *b, nir_scalar scalar)
{
    return nir_channel(b, scalar.def, scalar.comp);
}

static bool is_zero(nir_scalar scalar)
{
    return nir_scalar_is_const(scalar) && !nir_scalar_as_uint(scalar);
}

/* Takes a scale that the instruction has off a 64-bit term, and gives its logarithm. */
static unsigned strip_scale(nir_scalar *term)
{
    bool shifts = is_op(*term, nir_op_ishl);

    if (!shifts && !is_op(*term, nir_op_imul) && !is_op(*term, nir_op_amul))
        return 0;
    for (unsigned i = shifts; i < 2; i++) {
        if (!nir_scalar_is_const(operand(*term, i)))
            continue;

        uint64_t constant = nir_scalar_as_uint(operand(*term, i));

        for (unsigned shift = 0; shift <= LARGEST_SHIFT; shift++) {
            if (constant == (shifts ? shift : 1u << shift)) {
                *term = operand(*term, !i);
                return shift;
            }
        }
    }
    return 0;
}

/* Whether the term is a zero-extended value with such a scale. If so, it becomes the index. */
static bool take_index(nir_builder *b, nir_scalar term, struct qn_memory_access *access)
{
    unsigned shift = strip_scale(&term);

    if (!is_op(term, nir_op_u2u64) &&
        !(is_op(term, nir_op_pack_64_2x32_split) && is_zero(operand(term, 1))))
        return false;
    if (operand(term, 0).def->bit_size > 32)
        return false;
    access->index = nir_u2u32(b, value_of(b, operand(term, 0)));
    access->shift = shift;
    return true;
}

/* Constant terms end up outermost in the base, where the back end looks for them. */
static struct qn_memory_access split_address(nir_builder *b, nir_def *address)
{
    struct qn_memory_access access = {0};
    nir_scalar rest = nir_scalar_resolved(address, 0);
    uint64_t constant_B = 0;

    for (unsigned i = 0; i < 2 && is_op(rest, nir_op_iadd);) {
        nir_scalar term = operand(rest, !i);

        if (nir_scalar_is_const(term)) {
            constant_B += nir_scalar_as_uint(term);
        } else if (access.index || !take_index(b, term, &access)) {
            i++;
            continue;
        }
        rest = operand(rest, i);
        i = 0;
    }
    access.base = nir_iadd_imm(b, value_of(b, rest), constant_B);
    return access;
}

/* Accesses ------------------------------------------------------------------------------------ */

static struct qn_memory_access describe(nir_builder *b, nir_intrinsic_instr *intr,
                                        unsigned bit_size)
{
    struct qn_memory_access access = split_address(b, nir_get_io_offset_src(intr)->ssa);

    access.element_size_B = bit_size / 8;
    access.access = nir_intrinsic_access(intr) | QN_ACCESS_INDEX_WRAPS;
    if (intr->intrinsic == nir_intrinsic_load_global_constant)
        access.access |= ACCESS_CAN_REORDER;
    if (access.access & ACCESS_VOLATILE)
        access.access &= ~(ACCESS_CAN_REORDER | ACCESS_CAN_SPECULATE);
    return access;
}

static void lower_load(nir_builder *b, nir_intrinsic_instr *intr)
{
    const struct qn_memory_access access = describe(b, intr, intr->def.bit_size);

    nir_def_replace(&intr->def, nir_u2uN(b, qn_nir_load(b, &access, intr->def.num_components),
                                         intr->def.bit_size));
}

static void lower_store(nir_builder *b, nir_intrinsic_instr *intr)
{
    const struct qn_memory_access access = describe(b, intr, nir_src_bit_size(intr->src[0]));

    qn_nir_store(b, &access, nir_u2u32(b, intr->src[0].ssa));
    nir_instr_remove(&intr->instr);
}

/* An atomic's index always counts words. NULL if the access's cannot be made to. */
static nir_def *word_index(nir_builder *b, const struct qn_memory_access *access)
{
    unsigned remainder_B;

    if (!access->index)
        return NULL;
    if (access->shift == WORD_SHIFT)
        return access->index;
    if (access->shift == 0 &&
        nir_mod_analysis(nir_get_scalar(access->index, 0), nir_type_uint, WORD_B, &remainder_B) &&
        !remainder_B)
        return nir_ushr_imm(b, access->index, WORD_SHIFT);
    return NULL;
}

static void lower_atomic(nir_builder *b, nir_intrinsic_instr *intr)
{
    const struct qn_memory_access access = split_address(b, intr->src[0].ssa);
    nir_def *index = word_index(b, &access), *base = index ? access.base : intr->src[0].ssa;
    nir_atomic_op op = nir_intrinsic_atomic_op(intr);
    unsigned bit_size = intr->def.bit_size;

    if (!index)
        index = nir_imm_int(b, 0);
    nir_def_replace(
        &intr->def,
        intr->intrinsic == nir_intrinsic_global_atomic
            ? nir_global_atomic_quince(b, bit_size, base, index, intr->src[1].ssa, .atomic_op = op)
            : nir_global_atomic_swap_quince(b, bit_size, base, index, intr->src[1].ssa,
                                            intr->src[2].ssa, .atomic_op = op));
}

static bool lower_access(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    b->cursor = nir_before_instr(&intr->instr);
    switch (intr->intrinsic) {
    case nir_intrinsic_load_global:
    case nir_intrinsic_load_global_constant:
        lower_load(b, intr);
        return true;
    case nir_intrinsic_store_global:
        lower_store(b, intr);
        return true;
    case nir_intrinsic_global_atomic:
    case nir_intrinsic_global_atomic_swap:
        lower_atomic(b, intr);
        return true;
    default:
        return false;
    }
}

bool qn_nir_lower_global_memory(nir_shader *nir)
{
    const nir_lower_mem_access_bit_sizes_options sizes = {
        .callback = qn_fit_access,
        .modes = nir_var_mem_global | nir_var_mem_constant,
    };
    bool progress = nir_shader_intrinsics_pass(nir, lower_offset_load, nir_metadata_none, NULL);

    NIR_PASS(progress, nir, nir_lower_mem_access_bit_sizes, &sizes);
    return nir_shader_intrinsics_pass(nir, lower_access, nir_metadata_control_flow, NULL) ||
           progress;
}
