/* Maps resources for the CPU, and writes to them. updates.c decides how, if they are busy. */
#include "base/loss.h"
#include "driver/gallium/copy.h"
#include "driver/gallium/updates.h"
#include "util/u_inlines.h"
#include "util/u_transfer.h"
#include "util/u_transfer_helper.h"

#define MAP_ALIGN_B 64
#define DISCARDS (PIPE_MAP_DISCARD_RANGE | PIPE_MAP_DISCARD_WHOLE_RESOURCE)

struct qn_transfer {
    struct pipe_transfer base;
    enum qn_cpu_access access; /* to an image */
    bool was_flushed;
    void *staging; /* what the application sees, if that is not the resource's own memory */
};

static bool keeps_contents(unsigned usage)
{
    return (usage & PIPE_MAP_READ) || !(usage & DISCARDS);
}

/* OpenGL promises that a mapping's address, less its offset, is aligned. */
static uint8_t *staged_bytes(const struct qn_transfer *transfer)
{
    return (uint8_t *)transfer->staging +
           ((uintptr_t)transfer->base.box.x - (uintptr_t)transfer->staging) % MAP_ALIGN_B;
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

/* ---- Buffers ---- */

static enum qn_cpu_access prepare_buffer(struct qn_context *context, struct qn_resource *buffer,
                                         unsigned usage, unsigned start_B, unsigned size_B)
{
    /* No job can depend on bytes that were never written. */
    if (!util_ranges_intersect(&buffer->defined_range, start_B, start_B + size_B))
        usage |= PIPE_MAP_UNSYNCHRONIZED;
    if ((usage & PIPE_MAP_DISCARD_RANGE) && size_B == buffer->base.width0)
        usage |= PIPE_MAP_DISCARD_WHOLE_RESOURCE;
    enum qn_cpu_access access = qn_resource_access(context, buffer, usage, size_B);
    if (access != QN_CPU_BLOCKED && (usage & PIPE_MAP_WRITE))
        util_range_add(&buffer->base, &buffer->defined_range, start_B, start_B + size_B);
    return access;
}

static void store_bytes(struct qn_context *context, struct qn_resource *buffer,
                        enum qn_cpu_access access, unsigned start_B, unsigned size_B,
                        const void *data)
{
    if (access == QN_CPU_STAGED) {
        qn_resource_spare_passes(context, buffer, size_B);
        if (qn_gpu_write_buffer(context, buffer, start_B, size_B, data))
            return;
        qn_bo_wait(context, buffer->bo, QN_USERS, "memory is short");
    }
    memcpy(qn_resource_bytes(buffer) + start_B, data, size_B);
}

static void *map_buffer(struct pipe_context *pipe, struct pipe_resource *base, unsigned level,
                        unsigned usage, const struct pipe_box *box, struct pipe_transfer **result)
{
    struct qn_resource *buffer = qn_resource(base);
    enum qn_cpu_access access = prepare_buffer(qn_context(pipe), buffer, usage, box->x, box->width);
    struct qn_transfer *transfer =
        access == QN_CPU_BLOCKED ? NULL : create_transfer(base, level, usage, box);
    *result = (struct pipe_transfer *)transfer;
    if (!transfer)
        return NULL;
    if (usage & PIPE_MAP_PERSISTENT)
        buffer->pins++;

    uint8_t *bytes = qn_resource_bytes(buffer) + box->x;
    if (access == QN_CPU_DIRECT)
        return bytes;
    transfer->staging = malloc(MAX2(box->width, 1) + MAP_ALIGN_B);
    if (!transfer->staging) {
        qn_bo_wait(qn_context(pipe), buffer->bo, QN_USERS, "memory is short");
        return bytes;
    }
    if (keeps_contents(usage))
        memcpy(staged_bytes(transfer), bytes, box->width);
    return staged_bytes(transfer);
}

/* `box` counts from the start of the mapping. */
static void flush_mapped(struct pipe_context *pipe, struct pipe_transfer *base,
                         const struct pipe_box *box)
{
    const struct qn_transfer *transfer = (struct qn_transfer *)base;
    if (base->resource->target != PIPE_BUFFER) {
        u_transfer_helper_transfer_flush_region(pipe, base, box);
    } else if (transfer->staging && box->width) {
        store_bytes(qn_context(pipe), qn_resource(base->resource), QN_CPU_STAGED,
                    base->box.x + box->x, box->width, staged_bytes(transfer) + box->x);
    }
}

static void unmap_buffer(struct pipe_context *pipe, struct pipe_transfer *transfer)
{
    if (!(transfer->usage & PIPE_MAP_FLUSH_EXPLICIT))
        flush_mapped(pipe, transfer, &(struct pipe_box){.width = transfer->box.width});
    if (transfer->usage & PIPE_MAP_PERSISTENT)
        qn_resource(transfer->resource)->pins--;
    destroy_transfer(pipe, transfer);
}

static void write_buffer(struct pipe_context *pipe, struct pipe_resource *base, unsigned usage,
                         unsigned start_B, unsigned size_B, const void *data)
{
    struct qn_context *context = qn_context(pipe);
    usage |= PIPE_MAP_WRITE | PIPE_MAP_DISCARD_RANGE;
    enum qn_cpu_access access = prepare_buffer(context, qn_resource(base), usage, start_B, size_B);
    if (access != QN_CPU_BLOCKED)
        store_bytes(context, qn_resource(base), access, start_B, size_B, data);
}

/* ---- Images ---- */

static enum qn_cpu_access prepare_image(struct qn_context *context, struct qn_resource *image,
                                        unsigned level, unsigned usage, const struct pipe_box *box)
{
    if ((usage & PIPE_MAP_DISCARD_RANGE) && image->base.last_level == 0 &&
        util_texrange_covers_whole_level(&image->base, 0, box->x, box->y, box->z, box->width,
                                         box->height, box->depth))
        usage |= PIPE_MAP_DISCARD_WHOLE_RESOURCE;
    enum qn_cpu_access access =
        qn_resource_access(context, image, usage, qn_box_size_B(image, box));
    if (access != QN_CPU_BLOCKED && (usage & PIPE_MAP_WRITE))
        image->defined_levels |= BITFIELD_BIT(level);
    return access;
}

static void store_texels(struct qn_context *context, struct qn_resource *image,
                         enum qn_cpu_access access, const struct qn_texels *texels,
                         const void *rows)
{
    if (access == QN_CPU_STAGED) {
        qn_resource_spare_passes(context, image, qn_box_size_B(image, &texels->box));
        if (qn_gpu_write_texels(context, image, texels, rows))
            return;
        qn_bo_wait(context, image->bo, QN_USERS, "memory is short");
    }
    if (!qn_texels_write(qn_place_image(image), texels, rows, NULL))
        qn_report_loss(QN_LOSS_WORK_DROPPED, "cannot convert depth texels, so they are dropped");
}

static void *map_linear(const struct qn_resource *image, struct pipe_transfer *transfer)
{
    const struct qn_layout *layout = &image->planes.main.layout;
    transfer->stride = layout->shape.stride_B;
    transfer->layer_stride = layout->layer_stride_B;
    return qn_resource_bytes(image) + image->planes.main.offset_B +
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
    if (transfer->staging && keeps_contents(base->usage) &&
        !qn_texels_read(qn_place_image(image), &texels, transfer->staging))
        return NULL;
    return transfer->staging;
}

static void *map_image(struct pipe_context *pipe, struct pipe_resource *base, unsigned level,
                       unsigned usage, const struct pipe_box *box, struct pipe_transfer **result)
{
    struct qn_resource *image = qn_resource(base);
    bool linear = image->planes.main.layout.shape.linear;
    *result = NULL;
    if (!linear && (usage & PIPE_MAP_DIRECTLY))
        return NULL;
    enum qn_cpu_access access = prepare_image(qn_context(pipe), image, level, usage, box);
    struct qn_transfer *transfer =
        access == QN_CPU_BLOCKED ? NULL : create_transfer(base, level, usage, box);
    if (!transfer)
        return NULL;

    transfer->access = access;
    void *texels = linear && access == QN_CPU_DIRECT ? map_linear(image, &transfer->base)
                                                     : map_staged(image, transfer);
    if (texels)
        *result = &transfer->base;
    else
        destroy_transfer(pipe, &transfer->base);
    return texels;
}

/* Mesa's helper flushes the copy of a multisampled image, and reads it before unmapping it. */
static void flush_image(struct pipe_context *pipe, struct pipe_transfer *base,
                        UNUSED const struct pipe_box *box)
{
    struct qn_transfer *transfer = (struct qn_transfer *)base;
    if (transfer->staging && (base->usage & PIPE_MAP_WRITE)) {
        const struct qn_texels texels = staged_texels(transfer);
        store_texels(qn_context(pipe), qn_resource(base->resource), transfer->access, &texels,
                     transfer->staging);
    }
    transfer->was_flushed = true;
}

static void unmap_image(struct pipe_context *pipe, struct pipe_transfer *base)
{
    if (!((struct qn_transfer *)base)->was_flushed)
        flush_image(pipe, base, NULL);
    destroy_transfer(pipe, base);
}

static void write_image(struct pipe_context *pipe, struct pipe_resource *base, unsigned level,
                        unsigned usage, const struct pipe_box *box, const void *data,
                        unsigned stride_B, uintptr_t layer_stride_B)
{
    const struct qn_texels texels = {level, *box, stride_B, layer_stride_B};
    usage |= PIPE_MAP_WRITE | PIPE_MAP_DISCARD_RANGE;
    if (base->nr_samples > 1) {
        u_default_texture_subdata(pipe, base, level, usage, box, data, stride_B, layer_stride_B);
        return;
    }
    enum qn_cpu_access access =
        prepare_image(qn_context(pipe), qn_resource(base), level, usage, box);
    if (access != QN_CPU_BLOCKED)
        store_texels(qn_context(pipe), qn_resource(base), access, &texels, data);
}

/* Mesa's helper maps a multisampled image by way of a resolved copy. */
bool qn_screen_init_transfers(struct pipe_screen *screen)
{
    static const struct u_transfer_vtbl functions = {
        .transfer_map = map_image,
        .transfer_unmap = unmap_image,
        .transfer_flush_region = flush_image,
    };
    screen->transfer_helper = u_transfer_helper_create(&functions, U_TRANSFER_HELPER_MSAA_MAP);
    return screen->transfer_helper;
}

void qn_context_init_transfers(struct pipe_context *pipe)
{
    pipe->buffer_map = map_buffer;
    pipe->buffer_unmap = unmap_buffer;
    pipe->buffer_subdata = write_buffer;
    pipe->texture_map = u_transfer_helper_transfer_map;
    pipe->texture_unmap = u_transfer_helper_transfer_unmap;
    pipe->transfer_flush_region = flush_mapped;
    pipe->texture_subdata = write_image;
}
