/* The tile kernels: plain loops, which the compiler vectorises for each unit. */
#include <string.h>

#include "sim/image/numbers.h"
#include "sim/image/tile.h"

#define MAX_TILE_B (32 * 1024)
#define CACHE_LINE_B 64

/* Loops run over half a plane at a time, so that their length is a constant. */
#define RUN_PX (QN_TILE_PLANE_PX / 2)

static size_t tile_size_px(unsigned samples)
{
    return (size_t)QN_TILE_WIDTH_PX * qn_tile_height_px(samples);
}

/* Conversion */

/* For at most 6 bits: the product is then exact, and a denormal half gives 0 however it is read. */
static QN_ALWAYS_INLINE uint32_t half_to_unorm(uint32_t half, unsigned bits)
{
    const uint32_t one = QN_SMALL_BIAS << QN_HALF_MANTISSA_BITS;
    const uint32_t clamped = half > QN_HALF_INFINITY ? 0 : QN_MIN(half, one);
    const float value =
        qn_bits_float((clamped << (QN_FLOAT_MANTISSA_BITS - QN_HALF_MANTISSA_BITS)) +
                      ((QN_FLOAT_BIAS - QN_SMALL_BIAS) << QN_FLOAT_MANTISSA_BITS));
    return (uint32_t)(int32_t)(value * (float)(int32_t)qn_low_bits(bits) + 0.5f);
}

static QN_ALWAYS_INLINE uint32_t convert_value(enum qn_tile_rule rule, uint32_t value,
                                               unsigned bits)
{
    switch (rule) {
    case QN_TILE_HALF_TO_UNORM:
        return half_to_unorm(value, bits);
    case QN_TILE_FLOAT_TO_UNORM:
        return qn_float_to_unorm(qn_bits_float(value), bits);
    case QN_TILE_FLOAT_TO_SNORM:
        return qn_float_to_snorm(qn_bits_float(value), bits);
    default:
        return QN_MIN(value, qn_low_bits(bits));
    }
}

static QN_ALWAYS_INLINE void convert_field(enum qn_tile_rule rule, struct qn_tile_field from,
                                           struct qn_tile_field to, const uint32_t *restrict in,
                                           uint32_t *restrict out)
{
    const uint32_t mask = qn_low_bits(from.bits);
    for (size_t i = 0; i < RUN_PX; i++)
        out[i] |= convert_value(rule, in[i] >> from.first_bit & mask, to.bits) << to.first_bit;
}

static void convert_channel(enum qn_tile_rule rule, struct qn_tile_field from,
                            struct qn_tile_field to, const uint32_t *in, uint32_t *out)
{
    if (to.first_bit == 0)
        memset(out, 0, RUN_PX * sizeof(*out));
    if (rule == QN_TILE_HALF_TO_UNORM)
        convert_field(QN_TILE_HALF_TO_UNORM, from, to, in, out);
    else if (rule == QN_TILE_FLOAT_TO_UNORM)
        convert_field(QN_TILE_FLOAT_TO_UNORM, from, to, in, out);
    else if (rule == QN_TILE_FLOAT_TO_SNORM)
        convert_field(QN_TILE_FLOAT_TO_SNORM, from, to, in, out);
    else
        convert_field(QN_TILE_SATURATE, from, to, in, out);
}

static void swap_red_blue(const uint32_t *restrict in, uint32_t *restrict out)
{
    const uint32_t red_blue = UINT32_MAX / 257;
    for (size_t i = 0; i < RUN_PX; i++)
        out[i] = (in[i] & ~red_blue) | ((in[i] << 16 | in[i] >> 16) & red_blue);
}

static void convert(const struct qn_tile_conversion *conversion, unsigned samples,
                    const uint32_t *planes, uint32_t *converted)
{
    const size_t word_px = (size_t)samples * QN_TILE_PLANE_PX;
    for (size_t start = 0; start < word_px; start += RUN_PX) {
        if (start % QN_TILE_PLANE_PX >= tile_size_px(samples))
            continue;
        if (conversion->rule == QN_TILE_SWAP_RED_BLUE) {
            swap_red_blue(planes + start, converted + start);
            continue;
        }
        for (unsigned c = 0; c < conversion->channels; c++) {
            const struct qn_tile_field from = conversion->from[c], to = conversion->to[c];
            convert_channel(conversion->rule, from, to, planes + from.word * word_px + start,
                            converted + to.word * word_px + start);
        }
    }
}

/* Between planes and elements, both in Morton order */

