/* Turns the names of Apple's formats into ours. */
#include "metal_formats.h"

#include "support/test.h"

/* A name is a stem, a number type (unorm if absent) and perhaps "_srgb". */
static const struct {
    const char *stem, *channels, *swizzle;
} stems[] = {
    {"r8", "8", "x001"},
    {"a8", "8", "000x"},
    {"rg8", "8_8", "xy01"},
    {"rgba8", "8_8_8_8", "xyzw"},
    {"bgra8", "8_8_8_8", "zyxw"},
    {"r16", "16", "x001"},
    {"rg16", "16_16", "xy01"},
    {"rgba16", "16_16_16_16", "xyzw"},
    {"r32", "32", "x001"},
    {"rg32", "32_32", "xy01"},
    {"rgba32", "32_32_32_32", "xyzw"},
    {"b5g6r5", "5_6_5", "zyx1"},
    {"a1bgr5", "1_5_5_5", "wzyx"},
    {"abgr4", "4_4_4_4", "wzyx"},
    {"bgr5a1", "5_5_5_1", "zyxw"},
    {"rgb10a2", "10_10_10_2", "xyzw"},
    {"bgr10a2", "10_10_10_2", "zyxw"},
    {"bgr10", "10_10_10_2", "zyx1"},
    {"bgra10", "extended_range_rgba", "zyxw"},
    {"rg11b10", "11_11_10", "xyz1"},
    {"rgb9e5", "9_9_9_e5", "xyz1"},
    {"gbgr422", "gbgr_422", "zxy1"},
    {"bgrg422", "bgrg_422", "zxy1"},
    {"depth16", "16", "xxx1"},
    {"depth32", "32", "xxx1"},
    {"stencil8", "8", "x001"},
    {"x32_stencil8", "8", "x001"},
    {"bc1_rgba", "bc1", "xyzw"},
    {"bc2_rgba", "bc2", "xyzw"},
    {"bc3_rgba", "bc3", "xyzw"},
    {"bc4_r", "bc4", "x001"},
    {"bc5_rg", "bc5", "xy01"},
    {"bc6h_rgb", "bc6h_signed", "xyz1"},
    {"bc6h_rgbu", "bc6h_unsigned", "xyz1"},
    {"bc7_rgba", "bc7", "xyzw"},
    {"etc2_rgb8", "etc2_rgb8", "xyz1"},
    {"etc2_rgb8a1", "etc2_rgb8_a1", "xyzw"},
    {"eac_rgba8", "etc2_rgba8", "xyzw"},
    {"eac_r11", "eac_r11", "x001"},
    {"eac_rg11", "eac_rg11", "xy01"},
};

static const struct {
    const char *text;
    enum qn_hw_number number;
} numbers[] = {
    {"snorm", QN_HW_NUMBER_SNORM}, {"uint", QN_HW_NUMBER_UINT},
    {"sint", QN_HW_NUMBER_SINT},   {"float", QN_HW_NUMBER_FLOAT},
    {"_hdr", QN_HW_NUMBER_FLOAT},  {"_xr", QN_HW_NUMBER_EXTENDED_RANGE},
    {"unorm", QN_HW_NUMBER_UNORM},
};

static bool cut_from(char *name, const char *text)
{
    char *found = strstr(name, text);
    if (found)
        *found = '\0';
    return found != NULL;
}

static enum qn_hw_channels channels_named(const char *name)
{
    for (enum qn_hw_channels code = 0; code <= QN_HW_CHANNELS_BC7; code++) {
        if (qn_hw_channels_name(code) && strcmp(qn_hw_channels_name(code), name) == 0)
            return code;
    }
    fail_msg("unknown format %s", name);
    return 0;
}

struct qn_format metal_format(const char *name)
{
    static const char selectors[] = "xyzw10";
    char stem[32];
    snprintf(stem, sizeof(stem), "%.*s", (int)strcspn(name, " "), name);

    struct qn_format format = {.srgb = cut_from(stem, "_srgb")};
    for (unsigned i = 0; i < QN_ARRAY_SIZE(numbers); i++) {
        if (cut_from(stem, numbers[i].text))
            format.number = numbers[i].number;
    }
    if (strstr(stem, "stencil8"))
        format.number = QN_HW_NUMBER_UINT;

    /* ASTC formats have our names. */
    const char *channels = stem, *swizzle = "xyzw";
    for (unsigned i = 0; i < QN_ARRAY_SIZE(stems); i++) {
        if (strcmp(stems[i].stem, stem) == 0) {
            channels = stems[i].channels;
            swizzle = stems[i].swizzle;
        }
    }
    format.channels = channels_named(channels);
    for (unsigned i = 0; i < 4; i++)
        format.swizzle[i] = (enum qn_hw_swizzle)(strchr(selectors, swizzle[i]) - selectors);
    return format;
}
