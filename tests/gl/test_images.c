/* Storage images: their addresses, formats, bounds and order. */
#include "harness.h"

#include <stdio.h>

#define SOURCE(...) #__VA_ARGS__

/* Runs one thread for each place `at`. */
static void compute(const char *declarations, const char *body, int width, int height, int depth)
{
    char text[1024];
    snprintf(text, sizeof(text),
             "#version 310 es\n#extension GL_OES_texture_buffer : require\n"
             "#extension GL_OES_shader_image_atomic : require\n"
             "#extension GL_NV_image_formats : require\nlayout(local_size_x = 1) in; %s\n"
             "void main() { ivec3 at = ivec3(gl_GlobalInvocationID); %s }",
             declarations, body);
    use_compute_program(text);
    glDispatchCompute(width, height, depth);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
}

static GLuint make_layers(GLenum target, GLenum format, int levels, int width, int height,
                          int layers)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(target, texture);
    if (target == GL_TEXTURE_CUBE_MAP)
        glTexStorage2D(target, levels, format, width, height);
    else
        glTexStorage3D(target, levels, format, width, height, layers);
    return texture;
}

/* The texture unit finds the texels by its own arithmetic. Each size has other tiles. */
GL_TEST(stored_texels_lie_where_the_texture_unit_reads_them)
{
    static const struct {
        GLenum format;
        const char *name;
    } formats[] = {{GL_R8UI, "r8ui"},
                   {GL_R16UI, "r16ui"},
                   {GL_R32UI, "r32ui"},
                   {GL_RG32UI, "rg32ui"},
                   {GL_RGBA32UI, "rgba32ui"}};
    const int width = 270, height = 140;
    make_framebuffer(width, height, 0, GL_RGBA8, GL_NONE);
    GLuint checker = use_program(NULL, GLSL(
        uniform highp usampler2D image;
        uniform int level;
        out vec4 result;
        void main() {
            ivec2 at = ivec2(gl_FragCoord.xy) % textureSize(image, level);
            result = vec4(texelFetch(image, at, level).r == uint((at.x + 17 * at.y) % 251));
        }));
    for (size_t i = 0; i < sizeof(formats) / sizeof(formats[0]); i++) {
        char declaration[128];
        snprintf(declaration, sizeof(declaration),
                 "layout(%s) writeonly uniform highp uimage2D image;", formats[i].name);
        GLuint texture = make_texture(formats[i].format, 4, width, height, NULL);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
        for (int level = 0; level < 4; level += level + 1) {
            glBindImageTexture(0, texture, level, GL_FALSE, 0, GL_WRITE_ONLY, formats[i].format);
            compute(declaration, SOURCE(
                for (; at.x < imageSize(image).x; at.x++)
                    imageStore(image, at.xy, uvec4((at.x + 17 * at.y) % 251));), 1,
                                                      height >> level, 1);
            glUseProgram(checker);
            glUniform1i(uniform("level"), level);
            fill_viewport();
            expect_rectangle(0, 0, width, height, WHITE);
        }
    }
}

GL_TEST(layers_slices_and_faces_are_written_whole_or_singly)
{
    static const struct {
        GLenum target;
        const char *declaration;
    } kinds[] = {
        {GL_TEXTURE_2D_ARRAY, "layout(rgba8) writeonly uniform highp image2DArray image;"},
        {GL_TEXTURE_3D, "layout(rgba8) writeonly uniform highp image3D image;"},
        {GL_TEXTURE_CUBE_MAP, "layout(rgba8) writeonly uniform highp imageCube image;"},
    };
    for (int i = 0; i < 3; i++) {
        GLuint texture = make_layers(kinds[i].target, GL_RGBA8, 2, 10, 10, 12);
        glBindImageTexture(0, texture, 1, GL_TRUE, 0, GL_WRITE_ONLY, GL_RGBA8);
        compute(kinds[i].declaration,
                "imageStore(image, at, vec4(at.z, imageSize(image).xy, 0) / 255.0);", 5, 5, 6);
        glBindImageTexture(0, texture, 1, GL_FALSE, 4, GL_WRITE_ONLY, GL_RGBA8);
        compute("layout(rgba8) writeonly uniform highp image2D image;",
                "imageStore(image, at.xy, vec4(1));", 5, 5, 1);
        for (int layer = 0; layer < 6; layer++) {
            if (kinds[i].target == GL_TEXTURE_CUBE_MAP) {
                glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0,
                                       GL_TEXTURE_CUBE_MAP_POSITIVE_X + layer, texture, 1);
            } else {
                glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 1, layer);
            }
            expect_rectangle(0, 0, 5, 5, layer == 4 ? WHITE : RGBA(layer, 5, 5, 0));
        }
    }
}

GL_TEST(an_image_is_converted_to_the_format_of_its_unit)
{
    GLuint texture = make_texture(GL_RGBA8, 1, 4, 1, NULL);
    const GLenum formats[] = {GL_RGBA8_SNORM, GL_RG16F, GL_RGB10_A2UI, GL_RG16I};
    for (int i = 0; i < 4; i++)
        glBindImageTexture(i, texture, 0, GL_FALSE, 0, GL_WRITE_ONLY, formats[i]);
    compute(SOURCE(
        layout(binding = 0, rgba8_snorm) writeonly uniform highp image2D snorms;
        layout(binding = 1, rg16f) writeonly uniform highp image2D halves;
        layout(binding = 2, rgb10_a2ui) writeonly uniform highp uimage2D packed_uints;
        layout(binding = 3, rg16i) writeonly uniform highp iimage2D shorts;),
        SOURCE(
        imageStore(snorms, ivec2(0, 0), vec4(-2, 2, 0, 0.25));
        imageStore(halves, ivec2(1, 0), vec4(1, -2, 9, 9));
        imageStore(packed_uints, ivec2(2, 0), uvec4(1, 5000, 0, 2));
        imageStore(shorts, ivec2(3, 0), ivec4(-2, 70000, 9, 9));),
                                                                        1, 1, 1);
    make_texture_framebuffer(texture, 0);
    const uint32_t expected[] = {0x20007f81, 0xc0003c00, 0x800ffc01, 0x7ffffffe};
    for (int i = 0; i < 4; i++)
        expect_rectangle(i, 0, 1, 1, expected[i]);
}

