/* The raster state and the built-in variables that OpenGL 3.3 core adds to OpenGL ES. */
#include "harness.h"

static uint32_t upper_right_quarter(int x, int y)
{
    return x >= SIZE / 2 && y >= SIZE / 2 ? GREEN : BLANK;
}

CORE_GL_TEST(only_enabled_clip_distances_clip)
{
    use_program(GLSL330(
        layout(location = 0) in vec4 position;
        out float gl_ClipDistance[8];
        void main() {
            gl_Position = position;
            for (int i = 0; i < 8; i++)
                gl_ClipDistance[i] = i == 2 ? position.x : i == 7 ? position.y : -1.0;
        }), GLSL330(
        out vec4 result;
        void main() { result = vec4(0, 1, 0, 1); }));
    glEnable(GL_CLIP_DISTANCE2);
    glEnable(GL_CLIP_DISTANCE7);
    fill_viewport();
    expect_picture(SIZE, SIZE, upper_right_quarter, 0);
}

/* With w = 3 on the right, the fraction t of the width is t / (3 - 2t) in perspective. */
static uint32_t linear_and_perspective(int x, int y)
{
    (void)y;
    const double t = (x + 0.5) / SIZE;
    return RGBA(255 * t + 0.5, 255 * t / (3 - 2 * t) + 0.5, 0, 255);
}

CORE_GL_TEST(one_value_interpolated_in_two_ways)
{
    use_program(GLSL330(
        layout(location = 0) in vec4 position;
        noperspective out float linear;
        smooth out float perspective;
        void main() {
            gl_Position = position * (2.0 + position.x);
            linear = perspective = position.x * 0.5 + 0.5;
        }), GLSL330(
        noperspective in float linear;
        smooth in float perspective;
        out vec4 result;
        void main() { result = vec4(linear, perspective, 0, 1); }));
    fill_viewport();
    expect_picture(SIZE, SIZE, linear_and_perspective, 1);
}

static void expect_depth(float expected)
{
    float depth = -1;
    glReadPixels(SIZE / 2, SIZE / 2, 1, 1, GL_DEPTH_COMPONENT, GL_FLOAT, &depth);
    assert_float_equal(depth, expected, 0);
}

static void test_depth_in_the_middle_half(void)
{
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_DEPTH_COMPONENT32F);
    clear_to(BLANK);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_ALWAYS);
    glDepthRange(0.25, 0.75);
}

CORE_GL_TEST(depth_clamp_keeps_what_would_be_clipped)
{
    test_depth_in_the_middle_half();
    use_colour_program();
    draw_rectangle(0, 0, SIZE, SIZE, -5);
    expect_depth(1);
    glEnable(GL_DEPTH_CLAMP);
    draw_rectangle(0, 0, SIZE, SIZE, -5);
    expect_depth(0.25f);
}

CORE_GL_TEST(depth_from_a_shader_is_clamped)
{
    test_depth_in_the_middle_half();
    use_program(NULL, GLSL(
        uniform float depth;
        void main() { gl_FragDepth = depth; }));
    glUniform1f(uniform("depth"), -2);
    fill_viewport();
    expect_depth(0);
    glUniform1f(uniform("depth"), 0.875f);
    fill_viewport();
    expect_depth(0.875f);
    glEnable(GL_DEPTH_CLAMP);
    fill_viewport();
    expect_depth(0.75f);
}

/* Draws the corners of the viewport, anticlockwise from the lower left. Red is the number of the
 * provoking vertex, and green that of the primitive. */
static void use_numbering_program(void)
{
    use_program(GLSL330(
        flat out int vertex;
        void main() {
            vertex = gl_VertexID;
            gl_Position = vec4((vertex + 1 & 2) - 1, (vertex & 2) - 1, 0, 1);
        }), GLSL330(
        flat in int vertex;
        out vec4 result;
        void main() { result = vec4(vertex, gl_PrimitiveID, 0, 255) / 255.0; }));
}

static void expect_numbers(uint32_t lower_right, uint32_t upper_left)
{
    expect_rectangle(SIZE - 8, 0, 8, 8, lower_right);
    expect_rectangle(0, SIZE - 8, 8, 8, upper_left);
}

CORE_GL_TEST(the_provoking_vertices_of_a_fan)
{
    use_numbering_program();
    glDrawArrays(GL_TRIANGLE_FAN, 0, 4);
    expect_numbers(RGBA(2, 0, 0, 255), RGBA(3, 1, 0, 255));
    glProvokingVertex(GL_FIRST_VERTEX_CONVENTION);
    glDrawArrays(GL_TRIANGLE_FAN, 0, 4);
    expect_numbers(RGBA(1, 0, 0, 255), RGBA(2, 1, 0, 255));
}

