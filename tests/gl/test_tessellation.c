/* Tessellation: what the tessellator makes, and draws of any size. */
#include "geometry.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define MOST_CORNERS (6 * 64 * 64)
#define COLUMNS 64

static const char numbers[] =
    GLSL460(out float number; void main() { number = float(gl_VertexID + 1000 * gl_InstanceID); });

static void set_levels(const float outer[4], const float inner[2])
{
    glPatchParameteri(GL_PATCH_VERTICES, 1);
    glPatchParameterfv(GL_PATCH_DEFAULT_OUTER_LEVEL, outer);
    glPatchParameterfv(GL_PATCH_DEFAULT_INNER_LEVEL, inner);
}

static void set_all_levels(float level)
{
    const float levels[] = {level, level, level, level};
    set_levels(levels, levels);
}

static void use_domain(const char *layout)
{
    char source[256];
    snprintf(source, sizeof(source),
             "#version 460\nlayout(%s) in; out vec2 uv; void main() { uv = gl_TessCoord.xy; }",
             layout);
    use_stages((struct stages){.vertex = numbers, .evaluation = source, .xfb_output = "uv"});
    glEnable(GL_RASTERIZER_DISCARD);
}

static float corners[MOST_CORNERS][2];

/* Gives the number of primitives, whose corners it leaves in `corners`. */
static unsigned capture_patch(GLenum mode)
{
    struct xfb xfb = begin_xfb(mode, 2 * MOST_CORNERS);
    glDrawArrays(GL_PATCHES, 0, 1);
    end_xfb(&xfb);
    read_words(xfb.buffer, (uint32_t *)corners, 2 * MOST_CORNERS);
    glDeleteBuffers(1, &xfb.buffer);
    assert_int_equal(xfb.generated, xfb.written);
    return xfb.written;
}

static const char *const spacings[] = {"equal", "fractional_even", "fractional_odd"};

static unsigned count_segments(unsigned spacing, float level)
{
    const unsigned whole = (unsigned)ceilf(level);
    return spacing == 0 ? whole : spacing == 1 ? whole + whole % 2 : whole | 1;
}

/* The edges of triangles that lie where u is 0. */
static unsigned count_first_side(unsigned triangles)
{
    unsigned count = 0;
    for (unsigned i = 0; i < 3 * triangles; i++)
        count += corners[i][0] == 0 && corners[i / 3 * 3 + (i + 1) % 3][0] == 0;
    return count;
}

static void expect_tiling(unsigned triangles, double area)
{
    double sum = 0;
    for (unsigned i = 0; i < 3 * triangles; i += 3) {
        const float *a = corners[i], *b = corners[i + 1], *c = corners[i + 2];
        const double twice = ((double)b[0] - a[0]) * ((double)c[1] - a[1]) -
                             ((double)b[1] - a[1]) * ((double)c[0] - a[0]);
        assert_true(twice * area >= -1e-7);
        sum += twice / 2;
    }
    assert_true(fabs(sum - area) < 1e-4);
}

CORE_GL_TEST(triangles_tile_the_domain_at_random_levels)
{
    unsigned short seed[3] = {4, 6, 0};
    for (unsigned i = 0; i < 6; i++) {
        const unsigned spacing = i % 3;
        const bool is_quad = i >= 3, is_clockwise = i % 2;
        char layout[64];
        snprintf(layout, sizeof(layout), "%s, %s_spacing, %s", is_quad ? "quads" : "triangles",
                 spacings[spacing], is_clockwise ? "cw" : "ccw");
        use_domain(layout);

        for (unsigned round = 0; round < 8; round++) {
            float levels[6];
            for (unsigned j = 0; j < 6; j++)
                levels[j] = 0.5f + (float)erand48(seed) * (round ? 6.0f : 62.0f);
            set_levels(levels, levels + 4);
            const unsigned triangles = capture_patch(GL_TRIANGLES);
            expect_tiling(triangles, (is_quad ? 1 : 0.5) * (is_clockwise ? -1 : 1));
            assert_int_equal(count_first_side(triangles), count_segments(spacing, levels[0]));
        }
    }
}

