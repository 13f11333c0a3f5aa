/* Shares memory with other processes, with Vulkan and with the display controller, on a render
 * node. */
#include <unistd.h>

#include "driver/gallium/context.h"
#include "driver/gallium/resource.h"
#include "driver/runtime/uuids.h"
#include "drm-uapi/drm_fourcc.h"
#include "hw/platform.h"
#include "renderonly/renderonly.h"
#include "util/u_resource.h"

/* The most preferred first. */
static const uint64_t modifiers[] = {QN_HW_MODIFIER_TILED, DRM_FORMAT_MOD_LINEAR};

static bool is_listed(uint64_t modifier, const uint64_t *list, int count)
{
    for (int i = 0; i < count; i++) {
        if (list[i] == modifier)
            return true;
    }
    return false;
}

static void query_dmabuf_modifiers(UNUSED struct pipe_screen *screen, enum pipe_format format,
                                   int capacity, uint64_t *list, unsigned *external_only,
                                   int *count)
{
    *count = ARRAY_SIZE(modifiers);
    if (capacity)
        *count = MIN2(*count, capacity);
    for (int i = 0; capacity && i < *count; i++) {
        list[i] = modifiers[i];
        if (external_only)
            external_only[i] = util_format_is_yuv(format);
    }
}

static bool is_dmabuf_modifier_supported(UNUSED struct pipe_screen *screen, uint64_t modifier,
                                         enum pipe_format format, bool *external_only)
{
    if (external_only)
        *external_only = util_format_is_yuv(format);
    return is_listed(modifier, modifiers, ARRAY_SIZE(modifiers));
}

static struct pipe_resource *resource_create_with_modifiers(struct pipe_screen *screen,
                                                            const struct pipe_resource *template,
                                                            const uint64_t *list, int count)
{
    bool tiled = is_listed(QN_HW_MODIFIER_TILED, list, count) &&
                 !(template->bind & (PIPE_BIND_LINEAR | PIPE_BIND_SCANOUT));
    if (!tiled && !is_listed(DRM_FORMAT_MOD_LINEAR, list, count) &&
        !is_listed(DRM_FORMAT_MOD_INVALID, list, count))
        return NULL;
    struct pipe_resource shared = *template;
    shared.bind |= PIPE_BIND_SHARED;
    return qn_resource_create(screen, &shared, !tiled);
}

/* Takes both over, and either may be NULL. What others have written there counts as defined. */
static struct pipe_resource *place(struct qn_resource *resource, struct qn_bo *bo,
                                   uint64_t offset_B)
{
    if (!resource) {
        qn_bo_unref(bo);
        return NULL;
    }
    resource->bo = bo;
    resource->offset_B = offset_B;
    resource->pins = 1;
    resource->defined_levels = UINT32_MAX;
    if (resource->base.target == PIPE_BUFFER)
        util_range_add(&resource->base, &resource->defined_range, 0, resource->base.width0);
    if (bo && offset_B <= bo->size_B && resource->size_B <= bo->size_B - offset_B)
        return &resource->base;
    qn_resource_destroy(resource->base.screen, &resource->base);
    return NULL;
}

static struct pipe_resource *resource_from_handle(struct pipe_screen *screen,
                                                  const struct pipe_resource *template,
                                                  struct winsys_handle *handle,
                                                  UNUSED unsigned usage)
{
    bool linear =
        handle->modifier == DRM_FORMAT_MOD_LINEAR || handle->modifier == DRM_FORMAT_MOD_INVALID;
    if (handle->type != WINSYS_HANDLE_TYPE_FD || handle->offset % QN_HW_LINEAR_ALIGN_B ||
        (!linear && (handle->modifier != QN_HW_MODIFIER_TILED || handle->offset)))
        return NULL;
    return place(qn_resource_lay_out(screen, template, linear, linear ? handle->stride : 0),
                 qn_bo_import(qn_screen(screen)->device, (int)handle->handle, QN_WINDOW_GENERAL),
                 handle->offset);
}

