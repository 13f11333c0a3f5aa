/* Tile exports, image writes, and depth and stencil load and store. */
#include <math.h>

#include "fixture.h"
#include "sim/image/cache.h"
#include "sim/image/tile.h"

#define UNTOUCHED 0xa5
#define TILE_WORDS 6

static uint32_t planes[TILE_WORDS * 4][QN_TILE_PLANE_PX];

static void export_tile(struct qn_tile_export request, unsigned samples)
{
    const struct qn_tile_colour tile = {planes[0], TILE_WORDS, samples};
    if (!qn_tile_export(fx.cache, TABLE_ADDRESS, &request, &tile, &fx.report))
        fail_msg("%s: %s", fx.report.rule, fx.report.message);
}

static void exports_convert_from_the_tile_form(void **state)
{
    static const struct {
        unsigned code, type, components, form;
        uint32_t tile[4], texel[4];
    } cases[] = {
        {RGBA8, UNORM, 0xe4, 7, {0x44332211}, {0x44332211}},
        {RGBA8, UNORM, 0xc6, 7, {0x44332211}, {0x44112233}},
        {RGBA8, SINT, 0x1b, 5, {0x84332211}, {0x11223384}},
        {R8, UNORM, 0x03, 7, {0x44332211}, {0x44}},
        {RG8, SNORM, 0x04, 7, {0x44338211}, {0x8211}},
        {RGB565, UNORM, 0x06, 1, {0x35553c00, 0x3c000000}, {0xf800 | 21 << 5}},
        {RGBA4, UNORM, 0x1b, 1, {0x35553c00, 0x32660000}, {0xf503}},
        {RGB5A1, UNORM, 0xe4, 1, {0x7e00bc00, 0x3c004000}, {0xfc00}},
        {RGB10A2, UNORM, 0xc6, 7, {0x400003ff}, {0x7ff00000}},
        {RGB10A2, UINT, 0xe4, 1, {0x04000001, 0x00020003}, {1 | 0x3ff << 10 | 3 << 20 | 2u << 30}},
        {RG11B10, FLOAT, 0xe4, 7, {0x12345678}, {0x12345678}},
        {R16, FLOAT, 0x00, 1, {0x12345678}, {0x5678}},
        {RG16, UNORM, 0x04, 3, {0x3f800000, 0x3e800000}, {0x4000ffff}},
        {RGBA16, SNORM, 0xe4, 3, {0xbf800000, 0x40000000, 0x7fc00000}, {0x7fff8001, 0}},
        {RGBA16, UINT, 0xe4, 1, {1, 2}, {1, 2}},
        {RGBA32, FLOAT, 0xe4, 3, {1, 0x7f800001, 3, 4}, {1, 0x7f800001, 3, 4}},
    };
    (void)state;
    for (unsigned unit = 0; unit <= qn_cpu_vector_unit(); unit++) {
        fx.cache->unit = unit;
        for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++) {
            for (unsigned word = 0; word < 4; word++)
                planes[2 + word][0] = cases[i].tile[word];
            memset(fx.memory, 0, 16);
            set_pbe((struct image){DIM_2D, cases[i].code, cases[i].type,
                                   .components = cases[i].components});
            export_tile((struct qn_tile_export){0, 0x5a8, cases[i].form, {0, 0, 8 << 16}}, 1);
            assert_memory_equal(fx.memory, cases[i].texel, sizeof(cases[i].texel));
        }
    }
}

/* A surface of random size, and a micro-tile that starts inside it. */
struct scene {
    struct qn_surface surface;
    struct qn_tile_place place;
    unsigned samples, texel_B, stride_B;
    uint64_t layer_B;
};

static struct scene random_scene(unsigned texel_B, bool may_be_linear)
{
    struct scene scene = {.samples = 1 << random_below(4) % 3, .texel_B = texel_B};
    struct qn_surface_shape shape = {1 + random_below(150), 0, 1, 1, texel_B * scene.samples};

