/* Sparse buffers and images, on top of runtime/sparse.h. */
#pragma once

#include "driver/runtime/sparse_image.h"
#include "driver/vulkan/buffer.h"
#include "driver/vulkan/image.h"

#define QN_VK_SPARSE_IMAGE_FLAGS                                                                   \
    (VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT |                   \
     VK_IMAGE_CREATE_SPARSE_ALIASED_BIT)

void qn_vk_list_sparse_features(const struct qn_device_info *info, struct vk_features *features,
                                struct vk_properties *properties);

/* For an image with any of those flags, which is possible without them. */
bool qn_vk_can_be_sparse(const struct qn_vk_physical_device *physical,
                         const VkPhysicalDeviceImageFormatInfo2 *info);

/* These give a sparse resource its addresses, and leave any other alone. */
VkResult qn_vk_place_sparse_buffer(struct qn_vk_device *device, struct qn_vk_buffer *buffer);
VkResult qn_vk_place_sparse_image(struct qn_vk_device *device, struct qn_vk_image *image);

/* Of an image that may have holes. */
static inline struct qn_sparse_blocks qn_vk_sparse_blocks(const struct qn_vk_image *image)
{
    return qn_sparse_cut(&image->planes[0].planes.main.layout, image->vk.mip_levels);
}

/* What its opaque bindings cover. */
uint64_t qn_vk_sparse_image_size_B(const struct qn_vk_image *image);

void qn_vk_report_sparse_requirements(const struct qn_vk_image *image, uint32_t *count,
                                      VkSparseImageMemoryRequirements2 *requirements);

/* The values of a storage image or of a buffer's texels, with their twin if they have one. */
struct qn_image_values qn_vk_with_residency(const struct qn_vk_device *device,
                                            struct qn_image_values values);

/* Waits for the points and for the device's work, and then carries out the submission's bindings.
 */
VkResult qn_vk_bind_sparse(struct qn_vk_queue *queue, const struct vk_queue_submit *submit,
                           const struct qn_point *waits);
