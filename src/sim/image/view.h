/* An image as a texture or PBE descriptor presents it: checked, laid out and found in memory. */
#pragma once

#include "sim/image/surface.h"
#include "sim/image/texel.h"
#include "sim/region.h"
#include "sim/report.h"

#define QN_CUBE_FACES 6

struct qn_sim_image_view {
    struct qn_region memory;
    uint64_t size_B; /* of all that the view reaches */
    uint64_t layer_stride_B;
    struct qn_texel_format format;
    enum qn_hw_dimension dimension;
    bool tiled;
    uint32_t samples;
    uint32_t layers; /* array layers, cube faces, or the depth of level 0 */
    uint32_t first_level, last_level;
    struct qn_surface levels[QN_HW_MAX_IMAGE_LEVELS];
};

bool qn_view_from_texture(const struct qn_address_space *space, const struct qn_hw_texture *texture,
                          struct qn_sim_image_view *view, struct qn_report *report);
bool qn_view_from_pbe(const struct qn_address_space *space, const struct qn_hw_pbe *pbe,
                      struct qn_sim_image_view *view, struct qn_report *report);

/* Finds an image's memory, or reports that it is not there. */
bool qn_map_image(const struct qn_address_space *space, uint64_t address, uint64_t size_B,
                  enum qn_access access, struct qn_region *out, struct qn_report *report);

static inline uint8_t *qn_view_element(const struct qn_sim_image_view *view, unsigned level,
                                       uint32_t layer, uint32_t x_el, uint32_t y_el)
{
    return qn_region_at(&view->memory, layer * view->layer_stride_B +
                                           qn_surface_offset_B(&view->levels[level], x_el, y_el));
}

/* The slices of a 3D image at a level; the layers of any other. */
static inline uint32_t qn_view_depth(const struct qn_sim_image_view *view, unsigned level)
{
    return view->dimension == QN_HW_DIMENSION_3D ? qn_level_size(view->layers, level)
                                                 : view->layers;
}

static inline uint32_t qn_view_size_px(const struct qn_sim_image_view *view, unsigned level,
                                       unsigned axis)
{
    const struct qn_surface *surface = &view->levels[level];
    return axis == 0   ? surface->width_px
           : axis == 1 ? surface->height_px
                       : qn_view_depth(view, level);
}

static inline bool qn_dimension_is_cube(enum qn_hw_dimension dimension)
{
    return dimension == QN_HW_DIMENSION_CUBE || dimension == QN_HW_DIMENSION_CUBE_ARRAY;
}

static inline bool qn_dimension_is_multisampled(enum qn_hw_dimension dimension)
{
    return dimension == QN_HW_DIMENSION_2D_MS || dimension == QN_HW_DIMENSION_2D_MS_ARRAY;
}

static inline bool qn_dimension_has_layers(enum qn_hw_dimension dimension)
{
    return dimension != QN_HW_DIMENSION_2D && dimension != QN_HW_DIMENSION_2D_MS;
}
