/* Vertex and fragment shaders written in NIR, drawn through the runtime onto a small target.
 * They reach a table of words through its 64-bit address, as Vulkan's shaders may. */
#pragma once

#include "driver/runtime/pass.h"
#include "nir_builder.h"
#include "support/test.h"

#define CANVAS_PX 8
#define TABLE_WORDS 4096

struct canvas {
    /* The vertex shader places vertex i at `positions[i]`, and passes i on as a flat varying. */
    nir_builder vertex, fragment;
    float (*positions)[2]; /* In pixels. The first four are a strip that fills the target. */
    uint32_t *table;       /* It starts as zeros. */
    uint64_t table_address;

    unsigned samples;
    struct qn_draw_state state;
    float depth; /* What the depth buffer is cleared to. Every vertex has 0.5. */

    /* After canvas_draw, with one sample. A pixel is 0 until something is drawn. */
    uint32_t colours[CANVAS_PX][CANVAS_PX];
    uint8_t stencils[CANVAS_PX][CANVAS_PX];
    unsigned commands;
};

#define WHOLE_CANVAS ((struct qn_draw){QN_HW_PRIMITIVE_TRIANGLE_STRIP, .count = 4, .instances = 1})

int canvas_set_up(void **state);
int canvas_tear_down(void **state);
struct canvas *canvas_begin(void);

nir_def *canvas_word(nir_builder *b, nir_def *index); /* Its address. */
void canvas_store(nir_builder *b, nir_def *index, nir_def *value);
nir_def *canvas_add(nir_builder *b, unsigned index, nir_def *value); /* An atomic. */

/* For the fragment shader. Pixels are numbered row by row. */
nir_def *canvas_x(nir_builder *b);
nir_def *canvas_pixel(nir_builder *b);
nir_def *canvas_provoking_vertex(nir_builder *b);
void canvas_output(nir_builder *b, gl_frag_result slot, nir_def *value);

/* One pass, which is submitted `runs` times. It may be called again with the same shaders. */
void canvas_draw_all(struct canvas *c, const struct qn_draw *draws, unsigned count, unsigned runs);

static inline void canvas_draw(struct canvas *c, struct qn_draw draw)
{
    canvas_draw_all(c, &draw, 1, 1);
}

#define for_each_pixel(x, y)                                                                       \
    for (uint32_t y = 0; y < CANVAS_PX; y++)                                                       \
        for (uint32_t x = 0; x < CANVAS_PX; x++)

#define CANVAS_TEST(name)                                                                          \
    static void name##_with(struct canvas *c, nir_builder *b);                                     \
    static void name(void **state)                                                                 \
    {                                                                                              \
        struct canvas *c = canvas_begin();                                                         \
        (void)state;                                                                               \
        name##_with(c, &c->fragment);                                                              \
    }                                                                                              \
    static void name##_with(struct canvas *c, UNUSED nir_builder *b)
