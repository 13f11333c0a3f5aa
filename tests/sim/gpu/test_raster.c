/* Which samples a primitive covers, and the values that it gives them. */
#include "rig.h"

#include <math.h>
#include <string.h>

#define AT(x, y, value)                                                                            \
    {                                                                                              \
        .x_px = (x), .y_px = (y), .u = {(value) }                                                  \
    }

static float varying_at(struct rig *rig, unsigned x, unsigned y, unsigned word)
{
    return qn_bits_float(colour_at(rig, x, y, 0)[word]);
}

static void shared_edges_follow_the_top_left_rule(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    DRAW(rig, TRIANGLES, AT(0.5, 0.5, 1), AT(4.5, 0.5, 1), AT(4.5, 4.5, 1), /* clockwise */
         AT(0.5, 0.5, 2), AT(0.5, 4.5, 2), AT(4.5, 4.5, 2));
    render(rig);
    assert_picture(rig, "1111.|2111.|2211.|2221.|.....|");
}

static void vertices_snap_to_a_256th(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    draw_rectangle(rig, 0.501f, 0, 3, 1, (struct vertex){.u = {1}});
    draw_rectangle(rig, 0.503f, 1, 3, 2, (struct vertex){.u = {2}});
    render(rig);
    assert_picture(rig, "111.|.22.|");
}

/* A jittered grid that reaches far past the guard band, with any w. */
static void a_clipped_mesh_covers_each_pixel_once(void **state)
{
    (void)state;
    enum {
        SIDE = 24
    };
    for (uint32_t round = 0, seed = 1; round < 4; round++) {
        struct rig *rig = rig_start(1, NULL);
        struct vertex grid[SIDE][SIDE];
        for (unsigned i = 0; i < SIDE * SIDE; i++) {
            float at[2];
            for (unsigned axis = 0; axis < 2; axis++) {
                const unsigned n = axis ? i / SIDE : i % SIDE;
                at[axis] = n == 0 ? -1e6f : n == SIDE - 1 ? 1e6f : 6.0f * (float)n;
                at[axis] += n > 1 && n < SIDE - 2 ? random_between(&seed, -1.4f, 1.4f) : 0;
            }
            grid[i / SIDE][i % SIDE] =
                (struct vertex){.x_px = at[0], .y_px = at[1], .w = random_between(&seed, 0.1f, 9)};
        }
        use_programs(rig, VS, FS_ADD);
        for (unsigned y = 0; y + 1 < SIDE; y++) {
            struct vertex strip[2 * SIDE];
            for (unsigned i = 0; i < 2 * SIDE; i++)
                strip[i] = grid[y + i % 2][i / 2];
            draw(rig, STRIP, strip, 2 * SIDE);
        }
        render(rig);
        for (unsigned i = 0; i < WIDTH * HEIGHT; i++)
            assert_int_equal(colour_at(rig, i % WIDTH, i / WIDTH, 0)[0], CLEAR + 1);
    }
}

/* The lines that were probed on silicon, and one that runs backward. */
static void lines_match_the_probes(void **state)
{
    (void)state;
    static const struct {
        float x0, y0, x1, y1;
        const char *picture;
    } probes[] = {
        {1, 4.5f, 7, 4.5f, "|||........|.111111.|........|"},
        {4.5f, 1, 4.5f, 7, "....1.|....1.|....1.|....1.|....1.|....1.|....1.|......|"},
        {1, 1, 7, 7, "........|.1......|..1.....|...1....|....1...|.....1..|......1.|........|"},
        {0.5f, 0.5f, 7.5f, 3.5f, "11......|..11....|....11..|......1.|"},
        {1, 3.99f, 3, 3.99f, "|||.11.|....|"},
        {1, 4, 3, 4, "|||.11.|....|"},
        {1, 4.01f, 3, 4.01f, "|||....|.11.|"},
        {1.5f, 1.5f, 1.5f, 1.5f, "...|...|...|"},
        {4.5f, 0.5f, 1.5f, 0.5f, "..111.|"},
    };
    for (unsigned i = 0; i < QN_ARRAY_SIZE(probes); i++) {
        struct rig *rig = rig_start(1, NULL);
        DRAW(rig, LINES, AT(probes[i].x0, probes[i].y0, 1), AT(probes[i].x1, probes[i].y1, 1));
        render(rig);
        assert_picture(rig, probes[i].picture);
    }
}

