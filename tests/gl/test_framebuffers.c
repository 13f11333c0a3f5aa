/* Render passes: clears, loads and stores, depth and stencil, blending, samples and blits. */
#include "harness.h"

static void fill_with(uint32_t colour, float z)
{
    set_colour(colour);
    draw_rectangle(0, 0, SIZE, SIZE, z);
}

static uint32_t green_left_half(int x, int y)
{
    (void)y;
    return x < SIZE / 2 ? GREEN : BLUE;
}

static void draw_left_half(uint32_t colour, float z)
{
    set_colour(colour);
    draw_rectangle(0, 0, SIZE / 2, SIZE, z);
}

GL_TEST(returning_to_a_framebuffer_without_a_clear)
{
    use_colour_program();
    glEnable(GL_DEPTH_TEST);
    GLuint first = make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_DEPTH24_STENCIL8);
    clear_to(RED);
    draw_left_half(GREEN, 0);
    for (int pass = 0; pass < 20; pass++) { /* more than can be open at once */
        make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
        fill_with(RGBA(pass, 0, 0, 0), 0);
    }
    expect_all(RGBA(19, 0, 0, 0));
    glBindFramebuffer(GL_FRAMEBUFFER, first);
    fill_with(BLUE, 0.5f);
    expect_picture(SIZE, SIZE, green_left_half, 0);
}

GL_TEST(every_depth_format_is_stored_and_loaded)
{
    static const GLenum formats[] = {GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT24,
                                     GL_DEPTH_COMPONENT32F, GL_DEPTH32F_STENCIL8};
    use_colour_program();
    glEnable(GL_DEPTH_TEST);
    glClearDepthf(0.9f);
    for (int i = 0; i < 4; i++) {
        make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, formats[i]);
        clear_to(BLANK);
        draw_left_half(GREEN, -0.25f);
        glFlush();
        fill_with(RED, 0.9f);
        fill_with(BLUE, 0.25f);
        expect_picture(SIZE, SIZE, green_left_half, 0);
    }
}

static void fill_where_stencil_is(int value, uint32_t colour)
{
    glEnable(GL_STENCIL_TEST);
    glStencilOp(GL_KEEP, GL_KEEP, GL_KEEP);
    glStencilFunc(GL_EQUAL, value, 255);
    fill_with(colour, 0);
}

GL_TEST(stencil_counts_across_passes)
{
    use_colour_program();
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_STENCIL_INDEX8);
    glClearStencil(5);
    clear_to(BLANK);
    glEnable(GL_STENCIL_TEST);
    glStencilOp(GL_KEEP, GL_KEEP, GL_INCR);
    draw_left_half(RED, 0);
    glFlush();
    draw_left_half(RED, 0);
    fill_where_stencil_is(7, GREEN);
    fill_where_stencil_is(5, BLUE);
    expect_picture(SIZE, SIZE, green_left_half, 0);
}

GL_TEST(clears_after_draws_and_within_a_scissor)
{
    use_colour_program();
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_DEPTH24_STENCIL8);
    glEnable(GL_DEPTH_TEST);
    clear_to(BLANK);
    fill_with(RED, -1);
    glClearDepthf(0.25f);
    clear_to(BLUE);
    glEnable(GL_SCISSOR_TEST);
    glScissor(0, 0, SIZE / 2, SIZE);
    glClearDepthf(0.75f);
    clear_to(RED);
    glDisable(GL_SCISSOR_TEST);
    glDepthFunc(GL_EQUAL);
    fill_with(GREEN, 0.5f);
    expect_picture(SIZE, SIZE, green_left_half, 0);
}

GL_TEST(drawing_after_an_invalidation_is_stored)
{
    use_colour_program();
    fill_with(RED, 0);
    glInvalidateFramebuffer(GL_FRAMEBUFFER, 1, &(GLenum){GL_COLOR_ATTACHMENT0});
    fill_with(BLUE, 0);
    glFlush();
    draw_left_half(GREEN, 0);
    expect_picture(SIZE, SIZE, green_left_half, 0);
}

