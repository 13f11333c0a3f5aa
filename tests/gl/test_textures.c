/* Textures: uploads, targets, levels and rendering to them. */
#include "harness.h"

#include <GLES2/gl2ext.h>
#include <stdlib.h>

static uint32_t pattern(int x, int y)
{
    return RGBA(x, y, (x * y) & 255, 255);
}

static GLuint make_pattern(int levels, int width, int height)
{
    uint32_t *pixels = malloc(sizeof(*pixels) * width * height);
    assert_non_null(pixels);
    for (int i = 0; i < width * height; i++)
        pixels[i] = pattern(i % width, i / width);
    GLuint texture = make_texture(GL_RGBA8, levels, width, height, pixels);
    free(pixels);
    return texture;
}

GL_TEST(a_texture_of_several_tiles)
{
    make_framebuffer(150, 70, 0, GL_RGBA8, GL_NONE);
    make_pattern(1, 150, 70);
    use_texture_program();
    fill_viewport();
    expect_picture(150, 70, pattern, 0);
}

GL_TEST(linear_filtering_and_swizzles)
{
    const uint32_t pixels[] = {RGBA(0, 40, 0, 0), RGBA(200, 80, 0, 0)};
    make_texture(GL_RGBA8, 1, 2, 1, pixels);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_B, GL_RED);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_A, GL_ONE);
    use_program(NULL, GLSL(
        uniform sampler2D image;
        out vec4 result;
        void main() { result = texture(image, vec2(0.5)); }));
    fill_viewport();
    expect_all(RGBA(100, 60, 100, 255));
}

GL_TEST(mipmaps_are_generated_and_selected)
{
    static uint32_t stripes[SIZE * SIZE];
    for (int i = 0; i < SIZE * SIZE; i++)
        stripes[i] = RGBA(i & 1 ? 200 : 0, i & 2 ? 100 : 0, 0, 255);
    make_texture(GL_RGBA8, 7, SIZE, SIZE, stripes);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
    use_texture_program();
    glViewport(0, 0, SIZE / 2, SIZE / 2);
    fill_viewport();
    expect_rectangle(0, 0, 1, 32, RGBA(100, 0, 0, 255));
    expect_rectangle(1, 0, 1, 32, RGBA(100, 100, 0, 255));
    glViewport(0, 0, 2, 2);
    fill_viewport();
    expect_rectangle(0, 0, 2, 2, RGBA(100, 50, 0, 255));
}

GL_TEST(a_rendered_level_is_fetched_and_measured)
{
    GLuint texture = make_texture(GL_RGBA8, 3, 200, 100, NULL);
    make_texture_framebuffer(texture, 2);
    clear_to(RGBA(7, 0, 0, 0));
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 1);
    use_program(NULL, GLSL(
        uniform sampler2D image;
        out vec4 result;
        void main() {
            result = vec4(texelFetch(image, ivec2(49, 24), 1).r,
                          vec2(textureSize(image, 1)) / 255.0, 1);
        }));
    fill_viewport();
    expect_all(RGBA(7, 50, 25, 255));
}

/* Layer i of level 0 is cleared to red i + 1, and the shader's result must be that of layer 4. */
static void check_layers(GLenum target, const char *fragment_source)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(target, texture);
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    if (target == GL_TEXTURE_CUBE_MAP)
        glTexStorage2D(target, 2, GL_RGBA8, 20, 20);
    else
        glTexStorage3D(target, 2, GL_RGBA8, 20, 20, 6);
    for (int i = 0; i < 6; i++) {
        if (target == GL_TEXTURE_CUBE_MAP) {
            glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0,
                                   GL_TEXTURE_CUBE_MAP_POSITIVE_X + i, texture, 0);
        } else {
            glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0, i);
        }
        clear_to(RGBA(i + 1, 0, 0, 0));
    }
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    use_program(NULL, fragment_source);
    fill_viewport();
    expect_all(RGBA(5, 0, 0, 0));
}

GL_TEST(layers_slices_and_faces_are_rendered_and_sampled)
{
    check_layers(GL_TEXTURE_2D_ARRAY, GLSL(
        uniform highp sampler2DArray image;
        in vec2 uv;
        out vec4 result;
        void main() { result = texture(image, vec3(uv, 4)); }));
    check_layers(GL_TEXTURE_3D,
                 GLSL(
        uniform highp sampler3D image;
        in vec2 uv;
        out vec4 result;
        void main() { result = textureLod(image, vec3(uv, 0.75), 0.0); }));
    check_layers(GL_TEXTURE_CUBE_MAP,
                 GLSL(
        uniform samplerCube image;
        in vec2 uv;
        out vec4 result;
        void main() { result = texture(image, vec3(uv - 0.5, 1)); }));
}

GL_TEST(an_uploaded_depth_texture_is_compared)
{
    const uint32_t depths[] = {UINT32_MAX / 4, UINT32_MAX};
    make_texture(GL_DEPTH24_STENCIL8, 1, 2, 1, NULL);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 2, 1, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, depths);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    use_program(NULL, GLSL(
        uniform highp sampler2DShadow image;
        out vec4 result;
        void main() {
            result = vec4(texture(image, vec3(0.25, 0, 0.3)), texture(image, vec3(0.25, 0, 0.2)),
                          texture(image, vec3(0.75, 0, 2.0)), 1);
        }));
    fill_viewport();
    expect_all(RGBA(0, 255, 255, 255));
}

GL_TEST(an_etc2_block)
{
    /* Both halves have the base colour 17 * (8, 4, 2), and every texel adds 2. */
    const uint8_t block[8] = {8 * 17, 4 * 17, 2 * 17};
    make_texture(GL_COMPRESSED_RGB8_ETC2, 1, 4, 4, NULL);
    glCompressedTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 4, 4, GL_COMPRESSED_RGB8_ETC2, 8, block);
    use_texture_program();
    fill_viewport();
    expect_all(RGBA(138, 70, 36, 255));
}

GL_TEST(a_border_colour_is_encoded_for_its_format)
{
    static const GLenum formats[] = {GL_RGBA8, GL_RGBA4, GL_RGBA16F, GL_SRGB8_ALPHA8};
    use_program(NULL, GLSL(
        uniform sampler2D image;
        out vec4 result;
        void main() { result = texture(image, vec2(-3)); }));
    for (int i = 0; i < 4; i++) {
        make_texture(formats[i], 1, 4, 4, NULL);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER_OES);
        glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR_OES,
                         (float[]){0.2f, 0.4f, 0.6f, 0.8f});
        fill_viewport();
        expect_all(RGBA(51, 102, 153, 204));
    }
}

GL_TEST(the_framebuffer_is_copied_to_a_texture)
{
    use_texture_program();
    make_pattern(1, SIZE, SIZE);
    fill_viewport();
    make_texture(GL_RGBA8, 1, SIZE, SIZE, NULL);
    glCopyTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 0, 0, SIZE, SIZE);
    clear_to(RED);
    fill_viewport();
    expect_picture(SIZE, SIZE, pattern, 0);
}
