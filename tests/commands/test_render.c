/* VDM streams and render commands, against examples worked out by hand. */
#include <string.h>

#include "expect.h"

#define STREAM (CTX + 0x8000000)
#define RECORDS (CTX + 0x8004000)
#define INDEX_LIST_AT 0x68
#define DIRECT_DRAW_B 0x74

static const struct qn_render_actions actions = {
    .background = 0x900500,
    .partial_background = 0x900500,
    .end_of_tile = 0x900700,
    .partial_end_of_tile = 0x900700,
};

static struct qn_render *render;
static struct drm_asahi_cmd_render command;

static void encode(const struct qn_render_target *target, const struct qn_render_actions *with,
                   const struct qn_draw *draw)
{
    qn_render_begin(render, &pools, target);
    assert_true(qn_render_draw(render, &example_state, draw));
    assert_true(qn_render_finish(render, with, &command));
}

static const uint32_t *index_list(struct qn_draw draw)
{
    draw.primitive = QN_HW_PRIMITIVE_TRIANGLES;
    encode(&example_target, &actions, &draw);
    return memory_at(command.vdm_ctrl_stream_base + INDEX_LIST_AT);
}

static void one_triangle(void **state)
{
    const struct drm_asahi_cmd_render expected = {
        .vdm_ctrl_stream_base = 0x1008000000,
        .isp_scissor_base = 0x2000000000,
        .ppp_multisamplectl = 0x88,
        .ppp_ctrl = 0x202,
        .width_px = 64,
        .height_px = 64,
        .layers = 1,
        .utile_width_px = 32,
        .utile_height_px = 32,
        .samples = 1,
        .sample_size_B = 8,
        .isp_merge_upper_x = 0x3cddb3d9,
        .isp_merge_upper_y = 0x3cddb3d9,
        .bg.usc = 0x900500,
        .partial_bg.usc = 0x900500,
        .eot.usc = 0x900700,
        .partial_eot.usc = 0x900700,
        .isp_bgobjvals = 0x300,
    };

    (void)state;
    memset(memory_at(RECORDS), 0xff, 0x100);
    memset(memory_at(USC + 0x900800), 0xff, 0x2a0);
    SCRIPT(STREAM, RECORDS, USC + 0x900800, GENERAL);
    encode(&example_target, &actions, &example_draw);

    assert_memory_equal(&command, &expected, sizeof(command));
    expect_words(memory_at(STREAM),
                 "20000013 "
                 "4000002e 00000000 01000000 00024004 00000808 00000002 00000000 "
                 "00000500 08004000  00000700 08004040  00000500 0800405c "
                 "00000700 08004070  00000500 0800408c  00000a00 080040c0 "
                 "00000300 080040a0  00000200 080040ac  00000200 080040f0 "
                 "61c40600 00000003 00000001 00000000 "
                 "c0000000");
    expect_words(memory_at(RECORDS), "10040000 00000004 0 0 0  0 0 0 0 0 0 0 0 0 0 0");
    expect_words(memory_at(RECORDS + 0x40),
                 "00800000 00020100 00900800 00000000 01000000 0002400c 00000001 "
                 "0c0a0000 00010000 00000000 00000000 00000008 "
                 "010000b4 00010200 07200f00 0e00ffff 07200f00 0e00ffff 00000000 "
                 "02000048 00000200 07e00000 07e00000 0001ffff "
                 "00410000 00000000 00000080 "
                 "00200000 00010580");
    expect_words(memory_at(RECORDS + 0xc0), "00000c00 80000001 00000001 00000000 "
                                            "42000000 42000000 42000000 42000000 0 3f800000");
    expect_words(memory_at(RECORDS + 0xf0), "00000100 00000000");
    expect_words(memory_at(USC + 0x900800), "00000505 0000000c 0001011f 0");
    expect_words(memory_at(USC + 0x900800 + 0x29c), "0");
    expect_words(memory_at(GENERAL), "00000040 00000040 00000000 3f800000");
}

