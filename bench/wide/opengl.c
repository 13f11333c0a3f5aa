/* Runs a workload through OpenGL 4.5. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <err.h>
#include <stdlib.h>

#include "workload.h"

static GLuint textures[MAX_TEXTURES], copy, framebuffer, resolved, drawing, computing, output;
static const uint8_t *texels;
static uint8_t *read_back;
static uint32_t index_count;

static void open_context(void)
{
    static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5,
                                     EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API) ||
        !eglMakeCurrent(display, NULL, NULL,
                        eglCreateContext(display, EGL_NO_CONFIG_KHR, NULL, version)) ||
        !glGetString(GL_RENDERER))
        errx(1, "EGL gives no OpenGL 4.5 context");
}

static void upload(const struct workload *work, unsigned number, int level)
{
    const struct format *format = work->format;
    const int size = (int)level_size(work, level), layers = (int)level_layers(work, level);
    const GLsizei size_B = (GLsizei)level_B(work, level);
    const GLuint texture = textures[number];
    const uint8_t *data = texels + (size_t)number * format->block_B;
    if (format->gl_type && work->shape == FLAT)
        glTextureSubImage2D(texture, level, 0, 0, size, size, format->gl_channels, format->gl_type,
                            data);
    else if (format->gl_type)
        glTextureSubImage3D(texture, level, 0, 0, 0, size, size, layers, format->gl_channels,
                            format->gl_type, data);
    else if (work->shape == FLAT)
        glCompressedTextureSubImage2D(texture, level, 0, 0, size, size, format->gl, size_B, data);
    else
        glCompressedTextureSubImage3D(texture, level, 0, 0, 0, size, size, layers, format->gl,
                                      size_B, data);
}

static GLenum texture_target(const struct workload *work)
{
    static const GLenum targets[] = {GL_TEXTURE_2D, GL_TEXTURE_2D_ARRAY, GL_TEXTURE_3D,
                                     GL_TEXTURE_CUBE_MAP};
    return targets[work->shape];
}

static GLuint create_texture(const struct workload *work)
{
    const GLsizei size = (GLsizei)work->size, levels = (GLsizei)work->levels;
    GLuint texture;
    glCreateTextures(texture_target(work), 1, &texture);
    if (work->shape == FLAT || work->shape == CUBE)
        glTextureStorage2D(texture, levels, work->format->gl, size, size);
    else
        glTextureStorage3D(texture, levels, work->format->gl, size, size,
                           (GLsizei)level_layers(work, 0));
    return texture;
}

static GLuint create_sampler(const struct workload *work)
{
    static const GLint minifiers[] = {GL_NEAREST, GL_LINEAR, GL_LINEAR_MIPMAP_LINEAR};
    static const GLint wraps[] = {GL_REPEAT, GL_CLAMP_TO_EDGE, GL_MIRRORED_REPEAT,
                                  GL_CLAMP_TO_BORDER};
    GLuint sampler;
    glCreateSamplers(1, &sampler);
    glSamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, minifiers[work->filter]);
    glSamplerParameteri(sampler, GL_TEXTURE_MAG_FILTER, work->filter ? GL_LINEAR : GL_NEAREST);
    glSamplerParameteri(sampler, GL_TEXTURE_WRAP_S, wraps[work->wrap]);
    glSamplerParameteri(sampler, GL_TEXTURE_WRAP_T, wraps[work->wrap]);
    glSamplerParameteri(sampler, GL_TEXTURE_WRAP_R, wraps[work->wrap]);
    glSamplerParameterf(sampler, GL_TEXTURE_MAX_ANISOTROPY, (float)work->anisotropy);
    glSamplerParameteri(sampler, GL_TEXTURE_COMPARE_MODE,
                        work->compares ? GL_COMPARE_REF_TO_TEXTURE : GL_NONE);
    glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS);
    return sampler;
}

static GLuint create_buffer(const void *data, size_t size_B)
{
    GLuint buffer;
    glCreateBuffers(1, &buffer);
    glNamedBufferData(buffer, (GLsizeiptr)size_B, data, GL_STATIC_DRAW);
    return buffer;
}

static void bind_resources(const struct workload *work)
{
    const GLuint sampler = create_sampler(work);
    texels = make_texels(work);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    for (unsigned i = 0; i < work->textures; i++) {
        textures[i] = create_texture(work);
        for (unsigned level = 0; level < work->levels; level++)
            upload(work, i, (int)level);
        glBindTextureUnit(TEXTURES + i, textures[i]);
        glBindSampler(TEXTURES + i, sampler);
    }
    copy = work->actions & COPY ? create_texture(work) : 0;

    GLuint image;
    glCreateTextures(GL_TEXTURE_2D, 1, &image);
    glTextureStorage2D(image, 1, work->target_format->gl, (GLsizei)work->width,
                       (GLsizei)work->height);
    if (work->actions & DISPATCH)
        glBindImageTexture(STORAGE_IMAGE, image, 0, false, 0, GL_READ_WRITE,
                           work->target_format->gl);

    output = create_buffer(NULL, BUFFER_WORDS * sizeof(float));
    glClearNamedBufferData(output, GL_R32F, GL_RED, GL_FLOAT, NULL);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, OUTPUT_BUFFER, output);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, INPUT_BUFFER,
                     create_buffer(make_input(), BUFFER_WORDS * sizeof(float)));
}

static void bind_mesh(const struct workload *work)
{
    const struct mesh mesh = make_mesh(work->cells);
    GLuint array;
    glCreateVertexArrays(1, &array);
    glBindVertexArray(array);
    glBindBuffer(GL_ARRAY_BUFFER,
                 create_buffer(mesh.places, mesh.place_count * sizeof(*mesh.places)));
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER,
                 create_buffer(mesh.indices, mesh.index_count * sizeof(*mesh.indices)));
    glVertexAttribPointer(0, 2, GL_FLOAT, false, 0, NULL);
    glEnableVertexAttribArray(0);
    index_count = mesh.index_count;
}

static void attach(const struct workload *work, GLuint to, GLenum place, GLenum format,
                   uint32_t samples)
{
    GLuint buffer;
    glCreateRenderbuffers(1, &buffer);
    glNamedRenderbufferStorageMultisample(buffer, samples > 1 ? (GLsizei)samples : 0, format,
                                          (GLsizei)work->width, (GLsizei)work->height);
    glNamedFramebufferRenderbuffer(to, place, GL_RENDERBUFFER, buffer);
}

static void bind_targets(const struct workload *work)
{
    GLenum places[MAX_TARGETS];
    glCreateFramebuffers(1, &framebuffer);
    for (unsigned i = 0; i < work->targets; i++) {
        places[i] = GL_COLOR_ATTACHMENT0 + i;
        attach(work, framebuffer, places[i], work->target_format->gl, work->samples);
    }
    if (work->tests_depth || work->tests_stencil)
        attach(work, framebuffer, GL_DEPTH_STENCIL_ATTACHMENT, GL_DEPTH32F_STENCIL8, work->samples);
    glNamedFramebufferDrawBuffers(framebuffer, (GLsizei)work->targets, places);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glClear(GL_COLOR_BUFFER_BIT);
    glViewport(0, 0, (GLsizei)work->width, (GLsizei)work->height);

    resolved = framebuffer;
    if (work->samples > 1) {
        glCreateFramebuffers(1, &resolved);
        attach(work, resolved, GL_COLOR_ATTACHMENT0, work->target_format->gl, 1);
    }
    glBindFramebuffer(GL_READ_FRAMEBUFFER, resolved);
    glEnable(GL_FRAMEBUFFER_SRGB);
    (work->blends ? glEnable : glDisable)(GL_BLEND);
    (work->tests_depth ? glEnable : glDisable)(GL_DEPTH_TEST);
    (work->tests_stencil ? glEnable : glDisable)(GL_STENCIL_TEST);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    glStencilFunc(GL_GREATER, 3, UINT8_MAX);
    glStencilOp(GL_KEEP, GL_KEEP, GL_INCR);
}

static GLuint link_program(const struct workload *work, enum shader first, enum shader last)
{
    static const GLenum stages[] = {GL_VERTEX_SHADER, GL_FRAGMENT_SHADER, GL_COMPUTE_SHADER};
    const GLuint program = glCreateProgram();
    for (enum shader i = first; i <= last; i++) {
        size_t size_B;
        const GLuint shader = glCreateShader(stages[i]);
        glShaderSource(shader, 1, &(const char *){read_shader(work, i, "", &size_B)}, NULL);
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    GLint is_linked;
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &is_linked);
    if (!is_linked)
        errx(EXIT_UNSUPPORTED, "a shader does not link");
    return program;
}

static const char *start(const struct workload *work)
{
    open_context();
    drawing = work->actions & DRAW ? link_program(work, VERTEX, FRAGMENT) : 0;
    computing = work->actions & DISPATCH ? link_program(work, COMPUTE, COMPUTE) : 0;
    bind_resources(work);
    bind_mesh(work);
    bind_targets(work);
    read_back = malloc((size_t)work->width * work->height * work->target_format->block_B);
    if (glGetError() || !read_back)
        errx(EXIT_UNSUPPORTED, "OpenGL refuses the workload");
    return (const char *)glGetString(GL_RENDERER);
}

static void draw(const struct workload *work)
{
    const GLint width = (GLint)work->width, height = (GLint)work->height;
    glUseProgram(drawing);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    for (unsigned pass = 0; pass < work->passes; pass++) {
        if (pass)
            glFlush();
        for (unsigned i = 0; i < work->draws; i++) {
            glUniform4f(0, (float)i, (float)pass, 1, 0);
            glDrawElementsInstanced(GL_TRIANGLES, (GLsizei)index_count, GL_UNSIGNED_INT, NULL,
                                    (GLsizei)work->instances);
        }
    }
    if (resolved != framebuffer)
        glBlitNamedFramebuffer(framebuffer, resolved, 0, 0, width, height, 0, 0, width, height,
                               GL_COLOR_BUFFER_BIT, GL_NEAREST);
}

static void step(const struct workload *work)
{
    const GLsizei size = (GLsizei)work->size;
    if (work->actions & UPLOAD)
        upload(work, 0, 0);
    if (work->actions & COPY)
        glCopyImageSubData(textures[0], texture_target(work), 0, 0, 0, 0, copy,
                           texture_target(work), 0, 0, 0, 0, size, size, 1);
    if (work->actions & MIPMAPS)
        glGenerateTextureMipmap(textures[0]);
    for (unsigned i = 0; work->actions & DISPATCH && i < work->dispatches; i++) {
        glUseProgram(computing);
        glUniform4f(0, (float)i, 0, 1, 0);
        glDispatchCompute(work->groups, 1, 1);
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
    }
    if (work->actions & DRAW)
        draw(work);
    if (work->actions & READ)
        glReadPixels(0, 0, (GLsizei)work->width, (GLsizei)work->height,
                     work->target_format->gl_channels, work->target_format->gl_type, read_back);
    glFinish();
}

static void read_results(const struct workload *work, uint8_t *pixels, float *numbers)
{
    glReadPixels(0, 0, (GLsizei)work->width, (GLsizei)work->height, GL_RGBA, GL_UNSIGNED_BYTE,
                 pixels);
    glGetNamedBufferSubData(output, 0, BUFFER_WORDS * sizeof(float), numbers);
    if (glGetError())
        errx(1, "OpenGL reports an error");
}

const struct api opengl = {start, step, read_results};
