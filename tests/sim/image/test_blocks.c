/* The block-compressed formats. */
#include <math.h>

#include "fixture.h"
#include "sim/image/texel.h"
#include "support/vectors.h"

#define BLOCKS 4096

static uint32_t digest_block(const struct qn_texel_format *format, const uint8_t *block,
                             uint32_t digest)
{
    const unsigned width = format->info->block_width_px;

    for (unsigned i = 0; i < width * format->info->block_height_px; i++) {
        uint32_t codes[4] = {0};
        format->decode_block(format, block, i, 1, &codes);
        for (unsigned c = 0; c < format->info->count; c++) {
            if (format->number == QN_HW_NUMBER_FLOAT)
                codes[c] = qn_float_bits(qn_half_to_float(codes[c]));
            else if (format->number == QN_HW_NUMBER_SNORM)
                codes[c] = (uint32_t)qn_sign_extend(codes[c], format->bits[c]);
            digest = digest * 31 + codes[c];
        }
    }
    return digest;
}

/* These formats define every bit. The digests are of what llvmpipe 25.0.7 gives for the blocks. */
static void random_blocks_decode_as_in_another_implementation(void **state)
{
    static const struct {
        unsigned code, type;
        bool srgb;
        uint32_t digest;
    } cases[] = {
        {0x58, UNORM, false, 0xfb8fc1f4}, {0x59, UNORM, false, 0x7a4c0af0},
        {0x5a, UNORM, false, 0xf9985df1}, {0x5b, UNORM, false, 0x574dbb95},
        {0x5b, SNORM, false, 0xdb7abc66}, {0x5c, UNORM, false, 0x32737f44},
        {0x5c, SNORM, false, 0x9c899629}, {0x79, FLOAT, false, 0xde7c8000},
        {0x7a, FLOAT, false, 0xf99cc000}, {0x7b, UNORM, false, 0x7f5a6236},
        {0x60, UNORM, true, 0xfbcf6336},  {0x61, UNORM, true, 0xebd0a251},
        {0x63, UNORM, true, 0xbb07b869},  {0x67, UNORM, true, 0x6e6ab7df},
        {0x68, UNORM, true, 0xf38e9138},  {0x6d, UNORM, true, 0x289ccff4},
    };
    (void)state;

    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        struct qn_texel_format format;
        uint32_t digest = 0;

        assert_null(
            qn_texel_format_init(&format, cases[i].code, cases[i].type, cases[i].srgb, false));
        fx.random_state = 1;
        for (unsigned n = 0; n < BLOCKS; n++) {
            fill_randomly(fx.memory, format.info->element_B);
            /* llvmpipe ignores the reserved bits of ASTC's void extents. */
            fx.memory[1] |= fx.memory[0] == 0xfc ? 0x0c : 0;
            digest = digest_block(&format, fx.memory, digest);
        }
        assert_int_equal(digest, cases[i].digest);
    }
}

static void worked_blocks_give_their_texels(void **state)
{
    /* Texel (1, 0) of each. */
    static const struct {
        unsigned code, type;
        const char *swizzle, *block;
        float expected[4];
    } cases[] = {
        {0x74, UNORM, "xyzw", "00f8 1f00 08000000", {170, 0, 85, 255}},
        {0x74, UNORM, "xyzw", "1f00 00f8 08000000", {128, 0, 128, 255}},
        {0x74, UNORM, "xyzw", "1f00 00f8 0c000000", {0, 0, 0, 0}},
        {0x75, UNORM, "xyzw", "5000000000000000 1f00 00f8 0c000000", {170, 0, 85, 85}},
        {0x76, UNORM, "xyzw", "e000 180000000000 e007 0000 00000000", {0, 255, 0, 160}},
        {0x77, UNORM, "x001", "0a14 100000000000", {12, 0, 0, 255}},
        {0x77, SNORM, "x001", "0a14 300000000000", {-255, 0, 0, 255}},
        {0x78,
         SNORM,
         "xy01",
         "7f80 380000000000 807f 380000000000",
         {-255 * 5 / 7.0f, 255, 0, 255}},
        {0x60, UNORM, "xyzw", "fcfdffffffffffff 0000 5555 ffff 3333", {0, 85, 255, 51}},
        {0x60, UNORM, "xyzw", "fcf9ffffffffffff 0000 5555 ffff 3333", {255, 0, 255, 255}},
    };
    (void)state;

    for (size_t i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        qn_hex_bytes(cases[i].block, fx.memory, 16);
        set_texture((struct image){DIM_2D, cases[i].code, cases[i].type, cases[i].swizzle,
                                   .width = 4, .height = 4});
        sample_at(0x0100, 0.375f, 0.125f, 0, 0);
        for (unsigned c = 0; c < 4; c++)
            assert_float_equal(fx.results[c].f[0] * 255, cases[i].expected[c], 0.04);
    }
}

static void blocks_lie_in_morton_order(void **state)
{
    (void)state;
    for (size_t block = 0; block < 16; block++)
        fx.memory[block * 8] = block;
    set_texture((struct image){DIM_2D, 0x77, .width = 13, .height = 14});
    set_sampler(FETCH_SAMPLER);
    fetch_at(0x2480, 12, 7, 0, 0);
    assert_int_equal(lroundf(fx.results[0].f[0] * 255), morton(3, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IMAGE_TEST(random_blocks_decode_as_in_another_implementation),
        IMAGE_TEST(worked_blocks_give_their_texels),
        IMAGE_TEST(blocks_lie_in_morton_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
