/* Textures and images that shaders reach through handles. */
#include "harness.h"

#define BINDLESS(...) "#version 460\n#extension GL_ARB_bindless_texture : require\n" #__VA_ARGS__
#define CALL(type, name) EXTENSION(PFNGL##type##ARBPROC, gl##name##ARB)

static GLuint64 make_resident(GLuint texture)
{
    const GLuint64 handle = CALL(GETTEXTUREHANDLE, GetTextureHandle)(texture);
    CALL(MAKETEXTUREHANDLERESIDENT, MakeTextureHandleResident)(handle);
    return handle;
}

static GLuint make_colour(uint32_t colour)
{
    return make_texture(GL_RGBA8, 1, 1, 1, &colour);
}

static void use_bindless_program(const char *fragment_source)
{
    use_program(
        GLSL460(layout(location = 0) in vec4 position; void main() { gl_Position = position; }),
        fragment_source);
}

static void set_handle(const char *name, GLuint64 handle)
{
    CALL(UNIFORMHANDLEUI64, UniformHandleui64)(uniform(name), handle);
}

static uint32_t red_is_column(int x, int y)
{
    (void)y;
    return RGBA(x, 0, 200, 255);
}

CORE_GL_TEST(each_pixel_takes_its_own_handle_beside_a_bound_texture)
{
    GLuint64 handles[SIZE];
    for (int i = 0; i < SIZE; i++)
        handles[i] = make_resident(make_colour(RGBA(i, 0, 0, 255)));
    make_indexed_buffer(GL_SHADER_STORAGE_BUFFER, 0, handles, sizeof(handles));
    make_colour(RGBA(0, 0, 200, 0));
    use_bindless_program(BINDLESS(
        layout(std430) readonly buffer All { sampler2D all[]; }; uniform sampler2D bound;
        out vec4 result; void main() {
            result = texture(all[int(gl_FragCoord.x)], vec2(0.5)) + texelFetch(bound, ivec2(0), 0);
        }));
    fill_viewport();
    expect_picture(SIZE, SIZE, red_is_column, 0);
}

/* Each handle takes the entry that the last one left, while the pass that reads both is open. */
CORE_GL_TEST(a_draw_keeps_the_texture_of_a_handle_that_is_deleted)
{
    use_bindless_program(BINDLESS(layout(bindless_sampler) uniform sampler2D image; out vec4 result;
                                  void main() { result = texture(image, vec2(0.5)); }));
    for (int x = 0; x < SIZE; x++) {
        const GLuint texture = make_colour(RGBA(x, 0, 200, 255));
        const GLuint64 handle = make_resident(texture);
        set_handle("image", handle);
        draw_rectangle(x, 0, 1, SIZE, 0);
        if (x % 3) {
            CALL(MAKETEXTUREHANDLENONRESIDENT, MakeTextureHandleNonResident)(handle);
            glDeleteTextures(1, &texture);
        }
    }
    expect_picture(SIZE, SIZE, red_is_column, 0);
}

CORE_GL_TEST(a_handle_sees_new_contents_and_earlier_draws_the_old)
{
    use_bindless_program(BINDLESS(layout(bindless_sampler) uniform sampler2D image; out vec4 result;
                                  void main() { result = texture(image, vec2(0.5)); }));
    set_handle("image", make_resident(make_colour(RED)));
    draw_rectangle(0, 0, 16, SIZE, 0);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &(uint32_t){GREEN});
    draw_rectangle(16, 0, SIZE - 16, SIZE, 0);
    expect_rectangle(0, 0, 16, SIZE, RED);
    expect_rectangle(16, 0, SIZE - 16, SIZE, GREEN);
}

CORE_GL_TEST(a_handle_has_the_border_that_a_shader_must_add)
{
    make_texture(GL_RGB9_E5, 1, 1, 1, NULL);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER);
    glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, (float[]){1, 1, 1, 1});
    GLint texture;
    glGetIntegerv(GL_TEXTURE_BINDING_2D, &texture);
    use_bindless_program(BINDLESS(layout(bindless_sampler) uniform sampler2D image; out vec4 result;
                                  void main() { result = texture(image, vec2(7, 0.5)); }));
    set_handle("image", make_resident(texture));
    fill_viewport();
    expect_all(WHITE);
}

CORE_GL_TEST(an_image_is_written_through_its_handle)
{
    const GLuint texture = make_texture(GL_RGBA8, 1, SIZE, SIZE, NULL);
    const GLuint64 handle = CALL(GETIMAGEHANDLE, GetImageHandle)(texture, 0, GL_FALSE, 0, GL_RGBA8);
    CALL(MAKEIMAGEHANDLERESIDENT, MakeImageHandleResident)(handle, GL_WRITE_ONLY);
    use_bindless_program(
        BINDLESS(layout(bindless_image) writeonly uniform image2D image;
                 void main() { imageStore(image, ivec2(gl_FragCoord.xy), vec4(0, 0, 1, 1)); }));
    set_handle("image", handle);
    fill_viewport();
    glMemoryBarrier(GL_FRAMEBUFFER_BARRIER_BIT);
    make_texture_framebuffer(texture, 0);
    expect_all(BLUE);
}
