/* Translates sampler states, and encodes their border colours. */
#include "driver/gallium/samplers.h"

#include "driver/runtime/formats.h"
#include "util/format/format_utils.h"
#include "util/half_float.h"

/* Widths in which the texture unit takes a border that is not simply a texel. */
#define BORDER_SRGB_BITS 12
#define BORDER_EAC_BITS 11
#define BORDER_RGTC_BITS 14
#define BORDER_ASTC_BITS 12
#define BORDER_BLOCK_BITS 8

static enum qn_hw_wrap wrap_mode(enum pipe_tex_wrap wrap)
{
    switch (wrap) {
    case PIPE_TEX_WRAP_REPEAT:
        return QN_HW_WRAP_REPEAT;
    case PIPE_TEX_WRAP_CLAMP:
        return QN_HW_WRAP_GL_CLAMP;
    case PIPE_TEX_WRAP_CLAMP_TO_EDGE:
        return QN_HW_WRAP_EDGE;
    case PIPE_TEX_WRAP_CLAMP_TO_BORDER:
        return QN_HW_WRAP_BORDER;
    case PIPE_TEX_WRAP_MIRROR_REPEAT:
        return QN_HW_WRAP_MIRRORED_REPEAT;
    default:
        return QN_HW_WRAP_MIRRORED_EDGE;
    }
}

static enum qn_hw_filter filter(enum pipe_tex_filter pipe)
{
    return pipe == PIPE_TEX_FILTER_LINEAR ? QN_HW_FILTER_LINEAR : QN_HW_FILTER_NEAREST;
}

static bool has_custom_border(const struct qn_sampler *sampler)
{
    const uint32_t *colour = sampler->base.border_color.ui;
    bool reaches_border = false;
    for (unsigned i = 0; i < 3; i++) {
        enum qn_hw_wrap wrap = sampler->state.wrap[i];
        reaches_border |= wrap == QN_HW_WRAP_BORDER || wrap == QN_HW_WRAP_GL_CLAMP;
    }
    return reaches_border && (colour[0] | colour[1] | colour[2] | colour[3]);
}

struct qn_sampler *qn_sampler_create(const struct pipe_sampler_state *state)
{
    static const enum qn_hw_mip_filter mip_filters[] = {
        [PIPE_TEX_MIPFILTER_NONE] = QN_HW_MIP_FILTER_NONE,
        [PIPE_TEX_MIPFILTER_NEAREST] = QN_HW_MIP_FILTER_NEAREST,
        [PIPE_TEX_MIPFILTER_LINEAR] = QN_HW_MIP_FILTER_LINEAR,
    };
    static const enum qn_hw_shadow_compare comparisons[] = {
        [PIPE_FUNC_NEVER] = QN_HW_SHADOW_COMPARE_NEVER,
        [PIPE_FUNC_LESS] = QN_HW_SHADOW_COMPARE_LESS,
        [PIPE_FUNC_EQUAL] = QN_HW_SHADOW_COMPARE_EQUAL,
        [PIPE_FUNC_LEQUAL] = QN_HW_SHADOW_COMPARE_LESS_EQUAL,
        [PIPE_FUNC_GREATER] = QN_HW_SHADOW_COMPARE_GREATER,
        [PIPE_FUNC_NOTEQUAL] = QN_HW_SHADOW_COMPARE_NOT_EQUAL,
        [PIPE_FUNC_GEQUAL] = QN_HW_SHADOW_COMPARE_GREATER_EQUAL,
        [PIPE_FUNC_ALWAYS] = QN_HW_SHADOW_COMPARE_ALWAYS,
    };
    struct qn_sampler *sampler = malloc(sizeof(*sampler));
    if (!sampler)
        return NULL;
    sampler->base = *state;
    sampler->state = (struct qn_sampler_state){
        .magnify = filter(state->mag_img_filter),
        .minify = filter(state->min_img_filter),
        .mip_filter = mip_filters[state->min_mip_filter],
        .wrap = {wrap_mode(state->wrap_s), wrap_mode(state->wrap_t), wrap_mode(state->wrap_r)},
        .min_lod = state->min_lod,
        .max_lod = state->max_lod,
        .max_anisotropy = state->max_anisotropy,
        .compares = state->compare_mode != PIPE_TEX_COMPARE_NONE,
        .compare = comparisons[state->compare_func],
        .non_seamless_cube = !state->seamless_cube_map,
    };
    sampler->descriptor = qn_sampler_descriptor(&sampler->state);
    if (has_custom_border(sampler))
        sampler->state.border = QN_HW_BORDER_CUSTOM;
    return sampler;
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

struct qn_descriptor qn_sampler_descriptor_for(const struct qn_sampler *sampler,
                                               enum pipe_format pipe)
{
    struct qn_format format;
    if (likely(sampler->state.border != QN_HW_BORDER_CUSTOM) ||
        qn_sampler_needs_added_border(sampler, pipe) || !qn_format_from_pipe(pipe, &format))
        return sampler->descriptor;

    union pipe_color_union colour = sampler->base.border_color;
    if (qn_format_is_depth24(pipe))
        colour.f[0] = SATURATE(colour.f[0]);
    uint32_t components[4];
    qn_format_stored_components(&format, components);
    struct qn_sampler_state state = sampler->state;
    for (unsigned i = 0; i < qn_hw_channels_info(format.channels)->count; i++) {
        state.custom_border[i] =
            encode_border(format.number, border_bits(pipe, &format, i), colour.ui[components[i]]);
    }
    return qn_sampler_descriptor(&state);
}
