/* Every renderable colour format gives the same bits in the tile and spilled to memory. */
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EDGE 24
#define SAMPLES 4

enum kind {
    REAL,
    SIGNED,
    UNSIGNED
};

/* clang-format off */
static const GLenum formats[][32] = {
    [REAL] = {GL_R8, GL_RG8, GL_RGB8, GL_RGBA8, GL_SRGB8_ALPHA8, GL_R8_SNORM, GL_RG8_SNORM,
              GL_RGBA8_SNORM, GL_R16, GL_RG16, GL_RGB16, GL_RGBA16, GL_R16_SNORM, GL_RG16_SNORM,
              GL_RGBA16_SNORM, GL_RGB565, GL_RGBA4, GL_RGB5_A1, GL_RGB10_A2, GL_R11F_G11F_B10F,
              GL_R16F, GL_RG16F, GL_RGB16F, GL_RGBA16F, GL_R32F, GL_RG32F, GL_RGBA32F},
    [SIGNED] = {GL_R8I, GL_RG8I, GL_RGBA8I, GL_R16I, GL_RG16I, GL_RGBA16I, GL_R32I, GL_RG32I,
                GL_RGBA32I},
    [UNSIGNED] = {GL_R8UI, GL_RG8UI, GL_RGBA8UI, GL_R16UI, GL_RG16UI, GL_RGBA16UI, GL_R32UI,
                  GL_RG32UI, GL_RGBA32UI, GL_RGB10_A2UI},
};
/* clang-format on */

static const char *const prefixes[] = {"", "i", "u"};

/* Random colours, a little beyond the range of a normalised format or of an 8-bit integer. */
static GLuint link_painter(enum kind kind)
{
    char source[512];
    snprintf(source, sizeof(source),
             "#version 330\nuniform uint seed; out %svec4 result;"
             "void main() {"
             "    uvec2 at = uvec2(gl_FragCoord.xy);"
             "    uvec4 bits = (uvec4(1, 2, 3, 4) + 4u * (at.x + 64u * at.y) + seed) * 0x9e3779b1u;"
             "    bits = (bits ^ bits >> 15) * 0x85ebca6bu;"
             "    result = %svec4(%s); }",
             prefixes[kind], prefixes[kind],
             kind == REAL ? "vec4(bits >> 8) / 8388608.0 - 0.75" : "ivec4(bits) >> (at.x + 8u)");
    return use_program(NULL, source);
}

/* Copies the bits of every sample to a row of pixels. */
static GLuint link_reader(enum kind kind, int samples)
{
    char source[512];
    snprintf(source, sizeof(source),
             "#version 330\nuniform %ssampler2D%s image; out uvec4 result;"
             "void main() {"
             "    ivec2 at = ivec2(gl_FragCoord.xy);"
             "    result = %s(texelFetch(image, ivec2(at.x / 4, at.y), %s)); }",
             prefixes[kind], samples ? "MS" : "", kind == REAL ? "floatBitsToUint" : "uvec4",
             samples ? "at.x % 4" : "0");
    return use_program(NULL, source);
}

struct image {
    GLuint framebuffer, reader, copy;
    uint32_t bits[EDGE][EDGE * SAMPLES][4];
};

static void attach_image(struct image *image, GLenum format, int samples)
{
    const GLenum target = samples ? GL_TEXTURE_2D_MULTISAMPLE : GL_TEXTURE_2D;
    GLuint texture;
    if (samples) {
        glGenTextures(1, &texture);
        glBindTexture(target, texture);
        glTexStorage2DMultisample(target, samples, format, EDGE, EDGE, GL_TRUE);
    } else {
        texture = make_texture(format, 1, EDGE, EDGE, NULL);
    }
    image->framebuffer = make_framebuffer(EDGE, EDGE, 0, GL_RGBA8, GL_NONE);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0);
    assert_int_equal(glCheckFramebufferStatus(GL_FRAMEBUFFER), GL_FRAMEBUFFER_COMPLETE);
}

