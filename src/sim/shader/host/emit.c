/* Translates a program's frame: its function, variables, calls and jumps. */
#include "sim/shader/host/emit.h"

#include <stdlib.h>
#include <string.h>

#define LIKELY_WEIGHT 2000

LLVMBasicBlockRef qn_emit_new_block(struct qn_emitter *e)
{
    return qn_llvm.AppendBasicBlockInContext(e->context, e->function, "");
}

static void go_on_in(struct qn_emitter *e, LLVMBasicBlockRef block)
{
    qn_llvm.PositionBuilderAtEnd(e->builder, block);
}

void qn_emit_branch_likely(struct qn_emitter *e, LLVMValueRef condition, LLVMBasicBlockRef likely,
                           LLVMBasicBlockRef rare)
{
    static const char kind[] = "prof", name[] = "branch_weights";
    LLVMValueRef weights[] = {qn_llvm.MDStringInContext(e->context, name, strlen(name)),
                              WORD(LIKELY_WEIGHT), WORD(1)};
    qn_llvm.SetMetadata(qn_llvm.BuildCondBr(e->builder, condition, likely, rare),
                        qn_llvm.GetMDKindIDInContext(e->context, kind, strlen(kind)),
                        qn_llvm.MDNodeInContext(e->context, weights, QN_ARRAY_SIZE(weights)));
}

/* ---- Variables ---- */

/* Those of a program that yields must outlast the function, and lie in the thread's slots. */
static LLVMValueRef slot_address(struct qn_emitter *e, uint32_t variable)
{
    LLVMValueRef slots = qn_emit_address(e, QN_BASE_EXEC, offsetof(struct qn_exec, slots));
    return qn_emit_offset(e, qn_emit_steady_load(e, e->pointer, slots),
                          variable * sizeof(union qn_lanes));
}

static LLVMTypeRef type_of(const struct qn_emitter *e, bool is_mask)
{
    return is_mask && e->bit_masks ? e->bits : e->words;
}

static struct qn_parts get(struct qn_emitter *e, const struct qn_sim_node *node)
{
    struct qn_parts value = {0};
    bool in_slots = e->request->ir->yields;
    if (in_slots)
        value = qn_emit_load_parts(e, slot_address(e, node->imm));
    for (unsigned i = 0; i < e->part_count; i++) {
        if (!in_slots)
            value.part[i] =
                BUILD(Load2, type_of(e, node->is_mask), e->variables[node->imm].part[i]);
        else if (node->is_mask && e->bit_masks)
            value.part[i] = qn_emit_condition(e, value.part[i]);
    }
    return value;
}

static void set(struct qn_emitter *e, uint32_t variable, const struct qn_parts *value, bool is_mask)
{
    if (e->request->ir->yields) {
        qn_emit_store_parts(e, slot_address(e, variable), value);
        return;
    }
    for (unsigned i = 0; i < e->part_count; i++)
        qn_llvm.BuildStore(e->builder, CAST(BitCast, value->part[i], type_of(e, is_mask)),
                           e->variables[variable].part[i]);
}

/* After pruning, every variable has a GET, which tells its type. */
static void declare_variables(struct qn_emitter *e)
{
    const struct qn_sim_ir *ir = e->request->ir;
    for (const struct qn_sim_node *node = ir->nodes; node < ir->nodes + ir->count; node++) {
        if (node->op != QN_IR_GET || e->variables[node->imm].part[0])
            continue;
        struct qn_parts zero = {0};
        for (unsigned i = 0; i < e->part_count; i++) {
            zero.part[i] = qn_llvm.ConstNull(type_of(e, node->is_mask));
            e->variables[node->imm].part[i] =
                ir->yields ? zero.part[i] : BUILD(Alloca, type_of(e, node->is_mask));
        }
        set(e, node->imm, &zero, node->is_mask);
    }
}

/* ---- Calls and jumps ---- */

static LLVMValueRef part_bits(struct qn_emitter *e, LLVMValueRef mask)
{
    return CAST(BitCast, qn_emit_condition(e, mask), INTEGER(e->width));
}

