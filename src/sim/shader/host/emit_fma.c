/* Translates the GPU's fused multiply-add, which differs from the host's only where that gives the
 * least normal number (see qn_flushing_fma). So each result must be compared with that number.
 *
 * A branch for each would double LLVM's time. But most programs do nearly all their arithmetic
 * before their first lasting effect, and until then can simply start again. So there, a run of
 * arithmetic has one branch, which leaves the whole SIMD group to the interpreter. */
#include <stdlib.h>

#include "sim/shader/host/emit.h"

/* Whether it does no harm to run the node again, with the same operands, from a program's start. */
static bool is_repeatable(const struct qn_sim_node *node)
{
    const uint32_t calls = 1u << QN_CALL_LOAD | 1u << QN_CALL_LOAD_INVARIANT | 1u << QN_CALL_FENCE |
                           1u << QN_CALL_PRIVATE | 1u << QN_CALL_SUBGROUP | 1u << QN_CALL_TEXTURE |
                           1u << QN_CALL_TEXTURE_INDIRECT | 1u << QN_CALL_READ_TILE |
                           1u << QN_CALL_POSITION | 1u << QN_CALL_ARITHMETIC | 1u << QN_CALL_MATRIX;
    switch (node->op) {
    case QN_IR_CALL:
        return calls >> node->kind & 1;
    case QN_IR_STORE_WORD:
        return node->kind == QN_BASE_EXEC;
    case QN_IR_TILE_STORE:
    case QN_IR_YIELD:
        return false;
    default:
        return true;
    }
}

uint32_t qn_count_repeatable_nodes(const struct qn_sim_ir *ir)
{
    uint32_t *places = calloc(ir->label_count + 1, sizeof(*places)), end = 0;
    if (!places)
        return 0;
    for (; end < ir->count && is_repeatable(&ir->nodes[end]); end++) {
        if (ir->nodes[end].op == QN_IR_LABEL)
            places[ir->nodes[end].imm] = end;
    }
    /* What a later node jumps back to is no longer before every effect. */
    for (uint32_t i = ir->count; i-- > end;) {
        const struct qn_sim_node *node = &ir->nodes[i];
        if (node->op >= QN_IR_JUMP && node->op <= QN_IR_JUMP_NONE && places[node->imm])
            end = QN_MIN(end, places[node->imm]);
    }
    free(places);
    return end;
}

/* 0 in the lanes where some part of the result is the least normal number, of either sign. */
static LLVMValueRef distance_from_edge(struct qn_emitter *e, const struct qn_parts *result,
                                       LLVMValueRef earlier)
{
    LLVMValueRef least = NULL;
    for (unsigned i = 0; i < e->part_count + !!earlier; i++) {
        LLVMValueRef pair[] = {least, earlier};
        if (i < e->part_count)
            pair[1] = BINARY(
                Xor,
                BINARY(And, qn_emit_words(e, result->part[i]), qn_emit_constant(e, ~QN_F32_SIGN)),
                qn_emit_constant(e, qn_float_bits(FLT_MIN)));
        least = least ? qn_emit_intrinsic(e, "llvm.umin", pair, 2, &e->words, 1) : pair[1];
    }
    return least;
}

/* Goes on in the block that it returns, unless a lane of `distance` is 0. */
static LLVMBasicBlockRef branch_at_edge(struct qn_emitter *e, LLVMValueRef distance,
                                        LLVMBasicBlockRef rare)
{
    LLVMValueRef lanes = CAST(
        BitCast, BUILD(ICmp, LLVMIntEQ, distance, qn_llvm.ConstNull(e->words)), INTEGER(e->width));
    LLVMBasicBlockRef after = qn_emit_new_block(e);
    qn_emit_branch_likely(e, BUILD(ICmp, LLVMIntEQ, lanes, qn_llvm.ConstNull(INTEGER(e->width))),
                          after, rare);
    return after;
}

void qn_emit_settle_arithmetic(struct qn_emitter *e)
{
    if (e->unsettled)
        qn_llvm.PositionBuilderAtEnd(e->builder, branch_at_edge(e, e->unsettled, e->start_again));
    e->unsettled = NULL;
}

/* AVX-512 needs no branch: rounding toward zero flushes just the results that the GPU does. */
static struct qn_parts flush_by_truncating(struct qn_emitter *e, struct qn_parts result,
                                           const struct qn_parts sources[3])
{
    const uint32_t toward_zero_quietly = 11;
    for (unsigned i = 0; i < e->part_count; i++) {
        LLVMValueRef args[4] = {[3] = WORD(toward_zero_quietly)};
        for (unsigned s = 0; s < 3; s++)
            args[s] = CAST(BitCast, sources[s].part[i], e->floats);
        LLVMValueRef truncated =
            qn_emit_intrinsic(e, "llvm.x86.avx512.vfmadd.ps.512", args, 4, NULL, 0);
        result.part[i] =
            BUILD(Select, BUILD(FCmp, LLVMRealOEQ, truncated, qn_llvm.ConstNull(e->floats)),
                  truncated, result.part[i]);
    }
    return result;
}

struct qn_parts qn_emit_flushing_fma(struct qn_emitter *e, const struct qn_sim_node *node,
                                     const struct qn_parts sources[3])
{
    struct qn_sim_node plain = *node;
    plain.op = QN_IR_FMA;
    struct qn_parts result = qn_emit_lanewise(e, &plain, sources);
    if (node < e->request->ir->nodes + e->repeatable_count) {
        e->unsettled = distance_from_edge(e, &result, e->unsettled);
        return result;
    }
    if (e->request->unit == QN_VECTOR_AVX512)
        return flush_by_truncating(e, result, sources);

    LLVMBasicBlockRef from[] = {qn_llvm.GetInsertBlock(e->builder), qn_emit_new_block(e)};
    LLVMBasicBlockRef after = branch_at_edge(e, distance_from_edge(e, &result, NULL), from[1]);
    qn_llvm.PositionBuilderAtEnd(e->builder, from[1]);
    struct qn_parts exact = qn_emit_by_call(e, QN_IR_FMA_FLUSH, sources);
    for (unsigned i = 0; i < e->part_count; i++)
        exact.part[i] = CAST(BitCast, exact.part[i], e->floats);
    qn_llvm.BuildBr(e->builder, after);

    qn_llvm.PositionBuilderAtEnd(e->builder, after);
    for (unsigned i = 0; i < e->part_count; i++) {
        LLVMValueRef choices[] = {result.part[i], exact.part[i]};
        result.part[i] = BUILD(Phi, e->floats);
        qn_llvm.AddIncoming(result.part[i], choices, from, QN_ARRAY_SIZE(from));
    }
    return result;
}
