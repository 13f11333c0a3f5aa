/* Compiles shaders for every kind of key. The hazard checker must accept the code, and what it
 * finds there must be what the compiler tells the driver. */
#include "isa/check.h"
#include "tools/compile/glsl.h"
#include "util/blend.h"
#include "util/blob.h"
#include "util/format/u_format.h"

#include "support/test.h"

#define ES3 "#version 300 es\nprecision highp float;\n"

static const char pass_through[] = ES3 "in vec4 a; void main() { gl_Position = a; }";
static const char one_colour[] = ES3 "in vec4 v; out vec4 c; void main() { c = v; }";

static struct qn_shader_summary summary; /* Of the shader prepared last. */

static nir_shader *prepare(gl_shader_stage stage, const char *source)
{
    struct qn_glsl_shader *glsl = qn_glsl_compile(stage, source);

    if (!glsl->nir)
        fail_msg("%s", glsl->log);

    nir_shader *nir = nir_shader_clone(NULL, glsl->nir);

    ralloc_free(glsl);
    qn_preprocess_shader(nir, &summary);
    qn_lower_gl_bindings(nir);
    return nir;
}

/* Checks and frees a shader. */
static struct qn_shader_info check(struct qn_shader *shader, enum qn_isa_program_kind kind,
                                   struct qn_isa_program_needs *needs)
{
    struct qn_hazard hazard;
    char text[QN_HAZARD_TEXT_SIZE];

    assert_non_null(shader);

    struct qn_shader_info info = shader->info;
    bool is_sound = qn_check_own_code(kind, shader->code, info.body_size_B, needs, &hazard) &&
                    (!info.preamble_size_B ||
                     qn_check_own_code(QN_ISA_PROGRAM_LAUNCH, shader->code + info.body_size_B,
                                       info.preamble_size_B, NULL, &hazard));

    if (!is_sound) {
        qn_hazard_format(&hazard, text);
        fail_msg("%s", text);
    }
    assert_true(needs->pub_words.size <= info.publication_count);
    qn_shader_destroy(shader);
    return info;
}

static struct qn_shader_info check_vertex(const nir_shader *nir, const struct qn_vertex_key *key)
{
    struct qn_compile_error error;
    struct qn_isa_program_needs needs;
    struct qn_shader *shader = qn_compile_vertex(nir, &summary, key, &error);

    if (!shader)
        fail_msg("%s", error.message);

    struct qn_shader_info info = check(shader, QN_ISA_PROGRAM_VERTEX, &needs);

    assert_int_equal(needs.outputs.size, info.vertex.output_words);
    assert_int_equal(needs.writes_memory, info.resources.writes_memory);
    return info;
}

static struct qn_fragment_info check_fragment(const nir_shader *nir,
                                              const struct qn_fragment_key *key,
                                              struct qn_isa_program_needs *needs)
{
    struct qn_compile_error error;
    struct qn_shader *shader = qn_compile_fragment(nir, &summary, key, &error);

    if (!shader)
        fail_msg("%s", error.message);

    struct qn_fragment_info info = check(shader, QN_ISA_PROGRAM_FRAGMENT, needs).fragment;

    assert_int_equal(needs->tests_samples, info.triggers_tests);
    assert_int_equal(needs->writes_depth, info.writes_depth);
    assert_true(!needs->loads_tile || info.needs_earlier_fragments);
    assert_true(!needs->uses_quads || info.needs_whole_quads);
    return info;
}

static struct qn_fragment_key plain_key(enum pipe_format format, unsigned samples)
{
    return (struct qn_fragment_key){.tile = {{format}, samples}, .blend = {{.write_mask = 15}}};
}

static void every_attribute_format_is_fetched(UNUSED void **state)
{
    nir_shader *nir = prepare(MESA_SHADER_VERTEX, pass_through);
    unsigned count = 0;

    for (enum pipe_format format = 0; format < PIPE_FORMAT_COUNT; format++) {
        if (!qn_supports_attribute_format(format))
            continue;

        struct qn_vertex_key key = {.attributes = {{format, count / 3 % 3, 1 << count % 3}}};

        assert_int_equal(check_vertex(nir, &key).vertex.output_words, 4);
        count++;
    }
    assert_true(count > 100);
    assert_false(qn_supports_attribute_format(PIPE_FORMAT_R64_FLOAT));
    ralloc_free(nir);
}