enum direction {
    TO_IMAGE,
    TO_TILE
};

/* An element is `parts` pieces of `part_B` bytes, each from a plane of its own. */
struct element_shape {
    size_t value_B, part_B, parts, samples;
};

/* Truncates or zero-extends. */
static QN_ALWAYS_INLINE void move_number(void *to, size_t to_B, const void *from, size_t from_B)
{
    const uint32_t number = from_B == 4   ? *(const uint32_t *)from
                            : from_B == 2 ? *(const uint16_t *)from
                                          : *(const uint8_t *)from;
    if (to_B == 4)
        *(uint32_t *)to = number;
    else if (to_B == 2)
        *(uint16_t *)to = (uint16_t)number;
    else
        *(uint8_t *)to = (uint8_t)number;
}

static QN_ALWAYS_INLINE void weave_as(enum direction direction, struct element_shape shape,
                                      uint8_t *restrict planes, uint8_t *restrict elements)
{
    const size_t words = shape.parts / shape.samples;
    for (size_t pixel = 0; pixel < tile_size_px(shape.samples); pixel++) {
        for (size_t part = 0; part < shape.parts; part++) {
            const size_t plane = part % words * shape.samples + part / words;
            uint8_t *value = planes + (plane * QN_TILE_PLANE_PX + pixel) * shape.value_B;
            uint8_t *piece = elements + (pixel * shape.parts + part) * shape.part_B;
            if (direction == TO_IMAGE)
                move_number(piece, shape.part_B, value, shape.value_B);
            else
                move_number(value, shape.value_B, piece, shape.part_B);
        }
    }
}

static QN_ALWAYS_INLINE void weave_samples(enum direction direction, size_t value_B, size_t part_B,
                                           size_t words, size_t samples, uint8_t *planes,
                                           uint8_t *elements)
{
    if (samples == 1)
        weave_as(direction, (struct element_shape){value_B, part_B, words, 1}, planes, elements);
    else if (samples == 2)
        weave_as(direction, (struct element_shape){value_B, part_B, words * 2, 2}, planes,
                 elements);
    else
        weave_as(direction, (struct element_shape){value_B, part_B, words * 4, 4}, planes,
                 elements);
}

/* Only depth and stencil are loaded, so only they are woven in that direction. */
static QN_ALWAYS_INLINE void weave(enum direction direction, const struct qn_tile_window *window,
                                   unsigned value_B, uint8_t *planes, uint8_t *elements)
{
    const unsigned samples = window->samples, texel_B = window->surface->element_B / samples;
    if (value_B == 1)
        weave_samples(direction, 1, 1, 1, samples, planes, elements);
    else if (texel_B == 2)
        weave_samples(direction, 4, 2, 1, samples, planes, elements);
    else if (texel_B == 4 || direction == TO_TILE)
        weave_samples(direction, 4, 4, 1, samples, planes, elements);
    else if (texel_B == 1)
        weave_samples(direction, 4, 1, 1, samples, planes, elements);
    else if (texel_B == 8)
        weave_samples(direction, 4, 4, 2, samples, planes, elements);
    else
        weave_samples(direction, 4, 4, 4, samples, planes, elements);
}

/* Between elements in Morton order and the image */

/* A square of the micro-tile; x and y are from the tile's corner. */
struct pixel_square {
    uint32_t x, y, edge;
};

/* Only the two pixels in a row of a quad stay side by side. */
static QN_ALWAYS_INLINE void store_rows_as(size_t element_B, uint8_t *restrict corner,
                                           size_t stride_B, const uint8_t *restrict elements,
                                           uint32_t edge)
{
    for (uint32_t y = 0; y < edge; y++) {
        const uint8_t *row = elements + qn_morton_index(0, y) * element_B;
#pragma GCC unroll 16
        for (uint32_t x = 0; x < QN_TILE_WIDTH_PX; x += 2) {
            if (x < edge)
                memcpy(corner + y * stride_B + x * element_B,
                       row + qn_morton_index(x, 0) * element_B, 2 * element_B);
        }
    }
}

