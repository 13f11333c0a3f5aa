/* Turns what the runtime knows of formats into Vulkan's features. */
#include "driver/vulkan/formats.h"

#include "driver/runtime/planes.h"
#include "drm-uapi/drm_fourcc.h"
#include "vk_acceleration_structure.h"
#include "vk_enum_defines.h"

#define FEATURE(name) VK_FORMAT_FEATURE_2_##name##_BIT
#define TRANSFERS (FEATURE(TRANSFER_SRC) | FEATURE(TRANSFER_DST) | FEATURE(HOST_IMAGE_TRANSFER))
#define WITHOUT_FORMAT                                                                             \
    (FEATURE(STORAGE_READ_WITHOUT_FORMAT) | FEATURE(STORAGE_WRITE_WITHOUT_FORMAT))

static const uint64_t modifiers[] = {QN_HW_MODIFIER_TILED, DRM_FORMAT_MOD_LINEAR};

static bool has_atomics(enum pipe_format format)
{
    return format == PIPE_FORMAT_R32_UINT || format == PIPE_FORMAT_R32_SINT;
}

/* Vulkan's copies would show that 24-bit depth is kept as floats, and it may be left out. */
static unsigned usable_features(enum pipe_format format, bool linear)
{
    if (format == PIPE_FORMAT_NONE || qn_format_is_depth24(format) ||
        (linear && !qn_2d_image_can_be_linear(format, 1, 1)))
        return 0;
    return qn_image_format_features(format, 1);
}

static VkFormatFeatureFlags2 plane_features(VkFormat vk_format, bool linear)
{
    const enum pipe_format format = vk_format_to_pipe_format(vk_format);
    const unsigned uses = usable_features(format, linear);
    if (!uses)
        return 0;

    VkFormatFeatureFlags2 features = TRANSFERS | FEATURE(SAMPLED_IMAGE) | FEATURE(BLIT_SRC);
    if (qn_format_has_depth(format))
        features |= FEATURE(SAMPLED_IMAGE_FILTER_LINEAR) | FEATURE(SAMPLED_IMAGE_DEPTH_COMPARISON);
    else if (!util_format_is_pure_integer(format))
        features |= FEATURE(SAMPLED_IMAGE_FILTER_LINEAR);
    if (features & FEATURE(SAMPLED_IMAGE_FILTER_LINEAR))
        features |= FEATURE(SAMPLED_IMAGE_FILTER_MINMAX);
    if (uses & QN_FORMAT_COLOUR)
        features |= FEATURE(COLOR_ATTACHMENT) | FEATURE(BLIT_DST);
    if (uses & QN_FORMAT_BLEND)
        features |= FEATURE(COLOR_ATTACHMENT_BLEND);
    if (uses & QN_FORMAT_DEPTH_STENCIL)
        features |= FEATURE(DEPTH_STENCIL_ATTACHMENT) | FEATURE(BLIT_DST);
    if (uses & QN_FORMAT_STORAGE) {
        features |= FEATURE(STORAGE_IMAGE) | WITHOUT_FORMAT |
                    (has_atomics(format) ? FEATURE(STORAGE_IMAGE_ATOMIC) : 0);
    }
    return features;
}

/* Each plane is an image of its own, and shaders put the colour together. */
static VkFormatFeatureFlags2 ycbcr_features(const struct vk_format_ycbcr_info *ycbcr, bool linear)
{
    VkFormatFeatureFlags2 features = ycbcr->n_planes > 1 ? TRANSFERS | FEATURE(SAMPLED_IMAGE) |
                                                               FEATURE(SAMPLED_IMAGE_FILTER_LINEAR)
                                                         : 0;
    for (unsigned i = 0; i < ycbcr->n_planes; i++)
        features &= plane_features(ycbcr->planes[i].format, linear);
    if (!features)
        return 0;
    return features | FEATURE(DISJOINT) | FEATURE(MIDPOINT_CHROMA_SAMPLES) |
           FEATURE(COSITED_CHROMA_SAMPLES) | FEATURE(SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER);
}

VkFormatFeatureFlags2 qn_vk_image_features(VkFormat format, bool linear)
{
    const struct vk_format_ycbcr_info *ycbcr = vk_format_get_ycbcr_info(format);
    return ycbcr ? ycbcr_features(ycbcr, linear) : plane_features(format, linear);
}

