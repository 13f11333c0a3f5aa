/* Jobs that must be refused: each is a sound one with a small change. */
#include "rig.h"

#include <string.h>

/* A word to change, and the bits to flip in it. */
enum place {
    NOWHERE,
    IN_STREAM, /* counted from the second draw's first word */
    IN_RECORDS,
    IN_COEFFICIENTS,
    IN_ARENA,
    IN_FRAGMENT_LAUNCH,
    IN_JOB,
};

struct flip {
    enum place place;
    unsigned word;
    uint32_t bits;
};

struct refusal {
    const char *rule, *text;
    struct flip flips[3];
};

#define JOB(member) IN_JOB, offsetof(struct qn_gpu_render_job, member) / 4
#define INDEX_LIST 25 /* the restart index, and then the draw */
#define ENTRY_BLOCK (0x340 / 4)

static const struct refusal stream_refusals[] = {
    {"unknown-bits", "draw 1: vdm_vertex_state", {{IN_STREAM, 0, 0x10}}},
    {"unknown-bits", "draw 1: vdm_vertex_state", {{IN_STREAM, 2, 0x01000000}}},
    {"unknown-block", "0xa000002e", {{IN_STREAM, 0, 0xe0000000}}},
    {"unknown-bits", "draw 1: vdm_ppp_update", {{IN_STREAM, 0, 0x40000000}}},
    {"unknown-bits", "vdm_ppp_update", {{IN_STREAM, 7, 0x10}}},
    {"record-length", "has 5 words, but is sent as 4", {{IN_STREAM, 7, 0x100}}},
    {"record-length", "has 10 words", {{IN_STREAM, 17, 0x100}}},
    {"record-length", "has 7 words, but is sent as 5", {{IN_STREAM, 8, 0x40}}},
    {"unknown-bits", "no PPP record has", {{IN_RECORDS, 0, 1}}},
    {"unknown-block", "0x60000200", {{IN_STREAM, 23, 0x60000000}}},
    {"misaligned", "PPP record", {{IN_STREAM, 8, 2}}},
    {"unmapped", "PPP record", {{IN_STREAM, 8, 0x40000000}}},
    {"draw-sequence", "a restart index", {{IN_STREAM, INDEX_LIST, 0x21f20601}}},
    {"unknown-block", "0x61020600", {{IN_STREAM, INDEX_LIST + 2, 0x00f00000}}},
    {"unknown-bits", "primitive", {{IN_STREAM, INDEX_LIST + 2, 0x0800}}},
    {"misaligned", "indices", {{IN_STREAM, INDEX_LIST + 3, 1}}},
    {"unmapped", "indices", {{IN_STREAM, INDEX_LIST + 3, 0x10000000}}},
    {"outside-window", "indices", {{IN_STREAM, INDEX_LIST + 7, 0x40000000}}},
    {"flat-fan", "draw 1", {{IN_STREAM, INDEX_LIST + 2, 0x0d00}}},
    {"zero-count", "0 vertices", {{IN_STREAM, INDEX_LIST + 4, 3}}},
    {"zero-count", "0 instances", {{IN_STREAM, INDEX_LIST + 5, 1}}},
    {"timeout", "draw 1: the render has more", {{IN_STREAM, INDEX_LIST + 5, 0xf0000000}}},
    {"unknown-bits", "vdm_draw_indexed", {{IN_STREAM, INDEX_LIST + 8, 0x100}}},
    {"unmapped", "indices", {{IN_STREAM, INDEX_LIST + 8, 1}}},
};

