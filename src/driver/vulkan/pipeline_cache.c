/* Seals the data of Mesa's pipeline caches with a checksum. Applications keep that data in files,
 * and Mesa would take damaged NIR and machine code at their word. */
#include "driver/vulkan/device.h"
#include "vk_common_entrypoints.h"

#define XXH_INLINE_ALL
#include "util/xxhash.h"

#define HEADER_B sizeof(VkPipelineCacheHeaderVersionOne)
#define CHECKSUM_B sizeof(XXH64_hash_t)

static bool is_sealed(const uint8_t *data, size_t size_B)
{
    if (size_B < HEADER_B + CHECKSUM_B)
        return false;
    const XXH64_hash_t checksum = XXH64(data, size_B - CHECKSUM_B, 0);
    return memcmp(data + size_B - CHECKSUM_B, &checksum, CHECKSUM_B) == 0;
}

/* Damaged data gives an empty cache, as that of another driver does. */
VkResult qn_vk_CreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                                   const VkAllocationCallbacks *allocator, VkPipelineCache *out)
{
    VkPipelineCacheCreateInfo checked = *info;
    checked.initialDataSize = is_sealed(info->pInitialData, info->initialDataSize)
                                  ? info->initialDataSize - CHECKSUM_B
                                  : 0;
    return vk_common_CreatePipelineCache(device, &checked, allocator, out);
}

VkResult qn_vk_GetPipelineCacheData(VkDevice device, VkPipelineCache cache, size_t *size_B,
                                    void *data)
{
    size_t body_B = data ? *size_B - MIN2(*size_B, CHECKSUM_B) : 0;
    VkResult result = vk_common_GetPipelineCacheData(device, cache, &body_B, data);
    if (result < 0 || body_B < HEADER_B) {
        *size_B = 0;
        return result;
    }
    if (data) {
        const XXH64_hash_t checksum = XXH64(data, body_B, 0);
        memcpy((uint8_t *)data + body_B, &checksum, CHECKSUM_B);
    }
    *size_B = body_B + CHECKSUM_B;
    return result;
}
