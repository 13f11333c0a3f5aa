/* A shader that is past a limit of the hardware fails to link, and the log names the limit. One
 * that links draws, under any state. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

#define FRAME_WORDS 8192
#define DEEPEST_LOOP 63

static char *text;
static size_t text_size_B;

/* What is printed is in `text` once the stream is closed. */
static FILE *begin_text(void)
{
    free(text);
    return open_memstream(&text, &text_size_B);
}

static void attach(GLuint program, GLenum type, const char *first, const char *second)
{
    const char *parts[] = {"#version 330 compatibility\n"
                           "#extension GL_ARB_compute_shader : enable\n"
                           "#extension GL_ARB_separate_shader_objects : enable\n"
                           "#extension GL_ARB_shader_storage_buffer_object : enable\n"
                           "uniform int one = 1; uniform sampler2D image;\n",
                           first, second};
    GLuint shader = glCreateShader(type);

    glShaderSource(shader, 3, parts, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

/* If it does not link, the log must hold `limit`. */
static bool links(GLuint program, const char *limit)
{
    GLint linked;
    char log[1024];

    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    glGetProgramInfoLog(program, sizeof(log), NULL, log);
    if (!linked && !strstr(log, limit))
        fail_msg("the log does not say '%s': %s", limit, log);
    return linked;
}

/* ---- Limits of every stage. `text` defines `int f()`, which gives 255. ---- */

enum stage {
    VERTEX,
    FRAGMENT,
    GEOMETRY,
    COMPUTE,
    SEPARATE_VERTEX,
    SEPARATE_FRAGMENT,
    VERTEX_THAT_FEEDS,
    VERTEX_WITH_XFB,
    VERTEX_OF_MANY_OUTPUTS,
    STAGE_COUNT,
};

#define PLACE "gl_Position = gl_ClipVertex = vec4(0, 0, 0, 1);"
#define VERTEX_MAIN(value) "out float v; void main() { v = float(" value ");" PLACE "}"
#define FRAGMENT_MAIN(input, value)                                                                \
    "in float " input "; void main() { gl_FragColor = vec4(" value ") / 255.0; }"
#define GEOMETRY_MAIN(value)                                                                       \
    "layout(points) in; layout(points, max_vertices = 1) out; in float v[]; out float g;"          \
    "void main() { g = float(" value ");" PLACE "EmitVertex(); }"

static const struct {
    GLenum type; /* of the shader that calls f */
    const char *main, *vertex, *geometry, *fragment;
} stages[STAGE_COUNT] = {
    [VERTEX] = {GL_VERTEX_SHADER, VERTEX_MAIN("f()"), .fragment = FRAGMENT_MAIN("v", "v")},
    [FRAGMENT] = {GL_FRAGMENT_SHADER, FRAGMENT_MAIN("v", "f()"), VERTEX_MAIN("0")},
    [GEOMETRY] = {GL_GEOMETRY_SHADER, GEOMETRY_MAIN("f()"), VERTEX_MAIN("0"),
                  .fragment = FRAGMENT_MAIN("g", "g")},
    [COMPUTE] = {GL_COMPUTE_SHADER, "layout(local_size_x = 1) in; buffer B { int result; };"
                                    "void main() { result = f(); }"},
    [SEPARATE_VERTEX] = {GL_VERTEX_SHADER, VERTEX_MAIN("f()"), .fragment = FRAGMENT_MAIN("v", "v")},
    [SEPARATE_FRAGMENT] = {GL_FRAGMENT_SHADER, FRAGMENT_MAIN("v", "f()"), VERTEX_MAIN("0")},
    [VERTEX_THAT_FEEDS] = {GL_VERTEX_SHADER, VERTEX_MAIN("f()"), .geometry = GEOMETRY_MAIN("v[0]"),
                           .fragment = FRAGMENT_MAIN("g", "g")},
    [VERTEX_WITH_XFB] = {GL_VERTEX_SHADER, VERTEX_MAIN("f()"), .fragment = FRAGMENT_MAIN("v", "v")},
    /* Its outputs do not all fit, so its code depends on which the fragment shader reads. */
    [VERTEX_OF_MANY_OUTPUTS] = {GL_VERTEX_SHADER,
                                "layout(location = 0) out vec4 w[24]; out vec4 gl_TexCoord[3];"
                                "void main() {"
                                "for (int i = 0; i < 24; i++) w[i] = vec4(one * i);"
                                "for (int i = 0; i < 3; i++) gl_TexCoord[i] = vec4(one + i);"
                                "w[1] = textureLod(image, vec2(one), 0.0);"
                                "w[0].x = float(f());" PLACE "}",
                                .fragment = "layout(location = 0) in vec4 w[24]; void main() {"
                                            "gl_FragColor = w[0].xxxx / 255.0; }"},
};

static bool use_stage(enum stage stage, const char *limit)
{
    const bool is_separate =
        stage == SEPARATE_VERTEX || stage == SEPARATE_FRAGMENT || stage == VERTEX_OF_MANY_OUTPUTS;
    GLuint program = glCreateProgram(), rest = is_separate ? glCreateProgram() : program, pipeline;

    attach(program, stages[stage].type, text, stages[stage].main);
    if (stages[stage].vertex)
        attach(rest, GL_VERTEX_SHADER, "", stages[stage].vertex);
    if (stages[stage].geometry)
        attach(rest, GL_GEOMETRY_SHADER, "", stages[stage].geometry);
    if (stages[stage].fragment)
        attach(rest, GL_FRAGMENT_SHADER, "", stages[stage].fragment);
    if (stage == VERTEX_WITH_XFB)
        glTransformFeedbackVaryings(program, 1, (const char *[]){"v"}, GL_INTERLEAVED_ATTRIBS);
    glProgramParameteri(program, GL_PROGRAM_SEPARABLE, is_separate);
    glProgramParameteri(rest, GL_PROGRAM_SEPARABLE, is_separate);
    if (!links(program, limit))
        return false;

    glUseProgram(is_separate ? 0 : program);
    if (is_separate) {
        const bool is_vertex = stages[stage].type == GL_VERTEX_SHADER;

        assert_true(links(rest, ""));
        glGenProgramPipelines(1, &pipeline);
        glBindProgramPipeline(pipeline);
        glUseProgramStages(pipeline, GL_VERTEX_SHADER_BIT, is_vertex ? program : rest);
        glUseProgramStages(pipeline, GL_FRAGMENT_SHADER_BIT, is_vertex ? rest : program);
    }
    return true;
}

static void expect_a_white_point(void)
{
    clear_to(BLANK);
    glViewport(0, 0, 1, 1);
    glDrawArrays(GL_POINTS, 0, 1);
    expect_rectangle(0, 0, 1, 1, WHITE);
}

static void expect_result(enum stage stage)
{
    const GLenum target =
        stage == COMPUTE ? GL_SHADER_STORAGE_BUFFER : GL_TRANSFORM_FEEDBACK_BUFFER;
    GLuint buffer = make_indexed_buffer(target, 0, NULL, 4);
    uint32_t word;

    if (stage == COMPUTE) {
        glDispatchCompute(1, 1, 1);
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
        read_words(buffer, &word, 1);
        assert_int_equal(word, 255);
    } else if (stage == VERTEX_WITH_XFB) {
        glBeginTransformFeedback(GL_POINTS);
        expect_a_white_point();
        glEndTransformFeedback();
        read_words(buffer, &word, 1);
        assert_memory_equal(&word, &(float){255}, sizeof(word));
    } else {
        expect_a_white_point();
    }
}

static void check_every_stage(void (*write)(unsigned), unsigned fitting, unsigned too_much,
                              const char *limit)
{
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        write(too_much);
        /* The second link could be served from a cache. */
        for (int attempt = 0; attempt < 2; attempt++) {
            if (use_stage(stage, limit))
                fail_msg("stage %d links", stage);
        }
        write(fitting);
        if (!use_stage(stage, limit))
            fail_msg("stage %d does not link", stage);
        expect_result(stage);
    }
}

static void write_array(unsigned words)
{
    FILE *out = begin_text();

    fprintf(out,
            "int f() { int a[%u]; for (int i = 0; i < %u * one; i++) a[i] = i;"
            "return a[%u * one] - a[%u * one]; }",
            words, words, words - 1, words - 256);
    fclose(out);
}

REGISTERED_TEST(local_arrays_are_limited_when_linking, TEST_HEAVY, API_COMPATIBILITY)
{
    check_every_stage(write_array, FRAME_WORDS - 48, FRAME_WORDS + 1, "the limit is 32768");
}

static void write_loops(unsigned depth)
{
    FILE *out = begin_text();

    fputs("int f() { int sum = 254;", out);
    for (unsigned i = 0; i < depth; i++)
        fprintf(out, "for (int i%u = 0; i%u < one; i%u++)", i, i, i);
    fputs("sum++; return sum; }", out);
    fclose(out);
}

REGISTERED_TEST(nested_loops_are_limited_when_linking, TEST_HEAVY, API_COMPATIBILITY)
{
    check_every_stage(write_loops, DEEPEST_LOOP, DEEPEST_LOOP + 1, "the limit is 63");
}

/* Beside the array, more values are in use than there are registers. The sample is 0. */
static void write_array_and_spills(unsigned words)
{
    enum {
        VALUES = 130
    };
    FILE *out = begin_text();

    fprintf(out, "int f() { int a[%u]; for (int i = 0; i < 256 * one; i++) a[i] = i;", words);
    for (unsigned i = 0; i < VALUES; i++)
        fprintf(out, "int v%u = a[%u * one];", i, i);
    fputs("for (int i = 0; i < one; i++) {"
          "a[i] = int(textureLod(image, vec2(a[i] + 2), 0.0).x); } int sum = a[one - 1];",
          out);
    for (unsigned i = 0; i < VALUES; i++)
        fprintf(out, "sum = sum * 3 + (v%u ^ a[%u * one]);", i, i);
    fputs("return 255 + sum; }", out);
    fclose(out);
}

/* Each of these adds code, and with it values to spill. */
static void enable_costly_state(void)
{
    make_texture(GL_RGB9_E5, 1, 1, 1, NULL);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER);
    glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, (float[]){0, 0.5f, 0.25f, 1});
    glEnable(GL_ALPHA_TEST);
    glAlphaFunc(GL_GREATER, 0.5f);
    for (int i = 0; i < 8; i++) {
        glEnable(GL_CLIP_PLANE0 + i);
        glClipPlane(GL_CLIP_PLANE0 + i, (double[]){0, 0, 0, 1});
    }
}

