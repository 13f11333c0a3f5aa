/* Describes a view to shaders and to render passes. */
#include "driver/vulkan/image_view.h"

#include "driver/runtime/descriptors.h"
#include "driver/vulkan/sparse.h"

static const struct qn_vk_image *image_of(const struct qn_vk_image_view *view)
{
    return container_of(view->vk.image, struct qn_vk_image, vk);
}

/* Depth and stencil are in red alone. */
static enum pipe_swizzle swizzle_from_vk(VkComponentSwizzle swizzle, VkImageAspectFlags aspects)
{
    const bool is_single = aspects & (VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT);
    if (swizzle == VK_COMPONENT_SWIZZLE_ONE)
        return PIPE_SWIZZLE_1;
    if (swizzle == VK_COMPONENT_SWIZZLE_ZERO ||
        (is_single && (swizzle == VK_COMPONENT_SWIZZLE_G || swizzle == VK_COMPONENT_SWIZZLE_B)))
        return PIPE_SWIZZLE_0;
    return PIPE_SWIZZLE_X + (swizzle - VK_COMPONENT_SWIZZLE_R);
}

/* Direct3D 12 may read a plain view as an array, and the other way round. */
static enum qn_hw_dimension dimension_from_vk(const struct qn_vk_device *device,
                                              VkImageViewType type)
{
    switch (type) {
    case VK_IMAGE_VIEW_TYPE_3D:
        return QN_HW_DIMENSION_3D;
    case VK_IMAGE_VIEW_TYPE_CUBE:
        return QN_HW_DIMENSION_CUBE;
    case VK_IMAGE_VIEW_TYPE_CUBE_ARRAY:
        return QN_HW_DIMENSION_CUBE_ARRAY;
    default:
        return vk_image_view_type_is_array(type) || qn_vk_physical_of(device)->serves_vkd3d
                   ? QN_HW_DIMENSION_2D_ARRAY
                   : QN_HW_DIMENSION_2D;
    }
}

static bool views_blocks(const struct vk_image_view *view)
{
    return vk_format_is_compressed(view->image->format) && !vk_format_is_compressed(view->format);
}

static void make_texture(struct qn_texture *texture, const struct vk_image_view *view,
                         const struct qn_attachment *plane, enum qn_hw_dimension dimension)
{
    const VkComponentSwizzle swizzle[] = {view->swizzle.r, view->swizzle.g, view->swizzle.b,
                                          view->swizzle.a};
    struct qn_view_range range = {
        .format = plane->format,
        .dimension = dimension,
        .first_level = plane->level,
        .last_level = plane->level + view->level_count - 1,
        .first_layer = plane->layer,
        .layer_count = view->layer_count,
    };
    for (unsigned i = 0; i < 4; i++)
        range.swizzle[i] = swizzle_from_vk(swizzle[i], view->aspects);
    *texture = (struct qn_texture){0};
    qn_texture_init(texture, plane->planes, &range);
    qn_texture_place(texture, plane->address);
    if (views_blocks(view))
        qn_texture_crop(texture, view->extent.width, view->extent.height);
}

static struct qn_attachment view_plane(const struct qn_vk_image_view *view, unsigned index,
                                       VkFormat format)
{
    const struct qn_vk_image_plane *plane = &image_of(view)->planes[index];
    return (struct qn_attachment){
        .planes = &plane->planes,
        .address = plane->address,
        .format = vk_format_to_pipe_format(format),
        .level = view->vk.base_mip_level,
        .layer = view->vk.base_array_layer,
    };
}

/* The planes of a YCbCr view follow each other in the table. An input attachment is always read as
 * an array, so it may need a descriptor of its own. */