static void wide_lines_grow_along_the_minor_axis(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    set_faces(rig, 0x07202f00);
    DRAW(rig, LINES, AT(0.5, 1.5, 1), AT(7.5, 4.5, 1));
    render(rig);
    assert_picture(rig, "11......|1111....|111111..|..11111.|....111.|......1.|........|");
}

static void points_match_the_probes(void **state)
{
    (void)state;
    static const float sizes[] = {0.5f, 1.9f, 2, 2.1f, 3.5f, 512};
    struct rig *rig = rig_start(1, NULL);
    use_programs(rig, VS_EXTRA, FS_FLAT);
    for (unsigned i = 0; i < QN_ARRAY_SIZE(sizes); i++)
        DRAW(rig, POINTS,
             {.x_px = 1.5f + 4 * (float)i, .y_px = 1.5f, .u = {i}, .extra_f = sizes[i]});
    render(rig);
    assert_picture(rig, "........22..333.444.....|"
                        ".0...1..22..333.444.....|"
                        "............333.444.....|"
                        "........................|");
}

static void built_in_inputs_have_their_planes(void **state)
{
    (void)state;
    for (uint32_t object = 2; object <= 4; object += 2) {
        struct rig *rig = rig_start(1, NULL);
        use_programs(rig, VS_EXTRA, FS_LINEAR);
        memcpy(rig->coefficients, (uint32_t[]){0x505, 0xc, 0x1004d, 0x3012c, 0x40060}, 20);
        rig->records[SHADER_BINDINGS] = 0x00040100;
        rig->records[OUTPUT_SELECT] |= 1 << 21;
        rig->records[CULL_B] |= 1 << 12;
        rig->vertex_state[5] |= 1 << 6;
        rig->records[FRONT_B] = rig->records[BACK_B] |= object << 28;
        DRAW(rig, POINTS, {.x_px = 64, .y_px = 64, .depth = 0.25f, .w = 3, .extra_f = 4});
        render(rig);
        assert_float_equal(varying_at(rig, 65, 62, 0), 0.875f, 0);
        assert_float_equal(varying_at(rig, 65, 62, 1), object == 4 ? 0.125f : 0.875f, 0);
        assert_float_equal(varying_at(rig, 65, 62, 2), 0.25f, 0);
    }
}

static void samples_lie_at_the_standard_positions(void **state)
{
    (void)state;
    static const unsigned sixteenths[][4][2] = {
        [2] = {{12, 12}, {4, 4}}, [4] = {{6, 2}, {14, 6}, {2, 10}, {10, 14}}};
    for (unsigned samples = 2; samples <= 4; samples *= 2) {
        struct rig *rig = rig_start(samples, NULL);
        for (unsigned i = 0; i < 256; i++) { /* each pixel of a square gets another sixteenth */
            const unsigned column = i % 16, row = i / 16;
            const float x = 24 + (float)column * 17 / 16, y = 8 + (float)row * 17 / 16;
            draw_rectangle(rig, x, y, x + 1.0f / 16, y + 1.0f / 16, (struct vertex){.u = {1}});
        }
        render(rig);
        for (unsigned i = 0; i < 256 * samples; i++) {
            const unsigned x = i % 16, y = i / 16 % 16, s = i / 256;
            const bool hit = x == sixteenths[samples][s][0] && y == sixteenths[samples][s][1];
            assert_int_equal(colour_at(rig, 24 + x, 8 + y, s)[0], hit ? 1 : CLEAR);
        }
    }
}

static void multisampled_lines_are_rectangles(void **state)
{
    (void)state;
    struct rig *rig = rig_start(4, NULL);
    DRAW(rig, LINES, AT(0, 2, 1), AT(8, 2, 1));
    rig->records[CULL_A] |= 1 << 15;
    DRAW(rig, LINES, AT(0, 6, 2), AT(8, 6, 2));
    render(rig);
    for (unsigned s = 0; s < 4; s++) {
        assert_int_equal(colour_at(rig, 3, 1, s)[0], s >= 2 ? 1 : CLEAR);
        assert_int_equal(colour_at(rig, 3, 2, s)[0], s < 2 ? 1 : CLEAR);
        assert_int_equal(colour_at(rig, 3, 5, s)[0], 2);
        assert_int_equal(colour_at(rig, 3, 6, s)[0], CLEAR);
    }
}

