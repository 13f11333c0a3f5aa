/* The IR into which machine code is lowered, and which both the interpreter and the host compiler
 * run: a list of simple operations, each on 32 lanes of 32 bits.
 *
 * A node's value is named by its index and written once. No value but a fixed one is used past the
 * target of a backward jump, or past a yield: what must last lies in variables, which start as 0.
 */
#pragma once

#include "sim/shader/ir_ops.h"

typedef uint32_t qn_value; /* 0 for none */

enum qn_ir_op {
    QN_IR_NONE,
#define QN_IR_ENUMERATE(name, sources, expression) QN_IR_##name,
    QN_IR_LANEWISE_OPS(QN_IR_ENUMERATE)
#undef QN_IR_ENUMERATE

    /* Fixed for a whole launch, and usable anywhere. */
    QN_IR_CONST,   /* imm */
    QN_IR_UNIFORM, /* uniform word imm */
    QN_IR_LANE,    /* the lane's number */

    QN_IR_SWIZZLE,     /* lane i of each quad reads lane (imm >> 2i) & 3 of it */
    QN_IR_LOAD,        /* 32 words, imm bytes from base `kind` */
    QN_IR_LOAD_WORD,   /* one word there, for every lane */
    QN_IR_LOAD_MASK,   /* one word there, a bit for each lane */
    QN_IR_LOAD_QUADS,  /* eight bytes there, one for each quad */
    QN_IR_COEFFICIENT, /* word imm of each quad's coefficients */
    QN_IR_TILE_LOAD,   /* the lane's pixel of tile plane imm */
    QN_IR_GET,         /* variable imm */

    /* The rest have effects and no value. */
    QN_IR_SET,        /* variable imm = a */
    QN_IR_STORE,      /* as LOAD */
    QN_IR_STORE_WORD, /* lane 0 of a */
    QN_IR_TILE_STORE, /* a, in the lanes of mask b */
    QN_IR_CALL,     /* call `kind` for instruction imm and the lanes of mask a, if there are any */
    QN_IR_CHECK,    /* the same, for a call that reports a broken rule */
    QN_IR_SPEND,    /* charges `cost` to the watchdog, for instruction imm */
    QN_IR_LABEL,    /* label imm */
    QN_IR_JUMP,     /* to label imm */
    QN_IR_JUMP_ANY, /* if mask a has a lane */
    QN_IR_JUMP_NONE,
    QN_IR_YIELD, /* returns, to be resumed at label imm */
    QN_IR_STOP,
};

/* What host code needs to make the commonest accesses to memory without their call. It is for
 * words that all lanes reach from one base. */
struct qn_shortcut {
    int16_t offset_B;
    uint8_t words : 3; /* of each lane; 0 if there is no shortcut */
    uint8_t shift : 3; /* of the index */
    uint8_t stores : 1, unused : 1;
    uint8_t index_argument; /* The base's words come before it, and the data after. */
};

/* It has no padding, so it can be hashed and compared. */
struct qn_sim_node {
    uint8_t op;   /* enum qn_ir_op */
    uint8_t kind; /* enum qn_base or enum qn_call */
    bool is_mask;
    bool invariant; /* all lanes are equal */
    qn_value src[3];
    uint32_t imm;
    union {
        uint32_t possible; /* the bits that may be 1 */
        uint32_t cost;
        struct qn_shortcut shortcut; /* of a CALL */
    };
};

struct qn_sim_ir {
    struct qn_sim_node *nodes;
    uint32_t count; /* node 0 is a dummy */
    uint32_t variable_count, label_count;
    bool yields;
};

static inline bool qn_ir_is_lanewise(enum qn_ir_op op)
{
    return op > QN_IR_NONE && op < QN_IR_CONST;
}

static inline bool qn_ir_is_fixed(enum qn_ir_op op)
{
    return op >= QN_IR_CONST && op <= QN_IR_LANE;
}

static inline bool qn_ir_has_value(enum qn_ir_op op)
{
    return op < QN_IR_SET;
}

/* One lane of a lane-wise operation. */
uint32_t qn_ir_evaluate(enum qn_ir_op op, uint32_t a, uint32_t b, uint32_t c);

/* ---- Building ---- */

/* Starts zeroed. When memory runs out it sets `failed` and goes on giving harmless values. */
struct qn_ir_builder {
    struct qn_sim_ir ir;
    uint32_t capacity;
    uint32_t last_label; /* earlier values need not be available here */
    qn_value recent[1024];
    bool failed;
};

const struct qn_sim_node *qn_ir_node(const struct qn_ir_builder *builder, qn_value value);

/* Adds a node as it is. */
qn_value qn_ir_append(struct qn_ir_builder *builder, struct qn_sim_node node);

/* Adds a node whose value cannot change, unless an equal one is at hand. */
qn_value qn_ir_share(struct qn_ir_builder *builder, struct qn_sim_node node);

qn_value qn_ir_const(struct qn_ir_builder *builder, uint32_t bits, bool is_mask);

/* Adds a lane-wise operation, or something simpler with the same value. */
qn_value qn_ir_compute(struct qn_ir_builder *builder, enum qn_ir_op op, qn_value a, qn_value b,
                       qn_value c);

/* Removes unused nodes and variables, and numbers the rest anew. False when out of memory. */
bool qn_ir_prune(struct qn_sim_ir *ir);