REGISTERED_TEST(the_largest_shader_that_links_draws_under_costly_state, TEST_HEAVY,
                API_COMPATIBILITY)
{
    static const enum stage chosen[] = {FRAGMENT, GEOMETRY, VERTEX_WITH_XFB};

    enable_costly_state();
    for (size_t i = 0; i < sizeof(chosen) / sizeof(chosen[0]); i++) {
        unsigned words = FRAME_WORDS - 512;

        for (unsigned step = 256; step; step /= 2) {
            write_array_and_spills(words + step);
            words += use_stage(chosen[i], "the limit is") ? step : 0;
        }
        write_array_and_spills(words);
        assert_true(use_stage(chosen[i], ""));
        expect_result(chosen[i]);
    }
}

/* ---- Varyings ---- */

static void print_words(FILE *out, const char *format, unsigned words)
{
    for (unsigned i = 0; i < words; i++) {
        const bool is_generic = i < 96;
        char name[32];

        snprintf(name, sizeof(name), "%s[%u][%u]", is_generic ? "w" : "gl_TexCoord", i / 4 % 24,
                 i % 4);
        fprintf(out, format, name, i + 1);
    }
}

static void attach_reader(GLuint program, unsigned words)
{
    FILE *out = begin_text();

    fputs("in vec4 w[24]; void main() { float error = 0.0;", out);
    print_words(out, "error = max(error, abs(%s - %u.0));", words);
    fputs("gl_FragColor = vec4(1.0 - error); }", out);
    fclose(out);
    attach(program, GL_FRAGMENT_SHADER, "", text);
}

