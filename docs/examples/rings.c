/* Draws a row of targets, of which one gets a second ring in the last frame. It has a bug, which
 * docs/tracing.md finds. */
#include <EGL/egl.h>
#include <GLES2/gl2.h>
#include <stdio.h>

#define TARGETS 4
#define TARGET_PX 32
#define FRAMES 3

static const char vertex_shader[] = "attribute vec2 corner;\n"
                                    "varying vec2 place;\n"
                                    "void main() {\n"
                                    "    place = corner;\n"
                                    "    gl_Position = vec4(corner, 0.0, 1.0);\n"
                                    "}\n";

static const char fragment_shader[] = "precision highp float;\n"
                                      "uniform float spacing;\n"
                                      "varying vec2 place;\n"
                                      "void main() {\n"
                                      "    float radius = length(place);\n"
                                      "    while (radius > spacing)\n"
                                      "        radius -= spacing;\n"
                                      "    gl_FragColor = vec4(vec3(radius), 1.0);\n"
                                      "}\n";

static void attach(GLuint program, GLenum stage, const char *source)
{
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

static EGLBoolean make_context(EGLDisplay display)
{
    const EGLint wishes[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_ALPHA_SIZE, 8, EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, TARGETS * TARGET_PX, EGL_HEIGHT, TARGET_PX, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE};
    EGLConfig config;
    EGLint count;
    if (!eglInitialize(display, NULL, NULL) ||
        !eglChooseConfig(display, wishes, &config, 1, &count) || !count)
        return EGL_FALSE;
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    return eglMakeCurrent(display, surface, surface,
                          eglCreateContext(display, config, EGL_NO_CONTEXT, version));
}

static void draw_target(GLuint program, int place, int rings)
{
    glViewport(place * TARGET_PX, 0, TARGET_PX, TARGET_PX);
    /* NOLINTNEXTLINE(bugprone-integer-division) */
    glUniform1f(glGetUniformLocation(program, "spacing"), (float)(1 / rings));
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

int main(void)
{
    static const float corners[] = {-1, -1, 1, -1, -1, 1, 1, 1};
    EGLDisplay display = eglGetDisplay(EGL_DEFAULT_DISPLAY);
    if (!make_context(display)) {
        fputs("rings: there is no OpenGL ES context\n", stderr);
        return 1;
    }

    GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, vertex_shader);
    attach(program, GL_FRAGMENT_SHADER, fragment_shader);
    glLinkProgram(program);
    glUseProgram(program);
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof(corners), corners, GL_STATIC_DRAW);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);

    for (int frame = 0; frame < FRAMES; frame++) {
        glClear(GL_COLOR_BUFFER_BIT);
        for (int place = 0; place < TARGETS; place++)
            draw_target(program, place, frame == FRAMES - 1 && place == 2 ? 2 : 1);
        glFinish();
    }
    eglTerminate(display);
    return 0;
}