/* The varyings are the clip position itself, so x / w and y / w must give back the pixel. */
static void check_perspective(enum primitive primitive, float last_depth, float last_w)
{
    struct rig *rig = rig_start(1, NULL);
    struct vertex v[] = {{.x_px = 3, .y_px = 7.3f, .depth = 0.5f, .w = 1},
                         {.x_px = 140, .y_px = 21, .depth = 0.25f, .w = 7},
                         {.x_px = 50, .y_px = 130, .depth = last_depth, .w = last_w}};
    for (unsigned i = 0; i < 3; i++)
        memcpy(v[i].f, (float[]){v[i].x_px * v[i].w, v[i].y_px * v[i].w, v[i].w, 0.1f}, 16);
    use_programs(rig, VS, FS_SMOOTH);
    draw(rig, primitive, v, 3);
    render(rig);

    const float tolerance_px = primitive == TRIANGLES ? 0.005f : 0.5f;
    unsigned drawn = 0;
    for (unsigned i = 0; i < WIDTH * HEIGHT; i++) {
        const unsigned x = i % WIDTH, y = i / WIDTH;
        if (colour_at(rig, x, y, 0)[0] == CLEAR)
            continue;
        const float w = varying_at(rig, x, y, 2);
        assert_true(fabsf(varying_at(rig, x, y, 0) / w - ((float)x + 0.5f)) <= tolerance_px);
        assert_true(fabsf(varying_at(rig, x, y, 1) / w - ((float)y + 0.5f)) <= tolerance_px);
        assert_int_equal(colour_at(rig, x, y, 0)[3], qn_float_bits(0.1f));
        drawn++;
    }
    assert_true(drawn > 150);
}

static void varyings_have_perspective_with_and_without_clipping(void **state)
{
    (void)state;
    check_perspective(TRIANGLES, 0.5f, 2);
    check_perspective(TRIANGLES, -1, 2);
    check_perspective(TRIANGLES, 2, -1);
    check_perspective(LINE_STRIP, 0.5f, 2);
    check_perspective(LINE_STRIP, -0.25f, 2);
}

static void linear_varyings_ignore_w(void **state)
{
    (void)state;
    for (int far = 1; far <= 3; far += 2) {
        struct rig *rig = rig_start(1, NULL);
        use_programs(rig, VS, FS_LINEAR);
        DRAW(rig, TRIANGLES, {.w = 1}, {.x_px = 128, .w = 5, .f = {128}},
             {.y_px = 128, .depth = (float)far, .w = 0.5f, .f = {0, 128}});
        render(rig);
        assert_float_equal(varying_at(rig, 70, 35, 0), 70.5f, 1e-4f);
        assert_float_equal(varying_at(rig, 70, 35, 1), 35.5f, 1e-4f);
    }
}

static void depth_is_clipped_or_clamped(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    for (unsigned row = 0; row < 2; row++) {
        const float y = (float)row;
        rig->records[CULL_A] = row ? 0x00010980 : 0x00010580;
        DRAW(rig, STRIP, {.y_px = y, .depth = -0.5f}, {.y_px = y + 1, .depth = -0.5f},
             {.x_px = 8, .y_px = y, .depth = 1.5f}, {.x_px = 8, .y_px = y + 1, .depth = 1.5f});
    }
    rig->records[CULL_A] = 0x00010580;
    draw_rectangle(rig, 0, 2, 2, 3, (struct vertex){.depth = 0, .u = {1}});
    draw_rectangle(rig, 2, 2, 4, 3, (struct vertex){.depth = 1, .u = {2}});
    draw_rectangle(rig, 4, 2, 6, 3, (struct vertex){.depth = NAN, .u = {3}});
    render(rig);
    assert_picture(rig, "..0000...|00000000.|1122.....|");
}

