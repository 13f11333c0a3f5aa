/* Packs samplers, and encodes their border colours. */
#include "driver/runtime/samplers.h"

#include "driver/runtime/descriptors.h"
#include "driver/runtime/formats.h"
#include "util/format/format_utils.h"
#include "util/format_rgb9e5.h"
#include "util/half_float.h"

/* Widths in which the texture unit takes a border that is not simply a texel. */
#define BORDER_SRGB_BITS 12
#define BORDER_EAC_BITS 11
#define BORDER_RGTC_BITS 14
#define BORDER_ASTC_BITS 12
#define BORDER_BLOCK_BITS 8

static bool has_custom_border(const struct qn_sampler *sampler)
{
    const uint32_t *colour = sampler->border;
    bool reaches_border = false;
    for (unsigned i = 0; i < 3; i++) {
        enum qn_hw_wrap wrap = sampler->state.wrap[i];
        reaches_border |= wrap == QN_HW_WRAP_BORDER || wrap == QN_HW_WRAP_GL_CLAMP;
    }
    return reaches_border && (colour[0] | colour[1] | colour[2] | colour[3]);
}

void qn_sampler_init(struct qn_sampler *sampler, const struct qn_sampler_state *state,
                     const uint32_t border[4])
{
    sampler->state = *state;
    sampler->state.border = QN_HW_BORDER_TRANSPARENT_BLACK;
    memcpy(sampler->border, border, sizeof(sampler->border));
    sampler->descriptor = qn_sampler_descriptor(&sampler->state);
    if (has_custom_border(sampler))
        sampler->state.border = QN_HW_BORDER_CUSTOM;
}

enum qn_hw_shadow_compare qn_shadow_compare(enum compare_func function)
{
    static const enum qn_hw_shadow_compare comparisons[] = {
        [COMPARE_FUNC_NEVER] = QN_HW_SHADOW_COMPARE_NEVER,
        [COMPARE_FUNC_LESS] = QN_HW_SHADOW_COMPARE_LESS,
        [COMPARE_FUNC_EQUAL] = QN_HW_SHADOW_COMPARE_EQUAL,
        [COMPARE_FUNC_LEQUAL] = QN_HW_SHADOW_COMPARE_LESS_EQUAL,
        [COMPARE_FUNC_GREATER] = QN_HW_SHADOW_COMPARE_GREATER,
        [COMPARE_FUNC_NOTEQUAL] = QN_HW_SHADOW_COMPARE_NOT_EQUAL,
        [COMPARE_FUNC_GEQUAL] = QN_HW_SHADOW_COMPARE_GREATER_EQUAL,
        [COMPARE_FUNC_ALWAYS] = QN_HW_SHADOW_COMPARE_ALWAYS,
    };
    return comparisons[function];
}

static unsigned border_bits(enum pipe_format pipe, const struct qn_format *format, unsigned channel)
{
    if (format->srgb)
        return channel < 3 ? BORDER_SRGB_BITS : 8;
    if (format->channels == QN_HW_CHANNELS_EAC_R11 || format->channels == QN_HW_CHANNELS_EAC_RG11)
        return BORDER_EAC_BITS;
    if (util_format_description(pipe)->layout == UTIL_FORMAT_LAYOUT_RGTC)
        return BORDER_RGTC_BITS;
    if (util_format_description(pipe)->layout == UTIL_FORMAT_LAYOUT_ASTC)
        return BORDER_ASTC_BITS;
    return util_format_is_compressed(pipe) ? BORDER_BLOCK_BITS
                                           : qn_hw_channels_info(format->channels)->bits[channel];
}

static uint32_t encode_border(enum qn_hw_number number, unsigned bits, uint32_t value)
{
    switch (number) {
    case QN_HW_NUMBER_UNORM:
        return _mesa_float_to_unorm(uif(value), bits);
    case QN_HW_NUMBER_SNORM:
        return _mesa_float_to_snorm(uif(value), bits);
    case QN_HW_NUMBER_UINT:
        return _mesa_unsigned_to_unsigned(value, bits);
    case QN_HW_NUMBER_SINT:
        return _mesa_signed_to_signed((int32_t)value, bits);
    default:
        return bits == 32 ? value : _mesa_float_to_half(uif(value));
    }
}

