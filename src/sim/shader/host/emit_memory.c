/* Translates what a program reads from its surroundings, and its stores to the tile. */
#include "sim/shader/host/emit.h"

#define QUAD_B (QN_QUAD_LANES * sizeof(uint32_t))
#define QUAD_TYPE qn_llvm.VectorType(e->word, QN_QUAD_LANES)
#define SAME_IN_QUAD(lane) ((lane) * (UINT8_MAX / 3)) /* as a swizzle */

static unsigned part_quads(const struct qn_emitter *e)
{
    return e->width / QN_QUAD_LANES;
}

static struct qn_parts repeat(const struct qn_emitter *e, LLVMValueRef part)
{
    struct qn_parts value = {0};
    for (unsigned i = 0; i < e->part_count; i++)
        value.part[i] = part;
    return value;
}

static struct qn_parts steady_word(struct qn_emitter *e, LLVMValueRef address)
{
    return repeat(e, qn_emit_splat(e, qn_emit_steady_load(e, e->word, address)));
}

static struct qn_parts constant(struct qn_emitter *e, const struct qn_sim_node *node)
{
    static const float hidden[] = QN_HIDDEN_FLOATS;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(hidden); i++) {
        size_t offset_B = offsetof(struct qn_exec, hidden_floats) + i * sizeof(float);
        if (node->imm == qn_float_bits(hidden[i]))
            return steady_word(e, qn_emit_address(e, QN_BASE_EXEC, offset_B));
    }
    LLVMValueRef words = qn_emit_constant(e, node->imm);
    return repeat(e, node->is_mask && e->bit_masks ? qn_emit_condition(e, words) : words);
}

static LLVMValueRef lane_numbers(struct qn_emitter *e, unsigned part)
{
    return qn_emit_series(e, e->width, part * e->width, 1, 1);
}

static LLVMValueRef load_mask(struct qn_emitter *e, LLVMValueRef address, unsigned part)
{
    if (e->bit_masks) {
        address = qn_emit_offset(e, address, part * e->width / 8);
        return CAST(BitCast, BUILD(Load2, INTEGER(e->width), address), e->bits);
    }
    LLVMValueRef bits = BINARY(Shl, qn_emit_constant(e, 1), lane_numbers(e, part));
    LLVMValueRef set = BINARY(And, qn_emit_splat(e, BUILD(Load2, e->word, address)), bits);
    return qn_emit_mask(e, BUILD(ICmp, LLVMIntEQ, set, bits));
}

static LLVMValueRef load_quad_bytes(struct qn_emitter *e, LLVMValueRef address, unsigned part)
{
    size_t first = (size_t)part * part_quads(e), within = first % sizeof(uint32_t);
    LLVMValueRef word = BUILD(Load2, e->word, qn_emit_offset(e, address, first - within));
    LLVMValueRef shifts = qn_emit_series(e, e->width, 8 * within, QN_QUAD_LANES, 8);
    return BINARY(And, BINARY(LShr, qn_emit_splat(e, word), shifts),
                  qn_emit_constant(e, UINT8_MAX));
}

/* ---- Quads ---- */

static bool is_block(const struct qn_emitter *e)
{
    return e->request->variant == QN_VARIANT_BLOCK;
}

static LLVMValueRef join_quads(struct qn_emitter *e, LLVMValueRef *quads)
{
    for (unsigned count = part_quads(e); count > 1; count /= 2) {
        LLVMValueRef both = qn_emit_series(e, 2 * e->width / count, 0, 1, 1);
        for (size_t i = 0; i < count / 2; i++)
            quads[i] = BUILD(ShuffleVector, quads[2 * i], quads[2 * i + 1], both);
    }
    return quads[0];
}

static LLVMValueRef coefficient_address(struct qn_emitter *e, unsigned quad, uint32_t word)
{
    size_t offset_B = offsetof(struct qn_fragment_group, coefficients) + quad * sizeof(void *);
    LLVMValueRef table =
        qn_emit_steady_load(e, e->pointer, qn_emit_address(e, QN_BASE_GROUP, offset_B));
    return qn_emit_offset(e, table, word * sizeof(uint32_t));
}

/* A coefficient is as large as a quad, so its four words come from the same loads. */
static LLVMValueRef load_coefficient(struct qn_emitter *e, uint32_t word, unsigned part)
{
    LLVMValueRef quads[QN_GROUP_QUADS] = {0};
    unsigned within = word % QN_QUAD_LANES;
    for (unsigned i = 0; i < part_quads(e); i++)
        quads[i] = qn_emit_steady_load(
            e, QUAD_TYPE, coefficient_address(e, part * part_quads(e) + i, word - within));
    return qn_emit_swizzle(e, join_quads(e, quads), SAME_IN_QUAD(within));
}

