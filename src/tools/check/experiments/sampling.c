/* Experiments on the texture unit. */
#include <math.h>

#include "tools/check/rig.h"

#define PARAMETERS QN_PUBLISH(0, r4) QN_PUBLISH(1, r5) QN_PUBLISH(2, r6) QN_PUBLISH(3, r7)
#define TEX(fields) "tex r0, p0, #0, #0 " fields "\n wait wait=1\n"
#define SAMPLE PARAMETERS TEX("mode=2d_explicit sel=rgba plain")
/* At (r4, r5), with du/dx in r6 and dv/dy in r7. */
#define SAMPLE_WITH_GRADIENTS                                                                      \
    QN_PUBLISH(0, r4)                                                                              \
    QN_PUBLISH(1, r5)                                                                              \
    "mov r8, #0\n" QN_PUBLISH(4, r6) QN_PUBLISH(5, r8) QN_PUBLISH(6, r8) QN_PUBLISH(7, r7)         \
        TEX("mode=2d_gradient sel=r plain")

#define LEVEL(level) ((level) << 22)
#define LADDER_PX 16
#define CUBE_FACES 6

static const struct qn_sampler_state nearest = {.mip_filter = QN_HW_MIP_FILTER_NEAREST,
                                                .max_lod = QN_HW_MAX_LOD};
static const struct qn_sampler_state linear = {QN_HW_FILTER_LINEAR, QN_HW_FILTER_LINEAR,
                                               QN_HW_MIP_FILTER_LINEAR, .max_lod = QN_HW_MAX_LOD};

static union qn_rig_value at(float u, float v, float third, uint32_t fourth)
{
    return (union qn_rig_value){
        .u = {qn_float_bits(u), qn_float_bits(v), qn_float_bits(third), fourth}};
}

#define RUN(rig, text, array)                                                                      \
    qn_rig_compute(rig, &(struct qn_rig_kernel){text, QN_ARRAY_SIZE(array), .inputs = (array)})

/* Observes one channel of each result, times a scale, as the nearest integer. */
static void observe_scaled(struct qn_rig *rig, const char *what, const union qn_rig_value *results,
                           unsigned count, float scale)
{
    uint32_t steps[QN_SIMD_WIDTH];
    for (unsigned i = 0; i < count; i++)
        steps[i] = (uint32_t)lrintf(results[i].f[0] * scale);
    qn_observe_words(rig, what, QN_AS_INTEGER, steps, count);
}

static struct qn_rig_image floats(struct qn_rig *rig, uint32_t width_px, uint32_t height_px,
                                  uint32_t layers, uint32_t levels)
{
    return qn_rig_image(rig, (struct qn_image_shape){QN_HW_CHANNELS_32, width_px, height_px, layers,
                                                     .levels = levels});
}

static void bind_floats(struct qn_rig *rig, const struct qn_rig_image *image,
                        const struct qn_sampler_state *sampler)
{
    const struct qn_image_view view = qn_rig_view(image, QN_RIG_FORMAT(32, FLOAT));
    qn_rig_bind(rig, &view, sampler);
}

/* Each level holds its own number. */
static struct qn_rig_image ladder(struct qn_rig *rig)
{
    const struct qn_rig_image image = floats(rig, LADDER_PX, LADDER_PX, 1, 2);
    for (unsigned level = 0; level < image.layout.shape.levels; level++)
        qn_rig_fill(&image, level, 0, &(float){(float)level});
    return image;
}

/* ---- Levels ---- */

static void no_mip_filter(struct qn_rig *rig)
{
    const struct qn_rig_image image = ladder(rig);
    struct qn_image_view view = qn_rig_view(&image, QN_RIG_FORMAT(32, FLOAT));
    const union qn_rig_value inputs[] = {at(0.5f, 0.5f, 0, LEVEL(0)), at(0.5f, 0.5f, 0, LEVEL(2))};
    view.first_level = 1;
    qn_rig_bind(rig, &view, &(struct qn_sampler_state){.max_lod = QN_HW_MAX_LOD});
    observe_scaled(rig, "level for LOD 0 and 2 from level 1", RUN(rig, SAMPLE, inputs), 2, 1);
}

/* Level 1 is one tile wide, but level 0 three: its second row of tiles starts one or two pages on.
 * Every block of a page is ETC2's plain colour with the page's number as its red. */
