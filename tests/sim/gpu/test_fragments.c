/* The tests that a fragment must pass, the order of shading, and the tile's way to memory. */
#include "rig.h"

#include <stdlib.h>
#include <string.h>

#define DEPTH_FUNCTION(function) ((uint32_t)(function) << 24 | 0x0f00) /* with writes */
#define LESS 1
#define ALWAYS 7
#define TEST_AND_KEEP 0x111 /* coverage control words */
#define KILL 0x110

static void cover(struct rig *rig, float depth, uint32_t value)
{
    draw_rectangle(rig, 0, 0, WIDTH, HEIGHT, (struct vertex){.depth = depth, .u = {value}});
}

static void pixel(struct rig *rig, unsigned x, unsigned y, struct vertex like)
{
    draw_rectangle(rig, (float)x, (float)y, (float)x + 1, (float)y + 1, like);
}

static void count_samples(struct rig *rig, uint32_t mode, uint32_t index)
{
    rig->records[CONTROL_A] = (rig->records[CONTROL_A] & ~0xc000u) | mode << 14;
    rig->records[CONTROL_B] = (rig->records[CONTROL_B] & ~0xc000u) | mode << 14;
    rig->records[OCCLUSION_INDEX] = index << 17;
}

/* Each column is a function; the rows are nearer than, equal to and farther than the stored one. */
static const char comparison_table[] = ".1.1.1.1|..11..11|....1111|";

static void depth_functions_compare(void **state)
{
    (void)state;
    for (unsigned unorm16 = 0; unorm16 < 2; unorm16++) {
        struct rig *rig = rig_start(1, NULL);
        use_depth(rig, unorm16, 0.2f);
        for (unsigned i = 0; i < 24; i++) {
            set_faces(rig, DEPTH_FUNCTION(i % 8));
            pixel(rig, i % 8, i / 8,
                  (struct vertex){.depth = (float[]){0, 0.2f, 1}[i / 8], .u = {1}});
        }
        set_faces(rig, DEPTH_FUNCTION(ALWAYS) | 1 << 21);
        pixel(rig, 9, 0, (struct vertex){.depth = 1});
        render(rig);
        assert_picture(rig, comparison_table);
        assert_true(unorm16 ? depth16_at(rig, 7, 2) == 65535 : depth_at(rig, 7, 2) == 1);
        assert_true(unorm16 ? depth16_at(rig, 9, 0) == 13107 : depth_at(rig, 9, 0) == 0.2f);
        assert_true(unorm16 ? depth16_at(rig, 143, 135) == 13107 : depth_at(rig, 143, 135) == 0.2f);
    }
}

static void stencil_functions_compare_under_the_mask(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    use_stencil(rig, 0xa5);
    for (uint32_t i = 0; i < 24; i++) {
        set_faces(rig, 0x07200f34 + i / 8);
        rig->records[FRONT_STENCIL] = rig->records[BACK_STENCIL] = i % 8 << 25 | 0x0fff;
        pixel(rig, i % 8, i / 8, (struct vertex){.u = {1}});
    }
    render(rig);
    assert_picture(rig, comparison_table);
}

static void stencil_operations_follow_each_outcome(void **state)
{
    (void)state;
    static const uint8_t results[][8] = {{0, 0, 9, 1, 0, 255, 1, 255},
                                         {255, 0, 9, 255, 254, 0, 0, 254}};
    for (unsigned full = 0; full < 2; full++) {
        struct rig *rig = rig_start(1, NULL);
        use_depth(rig, false, 1);
        use_stencil(rig, full ? 255 : 0);
        for (uint32_t i = 0; i < 32; i++) { /* rows: pass, depth fail, stencil fail, masked write */
            const uint32_t op = i % 8, row = i / 8;
            set_faces(rig, DEPTH_FUNCTION(row == 1 ? 0 : ALWAYS) | 9);
            rig->records[BACK_STENCIL] = (row == 2 ? 0 : ALWAYS << 25) | op << (16 + row % 3 * 3) |
                                         (row == 3 ? 0xff0f : 0xffff);
            pixel(rig, op, row, (struct vertex){0});
        }
        render(rig);
        for (unsigned i = 0; i < 32; i++) {
            const uint8_t result = results[full][i % 8];
            assert_int_equal(stencil_at(rig, i % 8, i / 8),
                             i < 24 ? result : (result & 0x0f) | (full ? 0xf0 : 0));
        }
    }
}

