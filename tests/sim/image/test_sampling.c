/* What the texture unit computes: formats, wraps, filters, levels, targets and comparisons. */
#include <math.h>

#include "fixture.h"

#define EXPLICIT_2D 0x0100
#define FETCH_2D 0x2480

static float *const *floats = (float *const *)&fx.memory;

static void assert_exactly(float actual, float expected)
{
    if (qn_float_bits(actual) != qn_float_bits(expected))
        fail_msg("%.9g is not %.9g", actual, expected);
}

/* An R32F image with 4 x 4 texels in each layer, each 100 * layer + 10 * y + x. */
static void set_numbered(unsigned dimension, unsigned count)
{
    for (unsigned i = 0; i < 12 * 16; i++) {
        const unsigned x = i % 4, y = i / 4 % 4, layer = i / 16;
        (*floats)[layer * 32 + morton(x, y)] = (float)(100 * layer + 10 * y + x);
    }
    set_texture((struct image){dimension, R32, FLOAT, .width = 4, .height = 4, .count = count});
}

/* An 8 x 8 R32F chain in which every texel is its level's number. */
static void set_levels(void)
{
    for (unsigned i = 0; i < 160; i++)
        (*floats)[i] = (float)(i < 64 ? 0 : (i >> 5) - 1);
    set_texture((struct image){DIM_2D, R32, FLOAT, .width = 8, .height = 8, .mipmapped = true,
                               .last_level = 3});
}

static void float_and_normalised_formats_decode(void **state)
{
    static const struct {
        unsigned code, type;
        const char *swizzle;
        uint32_t words[4];
        float expected[4];
    } cases[] = {
        {R8, UNORM, "000x", {0x33}, {0, 0, 0, 0.2f}},
        {RG8, SNORM, "xy01", {0x7f80}, {-1, 1, 0, 1}},
        {R16, UNORM, "xxx1", {0xffff}, {1, 1, 1, 1}},
        {RGB565, UNORM, "zyx1", {0xf800 | 21 << 5}, {1, 1 / 3.0f, 0, 1}},
        {RGBA4, UNORM, "wzyx", {0xf503}, {1, 1 / 3.0f, 0, 0.2f}},
        {A1RGB5, UNORM, "wzyx", {0x07c1}, {0, 1, 0, 1}},
        {RGB5A1, UNORM, "xyzw", {0x801f}, {1, 0, 0, 1}},
        {RG16, FLOAT, "xy01", {0xc1000001}, {0x1p-24f, -2.5f, 0, 1}},
        {RG11B10, FLOAT, "xyz1", {0x3c0 | 0x7c0 << 11 | 0x210u << 22}, {1, INFINITY, 3, 1}},
        {RGB10A2, UNORM, "zyxw", {0x400003ff}, {0, 0, 1, 1 / 3.0f}},
        {RGB9E5, FLOAT, "xyz1", {256 | 1 << 9 | 384 << 18 | 17u << 27}, {2, 0x1p-7f, 3, 1}},
        {RGBA8, UNORM, "zyxw", {0x33ff0066}, {1, 0, 0.4f, 0.2f}},
        {RGBA16, SNORM, "xyzw", {0x7fff8001, 0x8000}, {-1, 1, -1, 0}},
        {RGBA32,
         FLOAT,
         "wzyx",
         {0x3f800000, 0x40000000, 0x80000000, 0xff800000},
         {-INFINITY, -0.0f, 2, 1}},
    };
    (void)state;
    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        memcpy(fx.memory, cases[i].words, sizeof(cases[i].words));
        set_texture(
            (struct image){DIM_2D, cases[i].code, cases[i].type, .swizzle = cases[i].swizzle});
        sample_at(EXPLICIT_2D, 0.5f, 0.5f, 0, 0);
        for (unsigned c = 0; c < 4; c++)
            assert_exactly(fx.results[c].f[0], cases[i].expected[c]);
    }
}