COMPATIBILITY_GL_TEST(a_quad_or_a_polygon_is_one_primitive)
{
    use_numbering_program();
    glDrawArrays(GL_QUADS, 0, 12);
    expect_all(RGBA(11, 2, 0, 255));
    glDrawArrays(GL_POLYGON, 4, 4);
    expect_all(RGBA(4, 0, 0, 255));
    glDrawArrays(GL_TRIANGLE_FAN, 0, 4);
    expect_numbers(RGBA(2, 0, 0, 255), RGBA(3, 1, 0, 255));
}

static uint32_t rows_from_the_top(int x, int y)
{
    return RGBA(2 * x, 2 * (SIZE - 1 - y), 0, 255);
}

CORE_GL_TEST(fragment_coordinates_from_the_top_in_whole_pixels)
{
    use_program(GLSL330(
        layout(location = 0) in vec4 position;
        void main() { gl_Position = position; }),
                        GLSL330(
        layout(origin_upper_left, pixel_center_integer) in vec4 gl_FragCoord;
        out vec4 result;
        void main() { result = vec4(gl_FragCoord.xy * 2.0 / 255.0, 0, 1); }));
    fill_viewport();
    expect_picture(SIZE, SIZE, rows_from_the_top, 0);
}

CORE_GL_TEST(a_logic_operation_replaces_blending)
{
    clear_to(RGBA(0xf0, 0x0f, 0x33, 0xff));
    use_colour_program();
    set_colour(RGBA(0xff, 0x0f, 0x55, 0x01));
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    glEnable(GL_COLOR_LOGIC_OP);
    glLogicOp(GL_XOR);
    fill_viewport();
    expect_all(RGBA(0x0f, 0x00, 0x66, 0xfe));
}

static GLuint count_samples_of(int width, int height)
{
    GLuint query;
    glGenQueries(1, &query);
    glBeginQuery(GL_SAMPLES_PASSED, query);
    draw_rectangle(0, 0, width, height, 0);
    glEndQuery(GL_SAMPLES_PASSED);
    return query;
}

CORE_GL_TEST(occlusion_counts_every_sample)
{
    make_framebuffer(SIZE, SIZE, 4, GL_RGBA8, GL_NONE);
    use_colour_program();
    GLuint samples = 0;
    glGetQueryObjectuiv(count_samples_of(5, 7), GL_QUERY_RESULT, &samples);
    assert_int_equal(samples, 5 * 7 * 4);
}

CORE_GL_TEST(query_results_arrive_in_order)
{
    GLuint empty, samples = 1, is_ready = GL_FALSE;
    use_colour_program();
    GLuint earlier = count_samples_of(SIZE, SIZE);
    glGenQueries(1, &empty);
    glBeginQuery(GL_SAMPLES_PASSED, empty);
    glEndQuery(GL_SAMPLES_PASSED);

    glGetQueryObjectuiv(empty, GL_QUERY_RESULT, &samples);
    glGetQueryObjectuiv(earlier, GL_QUERY_RESULT_AVAILABLE, &is_ready);
    assert_int_equal(samples, 0);
    assert_true(is_ready);
}

/* Colours three columns of 8 pixels green: with a draw, a clear and a blit. */
static void draw_clear_and_blit_if(GLuint query)
{
    GLuint target = make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    clear_to(BLANK);
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    clear_to(GREEN);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, target);

    glBeginConditionalRender(query, GL_QUERY_WAIT);
    draw_rectangle(0, 0, 8, SIZE, 0);
    glEnable(GL_SCISSOR_TEST);
    glScissor(8, 0, 8, SIZE);
    clear_to(GREEN);
    glDisable(GL_SCISSOR_TEST);
    glBlitFramebuffer(0, 0, 1, 1, 16, 0, 24, SIZE, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glEndConditionalRender();
    glBindFramebuffer(GL_READ_FRAMEBUFFER, target);
}

CORE_GL_TEST(a_condition_governs_draws_clears_and_blits)
{
    use_colour_program();
    set_colour(GREEN);
    draw_clear_and_blit_if(count_samples_of(0, 0));
    expect_all(BLANK);
    draw_clear_and_blit_if(count_samples_of(1, 1));
    expect_rectangle(0, 0, 24, SIZE, GREEN);
}

CORE_GL_TEST(a_condition_that_need_not_wait)
{
    use_colour_program();
    set_colour(GREEN);
    glBeginConditionalRender(count_samples_of(1, 1), GL_QUERY_NO_WAIT);
    fill_viewport();
    glEndConditionalRender();
    expect_all(GREEN);
}

CORE_GL_TEST(a_failed_condition_lets_mipmaps_be_made)
{
    const uint32_t texels[] = {GREEN, GREEN, GREEN, GREEN};
    use_colour_program();
    GLuint query = count_samples_of(0, 0), texture = make_texture(GL_RGBA8, 2, 2, 2, texels);
    glBeginConditionalRender(query, GL_QUERY_WAIT);
    glGenerateMipmap(GL_TEXTURE_2D);
    glEndConditionalRender();
    make_texture_framebuffer(texture, 1);
    expect_rectangle(0, 0, 1, 1, GREEN);
}
