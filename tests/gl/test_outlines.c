/* Polygon modes with stipples, geometry shaders and restart, and two modes in one draw. */
#include "geometry.h"

#define DASHES 0x1c47

static void draw_in_pixels(void)
{
    glMatrixMode(GL_PROJECTION);
    glOrtho(-0.5, SIZE - 0.5, -0.5, SIZE - 0.5, -1, 1);
    glMatrixMode(GL_MODELVIEW);
    glEnableClientState(GL_VERTEX_ARRAY);
}

static void stipple(void)
{
    glLineStipple(2, DASHES);
    glEnable(GL_LINE_STIPPLE);
}

struct picture {
    uint32_t pixels[SIZE * SIZE];
};

/* Reads the framebuffer, which must not be blank, and clears it. */
static struct picture take_picture(void)
{
    static const struct picture blank;
    struct picture picture;
    read_pixels(0, 0, SIZE, SIZE, picture.pixels);
    assert_memory_not_equal(&picture, &blank, sizeof(picture));
    clear_to(BLANK);
    return picture;
}

static void expect_same(const struct picture *expected)
{
    const struct picture actual = take_picture();
    for (int i = 0; i < SIZE * SIZE; i++) {
        if (actual.pixels[i] != expected->pixels[i])
            fail_msg("pixel (%d, %d) is ABGR %08x, not %08x", i % SIZE, i / SIZE, actual.pixels[i],
                     expected->pixels[i]);
    }
}

static const char copies_triangles[] =
    "#version 150 compatibility\n"
    "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;"
    "void main() { for (int i = 0; i < 3; i++) {"
    "    gl_Position = gl_in[i].gl_Position; gl_FrontColor = gl_in[i].gl_FrontColor;"
    "    EmitVertex(); } }";

static void use_copying_geometry_shader(void)
{
    use_geometry_program("#version 150 compatibility\n"
                         "void main() { gl_Position = ftransform(); gl_FrontColor = gl_Color; }",
                         copies_triangles,
                         "#version 150 compatibility\nvoid main() { gl_FragColor = gl_Color; }",
                         NULL);
}

/* Anticlockwise. The first three and the first four are convex too. */
static const int rim[][2] = {{5, 4}, {42, 4}, {57, 19}, {57, 46}, {44, 59}, {18, 59}, {5, 46}};

COMPATIBILITY_GL_TEST(a_stipple_runs_round_a_quad_or_a_polygon_as_round_a_loop)
{
    static const struct {
        GLenum mode;
        int sides;
        uint8_t indices[7];
    } shapes[] = {
        {GL_QUADS, 4, {0, 1, 2, 3}},
        {GL_QUAD_STRIP, 4, {0, 1, 3, 2}},
        {GL_POLYGON, 7, {0, 1, 2, 3, 4, 5, 6}},
    };
    draw_in_pixels();
    stipple();
    glVertexPointer(2, GL_INT, 0, rim);
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    for (int i = 0; i < 6; i++) {
        glProvokingVertex(i < 3 ? GL_LAST_VERTEX_CONVENTION : GL_FIRST_VERTEX_CONVENTION);
        glDrawArrays(GL_LINE_LOOP, 0, shapes[i % 3].sides);
        const struct picture loop = take_picture();
        glDrawElements(shapes[i % 3].mode, shapes[i % 3].sides, GL_UNSIGNED_BYTE,
                       shapes[i % 3].indices);
        expect_same(&loop);
    }
}

COMPATIBILITY_GL_TEST(transform_feedback_adds_no_diagonal_to_an_outline)
{
    draw_in_pixels();
    glVertexPointer(2, GL_INT, 0, rim);
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    use_geometry_program(
        "#version 150 compatibility\n"
        "out float x; void main() { gl_Position = ftransform(); x = gl_Vertex.x; }",
        NULL, "#version 150 compatibility\nvoid main() { gl_FragColor = vec4(1); }", "x");
    glDrawArrays(GL_LINE_LOOP, 0, 4);
    const struct picture loop = take_picture();

    struct xfb xfb = begin_xfb(GL_TRIANGLES, 6);
    glDrawArrays(GL_QUADS, 0, 4);
    end_xfb(&xfb);
    assert_int_equal(xfb.written, 2);
    expect_same(&loop);
}

COMPATIBILITY_GL_TEST(the_outlines_of_a_geometry_shaders_triangles_are_stippled)
{
    draw_in_pixels();
    stipple();
    glVertexPointer(2, GL_INT, 0, rim);
    glDrawArrays(GL_LINE_LOOP, 0, 3);
    glDrawArrays(GL_LINE_LOOP, 3, 3);
    const struct picture loops = take_picture();

    use_copying_geometry_shader();
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    glDrawArrays(GL_TRIANGLES, 0, 6);
    expect_same(&loops);
}

COMPATIBILITY_GL_TEST(a_stipple_begins_again_where_a_strip_restarts_at_its_last_vertex)
{
    draw_in_pixels();
    stipple();
    glVertexPointer(2, GL_INT, 0, rim);
    glDrawArrays(GL_LINE_STRIP, 0, 3);
    glDrawArrays(GL_LINE_STRIP, 2, 5);
    const struct picture strips = take_picture();

    glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
    glDrawElements(GL_LINE_STRIP, 9, GL_UNSIGNED_BYTE, (uint8_t[]){0, 1, 2, 255, 2, 3, 4, 5, 6});
    expect_same(&strips);
}