static const struct refusal state_refusals[] = {
    {"unknown-bits", "draw 1: control_a", {{IN_RECORDS, CONTROL_A, 1 << 13}}},
    {"unknown-bits", "pass_type", {{IN_RECORDS, CONTROL_B, 2u << 29}}},
    {"unknown-bits", "word 6", {{IN_RECORDS, SHADER_GROUPS, 3}}},
    {"unknown-bits", "write word", {{IN_RECORDS, WRITE_WORD, 0x10000}}},
    {"state-mismatch", "output size", {{IN_STREAM, 4, 0x100}}},
    {"state-mismatch", "output size", {{IN_RECORDS, OUTPUT_SIZE, 1}}},
    {"state-mismatch", "provoking", {{IN_STREAM, 5, 2}}},
    {"state-mismatch", "binding 1: it is flat from vertex 0", {{IN_COEFFICIENTS, 2, 8}}},
    {"state-mismatch", "occlusion", {{IN_RECORDS, CONTROL_A, 2 << 14}}},
    {"state-mismatch", "to shade", {{IN_RECORDS, CONTROL_B, 1 << 21}}},
    {"state-mismatch",
     "stencil",
     {{IN_RECORDS, CONTROL_A, 1 << 19}, {IN_RECORDS, BACK_STENCIL, 1 << 16}}},
    {"unknown-bits", "bit 8 of word 1", {{IN_RECORDS, SHADER_BINDINGS, 0x100}}},
    {"vertex-outputs", "they are off", {{IN_RECORDS, OUTPUT_SELECT, 1 << 16}}},
    {"state-mismatch", "front polygon", {{IN_RECORDS, FRONT_A, 1 << 18}}},
    {"state-mismatch", "back polygon", {{IN_RECORDS, BACK_B, 1 << 18}}},
    {"state-mismatch", "layer", {{IN_RECORDS, OUTPUT_SELECT, 1 << 19}}},
    {"state-mismatch", "clip depth", {{IN_RECORDS, CULL_A, 1 << 11}}},
    {"state-mismatch", "viewports", {{IN_RECORDS, VIEWPORT_CONTROL, 1}}},
    {"state-mismatch", "primitive ID", {{IN_RECORDS, CULL_B, 1 << 12}}},
    {"vertex-outputs", "add up to 9", {{IN_RECORDS, VARYING_COUNTS, 1}}},
    {"vertex-outputs", "more than 124", {{IN_RECORDS, VARYING_COUNTS, 0x80}}},
    {"vertex-outputs", "gap", {{IN_RECORDS, OUTPUT_SELECT, 2}}},
    {"vertex-outputs",
     "the shader writes 8",
     {{IN_RECORDS, VARYING_COUNTS, 1}, {IN_RECORDS, OUTPUT_SIZE, 1}, {IN_STREAM, 4, 0x101}}},
    {"vertex-outputs",
     "point size",
     {{IN_STREAM, INDEX_LIST + 2, 0x600},
      {IN_RECORDS, FRONT_B, 4u << 28},
      {IN_RECORDS, BACK_B, 4u << 28}}},
    {"object-type", "do not go with triangles", {{IN_RECORDS, BACK_B, 1u << 28}}},
    {"object-type", "unfilled", {{IN_RECORDS, CONTROL_A, 1 << 26}}},
    {"missing-buffer", "depth is tested", {{IN_RECORDS, BACK_A, 1 << 21}}},
    {"missing-buffer", "stencil is tested", {{IN_RECORDS, CONTROL_A, 3 << 18}}},
    {"unmapped", "scissor", {{IN_RECORDS, ARRAY_INDICES, 0x8000}}},
    {"unmapped",
     "depth bias",
     {{IN_RECORDS, ARRAY_INDICES, 0x80000000}, {IN_RECORDS, CONTROL_A, 1 << 17}}},
    {"unmapped",
     "occlusion counter",
     {{IN_RECORDS, CONTROL_A, 2 << 14},
      {IN_RECORDS, CONTROL_B, 2 << 14},
      {IN_RECORDS, OCCLUSION_INDEX, 1u << 31}}},
};

