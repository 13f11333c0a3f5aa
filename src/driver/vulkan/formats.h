/* What each VkFormat can be used for. */
#pragma once

#include "driver/vulkan/physical_device.h"
#include "util/bitset.h"
#include "vk_format.h"

VkFormatFeatureFlags2 qn_vk_image_features(VkFormat format, bool linear);

static inline bool qn_vk_has_wide_channels(VkFormat format)
{
    return format >= VK_FORMAT_R64_UINT && format <= VK_FORMAT_R64G64B64A64_SFLOAT;
}

/* Sets a bit for the enum pipe_format of each. */
void qn_vk_list_sampled_formats(BITSET_WORD formats[BITSET_WORDS(PIPE_FORMAT_COUNT)]);

/* Whether images of the format can be shared with that DRM modifier. */
bool qn_vk_supports_modifier(VkFormat format, uint64_t modifier);
