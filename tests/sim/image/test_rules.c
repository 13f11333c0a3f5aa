/* Each rule of the image unit refuses what breaks it. */
#include "fixture.h"

#define SAMPLER_BIT 256

/* Overwrites bits of the table, in which the sampler follows the image's descriptor. */
struct change {
    unsigned first, count;
    uint64_t value;
};

static void apply(const struct change *changes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_bits(fx.table, changes[i].first, changes[i].count, changes[i].value);
}

/* clang-format off */
#define DIMENSION(value) {0, 4, value}
#define CODE(value) {6, 7, value}
#define TYPE(value) {13, 3, value}
#define LINEAR {4, 2, 0}, {110, 16, 15}
#define MIPMAPPED {58, 1, 1}, {127, 1, 1}
#define ADDRESS(value) {64, 44, (value) >> 4}
#define SAMPLER(first, count, value) {SAMPLER_BIT + (first), count, value}
/* clang-format on */

static void broken_textures_and_samplers_are_refused(void **state)
{
    /* Each changes a good binding: 64 x 32 RGBA8, read with an explicit LOD. */
    static const struct {
        const char *rule;
        struct change changes[4];
    } cases[] = {
        {"descriptor-bits", {{57, 1, 1}}},
        {"descriptor-bits", {{200, 1, 1}}},
        {"descriptor-bits", {{16, 3, 6}}},
        {"descriptor-bits", {{4, 2, 3}}},
        {"descriptor-bits", {CODE(1)}},
        {"descriptor-bits", {SAMPLER(24, 1, 1)}},
        {"descriptor-bits", {SAMPLER(27, 2, 3)}},
        {"image-compressed", {{59, 1, 1}, {127, 1, 1}}},
        {"image-compressed", {{128, 8, 1}}},
        {"image-format", {TYPE(FLOAT)}},
        {"image-format", {CODE(RGB10A2), TYPE(5)}},
        {"image-format", {CODE(0x40)}},
        {"image-format", {TYPE(SNORM), {108, 1, 1}}},
        {"image-format", {{108, 2, 3}}},
        {"image-extent", {DIMENSION(DIM_1D)}},
        {"image-extent", {{110, 16, 1}}},
        {"image-extent", {DIMENSION(DIM_CUBE)}},
        {"image-extent", {DIMENSION(DIM_CUBE), {42, 14, 63}, {110, 16, 1}}},
        {"image-extent", {DIMENSION(DIM_3D), {110, 16, 2048}}},
        {"image-extent", {{56, 1, 1}}},
        {"image-extent", {DIMENSION(DIM_2D_MS), MIPMAPPED}},
        {"image-layout", {{4, 2, 1}}},
        {"image-layout", {{60, 2, 3}}},
        {"image-layout", {ADDRESS(IMAGE_ADDRESS + 64)}},
        {"image-layout", {LINEAR, DIMENSION(DIM_3D)}},
        {"image-layout", {LINEAR, MIPMAPPED}},
        {"image-layout", {LINEAR, CODE(0x58)}},
        {"image-layout", {LINEAR, {110, 16, 14}}},
        {"image-levels", {{58, 1, 1}}},
        {"image-levels", {{176, 4, 1}}},
        {"image-levels", {MIPMAPPED, {172, 4, 1}}},
        {"image-levels", {MIPMAPPED, {176, 4, 15}}},
        {"image-memory", {ADDRESS(IMAGE_ADDRESS + IMAGE_MEMORY_B - 8192 + 128)}},
        {"texture-target", {DIMENSION(DIM_2D_ARRAY)}},
        {"texture-swizzle", {CODE(RGB565)}},
        {"sampler-lod", {SAMPLER(10, 10, 14 * 64 + 1)}},
        {"sampler-lod", {SAMPLER(0, 10, 2), SAMPLER(10, 10, 1)}},
        {"sampler-unnormalized", {SAMPLER(38, 1, 1)}},
        {"sampler-integer-filter", {TYPE(UINT), SAMPLER(25, 1, 1)}},
        {"sampler-border", {CODE(RGB9E5), TYPE(FLOAT), {25, 3, 4}, SAMPLER(61, 2, 3)}},
        {"nothing", {ADDRESS(READ_ONLY_ADDRESS + IMAGE_MEMORY_B - 8192)}},
    };
    struct qn_texture_binding binding;
    (void)state;

    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        set_texture((struct image){.code = RGBA8, .swizzle = "xyzw", .width = 64, .height = 32});
        set_sampler((struct sampler){0});
        apply(cases[i].changes, QN_ARRAY_SIZE(cases[i].changes));
        assert_int_equal(try_bind(site_of(0x0100), &binding), !strcmp(cases[i].rule, "nothing"));
        assert_broke(cases[i].rule);
    }
}

static void broken_instructions_are_refused(void **state)
{
    static const struct {
        const char *rule;
        struct qn_texture_site site;
    } cases[] = {
        {"texture-mode", {.mode = 0x003c, .channels = 1}},
        {"texture-mode", {.mode = 0x0100, .channels = 1}},
        {"texture-mode", {.mode = 0x0120, .channels = 1, .plain = true}},
        {"texture-mode", {.mode = 0x0100, .channels = 1, .plain = true, .offset_el = {0, 1}}},
        {"texture-mode", {.mode = 0x0104, .channels = 1, .gather = true}},
        {"texture-mode", {.mode = 0x0000, .channels = 3, .gather = true}},
        {"texture-mode", {.mode = 0x0100, .channels = 3, .query = true}},
        {"sampler-compare", {.mode = 0x0120, .channels = 1}},
        {"sampler-fetch", {.mode = 0x2480, .channels = 1}},
    };
    struct qn_texture_binding binding;
    (void)state;

    set_texture((struct image){.code = R8});
    put_bits(fx.table, SAMPLER_BIT + 42, 1, 0);
    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        assert_false(try_bind(cases[i].site, &binding));
        assert_broke(cases[i].rule);
    }
}