struct qn_descriptor qn_sampler_white_border_descriptor(const struct qn_sampler *sampler)
{
    struct qn_sampler_state state = sampler->state;
    state.border = QN_HW_BORDER_OPAQUE_WHITE;
    return qn_sampler_descriptor(&state);
}

bool qn_border_encoding(enum pipe_format pipe, struct qn_border_encoding *encoding)
{
    struct qn_format format;
    if (pipe == PIPE_FORMAT_R9G9B9E5_FLOAT || !qn_format_from_pipe(pipe, &format))
        return false;

    uint32_t components[4];
    qn_format_stored_components(&format, components);
    *encoding = (struct qn_border_encoding){.number = format.number,
                                            .saturates = qn_format_is_depth24(pipe)};
    for (unsigned i = 0; i < qn_hw_channels_info(format.channels)->count; i++) {
        encoding->bits[i] = border_bits(pipe, &format, i);
        encoding->components[i] = components[i];
    }
    return true;
}

struct qn_descriptor qn_sampler_descriptor_in(const struct qn_sampler *sampler,
                                              const struct qn_border_encoding *encoding)
{
    struct qn_sampler_state state = sampler->state;
    for (unsigned i = 0; i < 4 && encoding->bits[i]; i++) {
        const uint32_t value = sampler->border[encoding->components[i]];
        state.custom_border[i] =
            encode_border(encoding->number, encoding->bits[i],
                          encoding->saturates ? fui(SATURATE(uif(value))) : value);
    }
    return qn_sampler_descriptor(&state);
}

struct qn_descriptor qn_sampler_descriptor_for(const struct qn_sampler *sampler,
                                               enum pipe_format pipe)
{
    struct qn_border_encoding encoding;
    return likely(sampler->state.border != QN_HW_BORDER_CUSTOM) ||
                   !qn_border_encoding(pipe, &encoding)
               ? sampler->descriptor
               : qn_sampler_descriptor_in(sampler, &encoding);
}

struct qn_sampler_values qn_sampler_values(const struct qn_sampler *sampler)
{
    static const enum qn_mip_mode mip_modes[] = {
        [QN_HW_MIP_FILTER_NONE] = QN_MIP_MODE_NONE,
        [QN_HW_MIP_FILTER_NEAREST] = QN_MIP_MODE_NEAREST,
        [QN_HW_MIP_FILTER_LINEAR] = QN_MIP_MODE_LINEAR,
    };
    return (struct qn_sampler_values){
        .lod_bias = (float)qn_lod_bias_64ths(sampler->state.lod_bias) / QN_HW_LOD_STEPS,
        .min_lod = sampler->state.min_lod,
        .max_lod = sampler->state.max_lod,
        .mip_mode = mip_modes[sampler->state.mip_filter],
        .wraps = {sampler->state.wrap[0], sampler->state.wrap[1]},
        .filters = {sampler->state.magnify, sampler->state.minify},
    };
}

/* The format has no alpha, so that is the constant 1 with either border. */
void qn_sampler_add_border(const struct qn_sampler *sampler, const enum qn_hw_swizzle swizzle[4],
                           uint32_t white_twin, struct qn_sampler_values *values)
{
    assert(white_twin);
    values->white_twin = white_twin;
    for (unsigned i = 0; i < 4; i++) {
        if (swizzle[i] <= QN_HW_SWIZZLE_Z)
            values->added_border[i] = CLAMP(uif(sampler->border[swizzle[i]]), 0, MAX_RGB9E5);
    }
}

bool qn_sampler_needs_array_twin(const struct qn_sampler *sampler, enum qn_hw_dimension dimension)
{
    const unsigned like_edge = BITFIELD_BIT(QN_HW_WRAP_EDGE) |
                               BITFIELD_BIT(QN_HW_WRAP_MIRRORED_EDGE) |
                               BITFIELD_BIT(QN_HW_WRAP_MIRRORED_REPEAT);
    const enum qn_hw_wrap *wrap = sampler->state.wrap;
    return sampler->state.non_seamless_cube && qn_dimension_has_faces(dimension) &&
           ((BITFIELD_BIT(wrap[0]) | BITFIELD_BIT(wrap[1])) & ~like_edge);
}
