/* Translates formats, and knows what each can be used for. */
#include "driver/runtime/formats.h"

#include "driver/compiler/compiler.h"
#include "hw/packets.h"
#include "util/format_srgb.h"

#define CODE(channels, number) {QN_HW_CHANNELS_##channels, QN_HW_NUMBER_##number, true}
#define WITH_SRGB(linear, srgb, channels)                                                          \
    [PIPE_FORMAT_##linear] = CODE(channels, UNORM), [PIPE_FORMAT_##srgb] = CODE(channels, UNORM)
#define WITH_SNORM(name, channels)                                                                 \
    [PIPE_FORMAT_##name##_UNORM] = CODE(channels, UNORM),                                          \
    [PIPE_FORMAT_##name##_SNORM] = CODE(channels, SNORM)
#define ASTC(w, h) WITH_SRGB(ASTC_##w##x##h, ASTC_##w##x##h##_SRGB, ASTC_##w##X##h)

/* The formats whose code does not follow from their channels. */
static const struct {
    uint8_t channels, number;
    bool listed;
} special_formats[PIPE_FORMAT_COUNT] = {
    [PIPE_FORMAT_Z16_UNORM] = CODE(16, UNORM),
    [PIPE_FORMAT_Z16_UNORM_S8_UINT] = CODE(16, UNORM),
    [PIPE_FORMAT_Z24X8_UNORM] = CODE(32, FLOAT),
    [PIPE_FORMAT_Z24_UNORM_S8_UINT] = CODE(32, FLOAT),
    [PIPE_FORMAT_Z32_FLOAT] = CODE(32, FLOAT),
    [PIPE_FORMAT_Z32_FLOAT_S8X24_UINT] = CODE(32, FLOAT),
    [PIPE_FORMAT_S8_UINT] = CODE(8, UINT),
    [PIPE_FORMAT_X24S8_UINT] = CODE(8, UINT),
    [PIPE_FORMAT_X32_S8X24_UINT] = CODE(8, UINT),
    [PIPE_FORMAT_R11G11B10_FLOAT] = CODE(11_11_10, FLOAT),
    [PIPE_FORMAT_R9G9B9E5_FLOAT] = CODE(9_9_9_E5, FLOAT),
    [PIPE_FORMAT_ETC1_RGB8] = CODE(ETC2_RGB8, UNORM),
    WITH_SRGB(ETC2_RGB8, ETC2_SRGB8, ETC2_RGB8),
    WITH_SRGB(ETC2_RGB8A1, ETC2_SRGB8A1, ETC2_RGB8_A1),
    WITH_SRGB(ETC2_RGBA8, ETC2_SRGBA8, ETC2_RGBA8),
    WITH_SNORM(ETC2_R11, EAC_R11),
    WITH_SNORM(ETC2_RG11, EAC_RG11),
    WITH_SRGB(DXT1_RGB, DXT1_SRGB, BC1),
    WITH_SRGB(DXT1_RGBA, DXT1_SRGBA, BC1),
    WITH_SRGB(DXT3_RGBA, DXT3_SRGBA, BC2),
    WITH_SRGB(DXT5_RGBA, DXT5_SRGBA, BC3),
    WITH_SNORM(RGTC1, BC4),
    WITH_SNORM(RGTC2, BC5),
    [PIPE_FORMAT_BPTC_RGB_FLOAT] = CODE(BC6H_SIGNED, FLOAT),
    [PIPE_FORMAT_BPTC_RGB_UFLOAT] = CODE(BC6H_UNSIGNED, FLOAT),
    WITH_SRGB(BPTC_RGBA_UNORM, BPTC_SRGBA, BC7),
    ASTC(4, 4),
    ASTC(5, 4),
    ASTC(5, 5),
    ASTC(6, 5),
    ASTC(6, 6),
    ASTC(8, 5),
    ASTC(8, 6),
    ASTC(8, 8),
    ASTC(10, 5),
    ASTC(10, 6),
    ASTC(10, 8),
    ASTC(10, 10),
    ASTC(12, 10),
    ASTC(12, 12),
};

enum qn_hw_swizzle qn_swizzle_from_pipe(enum pipe_swizzle swizzle)
{
    if (swizzle <= PIPE_SWIZZLE_W)
        return (enum qn_hw_swizzle)(QN_HW_SWIZZLE_X + (swizzle - PIPE_SWIZZLE_X));
    return swizzle == PIPE_SWIZZLE_1 ? QN_HW_SWIZZLE_ONE : QN_HW_SWIZZLE_ZERO;
}

static bool find_number(const struct util_format_channel_description *channel,
                        enum qn_hw_number *number)
{
    if (channel->type == UTIL_FORMAT_TYPE_FLOAT) {
        *number = QN_HW_NUMBER_FLOAT;
        return true;
    }
    bool is_signed = channel->type == UTIL_FORMAT_TYPE_SIGNED;
    if (channel->normalized)
        *number = is_signed ? QN_HW_NUMBER_SNORM : QN_HW_NUMBER_UNORM;
    else
        *number = is_signed ? QN_HW_NUMBER_SINT : QN_HW_NUMBER_UINT;
    return channel->normalized || channel->pure_integer;
}

static bool find_plain_code(const struct util_format_description *description,
                            struct qn_format *format)
{
    int first = util_format_get_first_non_void_channel(description->format);
    if (description->layout != UTIL_FORMAT_LAYOUT_PLAIN || description->is_mixed || first < 0 ||
        description->colorspace == UTIL_FORMAT_COLORSPACE_ZS ||
        description->colorspace == UTIL_FORMAT_COLORSPACE_YUV)
        return false;
    /* The texture unit decodes every memory channel but the fourth. */
    if (format->srgb && description->swizzle[3] < PIPE_SWIZZLE_W)
        return false;

    uint32_t bits[4] = {0};
    for (unsigned i = 0; i < description->nr_channels; i++)
        bits[i] = description->channel[i].size;
    return qn_channels_from_bits(bits, &format->channels) &&
           find_number(&description->channel[first], &format->number);
}

bool qn_format_from_pipe(enum pipe_format pipe, struct qn_format *format)
{
    static const uint8_t single_value[4] = {PIPE_SWIZZLE_X, PIPE_SWIZZLE_X, PIPE_SWIZZLE_X,
                                            PIPE_SWIZZLE_1};
    const struct util_format_description *description = util_format_description(pipe);
    if (!description || pipe == PIPE_FORMAT_NONE)
        return false;

    bool is_colour = description->colorspace != UTIL_FORMAT_COLORSPACE_ZS;
    for (unsigned i = 0; i < 4; i++)
        format->swizzle[i] =
            qn_swizzle_from_pipe((is_colour ? description->swizzle : single_value)[i]);
    format->srgb = description->colorspace == UTIL_FORMAT_COLORSPACE_SRGB;
    format->channels = special_formats[pipe].channels;
    format->number = special_formats[pipe].number;
    return (special_formats[pipe].listed || find_plain_code(description, format)) &&
           qn_format_is_valid(format);
}

unsigned qn_buffer_format_features(enum pipe_format format)
{
    return (qn_supports_attribute_format(format) ? QN_FORMAT_ATTRIBUTE : 0) |
           (qn_supports_texel_format(format) ? QN_FORMAT_SAMPLED | QN_FORMAT_STORAGE : 0);
}

static unsigned single_sampled_features(enum pipe_format pipe)
{
    struct qn_format format;
    if (!qn_format_from_pipe(pipe, &format))
        return 0;
    if (util_format_is_depth_or_stencil(pipe))
        return QN_FORMAT_SAMPLED | QN_FORMAT_DEPTH_STENCIL;

    unsigned features =
        QN_FORMAT_SAMPLED | (qn_supports_texel_format(pipe) ? QN_FORMAT_STORAGE : 0);
    if (qn_format_is_renderable(&format) && qn_tile_supports_format(pipe))
        features |= QN_FORMAT_COLOUR | (util_format_is_pure_integer(pipe) ? 0 : QN_FORMAT_BLEND);
    return features;
}

unsigned qn_image_format_features(enum pipe_format format, unsigned samples)
{
    unsigned features = single_sampled_features(format);
    if (samples == 1)
        return features;
    bool can_be_filled = features & (QN_FORMAT_COLOUR | QN_FORMAT_DEPTH_STENCIL);
    return can_be_filled && qn_hw_samples_info(samples) ? features : 0;
}

void qn_round_to_srgb_codes(float rgb[3])
{
    for (unsigned i = 0; i < 3; i++)
        rgb[i] = util_format_srgb_8unorm_to_linear_float(
            util_format_linear_float_to_srgb_8unorm(rgb[i]));
}
