/* Measures the CPU time that a draw costs the application's thread.
 *
 * The triangles have no area, and the simulator runs on threads of its own, so what is left is
 * Mesa's front end and the driver. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>

#define DRAWS_PER_FRAME 2000
#define FRAMES 25
#define WARM_UP_FRAMES 2
#define MATERIALS 2
#define SIZE_PX 64

static const char vertex_source[] = "attribute vec4 position; uniform mat4 transform;"
                                    "varying vec2 uv;"
                                    "void main() { gl_Position = transform * position;"
                                    "              uv = position.xy; }";
static const char *const fragment_sources[MATERIALS] = {
    "uniform sampler2D image; varying highp vec2 uv;"
    "void main() { gl_FragColor = texture2D(image, uv); }",
    "uniform sampler2D image; varying highp vec2 uv;"
    "void main() { gl_FragColor = texture2D(image, uv).bgra; }",
};

struct material {
    GLuint program, texture;
    GLint transform;
};

static bool start_gl(void)
{
    static const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    EGLDisplay display =
        eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    if (!eglInitialize(display, NULL, NULL))
        return false;
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
    return context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
}

static GLuint create_texture(void)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, SIZE_PX, SIZE_PX);
    return texture;
}

static struct material create_material(const char *fragment_source)
{
    GLuint program = glCreateProgram();
    const char *sources[] = {vertex_source, fragment_source};
    for (int i = 0; i < 2; i++) {
        GLuint shader = glCreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        glShaderSource(shader, 1, &sources[i], NULL);
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    glLinkProgram(program);
    glUseProgram(program);
    return (struct material){program, create_texture(), glGetUniformLocation(program, "transform")};
}

static void create_target_and_vertices(void)
{
    static const float vertices[3][4];
    GLuint framebuffer, buffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, create_texture(),
                           0);
    glViewport(0, 0, SIZE_PX, SIZE_PX);
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof(vertices), vertices, GL_STATIC_DRAW);
    glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
}

static double thread_time_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void draw_frame(const struct material materials[MATERIALS], bool changes_material)
{
    for (int i = 0; i < DRAWS_PER_FRAME; i++) {
        const struct material *material =
            &materials[changes_material ? i % MATERIALS : MATERIALS - 1];
        if (changes_material) {
            glUseProgram(material->program);
            glBindTexture(GL_TEXTURE_2D, material->texture);
        }
        glUniformMatrix4fv(material->transform, 1, GL_FALSE, (float[16]){(float)i});
        glDrawArrays(GL_TRIANGLES, 0, 3);
    }
    glFinish();
}

static double draw_time_ns(const struct material materials[MATERIALS], bool changes_material)
{
    for (int frame = 0; frame < WARM_UP_FRAMES; frame++)
        draw_frame(materials, changes_material);
    double start_ns = thread_time_ns();
    for (int frame = 0; frame < FRAMES; frame++)
        draw_frame(materials, changes_material);
    return (thread_time_ns() - start_ns) / (FRAMES * DRAWS_PER_FRAME);
}

int main(void)
{
    if (!start_gl()) {
        fprintf(stderr, "EGL gives no surfaceless OpenGL ES 3 context\n");
        return 1;
    }
    create_target_and_vertices();
    struct material materials[MATERIALS];
    for (int i = 0; i < MATERIALS; i++)
        materials[i] = create_material(fragment_sources[i]);

    printf("renderer: %s\n", glGetString(GL_RENDERER));
    printf("a uniform change: %.1f ns\n", draw_time_ns(materials, false));
    printf("a program, texture and uniform change: %.1f ns\n", draw_time_ns(materials, true));
    return glGetError() != GL_NO_ERROR;
}
