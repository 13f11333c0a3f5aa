/* Image layouts, against recorded sizes and addresses, and the CPU's copies against the layouts. */
#include <stdlib.h>

#include "driver/layout/layout.h"
#include "support/vectors.h"

static const enum qn_hw_channels plain_by_size[] = {
    [1] = QN_HW_CHANNELS_8,     [2] = QN_HW_CHANNELS_16,           [4] = QN_HW_CHANNELS_32,
    [8] = QN_HW_CHANNELS_32_32, [16] = QN_HW_CHANNELS_32_32_32_32,
};

static struct qn_layout recorded_layout(const char *input)
{
    uint32_t element_B = qn_pair_uint(input, "bpe", 0);
    uint32_t block_px = qn_pair_uint(input, "blocks", 0) ? 4 : 1;
    enum qn_hw_channels blocks = element_B == 8 ? QN_HW_CHANNELS_BC1 : QN_HW_CHANNELS_BC7;
    const struct qn_image_shape shape = {
        .channels = block_px > 1 ? blocks : plain_by_size[element_B],
        .width_px = qn_pair_uint(input, "w", 0) * block_px,
        .height_px = qn_pair_uint(input, "h", 0) * block_px,
        .layers = qn_pair_uint(input, "layers", 1),
        .levels = qn_pair_find(input, "mips") ? 2 : 1,
        .samples = qn_pair_uint(input, "samples", 1),
    };
    struct qn_layout layout;
    assert_null(qn_layout_init(&layout, &shape));
    return layout;
}

static uint64_t element_index(const struct qn_layout *layout, uint32_t x, uint32_t y)
{
    return qn_layout_element_offset_B(layout, 0, x, y) / layout->element_B;
}

/* `expected` names the coordinate bit behind each bit of the index: "x0 y0 x1 …". */
static void check_index_bits(const struct qn_layout *layout, const char *expected)
{
    for (uint64_t index = 1; *expected; index *= 2) {
        char axis = *expected, *end;
        uint32_t value = 1u << strtoul(expected + 1, &end, 10);
        assert_int_equal(element_index(layout, axis == 'x' ? value : 0, axis == 'y' ? value : 0),
                         index);
        expected = end + strspn(end, " ");
    }
}

/* The list may end with the size of the chain. */
static void check_level_offsets(const struct qn_layout *layout, const char *expected)
{
    for (unsigned level = 0; *expected; level++) {
        char *end;
        assert_int_equal(level < layout->shape.levels ? layout->levels[level].offset_B
                                                      : layout->size_B,
                         strtoull(expected, &end, 0));
        expected = end;
    }
}

/* The driver never compresses, so of a compressed image only the body is its to check. Metadata
 * follows the body: 8 bytes for 16x16 samples, each axis rounded up to a power of two. */
static uint64_t metadata_B(const struct qn_image_shape *shape)
{
    uint64_t columns = 1, rows = 1;
    while (16 * columns < (uint64_t)shape->width_px * (shape->samples == 4 ? 2 : 1))
        columns *= 2;
    while (16 * rows < (uint64_t)shape->height_px * (shape->samples > 1 ? 2 : 1))
        rows *= 2;
    return qn_align(8 * columns * rows, QN_HW_LEVEL_ALIGN_B);
}

static void check_row(const char *kind, const char *input, const char *expected)
{
    const struct qn_layout layout = recorded_layout(input);
    uint64_t number = strtoull(expected, NULL, 0);
    /* Apple allocates only the levels that were asked for. */
    uint64_t levels = qn_pair_uint(input, "mips", 0);
    uint64_t body_B = levels ? layout.levels[levels].offset_B : layout.size_B;

    if (strcmp(kind, "texel_index") == 0)
        assert_int_equal(
            element_index(&layout, qn_pair_uint(input, "x", 0), qn_pair_uint(input, "y", 0)),
            number);
    else if (strcmp(kind, "texel_index_bits") == 0)
        check_index_bits(&layout, expected);
    else if (strcmp(kind, "level_offsets") == 0)
        check_level_offsets(&layout, expected);
    else if (strcmp(kind, "layer_stride") == 0)
        assert_int_equal(layout.layer_stride_B, number);
    else if (strcmp(kind, "alloc_size") == 0)
        assert_int_equal(body_B + qn_pair_uint(input, "comp", 0) * metadata_B(&layout.shape),
                         number);
    else if (strcmp(kind, "comp_sizes") == 0)
        assert_int_equal(body_B, qn_pair_uint(expected, "body", 0));
    else
        fail_msg("unknown kind %s", kind);
}

