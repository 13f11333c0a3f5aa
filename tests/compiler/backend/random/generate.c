/* Grows the tree of a random program from a seed. */
#include <stdlib.h>
#include <string.h>

#include "tree.h"

#define EXPRESSION_DEPTH 3

static const struct {
    char type;
    const char *operands;
} signatures[] = {
#define SIGNATURE(name, type, operands, glsl, c) {type, operands},
    OPERATIONS(SIGNATURE)
#undef SIGNATURE
};

struct generator {
    struct tree *tree;
    uint64_t state;
    int statements_left;
    unsigned nesting, loops;
    unsigned switches; /* Inside the innermost loop. */
};

/* Knuth's 64-bit linear congruential generator, of which the high bits are good. */
static uint32_t random_word(struct generator *g)
{
    g->state = g->state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(g->state >> 32);
}

static uint32_t below(struct generator *g, uint32_t limit)
{
    return (uint32_t)((uint64_t)random_word(g) * limit >> 32);
}

static struct node *new_node(struct generator *g, unsigned kind, uint32_t number)
{
    if (g->tree->node_count == MAX_NODES)
        abort();

    struct node *node = &g->tree->nodes[g->tree->node_count++];

    *node = (struct node){.kind = kind, .number = number};
    return node;
}

/* Constants lie on both sides of what fits in an instruction. */
static uint32_t constant(struct generator *g)
{
    switch (below(g, 5)) {
    case 0:
        return below(g, 4);
    case 1:
        return below(g, 300);
    case 2:
        return -below(g, 300);
    case 3:
        return (1u << below(g, 32)) - below(g, 2);
    default:
        return random_word(g);
    }
}

static uint32_t number_for(struct generator *g, enum operation op)
{
    switch (op) {
    case OP_VARIABLE:
        return below(g, g->tree->variable_count);
    case OP_COUNTER:
        return below(g, g->loops);
    case OP_CONSTANT:
        return constant(g);
    case OP_UNIFORM:
        return below(g, 4 * RANDOM_TABLE_ROWS);
    case OP_ELEMENT:
        return below(g, ARRAY_COUNT);
    case OP_QUARTERS:
        return below(g, 129);
    default:
        return below(g, 4);
    }
}

static enum operation choose_operation(struct generator *g, char type, int depth)
{
    static const enum operation leaves[] = {OP_VARIABLE, OP_VARIABLE, OP_VARIABLE, OP_VARIABLE,
                                            OP_CONSTANT, OP_UNIFORM,  OP_COUNTER};
    const uint32_t leaf_count = sizeof(leaves) / sizeof(leaves[0]);

    if (type == 'u' && (depth <= 0 || below(g, 4) == 0))
        return leaves[below(g, g->loops ? leaf_count : leaf_count - 1)];
    /* The way from integers to floats is too rare otherwise. */
    if (type == 'u' && below(g, 8) == 0)
        return OP_FROM_FLOAT;
    for (;;) {
        enum operation op = below(g, OPERATION_COUNT);
        const char *operands = signatures[op].operands;

        if (signatures[op].type == type && (type != 'u' || *operands) &&
            (depth > 0 || !strchr(operands, type)))
            return op;
    }
}

static struct node *expression(struct generator *g, char type, int depth)
{
    enum operation op = choose_operation(g, type, depth);
    struct node *node = new_node(g, op, number_for(g, op));

    for (unsigned i = 0; signatures[op].operands[i]; i++) {
        char operand = signatures[op].operands[i];

        node->child[i] = expression(g, operand, depth - (operand == type || operand != 's'));
    }
    return node;
}

static struct node *statements(struct generator *g, unsigned count);

/* A few statements one level down, which may end in a jump. */
static struct node *nested(struct generator *g, unsigned jumps_in_eight)
{
    g->nesting++;

    struct node *first = statements(g, below(g, 5)), **end = &first;

