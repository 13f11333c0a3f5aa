/* The fixed function of the compatibility profile. Coordinates here are pixels. */
#include <math.h>

#include "harness.h"

static void draw_green_in_pixels(void)
{
    glMatrixMode(GL_PROJECTION);
    glOrtho(0, SIZE, 0, SIZE, -1, 1);
    glMatrixMode(GL_MODELVIEW);
    glColor3f(0, 1, 0);
}

static void centre(int x, int y)
{
    glVertex2f((float)x + 0.5f, (float)y + 0.5f);
}

/* A square from pixel 8 to pixel 24, anticlockwise. Bit i of `edges` flags its vertex i. */
static void draw_square(GLenum mode, unsigned edges)
{
    static const int corners[4][2] = {{8, 8}, {24, 8}, {24, 24}, {8, 24}};
    glBegin(mode);
    for (unsigned i = 0; i < 4; i++) {
        unsigned corner = mode == GL_QUAD_STRIP && i >= 2 ? i ^ 1 : i;
        glEdgeFlag(edges >> i & 1);
        centre(corners[corner][0], corners[corner][1]);
    }
    glEnd();
}

/* Of that square, without its corners. The sides are anticlockwise from the bottom. */
static void expect_square(uint32_t colour, unsigned sides, uint32_t inside)
{
    expect_rectangle(9, 8, 15, 1, sides & 1 ? colour : BLANK);
    expect_rectangle(24, 9, 1, 15, sides & 2 ? colour : BLANK);
    expect_rectangle(9, 24, 15, 1, sides & 4 ? colour : BLANK);
    expect_rectangle(8, 9, 1, 15, sides & 8 ? colour : BLANK);
    expect_rectangle(9, 9, 15, 15, inside);
}

#define ALL_SIDES 15

COMPATIBILITY_GL_TEST(each_face_has_its_own_polygon_mode)
{
    draw_green_in_pixels();
    glPolygonMode(GL_BACK, GL_POINT);
    glBegin(GL_TRIANGLES);
    glVertex2i(0, 0), glVertex2i(32, 0), glVertex2i(0, 32);
    centre(40, 40), centre(40, 60), centre(60, 40);
    glEnd();
    expect_rectangle(0, 0, 12, 12, GREEN);
    expect_rectangle(40, 60, 1, 1, GREEN);
    expect_rectangle(40, 41, 20, 19, BLANK);
}

COMPATIBILITY_GL_TEST(outlines_have_no_diagonals)
{
    static const GLenum modes[] = {GL_QUADS, GL_QUAD_STRIP, GL_POLYGON};
    draw_green_in_pixels();
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    for (unsigned i = 0; i < 6; i++) {
        glProvokingVertex(i < 3 ? GL_LAST_VERTEX_CONVENTION : GL_FIRST_VERTEX_CONVENTION);
        clear_to(BLANK);
        draw_square(modes[i % 3], ALL_SIDES);
        expect_square(GREEN, ALL_SIDES, BLANK);
    }
}

COMPATIBILITY_GL_TEST(edge_flags_hide_edges)
{
    draw_green_in_pixels();
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    for (unsigned i = 0; i < 4 * (ALL_SIDES + 1); i++) {
        glProvokingVertex(i & 16 ? GL_LAST_VERTEX_CONVENTION : GL_FIRST_VERTEX_CONVENTION);
        clear_to(BLANK);
        draw_square(i & 32 ? GL_QUADS : GL_POLYGON, i & ALL_SIDES);
        expect_square(GREEN, i & ALL_SIDES, BLANK);
    }
}

COMPATIBILITY_GL_TEST(edge_flags_hide_points)
{
    draw_green_in_pixels();
    glPolygonMode(GL_FRONT_AND_BACK, GL_POINT);
    draw_square(GL_TRIANGLES, 2);
    expect_rectangle(24, 8, 1, 1, GREEN);
    expect_rectangle(0, 0, 24, SIZE, BLANK);
    expect_rectangle(0, 9, SIZE, SIZE - 9, BLANK);
}

