/* The sampling, conversion and layout rows of images.tsv, which were measured on silicon.
 *
 * Of the other rows, those of descriptors are tests/commands' to check, and those with lossless
 * compression are tests/layout's: the simulator refuses compressed images. */
#include <math.h>
#include <stdlib.h>

#include "fixture.h"
#include "sim/image/sampling.h"
#include "support/vectors.h"

typedef void row_check(const char *input, const char *expected);

static void check_rows(const char *kind, row_check *check)
{
    struct qn_tsv tsv;
    unsigned rows = 0;

    qn_tsv_open(&tsv, "images.tsv");
    while (qn_tsv_next(&tsv)) {
        const char *input = qn_tsv_cell(&tsv, "input");
        if (!strcmp(qn_tsv_cell(&tsv, "kind"), kind) && !qn_pair_find(input, "comp")) {
            check(input, qn_tsv_cell(&tsv, "expected"));
            rows++;
        }
    }
    assert_true(rows > 0);
}

#define ROW_TEST(kind)                                                                             \
    static void kind##_rows(void **state)                                                          \
    {                                                                                              \
        (void)state;                                                                               \
        check_rows(#kind, check_##kind);                                                           \
    }

/* Fills a square R32F chain with one value for each level. */
static void fill_levels(unsigned size, float first_level, float step, float others)
{
    float *texel = (float *)fx.memory;
    for (unsigned level = 0; size >> level; level++) {
        for (unsigned i = 0; i < QN_MAX(size * size >> 2 * level, 32); i++)
            *texel++ = level ? others + step * (float)level : first_level;
    }
}

static void set_gradients(float du_dx, float dv_dy)
{
    for (unsigned lane = 0; lane < QN_LANES; lane++) {
        fx.parameters[0].f[lane] = lane & 1 ? du_dx : 0;
        fx.parameters[1].f[lane] = lane & 2 ? dv_dy : 0;
    }
}

/* The shader encodes the bias, so the rows with an infinity or NaN check that step as well. */
static void check_lod(const char *input, const char *expected)
{
    const unsigned levels = qn_pair_uint(input, "levels", 0), size = 1 << (levels - 1);
    const unsigned first = qn_pair_uint(input, "first", 0);

    fill_levels(size, 0, 1, 0);
    set_texture((struct image){.code = R32,
                               .type = FLOAT,
                               .width = size,
                               .height = size,
                               .mipmapped = true,
                               .first_level = first,
                               .last_level = qn_pair_uint(input, "last", levels - 1)});
    set_sampler(
        (struct sampler){BILINEAR, .mip = MIP_LINEAR,
                         .min_lod_64ths = (unsigned)(qn_pair_float(input, "minlod", 0) * 64),
                         .max_lod_64ths = (unsigned)(qn_pair_float(input, "maxlod", 0) * 64)});
    const float step = exp2f((float)qn_pair_float(input, "base", 0)) / (float)(size >> first);
    set_gradients(step, step);
    set_word(3, lod_word((float)qn_pair_float(input, "bias", 0)));
    run_site(site_of(0x0004));
    assert_float_equal(fx.results[0].f[0], strtof(expected, NULL), 0);
}
ROW_TEST(lod)

static void check_gather_x(const char *input, const char *expected)
{
    struct qn_texture_site site = {.mode = 0x0201, .channels = 1, .gather = true};

    for (unsigned i = 0; i < 32 * 32; i++)
        ((uint32_t *)fx.memory)[morton(i % 32, i / 32)] = i;
    set_texture((struct image){.code = R32, .type = UINT, .width = 32, .height = 32});
    set_word(0, qn_float_bits((float)qn_pair_float(input, "u", 0)));
    set_word(1, qn_float_bits((float)qn_pair_float(input, "v", 0)));
    site.offset_el[0] = (int8_t)qn_pair_float(input, "dx", 0);
    site.offset_el[1] = (int8_t)qn_pair_float(input, "dy", 0);
    run_site(site);
    assert_int_equal(fx.results[0].u[0], strtoul(expected, NULL, 0));
}
ROW_TEST(gather_x)

static void check_aniso(const char *input, const char *expected)
{
    fill_levels(256, (float)qn_pair_float(input, "level0", 0), 0,
                (float)qn_pair_float(input, "other_levels", 0));
    set_texture((struct image){.code = R32,
                               .type = FLOAT,
                               .width = 256,
                               .height = 256,
                               .mipmapped = true,
                               .last_level = 8});
    set_sampler(
        (struct sampler){BILINEAR, .mip = MIP_LINEAR, .wrap = {REPEAT, REPEAT},
                         .log2_anisotropy = __builtin_ctz(qn_pair_uint(input, "aniso", 1))});
    set_gradients((float)qn_pair_float(input, "ratio", 0) / 256, 1.0f / 256);
    run_site(site_of(0x0000));
    assert_float_equal(fx.results[0].f[0], strtof(expected, NULL), 1e-5);
}
ROW_TEST(aniso)

static void check_srgb_decode(const char *input, const char *expected)
{
    fx.memory[0] = qn_pair_uint(input, "byte", 0);
    set_texture((struct image){.code = RGBA8, .srgb = true});
    assert_float_equal(sample_at(0x0100, 0, 0, 0, 0), strtof(expected, NULL), 1e-7);
}
ROW_TEST(srgb_decode)

static void check_store(const char *input, const char *expected)
{
    const char *type = qn_pair_find(input, "type");
    const bool wide = !strncmp(type + 1, "norm16", 6);
    char *rest;
    float value = strtof(qn_pair_find(input, "value"), &rest);

    if (*rest == '/')
        value /= strtof(rest + 1, NULL);
    set_pbe((struct image){.code = wide ? R16 : R8,
                           .type = strncmp(type, "snorm", 5) ? UNORM : SNORM,
                           .srgb = qn_pair_is(input, "type", "srgb8")});
    memset(fx.memory, 0, 2);
    const struct qn_image_write write = {.is_float = true, .colour = {qn_float_bits(value)}};
    assert_true(qn_pbe_write(fx.cache, TABLE_ADDRESS, &write, &fx.report));
    assert_int_equal(fx.memory[0] | fx.memory[1] << 8, strtoul(expected, NULL, 0));
}
ROW_TEST(store)

static const struct qn_sim_image_view *bind_layout(const char *input)
{
    static const uint8_t codes[] = {[1] = R8, [2] = R16, [4] = R32, [8] = RG32, [16] = RGBA32};
    const unsigned element_B = qn_pair_uint(input, "bpe", 0);
    const unsigned block = qn_pair_find(input, "blocks") ? 4 : 1;
    struct image image = {
        .dimension = DIM_2D_ARRAY,
        .code = block == 1 ? codes[element_B] : 0x58 + element_B / 16,
        .type = block == 1 ? UINT : UNORM,
        .width = qn_pair_uint(input, "w", 0) * block,
        .height = qn_pair_uint(input, "h", 0) * block,
        .count = qn_pair_uint(input, "layers", 1),
        .mipmapped = qn_pair_is(input, "mips", "full"),
    };
    struct qn_texture_binding binding;

    if (image.mipmapped)
        image.last_level = 31 - __builtin_clz(QN_MAX(image.width, image.height));
    set_texture(image);
    assert_true(try_bind(site_of(0x0508), &binding));
    return &((const struct qn_sampling *)binding.state)->view;
}

static void check_texel_index(const char *input, const char *expected)
{
    const uint64_t offset_B = qn_surface_offset_B(
        bind_layout(input)->levels, qn_pair_uint(input, "x", 0), qn_pair_uint(input, "y", 0));
    assert_int_equal(offset_B, strtoul(expected, NULL, 0) * qn_pair_uint(input, "bpe", 0));
}
ROW_TEST(texel_index)

/* The row names the coordinate bit behind each bit of the index, as "x0 y0 x1". */
static void check_texel_index_bits(const char *input, const char *expected)
{
    const struct qn_surface *surface = bind_layout(input)->levels;
    for (size_t i = 0; 3 * i < strlen(expected); i++) {
        const uint32_t bit = 1u << (expected[3 * i + 1] - '0');
        const bool is_x = expected[3 * i] == 'x';
        assert_int_equal(qn_surface_offset_B(surface, is_x ? bit : 0, is_x ? 0 : bit),
                         surface->element_B << i);
    }
}
ROW_TEST(texel_index_bits)

static void check_level_offsets(const char *input, const char *expected)
{
    const struct qn_sim_image_view *view = bind_layout(input);
    char *rest = (char *)expected;
    for (unsigned level = 0; level <= view->last_level; level++)
        assert_int_equal(view->levels[level].offset_B, strtoul(rest, &rest, 0));
    assert_string_equal(rest, "");
}
ROW_TEST(level_offsets)

static void check_alloc_size(const char *input, const char *expected)
{
    assert_int_equal(bind_layout(input)->size_B, strtoul(expected, NULL, 0));
}
ROW_TEST(alloc_size)

static void check_layer_stride(const char *input, const char *expected)
{
    assert_int_equal(bind_layout(input)->layer_stride_B, strtoul(expected, NULL, 0));
}
ROW_TEST(layer_stride)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IMAGE_TEST(lod_rows),           IMAGE_TEST(gather_x_rows),
        IMAGE_TEST(aniso_rows),         IMAGE_TEST(srgb_decode_rows),
        IMAGE_TEST(store_rows),         IMAGE_TEST(texel_index_rows),
        IMAGE_TEST(level_offsets_rows), IMAGE_TEST(texel_index_bits_rows),
        IMAGE_TEST(alloc_size_rows),    IMAGE_TEST(layer_stride_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
