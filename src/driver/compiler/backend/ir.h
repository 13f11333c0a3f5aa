/* The back end's intermediate form: machine instructions over scalar SSA values.
 *
 * Every value is one whole 32-bit register. An operand that the hardware wants in consecutive
 * registers is a tuple: several sources that name the same operand, or several destinations. The
 * blocks are the paths that one lane can take; masks appear only in control_flow.c.
 */
#pragma once

#include <stdio.h>

#include "driver/compiler/backend/backend.h"
#include "isa/isa.h"
#include "isa/program.h"
#include "util/list.h"
#include "util/ralloc.h"
#include "util/u_math.h"

#define QN_NO_VALUE 0
#define QN_MAX_DESTS 4
#define QN_LOW_GPRS 64        /* Some forms reach no further. */
#define QN_PUBLICATION_SLOT 1 /* The only one that textures, exports and depth outputs await. */
#define QN_SIGN_BIT (1u << 31)

/* One bit for each register, or for each publication word. */
typedef unsigned __int128 qn_regs;

static inline qn_regs qn_reg_range(unsigned first, unsigned count)
{
    return (((qn_regs)1 << count) - 1) << first;
}

static inline qn_regs qn_reg_bit(unsigned reg)
{
    return (qn_regs)1 << reg;
}

/* The lowest member of a set that is not empty. */
static inline unsigned qn_first_reg(qn_regs regs)
{
    return (uint64_t)regs ? (unsigned)__builtin_ctzll((uint64_t)regs)
                          : 64 + (unsigned)__builtin_ctzll((uint64_t)(regs >> 64));
}

enum qn_part {
    QN_WHOLE,
    QN_LOW_HALF, /* As a destination: the high half becomes 0, if anything reads it. */
    QN_HIGH_HALF,
};

/* A source or a destination. */
struct qn_ref {
    uint32_t value;  /* An SSA value (QN_FILE_GPR), a word's index, or an immediate's bits. */
    uint8_t file;    /* enum qn_file */
    uint8_t part;    /* enum qn_part */
    uint8_t operand; /* Which source of the machine instruction this is, or is a word of. */
    uint8_t reg;     /* Once allocated. */
    bool abs : 1, neg : 1, sext : 1;
    bool last : 1;    /* Nothing reads the value after this instruction. */
    bool promote : 1; /* Not a register yet, but about to be copied into one. */
};

/* Operations that exist only here. They extend enum qn_op. */
enum {
    QN_IR_PHI = QN_NUM_OPS, /* One source for each predecessor. */
    QN_IR_PACK_HALVES,      /* Two floats to FP16. */
    QN_IR_PACK_BYTES,       /* Four floats to hw.norm_format. */
    QN_IR_DRAIN,            /* Waits for all that is pending, and is no instruction itself. */
    QN_IR_RECEIVE, /* At entry: the value that the part before left in register hw.output. */
    QN_IR_SEND,    /* At the end: leaves source i in register i, for the next part. */
    QN_IR_CALL,    /* Passes source i in register i. */
    QN_IR_RESULT,  /* The value that the call before left in register hw.output. */
    QN_IR_LABEL,
    QN_IR_LOOP_LABEL,
    QN_IR_OP_COUNT,
};

/* What a caller must know of a function that has been compiled. */
struct qn_callee {
    unsigned offset_B;  /* In the shader's code. */
    unsigned registers; /* It may change all below this one. */
    unsigned results;
    unsigned mask_depth; /* With the levels of the call itself. */
    unsigned frame_words, publication_words;
    struct qn_code_uses uses;
};

/* Where a function stands among the others of a shader that has calls. */
struct qn_calls {
    const struct qn_callee *callees; /* By nir_function.pass_flags. NULL if there are no calls. */
    bool is_callee;
    unsigned offset_B;
    unsigned array_words; /* All functions share these. */
};

struct qn_ir_instr {
    struct list_head link;
    struct qn_block *block;
    unsigned op;
    unsigned dest_count, src_count;
    struct qn_ref dest[QN_MAX_DESTS];
    struct qn_ref *src;
    bool reorderable;           /* A load of memory that nothing writes. */
    bool runs_tests;            /* A coverage write that does more than kill. */
    unsigned index;             /* For a pass's own use. */
    unsigned spill_slot;        /* What a save or fill moves, whichever word that is kept in. */
    struct qn_ir_instr *target; /* A jump's label. */
    const struct qn_callee *callee;
    qn_regs live_after; /* From release.c on. */
    struct qn_instr hw; /* Every member but the operation and its operands. */
};

