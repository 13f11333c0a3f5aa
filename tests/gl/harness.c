/* The objects and draws that the tests are written with. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define PASS_THROUGH                                                                               \
    "layout(location = 0) in vec4 position;\n"                                                     \
    "out vec2 uv;\n"                                                                               \
    "void main() { gl_Position = position; uv = position.xy * 0.5 + 0.5; }\n"

/* Shaders of OpenGL ES and of desktop OpenGL cannot be linked together. */
static const char *pass_through_for(const char *fragment_source)
{
    bool is_desktop = strncmp(fragment_source, GLSL330(), strlen(GLSL330())) == 0;
    return is_desktop ? GLSL330() PASS_THROUGH : GLSL() PASS_THROUGH;
}

static void attach_shader(GLuint program, GLenum type, const char *source)
{
    GLuint shader = glCreateShader(type);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    GLint compiled = 0;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (!compiled) {
        char log[1024];
        glGetShaderInfoLog(shader, sizeof(log), NULL, log);
        fail_msg("%s\nin %s", log, source);
    }
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

GLuint attach_shaders(const char *vertex_source, const char *fragment_source)
{
    GLuint program = glCreateProgram();
    attach_shader(program, GL_VERTEX_SHADER,
                  vertex_source ? vertex_source : pass_through_for(fragment_source));
    attach_shader(program, GL_FRAGMENT_SHADER, fragment_source);
    return program;
}

void link_and_use(GLuint program)
{
    glLinkProgram(program);
    GLint linked = 0;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        char log[1024];
        glGetProgramInfoLog(program, sizeof(log), NULL, log);
        fail_msg("%s", log);
    }
    glUseProgram(program);
}

GLuint use_program(const char *vertex_source, const char *fragment_source)
{
    GLuint program = attach_shaders(vertex_source, fragment_source);
    link_and_use(program);
    return program;
}

GLuint use_compute_program(const char *source)
{
    GLuint program = glCreateProgram();
    attach_shader(program, GL_COMPUTE_SHADER, source);
    link_and_use(program);
    return program;
}

GLuint use_es31_program(const char *fragment_source)
{
    return use_program("#version 310 es\n" PASS_THROUGH, fragment_source);
}

GLuint use_colour_program(void)
{
    return use_program(NULL, GLSL(
        uniform vec4 colour;
        out vec4 result;
        void main() { result = colour; }));
}

GLuint use_texture_program(void)
{
    return use_program(NULL, GLSL(
        uniform highp sampler2D image;
        in vec2 uv;
        out vec4 result;
        void main() { result = texture(image, uv); }));
}

GLuint use_attribute_program(void)
{
    glEnableVertexAttribArray(1);
    glVertexAttribDivisor(1, 1);
    return use_program(GLSL(
        layout(location = 0) in vec4 position;
        layout(location = 1) in vec4 value;
        flat out vec4 colour;
        void main() { gl_Position = position; colour = value; }), GLSL(
        flat in vec4 colour;
        out vec4 result;
        void main() { result = colour; }));
}

GLint uniform(const char *name)
{
    GLint program = 0;
    glGetIntegerv(GL_CURRENT_PROGRAM, &program);
    return glGetUniformLocation(program, name);
}

static int channel(uint32_t colour, int index)
{
    return (uint8_t)(colour >> (8 * index));
}

static void unpack(uint32_t colour, float values[4])
{
    for (int i = 0; i < 4; i++)
        values[i] = (float)channel(colour, i) / 255.0f;
}

void set_colour(uint32_t colour)
{
    float values[4];
    unpack(colour, values);
    glUniform4fv(uniform("colour"), 1, values);
}

void clear_to(uint32_t colour)
{
    float values[4];
    unpack(colour, values);
    glClearColor(values[0], values[1], values[2], values[3]);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
}

GLuint make_vertex_array(void)
{
    GLuint array;
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    return array;
}

GLuint make_buffer(GLenum target, const void *data, size_t size_B)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, (GLsizeiptr)size_B, data, GL_DYNAMIC_DRAW);
    return buffer;
}

