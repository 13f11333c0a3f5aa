/* On seeded random bindings and operands, every vector kernel gives the general path's bits. */
#include <math.h>

#include "fixture.h"
#include "sim/image/sampling.h"

#define BINDINGS 12000
#define RUNS 6
#define BLOCK_CODES 18

static const struct qn_tex_mode_info *random_mode(void)
{
    for (;;) {
        const unsigned target = random_below(3) ? random_below(7) : QN_TEX_TARGET_2D;
        const struct qn_tex_mode_info *mode = qn_tex_mode_find(
            target, random_below(5), !random_below(5), !random_below(4), !random_below(8));
        if (mode && mode->words)
            return mode;
    }
}

static void choose_format(struct image *image, char swizzle[5])
{
    static const uint8_t codes[] = {
        R8,    R16,  RG8,    RGB565, RGBA4, A1RGB5, RGB5A1, R32,  RG16, RG11B10, RGB10A2, RGB9E5,
        RGBA8, RG32, RGBA16, RGBA32, 0x58,  0x59,   0x5a,   0x5b, 0x5c, 0x60,    0x63,    0x64,
        0x6b,  0x6d, 0x74,   0x75,   0x76,  0x77,   0x78,   0x79, 0x7a, 0x7b};
    static const char *const orders[] = {"xyzw", "zyxw", "zyx1", "w0x1"};
    const bool common = random_below(3) == 0;

    image->code = common ? RGBA8
                         : codes[random_below(
                               sizeof(codes) -
                               (qn_dimension_is_multisampled(image->dimension) ? BLOCK_CODES : 0))];
    const struct qn_hw_channels_info *info = qn_hw_channels_info(image->code);
    do
        image->type = common ? UNORM : random_below(5);
    while (!(info->numbers >> image->type & 1) ||
           (image->code >= 0x60 && image->code <= 0x6d && image->type != UNORM));
    image->srgb = info->srgb && image->type == UNORM && !random_below(6);
    for (unsigned c = 0; c < 4; c++)
        swizzle[c] = "10xyzw"[random_below(2 + info->count)];
    image->swizzle = common && random_below(3) ? orders[random_below(4)] : swizzle;
}

static unsigned random_size(unsigned largest)
{
    return 1 + random_below(random_below(2) ? largest : 8);
}

static struct image random_image(enum qn_tex_target target, char swizzle[5])
{
    static const uint8_t dimensions[] = {DIM_2D,         DIM_2D_ARRAY, DIM_3D,      DIM_CUBE,
                                         DIM_CUBE_ARRAY, DIM_2D_MS,    DIM_MS_ARRAY};
    struct image image = {.dimension = dimensions[target], .paged = random_below(2)};
    const unsigned largest = target == QN_TEX_TARGET_2D ? 300 : 70;

    choose_format(&image, swizzle);
    image.width = random_size(largest);
    image.height = qn_dimension_is_cube(image.dimension) ? image.width : random_size(largest);
    if (qn_dimension_has_layers(image.dimension) && image.dimension != DIM_CUBE)
        image.count = 1 + random_below(image.dimension == DIM_CUBE_ARRAY ? 2 : 6);

    if (qn_dimension_is_multisampled(image.dimension)) {
        image.samples = 2 << random_below(2);
    } else if (image.dimension == DIM_2D && image.code <= RGBA32 && !random_below(6)) {
        image.stride_B = (image.width + random_below(3)) * 16;
        image.paged = false;
    } else if (random_below(4)) {
        const unsigned levels = 32 - __builtin_clz(QN_MAX(image.width, image.height));
        image.mipmapped = true;
        image.last_level = random_below(2) ? levels - 1 : random_below(levels);
        image.first_level = random_below(2) ? 0 : random_below(image.last_level + 1);
    }
    return image;
}

