/* Copies and fills. Memory is unified, so the CPU does whatever it would not have to wait for. */
#include "driver/gallium/copy.h"

#include "driver/gallium/updates.h"
#include "driver/runtime/copies.h"
#include "util/u_surface.h"
#include "util/u_transfer.h"

/* `source` may be NULL. Returns NULL if memory ran out. */
static struct qn_batch *begin_copy(struct qn_context *context, struct qn_bo *destination,
                                   struct qn_bo *source)
{
    struct qn_batch *batch = qn_batch_for_compute(context);
    if (batch && source)
        qn_batch_read(batch, source);
    if (batch)
        qn_batch_write(batch, destination);
    return batch;
}

/* Whatever part was recorded does no harm, since the CPU writes the same bytes again. */
static bool end_copy(struct qn_batch *batch, uint64_t size_B)
{
    bool recorded = !batch->job->out_of_memory;
    batch->job->out_of_memory = false;
    batch->dispatched_threads += size_B / sizeof(uint32_t);
    return recorded;
}

bool qn_gpu_write_buffer(struct qn_context *context, struct qn_resource *buffer, unsigned start_B,
                         unsigned size_B, const void *data)
{
    struct qn_batch *batch = begin_copy(context, buffer->bo, NULL);
    if (!batch)
        return false;
    qn_job_copy(batch->job, qn_resource_address(buffer) + start_B,
                qn_job_upload(batch->job, data, size_B), size_B);
    return end_copy(batch, size_B);
}

bool qn_gpu_write_texels(struct qn_context *context, struct qn_resource *image,
                         const struct qn_texels *texels, const void *rows)
{
    struct qn_batch *batch = begin_copy(context, image->bo, NULL);
    if (!batch)
        return false;
    bool converted = qn_texels_write(qn_place_image(image), texels, rows, batch->job);
    return end_copy(batch, qn_box_size_B(image, &texels->box)) && converted;
}

bool qn_gpu_move(struct qn_context *context, struct qn_resource *resource)
{
    struct qn_bo *bo = qn_resource_allocate_again(resource);
    struct qn_batch *batch = bo ? begin_copy(context, bo, resource->bo) : NULL;
    const struct qn_extent kept = qn_resource_contents(resource);
    if (batch) {
        qn_job_copy(batch->job, bo->address + kept.start_B,
                    qn_resource_address(resource) + kept.start_B, kept.size_B);
    }
    if (!batch || !end_copy(batch, kept.size_B)) {
        qn_bo_unref(bo);
        return false;
    }
    /* Other contexts will use the new memory without waiting for a flush of this one. */
    qn_batches_flush(context, batch->bit, NULL);
    qn_resource_replace_memory(resource, bo);
    return true;
}

static bool is_busy(struct qn_context *context, struct qn_resource *resource,
                    enum qn_accessors which)
{
    return qn_debug(QN_DEBUG_GPU_COPY) || qn_bo_is_busy(context, resource->bo, which);
}

/* ---- Buffers ---- */

static bool range_is_busy(struct qn_context *context, struct qn_resource *buffer, unsigned start_B,
                          unsigned size_B)
{
    return util_ranges_intersect(&buffer->defined_range, start_B, start_B + size_B) &&
           is_busy(context, buffer, QN_USERS);
}

/* Readies a range for the GPU's write, and gives its address. The batch is NULL on failure. */
static uint64_t begin_buffer_write(struct qn_context *context, struct qn_resource *buffer,
                                   unsigned start_B, unsigned size_B, struct qn_resource *source,
                                   struct qn_batch **batch)
{
    qn_resource_spare_passes(context, buffer, size_B);
    util_range_add(&buffer->base, &buffer->defined_range, start_B, start_B + size_B);
    *batch = begin_copy(context, buffer->bo, source ? source->bo : NULL);
    return qn_resource_address(buffer) + start_B;
}

static bool copy_buffer_on_gpu(struct qn_context *context, struct qn_resource *destination,
                               unsigned start_B, struct qn_resource *source,
                               const struct pipe_box *box)
{
    if (!is_busy(context, source, QN_WRITERS) &&
        !range_is_busy(context, destination, start_B, box->width))
        return false;
    struct qn_batch *batch;
    uint64_t to = begin_buffer_write(context, destination, start_B, box->width, source, &batch);
    if (batch)
        qn_job_copy(batch->job, to, qn_resource_address(source) + box->x, box->width);
    return batch && end_copy(batch, box->width);
}

static void clear_buffer(struct pipe_context *pipe, struct pipe_resource *base, unsigned start_B,
                         unsigned size_B, const void *pattern, int pattern_B)
{
    struct qn_context *context = qn_context(pipe);
    struct qn_batch *batch = NULL;
    uint64_t to = 0;
    if (range_is_busy(context, qn_resource(base), start_B, size_B))
        to = begin_buffer_write(context, qn_resource(base), start_B, size_B, NULL, &batch);
    if (batch)
        qn_job_fill(batch->job, to, size_B, pattern, pattern_B);
    if (!batch || !end_copy(batch, size_B))
        u_default_clear_buffer(pipe, base, start_B, size_B, pattern, pattern_B);
}

