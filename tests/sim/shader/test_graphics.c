/* Vertex, fragment and tile programs. The instructions under test are typed as published bytes. */
#include <stdio.h>
#include <string.h>

#include "machine.h"

#define UNTOUCHED 0xdddddddd
#define F(value) qn_float_bits(value)

#define BEGIN ".bytes 87 02 54 00 06 00  87 02 54 0c 08 00\n mov r1, #1\n"
#define STORE_R0 ".bytes e7 06 54 00 00 00 02 4e 08 00 00 08\n"
#define END "wait wait=1,2,3,6\n .bytes 07 02 54 0c 02 00  0e 00 00 00"
#define COV "wait wait=1\n .bytes 57 14 54 00 00 01\n"
#define TESTS(instruction) ".bytes 87 02 54 01 00 00\n" instruction ".bytes 07 02 54 01 00 00\n"

/* A tile, a group of all the quads at (8, 4), and what the hooks were last asked. */
static struct scene {
    struct qn_tile_plane planes[16];
    struct qn_shader_tile tile;
    struct qn_coefficient coefficients[2][6];
    struct qn_fragment_group group;
    struct qn_sample_test test;
    uint32_t depth, failing;
    struct qn_tile_export exported;
    struct qn_image_write written;
} scene;

static bool test_samples(void *context, struct qn_fragment_group *group,
                         const struct qn_sample_test *test)
{
    (void)context;
    scene.test = *test;
    scene.depth = test->depth ? test->depth->u[0] : 0;
    group->writable[0] &= ~scene.failing;
    return true;
}

#define RECORDING_HOOK(name, type, member)                                                         \
    static bool name(void *context, const struct qn_sim_launch *launch,                            \
                     const struct type *request)                                                   \
    {                                                                                              \
        (void)context, (void)launch;                                                               \
        scene.member = *request;                                                                   \
        return true;                                                                               \
    }
RECORDING_HOOK(export_tile, qn_tile_export, exported)
RECORDING_HOOK(write_image, qn_image_write, written)

/* Channel c is the sum of the state, c and the first two parameters. */
static uint32_t add_parameters(const void *state, const union qn_lanes *parameters,
                               union qn_lanes results[4], uint32_t active)
{
    QN_FOR_EACH_LANE(lane, active)
    {
        for (unsigned c = 0; c < 4; c++)
            results[c].u[lane] =
                *(const uint32_t *)state + c + parameters[0].u[lane] + parameters[1].u[lane];
    }
    return 0;
}

static const uint32_t texture_states[] = {1000, 2000, [300] = 301000};

static bool bind_texture(void *context, const struct qn_sim_launch *launch,
                         const struct qn_texture_site *site, struct qn_texture_binding *binding)
{
    (void)context, (void)launch;
    *binding = (struct qn_texture_binding){add_parameters, &texture_states[site->texture]};
    return true;
}

static void set_scene(struct machine *machine)
{
    static const struct qn_shader_hooks hooks = {NULL, test_samples, export_tile, write_image,
                                                 bind_texture};
    qn_shader_thread_set_hooks(machine->thread, &hooks);
    scene = (struct scene){
        .tile = {scene.planes, 64, 96, 2, 3, 5, {0.375f, 0.875f}, {0.125f, 0.375f}},
        .group = {.covered = {~0u, ~0u, ~0u, ~0u},
                  .writable = {~0u, ~0u, ~0u, ~0u},
                  .quad_count = 8,
                  .one_primitive = true,
                  .consecutive = true},
    };
    memset(scene.planes, UNTOUCHED & 0xff, sizeof(scene.planes));
    for (unsigned i = 0; i < QN_GROUP_QUADS; i++) {
        scene.group.quads[i] = 24 + i;
        scene.group.coefficients[i] = scene.coefficients[0];
    }
}

static void shade(struct machine *machine, const char *assembly, const char *rule)
{
    static const struct qn_texture_binding binding = {add_parameters, texture_states};
    if (machine_launch(machine, QN_SHADER_FRAGMENT, assembly)) {
        machine->launch.textures = &binding;
        qn_shader_run_fragments(machine->thread, &machine->launch, &scene.tile, &scene.group, 1);
    }
    machine_expect_rule(machine, rule);
}