static void descriptors_must_be_in_their_slots(void **state)
{
    const struct qn_texture_site site = site_of(0x0100);
    struct qn_texture_binding binding;
    (void)state;

    assert_false(qn_texture_bind(fx.cache, TABLE_ADDRESS, 4096, &site, &binding, &fx.report));
    assert_non_null(strstr(fx.report.message, "0x1000 is not mapped"));
    assert_broke("descriptor-address");
    assert_false(
        qn_texture_bind(fx.cache, TABLE_ADDRESS + 8, TABLE_ADDRESS, &site, &binding, &fx.report));
    assert_broke("descriptor-address");
}

static void broken_exports_are_refused(void **state)
{
    /* Each changes the descriptor of 64 x 32 RGBA8; the tile has two words. */
    static const struct {
        const char *rule;
        struct qn_tile_export request;
        unsigned samples;
        struct change changes[3];
    } cases[] = {
        {"descriptor-bits", {0, 0x5a8, 7, {0}}, 1, {{54, 1, 1}}},
        {"image-format", {0, 0x5a8, 7, {0}}, 1, {CODE(0x58)}},
        {"image-levels", {0, 0x5a8, 7, {0}}, 1, {MIPMAPPED, {172, 4, 1}}},
        {"image-layout", {0, 0x528, 7, {0}}, 1, {DIMENSION(DIM_2D_ARRAY), {108, 16, 1}}},
        {"image-memory", {0, 0x5a8, 7, {0}}, 1, {ADDRESS(READ_ONLY_ADDRESS)}},
        {"export-format", {0, 0x5a8, 5, {0}}, 1, {{0}}},
        {"export-format", {0, 0x5a8, 7, {0}}, 1, {{125, 1, 1}}},
        {"export-format", {0, 0x5a8, 7, {0}}, 1, {CODE(RGB9E5), TYPE(FLOAT)}},
        {"export-format", {0, 0x5a8, 7, {0}}, 1, {CODE(RGB10A2), {16, 8, 0x1b}}},
        {"export-mode", {0, 0x5a9, 7, {0}}, 1, {{0}}},
        {"export-mode", {0, 0x528, 7, {0}}, 1, {{0}}},
        {"export-mode", {0, 0x228, 7, {0}}, 2, {{0}}},
        {"export-samples", {0, 0x5a8, 7, {0}}, 4, {{0}}},
        {"export-origin", {0, 0x5a8, 7, {0, 16}}, 1, {{0}}},
        {"export-layer", {0, 0x528, 7, {0, 0, 1}}, 1, {DIMENSION(DIM_2D_ARRAY)}},
        {"export-offset", {0, 0x5a8, 7, {0, 0, 4}}, 1, {{0}}},
        {"export-offset", {0, 0x5a8, 7, {0, 0, 2 << 16}}, 1, {{0}}},
        {"export-offset", {0, 0x5a8, 7, {0, 0, 8 << 16}}, 1, {{0}}},
    };
    static const uint32_t planes[2 * 4 * QN_TILE_PLANE_PX];
    (void)state;

    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        const struct qn_tile_colour tile = {planes, 2, cases[i].samples};
        set_pbe((struct image){.code = RGBA8, .components = 0xe4, .width = 64, .height = 32});
        apply(cases[i].changes, QN_ARRAY_SIZE(cases[i].changes));
        assert_false(qn_tile_export(fx.cache, TABLE_ADDRESS, &cases[i].request, &tile, &fx.report));
        assert_broke(cases[i].rule);
    }
}

static void broken_image_writes_are_refused(void **state)
{
    const struct qn_image_write write = {.is_float = true};
    (void)state;

    set_pbe((struct image){DIM_2D_ARRAY, .code = R8});
    assert_false(qn_pbe_write(fx.cache, TABLE_ADDRESS, &write, &fx.report));
    assert_broke("write-target");
    set_pbe((struct image){.code = R8, .type = UINT});
    assert_false(qn_pbe_write(fx.cache, TABLE_ADDRESS, &write, &fx.report));
    assert_broke("write-type");
}

static void broken_depth_buffers_are_refused(void **state)
{
    static const struct {
        const char *rule;
        struct qn_zls_description description;
    } cases[] = {
        {"zls-address", {QN_ZLS_DEPTH32, IMAGE_ADDRESS + 16, 0, 128, 64, 1, 1}},
        {"zls-stride", {QN_ZLS_DEPTH32, IMAGE_ADDRESS, 16384, 128, 64, 2, 1}},
        {"image-memory", {QN_ZLS_DEPTH16, READ_ONLY_ADDRESS, 0, 128, 64, 1, 1}},
        {"image-memory", {QN_ZLS_STENCIL8, IMAGE_ADDRESS, 0, 2048, 2048, 1, 4}},
    };
    struct qn_sim_zls_buffer buffer;
    (void)state;

    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        assert_false(qn_zls_bind(&fx.space, &cases[i].description, &buffer, &fx.report));
        assert_broke(cases[i].rule);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IMAGE_TEST(broken_textures_and_samplers_are_refused),
        IMAGE_TEST(broken_instructions_are_refused),
        IMAGE_TEST(descriptors_must_be_in_their_slots),
        IMAGE_TEST(broken_exports_are_refused),
        IMAGE_TEST(broken_image_writes_are_refused),
        IMAGE_TEST(broken_depth_buffers_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