static void block_pitch(struct qn_rig *rig)
{
    const struct qn_rig_image image =
        qn_rig_image(rig, (struct qn_image_shape){QN_HW_CHANNELS_ETC2_RGB8, 513, 512, .levels = 2});
    const uint64_t start_B = qn_layout_offset_B(&image.layout, 1, 0);
    const uint64_t size_B = qn_layout_offset_B(&image.layout, 2, 0) - start_B;
    for (uint64_t at_B = 0; at_B < size_B; at_B += image.layout.element_B)
        ((uint8_t *)image.bo->map)[start_B + at_B] = at_B / QN_HW_PAGE_TILE_B * 17;

    const struct qn_image_view view = qn_rig_view(&image, QN_RIG_FORMAT(ETC2_RGB8, UNORM));
    const union qn_rig_value inputs[] = {at(0.3f, 0.25f, 0, LEVEL(1)),
                                         at(0.3f, 0.75f, 0, LEVEL(1))};
    qn_rig_bind(rig, &view, &nearest);
    observe_scaled(rig, "pages of level 1's two rows of tiles", RUN(rig, SAMPLE, inputs), 2, 15);
}

static void lod_steps(struct qn_rig *rig)
{
    static const float steps[] = {256, 256.5f, 257.25f, 300, 338.4f, 384, 386, 387};
    const struct qn_rig_image image = ladder(rig);
    union qn_rig_value inputs[QN_ARRAY_SIZE(steps)];
    for (unsigned i = 0; i < QN_ARRAY_SIZE(steps); i++)
        inputs[i] = at(0.5f, 0.5f, exp2f(steps[i] / 256) / LADDER_PX, 0);

    bind_floats(rig, &image, &linear);
    observe_scaled(rig, "256ths for 256 256.5 257.25 300 338.4 384 386 387",
                   RUN(rig, SAMPLE_WITH_GRADIENTS, inputs), QN_ARRAY_SIZE(steps), 256);
    bind_floats(rig, &image, &nearest);
    observe_scaled(rig, "nearest level for the same", RUN(rig, SAMPLE_WITH_GRADIENTS, inputs),
                   QN_ARRAY_SIZE(steps), 1);
}

static void sampler_bias(struct qn_rig *rig)
{
    const struct qn_rig_image image = ladder(rig);
    const union qn_rig_value explicit[] = {at(0.5f, 0.5f, 0, LEVEL(1)),
                                           at(0.5f, 0.5f, 0, LEVEL(2))};
    const union qn_rig_value gradients[] = {at(0.5f, 0.5f, 2.0f / LADDER_PX, 0)};
    struct qn_sampler_state sampler = linear;
    sampler.lod_bias = -0.25f;

    bind_floats(rig, &image, &sampler);
    observe_scaled(rig, "64ths for LOD 1 and 2 with a bias of -16", RUN(rig, SAMPLE, explicit), 2,
                   QN_HW_LOD_STEPS);
    observe_scaled(rig, "and for gradients of LOD 1", RUN(rig, SAMPLE_WITH_GRADIENTS, gradients), 1,
                   QN_HW_LOD_STEPS);
}

/* u = (2x + 6xy) texels, so the quad's lower row changes four times as fast as its upper. */
static void lod_of_a_quad(struct qn_rig *rig)
{
    const struct qn_rig_image image = ladder(rig);
    qn_rig_begin(rig, (struct qn_canvas){0});
    bind_floats(rig, &image, &nearest);
    const struct qn_rig_shaders shaders = {
        .fragment = "imad r8, r21, #6, #2\n imad r8, r8, r20, #0\n i2f r4, r8\n"
                    "fmul r4, #0.0625, r4\n mov r5, #0\n" QN_PUBLISH(0, r4) QN_PUBLISH(1, r5)
                        TEX("mode=2d_implicit sel=r plain") "f2i r0, r0 type=u32"};
    const struct qn_draw_state state =
        qn_rig_rectangle(rig, (struct qn_rectangle){0, 0, 2, 2}, 0, 0, shaders);
    qn_rig_draw(rig, &state, QN_RIG_STRIP);
    qn_rig_render(rig);
    qn_observe_picture(rig, "level", 2, 2);
}