static const struct refusal coefficient_refusals[] = {
    {"misaligned", "coefficient table", {{IN_RECORDS, SHADER_TABLE, 4}}},
    {"coefficient-binding", "slot count", {{IN_COEFFICIENTS, 0, 2}}},
    {"coefficient-binding", "which is not bound", {{IN_RECORDS, SHADER_BINDINGS, 2 << 16}}},
    {"coefficient-binding", "binding 0: 1/W", {{IN_COEFFICIENTS, 1, 0x10}}},
    {"coefficient-binding", "bound as perspective", {{IN_COEFFICIENTS, 2, 0x14}}},
    {"coefficient-binding", "bound as flat", {{IN_RECORDS, VARYING_COUNTS, 0x404}}},
    {"coefficient-binding", "bound twice", {{IN_COEFFICIENTS, 2, 0x10000}}},
    {"coefficient-binding", "reads coefficient 4", {{IN_COEFFICIENTS, 2, 1}}},
    {"coefficient-binding", "Z must", {{IN_COEFFICIENTS, 2, 0x27}}},
    {"coefficient-binding", "point coordinate", {{IN_COEFFICIENTS, 2, 0x40}}},
    {"coefficient-binding", "primitive ID", {{IN_COEFFICIENTS, 2, 0x16b}}},
    {"coefficient-binding", "barycentrics", {{IN_COEFFICIENTS, 2, 0xa0}}},
};

static const struct refusal command_refusals[] = {
    {"helper-directory", "bg: fragment launch", {{IN_ARENA, 0x100 / 4, 1}}},
    {"entry-header", "draw 0: vertex launch", {{IN_ARENA, ENTRY_BLOCK, 1}}},
    {"launch-alloc",
     "draw 0: the launch allocates 1 samples of 24",
     {{IN_FRAGMENT_LAUNCH, 15, 0x200}}},
    {"launch-alloc", "bg: the launch", {{JOB(sample_size_B), 8}}},
    {"misaligned", "eot: end-of-tile launch", {{JOB(eot), 4}}},
    {"render-size", "16528", {{JOB(width_px), 0x4000}}},
    {"render-size", "0 layers", {{JOB(layers), 1}}},
    {"tile-layout", "32 x 16 with 1", {{JOB(utile_height_px), 48}}},
    {"tile-layout", "20 bytes", {{JOB(sample_size_B), 4}}},
    {"empty-multisample-tile", "", {{JOB(samples), 3}, {JOB(sample_size_B), 16}}},
    {"unknown-bits", "ppp_ctrl", {{JOB(ppp_ctrl), 1}}},
    {"unknown-bits", "merge", {{JOB(merge_upper_y), 0x100}}},
    {"unknown-bits", "zls_control", {{JOB(zls_ctrl), 1}}},
    {"unknown-bits", "background_values", {{JOB(clear_values), 0x100}}},
    {"outside-window", "VDM stream", {{JOB(vdm_stream) + 1, 1}}},
    {"draw-sequence", "not sent the vertex state", {{JOB(vdm_stream), 0x20}}},
    {"misaligned", "arrays", {{JOB(scissor_base), 4}}},
    {"missing-buffer", "depth buffer", {{JOB(zls_ctrl), 1 << 19}}},
    {"missing-buffer", "depth size", {{JOB(zls_pixels), 1}}},
    {"render-size", "stencil buffer: 1 x 1", {{JOB(stencil.base), 0x4000}}},
    {"depth-format", "flag", {{JOB(depth.base), 0x4000}, {JOB(zls_ctrl), 2 << 25}}},
    {"not-simulated", "compressed", {{JOB(zls_ctrl), 0x44}}},
};

static void draw_triangle(struct rig *rig)
{
    DRAW(rig, TRIANGLES, {.x_px = 0}, {.x_px = 8}, {.y_px = 8});
}

static void refuse(struct rig *rig, const char *rule, const char *text)
{
    assert_false(try_render(rig));
    assert_report(rig, rule, text);
}

static void flip_bits(uint32_t *const places[], const struct refusal *refusal)
{
    for (const struct flip *flip = refusal->flips; flip < refusal->flips + 3 && flip->place; flip++)
        places[flip->place][flip->word] ^= flip->bits;
}

