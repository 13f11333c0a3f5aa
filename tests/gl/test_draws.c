/* Draw calls: primitives, indices, instances and attributes. */
#include "harness.h"

static uint32_t lower_left_half(int x, int y)
{
    return x + y < SIZE ? GREEN : BLANK;
}

GL_TEST(clear_without_a_draw)
{
    clear_to(RGBA(10, 20, 30, 40));
    expect_all(RGBA(10, 20, 30, 40));
}

GL_TEST(one_triangle)
{
    /* The long edge passes a quarter of a pixel beyond the centres on the diagonal. */
    const float far = 1.0f + 0.5f / SIZE;
    const float corners[] = {-1, -1, far, -1, -1, far};
    use_colour_program();
    set_colour(GREEN);
    make_buffer(GL_ARRAY_BUFFER, corners, sizeof(corners));
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    expect_picture(SIZE, SIZE, lower_left_half, 0);
}

static uint32_t gradient(int x, int y)
{
    return RGBA((2 * x + 1) * 255 / (2 * SIZE), (2 * y + 1) * 255 / (2 * SIZE), 0, 255);
}

GL_TEST(varyings_are_interpolated)
{
    use_program(NULL, GLSL(
        in vec2 uv;
        out vec4 result;
        void main() { result = vec4(uv, 0, 1); }));
    fill_viewport();
    expect_picture(SIZE, SIZE, gradient, 1);
}

static uint32_t coordinates(int x, int y)
{
    return RGBA(x, y, 64, 255);
}

GL_TEST(fragment_position_depth_and_facing)
{
    use_program(NULL, GLSL(
        out vec4 result;
        void main() {
            result = vec4(floor(gl_FragCoord.xy) / 255.0, gl_FragCoord.z, gl_FrontFacing);
        }));
    draw_rectangle(0, 0, SIZE, SIZE, -0.5f);
    expect_picture(SIZE, SIZE, coordinates, 0);
}

GL_TEST(culling_follows_the_winding)
{
    use_colour_program();
    glEnable(GL_CULL_FACE);
    set_colour(GREEN);
    fill_viewport();
    glFrontFace(GL_CW);
    set_colour(RED);
    fill_viewport();
    expect_all(GREEN);
}

GL_TEST(scissor_and_viewport_cut_a_draw)
{
    use_colour_program();
    set_colour(GREEN);
    glViewport(8, 8, 40, 40);
    glEnable(GL_SCISSOR_TEST);
    glScissor(20, 0, 100, 30);
    draw_rectangle(-50, -50, 200, 200, 0);
    expect_rectangle(20, 8, 28, 22, GREEN);
    expect_rectangle(0, 0, 20, SIZE, BLANK);
    expect_rectangle(48, 0, 16, SIZE, BLANK);
    expect_rectangle(0, 0, SIZE, 8, BLANK);
    expect_rectangle(0, 30, SIZE, 34, BLANK);
}

/* Vertices 0 to 3 are the corners of the left quarter, and 4 to 7 of the right half. */
static void bind_two_rectangles(void)
{
    static const float corners[] = {-1, -1, -0.5f, -1, -1, 1, -0.5f, 1, 0, -1, 1, -1, 0, 1, 1, 1};
    use_colour_program();
    set_colour(GREEN);
    make_buffer(GL_ARRAY_BUFFER, corners, sizeof(corners));
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
}

static uint32_t two_rectangles(int x, int y)
{
    (void)y;
    return x < SIZE / 4 || x >= SIZE / 2 ? GREEN : BLANK;
}

GL_TEST(primitive_restart_at_every_index_size)
{
    static const uint8_t bytes[] = {7, 0, 1, 2, 3, UINT8_MAX, 4, 5, 6, 7};
    static const uint16_t halves[] = {7, 0, 1, 2, 3, UINT16_MAX, 4, 5, 6, 7};
    static const uint32_t words[] = {7, 0, 1, 2, 3, UINT32_MAX, 4, 5, 6, 7};
    static const struct {
        GLenum type;
        const void *indices;
        size_t size_B;
    } cases[] = {
        {GL_UNSIGNED_BYTE, bytes, 1}, {GL_UNSIGNED_SHORT, halves, 2}, {GL_UNSIGNED_INT, words, 4}};
    bind_two_rectangles();
    glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
    for (int i = 0; i < 3; i++) {
        clear_to(BLANK);
        make_buffer(GL_ELEMENT_ARRAY_BUFFER, cases[i].indices, 10 * cases[i].size_B);
        glDrawElements(GL_TRIANGLE_STRIP, 9, cases[i].type, (const void *)cases[i].size_B);
        expect_picture(SIZE, SIZE, two_rectangles, 0);
    }
}

