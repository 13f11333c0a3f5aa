/* Layered rendering: to arrays, cube maps and 3D textures, with depth, and layered clears. */
#include "harness.h"

#define EDGE 40
#define LAYERS 6

static void use_layer_program(void)
{
    use_program("#version 330\n#extension GL_AMD_vertex_shader_layer : require\n"
                "layout(location = 0) in vec4 position;\n"
                "uniform int layer;\n"
                "void main() { gl_Position = position; gl_Layer = layer; }",
                GLSL330(
        uniform vec4 colour;
        out vec4 result;
        void main() { result = colour; }));
}

/* Its level 1 is EDGE x EDGE, with that many layers. */
static GLuint make_layered_texture(GLenum target, GLenum format, int layers)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(target, texture);
    if (target == GL_TEXTURE_CUBE_MAP)
        glTexStorage2D(target, 2, format, 2 * EDGE, 2 * EDGE);
    else
        glTexStorage3D(target, 2, format, 2 * EDGE, 2 * EDGE,
                       target == GL_TEXTURE_3D ? 2 * layers : layers);
    return texture;
}

static void draw_to_layer(int layer, uint32_t colour, int width, float z)
{
    glUniform1i(uniform("layer"), layer);
    set_colour(colour);
    draw_rectangle(0, 0, width, EDGE, z);
}

static void bind_one_layer(GLenum target, GLuint texture, int layer)
{
    make_framebuffer(EDGE, EDGE, 0, GL_RGBA8, GL_NONE);
    if (target == GL_TEXTURE_CUBE_MAP)
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0,
                               GL_TEXTURE_CUBE_MAP_POSITIVE_X + layer, texture, 1);
    else
        glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 1, layer);
}

static GLuint make_layered_framebuffer(GLenum target, int layers)
{
    GLuint texture = make_layered_texture(target, GL_RGBA8, layers);
    make_framebuffer(EDGE, EDGE, 0, GL_RGBA8, GL_NONE);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 1);
    return texture;
}

static void check_layers(GLenum target, int layers)
{
    GLuint texture = make_layered_framebuffer(target, layers);
    clear_to(BLUE);
    for (int layer = 0; layer < LAYERS; layer++) {
        draw_to_layer(layer, RGBA(layer, 255, 0, 255), 5 * layer, 0);
        if (layer == LAYERS / 2)
            glFlush();
    }
    for (int layer = 0; layer < LAYERS; layer++) {
        bind_one_layer(target, texture, layer);
        if (layer)
            expect_rectangle(0, 0, 5 * layer, EDGE, RGBA(layer, 255, 0, 255));
        expect_rectangle(5 * layer, 0, EDGE - 5 * layer, EDGE, BLUE);
    }
}

CORE_GL_TEST(each_layer_is_loaded_drawn_and_stored)
{
    use_layer_program();
    check_layers(GL_TEXTURE_2D_ARRAY, LAYERS);
    check_layers(GL_TEXTURE_CUBE_MAP, LAYERS);
    check_layers(GL_TEXTURE_3D, LAYERS);
    check_layers(GL_TEXTURE_3D, 2 * EDGE); /* so deep that it has more levels than an array */
}

CORE_GL_TEST(each_layer_has_its_own_depth)
{
    use_layer_program();
    GLuint texture = make_layered_framebuffer(GL_TEXTURE_2D_ARRAY, LAYERS);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_STENCIL_ATTACHMENT,
                         make_layered_texture(GL_TEXTURE_2D_ARRAY, GL_DEPTH24_STENCIL8, LAYERS), 1);
    glEnable(GL_DEPTH_TEST);
    clear_to(BLANK);
    draw_to_layer(4, RED, EDGE, -1);
    clear_to(BLANK); /* drawn, since it follows a draw */
    for (int layer = 0; layer < LAYERS; layer++)
        draw_to_layer(layer, GREEN, EDGE, layer % 2 ? 0.5f : -0.5f);
    glFlush();
    for (int layer = 0; layer < LAYERS; layer++)
        draw_to_layer(layer, BLUE, EDGE, 0);
    for (int layer = 0; layer < LAYERS; layer++) {
        bind_one_layer(GL_TEXTURE_2D_ARRAY, texture, layer);
        expect_rectangle(0, 0, EDGE, EDGE, layer % 2 ? BLUE : GREEN);
    }
}

CORE_GL_TEST(a_clear_reaches_layers_that_another_attachment_lacks)
{
    GLuint texture = make_layered_framebuffer(GL_TEXTURE_2D_ARRAY, LAYERS);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT,
                         make_layered_texture(GL_TEXTURE_2D_ARRAY, GL_DEPTH_COMPONENT16, 2), 1);
    clear_to(GREEN);
    for (int layer = 0; layer < LAYERS; layer++) {
        bind_one_layer(GL_TEXTURE_2D_ARRAY, texture, layer);
        expect_rectangle(0, 0, EDGE, EDGE, GREEN);
    }
}

CORE_GL_TEST(a_layer_that_does_not_exist_harms_nothing)
{
    use_layer_program();
    GLuint texture = make_layered_framebuffer(GL_TEXTURE_2D_ARRAY, LAYERS);
    clear_to(BLUE);
    draw_to_layer(LAYERS, RED, EDGE, 0);
    draw_to_layer(-1, RED, EDGE, 0);
    bind_one_layer(GL_TEXTURE_2D_ARRAY, texture, 0);
    expect_rectangle(0, 0, EDGE, EDGE, BLUE);

    draw_to_layer(3, GREEN, EDGE, 0); /* ignored, as this framebuffer has no layers */
    expect_rectangle(0, 0, EDGE, EDGE, GREEN);
}