static LLVMValueRef lane_bits(struct qn_emitter *e, const struct qn_parts *mask)
{
    LLVMValueRef bits = WORD(0);
    for (unsigned i = 0; i < e->part_count; i++) {
        LLVMValueRef part = CAST(ZExt, part_bits(e, mask->part[i]), e->word);
        bits = BINARY(Or, bits, BINARY(Shl, part, WORD(i * e->width)));
    }
    return bits;
}

LLVMValueRef qn_emit_has_no_lane(struct qn_emitter *e, const struct qn_parts *mask)
{
    LLVMValueRef any = mask->part[0];
    for (unsigned i = 1; i < e->part_count; i++)
        any = BINARY(Or, any, mask->part[i]);
    return BUILD(ICmp, LLVMIntEQ, part_bits(e, any), qn_llvm.ConstNull(INTEGER(e->width)));
}

static void call(struct qn_emitter *e, const struct qn_sim_node *node, const struct qn_parts *mask)
{
    const struct qn_sim_node *source = &e->request->ir->nodes[node->src[0]];
    bool all_launched = source->op == QN_IR_LOAD_MASK && source->kind == QN_BASE_EXEC &&
                        source->imm == offsetof(struct qn_exec, launched);
    LLVMBasicBlockRef after = qn_emit_new_block(e);
    qn_emit_shortcut(e, node, mask, after);
    if (!all_launched) {
        LLVMBasicBlockRef calling = qn_emit_new_block(e);
        if (node->op == QN_IR_CHECK)
            qn_emit_branch_likely(e, qn_emit_has_no_lane(e, mask), after, calling);
        else
            qn_llvm.BuildCondBr(e->builder, qn_emit_has_no_lane(e, mask), after, calling);
        go_on_in(e, calling);
    }

    LLVMValueRef lanes = all_launched
                             ? BUILD(Load2, e->word, qn_emit_address(e, source->kind, source->imm))
                             : lane_bits(e, mask);
    LLVMValueRef succeeded = qn_emit_call(e, node->kind, node->imm, lanes);
    if (node->op == QN_IR_CHECK)
        qn_llvm.BuildBr(e->builder, e->failed);
    else
        qn_emit_branch_likely(e, succeeded, after, e->failed);
    go_on_in(e, after);
}

static void spend(struct qn_emitter *e, const struct qn_sim_node *node)
{
    LLVMBasicBlockRef after = qn_emit_new_block(e), spent = qn_emit_new_block(e);
    LLVMValueRef address = qn_emit_address(e, QN_BASE_EXEC, offsetof(struct qn_exec, budget));
    LLVMValueRef left = BINARY(Sub, BUILD(Load2, INTEGER(64), address),
                               qn_llvm.ConstInt(INTEGER(64), node->cost, false));
    qn_llvm.BuildStore(e->builder, left, address);
    qn_emit_branch_likely(e, BUILD(ICmp, LLVMIntSGE, left, qn_llvm.ConstNull(INTEGER(64))), after,
                          spent);
    go_on_in(e, spent);
    qn_emit_call(e, QN_CALL_TIMEOUT, node->imm, WORD(QN_ALL_LANES));
    qn_llvm.BuildBr(e->builder, e->failed);
    go_on_in(e, after);
}

static void jump_if(struct qn_emitter *e, const struct qn_sim_node *node,
                    const struct qn_parts *mask)
{
    LLVMBasicBlockRef after = qn_emit_new_block(e), target = e->labels[node->imm];
    bool if_none = node->op == QN_IR_JUMP_NONE;
    qn_llvm.BuildCondBr(e->builder, qn_emit_has_no_lane(e, mask), if_none ? target : after,
                        if_none ? after : target);
    go_on_in(e, after);
}

static void jump(struct qn_emitter *e, uint32_t label)
{
    if (!qn_llvm.GetBasicBlockTerminator(qn_llvm.GetInsertBlock(e->builder)))
        qn_llvm.BuildBr(e->builder, e->labels[label]);
}