/* The same GPU must run the sound job again after each refusal. */
static void check_refusals(const struct refusal *refusals, size_t count)
{
    struct rig *rig = rig_start(1, NULL);
    draw_triangle(rig);
    uint32_t *records = words_of(rig, RECORDS) + RECORD_WORDS;
    uint32_t *second_draw = words_of(rig, STREAM) + rig->stream_words;
    emit_state(rig, TRIANGLES);
    EMIT(rig, 0x40000001, 0xffff, 0x61f20600, 0xa00000, 3, 1, 0, 1, 1);

    uint32_t *const places[] = {
        [IN_STREAM] = second_draw,
        [IN_RECORDS] = records,
        [IN_COEFFICIENTS] = words_of(rig, CODE) + (records[SHADER_TABLE] - 0x800000) / 4,
        [IN_ARENA] = words_of(rig, ARENA),
        [IN_FRAGMENT_LAUNCH] = words_of(rig, CODE) + (rig->launches[FS_FLAT] - 0x800000) / 4,
        [IN_JOB] = (uint32_t *)&rig->job,
    };
    for (size_t i = 0; i < count; i++) {
        flip_bits(places, &refusals[i]);
        try_render(rig);
        assert_report(rig, refusals[i].rule, refusals[i].text);
        flip_bits(places, &refusals[i]);
        render(rig);
    }
}

#define REFUSAL_TEST(name, table)                                                                  \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        check_refusals(table, QN_ARRAY_SIZE(table));                                               \
    }

REFUSAL_TEST(broken_blocks, stream_refusals)
REFUSAL_TEST(broken_state, state_refusals)
REFUSAL_TEST(broken_coefficient_tables, coefficient_refusals)
REFUSAL_TEST(broken_commands, command_refusals)

static void passes_that_do_not_suit_their_shaders(void **state)
{
    (void)state;
    static const struct {
        unsigned samples;
        enum program program;
        uint32_t control_b, face_b;
        const char *rule, *text;
    } cases[] = {
        {1, FS_ADD, 0x04000200, 0x07e00000, "pass-type", "reads the tile"},
        {1, FS_COVERAGE, 0x24000200, 0x07e00000, "pass-type", "runs the tests"},
        {2, FS_FLAT, 0x04000200, 0x07e00000, "pass-type", "multisampled"},
        {1, FS_EMPTY, 0x04000200, 0x07e00000, "pass-type", "unwritten"},
        {1, FS_COVERAGE, 0x60000200, 0x07e00000, "quad-merging", "punch-through"},
        {1, FS_TALLY, 0x20000200, 0x07e00000, "quad-merging", "writes memory"},
        {1, FS_DEPTH, 0x64000200, 0x07e00000, "shader-depth", "draw 0"},
    };
    for (unsigned i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        struct rig *rig = rig_start(cases[i].samples, NULL);
        use_programs(rig, VS, cases[i].program);
        rig->records[CONTROL_B] = cases[i].control_b;
        rig->records[FRONT_B] = cases[i].face_b;
        draw_triangle(rig);
        refuse(rig, cases[i].rule, cases[i].text);
    }
}

static void lines_take_no_bias_and_no_merging(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    rig->records[CONTROL_B] = 0x200;
    DRAW(rig, LINES, {.x_px = 0}, {.x_px = 8});
    refuse(rig, "quad-merging", "not filled triangles");
    words_of(rig, RECORDS)[CONTROL_A] |= 1 << 17;
    refuse(rig, "object-type", "depth bias");
}

/* On silicon, such a program lost half of each sample in tiles that no draw touched. */
static void a_background_program_must_hold_the_colour(void **state)
{
    (void)state;
    static const uint8_t acquire[] = {0x87, 0x02, 0x54, 0x0c, 0x08, 0x00};
    static const uint8_t release[] = {0x07, 0x02, 0x54, 0x0c, 0x02, 0x00};
    static const uint8_t waits[] = {0x06, 0x00, 0x06, 0x00, 0x06, 0x00};
    for (unsigned acquires = 0; acquires < 2; acquires++) {
        struct rig *rig = rig_start(4, NULL);
        uint8_t *code = rig->regions[CODE].host;
        for (unsigned at = 0; at + sizeof(waits) <= rig->code_B; at += 2) {
            if (memcmp(code + at, release, sizeof(release)) == 0 ||
                (!acquires && memcmp(code + at, acquire, sizeof(acquire)) == 0))
                memcpy(code + at, waits, sizeof(waits));
        }
        draw_triangle(rig);
        refuse(rig, "pixel-order", "bg: fragment launch");
    }
}

