/* What Vulkan asks of the graphics stages: terminate and demote, writes through addresses,
 * interlock and stencil export. */
#include "canvas.h"

#define PIXELS (CANVAS_PX * CANVAS_PX)

static nir_def *in_odd_column(nir_builder *b)
{
    return nir_test_mask(b, canvas_x(b), 1);
}

static nir_def *load_afresh(nir_builder *b, nir_def *address)
{
    return nir_build_load_global(b, 1, 32, address, .access = ACCESS_COHERENT, .align_mul = 4);
}

/* Never ends in the lanes that `stays`, since the table's last word is 0. */
static void spin(nir_builder *b, nir_def *stays)
{
    nir_push_loop(b);
    nir_def *word = load_afresh(b, canvas_word(b, nir_imm_int(b, TABLE_WORDS - 1)));
    nir_break_if(b, nir_ior(b, nir_inot(b, stays), nir_ine_imm(b, word, 0)));
    nir_pop_loop(b, NULL);
}

CANVAS_TEST(nothing_follows_a_terminate)
{
    nir_def *dies = in_odd_column(b);

    canvas_add(b, PIXELS, nir_imm_int(b, 1));
    canvas_output(b, FRAG_RESULT_DATA0, nir_imm_int(b, 99));
    nir_terminate_if(b, dies);
    spin(b, dies);

    /* A lane that went on would read unmapped memory, which fails the test. */
    nir_def *address =
        nir_bcsel(b, dies, nir_imm_int64(b, 0x7000000000), canvas_word(b, canvas_pixel(b)));

    canvas_store(b, canvas_pixel(b), nir_iadd_imm(b, load_afresh(b, address), 5));
    canvas_output(b, FRAG_RESULT_DATA0, nir_iadd_imm(b, nir_ballot(b, 1, 32, dies), 7));
    canvas_draw(c, WHOLE_CANVAS);

    assert_int_equal(c->table[PIXELS], PIXELS);
    for_each_pixel(x, y)
    {
        assert_int_equal(c->table[y * CANVAS_PX + x], x % 2 ? 0 : 5);
        assert_int_equal(c->colours[y][x], x % 2 ? 0 : 7);
    }
}

/* Column x terminates in round x of the inner loop, if it has that many. */
CANVAS_TEST(a_terminate_leaves_every_loop)
{
    nir_variable *round = nir_local_variable_create(b->impl, glsl_uint_type(), NULL);

    nir_store_var(b, round, nir_imm_int(b, 0), 1);
    nir_push_loop(b);
    nir_push_loop(b);
    nir_push_if(b, nir_ieq(b, nir_load_var(b, round), canvas_x(b)));
    nir_terminate(b);
    spin(b, nir_imm_true(b));
    nir_pop_if(b, NULL);
    nir_def *next = nir_iadd_imm(b, nir_load_var(b, round), 1);
    nir_store_var(b, round, next, 1);
    canvas_store(b, canvas_pixel(b), next);
    nir_break_if(b, nir_ieq_imm(b, nir_umod_imm(b, next, 3), 0));
    nir_pop_loop(b, NULL);
    nir_break_if(b, nir_ieq_imm(b, next, 6));
    nir_pop_loop(b, NULL);
    canvas_output(b, FRAG_RESULT_DATA0, next);
    canvas_draw(c, WHOLE_CANVAS);

    for_each_pixel(x, y)
    {
        assert_int_equal(c->table[y * CANVAS_PX + x], MIN2(x, 6));
        assert_int_equal(c->colours[y][x], x < 6 ? 0 : 6);
    }
}

/* The loop counts to 10 x, and the colour is the derivative of the count, and of being a helper. */
CANVAS_TEST(a_demoted_lane_runs_on_as_a_helper)
{
    nir_variable *count = nir_local_variable_create(b->impl, glsl_uint_type(), NULL);

    nir_store_var(b, count, nir_imm_int(b, 0), 1);
    nir_demote_if(b, in_odd_column(b));
    nir_push_loop(b);
    nir_break_if(b, nir_ieq(b, nir_load_var(b, count), nir_imul_imm(b, canvas_x(b), 10)));
    nir_store_var(b, count, nir_iadd_imm(b, nir_load_var(b, count), 1), 1);
    nir_pop_loop(b, NULL);
    canvas_store(b, canvas_pixel(b), nir_imm_int(b, 1));

    nir_def *helper = nir_imul_imm(b, nir_b2i32(b, nir_is_helper_invocation(b, 1)), 100);
    nir_def *sum = nir_u2f32(b, nir_iadd(b, nir_load_var(b, count), helper));

    canvas_output(b, FRAG_RESULT_DATA0, nir_f2u32(b, nir_ddx(b, sum)));
    canvas_draw(c, WHOLE_CANVAS);

    for_each_pixel(x, y)
    {
        assert_int_equal(c->table[y * CANVAS_PX + x], x % 2 ? 0 : 1);
        assert_int_equal(c->colours[y][x], x % 2 ? 0 : 110);
    }
}

/* The two triangles share the quads on the diagonal, where each has helpers. */
CANVAS_TEST(each_fragment_gets_a_ticket_of_its_own)
{
    canvas_store(b, canvas_add(b, PIXELS, nir_imm_int(b, 1)), nir_iadd_imm(b, canvas_pixel(b), 1));
    canvas_draw(c, WHOLE_CANVAS);

    uint64_t seen = 0;

    assert_int_equal(c->table[PIXELS], PIXELS);
    for (unsigned ticket = 0; ticket < PIXELS; ticket++)
        seen |= BITFIELD64_BIT(c->table[ticket] - 1);
    assert_true(seen == UINT64_MAX);
}