GL_TEST(a_depth_buffer_larger_than_the_colour_buffer)
{
    use_colour_program();
    glEnable(GL_DEPTH_TEST);
    make_framebuffer(300, 200, 0, GL_RGBA8, GL_DEPTH_COMPONENT16);
    clear_to(BLANK);
    draw_rectangle(0, 0, 300, 100, 0);
    GLuint small = make_texture(GL_RGBA8, 1, 150, 150, NULL);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, small, 0);
    glClear(GL_COLOR_BUFFER_BIT);
    set_colour(GREEN);
    draw_rectangle(0, 0, 300, 200, 0.5f);
    expect_rectangle(0, 0, 150, 100, BLANK);
    expect_rectangle(0, 100, 150, 50, GREEN);
}

GL_TEST(blending_with_a_constant_and_a_mask)
{
    use_colour_program();
    clear_to(RGBA(100, 100, 100, 100));
    glEnable(GL_BLEND);
    glBlendColor(0.2f, 1, 1, 0);
    glBlendFunc(GL_CONSTANT_COLOR, GL_ONE);
    glColorMask(GL_TRUE, GL_TRUE, GL_FALSE, GL_TRUE);
    fill_with(RGBA(50, 200, 50, 50), 0);
    expect_all(RGBA(110, 255, 100, 100));
}

GL_TEST(discard_and_shader_depth)
{
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_DEPTH_COMPONENT24);
    clear_to(BLANK);
    glEnable(GL_DEPTH_TEST);
    use_program(NULL, GLSL(
        in vec2 uv;
        out vec4 result;
        void main() {
            if (uv.x > 0.75)
                discard;
            gl_FragDepth = uv.x;
            result = vec4(0, 1, 0, 1);
        }));
    fill_viewport();
    use_colour_program();
    fill_with(BLUE, 0);
    expect_picture(SIZE, SIZE, green_left_half, 0);
}

GL_TEST(polygon_offset_separates_equal_depths)
{
    use_colour_program();
    glEnable(GL_DEPTH_TEST);
    glPolygonOffset(0, -1);
    for (int i = 0; i < 2; i++) {
        make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, i ? GL_DEPTH_COMPONENT16 : GL_DEPTH_COMPONENT24);
        clear_to(BLANK);
        fill_with(BLUE, 0.3f);
        glEnable(GL_POLYGON_OFFSET_FILL);
        draw_left_half(GREEN, 0.3f);
        glDisable(GL_POLYGON_OFFSET_FILL);
        fill_with(RED, 0.3f);
        expect_picture(SIZE, SIZE, green_left_half, 0);
    }
}

/* Each format is cleared, stored, loaded, drawn to, and sampled by a blit. */
GL_TEST(colour_formats_keep_their_channels)
{
    static const struct {
        GLenum format;
        uint32_t cleared, drawn;
    } cases[] = {
        {GL_R8, BLACK, RED},
        {GL_RG8, GREEN, RED},
        {GL_RGB8, RGBA(0, 255, 255, 255), RED},
        {GL_RGB565, RGBA(0, 255, 255, 255), RED},
        {GL_RGBA4, RGBA(0, 255, 255, 0), RED},
        {GL_RGB5_A1, RGBA(0, 255, 255, 0), RED},
        {GL_RGB10_A2, RGBA(0, 255, 255, 0), RED},
        {GL_SRGB8_ALPHA8, RGBA(0, 255, 255, 0), RED},
        {GL_R11F_G11F_B10F, RGBA(0, 255, 255, 255), RED},
        {GL_RG16F, GREEN, RED},
        {GL_RGBA16F, RGBA(0, 255, 255, 0), RED},
        {GL_RGBA32F, RGBA(0, 255, 255, 0), RED},
    };
    use_colour_program();
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        make_framebuffer(SIZE, SIZE, 0, cases[i].format, GL_NONE);
        clear_to(RGBA(0, 255, 255, 0));
        glFlush();
        draw_left_half(RED, 0);
        resolve(SIZE, SIZE);
        expect_rectangle(0, 0, SIZE / 2, SIZE, cases[i].drawn);
        expect_rectangle(SIZE / 2, 0, SIZE / 2, SIZE, cases[i].cleared);
    }
}

GL_TEST(srgb_is_blended_in_linear_light)
{
    use_colour_program();
    make_framebuffer(SIZE, SIZE, 0, GL_SRGB8_ALPHA8, GL_NONE);
    clear_to(RGBA(51, 0, 0, 51));
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    fill_with(RGBA(51, 51, 0, 51), 0);
    expect_all_near(RGBA(170, 124, 0, 102), 1);
}

