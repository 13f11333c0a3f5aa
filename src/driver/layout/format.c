/* Questions about pixel formats. */
#include "driver/layout/format.h"

bool qn_channels_from_bits(const uint32_t bits[4], enum qn_hw_channels *channels)
{
    /* The plain codes come first, and all that a public driver stores to lie below this one. */
    for (enum qn_hw_channels code = 0; code <= QN_HW_CHANNELS_32_32_32_32; code++) {
        const struct qn_hw_channels_info *info = qn_hw_channels_info(code);
        if (info && (info->renderable || code == QN_HW_CHANNELS_9_9_9_E5) &&
            memcmp(info->bits, bits, sizeof(info->bits)) == 0) {
            *channels = code;
            return true;
        }
    }
    return false;
}

bool qn_format_is_valid(const struct qn_format *format)
{
    const struct qn_hw_channels_info *info = qn_hw_channels_info(format->channels);
    if (!info || !qn_hw_number_name(format->number) || !(info->numbers >> format->number & 1))
        return false;
    return !format->srgb || (info->srgb && format->number == QN_HW_NUMBER_UNORM);
}

bool qn_format_is_renderable(const struct qn_format *format)
{
    return qn_format_is_valid(format) && format->number != QN_HW_NUMBER_EXTENDED_RANGE &&
           qn_hw_channels_info(format->channels)->renderable;
}

struct qn_format qn_format_swizzled(const struct qn_format *format,
                                    const enum qn_hw_swizzle view[4])
{
    struct qn_format result = *format;
    for (unsigned i = 0; i < 4; i++)
        result.swizzle[i] = view[i] <= QN_HW_SWIZZLE_W ? format->swizzle[view[i]] : view[i];
    return result;
}

void qn_format_stored_components(const struct qn_format *format, uint32_t components[4])
{
    /* The packed floats fill a word, and count as having four channels. */
    bool is_packed_float =
        format->channels == QN_HW_CHANNELS_11_11_10 || format->channels == QN_HW_CHANNELS_9_9_9_E5;
    unsigned count = is_packed_float ? 4 : qn_hw_channels_info(format->channels)->count;

    for (unsigned channel = 0; channel < 4; channel++)
        components[channel] = channel < count ? channel : 0;
    for (unsigned component = 4; component-- > 0;) {
        if (format->swizzle[component] < count)
            components[format->swizzle[component]] = component;
    }
}