static uint32_t *pixel(unsigned plane, unsigned x, unsigned y)
{
    unsigned quad = 0;
    for (unsigned bit = 0; bit < 4; bit++)
        quad |= (x >> (bit + 1) & 1) << 2 * bit | (y >> (bit + 1) & 1) << (2 * bit + 1);
    return &scene.planes[plane].quads[quad][y % 2 * 2 + x % 2];
}

static void test_vertex_outputs(void **state)
{
    struct machine *machine = *state;
    union qn_lanes outputs[10];
    struct qn_vertex_group group = {.outputs = outputs, .launched = 7};
    char text[512] = ".bytes 8c d8 90 06 ; instance\n getsr r3 sr=vertex_id\n wait wait=1\n"
                     ".bytes 5b 07 3f 07 42 08 00 00 00 00 ; p5 = r3\n"
                     "bitop p12, r40, r40 tt=or\n wait wait=1\n";
    for (unsigned i = 0; i < 9; i++)
        snprintf(text + strlen(text), 32, "vary p5 out=%u\n", i);
    snprintf(text + strlen(text), 64, ".bytes 57 06 54 18 20 41 00 00\n stop");
    group.vertex_id.u[2] = 41;
    group.instance_id.u[2] = 6;
    machine_launch(machine, QN_SHADER_VERTEX, text);
    machine_expect_rule(machine, NULL);
    assert_int_equal(machine->launch.info->output_count, 10);
    assert_true(qn_shader_run_vertices(machine->thread, &machine->launch, &group, 1));
    assert_int_equal(outputs[0].u[2], 41);
    assert_int_equal(outputs[9].u[2], 6);
}

#define INTERPOLATE BEGIN ".bytes 2f 05 54 14 03 06 00 02 10 00 ; r10 = coefficient 3\n"

static void test_a_block_is_interpolated_at_pixel_centres(void **state)
{
    set_scene(*state);
    scene.coefficients[0][3] = (struct qn_coefficient){2, 100, 1, 0};
    scene.group.writable[0] = ~2u;
    shade(*state, INTERPOLATE "mov r0, r10\n" STORE_R0 END, NULL);
    for (unsigned y = 0; y < 32; y++) {
        for (unsigned x = 0; x < 32; x++) {
            bool drawn = x / 8 == 1 && y / 4 == 1 && !(x == 9 && y == 4);
            assert_int_equal(*pixel(0, x, y), drawn ? F((float)(2 * x + 100 * y + 52)) : UNTOUCHED);
        }
    }
}

static void test_scattered_quads_have_their_own_primitives_and_land_in_order(void **state)
{
    set_scene(*state);
    scene.coefficients[0][3] = (struct qn_coefficient){1, 0, 0, 0};
    scene.coefficients[1][3] = (struct qn_coefficient){0, 0, 7, 0};
    scene.coefficients[1][2].constant = ~0u;
    scene.group.one_primitive = scene.group.consecutive = false;
    scene.group.quads[0] = scene.group.quads[5] = 255;
    scene.group.coefficients[5] = scene.coefficients[1];
    scene.group.writable[0] = 0x0010000f;
    shade(*state,
          INTERPOLATE "mov r6, #0x40000000\n .bytes f9 15 2f 8d 00 02 00 00 ; project\n"
                      "mov r0, r15\n" STORE_R0 END,
          NULL);
    assert_int_equal(*pixel(0, 30, 30), F(7));
    assert_int_equal(*pixel(0, 31, 31), F(63));
    assert_int_equal(*pixel(0, 10, 4), UNTOUCHED);
}

