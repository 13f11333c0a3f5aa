/* Translates our IR into LLVM's. Each value becomes as many parts as it needs host registers, since
 * LLVM is slow and clumsy with wider vectors. */
#pragma once

#include "sim/shader/host/host.h"
#include "sim/shader/host/llvm.h"

#define QN_MAX_PARTS 8
#define QN_SHORTCUT_ARGUMENTS 4

/* Words or floats, whichever came last. A mask is a bit a lane on AVX-512, and otherwise words. */
struct qn_parts {
    LLVMValueRef part[QN_MAX_PARTS];
};

struct qn_emitter {
    const struct qn_host_request *request;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMValueRef function, exec;
    unsigned width, part_count; /* lanes in a part; parts in a value */
    bool bit_masks;

    LLVMTypeRef byte, word, pointer, words, floats, bits;
    struct qn_parts *values, *variables;
    LLVMBasicBlockRef *labels, failed;

    /* The values that were last stored as a call's first arguments. */
    qn_value arguments[QN_SHORTCUT_ARGUMENTS];

    /* See emit_fma.c. */
    uint32_t repeatable_count;
    LLVMValueRef unsettled; /* has a lane of 0 if some result since the last branch may be wrong */
    LLVMBasicBlockRef start_again;
};

bool qn_emit_function(LLVMContextRef context, LLVMModuleRef module,
                      const struct qn_host_request *request);

/* ---- Building blocks (emit_basic.c) ---- */

#define BUILD(instruction, ...) qn_llvm.Build##instruction(e->builder, __VA_ARGS__, "")
#define BINARY(op, a, b) BUILD(BinOp, LLVM##op, a, b)
#define CAST(op, value, type) BUILD(Cast, LLVM##op, value, type)
#define INTEGER(bits) qn_llvm.IntTypeInContext(e->context, bits)
#define WORD(value) qn_llvm.ConstInt(e->word, value, false)

LLVMValueRef qn_emit_splat(struct qn_emitter *e, LLVMValueRef scalar);

/* A constant vector whose lane i is `first + (i / group) * step`. */
LLVMValueRef qn_emit_series(struct qn_emitter *e, unsigned count, uint32_t first, unsigned group,
                            uint32_t step);
LLVMValueRef qn_emit_constant(struct qn_emitter *e, uint32_t bits);

/* Lane i of each quad reads lane (pattern >> 2i) & 3 of it. */
LLVMValueRef qn_emit_swizzle(struct qn_emitter *e, LLVMValueRef value, unsigned pattern);
LLVMValueRef qn_emit_intrinsic(struct qn_emitter *e, const char *name, LLVMValueRef *args,
                               unsigned count, LLVMTypeRef *overloads, unsigned overload_count);

/* Between masks and LLVM's conditions, or the words that stand for masks in memory. */
LLVMValueRef qn_emit_mask(struct qn_emitter *e, LLVMValueRef condition);
LLVMValueRef qn_emit_condition(struct qn_emitter *e, LLVMValueRef mask);
LLVMValueRef qn_emit_words(struct qn_emitter *e, LLVMValueRef value);

/* Memory is aligned to the type's size. A steady load is one whose value never changes. */
LLVMValueRef qn_emit_offset(struct qn_emitter *e, LLVMValueRef pointer, size_t offset_B);
LLVMValueRef qn_emit_address(struct qn_emitter *e, enum qn_base base, size_t offset_B);
LLVMValueRef qn_emit_steady_load(struct qn_emitter *e, LLVMTypeRef type, LLVMValueRef address);
struct qn_parts qn_emit_load_parts(struct qn_emitter *e, LLVMValueRef address);
void qn_emit_store_parts(struct qn_emitter *e, LLVMValueRef address, const struct qn_parts *value);

/* Calls `exec->calls[call]`, and gives its result. */
LLVMValueRef qn_emit_call(struct qn_emitter *e, enum qn_call call, uint32_t index,
                          LLVMValueRef lanes);

/* ---- Branches (emit.c) ---- */

LLVMBasicBlockRef qn_emit_new_block(struct qn_emitter *e);
void qn_emit_branch_likely(struct qn_emitter *e, LLVMValueRef condition, LLVMBasicBlockRef likely,
                           LLVMBasicBlockRef rare);
LLVMValueRef qn_emit_has_no_lane(struct qn_emitter *e, const struct qn_parts *mask);

/* ---- Nodes ---- */

struct qn_parts qn_emit_lanewise(struct qn_emitter *e, const struct qn_sim_node *node,
                                 const struct qn_parts sources[3]);

struct qn_parts qn_emit_by_call(struct qn_emitter *e, enum qn_ir_op op,
                                const struct qn_parts sources[3]);

/* How many of the first nodes come before every lasting effect. */
uint32_t qn_count_repeatable_nodes(const struct qn_sim_ir *ir);
struct qn_parts qn_emit_flushing_fma(struct qn_emitter *e, const struct qn_sim_node *node,
                                     const struct qn_parts sources[3]);

/* Must come before any result is acted on, and before the end of a basic block. */
void qn_emit_settle_arithmetic(struct qn_emitter *e);

/* ---- Shortcuts (emit_shortcut.c) ---- */

/* Notes a store of a call's argument. True if the call has a shortcut, which then makes the store.
 */
bool qn_defer_argument(struct qn_emitter *e, const struct qn_sim_node *store);
/* If the call has a shortcut, tries that and goes to `after`. The call comes next, for the rest. */
void qn_emit_shortcut(struct qn_emitter *e, const struct qn_sim_node *call,
                      const struct qn_parts *mask, LLVMBasicBlockRef after);

/* Stores the words of the lanes whose condition holds, and touches no others. */
void qn_emit_masked_store(struct qn_emitter *e, LLVMValueRef address, LLVMValueRef value,
                          LLVMValueRef condition, unsigned alignment_B);

struct qn_parts qn_emit_source(struct qn_emitter *e, qn_value value);

/* A fixed value, or a load. */
struct qn_parts qn_emit_input(struct qn_emitter *e, const struct qn_sim_node *node);
void qn_emit_tile_store(struct qn_emitter *e, uint32_t plane, const struct qn_parts *value,
                        const struct qn_parts *mask);
