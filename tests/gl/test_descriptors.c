/* What shaders find out about textures and samplers only when they run. */
#include <stdio.h>

#include "harness.h"

#define UNITS 16
#define OLD_VERTEX_SHADER "void main() { gl_Position = gl_Vertex; }"

static void number_units(const char *name)
{
    GLint units[UNITS];

    for (int i = 0; i < UNITS; i++)
        units[i] = i;
    glUniform1iv(uniform(name), UNITS, units);
}

/* Column i shows unit i: its border in red and green, and its texel in blue. */
static uint32_t border_and_texel(int x, int y)
{
    (void)y;
    return RGBA(8 * (x % UNITS + 1), 200 - 8 * (x % UNITS), 4 * (x % UNITS + 1), 255);
}

CORE_GL_TEST(every_unit_has_a_shared_exponent_border_beside_a_fetch)
{
    char source[4096];
    int length = sprintf(
        source,
        GLSL330(uniform sampler2D images[16]; out vec4 result;) "void main() { int unit = int(gl_FragCoord.x) %% 16;");

    for (int i = 0; i < UNITS; i++) {
        const float texel[] = {1, 1, (float)(4 * (i + 1)) / 255};

        glActiveTexture(GL_TEXTURE0 + i);
        make_texture(GL_RGB9_E5, 1, 1, 1, NULL);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGB, GL_FLOAT, texel);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER);
        glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR,
                         (float[]){(float)(8 * (i + 1)) / 255, (float)(200 - 8 * i) / 255, 0, 1});
        length +=
            sprintf(source + length,
                    "if (unit == %d) result = vec4(textureLod(images[%d], vec2(3, 0), 0.0).rg,"
                    "texelFetch(images[%d], ivec2(0), 0).ba);",
                    i, i, i);
    }
    sprintf(source + length, "}");
    use_program(NULL, source);
    number_units("images");
    fill_viewport();
    expect_picture(SIZE, SIZE, border_and_texel, 1);
}

/* Past the right edge, the even units repeat and give red, and the odd ones clamp and give green.
 */
static void bind_numbered_textures(void)
{
    for (int i = 0; i < UNITS; i++) {
        glActiveTexture(GL_TEXTURE0 + i);
        make_texture(GL_RGBA8, 1, 2, 1, (uint32_t[]){RGBA(i + 1, 0, 0, 0), RGBA(0, i + 1, 0, 0)});
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, i % 2 ? GL_CLAMP_TO_EDGE : GL_REPEAT);
    }
    number_units("images");
}

COMPATIBILITY_GL_TEST(a_uniform_indexes_an_array_of_samplers)
{
    use_program(OLD_VERTEX_SHADER,
                "uniform sampler2D images[16]; uniform int unit;"
                "void main() { gl_FragColor = texture2D(images[unit], vec2(1.25, 0.5)); }");
    bind_numbered_textures();
    for (int i = 0; i < UNITS; i++) {
        glUniform1i(uniform("unit"), i);
        fill_viewport();
        expect_all(i % 2 ? RGBA(0, i + 1, 0, 0) : RGBA(i + 1, 0, 0, 0));
    }
}

COMPATIBILITY_GL_TEST(a_loop_counter_indexes_an_array_of_samplers)
{
    uint32_t sum = BLANK;

    use_program(OLD_VERTEX_SHADER, "uniform sampler2D images[16]; uniform int count;"
                                   "void main() { gl_FragColor = vec4(0);"
                                   "for (int i = 0; i < count; i++)"
                                   "gl_FragColor += texture2D(images[i], vec2(1.25, 0.5)); }");
    bind_numbered_textures();
    for (int i = 0; i < UNITS; i++) {
        sum += i % 2 ? RGBA(0, i + 1, 0, 0) : RGBA(i + 1, 0, 0, 0);
        glUniform1i(uniform("count"), i + 1);
        fill_viewport();
        expect_all(sum);
    }
}

/* Level i is 20 i in each channel. At one texel of level 0 to a pixel, the LOD is 0. */
static void make_levels(void)
{
    static uint32_t texels[SIZE * SIZE];

    make_texture(GL_RGBA8, 7, SIZE, SIZE, NULL);
    for (int level = 0; level < 7; level++) {
        for (int i = 0; i < SIZE * SIZE; i++)
            texels[i] = 20 * level * RGBA(1, 1, 1, 1);
        glTexSubImage2D(GL_TEXTURE_2D, level, 0, 0, SIZE >> level, SIZE >> level, GL_RGBA,
                        GL_UNSIGNED_BYTE, texels);
    }
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_LINEAR);
}

COMPATIBILITY_GL_TEST(both_biases_move_every_kind_of_lod)
{
    static const struct {
        float of_sampler, of_unit;
    } biases[] = {{0, 0}, {1, 0}, {0, -1}, {2.5f, -1}, {-0.75f, -0.5f}, {2, 1}, {9, 7}, {-9, -7}};
    static const char *const samples[] = {
        "texture(image, 4.0 * uv)",
        "texture(image, 2.0 * uv, 1.0)",
        "textureLod(image, uv, 2.0)",
        "textureLodOffset(image, uv, 2.0, ivec2(1))",
        "textureGrad(image, uv, vec2(4.0 / 64.0, 0), vec2(0, 4.0 / 64.0))",
        "textureGradOffset(image, uv, vec2(4.0 / 64.0, 0), vec2(0, 4.0 / 64.0), ivec2(1))",
    };

    make_levels();
    for (size_t s = 0; s < sizeof(samples) / sizeof(samples[0]); s++) {
        char source[512];

        /* A fetch heeds no bias. */
        snprintf(source, sizeof(source),
                 GLSL330(uniform sampler2D image; in vec2 uv; out vec4 result;) "void main() { result = vec4(%s.rgb, texelFetch(image, "
                                         "ivec2(0), 2).a); }",
                         samples[s]);
        use_program(NULL, source);
        for (size_t i = 0; i < sizeof(biases) / sizeof(biases[0]); i++) {
            const float lod = 2 + biases[i].of_sampler + biases[i].of_unit;
            const int grey = lod < 0 ? 0 : lod > 6 ? 120 : (int)(20 * lod);

            glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_LOD_BIAS, biases[i].of_sampler);
            glTexEnvf(GL_TEXTURE_FILTER_CONTROL, GL_TEXTURE_LOD_BIAS, biases[i].of_unit);
            fill_viewport();
            expect_all_near(RGBA(grey, grey, grey, 40), 1);
        }
    }
}