/* The same for a whole tile of words, 8 x 2 pixels at a time. */
static void store_rows_of_words(uint8_t *corner, size_t stride_B, const uint32_t *elements)
{
    typedef uint64_t pairs __attribute__((vector_size(32), aligned(4), may_alias));
    for (uint32_t y = 0; y < QN_TILE_WIDTH_PX; y += 2, corner += 2 * stride_B) {
        const uint32_t *rows = elements + qn_morton_index(0, y);
#pragma GCC unroll 4
        for (uint32_t x = 0; x < QN_TILE_WIDTH_PX; x += 8) {
            const pairs left = *(const pairs *)&rows[qn_morton_index(x, 0)];
            const pairs right = *(const pairs *)&rows[qn_morton_index(x + 4, 0)];
            uint8_t *out = corner + x * sizeof(*elements);
            *(pairs *)out = __builtin_shufflevector(left, right, 0, 2, 4, 6);
            *(pairs *)(out + stride_B) = __builtin_shufflevector(left, right, 1, 3, 5, 7);
        }
    }
}

/* Writes a square to a linear image. */
static void store_rows(const struct qn_surface *surface, uint8_t *corner, const uint8_t *elements,
                       uint32_t edge)
{
    const size_t stride_B = surface->tile_row_B, element_B = surface->element_B;

    for (size_t y = 0; y < edge; y++) {
        for (size_t x_B = 0; x_B < edge * element_B; x_B += CACHE_LINE_B)
            __builtin_prefetch(corner + y * stride_B + x_B, 1);
    }
    if (element_B == 4 && edge == QN_TILE_WIDTH_PX)
        store_rows_of_words(corner, stride_B, (const uint32_t *)elements);
    else if (element_B == 4)
        store_rows_as(4, corner, stride_B, elements, edge);
    else if (element_B == 2)
        store_rows_as(2, corner, stride_B, elements, edge);
    else
        store_rows_as(element_B, corner, stride_B, elements, edge);
}

/* Moves a square that is inside the surface, if that can be done in one go. */
static bool move_whole(enum direction direction, const struct qn_tile_window *window,
                       struct pixel_square square, uint8_t *elements)
{
    const struct qn_surface *surface = window->surface;
    uint8_t *image = window->layer +
                     qn_surface_offset_B(surface, window->x_px + square.x, window->y_px + square.y);
    if (square.edge <= 1u << surface->tile_shift) {
        const size_t size_B = (size_t)square.edge * square.edge * surface->element_B;
        memcpy(direction == TO_IMAGE ? image : elements, direction == TO_IMAGE ? elements : image,
               size_B);
        return true;
    }
    if (direction == TO_IMAGE && surface->tile_shift == 0) {
        store_rows(surface, image, elements, square.edge);
        return true;
    }
    return false;
}

/* Splits into quarters whatever crosses the edge of the surface or of one of its tiles. */
/* NOLINTNEXTLINE(misc-no-recursion): at most five deep */
static void move_square(enum direction direction, const struct qn_tile_window *window,
                        struct pixel_square square, uint8_t *elements)
{
    const struct qn_surface *surface = window->surface;
    const uint32_t width = surface->width_px - window->x_px;
    const uint32_t height =
        QN_MIN(surface->height_px - window->y_px, qn_tile_height_px(window->samples));

    if (square.x >= width || square.y >= height)
        return;
    if (square.x + square.edge <= width && square.y + square.edge <= height &&
        move_whole(direction, window, square, elements))
        return;

    const uint32_t half = square.edge / 2;
    for (uint32_t i = 0; i < 4; i++)
        move_square(direction, window,
                    (struct pixel_square){square.x + i % 2 * half, square.y + i / 2 * half, half},
                    elements + (size_t)i * half * half * surface->element_B);
}

static const struct pixel_square whole_tile = {0, 0, QN_TILE_WIDTH_PX};

static bool plane_holds_elements(const struct qn_tile_window *window, unsigned value_B)
{
    return window->samples == 1 && window->surface->element_B == value_B;
}

static void store(const struct qn_tile_window *window, const void *planes, unsigned value_B)
{
    _Alignas(CACHE_LINE_B) uint8_t woven[MAX_TILE_B];
    uint8_t *elements = (uint8_t *)planes;

    if (!plane_holds_elements(window, value_B)) {
        weave(TO_IMAGE, window, value_B, elements, woven);
        elements = woven;
    }
    move_square(TO_IMAGE, window, whole_tile, elements);
}

static void load(const struct qn_tile_window *window, void *planes, unsigned value_B)
{
    _Alignas(CACHE_LINE_B) uint8_t woven[MAX_TILE_B];

    if (plane_holds_elements(window, value_B)) {
        move_square(TO_TILE, window, whole_tile, planes);
        return;
    }
    move_square(TO_TILE, window, whole_tile, woven);
    weave(TO_TILE, window, value_B, planes, woven);
}

const struct qn_tile_kernels QN_VECTORISED(qn_tile_kernels) = {convert, store, load};
