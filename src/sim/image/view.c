/* Checks the fields that texture and PBE descriptors share, and builds a view from them. */
#include "sim/image/view.h"

#include <inttypes.h>

/* The fields that both descriptors have, but for the format's and those that the view keeps. */
struct storage {
    enum qn_hw_layout layout;
    uint64_t address, metadata;
    uint32_t width_px, height_px, stride_B;
    bool four_samples, mipmapped, compressed, page_aligned_layers, extended;
};

#define STORAGE_OF(descriptor)                                                                     \
    {                                                                                              \
        .layout = (descriptor)->layout,                                                            \
        .address = (descriptor)->address,                                                          \
        .metadata = (descriptor)->metadata,                                                        \
        .width_px = (descriptor)->width_px,                                                        \
        .height_px = (descriptor)->height_px,                                                      \
        .stride_B = (descriptor)->stride_B,                                                        \
        .four_samples = (descriptor)->four_samples,                                                \
        .mipmapped = (descriptor)->mipmapped,                                                      \
        .compressed = (descriptor)->compressed,                                                    \
        .page_aligned_layers = (descriptor)->page_aligned_layers,                                  \
        .extended = (descriptor)->extended,                                                        \
    }

bool qn_map_image(const struct qn_address_space *space, uint64_t address, uint64_t size_B,
                  enum qn_access access, struct qn_region *out, struct qn_report *report)
{
    return qn_region_map(space, &(struct qn_mapping){0}, address, size_B, access, out) ||
           qn_report_fail(report, "image-memory",
                          "the image's %" PRIu64 " bytes at 0x%" PRIx64 " are not all mapped%s",
                          size_B, address, access == QN_ACCESS_WRITE ? " for writing" : "");
}

static const char *linear_problem(const struct storage *storage,
                                  const struct qn_sim_image_view *view)
{
    if (view->dimension != QN_HW_DIMENSION_2D && view->dimension != QN_HW_DIMENSION_2D_ARRAY)
        return "a linear image must be 2D, with one sample";
    if (storage->mipmapped || storage->page_aligned_layers)
        return "a linear image has neither levels nor page-aligned layers";
    if (view->format.decode_block)
        return "a block format cannot be linear";
    if (storage->stride_B < storage->width_px * view->format.info->element_B)
        return "the stride is shorter than a row";
    return NULL;
}

static const char *layout_problem(const struct storage *storage,
                                  const struct qn_sim_image_view *view)
{
    if (storage->layout == QN_HW_LAYOUT_TWIDDLED)
        return "the twiddled layout is known only in the null texture";
    if (storage->layout == QN_HW_LAYOUT_LINEAR)
        return linear_problem(storage, view);
    return storage->address % QN_HW_LEVEL_ALIGN_B ? "a tiled image must be aligned to 128 bytes"
                                                  : NULL;
}

static const char *extent_problem(const struct storage *storage,
                                  const struct qn_sim_image_view *view)
{
    const bool multisampled = qn_dimension_is_multisampled(view->dimension);

    if (view->dimension == QN_HW_DIMENSION_1D || view->dimension == QN_HW_DIMENSION_1D_ARRAY)
        return "the layout of 1D images is not known; use 2D with a height of 1";
    if (!qn_dimension_has_layers(view->dimension) && view->layers != 1)
        return "an image that is not an array has a count of layers";
    if (qn_dimension_is_cube(view->dimension) && storage->width_px != storage->height_px)
        return "a cube's faces must be square";
    if (view->dimension == QN_HW_DIMENSION_3D &&
        QN_MAX(QN_MAX(storage->width_px, storage->height_px), view->layers) >
            QN_HW_MAX_IMAGE_LAYERS)
        return "a 3D image is larger than 2048 on an axis";
    if (storage->four_samples && !multisampled)
        return "an image that is not multisampled has a count of samples";
    if (multisampled && (storage->mipmapped || view->format.decode_block))
        return "a multisampled image has neither levels nor a block format";
    return NULL;
}

static unsigned chain_length(const struct storage *storage, const struct qn_sim_image_view *view)
{
    const uint32_t depth = view->dimension == QN_HW_DIMENSION_3D ? view->layers : 1;
    const uint32_t largest = QN_MAX(QN_MAX(storage->width_px, storage->height_px), depth);
    return storage->mipmapped ? 32 - __builtin_clz(largest) : 1;
}

static const char *level_problem(const struct storage *storage,
                                 const struct qn_sim_image_view *view)
{
    /* A lone layer may be a slice of a 3D image, whose depth can make the chain longer. */
    const unsigned levels = view->layers == 1 && storage->mipmapped ? QN_HW_MAX_IMAGE_LEVELS
                                                                    : chain_length(storage, view);
    if (storage->extended != storage->mipmapped)
        return "the extended bit must be set exactly when the image is mipmapped";
    if (view->first_level > view->last_level)
        return "the first level is after the last";
    return view->last_level >= levels ? "a level lies beyond the image's chain" : NULL;
}