GLuint make_indexed_buffer(GLenum target, GLuint index, const void *data, size_t size_B)
{
    void *zeros = calloc(1, size_B);
    GLuint buffer = make_buffer(target, data ? data : zeros, size_B);
    glBindBufferBase(target, index, buffer);
    free(zeros);
    return buffer;
}

void read_words(GLuint buffer, uint32_t *words, size_t count)
{
    const size_t size_B = count * sizeof(*words);
    glBindBuffer(GL_COPY_READ_BUFFER, buffer);
    const void *mapped =
        glMapBufferRange(GL_COPY_READ_BUFFER, 0, (GLsizeiptr)size_B, GL_MAP_READ_BIT);
    assert_non_null(mapped);
    memcpy(words, mapped, size_B);
    glUnmapBuffer(GL_COPY_READ_BUFFER);
    add_to_digest(words, size_B);
}

GLuint make_texture(GLenum format, int levels, int width, int height, const uint32_t *pixels)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, levels, format, width, height);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    if (pixels)
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    return texture;
}

static GLuint bind_new_framebuffer(void)
{
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    return framebuffer;
}

static void attach_renderbuffer(GLenum point, GLenum format, int width, int height, int samples)
{
    if (format == GL_NONE)
        return;
    GLuint renderbuffer;
    glGenRenderbuffers(1, &renderbuffer);
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, format, width, height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, point, GL_RENDERBUFFER, renderbuffer);
}

static GLenum depth_stencil_point(GLenum format)
{
    if (format == GL_DEPTH24_STENCIL8 || format == GL_DEPTH32F_STENCIL8)
        return GL_DEPTH_STENCIL_ATTACHMENT;
    return format == GL_STENCIL_INDEX8 ? GL_STENCIL_ATTACHMENT : GL_DEPTH_ATTACHMENT;
}

GLuint make_framebuffer(int width, int height, int samples, GLenum colour, GLenum depth_stencil)
{
    GLuint framebuffer = bind_new_framebuffer();
    attach_renderbuffer(GL_COLOR_ATTACHMENT0, colour, width, height, samples);
    attach_renderbuffer(depth_stencil_point(depth_stencil), depth_stencil, width, height, samples);
    assert_int_equal(glCheckFramebufferStatus(GL_FRAMEBUFFER), GL_FRAMEBUFFER_COMPLETE);
    glViewport(0, 0, width, height);
    return framebuffer;
}

GLuint make_texture_framebuffer(GLuint texture, int level)
{
    GLuint framebuffer = bind_new_framebuffer();
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, level);
    return framebuffer;
}

static void draw_clip_rectangle(float left, float bottom, float right, float top, float z)
{
    const float corners[] = {left, bottom, z, right, bottom, z, left, top, z, right, top, z};
    GLint array = 0; /* Only the default one may point at the application's memory. */
    glGetIntegerv(GL_VERTEX_ARRAY_BINDING, &array);
    glBindBuffer(GL_ARRAY_BUFFER, 0);
    GLuint buffer = array ? make_buffer(GL_ARRAY_BUFFER, corners, sizeof(corners)) : 0;
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, 0, buffer ? NULL : corners);
    glEnableVertexAttribArray(0);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    glDisableVertexAttribArray(0);
    glDeleteBuffers(1, &buffer);
}

static float to_clip(int position, int extent)
{
    return 2.0f * (float)position / (float)extent - 1.0f;
}

void draw_rectangle(int x, int y, int width, int height, float z)
{
    GLint viewport[4];
    glGetIntegerv(GL_VIEWPORT, viewport);
    draw_clip_rectangle(to_clip(x, viewport[2]), to_clip(y, viewport[3]),
                        to_clip(x + width, viewport[2]), to_clip(y + height, viewport[3]), z);
}

void fill_viewport(void)
{
    draw_clip_rectangle(-1, -1, 1, 1, 0);
}

void resolve(int width, int height)
{
    GLint source = 0;
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &source);
    GLuint resolved = make_framebuffer(width, height, 0, GL_RGBA8, GL_NONE);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, source);
    glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_FRAMEBUFFER, resolved);
}

void read_pixels(int x, int y, int width, int height, uint32_t *pixels)
{
    glReadPixels(x, y, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    add_to_digest(pixels, sizeof(*pixels) * width * height);
}