static void vertex_outputs_follow_the_key(UNUSED void **state)
{
    nir_shader *nir = prepare(MESA_SHADER_VERTEX, pass_through);
    struct qn_vertex_key key = {
        .varyings = {.smooth_count = 1,
                     .flat_count = 1,
                     .words = {4 * VARYING_SLOT_VAR0, 4 * VARYING_SLOT_VAR9}},
        .point_size = QN_POINT_SIZE_SHADER,
        .clip_distance_mask = 5,
    };
    struct qn_shader_info info = check_vertex(nir, &key);

    assert_int_equal(info.vertex.output_words, 4 + 2 + 1);
    assert_int_equal(info.vertex.clip_distance_count, 0); /* The shader writes none. */
    assert_int_equal(info.resources.root_mask, 1 << QN_ROOT_STAGE_VALUES);
    assert_int_equal(info.resources.stage_values_size_B,
                     offsetof(struct qn_vertex_values, point_size) + sizeof(float));
    ralloc_free(nir);
}

static void check_tile_programs(const struct qn_tile_format *tile, bool layered, uint32_t words)
{
    struct qn_background_key load = {*tile, .load_mask = 1, .layered = layered};
    struct qn_background_key clear = {*tile, .clear_mask = 1};
    struct qn_end_of_tile_key store = {*tile, .store_mask = 1, .layered = layered};
    struct qn_isa_program_needs needs;

    assert_true(check(qn_compile_background(&load), QN_ISA_PROGRAM_FRAGMENT, &needs).uses.textures);
    assert_int_equal(needs.tile_words_written, words);
    check(qn_compile_background(&clear), QN_ISA_PROGRAM_FRAGMENT, &needs);
    assert_int_equal(needs.tile_words_written, words);
    check(qn_compile_end_of_tile(&store), QN_ISA_PROGRAM_END_OF_TILE, &needs);
}

static void every_colour_format_is_blended_loaded_and_stored(UNUSED void **state)
{
    const struct qn_blend_equation equation = {PIPE_BLEND_SUBTRACT, PIPE_BLENDFACTOR_CONST_COLOR,
                                               PIPE_BLENDFACTOR_INV_SRC_ALPHA};
    nir_shader *nir = prepare(MESA_SHADER_FRAGMENT, one_colour);
    unsigned count = 0;

    for (enum pipe_format format = 0; format < PIPE_FORMAT_COUNT; format++) {
        if (!qn_tile_supports_format(format))
            continue;

        struct qn_fragment_key key = plain_key(format, 1 << count % 3);
        struct qn_isa_program_needs needs;

        assert_false(check_fragment(nir, &key, &needs).needs_earlier_fragments);
        check_tile_programs(&key.tile, count % 2, needs.tile_words_written);
        key.blend[0] = (struct qn_blend_key){true, 15, equation, equation};
        assert_int_equal(check_fragment(nir, &key, &needs).needs_earlier_fragments,
                         !util_format_is_pure_integer(format));
        count++;
    }
    assert_true(count > 100);
    ralloc_free(nir);
}

static void a_pixel_that_is_not_wholly_replaced_needs_earlier_fragments(UNUSED void **state)
{
    nir_shader *nir = prepare(MESA_SHADER_FRAGMENT, one_colour);
    struct qn_fragment_key key = plain_key(PIPE_FORMAT_R8G8_UNORM, 1);
    struct qn_isa_program_needs needs;

    for (unsigned mask = 0; mask < 16; mask++) {
        key.blend[0].write_mask = mask;
        assert_int_equal(check_fragment(nir, &key, &needs).needs_earlier_fragments, mask % 4 != 3);
    }
    key.logic_op_enabled = true;
    key.logic_op = PIPE_LOGICOP_XOR;
    assert_true(check_fragment(nir, &key, &needs).needs_earlier_fragments);

    key = plain_key(PIPE_FORMAT_R8G8_UNORM, 1);
    key.tile.formats[1] = PIPE_FORMAT_R8_UNORM;
    assert_true(check_fragment(nir, &key, &needs).needs_earlier_fragments);
    ralloc_free(nir);
}