COMPATIBILITY_GL_TEST(restart_counts_polygons_filled_or_outlined)
{
    static const uint8_t indices[] = {0, 1, 2, 3, 255, 255, 0, 1, 255, 3, 4, 5, 6};
    draw_in_pixels();
    glVertexPointer(2, GL_INT, 0, rim);
    use_program("#version 150 compatibility\nvoid main() { gl_Position = ftransform(); }",
                "#version 150 compatibility\nuniform int first;"
                "void main() { gl_FragColor = vec4(first + gl_PrimitiveID, 1, 0, 1); }");
    glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
    for (int outlined = 0; outlined <= 1; outlined++) {
        glPolygonMode(GL_FRONT_AND_BACK, outlined ? GL_LINE : GL_FILL);
        for (int polygon = 0; polygon < 2; polygon++) {
            glUniform1i(uniform("first"), polygon);
            glDrawArrays(GL_POLYGON, 3 * polygon, 4);
        }
        const struct picture apart = take_picture();
        glUniform1i(uniform("first"), 0);
        glDrawElements(GL_POLYGON, sizeof(indices), GL_UNSIGNED_BYTE, indices);
        expect_same(&apart);
    }
}

#define SHAPES 24

/* Overlapping shapes of different colours, which face front and back in runs of any length. */
static void point_at_shapes(int corners)
{
    static const int square[4][2] = {{0, 0}, {25, 0}, {25, 25}, {0, 25}};
    static int positions[4 * SHAPES][2];
    static uint32_t colours[4 * SHAPES];
    for (int i = 0; i < corners * SHAPES; i++) {
        const int shape = i / corners, mirrored = 0xb1a735 >> shape & 1;
        positions[i][0] = 3 + shape * 7 % 31 + square[i % corners][mirrored];
        positions[i][1] = 3 + shape * 11 % 29 + square[i % corners][!mirrored];
        colours[i] = RGBA(10 * shape, 255 - 9 * shape, 77 * shape % 256, 255);
    }
    glVertexPointer(2, GL_INT, 0, positions);
    glColorPointer(4, GL_UNSIGNED_BYTE, 0, colours);
    glEnableClientState(GL_COLOR_ARRAY);
}

/* One draw must look like a draw for each shape, in its face's mode. */
static void check_order(GLenum primitive, int corners, GLenum front, GLenum back)
{
    point_at_shapes(corners);
    for (int shape = 0; shape < SHAPES; shape++) {
        glPolygonMode(GL_FRONT_AND_BACK, 0xb1a735 >> shape & 1 ? back : front);
        glDrawArrays(primitive, corners * shape, corners);
    }
    const struct picture in_turn = take_picture();
    glPolygonMode(GL_FRONT, front);
    glPolygonMode(GL_BACK, back);
    glDrawArrays(primitive, 0, corners * SHAPES);
    expect_same(&in_turn);
}

COMPATIBILITY_GL_TEST(two_polygon_modes_keep_the_order_of_primitives)
{
    static const GLenum modes[] = {GL_FILL, GL_LINE, GL_POINT};
    draw_in_pixels();
    glPointSize(7);
    for (int i = 0; i < 6; i++) {
        const GLenum front = modes[i % 3], back = modes[(i % 3 + 1 + i / 3) % 3];
        check_order(GL_TRIANGLES, 3, front, back);
        check_order(GL_QUADS, 4, front, back);
    }
    stipple();
    check_order(GL_QUADS, 4, GL_LINE, GL_FILL);
    use_copying_geometry_shader();
    check_order(GL_TRIANGLES, 3, GL_FILL, GL_LINE);
}

COMPATIBILITY_GL_TEST(the_corners_of_a_triangle_are_points_like_any_other)
{
    draw_in_pixels();
    glVertexPointer(2, GL_INT, 0, rim);
    glPointSize(7);
    glEnable(GL_POINT_SMOOTH);
    glDrawArrays(GL_POINTS, 0, 3);
    const struct picture points = take_picture();
    glPolygonMode(GL_FRONT_AND_BACK, GL_POINT);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    expect_same(&points);
}

COMPATIBILITY_GL_TEST(an_outline_goes_to_its_polygons_layer)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D_ARRAY, texture);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 1, GL_RGBA8, SIZE, SIZE, 2);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0);
    clear_to(BLANK);
    draw_in_pixels();
    glVertexPointer(2, GL_INT, 0, rim);
    use_program("#version 150 compatibility\n#extension GL_AMD_vertex_shader_layer : require\n"
                "void main() { gl_Position = ftransform(); gl_Layer = 1; }",
                "#version 150 compatibility\nvoid main() { gl_FragColor = vec4(1); }");
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    glDrawArrays(GL_QUADS, 0, 4);
    glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0, 1);
    expect_rectangle(6, 4, 30, 1, WHITE);
}