    g->nesting--;
    while (*end)
        end = &(*end)->next;
    if (below(g, 8) >= jumps_in_eight)
        return first;
    if (g->loops && below(g, 5) < 2) {
        *end = new_node(g, CONTINUE, 0);
    } else if ((g->loops || g->switches) && below(g, 8)) {
        *end = new_node(g, BREAK, 0);
    } else if (below(g, 4) == 0) {
        *end = new_node(g, RETURN, 0);
        (*end)->child[0] = expression(g, 'u', 1);
    }
    return first;
}

static struct node *loop(struct generator *g, enum statement kind)
{
    struct node *node = new_node(g, kind, g->loops);
    unsigned outer_switches = g->switches;

    node->child[0] = expression(g, kind == COUNT_LOOP ? 'u' : 'b', 1);
    g->loops++;
    g->switches = 0;
    node->child[1] = nested(g, 1);
    g->switches = outer_switches;
    g->loops--;
    return node;
}

static struct node *switch_statement(struct generator *g)
{
    struct node *node = new_node(g, SWITCH, 0), **end = &node->child[1];

    node->child[0] = expression(g, 'u', 1);
    g->switches++;
    for (unsigned label = 0; label < SWITCH_CASES - 1; label++) {
        *end = new_node(g, CASE, label);
        (*end)->child[1] = nested(g, 6);
        end = &(*end)->next;
    }
    g->switches--;
    return node;
}

static struct node *statement(struct generator *g)
{
    unsigned choice = below(g, g->nesting < MAX_NESTING ? 20 : 11);
    struct node *node;

    if (choice < 8) {
        node = new_node(g, ASSIGN, number_for(g, OP_VARIABLE));
        node->child[0] = expression(g, 'u', EXPRESSION_DEPTH);
    } else if (choice < 9) {
        node = new_node(g, ROTATE, below(g, g->tree->variable_count - 2));
    } else if (choice < 11) {
        node = new_node(g, STORE, below(g, ARRAY_COUNT));
        node->child[0] = expression(g, 'u', 1);
        node->child[1] = expression(g, 'u', 1);
    } else if (choice < 16) {
        node = new_node(g, BRANCH, 0);
        node->child[0] = expression(g, 'b', 1);
        node->child[1] = nested(g, 4);
        node->child[2] = below(g, 2) ? nested(g, 2) : NULL;
    } else {
        node = choice < 19 ? loop(g, choice < 18 ? COUNT_LOOP : TEST_LOOP) : switch_statement(g);
    }
    return node;
}

static struct node *statements(struct generator *g, unsigned count)
{
    struct node *first = NULL, **end = &first;

    for (; count > 0 && g->statements_left > 0; count--) {
        g->statements_left--;
        *end = statement(g);
        end = &(*end)->next;
    }
    return first;
}

static void fill_randomly(struct generator *g, uint32_t (*rows)[4], unsigned count)
{
    for (unsigned i = 0; i < 4 * count; i++)
        rows[i / 4][i % 4] = random_word(g);
}

struct random_program *random_program_create(uint32_t seed)
{
    struct random_program *program = calloc(1, sizeof(*program));
    struct tree *tree = malloc(sizeof(*tree));
    struct generator g = {.tree = tree, .state = (uint64_t)seed * seed + seed};

    if (!program || !tree)
        abort();
    fill_randomly(&g, program->inputs.table, RANDOM_TABLE_ROWS);
    fill_randomly(&g, program->inputs.texels, RANDOM_LANES);
    program->tree = tree;
    program->in_vertex_stage = below(&g, 4) == 0;

    tree->node_count = 0;
    tree->variable_count = 3 + below(&g, below(&g, 6) ? 24 : MAX_VARIABLES - 2);
    for (unsigned i = 0; i < ARRAY_COUNT; i++)
        tree->array_lengths[i] = 1 + below(&g, below(&g, 4) ? 4 : MAX_ARRAY_LENGTH);
    g.statements_left = 4 + (int)below(&g, 28);
    tree->body = statements(&g, (unsigned)g.statements_left);
    print_program(program);
    return program;
}

void random_program_destroy(struct random_program *program)
{
    free(program->vertex_source);
    free(program->fragment_source);
    free(program->tree);
    free(program);
}
