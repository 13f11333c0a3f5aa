/* Builds IR, folding constants and identities as it goes. */
#include "sim/shader/ir.h"

#include <stdlib.h>
#include <string.h>

const struct qn_sim_node *qn_ir_node(const struct qn_ir_builder *builder, qn_value value)
{
    static const struct qn_sim_node none = {.invariant = true, .possible = UINT32_MAX};
    return value ? &builder->ir.nodes[value] : &none;
}

static bool grow(struct qn_ir_builder *builder)
{
    uint32_t capacity = QN_MAX(2 * builder->capacity, 256u);
    struct qn_sim_node *nodes = realloc(builder->ir.nodes, capacity * sizeof(*nodes));
    if (!nodes)
        return false;
    if (!builder->ir.count)
        nodes[builder->ir.count++] = *qn_ir_node(builder, 0);
    builder->ir.nodes = nodes;
    builder->capacity = capacity;
    return true;
}

qn_value qn_ir_append(struct qn_ir_builder *builder, struct qn_sim_node node)
{
    if (builder->failed || (builder->ir.count == builder->capacity && !grow(builder))) {
        builder->failed = true;
        return 0;
    }
    if (node.op == QN_IR_LABEL)
        builder->last_label = builder->ir.count;
    if (qn_ir_has_value(node.op) && !node.possible && node.op != QN_IR_CONST)
        node.possible = UINT32_MAX;
    builder->ir.nodes[builder->ir.count] = node;
    return builder->ir.count++;
}

qn_value qn_ir_share(struct qn_ir_builder *builder, struct qn_sim_node node)
{
    static const uint32_t golden_ratio = 2654435769u;
    uint32_t hash = node.op + 64u * node.kind;
    for (unsigned i = 0; i < 3; i++)
        hash = hash * golden_ratio + node.src[i];
    hash = (hash * golden_ratio + node.imm) * golden_ratio;

    qn_value *recent = &builder->recent[(uint64_t)hash * QN_ARRAY_SIZE(builder->recent) >> 32];
    bool available = *recent > builder->last_label || qn_ir_is_fixed(node.op);
    if (!available ||
        memcmp(qn_ir_node(builder, *recent), &node, offsetof(struct qn_sim_node, possible)) != 0)
        *recent = qn_ir_append(builder, node);
    return *recent;
}

qn_value qn_ir_const(struct qn_ir_builder *builder, uint32_t bits, bool is_mask)
{
    return qn_ir_share(builder, (struct qn_sim_node){.op = QN_IR_CONST,
                                                     .is_mask = is_mask,
                                                     .invariant = true,
                                                     .imm = bits,
                                                     .possible = bits});
}

uint32_t qn_ir_evaluate(enum qn_ir_op op, uint32_t a, uint32_t b, uint32_t c)
{
    switch (op) {
#define EVALUATE(name, sources, expression)                                                        \
    case QN_IR_##name:                                                                             \
        return qn_ir_##name(a, b, c);
        QN_IR_LANEWISE_OPS(EVALUATE)
    default:
        return 0;
    }
}

static bool is_const(const struct qn_sim_node *node, uint32_t bits)
{
    return node->op == QN_IR_CONST && node->imm == bits;
}

static bool is_const_or_absent(const struct qn_sim_node *node)
{
    return node->op == QN_IR_CONST || node->op == QN_IR_NONE;
}

static bool commutes(enum qn_ir_op op)
{
    return op == QN_IR_ADD || op == QN_IR_MUL || op == QN_IR_AND || op == QN_IR_OR ||
           op == QN_IR_XOR || op == QN_IR_EQ || op == QN_IR_FADD || op == QN_IR_FMUL;
}

/* Whether a float can be no denormal. */
static bool is_flushed(const struct qn_ir_builder *builder, const struct qn_sim_node *node)
{
    if (node->op == QN_IR_FNEG || node->op == QN_IR_FABS)
        node = qn_ir_node(builder, node->src[0]);
    return (node->op >= QN_IR_FADD && node->op <= QN_IR_FSQRT) ||
           (node->op >= QN_IR_RINT && node->op <= QN_IR_U2F) || node->op == QN_IR_H2F;
}

static uint32_t possible_bits(enum qn_ir_op op, const struct qn_sim_node *a,
                              const struct qn_sim_node *b, const struct qn_sim_node *c)
{
    switch (op) {
    case QN_IR_AND:
    case QN_IR_OR:
    case QN_IR_PACK:
        return qn_ir_evaluate(op, a->possible, b->possible, 0);
    case QN_IR_XOR:
        return a->possible | b->possible;
    case QN_IR_SHL:
    case QN_IR_SHR:
        return b->op == QN_IR_CONST ? qn_ir_evaluate(op, a->possible, b->imm, 0) : UINT32_MAX;
    case QN_IR_SELECT:
        return b->possible | c->possible;
    case QN_IR_F2H:
        return UINT16_MAX;
    default:
        return UINT32_MAX;
    }
}

