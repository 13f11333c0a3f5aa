/* Descriptors, against those recorded from Apple's stack and examples worked out by hand.
 *
 * Apple also sets bits that the driver never does: compression, an export's sRGB bit, and a clear
 * bit 42 in a sampler. For those rows the test sets them with the generated packers. */
#include <math.h>
#include <stdlib.h>

#include "driver/commands/descriptors.h"
#include "metal_formats.h"
#include "support/vectors.h"

static struct qn_layout layout;

/* The position of a key's value among names that are separated by spaces; 0 if it is absent. */
static unsigned choice(const char *input, const char *key, const char *names)
{
    char name[32];
    int length;

    if (!qn_pair_find(input, key))
        return 0;
    for (unsigned i = 0; sscanf(names, "%31s%n", name, &length) == 1; i++, names += length) {
        if (qn_pair_is(input, key, name))
            return i;
    }
    fail_msg("unknown %s in %s", key, input);
    return 0;
}

static struct qn_image_view recorded_view(const char *input)
{
    const char *format = qn_pair_find(input, "fmt");
    struct qn_image_view view = {
        .layout = &layout,
        .address = qn_pair_uint(input, "va", 0),
        .format = metal_format(format ? format : "r8unorm"),
        .dimension = choice(input, "dim", "1d 1darray 2d 2darray 2dms 3d cube"),
    };
    view.layer_count = qn_pair_uint(input, "count", view.dimension == QN_HW_DIMENSION_CUBE ? 6 : 1);

    const struct qn_image_shape shape = {
        .channels = view.format.channels,
        .width_px = qn_pair_uint(input, "w", 1),
        .height_px = qn_pair_uint(input, "h", 1),
        .layers = view.layer_count,
        .levels = 1 + qn_pair_uint(input, "mip", 0),
        .samples = qn_pair_uint(input, "samples", 1),
        .is_3d = view.dimension == QN_HW_DIMENSION_3D,
        .linear = !qn_pair_is(input, "layout", "tiled"),
        .stride_B = qn_pair_uint(input, "stride", 0),
        .packed_layers = !qn_pair_uint(input, "page", 0),
    };
    assert_true(qn_format_is_valid(&view.format));
    assert_null(qn_layout_init(&layout, &shape));
    return view;
}

static struct qn_descriptor recorded_texture(const char *input)
{
    struct qn_image_view view = recorded_view(input);
    struct qn_descriptor descriptor = qn_texture_descriptor(&view);
    struct qn_hw_texture texture;

    assert_null(qn_hw_texture_unpack(&texture, descriptor.words));
    if (qn_pair_uint(input, "comp", 0)) {
        texture.compressed = texture.extended = true;
        texture.metadata = qn_pair_uint(input, "meta", 0);
        qn_hw_texture_pack(descriptor.words, &texture);
    }
    return descriptor;
}

static struct qn_descriptor recorded_export(const char *input)
{
    struct qn_image_view view = recorded_view(input);
    struct qn_descriptor descriptor = qn_export_descriptor(&view);
    struct qn_hw_pbe pbe;

    assert_null(qn_hw_pbe_unpack(&pbe, descriptor.words));
    assert_false(pbe.srgb);
    pbe.srgb = view.format.srgb;
    /* Apple's format has three channels; ours is the four of 10_10_10_2, with one unread. */
    if (qn_pair_is(input, "fmt", "bgr10_xr"))
        pbe.component[3] = 0;
    qn_hw_pbe_pack(descriptor.words, &pbe);
    return descriptor;
}

static struct qn_descriptor recorded_sampler(const char *input)
{
    static const char wraps[] = "edge repeat mirror border clamp mirror_edge";
    struct qn_descriptor descriptor = qn_sampler_descriptor(&(struct qn_sampler_state){
        .mip_filter = choice(input, "mip", "none nearest linear"),
        .wrap = {choice(input, "wrap_s", wraps), choice(input, "wrap_t", wraps),
                 choice(input, "wrap_r", wraps)},
        .min_lod = (float)qn_pair_float(input, "minlod", 0),
        .max_lod = (float)qn_pair_float(input, "maxlod", 1000),
        .max_anisotropy = qn_pair_uint(input, "aniso", 1),
        .compares = qn_pair_is(input, "compare", "always"),
        .compare = QN_HW_SHADOW_COMPARE_ALWAYS,
        .border = choice(input, "border", "transparent_black opaque_black opaque_white"),
    });
    if (qn_pair_is(input, "bit42", "0")) {
        struct qn_hw_sampler sampler;
        assert_null(qn_hw_sampler_unpack(&sampler, descriptor.words));
        sampler.allow_compare = false;
        qn_hw_sampler_pack(descriptor.words, &sampler);
    }
    return descriptor;
}