static struct sampler random_sampler(bool integer, bool fetch)
{
    struct sampler sampler = FETCH_SAMPLER;
    if (!fetch) {
        sampler = (struct sampler){
            .linear_magnify = !integer && random_below(3),
            .linear_minify = !integer && random_below(3),
            .mip = random_below(integer ? 2 : 3),
            .non_seamless = !random_below(4),
            .compare = random_below(8),
            .log2_anisotropy = random_below(6) ? 0 : random_below(5),
            .max_lod_64ths = random_below(4) ? 0 : 1 + random_below(300),
        };
        sampler.min_lod_64ths = random_below(2) ? 0 : random_below(sampler.max_lod_64ths);
        for (unsigned axis = 0; axis < 3; axis++)
            sampler.wrap[axis] = random_below(random_below(2) ? 3 : 6);
    }
    sampler.border = random_below(3);
    return sampler;
}

static float random_float(float low, float high)
{
    return low + (high - low) * (float)random_below(1 << 20) / (1 << 20);
}

/* As a rasteriser gives them: linear over the pixels of the group, often one texel a pixel. */
static void smooth_coordinates(const struct image *image)
{
    const bool aligned = !random_below(4);
    const float scale = exp2f(random_float(-9, -1));

    for (unsigned axis = 0; axis < 3; axis++) {
        const float texel = 1.0f / (float)(axis ? image->height : image->width);
        const float origin = aligned ? ((float)random_below(4) * 4 + random_float(0, 1)) * texel
                                     : random_float(-1.5f, 2.5f);
        const float dx = aligned ? (axis == 0 ? texel : 0) : random_float(-scale, scale);
        const float dy = aligned ? (axis == 1 ? texel : 0) : random_float(-scale, scale);
        for (unsigned i = 0; i < QN_LANES; i++) {
            const unsigned x = i % 8, y = i / 8;
            fx.parameters[axis].f[morton(x, y)] = origin + dx * (float)x + dy * (float)y;
        }
    }
    for (unsigned i = 0; i < 6 * QN_LANES; i++)
        fx.parameters[4 + i / QN_LANES].f[i % QN_LANES] = random_float(-scale, scale);
}

static void integer_coordinates(const struct image *image)
{
    const unsigned corner = random_below(2) ? 0 : random_below(image->width);
    for (unsigned i = 0; i < QN_LANES; i++) {
        const unsigned lane = morton(i % 8, i / 8);
        fx.parameters[0].u[lane] = corner + i % 8;
        fx.parameters[1].u[lane] = i / 8;
        fx.parameters[2].u[lane] = random_below(7) | (image->samples ? random_below(5) << 12 : 0);
    }
}

static void random_operands(const struct image *image, bool fetch)
{
    static const float special[] = {0, -0.0f, 1, -1, 0.5f, 2, -1e-9f, 1e-40f, 1e30f, INFINITY, NAN};
    const uint32_t lod = random_below(2) ? 0 : lod_word(random_float(-2, 5));
    const uint32_t layer =
        random_below(7) | (image->dimension == DIM_CUBE_ARRAY ? random_below(7) << 12 : 0);

    if (fetch)
        integer_coordinates(image);
    else
        smooth_coordinates(image);
    set_word(3, lod | layer);
    for (unsigned i = 0; i < QN_LANES && image->dimension == DIM_CUBE && layer % 2; i++)
        fx.parameters[3].u[i] = lod | (random_below(4) ? layer : random_below(6));
    for (unsigned spoilt = random_below(2) * 24; spoilt; spoilt--) {
        fx.parameters[random_below(10)].u[random_below(QN_LANES)] =
            random_below(2) ? random_word()
                            : qn_float_bits(special[random_below(QN_ARRAY_SIZE(special))]);
    }
}

