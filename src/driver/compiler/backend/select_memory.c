/* Selects loads, stores and atomics of device memory, threadgroup memory and the private frame. */
#include "driver/compiler/backend/hw_ops.h"
#include "driver/compiler/backend/passes.h"
#include "driver/compiler/backend/select.h"

#include "util/format/u_format.h"

#define WORD_SHIFT 2
#define LARGEST_STEP_SHIFT 4

/* The sources of an access, in the order of the machine's operands. */
struct address {
    struct qn_ref base[2];
    unsigned base_words;
    struct qn_ref index;
    unsigned shift;
    int64_t offset;
};

static struct qn_ir_instr *build_access(struct qn_selector *s, enum qn_op op, unsigned dest_count,
                                        const struct address *address, const struct qn_ref *data,
                                        unsigned data_words)
{
    struct qn_ir_instr *instr =
        qn_build(s->at, op, dest_count, address->base_words + 1 + data_words, NULL);
    struct qn_ref *src = instr->src;

    for (unsigned i = 0; i < address->base_words; i++, src++) {
        *src = address->base[i];
        src->operand = QN_SRC_BASE;
    }
    *src = address->index;
    src++->operand = QN_SRC_INDEX;
    for (unsigned i = 0; i < data_words; i++, src++) {
        *src = data[i];
        src->operand = QN_SRC_DATA;
    }
    instr->hw.offset = (int32_t)address->offset;
    return instr;
}

static void set_format(struct qn_ir_instr *instr, unsigned size_B, unsigned words, unsigned shift)
{
    static const enum qn_mem_format by_words[] = {QN_MEM_I32, QN_MEM_I32X2, QN_MEM_I32X3,
                                                  QN_MEM_I32X4};

    if (size_B == 4)
        instr->hw.mem_format = by_words[words - 1];
    else
        instr->hw.mem_format = size_B == 2 ? QN_MEM_I16 : QN_MEM_I8;
    instr->hw.step_B = (uint8_t)(1u << shift);
    if (size_B < 4)
        (instr->dest_count ? instr->dest : &instr->src[instr->src_count - 1])->part = QN_LOW_HALF;
}

/* If `scalar` is `op` of something and a constant, gives the two. */
static bool split_constant(nir_scalar scalar, nir_op op, nir_scalar *rest, int64_t *constant)
{
    if (!nir_scalar_is_alu(scalar) || nir_scalar_alu_op(scalar) != op)
        return false;
    for (unsigned i = op == nir_op_iadd ? 0 : 1; i < 2; i++) {
        nir_scalar source = nir_scalar_chase_movs(nir_scalar_chase_alu_src(scalar, i));

        if (nir_scalar_is_const(source)) {
            *constant = nir_scalar_as_int(source);
            *rest = nir_scalar_chase_movs(nir_scalar_chase_alu_src(scalar, !i));
            return true;
        }
    }
    return false;
}

/* Device memory ------------------------------------------------------------------------------- */

static bool absorb_offset(struct address *address, int64_t more_B)
{
    /* A load may start at any of its components. */
    const int64_t largest_B = INT16_MAX - 4 * QN_MAX_DESTS;

    if (more_B < INT16_MIN - address->offset || more_B > largest_B - address->offset)
        return false;
    address->offset += more_B;
    return true;
}

/* The hardware adds in 64 bits, so an addend comes out of the index only if it cannot wrap. */
static nir_scalar absorb_index_addend(struct address *address, nir_scalar index)
{
    nir_scalar rest;
    int64_t addend;

    if (split_constant(index, nir_op_iadd, &rest, &addend) && addend >= 0 &&
        nir_instr_as_alu(index.def->parent_instr)->no_unsigned_wrap &&
        absorb_offset(address, addend << address->shift))
        return rest;
    return index;
}

