/* The ways of reading a texture that OpenGL 3.3 and OpenGL ES 3.1 add. */
#include "harness.h"

#include <stdio.h>

static const uint32_t corners[] = {RGBA(10, 1, 0, 0), RGBA(20, 2, 0, 0), RGBA(30, 3, 0, 0),
                                   RGBA(40, 4, 0, 0)};

/* Fills the viewport with an expression of `image`. */
static void show(const char *sampler, const char *colour)
{
    bool is_es = glGetString(GL_VERSION)[0] == 'O';
    const char *version = is_es ? "310 es" : "140";
    char vertex[128], fragment[512];
    snprintf(vertex, sizeof(vertex),
             "#version %s\nin vec4 position; void main() { gl_Position = position; }", version);
    snprintf(fragment, sizeof(fragment),
             "#version %s\nprecision highp float; uniform highp %s image; out vec4 result;\n"
             "void main() { result = %s; }",
             version, sampler, colour);
    use_program(vertex, fragment);
    fill_viewport();
}

static GLuint bind_new_texture(GLenum target)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(target, texture);
    return texture;
}

static void make_depth(GLenum format, int width, int height, const float *depths)
{
    make_texture(format, 1, width, height, NULL);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, width, height, GL_DEPTH_COMPONENT, GL_FLOAT, depths);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
}

GL_TEST(gathers_take_a_channel_an_offset_or_a_comparison)
{
    make_texture(GL_RGBA8, 1, 2, 2, corners);
    show("sampler2D", "textureGather(image, vec2(0.5), 1)");
    expect_all(RGBA(3, 4, 2, 1));
    show("sampler2D", "textureGatherOffset(image, vec2(0.5), ivec2(-7, 0))");
    expect_all(RGBA(40, 30, 10, 20));
    make_depth(GL_DEPTH_COMPONENT32F, 2, 2, (float[]){0.1f, 0.9f, 0.9f, 0.9f});
    show("sampler2DShadow", "textureGather(image, vec2(0.5), 0.5)");
    expect_all(RGBA(255, 255, 255, 0));
}

GL_TEST(either_half_of_a_depth_stencil_texture_is_sampled)
{
    make_texture(GL_DEPTH24_STENCIL8, 1, 1, 1, NULL);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8,
                    &(uint32_t){0xffffff00 | 77});
    show("sampler2D", "texture(image, vec2(0.5))");
    expect_all(RED);
    glTexParameteri(GL_TEXTURE_2D, GL_DEPTH_STENCIL_TEXTURE_MODE, GL_STENCIL_INDEX);
    show("usampler2D", "vec4(texture(image, vec2(0.5))) / 255.0");
    expect_all(RGBA(77, 0, 0, 1));
}

GL_TEST(an_incomplete_multisampled_texture_is_black)
{
    show("sampler2DMS", "texelFetch(image, ivec2(0), 1)");
    expect_all(BLACK);
}

GL_TEST(a_shared_exponent_texture_has_a_border)
{
    make_texture(GL_RGB9_E5, 1, 1, 1, NULL);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGB, GL_FLOAT, (float[]){1, 0, 0.25f});
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER);
    glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, (float[]){0.2f, 0.4f, 0.55f, 0});
    show("sampler2D", "texture(image, vec2(3, 0.5))");
    expect_all(RGBA(51, 102, 140, 255));
    show("sampler2D", "textureGather(image, vec2(1, 0.5), 1)");
    expect_all(RGBA(0, 102, 102, 0));
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_G, GL_BLUE);
    show("sampler2D", "texture(image, vec2(1, 0.5))");
    expect_all(RGBA(153, 102, 102, 255));
}

COMPATIBILITY_GL_TEST(a_buffer_texture_has_the_format_last_given)
{
    static const struct {
        GLenum format;
        uint32_t second_texel;
    } cases[] = {
        {GL_RGBA8, RGBA(50, 60, 70, 80)},      {GL_R8, RGBA(20, 0, 0, 255)},
        {GL_RG8, RGBA(30, 40, 0, 255)},        {GL_ALPHA8, RGBA(0, 0, 0, 20)},
        {GL_INTENSITY8, RGBA(20, 20, 20, 20)}, {GL_LUMINANCE8_ALPHA8, RGBA(30, 30, 30, 40)},
    };
    GLuint buffer = make_buffer(GL_TEXTURE_BUFFER, (uint8_t[]){10, 20, 30, 40, 50, 60, 70, 80}, 8);
    bind_new_texture(GL_TEXTURE_BUFFER);
    show("samplerBuffer", "texelFetch(image, 1)");
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        glTexBuffer(GL_TEXTURE_BUFFER, cases[i].format, buffer);
        fill_viewport();
        expect_all(cases[i].second_texel);
    }
}