static void compare_with_general(const struct qn_sampling *sampling, qn_texture_kernel *kernel,
                                 uint32_t active, unsigned number)
{
    union qn_lanes expected[4];

    const uint32_t strays = qn_sample_general(sampling, fx.parameters, expected, active);
    fill_randomly(fx.results, sizeof(fx.results));
    assert_int_equal(kernel(sampling, fx.parameters, fx.results, active), strays);
    for (unsigned i = 0; i < 4 * QN_LANES; i++) {
        const unsigned c = i / QN_LANES, lane = i % QN_LANES;
        if (active >> lane & (sampling->site.gather | sampling->site.channels >> c) & 1 &&
            fx.results[c].u[lane] != expected[c].u[lane])
            fail_msg("binding %u, mode 0x%04x, %s, lane %u, channel %u: %08x, not %08x", number,
                     sampling->site.mode, qn_hw_channels_name(sampling->view.format.channels), lane,
                     c, fx.results[c].u[lane], expected[c].u[lane]);
    }
}

static void choose_instruction(struct qn_texture_site *site, const struct qn_tex_mode_info *mode)
{
    const bool is_implicit = mode->lod == QN_TEX_LOD_IMPLICIT;
    site->gather = (is_implicit || mode->lod == QN_TEX_LOD_EXPLICIT) &&
                   mode->target != QN_TEX_TARGET_3D && !random_below(4);
    site->query = (is_implicit || mode->lod == QN_TEX_LOD_BIAS) && !site->gather &&
                  !mode->compare && !random_below(8);
    site->plain &= !site->gather && !site->query;
    if (site->gather || site->query)
        site->channels = site->gather ? 1 << random_below(4) : 3;
}

static void check_random_binding(enum qn_vector_unit unit, unsigned number)
{
    const struct qn_tex_mode_info *mode = random_mode();
    const bool fetch = mode->lod == QN_TEX_LOD_FETCH;
    char swizzle[5] = "";
    const struct image image = random_image(mode->target, swizzle);
    struct qn_texture_site site = site_of(mode->mode);
    struct qn_texture_binding binding;

    site.channels = random_below(2) ? 15 : 1 + random_below(15);
    choose_instruction(&site, mode);
    for (unsigned axis = 0; axis < 3 && mode->offset; axis++)
        site.offset_el[axis] = (int8_t)((int)random_below(16) - 8);
    qn_decoded_store_begin_job(fx.decoded);
    qn_image_cache_reset(fx.cache, &fx.space);
    set_texture(image);
    set_sampler(random_sampler(image.type == UINT || image.type == SINT, fetch));
    if (!try_bind(site, &binding))
        fail_msg("binding %u: %s", number, fx.report.message);

    qn_texture_kernel *kernel = qn_choose_kernel((struct qn_sampling *)binding.state, unit);
    for (unsigned run = 0; run < RUNS; run++) {
        if (run == RUNS / 2) {
            /* What was decoded from the old texels must not be used again. */
            fill_randomly(fx.memory, 4096);
            qn_decoded_store_note_writes(fx.decoded);
        }
        random_operands(&image, fetch);
        compare_with_general(binding.state, kernel, run % 2 ? random_word() : QN_ALL_LANES, number);
    }
    assert_true(kernel != qn_sample_general);
}

static void check_unit(enum qn_vector_unit unit)
{
    if (unit > qn_cpu_vector_unit())
        skip();
    fill_randomly(fx.memory, IMAGE_MEMORY_B);
    for (unsigned number = 0; number < BINDINGS; number++)
        check_random_binding(unit, number);
}

static void baseline_equals_the_general_path(void **state)
{
    (void)state;
    check_unit(QN_VECTOR_BASELINE);
}

static void avx2_equals_the_general_path(void **state)
{
    (void)state;
    check_unit(QN_VECTOR_AVX2);
}

static void avx512_equals_the_general_path(void **state)
{
    (void)state;
    check_unit(QN_VECTOR_AVX512);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IMAGE_TEST(baseline_equals_the_general_path),
        IMAGE_TEST(avx2_equals_the_general_path),
        IMAGE_TEST(avx512_equals_the_general_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
