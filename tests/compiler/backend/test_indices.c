/* The runtime's rewriting of indirect draws, which OpenGL's tests reach only in part. */
#include "canvas.h"

#define INDICES_AT 1024

/* A fan round the middle, whose triangles take the top, right, bottom and left side. */
static void make_fan(struct canvas *c, nir_builder *b)
{
    static const float fan[][2] = {{4, 4}, {0, 0}, {8, 0}, {8, 8}, {0, 8}, {0, 0}};

    memcpy(c->positions + 10, fan, sizeof(fan));
    canvas_output(b, FRAG_RESULT_DATA0, canvas_provoking_vertex(b));
}

static void expect_sides(const struct canvas *c, uint32_t top, uint32_t right, uint32_t bottom,
                         uint32_t left)
{
    assert_int_equal(c->colours[0][4], top);
    assert_int_equal(c->colours[4][7], right);
    assert_int_equal(c->colours[7][4], bottom);
    assert_int_equal(c->colours[4][0], left);
}

static struct qn_draw indirect(struct canvas *c, enum qn_hw_primitive primitive, unsigned number,
                               const uint32_t arguments[5])
{
    memcpy(c->table + 5 * number, arguments, 5 * sizeof(uint32_t));
    return (struct qn_draw){primitive,
                            .indirect_address = c->table_address + 5 * number * sizeof(uint32_t)};
}

static struct qn_draw with_bytes(struct canvas *c, struct qn_draw draw, const char *indices)
{
    memcpy(c->table + INDICES_AT, indices, strlen(indices));
    draw.index_size_B = 1;
    draw.index_address = c->table_address + INDICES_AT * sizeof(uint32_t);
    draw.index_limit_B = strlen(indices);
    return draw;
}

CANVAS_TEST(a_fan_has_either_provoking_vertex)
{
    const struct qn_draw draw = {QN_HW_PRIMITIVE_TRIANGLE_FAN, .count = 6, .instances = 1,
                                 .first_vertex = 10};

    make_fan(c, b);
    canvas_draw(c, draw);
    expect_sides(c, 12, 13, 14, 15);
    c->state.raster.first_vertex_provokes = true;
    canvas_draw(c, draw);
    expect_sides(c, 11, 12, 13, 14);
}

/* The last index is past the range, so it is 0: a vertex at the hub, which draws nothing. */
CANVAS_TEST(a_fan_restarts_and_stays_in_its_range)
{
    struct qn_draw draw = with_bytes(c,
                                     (struct qn_draw){QN_HW_PRIMITIVE_TRIANGLE_FAN, .count = 8,
                                                      .instances = 1, .first_vertex = 9},
                                     "\1\2\3\377\1\4\5\6");

    draw.index_limit_B--;
    draw.restart = true;
    draw.restart_index = UINT8_MAX;
    make_fan(c, b);
    c->positions[9][0] = c->positions[9][1] = 4;
    canvas_draw(c, draw);
    expect_sides(c, 12, 0, 14, 0);
}

/* Each draw ends with an index past its range, and so with the hub. Between them they take most of
 * the room, so the second run would find none if the first one's count were left. */
CANVAS_TEST(many_draws_share_a_dispatch_and_may_run_again)
{
    struct qn_draw draws[100];

    make_fan(c, b);
    c->state.raster.first_vertex_provokes = true;
    for (unsigned i = 0; i < ARRAY_SIZE(draws); i++) {
        draws[i] = with_bytes(
            c, indirect(c, QN_HW_PRIMITIVE_TRIANGLES, i, (uint32_t[]){600, 1, i % 3, 10, 0}),
            "\1\2\3\4");
        draws[i].index_limit_B = i % 3 + 2;
    }
    canvas_draw_all(c, draws, ARRAY_SIZE(draws), 3);
    expect_sides(c, 11, 12, 13, 0);
    assert_int_equal(c->commands, 2);
}

/* The first draw has only zeros, and takes all the room. Index 0 is the hub. */
static void draw_without_room(struct canvas *c, enum qn_hw_primitive primitive, const char *indices)
{
    struct qn_draw draws[] = {
        with_bytes(c, indirect(c, QN_HW_PRIMITIVE_TRIANGLES, 0, (uint32_t[]){1 << 16, 1, 0, 10, 0}),
                   ""),
        with_bytes(c, indirect(c, primitive, 1, (uint32_t[]){strlen(indices) + 1, 1, 0, 10, 0}),
                   indices),
    };

    draws[1].restart = true;
    draws[1].restart_index = UINT8_MAX;
    canvas_draw_all(c, draws, ARRAY_SIZE(draws), 1);
}

CANVAS_TEST(a_draw_that_finds_no_room_loses_no_triangle)
{
    make_fan(c, b);
    c->state.raster.first_vertex_provokes = true;
    draw_without_room(c, QN_HW_PRIMITIVE_TRIANGLES, "\1\1\1\3\377\1\2");
    expect_sides(c, 11, 0, 0, 0);
    draw_without_room(c, QN_HW_PRIMITIVE_TRIANGLE_STRIP, "\1\377\2\2\2\3\4");
    expect_sides(c, 0, 12, 13, 0);
}

CANVAS_TEST(a_draw_that_is_known_to_be_inside_needs_no_kernel)
{
    struct qn_draw draws[] = {
        {QN_HW_PRIMITIVE_TRIANGLE_FAN, .count = 3, .instances = 1, .first_vertex = 10},
        with_bytes(c, (struct qn_draw){QN_HW_PRIMITIVE_TRIANGLES, 3, 1, .first_vertex = 9},
                   "\1\3\4\1\4\5"),
        with_bytes(c, indirect(c, QN_HW_PRIMITIVE_TRIANGLES, 0, (uint32_t[]){3, 1, 3, 9, 0}),
                   "\1\3\4\1\4\5"),
    };

    draws[2].indices_are_inside = true;
    make_fan(c, b);
    canvas_draw_all(c, draws, ARRAY_SIZE(draws), 1);
    expect_sides(c, 12, 13, 14, 0);
    assert_int_equal(c->commands, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fan_has_either_provoking_vertex),
        cmocka_unit_test(a_fan_restarts_and_stays_in_its_range),
        cmocka_unit_test(many_draws_share_a_dispatch_and_may_run_again),
        cmocka_unit_test(a_draw_that_finds_no_room_loses_no_triangle),
        cmocka_unit_test(a_draw_that_is_known_to_be_inside_needs_no_kernel),
    };

    return cmocka_run_group_tests(tests, canvas_set_up, canvas_tear_down);
}
