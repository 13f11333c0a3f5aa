/* Eight render targets, more than the tile holds; multisample textures; and no attachments. */
#include "harness.h"

#define TARGETS 8
#define SAMPLES 4

/* No tile or quad ends where these do. */
#define WIDTH 37
#define HEIGHT 21

static const char eight_outputs[] = GLSL330(
    uniform vec4 colour;
    uniform float first_x;
    out vec4 results[8];
    void main() {
        if (gl_FragCoord.x < first_x)
            discard;
        for (int i = 0; i < 8; i++)
            results[i] = colour * float(i + 1);
    });

static GLuint make_multisample_texture(GLenum format)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, texture);
    glTexStorage2DMultisample(GL_TEXTURE_2D_MULTISAMPLE, SAMPLES, format, WIDTH, HEIGHT, GL_TRUE);
    return texture;
}

/* Target i is cleared to 100 * i. */
static void make_eight_targets(GLenum format, GLuint textures[TARGETS])
{
    GLenum buffers[TARGETS];
    make_framebuffer(WIDTH, HEIGHT, SAMPLES, GL_NONE, GL_DEPTH24_STENCIL8);
    for (int i = 0; i < TARGETS; i++) {
        buffers[i] = GL_COLOR_ATTACHMENT0 + i;
        textures[i] = make_multisample_texture(format);
        glFramebufferTexture(GL_FRAMEBUFFER, buffers[i], textures[i], 0);
    }
    glDrawBuffers(TARGETS, buffers);
    assert_int_equal(glCheckFramebufferStatus(GL_FRAMEBUFFER), GL_FRAMEBUFFER_COMPLETE);
    glClear(GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    for (int i = 0; i < TARGETS; i++) {
        float value = 100.0f * (float)i;
        glClearBufferfv(GL_COLOR, i, (float[]){value, value, value, value});
    }
}

struct sample {
    int target, x, y, index, channel;
};

static void expect_samples(const GLuint *textures, int count, float (*expected)(struct sample))
{
    static float read[HEIGHT][WIDTH * SAMPLES][4];
    glDisable(GL_BLEND);
    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    make_framebuffer(WIDTH * SAMPLES, HEIGHT, 0, GL_RGBA32F, GL_NONE);
    use_program(NULL, GLSL330(
        uniform sampler2DMS image;
        out vec4 result;
        void main() {
            ivec2 at = ivec2(gl_FragCoord.xy);
            result = texelFetch(image, ivec2(at.x / 4, at.y), at.x % 4);
        }));
    for (int target = 0; target < count; target++) {
        glBindTexture(GL_TEXTURE_2D_MULTISAMPLE, textures[target]);
        fill_viewport();
        glReadPixels(0, 0, WIDTH * SAMPLES, HEIGHT, GL_RGBA, GL_FLOAT, read);
        for (int i = 0; i < HEIGHT * WIDTH * SAMPLES * 4; i++) {
            int y = i / 4 / SAMPLES / WIDTH, column = i / 4 % (WIDTH * SAMPLES);
            struct sample at = {target, column / SAMPLES, y, column % SAMPLES, i % 4};
            if (read[y][column][at.channel] != expected(at))
                fail_msg("target %d (%d, %d) sample %d channel %d is %g, not %g", target, at.x, y,
                         at.index, at.channel, (double)read[y][column][at.channel],
                         (double)expected(at));
        }
    }
}

static void draw_value(float value, int x, int width, float z)
{
    glUniform4f(uniform("colour"), value, value, value, value);
    draw_rectangle(x, 0, width, HEIGHT, z);
}

static float blended_and_masked(struct sample at)
{
    float step = (float)(at.target + 1), value = 100.0f * (float)at.target;
    for (int draw = 1; draw <= 3; draw++)
        value = value / 2 + (float)draw * step;
    if (at.index == 2 && at.x >= 5 && !(at.target >= 6 && at.channel == 1))
        value = value / 2 + 16 * step;
    return value;
}

CORE_GL_TEST(eight_wide_multisampled_targets_blend_in_order)
{
    GLuint textures[TARGETS];
    make_eight_targets(GL_RGBA32F, textures);
    use_program(NULL, eight_outputs);
    glEnable(GL_BLEND);
    glBlendColor(0.5f, 0.5f, 0.5f, 0.5f);
    glBlendFunc(GL_ONE, GL_CONSTANT_COLOR);
    for (int draw = 1; draw <= 3; draw++)
        draw_value((float)draw, 0, WIDTH, 0);

    glFlush();
    glEnable(GL_SAMPLE_MASK);
    glSampleMaski(0, 1 << 2);
    glColorMaski(6, GL_TRUE, GL_FALSE, GL_TRUE, GL_TRUE);
    glColorMaski(7, GL_TRUE, GL_FALSE, GL_TRUE, GL_TRUE);
    glUniform1f(uniform("first_x"), 5);
    draw_value(16, 0, WIDTH, 0);
    expect_samples(textures, TARGETS, blended_and_masked);
}

static float nearest_value(struct sample at)
{
    if (at.x >= 30)
        return at.target == 7 ? -1 : 100.0f * (float)at.target;
    return (float)(at.target + 1) * (at.x < 11 && at.index % 2 ? 2.0f : 3.0f);
}

static void check_hidden_samples(const char *fragment_source)
{
    GLuint textures[TARGETS];
    make_eight_targets(GL_RGBA32F, textures);
    use_program(NULL, fragment_source);
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_SAMPLE_MASK);
    glSampleMaski(0, 1 << 1 | 1 << 3);
    draw_value(2, 0, 11, -0.5f);
    glDisable(GL_SAMPLE_MASK);
    draw_value(3, 0, 30, 0);
    draw_value(4, 0, 30, 0.5f);

    glEnable(GL_SCISSOR_TEST);
    glScissor(30, 0, WIDTH, HEIGHT);
    glClearBufferfv(GL_COLOR, 7, (float[]){-1, -1, -1, -1});
    glDisable(GL_SCISSOR_TEST);
    expect_samples(textures, TARGETS, nearest_value);
}

