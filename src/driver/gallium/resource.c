/* Lays resources out, and gives them memory. */
#include "driver/gallium/resource.h"

#include "frontend/sw_winsys.h"
#include "renderonly/renderonly.h"
#include "util/u_inlines.h"

static bool lay_out_image(struct qn_resource *resource, bool linear, uint32_t stride_B)
{
    const struct pipe_resource *base = &resource->base;
    const struct qn_image_shape shape = {
        .width_px = base->width0,
        .height_px = base->height0,
        .layers = util_num_layers(base, 0),
        .levels = base->last_level + 1,
        .samples = MAX2(base->nr_samples, 1),
        .is_3d = base->target == PIPE_TEXTURE_3D,
        .linear = linear,
        .stride_B = stride_B,
    };
    resource->size_B = qn_planes_lay_out(&resource->planes, base->format, shape);
    return resource->size_B;
}

struct qn_resource *qn_resource_lay_out(struct pipe_screen *screen,
                                        const struct pipe_resource *template, bool linear,
                                        uint32_t stride_B)
{
    struct qn_resource *resource = CALLOC_STRUCT_CL(qn_resource);
    if (!resource)
        return NULL;
    resource->base = *template;
    resource->base.screen = screen;
    pipe_reference_init(&resource->base.reference, 1);
    util_range_init(&resource->defined_range);

    if (template->target == PIPE_BUFFER) {
        resource->size_B = (uint64_t)template->width0 + QN_BUFFER_SLACK_B;
    } else if (!lay_out_image(resource, linear, stride_B)) {
        qn_resource_destroy(screen, &resource->base);
        return NULL;
    }
    return resource;
}

static struct qn_bo *allocate(const struct qn_resource *resource, uint32_t flags)
{
    const struct pipe_resource *base = &resource->base;
    struct qn_device *device = qn_screen(base->screen)->device;
    if (base->target == PIPE_BUFFER ||
        qn_planes_alignment_B(&resource->planes, base->format) <= QN_BO_PART_ALIGN_B)
        flags |= QN_BO_SHARES_PAGES;

    /* Mesa's uploader needs its buffers in the middle of a draw. The application's own must leave
     * the reserve alone, or the work that it has recorded could not be finished. */
    if (base->flags & PIPE_RESOURCE_FLAG_SINGLE_THREAD_USE && base->usage == PIPE_USAGE_STREAM)
        flags |= QN_BO_URGENT;
    else if (!qn_device_restore_reserve(device))
        return NULL;
    return qn_bo_create(device, resource->size_B, QN_WINDOW_GENERAL, flags);
}

static void abandon_memory(struct qn_screen *screen, struct qn_bo *bo)
{
    screen->jobs.abandoned_B += bo ? bo->size_B : 0;
    qn_bo_unref(bo);
    qn_device_tidy(screen->device);
}

struct pipe_resource *qn_resource_create(struct pipe_screen *screen,
                                         const struct pipe_resource *template, bool linear)
{
    if (qn_connection(screen)->display && (template->bind & PIPE_BIND_SCANOUT))
        return qn_resource_create_scanout(screen, template);

    struct qn_resource *resource = qn_resource_lay_out(screen, template, linear, 0);
    if (!resource)
        return NULL;
    bool shared = (template->bind & (PIPE_BIND_SHARED | PIPE_BIND_SCANOUT)) && screen->caps.dmabuf;
    resource->pins = shared;
    /* Recycled memory would show a deleted texture in a new one. */
    uint32_t flags = template->target == PIPE_BUFFER ? 0 : QN_BO_ZEROED;
    resource->bo = allocate(resource, flags | (shared ? QN_BO_SHAREABLE : 0));
    if (!resource->bo) {
        qn_resource_destroy(screen, &resource->base);
        return NULL;
    }
    return &resource->base;
}

/* What is presented or shared is linear, so that the GPU stores it as its reader wants it. */
static bool wants_linear(const struct pipe_resource *template)
{
    const unsigned bindings =
        PIPE_BIND_LINEAR | PIPE_BIND_DISPLAY_TARGET | PIPE_BIND_SHARED | PIPE_BIND_SCANOUT;
    return (template->bind & bindings) &&
           (template->target == PIPE_TEXTURE_2D || template->target == PIPE_TEXTURE_RECT) &&
           qn_2d_image_can_be_linear(template->format, template->last_level + 1,
                                     MAX2(template->nr_samples, 1));
}

static struct pipe_resource *resource_create(struct pipe_screen *screen,
                                             const struct pipe_resource *template)
{
    return qn_resource_create(screen, template, wants_linear(template));
}

void qn_resource_destroy(struct pipe_screen *base, struct pipe_resource *pipe)
{
    struct qn_connection *connection = qn_connection(base);
    struct qn_resource *resource = qn_resource(pipe);
    if (resource->window_image)
        connection->winsys->displaytarget_destroy(connection->winsys, resource->window_image);
    if (resource->scanout)
        renderonly_scanout_destroy(resource->scanout, connection->display);
    pipe_resource_reference(&resource->shown, NULL);
    util_range_destroy(&resource->defined_range);
    abandon_memory(connection->screen, resource->bo);
    FREE_CL(resource);
}

struct qn_extent qn_resource_contents(const struct qn_resource *resource)
{
    const struct util_range *defined = &resource->defined_range;
    if (resource->base.target != PIPE_BUFFER)
        return (struct qn_extent){0, resource->size_B};
    if (defined->start >= defined->end)
        return (struct qn_extent){0};
    return (struct qn_extent){defined->start, defined->end - defined->start};
}

struct qn_bo *qn_resource_allocate_again(const struct qn_resource *resource)
{
    return resource->pins ? NULL : allocate(resource, 0);
}

void qn_resource_replace_memory(struct qn_resource *resource, struct qn_bo *bo)
{
    struct qn_screen *screen = qn_screen(resource->base.screen);
    struct qn_bo *old = resource->bo;
    resource->bo = bo;
    screen->storage_epoch++;
    abandon_memory(screen, old);
}

void qn_screen_init_resources(struct pipe_screen *screen)
{
    screen->resource_create = resource_create;
    screen->resource_destroy = qn_resource_destroy;
}
