/* Lays images out, binds them to memory, and finds their parts. */
#include "driver/vulkan/image.h"

#include "driver/vulkan/formats.h"
#include "driver/vulkan/sparse.h"
#include "drm-uapi/drm_fourcc.h"

static uint64_t choose_modifier(const VkImageCreateInfo *info)
{
    const VkImageDrmFormatModifierExplicitCreateInfoEXT *given =
        vk_find_struct_const(info->pNext, IMAGE_DRM_FORMAT_MODIFIER_EXPLICIT_CREATE_INFO_EXT);
    const VkImageDrmFormatModifierListCreateInfoEXT *list =
        vk_find_struct_const(info->pNext, IMAGE_DRM_FORMAT_MODIFIER_LIST_CREATE_INFO_EXT);
    for (uint32_t i = 0; list && i < list->drmFormatModifierCount; i++) {
        if (list->pDrmFormatModifiers[i] == QN_HW_MODIFIER_TILED)
            return QN_HW_MODIFIER_TILED;
    }
    return given ? given->drmFormatModifier : DRM_FORMAT_MOD_LINEAR;
}

/* A window system that knows no modifiers takes linear images. */
static bool is_linear(const struct vk_image *image)
{
    if (image->tiling == VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT)
        return image->drm_format_mod == DRM_FORMAT_MOD_LINEAR;
    return image->tiling == VK_IMAGE_TILING_LINEAR || image->wsi_legacy_scanout;
}

static bool lay_out_plane(struct qn_vk_image *image, unsigned index, uint64_t stride_B)
{
    const struct vk_image *vk = &image->vk;
    struct qn_vk_image_plane *plane = &image->planes[index];
    const bool is_3d = vk->image_type == VK_IMAGE_TYPE_3D;
    const struct qn_image_shape shape = {
        .width_px = vk_format_get_plane_width(vk->format, index, vk->extent.width),
        .height_px = vk_format_get_plane_height(vk->format, index, vk->extent.height),
        .layers = is_3d ? vk->extent.depth : vk->array_layers,
        .levels = vk->mip_levels,
        .samples = vk->samples,
        .is_3d = is_3d,
        .linear = is_linear(vk),
        .stride_B = (uint32_t)MIN2(stride_B, UINT32_MAX),
    };
    plane->format = vk_format_to_pipe_format(vk_format_get_plane_format(vk->format, index));
    plane->size_B = qn_planes_lay_out(&plane->planes, plane->format, shape);
    plane->alignment_B = qn_planes_alignment_B(&plane->planes, plane->format);
    return plane->size_B;
}

static VkResult lay_out(struct qn_vk_image *image, const VkImageCreateInfo *info)
{
    const VkImageDrmFormatModifierExplicitCreateInfoEXT *given =
        vk_find_struct_const(info->pNext, IMAGE_DRM_FORMAT_MODIFIER_EXPLICIT_CREATE_INFO_EXT);
    if (info->tiling == VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT)
        image->vk.drm_format_mod = choose_modifier(info);
    image->plane_count = vk_format_get_plane_count(info->format);

    uint64_t end_B = 0;
    for (unsigned i = 0; i < image->plane_count; i++) {
        struct qn_vk_image_plane *plane = &image->planes[i];
        if (!lay_out_plane(image, i, given ? given->pPlaneLayouts[i].rowPitch : 0))
            return given ? VK_ERROR_INVALID_DRM_FORMAT_MODIFIER_PLANE_LAYOUT_EXT
                         : VK_ERROR_OUT_OF_DEVICE_MEMORY;
        plane->offset_B =
            given ? given->pPlaneLayouts[i].offset : align64(end_B, plane->alignment_B);
        if (plane->offset_B % (is_linear(&image->vk) ? QN_HW_LINEAR_ALIGN_B : plane->alignment_B))
            return VK_ERROR_INVALID_DRM_FORMAT_MODIFIER_PLANE_LAYOUT_EXT;
        if (!(info->flags & VK_IMAGE_CREATE_DISJOINT_BIT))
            end_B = plane->offset_B + plane->size_B;
    }
    return VK_SUCCESS;
}

VkResult qn_vk_CreateImage(VkDevice handle, const VkImageCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkImage *out)
{
    VK_FROM_HANDLE(qn_vk_device, device, handle);
    const VkImageSwapchainCreateInfoKHR *swapchain =
        vk_find_struct_const(info->pNext, IMAGE_SWAPCHAIN_CREATE_INFO_KHR);
    if (swapchain && swapchain->swapchain) {
        return wsi_common_create_swapchain_image(&qn_vk_physical_of(device)->wsi, info,
                                                 swapchain->swapchain, out);
    }

    struct qn_vk_image *image = vk_image_create(&device->vk, info, allocator, sizeof(*image));
    if (!image)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkResult result = lay_out(image, info);
    if (result == VK_SUCCESS)
        result = qn_vk_place_sparse_image(device, image);
    if (result == VK_SUCCESS)
        *out = qn_vk_image_to_handle(image);
    else
        vk_image_destroy(&device->vk, allocator, &image->vk);
    return result;
}

