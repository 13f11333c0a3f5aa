/* Makes the commonest loads and stores of compute programs in line. A call costs several times as
 * much, since every vector that is in use must be saved round it.
 *
 * A shortcut breaks no rule: it is taken only if all that it touches is aligned, and lies in the
 * mapping that the instruction's call found last. In any other case the call is made. */
#include "sim/shader/host/emit.h"

#define WIDE(value) qn_llvm.ConstInt(INTEGER(64), value, true)
#define WIDEN(word) CAST(ZExt, word, INTEGER(64))

struct direct_access {
    struct qn_shortcut shortcut;
    size_t mapping_B; /* in struct qn_exec */
    struct qn_parts index, active;
    LLVMValueRef base, start, end; /* addresses */
    LLVMValueRef fits;
};

static bool has_shortcut(const struct qn_emitter *e, const struct qn_sim_node *node)
{
    return node->op == QN_IR_CALL && node->shortcut.words && e->request->unit != QN_VECTOR_BASELINE;
}

static LLVMValueRef argument_address(struct qn_emitter *e, unsigned number)
{
    return qn_emit_address(e, QN_BASE_EXEC,
                           offsetof(struct qn_exec, args) + number * sizeof(union qn_lanes));
}

bool qn_defer_argument(struct qn_emitter *e, const struct qn_sim_node *store)
{
    const size_t number = (store->imm - offsetof(struct qn_exec, args)) / sizeof(union qn_lanes);
    if (store->kind != QN_BASE_EXEC || number >= QN_SHORTCUT_ARGUMENTS)
        return false;
    e->arguments[number] = store->src[0];

    const struct qn_sim_node *next = store,
                             *last = &e->request->ir->nodes[e->request->ir->count - 1];
    while (next < last && next->op <= QN_IR_STORE)
        next++;
    return has_shortcut(e, next);
}

static struct qn_parts argument(struct qn_emitter *e, unsigned number)
{
    struct qn_parts value = qn_emit_source(e, e->arguments[number]);
    for (unsigned part = 0; part < e->part_count; part++)
        value.part[part] = qn_emit_words(e, value.part[part]);
    return value;
}

static LLVMValueRef first_lane(struct qn_emitter *e, LLVMValueRef part)
{
    return BUILD(ExtractElement, part, WORD(0));
}

#define MAPPING(access, type, member)                                                              \
    BUILD(Load2, type,                                                                             \
          qn_emit_address(e, QN_BASE_EXEC,                                                         \
                          (access)->mapping_B + offsetof(struct qn_mapping, member)))

static void require(struct qn_emitter *e, struct direct_access *access, LLVMValueRef condition)
{
    access->fits = BINARY(And, access->fits, condition);
}

static struct direct_access describe(struct qn_emitter *e, const struct qn_sim_node *call,
                                     const struct qn_parts *mask)
{
    const bool is_shared = call->kind == QN_CALL_SHARED;
    struct direct_access access = {
        .shortcut = call->shortcut,
        .mapping_B = is_shared ? offsetof(struct qn_exec, shared)
                               : offsetof(struct qn_exec, mappings) +
                                     call->imm % QN_MAPPING_CACHE_SIZE * sizeof(struct qn_mapping),
        .index = argument(e, call->shortcut.index_argument),
        .base = WIDEN(first_lane(e, argument(e, 0).part[0])),
    };
    for (unsigned part = 0; part < e->part_count; part++)
        access.active.part[part] = qn_emit_condition(e, mask->part[part]);
    if (!is_shared) {
        LLVMValueRef high = BINARY(Shl, WIDEN(first_lane(e, argument(e, 1).part[0])), WIDE(32));
        access.base = BINARY(Add, BINARY(Or, access.base, high), WIDE(call->shortcut.offset_B));
    }
    access.start = is_shared ? WIDE(0) : MAPPING(&access, INTEGER(64), start);
    access.end = MAPPING(&access, INTEGER(64), end);
    access.fits =
        BUILD(ICmp, LLVMIntEQ, BINARY(And, access.base, WIDE(sizeof(uint32_t) - 1)), WIDE(0));
    if (call->shortcut.stores && !is_shared)
        require(e, &access,
                BUILD(ICmp, LLVMIntNE, MAPPING(&access, e->byte, writable),
                      qn_llvm.ConstNull(e->byte)));
    return access;
}

