/* Entries, launch programs and compute streams, against examples worked out by hand. */
#include "driver/commands/compute.h"
#include "expect.h"
#include "isa/isa.h"

#define GRAPHICS_LOADS                                                                             \
    "3c 80 02 00 04 00 00 00"                                                                      \
    "67 00 54 34 02 00 00 00 57 00 04 40 26 00"                                                    \
    "67 00 54 2c 02 00 00 00 57 00 02 40 26 00"                                                    \
    "67 00 54 24 02 00 00 00 57 00 00 40 26 00"
#define GRAPHICS_ARGUMENTS_AND_STOP                                                                \
    "0b 24 09 44 1b 26 09 04 2b 28 09 04 3b 2a 09 04"                                              \
    "4b 2c 09 04 5b 2e 09 04 6b 30 09 04 7b 32 09 04"                                              \
    "8b 34 09 04 9b 36 09 04 ab 38 09 04 bb 3a 09 04"                                              \
    "0e 00 00 00"

#define GRAPHICS_ALLOC_AT 0x3a
#define GRAPHICS_TARGET_AT 0x42
#define GRAPHICS_FRAME_AT 0x4c

static const uint8_t body[0x300] = {0x0e};
static uint8_t program[QN_HW_COMPUTE_LAUNCH_SIZE_B];

static void expect_zeros(const uint8_t *bytes, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        assert_int_equal(bytes[i], 0);
}

/* The program lies 0x100 after its root table. */
static void pack(const struct qn_code *code, unsigned roots, struct qn_tile_size tile,
                 uint32_t table_offset)
{
    memset(program, 0xff, sizeof(program));
    qn_launch_pack(program, &(struct qn_launch){.code = code, .root_count = roots, .tile = tile},
                   table_offset + 0x100, USC + table_offset);
}

static void pack_graphics(enum qn_stage stage, uint32_t entry, uint32_t publication_words,
                          uint32_t table_offset)
{
    const struct qn_code code = {.info = {.stage = stage, .publication_words = publication_words},
                                 .entry_offset = entry};
    pack(&code, QN_HW_GRAPHICS_ROOTS, example_target.tile, table_offset);
    expect_zeros(program, 0x8a, QN_HW_GRAPHICS_LAUNCH_SIZE_B);
}

static void entries(void **state)
{
    static const struct {
        enum qn_stage stage;
        uint32_t entry;
        const char *bytes;
    } examples[] = {
        {QN_STAGE_VERTEX, 0x3c0, "0f 00 54 40 fc 7f 00 00 00 00  0e 00 00 00"},
        {QN_STAGE_FRAGMENT, 0x480, "0f 00 54 80 3b 80 00 00 00 00  0e 00 00 00"},
        {QN_STAGE_FRAGMENT, 0x540, "0f 00 54 c0 7a 80 00 00 00 00  0e 00 00 00"},
        {QN_STAGE_FRAGMENT, 0x600, "0f 00 54 00 ba 80 00 00 00 00  0e 00 00 00"},
        {QN_STAGE_COMPUTE, 0x6c0, "0f 00 54 40 f9 80 00 00 00 00  0e 00 00 00"},
    };
    struct qn_code_heap *heap = qn_code_heap_create(NULL);

    (void)state;
    SCRIPT(USC + 0x800000, USC + 0x804000, USC + 0x808000, USC + 0x80c000, USC + 0x810000);
    for (unsigned i = 0; i < QN_ARRAY_SIZE(examples); i++) {
        struct qn_code code;
        const struct qn_code_info info = {.stage = examples[i].stage, .body_size_B = 4};
        assert_true(qn_code_upload(heap, &code, &info, body));
        assert_int_equal(code.entry_offset, examples[i].entry);
        expect_bytes(memory_at(USC + code.body_offset), "0e 00 00 00");

        const uint8_t *block = memory_at(USC + code.entry_offset - 0x80);
        expect_words(block, "000000c0");
        expect_zeros(block, 4, info.stage == QN_STAGE_COMPUTE ? 0x40 : 0x80);
        expect_bytes(block + 0x80, examples[i].bytes);
        expect_zeros(block, 0x8e, 0xc0);
    }
    expect_words(memory_at(USC + 0x680), "0000000e 00060006 00060006");
    expect_words(memory_at(USC), "00000340 00000000");
    expect_bytes(memory_at(USC + 0x290), "0f 00 54 10 00 00 00 00 00 00 06 00 06 00 06 00"
                                         "f7 03 aa 00 8f 02 54 01 06 00 06 00 06 00 06 00");
    qn_code_heap_destroy(heap);
}