/* One column of 1 among zeros, under a footprint four texels wide. */
static void anisotropic_taps(struct qn_rig *rig)
{
    const struct qn_rig_image image = floats(rig, LADDER_PX, 1, 1, 1);
    struct qn_sampler_state sampler = linear;
    union qn_rig_value inputs[7];
    *(float *)qn_rig_element(&image, 0, 0, 8, 0) = 1;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(inputs); i++)
        inputs[i] = at((5.5f + (float)i) / LADDER_PX, 0.5f, 4.0f / LADDER_PX, qn_float_bits(1));

    sampler.max_anisotropy = 4;
    bind_floats(rig, &image, &sampler);
    observe_scaled(rig, "weight in 64ths, from 3 texels left to 3 right",
                   RUN(rig, SAMPLE_WITH_GRADIENTS, inputs), QN_ARRAY_SIZE(inputs), 64);
}

/* +X, +Y and +Z meet at the top left of +X. Only +Y is not 0. */
static void cube_corner(struct qn_rig *rig)
{
    const struct qn_rig_image image = floats(rig, 2, 2, CUBE_FACES, 1);
    struct qn_image_view view = qn_rig_view(&image, QN_RIG_FORMAT(32, FLOAT));
    const union qn_rig_value inputs[] = {at(0, 0, 0, 0)};
    qn_rig_fill(&image, 0, 2, &(float){1});
    view.dimension = QN_HW_DIMENSION_CUBE;
    qn_rig_bind(rig, &view, &linear);
    observe_scaled(rig, "one face's weight in 96ths",
                   RUN(rig, PARAMETERS TEX("mode=cube_explicit sel=r plain"), inputs), 1, 96);
}

/* ---- Texels ---- */

static void weight_steps(struct qn_rig *rig)
{
    const struct qn_rig_image image = floats(rig, 2, 1, 1, 1);
    union qn_rig_value inputs[8];
    *(float *)qn_rig_element(&image, 0, 0, 1, 0) = 1;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(inputs); i++)
        inputs[i] = at((0.5f + (float)(2 * i + 1) / 1024) / 2, 0.5f, 0, 0);
    bind_floats(rig, &image, &linear);
    observe_scaled(rig, "1024ths for 1, 3, ... 15", RUN(rig, SAMPLE, inputs), QN_ARRAY_SIZE(inputs),
                   1024);
}

static void observe_block(struct qn_rig *rig, const char *what, struct qn_format format,
                          const uint8_t *block)
{
    const struct qn_rig_image image =
        qn_rig_image(rig, (struct qn_image_shape){format.channels, 4, .height_px = 4});
    const struct qn_image_view view = qn_rig_view(&image, format);
    union qn_rig_value inputs[4];
    for (unsigned i = 0; i < QN_ARRAY_SIZE(inputs); i++)
        inputs[i] = at(((float)i + 0.5f) / 4, 0.125f, 0, 0);
    qn_rig_fill(&image, 0, 0, block);
    qn_rig_bind(rig, &view, &nearest);
    observe_scaled(rig, what, RUN(rig, SAMPLE, inputs), QN_ARRAY_SIZE(inputs), UINT8_MAX);
}

/* The first row of each block takes each of its four colours in turn. */
static void block_decoding(struct qn_rig *rig)
{
    observe_block(rig, "red of BC1 from 255 to 0", QN_RIG_FORMAT(BC1, UNORM),
                  (uint8_t[8]){0, 31 << 3, 0, 0, 1 << 2 | 2 << 4 | 3 << 6});
    observe_block(rig, "red of ETC2 at 136 +2 +8 -2 -8", QN_RIG_FORMAT(ETC2_RGB8, UNORM),
                  (uint8_t[8]){136, 0, 0, 0, 1 | 1 << 4, 0, 1 << 4, 1 << 4});
}

