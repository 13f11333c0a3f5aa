/* Buffers and images. */
#pragma once

#include "driver/gallium/screen.h"
#include "driver/runtime/texels.h"
#include "pipe/p_state.h"
#include "util/u_range.h"

struct qn_context;

struct qn_resource {
    struct pipe_resource base;
    struct qn_bo *bo;
    uint64_t offset_B, size_B; /* in the BO. Only imported memory has an offset. */
    _Atomic uint32_t pins; /* Others who know the memory. While there are any, it cannot move. */

    /* What has been written since it was created or invalidated. */
    struct util_range defined_range; /* of a buffer */
    _Atomic uint32_t defined_levels; /* of an image */

    struct qn_planes planes; /* of an image */

    /* For the hidden samples of a texture that is rendered to with multisampling: that texture,
     * with a reference, and where in it they start. */
    struct pipe_resource *shown;
    unsigned shown_level, shown_layer;

    struct sw_displaytarget *window_image;
    unsigned window_stride_B;
    struct renderonly_scanout *scanout;
};

static inline struct qn_resource *qn_resource(struct pipe_resource *resource)
{
    return (struct qn_resource *)resource;
}

/* On the GPU. It changes if the resource moves. */
static inline uint64_t qn_resource_address(const struct qn_resource *resource)
{
    return resource->bo->address + resource->offset_B;
}

static inline uint8_t *qn_resource_bytes(const struct qn_resource *resource)
{
    return (uint8_t *)resource->bo->map + resource->offset_B;
}

/* A resource with its layout but no memory, or NULL. `stride_B` is 0 for the default. */
struct qn_resource *qn_resource_lay_out(struct pipe_screen *screen,
                                        const struct pipe_resource *template, bool linear,
                                        uint32_t stride_B);
struct pipe_resource *qn_resource_create(struct pipe_screen *screen,
                                         const struct pipe_resource *template, bool linear);
void qn_resource_destroy(struct pipe_screen *base, struct pipe_resource *pipe);

struct qn_extent {
    uint64_t start_B, size_B;
};

/* The part of its memory that a move must keep. */
struct qn_extent qn_resource_contents(const struct qn_resource *resource);
/* Memory for the resource to move to. NULL if it is pinned, or there is none. */
struct qn_bo *qn_resource_allocate_again(const struct qn_resource *resource);
/* Takes the reference over, and leaves the old memory to the jobs that use it. */
void qn_resource_replace_memory(struct qn_resource *resource, struct qn_bo *bo);

/* Makes it safe for the CPU to access the resource as the PIPE_MAP_* flags say. Returns false only
 * under PIPE_MAP_DONTBLOCK. */
bool qn_resource_prepare_for_cpu(struct qn_context *context, struct qn_resource *resource,
                                 unsigned usage);

/* A linear image in memory that the display controller can scan out. */
struct pipe_resource *qn_resource_create_scanout(struct pipe_screen *screen,
                                                 const struct pipe_resource *template);
/* Readies an image for whoever it is presented to or shared with. */
void qn_resource_flush(struct pipe_context *pipe, struct pipe_resource *base);

static inline struct qn_placed_image qn_place_image(const struct qn_resource *image)
{
    return (struct qn_placed_image){&image->planes, image->base.format, qn_resource_bytes(image),
                                    qn_resource_address(image)};
}

static inline uint64_t qn_box_size_B(const struct qn_resource *image, const struct pipe_box *box)
{
    enum pipe_format format = image->base.format;
    return util_format_get_2d_size(format, util_format_get_stride(format, box->width),
                                   box->height) *
           (uint64_t)box->depth;
}
