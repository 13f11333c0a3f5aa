/* Streams as Apple's driver writes them: with values that ours never writes, and with state that
 * stays in force from one draw to the next. */
#include "rig.h"

#include <string.h>

#define VERTEX_STATE_WORDS 7
#define RECORDS_OFFSET 0x9000000 /* of the first draw's */

static const struct vertex corner[] = {
    {.x_px = 0, .u = {1}}, {.x_px = 3, .u = {1}}, {.y_px = 3, .u = {1}}};
static const struct vertex beside[] = {
    {.x_px = 3, .u = {2}}, {.x_px = 6, .u = {2}}, {.x_px = 3, .y_px = 3, .u = {2}}};

static void emit_triangle(struct rig *rig, const struct vertex vertices[3])
{
    EMIT(rig, 0x61c40600, 3, 1, add_vertices(rig, vertices, 3));
}

static void values_that_only_apple_writes(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    rig->stream_words = 0;                  /* no barrier */
    memset(words_of(rig, SCISSORS), 0, 16); /* empty, and not enabled */
    rig->records[CONTROL_A] = 0x00040200;   /* one stencil bit, with no buffer */
    rig->records[FRONT_STENCIL] = rig->records[BACK_STENCIL] = 0x0e000000;
    rig->records[SHADER_GROUPS] = 0;
    rig->records[WRITE_WORD] = 0xf;
    rig->vertex_state[2] = 0x01000040;
    draw(rig, TRIANGLES, corner, 3);
    render(rig);
    assert_picture(rig, "11..|1...|....|");
}

/* The shader's four varying words are counted as eight halves. */
static void no_coefficient_table_and_half_varyings(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    use_programs(rig, VS, FS_EMPTY);
    use_depth(rig, false, 1);
    set_faces(rig, 0x07000f00);
    rig->records[SHADER_BINDINGS] = rig->records[WRITE_WORD] = rig->records[VARYING_COUNTS] = 0;
    rig->records[VARYING_COUNTS + 1] = 8 << 16;
    draw(rig, TRIANGLES, corner, 3);
    words_of(rig, RECORDS)[SHADER_TABLE] = 0;
    render(rig);
    assert_true(depth_at(rig, 0, 0) == 0 && depth_at(rig, 3, 0) == 1);
}

static void state_stays_until_it_is_sent_again(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    memcpy(words_of(rig, SCISSORS) + 4, (uint32_t[]){WIDTH, 1, 0, 0x3f800000}, 16);
    memcpy(words_of(rig, RECORDS) + RECORD_WORDS, (uint32_t[]){0x00000100, 1}, 8);
    draw(rig, TRIANGLES, corner, 3);

    /* Only the scissor's index changes, before a barrier and a link. */
    EMIT(rig, 0x200, RECORDS_OFFSET + 0x100, 0x20000013, 0x80000000, 0x8000400);
    rig->stream_words = 0x400 / 4;
    emit_triangle(rig, beside);
    render(rig);
    assert_picture(rig, "11.22.|1.....|");
    assert_int_equal(rig->counts.draws, 2);
}

static void each_record_must_have_been_sent(void **state)
{
    (void)state;
    static const char *const names[] = {
        "varyings",  "fragment_shader", "outputs", "depth_stencil", "pass",
        "viewports", "primitive_id",    "cull",    "indices"};
    struct rig *rig = rig_start(1, NULL);
    uint32_t *updates = words_of(rig, STREAM) + rig->stream_words + VERTEX_STATE_WORDS;
    draw(rig, TRIANGLES, corner, 3);
    for (size_t i = 0; i < QN_ARRAY_SIZE(names); i++) {
        const uint32_t update[2] = {updates[2 * i], updates[2 * i + 1]};
        memcpy(&updates[2 * i], &updates[i ? 0 : 2], sizeof(update));
        assert_false(try_render(rig));
        assert_report(rig, "draw-sequence", names[i]);
        memcpy(&updates[2 * i], update, sizeof(update));
    }
    render(rig);
}

static void only_a_barrier_makes_loaded_depth_safe(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    use_depth(rig, false, 1);
    rig->job.zls_ctrl |= 1 << 15;
    draw(rig, TRIANGLES, corner, 3);
    render(rig);
    rig->job.vdm_stream += sizeof(uint32_t);
    assert_false(try_render(rig));
    assert_report(rig, "missing-barrier", "draw 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(values_that_only_apple_writes),
        RIG_TEST(no_coefficient_table_and_half_varyings),
        RIG_TEST(state_stays_until_it_is_sent_again),
        RIG_TEST(each_record_must_have_been_sent),
        RIG_TEST(only_a_barrier_makes_loaded_depth_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
