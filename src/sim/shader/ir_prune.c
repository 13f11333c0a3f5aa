/* Removes the nodes and variables of the IR that no effect depends on. */
#include "sim/shader/ir.h"

#include <stdlib.h>

/* One backward pass. Returns whether it found a variable in use that was not known to be. */
static bool mark_used(const struct qn_sim_ir *ir, uint32_t *nodes, uint32_t *variables)
{
    bool again = false;
    for (uint32_t i = ir->count - 1; i > 0; i--) {
        const struct qn_sim_node *node = &ir->nodes[i];
        if (!qn_ir_has_value(node->op))
            nodes[i] = node->op != QN_IR_SET || variables[node->imm];
        if (!nodes[i])
            continue;
        for (unsigned s = 0; s < 3; s++)
            nodes[node->src[s]] = true;
        if (node->op == QN_IR_GET && !variables[node->imm]) {
            variables[node->imm] = true;
            again = true;
        }
    }
    return again;
}

static void renumber(struct qn_sim_ir *ir, uint32_t *nodes, uint32_t *variables)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < ir->variable_count; i++)
        variables[i] = variables[i] ? count++ : 0;
    ir->variable_count = count;

    nodes[0] = 0;
    count = 1;
    for (uint32_t i = 1; i < ir->count; i++) {
        if (!nodes[i])
            continue;
        struct qn_sim_node node = ir->nodes[i];
        for (unsigned s = 0; s < 3; s++)
            node.src[s] = nodes[node.src[s]];
        if (node.op == QN_IR_GET || node.op == QN_IR_SET)
            node.imm = variables[node.imm];
        nodes[i] = count;
        ir->nodes[count++] = node;
    }
    ir->count = count;
}

bool qn_ir_prune(struct qn_sim_ir *ir)
{
    uint32_t *nodes = calloc(ir->count + ir->variable_count, sizeof(*nodes));
    if (!nodes)
        return false;
    uint32_t *variables = nodes + ir->count;
    while (mark_used(ir, nodes, variables))
        continue;
    renumber(ir, nodes, variables);
    free(nodes);

    struct qn_sim_node *smaller = realloc(ir->nodes, ir->count * sizeof(*smaller));
    if (smaller)
        ir->nodes = smaller;
    return true;
}