static void recorded_layouts(void **state)
{
    struct qn_tsv tsv;
    unsigned rows = 0;

    (void)state;
    qn_tsv_open(&tsv, "images.tsv");
    while (qn_tsv_next(&tsv)) {
        const char *input = qn_tsv_cell(&tsv, "input");
        if (qn_pair_find(input, "bpe")) {
            check_row(qn_tsv_cell(&tsv, "kind"), input, qn_tsv_cell(&tsv, "expected"));
            rows++;
        }
    }
    assert_true(rows > 0);
}

static void examples(void **state)
{
    struct qn_layout layout;

    (void)state;
    assert_null(
        qn_layout_init(&layout, &(struct qn_image_shape){QN_HW_CHANNELS_ETC2_RGBA8, 513, 513, 1,
                                                         .levels = 2, .samples = 1}));
    assert_int_equal(layout.shape.levels, 10);
    assert_int_equal(layout.levels[1].offset_B, 25 * 0x4000);
    assert_int_equal(layout.levels[1].tiles_per_row, 3);

    assert_null(qn_layout_init(
        &layout, &(struct qn_image_shape){QN_HW_CHANNELS_32, 2, 2, 16, 2, 1, .is_3d = true}));
    assert_int_equal(layout.shape.levels, 5);
    assert_int_equal(layout.size_B, 16 * 0x4000);

    assert_null(qn_layout_init(
        &layout, &(struct qn_image_shape){QN_HW_CHANNELS_32, 33, 3, 1, 1, 1, .linear = true}));
    assert_int_equal(layout.shape.stride_B, 256);
    assert_int_equal(qn_layout_element_offset_B(&layout, 0, 5, 2), 532);
}

static void impossible_images_are_refused(void **state)
{
    static const struct {
        struct qn_image_shape shape;
        const char *reason;
    } images[] = {
        {{1, 4, 4, 1, 1, .samples = 1}, "unknown"},
        {{QN_HW_CHANNELS_8, 0, 4, 1, 1, .samples = 1}, "empty"},
        {{QN_HW_CHANNELS_8, 16385, 4, 1, 1, .samples = 1}, "too wide"},
        {{QN_HW_CHANNELS_8, 4096, 4, 1, 1, 1, .is_3d = true}, "too wide"},
        {{QN_HW_CHANNELS_8, 4, 4, 2049, 1, .samples = 1}, "too many layers"},
        {{QN_HW_CHANNELS_8, 4, 4, 1, 4, .samples = 1}, "more levels"},
        {{QN_HW_CHANNELS_8, 4, 4, 1, 1, .samples = 8}, "1, 2 or 4"},
        {{QN_HW_CHANNELS_8, 4, 4, 1, 2, .samples = 4}, "multisampled"},
        {{QN_HW_CHANNELS_BC1, 4, 4, 1, 1, 1, .linear = true}, "linear"},
        {{QN_HW_CHANNELS_32, 8, 4, 1, 1, 1, .linear = true, .stride_B = 16}, "shorter"},
        {{QN_HW_CHANNELS_32, 8, 4, 1, 1, 1, .linear = true, .stride_B = 40}, "multiple"},
    };
    struct qn_layout layout;

    (void)state;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(images); i++) {
        const char *refusal = qn_layout_init(&layout, &images[i].shape);
        assert_true(refusal && strstr(refusal, images[i].reason));
    }
}

static void formats(void **state)
{
    const struct qn_format bgrx = {
        QN_HW_CHANNELS_8_8_8_8,
        .swizzle = {QN_HW_SWIZZLE_Z, QN_HW_SWIZZLE_Y, QN_HW_SWIZZLE_X, QN_HW_SWIZZLE_ONE}};
    const enum qn_hw_swizzle view[] = {QN_HW_SWIZZLE_W, QN_HW_SWIZZLE_X, QN_HW_SWIZZLE_ZERO,
                                       QN_HW_SWIZZLE_Z};
    const enum qn_hw_swizzle composed[] = {QN_HW_SWIZZLE_ONE, QN_HW_SWIZZLE_Z, QN_HW_SWIZZLE_ZERO,
                                           QN_HW_SWIZZLE_X};
    struct qn_format swizzled = qn_format_swizzled(&bgrx, view);
    enum qn_hw_channels channels;
    uint32_t stored[4];

    (void)state;
    assert_memory_equal(swizzled.swizzle, composed, sizeof(composed));
    qn_format_stored_components(&bgrx, stored);
    assert_memory_equal(stored, ((uint32_t[]){2, 1, 0, 3}), sizeof(stored));

    assert_true(qn_channels_from_bits((uint32_t[]){16, 16, 16, 16}, &channels));
    assert_int_equal(channels, QN_HW_CHANNELS_16_16_16_16);
    assert_false(qn_channels_from_bits((uint32_t[]){8, 8, 8, 0}, &channels));
    assert_false(qn_channels_from_bits((uint32_t[]){1, 5, 5, 5}, &channels));

    assert_true(qn_format_is_renderable(&bgrx));
    assert_false(qn_format_is_renderable(&(struct qn_format){.channels = QN_HW_CHANNELS_BC1}));
    assert_false(qn_format_is_valid(&(struct qn_format){.channels = QN_HW_CHANNELS_32}));
    assert_false(qn_format_is_valid(&(struct qn_format){QN_HW_CHANNELS_16, .srgb = true}));
}