static void integer_formats_decode(void **state)
{
    static const struct {
        unsigned code, type;
        const char *swizzle;
        int64_t expected[4];
    } cases[] = {
        {R8, SINT, "x001", {-2, 0, 0, 1}},
        {RGBA8, UINT, "xyzw", {0xfe, 0x01, 0x02, 0x83}},
        {RGBA16, SINT, "xyzw", {0x01fe, 0x8302 - 0x10000, 7, 0}},
        {RGB10A2, UINT, "xyzw", {0x1fe, 0x080, 0x030, 2}},
        {RG32, UINT, "yx10", {7, 0x830201fe, 1, 0}},
    };
    (void)state;
    memcpy(fx.memory, (uint32_t[]){0x830201fe, 7}, 8);
    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        set_texture(
            (struct image){DIM_2D, cases[i].code, cases[i].type, .swizzle = cases[i].swizzle});
        sample_at(EXPLICIT_2D, 0.5f, 0.5f, 0, 0);
        for (unsigned c = 0; c < 4; c++)
            assert_int_equal(fx.results[c].u[0], (uint32_t)cases[i].expected[c]);
    }
}

static void every_byte_gives_the_nearest_float(void **state)
{
    (void)state;
    set_texture((struct image){.code = RGBA8});
    for (unsigned code = 0; code < 256; code++) {
        fx.memory[0] = code;
        assert_exactly(sample_at(EXPLICIT_2D, 0, 0, 0, 0), (float)code / 255);
    }
}

static void srgb_leaves_alpha_linear(void **state)
{
    (void)state;
    memset(fx.memory, 0xbc, 4);
    set_texture((struct image){.code = RGBA8, .swizzle = "xyzw", .srgb = true});
    sample_at(EXPLICIT_2D, 0, 0, 0, 0);
    assert_exactly(fx.results[2].f[0], 2059 / 4095.0f);
    assert_exactly(fx.results[3].f[0], 188 / 255.0f);

    set_texture((struct image){.code = RG8, .swizzle = "y001", .srgb = true});
    assert_exactly(sample_at(EXPLICIT_2D, 0, 0, 0, 0), 188 / 255.0f);
    put_bits(fx.table, 109, 1, 1);
    assert_exactly(sample_at(EXPLICIT_2D, 0, 0, 0, 0), 2059 / 4095.0f);
}

static void wraps_pick_their_texels(void **state)
{
    /* For the texels -6 to 9 of a row of four; "b" is the border. */
    static const char *const expected[] = {
        [EDGE] = "0000000123333333",         [REPEAT] = "2301230123012301",
        [MIRROR] = "2332100123321001",       [BORDER] = "bbbbbb0123bbbbbb",
        [LEGACY_CLAMP] = "0000000123333333", [MIRROR_ONCE] = "3332100123333333",
    };
    (void)state;
    set_numbered(DIM_2D, 1);
    for (unsigned wrap = 0; wrap < QN_ARRAY_SIZE(expected); wrap++) {
        set_sampler((struct sampler){.wrap = {wrap}, .border = 3, .custom_border = {0xbf800000}});
        for (int i = 0; i < 16; i++)
            assert_exactly(sample_at(EXPLICIT_2D, ((float)i - 5.5f) / 4, 0, 0, 0),
                           (float)(expected[wrap][i] == 'b' ? -1 : expected[wrap][i] - '0'));
    }
}

static void linear_filters_blend_in_256ths(void **state)
{
    (void)state;
    set_numbered(DIM_2D, 1);
    set_sampler((struct sampler){BILINEAR, .wrap = {REPEAT, LEGACY_CLAMP}});
    assert_exactly(sample_at(EXPLICIT_2D, 1.75f / 4, 2.25f / 4, 0, 0), 18.75f);
    assert_exactly(sample_at(EXPLICIT_2D, 0.503f / 4, 0.5f / 4, 0, 0), 1 / 256.0f);
    assert_exactly(sample_at(EXPLICIT_2D, 0, 0.5f / 4, 0, 0), 1.5f);
    assert_exactly(sample_at(EXPLICIT_2D, 0.5f / 4, 7, 0, 0), 15);

    (*floats)[1] = INFINITY;
    assert_exactly(sample_at(EXPLICIT_2D, 0.5f / 4, 0.5f / 4, 0, 0), 0);
}

static void offsets_apply_before_the_wrap(void **state)
{
    struct qn_texture_site site = site_of(0x0211);
    (void)state;
    set_numbered(DIM_2D, 1);
    set_sampler((struct sampler){.wrap = {REPEAT, MIRROR}});
    site.offset_el[0] = -7;
    site.offset_el[1] = 5;
    run_site(site);
    assert_exactly(fx.results[0].f[0], 21);
}