static void only_shaders_that_change_coverage_trigger_tests(UNUSED void **state)
{
    static const struct {
        const char *source;
        bool alpha_to_coverage, masks_samples, triggers_tests;
    } cases[] = {
        {one_colour, false, false, false},
        {one_colour, true, false, true},
        {one_colour, false, true, true},
        {ES3 "void main() { discard; }", false, false, true},
        {ES3 "in float v; void main() { gl_FragDepth = v; }", false, false, true},
        {ES3 "in float v; void main() { if (v < 0.0) discard; gl_FragDepth = v; }", true, true,
         true},
    };

    for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
        nir_shader *nir = prepare(MESA_SHADER_FRAGMENT, cases[i].source);
        struct qn_fragment_key key = plain_key(PIPE_FORMAT_R8G8B8A8_UNORM, 4);
        struct qn_isa_program_needs needs;

        key.alpha_to_coverage = cases[i].alpha_to_coverage;
        key.masks_samples = cases[i].masks_samples;
        assert_int_equal(check_fragment(nir, &key, &needs).triggers_tests, cases[i].triggers_tests);
        ralloc_free(nir);
    }
}

static void only_the_varyings_in_use_get_words(UNUSED void **state)
{
    nir_shader *nir =
        prepare(MESA_SHADER_FRAGMENT,
                ES3 "flat in vec4 a; centroid in vec4 b; out vec4 c;"
                    "void main() { c = vec4(a.x, b.yw, gl_FragCoord.z + gl_PointCoord.y); }");
    struct qn_fragment_key key = plain_key(PIPE_FORMAT_R8G8B8A8_UNORM, 2);
    struct qn_isa_program_needs needs;
    struct qn_fragment_info info = check_fragment(nir, &key, &needs);

    assert_int_equal(info.varyings.smooth_count, 2);
    assert_int_equal(info.varyings.flat_count, 1);
    assert_true(info.reads_depth && info.reads_point_coord);
    assert_int_equal(needs.coefficients.size, 1 + 3 + 1 + 2);
    ralloc_free(nir);
}

static void attachments_lie_one_after_another(UNUSED void **state)
{
    struct qn_tile_format tile = {
        {PIPE_FORMAT_R8_UNORM, PIPE_FORMAT_NONE, PIPE_FORMAT_B5G6R5_UNORM, PIPE_FORMAT_R32_UINT},
        .samples = 4};
    struct qn_tile_layout layout;

    assert_true(qn_tile_layout_init(&layout, &tile));
    assert_memory_equal(layout.offset_B, ((uint8_t[]){0, 4, 8, 16}), 4);
    assert_int_equal(layout.sample_size_B, 24);
    assert_int_equal(layout.height_px, 16);

    for (unsigned i = 0; i < 5; i++)
        tile.formats[i] = PIPE_FORMAT_R32G32B32A32_FLOAT;
    assert_false(qn_tile_layout_init(&layout, &tile));
    tile.samples = 1;
    assert_true(qn_tile_layout_init(&layout, &tile));

    assert_true(qn_tile_layout_init(&layout, &(struct qn_tile_format){.samples = 2}));
    assert_int_equal(layout.sample_size_B, 8);
}

static void the_widest_attachments_spill_until_the_rest_fit(UNUSED void **state)
{
    struct qn_tile_format tile = {.samples = 1};
    struct qn_tile_layout layout;

    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++)
        tile.formats[i] = PIPE_FORMAT_R32G32B32A32_FLOAT;
    qn_tile_spill_to_fit(&tile);
    assert_int_equal(tile.spilled, 0);

    tile.samples = 4;
    tile.formats[7] = PIPE_FORMAT_R8G8B8A8_UNORM;
    qn_tile_spill_to_fit(&tile);
    assert_int_equal(tile.spilled, BITFIELD_RANGE(3, 4));
    assert_true(qn_tile_layout_init(&layout, &tile));
    assert_int_equal(layout.offset_B[7], 48);
    assert_int_equal(layout.marker_B, 52);
    assert_int_equal(layout.sample_size_B, 56);
}