GL_TEST(fans_and_indices_in_the_applications_memory)
{
    static const uint16_t fans[] = {0, 1, 3, 2, 4, 5, 7, 6};
    bind_two_rectangles();
    glDrawElements(GL_TRIANGLE_FAN, 4, GL_UNSIGNED_SHORT, fans);
    glDrawElements(GL_TRIANGLE_FAN, 4, GL_UNSIGNED_SHORT, fans + 4);
    expect_picture(SIZE, SIZE, two_rectangles, 0);
}

/* A fetch is clamped to the last vertex, and an index past the buffer reads as 0. */
GL_TEST(an_index_beyond_its_buffer)
{
    static const uint32_t indices[] = {0, 1, 2, 2, 1, 3, 4, 5, 6, 6, 5, 2000000000};
    bind_two_rectangles();
    make_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, sizeof(indices));
    glDrawElements(GL_TRIANGLES, 30000, GL_UNSIGNED_INT, NULL);
    glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_INT, (const void *)(1 << 20));
    glDrawArrays(GL_TRIANGLES, 1 << 24, 3);
    expect_picture(SIZE, SIZE, two_rectangles, 0);
}

static uint32_t instanced_columns(int x, int y)
{
    (void)y;
    return RGBA(x / 8, 10 * (x / 8 / 3 + 1), 0, 255);
}

GL_TEST(instances_step_attributes_by_their_divisor)
{
    static const uint8_t greens[] = {0, 10, 20, 30};
    use_program(GLSL(
        layout(location = 1) in uint green;
        flat out uvec2 value;
        void main() {
            vec2 corner = vec2(gl_InstanceID + (gl_VertexID & 1), (gl_VertexID & 2) * 4);
            gl_Position = vec4(corner / 4.0 - 1.0, 0, 1);
            value = uvec2(gl_InstanceID, green);
        }), GLSL(
        flat in uvec2 value;
        out vec4 result;
        void main() { result = vec4(vec2(value) / 255.0, 0, 1); }));
    make_buffer(GL_ARRAY_BUFFER, greens, sizeof(greens));
    glVertexAttribIPointer(1, 1, GL_UNSIGNED_BYTE, 0, (const void *)1);
    glVertexAttribDivisor(1, 3);
    glEnableVertexAttribArray(1);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 4, 4, 8);
    expect_picture(SIZE, SIZE, instanced_columns, 0);
}

GL_TEST(attribute_formats_at_odd_addresses)
{
    static const struct {
        GLenum type;
        GLboolean normalised;
        uint32_t words[4], expected;
    } cases[] = {
        {GL_UNSIGNED_BYTE, GL_TRUE, {RGBA(1, 2, 3, 4)}, RGBA(1, 2, 3, 4)},
        {GL_BYTE, GL_TRUE, {RGBA(127, 128, 0, 127)}, RED},
        {GL_SHORT, GL_FALSE, {1 << 16, 1 << 16}, GREEN},
        {GL_HALF_FLOAT, GL_FALSE, {0, 15360 << 16 | 15360}, BLUE},
        {GL_FIXED, GL_FALSE, {1 << 16, 0, 1 << 14, 1 << 16}, RGBA(255, 0, 64, 255)},
        {GL_UNSIGNED_INT_2_10_10_10_REV, GL_TRUE, {1023 << 10 | 1u << 30}, RGBA(0, 255, 0, 85)},
    };
    use_attribute_program();
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        make_buffer(GL_ARRAY_BUFFER, NULL, 17);
        glBufferSubData(GL_ARRAY_BUFFER, 1, 16, cases[i].words);
        glVertexAttribPointer(1, 4, cases[i].type, cases[i].normalised, 0, (const void *)1);
        fill_viewport();
        expect_all(cases[i].expected);
    }
}