static void mip_filters_choose_levels(void **state)
{
    (void)state;
    set_levels();
    assert_exactly(sample_at(EXPLICIT_2D, 0, 0, 0, lod_word(2)), 0);
    set_sampler((struct sampler){.mip = MIP_NEAREST});
    assert_exactly(sample_at(EXPLICIT_2D, 0, 0, 0, lod_word(1.5f)), 1);
    assert_exactly(sample_at(EXPLICIT_2D, 0, 0, 0, lod_word(1.5f + 1 / 64.0f)), 2);
    set_sampler((struct sampler){.mip = MIP_LINEAR, .max_lod_64ths = 160});
    assert_exactly(sample_at(EXPLICIT_2D, 0, 0, 0, lod_word(1.25f)), 1.25f);
    assert_exactly(sample_at(EXPLICIT_2D, 0, 0, 0, lod_word(9)), 2.5f);
}

static void the_lod_chooses_between_the_two_filters(void **state)
{
    (void)state;
    set_numbered(DIM_2D, 1);
    set_sampler((struct sampler){.linear_minify = true});
    assert_exactly(sample_at(EXPLICIT_2D, 0.25f, 0, 0, lod_word(0)), 1);
    assert_exactly(sample_at(EXPLICIT_2D, 0.25f, 0, 0, lod_word(1 / 64.0f)), 0.5f);
}

static float lod_of_gradients(unsigned mode, float du_dx, float du_dy, float dv_dx, float dv_dy,
                              uint32_t word)
{
    const float gradients[] = {du_dx, du_dy, dv_dx, dv_dy};
    for (unsigned i = 0; i < 4; i++)
        set_word(4 + i, qn_float_bits(gradients[i] / 8));
    return sample_at(mode, 0, 0, 0, word);
}

static void gradients_give_the_lod(void **state)
{
    (void)state;
    set_levels();
    set_sampler((struct sampler){.mip = MIP_LINEAR});
    assert_exactly(lod_of_gradients(0x0104, 3, 0, 4, 1, 0), 2 + 82 / 256.0f);
    assert_exactly(lod_of_gradients(0x0104, 1, -4, 0, 0, 0), 2);
    assert_exactly(lod_of_gradients(0x0104, 0, 0, 0, 0, 0), 0);
    assert_exactly(lod_of_gradients(0x0104, 1, NAN, 0, 0, 0), 3);
    assert_exactly(lod_of_gradients(0x0104, -INFINITY, 0, 0, 0, 0), 3);
    assert_exactly(lod_of_gradients(0x0114, 1, 0, 0, 1, lod_word(2.25f)), 2.25f);
    for (unsigned i = 100; i < 800; i++)
        assert_float_equal(lod_of_gradients(0x0104, (float)i / 100, 0, 0, 0, 0),
                           log2f((float)i / 100), 3.0 / 256);
}

/* The cube's faces have 256 texels, and each gradient is d / (2 * major) across the face. */
static void the_lod_has_the_recorded_steps(void **state)
{
    static const float majors[] = {1, 0.74329415f, 0.70710678f, 0.57735027f}, d[] = {0.01f, 0.05f};
    static const float recorded[][2] = {{0.3515625f, 2.67578125f},
                                        {0.78125f, 3.09765625f},
                                        {0.85546875f, 3.16796875f},
                                        {1.140625f, 3.46484375f}};
    (void)state;
    set_texture((struct image){DIM_CUBE, R8, .width = 256, .height = 256});
    for (unsigned i = 0; i < 2 * QN_ARRAY_SIZE(majors); i++) {
        const float step = d[i % 2] / (2 * majors[i / 2]);
        for (unsigned lane = 0; lane < 4; lane++) {
            fx.parameters[0].f[lane] = lane & 1 ? step : 0;
            fx.parameters[1].f[lane] = lane & 2 ? step : 0;
        }
        run_site((struct qn_texture_site){.mode = 0x0014, .channels = 3, .query = true});
        assert_exactly(fx.results[1].f[0], recorded[i / 2][i % 2]);
    }
}