static void test_inputs(void **state)
{
    const struct {
        const char *instructions;
        uint32_t at_9_5;
    } cases[] = {
        {"iter r23 cf=3\n .bytes 37 07 54 12 03 5c 92 40 00 00\n mov r0, r9", F(100)},
        {"iter r2 cf=3\n .bytes 37 05 54 08 03 08 90 40 00 00\n mov r0, r4", F(2)},
        {".bytes 1f 03 54 94 02 02\n wait wait=3\n mov r0, r22", 0xffc12345},
        {"iadd r70, r1, #0\n .bytes af 04 54 08 03 18 0b 03\n iter r0, r4 cf=3", F(558.25f)},
        {"getsr r2 sr=coverage\n ipos r4, r2.rel wait=1\n iter r0, r4 cf=3", F(558.25f)},
        {"getsr r0 sr=coverage", 0x22},
        {"getsr r0 sr=global_x", 73},
        {"getsr r0 sr=global_y", 101},
        {"getsr r0 sr=layer", 5},
        {"getsr r0 sr=back_facing", 1},
        {"mov r7, #2\n .bytes 67 06 54 12 00 00 0e ce 20 00 00 20\n mov r0, r9 wait=2", 123},
        {"mov r7, #4\n tld r0, r7l word=0", 0},
    };
    struct machine *machine = *state;
    machine->samples = 2;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        char text[512];
        snprintf(text, sizeof(text), BEGIN "%s\n wait wait=1\n" STORE_R0 END,
                 cases[i].instructions);
        set_scene(machine);
        scene.group.one_primitive = scene.group.consecutive = i % 2;
        scene.coefficients[0][3] = (struct qn_coefficient){2, 100, 1, 0};
        scene.coefficients[0][5].c = qn_bits_float(0xffc12345);
        scene.group.covered[0] = ~8u;
        scene.group.back_facing = 15;
        *pixel(1, 9, 5) = 123;
        shade(machine, text, NULL);
        assert_int_equal(*pixel(0, 9, 5), cases[i].at_9_5);
    }
}

static void test_a_store_reaches_the_samples_of_its_mask(void **state)
{
    struct machine *machine = *state;
    set_scene(machine);
    machine->samples = 4;
    scene.group.writable[3] = 0;
    shade(machine,
          BEGIN "mov r9, #99\n mov r7, #13\n .bytes e7 06 54 12 00 04 0e 4e 08 00 00 08\n" END,
          NULL);
    for (unsigned plane = 0; plane < 16; plane++)
        assert_int_equal(*pixel(plane, 8, 4), plane == 8 || plane == 10 ? 99 : UNTOUCHED);
}

static void test_textures(void **state)
{
    struct machine *machine = *state;
#define PARAMETERS                                                                                 \
    BEGIN "getsr r2 sr=global_x\n mov r3, #5\n wait wait=1\n bitop r40, r2, r1 tt=and\n"           \
          "bitop p4, r2, r2 tt=or\n bitop p5, r3, r3 tt=or\n"
    set_scene(machine);
    shade(machine,
          PARAMETERS ".bytes 6d 84 0c b8 b2 24 00 00 80 01 10 00 01 00\n"
                     "mov r0, r15 wait=2\n" STORE_R0 END,
          NULL);
    const struct qn_texture_site site = {.texture = 1, .sampler = 5, .channels = 15, .plain = true};
    assert_int_equal(machine->launch.info->texture_site_count, 1);
    assert_memory_equal(machine->launch.info->texture_sites, &site, sizeof(site));
    assert_int_equal(*pixel(0, 9, 5), 1000 + 2 + 73 + 5);

#define COMPUTED "tex r13, p4, r40, #5 mode=2d_implicit sel=ga\n mov r0, r14 wait=1\n" STORE_R0 END
    shade(machine, PARAMETERS "mov r40, #300\n" COMPUTED, NULL);
    assert_int_equal(*pixel(0, 8, 5), 301000 + 3 + 72 + 5);
    assert_int_equal(*pixel(0, 9, 5), 301000 + 3 + 73 + 5);

    shade(machine, PARAMETERS COMPUTED, "divergent-slot");
    shade(machine, PARAMETERS "mov r40, #0x100000\n" COMPUTED, "table-range");
}

#define CONTROL(word) "mov r2, #" word "\n wait wait=1\n bitop p0, r2, r2 tt=or\n"
#define KILL CONTROL("0x110") COV
#define TEST CONTROL("0x111") "wait wait=1\n" TESTS(COV)