static void depth_bias_has_a_constant_a_slope_and_a_clamp(void **state)
{
    (void)state;
    for (unsigned unorm16 = 0; unorm16 < 2; unorm16++) {
        struct rig *rig = rig_start(1, NULL);
        const float biases[] = {unorm16 ? 0x1p-15f : 3, 0, 0, 0, 2, 0, 0, -2, -0x1p-7f};
        memcpy(words_of(rig, BIASES), biases, sizeof(biases));
        use_depth(rig, unorm16, 1);
        set_faces(rig, DEPTH_FUNCTION(ALWAYS));
        rig->records[CONTROL_A] |= 1 << 17;
        pixel(rig, 0, 0, (struct vertex){.depth = 0.25f});
        for (uint32_t i = 1; i < 3; i++) {
            rig->records[ARRAY_INDICES] = i << 16;
            DRAW(rig, TRIANGLES, {.y_px = 8 * (float)i}, {.y_px = 8 * (float)i + 8},
                 {.x_px = 64, .y_px = 8 * (float)i, .depth = 1});
        }
        render(rig);
        if (unorm16) {
            assert_int_equal(depth16_at(rig, 0, 0), 16384 + 2);
        } else {
            assert_int_equal(qn_float_bits(depth_at(rig, 0, 0)), qn_float_bits(0.25f) + 3);
            assert_true(depth_at(rig, 10, 8) == 12.5f / 64 && depth_at(rig, 10, 16) == 10.0f / 64);
        }
    }
}

static void depth_is_loaded_and_kept_within_the_scissor_range(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    use_depth(rig, false, 1);
    set_faces(rig, DEPTH_FUNCTION(LESS));
    words_of(rig, SCISSORS)[2] = qn_float_bits(0.5f);
    pixel(rig, 0, 0, (struct vertex){.depth = 0.25f, .u = {1}});
    render(rig);
    assert_true(depth_at(rig, 0, 0) == 0.5f);

    rig->job.zls_ctrl |= 1 << 15;
    cover(rig, 0.75f, 2);
    render(rig);
    assert_picture(rig, ".2|22|");
}

static void queries_count_passing_samples(void **state)
{
    (void)state;
    for (unsigned samples = 1; samples <= 4; samples *= 2) {
        struct rig *rig = rig_start(samples, NULL);
        use_depth(rig, false, 1);
        set_faces(rig, DEPTH_FUNCTION(LESS));
        count_samples(rig, 2, 1);
        draw_rectangle(rig, 20, 20, 70, 50, (struct vertex){.depth = 0.25f});
        count_samples(rig, 2, 2);
        cover(rig, 0.5f, 1);
        count_samples(rig, 3, 3);
        cover(rig, 0.75f, 1);
        count_samples(rig, 3, 4);
        cover(rig, 0.1f, 1);
        count_samples(rig, 2, 1);
        pixel(rig, 0, 0, (struct vertex){0});
        render(rig);
        const uint64_t expected[] = {0, 1501ul * samples, (WIDTH * HEIGHT - 1500ul) * samples, 0,
                                     1};
        assert_memory_equal(counters(rig), expected, sizeof(expected));
    }
}

static void opaque_passes_shade_each_pixel_once(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    use_programs(rig, VS, FS_TALLY);
    for (unsigned i = 0; i < 9; i++)
        draw_rectangle(rig, (float)i, 0, WIDTH, HEIGHT, (struct vertex){.u = {i}});
    render(rig);
    assert_picture(rig, "01234567888|");
    assert_int_equal(counters(rig)[TALLY], WIDTH * HEIGHT);
}