CORE_GL_TEST(a_buffer_texture_ends_with_its_last_whole_texel)
{
    const uint32_t words[] = {1, 2, 3, 4, 5, 6, 7, 8};
    bind_new_texture(GL_TEXTURE_BUFFER);
    glTexBuffer(GL_TEXTURE_BUFFER, GL_RGB32UI,
                make_buffer(GL_TEXTURE_BUFFER, words, sizeof(words)));
    show("usamplerBuffer",
         "vec4(texelFetch(image, int(gl_FragCoord.x) - 1).rgb, textureSize(image)) / 255.0");
    expect_rectangle(0, 0, 1, SIZE, RGBA(0, 0, 0, 2));
    expect_rectangle(1, 0, 1, SIZE, RGBA(1, 2, 3, 2));
    expect_rectangle(2, 0, 1, SIZE, RGBA(4, 5, 6, 2));
    expect_rectangle(3, 0, SIZE - 3, SIZE, RGBA(0, 0, 0, 2));
}

CORE_GL_TEST(rectangles_and_rows_are_sampled_and_measured)
{
    bind_new_texture(GL_TEXTURE_RECTANGLE);
    glTexImage2D(GL_TEXTURE_RECTANGLE, 0, GL_RGBA8, 2, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, corners);
    show("sampler2DRect", "vec4(texture(image, vec2(1, 1.5)).r, texelFetch(image, ivec2(1, 0)).r,"
                          "vec2(textureSize(image)) / 255.0)");
    expect_all(RGBA(35, 20, 2, 2));
    bind_new_texture(GL_TEXTURE_1D_ARRAY);
    glTexStorage2D(GL_TEXTURE_1D_ARRAY, 1, GL_RGBA8, 1, 4);
    glTexSubImage2D(GL_TEXTURE_1D_ARRAY, 0, 0, 0, 1, 4, GL_RGBA, GL_UNSIGNED_BYTE, corners);
    show("sampler1DArray",
         "vec4(texture(image, vec2(0.5, 2.2)).r, texelFetch(image, ivec2(0, 3), 0).r,"
         "vec2(textureSize(image, 0)) / 255.0)");
    expect_all(RGBA(30, 40, 1, 4));
}

COMPATIBILITY_GL_TEST(the_old_clamp_blends_with_the_border)
{
    make_texture(GL_RGBA8, 1, 2, 2, corners);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP);
    glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, (float[]){0, 0, 0.4f, 0});
    show("sampler2D", "texture(image, vec2(5, 0.25))");
    expect_all(RGBA(10, 1, 51, 0));
    show("sampler2D", "textureOffset(image, vec2(1.75, 0.25), ivec2(-2, 0))");
    expect_all(RGBA(20, 2, 0, 0));
}

COMPATIBILITY_GL_TEST(an_old_comparison_follows_the_depth_mode)
{
    static const struct {
        GLenum mode;
        uint32_t passed, failed;
    } cases[] = {{GL_LUMINANCE, WHITE, BLACK},
                 {GL_INTENSITY, WHITE, BLANK},
                 {GL_ALPHA, BLACK, BLANK},
                 {GL_RED, RED, BLACK}};
    make_depth(GL_DEPTH_COMPONENT16, 2, 1, (float[]){0.9f, 0.1f});
    use_program("void main() { gl_Position = gl_Vertex; }",
                "uniform sampler2DShadow image; void main() {"
                "gl_FragColor = shadow2D(image, vec3(gl_FragCoord.x / 2.0, 0.5, 0.5)); }");
    for (int i = 0; i < 4; i++) {
        glTexParameteri(GL_TEXTURE_2D, GL_DEPTH_TEXTURE_MODE, (GLint)cases[i].mode);
        fill_viewport();
        expect_rectangle(0, 0, 1, SIZE, cases[i].passed);
        expect_rectangle(1, 0, 1, SIZE, cases[i].failed);
    }
}