/* Running it all would take minutes, so the vertex buffer is made to end it at its first chunk. */
static void a_draw_of_four_billion_vertices_starts(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    draw_triangle(rig);
    emit_state(rig, TRIANGLES);
    EMIT(rig, 0x40000001, 0xffff, 0x61f20600, 0xa00000, 3, UINT32_MAX / 3, 0, 1, 1);
    rig->job.vertex_buffer.capacity_B = QN_GPU_GIVE_UP;
    refuse(rig, "out-of-memory", "the vertex buffer is full");
}

static void streams_that_hang_or_read_too_far(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    refuse(rig, "no-draw", "hangs");
    draw_triangle(rig);
    words_of(rig, STREAM)[0] = 0x20000008;
    refuse(rig, "unknown-bits", "barrier");
    words_of(rig, STREAM)[0] = 0x20000013;

    uint32_t *link = words_of(rig, STREAM) + rig->stream_words;
    EMIT(rig, 0x80000010, 0x8000004);
    refuse(rig, "unknown-bits", "vdm_link");
    link[0] = 0x80000000;
    refuse(rig, "timeout", "never ends");

    const unsigned last = (rig->regions[STREAM].end - rig->regions[STREAM].start - 0x804) / 4;
    for (rig->stream_words = last; rig->stream_words <= last + 1; rig->stream_words++) {
        link[1] = 0x8000000 + 4 * rig->stream_words;
        assert_int_equal(try_render(rig), rig->stream_words == last);
    }
    assert_report(rig, "stream-padding", "2048 mapped bytes");
}

static void code_and_tile_programs_out_of_place(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    draw_triangle(rig);
    rig->job.partial_bg = 0;
    refuse(rig, "tile-program", "partial_bg if it has bg");
    rig->job.partial_bg = rig->launches[FS_FLAT];
    refuse(rig, "tile-program", "partial_bg: it has no primitive");
    rig->job.partial_bg = rig->launches[FS_EMPTY];
    rig->regions[ARENA].writable = true;
    refuse(rig, "writable-code", "");
    rig->regions[ARENA].writable = false;

    /* A stop that leaves no room for a block's header, named as an entry. */
    words_of(rig, ARENA)[0x380 / 4] = 0x0e;
    uint8_t *launch = rig->regions[CODE].host + rig->launches[FS_EMPTY] - 0x800000;
    const uint32_t target = 2 * 0x380 + 0x2a;
    memcpy(launch + 0x44, &target, sizeof(target));
    refuse(rig, "entry-address", "partial_bg");
    memcpy(launch + 0x3a, (uint8_t[]){0x77, 0x00, 0x2a, 0x41, 0, 0, 0, 0}, 8);
    memcpy(launch + 0x44, &(uint32_t){2 * (0x3c0 + 0xc0 * FS_EMPTY) + 0x2a}, sizeof(target));
    refuse(rig, "launch-alloc", "another stage");
}

static void a_layer_past_the_end(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    use_programs(rig, VS_EXTRA, FS_FLAT);
    rig->records[OUTPUT_SELECT] = 0x00190000;
    draw_rectangle(rig, 0, 0, 2, 1, (struct vertex){.u = {1}, .extra = 0});
    render(rig);
    assert_picture(rig, "11.|");
    draw_rectangle(rig, 0, 0, 2, 1, (struct vertex){.extra = 1});
    refuse(rig, "layer-range", "draw 1: a primitive goes to layer 1 of 1");
}

