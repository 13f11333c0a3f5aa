/* Draws a grid of triangles off screen, and prints the CPU time that a frame takes. */
#include <GLES3/gl3.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "demo/surface.h"

#define FRAMES 5
#define MAX_ARGUMENT 10000000
#define MAX_SIDE_PX 8192
#define MAX_STATEMENTS 10000

struct work {
    int triangles, draws, side_px, statements;
};

static const char vertex_source[] =
    "#version 300 es\n"
    "uniform int columns;\n"
    "out vec2 place;\n"
    "void main() {\n"
    "    int square = gl_VertexID / 6, corner = gl_VertexID % 3 + gl_VertexID / 3 % 2;\n"
    "    place = vec2(square % columns + corner % 2, square / columns + corner / 2);\n"
    "    gl_Position = vec4(place * 2.0 / float(columns) - 1.0, 0.0, 1.0);\n"
    "}\n";

static void attach(GLuint program, GLenum stage, const char *source)
{
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

/* Returns 0 if it does not link. */
static GLuint make_program(int statements)
{
    char *source;
    size_t length;
    FILE *text = open_memstream(&source, &length);
    if (!text)
        return 0;
    fputs("#version 300 es\nprecision highp float;\nuniform float tint;\nin vec2 place;\n"
          "out vec4 colour;\nvoid main() {\n    vec2 v = place;\n",
          text);
    for (int i = 0; i < statements; i++)
        fprintf(text, "    v = fract(v.yx * place + %d.5);\n", i);
    fputs("    colour = vec4(v, tint, 1.0);\n}\n", text);
    fclose(text);

    const GLuint program = glCreateProgram();
    GLint linked;
    attach(program, GL_VERTEX_SHADER, vertex_source);
    attach(program, GL_FRAGMENT_SHADER, source);
    free(source);
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    return linked ? program : 0;
}

static void draw_frame(const struct work *work, GLuint program)
{
    const GLint tint = glGetUniformLocation(program, "tint");
    const int vertices = work->triangles / work->draws * 3;
    glClear(GL_COLOR_BUFFER_BIT);
    for (int i = 0; i < work->draws; i++) {
        glUniform1f(tint, (float)i / (float)work->draws);
        glDrawArrays(GL_TRIANGLES, i * vertices, vertices);
    }
    glFinish();
}

/* The first frame, which compiles, counts too. */
static bool time_frames(const struct work *work)
{
    const clock_t started = clock();
    const GLuint program = make_program(work->statements);
    if (!program)
        return false;

    int columns = 1;
    while (2 * columns * columns < work->triangles)
        columns++;
    glUseProgram(program);
    glUniform1i(glGetUniformLocation(program, "columns"), columns);
    glViewport(0, 0, work->side_px, work->side_px);
    for (int i = 0; i < FRAMES; i++)
        draw_frame(work, program);

    printf("%s\n%g\n", (const char *)glGetString(GL_RENDERER),
           1000.0 * (double)(clock() - started) / CLOCKS_PER_SEC / FRAMES);
    return glGetError() == GL_NO_ERROR;
}

/* Returns 0 unless the text is a number from 1 to `limit`. */
static int count(const char *text, int limit)
{
    char *end;
    const long value = strtol(text, &end, 10);
    return *end || value < 1 || value > limit ? 0 : (int)value;
}

int main(int argc, char **argv)
{
    struct work work = {0};
    if (argc == 5)
        work = (struct work){count(argv[1], MAX_ARGUMENT), count(argv[2], MAX_ARGUMENT),
                             count(argv[3], MAX_SIDE_PX), count(argv[4], MAX_STATEMENTS)};
    if (!work.draws || work.triangles < work.draws || !work.side_px || !work.statements) {
        fprintf(stderr, "Usage: quince-scaling TRIANGLES DRAWS SIDE_IN_PIXELS SHADER_STATEMENTS\n");
        return 2;
    }

    struct surface *surface = surface_open(false, work.side_px, work.side_px);
    if (!surface)
        return 1;
    const bool drawn = time_frames(&work);
    if (!drawn)
        fprintf(stderr, "quince-scaling: the program did not link, or a GL call failed\n");
    surface_close(surface);
    return drawn ? 0 : 1;
}
