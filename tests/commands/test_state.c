/* How a draw's state becomes PPP records, coefficient tables and array entries. */
#include <math.h>

#include "driver/commands/coefficients.h"
#include "driver/commands/ppp.h"
#include "expect.h"

static struct qn_render_target target;
static struct qn_draw_state draw;
static struct qn_ppp_source source;

static int start_from_the_example(void **state)
{
    (void)state;
    target = example_target;
    draw = example_state;
    source = (struct qn_ppp_source){
        .target = &target, .state = &draw, .primitive = QN_HW_PRIMITIVE_TRIANGLES};
    return 0;
}

static const struct qn_ppp_records *records(void)
{
    static struct qn_ppp_records packed;
    source.bounds = qn_draw_bounds(&target, &draw);
    qn_ppp_pack(&packed, &source);
    return &packed;
}

static void tests_need_their_buffers(void **state)
{
    (void)state;
    draw.depth_stencil = (struct qn_depth_stencil_state){
        .depth_test = true,
        .depth_write = true,
        .depth_function = QN_HW_COMPARE_LESS,
        .stencil_test = true,
        .stencil = {{0x0f, 0xf0, .depth_pass = QN_HW_STENCIL_OP_REPLACE,
                     .function = QN_HW_COMPARE_EQUAL},
                    {0xff, 0xff, .stencil_fail = QN_HW_STENCIL_OP_INVERT}},
        .stencil_reference = {0x12, 0x34},
    };
    expect_words(records()->depth_stencil, "010000b4 00010200 07200f00 0e00ffff 07200f00 0e00ffff");
    target.has_depth = target.has_stencil = true;
    expect_words(records()->depth_stencil, "010000b4 000d0200 01000f12 0402f00f 01000f34 0140ffff");
    draw.depth_stencil.depth_test = false;
    expect_words(records()->depth_stencil, "010000b4 000d0200 07200f12");
}

static void pass_types(void **state)
{
    (void)state;
    draw.fragment.needs_whole_quads = true;
    expect_words(records()->pass, "02000048 04000200 07e00000");
    draw.fragment.needs_whole_quads = false;
    target.tile = (struct qn_tile_size){.samples = 4};
    expect_words(records()->pass, "02000048 20000200 07e00000 07e00000 00000000");
    draw.fragment.triggers_tests = draw.fragment.writes_depth = true;
    expect_words(records()->pass, "02000048 64000200 07200000 07200000");
}

static void primitives(void **state)
{
    (void)state;
    draw.raster.depth_bias = true;
    draw.raster.polygon_mode = QN_HW_POLYGON_MODE_LINE;
    draw.raster.line_width_px = 100;
    expect_words(records()->depth_stencil, "010000b4 04030200 0724ff00");
    expect_words(records()->pass, "02000048 04000200 57e40000");

    source.primitive = QN_HW_PRIMITIVE_LINE_LOOP;
    draw.raster.line_width_px = 0;
    expect_words(records()->depth_stencil, "010000b4 00010200 07200000");
    expect_words(records()->pass, "02000048 04000200 17e00000");

    source.primitive = QN_HW_PRIMITIVE_POINTS;
    expect_words(records()->pass, "02000048 04000200 47e00000");
}

static void queries_and_discard(void **state)
{
    (void)state;
    draw.occlusion = QN_HW_OCCLUSION_BOOLEAN;
    draw.occlusion_index = 3;
    draw.raster.discard = draw.raster.first_vertex_provokes = draw.raster.cull_back = true;
    expect_words(records()->depth_stencil,
                 "010000b4 0021c200 07200f00 0e00ffff 07200f00 0e00ffff 00060000");
    expect_words(records()->pass, "02000048 0020c200");
    expect_words(records()->cull, "00200000 00030482");
}

static void every_input_and_output(void **state)
{
    uint32_t table[QN_MAX_COEFFICIENT_WORDS];

    (void)state;
    draw.vertex = (struct qn_vertex_stage){0, true, true, .clip_distance_count = 3};
    draw.fragment.inputs = (struct qn_fragment_inputs){6, 1, 2, true, true, true};
    expect_words(records()->varyings, "10040000 00020106");
    expect_words(records()->outputs, "0c0a0000 003d0007 0 0 12");
    expect_words(records()->primitive_id, "00410000 0 00001080");

    assert_int_equal(qn_coefficients_pack(table, &draw.fragment.inputs, false), 8);
    expect_words(table, "00000e0e 0000000c 0001021f 0005061d 00070808 0008090d "
                        "000a0060 000b012c 000c004d");

    draw.fragment.inputs = (struct qn_fragment_inputs){121, 1, 2, true, true, true};
    assert_int_equal(qn_coefficients_pack(table, &draw.fragment.inputs, true), 37);
}

static void expect_bounds(const char *scissor, const char *region_clip)
{
    uint32_t words[QN_HW_SCISSOR_WORDS];
    expect_words(records()->viewport + 1, region_clip);
    qn_scissor_pack(words, &source);
    expect_words(words, scissor);
}

static void the_scissor_also_cuts_to_viewport_and_target(void **state)
{
    (void)state;
    target.width_px = target.height_px = 100;
    draw.viewport = (struct qn_hw_viewport){120, 80, 20, -45, 1, -0.5f};
    expect_bounds("00280064 00000041 3f000000 3f800000", "80010003 00000002");

    draw.scissor_test = true;
    draw.scissor = (struct qn_rectangle){0, 33, 64, 1000};
    expect_bounds("00280040 00210041", "80010001 00010002");
    draw.scissor.max_x = 40;
    expect_bounds("0 0", "80000000 0");

    draw.scissor_test = false;
    draw.viewport = (struct qn_hw_viewport){0, 1e30f, 0, INFINITY, 0, 1};
    expect_bounds("00000064 00000064", "80000003 00000003");
    draw.viewport.scale_x = NAN;
    expect_bounds("0 0", "80000000 0");
}

static void depth_bias_follows_the_depth_format(void **state)
{
    uint32_t words[QN_HW_DEPTH_BIAS_WORDS];

    (void)state;
    target.has_depth = true;
    draw.raster.bias_units = draw.raster.bias_slope = 1;
    qn_depth_bias_pack(words, &source);
    expect_words(words, "40000000 3f800000 0");
    target.depth_format = QN_HW_DEPTH_FORMAT_UNORM16;
    qn_depth_bias_pack(words, &source);
    expect_words(words, "38000000 3f800000 0");
    draw.raster.bias_is_exact = true;
    qn_depth_bias_pack(words, &source);
    expect_words(words, "37800000 3f800000 0");
    target.depth_format = QN_HW_DEPTH_FORMAT_FLOAT32;
    qn_depth_bias_pack(words, &source);
    expect_words(words, "3f800000 3f800000 0");
}

#define STATE_TEST(name) cmocka_unit_test_setup(name, start_from_the_example)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STATE_TEST(tests_need_their_buffers),
        STATE_TEST(pass_types),
        STATE_TEST(primitives),
        STATE_TEST(queries_and_discard),
        STATE_TEST(every_input_and_output),
        STATE_TEST(the_scissor_also_cuts_to_viewport_and_target),
        STATE_TEST(depth_bias_follows_the_depth_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
