/* `careless [hang] [unwaited] [sandboxed]` prints its renderer, dispatches a shader and exits with
 * 0, whatever became of it. The shader may never end (hang), the program may not wait for it
 * (unwaited), and it may first give up every descriptor and the right to open any (sandboxed). */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl31.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *const source = "#version 310 es\n"
                                  "layout(local_size_x = 1) in;\n"
                                  "layout(binding = 0) buffer Data { uint count, step; };\n"
                                  "void main() { while (count < 9u) count += step; }\n";

static bool has(char **words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

int main(int argc, char **argv)
{
    static const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    (void)argc;
    if (!eglInitialize(display, NULL, NULL) ||
        !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE,
                        eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes)))
        return 77;
    puts((const char *)glGetString(GL_RENDERER));
    fflush(stdout);

    const GLuint data[] = {0, !has(argv, "hang")};
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    glBufferData(GL_SHADER_STORAGE_BUFFER, sizeof(data), data, GL_DYNAMIC_COPY);
    glUseProgram(glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source));
    glDispatchCompute(1, 1, 1);

    if (has(argv, "sandboxed")) {
        closefrom(0);
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    }
    if (has(argv, "unwaited"))
        glFlush();
    else
        glFinish();
    return 0;
}