/* ---- Memory that Vulkan has allocated, and has laid out as this driver does ---- */

struct qn_memory_object {
    struct pipe_memory_object base;
    struct qn_bo *bo;
};

static struct pipe_memory_object *create_memory_object(struct pipe_screen *screen,
                                                       struct winsys_handle *handle, bool dedicated)
{
    struct qn_memory_object *memory = malloc(sizeof(*memory));
    if (!memory)
        return NULL;
    memory->base.dedicated = dedicated;
    memory->bo = qn_bo_import(qn_screen(screen)->device, (int)handle->handle, QN_WINDOW_GENERAL);
    return &memory->base;
}

static void destroy_memory_object(UNUSED struct pipe_screen *screen,
                                  struct pipe_memory_object *memory)
{
    qn_bo_unref(((struct qn_memory_object *)memory)->bo);
    free(memory);
}

static struct pipe_resource *resource_from_memory_object(struct pipe_screen *screen,
                                                         const struct pipe_resource *template,
                                                         struct pipe_memory_object *memory,
                                                         uint64_t offset_B)
{
    struct qn_bo *bo = memory ? ((struct qn_memory_object *)memory)->bo : NULL;
    const bool linear = template->bind & PIPE_BIND_LINEAR;
    struct qn_resource *resource = bo ? qn_resource_lay_out(screen, template, linear, 0) : NULL;
    if (!resource)
        return NULL;

    const uint32_t alignment_B = template->target == PIPE_BUFFER
                                     ? sizeof(uint32_t)
                                     : qn_planes_alignment_B(&resource->planes, template->format);
    return place(resource, offset_B % alignment_B ? NULL : qn_bo_ref(bo), offset_B);
}

static void get_device_uuid(struct pipe_screen *screen, char *uuid)
{
    qn_device_uuid(qn_device_info(qn_screen(screen)->device), (uint8_t *)uuid);
}

static void get_driver_uuid(UNUSED struct pipe_screen *screen, char *uuid)
{
    qn_driver_uuid((uint8_t *)uuid);
}

/* ---- Images that leave the process ---- */

struct pipe_resource *qn_resource_create_scanout(struct pipe_screen *screen,
                                                 const struct pipe_resource *template)
{
    struct renderonly *display = qn_connection(screen)->display;
    struct pipe_resource padded = *template;
    padded.width0 = align(padded.width0, QN_HW_LINEAR_ALIGN_B);
    /* The GPU reaches only whole pages of a buffer, and the display's kernel may have smaller. */
    padded.height0 +=
        DIV_ROUND_UP(QN_HW_PAGE_SIZE_B, util_format_get_stride(padded.format, padded.width0));
    struct winsys_handle handle = {0};
    struct renderonly_scanout *scanout = renderonly_scanout_for_resource(&padded, display, &handle);
    if (!scanout)
        return NULL;

    handle.modifier = DRM_FORMAT_MOD_LINEAR;
    struct pipe_resource *resource = resource_from_handle(screen, template, &handle, 0);
    close((int)handle.handle);
    if (resource)
        qn_resource(resource)->scanout = scanout;
    else
        renderonly_scanout_destroy(scanout, display);
    return resource;
}

static void describe_layout(const struct qn_resource *resource, struct winsys_handle *handle)
{
    const struct qn_layout *layout = &resource->planes.main.layout;
    handle->offset = resource->offset_B;
    handle->modifier = layout->shape.linear ? DRM_FORMAT_MOD_LINEAR : QN_HW_MODIFIER_TILED;
    handle->stride =
        layout->shape.linear ? layout->shape.stride_B : resource->base.width0 * layout->element_B;
}

/* With a separate display, the handle is that device's, so it imports what it did not allocate. */
static bool get_kms_handle(struct renderonly *display, struct qn_resource *resource,
                           struct winsys_handle *handle)
{
    handle->handle = resource->bo->handle;
    if (!display)
        return true;
    if (!resource->scanout)
        resource->scanout =
            renderonly_create_gpu_import_for_resource(&resource->base, display, NULL);
    return renderonly_get_handle(resource->scanout, handle);
}