    shape.height_px = 1 + random_below(random_below(2) ? 150 : 20);
    qn_tiled_surfaces(&shape, 1, &scene.surface);
    if (may_be_linear && scene.samples == 1 && random_below(2)) {
        scene.stride_B = qn_align((uint64_t)shape.width_px * texel_B, 16);
        scene.surface = qn_linear_surface(&shape, scene.stride_B);
    }
    scene.place.x_px = random_below(shape.width_px) & -32;
    scene.place.y_px = random_below(shape.height_px) & -qn_tile_height_px(scene.samples);
    scene.place.layer = scene.stride_B ? 0 : random_below(2);
    scene.layer_B = qn_align(scene.surface.size_B, 16384);
    memset(fx.memory, UNTOUCHED, 2 * scene.layer_B);
    fill_randomly(planes, sizeof(planes));
    return scene;
}

typedef void sample_visitor(uint8_t *in_image, uint8_t *in_plane, size_t size_B);

/* Visits each word of each sample of the micro-tile that is inside the surface. */
static void visit_samples(const struct scene *scene, unsigned value_B, sample_visitor *visit)
{
    const unsigned words = QN_MAX(scene->texel_B / 4, 1), samples = scene->samples;

    for (unsigned i = 0; i < 32 * qn_tile_height_px(samples); i++) {
        const unsigned x = scene->place.x_px + i % 32, y = scene->place.y_px + i / 32;
        if (x >= scene->surface.width_px || y >= scene->surface.height_px)
            continue;
        uint8_t *pixel = fx.memory + scene->place.layer * scene->layer_B +
                         qn_surface_offset_B(&scene->surface, x, y);
        for (size_t plane = 0; plane < (size_t)words * samples; plane++)
            visit(pixel + plane % samples * scene->texel_B + plane / samples * 4,
                  (uint8_t *)planes + (plane * 1024 + morton(i % 32, i / 32)) * value_B,
                  QN_MIN(scene->texel_B, 4));
    }
}

static void check_and_erase(uint8_t *in_image, uint8_t *in_plane, size_t size_B)
{
    assert_memory_equal(in_image, in_plane, size_B);
    memset(in_image, UNTOUCHED, size_B);
}

static void assert_only_the_tile_was_stored(const struct scene *scene, unsigned value_B)
{
    visit_samples(scene, value_B, check_and_erase);
    assert_int_equal(fx.memory[0], UNTOUCHED);
    assert_true(!memcmp(fx.memory, fx.memory + 1, 2 * scene->layer_B - 1));
}

static void an_export_writes_its_tile_and_nothing_else(void **state)
{
    static const struct {
        unsigned code, texel_B, form;
    } formats[] = {{R8, 1, 5},  {R16, 2, 1},  {RGBA8, 4, 5},
                   {R32, 4, 3}, {RG32, 8, 3}, {RGBA32, 16, 3}};
    (void)state;

    for (unsigned i = 0; i < 900; i++) {
        const unsigned pick = random_below(QN_ARRAY_SIZE(formats));
        const struct scene scene = random_scene(formats[pick].texel_B, true);
        const bool multisampled = scene.samples > 1;

        fx.cache->unit = i % (qn_cpu_vector_unit() + 1);
        set_pbe((struct image){multisampled ? DIM_MS_ARRAY : DIM_2D_ARRAY, formats[pick].code, UINT,
                               .components = 0xe4, scene.surface.width_px, scene.surface.height_px,
                               .count = 2, scene.samples, scene.stride_B,
                               .paged = !scene.stride_B});
        export_tile(
            (struct qn_tile_export){0,
                                    multisampled ? 0x028 : 0x528,
                                    formats[pick].form,
                                    {scene.place.x_px, scene.place.y_px, scene.place.layer}},
            scene.samples);
        assert_only_the_tile_was_stored(&scene, 4);
    }
}

static void an_export_converts_every_sample(void **state)
{
    (void)state;
    for (unsigned samples = 2; samples <= 4; samples *= 2) {
        fill_randomly(planes, sizeof(planes));
        set_pbe((struct image){DIM_2D_MS, RGBA8, .components = 0x1b, 32, 32, .samples = samples});
        export_tile((struct qn_tile_export){0, 0x228, 7, {0, 0, 0, 4 << 16}}, samples);
        for (unsigned i = 0; i < 2048; i++)
            assert_int_equal(((uint32_t *)fx.memory)[i],
                             __builtin_bswap32(planes[samples + i % samples][i / samples]));
    }
}