static bool check(const char *problem, const char *rule, struct qn_report *report)
{
    return !problem || qn_report_fail(report, rule, "%s", problem);
}

static void lay_out(const struct storage *storage, struct qn_sim_image_view *view)
{
    const struct qn_hw_channels_info *info = view->format.info;
    const struct qn_surface_shape shape = {storage->width_px, storage->height_px,
                                           info->block_width_px, info->block_height_px,
                                           info->element_B * view->samples};
    const unsigned chain = chain_length(storage, view);

    view->tiled = storage->layout == QN_HW_LAYOUT_TILED;
    if (!view->tiled)
        view->levels[0] = qn_linear_surface(&shape, storage->stride_B);
    else
        qn_tiled_surfaces(&shape, QN_MAX(chain, view->last_level + 1), view->levels);

    view->layer_stride_B = qn_align(qn_surface_end_B(&view->levels[chain - 1]),
                                    storage->page_aligned_layers ? QN_HW_PAGE_TILE_B : 1);
    uint64_t reach_B = 0;
    for (unsigned level = view->first_level; level <= view->last_level; level++)
        reach_B = QN_MAX(reach_B, qn_surface_reach_B(&shape, &view->levels[level]));
    view->size_B = (view->layers - 1) * view->layer_stride_B + reach_B;
}

/* The view comes with its format, dimension, layers and levels set. */
static bool complete_view(const struct qn_address_space *space, const struct storage *storage,
                          enum qn_access access, struct qn_sim_image_view *view,
                          struct qn_report *report)
{
    if (storage->compressed || storage->metadata)
        return qn_report_fail(report, "image-compressed",
                              "the codec of lossless compression is not known");
    if (!check(extent_problem(storage, view), "image-extent", report) ||
        !check(layout_problem(storage, view), "image-layout", report) ||
        !check(level_problem(storage, view), "image-levels", report))
        return false;

    view->samples = !qn_dimension_is_multisampled(view->dimension) ? 1
                    : storage->four_samples                        ? 4
                                                                   : 2;
    lay_out(storage, view);
    return qn_map_image(space, storage->address, view->size_B, access, &view->memory, report);
}

static bool check_format(const char *problem, const struct qn_texel_format *format,
                         struct qn_report *report)
{
    return !problem || qn_report_fail(report, "image-format", "%s %s: %s",
                                      qn_hw_channels_name(format->channels),
                                      qn_hw_number_name(format->number), problem);
}

bool qn_view_from_texture(const struct qn_address_space *space, const struct qn_hw_texture *texture,
                          struct qn_sim_image_view *view, struct qn_report *report)
{
    const struct storage storage = STORAGE_OF(texture);
    const uint32_t count = texture->layout == QN_HW_LAYOUT_LINEAR ? 1 : texture->layers;

    view->dimension = texture->dimension;
    view->layers = count * (qn_dimension_is_cube(texture->dimension) ? QN_CUBE_FACES : 1);
    view->first_level = texture->first_level;
    view->last_level = texture->last_level;
    if (texture->sparse_mode)
        return check("the page tables of sparse mode are not understood", "image-layout", report);
    if (texture->dimension == QN_HW_DIMENSION_CUBE && count != 1)
        return check("a single cube has a count of cubes", "image-extent", report);
    return check_format(qn_texel_format_init(&view->format, texture->channels, texture->number,
                                             texture->srgb, texture->srgb_two_channels),
                        &view->format, report) &&
           complete_view(space, &storage, QN_ACCESS_READ, view, report);
}

bool qn_view_from_pbe(const struct qn_address_space *space, const struct qn_hw_pbe *pbe,
                      struct qn_sim_image_view *view, struct qn_report *report)
{
    const struct storage storage = STORAGE_OF(pbe);
    const char *problem =
        qn_texel_format_init(&view->format, pbe->channels, pbe->number, pbe->srgb, false);

    view->dimension = pbe->dimension;
    view->layers = pbe->layout == QN_HW_LAYOUT_LINEAR ? 1 : pbe->layers;
    view->first_level = view->last_level = pbe->level;
    if (view->format.decode_block)
        problem = "a block format cannot be written";
    if (pbe->level >= pbe->levels || (pbe->levels > 1 && !pbe->mipmapped))
        return check("the level and the count of levels do not fit the image", "image-levels",
                     report);
    if (view->layers > 1 && !pbe->page_aligned_layers)
        return check("the layers of a written image must be page-aligned", "image-layout", report);
    return check_format(problem, &view->format, report) &&
           complete_view(space, &storage, QN_ACCESS_WRITE, view, report);
}