static void the_arena_fills_and_freed_code_makes_room(void **state)
{
    const struct qn_code_info info = {.body_size_B = 4};
    struct qn_code_heap *heap = qn_code_heap_create(NULL);
    struct qn_code last = {0}, code;
    unsigned count = 0;

    (void)state;
    for (; qn_code_upload(heap, &code, &info, body); count++)
        last = code;
    assert_int_equal(count, (0x800000 - 0x340) / 0xc0);

    qn_code_free(heap, &last);
    scripted_fail_after(0);
    assert_false(qn_code_upload(heap, &code, &(struct qn_code_info){.body_size_B = 0x300}, body));
    assert_true(qn_code_upload(heap, &code, &info, body));
    assert_memory_equal(&code, &last, sizeof(code));
    qn_code_heap_destroy(heap);
}

static void unpinned_code_lends_its_entry(void **state)
{
    const struct qn_code_info info = {.body_size_B = 4};
    struct qn_code_heap *heap = qn_code_heap_create(NULL);
    struct qn_code first, second, third, other;

    (void)state;
    SCRIPT(USC + 0x800000, USC + 0x804000);
    assert_true(qn_code_upload(heap, &first, &info, body));
    assert_true(qn_code_upload(heap, &second, &info, body));
    while (qn_code_upload(heap, &other, &info, body))
        ;
    qn_code_unpin(heap, &first);
    assert_true(qn_code_upload(heap, &third, &info, body));
    assert_int_equal(third.entry_offset, 0x3c0);
    assert_false(qn_code_pin(heap, &first));

    /* The second's entry now branches to the first's body. */
    qn_code_unpin(heap, &second);
    assert_true(qn_code_pin(heap, &first));
    assert_int_equal(first.entry_offset, 0x480);
    expect_bytes(memory_at(USC + 0x480), "0f 00 54 80 fb 7f 00 00 00 00  0e 00 00 00");
    qn_code_heap_destroy(heap);
}

static void graphics_launches(void **state)
{
    (void)state;
    pack_graphics(QN_STAGE_VERTEX, 0x3c0, 8, 0x900000);
    expect_bytes(program, "2c 80 02 00 00 00 80 04" GRAPHICS_LOADS "77 00 2a 41 00 00 00 00"
                          "77 01 aa 07 00 00 00 02 80 00"
                          "f7 00 2a 00 02 00 00 00 00 00" GRAPHICS_ARGUMENTS_AND_STOP);
    pack_graphics(QN_STAGE_FRAGMENT, 0x480, 0, 0x900200);
    expect_bytes(program, "2c 80 02 00 08 00 80 04" GRAPHICS_LOADS "77 00 2a 43 4b 00 00 00"
                          "77 01 2a 09 00 00 00 02 80 00"
                          "f7 00 2a 00 00 00 00 00 00 00" GRAPHICS_ARGUMENTS_AND_STOP);
    pack_graphics(QN_STAGE_FRAGMENT, 0x540, 4, 0x900400);
    expect_bytes(program, "2c 80 02 00 10 00 80 04" GRAPHICS_LOADS "77 00 2a 43 4b 00 00 00"
                          "77 01 aa 0a 00 00 00 02 80 00"
                          "f7 00 2a 00 01 00 00 00 00 00" GRAPHICS_ARGUMENTS_AND_STOP);
    pack_graphics(QN_STAGE_FRAGMENT, 0x600, 4, 0x900600);
    expect_bytes(program, "2c 80 02 00 18 00 80 04" GRAPHICS_LOADS "77 00 2a 43 4b 00 00 00"
                          "77 01 2a 0c 00 00 00 02 80 00"
                          "f7 00 2a 00 01 00 00 00 00 00" GRAPHICS_ARGUMENTS_AND_STOP);
}