static uint32_t below(uint32_t limit)
{
    static unsigned short seed[3] = {1, 2, 3};
    return (uint32_t)nrand48(seed) % limit;
}

static struct qn_layout random_layout(void)
{
    static const enum qn_hw_channels codes[] = {
        QN_HW_CHANNELS_8,         QN_HW_CHANNELS_16,          QN_HW_CHANNELS_32,
        QN_HW_CHANNELS_32_32,     QN_HW_CHANNELS_32_32_32_32, QN_HW_CHANNELS_ETC2_RGB8,
        QN_HW_CHANNELS_ETC2_RGBA8};
    struct qn_layout layout;
    struct qn_image_shape shape;

    do {
        shape = (struct qn_image_shape){.channels = codes[below(QN_ARRAY_SIZE(codes))]};
        shape.width_px = 1 + below(2u << below(9));
        shape.height_px = 1 + below(2u << below(9));
        shape.layers = 1 + below(2);
        shape.levels = 1 + below(2);
        shape.samples = below(3) ? 1 : 2u << below(2);
        shape.linear = below(4) == 0;
    } while (qn_layout_init(&layout, &shape));
    return layout;
}

/* Writes a random region, finds each element where the layout says, and reads it back. */
static void check_copy(const struct qn_layout *layout, unsigned level)
{
    uint32_t block_px = layout->block_width_px, element_B = layout->element_B;
    uint32_t columns = QN_DIV_ROUND_UP(qn_minify(layout->shape.width_px, level), block_px);
    uint32_t rows = QN_DIV_ROUND_UP(qn_minify(layout->shape.height_px, level), block_px);
    uint32_t x = below(2) * below(columns), y = below(2) * below(rows);
    uint32_t width = columns - x - below(2) * below(columns - x), height = rows - y;
    const struct qn_image_region region = {
        level,        layout->shape.layers - 1, x * block_px,
        y * block_px, width * block_px,         height * block_px};
    size_t stride_B = (size_t)width * element_B + 3, written_B = 0;
    uint8_t *image = calloc(1, layout->size_B), *plain = calloc(height, stride_B);
    uint8_t *back = calloc(height, stride_B);

    for (size_t i = 0; i < height * stride_B; i++)
        plain[i] = i % stride_B < stride_B - 3 ? 1 + i % 251 : 0;
    qn_image_write(layout, image, &region, plain, stride_B);

    uint64_t start_B = qn_layout_offset_B(layout, level, region.layer);
    uint64_t end_B = level + 1 < layout->shape.levels
                         ? qn_layout_offset_B(layout, level + 1, region.layer)
                         : layout->size_B;
    for (uint32_t i = 0; i < width * height; i++) {
        uint64_t at =
            start_B + qn_layout_element_offset_B(layout, level, x + i % width, y + i / width);
        assert_true(at + element_B <= end_B);
        assert_memory_equal(
            image + at, plain + i / width * stride_B + (size_t)(i % width) * element_B, element_B);
    }
    for (size_t i = 0; i < layout->size_B; i++)
        written_B += image[i] != 0;
    assert_int_equal(written_B, (size_t)width * height * element_B);

    qn_image_read(layout, image, &region, back, stride_B);
    assert_memory_equal(back, plain, height * stride_B);
    free(image);
    free(plain);
    free(back);
}

static void random_copies(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 500; i++) {
        const struct qn_layout layout = random_layout();
        check_copy(&layout, below(layout.shape.levels));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recorded_layouts),
        cmocka_unit_test(examples),
        cmocka_unit_test(impossible_images_are_refused),
        cmocka_unit_test(formats),
        cmocka_unit_test(random_copies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