COMPATIBILITY_GL_TEST(an_outline_keeps_its_polygons_face_and_flat_values)
{
    use_program(
        "#version 130\n"
        "flat out int vertex;"
        "void main() { gl_Position = ftransform(); vertex = int(gl_Vertex.x + gl_Vertex.y); }",
        "#version 130\n"
        "flat in int vertex;"
        "void main() { gl_FragColor = vec4(vertex / 255.0, gl_FrontFacing, 0, 1); }");
    draw_green_in_pixels();
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    draw_square(GL_POLYGON, ALL_SIDES);
    expect_square(RGBA(17, 255, 0, 255), ALL_SIDES, BLANK);
    glFrontFace(GL_CW);
    draw_square(GL_QUADS, ALL_SIDES);
    expect_square(RGBA(33, 0, 0, 255), ALL_SIDES, BLANK);
    glEnable(GL_CULL_FACE);
    clear_to(BLANK);
    draw_square(GL_QUADS, ALL_SIDES);
    expect_all(BLANK);
}

COMPATIBILITY_GL_TEST(polygon_offset_lifts_an_outline_off_its_surface)
{
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_DEPTH_COMPONENT24);
    clear_to(BLANK);
    draw_green_in_pixels();
    glEnable(GL_DEPTH_TEST);
    const float slope[16] = {1, 0, -1.0f / SIZE, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
    glLoadMatrixf(slope);
    glColor4f(0, 0, 0, 0);
    glRecti(0, 0, SIZE, SIZE);

    glColor3f(0, 1, 0);
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    glEnable(GL_POLYGON_OFFSET_LINE);
    glPolygonOffset(1, 0);
    draw_square(GL_QUADS, ALL_SIDES);
    expect_all(BLANK);
    glPolygonOffset(-1, 0);
    draw_square(GL_QUADS, ALL_SIDES);
    expect_square(GREEN, ALL_SIDES, BLANK);
}

static uint32_t diagonals(int x, int y)
{
    return (x - 3 * y) % 32 == 0 ? GREEN : BLANK;
}

COMPATIBILITY_GL_TEST(polygon_stipple_applies_to_polygons_alone)
{
    uint8_t pattern[32][4] = {0};
    for (int y = 0; y < 32; y++)
        pattern[y][3 * y % 32 / 8] = 128 >> 3 * y % 8;
    draw_green_in_pixels();
    glPolygonStipple(pattern[0]);
    glEnable(GL_POLYGON_STIPPLE);
    glRecti(0, 0, SIZE, SIZE);
    expect_picture(SIZE, SIZE, diagonals, 0);

    clear_to(BLANK);
    draw_square(GL_LINE_LOOP, ALL_SIDES);
    expect_square(GREEN, ALL_SIDES, BLANK);
}

#define DASHES 0x1c47

static uint32_t dash(int distance)
{
    return DASHES >> distance / 2 % 16 & 1 ? GREEN : BLANK;
}

/* Lines from column 0 to 21 and on to 60: a strip in row 0, and separately in row 1. In row 2 one
 * runs backwards. */
static uint32_t dashed_rows(int x, int y)
{
    if (y == 2)
        return x > 0 && x <= 60 ? dash(60 - x) : BLANK;
    return x < 60 ? dash(y == 1 && x >= 21 ? x - 21 : x) : BLANK;
}

COMPATIBILITY_GL_TEST(line_stipple_runs_on_along_a_strip)
{
    draw_green_in_pixels();
    glLineStipple(2, DASHES);
    glEnable(GL_LINE_STIPPLE);
    glBegin(GL_LINE_STRIP);
    centre(0, 0), centre(21, 0), centre(60, 0);
    glEnd();
    glBegin(GL_LINES);
    centre(0, 1), centre(21, 1), centre(21, 1), centre(60, 1), centre(60, 2), centre(0, 2);
    glEnd();
    expect_picture(SIZE, 3, dashed_rows, 0);
}