static void an_export_goes_to_the_level_of_the_descriptor(void **state)
{
    (void)state;
    planes[0][3] = 7;
    set_pbe((struct image){DIM_2D, R32, UINT, .width = 128, .height = 128, .mipmapped = true,
                           .first_level = 2, .last_level = 7});
    export_tile((struct qn_tile_export){0, 0x5a8, 3, {0}}, 1);
    assert_int_equal(*(uint32_t *)(fx.memory + 0x14000 + 12), 7);

    export_tile((struct qn_tile_export){0, 0x5a8, 3, {32}}, 1);
    assert_int_equal(*(uint32_t *)(fx.memory + 0x15000 + 12), 0);
}

static void check_loaded(uint8_t *in_image, uint8_t *in_plane, size_t size_B)
{
    assert_memory_equal(in_image, in_plane, size_B);
    if (size_B == 2)
        assert_int_equal(in_plane[2] | in_plane[3], 0);
}

static void depth_and_stencil_go_both_ways(void **state)
{
    static const unsigned texel_B[] = {
        [QN_ZLS_DEPTH32] = 4, [QN_ZLS_DEPTH16] = 2, [QN_ZLS_STENCIL8] = 1};
    (void)state;

    for (unsigned i = 0; i < 600; i++) {
        const enum qn_zls_format format = random_below(3);
        const struct scene scene = random_scene(texel_B[format], false);
        const struct qn_zls_description description = {
            format, IMAGE_ADDRESS, scene.layer_B, scene.surface.width_px, scene.surface.height_px,
            2,      scene.samples};
        const unsigned value_B = format == QN_ZLS_STENCIL8 ? 1 : 4;
        struct qn_sim_zls_buffer buffer;

        assert_true(qn_zls_bind(&fx.space, &description, &buffer, &fx.report));
        buffer.kernels = QN_PICK_VECTORISED(qn_tile_kernels, i % (qn_cpu_vector_unit() + 1));
        qn_zls_store(&buffer, scene.place, planes);
        assert_only_the_tile_was_stored(&scene, value_B);

        fill_randomly(fx.memory, 2 * scene.layer_B);
        qn_zls_load(&buffer, scene.place, planes);
        visit_samples(&scene, value_B, check_loaded);
    }
}

static void image_writes_round_toward_zero_and_saturate(void **state)
{
    static const struct {
        unsigned code, type;
        union {
            float f[4];
            int32_t i[4];
        } colour;
        uint32_t texel[2];
    } cases[] = {
        {RGBA16, FLOAT, {.f = {1.0009f, -1e9f, 0x1.8p-24f, NAN}}, {0xfbff3c00, 0x7e000001}},
        {RG11B10, FLOAT, {.f = {1.03f, -1, INFINITY}}, {0x3c1 | 0x3e0u << 22}},
        {RGB9E5, FLOAT, {.f = {2, 0.015f, 3.005f}}, {256 | 1 << 9 | 384 << 18 | 17u << 27}},
        {RGBA8, UINT, {.i = {256, 1, -1, 0}}, {0x00ff01ff}},
        {RGBA8, SINT, {.i = {128, -129, -1, 0}}, {0x00ff807f}},
    };
    (void)state;
    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        struct qn_image_write write = {.is_float = cases[i].type == FLOAT, .y_px = 1};
        memcpy(write.colour, &cases[i].colour, sizeof(write.colour));
        memset(fx.memory, 0, 64);
        set_pbe((struct image){DIM_2D, cases[i].code, cases[i].type, .components = 0xe4, 1, 2,
                               .stride_B = 16});
        assert_true(qn_pbe_write(fx.cache, TABLE_ADDRESS, &write, &fx.report));
        write.x_px = 1;
        assert_true(qn_pbe_write(fx.cache, TABLE_ADDRESS, &write, &fx.report));
        assert_memory_equal(fx.memory + 16, cases[i].texel, sizeof(cases[i].texel));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IMAGE_TEST(exports_convert_from_the_tile_form),
        IMAGE_TEST(an_export_writes_its_tile_and_nothing_else),
        IMAGE_TEST(an_export_converts_every_sample),
        IMAGE_TEST(an_export_goes_to_the_level_of_the_descriptor),
        IMAGE_TEST(depth_and_stencil_go_both_ways),
        IMAGE_TEST(image_writes_round_toward_zero_and_saturate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