static void the_nearest_level_changes_just_above_a_half(void **state)
{
    (void)state;
    set_levels();
    set_sampler((struct sampler){.mip = MIP_NEAREST});
    assert_exactly(sample_at(EXPLICIT_2D, 0, 0, 0, lod_word(1.5f)), 1);
    assert_exactly(sample_at(EXPLICIT_2D, 0, 0, 0, lod_word(1.5f + 1 / 64.0f)), 2);
    assert_exactly(lod_of_gradients(0x0104, 2, 0, 2, 0, 0), 1);
    assert_exactly(lod_of_gradients(0x0104, 2.002f, 0, 2, 0, 0), 2);
}

static bool strays(unsigned mode, uint32_t x, uint32_t y, uint32_t third, uint32_t word)
{
    struct qn_texture_binding binding;
    const uint32_t words[] = {x, y, third, word}, lane = 21;
    assert_true(try_bind(site_of(mode), &binding));
    for (unsigned i = 0; i < 4; i++) {
        set_word(i, 0);
        fx.parameters[i].u[lane] = words[i];
    }
    const uint32_t lanes = binding.kernel(binding.state, fx.parameters, fx.results, QN_ALL_LANES);
    assert_int_equal(lanes & ~(1u << lane), 0);
    return lanes;
}

static void fetches_outside_the_view_are_found(void **state)
{
    (void)state;
    set_sampler(FETCH_SAMPLER);
    set_levels();
    assert_false(strays(0x2480, 7, 7, 0, 0) || strays(0x2480, 3, 3, 0, lod_word(1)) ||
                 strays(0x2480, 0, 0, 0, lod_word(3)));
    assert_true(strays(0x2480, 8, 0, 0, 0) && strays(0x2480, 0, -1u, 0, 0) &&
                strays(0x2480, 0, 4, 0, lod_word(1)) && strays(0x2480, 0, 0, 0, lod_word(4)) &&
                strays(0x2480, 0, 0, 0, lod_word(-1)));
    set_numbered(DIM_2D_ARRAY, 4);
    assert_true(!strays(0x24a0, 0, 0, 3, 3) && strays(0x24a0, 0, 0, 4, 4));
    set_numbered(DIM_3D, 4);
    assert_true(!strays(0x0198, 0, 0, 3, 0) && strays(0x0198, 0, 0, 4, 0));
    set_texture(
        (struct image){DIM_MS_ARRAY, R8, .width = 4, .height = 4, .count = 3, .samples = 2});
    assert_false(strays(0x14a0, 3, 3, 1 << 12 | 2, 0));
    assert_true(strays(0x14a0, 0, 0, 2 << 12, 0) && strays(0x14a0, 0, 0, 3, 0));
}

static void a_query_gives_both_lods(void **state)
{
    (void)state;
    set_levels();
    fx.parameters[1].f[2] = 4;
    run_site((struct qn_texture_site){.mode = 0x0004, .channels = 3, .query = true});
    assert_exactly(fx.results[0].f[3], 3);
    assert_exactly(fx.results[1].f[3], 5);
}

static void layers_are_clamped_and_slices_filtered(void **state)
{
    (void)state;
    set_sampler((struct sampler){BILINEAR});
    set_numbered(DIM_2D_ARRAY, 4);
    assert_exactly(sample_at(0x0508, 0, 1, 0, 2), 230);
    assert_exactly(sample_at(0x0508, 0, 1, 0, 9), 330);
    set_numbered(DIM_3D, 4);
    assert_exactly(sample_at(0x2188, 1, 0, 1.75f / 4, 0), 128);
    set_numbered(DIM_CUBE_ARRAY, 2);
    assert_exactly(sample_at(0x0308, 0.5f, 0.5f, 0, 3 << 12 | 1), 916.5f);
}