CORE_GL_TEST(samples_that_fail_the_depth_test_stay_out_of_wide_targets)
{
    check_hidden_samples(eight_outputs);
    check_hidden_samples(GLSL330(
        uniform vec4 colour;
        out vec4 results[8];
        void main() {
            for (int i = 0; i < 8; i++)
                results[i] = colour * float(i + 1);
        }));
}

/* The edge lies 10.5 pixels from the left. */
static float left_of_the_edge(struct sample at)
{
    static const int sixteenths[SAMPLES] = {6, 14, 2, 10};
    return 16 * at.x + sixteenths[at.index] < 168 ? 1 : 0;
}

static void draw_with_edge_at(int sixteenths)
{
    use_program(GLSL330(
        layout(location = 0) in vec4 position;
        uniform float shift;
        void main() { gl_Position = position + vec4(shift, 0, 0, 0); }),
                        GLSL330(
        out vec4 result;
        void main() { result = vec4(1); }));
    glUniform1f(uniform("shift"), 2 * ((float)sixteenths / 16 - WIDTH) / WIDTH);
    fill_viewport();
}

static GLuint make_one_target(void)
{
    make_framebuffer(WIDTH, HEIGHT, 0, GL_RGBA8, GL_NONE);
    GLuint texture = make_multisample_texture(GL_RGBA8);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0);
    clear_to(BLANK);
    return texture;
}

CORE_GL_TEST(samples_lie_where_the_driver_says)
{
    static const float sixteenths[SAMPLES][2] = {{6, 2}, {14, 6}, {2, 10}, {10, 14}};
    GLuint texture = make_one_target();
    for (int i = 0; i < SAMPLES; i++) {
        float position[2];
        glGetMultisamplefv(GL_SAMPLE_POSITION, i, position);
        assert_true(16 * position[0] == sixteenths[i][0] && 16 * position[1] == sixteenths[i][1]);
    }
    draw_with_edge_at(168);
    expect_samples(&texture, 1, left_of_the_edge);
}

static float whole_pixels_below_samples(struct sample at)
{
    if (at.y < 8)
        return at.x <= 10 ? 1 : 0;
    return left_of_the_edge(at);
}