GL_TEST(accesses_outside_an_image_read_zero_and_write_nothing)
{
    GLuint texture = make_layers(GL_TEXTURE_2D_ARRAY, GL_RGBA8, 1, 5, 5, 2);
    glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0, 0);
    clear_to(BLUE);
    /* Unit 1 is unbound, and unit 2 has texels of another size than the shader's: it keeps its own.
     */
    glBindImageTexture(0, texture, 0, GL_FALSE, 0, GL_READ_WRITE, GL_R32UI);
    glBindImageTexture(2, texture, 0, GL_FALSE, 0, GL_READ_WRITE, GL_R32UI);
    compute(SOURCE(
        layout(binding = 0, r32ui) uniform highp uimage2D image;
        layout(binding = 1, r32ui) uniform highp uimage2D unbound;
        layout(binding = 2, rgba32ui) writeonly uniform highp uimage2D wider;),
        SOURCE(
        imageStore(image, ivec2(8, 0), uvec4(1));
        imageStore(image, ivec2(1 << 30, -1), uvec4(1));
        imageStore(unbound, at.xy, uvec4(1));
        imageStore(wider, ivec2(2, 4), uvec4(1));
        uint sum = imageLoad(image, ivec2(5, 0)).r + imageLoad(unbound, at.xy).r +
                   imageAtomicAdd(image, ivec2(-1, 1), 1u) + uint(imageSize(unbound).x);
        imageStore(image, ivec2(4, 4), uvec4(sum + 7u));),
                                                                             1, 1, 1);
    expect_rectangle(0, 0, 5, 4, BLUE);
    expect_rectangle(2, 4, 1, 1, 1);
    expect_rectangle(3, 4, 1, 1, BLUE);
    expect_rectangle(4, 4, 1, 1, 7);
}

GL_TEST(fragments_count_themselves_in_an_image)
{
    GLuint texture = make_texture(GL_RGBA8, 1, 2, 1, NULL);
    glBindImageTexture(0, texture, 0, GL_FALSE, 0, GL_READ_WRITE, GL_R32UI);
    use_es31_program("#version 310 es\n#extension GL_OES_shader_image_atomic : require\n" SOURCE(
        layout(r32ui) uniform highp uimage2D counts;
        void main() {
            imageAtomicAdd(counts, ivec2(0, 0), 1u);
            imageAtomicCompSwap(counts, ivec2(1, 0), 0u, 9u);
        }));
    draw_rectangle(1, 1, 7, 5, 0);
    draw_rectangle(3, 3, 9, 3, 0);
    glMemoryBarrier(GL_FRAMEBUFFER_BARRIER_BIT);
    make_texture_framebuffer(texture, 0);
    expect_rectangle(0, 0, 1, 1, 7 * 5 + 9 * 3);
    expect_rectangle(1, 0, 1, 1, 9);
}

GL_TEST(a_range_of_a_buffer_is_an_image)
{
    GLuint buffer = make_buffer(GL_TEXTURE_BUFFER, (uint32_t[8]){1, 2, 3, 4, 5, 6, 7, 8}, 32);
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_BUFFER, texture);
    glTexBufferRange(GL_TEXTURE_BUFFER, GL_R32UI, buffer, 16, 12);
    glBindImageTexture(0, texture, 0, GL_FALSE, 0, GL_READ_WRITE, GL_R32UI);
    compute("layout(r32ui) uniform highp uimageBuffer image;",
            "imageStore(image, at.x, imageLoad(image, at.x) * uint(imageSize(image)));", 8, 1, 1);
    const uint32_t expected[] = {1, 2, 3, 4, 15, 18, 21, 8};
    assert_memory_equal(glMapBufferRange(GL_TEXTURE_BUFFER, 0, 32, GL_MAP_READ_BIT), expected, 32);
}

CORE_GL_TEST(a_store_without_a_format_takes_that_of_its_image)
{
    static const GLenum formats[] = {GL_RGBA8, GL_RG16F, GL_R32F};
    static const uint32_t expected[] = {RGBA(51, 102, 153, 204), RGBA(51, 102, 0, 255),
                                        RGBA(51, 0, 0, 255)};
    use_compute_program(
        "#version 330\n"
        "#extension GL_ARB_compute_shader : require\n"
        "#extension GL_ARB_shader_image_load_store : require\n" SOURCE(
        layout(local_size_x = 1) in;
        writeonly uniform image2D images[2];
        uniform int chosen;
        void main() { imageStore(images[chosen], ivec2(1, 2), vec4(0.2, 0.4, 0.6, 0.8)); }));
    glUniform1iv(uniform("images"), 2, (const GLint[]){0, 1});
    for (int i = 0; i < 3; i++) {
        GLuint texture = make_texture(formats[i], 1, 4, 4, NULL);
        glBindImageTexture(i % 2, texture, 0, GL_FALSE, 0, GL_WRITE_ONLY, formats[i]);
        glUniform1i(uniform("chosen"), i % 2);
        glDispatchCompute(1, 1, 1);
        glMemoryBarrier(GL_FRAMEBUFFER_BARRIER_BIT);
        make_texture_framebuffer(texture, 0);
        expect_rectangle(1, 2, 1, 1, expected[i]);
    }
}
