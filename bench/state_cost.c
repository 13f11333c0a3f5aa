/* Measures compiling a program, and then the first draw with each of several new states.
 *
 * Each is timed to the end of the draw call, before the simulator has any work, and again to the
 * end of that work. The clock counts every thread, since the driver compiles on one of its own. */
#include <GLES3/gl3.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "bench/demo/surface.h"

#define STATES 8
#define SIZE_PX 4

struct cost {
    double driver_us, total_us;
};

static double process_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void use_program(const char *vertex_source, const char *fragment_source)
{
    GLuint program = glCreateProgram();
    for (int i = 0; i < 2; i++) {
        GLuint shader = glCreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        glShaderSource(shader, 1, i ? &fragment_source : &vertex_source, NULL);
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    glLinkProgram(program);
    glUseProgram(program);
}

/* Attribute 0 is a triangle over the viewport. Attribute 1 is the one whose layout changes. */
static void create_vertices(void)
{
    static const float vertices[3][4] = {{-1, -1, 0, 1}, {3, -1, 0, 1}, {-1, 3, 0, 1}};
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof(vertices), vertices, GL_STATIC_DRAW);
    for (GLuint i = 0; i < 2; i++) {
        glVertexAttribPointer(i, 4, GL_FLOAT, GL_FALSE, 0, NULL);
        glEnableVertexAttribArray(i);
    }
}

static void set_blend_state(int state)
{
    static const GLenum factors[] = {GL_SRC_ALPHA, GL_ONE, GL_DST_COLOR, GL_ONE_MINUS_DST_ALPHA};
    glEnable(GL_BLEND);
    glBlendFunc(factors[state / 2], state % 2 ? GL_ONE : GL_ONE_MINUS_SRC_ALPHA);
}

static void set_vertex_layout(int state)
{
    static const GLenum types[] = {GL_UNSIGNED_BYTE, GL_SHORT, GL_UNSIGNED_SHORT,
                                   GL_INT_2_10_10_10_REV};
    glVertexAttribPointer(1, 4, types[state / 2], state % 2, 0, NULL);
}

static void draw(double start_us, double weight, struct cost *sum)
{
    glDrawArrays(GL_TRIANGLES, 0, 3);
    sum->driver_us += weight * (process_time_us() - start_us);
    glFinish();
    sum->total_us += weight * (process_time_us() - start_us);
}

int main(int argc, char **argv)
{
    if (argc != 4 || (strcmp(argv[1], "blend") != 0 && strcmp(argv[1], "layout") != 0)) {
        fprintf(stderr, "usage: %s blend|layout VERTEX_SOURCE FRAGMENT_SOURCE\n", argv[0]);
        return 2;
    }
    struct surface *surface = surface_open(false, SIZE_PX, SIZE_PX);
    if (!surface)
        return 1;
    create_vertices();

    /* What the first program of a process pays is no part of compiling. */
    struct cost first = {0}, compiling = {0}, new_state = {0};
    use_program("#version 300 es\nin vec4 p; void main() { gl_Position = sin(p); }",
                "#version 300 es\nout lowp vec4 c; void main() { c = vec4(1); }");
    draw(0, 1, &first);

    double start_us = process_time_us();
    use_program(argv[2], argv[3]);
    draw(start_us, 1, &compiling);
    for (int state = 0; state < STATES; state++) {
        start_us = process_time_us();
        (strcmp(argv[1], "blend") == 0 ? set_blend_state : set_vertex_layout)(state);
        draw(start_us, 1.0 / STATES, &new_state);
    }

    printf("%s\n%.1f %.1f\n%.1f %.1f\n", glGetString(GL_RENDERER), new_state.driver_us,
           compiling.driver_us, new_state.total_us, compiling.total_us);
    GLenum error = glGetError();
    surface_close(surface);
    return error != GL_NO_ERROR;
}
