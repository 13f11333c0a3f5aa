/* The syntax tree of a random program. */
#pragma once

#include "random_program.h"

#define MAX_VARIABLES 140
#define MAX_NESTING 5
#define ARRAY_COUNT 2
#define MAX_ARRAY_LENGTH 40
#define MAX_NODES 16384
#define SWITCH_CASES 4
#define MAX_PASSES 4 /* Of one loop. */
#define HASH_FACTOR 31u

/* X(name, result type, operand types, GLSL, C). The types are u (uint), b (bool), s (a multiple of
 * 1/4 of at most 128) and f (a sum of a few products of those). In the GLSL, $0 to $2 are operands
 * and $n is the node's number. In the C they are a, b, c and n, or x, y and z as floats. */
#define OPERATIONS(X)                                                                              \
    X(VARIABLE, 'u', "", "v$n", lane->variables[n])                                                \
    X(COUNTER, 'u', "", "i$n", lane->counters[n])                                                  \
    X(CONSTANT, 'u', "", "$nu", n)                                                                 \
    X(UNIFORM, 'u', "", "table[$n / 4][$n % 4]", lane->inputs->table[n / 4][n % 4])                \
    X(TABLE, 'u', "u", "table[$0 % 8u][$n]", lane->inputs->table[a % 8][n])                        \
    X(TEXEL, 'u', "u", "fetch($0)[$n]", lane->inputs->texels[a % RANDOM_LANES][n])                 \
    X(ELEMENT, 'u', "u", "a$n[$0 % uint(a$n.length())]", *element(lane, n, a))                     \
    X(ADD, 'u', "uu", "($0 + $1)", a + b)                                                          \
    X(SUBTRACT, 'u', "uu", "($0 - $1)", a - b)                                                     \
    X(MULTIPLY, 'u', "uu", "($0 * $1)", (a * b))                                                   \
    X(MULTIPLY_ADD, 'u', "uuu", "($0 * $1 + $2)", (a * b) + c)                                     \
    X(DIVIDE, 'u', "uu", "($0 / ($1 | 1u))", a / (b | 1))                                          \
    X(AND, 'u', "uu", "($0 & $1)", (a & b))                                                        \
    X(OR, 'u', "uu", "($0 | $1)", a | b)                                                           \
    X(XOR, 'u', "uu", "($0 ^ $1)", a ^ b)                                                          \
    X(NOT, 'u', "u", "(~$0)", ~a)                                                                  \
    X(NEGATE, 'u', "u", "(0u - $0)", -a)                                                           \
    X(LEFT, 'u', "uu", "($0 << ($1 & 31u))", a << (b & 31))                                        \
    X(RIGHT, 'u', "uu", "($0 >> ($1 & 31u))", a >> (b & 31))                                       \
    X(SIGNED_RIGHT, 'u', "uu", "uint(int($0) >> ($1 & 31u))", (uint32_t)((int32_t)a >> (b & 31)))  \
    X(LOW_HALF, 'u', "u", "($0 & 65535u)", a % 65536)                                              \
    X(HIGH_HALF, 'u', "u", "uint(int($0) >> 16)", (uint32_t)((int32_t)a >> 16))                    \
    X(MINIMUM, 'u', "uu", "min($0, $1)", a < b ? a : b)                                            \
    X(SIGNED_MAXIMUM, 'u', "uu", "uint(max(int($0), int($1)))", (int32_t)a > (int32_t)b ? a : b)   \
    X(SELECT, 'u', "buu", "($0 ? $1 : $2)", a ? b : c)                                             \
    X(FROM_BOOL, 'u', "b", "uint($0)", a)                                                          \
    X(FROM_FLOAT, 'u', "f", "uint(int($0 * 16.0))", (uint32_t)(int32_t)(x * 16))                   \
    X(BIT, 'b', "u", "(($0 & (1u << $n)) != 0u)", a >> n & 1)                                      \
    X(BELOW, 'b', "uu", "($0 < $1)", a < b)                                                        \
    X(AT_LEAST, 'b', "uu", "(int($0) >= int($1))", (int32_t)a >= (int32_t)b)                       \
    X(SAME_PARITY, 'b', "uu", "(($0 & 1u) == ($1 & 1u))", a % 2 == b % 2)                          \
    X(BOTH, 'b', "bb", "($0 && $1)", (a && b))                                                     \
    X(EITHER, 'b', "bb", "($0 || $1)", a || b)                                                     \
    X(ONE_OF, 'b', "bb", "($0 ^^ $1)", a != b)                                                     \
    X(NEITHER, 'b', "b", "(!$0)", !a)                                                              \
    X(LESS, 'b', "ff", "($0 < $1)", x < y)                                                         \
    X(NOT_LESS, 'b', "ss", "($0 >= $1)", x >= y)                                                   \
    X(UNEQUAL, 'b', "ss", "($0 != $1)", x != y)                                                    \
    X(QUARTERS, 's', "", "(float($n - 64) * 0.25)", bits(((float)n - 64) / 4))                     \
    X(TO_FLOAT, 's', "u", "float(int($0 & 255u) - 128)", bits((float)(a % 256) - 128))             \
    X(TO_QUARTERS, 's', "u", "(float($0 >> 28) * 0.25)", bits((float)(a >> 28) / 4))               \
    X(MINUS, 's', "s", "(-$0)", bits(-x))                                                          \
    X(MAGNITUDE, 's', "s", "abs($0)", bits(fabsf(x)))                                              \
    X(FLOOR, 's', "s", "floor($0)", bits(floorf(x)))                                               \
    X(LEAST, 's', "ss", "min($0, $1)", bits(fminf(x, y)))                                          \
    X(GREATEST, 's', "ss", "max($0, $1)", bits(fmaxf(x, y)))                                       \
    X(CHOICE, 's', "bss", "($0 ? $1 : $2)", a ? b : c)                                             \
    X(THROUGH_HALF, 's', "ss", "unpackHalf2x16(packHalf2x16(vec2($0, $1)))[$n % 2]",               \
      n % 2 ? b : a)                                                                               \
    X(SUM, 'f', "ss", "($0 + $1)", bits(x + y))                                                    \
    X(DIFFERENCE, 'f', "ss", "($0 - $1)", bits(x - y))                                             \
    X(PRODUCT, 'f', "ss", "($0 * $1)", bits((x * y)))                                              \
    X(PRODUCT_SUM, 'f', "ssf", "($0 * $1 + $2)", bits((x * y) + z))                                \
    X(SATURATED, 'f', "f", "clamp($0, 0.0, 1.0)", bits(fminf(fmaxf(x, 0), 1)))

enum operation {
#define NAME(name, type, operands, glsl, c) OP_##name,
    OPERATIONS(NAME)
#undef NAME
    OPERATION_COUNT,
};

enum statement {
    ASSIGN,     /* v[number] = child 0 */
    ROTATE,     /* Three variables from v[number] on take each other's places. */
    STORE,      /* a[number][child 0] = child 1 */
    BRANCH,     /* if (child 0) child 1 else child 2 */
    COUNT_LOOP, /* Child 1, up to child 0 times, counted by i[number]. */
    TEST_LOOP,  /* do child 1 while (child 0), likewise. */
    SWITCH,     /* On child 0, to the CASE statements of child 1. */
    CASE,       /* case number: child 1 */
    BREAK,
    CONTINUE,
    RETURN, /* return child 0 */
};

struct node {
    unsigned kind; /* enum operation or enum statement */
    uint32_t number;
    struct node *child[3];
    struct node *next; /* Statement */
};

struct tree {
    unsigned variable_count;
    unsigned array_lengths[ARRAY_COUNT];
    struct node *body;
    unsigned node_count;
    struct node nodes[MAX_NODES];
};

/* Fills in the two sources. */
void print_program(struct random_program *program);
