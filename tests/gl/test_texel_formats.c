/* Every format of buffer textures and of images, against a decoder that follows the specification.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

#define TEXELS 64
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum number {
    UNORM,
    SNORM,
    FLOAT,
    SINT,
    UINT
};

struct format {
    GLenum name;
    enum number number;
    unsigned bits[4];
    const char *swizzle;   /* For R, G, B and A: a field from x to w, or 0 or 1. */
    const char *qualifier; /* NULL if images cannot have it. */
};

#define COLOURS(suffix, lower, number, n)                                                          \
    {GL_R##suffix, number, {n}, "x001", "r" lower},                                                \
        {GL_RG##suffix, number, {n, n}, "xy01", "rg" lower},                                       \
    {                                                                                              \
        GL_RGBA##suffix, number, {n, n, n, n}, "xyzw", "rgba" lower                                \
    }
#define GREYS(suffix, number, n)                                                                   \
    {GL_ALPHA##suffix, number, {n}, "000x", NULL},                                                 \
        {GL_LUMINANCE##suffix, number, {n}, "xxx1", NULL},                                         \
    {                                                                                              \
        GL_INTENSITY##suffix, number, {n}, "xxxx", NULL                                            \
    }
#define ALL_GREYS(suffix, number, n)                                                               \
    GREYS(suffix, number, n),                                                                      \
    {                                                                                              \
        GL_LUMINANCE_ALPHA##suffix, number, {n, n}, "xxxy", NULL                                   \
    }

static const struct format buffer_formats[] = {
    COLOURS(8, "8", UNORM, 8),
    COLOURS(16, "16", UNORM, 16),
    COLOURS(16F, "16f", FLOAT, 16),
    COLOURS(32F, "32f", FLOAT, 32),
    COLOURS(8I, "8i", SINT, 8),
    COLOURS(16I, "16i", SINT, 16),
    COLOURS(32I, "32i", SINT, 32),
    COLOURS(8UI, "8ui", UINT, 8),
    COLOURS(16UI, "16ui", UINT, 16),
    COLOURS(32UI, "32ui", UINT, 32),
    {GL_RGB32F, FLOAT, {32, 32, 32}, "xyz1", NULL},
    {GL_RGB32I, SINT, {32, 32, 32}, "xyz1", NULL},
    {GL_RGB32UI, UINT, {32, 32, 32}, "xyz1", NULL},
    GREYS(8, UNORM, 8),
    GREYS(16, UNORM, 16),
    {GL_LUMINANCE8_ALPHA8, UNORM, {8, 8}, "xxxy", NULL},
    {GL_LUMINANCE16_ALPHA16, UNORM, {16, 16}, "xxxy", NULL},
    ALL_GREYS(16F_ARB, FLOAT, 16),
    ALL_GREYS(32F_ARB, FLOAT, 32),
    ALL_GREYS(8I_EXT, SINT, 8),
    ALL_GREYS(16I_EXT, SINT, 16),
    ALL_GREYS(32I_EXT, SINT, 32),
    ALL_GREYS(8UI_EXT, UINT, 8),
    ALL_GREYS(16UI_EXT, UINT, 16),
    ALL_GREYS(32UI_EXT, UINT, 32),
};

static const struct format formats_of_images_alone[] = {
    COLOURS(8_SNORM, "8_snorm", SNORM, 8),
    COLOURS(16_SNORM, "16_snorm", SNORM, 16),
    {GL_R11F_G11F_B10F, FLOAT, {11, 11, 10}, "xyz1", "r11f_g11f_b10f"},
    {GL_RGB10_A2, UNORM, {10, 10, 10, 2}, "xyzw", "rgb10_a2"},
    {GL_RGB10_A2UI, UINT, {10, 10, 10, 2}, "xyzw", "rgb10_a2ui"},
};

/* The bytes of the texels, and what each component must read as. */
static uint32_t texels[4 * TEXELS];
static double expected[TEXELS][4];

/* Only values that survive a load and a store: finite, and with one encoding each. */
static uint32_t random_field(enum number number, unsigned bits)
{
    const uint32_t mask = UINT32_MAX >> (32 - bits), top = 1u << (bits - 1);
    const uint32_t field = (uint32_t)mrand48() & mask;

    if (number == FLOAT && bits == 32)
        return (field & ~(1u << 23)) | 1u << 24;
    if (number == FLOAT)
        return field & ~(1u << (bits == 16 ? 10 : bits - 5));
    return number == SNORM && field == top ? top + 1 : field;
}

static double decode_float(uint32_t field, int bits)
{
    const int exponent_bits = bits == 32 ? 8 : 5, bias = (1 << (exponent_bits - 1)) - 1;
    const int has_sign = bits >= 16, mantissa_bits = bits - exponent_bits - has_sign;
    const int exponent = (int)(field >> mantissa_bits) & ((1 << exponent_bits) - 1);
    const double fraction = ldexp(field & ((1u << mantissa_bits) - 1), -mantissa_bits);
    const double size = exponent ? ldexp(1 + fraction, exponent - bias) : ldexp(fraction, 1 - bias);

    return has_sign && field >> (bits - 1) ? -size : size;
}

static double decode(enum number number, uint32_t field, int bits)
{
    const double as_signed = field - (field >> (bits - 1) ? ldexp(1, bits) : 0);

    switch (number) {
    case UNORM:
        return field / (ldexp(1, bits) - 1);
    case SNORM:
        return as_signed / (ldexp(1, bits - 1) - 1);
    case FLOAT:
        return decode_float(field, bits);
    default:
        return number == SINT ? as_signed : field;
    }
}

/* Returns their size. */
static size_t make_texels(const struct format *format)
{
    size_t at = 0;

    memset(texels, 0, sizeof(texels));
    srand48(format->name);
    for (int i = 0; i < TEXELS; i++) {
        double fields[6] = {[5] = 1};

        for (int c = 0; c < 4 && format->bits[c]; at += format->bits[c++]) {
            const uint32_t field = random_field(format->number, format->bits[c]);

            texels[at / 32] |= field << at % 32;
            fields[c] = decode(format->number, field, (int)format->bits[c]);
        }
        for (int c = 0; c < 4; c++)
            expected[i][c] = fields[strcspn("xyzw01", (char[]){format->swizzle[c], 0})];
    }
    return at / 8;
}

/* Makes and binds a buffer texture. Returns its buffer. */
static GLuint bind_texels(GLenum format, const void *data, size_t size_B, GLuint *texture)
{
    GLuint buffer = make_buffer(GL_TEXTURE_BUFFER, data, size_B);

    glGenTextures(1, texture);
    glBindTexture(GL_TEXTURE_BUFFER, *texture);
    glTexBuffer(GL_TEXTURE_BUFFER, format, buffer);
    return buffer;
}

/* In the text, `T(vec4)` has the format's type. The body must set `value` for texel `i`. */
static void check_reads(const struct format *format, const char *declarations, const char *body)
{
    static const char *const prefixes[] = {"x", "x", "x", "i##x", "u##x"};
    union {
        uint32_t words[4 * TEXELS];
        int32_t integers[4 * TEXELS];
        float floats[4 * TEXELS];
    } read;
    char source[1024];

    snprintf(source, sizeof(source),
             "#version 330\n#extension GL_ARB_compute_shader : require\n"
             "#extension GL_ARB_shader_image_load_store : require\n"
             "#extension GL_ARB_shader_storage_buffer_object : require\n"
             "#extension GL_ARB_shading_language_420pack : require\n#define T(x) %s\n"
             "layout(local_size_x = 64) in; buffer B { T(vec4) values[]; }; %s\n"
             "void main() { int i = int(gl_LocalInvocationID.x); T(vec4) value; %s"
             "values[i] = value; }",
             prefixes[format->number], declarations, body);
    use_compute_program(source);

    GLuint results = make_indexed_buffer(GL_SHADER_STORAGE_BUFFER, 0, NULL, sizeof(read));

    glDispatchCompute(1, 1, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    read_words(results, read.words, COUNT(read.words));
    for (int i = 0; i < 4 * TEXELS; i++) {
        const double wanted = expected[i / 4][i % 4];
        const double got = format->number == UINT   ? (double)read.words[i]
                           : format->number == SINT ? (double)read.integers[i]
                                                    : (double)read.floats[i];

        if (!(fabs(got - wanted) <= (format->number <= SNORM ? 2e-7 : 0)))
            fail_msg("format %#x, word %d: %.9g, not %.9g", format->name, i, got, wanted);
    }
}

REGISTERED_TEST(every_format_of_a_buffer_texture_is_read, TEST_HEAVY, API_COMPATIBILITY)
{
    for (size_t i = 0; i < COUNT(buffer_formats); i++) {
        const struct format *format = &buffer_formats[i];

        bind_texels(format->name, texels, make_texels(format), &(GLuint){0});
        check_reads(format, "uniform T(samplerBuffer) texels;", "value = texelFetch(texels, i);");
    }
}

/* Copies the texels to an image that names the format, and to one that does not. */
static void check_image(const struct format *format)
{
    static const GLenum formats_by_size[] = {
        [1] = GL_R8UI, [2] = GL_R16UI, [4] = GL_R32UI, [8] = GL_RG32UI, [16] = GL_RGBA32UI};
    static const uint32_t zeros[COUNT(texels)];
    const size_t size_B = make_texels(format);
    uint32_t copy[COUNT(texels)];
    GLuint buffers[3];
    char declarations[256];

    for (GLuint unit = 0; unit < 3; unit++) {
        GLuint texture;

        buffers[unit] =
            bind_texels(formats_by_size[size_B / TEXELS], unit ? zeros : texels, size_B, &texture);
        glBindImageTexture(unit, texture, 0, GL_FALSE, 0, GL_READ_WRITE, format->name);
    }
    snprintf(declarations, sizeof(declarations),
             "layout(binding = 0, %s) uniform T(imageBuffer) source;"
             "layout(binding = 1, %s) uniform T(imageBuffer) named;"
             "layout(binding = 2) writeonly uniform T(imageBuffer) unnamed;",
             format->qualifier, format->qualifier);
    check_reads(format, declarations,
                "value = imageLoad(source, i);"
                "imageStore(named, i, value); imageStore(unnamed, i, value);");
    for (int unit = 1; unit < 3; unit++) {
        read_words(buffers[unit], copy, size_B / 4);
        if (memcmp(copy, texels, size_B) != 0)
            fail_msg("%s is stored wrongly in image %d", format->qualifier, unit);
    }
}

REGISTERED_TEST(every_format_of_an_image_is_read_and_written, TEST_HEAVY, API_CORE)
{
    for (size_t i = 0; i < COUNT(buffer_formats); i++) {
        if (buffer_formats[i].qualifier)
            check_image(&buffer_formats[i]);
    }
    for (size_t i = 0; i < COUNT(formats_of_images_alone); i++)
        check_image(&formats_of_images_alone[i]);
}