GL_TEST(render_targets_of_different_formats)
{
    static const GLenum points[] = {GL_COLOR_ATTACHMENT0, GL_NONE, GL_COLOR_ATTACHMENT2};
    GLuint integers = make_texture(GL_RGBA32I, 1, SIZE, SIZE, NULL);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT2, GL_TEXTURE_2D, integers, 0);
    glDrawBuffers(3, points);
    glClearBufferiv(GL_COLOR, 2, (GLint[]){9, 9, 9, 9});
    use_program(NULL, GLSL(
        layout(location = 0) out vec4 colour;
        layout(location = 2) out ivec4 numbers;
        void main() { colour = vec4(0, 1, 0, 1); numbers = ivec4(-1, 2, -3, 1 << 30); }));
    draw_rectangle(0, 0, 1, SIZE, 0);
    expect_rectangle(0, 0, 1, SIZE, GREEN);

    const GLint expected[8] = {-1, 2, -3, 1 << 30, 9, 9, 9, 9};
    GLint numbers[8];
    glReadBuffer(GL_COLOR_ATTACHMENT2);
    glReadPixels(0, 5, 2, 1, GL_RGBA_INTEGER, GL_INT, numbers);
    assert_memory_equal(numbers, expected, sizeof(expected));
}

static uint32_t half_covered_column(int x, int y)
{
    (void)y;
    return x < 32 ? RGBA(200, 0, 0, 255) : RGBA(x == 32 ? 100 : 0, 0, x == 32 ? 50 : 100, 255);
}

GL_TEST(samples_survive_a_store_and_are_resolved)
{
    use_colour_program();
    glEnable(GL_DEPTH_TEST);
    for (int samples = 2; samples <= 4; samples += 2) {
        make_framebuffer(SIZE, SIZE, samples, GL_RGBA8, GL_DEPTH24_STENCIL8);
        clear_to(BLANK);
        set_colour(RGBA(200, 0, 0, 255));
        glViewport(0, 0, 2 * SIZE, SIZE);
        const float edge = 32.5f / SIZE - 1;
        const float corners[] = {-1, -1, edge, -1, -1, 1, edge, 1};
        glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, corners);
        glEnableVertexAttribArray(0);
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
        glFlush();
        fill_with(RGBA(0, 0, 100, 255), 0.5f);
        resolve(SIZE, SIZE);
        expect_picture(SIZE, SIZE, half_covered_column, 0);
    }
}

GL_TEST(sample_coverage_and_alpha_to_coverage)
{
    use_colour_program();
    make_framebuffer(SIZE, SIZE, 4, GL_RGBA8, GL_NONE);
    clear_to(BLANK);
    glEnable(GL_SAMPLE_COVERAGE);
    glSampleCoverage(0.5f, GL_FALSE);
    fill_with(RGBA(200, 0, 0, 200), 0);
    glDisable(GL_SAMPLE_COVERAGE);
    glEnable(GL_SAMPLE_ALPHA_TO_COVERAGE);
    fill_with(RGBA(0, 200, 0, 0), 0);
    resolve(SIZE, SIZE);
    expect_all(RGBA(100, 0, 0, 100));
}

GL_TEST(a_blit_flips_and_scales)
{
    use_colour_program();
    GLuint source = make_framebuffer(16, 16, 0, GL_RGBA8, GL_NONE);
    clear_to(GREEN);
    set_colour(BLUE);
    draw_rectangle(0, 0, 8, 16, 0);
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    GLint destination;
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &destination);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, source);
    glBlitFramebuffer(16, 0, 0, 16, 0, 0, SIZE, SIZE, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_FRAMEBUFFER, destination);
    expect_picture(SIZE, SIZE, green_left_half, 0);
}