static void index_lists(void **state)
{
    struct qn_draw draw = {.count = 3,
                           .instances = 1,
                           .index_size_B = 2,
                           .index_address = USC + 0xa00002,
                           .index_limit_B = 1000,
                           .restart = true,
                           .restart_index = 0xffff};

    (void)state;
    expect_words(index_list(draw), "40000001 0000ffff 61f30600 00a00002 3 1 0 1 1 c0000000");

    /* No byte can equal this restart index, and the buffer ends before the indices do. */
    draw.index_size_B = 1;
    draw.index_limit_B = 2;
    draw.first_vertex = -2;
    expect_words(index_list(draw), "40000001 000000ff 61f00600 00a00002 3 1 fffffffe 0 1");

    draw.index_size_B = 4;
    draw.index_address = USC + 0xa00000;
    draw.index_limit_B = 64;
    draw.indirect_address = GENERAL + 0x30000;
    expect_words(index_list(draw), "40000001 0000ffff 64350600 00a00000 20 00030000 f 1 c0000000");

    draw.index_size_B = 0;
    expect_words(index_list(draw), "64040600 00000020 00030000 c0000000");
}

static void indices_past_the_buffer_are_zeros(void **state)
{
    (void)state;
    *(uint32_t *)memory_at(GENERAL + 0xb00000) = UINT32_MAX;
    SCRIPT(GENERAL + 0xb00000);
    expect_words(index_list((struct qn_draw){.count = 3, .instances = 1, .index_size_B = 2}),
                 "40000001 0000ffff 61f20620 00b00000 3 1 0 0 0");
    expect_words(memory_at(GENERAL + 0xb00000), "0");
}

static void a_render_needs_a_draw(void **state)
{
    (void)state;
    qn_render_begin(render, &pools, &example_target);
    assert_true(qn_render_draw(render, &example_state, &(struct qn_draw){.count = 3}));
    assert_true(qn_render_draw(render, &example_state, &(struct qn_draw){.instances = 1}));
    assert_int_equal(qn_render_draw_count(render), 0);
    assert_false(qn_render_finish(render, &actions, &command));
}

static void depth_and_stencil(void **state)
{
    struct qn_render_target target = {.width_px = 100,
                                      .height_px = 50,
                                      .layers = 2,
                                      .tile.samples = 4,
                                      .has_depth = true,
                                      .has_stencil = true};
    struct qn_render_actions with = {
        .process_empty_tiles = true,
        .depth = {GENERAL + 0x100000, .layer_stride_B = 0x20000, .store = true},
        .stencil = {GENERAL + 0x200000, .layer_stride_B = 0x8000, .store = true},
        .clear_depth = 0.5f,
        .clear_stencil = 0x5a,
    };

    (void)state;
    encode(&target, &with, &example_draw);
    assert_int_equal(command.flags, DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES);
    assert_int_equal(command.zls_ctrl, 0xc0000);
    assert_int_equal(command.isp_zls_pixels, 99 | 49 << 15);
    assert_int_equal(command.depth.stride, 7 << 14 | 1);
    assert_int_equal(command.stencil.base, GENERAL + 0x200000);
    assert_int_equal(command.isp_bgobjdepth, 0x3f000000);
    assert_int_equal(command.isp_bgobjvals, 0x35a);
    assert_int_equal(command.ppp_multisamplectl, 0xeaa26e26);
    assert_int_equal(command.utile_height_px, 16);
    assert_int_equal(command.sample_size_B, 8);

    with.depth.load = with.stencil.load = true;
    with.process_empty_tiles = false;
    with.zls_width_px = 300;
    target.depth_format = QN_HW_DEPTH_FORMAT_UNORM16;
    encode(&target, &with, &example_draw);
    assert_int_equal(command.flags, DRM_ASAHI_RENDER_DBIAS_IS_INT);
    assert_int_equal(command.zls_ctrl, 0x40cc000);
    assert_int_equal(command.isp_zls_pixels, 299 | 49 << 15);
    assert_int_equal(command.isp_bgobjdepth, 0x8000);
}