void qn_vk_DestroyImage(VkDevice device, VkImage image, const VkAllocationCallbacks *allocator)
{
    if (!image)
        return;
    qn_sparse_destroy(qn_vk_image_from_handle(image)->sparse);
    vk_image_destroy(vk_device_from_handle(device), allocator, vk_image_from_handle(image));
}

unsigned qn_vk_plane_index(VkImageAspectFlags aspect)
{
    if (aspect & (VK_IMAGE_ASPECT_PLANE_2_BIT | VK_IMAGE_ASPECT_MEMORY_PLANE_2_BIT_EXT))
        return 2;
    return aspect & (VK_IMAGE_ASPECT_PLANE_1_BIT | VK_IMAGE_ASPECT_MEMORY_PLANE_1_BIT_EXT) ? 1 : 0;
}

/* The planes that one binding covers, as a mask. */
static unsigned bound_planes(const struct qn_vk_image *image, VkImageAspectFlags aspect)
{
    return image->vk.create_flags & VK_IMAGE_CREATE_DISJOINT_BIT
               ? BITFIELD_BIT(qn_vk_plane_index(aspect))
               : BITFIELD_MASK(image->plane_count);
}

static void report_requirements(const struct qn_vk_image *image, VkImageAspectFlags aspect,
                                VkMemoryRequirements2 *out)
{
    uint64_t size_B = 0;
    uint32_t alignment_B = 1;
    u_foreach_bit(i, bound_planes(image, aspect)) {
        size_B = MAX2(size_B, image->planes[i].offset_B + image->planes[i].size_B);
        alignment_B = MAX2(alignment_B, image->planes[i].alignment_B);
    }
    if (image->vk.create_flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT)
        qn_vk_report_requirements(out, qn_vk_sparse_image_size_B(image), QN_SPARSE_BLOCK_B);
    else
        qn_vk_report_requirements(out, size_B, alignment_B);
}

void qn_vk_GetImageMemoryRequirements2(UNUSED VkDevice device,
                                       const VkImageMemoryRequirementsInfo2 *info,
                                       VkMemoryRequirements2 *out)
{
    const VkImagePlaneMemoryRequirementsInfo *plane =
        vk_find_struct_const(info->pNext, IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO);
    report_requirements(qn_vk_image_from_handle(info->image), plane ? plane->planeAspect : 0, out);
}

/* For a question about an image that does not exist. */
static void imagine(VkDevice device, struct qn_vk_image *image, const VkImageCreateInfo *info)
{
    *image = (struct qn_vk_image){0};
    vk_image_init(vk_device_from_handle(device), &image->vk, info);
    lay_out(image, info);
}

void qn_vk_GetDeviceImageMemoryRequirements(VkDevice device,
                                            const VkDeviceImageMemoryRequirements *info,
                                            VkMemoryRequirements2 *out)
{
    struct qn_vk_image image;
    imagine(device, &image, info->pCreateInfo);
    report_requirements(&image, info->planeAspect, out);
    vk_image_finish(&image.vk);
}

void qn_vk_GetImageSparseMemoryRequirements2(UNUSED VkDevice device,
                                             const VkImageSparseMemoryRequirementsInfo2 *info,
                                             uint32_t *count, VkSparseImageMemoryRequirements2 *out)
{
    qn_vk_report_sparse_requirements(qn_vk_image_from_handle(info->image), count, out);
}

void qn_vk_GetDeviceImageSparseMemoryRequirements(VkDevice device,
                                                  const VkDeviceImageMemoryRequirements *info,
                                                  uint32_t *count,
                                                  VkSparseImageMemoryRequirements2 *out)
{
    struct qn_vk_image image;
    imagine(device, &image, info->pCreateInfo);
    qn_vk_report_sparse_requirements(&image, count, out);
    vk_image_finish(&image.vk);
}

static const struct qn_plane *aspect_plane(const struct qn_vk_image_plane *plane,
                                           VkImageAspectFlags aspect)
{
    return aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? &plane->planes.stencil : &plane->planes.main;
}

static void report_layout(const struct qn_vk_image *image, const VkImageSubresource *which,
                          VkSubresourceLayout2 *out)
{
    const struct qn_vk_image_plane *whole = &image->planes[qn_vk_plane_index(which->aspectMask)];
    const struct qn_plane *plane = aspect_plane(whole, which->aspectMask);
    const struct qn_layout *layout = &plane->layout;
    const uint64_t level_B = qn_layout_level_size_B(layout, which->mipLevel);
    const uint32_t slices = u_minify(image->vk.extent.depth, which->mipLevel);

    out->subresourceLayout = (VkSubresourceLayout){
        .offset = whole->offset_B + plane->offset_B +
                  qn_layout_offset_B(layout, which->mipLevel, which->arrayLayer),
        .size = (slices - 1) * layout->layer_stride_B + level_B,
        .rowPitch = qn_layout_row_stride_B(layout, which->mipLevel),
        .arrayPitch = layout->layer_stride_B,
        .depthPitch = layout->layer_stride_B,
    };
    VkSubresourceHostMemcpySize *copied = vk_find_struct(out->pNext, SUBRESOURCE_HOST_MEMCPY_SIZE);
    if (copied)
        copied->size = slices * level_B;
}