static struct image begin_images(enum kind kind, int samples)
{
    glEnable(GL_FRAMEBUFFER_SRGB);
    return (struct image){
        .reader = link_reader(kind, samples),
        .copy = make_framebuffer(EDGE * SAMPLES, EDGE, 0, GL_RGBA32UI, GL_NONE),
    };
}

static void read_image(struct image *image)
{
    glBindFramebuffer(GL_FRAMEBUFFER, image->copy);
    glViewport(0, 0, EDGE * SAMPLES, EDGE);
    glUseProgram(image->reader);
    fill_viewport();
    glReadPixels(0, 0, EDGE * SAMPLES, EDGE, GL_RGBA_INTEGER, GL_UNSIGNED_INT, image->bits);
    add_to_digest(image->bits, sizeof(image->bits));
    glBindFramebuffer(GL_FRAMEBUFFER, image->framebuffer);
    glViewport(0, 0, EDGE, EDGE);
}

static void clear_randomly(enum kind kind, unsigned *seed)
{
    float reals[4];
    int integers[4];
    for (int i = 0; i < 4; i++) {
        reals[i] = (float)rand_r(seed) / (float)RAND_MAX * 1.5f - 0.25f;
        integers[i] = rand_r(seed) % 600 - (kind == SIGNED ? 300 : 0);
    }
    if (kind == REAL)
        glClearBufferfv(GL_COLOR, 0, reals);
    else if (kind == SIGNED)
        glClearBufferiv(GL_COLOR, 0, integers);
    else
        glClearBufferuiv(GL_COLOR, 0, (const GLuint *)integers);
}

/* Leaves cleared, drawn and blended pixels. Blends see cleared, drawn and reloaded ones. */
static void paint(enum kind kind, GLuint painter, bool flushes)
{
    unsigned seed = 1;
    glUseProgram(painter);
    clear_randomly(kind, &seed);
    for (unsigned draw = 0; draw < 4; draw++) {
        if (flushes)
            glFlush();
        if (draw)
            glEnable(GL_BLEND);
        glBlendFunc(draw == 3 ? GL_SRC_ALPHA : GL_ONE, draw == 3 ? GL_ONE_MINUS_SRC_COLOR : GL_ONE);
        glSampleMaski(0, draw == 2 ? 5 : 15);
        glUniform1ui(uniform("seed"), draw << 16);
        draw_rectangle(draw ? 4 : 0, draw ? 0 : 4, EDGE, EDGE, 0);
    }
    glDisable(GL_BLEND);
}

/* test_gl.py compares the digest with that under `tilespill`. */
static void check_formats(enum kind kind, int samples)
{
    static struct image in_one_pass, in_many;
    const GLuint painter = link_painter(kind);
    in_one_pass = in_many = begin_images(kind, samples);
    glEnable(GL_SAMPLE_MASK);
    for (const GLenum *format = formats[kind]; *format; format++) {
        attach_image(&in_one_pass, *format, samples);
        paint(kind, painter, false);
        read_image(&in_one_pass);
        attach_image(&in_many, *format, samples);
        paint(kind, painter, true);
        read_image(&in_many);
        if (memcmp(in_one_pass.bits, in_many.bits, sizeof(in_many.bits)) != 0)
            fail_msg("format %#x changes as it is stored and loaded", *format);
    }
}

CORE_GL_TEST(no_colour_format_changes_between_passes)
{
    for (enum kind kind = REAL; kind <= UNSIGNED; kind++) {
        check_formats(kind, 0);
        check_formats(kind, SAMPLES);
    }
}

/* The clear of the whole image is done as tiles start, and the scissored one is drawn. Halving
 * makes a tie of each odd code, which shows if a blend sees the two as different floats. */
