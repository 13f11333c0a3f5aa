/* Shows an image in a window through Mesa's software winsys.
 *
 * The GPU has stored the image linearly. The winsys owns the memory that it shares with the display
 * server, and the UAPI cannot adopt foreign memory, so one copy remains. */
#include "driver/device/frames.h"
#include "driver/gallium/context.h"
#include "driver/gallium/resource.h"

#include "frontend/sw_winsys.h" /* It does not include the types that it needs. */

#define WINDOW_ROW_ALIGN_B 64

static void copy_to_window_image(struct sw_winsys *winsys, struct qn_resource *resource)
{
    void *rows = winsys->displaytarget_map(winsys, resource->window_image, PIPE_MAP_WRITE);
    if (!rows)
        return;
    const struct qn_image_region whole = {
        .width_px = resource->base.width0,
        .height_px = resource->base.height0,
    };
    qn_image_read(&resource->planes.main.layout,
                  qn_resource_bytes(resource) + resource->planes.main.offset_B, &whole, rows,
                  resource->window_stride_B);
    winsys->displaytarget_unmap(winsys, resource->window_image);
}

static void flush_frontbuffer(struct pipe_screen *screen, struct pipe_context *pipe,
                              struct pipe_resource *base, UNUSED unsigned level,
                              UNUSED unsigned layer, void *drawable, unsigned box_count,
                              struct pipe_box *boxes)
{
    struct sw_winsys *winsys = qn_connection(screen)->winsys;
    struct qn_resource *resource = qn_resource(base);
    if (!winsys || !pipe)
        return;
    if (!resource->window_image) {
        resource->window_image = winsys->displaytarget_create(
            winsys, base->bind, base->format, base->width0, base->height0, WINDOW_ROW_ALIGN_B, NULL,
            &resource->window_stride_B);
    }
    if (!resource->window_image)
        return;

    qn_bo_wait(qn_context(pipe), resource->bo, QN_WRITERS, NULL);
    qn_device_end_frame(qn_screen(screen)->device);
    copy_to_window_image(winsys, resource);
    winsys->displaytarget_display(winsys, resource->window_image, drawable, box_count, boxes);
}

void qn_screen_init_presenting(struct pipe_screen *screen)
{
    screen->flush_frontbuffer = flush_frontbuffer;
}
