/* Translates the lane-wise operations of ir_ops.h. */
#include "sim/shader/host/emit.h"
#include "sim/shader/host/target.h"

#define CONSTANT(bits) qn_emit_constant(e, bits)
#define FLOATS(value) CAST(BitCast, value, e->floats)
#define LANES_OF(type) qn_llvm.VectorType(type, e->width)

static LLVMValueRef high_product(struct qn_emitter *e, LLVMOpcode extend, LLVMValueRef a,
                                 LLVMValueRef b)
{
    LLVMTypeRef wide = LANES_OF(INTEGER(64));
    LLVMValueRef product = BINARY(Mul, BUILD(Cast, extend, a, wide), BUILD(Cast, extend, b, wide));
    return CAST(Trunc, BINARY(LShr, product, CAST(ZExt, CONSTANT(32), wide)), e->words);
}

/* LLVM's shifts are undefined from 32 up. */
static LLVMValueRef shift(struct qn_emitter *e, const struct qn_sim_node *node, LLVMOpcode op,
                          LLVMValueRef a, LLVMValueRef b)
{
    if (e->request->ir->nodes[node->src[1]].possible < 32)
        return BUILD(BinOp, op, a, b);
    LLVMValueRef in_range = BUILD(ICmp, LLVMIntULT, b, CONSTANT(32));
    if (op == LLVMAShr)
        return BINARY(AShr, a, BUILD(Select, in_range, b, CONSTANT(31)));
    return BUILD(Select, in_range, BUILD(BinOp, op, a, b), CONSTANT(0));
}

static LLVMValueRef integer_op(struct qn_emitter *e, const struct qn_sim_node *node, LLVMValueRef a,
                               LLVMValueRef b, LLVMValueRef c)
{
    static const LLVMOpcode plain[] = {
        [QN_IR_ADD] = LLVMAdd,      [QN_IR_SUB] = LLVMSub,      [QN_IR_MUL] = LLVMMul,
        [QN_IR_AND] = LLVMAnd,      [QN_IR_OR] = LLVMOr,        [QN_IR_XOR] = LLVMXor,
        [QN_IR_SHL] = LLVMShl,      [QN_IR_SHR] = LLVMLShr,     [QN_IR_SAR] = LLVMAShr,
        [QN_IR_MULHI_U] = LLVMZExt, [QN_IR_MULHI_S] = LLVMSExt,
    };
    switch (node->op) {
    case QN_IR_MULHI_U:
    case QN_IR_MULHI_S:
        return high_product(e, plain[node->op], a, b);
    case QN_IR_SHL:
    case QN_IR_SHR:
    case QN_IR_SAR:
        return shift(e, node, plain[node->op], a, b);
    case QN_IR_PACK:
        return BINARY(Or, BINARY(And, a, CONSTANT(UINT16_MAX)), BINARY(Shl, b, CONSTANT(16)));
    case QN_IR_SELECT:
        return BUILD(Select, qn_emit_condition(e, a), b, c);
    case QN_IR_EQ:
        return qn_emit_mask(e, BUILD(ICmp, LLVMIntEQ, a, b));
    case QN_IR_ULT:
        return qn_emit_mask(e, BUILD(ICmp, LLVMIntULT, a, b));
    case QN_IR_SLT:
        return qn_emit_mask(e, BUILD(ICmp, LLVMIntSLT, a, b));
    default:
        return BUILD(BinOp, plain[node->op], a, b);
    }
}

static LLVMValueRef conversion(struct qn_emitter *e, enum qn_ir_op op, LLVMValueRef a)
{
    LLVMTypeRef shorts = LANES_OF(INTEGER(16));
    LLVMTypeRef halves = LANES_OF(qn_llvm.HalfTypeInContext(e->context));
    switch (op) {
    case QN_IR_I2F:
        return CAST(SIToFP, qn_emit_words(e, a), e->floats);
    case QN_IR_U2F:
        return CAST(UIToFP, qn_emit_words(e, a), e->floats);
    case QN_IR_F2I:
        return CAST(FPToSI, FLOATS(a), e->words);
    case QN_IR_F2U:
        return CAST(FPToUI, FLOATS(a), e->words);
    case QN_IR_H2F:
        return CAST(FPExt, CAST(BitCast, CAST(Trunc, qn_emit_words(e, a), shorts), halves),
                    e->floats);
    case QN_IR_F2H:
        return CAST(ZExt, CAST(BitCast, CAST(FPTrunc, FLOATS(a), halves), shorts), e->words);
    default:
        return BUILD(Select, BUILD(FCmp, LLVMRealUNO, FLOATS(a), FLOATS(a)), CONSTANT(QN_F32_NAN),
                     qn_emit_words(e, a));
    }
}