static void comparisons(struct qn_rig *rig)
{
    const struct qn_rig_image image =
        qn_rig_image(rig, (struct qn_image_shape){QN_HW_CHANNELS_16, 2, .height_px = 1});
    struct qn_image_view view = qn_rig_view(&image, QN_RIG_FORMAT(16, UNORM));
    const union qn_rig_value inputs[] = {at(0.25f, 0.5f, 0.25f, 0), at(0.25f, 0.5f, 0.75f, 0),
                                         at(0.75f, 0.5f, 1.5f, 0)};
    const struct qn_sampler_state sampler = {.compares = true,
                                             .compare = QN_HW_SHADOW_COMPARE_LESS_EQUAL};
    *(uint16_t *)qn_rig_element(&image, 0, 0, 0, 0) = UINT16_MAX / 2;
    *(uint16_t *)qn_rig_element(&image, 0, 0, 1, 0) = UINT16_MAX;
    view.format.swizzle[0] = QN_HW_SWIZZLE_ZERO;
    view.format.swizzle[1] = QN_HW_SWIZZLE_X;
    qn_rig_bind(rig, &view, &sampler);

    const union qn_rig_value *results =
        RUN(rig, PARAMETERS TEX("mode=2d_explicit_compare sel=rg"), inputs);
    qn_observe_each(rig, "0.25 <= 0.5, 0.75 <= 0.5, 1.5 <= 1, as (0, x) red", QN_AS_FLOAT, results,
                    3, 0);
    qn_observe_each(rig, "the same, green", QN_AS_FLOAT, results, 3, 1);
}

static void swizzled_border(struct qn_rig *rig)
{
    const struct qn_rig_image image =
        qn_rig_image(rig, (struct qn_image_shape){QN_HW_CHANNELS_8_8_8_8, 1, .height_px = 1});
    struct qn_image_view view = qn_rig_view(&image, QN_RIG_FORMAT(8_8_8_8, UNORM));
    const union qn_rig_value inputs[] = {at(-1, 0.5f, 0, 0)};
    view.format.swizzle[0] = QN_HW_SWIZZLE_W;
    view.format.swizzle[3] = QN_HW_SWIZZLE_X;
    qn_rig_bind(rig, &view,
                &(struct qn_sampler_state){.wrap = {QN_HW_WRAP_BORDER},
                                           .border = QN_HW_BORDER_OPAQUE_BLACK});
    qn_observe_words(rig, "opaque black as (w, y, z, x)", QN_AS_FLOAT, RUN(rig, SAMPLE, inputs)->u,
                     4);
}

/* Ten parameters are pending on slot 1, and each releases its register. Only the last, dw/dy, is
 * large enough to choose level 2. */
static void ten_publications(struct qn_rig *rig)
{
    const struct qn_rig_image image = qn_rig_image(
        rig, (struct qn_image_shape){QN_HW_CHANNELS_32, 4, 4, 4, .levels = 2, .is_3d = true});
    struct qn_image_view view = qn_rig_view(&image, QN_RIG_FORMAT(32, FLOAT));
    const union qn_rig_value inputs[] = {at(0, 0, 0, 0)};
    char body[1024], *end = body;
    for (unsigned word = 0; word < 10; word++)
        end += sprintf(end, "mov r%u, #%u\n", 8 + word, word == 9 ? qn_float_bits(1) : 0);
    for (unsigned word = 0; word < 10; word++)
        end += sprintf(end, "bitop p%u, r%u.rel, r%u.rel tt=or\n", word, 8 + word, 8 + word);
    sprintf(end, TEX("mode=3d_gradient sel=r plain"));

    qn_rig_fill(&image, 2, 0, &(float){2});
    view.dimension = QN_HW_DIMENSION_3D;
    qn_rig_bind(rig, &view, &nearest);
    observe_scaled(rig, "level", RUN(rig, body, inputs), 1, 1);
}

const struct qn_experiment qn_sampling_experiments[] = {
    {"mip-filter-none", "no-mip-filter", no_mip_filter, NULL},
    {"block-mip-pitch", "block-pitch", block_pitch, NULL},
    {"lod-rounding", "lod-steps", lod_steps, NULL},
    {"lod-rounding", "lod-of-a-quad", lod_of_a_quad, NULL},
    {"lod-rounding", "anisotropic-taps", anisotropic_taps, NULL},
    {"lod-rounding", "cube-corner", cube_corner, NULL},
    {"sampler-bias", "sampler-bias", sampler_bias, NULL},
    {"filter-weights", "weight-steps", weight_steps, NULL},
    {"filter-weights", "block-decoding", block_decoding, NULL},
    {"shadow-compare", "comparisons", comparisons, NULL},
    {"shadow-compare", "swizzled-border", swizzled_border, NULL},
    {"pending-publications", "ten-publications", ten_publications, NULL},
    {0},
};