static qn_value low_half(struct qn_ir_builder *builder, qn_value value)
{
    return qn_ir_compute(builder, QN_IR_AND, value, qn_ir_const(builder, UINT16_MAX, false), 0);
}

/* The simplifications take nodes by value, because adding one may move the others. */
static qn_value simplify_with_const(struct qn_ir_builder *builder, enum qn_ir_op op, qn_value a,
                                    uint32_t b)
{
    struct qn_sim_node first = *qn_ir_node(builder, a);
    switch (op) {
    case QN_IR_AND:
        if (first.op == QN_IR_PACK && b == UINT16_MAX)
            return low_half(builder, first.src[0]);
        return first.possible & ~b ? 0 : a;
    case QN_IR_SHR:
        if (first.op == QN_IR_PACK && b == 16)
            return low_half(builder, first.src[1]);
        return b ? 0 : a;
    case QN_IR_XOR:
        if (first.op == QN_IR_XOR && is_const(qn_ir_node(builder, first.src[1]), b))
            return first.src[0];
        return b ? 0 : a;
    case QN_IR_OR:
        if (b == UINT32_MAX)
            return qn_ir_const(builder, b, first.is_mask);
        return b ? 0 : a;
    case QN_IR_ADD:
    case QN_IR_SUB:
    case QN_IR_SHL:
    case QN_IR_SAR:
        return b ? 0 : a;
    case QN_IR_MUL:
        return b == 1 ? a : 0;
    case QN_IR_PACK:
        return b ? 0 : low_half(builder, a);
    case QN_IR_FADD:
        return b == QN_F32_SIGN && is_flushed(builder, &first) ? a : 0;
    case QN_IR_FMUL:
        return b == qn_float_bits(1) && is_flushed(builder, &first) ? a : 0;
    default:
        return 0;
    }
}

static qn_value simplify_with_itself(struct qn_ir_builder *builder, enum qn_ir_op op, qn_value a)
{
    switch (op) {
    case QN_IR_AND:
    case QN_IR_OR:
        return a;
    case QN_IR_XOR:
        return qn_ir_const(builder, 0, qn_ir_node(builder, a)->is_mask);
    case QN_IR_EQ:
        return qn_ir_const(builder, UINT32_MAX, true);
    default:
        return 0;
    }
}

static qn_value simplify(struct qn_ir_builder *builder, enum qn_ir_op op, qn_value a, qn_value b,
                         qn_value c)
{
    struct qn_sim_node first = *qn_ir_node(builder, a), second = *qn_ir_node(builder, b);
    if (op == QN_IR_SELECT) {
        if (first.op == QN_IR_CONST || b == c)
            return first.imm ? b : c;
        bool negated = first.op == QN_IR_XOR && is_const(qn_ir_node(builder, first.src[1]), ~0u);
        return negated ? qn_ir_compute(builder, op, first.src[0], c, b) : 0;
    }
    if (second.op == QN_IR_CONST)
        return simplify_with_const(builder, op, a, second.imm);
    return a == b ? simplify_with_itself(builder, op, a) : 0;
}

qn_value qn_ir_compute(struct qn_ir_builder *builder, enum qn_ir_op op, qn_value a, qn_value b,
                       qn_value c)
{
    if (builder->failed)
        return 0;
    struct qn_sim_node x = *qn_ir_node(builder, a), y = *qn_ir_node(builder, b),
                       z = *qn_ir_node(builder, c);
    if (commutes(op) && x.op == QN_IR_CONST && y.op != QN_IR_CONST)
        return qn_ir_compute(builder, op, b, a, 0);

    bool is_mask = (op >= QN_IR_EQ && op <= QN_IR_FLE) || y.is_mask;
    if (is_const_or_absent(&x) && is_const_or_absent(&y) && is_const_or_absent(&z))
        return qn_ir_const(builder, qn_ir_evaluate(op, x.imm, y.imm, z.imm), is_mask);

    uint32_t possible = possible_bits(op, &x, &y, &z);
    if (!possible)
        return qn_ir_const(builder, 0, is_mask);
    qn_value simpler = simplify(builder, op, a, b, c);
    if (simpler)
        return simpler;
    return qn_ir_share(builder,
                       (struct qn_sim_node){.op = op,
                                            .is_mask = is_mask,
                                            .invariant = x.invariant && y.invariant && z.invariant,
                                            .src = {a, b, c},
                                            .possible = possible});
}