static VkFormatFeatureFlags2 buffer_features(VkFormat vk_format)
{
    const enum pipe_format format = vk_format_to_pipe_format(vk_format);
    if (qn_vk_has_wide_channels(vk_format))
        return FEATURE(VERTEX_BUFFER);
    if (format == PIPE_FORMAT_NONE || vk_format_get_ycbcr_info(vk_format))
        return 0;

    const unsigned uses = qn_buffer_format_features(format);
    VkFormatFeatureFlags2 features = uses & QN_FORMAT_ATTRIBUTE ? FEATURE(VERTEX_BUFFER) : 0;
    if (vk_acceleration_struct_vtx_format_supported(vk_format))
        features |= VK_FORMAT_FEATURE_2_ACCELERATION_STRUCTURE_VERTEX_BUFFER_BIT_KHR;
    if (uses & QN_FORMAT_SAMPLED)
        features |= FEATURE(UNIFORM_TEXEL_BUFFER);
    if (uses & QN_FORMAT_STORAGE) {
        features |= FEATURE(STORAGE_TEXEL_BUFFER) | WITHOUT_FORMAT |
                    (has_atomics(format) ? FEATURE(STORAGE_TEXEL_BUFFER_ATOMIC) : 0);
    }
    return features;
}

void qn_vk_list_sampled_formats(BITSET_WORD formats[BITSET_WORDS(PIPE_FORMAT_COUNT)])
{
    static const VkFormat ranges[][2] = {
        {VK_FORMAT_R4G4_UNORM_PACK8, VK_FORMAT_ASTC_12x12_SRGB_BLOCK},
        {VK_FORMAT_A4R4G4B4_UNORM_PACK16, VK_FORMAT_A4B4G4R4_UNORM_PACK16},
        {VK_FORMAT_A1B5G5R5_UNORM_PACK16, VK_FORMAT_A8_UNORM},
    };
    memset(formats, 0, BITSET_WORDS(PIPE_FORMAT_COUNT) * sizeof(*formats));
    for (unsigned i = 0; i < ARRAY_SIZE(ranges); i++) {
        for (VkFormat format = ranges[i][0]; format <= ranges[i][1]; format++) {
            if (plane_features(format, false))
                BITSET_SET(formats, vk_format_to_pipe_format(format));
        }
    }
}

bool qn_vk_supports_modifier(VkFormat format, uint64_t modifier)
{
    return (modifier == DRM_FORMAT_MOD_LINEAR || modifier == QN_HW_MODIFIER_TILED) &&
           qn_vk_image_features(format, true);
}

/* The two lists differ only in the width of the features. */
#define LIST_MODIFIERS(type, list, format, narrow)                                                 \
    do {                                                                                           \
        VK_OUTARRAY_MAKE_TYPED(type, out, (list)->pDrmFormatModifierProperties,                    \
                               &(list)->drmFormatModifierCount);                                   \
        for (unsigned i = 0; i < ARRAY_SIZE(modifiers) && qn_vk_image_features(format, true);      \
             i++) {                                                                                \
            vk_outarray_append_typed(type, &out, entry)                                            \
                *entry = (type){modifiers[i], vk_format_get_plane_count(format),                   \
                                narrow(qn_vk_image_features(format, true))};                       \
        }                                                                                          \
    } while (0)

void qn_vk_GetPhysicalDeviceFormatProperties2(UNUSED VkPhysicalDevice physical, VkFormat format,
                                              VkFormatProperties2 *properties)
{
    const VkFormatFeatureFlags2 linear = qn_vk_image_features(format, true),
                                tiled = qn_vk_image_features(format, false),
                                buffer = buffer_features(format);
    properties->formatProperties = (VkFormatProperties){vk_format_features2_to_features(linear),
                                                        vk_format_features2_to_features(tiled),
                                                        vk_format_features2_to_features(buffer)};

    VkFormatProperties3 *wide = vk_find_struct(properties->pNext, FORMAT_PROPERTIES_3);
    if (wide) {
        wide->linearTilingFeatures = linear;
        wide->optimalTilingFeatures = tiled;
        wide->bufferFeatures = buffer;
    }
    VkDrmFormatModifierPropertiesListEXT *list =
        vk_find_struct(properties->pNext, DRM_FORMAT_MODIFIER_PROPERTIES_LIST_EXT);
    if (list)
        LIST_MODIFIERS(VkDrmFormatModifierPropertiesEXT, list, format,
                       vk_format_features2_to_features);
    VkDrmFormatModifierPropertiesList2EXT *wide_list =
        vk_find_struct(properties->pNext, DRM_FORMAT_MODIFIER_PROPERTIES_LIST_2_EXT);
    if (wide_list)
        LIST_MODIFIERS(VkDrmFormatModifierProperties2EXT, wide_list, format,
                       (VkFormatFeatureFlags2));
}