static struct address device_address(struct qn_selector *s, nir_intrinsic_instr *intr,
                                     unsigned first_src)
{
    nir_scalar base = nir_scalar_resolved(intr->src[first_src].ssa, 0);
    nir_scalar index = nir_scalar_resolved(intr->src[first_src + 1].ssa, 0);
    struct address address = {.base_words = 2, .shift = (unsigned)nir_intrinsic_base(intr)};
    nir_scalar rest;
    int64_t constant;

    while (split_constant(base, nir_op_iadd, &rest, &constant) && absorb_offset(&address, constant))
        base = rest;
    address.base[0] = qn_scalar_word(s, base, 0);
    address.base[1] = qn_scalar_word(s, base, 1);

    if (nir_scalar_is_const(index) &&
        absorb_offset(&address, (int64_t)nir_scalar_as_uint(index) << address.shift)) {
        address.index = qn_const(0);
        address.shift = 0;
        return address;
    }
    index = absorb_index_addend(&address, index);
    if (split_constant(index, nir_op_ishl, &rest, &constant) && constant >= 0 &&
        address.shift + constant <= LARGEST_STEP_SHIFT &&
        (!(nir_intrinsic_access(intr) & QN_ACCESS_INDEX_WRAPS) ||
         nir_instr_as_alu(index.def->parent_instr)->no_unsigned_wrap)) {
        address.shift += (unsigned)constant;
        index = rest;
    }
    address.index = qn_scalar_word(s, index, 0);
    return address;
}

static unsigned element_size_B(const nir_intrinsic_instr *intr)
{
    return util_format_get_blocksize(nir_intrinsic_format(intr));
}

/* An access of `words` words or one narrow element: a store of `data`, or a load to the result's
 * words from `first` on. A coherent one goes past the core's cache, and has no form for three
 * words.
 */
static void access_device(struct qn_selector *s, nir_intrinsic_instr *intr, struct address address,
                          unsigned first, unsigned words)
{
    bool coherent = nir_intrinsic_access(intr) & (ACCESS_COHERENT | ACCESS_VOLATILE);
    unsigned size_B = element_size_B(intr);
    struct qn_ir_instr *instr;

    if (coherent && words == 3) {
        access_device(s, intr, address, first, 2);
        access_device(s, intr, address, first + 2, 1);
        return;
    }
    address.offset += (int64_t)first * size_B;
    if (intr->intrinsic == nir_intrinsic_store_quince) {
        instr =
            build_access(s, QN_OP_ST, 0, &address, qn_words(s, intr->src[0].ssa) + first, words);
    } else {
        instr = build_access(s, QN_OP_LD, words, &address, NULL, 0);
        instr->reorderable = intr->intrinsic == nir_intrinsic_load_constant_quince;
        qn_bind_results(s, &intr->def, first, instr);
    }
    instr->hw.coherent = coherent;
    set_format(instr, size_B, words, address.shift);
}

static void select_device_access(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    bool is_store = intr->intrinsic == nir_intrinsic_store_quince;
    struct address address = device_address(s, intr, is_store);
    unsigned mask =
        is_store ? nir_component_mask(intr->num_components) : nir_def_components_read(&intr->def);

    if (!mask)
        return;
    if (nir_intrinsic_access(intr) & ACCESS_VOLATILE)
        qn_select_fence(s, QN_FENCE_DEVICE);

    unsigned first = (unsigned)ffs((int)mask) - 1;

    access_device(s, intr, address, first, util_last_bit(mask) - first);
    if (!is_store && element_size_B(intr) < 4) {
        /* Only the loaded bits are known on silicon to be right. */
        struct qn_ref *result = qn_words(s, &intr->def);

        *result = qn_select_extract(s, *result, qn_const(0), 8 * element_size_B(intr));
    }
}

/* Atomics ------------------------------------------------------------------------------------- */