CORE_GL_TEST(isolines_and_points_are_counted_as_specified)
{
    use_domain("isolines");
    set_levels((float[]){3, 4.5f, 0, 0}, (float[]){0, 0});
    assert_int_equal(capture_patch(GL_LINES), 3 * 5);

    use_domain("quads, point_mode");
    set_all_levels(100);
    assert_int_equal(capture_patch(GL_POINTS), 65 * 65);

    /* Rings of 12 and 6 points, and the centre. */
    use_domain("triangles, point_mode");
    set_all_levels(4);
    assert_int_equal(capture_patch(GL_POINTS), 12 + 6 + 1);
}

CORE_GL_TEST(an_outer_level_that_is_not_positive_discards_the_patch)
{
    use_domain("triangles");
    set_levels((float[]){2, 0, 2, 2}, (float[]){2, 2});
    assert_int_equal(capture_patch(GL_TRIANGLES), 0);
    set_levels((float[]){2, 2, NAN, 2}, (float[]){2, 2});
    assert_int_equal(capture_patch(GL_TRIANGLES), 0);
    set_levels((float[]){1, 1, 1, 0}, (float[]){-1, 0});
    assert_int_equal(capture_patch(GL_TRIANGLES), 1);
}

CORE_GL_TEST(control_invocations_read_each_other_after_a_barrier)
{
    use_stages((struct stages) {
        .vertex = numbers,
        .control = GLSL460(layout(vertices = 3) out; in float number[]; out float doubled[];
                           patch out float total; void main() {
                               doubled[gl_InvocationID] = 2 * number[gl_InvocationID + 1];
                               barrier();
                               if (gl_InvocationID == 1)
                                   total = doubled[0] + doubled[2] + gl_PatchVerticesIn;
                               gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = 1;
                           }),
        .evaluation = GLSL460(layout(isolines) in; in float doubled[]; patch in float total;
                              out int result; void main() {
                                  result =
                                      int(gl_TessCoord.x > 0 ? total : doubled[1]) + gl_PrimitiveID;
                              }),
        .xfb_output = "result"
    });

    enum {
        PATCHES = 50
    };
    uint32_t words[2 * 2 * PATCHES];
    glEnable(GL_RASTERIZER_DISCARD);
    glPatchParameteri(GL_PATCH_VERTICES, 4);
    struct xfb xfb = begin_xfb(GL_LINES, QN_ARRAY_SIZE(words));
    glDrawArraysInstanced(GL_PATCHES, 0, 4 * PATCHES + 3, 2);
    end_xfb(&xfb);
    read_words(xfb.buffer, words, QN_ARRAY_SIZE(words));
    for (size_t i = 0; i < QN_ARRAY_SIZE(words) / 2; i++) {
        const size_t id = i % PATCHES, middle = 4 * id + 2 + 1000 * (i / PATCHES);
        assert_int_equal(words[2 * i], 2 * middle + id);
        assert_int_equal(words[2 * i + 1], 4 * middle + 4 + id);
    }
}

/* Patch n covers pixel n, and adds its own number to it. */
static void use_pixel_patches(void)
{
    use_stages((struct stages) {
        .vertex = numbers,
        .evaluation = GLSL460(layout(quads) in; flat out int id; void main() {
            id = gl_PrimitiveID;
            gl_Position = vec4((vec2(id % 64, id / 64 % 64) + gl_TessCoord.xy) / 32 - 1, 0, 1);
        }),
        .fragment = GLSL460(flat in int id; out vec4 result;
                            void main() { result = vec4(id % 64, id / 64 % 64, 1, 0) / 255; })
    });
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
}

static uint32_t own_place(int x, int y)
{
    return RGBA(x, y, 1, 0);
}

