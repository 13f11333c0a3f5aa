/* The extensions beyond OpenGL ES 3.0 that need something of the driver. */
#include "harness.h"

#include <GLES2/gl2ext.h>

#define FUNCTION(type, name) ((type)eglGetProcAddress(#name))

static void use_depth_program(void)
{
    use_program(NULL, GLSL(
        out vec4 result;
        void main() { result = vec4(gl_FragCoord.z, 0, 0, 1); }));
}

GL_TEST(clip_control_takes_depth_from_zero_to_one)
{
    use_depth_program();
    FUNCTION(PFNGLCLIPCONTROLEXTPROC, glClipControlEXT)(GL_LOWER_LEFT_EXT, GL_ZERO_TO_ONE_EXT);
    draw_rectangle(0, 0, SIZE, SIZE, 0.2f);
    draw_rectangle(0, 0, SIZE, SIZE, -0.2f);
    expect_all(RGBA(51, 0, 0, 255));
}

GL_TEST(depth_clamp_keeps_what_lies_past_the_far_plane)
{
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_DEPTH_COMPONENT32F);
    glClearDepthf(0.75f);
    clear_to(BLANK);
    use_colour_program();
    glDepthRangef(0, 0.75f);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_EQUAL);
    glEnable(GL_DEPTH_CLAMP_EXT);
    set_colour(GREEN);
    draw_rectangle(0, 0, SIZE, SIZE, 3);
    expect_all(GREEN);
}

GL_TEST(polygon_offset_is_clamped)
{
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_DEPTH_COMPONENT16);
    glClearDepthf(0.7f);
    clear_to(BLANK);
    use_colour_program();
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_POLYGON_OFFSET_FILL);
    for (int i = 1; i <= 3; i += 2) {
        FUNCTION(PFNGLPOLYGONOFFSETCLAMPEXTPROC, glPolygonOffsetClampEXT)(0, 30000,
                                                                          0.1f * (float)i);
        set_colour(i == 1 ? GREEN : RED);
        fill_viewport();
    }
    expect_all(GREEN);
}

GL_TEST(a_bgra_texture_is_rendered_and_sampled)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_BGRA_EXT, 1, 1, 0, GL_BGRA_EXT, GL_UNSIGNED_BYTE,
                 (uint8_t[]){1, 2, 3, 4});
    make_texture_framebuffer(texture, 0);
    use_colour_program();
    set_colour(RGBA(10, 20, 30, 40));
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    fill_viewport();
    expect_rectangle(0, 0, 1, 1, RGBA(13, 22, 31, 44));

    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    clear_to(BLANK);
    use_texture_program();
    fill_viewport();
    expect_all(RGBA(13, 22, 31, 44));
}

/* A pixel spans `ratio` texels across and 1 up, so only a filter of that anisotropy stays on level
 * 0.
 */
GL_TEST(anisotropic_filtering_keeps_the_sharper_level)
{
    GLuint texture = make_texture(GL_RGBA8, 7, SIZE, SIZE, NULL);
    for (int level = 0; level < 7; level++) {
        make_texture_framebuffer(texture, level);
        clear_to(level ? RED : GREEN);
    }
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_LINEAR);
    use_texture_program();
    for (int ratio = 2; ratio <= SIZE; ratio *= 2) {
        make_framebuffer(SIZE / ratio, SIZE, 0, GL_RGBA8, GL_NONE);
        glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_MAX_ANISOTROPY_EXT, (float)ratio / 2);
        fill_viewport();
        expect_rectangle(0, 0, SIZE / ratio, SIZE, RED);
        glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_MAX_ANISOTROPY_EXT, (float)ratio);
        fill_viewport();
        expect_rectangle(0, 0, SIZE / ratio, SIZE, GREEN);
    }
    glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_MAX_ANISOTROPY_EXT, 128);
    fill_viewport();
    expect_rectangle(0, 0, 1, SIZE, GREEN);
}

FAULTING_TEST(an_endless_shader_loses_only_its_own_context)
{
    PFNGLGETGRAPHICSRESETSTATUSEXTPROC reset_status =
        FUNCTION(PFNGLGETGRAPHICSRESETSTATUSEXTPROC, glGetGraphicsResetStatusEXT);
    EGLContext innocent = eglGetCurrentContext(), guilty = create_robust_context();
    assert_true(guilty && make_current(guilty));
    make_framebuffer(1, 1, 0, GL_RGBA8, GL_NONE);
    use_program(NULL, GLSL(
        uniform float step;
        out vec4 result;
        void main() {
            float x = gl_FragCoord.x;
            while (x < 2.0)
                x += step;
            result = vec4(x);
        }));
    assert_int_equal(reset_status(), GL_NO_ERROR);
    fill_viewport();
    glFinish();
    assert_int_equal(reset_status(), GL_GUILTY_CONTEXT_RESET_EXT);

    make_current(innocent);
    destroy_context(guilty);
    use_colour_program();
    set_colour(GREEN);
    fill_viewport();
    expect_all(GREEN);
}