void qn_vk_GetImageSubresourceLayout2(UNUSED VkDevice device, VkImage image,
                                      const VkImageSubresource2 *which, VkSubresourceLayout2 *out)
{
    report_layout(qn_vk_image_from_handle(image), &which->imageSubresource, out);
}

void qn_vk_GetDeviceImageSubresourceLayout(VkDevice device,
                                           const VkDeviceImageSubresourceInfo *info,
                                           VkSubresourceLayout2 *out)
{
    struct qn_vk_image image;
    imagine(device, &image, info->pCreateInfo);
    report_layout(&image, &info->pSubresource->imageSubresource, out);
    vk_image_finish(&image.vk);
}

static void bind(const VkBindImageMemoryInfo *info)
{
    VK_FROM_HANDLE(qn_vk_image, image, info->image);
    const VkBindImageMemorySwapchainInfoKHR *swapchain =
        vk_find_struct_const(info->pNext, BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR);
    if (swapchain && swapchain->swapchain) {
        VkImage twin = wsi_common_get_image(swapchain->swapchain, swapchain->imageIndex);
        image->planes[0] = qn_vk_image_from_handle(twin)->planes[0];
        return;
    }

    const struct qn_bo *bo = qn_vk_memory_from_handle(info->memory)->bo;
    const VkBindImagePlaneMemoryInfo *which =
        vk_find_struct_const(info->pNext, BIND_IMAGE_PLANE_MEMORY_INFO);
    u_foreach_bit(i, bound_planes(image, which ? which->planeAspect : 0)) {
        struct qn_vk_image_plane *plane = &image->planes[i];
        plane->address = bo->address + info->memoryOffset + plane->offset_B;
        plane->map = (uint8_t *)bo->map + info->memoryOffset + plane->offset_B;
    }
}

VkResult qn_vk_BindImageMemory2(UNUSED VkDevice device, uint32_t count,
                                const VkBindImageMemoryInfo *infos)
{
    for (uint32_t i = 0; i < count; i++) {
        bind(&infos[i]);
        qn_vk_report_bound(infos[i].pNext);
    }
    return VK_SUCCESS;
}

struct qn_vk_image_box qn_vk_image_box(VkImage handle, const VkImageSubresourceLayers *layers,
                                       VkImageAspectFlags aspect, VkOffset3D offset,
                                       VkExtent3D extent)
{
    VK_FROM_HANDLE(qn_vk_image, image, handle);
    const struct qn_vk_image_plane *whole = &image->planes[qn_vk_plane_index(aspect)];
    const struct qn_plane *plane = aspect_plane(whole, aspect);
    const bool is_3d = image->vk.image_type == VK_IMAGE_TYPE_3D;
    const struct qn_image_region region = {
        .level = layers->mipLevel,
        .layer = is_3d ? (uint32_t)offset.z : layers->baseArrayLayer,
        .x_px = offset.x,
        .y_px = offset.y,
        .width_px = extent.width,
        .height_px = extent.height,
    };
    return (struct qn_vk_image_box){
        .part = {plane, whole->address, region},
        .layers = is_3d ? extent.depth : vk_image_subresource_layer_count(&image->vk, layers),
        .map = whole->map ? whole->map + plane->offset_B : NULL,
    };
}

bool qn_vk_next_image_copy(VkImage from, VkImage to, const VkImageCopy2 *region,
                           VkImageAspectFlags *aspects, struct qn_vk_image_box boxes[2])
{
    if (!*aspects)
        return false;
    const VkImageAspectFlags aspect = BITFIELD_BIT(u_bit_scan(aspects));
    const VkImageAspectFlags to_aspects = region->dstSubresource.aspectMask;
    boxes[0] =
        qn_vk_image_box(from, &region->srcSubresource, aspect, region->srcOffset, region->extent);
    boxes[1] =
        qn_vk_image_box(to, &region->dstSubresource, to_aspects & aspect ? aspect : to_aspects,
                        region->dstOffset, region->extent);

    /* The extent counts the source's texels. */
    const struct qn_layout *source = &boxes[0].part.plane->layout,
                           *target = &boxes[1].part.plane->layout;
    boxes[1].part.region.width_px =
        DIV_ROUND_UP(region->extent.width, source->block_width_px) * target->block_width_px;
    boxes[1].part.region.height_px =
        DIV_ROUND_UP(region->extent.height, source->block_height_px) * target->block_height_px;
    return true;
}

struct qn_vk_strides qn_vk_box_strides(const struct qn_vk_image_box *box, uint32_t row_px,
                                       uint32_t height_px)
{
    const struct qn_layout *layout = &box->part.plane->layout;
    const struct qn_image_region *region = &box->part.region;
    const uint64_t row_B = (uint64_t)layout->element_B *
                           DIV_ROUND_UP(row_px ? row_px : region->width_px, layout->block_width_px);
    return (struct qn_vk_strides){
        row_B,
        row_B * DIV_ROUND_UP(height_px ? height_px : region->height_px, layout->block_height_px)};
}
