/* Compares memory with hex text. */
#include "expect.h"

#include <stdlib.h>

const struct qn_render_target example_target = {
    .width_px = 64, .height_px = 64, .layers = 1, .tile = {.samples = 1, .sample_size_B = 4}};

const struct qn_draw_state example_state = {
    .vertex = {.launch_offset = 0x900100},
    .fragment = {.launch_offset = 0x900300, .inputs.smooth_words = 4},
    .raster = {.front_is_ccw = true, .line_width_px = 1},
    .viewport = {.translate_x = 32, .scale_x = 32, .translate_y = 32, .scale_y = 32, .scale_z = 1},
};

const struct qn_draw example_draw = {
    .primitive = QN_HW_PRIMITIVE_TRIANGLES, .count = 3, .instances = 1};

void expect_bytes(const void *actual, const char *bytes)
{
    uint8_t expected[QN_HW_COMPUTE_LAUNCH_SIZE_B];
    assert_memory_equal(actual, expected, qn_hex_bytes(bytes, expected, sizeof(expected)));
}

void expect_words(const void *actual, const char *words)
{
    const uint32_t *word = actual;
    for (char *end; *words; words = end + strspn(end, " "), word++) {
        uint32_t expected = (uint32_t)strtoul(words, &end, 16);
        if (end == words || *word != expected)
            fail_msg("found %08x at \"%s\"", *word, words);
    }
}
