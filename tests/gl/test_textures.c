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

GL_TEST(a_block_of_one_colour_in_each_family_of_compression)
{
    static const struct {
        GLenum format;
        int width_px, size_B;
        uint32_t expected;
        uint8_t block[16];
    } cases[] = {
        /* Both halves have the base colour 17 * (8, 4, 2), and every texel adds 2. */
        {GL_COMPRESSED_RGB8_ETC2, 4, 8, RGBA(138, 70, 36, 255), {8 * 17, 4 * 17, 2 * 17}},
        /* Every texel takes the first endpoint. */
        {GL_COMPRESSED_RGB_S3TC_DXT1_EXT, 4, 8, BLUE, {31}},
        {GL_COMPRESSED_RGBA_S3TC_DXT5_EXT, 4, 16, RGBA(0, 0, 255, 77), {77, [8] = 31}},
        {GL_COMPRESSED_RED_GREEN_RGTC2_EXT, 4, 16, RGBA(12, 34, 0, 255), {12, [8] = 34}},
        /* Mode 6, whose first red endpoint is 127 and a low bit of 0. */
        {GL_COMPRESSED_RGBA_BPTC_UNORM_EXT, 4, 16, RGBA(254, 0, 0, 0), {192, 63}},
        /* A void-extent block, with four 16-bit channels. */
        {GL_COMPRESSED_RGBA_ASTC_6x6_KHR,
         6,
         16,
         RGBA(10, 20, 30, 255),
         {252, 253, 255, 255, 255, 255, 255, 255, 10, 10, 20, 20, 30, 30, 255, 255}},
    };
    use_texture_program();
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        make_texture(cases[i].format, 1, cases[i].width_px, cases[i].width_px, NULL);
        glCompressedTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, cases[i].width_px, cases[i].width_px,
                                  cases[i].format, cases[i].size_B, cases[i].block);
        fill_viewport();
        expect_all(cases[i].expected);
    }
}

GL_TEST(a_new_texture_shows_nothing_of_a_deleted_one)
{
    use_texture_program();
    for (int i = 0; i < 4; i++) {
        GLuint old = make_pattern(1, SIZE, SIZE);
        glDeleteTextures(1, &old);
        make_texture(GL_RGBA8, 1, SIZE, SIZE, NULL);
        fill_viewport();
        expect_all(BLANK);
    }
}

GL_TEST(a_border_colour_is_encoded_for_its_format)
{
    static const GLenum formats[] = {GL_RGBA8,
                                     GL_RGBA4,
                                     GL_RGBA16F,
                                     GL_SRGB8_ALPHA8,
                                     GL_COMPRESSED_RGBA_S3TC_DXT5_EXT,
                                     GL_COMPRESSED_RGBA_ASTC_4x4_KHR};
    use_program(NULL, GLSL(
        uniform sampler2D image;
        out vec4 result;
        void main() { result = texture(image, vec2(-3)); }));
    for (size_t i = 0; i < sizeof(formats) / sizeof(formats[0]); i++) {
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