static void cubes_filter_across_their_edges(void **state)
{
    /* For each face, the texel beyond its left, right, top and bottom edge, in row or column 0. */
    static const float beyond[6][4] = {
        {403, 500, 233, 303}, {503, 400, 200, 330}, {100, 3, 503, 400},
        {133, 30, 430, 533},  {103, 0, 230, 300},   {3, 100, 203, 333},
    };
    static const float places[4][2] = {{0, 0.125f}, {1, 0.125f}, {0.125f, 0}, {0.125f, 1}};
    static const float inside[4] = {0, 3, 0, 30};
    (void)state;

    set_numbered(DIM_CUBE, 1);
    for (unsigned i = 0; i < 6 * 4; i++) {
        const unsigned face = i / 4, edge = i % 4;
        const float own = 100 * (float)face + inside[edge];
        set_sampler((struct sampler){BILINEAR, .wrap = {REPEAT, REPEAT}});
        assert_exactly(sample_at(0x0300, places[edge][0], places[edge][1], 0, face),
                       (own + beyond[face][edge]) / 2);
        set_sampler((struct sampler){BILINEAR, .wrap = {REPEAT, REPEAT}, .non_seamless = true});
        assert_exactly(sample_at(0x0300, places[edge][0], places[edge][1], 0, face), own);
    }
    set_sampler((struct sampler){BILINEAR});
    assert_float_equal(sample_at(0x0300, 0, 0, 0, 0), (0 + 403 + 233) / 3.0f, 1e-4);
}

static void a_quad_on_two_faces_keeps_its_lod(void **state)
{
    (void)state;
    set_texture((struct image){DIM_CUBE, R8, .width = 256, .height = 256});
    for (unsigned lane = 0; lane < 4; lane++) {
        fx.parameters[0].f[lane] = lane & 1 ? 2 / 256.0f : 254 / 256.0f;
        fx.parameters[1].f[lane] = 0.5f;
        fx.parameters[3].u[lane] = lane & 1 ? 0 : 4;
    }
    run_site((struct qn_texture_site){.mode = 0x0014, .channels = 3, .query = true});
    for (unsigned lane = 0; lane < 4; lane++)
        assert_float_equal(fx.results[1].f[lane], 2, 0.02);
}

static void comparisons_come_before_the_filter(void **state)
{
    /* The outcomes against the texels 1 and 2 with a reference of 1, weighted 3 to 1. */
    static const float expected[8] = {1, 0.75f, 0.25f, 0, 0.75f, 0.25f, 1, 0};
    (void)state;
    set_numbered(DIM_2D, 1);
    for (unsigned function = 0; function < 8; function++) {
        set_sampler((struct sampler){BILINEAR, .compare = function});
        assert_exactly(sample_at(0x0120, 1.75f / 4, 0, 1, 0), expected[function]);
    }
    memset(fx.memory, 0xff, 2);
    set_texture((struct image){.code = R16});
    set_sampler((struct sampler){.compare = 4});
    assert_exactly(sample_at(0x0120, 0, 0, 1.5f, 0), 1);
}

static void a_gather_goes_anticlockwise_from_the_bottom_left(void **state)
{
    static const float expected[4] = {21, 22, 12, 11};
    (void)state;
    set_numbered(DIM_2D, 1);
    set_word(0, qn_float_bits(0.5f));
    set_word(1, qn_float_bits(0.5f));
    run_site((struct qn_texture_site){.mode = 0x0000, .channels = 1, .gather = true});
    for (unsigned i = 0; i < 4; i++)
        assert_exactly(fx.results[i].f[0], expected[i]);
}

static float fetched(unsigned mode, uint32_t x, uint32_t y, uint32_t third, uint32_t word)
{
    fetch_at(mode, x, y, third, word);
    return fx.results[0].f[0];
}

static void a_fetch_borders_coordinates_and_clamps_the_rest(void **state)
{
    (void)state;
    set_sampler(FETCH_SAMPLER);
    set_numbered(DIM_2D_ARRAY, 2);
    assert_exactly(fetched(0x24a0, 3, 2, 7, 7), 123);
    assert_exactly(fetched(0x24a0, 4, 2, 1, 1), 0);
    assert_exactly(fetched(0x24a0, 3, UINT32_MAX, 1, 1), 0);
    set_numbered(DIM_3D, 2);
    assert_exactly(fetched(0x0198, 3, 2, 1, 0), 123);
    assert_exactly(fetched(0x0198, 3, 2, 2, 0), 0);
    set_levels();
    assert_exactly(fetched(FETCH_2D, 0, 0, 0, 9 << 22), 3);
    assert_exactly(fetched(FETCH_2D, 2, 0, 0, 2 << 22), 0);

    for (unsigned i = 0; i < 64; i++)
        (*floats)[i] = (float)i;
    set_texture((struct image){DIM_MS_ARRAY, R32, FLOAT, .width = 2, .height = 2, .count = 2,
                               .samples = 4});
    assert_exactly(fetched(0x14a0, 0, 1, 1 | 2 << 12, 0), 32 + 8 + 2);
    assert_exactly(fetched(0x14a0, 1, 0, 9 << 12, 0), 4 + 3);
    set_texture((struct image){DIM_2D, R32, FLOAT, .width = 3, .height = 3, .stride_B = 48});
    assert_exactly(fetched(FETCH_2D, 1, 2, 0, 0), 25);
}