/* ---- Images ---- */

/* A format in which a draw copies an image's texels unchanged, or none. */
static enum pipe_format copy_format(enum pipe_format format)
{
    if (util_format_is_depth_or_stencil(format))
        return format;
    switch (util_format_is_compressed(format) ? 0 : util_format_get_blocksize(format)) {
    case 1:
        return PIPE_FORMAT_R8_UINT;
    case 2:
        return PIPE_FORMAT_R16_UINT;
    case 4:
        return PIPE_FORMAT_R32_UINT;
    case 8:
        return PIPE_FORMAT_R32G32_UINT;
    case 16:
        return PIPE_FORMAT_R32G32B32A32_UINT;
    default:
        return PIPE_FORMAT_NONE;
    }
}

static struct qn_image_region first_layer(unsigned level, const struct pipe_box *box)
{
    return (struct qn_image_region){level, box->z, box->x, box->y, box->width, box->height};
}

/* Nothing can be drawn to a compressed image, so a kernel copies its blocks. */
static bool copy_blocks(struct qn_context *context, const struct pipe_blit_info *copy)
{
    struct qn_resource *to = qn_resource(copy->dst.resource);
    struct qn_resource *from = qn_resource(copy->src.resource);
    struct qn_batch *batch = begin_copy(context, to->bo, from->bo);
    if (!batch)
        return false;

    const struct qn_image_part source = {&from->planes.main, qn_resource_address(from),
                                         first_layer(copy->src.level, &copy->src.box)};
    const struct qn_image_part destination = {&to->planes.main, qn_resource_address(to),
                                              first_layer(copy->dst.level, &copy->dst.box)};
    qn_job_copy_images(batch->job, &destination, &source, copy->src.box.depth);
    to->defined_levels |= BITFIELD_BIT(copy->dst.level);
    return end_copy(batch, qn_box_size_B(from, &copy->src.box));
}

/* Mesa's own copy would go through two whole copies in plain rows. */
static bool copy_idle_image(struct qn_context *context, const struct pipe_blit_info *copy)
{
    struct qn_resource *to = qn_resource(copy->dst.resource);
    struct qn_resource *from = qn_resource(copy->src.resource);
    const struct qn_plane *source = &from->planes.main, *destination = &to->planes.main;
    if (from->base.nr_samples > 1 || is_busy(context, from, QN_WRITERS) ||
        is_busy(context, to, QN_USERS) || qn_format_has_stencil(from->base.format) ||
        source->layout.element_B != destination->layout.element_B ||
        (qn_format_has_depth(from->base.format) && from->base.format != to->base.format))
        return false;

    struct qn_image_region to_region = first_layer(copy->dst.level, &copy->dst.box);
    struct qn_image_region region = first_layer(copy->src.level, &copy->src.box);
    to->defined_levels |= BITFIELD_BIT(copy->dst.level);
    for (int i = 0; i < copy->src.box.depth; i++, to_region.layer++, region.layer++) {
        if (!qn_image_copy(&destination->layout, qn_resource_bytes(to) + destination->offset_B,
                           to_region, &source->layout, qn_resource_bytes(from) + source->offset_B,
                           region))
            return false;
    }
    return true;
}

static bool copy_image_on_gpu(struct qn_context *context, struct pipe_blit_info *copy)
{
    struct pipe_resource *destination = copy->dst.resource, *source = copy->src.resource;
    if (source->nr_samples <= 1 && !is_busy(context, qn_resource(source), QN_WRITERS) &&
        !is_busy(context, qn_resource(destination), QN_WRITERS))
        return false;
    if (util_format_is_compressed(source->format) || util_format_is_compressed(destination->format))
        return copy_blocks(context, copy);

    enum pipe_format format = copy_format(source->format);
    if (!format || format != copy_format(destination->format))
        return false;
    copy->src.format = copy->dst.format = format;
    copy->mask = util_format_get_mask(format);
    context->base.blit(&context->base, copy);
    return true;
}

static void resource_copy_region(struct pipe_context *pipe, struct pipe_resource *destination,
                                 unsigned level, unsigned x, unsigned y, unsigned z,
                                 struct pipe_resource *source, unsigned source_level,
                                 const struct pipe_box *box)
{
    struct qn_context *context = qn_context(pipe);
    struct pipe_blit_info copy = {
        .dst = {.resource = destination, .level = level},
        .src = {.resource = source, .level = source_level, .box = *box},
        .filter = PIPE_TEX_FILTER_NEAREST,
    };
    u_box_3d((int)x, (int)y, (int)z, box->width, box->height, box->depth, &copy.dst.box);
    bool is_done =
        source->target == PIPE_BUFFER
            ? copy_buffer_on_gpu(context, qn_resource(destination), x, qn_resource(source), box)
            : copy_idle_image(context, &copy) || copy_image_on_gpu(context, &copy);
    if (!is_done)
        util_resource_copy_region(pipe, destination, level, x, y, z, source, source_level, box);
}

void qn_context_init_copies(struct pipe_context *pipe)
{
    pipe->resource_copy_region = resource_copy_region;
    pipe->clear_buffer = clear_buffer;
}
