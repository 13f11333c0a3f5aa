/* Framebuffers with several views, and textures of one sample that are drawn to with four. */
#include "harness.h"

#include <GLES2/gl2ext.h>

static GLuint make_layers(int layers)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D_ARRAY, texture);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 1, GL_RGBA8, SIZE, SIZE, layers);
    return texture;
}

static void look_at_layer(GLuint texture, int layer)
{
    glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0, layer);
}

static void use_two_views(void)
{
    use_program("#version 300 es\n#extension GL_OVR_multiview2 : require\n"
                "layout(num_views = 2) in; layout(location = 0) in vec4 position; void main() {"
                "gl_Position = position + vec4(gl_ViewID_OVR, 0, 0, 0); }",
                "#version 300 es\n#extension GL_OVR_multiview2 : require\n"
                "out highp vec4 result; void main() {"
                "result = int(gl_ViewID_OVR) == 0 ? vec4(1, 0, 0, 1) : vec4(0, 1, 0, 1); }");
}

static void draw_and_check_two_views(GLuint texture)
{
    clear_to(BLUE);
    use_two_views();
    draw_rectangle(0, 0, SIZE / 2, SIZE, 0);
    look_at_layer(texture, 0);
    expect_all(BLANK);
    look_at_layer(texture, 1);
    expect_rectangle(0, 0, SIZE / 2, SIZE, RED);
    expect_rectangle(SIZE / 2, 0, SIZE / 2, SIZE, BLUE);
    look_at_layer(texture, 2);
    expect_rectangle(0, 0, SIZE / 2, SIZE, BLUE);
    expect_rectangle(SIZE / 2, 0, SIZE / 2, SIZE, GREEN);
}

GL_TEST(each_view_goes_to_its_layer)
{
    const GLuint texture = make_layers(3);
    EXTENSION(PFNGLFRAMEBUFFERTEXTUREMULTIVIEWOVRPROC, glFramebufferTextureMultiviewOVR)
    (GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0, 1, 2);
    draw_and_check_two_views(texture);
}

GL_TEST(each_view_is_resolved_to_its_layer)
{
    const GLuint texture = make_layers(3);
    EXTENSION(PFNGLFRAMEBUFFERTEXTUREMULTISAMPLEMULTIVIEWOVRPROC,
              glFramebufferTextureMultisampleMultiviewOVR)
    (GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0, 4, 1, 2);
    draw_and_check_two_views(texture);
}

static void attach_with_samples(GLenum attachment, GLuint texture)
{
    EXTENSION(PFNGLFRAMEBUFFERTEXTURE2DMULTISAMPLEEXTPROC, glFramebufferTexture2DMultisampleEXT)
    (GL_FRAMEBUFFER, attachment, GL_TEXTURE_2D, texture, 0, 4);
}

static void draw_on_two_samples(uint32_t colour)
{
    use_colour_program();
    set_colour(colour);
    glEnable(GL_SAMPLE_MASK);
    glSampleMaski(0, 0x5);
    fill_viewport();
    glDisable(GL_SAMPLE_MASK);
}

GL_TEST(hidden_samples_start_from_the_texture_and_end_in_it)
{
    static uint32_t pixels[SIZE * SIZE];
    for (unsigned i = 0; i < SIZE * SIZE; i++)
        pixels[i] = RGBA(200, 0, 0, 255);
    attach_with_samples(GL_COLOR_ATTACHMENT0, make_texture(GL_RGBA8, 1, SIZE, SIZE, pixels));
    draw_on_two_samples(RGBA(0, 80, 0, 255));
    expect_all(RGBA(100, 40, 0, 255));
    draw_on_two_samples(RGBA(0, 0, 60, 255));
    expect_all(RGBA(50, 20, 30, 255));
}

GL_TEST(hidden_depth_lasts_from_one_pass_to_the_next)
{
    attach_with_samples(GL_COLOR_ATTACHMENT0, make_texture(GL_RGBA8, 1, SIZE, SIZE, NULL));
    attach_with_samples(GL_DEPTH_ATTACHMENT,
                        make_texture(GL_DEPTH_COMPONENT24, 1, SIZE, SIZE, NULL));
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glEnable(GL_DEPTH_TEST);
    draw_on_two_samples(BLANK);
    glFinish();
    set_colour(RGBA(0, 200, 0, 100));
    draw_rectangle(0, 0, SIZE, SIZE, 0.5f);
    expect_all(RGBA(0, 100, 0, 50));
}

GL_TEST(the_widest_texture_is_resolved_to_its_last_pixel)
{
    const int width = 16384;
    attach_with_samples(GL_COLOR_ATTACHMENT0, make_texture(GL_RGBA8, 1, width, 2, NULL));
    glViewport(0, 0, width, 2);
    draw_on_two_samples(RGBA(0, 80, 0, 20));
    expect_rectangle(width / 2 - SIZE / 2, 0, SIZE, 2, RGBA(0, 40, 0, 10));
    expect_rectangle(width - SIZE, 0, SIZE, 2, RGBA(0, 40, 0, 10));
}