/* Each bias is rounded to a 64th of a level, and the two errors must not add up to more. */
CORE_GL_TEST(two_fractional_biases_are_off_by_a_step_at_most)
{
    const uint32_t black[4] = {BLACK, BLACK, BLACK, BLACK}, white = WHITE;

    make_texture(GL_RGBA8, 2, 2, 2, black);
    glTexSubImage2D(GL_TEXTURE_2D, 1, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &white);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_LOD_BIAS, -63.5f / 64);
    use_program(NULL, GLSL330(uniform sampler2D image; uniform float bias; in vec2 uv; out vec4 result; void main() { result = texture(image, 32.0 * uv, bias); }));
    glUniform1f(uniform("bias"), 95.9f / 64);
    fill_viewport();
    expect_all_near(RGBA(129, 129, 129, 255), 4);

    float most;
    glGetFloatv(GL_MAX_TEXTURE_LOD_BIAS, &most);
    glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_LOD_BIAS, most);
    glUniform1f(uniform("bias"), 0.5f - most);
    fill_viewport();
    expect_all_near(RGBA(128, 128, 128, 255), 1);
}

static GLuint make_separate(GLenum type, const char *text)
{
    const char *parts[] = {"#version 330\n"
                           "#extension GL_ARB_separate_shader_objects : require\n"
                           "#extension GL_ARB_shading_language_420pack : require\n"
                           "#extension GL_ARB_shader_image_load_store : require\n",
                           text};

    return glCreateShaderProgramv(type, 2, parts);
}

/* test_gl.py counts what this compiles. */
CORE_GL_TEST(three_shaders_serve_many_states)
{
    static const struct {
        GLenum attribute_type, texel_format, factor;
        uint32_t one; /* in both the attribute and the texel */
    } states[] = {
        {GL_UNSIGNED_BYTE, GL_R8, GL_ONE, 0xff},
        {GL_UNSIGNED_SHORT, GL_R16, GL_SRC_ALPHA, 0xffff},
        {GL_HALF_FLOAT, GL_R16F, GL_ONE_MINUS_DST_ALPHA, 0x3c00},
        {GL_FLOAT, GL_R32F, GL_ONE_MINUS_DST_COLOR, 0x3f800000},
    };
    const GLuint vertex =
        make_separate(GL_VERTEX_SHADER,
                      "layout(location = 0) in vec4 position; layout(location = 1) in float one;"
                      "layout(location = 0) out float a; layout(location = 1) out vec2 b;"
                      "void main() { gl_Position = position; a = one; b = vec2(0, one); }");
    const GLuint fragments[] = {
        make_separate(GL_FRAGMENT_SHADER,
                      "layout(location = 0) in float a; uniform sampler2D levels;"
                      "layout(binding = 1) uniform samplerBuffer texels;"
                      "writeonly uniform imageBuffer image; out vec4 result;"
                      "void main() { imageStore(image, 0, vec4(1)); result = vec4(a,"
                      "texelFetch(texels, 0).r, textureLod(levels, vec2(0), 1.0).b, 1); }"),
        make_separate(GL_FRAGMENT_SHADER, "layout(location = 1) in vec2 b; out vec4 result;"
                                          "void main() { result = b.xyxy; }"),
    };
    GLuint pipeline, textures[2];
    uint32_t stored;

    glGenProgramPipelines(1, &pipeline);
    glBindProgramPipeline(pipeline);
    glUseProgramStages(pipeline, GL_VERTEX_SHADER_BIT, vertex);
    glGenTextures(2, textures);
    make_levels();
    glEnable(GL_BLEND);
    glEnableVertexAttribArray(1);
    glVertexAttribDivisor(1, 1);
    for (int i = 0; i < 4; i++) {
        const GLuint target = make_buffer(GL_ARRAY_BUFFER, &(uint32_t){0}, 4);
        const GLuint ones = make_buffer(GL_ARRAY_BUFFER, &states[i].one, 4);

        glVertexAttribPointer(1, 1, states[i].attribute_type, GL_TRUE, 0, NULL);
        glBlendFunc(states[i].factor, GL_ZERO);
        glActiveTexture(GL_TEXTURE0);
        glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_LOD_BIAS, (float)i);
        glActiveTexture(GL_TEXTURE1);
        for (int t = 0; t < 2; t++) {
            glBindTexture(GL_TEXTURE_BUFFER, textures[t]);
            glTexBuffer(GL_TEXTURE_BUFFER, states[i].texel_format, t ? ones : target);
        }
        glBindImageTexture(0, textures[0], 0, GL_FALSE, 0, GL_WRITE_ONLY, states[i].texel_format);
        for (int f = 0; f < 2; f++) {
            glUseProgramStages(pipeline, GL_FRAGMENT_SHADER_BIT, fragments[f]);
            clear_to(BLANK);
            fill_viewport();
            expect_all(f ? GREEN : RGBA(255, 255, 20 * (1 + i), 255));
        }
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
        read_words(target, &stored, 1);
        assert_int_equal(stored, states[i].one);
    }
}
