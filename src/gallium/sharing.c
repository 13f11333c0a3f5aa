/* Shares images with other processes and with the display controller, on a render node. */
#include <unistd.h>

#include "drm-uapi/drm_fourcc.h"
#include "gallium/resource.h"
#include "renderonly/renderonly.h"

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

static void query_dmabuf_modifiers(UNUSED struct pipe_screen *screen,
                                   UNUSED enum pipe_format format, int capacity, uint64_t *list,
                                   unsigned *external_only, int *count)
{
    *count = ARRAY_SIZE(modifiers);
    if (capacity)
        *count = MIN2(*count, capacity);
    for (int i = 0; capacity && i < *count; i++) {
        list[i] = modifiers[i];
        if (external_only)
            external_only[i] = false;
    }
}

static bool is_dmabuf_modifier_supported(UNUSED struct pipe_screen *screen, uint64_t modifier,
                                         UNUSED enum pipe_format format, bool *external_only)
{
    if (external_only)
        *external_only = false;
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
    struct qn_resource *resource =
        qn_resource_lay_out(screen, template, linear, linear ? handle->stride : 0);
    if (!resource)
        return NULL;

    resource->pinned = true;
    resource->defined_levels = 1;
    resource->main.offset_B = handle->offset;
    resource->bo = qn_bo_import(qn_screen(screen)->device, (int)handle->handle, QN_WINDOW_GENERAL);
    if (!resource->bo || handle->offset + resource->size_B > resource->bo->size_B) {
        qn_resource_destroy(screen, &resource->base);
        return NULL;
    }
    return &resource->base;
}

struct pipe_resource *qn_resource_create_scanout(struct pipe_screen *screen,
                                                 const struct pipe_resource *template)
{
    struct renderonly *display = qn_screen(screen)->display;
    struct pipe_resource padded = *template;
    padded.width0 = align(padded.width0, QN_HW_LINEAR_ALIGN_B);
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

static bool resource_get_handle(struct pipe_screen *screen, UNUSED struct pipe_context *pipe,
                                struct pipe_resource *base, struct winsys_handle *handle,
                                UNUSED unsigned usage)
{
    struct qn_resource *resource = qn_resource(base);
    const struct qn_layout *layout = &resource->main.layout;
    if (!(resource->bo->flags & QN_BO_SHAREABLE))
        return false;

    resource->defined_levels = 1;
    handle->offset = resource->main.offset_B;
    handle->modifier = layout->shape.linear ? DRM_FORMAT_MOD_LINEAR : QN_HW_MODIFIER_TILED;
    handle->stride =
        layout->shape.linear ? layout->shape.stride_B : base->width0 * layout->element_B;
    if (handle->type == WINSYS_HANDLE_TYPE_KMS) {
        handle->handle = resource->bo->handle;
        return !qn_screen(screen)->display || renderonly_get_handle(resource->scanout, handle);
    }
    int fd = handle->type == WINSYS_HANDLE_TYPE_FD ? qn_bo_export(resource->bo) : -1;
    handle->handle = fd;
    return fd >= 0;
}

void qn_screen_init_sharing(struct pipe_screen *screen)
{
    screen->resource_get_handle = resource_get_handle;
    screen->resource_from_handle = resource_from_handle;
    if (screen->caps.dmabuf) {
        screen->resource_create_with_modifiers = resource_create_with_modifiers;
        screen->query_dmabuf_modifiers = query_dmabuf_modifiers;
        screen->is_dmabuf_modifier_supported = is_dmabuf_modifier_supported;
    }
}