static LLVMValueRef tile_address(struct qn_emitter *e, uint32_t plane, unsigned quad)
{
    size_t index_B = offsetof(struct qn_fragment_group, quads) + quad;
    LLVMValueRef index =
        qn_emit_steady_load(e, e->byte, qn_emit_address(e, QN_BASE_GROUP, index_B));
    index = CAST(ZExt, index, INTEGER(64));
    return BUILD(GEP2, QUAD_TYPE,
                 qn_emit_address(e, QN_BASE_PLANES, plane * sizeof(struct qn_tile_plane)), &index,
                 1);
}

static LLVMValueRef load_tile(struct qn_emitter *e, uint32_t plane, unsigned part)
{
    LLVMValueRef quads[QN_GROUP_QUADS] = {0};
    for (unsigned i = 0; i < part_quads(e); i++)
        quads[i] = BUILD(Load2, QUAD_TYPE, tile_address(e, plane, part * part_quads(e) + i));
    return join_quads(e, quads);
}

void qn_emit_masked_store(struct qn_emitter *e, LLVMValueRef address, LLVMValueRef value,
                          LLVMValueRef condition, unsigned alignment_B)
{
    LLVMTypeRef types[] = {qn_llvm.TypeOf(value), e->pointer};
    LLVMValueRef args[] = {value, address, WORD(alignment_B), condition};
    const bool has_alignment = qn_llvm.major < QN_LLVM_NO_ALIGNMENT_OPERAND;
    if (!has_alignment)
        args[2] = condition;
    qn_emit_intrinsic(e, "llvm.masked.store", args, 3 + has_alignment, types, 2);
}

static void store_masked(struct qn_emitter *e, LLVMValueRef address, LLVMValueRef value,
                         LLVMValueRef condition)
{
    if (e->bit_masks) {
        qn_emit_masked_store(e, address, value, condition, QUAD_B);
    } else {
        LLVMValueRef old = BUILD(Load2, qn_llvm.TypeOf(value), address);
        qn_llvm.BuildStore(e->builder, BUILD(Select, condition, value, old), address);
    }
}

void qn_emit_tile_store(struct qn_emitter *e, uint32_t plane, const struct qn_parts *value,
                        const struct qn_parts *mask)
{
    for (unsigned part = 0; part < e->part_count; part++) {
        LLVMValueRef words = qn_emit_words(e, value->part[part]);
        LLVMValueRef condition = qn_emit_condition(e, mask->part[part]);
        size_t first = (size_t)part * part_quads(e);
        if (is_block(e)) {
            store_masked(e, qn_emit_offset(e, tile_address(e, plane, 0), first * QUAD_B), words,
                         condition);
            continue;
        }
        for (unsigned i = 0; i < part_quads(e); i++) {
            LLVMValueRef quad = qn_emit_series(e, QN_QUAD_LANES, i * QN_QUAD_LANES, 1, 1);
            store_masked(e, tile_address(e, plane, first + i),
                         BUILD(ShuffleVector, words, words, quad),
                         BUILD(ShuffleVector, condition, condition, quad));
        }
    }
}

static LLVMValueRef input_part(struct qn_emitter *e, const struct qn_sim_node *node, unsigned part)
{
    switch (node->op) {
    case QN_IR_LANE:
        return lane_numbers(e, part);
    case QN_IR_LOAD_MASK:
        return load_mask(e, qn_emit_address(e, node->kind, node->imm), part);
    case QN_IR_LOAD_QUADS:
        return load_quad_bytes(e, qn_emit_address(e, node->kind, node->imm), part);
    case QN_IR_COEFFICIENT:
        return load_coefficient(e, node->imm, part);
    default:
        return load_tile(e, node->imm, part);
    }
}

struct qn_parts qn_emit_input(struct qn_emitter *e, const struct qn_sim_node *node)
{
    if (node->op == QN_IR_CONST)
        return constant(e, node);
    if (node->op == QN_IR_UNIFORM)
        return steady_word(e, qn_emit_address(e, QN_BASE_UNIFORMS, node->imm * sizeof(uint32_t)));
    if (node->op == QN_IR_LOAD)
        return qn_emit_load_parts(e, qn_emit_address(e, node->kind, node->imm));
    if (node->op == QN_IR_LOAD_WORD)
        return repeat(
            e, qn_emit_splat(e, BUILD(Load2, e->word, qn_emit_address(e, node->kind, node->imm))));
    if (node->op == QN_IR_COEFFICIENT && is_block(e))
        return steady_word(e, coefficient_address(e, 0, node->imm));
    if (node->op == QN_IR_TILE_LOAD && is_block(e))
        return qn_emit_load_parts(e, tile_address(e, node->imm, 0));

    struct qn_parts value = {0};
    for (unsigned part = 0; part < e->part_count; part++)
        value.part[part] = input_part(e, node, part);
    return value;
}