static void test_killed_and_failed_lanes_write_no_memory(void **state)
{
    struct machine *machine = *state;
    set_scene(machine);
    scene.group.covered[0] = scene.group.writable[0] = 0x7f;
    scene.failing = 1;
    shade(machine,
          BEGIN "getsr r4l sr=lane\n mov r4h, #0\n wait wait=1\n pcmp r4, #3 cc=ugt p=0\n"
                "if p=0\n" KILL "pop\n"
                "mov r5, #0x111\n csel r2, r4, #3, #0, r5 cc=ugt int\n wait wait=1\n"
                "bitop p0, r2, r2 tt=or\n"
                "wait wait=1\n" TESTS(COV) "st u2:u3, r4, r1 fmt=i32 step=4\n" END,
          NULL);
    assert_int_equal(scene.test.samples[0], 15);
    for (unsigned lane = 0; lane < QN_LANES; lane++)
        assert_int_equal(machine->buffers[1][lane], lane >= 1 && lane <= 3);
}

/* Lane 1 is killed. The test that would follow is left to the caller. */
#define KILL_LANE_1                                                                                \
    BEGIN "getsr r4l sr=lane\n mov r4h, #0\n wait wait=1\n pcmp r4, #1 cc=ieq p=0\n"               \
          "if p=0\n" KILL "pop\n mov r5, #0x111\n csel r6, r4, #1, #0, r5 cc=ieq int\n"
#define TEST_THE_REST "bitop p2, r6, r6 tt=or\n wait wait=1\n" TESTS("cov p2 wait=1\n")
#define STORE "st u2:u3, r4, r1 fmt=i32 step=4\n"
#define IN_LANES(condition, code) "pcmp r4, " condition " p=1\n if p=1\n" code "pop\n"

static void test_a_killed_lane_is_unsafe_until_the_tests_end(void **state)
{
    static const char *const cases[][2] = {
        {KILL_LANE_1 STORE TEST_THE_REST END, "killed-lane-write"},
        {KILL_LANE_1 "mov r7, #1\n atom _, u2:u3, r4, r7.rel op=add\n" TEST_THE_REST END,
         "killed-lane-write"},
        {KILL_LANE_1 IN_LANES("#1 cc=ugt", STORE) TEST_THE_REST END, NULL},
        {KILL_LANE_1 TEST_THE_REST STORE END, NULL},
        {KILL_LANE_1 "ddx r7, r4\n" TEST_THE_REST END, "quad-after-kill"},
        {KILL_LANE_1 "bitop p4, r4, r4 tt=or\n bitop p5, r4, r4 tt=or\n"
                     "tex r8, p4, #0, #0 mode=2d_implicit sel=r plain slot=2\n"
                     "wait wait=2\n" TEST_THE_REST END,
         "quad-after-kill"},
        {KILL_LANE_1 IN_LANES("#3 cc=ugt", "ddy r7, r4\n") TEST_THE_REST END, NULL},
        {KILL_LANE_1 TEST_THE_REST "ddx r7, r4\n" END, NULL},
    };
    for (unsigned i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        set_scene(*state);
        shade(*state, cases[i][0], cases[i][1]);
    }
}

static void test_the_live_samples_leave_out_the_killed_and_the_failed(void **state)
{
    set_scene(*state);
    scene.group.covered[0] = scene.group.writable[0] = 0x7;
    scene.failing = 0x4;
    shade(
        *state,
        KILL_LANE_1 TEST_THE_REST
        "getsr r7l sr=helper\n mov r7h, #0\n wait wait=1\n ballot r0, r7, #0 cond=eq inv\n" STORE_R0
            END,
        NULL);
    assert_int_equal(*pixel(0, 8, 4), 0x1);
}

static uint32_t lanes_5_and_9(const void *state, const union qn_lanes *parameters,
                              union qn_lanes results[4], uint32_t active)
{
    add_parameters(state, parameters, results, active);
    return 1 << 5 | 1 << 9;
}