static void clear_colours_are_packed_as_the_tile_holds_them(UNUSED void **state)
{
    const uint32_t real[4] = {fui(1.5f), fui(0.25f), fui(-1.0f), fui(0.6f)};
    const uint32_t whole[4] = {300, 2, -200, 7};
    const struct {
        enum pipe_format format;
        const uint32_t *rgba;
        uint32_t words[2];
    } cases[] = {
        {PIPE_FORMAT_B8G8R8A8_UNORM, real, {0x990040ff}},
        {PIPE_FORMAT_R8G8B8X8_UNORM, real, {0xff0040ff}},
        {PIPE_FORMAT_R8G8B8A8_SRGB, real, {0x990089ff}},
        {PIPE_FORMAT_R8G8B8A8_SNORM, real, {0x4c81207f}},
        {PIPE_FORMAT_R10G10B10A2_UNORM, real, {0x800403ff}},
        {PIPE_FORMAT_R11G11B10_FLOAT, real, {0x001a03e0}},
        {PIPE_FORMAT_B5G5R5A1_UNORM, real, {0x34213c00, 0x3c000000}},
        {PIPE_FORMAT_R16G16_FLOAT, real, {0x34003e00}},
        {PIPE_FORMAT_R8G8B8A8_SINT, whole, {0x0780027f}},
        {PIPE_FORMAT_R10G10B10A2_UINT, whole, {0x0002012c, 0x000303ff}},
        {PIPE_FORMAT_R32G32_SINT, whole, {300, 2}},
    };

    for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
        struct qn_tile_format tile = {{PIPE_FORMAT_R8_UNORM, cases[i].format}, .samples = 1};
        struct qn_background_values values = {0};

        qn_tile_pack_clear(&values, &tile, 1, cases[i].rgba);
        assert_int_equal(values.clear_words[1], cases[i].words[0]);
        assert_int_equal(values.clear_words[2], cases[i].words[1]);
    }
}

static void a_shader_survives_the_cache_unless_it_is_cut_short(UNUSED void **state)
{
    struct qn_background_key key = {{{PIPE_FORMAT_R8_UNORM}, .samples = 1}, .clear_mask = 1};
    struct qn_shader *shader = qn_compile_background(&key);
    struct blob blob;
    struct blob_reader reader;

    blob_init(&blob);
    qn_shader_serialize(&blob, shader);
    blob_reader_init(&reader, blob.data, blob.size);

    struct qn_shader *copy = qn_shader_deserialize(&reader);

    assert_memory_equal(copy, shader,
                        sizeof(*shader) + shader->info.body_size_B + shader->info.preamble_size_B);
    for (size_t size_B = 0; size_B < blob.size; size_B++) {
        blob_reader_init(&reader, blob.data, size_B);
        assert_null(qn_shader_deserialize(&reader));
    }
    qn_shader_destroy(copy);
    qn_shader_destroy(shader);
    blob_finish(&blob);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_attribute_format_is_fetched),
        cmocka_unit_test(vertex_outputs_follow_the_key),
        cmocka_unit_test(every_colour_format_is_blended_loaded_and_stored),
        cmocka_unit_test(a_pixel_that_is_not_wholly_replaced_needs_earlier_fragments),
        cmocka_unit_test(only_shaders_that_change_coverage_trigger_tests),
        cmocka_unit_test(only_the_varyings_in_use_get_words),
        cmocka_unit_test(attachments_lie_one_after_another),
        cmocka_unit_test(the_widest_attachments_spill_until_the_rest_fit),
        cmocka_unit_test(clear_colours_are_packed_as_the_tile_holds_them),
        cmocka_unit_test(a_shader_survives_the_cache_unless_it_is_cut_short),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