static void emit_effect(struct qn_emitter *e, const struct qn_sim_node *node,
                        const struct qn_parts sources[3])
{
    const bool is_own_state =
        node->op == QN_IR_SET || ((node->op == QN_IR_STORE || node->op == QN_IR_STORE_WORD) &&
                                  (node->kind == QN_BASE_EXEC || node->kind == QN_BASE_FRAME));
    if (!is_own_state)
        qn_emit_settle_arithmetic(e);

    switch (node->op) {
    case QN_IR_SET:
        set(e, node->imm, &sources[0], e->request->ir->nodes[node->src[0]].is_mask);
        break;
    case QN_IR_STORE:
        if (!qn_defer_argument(e, node))
            qn_emit_store_parts(e, qn_emit_address(e, node->kind, node->imm), &sources[0]);
        break;
    case QN_IR_STORE_WORD:
        qn_llvm.BuildStore(e->builder, BUILD(ExtractElement, sources[0].part[0], WORD(0)),
                           qn_emit_address(e, node->kind, node->imm));
        break;
    case QN_IR_TILE_STORE:
        qn_emit_tile_store(e, node->imm, &sources[0], &sources[1]);
        break;
    case QN_IR_CALL:
    case QN_IR_CHECK:
        call(e, node, &sources[0]);
        break;
    case QN_IR_SPEND:
        spend(e, node);
        break;
    case QN_IR_LABEL:
        jump(e, node->imm);
        go_on_in(e, e->labels[node->imm]);
        break;
    case QN_IR_JUMP:
        jump(e, node->imm);
        break;
    case QN_IR_JUMP_ANY:
    case QN_IR_JUMP_NONE:
        jump_if(e, node, &sources[0]);
        break;
    default:
        qn_llvm.BuildRet(e->builder, WORD(node->op == QN_IR_YIELD ? QN_RUN_YIELDED + node->imm
                                                                  : QN_RUN_STOPPED));
    }
}

static struct qn_parts emit_value(struct qn_emitter *e, const struct qn_sim_node *node,
                                  struct qn_parts sources[3])
{
    if (qn_ir_is_lanewise(node->op))
        return qn_emit_lanewise(e, node, sources);
    if (node->op == QN_IR_GET)
        return get(e, node);
    if (node->op != QN_IR_SWIZZLE)
        return qn_emit_input(e, node);
    for (unsigned i = 0; i < e->part_count; i++)
        sources[0].part[i] = qn_emit_swizzle(e, sources[0].part[i], node->imm);
    return sources[0];
}

/* Fixed values are made anew for each use, so that they take up no register in between. */
struct qn_parts qn_emit_source(struct qn_emitter *e, qn_value value)
{
    const struct qn_sim_node *source = &e->request->ir->nodes[value];
    return qn_ir_is_fixed(source->op) ? qn_emit_input(e, source) : e->values[value];
}

static void emit_nodes(struct qn_emitter *e)
{
    const struct qn_sim_ir *ir = e->request->ir;
    for (uint32_t index = 1; index < ir->count; index++) {
        const struct qn_sim_node *node = &ir->nodes[index];
        if (qn_ir_is_fixed(node->op))
            continue;
        struct qn_parts sources[3];
        for (unsigned i = 0; i < 3; i++)
            sources[i] = qn_emit_source(e, node->src[i]);
        if (qn_ir_has_value(node->op))
            e->values[index] = emit_value(e, node, sources);
        else
            emit_effect(e, node, sources);
    }
}

/* ---- The function ---- */

static void add_attribute(struct qn_emitter *e, const char *name, uint64_t value)
{
    unsigned kind = qn_llvm.GetEnumAttributeKindForName(name, strlen(name));
    qn_llvm.AddAttributeAtIndex(e->function, LLVMAttributeFunctionIndex,
                                qn_llvm.CreateEnumAttribute(e->context, kind, value));
}

