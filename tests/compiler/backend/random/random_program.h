/* Seeded random GLSL ES 3.00 programs, and their results worked out without any compiler.
 *
 * A program is a function of a lane number, a uniform table and a texture. It has divergent loops
 * and switches, early exits, indexed arrays and up to more live variables than there are registers.
 * Its floats stay so short that no order of evaluation rounds them, so results are exact.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define RANDOM_SIDE 8 /* Of the picture, one lane to a pixel, and of the texture. */
#define RANDOM_LANES (RANDOM_SIDE * RANDOM_SIDE)
#define RANDOM_TABLE_ROWS 8

struct random_inputs {
    uint32_t table[RANDOM_TABLE_ROWS][4]; /* uniform uvec4 table[] */
    uint32_t texels[RANDOM_LANES][4];     /* uniform usampler2D texels */
};

struct random_program {
    /* If so, it runs in the vertex shader, which is to be drawn as one point for each lane. */
    bool in_vertex_stage;
    char *vertex_source, *fragment_source;
    struct random_inputs inputs;
    struct tree *tree;
};

struct random_program *random_program_create(uint32_t seed);
void random_program_destroy(struct random_program *program);

/* The uvec4 that the pixel of lane `number` must get. */
void random_program_evaluate(const struct random_program *program, uint32_t number,
                             uint32_t result[4]);
