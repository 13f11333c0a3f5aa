/* Decoders of the block-compressed formats, as the Khronos Data Format Specification defines them.
 */
#pragma once

#include "sim/image/texel.h"

#define QN_EAC_BITS 11

/* Sets the decoder and the width of its codes. Returns false if there is none. */
bool qn_block_format_init(struct qn_texel_format *format);

qn_block_decoder qn_decode_etc2, qn_decode_eac, qn_decode_s3tc, qn_decode_rgtc, qn_decode_bc6h,
    qn_decode_bc7, qn_decode_astc;

typedef unsigned __int128 qn_block_bits;

static inline qn_block_bits qn_read_block(const uint8_t *block)
{
    qn_block_bits bits;
    memcpy(&bits, block, sizeof(bits));
    return bits;
}

/* Removes the lowest bits, and returns them. */
static inline uint32_t qn_take_bits(qn_block_bits *bits, unsigned count)
{
    const uint32_t taken = (uint32_t)*bits & qn_low_bits(count);
    *bits >>= count;
    return taken;
}

static inline int qn_mix_64ths(int first, int second, int weight)
{
    return (first * (64 - weight) + second * weight + 32) >> 6;
}

static inline uint32_t qn_bit_field(uint64_t bits, unsigned first, unsigned count)
{
    return (uint32_t)(bits >> first) & qn_low_bits(count);
}

/* Widens a code by repeating its bits. */
static inline uint32_t qn_replicate(uint32_t code, unsigned bits, unsigned to_bits)
{
    uint32_t wide = code << (to_bits - bits);
    for (unsigned filled = bits; filled < to_bits; filled *= 2)
        wide |= wide >> filled;
    return wide;
}