GL_TEST(a_uniform_block_is_never_read_past_its_range)
{
    static const float values[16] = {0, 1, 0, 1, 0, 1, 0, 1, 1, 0, 0, 1};
    use_program(NULL, GLSL(
        layout(std140) uniform Block { vec4 colours[2]; };
        uniform int which;
        out vec4 result;
        void main() { result = colours[which]; }));
    GLuint buffer = make_buffer(GL_UNIFORM_BUFFER, values, sizeof(values));
    glBindBufferRange(GL_UNIFORM_BUFFER, 0, buffer, 0, 32);
    for (int i = 0; i < 3; i++) {
        glUniform1i(uniform("which"), (int[]){2, -1, 1 << 24}[i]);
        clear_to(BLANK);
        fill_viewport();
        expect_all(GREEN);
    }
}

GL_TEST(blending_takes_a_second_source)
{
    use_program(NULL, "#version 300 es\n"
                      "#extension GL_EXT_blend_func_extended : require\n"
                      "layout(location = 0, index = 0) out highp vec4 colour;\n"
                      "layout(location = 0, index = 1) out highp vec4 weights;\n"
                      "void main() { colour = vec4(0.2); weights = vec4(0, 0.2, 0.6, 1); }");
    clear_to(RGBA(100, 100, 100, 100));
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_SRC1_COLOR_EXT);
    fill_viewport();
    expect_all(RGBA(51, 71, 111, 151));
}

GL_TEST(timestamps_lie_between_two_readings_of_the_clock)
{
    GLuint queries[3];
    GLuint64 results[3];
    GLint64 before, after;
    glGenQueries(3, queries);
    use_colour_program();
    glGetInteger64v(GL_TIMESTAMP_EXT, &before);
    FUNCTION(PFNGLQUERYCOUNTEREXTPROC, glQueryCounterEXT)(queries[0], GL_TIMESTAMP_EXT);
    glBeginQuery(GL_TIME_ELAPSED_EXT, queries[1]);
    fill_viewport();
    glEndQuery(GL_TIME_ELAPSED_EXT);
    FUNCTION(PFNGLQUERYCOUNTEREXTPROC, glQueryCounterEXT)(queries[2], GL_TIMESTAMP_EXT);
    for (int i = 0; i < 3; i++) {
        FUNCTION(PFNGLGETQUERYOBJECTUI64VEXTPROC, glGetQueryObjectui64vEXT)
        (queries[i], GL_QUERY_RESULT, &results[i]);
    }
    glGetInteger64v(GL_TIMESTAMP_EXT, &after);
    assert_in_range(results[0], before, results[2]);
    assert_in_range(results[2], results[0], after);
    assert_in_range(results[1], 1, results[2] - results[0]);
}

GL_TEST(an_egl_image_shares_a_texture)
{
    uintptr_t texture = make_texture(GL_RGBA8, 1, 4, 4, NULL);
    EGLDisplay display = eglGetCurrentDisplay();
    EGLImage image = eglCreateImage(display, eglGetCurrentContext(), EGL_GL_TEXTURE_2D,
                                    (EGLClientBuffer)texture, NULL);
    GLuint renderbuffer;
    glGenRenderbuffers(1, &renderbuffer);
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
    FUNCTION(PFNGLEGLIMAGETARGETRENDERBUFFERSTORAGEOESPROC, glEGLImageTargetRenderbufferStorageOES)
    (GL_RENDERBUFFER, image);
    eglDestroyImage(display, image);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, renderbuffer);
    clear_to(GREEN);
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    use_texture_program();
    fill_viewport();
    expect_all(GREEN);
}

GL_TEST(float_targets_blend_past_one)
{
    use_colour_program();
    glBlendFunc(GL_ONE, GL_ONE);
    glEnable(GL_BLEND);
    for (int i = 0; i < 2; i++) {
        const float expected[4] = {3000, -5, 0.5f, 2};
        float actual[4];
        make_framebuffer(SIZE, SIZE, 0, i ? GL_RGBA32F : GL_RGBA16F, GL_NONE);
        clear_to(BLANK);
        glUniform4f(uniform("colour"), 1500, -2.5f, 0.25f, 1);
        fill_viewport();
        fill_viewport();
        glReadPixels(9, 9, 1, 1, GL_RGBA, GL_FLOAT, actual);
        assert_memory_equal(actual, expected, sizeof(expected));
    }
}

/* Browsers ask for mediump and count on getting more. */
GL_TEST(mediump_keeps_the_range_and_precision_of_highp)
{
    use_program(
        NULL,
        GLSL(
        uniform mediump float large;
        out vec4 result;
        void main() { result = vec4(large * large / 5e10, large + 0.2 - 100000.0, 0, 1); }));
    glUniform1f(uniform("large"), 100000);
    fill_viewport();
    expect_all_near(RGBA(51, 51, 0, 255), 1);
}
