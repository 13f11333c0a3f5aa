/* Copies texels in and out of images, joining and splitting depth and stencil on the way. */
#include "driver/runtime/texels.h"

#include "driver/runtime/copies.h"
#include "driver/runtime/formats.h"

#define DEPTH24_MAX BITFIELD_MASK(24)

/* One layer of depth and stencil, as the GPU keeps them but untiled. */
struct split_rows {
    float *depth;
    uint8_t *stencil;
};

static bool is_converted(enum pipe_format format)
{
    return qn_format_is_depth24(format) || format == PIPE_FORMAT_Z32_FLOAT_S8X24_UINT;
}

static struct qn_image_region layer_region(const struct qn_texels *texels, int index)
{
    const struct pipe_box *box = &texels->box;
    return (struct qn_image_region){texels->level, box->z + index, box->x,
                                    box->y,        box->width,     box->height};
}

static void *plane_memory(struct qn_placed_image image, const struct qn_plane *plane)
{
    return (uint8_t *)image.map + plane->offset_B;
}

static void write_plane(struct qn_placed_image image, const struct qn_plane *plane,
                        const struct qn_image_region *region, const void *rows, size_t stride_B,
                        struct qn_job *job)
{
    const struct qn_image_part part = {plane, image.address, *region};
    if (job)
        qn_job_upload_to_image(job, &part, rows, stride_B);
    else
        qn_image_write(&plane->layout, plane_memory(image, plane), region, rows, stride_B);
}

static bool allocate_split_rows(struct split_rows *split, const struct qn_image_region *region)
{
    size_t count = (size_t)region->width_px * region->height_px;
    split->depth = calloc(MAX2(count, 1), sizeof(*split->depth) + sizeof(*split->stencil));
    split->stencil = split->depth ? (uint8_t *)(split->depth + count) : NULL;
    return split->depth;
}

static void join_texel(enum pipe_format format, uint8_t *texel, float depth, uint32_t stencil)
{
    if (qn_format_is_depth24(format)) {
        uint32_t word = (uint32_t)lrint(SATURATE((double)depth) * DEPTH24_MAX) | stencil << 24;
        memcpy(texel, &word, sizeof(word));
    } else {
        const uint32_t words[2] = {fui(depth), stencil};
        memcpy(texel, words, sizeof(words));
    }
}

static void split_texel(enum pipe_format format, const uint8_t *texel, float *depth,
                        uint8_t *stencil)
{
    uint32_t word;
    memcpy(&word, texel, sizeof(word));
    bool depth24 = qn_format_is_depth24(format);
    *depth = depth24 ? (float)((double)(word & DEPTH24_MAX) / DEPTH24_MAX) : uif(word);
    *stencil = texel[depth24 ? 3 : 4];
}

static bool read_converted(struct qn_placed_image image, const struct qn_image_region *region,
                           uint8_t *rows, size_t stride_B)
{
    enum pipe_format format = image.format;
    size_t width = region->width_px, texel_B = util_format_get_blocksize(format);
    struct split_rows split;
    if (!allocate_split_rows(&split, region))
        return false;
    qn_image_read(&image.planes->main.layout, plane_memory(image, &image.planes->main), region,
                  split.depth, width * sizeof(float));
    if (qn_format_has_stencil(format)) {
        qn_image_read(&image.planes->stencil.layout, plane_memory(image, &image.planes->stencil),
                      region, split.stencil, width);
    }
    for (size_t y = 0, i = 0; y < region->height_px; y++) {
        for (size_t x = 0; x < width; x++, i++)
            join_texel(format, rows + y * stride_B + x * texel_B, split.depth[i], split.stencil[i]);
    }
    free(split.depth);
    return true;
}

static bool write_converted(struct qn_placed_image image, const struct qn_image_region *region,
                            const uint8_t *rows, size_t stride_B, struct qn_job *job)
{
    enum pipe_format format = image.format;
    size_t width = region->width_px, texel_B = util_format_get_blocksize(format);
    struct split_rows split;
    if (!allocate_split_rows(&split, region))
        return false;
    for (size_t y = 0, i = 0; y < region->height_px; y++) {
        for (size_t x = 0; x < width; x++, i++)
            split_texel(format, rows + y * stride_B + x * texel_B, split.depth + i,
                        split.stencil + i);
    }
    write_plane(image, &image.planes->main, region, split.depth, width * sizeof(float), job);
    if (qn_format_has_stencil(format)) {
        write_plane(image, &image.planes->stencil, region, split.stencil, width, job);
    }
    free(split.depth);
    return true;
}

bool qn_texels_read(struct qn_placed_image image, const struct qn_texels *texels, void *rows)
{
    for (int i = 0; i < texels->box.depth; i++) {
        const struct qn_image_region region = layer_region(texels, i);
        uint8_t *layer = (uint8_t *)rows + i * texels->layer_stride_B;
        if (!is_converted(image.format)) {
            qn_image_read(&image.planes->main.layout, plane_memory(image, &image.planes->main),
                          &region, layer, texels->stride_B);
        } else if (!read_converted(image, &region, layer, texels->stride_B)) {
            return false;
        }
    }
    return true;
}

bool qn_texels_write(struct qn_placed_image image, const struct qn_texels *texels, const void *rows,
                     struct qn_job *job)
{
    for (int i = 0; i < texels->box.depth; i++) {
        const struct qn_image_region region = layer_region(texels, i);
        const uint8_t *layer = (const uint8_t *)rows + i * texels->layer_stride_B;
        if (!is_converted(image.format)) {
            write_plane(image, &image.planes->main, &region, layer, texels->stride_B, job);
        } else if (!write_converted(image, &region, layer, texels->stride_B, job)) {
            return false;
        }
    }
    return true;
}
