/* What the compiler does in shader code because the hardware has no form for it. */
#include "harness.h"

static uint32_t right_half(int x, int y)
{
    (void)y;
    return x >= SIZE / 2 ? RGBA(x, 0, 0, 255) : BLANK;
}

GL_TEST(a_discard_ends_an_endless_loop_in_glsl_100)
{
    use_program(
        "attribute vec4 position; void main() { gl_Position = position; }",
        "precision highp float;"
        "void main() {"
        "    float steps = 0.0, goal = gl_FragCoord.x < 32.0 ? -1.0 : floor(gl_FragCoord.x);"
        "    for (; steps != goal; steps++)"
        "        if (steps > 100.0) discard;"
        "    gl_FragColor = vec4(steps / 255.0, 0, 0, 1);"
        "}");
    fill_viewport();
    expect_picture(SIZE, SIZE, right_half, 0);
}

/* Layer 1 of each level is near but for texel (3, 0). */
static void make_shadow_array(GLenum min_filter)
{
    GLuint texture;

    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D_ARRAY, texture);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 2, GL_DEPTH_COMPONENT32F, 8, 8, 2);
    for (int level = 0; level < 2; level++) {
        float depths[2 * 8 * 8] = {0};
        int size = 8 >> level;

        depths[size * size + 3] = 1;
        glTexSubImage3D(GL_TEXTURE_2D_ARRAY, level, 0, 0, 0, size, size, 2, GL_DEPTH_COMPONENT,
                        GL_FLOAT, depths);
    }
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MIN_FILTER, (GLint)min_filter);
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
}

GL_TEST(a_comparison_in_an_array_is_offset_at_each_level)
{
    use_program(NULL, GLSL(
        uniform highp sampler2DArrayShadow depths;
        out vec4 result;
        float at(float u, float lod) {
            return textureGradOffset(depths, vec4(u, 0.01, 1, 0.5), vec2(exp2(lod) / 8.0, 0),
                                     vec2(0), ivec2(2, 0));
        }
        void main() { result = vec4(at(0.2, 0.0), at(0.3, 1.0), at(0.3, 0.0), at(0.3, 0.75)); }));
    make_shadow_array(GL_NEAREST_MIPMAP_NEAREST);
    fill_viewport();
    expect_all(RGBA(255, 255, 0, 255));
    make_shadow_array(GL_NEAREST_MIPMAP_LINEAR);
    fill_viewport();
    expect_all_near(RGBA(255, 255, 0, 191), 5);
}

GL_TEST(an_index_past_a_uniform_array_reads_mapped_memory)
{
    use_program(NULL, GLSL(
        uniform vec4 colours[4];
        uniform int index;
        out vec4 result;
        void main() { result = vec4(0, 1, min(abs(colours[index + int(gl_FragCoord.x)].x), 0.001), 1); }));
    glUniform1i(uniform("index"), 1 << 26);
    fill_viewport();
    expect_all(GREEN);
}

GL_TEST(blending_sees_only_the_alpha_that_a_format_can_hold)
{
    make_framebuffer(SIZE, SIZE, 0, GL_RGB5_A1, GL_NONE);
    use_colour_program();
    set_colour(RGBA(0, 0, 0, 160));
    fill_viewport();
    glEnable(GL_BLEND);
    glBlendFunc(GL_DST_ALPHA, GL_ZERO);
    set_colour(GREEN);
    fill_viewport();
    expect_all(GREEN);
}

/* A preamble has no frame to spill to, and under QUINCE_DEBUG=spill this one would need it. */
GL_TEST(uniform_work_may_need_more_registers_than_there_are)
{
    use_program(NULL, GLSL(
        uniform mat4 a, b;
        out vec4 result;
        void main() { result = (a * b + b * a) * vec4(gl_FragCoord.w); }));
    glUniformMatrix4fv(uniform("a"), 1, GL_FALSE,
                       (float[16]){[0] = 1, [5] = 1, [10] = 1, [15] = 1});
    glUniformMatrix4fv(uniform("b"), 1, GL_FALSE, (float[16]){[1] = 0.5f, [11] = 0.5f});
    fill_viewport();
    expect_all(GREEN);
}