static bool resource_get_handle(struct pipe_screen *screen, UNUSED struct pipe_context *pipe,
                                struct pipe_resource *base, struct winsys_handle *handle,
                                UNUSED unsigned usage)
{
    struct qn_resource *resource = qn_resource(util_resource_at_index(base, handle->plane));
    if (!resource || !(resource->bo->flags & QN_BO_SHAREABLE))
        return false;

    resource->defined_levels |= 1;
    describe_layout(resource, handle);
    if (handle->type == WINSYS_HANDLE_TYPE_KMS)
        return get_kms_handle(qn_connection(screen)->display, resource, handle);
    int fd = handle->type == WINSYS_HANDLE_TYPE_FD ? qn_bo_export(resource->bo) : -1;
    handle->handle = fd;
    return fd >= 0;
}

/* Mesa asks for a layout this way first, which spares the display a look at the buffer. */
static bool resource_get_param(UNUSED struct pipe_screen *screen, UNUSED struct pipe_context *pipe,
                               struct pipe_resource *base, unsigned plane, UNUSED unsigned layer,
                               UNUSED unsigned level, enum pipe_resource_param which,
                               UNUSED unsigned usage, uint64_t *value)
{
    struct pipe_resource *chosen = util_resource_at_index(base, plane);
    struct winsys_handle handle;
    if (!chosen)
        return false;
    describe_layout(qn_resource(chosen), &handle);

    switch (which) {
    case PIPE_RESOURCE_PARAM_NPLANES:
        *value = util_resource_num(base);
        return true;
    case PIPE_RESOURCE_PARAM_STRIDE:
        *value = handle.stride;
        return true;
    case PIPE_RESOURCE_PARAM_OFFSET:
        *value = handle.offset;
        return true;
    case PIPE_RESOURCE_PARAM_MODIFIER:
        *value = handle.modifier;
        return true;
    default:
        return false;
    }
}

/* An image is private to its address space until it may be exported. */
static void move_to_shareable_memory(struct qn_context *context, struct qn_resource *image)
{
    struct qn_bo *old = image->bo;
    struct qn_bo *bo =
        qn_bo_create(context->screen->device, image->size_B, old->window, QN_BO_SHAREABLE);
    if (!bo)
        return;
    qn_bo_wait(context, old, QN_WRITERS, "an image moves to memory that can be shared");
    memcpy(bo->map, old->map, image->size_B);
    qn_resource_replace_memory(image, bo);
    image->pins = 1;
}

/* Mesa calls this as it makes an EGL image. An export comes with no context, so it is too late. */
void qn_resource_flush(struct pipe_context *pipe, struct pipe_resource *base)
{
    struct qn_context *context = qn_context(pipe);
    struct qn_resource *resource = qn_resource(base);
    qn_batches_flush(context, qn_bo_batches(context, resource->bo, QN_WRITERS), NULL);
    if (pipe->screen->caps.dmabuf && base->target != PIPE_BUFFER &&
        !(base->bind & PIPE_BIND_DISPLAY_TARGET) && !(resource->bo->flags & QN_BO_SHAREABLE))
        move_to_shareable_memory(context, resource);
}

void qn_screen_init_sharing(struct pipe_screen *screen)
{
    screen->resource_get_handle = resource_get_handle;
    screen->resource_get_param = resource_get_param;
    screen->resource_from_handle = resource_from_handle;
    screen->get_device_uuid = get_device_uuid;
    screen->get_driver_uuid = get_driver_uuid;
    if (screen->caps.dmabuf) {
        screen->memobj_create_from_handle = create_memory_object;
        screen->memobj_destroy = destroy_memory_object;
        screen->resource_from_memobj = resource_from_memory_object;
        screen->resource_create_with_modifiers = resource_create_with_modifiers;
        screen->query_dmabuf_modifiers = query_dmabuf_modifiers;
        screen->is_dmabuf_modifier_supported = is_dmabuf_modifier_supported;
    }
}