static uint32_t dashed_after_each_restart(int x, int y)
{
    (void)y;
    return x < 40 ? dash(x) : x < 60 ? dash(x - 40) : BLANK;
}

/* Vertex v of instance i is at pixel (v, i). The first strip has more lines than a SIMD group. */
COMPATIBILITY_GL_TEST(line_stipple_begins_again_with_each_strip_and_instance)
{
    uint8_t indices[63];
    for (unsigned i = 0; i < sizeof(indices); i++)
        indices[i] = i <= 40 ? i : i == 41 ? UINT8_MAX : i + 64 - 2;
    use_program(GLSL330(
        void main() {
            gl_Position = vec4((vec2(gl_VertexID % 64, gl_InstanceID) + 0.5) / 32.0 - 1.0, 0, 1);
        }), GLSL330(
        out vec4 result;
        void main() { result = vec4(0, 1, 0, 1); }));
    glLineStipple(2, DASHES);
    glEnable(GL_LINE_STIPPLE);
    glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
    glDrawElementsInstanced(GL_LINE_STRIP, sizeof(indices), GL_UNSIGNED_BYTE, indices, 3);
    expect_picture(SIZE, 3, dashed_after_each_restart, 0);
}

static uint32_t dashed_bottom(int x, int y)
{
    return y == 8 && x >= 8 && x < 24 ? dash(x - 8) : BLANK;
}

COMPATIBILITY_GL_TEST(an_outline_is_stippled_but_counted_as_polygons)
{
    GLuint query, generated = 0;
    draw_green_in_pixels();
    glLineStipple(2, DASHES);
    glEnable(GL_LINE_STIPPLE);
    glPolygonMode(GL_FRONT, GL_LINE);
    glGenQueries(1, &query);
    glBeginQuery(GL_PRIMITIVES_GENERATED, query);
    draw_square(GL_TRIANGLES, 1);
    draw_square(GL_TRIANGLES, 0);
    glEndQuery(GL_PRIMITIVES_GENERATED);
    expect_picture(SIZE, SIZE, dashed_bottom, 0);
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &generated);
    assert_int_equal(generated, 2);
}

static uint32_t dashed_diagonal(int x, int y)
{
    return x == y && x < 60 ? dash(x) : BLANK;
}

COMPATIBILITY_GL_TEST(line_stipple_counts_pixels_whatever_the_slope_and_depth)
{
    draw_green_in_pixels();
    glLineStipple(2, DASHES);
    glEnable(GL_LINE_STIPPLE);
    glBegin(GL_LINES);
    centre(0, 0);
    glVertex4f(4 * 60.5f, 4 * 60.5f, 0, 4);
    glEnd();
    expect_picture(SIZE, SIZE, dashed_diagonal, 0);
}

static uint32_t right_of_column_20(int x, int y)
{
    (void)y;
    return x >= 20 ? GREEN : BLANK;
}

COMPATIBILITY_GL_TEST(a_user_clip_plane)
{
    draw_green_in_pixels();
    glClipPlane(GL_CLIP_PLANE3, (const double[]){1, 0, 0, -20});
    glEnable(GL_CLIP_PLANE3);
    glRecti(0, 0, SIZE, SIZE);
    expect_picture(SIZE, SIZE, right_of_column_20, 0);
}