/* Rectangles of all three pass types, against a plain loop over pixels. */
static void fragments_take_effect_in_order(void **state)
{
    (void)state;
    enum {
        SIDE = 40
    };
    static const enum program programs[] = {FS_FLAT, FS_ADD, FS_ADD, FS_COVERAGE};
    struct {
        float depth;
        uint32_t count, history;
    } expected[SIDE * SIDE];
    for (unsigned i = 0; i < SIDE * SIDE; i++)
        expected[i].depth = 1, expected[i].count = expected[i].history = CLEAR;

    struct rig *rig = rig_start(1, NULL);
    use_depth(rig, false, 1);
    set_faces(rig, DEPTH_FUNCTION(LESS));
    for (uint32_t seed = 2, batch = 0; batch < 40; batch++) {
        const enum program program = programs[(unsigned)random_between(&seed, 0, 4)];
        struct vertex vertices[20 * 6];
        for (unsigned n = 0; n < 20; n++) {
            const unsigned x = (unsigned)random_between(&seed, 0, SIDE / 2.0f);
            const unsigned y = (unsigned)random_between(&seed, 0, SIDE / 2.0f);
            const unsigned size = (unsigned)random_between(&seed, 1, n % 4 ? 5 : SIDE / 2.0f);
            const float depth = random_between(&seed, 0.8f, 1) - (float)batch / 50;
            const bool killed = program == FS_COVERAGE && n % 3 == 0;
            for (unsigned i = 0; i < 6; i++) {
                const unsigned corner = i < 3 ? i : i - 2;
                vertices[n * 6 + i] = (struct vertex){
                    (float)(x + (corner & 1) * size), (float)(y + (corner >> 1) * size), depth, 1,
                    .u = {0, seed, 0, killed ? KILL : TEST_AND_KEEP}};
            }
            for (unsigned i = 0; i < size * size && !killed; i++) {
                typeof(expected[0]) *at = &expected[(y + i / size) * SIDE + x + i % size];
                if (depth < at->depth)
                    *at = program == FS_ADD
                              ? (typeof(*at)){depth, at->count + 1, 2 * at->history + seed}
                              : (typeof(*at)){depth, 0, seed};
            }
        }
        use_programs(rig, VS, program);
        draw(rig, TRIANGLES, vertices, QN_ARRAY_SIZE(vertices));
    }
    render(rig);
    for (unsigned i = 0; i < SIDE * SIDE; i++) {
        assert_memory_equal(colour_at(rig, i % SIDE, i / SIDE, 0), &expected[i].count, 8);
        assert_true(depth_at(rig, i % SIDE, i / SIDE) == expected[i].depth);
    }
}

static void a_shader_supplies_depth_and_killed_samples_are_not_counted(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    use_depth(rig, false, 0.5f);
    set_faces(rig, DEPTH_FUNCTION(LESS));
    count_samples(rig, 2, 0);
    use_programs(rig, VS, FS_DEPTH);
    pixel(rig, 0, 0, (struct vertex){.depth = 1, .u = {1, 0, qn_float_bits(0.25f), TEST_AND_KEEP}});
    pixel(rig, 1, 0, (struct vertex){.u = {2, 0, qn_float_bits(0.75f), TEST_AND_KEEP}});
    pixel(rig, 2, 0, (struct vertex){.u = {3, 0, qn_float_bits(-4), TEST_AND_KEEP}});
    use_programs(rig, VS, FS_COVERAGE);
    pixel(rig, 3, 0, (struct vertex){.u = {4, 0, 0, KILL}});
    render(rig);
    assert_picture(rig, "1.3.|");
    assert_true(depth_at(rig, 0, 0) == 0.25f && depth_at(rig, 2, 0) == 0 &&
                depth_at(rig, 3, 0) == 0.5f);
    assert_int_equal(counters(rig)[0], 2);
}

static void untouched_tiles_are_skipped_and_unwritten_ones_show_poison(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    rig->job.process_empty_tiles = false;
    rig->job.bg = rig->job.partial_bg = 0;
    pixel(rig, 0, 0, (struct vertex){.u = {1}});
    render(rig);
    assert_int_equal(colour_at(rig, 0, 0, 0)[0], 1);
    assert_int_equal(colour_at(rig, 31, 31, 0)[0], 0xdeadbeef);
    assert_int_equal(colour_at(rig, 32, 0, 0)[0], 0);
}

/* Triangles of all sizes, some of them clipped, with every test on. */
static void draw_scene(struct rig *rig)
{
    static const enum program programs[] = {FS_SMOOTH, FS_ADD, FS_COVERAGE, FS_FLAT};
    use_depth(rig, false, 1);
    use_stencil(rig, 0);
    set_faces(rig, DEPTH_FUNCTION(LESS));
    rig->records[FRONT_STENCIL] = 0x0e3effff;
    count_samples(rig, 2, 0);
    for (uint32_t seed = 3, batch = 0; batch < 8; batch++) {
        struct vertex v[900], centre = {0};
        for (unsigned i = 0; i < QN_ARRAY_SIZE(v); i++) {
            const float size = i / 3 % 50 ? 6 : 90;
            if (i % 3 == 0)
                centre = (struct vertex){.x_px = random_between(&seed, 0, WIDTH),
                                         .y_px = random_between(&seed, 0, HEIGHT)};
            v[i] =
                (struct vertex){centre.x_px + random_between(&seed, -size, size),
                                centre.y_px + random_between(&seed, -size, size),
                                random_between(&seed, -0.05f, 1.05f), random_between(&seed, 1, 4),
                                .f = {random_between(&seed, 0, 1), centre.x_px}};
            v[i].u[3] = rig->job.samples == 1 ? TEST_AND_KEEP : 0xff5;
        }
        use_programs(rig, VS, programs[batch % 4]);
        draw(rig, TRIANGLES, v, QN_ARRAY_SIZE(v));
    }
}

