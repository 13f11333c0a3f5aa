/* Experiments on depth, stencil and occlusion counters. */
#include "tools/check/rig.h"

/* With the widest vertices, these overflow the largest vertex buffer that Quince's kernel gives. */
#define OVERFLOWING_TRIANGLES 200000

static struct qn_draw_state tested(struct qn_rig *rig, struct qn_rectangle area, float depth,
                                   uint32_t value)
{
    struct qn_draw_state state =
        qn_rig_rectangle(rig, area, depth, value, (struct qn_rig_shaders){0});
    state.depth_stencil = QN_RIG_DEPTH_TEST;
    return state;
}

/* How many steps of the buffer a bias of 8 units adds to a depth of 0.25. */
static int32_t biased_steps(struct qn_rig *rig, enum qn_hw_depth_format format)
{
    qn_rig_begin(rig, (struct qn_canvas){.has_depth = true, .depth_format = format});
    for (uint32_t x = 0; x < 2; x++) {
        struct qn_draw_state state = tested(rig, (struct qn_rectangle){x, 0, x + 1, 1}, 0.25f, 1);
        state.raster.depth_bias = x;
        state.raster.bias_units = 8;
        qn_rig_draw(rig, &state, QN_RIG_STRIP);
    }
    qn_rig_render(rig);

    int32_t depths[2] = {0};
    for (uint32_t x = 0; x < 2; x++)
        memcpy(&depths[x], qn_rig_element(&rig->depth, 0, 0, x, 0), rig->depth.layout.element_B);
    return depths[1] - depths[0];
}

static void constant_bias(struct qn_rig *rig)
{
    qn_observe(rig, "16-bit steps for a constant of 2^-12", "%d",
               biased_steps(rig, QN_HW_DEPTH_FORMAT_UNORM16));
    qn_observe(rig, "float steps for a constant of 16", "%d",
               biased_steps(rig, QN_HW_DEPTH_FORMAT_FLOAT32));
}

/* A render of two tiles across, in a buffer of three: its second row of tiles moves. */
static void larger_buffer(struct qn_rig *rig)
{
    enum {
        RENDER_PX = 96,
        BUFFER_PX = 160
    };
    qn_rig_begin(
        rig, (struct qn_canvas){.size_px = RENDER_PX, .has_depth = true, .zls_size_px = BUFFER_PX});
    const struct qn_draw_state state =
        tested(rig, (struct qn_rectangle){0, 0, RENDER_PX, RENDER_PX}, 0.5f, 1);
    qn_rig_draw(rig, &state, QN_RIG_STRIP);
    qn_rig_render(rig);

    uint32_t written[2] = {0};
    for (uint32_t y = 0; y < BUFFER_PX; y++) {
        for (uint32_t x = 0; x < BUFFER_PX; x++)
            written[QN_MAX(x, y) >= RENDER_PX] +=
                *(float *)qn_rig_element(&rig->depth, 0, 0, x, y) == 0.5f;
    }
    qn_observe_words(rig, "depths written inside and outside 96 x 96", QN_AS_INTEGER, written, 2);
}

static void set_stencil(struct qn_draw_state *state, enum qn_hw_compare function, uint8_t reference)
{
    const struct qn_hw_stencil stencil = {.write_mask = UINT8_MAX,
                                          .read_mask = UINT8_MAX,
                                          .depth_pass = QN_HW_STENCIL_OP_REPLACE,
                                          .function = function};
    state->depth_stencil.stencil_test = true;
    for (unsigned face = 0; face < 2; face++) {
        state->depth_stencil.stencil[face] = stencil;
        state->depth_stencil.stencil_reference[face] = reference;
    }
}

/* Depth guards columns 0 and 1, and stencil 2 and 3, across a partial render. */
static void depth_across_a_partial_render(struct qn_rig *rig)
{
    qn_rig_begin(rig,
                 (struct qn_canvas){.has_depth = true, .has_stencil = true, .discards_zls = true});
    const struct qn_draw_state near = tested(rig, (struct qn_rectangle){0, 0, 2, 1}, 0.25f, 1);
    struct qn_draw_state marked = tested(rig, (struct qn_rectangle){2, 0, 4, 1}, 0.75f, 1);
    struct qn_draw_state last = tested(rig, (struct qn_rectangle){0, 0, 6, 1}, 0.5f, 2);
    set_stencil(&marked, QN_HW_COMPARE_ALWAYS, 1);
    set_stencil(&last, QN_HW_COMPARE_EQUAL, 0);

    qn_rig_draw(rig, &near, QN_RIG_STRIP);
    qn_rig_draw(rig, &marked, QN_RIG_STRIP);
    qn_rig_draw_ballast(rig, OVERFLOWING_TRIANGLES);
    qn_rig_draw(rig, &last, QN_RIG_STRIP);
    qn_rig_render(rig);
    qn_observe(rig, "a partial render happened", "%u", qn_rig_pixel(rig, 7, 0)->u[1]);
    qn_observe_picture(rig, "drawn after it", 8, 1);
}

static void one_counter(struct qn_rig *rig)
{
    uint32_t totals[2];
    for (unsigned render = 0; render < QN_ARRAY_SIZE(totals); render++) {
        qn_rig_begin(rig, (struct qn_canvas){0});
        struct qn_draw_state state = qn_rig_rectangle(rig, (struct qn_rectangle){0, 0, 5, 2}, 0, 1,
                                                      (struct qn_rig_shaders){0});
        state.occlusion = QN_HW_OCCLUSION_COUNT;
        qn_rig_draw(rig, &state, QN_RIG_STRIP);
        qn_rig_draw(rig, &state, QN_RIG_STRIP);
        qn_rig_render(rig);
        totals[render] = rig->scratch[0];
    }
    qn_observe_words(rig, "after each render of two draws of 10", QN_AS_INTEGER, totals, 2);
}

const struct qn_experiment qn_depth_experiments[] = {
    {"depth-bias-units", "constant-bias", constant_bias, NULL},
    {"zls-size", "larger-buffer", larger_buffer, NULL},
    {"shared-counter", "one-counter", one_counter, NULL},
    {"partial-depth", "depth-across-a-partial-render", depth_across_a_partial_render,
     "it fills the largest vertex buffer"},
    {0},
};