COMPATIBILITY_GL_TEST(colours_are_clamped_where_asked)
{
    const float expected[] = {4, 2, 1};
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA32F, GL_NONE);
    use_program("void main() { gl_Position = gl_Vertex; gl_FrontColor = vec4(2); }",
                "void main() { gl_FragColor = 2.0 * gl_Color; }");
    glClampColor(GL_CLAMP_READ_COLOR, GL_FALSE);
    for (int stages = 0; stages <= 2; stages++) {
        float pixel[4];
        glClampColor(GL_CLAMP_VERTEX_COLOR, stages >= 1);
        glClampColor(GL_CLAMP_FRAGMENT_COLOR, stages >= 2);
        glRecti(-1, -1, 1, 1);
        glReadPixels(0, 0, 1, 1, GL_RGBA, GL_FLOAT, pixel);
        assert_float_equal(pixel[0], expected[stages], 0);
    }
}

COMPATIBILITY_GL_TEST(a_point_sprite_replaces_texture_coordinates)
{
    const uint32_t texels[] = {RED, GREEN, BLUE, WHITE};
    make_texture(GL_RGBA8, 1, 2, 2, texels);
    glEnable(GL_TEXTURE_2D);
    glEnable(GL_POINT_SPRITE);
    glTexEnvi(GL_POINT_SPRITE, GL_COORD_REPLACE, GL_TRUE);
    glPointSize(SIZE);
    for (int from_below = 0; from_below <= 1; from_below++) {
        glPointParameteri(GL_POINT_SPRITE_COORD_ORIGIN, from_below ? GL_LOWER_LEFT : GL_UPPER_LEFT);
        glBegin(GL_POINTS);
        glVertex2i(0, 0);
        glEnd();
        expect_rectangle(SIZE / 2, 0, SIZE / 2, SIZE / 2, from_below ? GREEN : WHITE);
    }
}

/* Of a line 3 pixels wide through (0, 20) and (64, 52). Its normal is (-1, 2) / sqrt(5). */
static uint32_t smooth_line_pixel(int x, int y)
{
    const double distance_px = fabs(2 * (y + 0.5 - 20) - (x + 0.5)) / sqrt(5);
    return distance_px >= 2 ? BLANK : RGBA(0, 255, 0, lrint(255 * fmin(2 - distance_px, 1)));
}

COMPATIBILITY_GL_TEST(a_smooth_line_has_its_coverage_in_alpha)
{
    draw_green_in_pixels();
    glEnable(GL_LINE_SMOOTH);
    glLineWidth(3);
    glBegin(GL_LINES);
    glVertex4f(-16, 12, 0, 1), glVertex4f(3 * 80, 3 * 60, 0, 3);
    glEnd();
    expect_picture(SIZE, SIZE, smooth_line_pixel, 2);

    clear_to(BLANK);
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    glBegin(GL_TRIANGLES);
    glVertex2f(-16, 12), glVertex2f(80, 60), glVertex2f(80, -400);
    glEnd();
    expect_picture(SIZE, SIZE, smooth_line_pixel, 2);
}

COMPATIBILITY_GL_TEST(a_smooth_line_can_be_stippled)
{
    draw_green_in_pixels();
    glEnable(GL_LINE_SMOOTH);
    glEnable(GL_LINE_STIPPLE);
    glLineStipple(1, 0x00ff);
    glBegin(GL_LINES);
    glVertex2f(10, 0), glVertex2f(10, 64);
    glEnd();
    check_rectangle(9, 1, 2, 6, RGBA(0, 255, 0, 128), 1, __FILE__, __LINE__);
    expect_rectangle(9, 9, 2, 6, BLANK);
}

COMPATIBILITY_GL_TEST(a_smooth_point_is_round)
{
    draw_green_in_pixels();
    glEnable(GL_POINT_SMOOTH);
    glPointSize(21);
    glBegin(GL_POINTS);
    centre(32, 32);
    glEnd();
    expect_rectangle(26, 26, 13, 13, GREEN);
    expect_rectangle(22, 22, 3, 3, BLANK);
    /* This pixel's centre is sqrt(10 * 10 + 3 * 3) from the point's, so 0.56 of it is inside. */
    check_rectangle(42, 35, 1, 1, RGBA(0, 255, 0, 143), 1, __FILE__, __LINE__);
}
