/* Order and lifetime: objects that change or die while the GPU uses them, and shared contexts. */
#include "harness.h"

#include <pthread.h>

#define COLUMNS 8
#define COLUMN_WIDTH (SIZE / COLUMNS)

static uint32_t column_colour(int column)
{
    return RGBA(10 * column + 1, 0, 0, 255);
}

static uint32_t columns(int x, int y)
{
    (void)y;
    return column_colour(x / COLUMN_WIDTH);
}

static void draw_column(int column)
{
    draw_rectangle(column * COLUMN_WIDTH, 0, COLUMN_WIDTH, SIZE, 0);
}

static GLuint make_colour_attribute(uint32_t colour)
{
    const uint32_t colours[] = {colour, 0};
    GLuint buffer = make_buffer(GL_ARRAY_BUFFER, colours, sizeof(colours));
    glVertexAttribPointer(1, 4, GL_UNSIGNED_BYTE, GL_TRUE, 0, NULL);
    return buffer;
}

GL_TEST(a_buffer_rewritten_between_draws)
{
    use_attribute_program();
    GLuint buffer = make_colour_attribute(BLANK);
    for (int i = 0; i < COLUMNS; i++) {
        const uint32_t colours[] = {column_colour(i), 0};
        glBindBuffer(GL_ARRAY_BUFFER, buffer);
        if (i % 3 == 0) {
            glBufferSubData(GL_ARRAY_BUFFER, 0, 4, colours);
        } else if (i % 3 == 1) {
            glBufferData(GL_ARRAY_BUFFER, sizeof(colours), colours, GL_DYNAMIC_DRAW);
        } else {
            *(uint32_t *)glMapBufferRange(GL_ARRAY_BUFFER, 0, 4, GL_MAP_WRITE_BIT) = colours[0];
            glUnmapBuffer(GL_ARRAY_BUFFER);
        }
        draw_column(i);
    }
    expect_picture(SIZE, SIZE, columns, 0);
}

/* Mesa keeps these vertices in a buffer of 512 KiB, which it discards when it is full. */
COMPATIBILITY_GL_TEST(immediate_vertices_outlast_their_buffer)
{
    for (int i = 0; i < COLUMNS; i++) {
        const uint32_t colour = column_colour(i);
        const float left = 2.0f * (float)i / COLUMNS - 1;
        glColor4ubv((const GLubyte *)&colour);
        glRectf(left, -1, left + 2.0f / COLUMNS, 1);
        glBegin(GL_POINTS);
        for (int point = 0; point < (1 << 17) / COLUMNS; point++)
            glVertex2f(9, 9);
        glEnd();
    }
    expect_picture(SIZE, SIZE, columns, 0);
}

GL_TEST(a_texture_rewritten_between_draws)
{
    use_program(NULL, GLSL(
        uniform sampler2D image;
        out vec4 result;
        void main() {
            result = texelFetch(image, ivec2(0), 0) + texelFetch(image, ivec2(1, 0), 0);
        }));
    make_texture(GL_RGBA8, 1, 2, 1, (uint32_t[]){BLANK, column_colour(0)});
    for (int i = 0; i < COLUMNS; i++) {
        const uint32_t rest = column_colour(i) - column_colour(0);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &rest);
        draw_column(i);
    }
    expect_picture(SIZE, SIZE, columns, 0);
}

GL_TEST(a_texture_rendered_again_after_it_was_sampled)
{
    GLuint picture = make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    GLuint scratch = make_texture_framebuffer(make_texture(GL_RGBA8, 1, 4, 4, NULL), 0);
    use_texture_program();
    for (int i = 0; i < COLUMNS; i++) {
        glBindFramebuffer(GL_FRAMEBUFFER, scratch);
        clear_to(column_colour(i));
        glBindFramebuffer(GL_FRAMEBUFFER, picture);
        draw_column(i);
    }
    expect_picture(SIZE, SIZE, columns, 0);
}

GL_TEST(deleting_textures_buffers_and_programs_still_in_use)
{
    for (int i = 0; i < COLUMNS; i++) {
        uint32_t colour = column_colour(i);
        GLuint program = i % 2 ? use_attribute_program() : use_texture_program();
        GLuint buffer = make_colour_attribute(colour);
        GLuint texture = make_texture(GL_RGBA8, 1, 1, 1, &colour);
        draw_column(i);
        if (i == COLUMNS / 2)
            glFlush();
        glUseProgram(0);
        glDeleteProgram(program);
        glDeleteBuffers(1, &buffer);
        glDeleteTextures(1, &texture);
    }
    expect_picture(SIZE, SIZE, columns, 0);
}

GL_TEST(a_program_binary_draws_like_its_source)
{
    static uint8_t binary[1 << 16];
    GLsizei size_B = 0;
    GLenum format = 0;
    GLuint source = use_colour_program();
    glGetProgramBinary(source, sizeof(binary), &size_B, &format, binary);
    GLuint copy = glCreateProgram();
    glProgramBinary(copy, format, binary, size_B);
    glUseProgram(copy);
    glDeleteProgram(source);
    set_colour(GREEN);
    fill_viewport();
    expect_all(GREEN);
}

GL_TEST(pixel_buffers_carry_a_picture_to_a_texture)
{
    clear_to(GREEN);
    GLuint buffer = make_buffer(GL_PIXEL_PACK_BUFFER, NULL, sizeof(uint32_t[4][4]));
    glReadPixels(0, 0, 4, 4, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    clear_to(RED);
    make_texture(GL_RGBA8, 1, 4, 4, NULL);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 4, 4, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    use_texture_program();
    fill_viewport();
    expect_all(GREEN);
}

struct painter {
    pthread_t thread;
    EGLContext context;
    GLuint program, texture;
    uint32_t colour;
    GLsync done;
};

/* Adds up a colour over many small passes, with a program that all the threads share. */
static void *paint(void *data)
{
    struct painter *painter = data;
    if (!make_current(painter->context))
        return NULL;
    make_texture_framebuffer(painter->texture, 0);
    glViewport(0, 0, 4, 4);
    glUseProgram(painter->program);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    clear_to(BLACK);
    for (int i = 0; i < (uint8_t)painter->colour; i++) {
        fill_viewport();
        glFlush();
    }
    painter->done = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    make_current(EGL_NO_CONTEXT);
    return NULL;
}

GL_TEST(shared_contexts_on_several_threads)
{
    struct painter painters[COLUMNS];
    GLuint program =
        use_program(NULL, GLSL(
        out vec4 result;
        void main() { result = vec4(1.0 / 255.0, 0, 0, 0); }));
    for (int i = 0; i < COLUMNS; i++) {
        painters[i] = (struct painter){
            .context = create_shared_context(),
            .program = program,
            .texture = make_texture(GL_RGBA8, 1, 4, 4, NULL),
            .colour = column_colour(i),
        };
    }
    glFinish();
    for (int i = 0; i < COLUMNS; i++)
        assert_int_equal(pthread_create(&painters[i].thread, NULL, paint, &painters[i]), 0);

    use_texture_program();
    for (int i = 0; i < COLUMNS; i++) {
        pthread_join(painters[i].thread, NULL);
        glWaitSync(painters[i].done, 0, GL_TIMEOUT_IGNORED);
        glBindTexture(GL_TEXTURE_2D, painters[i].texture);
        draw_column(i);
        destroy_context(painters[i].context);
    }
    expect_picture(SIZE, SIZE, columns, 0);
}
