/* Fragment shaders that write memory: which fragments do so, and what later work sees of it. */
#include "harness.h"

#define COUNTING(...) GLSL310(layout(binding = 0) uniform atomic_uint counter; __VA_ARGS__)

static const char count_all[] = COUNTING(
    out vec4 result;
    void main() { atomicCounterIncrement(counter); result = vec4(0, 1, 0, 1); });

/* Draws a rectangle with a shader, and returns the buffer that it counts in. */
static GLuint draw_counting(const char *source, int width, int height, float z)
{
    GLuint counter = make_indexed_buffer(GL_ATOMIC_COUNTER_BUFFER, 0, NULL, sizeof(uint32_t));
    use_es31_program(source);
    draw_rectangle(1, 1, width, height, z);
    return counter;
}

static uint32_t count_of(GLuint counter)
{
    uint32_t count;
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    read_words(counter, &count, 1);
    return count;
}

static void paint(uint32_t colour, int width, float z)
{
    use_colour_program();
    set_colour(colour);
    draw_rectangle(0, 0, width, SIZE, z);
}

static void use_depth_test(void)
{
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_DEPTH_COMPONENT24);
    clear_to(BLANK);
    glEnable(GL_DEPTH_TEST);
}

GL_TEST(helper_lanes_write_nothing)
{
    assert_int_equal(count_of(draw_counting(COUNTING(
        in vec2 uv;
        out vec4 result;
        void main() { atomicCounterIncrement(counter); result = vec4(dFdx(uv), dFdy(uv)); }),
        5, 7, 0)), 35);
}

GL_TEST(a_fragment_writes_before_its_discard_and_not_after)
{
    assert_int_equal(count_of(draw_counting(COUNTING(
        void main() {
            atomicCounterIncrement(counter);
            if (gl_FragCoord.x > 3.0)
                discard;
            atomicCounterIncrement(counter);
        }), 10, 10, 0)), 100 + 20);
}

GL_TEST(hidden_fragments_still_write)
{
    use_depth_test();
    paint(RED, 6, -0.5f);
    GLuint counter = draw_counting(count_all, 10, 10, 0);
    paint(BLUE, SIZE, -0.9f);
    assert_int_equal(count_of(counter), 100);
    expect_all(BLUE);
}

GL_TEST(early_tests_spare_only_the_fragments_hidden_so_far)
{
    use_depth_test();
    paint(RED, 4, -0.5f);
    GLuint counter = draw_counting(COUNTING(
        layout(early_fragment_tests) in;
        out vec4 result;
        void main() { atomicCounterIncrement(counter); result = vec4(1); }), 10, 10, 0);
    paint(BLUE, SIZE, -0.9f);
    assert_int_equal(count_of(counter), 70);
    expect_all(BLUE);
}

GL_TEST(early_tests_write_the_depth_of_a_discarded_fragment)
{
    use_depth_test();
    GLuint counter = draw_counting(COUNTING(
        layout(early_fragment_tests) in;
        out vec4 result;
        void main() {
            if (gl_FragCoord.x < 100.0)
                discard;
            atomicCounterIncrement(counter);
            result = vec4(1);
        }), 10, 10, 0);
    paint(BLUE, SIZE, 0.5f);
    assert_int_equal(count_of(counter), 0);
    expect_rectangle(1, 1, 10, 10, BLANK);
    expect_rectangle(11, 0, SIZE - 11, SIZE, BLUE);
}

GL_TEST(a_pass_that_stores_no_pixel_still_writes_memory)
{
    glFinish();
    glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
    assert_int_equal(count_of(draw_counting(count_all, 40, 50, 0)), 2000);
    expect_all(BLANK);
}

/* The draws lie in different tiles, and in the wrong order for them. */
GL_TEST(a_barrier_orders_the_draws_of_one_pass)
{
    static const uint32_t colours[] = {GREEN, BLUE};
    make_indexed_buffer(GL_SHADER_STORAGE_BUFFER, 0, &(uint32_t){RED}, sizeof(uint32_t));
    GLuint reader =
        use_es31_program(GLSL310(
        layout(std430, binding = 0) readonly buffer Kept { uint kept; };
        out vec4 result;
        void main() { result = unpackUnorm4x8(kept); }));
    GLuint writer = use_es31_program(GLSL310(
        layout(std430, binding = 0) writeonly buffer Kept { uint kept; };
        uniform vec4 colour;
        void main() { kept = packUnorm4x8(colour); discard; }));
    for (int i = 0; i < 2; i++) {
        glUseProgram(reader);
        draw_rectangle(48 - 48 * i, 48 - 48 * i, 16, 16, 0);
        glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
        glUseProgram(writer);
        set_colour(colours[i]);
        draw_rectangle(32, 0, 1, 1, 0);
        glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
    }
    expect_rectangle(48, 48, 16, 16, RED);
    expect_rectangle(0, 0, 16, 16, GREEN);
}

GL_TEST(a_depth_test_that_never_passes_spares_no_fragment)
{
    use_depth_test();
    glDepthFunc(GL_NEVER);
    assert_int_equal(count_of(draw_counting(count_all, 10, 10, 0)), 100);
    assert_int_equal(count_of(draw_counting(COUNTING(
        out vec4 result;
        void main() { atomicCounterIncrement(counter); gl_FragDepth = 0.0; result = vec4(1); }),
        10, 10, 0)), 100);
    expect_all(BLANK);
}