/* Every draw after the third reads past its vertices. */
static void the_first_faulty_draw_is_named_on_any_thread(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, &(struct qn_gpu_options){.threads = 4});
    for (uint32_t i = 0; i < 40; i++) {
        emit_state(rig, TRIANGLES);
        EMIT(rig, 0x61c40600, 768, 1, i < 3 ? 0 : MAX_VERTICES - 760);
    }
    assert_false(try_render(rig));
    assert_memory_equal(rig->report.message, "draw 3: ", 8);
}

static void broken_dispatches(void **state)
{
    (void)state;
    static const struct {
        unsigned word;
        uint32_t value;
        const char *rule, *text;
    } cases[] = {
        {11, 0x00080000, "unknown-bits", "dispatch 1: cdm_launch"},
        {11, 0x18880000, "unknown-bits", "mode"},
        {11, 0x80000000, "unknown-block", "CDM"},
        {15, 0, "zero-count", "dispatch 1"},
        {16, 0x80000000, "timeout", "threads"},
        {18, 1025, "workgroup-size", "1025 x 1 x 1"},
        {19, 0, "workgroup-size", "4 x 0 x 1"},
        {21, 0x60001560, "missing-barrier", "follows dispatch 1"},
        {10, 0x60000160, "unknown-bits", "barrier"},
        {11, 0x40000000, "stream-end", "but the command says"},
    };
    for (unsigned i = 0; i < QN_ARRAY_SIZE(cases); i++) {
        struct rig *rig = rig_start(1, NULL);
        const struct qn_gpu_compute_job job = {rig->job.vdm_stream, rig->job.vdm_stream + 92};
        rig->stream_words = 0;
        for (unsigned n = 0; n < 2; n++)
            EMIT(rig, 0x00880000, 0x01000040, rig->launches[CS_TALLY] >> 6, 0x40000001, 4, 1, 1, 4,
                 1, 1, 0x600fffff);
        EMIT(rig, 0x40000000);
        assert_true(qn_gpu_compute(rig->gpu, &rig->space, &job, &rig->report));
        words_of(rig, STREAM)[cases[i].word] = cases[i].value;
        assert_false(qn_gpu_compute(rig->gpu, &rig->space, &job, &rig->report));
        assert_report(rig, cases[i].rule, cases[i].text);
    }
}

static void an_indirect_launch_needs_the_full_barrier(void **state)
{
    (void)state;
    struct rig *rig = rig_start(1, NULL);
    const struct qn_gpu_compute_job job = {rig->job.vdm_stream, rig->job.vdm_stream + 88};
    rig->stream_words = 0;
    EMIT(rig, 0x00880000, 0x01000040, rig->launches[CS_TALLY] >> 6, 0x40000001, 4, 1, 1, 4, 1, 1,
         0x60001560);
    EMIT(rig, 0x08880000, 0x01000040, rig->launches[CS_TALLY] >> 6, 0x40000001, 0, 0, 4, 1, 1,
         0x600fffff, 0x40000000);
    assert_false(qn_gpu_compute(rig->gpu, &rig->space, &job, &rig->report));
    assert_report(rig, "missing-barrier", "an indirect launch");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(broken_blocks),
        RIG_TEST(broken_state),
        RIG_TEST(an_indirect_launch_needs_the_full_barrier),
        RIG_TEST(broken_coefficient_tables),
        RIG_TEST(broken_commands),
        RIG_TEST(passes_that_do_not_suit_their_shaders),
        RIG_TEST(a_background_program_must_hold_the_colour),
        RIG_TEST(lines_take_no_bias_and_no_merging),
        RIG_TEST(a_draw_of_four_billion_vertices_starts),
        RIG_TEST(streams_that_hang_or_read_too_far),
        RIG_TEST(code_and_tile_programs_out_of_place),
        RIG_TEST(a_layer_past_the_end),
        RIG_TEST(the_first_faulty_draw_is_named_on_any_thread),
        RIG_TEST(broken_dispatches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
