/* Lets the CPU read and write resources, without waiting for the GPU where that can be avoided. */
#include "driver/gallium/context.h"
#include "driver/gallium/resource.h"
#include "driver/gallium/texels.h"
#include "util/u_inlines.h"
#include "util/u_transfer.h"
#include "util/u_transfer_helper.h"

/* Past these, waiting for the GPU is cheaper than leaving it the old memory. */
#define MAX_COPIED_B (UINT64_C(16) << 20)
#define MAX_MOVED_B (UINT64_C(128) << 20)

#define DISCARDS (PIPE_MAP_DISCARD_RANGE | PIPE_MAP_DISCARD_WHOLE_RESOURCE)

struct qn_transfer {
    struct pipe_transfer base;
    void *staging; /* the texels in rows, if the image does not hold them so */
};

static bool move_from_under_gpu(struct qn_context *context, struct qn_resource *resource,
                                bool keep_contents)
{
    if (keep_contents &&
        (resource->size_B > MAX_COPIED_B || qn_bo_is_busy(context, resource->bo, QN_WRITERS)))
        return false;
    if (context->moved_B > MAX_MOVED_B)
        return false;

    qn_batches_flush(context, qn_bo_batches(context, resource->bo, QN_WRITERS), NULL);
    context->moved_B += resource->bo->size_B;
    return qn_resource_move(resource, keep_contents);
}

bool qn_resource_prepare_for_cpu(struct qn_context *context, struct qn_resource *resource,
                                 unsigned usage)
{
    if (usage & PIPE_MAP_UNSYNCHRONIZED)
        return true;

    bool writes = usage & PIPE_MAP_WRITE;
    bool discards = usage & PIPE_MAP_DISCARD_WHOLE_RESOURCE;
    enum qn_accessors conflicts = writes ? QN_USERS : QN_WRITERS;
    if (qn_bo_is_busy(context, resource->bo, conflicts) &&
        !(writes && move_from_under_gpu(context, resource, !discards))) {
        if (usage & PIPE_MAP_DONTBLOCK)
            return false;
        qn_bo_wait(context, resource->bo, conflicts,
                   writes ? "the CPU writes what it uses" : "the CPU reads what it writes");
        context->moved_B = 0;
    }
    if (discards && !resource->pins)
        util_range_set_empty(&resource->defined_range);
    return true;
}

static struct qn_transfer *create_transfer(struct pipe_resource *resource, unsigned level,
                                           unsigned usage, const struct pipe_box *box)
{
    struct qn_transfer *transfer = calloc(1, sizeof(*transfer));
    if (!transfer)
        return NULL;
    pipe_resource_reference(&transfer->base.resource, resource);
    transfer->base.level = level;
    transfer->base.usage = usage;
    transfer->base.box = *box;
    return transfer;
}

static void destroy_transfer(UNUSED struct pipe_context *pipe, struct pipe_transfer *transfer)
{
    pipe_resource_reference(&transfer->resource, NULL);
    free(((struct qn_transfer *)transfer)->staging);
    free(transfer);
}

static void *prepare_buffer(struct qn_context *context, struct qn_resource *buffer, unsigned usage,
                            unsigned start_B, unsigned size_B)
{
    /* No job can depend on bytes that were never written. */
    if (!util_ranges_intersect(&buffer->defined_range, start_B, start_B + size_B))
        usage |= PIPE_MAP_UNSYNCHRONIZED;
    if ((usage & PIPE_MAP_DISCARD_RANGE) && size_B == buffer->base.width0)
        usage |= PIPE_MAP_DISCARD_WHOLE_RESOURCE;
    if (!qn_resource_prepare_for_cpu(context, buffer, usage))
        return NULL;
    if (usage & PIPE_MAP_WRITE)
        util_range_add(&buffer->base, &buffer->defined_range, start_B, start_B + size_B);
    return (uint8_t *)buffer->bo->map + start_B;
}

static void *map_buffer(struct pipe_context *pipe, struct pipe_resource *buffer, unsigned level,
                        unsigned usage, const struct pipe_box *box, struct pipe_transfer **result)
{
    void *bytes = prepare_buffer(qn_context(pipe), qn_resource(buffer), usage, box->x, box->width);
    *result = bytes ? (struct pipe_transfer *)create_transfer(buffer, level, usage, box) : NULL;
    if (*result && (usage & PIPE_MAP_PERSISTENT))
        qn_resource(buffer)->pins++;
    return *result ? bytes : NULL;
}

static void unmap_buffer(struct pipe_context *pipe, struct pipe_transfer *transfer)
{
    if (transfer->usage & PIPE_MAP_PERSISTENT)
        qn_resource(transfer->resource)->pins--;
    destroy_transfer(pipe, transfer);
}

static void write_buffer(struct pipe_context *pipe, struct pipe_resource *buffer, unsigned usage,
                         unsigned start_B, unsigned size_B, const void *data)
{
    usage |= PIPE_MAP_WRITE | PIPE_MAP_DISCARD_RANGE;
    void *bytes = prepare_buffer(qn_context(pipe), qn_resource(buffer), usage, start_B, size_B);
    if (bytes)
        memcpy(bytes, data, size_B);
}

