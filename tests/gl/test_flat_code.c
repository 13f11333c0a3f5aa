/* Long switches, else-if chains and rows of jumps are not nesting: they draw, in every stage. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"

/* Bodies of `int f(int k)`. Each case adds three times its number to `sum`, through a fetch so that
 * it cannot become a select; `one` is a uniform. */
#define ADD "sum += texelFetch(image, ivec2(k & 1, 0), 0).x > 0.5 ? 3 * N : 0;"

static const struct shape {
    const char *before, *each, *after;
} switch_cases = {"switch (k) {", "case N: " ADD " break;", "}"},
  else_ifs = {"", "if (k == N) { " ADD " } else", "{}"},
  returns = {"", "if (k == N) { " ADD " return sum; }", ""},
  breaks = {"for (int i = 0; i < one; i++) {", "if (k + i == N) { " ADD " break; }", "}"},
  continues = {"for (int i = 0; i < one; i++) {", "if (k + i == N) { " ADD " continue; }", "}"},
  /* Even cases fall into odd ones. */
    falling_cases = {"switch (k) {", "case N: if (k == N) { " ADD " } if (N % 2 == 1) break;", "}"},
  cases_in_a_loop = {"for (int i = 0; i < one; i++) { switch (k + i) {",
                     "case N: " ADD " if (N % 3 == 0) continue; if (N % 3 == 1) break; return sum;",
                     "} }"},
  /* Declarations and braces make this real nesting, deeper than the hardware's. */
    nested_elses = {"", "if (k == N) { " ADD " } else { int before = sum; sum = before;", NULL},
  discards = {"",
              "if (texelFetch(image, ivec2(N & 1, 0), 0).x * float(k) == float(N) + 0.5) discard;",
              "sum = k < CASES ? 3 * k : 0;"};

static unsigned case_count;

static void print_each(FILE *out, const char *text, unsigned number)
{
    for (; *text; text++) {
        if (*text == 'N')
            fprintf(out, "%u", number);
        else
            fputc(*text, out);
    }
    fputc('\n', out);
}

static char *make_source(const char *version, const struct shape *shape, const char *main)
{
    char *source;
    size_t size_B;
    FILE *out = open_memstream(&source, &size_B);

    fprintf(out,
            "#version %s\nprecision highp float; precision highp int;\n"
            "uniform highp sampler2D image; uniform int one; const int CASES = %u;\n"
            "int f(int k) { int sum = 0; %s\n",
            version, case_count, shape->before);
    for (unsigned i = 0; i < case_count; i++)
        print_each(out, shape->each, i);
    for (unsigned i = 0; i < case_count && !shape->after; i++)
        fputc('}', out);
    fprintf(out,
            "%s return sum; }\n"
            "vec4 colour_of(int k) { int v = f(k); return vec4(v & 255, v >> 8, 0, 255) / 255.; }\n"
            "%s",
            shape->after ? shape->after : "", main);
    fclose(out);
    return source;
}

/* The first 1,024 pixels each take a case of their own. */
static uint32_t expected_pixel(int x, int y)
{
    unsigned k = (x + SIZE * y) % 1024, value = k < case_count ? 3 * k : 0;

    return RGBA(value & 255, value >> 8, 0, 255);
}

static void bind_inputs(void)
{
    make_texture(GL_RGBA8, 1, 2, 1, (const uint32_t[]){WHITE, WHITE});
    glUniform1i(uniform("one"), 1);
    clear_to(BLANK);
}

static void check_fragment_stage(const struct shape *shape, unsigned count)
{
    case_count = count;

    char *source = make_source("300 es", shape,
                               "out vec4 colour; void main() { ivec2 at = ivec2(gl_FragCoord.xy);"
                               "colour = colour_of((at.x + 64 * at.y) % 1024) * float(one); }");

    use_program(NULL, source);
    free(source);
    bind_inputs();
    fill_viewport();
    expect_picture(SIZE, SIZE, expected_pixel, 0);
}

GL_TEST(a_switch_of_256_cases_draws)
{
    check_fragment_stage(&switch_cases, 256);
}

HEAVY_GL_TEST(a_switch_of_1000_cases_draws)
{
    check_fragment_stage(&switch_cases, 1000);
}

HEAVY_GL_TEST(cases_fall_through_and_leave_a_loop)
{
    check_fragment_stage(&falling_cases, 300);
    check_fragment_stage(&cases_in_a_loop, 200);
}

HEAVY_GL_TEST(a_long_else_if_chain_draws)
{
    check_fragment_stage(&else_ifs, 200);
    check_fragment_stage(&nested_elses, 150);
}

HEAVY_GL_TEST(long_rows_of_jumps_draw)
{
    check_fragment_stage(&returns, 200);
    check_fragment_stage(&breaks, 200);
    check_fragment_stage(&continues, 200);
    check_fragment_stage(&discards, 200);
}

HEAVY_GL_TEST(flat_code_runs_in_a_vertex_shader)
{
    case_count = 200;

    char *source =
        make_source("300 es", &cases_in_a_loop,
                    "flat out vec4 value; void main() { value = colour_of(gl_VertexID % 1024);"
                    "vec2 at = vec2(gl_VertexID % 64, gl_VertexID / 64) + 0.5;"
                    "gl_Position = vec4(at / 32.0 - 1.0, 0, 1); gl_PointSize = 1.0; }");

    use_program(source, GLSL(flat in vec4 value; out vec4 colour; void main() { colour = value; }));
    free(source);
    bind_inputs();
    glDrawArrays(GL_POINTS, 0, SIZE * SIZE);
    expect_picture(SIZE, SIZE, expected_pixel, 0);
}

HEAVY_GL_TEST(flat_code_runs_in_a_compute_shader)
{
    uint32_t words[256];

    case_count = 200;

    char *source = make_source(
        "310 es", &returns,
        "layout(local_size_x = 128) in; layout(std430, binding = 0) buffer B { int words[]; };"
        "void main() { int k = int(gl_GlobalInvocationID.x); words[k] = f(k) * one; }");
    GLuint buffer = make_indexed_buffer(GL_SHADER_STORAGE_BUFFER, 0, NULL, sizeof(words));

    use_compute_program(source);
    free(source);
    bind_inputs();
    glDispatchCompute(2, 1, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    read_words(buffer, words, 256);
    for (unsigned k = 0; k < 256; k++)
        assert_int_equal(words[k], k < case_count ? 3 * k : 0);
}

GL_TEST(a_continue_leaves_two_switches)
{
    use_program(NULL, GLSL(uniform int one; out vec4 c; void main() {
                    int skipped = 0, finished = 0;
                    for (int i = 0; i < 4; i++) {
                        switch (i & one) {
                        case 1:
                            switch (i) {
                            case 3:
                                skipped++;
                                continue;
                            }
                        }
                        finished++;
                    }
                    c = vec4(skipped, finished, 0, 255) / 255.0;
                }));
    glUniform1i(uniform("one"), 1);
    fill_viewport();
    expect_all(RGBA(1, 3, 0, 255));
}