CORE_GL_TEST(with_multisampling_off_the_centre_decides_for_all_samples)
{
    GLuint texture = make_one_target();
    draw_with_edge_at(168);
    glDisable(GL_MULTISAMPLE);
    glEnable(GL_SCISSOR_TEST);
    glScissor(0, 0, WIDTH, 8);
    draw_with_edge_at(169);
    draw_with_edge_at(183);
    glDisable(GL_SCISSOR_TEST);
    expect_samples(&texture, 1, whole_pixels_below_samples);
}

CORE_GL_TEST(a_framebuffer_without_attachments_counts_its_samples)
{
    GLuint query, passed = 0;
    glGenQueries(1, &query);
    use_colour_program();
    for (int samples = 1; samples <= SAMPLES; samples *= 2) {
        make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
        glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, 0, 0);
        glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_WIDTH, WIDTH);
        glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_HEIGHT, HEIGHT);
        glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_SAMPLES,
                                samples > 1 ? samples : 0);
        glBeginQuery(GL_SAMPLES_PASSED, query);
        fill_viewport();
        glEndQuery(GL_SAMPLES_PASSED);
        glGetQueryObjectuiv(query, GL_QUERY_RESULT, &passed);
        assert_int_equal(passed, WIDTH * HEIGHT * samples);
    }
}

CORE_GL_TEST(a_multisample_texture_is_cleared_in_part)
{
    GLuint texture = make_one_target();
    draw_with_edge_at(168);
    glClearTexSubImage(texture, 0, 0, 0, 0, 11, 8, 1, GL_RGBA, GL_UNSIGNED_BYTE,
                       &(uint32_t){WHITE});
    expect_samples(&texture, 1, whole_pixels_below_samples);
}

GL_TEST(a_blit_may_reach_far_past_both_framebuffers)
{
    GLuint source = make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    clear_to(BLUE);
    use_colour_program();
    set_colour(GREEN);
    draw_rectangle(0, 0, 9, SIZE, 0);

    GLuint destination = make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    for (int scaled = 0; scaled < 2; scaled++) {
        int reach = scaled ? SIZE : INT32_MAX;
        glBindFramebuffer(GL_READ_FRAMEBUFFER, source);
        glBlitFramebuffer(0, 0, reach, reach, 0, 0, INT32_MAX, INT32_MAX, GL_COLOR_BUFFER_BIT,
                          GL_NEAREST);
        glBindFramebuffer(GL_READ_FRAMEBUFFER, destination);
        expect_rectangle(0, 0, 9, SIZE, GREEN);
        expect_rectangle(9, 0, SIZE - 9, SIZE, scaled ? GREEN : BLUE);
    }
}

CORE_GL_TEST(signed_blending_clamps_its_inputs_but_not_their_complements)
{
    int8_t pixel[4];
    make_texture_framebuffer(make_texture(GL_RGBA8_SNORM, 1, SIZE, SIZE, NULL), 0);
    use_colour_program();
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE_MINUS_CONSTANT_COLOR, GL_ZERO);
    glBlendColor(-1, -3, 0.5f, 2);
    glUniform4f(uniform("colour"), 20.0f / 127, -30.0f / 127, 9, 1);
    fill_viewport();
    glClampColor(GL_CLAMP_READ_COLOR, GL_FALSE);
    glReadPixels(0, 0, 1, 1, GL_RGBA, GL_BYTE, pixel);
    assert_memory_equal(pixel, ((int8_t[]){40, -60, 64, 0}), sizeof(pixel));
}

static uint32_t own_column(int x, int y)
{
    (void)y;
    return RGBA(x, 0, 0, 255);
}

CORE_GL_TEST(whole_coordinates_name_the_texels_of_a_rectangle)
{
    uint32_t row[SIZE];
    for (int x = 0; x < SIZE; x++)
        row[x] = own_column(x, 0);
    use_program(NULL,
                GLSL330(
        uniform sampler2DRect image;
        out vec4 result;
        void main() { result = texture(image, vec2(floor(gl_FragCoord.x), 0)); }));
    glTexParameteri(GL_TEXTURE_RECTANGLE, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_RECTANGLE, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    for (int width = 40; width <= SIZE; width++) {
        glTexImage2D(GL_TEXTURE_RECTANGLE, 0, GL_RGBA8, width, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                     row);
        fill_viewport();
        expect_picture(width, 1, own_column, 0);
    }
}
