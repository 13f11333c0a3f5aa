/* Fragment shaders that run once for each sample, or choose their samples. */
#include "harness.h"

#define SAMPLES 4
#define GLSL_SAMPLES(...) "#version 330\n#extension GL_ARB_sample_shading : require\n" #__VA_ARGS__

static void draw_multisampled(const char *fragment_source)
{
    make_framebuffer(SIZE, SIZE, SAMPLES, GL_RGBA8, GL_DEPTH_COMPONENT24);
    clear_to(BLANK);
    use_program(GLSL330(
        layout(location = 0) in vec4 position;
        out vec2 pixel;
        void main() { gl_Position = position; pixel = 32.0 * (position.xy + 1.0); }),
        fragment_source);
    fill_viewport();
}

/* In how many of the four samples each channel is full. */
static void expect_quarters(int red, int green, int blue, int alpha)
{
    resolve(SIZE, SIZE);
    expect_all_near(RGBA(255 * red / 4, 255 * green / 4, 255 * blue / 4, 255 * alpha / 4), 1);
}

CORE_GL_TEST(each_sample_is_shaded_with_its_number)
{
    draw_multisampled(GLSL_SAMPLES(out vec4 result; void main() {
        result = vec4(lessThanEqual(ivec4(gl_SampleID), ivec4(0, 1, 2, 3)));
    }));
    expect_quarters(1, 2, 3, 4);
}

CORE_GL_TEST(inputs_are_taken_at_the_shaded_sample)
{
    glEnable(GL_SAMPLE_SHADING);
    glMinSampleShading(1);
    draw_multisampled(GLSL_SAMPLES(in vec2 pixel; out vec4 result; void main() {
        result = vec4(distance(fract(pixel), gl_SamplePosition) < 0.01,
                      distance(pixel, gl_FragCoord.xy) < 0.01, gl_SamplePosition.x < 0.5,
                      gl_SamplePosition.y < 0.25);
    }));
    expect_quarters(4, 4, 2, 1);
}

CORE_GL_TEST(each_sample_has_its_own_discard_and_depth)
{
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_SAMPLE_MASK);
    glSampleMaski(0, 7);
    glClearDepth(0.5);
    draw_multisampled(GLSL_SAMPLES(out vec4 result; void main() {
        if (gl_SampleID == 0)
            discard;
        gl_FragDepth = gl_SampleID == 1 ? 0.75 : 0.25;
        result = vec4(equal(ivec4(gl_SampleID), ivec4(0, 1, 2, 3)));
    }));
    expect_quarters(0, 0, 1, 0);
}

CORE_GL_TEST(a_shaders_sample_mask_counts_only_while_multisampling)
{
    const char *source = GLSL_SAMPLES(out vec4 result; void main() {
        gl_SampleMask[0] = 13;
        result = vec4(1);
    });
    draw_multisampled(source);
    expect_quarters(3, 3, 3, 3);
    glDisable(GL_MULTISAMPLE);
    draw_multisampled(source);
    expect_quarters(4, 4, 4, 4);
}
