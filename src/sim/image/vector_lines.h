/* Reads the 16 taps of a quad's bilinear filters from four cache lines, which is about twice as
 * fast as gathering them. A line holds 4 x 4 texels of 4 bytes, and with a fitting level of detail
 * a quad's taps span no more than 5 x 5. Only AVX-512 can pick from whole lines in one step.
 *
 * An index counts texels from the start of the image. A position has x in its low half and y in its
 * high half. */
#pragma once

#include "sim/simd/simd.h"

#include <string.h>

#define LINE_TEXELS 16
#define LINE_EDGE 4
#define PREFETCH_LINES 16
#define IN_BOTH_HALVES(value) ((value) | (value) << 16)

/* The positions that a quad's filters reach, cut down to the four lines that may hold them. */
struct quad_window {
    qn_vi line_corner; /* lane i of the quad has that of line i */
    qn_vi places;      /* four bytes: where in those 64 texels each of the lane's taps is */
    qn_vi missed;      /* not 0 if a tap is in none of them */
};

#if QN_VECTOR_B == 64

/* Tiles and images are both in Morton order, so later groups tend to want the lines that follow. */
QN_VECTOR_INLINE void prefetch_after(const uint32_t *line)
{
    __builtin_prefetch(line + (ptrdiff_t)PREFETCH_LINES * LINE_TEXELS);
}

#define SWAP_NEIGHBOURS(first, i)                                                                  \
    (first) + (i), (first) + (1 ^ (i)), (first) + (2 ^ (i)), (first) + (3 ^ (i))
#define ACROSS_QUAD(vector, i)                                                                     \
    __builtin_shufflevector(vector, vector, QN_EACH_ROW(SWAP_NEIGHBOURS, i))

/* The place of a position within the window, along each axis. */
QN_VECTOR_INLINE qn_vi place_in_window(qn_vi position, qn_vi low)
{
    const qn_vi within = qn_splat(IN_BOTH_HALVES(LINE_EDGE - 1));
    return (position & within) |
           qn_min_uhalves((position ^ low) & ~within, qn_splat(IN_BOTH_HALVES(LINE_EDGE)));
}

#define REPEATED_BYTES(first, bytes)                                                               \
    bytes, (bytes) + 4 * BYTE_ONES, (bytes) + 8 * BYTE_ONES, (bytes) + 12 * BYTE_ONES
#define BYTE_ONES (INT32_MAX / 255 * 2 + 1)
#define BYTE_ORDER_OF(a, b, c, d)                                                                  \
    ((qn_vi){QN_EACH_ROW(REPEATED_BYTES, (a) | (b) << 8 | (c) << 16 | (d) << 24)})

/* Takes the lowest and the highest line along each axis: after a wrap they are far apart. */
QN_VECTOR_INLINE struct quad_window find_quad_window(qn_vi first, qn_vi second)
{
    qn_vi low = qn_min_uhalves(first, second), high = qn_max_uhalves(first, second);
    low = qn_min_uhalves(low, ACROSS_QUAD(low, 1));
    low = qn_min_uhalves(low, ACROSS_QUAD(low, 2));
    high = qn_max_uhalves(high, ACROSS_QUAD(high, 1));
    high = qn_max_uhalves(high, ACROSS_QUAD(high, 2));

    const qn_vi from_high =
        (QN_LANE_NUMBERS & 1) * UINT16_MAX | (((QN_LANE_NUMBERS & 2) != 0) & ~UINT16_MAX);
    const qn_vi places =
        qn_spread_nibbles(place_in_window(first, low) | place_in_window(second, low) << 8);
    return (struct quad_window){
        .line_corner = qn_select(from_high, high, low) & ~IN_BOTH_HALVES(LINE_EDGE - 1),
        .places = qn_shuffle_bytes(places, BYTE_ORDER_OF(0, 1, 0, 1)) +
                  2 * qn_shuffle_bytes(places, BYTE_ORDER_OF(2, 2, 3, 3)),
        .missed = (qn_min_uhalves(first ^ low, first ^ high) |
                   qn_min_uhalves(second ^ low, second ^ high)) &
                  ~IN_BOTH_HALVES(LINE_EDGE - 1),
    };
}

/* All 16 taps of one quad: four lanes of the first tap, then four of the second, and so on. */
QN_VECTOR_INLINE qn_vraw read_quad(const uint32_t *image, const int32_t lines[4], qn_vi places,
                                   int quad)
{
    const qn_vraw place =
        (qn_vraw)(qn_permute(places, QN_LANE_NUMBERS % 4 + 4 * quad) >> QN_LANE_NUMBERS / 4 * 8);
    const qn_vraw top = _mm512_permutex2var_epi32((qn_vraw)qn_load_vector(image + lines[0]), place,
                                                  (qn_vraw)qn_load_vector(image + lines[1]));
    const qn_vraw bottom =
        _mm512_permutex2var_epi32((qn_vraw)qn_load_vector(image + lines[2]), place,
                                  (qn_vraw)qn_load_vector(image + lines[3]));
    return _mm512_mask_blend_epi32(
        _mm512_test_epi32_mask(place, (qn_vraw)qn_splat(2 * LINE_TEXELS)), top, bottom);
}

/* Gives the taps as top left, top right, bottom left, bottom right. */
QN_VECTOR_INLINE void read_quad_windows(const uint32_t *image, qn_vi line_index, qn_vi places,
                                        qn_vi taps[4])
{
    int32_t lines[QN_VECTOR_LANES];
    qn_vraw quads[4];

    memcpy(lines, &line_index, sizeof(lines));
    __asm__("" : "+m"(lines));
    prefetch_after(image + lines[QN_VECTOR_LANES - 1]);
    for (int quad = 0; quad < 4; quad++)
        quads[quad] = read_quad(image, &lines[(ptrdiff_t)quad * 4], places, quad);

    const qn_vraw tops[2] = {_mm512_shuffle_i32x4(quads[0], quads[1], _MM_SHUFFLE(1, 0, 1, 0)),
                             _mm512_shuffle_i32x4(quads[2], quads[3], _MM_SHUFFLE(1, 0, 1, 0))};
    const qn_vraw bottoms[2] = {_mm512_shuffle_i32x4(quads[0], quads[1], _MM_SHUFFLE(3, 2, 3, 2)),
                                _mm512_shuffle_i32x4(quads[2], quads[3], _MM_SHUFFLE(3, 2, 3, 2))};
    taps[0] = (qn_vi)_mm512_shuffle_i32x4(tops[0], tops[1], _MM_SHUFFLE(2, 0, 2, 0));
    taps[1] = (qn_vi)_mm512_shuffle_i32x4(tops[0], tops[1], _MM_SHUFFLE(3, 1, 3, 1));
    taps[2] = (qn_vi)_mm512_shuffle_i32x4(bottoms[0], bottoms[1], _MM_SHUFFLE(2, 0, 2, 0));
    taps[3] = (qn_vi)_mm512_shuffle_i32x4(bottoms[0], bottoms[1], _MM_SHUFFLE(3, 1, 3, 1));
}

#define READS_LINES 1
#else
#define READS_LINES 0
#endif