/* Built-in varyings escape the front end's count. `primitive` is a geometry shader's, or NULL. */
static bool use_varyings(unsigned words, const char *primitive, const char *more)
{
    GLuint program = glCreateProgram();
    FILE *out = begin_text();

    if (primitive) {
        attach(program, GL_VERTEX_SHADER, "", "void main() { gl_Position = vec4(0); }");
        fprintf(out, "layout(points) in; layout(%s, max_vertices = 3) out;", primitive);
    }
    fprintf(out, "out vec4 w[24]; void main() { for (int i = 0; i < %d; i++) {", primitive ? 3 : 1);
    print_words(out, "%s = float(%u * one) + float(i) / 65536.0 + float(ID / 2);", words);
    fprintf(out, "%s gl_Position = vec4(%s, 0, 1); %s }}", more,
            primitive && strcmp(primitive, "points") != 0 ? "i == 1 ? 3 : -1, i == 2 ? 3 : -1"
                                                          : "4 * ID, 0",
            primitive ? "EmitVertex();" : "");
    fclose(out);
    attach(program, primitive ? GL_GEOMETRY_SHADER : GL_VERTEX_SHADER,
           primitive ? "#define ID gl_PrimitiveIDIn\n" : "#define ID gl_VertexID\n", text);

    attach_reader(program, words);
    if (!links(program, " components"))
        return false;
    glUseProgram(program);
    return true;
}