/* How far into the mapping an element is. `words` from there on must lie in it. */
static LLVMValueRef locate(struct qn_emitter *e, struct direct_access *access, LLVMValueRef index,
                           unsigned words)
{
    LLVMValueRef address =
        BINARY(Add, access->base, BINARY(Shl, WIDEN(index), WIDE(access->shortcut.shift)));
    LLVMValueRef within_B = BINARY(Sub, address, access->start);
    LLVMValueRef room_B =
        BINARY(Sub, BINARY(Sub, access->end, access->start), WIDE(words * sizeof(uint32_t)));
    /* None of the three may be negative: then the next indices do not wrap either. */
    LLVMValueRef signs = BINARY(Or, BINARY(Or, within_B, BINARY(Sub, room_B, within_B)),
                                CAST(SExt, index, INTEGER(64)));
    require(e, access, BUILD(ICmp, LLVMIntSGE, BINARY(Or, signs, room_B), WIDE(0)));
    return within_B;
}

static LLVMValueRef load_unaligned(struct qn_emitter *e, LLVMTypeRef type, LLVMValueRef address)
{
    LLVMValueRef load = BUILD(Load2, type, address);
    qn_llvm.SetAlignment(load, sizeof(uint32_t));
    return load;
}

static void move(struct qn_emitter *e, const struct direct_access *access,
                 const struct qn_parts *places_B, const struct qn_parts *distances)
{
    const struct qn_shortcut *shortcut = &access->shortcut;
    LLVMValueRef host = MAPPING(access, e->pointer, host);
    struct qn_parts results[QN_SHORTCUT_ARGUMENTS];

    /* Where lanes race, the lowest wins. */
    for (unsigned part = e->part_count; part-- > 0;) {
        LLVMValueRef place_B = places_B->part[part],
                     address = BUILD(GEP2, e->byte, host, &place_B, 1);
        if (shortcut->stores) {
            qn_emit_masked_store(e, address, argument(e, shortcut->index_argument + 1).part[part],
                                 access->active.part[part], sizeof(uint32_t));
        } else if (shortcut->words == 1) {
            LLVMValueRef args[] = {load_unaligned(e, e->words, address), distances->part[part]};
            results[0].part[part] = qn_emit_intrinsic(
                e, e->bit_masks ? "llvm.x86.avx512.permvar.si.512" : "llvm.x86.avx2.permd", args, 2,
                NULL, 0);
        } else {
            for (size_t i = 0; i < shortcut->words; i++) {
                results[i].part[part] = qn_emit_splat(
                    e,
                    load_unaligned(e, e->word, qn_emit_offset(e, address, i * sizeof(uint32_t))));
            }
        }
    }
    for (size_t i = 0; !shortcut->stores && i < shortcut->words; i++) {
        const size_t result_B = offsetof(struct qn_exec, results) + i * sizeof(union qn_lanes);
        qn_emit_store_parts(e, qn_emit_address(e, QN_BASE_EXEC, result_B), &results[i]);
    }
}

/* Each part of the lanes goes by its first. The others must be in a row after it for a store, no
 * further than a vector for the load of one word, and at the same place for the load of more. */
void qn_emit_shortcut(struct qn_emitter *e, const struct qn_sim_node *call,
                      const struct qn_parts *mask, LLVMBasicBlockRef after)
{
    if (!has_shortcut(e, call))
        return;

    struct direct_access access = describe(e, call, mask);
    const bool is_vector = access.shortcut.words == 1;
    struct qn_parts places_B, distances, strays;
    for (unsigned part = 0; part < e->part_count; part++) {
        LLVMValueRef first = first_lane(e, access.index.part[part]);
        LLVMValueRef distance = BINARY(Sub, access.index.part[part], qn_emit_splat(e, first));
        LLVMValueRef stray =
            access.shortcut.stores
                ? BUILD(ICmp, LLVMIntNE, distance, qn_emit_series(e, e->width, 0, 1, 1))
                : BUILD(ICmp, LLVMIntUGE, distance, qn_emit_constant(e, is_vector ? e->width : 1));
        strays.part[part] = BINARY(And, stray, access.active.part[part]);
        distances.part[part] = distance;
        places_B.part[part] =
            locate(e, &access, first, is_vector ? e->width : access.shortcut.words);
    }
    require(e, &access, qn_emit_has_no_lane(e, &strays));

    LLVMBasicBlockRef taken = qn_emit_new_block(e), calling = qn_emit_new_block(e);
    qn_emit_branch_likely(e, access.fits, taken, calling);
    qn_llvm.PositionBuilderAtEnd(e->builder, taken);
    move(e, &access, &places_B, &distances);
    qn_llvm.BuildBr(e->builder, after);

    qn_llvm.PositionBuilderAtEnd(e->builder, calling);
    for (int i = 0; i <= access.shortcut.index_argument + access.shortcut.stores; i++) {
        const struct qn_parts value = argument(e, i);
        qn_emit_store_parts(e, argument_address(e, i), &value);
    }
}
