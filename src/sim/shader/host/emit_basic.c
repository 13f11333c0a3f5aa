/* Small pieces of LLVM IR that the translation is made of. */
#include <string.h>

#include "sim/shader/host/emit.h"

LLVMValueRef qn_emit_series(struct qn_emitter *e, unsigned count, uint32_t first, unsigned group,
                            uint32_t step)
{
    LLVMValueRef lanes[QN_LANES];
    for (unsigned i = 0; i < count; i++)
        lanes[i] = WORD(first + i / group * step);
    return qn_llvm.ConstVector(lanes, count);
}

LLVMValueRef qn_emit_constant(struct qn_emitter *e, uint32_t bits)
{
    return qn_emit_series(e, e->width, bits, 1, 0);
}

LLVMValueRef qn_emit_splat(struct qn_emitter *e, LLVMValueRef scalar)
{
    LLVMValueRef none = qn_llvm.GetPoison(e->words);
    return BUILD(ShuffleVector, BUILD(InsertElement, none, scalar, WORD(0)), none,
                 qn_llvm.ConstNull(e->words));
}

LLVMValueRef qn_emit_swizzle(struct qn_emitter *e, LLVMValueRef value, unsigned pattern)
{
    LLVMValueRef from[QN_LANES];
    for (unsigned i = 0; i < e->width; i++) {
        unsigned within = i % QN_QUAD_LANES;
        from[i] = WORD(i - within + (pattern >> 2 * within) % QN_QUAD_LANES);
    }
    return BUILD(ShuffleVector, value, value, qn_llvm.ConstVector(from, e->width));
}

LLVMValueRef qn_emit_intrinsic(struct qn_emitter *e, const char *name, LLVMValueRef *args,
                               unsigned count, LLVMTypeRef *overloads, unsigned overload_count)
{
    LLVMValueRef function = qn_llvm.GetIntrinsicDeclaration(
        e->module, qn_llvm.LookupIntrinsicID(name, strlen(name)), overloads, overload_count);
    return BUILD(Call2, qn_llvm.GlobalGetValueType(function), function, args, count);
}

LLVMValueRef qn_emit_mask(struct qn_emitter *e, LLVMValueRef condition)
{
    return e->bit_masks ? condition : CAST(SExt, condition, e->words);
}

LLVMValueRef qn_emit_condition(struct qn_emitter *e, LLVMValueRef mask)
{
    if (qn_llvm.TypeOf(mask) == e->bits)
        return mask;
    return BUILD(ICmp, LLVMIntSLT, mask, qn_llvm.ConstNull(e->words));
}

LLVMValueRef qn_emit_words(struct qn_emitter *e, LLVMValueRef value)
{
    return qn_llvm.TypeOf(value) == e->bits ? CAST(SExt, value, e->words)
                                            : CAST(BitCast, value, e->words);
}

LLVMValueRef qn_emit_offset(struct qn_emitter *e, LLVMValueRef pointer, size_t offset_B)
{
    LLVMValueRef offset = qn_llvm.ConstInt(INTEGER(64), offset_B, false);
    return offset_B ? BUILD(GEP2, e->byte, pointer, &offset, 1) : pointer;
}

LLVMValueRef qn_emit_steady_load(struct qn_emitter *e, LLVMTypeRef type, LLVMValueRef address)
{
    static const char kind[] = "invariant.load";
    LLVMValueRef load = BUILD(Load2, type, address);
    qn_llvm.SetMetadata(load, qn_llvm.GetMDKindIDInContext(e->context, kind, strlen(kind)),
                        qn_llvm.MDNodeInContext(e->context, NULL, 0));
    return load;
}

LLVMValueRef qn_emit_address(struct qn_emitter *e, enum qn_base base, size_t offset_B)
{
    LLVMValueRef pointer = e->exec;
    if (base != QN_BASE_EXEC) {
        size_t base_B = offsetof(struct qn_exec, bases) + base * sizeof(void *);
        pointer = qn_emit_steady_load(e, e->pointer, qn_emit_offset(e, e->exec, base_B));
    }
    return qn_emit_offset(e, pointer, offset_B);
}

struct qn_parts qn_emit_load_parts(struct qn_emitter *e, LLVMValueRef address)
{
    struct qn_parts value = {0};
    for (size_t i = 0; i < e->part_count; i++)
        value.part[i] =
            BUILD(Load2, e->words, qn_emit_offset(e, address, i * e->width * sizeof(uint32_t)));
    return value;
}

void qn_emit_store_parts(struct qn_emitter *e, LLVMValueRef address, const struct qn_parts *value)
{
    for (size_t i = 0; i < e->part_count; i++)
        qn_llvm.BuildStore(e->builder, qn_emit_words(e, value->part[i]),
                           qn_emit_offset(e, address, i * e->width * sizeof(uint32_t)));
}

LLVMValueRef qn_emit_call(struct qn_emitter *e, enum qn_call call, uint32_t index,
                          LLVMValueRef lanes)
{
    size_t call_B = offsetof(struct qn_exec, calls) + call * sizeof(void *);
    LLVMValueRef callee = qn_emit_steady_load(e, e->pointer, qn_emit_offset(e, e->exec, call_B));
    LLVMTypeRef types[] = {e->pointer, e->word, e->word};
    LLVMValueRef args[] = {e->exec, WORD(index), lanes};
    return BUILD(Call2, qn_llvm.FunctionType(INTEGER(1), types, 3, false), callee, args, 3);
}