CORE_GL_TEST(patches_cover_their_pixels_once)
{
    use_pixel_patches();
    set_all_levels(3);
    glDrawArrays(GL_PATCHES, 0, 2 * COLUMNS);
    expect_picture(COLUMNS, 2, own_place, 0);
    expect_rectangle(0, 2, SIZE, SIZE - 2, BLANK);
}

REGISTERED_TEST(a_patch_at_the_highest_level_has_no_gap_or_overlap, TEST_HEAVY, API_CORE)
{
    use_pixel_patches();
    set_all_levels(64);
    glDrawArrays(GL_PATCHES, 0, COLUMNS);
    expect_picture(COLUMNS, 1, own_place, 0);
}

static uint32_t own_place_once_or_twice(int x, int y)
{
    return own_place(x, y) * (y < SIZE / 2 ? 2 : 1);
}

REGISTERED_TEST(fifty_million_triangles_take_less_than_a_gibibyte, TEST_FAULTING, API_CORE)
{
    const int patches = SIZE * SIZE * 3 / 2;
    GLuint query, triangles;
    struct rusage usage;
    use_pixel_patches();
    set_all_levels(64);
    glGenQueries(1, &query);
    glBeginQuery(GL_PRIMITIVES_GENERATED, query);
    glDrawArrays(GL_PATCHES, 0, patches);
    glEndQuery(GL_PRIMITIVES_GENERATED);

    expect_picture(SIZE, SIZE, own_place_once_or_twice, 0);
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &triangles);
    assert_int_equal(triangles, 50331648);
    getrusage(RUSAGE_SELF, &usage);
    printf("peak: %ld KiB\n", usage.ru_maxrss);
    assert_true(usage.ru_maxrss < 1 << 20);
}

CORE_GL_TEST(statistics_count_each_stage)
{
    static const struct {
        GLenum target;
        GLuint count;
    } expected[] = {
        {GL_VERTICES_SUBMITTED, 2 * 10},
        {GL_PRIMITIVES_SUBMITTED, 2 * 5},
        {GL_TESS_CONTROL_SHADER_PATCHES, 2 * 5},
        {GL_GEOMETRY_SHADER_INVOCATIONS, 2 * 5 * 8 * 3},
        {GL_GEOMETRY_SHADER_PRIMITIVES_EMITTED, 2 * 5 * 8 * 3 * 2},
        {GL_CLIPPING_INPUT_PRIMITIVES, 2 * 5 * 8 * 3 * 2},
        {GL_FRAGMENT_SHADER_INVOCATIONS, 2 * 5 * 8 * 3 * 2},
    };
    GLuint queries[QN_ARRAY_SIZE(expected)], count;
    use_stages((struct stages) {
        .vertex = numbers,
        .evaluation =
            GLSL460(layout(quads) in; void main() { gl_Position = vec4(0.01, 0.01, 0, 1); }),
        .geometry = GLSL460(layout(triangles, invocations = 3) in;
                            layout(points, max_vertices = 5) out; void main() {
                                for (int i = 0; i < 2; i++) {
                                    gl_Position = gl_in[i].gl_Position;
                                    EmitVertex();
                                }
                            }),
        .fragment = GLSL460(out vec4 result; void main() { result = vec4(1); })
    });
    set_all_levels(2);
    glPatchParameteri(GL_PATCH_VERTICES, 2);

    glGenQueries(QN_ARRAY_SIZE(queries), queries);
    for (size_t i = 0; i < QN_ARRAY_SIZE(queries); i++)
        glBeginQuery(expected[i].target, queries[i]);
    glDrawArraysInstanced(GL_PATCHES, 0, 10, 2);
    for (size_t i = 0; i < QN_ARRAY_SIZE(queries); i++) {
        glEndQuery(expected[i].target);
        glGetQueryObjectuiv(queries[i], GL_QUERY_RESULT, &count);
        assert_int_equal(count, expected[i].count);
    }
}
