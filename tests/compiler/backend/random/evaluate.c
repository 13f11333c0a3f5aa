/* Runs a random program for one lane, straight from its tree. */
#include <math.h>
#include <string.h>

#include "tree.h"

struct lane {
    const struct tree *tree;
    const struct random_inputs *inputs;
    uint32_t variables[MAX_VARIABLES], counters[MAX_NESTING];
    uint32_t arrays[ARRAY_COUNT][MAX_ARRAY_LENGTH];
    uint32_t returned;
};

enum flow {
    GOES_ON,
    BREAKS,
    CONTINUES,
    RETURNS,
};

union word {
    uint32_t bits;
    float value;
};

static uint32_t bits(float value)
{
    return (union word){.value = value}.bits;
}

static uint32_t *element(struct lane *lane, unsigned array, uint32_t index)
{
    return &lane->arrays[array][index % lane->tree->array_lengths[array]];
}

static uint32_t value_of(struct lane *lane, const struct node *node)
{
    union word operands[3] = {0};

    for (unsigned i = 0; i < 3 && node->child[i]; i++)
        operands[i].bits = value_of(lane, node->child[i]);

    uint32_t a = operands[0].bits, b = operands[1].bits, c = operands[2].bits, n = node->number;
    float x = operands[0].value, y = operands[1].value, z = operands[2].value;

    switch (node->kind) {
#define EVALUATE(name, type, operands, glsl, c)                                                    \
    case OP_##name:                                                                                \
        return c;
        OPERATIONS(EVALUATE)
#undef EVALUATE
    default:
        return 0;
    }
}

static enum flow run_statements(struct lane *lane, const struct node *node);

static enum flow run_loop(struct lane *lane, const struct node *loop)
{
    bool counted = loop->kind == COUNT_LOOP;
    uint32_t passes = counted ? value_of(lane, loop->child[0]) % MAX_PASSES : MAX_PASSES;

    for (uint32_t pass = 0; pass < passes; pass++) {
        lane->counters[loop->number] = counted ? pass : pass + 1;

        enum flow flow = run_statements(lane, loop->child[1]);

        if (flow == RETURNS)
            return RETURNS;
        if (flow == BREAKS || (!counted && !value_of(lane, loop->child[0])))
            break;
    }
    return GOES_ON;
}

static enum flow run_switch(struct lane *lane, const struct node *node)
{
    uint32_t label = value_of(lane, node->child[0]) % SWITCH_CASES;
    const struct node *first = node->child[1];

    while (first && first->number != label)
        first = first->next;

    enum flow flow = run_statements(lane, first);

    return flow == BREAKS ? GOES_ON : flow;
}

static void rotate(uint32_t three[3])
{
    uint32_t first = three[0];

    three[0] = three[1];
    three[1] = three[2];
    three[2] = first;
}

static enum flow run_statement(struct lane *lane, const struct node *node)
{
    switch (node->kind) {
    case ASSIGN:
        lane->variables[node->number] = value_of(lane, node->child[0]);
        return GOES_ON;
    case ROTATE:
        rotate(&lane->variables[node->number]);
        return GOES_ON;
    case STORE:
        *element(lane, node->number, value_of(lane, node->child[0])) =
            value_of(lane, node->child[1]);
        return GOES_ON;
    case BRANCH:
        return run_statements(lane, node->child[value_of(lane, node->child[0]) ? 1 : 2]);
    case COUNT_LOOP:
    case TEST_LOOP:
        return run_loop(lane, node);
    case SWITCH:
        return run_switch(lane, node);
    case CASE:
        return run_statements(lane, node->child[1]);
    case RETURN:
        lane->returned = value_of(lane, node->child[0]);
        return RETURNS;
    default:
        return node->kind == BREAK ? BREAKS : CONTINUES;
    }
}

static enum flow run_statements(struct lane *lane, const struct node *node)
{
    enum flow flow = GOES_ON;

    for (; node && flow == GOES_ON; node = node->next)
        flow = run_statement(lane, node);
    return flow;
}

void random_program_evaluate(const struct random_program *program, uint32_t number,
                             uint32_t result[4])
{
    const struct tree *tree = program->tree;
    const uint32_t *own = program->inputs.texels[number];
    struct lane lane = {.tree = tree, .inputs = &program->inputs, .variables = {own[0]}};

    for (unsigned i = 1; i < tree->variable_count; i++)
        lane.variables[i] = (lane.variables[i - 1] >> 3) ^ own[i % 4];
    for (unsigned i = 0; i < ARRAY_COUNT * MAX_ARRAY_LENGTH; i++)
        lane.arrays[i / MAX_ARRAY_LENGTH][i % MAX_ARRAY_LENGTH] = number + i % MAX_ARRAY_LENGTH;

    if (run_statements(&lane, tree->body) == RETURNS) {
        result[0] = lane.returned;
        memcpy(result + 1, lane.variables, 3 * sizeof(*result));
        return;
    }
    memset(result, 0, 4 * sizeof(*result));
    for (unsigned i = tree->variable_count; i-- > 0;)
        result[i % 4] = result[i % 4] * HASH_FACTOR + lane.variables[i];
    for (unsigned i = 0; i < ARRAY_COUNT; i++)
        result[i] ^= *element(&lane, i, number);
}