static void test_only_helpers_may_fetch_from_outside(void **state)
{
    static const struct qn_texture_binding binding = {lanes_5_and_9, texture_states};
    struct machine *machine = *state;
    for (uint32_t lane_9 = 0; lane_9 < 2; lane_9++) {
        set_scene(machine);
        scene.group.covered[0] = scene.group.writable[0] = 0x1f | lane_9 << 9;
        machine_launch(machine, QN_SHADER_FRAGMENT,
                       BEGIN "mov p0, r1\n mov p1, r1\n mov p3, r1\n"
                             "tex r8, p0, #0, #0 mode=2d_fetch sel=r slot=2\n" END);
        machine_expect_rule(machine, NULL);
        machine->launch.textures = &binding;
        qn_shader_run_fragments(machine->thread, &machine->launch, &scene.tile, &scene.group, 1);
        machine_expect_rule(machine, lane_9 ? "fetch-range" : NULL);
    }
}

static void test_depth_output(void **state)
{
    set_scene(*state);
    shade(*state,
          BEGIN
          "mov r4, #0x111\n mov r5, #0x3f000000\n .bytes 6b 09 2f 00 42 00 00 00 10 00\n"
          "bitop p7, r5, _ tt=10 lane_major\n wait wait=1\n" TESTS(".bytes d7 14 54 0c 00 03\n")
              END,
          NULL);
    assert_int_equal(scene.test.samples[0], QN_ALL_LANES);
    assert_int_equal(scene.depth, F(0.5f));
    assert_null(scene.test.stencil);
}

static void test_fragment_rules(void **state)
{
    static const char *const cases[][2] = {
        {BEGIN KILL KILL END, NULL},
        {BEGIN KILL TEST END, "sample-tested-twice"},
        {BEGIN "mov r0, #0\n" STORE_R0 TEST END, "sample-untested"},
        {BEGIN CONTROL("0") COV END, "sample-untested"},
        {BEGIN "mov r7, #3\n tld r0, r7l word=0\n" END, "sample-range"},
        {BEGIN "mov r2, #1\n ipos r4, r2.rel sample\n" END, "sample-range"},
        {BEGIN "tst r1, r1l word=4\n" END, "tile-range"},
    };
    for (unsigned i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        set_scene(*state);
        shade(*state, cases[i][0], cases[i][1]);
    }
}

static void end_tile(struct machine *machine, const char *assembly, const char *rule)
{
    if (machine_launch(machine, QN_SHADER_END_OF_TILE, assembly))
        qn_shader_run_end_of_tile(machine->thread, &machine->launch, &scene.tile);
    machine_expect_rule(machine, rule);
}

static void test_end_of_tile(void **state)
{
    struct machine *machine = *state;
    set_scene(machine);
    end_tile(machine,
             ".bytes 87 02 54 00 07 00\n getsr r0 sr=group_x\n getsr r1 sr=group_y\n wait wait=1\n"
             "bitop p4, r0, r0 tt=or\n bitop p5, r1, r1 tt=or\n bitop p6, r0, r1 tt=xor\n"
             ".bytes 57 10 54 08 00 30 00 80 a8 55 01 00  07 12 54 00 03 00\n stop",
             NULL);
    const struct qn_tile_export exported = {3, 0x5a8, 5, {2, 3, 1, 0}};
    assert_memory_equal(&scene.exported, &exported, sizeof(exported));

#define READ_PIXEL(xy)                                                                             \
    "acq ctl=tile_read\n mov r2, #" xy "\n tld r0, #1, r2 word=1 wait=1\n mov r3, #0\n"            \
    "st u2:u3, r3, r0 fmt=i32 wait=1\n rel ctl=export\n stop"
    *pixel(1, 19, 6) = 55;
    end_tile(machine, READ_PIXEL("0x60013"), NULL);
    assert_int_equal(machine->buffers[1][0], 55);
    end_tile(machine, READ_PIXEL("0x60020"), "tile-range");
}