static void add_function(struct qn_emitter *e)
{
    static const char *const attributes[][2] = {
        {"denormal-fp-math-f32", "preserve-sign,preserve-sign"},
        {"min-legal-vector-width", "512"},
        {"prefer-vector-width", "512"},
        {"no-jump-tables", "true"},
    };
    LLVMTypeRef parameters[] = {e->pointer, e->word};
    e->function =
        qn_llvm.AddFunction(e->module, "run", qn_llvm.FunctionType(e->word, parameters, 2, false));
    e->exec = qn_llvm.GetParam(e->function, 0);
    for (unsigned i = 0; i < QN_ARRAY_SIZE(attributes); i++)
        qn_llvm.AddTargetDependentFunctionAttr(e->function, attributes[i][0], attributes[i][1]);
    add_attribute(e, "nounwind", 0);

    /* Otherwise each register that is spilled round a call would straddle two cache lines. */
    add_attribute(e, "alignstack", e->width * sizeof(uint32_t));
}

static void resume_after_yields(struct qn_emitter *e)
{
    const struct qn_sim_ir *ir = e->request->ir;
    LLVMBasicBlockRef start = qn_emit_new_block(e);
    LLVMValueRef from = qn_llvm.BuildSwitch(e->builder, qn_llvm.GetParam(e->function, 1), start, 0);
    for (const struct qn_sim_node *node = ir->nodes; node < ir->nodes + ir->count; node++) {
        if (node->op == QN_IR_YIELD)
            qn_llvm.AddCase(from, WORD(QN_RUN_YIELDED + node->imm), e->labels[node->imm]);
    }
    go_on_in(e, start);
}

static void emit_body(struct qn_emitter *e)
{
    const struct qn_sim_ir *ir = e->request->ir;
    LLVMBasicBlockRef entry = qn_emit_new_block(e);
    for (const struct qn_sim_node *node = ir->nodes; node < ir->nodes + ir->count; node++) {
        if (node->op == QN_IR_LABEL)
            e->labels[node->imm] = qn_emit_new_block(e);
    }
    e->failed = qn_emit_new_block(e);
    go_on_in(e, e->failed);
    qn_llvm.BuildRet(e->builder, WORD(QN_RUN_FAILED));
    e->start_again = qn_emit_new_block(e);
    go_on_in(e, e->start_again);
    qn_llvm.BuildRet(e->builder, WORD(QN_RUN_START_AGAIN));

    go_on_in(e, entry);
    if (ir->yields)
        resume_after_yields(e);
    declare_variables(e);
    emit_nodes(e);
}

bool qn_emit_function(LLVMContextRef context, LLVMModuleRef module,
                      const struct qn_host_request *request)
{
    const struct qn_sim_ir *ir = request->ir;
    unsigned width = QN_QUAD_LANES << request->unit;
    struct qn_emitter emitter = {
        .request = request,
        .context = context,
        .module = module,
        .builder = qn_llvm.CreateBuilderInContext(context),
        .width = width,
        .part_count = QN_LANES / width,
        .bit_masks = request->unit == QN_VECTOR_AVX512,
        .repeatable_count = qn_count_repeatable_nodes(ir),
        .values = calloc(ir->count + ir->variable_count, sizeof(struct qn_parts)),
        .labels = calloc(ir->label_count + 1, sizeof(LLVMBasicBlockRef)),
    };
    struct qn_emitter *e = &emitter;
    e->byte = INTEGER(8);
    e->word = INTEGER(32);
    e->pointer = qn_llvm.PointerTypeInContext(context, 0);
    e->words = qn_llvm.VectorType(e->word, width);
    e->floats = qn_llvm.VectorType(qn_llvm.FloatTypeInContext(context), width);
    e->bits = qn_llvm.VectorType(INTEGER(1), width);

    bool have_memory = e->values && e->labels;
    if (have_memory) {
        e->variables = e->values + ir->count;
        add_function(e);
        emit_body(e);
    }
    qn_llvm.DisposeBuilder(e->builder);
    free(e->values);
    free(e->labels);
    return have_memory;
}