/* Compares the words that `expected` lists, as "w0=… w3=…" or "bytes0_7=…". */
static void expect_descriptor(struct qn_descriptor actual, const char *expected, const char *what)
{
    const char *bytes = qn_pair_find(expected, "bytes0_7");
    unsigned compared = 0;

    if (bytes) {
        uint8_t first[8];
        compared = qn_hex_bytes(bytes, first, sizeof(first));
        assert_memory_equal(actual.words, first, sizeof(first));
    }
    for (unsigned i = 0; i < QN_ARRAY_SIZE(actual.words); i++) {
        const char *word = qn_pair_find(expected, (char[]){'w', (char)('0' + i), '\0'});
        if (word && actual.words[i] != strtoul(word, NULL, 16))
            fail_msg("%s: word %u is %08x, not as in %s", what, i, actual.words[i], expected);
        compared += word != NULL;
    }
    assert_true(compared > 0);
}

static void recorded_descriptors(void **state)
{
    struct qn_tsv tsv;
    unsigned rows = 0;

    (void)state;
    qn_tsv_open(&tsv, "images.tsv");
    while (qn_tsv_next(&tsv)) {
        const char *kind = qn_tsv_cell(&tsv, "kind"), *input = qn_tsv_cell(&tsv, "input");
        const char *expected = qn_tsv_cell(&tsv, "expected");

        if (strcmp(kind, "tex_desc") == 0)
            expect_descriptor(recorded_texture(input), expected, input);
        else if (strcmp(kind, "pbe_desc") == 0)
            expect_descriptor(recorded_export(input), expected, input);
        else if (strcmp(kind, "sampler_desc") == 0)
            expect_descriptor(recorded_sampler(input), expected, input);
        else if (strcmp(kind, "tex_stride_field") == 0)
            assert_int_equal(recorded_texture(input).words[3] >> 14, strtoul(expected, NULL, 10));
        else
            continue;
        rows++;
    }
    assert_true(rows > 0);
}

static void views_of_levels_and_layers(void **state)
{
    const struct qn_image_shape shape = {QN_HW_CHANNELS_8_8_8_8, 64,          64,
                                         .layers = 12,           .levels = 2, .samples = 1};
    struct qn_image_view view = {&layout,
                                 0x2000000000,
                                 metal_format("bgra8unorm_srgb"),
                                 QN_HW_DIMENSION_CUBE_ARRAY,
                                 .first_level = 2,
                                 .last_level = 5,
                                 .layer_count = 12};

    (void)state;
    assert_null(qn_layout_init(&layout, &shape));
    expect_descriptor(qn_texture_descriptor(&view),
                      "w0=f60a0a27 w1=0400fc03 w2=00000000 w3=c0005002 w4=0 w5=00052000", "cubes");

    view.dimension = QN_HW_DIMENSION_2D;
    view.first_layer = 3;
    expect_descriptor(qn_export_descriptor(&view),
                      "w0=3fc60a22 w1=04000fc0 w2=00001800 w3=80000002 w4=0 w5=00062000", "layer");

    view.dimension = QN_HW_DIMENSION_2D_ARRAY;
    view.layer_count = 5;
    expect_descriptor(qn_export_descriptor(&view), "w0=3fc60a23 w3=90004002", "layered");
}

static void samplers(void **state)
{
    struct qn_sampler_state sampler = {.magnify = QN_HW_FILTER_LINEAR,
                                       .min_lod = -1000,
                                       .max_lod = NAN,
                                       .max_anisotropy = 1000,
                                       .compares = true,
                                       .compare = QN_HW_SHADOW_COMPARE_LESS,
                                       .custom_border = {1, 2, 3, 4}};

    (void)state;
    expect_descriptor(qn_fetch_sampler_descriptor(), "w0=680e0000 w1=0000079b", "fetch");
    expect_descriptor(qn_sampler_descriptor(&sampler), "w0=00f00000 w1=00000500 w2=0", "clamps");

    sampler.min_lod = 0.001f;
    sampler.max_anisotropy = 3;
    sampler.border = QN_HW_BORDER_CUSTOM;
    expect_descriptor(qn_sampler_descriptor(&sampler), "w0=00100000 w1=60000500 w2=1 w5=4",
                      "never magnified");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recorded_descriptors),
        cmocka_unit_test(views_of_levels_and_layers),
        cmocka_unit_test(samplers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