static bool find_atomic(nir_atomic_op op, enum qn_atomic *atomic)
{
    static const struct {
        nir_atomic_op op;
        enum qn_atomic atomic;
    } atomics[] = {
        {nir_atomic_op_iadd, QN_ATOMIC_ADD},        {nir_atomic_op_imin, QN_ATOMIC_SMIN},
        {nir_atomic_op_umin, QN_ATOMIC_UMIN},       {nir_atomic_op_imax, QN_ATOMIC_SMAX},
        {nir_atomic_op_umax, QN_ATOMIC_UMAX},       {nir_atomic_op_iand, QN_ATOMIC_AND},
        {nir_atomic_op_ior, QN_ATOMIC_OR},          {nir_atomic_op_ixor, QN_ATOMIC_XOR},
        {nir_atomic_op_xchg, QN_ATOMIC_XCHG},       {nir_atomic_op_fadd, QN_ATOMIC_FADD},
        {nir_atomic_op_cmpxchg, QN_ATOMIC_CMPXCHG},
    };

    for (unsigned i = 0; i < ARRAY_SIZE(atomics); i++) {
        if (atomics[i].op == op) {
            *atomic = atomics[i].atomic;
            return true;
        }
    }
    return false;
}

static void select_atomic(struct qn_selector *s, nir_intrinsic_instr *intr, enum qn_op op,
                          const struct address *address, unsigned first_data)
{
    unsigned words = nir_intrinsic_infos[intr->intrinsic].num_srcs - first_data;
    /* The hardware takes the new value before the expected one. */
    struct qn_ref data[2] = {qn_words(s, intr->src[first_data + words - 1].ssa)[0],
                             qn_words(s, intr->src[first_data].ssa)[0]};
    /* A threadgroup atomic without a result has not run on silicon. */
    bool returns = op == QN_OP_TGATOM || !nir_def_is_unused(&intr->def);
    struct qn_ir_instr *instr = build_access(s, op, returns, address, data, words);

    if (intr->def.bit_size != 32)
        qn_ir_fail(s->ir, "atomic operations on %u bits are not supported", intr->def.bit_size);
    if (!find_atomic(nir_intrinsic_atomic_op(intr), &instr->hw.atomic) ||
        (op == QN_OP_TGATOM && instr->hw.atomic == QN_ATOMIC_FADD))
        qn_ir_fail(s->ir, "the only atomic arithmetic on floats is addition, in buffers");
    qn_bind_results(s, &intr->def, 0, instr);
}

static void select_device_atomic(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    const struct qn_ref *base = qn_words(s, intr->src[0].ssa);
    struct address address = {
        .base = {base[0], base[1]},
        .base_words = 2,
        .index = qn_words(s, intr->src[1].ssa)[0],
    };

    select_atomic(s, intr, QN_OP_ATOM, &address, 2);
}

/* Threadgroup memory -------------------------------------------------------------------------- */

/* The instructions have no offset, and count in steps of their own size. */
static struct address shared_address(struct qn_selector *s, nir_intrinsic_instr *intr,
                                     unsigned more_B, unsigned shift)
{
    nir_scalar offset = nir_scalar_resolved(nir_get_io_offset_src(intr)->ssa, 0), rest;
    uint32_t constant_B = (uint32_t)nir_intrinsic_base(intr) + more_B;
    struct qn_ref index = qn_scalar_word(s, offset, 0);
    int64_t amount;

    if (index.file == QN_FILE_IMM) {
        index = qn_const((index.value + constant_B) >> shift);
    } else if (split_constant(offset, nir_op_ishl, &rest, &amount) && amount == shift) {
        index = qn_scalar_word(s, rest, 0);
        if (constant_B)
            index = QN_VALUE(s, QN_OP_IADD, index, qn_const(constant_B >> shift));
    } else {
        if (constant_B)
            index = QN_VALUE(s, QN_OP_IADD, index, qn_const(constant_B));
        if (shift)
            index = qn_select_extract(s, index, qn_const(shift), 0);
    }
    return (struct address){
        .base = {qn_part_of(qn_ref_to(QN_FILE_UNIFORM, 2 * s->options->shared_root), QN_LOW_HALF)},
        .base_words = 1,
        .index = qn_part_of(index, QN_LOW_HALF),
    };
}