static VkResult add_textures(struct qn_vk_device *device, struct qn_vk_image_view *view)
{
    const struct vk_image_view *vk = &view->vk;
    const unsigned plane_count = vk_format_get_plane_count(vk->format);
    struct qn_texture textures[QN_VK_MAX_PLANES + 1];
    unsigned count = 0;

    for (; (vk->usage & VK_IMAGE_USAGE_SAMPLED_BIT) && count < plane_count; count++) {
        const struct qn_attachment plane =
            plane_count > 1 ? view_plane(view, count, vk_format_get_plane_format(vk->format, count))
                            : view->attachment;
        make_texture(&textures[count], vk, &plane, dimension_from_vk(device, vk->view_type));
    }
    const struct qn_sparse *sparse = image_of(view)->sparse;
    if (count && sparse && sparse->twin_B)
        qn_sparse_make_twin(sparse, &textures[0], &textures[count++]);
    const unsigned input = count;
    if (vk->usage & VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT)
        make_texture(&textures[count++], vk, &view->attachment, QN_HW_DIMENSION_2D_ARRAY);
    if (!count)
        return VK_SUCCESS;

    view->slots = qn_tables_add_textures(device->tables, textures, count);
    if (!view->slots)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    view->sampled = (struct qn_vk_texture_descriptor){
        .slot = (uint32_t)view->slots->address,
        .border_class = qn_tables_border_class(device->tables, view->attachment.format),
    };
    view->input.slot = view->sampled.slot + input * QN_SLOTS_PER_TEXTURE;
    return VK_SUCCESS;
}

static void describe(struct qn_vk_image_view *view)
{
    const struct vk_image_view *vk = &view->vk;
    struct qn_attachment *plane = &view->attachment;
    *plane = view_plane(view, qn_vk_plane_index(vk->aspects),
                        vk_format_get_plane_format(vk->view_format, 0));

    if (vk->usage & VK_IMAGE_USAGE_STORAGE_BIT) {
        const bool is_3d = vk->view_type == VK_IMAGE_VIEW_TYPE_3D;
        view->storage = qn_storage_image_values(&plane->planes->main, plane->address, plane->format,
                                                plane->level, plane->layer,
                                                is_3d ? vk->extent.depth : vk->layer_count);
    }
    if (views_blocks(vk)) {
        plane->address += qn_planes_view_blocks(&view->blocks_planes, plane->planes, plane->format,
                                                plane->level, plane->layer);
        plane->planes = &view->blocks_planes;
        plane->level = plane->layer = 0;
    }
}

VkResult qn_vk_CreateImageView(VkDevice handle, const VkImageViewCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkImageView *out)
{
    VK_FROM_HANDLE(qn_vk_device, device, handle);
    const VkImageViewUsageCreateInfo *usage =
        vk_find_struct_const(info->pNext, IMAGE_VIEW_USAGE_CREATE_INFO);
    /* Mesa is not shown the usage: that of vk_meta's blits is one that the image may lack. */
    VkImageViewCreateInfo plain = *info;
    plain.pNext = NULL;

    struct qn_vk_image_view *view =
        vk_image_view_create(&device->vk, false, &plain, allocator, sizeof(*view));
    if (!view)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (usage)
        view->vk.usage = usage->usage;
    if (view->vk.aspects & (VK_IMAGE_ASPECT_PLANE_1_BIT | VK_IMAGE_ASPECT_PLANE_2_BIT)) {
        const VkFormat format = view->vk.image->format;
        view->vk.extent.width = vk_format_get_plane_width(format, 1, view->vk.extent.width);
        view->vk.extent.height = vk_format_get_plane_height(format, 1, view->vk.extent.height);
    }
    describe(view);
    VkResult result = add_textures(device, view);
    if (image_of(view)->sparse) {
        view->storage = qn_vk_with_residency(device, view->storage);
        view->attachment.address += image_of(view)->sparse->attachment_B;
    }
    if (result == VK_SUCCESS)
        *out = qn_vk_image_view_to_handle(view);
    else
        vk_image_view_destroy(&device->vk, allocator, &view->vk);
    return result;
}

void qn_vk_DestroyImageView(VkDevice device_handle, VkImageView handle,
                            const VkAllocationCallbacks *allocator)
{
    VK_FROM_HANDLE(qn_vk_device, device, device_handle);
    VK_FROM_HANDLE(qn_vk_image_view, view, handle);
    if (!view)
        return;
    if (view->slots)
        qn_tables_drop_textures(device->tables, view->slots);
    vk_image_view_destroy(&device->vk, allocator, &view->vk);
}