CANVAS_TEST(lanes_that_fail_early_tests_write_nothing)
{
    b->shader->info.fs.early_fragment_tests = true;
    canvas_add(b, 0, nir_imm_int(b, 1));
    c->state.depth_stencil = (struct qn_depth_stencil_state){
        .depth_test = true, .depth_write = true, .depth_function = QN_HW_COMPARE_LESS};

    /* The second instance fails against the first. */
    struct qn_draw twice = WHOLE_CANVAS;

    twice.instances = 2;
    canvas_draw(c, twice);
    assert_int_equal(c->table[0], PIXELS);
}

CANVAS_TEST(a_vertex_shader_writes_memory_even_if_nothing_is_rasterised)
{
    nir_builder *v = &c->vertex;
    nir_def *id = nir_load_vertex_id(v), *instance = nir_load_instance_id(v);

    canvas_store(v, nir_iadd(v, nir_imul_imm(v, instance, 100), id), nir_iadd_imm(v, id, 1));
    canvas_store(v, nir_iadd_imm(v, canvas_add(v, 1000, nir_imm_int(v, 1)), 2000), instance);
    for (unsigned discards = 0; discards < 2; discards++) {
        memset(c->table, 0, TABLE_WORDS * sizeof(uint32_t));
        c->state.raster.discard = discards;
        canvas_draw(c, (struct qn_draw){QN_HW_PRIMITIVE_TRIANGLES, .count = 45, .instances = 2,
                                        .first_vertex = 5});

        uint32_t of_second_instance = 0;

        for (uint32_t i = 0; i < 200; i++) {
            assert_int_equal(c->table[i], i % 100 >= 5 && i % 100 < 50 ? i % 100 + 1 : 0);
            of_second_instance += c->table[2000 + i];
        }
        assert_int_equal(c->table[1000], 90);
        assert_int_equal(of_second_instance, 45);
    }
}

/* Each fragment appends a digit to its pixel's word, with no atomic and no colour. */
static void append_under_interlock(nir_builder *b, nir_def *index)
{
    nir_begin_invocation_interlock(b);
    nir_def *old = load_afresh(b, canvas_word(b, index));
    canvas_store(b, index, nir_iadd(b, nir_imul_imm(b, old, 10), canvas_provoking_vertex(b)));
    nir_end_invocation_interlock(b);
}

CANVAS_TEST(an_interlock_orders_the_fragments_of_a_sample)
{
    b->shader->info.fs.sample_interlock_ordered = true;
    append_under_interlock(b, canvas_pixel(b));

    struct qn_draw thrice = WHOLE_CANVAS;

    thrice.instances = 3;
    canvas_draw(c, thrice);
    for_each_pixel(x, y)
        assert_int_equal(c->table[y * CANVAS_PX + x], x + y < CANVAS_PX - 1 ? 222 : 333);
}

/* Both triangles cover samples of the pixel at the origin, but not the same ones. */
CANVAS_TEST(a_pixel_interlock_orders_fragments_that_share_no_sample)
{
    b->shader->info.fs.pixel_interlock_ordered = true;
    append_under_interlock(b, canvas_pixel(b));
    memcpy(c->positions, (float[][2]){{0, 0}, {1, 0}, {0, 1}, {1, 1}}, 4 * sizeof(c->positions[0]));
    c->samples = 4;
    canvas_draw(c, WHOLE_CANVAS);
    assert_int_equal(c->table[0], 23);
}

CANVAS_TEST(a_shader_supplies_the_stencil_reference)
{
    const struct qn_hw_stencil replace = {.write_mask = UINT8_MAX,
                                          .read_mask = UINT8_MAX,
                                          .depth_pass = QN_HW_STENCIL_OP_REPLACE,
                                          .function = QN_HW_COMPARE_ALWAYS};

    c->state.depth_stencil = (struct qn_depth_stencil_state){
        .stencil_test = true, .stencil = {replace, replace}, .stencil_reference = {200, 200}};
    canvas_output(b, FRAG_RESULT_STENCIL, nir_iadd_imm(b, canvas_pixel(b), 0x12301));
    canvas_draw(c, WHOLE_CANVAS);
    for_each_pixel(x, y) assert_int_equal(c->stencils[y][x], y * CANVAS_PX + x + 1);

    /* With a depth, which fails from column 6 on, and a discard. */
    c->state.depth_stencil.depth_test = true;
    c->state.depth_stencil.depth_function = QN_HW_COMPARE_LESS;
    c->depth = 0.55f;
    canvas_output(b, FRAG_RESULT_DEPTH, nir_fmul_imm(b, nir_u2f32(b, canvas_x(b)), 0.1));
    nir_demote_if(b, in_odd_column(b));
    canvas_draw(c, WHOLE_CANVAS);
    for_each_pixel(x, y)
        assert_int_equal(c->stencils[y][x], x % 2 || x >= 6 ? 0 : y * CANVAS_PX + x + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_follows_a_terminate),
        cmocka_unit_test(a_terminate_leaves_every_loop),
        cmocka_unit_test(a_demoted_lane_runs_on_as_a_helper),
        cmocka_unit_test(each_fragment_gets_a_ticket_of_its_own),
        cmocka_unit_test(lanes_that_fail_early_tests_write_nothing),
        cmocka_unit_test(a_vertex_shader_writes_memory_even_if_nothing_is_rasterised),
        cmocka_unit_test(an_interlock_orders_the_fragments_of_a_sample),
        cmocka_unit_test(a_pixel_interlock_orders_fragments_that_share_no_sample),
        cmocka_unit_test(a_shader_supplies_the_stencil_reference),
    };

    return cmocka_run_group_tests(tests, canvas_set_up, canvas_tear_down);
}
