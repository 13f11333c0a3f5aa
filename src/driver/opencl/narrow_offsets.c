/* Computes in 32 bits the offset of an access from a pointer that is a kernel's argument.
 *
 * OpenCL C does its address arithmetic in 64 bits, for which this GPU needs several instructions a
 * step. But a valid access lies in the argument's buffer, and no buffer has over 2 GiB. So the low
 * word of the offset is all of it, and the load or store itself can scale that and add it:
 *
 *     p + (sext(y) * width + sext(x)) * 16 + 4    becomes    p + zext(y * width + x) * 16 + 4
 */
#include "driver/compiler/passes/passes.h"
#include "driver/opencl/kernel.h"

#define MAX_TERMS 8
#define MAX_DEPTH 6
#define LARGEST_SHIFT 4

struct address {
    nir_scalar pointer; /* Its def is NULL until it is found. */
    uint64_t constant_B;
    nir_scalar terms[MAX_TERMS];
    uint64_t scales[MAX_TERMS];
    unsigned count;
};

static nir_op op_of(nir_scalar value)
{
    return nir_scalar_is_alu(value) ? nir_scalar_alu_op(value) : nir_num_opcodes;
}

static nir_scalar operand(nir_scalar value, unsigned i)
{
    return nir_scalar_chase_movs(nir_scalar_chase_alu_src(value, i));
}

/* Takes constant factors off a value, and gives their product. */
static uint64_t strip_scale(nir_scalar *value)
{
    const nir_op op = op_of(*value);
    if (op != nir_op_ishl && op != nir_op_imul && op != nir_op_amul)
        return 1;
    for (unsigned i = op == nir_op_ishl; i < 2; i++) {
        if (nir_scalar_is_const(operand(*value, i))) {
            const uint64_t constant = nir_scalar_as_uint(operand(*value, i));
            *value = operand(*value, !i);
            return strip_scale(value) *
                   (op == nir_op_ishl ? BITFIELD64_BIT(constant % 64) : constant);
        }
    }
    return 1;
}

/* An argument may also be a number that is added to a pointer from elsewhere. It is the pointer
 * only if no other term can be one. */
static bool is_plainly_a_number(nir_scalar value)
{
    switch (op_of(value)) {
    case nir_op_i2i64:
    case nir_op_u2u64:
    case nir_op_imul:
    case nir_op_amul:
    case nir_op_ishl:
        return true;
    case nir_op_pack_64_2x32_split: /* An extension that has been lowered. */
        return nir_scalar_is_const(operand(value, 1)) || op_of(operand(value, 1)) == nir_op_ishr;
    default:
        return false;
    }
}

static bool add_terms(struct address *address, nir_scalar value, unsigned depth)
{
    if (nir_scalar_is_const(value)) {
        address->constant_B += nir_scalar_as_uint(value);
        return true;
    }
    if (op_of(value) == nir_op_iadd && depth < MAX_DEPTH) {
        return add_terms(address, operand(value, 0), depth + 1) &&
               add_terms(address, operand(value, 1), depth + 1);
    }
    if (!address->pointer.def && nir_scalar_is_intrinsic(value) &&
        nir_scalar_intrinsic_op(value) == nir_intrinsic_load_kernel_input) {
        address->pointer = value;
        return true;
    }
    if (address->count == MAX_TERMS || !is_plainly_a_number(value))
        return false;
    address->scales[address->count] = strip_scale(&value);
    address->terms[address->count++] = value;
    return true;
}

static nir_def *low_word(nir_builder *b, nir_scalar value, unsigned depth)
{
    const nir_op op = depth < MAX_DEPTH ? op_of(value) : nir_num_opcodes;
    if (op == nir_op_iadd || op == nir_op_isub || op == nir_op_imul || op == nir_op_amul) {
        return nir_build_alu2(b, op == nir_op_amul ? nir_op_imul : op,
                              low_word(b, operand(value, 0), depth + 1),
                              low_word(b, operand(value, 1), depth + 1));
    }
    return nir_u2u32(b, nir_channel(b, value.def, value.comp));
}

static bool narrow_access(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    switch (intr->intrinsic) {
    case nir_intrinsic_load_global:
    case nir_intrinsic_load_global_constant:
    case nir_intrinsic_store_global:
    case nir_intrinsic_global_atomic:
    case nir_intrinsic_global_atomic_swap:
        break;
    default:
        return false;
    }
    nir_src *source = nir_get_io_offset_src(intr);
    struct address address = {0};
    if (!add_terms(&address, nir_scalar_resolved(source->ssa, 0), 0) || !address.pointer.def ||
        !address.count)
        return false;

    uint64_t all_scales = BITFIELD64_BIT(LARGEST_SHIFT);
    for (unsigned i = 0; i < address.count; i++)
        all_scales |= address.scales[i];
    const unsigned shift = (unsigned)ffsll((long long)all_scales) - 1;

    /* The terms alone may be negative, so only what is less than one step stays outside. */
    b->cursor = nir_before_instr(&intr->instr);
    nir_def *index = nir_imm_int(b, (int)(address.constant_B >> shift));
    for (unsigned i = 0; i < address.count; i++) {
        index = nir_iadd(
            b, nir_imul_imm(b, low_word(b, address.terms[i], 0), address.scales[i] >> shift),
            index);
    }
    nir_def *base = nir_iadd_imm(b, nir_channel(b, address.pointer.def, address.pointer.comp),
                                 address.constant_B & BITFIELD_MASK(shift));
    nir_src_rewrite(source, nir_iadd(b, base, nir_ishl_imm(b, nir_u2u64(b, index), shift)));
    return true;
}

bool qn_cl_narrow_offsets(nir_shader *nir)
{
    static_assert(QN_CL_MAX_BUFFER_B <= UINT64_C(1) << 32, "an offset has 32 bits");
    return nir_shader_intrinsics_pass(nir, narrow_access, nir_metadata_control_flow, NULL);
}