static uint32_t point_quadrants(int x, int y)
{
    if (x < 24 || x >= 40 || y < 24 || y >= 40)
        return BLANK;
    return RGBA(x >= 32 ? 255 : 0, y < 32 ? 255 : 0, 0, 255);
}

GL_TEST(a_point_has_a_size_and_coordinates_from_its_top)
{
    use_program(GLSL(
        void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 16.0; }), GLSL(
        out vec4 result;
        void main() { result = vec4(step(0.5, gl_PointCoord), 0, 1); }));
    glDrawArrays(GL_POINTS, 0, 1);
    expect_picture(SIZE, SIZE, point_quadrants, 0);
}

GL_TEST(a_wide_line)
{
    static const float ends[] = {-1, 1.0f / SIZE, 1, 1.0f / SIZE};
    use_colour_program();
    set_colour(GREEN);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, ends);
    glEnableVertexAttribArray(0);
    glLineWidth(3);
    glDrawArrays(GL_LINES, 0, 2);
    expect_rectangle(0, 0, SIZE, 31, BLANK);
    expect_rectangle(0, 31, SIZE, 3, GREEN);
    expect_rectangle(0, 34, SIZE, 30, BLANK);
}

GL_TEST(a_uniform_block_at_an_offset)
{
    static const float values[72] = {[68] = 0, 1, 0, 1};
    use_program(NULL, GLSL(
        layout(std140) uniform Block { vec4 colours[2]; };
        uniform int which;
        out vec4 result;
        void main() { result = colours[which]; }));
    glUniform1i(uniform("which"), 1);
    GLuint buffer = make_buffer(GL_UNIFORM_BUFFER, values, sizeof(values));
    glBindBufferRange(GL_UNIFORM_BUFFER, 0, buffer, 256, 32);
    fill_viewport();
    expect_all(GREEN);
}

HEAVY_GL_TEST(a_million_triangles_in_one_tile_behind_a_near_quad)
{
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_DEPTH24_STENCIL8);
    clear_to(BLUE);
    glEnable(GL_DEPTH_TEST);
    use_colour_program();
    set_colour(GREEN);
    draw_rectangle(0, 0, 16, 32, -0.5f);

    /* Each covers the centre of one pixel of the first tile. */
    use_program(GLSL(
        void main() {
            int triangle = gl_VertexID / 3;
            int corner = gl_VertexID % 3;
            vec2 pixel = vec2(triangle & 31, (triangle >> 5) & 31);
            gl_Position = vec4((pixel + 1.25 * vec2(corner & 1, corner >> 1)) / 32.0 - 1.0, 0.5, 1);
        }), GLSL(
        out vec4 result;
        void main() { result = vec4(1, 0, 0, 1); }));
    glDrawArrays(GL_TRIANGLES, 0, 3000000);
    glInvalidateFramebuffer(GL_FRAMEBUFFER, 1, &(GLenum){GL_DEPTH_STENCIL_ATTACHMENT});
    expect_rectangle(0, 0, 16, 32, GREEN);
    expect_rectangle(16, 0, 16, 32, RED);
    expect_rectangle(32, 0, 32, SIZE, BLUE);
    expect_rectangle(0, 32, SIZE, 32, BLUE);
}

#define MANY_DRAWS 100000

static uint32_t times_drawn(int x, int y)
{
    return RGBA((MANY_DRAWS - (y * SIZE + x) + SIZE * SIZE - 1) / (SIZE * SIZE), 0, 0, 0);
}

HEAVY_GL_TEST(a_hundred_thousand_draws_in_one_pass)
{
    use_program(GLSL(
        uniform int pixel;
        void main() {
            gl_Position = vec4((vec2(pixel & 63, pixel >> 6) + 0.5) / 32.0 - 1.0, 0, 1);
            gl_PointSize = 1.0;
        }), GLSL(
        out vec4 result;
        void main() { result = vec4(1.0 / 255.0, 0, 0, 0); }));
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    GLint pixel = uniform("pixel");
    for (int i = 0; i < MANY_DRAWS; i++) {
        glUniform1i(pixel, i % (SIZE * SIZE));
        glDrawArrays(GL_POINTS, 0, 1);
    }
    expect_picture(SIZE, SIZE, times_drawn, 0);
}