static void compute_launch(void **state)
{
    const struct qn_code code = {
        .info = {.stage = QN_STAGE_COMPUTE, .preamble_size_B = 4, .shared_size_B = 130},
        .entry_offset = 0x6c0,
        .preamble_offset = 0x810200,
    };

    (void)state;
    pack(&code, 3, (struct qn_tile_size){0}, 0x900900);
    expect_bytes(program, "2c 80 02 00 04 04 80 04"
                          "3c 80 02 00 04 00 00 00"
                          "67 00 54 2c 02 00 00 00 59 00 02 40 26 00"
                          "67 00 54 24 02 00 00 00 57 00 00 40 26 00"
                          "77 00 2a 41 80 04 00 00"
                          "77 01 aa 0d 00 00 00 02 80 00"
                          "f7 00 2a 00 00 00 00 00 00 00"
                          "0b 24 09 44 1b 26 09 04 2b 28 09 04 3b 2a 09 04"
                          "4b 2c 09 04 5b 2e 09 04"
                          "0f 00 54 a0 f7 f0 ff ff ff 00"
                          "0e 00 00 00");
    expect_zeros(program, 0x6e, QN_HW_COMPUTE_LAUNCH_SIZE_B);
}

static void an_emitted_launch_points_at_its_roots(void **state)
{
    const struct qn_code code = {.info.stage = QN_STAGE_COMPUTE};
    const uint64_t roots[] = {USC + 0x9009c0, GENERAL + 0x20000, QN_HW_SHARED_MEMORY_ROOT};

    (void)state;
    SCRIPT(USC + 0x900500);
    assert_int_equal(
        qn_launch_emit(&pools, &(struct qn_launch){.code = &code, .roots = roots, .root_count = 3}),
        0x900500);
    expect_bytes(memory_at(USC + 0x900500), "2c 80 02 00 04 04 80 04  3c 80 02 00 04 00 00 00");
    expect_words(memory_at(USC + 0x900900), "009009c0 00000100 00020000 00000020 80000000 0");
}

static void targets_and_frames(void **state)
{
    static const struct {
        uint32_t words;
        const char *bytes;
    } frames[] = {{0, "00 00"}, {1, "80 00"},  {2, "80 00"},   {8, "00 02"},
                  {9, "80 02"}, {36, "00 09"}, {1022, "80 ff"}};

    (void)state;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(frames); i++) {
        pack_graphics(QN_STAGE_VERTEX, 0x12340, frames[i].words, 0x900000);
        expect_bytes(program + GRAPHICS_TARGET_AT + 2, "aa 46 02");
        expect_bytes(program + GRAPHICS_FRAME_AT + 3, frames[i].bytes);
    }
    pack(&(struct qn_code){.info.frame_size_B = 260, .entry_offset = 0x7fffc0},
         QN_HW_GRAPHICS_ROOTS, example_target.tile, 0x900000);
    expect_bytes(program + GRAPHICS_TARGET_AT, "77 01 aa ff ff 00 00 02 80 00"
                                               "f7 00 2a 00 00 10 01 10 01 00");
}

static void tile_allocations(void **state)
{
    static const struct {
        struct qn_tile_size tile;
        const char *bytes;
    } examples[] = {
        {{1, 0}, "77 00 2a 41 4b 00 00 00"},
        {{1, 8}, "77 00 2a 43 4b 00 00 00"},
        {{1, 128}, "77 00 2a 61 4b 00 00 00"},
        {{2, 8}, "77 00 2a 42 4b 00 00 00"},
        {{2, 24}, "77 00 2a 46 4b 00 00 00"},
        {{4, 8}, "77 00 aa 02 43 00 00 00"},
        {{4, 64}, "77 00 aa 10 43 00 00 00"},
        /* A multisampled render gets tile memory even without colour. */
        {{2, 0}, "77 00 2a 42 4b 00 00 00"},
        {{4, 0}, "77 00 aa 02 43 00 00 00"},
    };
    const struct qn_code code = {.info.stage = QN_STAGE_FRAGMENT};

    (void)state;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(examples); i++) {
        pack(&code, QN_HW_GRAPHICS_ROOTS, examples[i].tile, 0x900000);
        expect_bytes(program + GRAPHICS_ALLOC_AT, examples[i].bytes);
    }
}