CORE_GL_TEST(a_drawn_clear_has_the_bits_of_any_other)
{
    static struct image image;
    for (enum kind kind = REAL; kind <= UNSIGNED; kind++) {
        const GLuint painter = link_painter(kind);
        image = begin_images(kind, 0);
        glBlendColor(0.5f, 0.5f, 0.5f, 0.5f);
        glBlendFunc(GL_ZERO, GL_CONSTANT_COLOR);
        for (const GLenum *format = formats[kind]; *format; format++) {
            attach_image(&image, *format, 0);
            for (unsigned round = 0; round < 4; round++) {
                unsigned seed = round + *format, same_seed = seed;
                clear_randomly(kind, &seed);
                glEnable(GL_SCISSOR_TEST);
                glScissor(0, 1, EDGE, 1);
                clear_randomly(kind, &same_seed);
                glDisable(GL_SCISSOR_TEST);
                if (kind == REAL) {
                    glUseProgram(painter);
                    glEnable(GL_BLEND);
                    draw_rectangle(0, 0, EDGE / 2, EDGE, 0);
                    glDisable(GL_BLEND);
                }
                read_image(&image);
                if (memcmp(image.bits[0], image.bits[1], sizeof(image.bits[0])) != 0)
                    fail_msg("the clears of format %#x differ", *format);
            }
        }
    }
}

CORE_GL_TEST(r11g11b10_rounds_to_nearest_and_stays_finite)
{
    static const struct {
        float value;
        uint32_t eleven_bits, ten_bits;
    } cases[] = {
        {1, 0x3c0, 0x1e0},
        {1 + 0x1p-7f, 0x3c0, 0x1e0},
        {1 + 0x3p-7f, 0x3c2, 0x1e1},
        {1.999f, 0x400, 0x200},
        {0x1.8p-20f, 0x002, 0x001},
        {0x1.ffp-15f, 0x040, 0x020},
        {-3, 0, 0},
        {1e9f, 0x7bf, 0x3df},
        {INFINITY, 0x7c0, 0x3e0},
        {NAN, 0x7c1, 0x3e1},
    };
    make_framebuffer(1, 1, 0, GL_R11F_G11F_B10F, GL_NONE);
    use_colour_program();
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        uint32_t texel = 0;
        glUniform4f(uniform("colour"), cases[i].value, cases[i].value, cases[i].value, 1);
        fill_viewport();
        glReadPixels(0, 0, 1, 1, GL_RGB, GL_UNSIGNED_INT_10F_11F_11F_REV, &texel);
        assert_int_equal(texel, cases[i].eleven_bits * 0x801 | cases[i].ten_bits << 22);
    }
}

/* A clear, a reload, a blend that reads the stored alpha, and a draw that writes alpha alone. */
COMPATIBILITY_GL_TEST(alpha_and_luminance_alpha_targets_keep_their_channels)
{
    static const struct {
        GLenum format;
        bool has_luminance;
    } cases[] = {
        {GL_ALPHA8, false},
        {GL_ALPHA16, false},
        {GL_ALPHA16F_ARB, false},
        {GL_ALPHA32F_ARB, false},
        {GL_LUMINANCE8_ALPHA8, true},
        {GL_LUMINANCE16_ALPHA16, true},
        {GL_LUMINANCE_ALPHA16F_ARB, true},
        {GL_LUMINANCE_ALPHA32F_ARB, true},
    };
    static const float expected[3][2] = {{0.75f, 0.25f}, {0.125f, 0.25f}, {0.75f, 1}};

    use_colour_program();
    glUniform4f(uniform("colour"), 0.5f, 0, 0, 1);
    glBlendFunc(GL_DST_ALPHA, GL_ZERO);
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        float texels[3][4];
        make_framebuffer(3, 1, 0, GL_RGBA8, GL_NONE);
        glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0,
                             make_texture(cases[i].format, 1, 3, 1, NULL), 0);
        glClearColor(0.75f, 0.5f, 1, 0.25f);
        glClear(GL_COLOR_BUFFER_BIT);
        glFlush();
        glEnable(GL_BLEND);
        draw_rectangle(1, 0, 1, 1, 0);
        glDisable(GL_BLEND);
        glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_TRUE);
        draw_rectangle(2, 0, 1, 1, 0);
        glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);

        glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_FLOAT, texels);
        for (unsigned x = 0; x < 3; x++) {
            assert_float_equal(texels[x][0], cases[i].has_luminance ? expected[x][0] : 0, 0.005);
            assert_float_equal(texels[x][3], expected[x][1], 0.005);
        }
    }
}