REGISTERED_TEST(vertex_outputs_that_link_leave_room_for_any_state, TEST_HEAVY, API_COMPATIBILITY)
{
    unsigned words = 128;

    while (!use_varyings(words, NULL, "gl_PointSize = float(one);"))
        words--;
    assert_in_range(words, 104, 124);
    expect_a_white_point();
    enable_costly_state();
    expect_a_white_point();
    glEnable(GL_PROGRAM_POINT_SIZE);
    expect_a_white_point();

    glEnable(GL_LINE_STIPPLE);
    glLineStipple(16, 0x00ff);
    glEnable(GL_LINE_SMOOTH);
    glLineWidth(3);
    clear_to(BLANK);
    glDrawArrays(GL_LINES, 0, 2);
    expect_rectangle(0, 0, 1, 1, WHITE);
}

REGISTERED_TEST(geometry_outputs_are_limited_when_linking, TEST_HEAVY, API_COMPATIBILITY)
{
    assert_false(use_varyings(125, "triangle_strip", ""));
    assert_true(use_varyings(124, "triangle_strip", ""));
    expect_a_white_point();
    assert_true(use_varyings(124, "line_strip", ""));
    glEnable(GL_LINE_SMOOTH);
    glLineWidth(3);
    expect_a_white_point();
    assert_false(use_varyings(124, "points", ""));
    assert_true(use_varyings(123, "points", ""));
    expect_a_white_point();

    glEnable(GL_CLIP_DISTANCE0);
    glEnable(GL_CLIP_DISTANCE5);
    assert_false(use_varyings(124, "triangle_strip", "gl_ClipDistance[0] = float(one);"));
    assert_true(use_varyings(123, "triangle_strip", "gl_ClipDistance[0] = float(one);"));
    expect_a_white_point();
}

COMPATIBILITY_GL_TEST(fragment_inputs_are_limited_when_linking)
{
    for (unsigned words = 124; words <= 125; words++) {
        GLuint program = glCreateProgram();

        attach_reader(program, words);
        glProgramParameteri(program, GL_PROGRAM_SEPARABLE, GL_TRUE);
        assert_int_equal(links(program, "more than 124 varying components"), words == 124);
    }
}

GL_TEST(an_array_of_gigabytes_is_refused_at_once)
{
    static const char *const declarations[] = {"float a[1 << 30];", "float a[65536][65536];",
                                               "struct { vec4 b[65536]; } a[65536];"};
    for (size_t i = 0; i < sizeof(declarations) / sizeof(declarations[0]); i++) {
        const char *const source[] = {"#version 310 es\nprecision highp float; void main() {",
                                      declarations[i], "}"};
        const GLuint shader = glCreateShader(GL_FRAGMENT_SHADER);
        char log[256] = "";
        GLint compiled;

        glShaderSource(shader, 3, source, NULL);
        glCompileShader(shader);
        glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
        glGetShaderInfoLog(shader, sizeof(log), NULL, log);
        assert_false(compiled);
        assert_non_null(strstr(log, "the limit for a variable"));
    }
}