static void borders_are_in_the_format_of_the_texture(void **state)
{
    (void)state;
    set_texture((struct image){.code = RGB565, .swizzle = "zyx1"});
    set_sampler((struct sampler){.wrap = {BORDER}, .border = 3, .custom_border = {0, 21, 31}});
    assert_exactly(sample_at(EXPLICIT_2D, -1, 0, 0, 0), 1);
    assert_exactly(fx.results[1].f[0], 1 / 3.0f);

    set_texture((struct image){.code = RGBA8, .type = UINT, .swizzle = "xyzw"});
    set_sampler((struct sampler){.wrap = {BORDER}, .border = 1});
    assert_exactly(sample_at(EXPLICIT_2D, -1, 0, 0, 0), 0);
    assert_int_equal(fx.results[3].u[0], 1);
}

static void the_null_texture_is_zero_for_any_target(void **state)
{
    (void)state;
    set_texture((struct image){.swizzle = "0000"});
    put_bits(fx.table, 0, 6, 1 << 4);
    fx.results[3].u[0] = 1;
    sample_at(0x0190, 0, 0, 0, 0);
    assert_int_equal(fx.results[3].u[0], 0);
}

static void bindings_outlive_the_growth_of_the_cache(void **state)
{
    struct qn_texture_binding first, other;
    (void)state;

    set_numbered(DIM_2D, 1);
    assert_true(try_bind(site_of(EXPLICIT_2D), &first));
    for (unsigned lod = 1; lod < 500; lod++) {
        set_sampler((struct sampler){.min_lod_64ths = lod});
        assert_true(try_bind(site_of(EXPLICIT_2D), &other));
        assert_ptr_not_equal(other.state, first.state);
    }
    set_sampler((struct sampler){0});
    assert_true(try_bind(site_of(EXPLICIT_2D), &other));
    assert_ptr_equal(other.state, first.state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IMAGE_TEST(float_and_normalised_formats_decode),
        IMAGE_TEST(integer_formats_decode),
        IMAGE_TEST(every_byte_gives_the_nearest_float),
        IMAGE_TEST(srgb_leaves_alpha_linear),
        IMAGE_TEST(wraps_pick_their_texels),
        IMAGE_TEST(linear_filters_blend_in_256ths),
        IMAGE_TEST(offsets_apply_before_the_wrap),
        IMAGE_TEST(mip_filters_choose_levels),
        IMAGE_TEST(the_lod_chooses_between_the_two_filters),
        IMAGE_TEST(gradients_give_the_lod),
        IMAGE_TEST(the_nearest_level_changes_just_above_a_half),
        IMAGE_TEST(the_lod_has_the_recorded_steps),
        IMAGE_TEST(fetches_outside_the_view_are_found),
        IMAGE_TEST(a_query_gives_both_lods),
        IMAGE_TEST(layers_are_clamped_and_slices_filtered),
        IMAGE_TEST(cubes_filter_across_their_edges),
        IMAGE_TEST(a_quad_on_two_faces_keeps_its_lod),
        IMAGE_TEST(comparisons_come_before_the_filter),
        IMAGE_TEST(a_gather_goes_anticlockwise_from_the_bottom_left),
        IMAGE_TEST(a_fetch_borders_coordinates_and_clamps_the_rest),
        IMAGE_TEST(borders_are_in_the_format_of_the_texture),
        IMAGE_TEST(the_null_texture_is_zero_for_any_target),
        IMAGE_TEST(bindings_outlive_the_growth_of_the_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