static void select_shared_access(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    bool is_load = intr->intrinsic == nir_intrinsic_load_shared;
    unsigned all = nir_component_mask(intr->num_components);
    unsigned mask = is_load ? all : nir_intrinsic_write_mask(intr);
    unsigned size_B = (is_load ? &intr->def : intr->src[0].ssa)->bit_size / 8;
    unsigned words = intr->num_components, shift = util_logbase2_ceil(words * size_B);

    assert(size_B >= 1 && size_B <= 4);
    if (mask != all || size_B < 4 || words > QN_MAX_DESTS ||
        nir_intrinsic_align(intr) < 1u << shift) {
        words = 1;
        shift = util_logbase2(size_B);
    }
    for (unsigned c = 0; c < intr->num_components; c += words) {
        if (!(mask & 1u << c))
            continue;

        struct address address = shared_address(s, intr, size_B * c, shift);
        struct qn_ir_instr *instr = is_load
                                        ? build_access(s, QN_OP_TGLD, words, &address, NULL, 0)
                                        : build_access(s, QN_OP_TGST, 0, &address,
                                                       qn_words(s, intr->src[0].ssa) + c, words);

        set_format(instr, size_B, words, shift);
        if (is_load)
            qn_bind_results(s, &intr->def, c, instr);
    }
}

/* The private frame --------------------------------------------------------------------------- */

static void select_scratch_access(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    bool is_load = intr->intrinsic == nir_intrinsic_load_scratch;
    struct address address = {.index = qn_words(s, nir_get_io_offset_src(intr)->ssa)[0]};
    unsigned mask = is_load ? nir_def_components_read(&intr->def) : nir_intrinsic_write_mask(intr);
    uint32_t first = 0;

    s->ir->scratch_words = DIV_ROUND_UP(s->nir->scratch_size, 4);
    if (s->ir->scratch_words > QN_MAX_FRAME_WORDS) {
        qn_ir_fail(s->ir, "local arrays take %u bytes at once, and the limit is %u",
                   s->nir->scratch_size, 4 * QN_MAX_FRAME_WORDS);
    }
    if (address.index.file == QN_FILE_IMM) {
        first = address.index.value;
        address.index = qn_const(0);
    }
    u_foreach_bit(c, mask) {
        address.offset = first + c;
        if (is_load)
            qn_bind_results(s, &intr->def, c, build_access(s, QN_OP_PLD, 1, &address, NULL, 0));
        else
            build_access(s, QN_OP_PST, 0, &address, qn_words(s, intr->src[0].ssa) + c, 1);
    }
}

bool qn_select_memory(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    switch (intr->intrinsic) {
    case nir_intrinsic_load_quince:
    case nir_intrinsic_load_constant_quince:
        if (intr->num_components > QN_MAX_DESTS || intr->def.bit_size != 32)
            return false;
        select_device_access(s, intr);
        return true;
    case nir_intrinsic_store_quince:
        if (intr->num_components > QN_MAX_DESTS)
            return false;
        select_device_access(s, intr);
        return true;
    case nir_intrinsic_global_atomic_quince:
    case nir_intrinsic_global_atomic_swap_quince:
        select_device_atomic(s, intr);
        return true;
    case nir_intrinsic_load_shared:
    case nir_intrinsic_store_shared:
        select_shared_access(s, intr);
        return true;
    case nir_intrinsic_shared_atomic:
    case nir_intrinsic_shared_atomic_swap: {
        struct address address = shared_address(s, intr, 0, WORD_SHIFT);

        select_atomic(s, intr, QN_OP_TGATOM, &address, 1);
        return true;
    }
    case nir_intrinsic_load_scratch:
    case nir_intrinsic_store_scratch:
        select_scratch_access(s, intr);
        return true;
    default:
        return false;
    }
}