enum qn_exit {
    QN_EXIT_ONWARD, /* To the next block, the end of an if, or the top of the loop. */
    QN_EXIT_IF,     /* The block ends in a pcmp. The then-arm starts with the next block. */
    QN_EXIT_LOOP,   /* The loop starts with the next block. */
    QN_EXIT_BREAK,
};

struct qn_live_set {
    uint32_t *values;
    unsigned count;
};

struct qn_block {
    struct list_head instrs;
    unsigned index;
    enum qn_exit exit;
    unsigned else_index, merge_index; /* Of the construct that the exit opens. */
    unsigned mask_depth, loop_depth;

    /* A block with two successors is the only predecessor of each. */
    struct qn_block *successors[2];
    struct qn_block **predecessors;
    unsigned predecessor_count;

    struct qn_live_set live_in,
        live_out;          /* A phi reads in the predecessor and writes after entry. */
    qn_regs live_out_regs; /* From release.c on. */
};

struct qn_ir {
    linear_ctx *arena;
    enum qn_isa_program_kind kind;
    struct qn_backend_options options;
    struct qn_block **blocks; /* In the order of the program's text. */
    unsigned block_count;
    unsigned value_count;

    struct qn_calls calls;
    unsigned call_registers; /* The most that one of its calls needs, or 0 if it makes none. */
    unsigned mask_depth;     /* The deepest. */
    unsigned register_limit;
    unsigned scratch_words, spill_slots, frame_words;
    unsigned passed_words; /* The most that are received or sent. */
    unsigned sent_words;
    unsigned publication_words;
    uint8_t published[QN_OUTPUT_NAMES];
    struct qn_code_uses uses;
    const char *error;
};

/* The loops declare their cursors, which parentheses cannot enclose. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define qn_foreach_block(block, ir)                                                                \
    for (struct qn_block **block##_at = (ir)->blocks, *block;                                      \
         block##_at < (ir)->blocks + (ir)->block_count && (block = *block##_at); block##_at++)
#define qn_foreach_instr(instr, block)                                                             \
    list_for_each_entry_safe(struct qn_ir_instr, instr, &(block)->instrs, link)
#define qn_foreach_instr_reverse(instr, block)                                                     \
    list_for_each_entry_safe_rev(struct qn_ir_instr, instr, &(block)->instrs, link)
#define qn_foreach_instr_in(instr, ir)                                                             \
    qn_foreach_block(instr##_block, ir)                                                            \
        qn_foreach_instr(instr, instr##_block)
#define qn_foreach_phi(phi, block)                                                                 \
    qn_foreach_instr(phi, block)                                                                   \
        if (phi->op != QN_IR_PHI)                                                                  \
            break;                                                                                 \
        else
#define qn_foreach_live(id, set)                                                                   \
    for (const uint32_t *id = (set).values; id && id < (set).values + (set).count; id++)
#define qn_foreach_src(ref, instr)                                                                 \
    for (struct qn_ref *ref = (instr)->src; ref < (instr)->src + (instr)->src_count; ref++)
#define qn_foreach_value_src(ref, instr)                                                           \
    qn_foreach_src(ref, instr)                                                                     \
        if (ref->file == QN_FILE_GPR)
#define qn_foreach_value_dest(ref, instr)                                                          \
    for (struct qn_ref *ref = (instr)->dest; ref < (instr)->dest + (instr)->dest_count; ref++)     \
        if (ref->file == QN_FILE_GPR)
/* NOLINTEND(bugprone-macro-parentheses) */

/* References ---------------------------------------------------------------------------------- */

static inline struct qn_ref qn_ref_to(enum qn_file file, uint32_t value)
{
    return (struct qn_ref){.file = (uint8_t)file, .value = value};
}

static inline struct qn_ref qn_const(uint32_t bits)
{
    return qn_ref_to(QN_FILE_IMM, bits);
}