static bool prepare_image(struct qn_context *context, struct qn_resource *image, unsigned level,
                          unsigned usage, const struct pipe_box *box)
{
    if ((usage & PIPE_MAP_DISCARD_RANGE) && image->base.last_level == 0 &&
        util_texrange_covers_whole_level(&image->base, 0, box->x, box->y, box->z, box->width,
                                         box->height, box->depth))
        usage |= PIPE_MAP_DISCARD_WHOLE_RESOURCE;
    if (!qn_resource_prepare_for_cpu(context, image, usage))
        return false;
    if (usage & PIPE_MAP_WRITE)
        image->defined_levels |= BITFIELD_BIT(level);
    return true;
}

static void *map_linear(const struct qn_resource *image, struct pipe_transfer *transfer)
{
    const struct qn_layout *layout = &image->planes.main.layout;
    transfer->stride = layout->shape.stride_B;
    transfer->layer_stride = layout->layer_stride_B;
    return (uint8_t *)image->bo->map + image->planes.main.offset_B +
           qn_layout_element_offset_B(layout, 0, transfer->box.x, transfer->box.y);
}

static struct qn_texels staged_texels(const struct qn_transfer *transfer)
{
    const struct pipe_transfer *base = &transfer->base;
    return (struct qn_texels){base->level, base->box, base->stride, base->layer_stride};
}

static void *map_staged(const struct qn_resource *image, struct qn_transfer *transfer)
{
    struct pipe_transfer *base = &transfer->base;
    enum pipe_format format = image->base.format;
    base->stride = util_format_get_stride(format, base->box.width);
    base->layer_stride = util_format_get_2d_size(format, base->stride, base->box.height);
    transfer->staging = malloc(MAX2(base->layer_stride * base->box.depth, 1));

    const struct qn_texels texels = staged_texels(transfer);
    bool keeps = (base->usage & PIPE_MAP_READ) || !(base->usage & DISCARDS);
    if (transfer->staging && keeps && !qn_texels_read(image, &texels, transfer->staging))
        return NULL;
    return transfer->staging;
}

static void *map_image(struct pipe_context *pipe, struct pipe_resource *base, unsigned level,
                       unsigned usage, const struct pipe_box *box, struct pipe_transfer **result)
{
    struct qn_resource *image = qn_resource(base);
    bool linear = image->planes.main.layout.shape.linear;
    *result = NULL;
    if ((!linear && (usage & PIPE_MAP_DIRECTLY)) ||
        !prepare_image(qn_context(pipe), image, level, usage, box))
        return NULL;
    struct qn_transfer *transfer = create_transfer(base, level, usage, box);
    if (!transfer)
        return NULL;

    void *texels = linear ? map_linear(image, &transfer->base) : map_staged(image, transfer);
    if (texels)
        *result = &transfer->base;
    else
        destroy_transfer(pipe, &transfer->base);
    return texels;
}

static void unmap_image(struct pipe_context *pipe, struct pipe_transfer *base)
{
    struct qn_transfer *transfer = (struct qn_transfer *)base;
    if (transfer->staging && (base->usage & PIPE_MAP_WRITE)) {
        const struct qn_texels texels = staged_texels(transfer);
        qn_texels_write(qn_resource(base->resource), &texels, transfer->staging);
    }
    destroy_transfer(pipe, base);
}

static void write_image(struct pipe_context *pipe, struct pipe_resource *base, unsigned level,
                        unsigned usage, const struct pipe_box *box, const void *data,
                        unsigned stride_B, uintptr_t layer_stride_B)
{
    const struct qn_texels texels = {level, *box, stride_B, layer_stride_B};
    usage |= PIPE_MAP_WRITE | PIPE_MAP_DISCARD_RANGE;
    if (base->nr_samples > 1)
        u_default_texture_subdata(pipe, base, level, usage, box, data, stride_B, layer_stride_B);
    else if (prepare_image(qn_context(pipe), qn_resource(base), level, usage, box))
        qn_texels_write(qn_resource(base), &texels, data);
}

/* Mesa's helper maps a multisampled image by way of a resolved copy. */
bool qn_screen_init_transfers(struct pipe_screen *screen)
{
    static const struct u_transfer_vtbl functions = {
        .transfer_map = map_image,
        .transfer_unmap = unmap_image,
        .transfer_flush_region = u_default_transfer_flush_region,
    };
    screen->transfer_helper = u_transfer_helper_create(&functions, U_TRANSFER_HELPER_MSAA_MAP);
    return screen->transfer_helper;
}

void qn_context_init_transfers(struct pipe_context *pipe)
{
    pipe->buffer_map = map_buffer;
    pipe->buffer_unmap = unmap_buffer;
    pipe->buffer_subdata = write_buffer;
    pipe->clear_buffer = u_default_clear_buffer;
    pipe->texture_map = u_transfer_helper_transfer_map;
    pipe->texture_unmap = u_transfer_helper_transfer_unmap;
    pipe->transfer_flush_region = u_transfer_helper_transfer_flush_region;
    pipe->texture_subdata = write_image;
}
