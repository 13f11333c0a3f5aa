/* Runs each compute kernel for a while, checks its result, and prints how fast it went. */
#include <stdio.h>
#include <stdlib.h>

#include "../demo/surface.h"
#include "../timing.h"
#include "kernel.h"

static bool use_kernel(const struct kernel *kernel)
{
    GLuint program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &kernel->source);
    GLint linked = GL_FALSE;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    glUseProgram(program);
    return linked;
}

static void bind_new_buffer(GLuint binding, const void *data, size_t size_B)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, binding, buffer);
    glBufferData(GL_SHADER_STORAGE_BUFFER, (GLsizeiptr)size_B, data, GL_DYNAMIC_COPY);
}

static void dispatch(const struct kernel *kernel)
{
    glDispatchCompute(kernel->workgroups[0], kernel->workgroups[1], 1);
    glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);
    glFinish();
}

static bool gives_right_result(const struct kernel *kernel, const void *input, const void *zeros)
{
    bind_new_buffer(1, zeros, kernel->output_B);
    dispatch(kernel);
    const void *output = glMapBufferRange(GL_SHADER_STORAGE_BUFFER, 0, (GLsizeiptr)kernel->output_B,
                                          GL_MAP_READ_BIT);
    bool right = output && kernel->is_right(input, output);
    glUnmapBuffer(GL_SHADER_STORAGE_BUFFER);
    return right;
}

/* Returns the number of dispatches. */
static unsigned repeat(const struct kernel *kernel, double seconds)
{
    unsigned count = 0;
    for (double end_s = now_s(CLOCK_MONOTONIC) + seconds; !count || now_s(CLOCK_MONOTONIC) < end_s;
         count++)
        dispatch(kernel);
    return count;
}

/* Returns what went wrong, or NULL. The result is checked both cold and warm. */
static const char *measure(const struct kernel *kernel, void *input, const void *zeros,
                           double seconds)
{
    if (!use_kernel(kernel))
        return "its shader did not link; it needs OpenGL ES 3.1";
    kernel->make_input(input);
    bind_new_buffer(0, input, kernel->input_B);
    if (!gives_right_result(kernel, input, zeros))
        return "its first result is wrong";
    repeat(kernel, seconds / 2);

    double start_s = now_s(CLOCK_MONOTONIC), start_cpu_s = now_s(CLOCK_PROCESS_CPUTIME_ID);
    double count = repeat(kernel, seconds);
    double wall_s = now_s(CLOCK_MONOTONIC) - start_s;
    double cpu_s = now_s(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_s;
    if (!gives_right_result(kernel, input, zeros))
        return "its last result is wrong";
    printf("%s: %.2f a second, %.3f CPU ms each\n", kernel->name, count / wall_s,
           1000 * cpu_s / count);
    return NULL;
}

static bool run(const struct kernel *kernel, double seconds)
{
    void *input = malloc(kernel->input_B), *zeros = calloc(1, kernel->output_B);
    const char *error = input && zeros ? measure(kernel, input, zeros, seconds) : "out of memory";
    if (error)
        fprintf(stderr, "quince-compute: %s: %s\n", kernel->name, error);
    free(input);
    free(zeros);
    return !error;
}

int main(int argc, char **argv)
{
    const double seconds = seconds_argument(argc, argv);
    struct surface *surface = surface_open(false, 1, 1);
    if (!surface)
        return 1;
    printf("%s\n", glGetString(GL_RENDERER));
    const bool passed =
        run(&matrix_product, seconds) && run(&reduction, seconds) && run(&particle_step, seconds);
    surface_close(surface);
    return passed ? 0 : 1;
}