GL_TEST(a_blit_copies_depth_and_stencil)
{
    use_colour_program();
    for (int samples = 0; samples <= 4; samples += 4) {
        GLuint source = make_framebuffer(SIZE, SIZE, samples, GL_NONE, GL_DEPTH24_STENCIL8);
        clear_to(BLANK);
        glEnable(GL_DEPTH_TEST);
        glEnable(GL_STENCIL_TEST);
        glStencilFunc(GL_ALWAYS, 77, 255);
        glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE);
        draw_left_half(RED, -0.5f);

        GLuint destination = make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_DEPTH24_STENCIL8);
        glBindFramebuffer(GL_READ_FRAMEBUFFER, source);
        glBlitFramebuffer(0, 0, SIZE, SIZE, 0, 0, SIZE, SIZE,
                          GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT, GL_NEAREST);
        glBindFramebuffer(GL_FRAMEBUFFER, destination);
        glDisable(GL_DEPTH_TEST);
        fill_where_stencil_is(77, GREEN);
        glDisable(GL_STENCIL_TEST);
        glEnable(GL_DEPTH_TEST);
        fill_with(BLUE, 0);
        expect_picture(SIZE, SIZE, green_left_half, 0);
    }
}

static GLuint query_result(GLuint query)
{
    GLuint result = 2;
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &result);
    return result;
}

GL_TEST(occlusion_queries_span_passes_and_ignore_clears)
{
    use_colour_program();
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_DEPTH_COMPONENT16);
    glEnable(GL_DEPTH_TEST);
    clear_to(BLANK);
    fill_with(BLUE, 0);

    GLuint queries[2];
    glGenQueries(2, queries);
    glBeginQuery(GL_ANY_SAMPLES_PASSED, queries[0]);
    fill_with(RED, 0.5f);
    glClear(GL_COLOR_BUFFER_BIT);
    glEndQuery(GL_ANY_SAMPLES_PASSED);
    glBeginQuery(GL_ANY_SAMPLES_PASSED, queries[1]);
    draw_rectangle(3, 3, 1, 1, -0.5f);
    glFlush();
    fill_with(RED, 0.5f);
    glEndQuery(GL_ANY_SAMPLES_PASSED);
    assert_int_equal(query_result(queries[0]), GL_FALSE);
    assert_int_equal(query_result(queries[1]), GL_TRUE);
}

/* Enough hidden triangles to fill the vertex buffer under QUINCE_DEBUG=partial. */
static void draw_hidden_triangles(void)
{
    use_program(GLSL(
        void main() {
            int corner = gl_VertexID % 3;
            gl_Position = vec4(vec2(corner & 1, corner >> 1) / 16.0 - 0.9, 0.9, 1);
        }), GLSL(
        out vec4 result;
        void main() { result = vec4(1, 0, 0, 1); }));
    glDrawArrays(GL_TRIANGLES, 0, 3 * 300);
    use_colour_program();
}

static uint32_t half_the_samples_on_the_left(int x, int y)
{
    (void)y;
    return x < SIZE / 2 ? RGBA(0, 100, 50, 255) : RGBA(0, 0, 200, 255);
}

GL_TEST(partial_renders_keep_samples_depth_stencil_and_counts)
{
    make_framebuffer(SIZE, SIZE, 4, GL_RGBA8, GL_DEPTH24_STENCIL8);
    glClearDepthf(0.75f);
    clear_to(BLACK);
    use_colour_program();
    GLuint query;
    glGenQueries(1, &query);
    glBeginQuery(GL_ANY_SAMPLES_PASSED, query);
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_STENCIL_TEST);
    glEnable(GL_SAMPLE_COVERAGE);
    glSampleCoverage(0.5f, GL_FALSE);
    glStencilOp(GL_KEEP, GL_KEEP, GL_INCR);
    draw_left_half(RGBA(0, 200, 0, 255), 0);
    glDisable(GL_SAMPLE_COVERAGE);
    draw_hidden_triangles();
    glEndQuery(GL_ANY_SAMPLES_PASSED);

    glDisable(GL_DEPTH_TEST);
    fill_where_stencil_is(0, RGBA(0, 0, 100, 255));
    glEnable(GL_DEPTH_TEST);
    draw_hidden_triangles();
    fill_with(RED, 0.6f);
    set_colour(RGBA(0, 0, 200, 255));
    draw_rectangle(SIZE / 2, 0, SIZE / 2, SIZE, 0.4f);
    glInvalidateFramebuffer(GL_FRAMEBUFFER, 1, &(GLenum){GL_DEPTH_STENCIL_ATTACHMENT});
    resolve(SIZE, SIZE);
    expect_picture(SIZE, SIZE, half_the_samples_on_the_left, 0);
    assert_int_equal(query_result(query), GL_TRUE);
}
