/* VkBuffer and VkBufferView. */
#pragma once

#include "driver/compiler/abi.h"
#include "driver/vulkan/memory.h"
#include "vk_buffer.h"
#include "vk_buffer_view.h"

struct qn_vk_buffer {
    struct vk_buffer vk;
    uint64_t address;
    struct qn_sparse *sparse; /* or NULL */
};

struct qn_vk_buffer_view {
    struct vk_buffer_view vk;
    struct qn_image_values values;
};

VK_DEFINE_NONDISP_HANDLE_CASTS(qn_vk_buffer, vk.base, VkBuffer, VK_OBJECT_TYPE_BUFFER)
VK_DEFINE_NONDISP_HANDLE_CASTS(qn_vk_buffer_view, vk.base, VkBufferView, VK_OBJECT_TYPE_BUFFER_VIEW)

struct qn_vk_range {
    uint64_t address, size_B;
};

/* Takes VK_WHOLE_SIZE. A null buffer gives zeros. */
static inline struct qn_vk_range qn_vk_buffer_range(VkBuffer handle, uint64_t offset_B,
                                                    uint64_t size_B)
{
    VK_FROM_HANDLE(qn_vk_buffer, buffer, handle);
    if (!buffer)
        return (struct qn_vk_range){0};
    return (struct qn_vk_range){buffer->address + offset_B,
                                vk_buffer_range(&buffer->vk, offset_B, size_B)};
}

static inline uint64_t qn_vk_buffer_address(VkBuffer buffer, uint64_t offset_B)
{
    return qn_vk_buffer_from_handle(buffer)->address + offset_B;
}