static inline struct qn_ref qn_const_float(float value)
{
    return qn_const(fui(value));
}

static inline struct qn_ref qn_part_of(struct qn_ref ref, enum qn_part part)
{
    ref.part = (uint8_t)part;
    return ref;
}

static inline bool qn_is_const(struct qn_ref ref, uint32_t bits)
{
    return ref.file == QN_FILE_IMM && ref.value == bits && ref.part == QN_WHOLE && !ref.neg;
}

static inline bool qn_is_modified(struct qn_ref ref)
{
    return ref.abs || ref.neg || ref.sext || ref.part != QN_WHOLE;
}

/* Changes what a source reads, but not which operand it is. */
static inline void qn_set_src(struct qn_ref *src, struct qn_ref to)
{
    to.operand = src->operand;
    *src = to;
}

/* Building ------------------------------------------------------------------------------------ */

/* The program and all that passes allocate for it belong to the ralloc context. */
struct qn_ir *qn_ir_create(void *mem_ctx, enum qn_isa_program_kind kind, unsigned max_blocks);
void *qn_ir_alloc(struct qn_ir *ir, size_t count, size_t size_B);
#define QN_IR_ARRAY(ir, type, count) ((type *)qn_ir_alloc(ir, count, sizeof(type)))

/* Gives an array of `count` elements, which only this function has sized, room for one more. */
void *qn_ir_grow(struct qn_ir *ir, void *array, unsigned count, size_t size_B);

/* Records why compilation fails. The first reason stays. */
void qn_ir_fail(struct qn_ir *ir, const char *format, ...) PRINTFLIKE(2, 3);

struct qn_block *qn_add_block(struct qn_ir *ir);
void qn_add_edge(struct qn_ir *ir, struct qn_block *from, struct qn_block *to);
unsigned qn_predecessor_index(const struct qn_block *block, const struct qn_block *predecessor);

static inline struct qn_ref qn_new_value(struct qn_ir *ir)
{
    return qn_ref_to(QN_FILE_GPR, ir->value_count++);
}

/* A place for new instructions, which follow one another there. */
struct qn_cursor {
    struct qn_ir *ir;
    struct qn_block *block;
    struct list_head *before;
};

struct qn_cursor qn_before(struct qn_ir *ir, struct qn_ir_instr *instr);
struct qn_cursor qn_after(struct qn_ir *ir, struct qn_ir_instr *instr);
struct qn_cursor qn_after_phis(struct qn_ir *ir, struct qn_block *block);
struct qn_cursor qn_at_end(struct qn_ir *ir, struct qn_block *block);

/* Adds an instruction whose destinations are new values. Source i is operand i, and is left for
 * the caller to fill if `srcs` is NULL. */
struct qn_ir_instr *qn_build(struct qn_cursor at, unsigned op, unsigned dest_count,
                             unsigned src_count, const struct qn_ref *srcs);

/* The same, with the sources listed. */
#define QN_BUILD(at, op, dest_count, ...)                                                          \
    qn_build(at, op, dest_count, sizeof((struct qn_ref[]){__VA_ARGS__}) / sizeof(struct qn_ref),   \
             (struct qn_ref[]){__VA_ARGS__})

/* Adds an instruction with a given destination. */
struct qn_ir_instr *qn_build_to(struct qn_cursor at, unsigned op, struct qn_ref dest,
                                unsigned src_count, const struct qn_ref *srcs);

void qn_move_instr(struct qn_cursor to, struct qn_ir_instr *instr);

static inline struct qn_ir_instr *qn_last_instr(const struct qn_block *block)
{
    return list_is_empty(&block->instrs)
               ? NULL
               : list_last_entry(&block->instrs, struct qn_ir_instr, link);
}

/* Analysis ------------------------------------------------------------------------------------ */

/* Each value's definition and number of reads. */
struct qn_value_table {
    struct qn_ir_instr **defs;
    unsigned *use_counts;
};

struct qn_value_table qn_index_values(struct qn_ir *ir);

/* Fills in the blocks' live sets, and `last` on every source and destination. */
void qn_compute_liveness(struct qn_ir *ir);

const char *qn_ir_op_name(unsigned op);
void qn_print_ir(FILE *out, const struct qn_ir *ir);
