/* Draws scenes whose geometry is made on the GPU, and prints how fast each went. */
#include <GLES3/gl32.h>
#include <stdio.h>
#include <stdlib.h>

#include "demo/surface.h"
#include "timing.h"

#define WIDTH_PX 1280
#define HEIGHT_PX 720
#define DRAWS 8 /* llvmpipe 25.0.7 garbles the tessellated scene if it is one draw. */

/* Shader source without quotation marks. */
#define GLSL(...) #__VA_ARGS__

/* Both scenes show these hills, on 32 x 32 cells, from a camera that circles them. */
static const char hills[] =
    "#version 320 es\n" GLSL(
    precision highp float;
    uniform float angle;
    float height(vec2 p) {
        return 1.2 * sin(0.4 * p.x) * cos(0.3 * p.y) + 0.2 * sin(1.7 * p.x + p.y);
    }
    vec4 project(vec2 p, float above) {
        float up = height(p) + above - 9.0;
        p = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * (p - 16.0);
        float ahead = p.y + 26.0;
        float depth = 0.92 * ahead - 0.39 * up;
        return vec4(1.1 * p.x, 2.0 * (0.92 * up + 0.39 * ahead), depth - 2.0, depth);
    });

static const char lit[] = GLSL(
    in vec3 normal; in vec3 tint; out vec4 result;
    void main() {
        result = vec4(tint * (0.2 + max(dot(normalize(normal), vec3(0.48, 0.8, 0.36)), 0.0)), 1);
    });

static const struct scene {
    const char *name;
    GLenum mode;
    GLsizei vertices;
    const char *vertex, *control, *evaluation, *geometry;
} scenes[] = {
    {"tessellated hills, finer nearby", GL_PATCHES, 4 * 32 * 32,
     .vertex = GLSL(
         out vec2 corner;
         void main() {
             int cell = gl_VertexID / 4;
             corner = vec2(cell % 32 + gl_VertexID % 2, cell / 32 + gl_VertexID / 2 % 2);
         }),
     .control = GLSL(
         layout(vertices = 4) out;
         in vec2 corner[]; out vec2 place[];
         float level(int a, int b) { return 220.0 / project(0.5 * (corner[a] + corner[b]), 0.0).w; }
         void main() {
             int i = gl_InvocationID;
             place[gl_InvocationID] = corner[i];
             gl_TessLevelOuter[i] = level(ivec4(0, 0, 1, 2)[i], ivec4(2, 1, 3, 3)[i]);
             if (i < 2)
                 gl_TessLevelInner[i] = level(0, 3);
         }),
     .evaluation = GLSL(
         layout(quads, fractional_odd_spacing) in;
         in vec2 place[]; out vec3 normal; out vec3 tint;
         void main() {
             vec2 p = mix(place[0], place[3], gl_TessCoord.xy);
             float h = height(p);
             normal = vec3(h - height(p + vec2(0.1, 0)), 0.1, h - height(p + vec2(0, 0.1)));
             tint = vec3(0.5 + 0.2 * h, 0.6, 0.3);
             gl_Position = project(p, 0.0);
         })},
    {"grass from a geometry shader", GL_POINTS, 128 * 128,
     .vertex = GLSL(
         out vec2 root;
         void main() {
             vec2 cell = vec2(gl_VertexID % 128, gl_VertexID / 128);
             root = (cell + fract(0.37 * cell.yx * cell.yx)) / 4.0;
         }),
     .geometry = GLSL(
         layout(points) in; layout(triangle_strip, max_vertices = 7) out;
         in vec2 root[]; out vec3 normal; out vec3 tint;
         void main() {
             vec2 wind = 0.4 * sin(root[0] + 9.0 * angle);
             for (int i = 0; i < 7; i++) {
                 float along = float(i / 2) / 3.0, side = (float(i % 2) - 0.5) * (1.0 - along);
                 normal = vec3(wind.x, along + 0.2, wind.y);
                 tint = vec3(0.4 * along, 0.3 + 0.5 * along, 0.1);
                 gl_Position = project(root[0] + wind * along * along, 0.8 * along);
                 gl_Position.x += 0.1 * side;
                 EmitVertex();
             }
         })},
};

static void attach(GLuint program, GLenum stage, const char *source)
{
    if (!source)
        return;
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 2, (const char *[]){hills, source}, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

/* Gives frames a second. */
static double repeat(const struct scene *scene, GLint angle, double seconds)
{
    const double start_s = now_s(CLOCK_MONOTONIC);
    unsigned frames = 0;
    do {
        glUniform1f(angle, 0.01f * (float)frames++);
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
        for (int i = 0; i < DRAWS; i++)
            glDrawArrays(scene->mode, i * scene->vertices / DRAWS, scene->vertices / DRAWS);
        glFinish();
    } while (now_s(CLOCK_MONOTONIC) < start_s + seconds);
    return frames / (now_s(CLOCK_MONOTONIC) - start_s);
}

static bool run(const struct scene *scene, double seconds)
{
    const GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, scene->vertex);
    attach(program, GL_TESS_CONTROL_SHADER, scene->control);
    attach(program, GL_TESS_EVALUATION_SHADER, scene->evaluation);
    attach(program, GL_GEOMETRY_SHADER, scene->geometry);
    attach(program, GL_FRAGMENT_SHADER, lit);
    glLinkProgram(program);
    glUseProgram(program);

    const GLint angle = glGetUniformLocation(program, "angle");
    repeat(scene, angle, seconds / 2);
    const double rate = repeat(scene, angle, seconds);
    if (glGetError() != GL_NO_ERROR) {
        fprintf(stderr, "quince-amplified: %s: not drawn; it needs OpenGL ES 3.2\n", scene->name);
        return false;
    }
    printf("%s: %.2f a second\n", scene->name, rate);
    return true;
}

int main(int argc, char **argv)
{
    const double seconds = seconds_argument(argc, argv);
    struct surface *surface = surface_open(false, WIDTH_PX, HEIGHT_PX);
    if (!surface)
        return 1;
    printf("%s\n", glGetString(GL_RENDERER));
    glEnable(GL_DEPTH_TEST);
    glPatchParameteri(GL_PATCH_VERTICES, 4);
    const bool passed = run(&scenes[0], seconds) && run(&scenes[1], seconds);
    surface_close(surface);
    return passed ? 0 : 1;
}