static void clip_distances_cut(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    use_programs(rig, VS_EXTRA, FS_FLAT);
    rig->records[OUTPUT_SELECT] = 0x00010001;
    DRAW(rig, TRIANGLES, {.extra_f = -2}, {.x_px = 8, .extra_f = 6}, {.y_px = 8, .extra_f = -2});
    render(rig);
    assert_picture(rig, "..00000.|..0000..|");
}

static void faces_are_culled_by_their_winding(void **state)
{
    (void)state;
    static const struct {
        uint32_t cull_a;
        const char *picture;
    } cases[] = {{0x00010580, "1.2.|"}, {0x00010581, "..2.|"}, {0x00010582, "1...|"},
                 {0x00000581, "1...|"}, {0x00010583, "....|"}, {0x00030580, "....|"}};
    for (unsigned i = 0; i < 2 * QN_ARRAY_SIZE(cases); i++) {
        struct rig *rig = rig_start(1, NULL);
        const float depth = i % 2 ? 1.2f : 0; /* through the clipper, or not */
        rig->records[CULL_A] = cases[i / 2].cull_a;
        DRAW(rig, TRIANGLES, AT(0, 0, 1), {.y_px = 9, .depth = depth}, AT(1, 0, 1), /* the front */
             AT(2, 0, 2), AT(3, 0, 2), {.x_px = 2, .y_px = 9, .depth = depth, .u = {2}});
        render(rig);
        assert_picture(rig, cases[i / 2].picture);
    }
}

static void unfilled_triangles_are_lines_or_points(void **state)
{
    (void)state;
    for (uint32_t mode = 1; mode <= 2; mode++) {
        struct rig *rig = rig_start(1, NULL);
        use_programs(rig, VS_EXTRA, FS_FLAT);
        set_faces(rig, 0x07200f00 | mode << 18);
        rig->records[FRONT_B] = rig->records[BACK_B] |= mode << 18 | (4 + mode) << 28;
        rig->records[CONTROL_A] |= 1 << 26;
        DRAW(rig, TRIANGLES, {.x_px = 0.5f, .y_px = 0.5f, .extra_f = 1},
             {.x_px = 3.5f, .y_px = 0.5f, .extra_f = 1},
             {.x_px = 0.5f, .y_px = 3.5f, .u = {7}, .extra_f = 1});
        render(rig);
        assert_picture(rig, mode == 1 ? "7777|7.7.|77..|7...|" : "7..7|....|....|7...|");
    }
}

static void the_scissor_and_the_region_clip_cut(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    memcpy(words_of(rig, SCISSORS) + 4, (uint32_t[]){1 << 16 | 40, 1 << 16 | 2, 0, 0x3f800000}, 16);
    rig->records[ARRAY_INDICES] = 1;
    rig->records[REGION_X] = 0x80000000;
    draw_rectangle(rig, 0, 0, WIDTH, HEIGHT, (struct vertex){.u = {1}});
    rig->records[ARRAY_INDICES] = 2; /* empty */
    draw_rectangle(rig, 0, 0, WIDTH, HEIGHT, (struct vertex){.u = {2}});
    render(rig);
    assert_picture(rig, "...|.1111111111111111111111111111111..|...|");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(shared_edges_follow_the_top_left_rule),
        RIG_TEST(vertices_snap_to_a_256th),
        RIG_TEST(a_clipped_mesh_covers_each_pixel_once),
        RIG_TEST(lines_match_the_probes),
        RIG_TEST(wide_lines_grow_along_the_minor_axis),
        RIG_TEST(points_match_the_probes),
        RIG_TEST(built_in_inputs_have_their_planes),
        RIG_TEST(samples_lie_at_the_standard_positions),
        RIG_TEST(multisampled_lines_are_rectangles),
        RIG_TEST(varyings_have_perspective_with_and_without_clipping),
        RIG_TEST(linear_varyings_ignore_w),
        RIG_TEST(depth_is_clipped_or_clamped),
        RIG_TEST(clip_distances_cut),
        RIG_TEST(faces_are_culled_by_their_winding),
        RIG_TEST(unfilled_triangles_are_lines_or_points),
        RIG_TEST(the_scissor_and_the_region_clip_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