/* On AArch64 LLVM makes a choice of floats into FMINNM, which lets a signalling NaN through. */
static LLVMValueRef extremum(struct qn_emitter *e, LLVMRealPredicate order, LLVMValueRef a,
                             LLVMValueRef b)
{
    LLVMValueRef takes_a = BUILD(FCmp, order, a, b);
    if (QN_HOST_IS_X86)
        return BUILD(Select, takes_a, a, b);
    a = qn_emit_words(e, a);
    b = qn_emit_words(e, b);
    return BINARY(Xor, b, BINARY(And, BINARY(Xor, a, b), qn_emit_mask(e, takes_a)));
}

static LLVMValueRef float_op(struct qn_emitter *e, enum qn_ir_op op, LLVMValueRef *args,
                             unsigned count)
{
    static const char *const intrinsics[] = {
        [QN_IR_FMA] = "llvm.fma",     [QN_IR_FSQRT] = "llvm.sqrt",  [QN_IR_FABS] = "llvm.fabs",
        [QN_IR_RINT] = "llvm.rint",   [QN_IR_FLOOR] = "llvm.floor", [QN_IR_CEIL] = "llvm.ceil",
        [QN_IR_TRUNC] = "llvm.trunc",
    };
    LLVMValueRef a = args[0], b = args[1];
    switch (op) {
    case QN_IR_FEQ:
        return qn_emit_mask(e, BUILD(FCmp, LLVMRealOEQ, a, b));
    case QN_IR_FLT:
        return qn_emit_mask(e, BUILD(FCmp, LLVMRealOLT, a, b));
    case QN_IR_FLE:
        return qn_emit_mask(e, BUILD(FCmp, LLVMRealOLE, a, b));
    case QN_IR_FADD:
        return BINARY(FAdd, a, b);
    case QN_IR_FMUL:
        return BINARY(FMul, a, b);
    case QN_IR_FDIV:
        return BINARY(FDiv, a, b);
    case QN_IR_FMIN:
        return extremum(e, LLVMRealOLT, a, b);
    case QN_IR_FMAX:
        return extremum(e, LLVMRealOGT, a, b);
    case QN_IR_FNEG:
        return BUILD(FNeg, a);
    default:
        return qn_emit_intrinsic(e, intrinsics[op], args, count, &e->floats, 1);
    }
}

static LLVMValueRef one_part(struct qn_emitter *e, const struct qn_sim_node *node,
                             LLVMValueRef *args)
{
    if (node->op >= QN_IR_I2F)
        return conversion(e, node->op, args[0]);

    bool is_float = node->op >= QN_IR_FEQ;
    unsigned count = 0;
    for (; count < 3 && args[count]; count++) {
        if (qn_llvm.TypeOf(args[count]) != e->bits)
            args[count] = CAST(BitCast, args[count], is_float ? e->floats : e->words);
    }
    return is_float ? float_op(e, node->op, args, count)
                    : integer_op(e, node, args[0], args[1], args[2]);
}

/* SSE2 has no instruction for these, and an image cannot call the C library. */
static bool needs_call(const struct qn_emitter *e, enum qn_ir_op op)
{
    return QN_HOST_IS_X86 && e->request->unit == QN_VECTOR_BASELINE &&
           (op == QN_IR_FMA || op == QN_IR_FMA_FLUSH || (op >= QN_IR_RINT && op <= QN_IR_TRUNC) ||
            op >= QN_IR_H2F);
}

struct qn_parts qn_emit_by_call(struct qn_emitter *e, enum qn_ir_op op,
                                const struct qn_parts sources[3])
{
    LLVMValueRef operands = qn_emit_address(e, QN_BASE_EXEC, offsetof(struct qn_exec, operands));
    for (unsigned i = 0; i < 3 && sources[i].part[0]; i++)
        qn_emit_store_parts(e, qn_emit_offset(e, operands, i * sizeof(union qn_lanes)),
                            &sources[i]);
    qn_emit_call(e, QN_CALL_LANEWISE, op, WORD(QN_ALL_LANES));
    return qn_emit_load_parts(e, operands);
}

struct qn_parts qn_emit_lanewise(struct qn_emitter *e, const struct qn_sim_node *node,
                                 const struct qn_parts sources[3])
{
    if (needs_call(e, node->op))
        return qn_emit_by_call(e, node->op, sources);
    if (node->op == QN_IR_FMA_FLUSH)
        return qn_emit_flushing_fma(e, node, sources);

    struct qn_parts result = {0};
    for (unsigned i = 0; i < e->part_count; i++) {
        LLVMValueRef args[] = {sources[0].part[i], sources[1].part[i], sources[2].part[i]};
        result.part[i] = i && node->invariant ? result.part[0] : one_part(e, node, args);
    }
    return result;
}
