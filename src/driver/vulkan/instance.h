/* VkInstance, and what every file of the Vulkan driver needs. */
#pragma once

#include "qn_vk_entrypoints.h"
#include "vk_instance.h"
#include "vk_log.h"
#include "vk_util.h"

#define QN_VK_VERSION VK_MAKE_API_VERSION(0, 1, 4, VK_HEADER_VERSION)