/* Follows a stream of direct draws whose first vertices count up, and returns their number. */
static uint32_t walk_draws(uint64_t address)
{
    uint32_t draws = 0;
    expect_words(memory_at(address), "20000013");
    for (address += 4;;) {
        const uint32_t *words = memory_at(address);
        if (words[0] == 0xc0000000)
            return draws;
        if (words[0] == 0x80000000) {
            assert_true(CTX + words[1] >= address + 8 + 0x800);
            address = CTX + words[1];
        } else {
            assert_int_equal(words[0], 0x4000002e);
            assert_int_equal(words[DIRECT_DRAW_B / 4 - 1], draws++);
            address += DIRECT_DRAW_B;
        }
    }
}

static void long_streams_are_linked_and_share_their_records(void **state)
{
    struct qn_draw draw = example_draw;
    uint64_t start = scripted_end(QN_WINDOW_CONTEXT);

    (void)state;
    qn_render_begin(render, &pools, &example_target);
    for (; draw.first_vertex < 100000; draw.first_vertex++)
        assert_true(qn_render_draw(render, &example_state, &draw));
    assert_true(qn_render_finish(render, &actions, &command));
    assert_int_equal(walk_draws(command.vdm_ctrl_stream_base), 100000);
    assert_true(scripted_end(QN_WINDOW_CONTEXT) - start < 100000 * (DIRECT_DRAW_B + 12));
}

static void scissors_fill_a_render(void **state)
{
    struct qn_draw_state scissored = example_state;

    (void)state;
    scissored.scissor_test = true;
    qn_render_begin(render, &pools, &example_target);
    while (!qn_render_is_full(render)) {
        scissored.scissor = (struct qn_rectangle){0, 0, 8 + qn_render_draw_count(render) % 2, 8};
        assert_true(qn_render_draw(render, &scissored, &example_draw));
    }
    /* Room is left for a draw with 16 viewports, and for the closing draws. */
    assert_int_equal(qn_render_draw_count(render), 65535 - 16 - QN_MAX_CLOSING_SCISSORS);
    assert_true(qn_render_draw(render, &example_state, &example_draw));
}

static void a_draw_without_memory_can_be_tried_again(void **state)
{
    (void)state;
    for (int allocations = 0; allocations < 3; allocations++) {
        qn_render_begin(render, &pools, &example_target);
        scripted_fail_after(allocations);
        assert_false(qn_render_draw(render, &example_state, &example_draw));
        scripted_fail_after(-1);
        assert_true(qn_render_draw(render, &example_state, &example_draw));
        assert_true(qn_render_finish(render, &actions, &command));
        assert_int_equal(walk_draws(command.vdm_ctrl_stream_base), 1);

        const uint32_t *updates = memory_at(command.vdm_ctrl_stream_base + 0x20);
        for (unsigned i = 0; i < QN_HW_PPP_RECORDS; i++)
            assert_int_not_equal(*(const uint32_t *)memory_at(CTX + updates[2 * i + 1]), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPTED_TEST(one_triangle),
        SCRIPTED_TEST(index_lists),
        SCRIPTED_TEST(indices_past_the_buffer_are_zeros),
        SCRIPTED_TEST(a_render_needs_a_draw),
        SCRIPTED_TEST(depth_and_stencil),
        SCRIPTED_TEST(long_streams_are_linked_and_share_their_records),
        SCRIPTED_TEST(scissors_fill_a_render),
        SCRIPTED_TEST(a_draw_without_memory_can_be_tried_again),
    };
    render = qn_render_create();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    qn_render_destroy(render);
    return failures;
}