/* Launch code has packers of its own, for speed. The instruction set must read it the same way. */
static void the_decoder_agrees(void **state)
{
    const struct qn_code code = {
        .info = {QN_STAGE_COMPUTE, .preamble_size_B = 4, .publication_words = 36,
                 .frame_size_B = 4096, .shared_size_B = 32768},
        .entry_offset = 0x7f8000,
        .preamble_offset = 0xf0000000,
    };
    struct qn_instr instr = {0};
    unsigned arguments = 0, settings = 0;

    (void)state;
    pack(&code, QN_HW_MAX_LOADED_ROOTS, example_target.tile, 0xabcdef40);
    for (uint32_t at = 0; instr.op != QN_OP_STOP; at += instr.length_B) {
        assert_int_equal(qn_decode(program + at, sizeof(program) - at, true, &instr), QN_DECODE_OK);
        if (at == 0)
            assert_int_equal(instr.src[0].value, 0xabcdef40);
        if (instr.dst.file == QN_FILE_UNIFORM) {
            assert_int_equal(instr.dst.value, qn_uniform(arguments).value);
            assert_int_equal(instr.src[0].value, qn_gpr(18 + arguments++).value);
        }
        settings += instr.shared_B == 32768;
        settings += instr.entry_B == 0x7f8000;
        settings += instr.pub_words == 36 && instr.frame_B == 4096;
        settings += 0xabcdf040 + at + instr.displacement_B == 0xf0000000;
    }
    assert_int_equal(arguments, 2 * QN_HW_MAX_LOADED_ROOTS);
    assert_int_equal(settings, 4);
}

static struct drm_asahi_cmd_compute encode(const struct qn_dispatch *dispatch)
{
    struct qn_compute compute = {0};
    struct drm_asahi_cmd_compute command;

    SCRIPT(GENERAL + 0x10000);
    assert_true(qn_compute_dispatch(&compute, dispatch));
    assert_true(qn_compute_finish(&compute, &pools, &command));
    assert_true(scripted_end(QN_WINDOW_GENERAL) >= command.cdm_ctrl_stream_end + 0x800);
    qn_compute_release(&compute);
    return command;
}

static void dispatches(void **state)
{
    const struct drm_asahi_cmd_compute expected = {.cdm_ctrl_stream_base = 0x2000010000,
                                                   .cdm_ctrl_stream_end = 0x2000010034};
    const void *stream = memory_at(GENERAL + 0x10000);
    struct qn_dispatch dispatch = {
        .launch_offset = 0x900a00, .threads = {256, 1, 1}, .workgroup_size = {64, 1, 1}};

    (void)state;
    struct drm_asahi_cmd_compute command = encode(&dispatch);
    assert_memory_equal(&command, &expected, sizeof(command));
    expect_words(stream, "600fffff 00880000 01000040 00024028 40000001 00000100 00000001 00000001 "
                         "00000040 00000001 00000001 600fffff 40000000");

    dispatch.threads[1] = 0;
    encode(&dispatch);
    expect_words(stream, "600fffff 40000000");

    dispatch.indirect_address = GENERAL + 0x30000;
    encode(&dispatch);
    expect_words(stream, "600fffff 08880000 01000040 00024028 40000001 00000020 00030000 "
                         "00000040 00000001 00000001 600fffff 40000000");
}

static void each_dispatch_gets_the_weakest_barrier_that_serves(void **state)
{
    struct qn_compute compute = {.has_no_aliases = true};
    struct qn_dispatch dispatch = {.threads = {1, 1, 1}, .workgroup_size = {1, 1, 1}};
    static const struct {
        bool overlaps, after_barrier, is_indirect;
        uint32_t first_word;
    } steps[] = {
        {true, false, false, 0x600fffff}, {true, false, false, 0x00880000},
        {true, true, false, 0x60001560},  {false, false, false, 0x60001560},
        {true, false, false, 0x60001560}, {true, false, true, 0x600fffff},
    };

    (void)state;
    for (unsigned i = 0; i < ARRAY_SIZE(steps); i++) {
        const unsigned start = compute.stream.size / sizeof(uint32_t);
        if (steps[i].after_barrier)
            qn_compute_order(&compute);
        if (steps[i].overlaps)
            qn_compute_overlap(&compute);
        dispatch.indirect_address = steps[i].is_indirect ? GENERAL : 0;
        assert_true(qn_compute_dispatch(&compute, &dispatch));
        assert_int_equal(*util_dynarray_element(&compute.stream, uint32_t, start),
                         steps[i].first_word);
    }
    qn_compute_release(&compute);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPTED_TEST(entries),
        SCRIPTED_TEST(the_arena_fills_and_freed_code_makes_room),
        SCRIPTED_TEST(unpinned_code_lends_its_entry),
        SCRIPTED_TEST(graphics_launches),
        SCRIPTED_TEST(compute_launch),
        SCRIPTED_TEST(each_dispatch_gets_the_weakest_barrier_that_serves),
        SCRIPTED_TEST(an_emitted_launch_points_at_its_roots),
        SCRIPTED_TEST(targets_and_frames),
        SCRIPTED_TEST(tile_allocations),
        SCRIPTED_TEST(the_decoder_agrees),
        SCRIPTED_TEST(dispatches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