static uint64_t digest(const struct rig *rig)
{
    uint64_t hash = 0;
    for (enum region region = COUNTERS; region <= STENCIL; region++) {
        const struct qn_mapping *mapping = &rig->regions[region];
        for (size_t i = 0; i < (mapping->end - mapping->start) / 8; i++)
            hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15u + ((const uint64_t *)mapping->host)[i];
    }
    return hash;
}

static uint64_t scene_digest(unsigned samples, struct qn_gpu_options options)
{
    struct rig *rig = rig_start(samples, &options);
    draw_scene(rig);
    render(rig);
    assert_true(counters(rig)[0] > (uint64_t)WIDTH * HEIGHT);
    assert_true(!options.force_partial_renders || rig->counts.partial_renders > 8);
    return digest(rig);
}

static void the_picture_does_not_depend_on_threads_or_vector_unit(void **state)
{
    (void)state;
    for (unsigned samples = 1; samples <= 4; samples += 3) {
        const uint64_t expected = scene_digest(samples, (struct qn_gpu_options){.threads = 1});
        for (unsigned unit = 0; unit < 3; unit++) {
            const struct qn_gpu_options options = {
                .threads = 2 + unit, .limit_vector_unit = true, .vector_unit = unit};
            assert_int_equal(scene_digest(samples, options), expected);
        }
    }
}

static uint64_t grow_to_limit(void *limit_B, uint64_t needed_B)
{
    return QN_MIN(needed_B, *(const uint64_t *)limit_B);
}

static void a_full_vertex_buffer_grows_or_renders_partially(void **state)
{
    (void)state;
    const uint64_t expected = scene_digest(1, (struct qn_gpu_options){0});
    assert_int_equal(scene_digest(1, (struct qn_gpu_options){.force_partial_renders = true}),
                     expected);

    for (uint64_t limit_B = 100000; limit_B <= 1000000; limit_B *= 10) {
        struct rig *rig = rig_start(1, NULL);
        rig->job.vertex_buffer = (struct qn_gpu_vertex_buffer){50000, grow_to_limit, &limit_B};
        draw_scene(rig);
        render(rig);
        assert_int_equal(digest(rig), expected);
        assert_in_range(rig->counts.vertex_buffer_peak_B, 50001, limit_B);
        assert_true(limit_B > 100000 || rig->counts.partial_renders > 0);
    }
}

/* As on silicon. */
static void a_partial_background_that_clears_loses_the_earlier_part(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    rig->job.vertex_buffer.capacity_B = 1;
    pixel(rig, 0, 0, (struct vertex){.u = {1}});
    pixel(rig, 1, 0, (struct vertex){.u = {2}});
    render(rig);
    assert_picture(rig, "12.|");
    rig->job.partial_bg = rig->job.bg;
    render(rig);
    assert_picture(rig, ".2.|");
    assert_int_equal(rig->counts.partial_renders, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(depth_functions_compare),
        RIG_TEST(stencil_functions_compare_under_the_mask),
        RIG_TEST(stencil_operations_follow_each_outcome),
        RIG_TEST(depth_bias_has_a_constant_a_slope_and_a_clamp),
        RIG_TEST(depth_is_loaded_and_kept_within_the_scissor_range),
        RIG_TEST(queries_count_passing_samples),
        RIG_TEST(opaque_passes_shade_each_pixel_once),
        RIG_TEST(fragments_take_effect_in_order),
        RIG_TEST(a_shader_supplies_depth_and_killed_samples_are_not_counted),
        RIG_TEST(untouched_tiles_are_skipped_and_unwritten_ones_show_poison),
        RIG_TEST(the_picture_does_not_depend_on_threads_or_vector_unit),
        RIG_TEST(a_full_vertex_buffer_grows_or_renders_partially),
        RIG_TEST(a_partial_background_that_clears_loses_the_earlier_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