static void test_image_write(void **state)
{
    char text[512] = "mov r2, #9\n mov r3, #0\n";
    for (unsigned i = 0; i < 8; i++)
        snprintf(text + strlen(text), 48, "mov r%u, #%u\n mov p%u, r%u\n", 10 + i,
                 i / 2 == 2 ? 0 : 20 + i, i, 10 + i);
    snprintf(text + strlen(text), 96, "%s",
             ".bytes d7 10 54 00 00 40 00 04 21 04 00 00 88 3a 89 00  07 12 54 00 03 00\n stop");
    set_scene(*state);
    machine_compute(*state, text, 1);
    machine_expect_rule(*state, NULL);
    assert_int_equal(scene.written.image, 9);
    assert_int_equal(scene.written.y_px, 21);
    assert_memory_equal(scene.written.colour, ((uint32_t[]){22, 23, 26, 27}), 16);
}

/* Checks what the GPU model would, and runs the launch if it may. */
static bool shade_launch(struct machine *machine)
{
    static const struct qn_texture_binding bindings[] = {{add_parameters, texture_states},
                                                         {add_parameters, texture_states}};
    struct qn_sim_launch *launch = &machine->launch;
    launch->textures = bindings;
    if (launch->info->coefficient_count > QN_ARRAY_SIZE(scene.coefficients[0]) ||
        launch->info->texture_site_count > QN_ARRAY_SIZE(bindings) ||
        launch->tile_sample_B / 4 * launch->tile_samples > QN_ARRAY_SIZE(scene.planes))
        return qn_report_fail(&machine->report, "scene", "it needs more than the scene has");
    return qn_shader_run_fragments(machine->thread, launch, &scene.tile, &scene.group, 1);
}

static void test_a_program_with_any_bit_flipped_runs_or_is_reported(void **state)
{
    struct machine *machine = *state;
    const unsigned step = machine->compiles ? 67 : 1, body_B = 290, launch_end_B = 800;
    unsigned ran = 0, reported = 0;
    set_scene(machine);
    shade(machine,
          PARAMETERS "tex r13, p4, #1, #5 mode=2d_implicit sel=ga\n wait wait=1\n iter r10 cf=3\n"
                     "ld r4, u0:u1, r40 fmt=i32x4 step=16\n pld r8, r40\n wait wait=1\n"
                     "pcmp r40, #0 cc=ieq p=0\n if p=0\n ddx r10, r10\n pst r40, r8.rel\n pop\n"
                     "tld r0, r1l word=0\n wait wait=1\n" TEST
                     "st u2:u3, r40, r4 fmt=i32x2 step=8\n" STORE_R0 END,
          NULL);
    for (unsigned bit = 0; bit < 8 * (body_B + 60); bit += step) {
        uint8_t *byte = bit / 8 < body_B
                            ? machine_main_program(machine) + bit / 8
                            : machine_launch_program(machine) + launch_end_B - (bit / 8 - body_B);
        *byte ^= 1 << bit % 8;
        set_scene(machine);
        bool succeeded = machine_launch_again(machine, QN_SHADER_FRAGMENT) && shade_launch(machine);
        assert_int_equal(succeeded, !machine->report.rule);
        *(succeeded ? &ran : &reported) += 1;
        *byte ^= 1 << bit % 8;
    }
    assert_true(ran > 0 && reported > ran / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_vertex_outputs),
        cmocka_unit_test(test_a_block_is_interpolated_at_pixel_centres),
        cmocka_unit_test(test_scattered_quads_have_their_own_primitives_and_land_in_order),
        cmocka_unit_test(test_inputs),
        cmocka_unit_test(test_a_store_reaches_the_samples_of_its_mask),
        cmocka_unit_test(test_textures),
        cmocka_unit_test(test_killed_and_failed_lanes_write_no_memory),
        cmocka_unit_test(test_a_killed_lane_is_unsafe_until_the_tests_end),
        cmocka_unit_test(test_the_live_samples_leave_out_the_killed_and_the_failed),
        cmocka_unit_test(test_only_helpers_may_fetch_from_outside),
        cmocka_unit_test(test_depth_output),
        cmocka_unit_test(test_fragment_rules),
        cmocka_unit_test(test_end_of_tile),
        cmocka_unit_test(test_image_write),
        cmocka_unit_test(test_a_program_with_any_bit_flipped_runs_or_is_reported),
    };
    return machine_run_tests(tests, QN_ARRAY_SIZE(tests));
}
