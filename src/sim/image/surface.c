/* Lays out the levels of linear and tiled images. */
#include "sim/image/surface.h"

#include "hw/images.h"
#include "sim/alter.h"

static unsigned log2_rounded_up(uint32_t value)
{
    return value > 1 ? 32 - __builtin_clz(value - 1) : 0;
}

static uint32_t power_of_two_from(uint32_t value)
{
    return 1u << log2_rounded_up(value);
}

static void set_tiles(struct qn_surface *surface, uint32_t edge_el, uint32_t pitch_el)
{
    surface->tile_shift = log2_rounded_up(edge_el);
    const uint32_t edge = 1u << surface->tile_shift;
    surface->tile_row_B = (uint32_t)qn_align(pitch_el, edge) * edge * surface->element_B;
}

struct qn_surface qn_linear_surface(const struct qn_surface_shape *shape, uint32_t stride_B)
{
    return (struct qn_surface){
        .size_B = (uint64_t)(shape->height_px - 1) * stride_B +
                  qn_align((uint64_t)shape->width_px * shape->element_B, QN_HW_LINEAR_ALIGN_B),
        .width_px = shape->width_px,
        .height_px = shape->height_px,
        .element_B = shape->element_B,
        .tile_row_B = stride_B,
    };
}

/* What all levels derive from. */
struct chain {
    const struct qn_surface_shape *shape;
    const struct qn_hw_page_tile_info *page;
    uint32_t width_el, height_el;
    bool blocks;
    unsigned first_small;
};

static bool is_small(const struct chain *chain, unsigned level)
{
    const uint32_t across = chain->shape->block_width_px, down = chain->shape->block_height_px;
    return QN_DIV_ROUND_UP(qn_level_size(chain->width_el * across, level), across) <
               chain->page->width_el ||
           QN_DIV_ROUND_UP(qn_level_size(chain->height_el * down, level), down) <
               chain->page->height_el;
}

/* Its size comes from level 0's count of pages, so it can be more than its texels need. */
static void lay_out_large(const struct chain *chain, unsigned level, uint32_t pitch_el,
                          struct qn_surface *surface)
{
    const uint32_t columns = QN_DIV_ROUND_UP(chain->width_el, chain->page->width_el);
    const uint32_t rows = QN_DIV_ROUND_UP(chain->height_el, chain->page->height_el);
    const uint32_t extra_column = columns % (1u << level) != 0;
    const uint32_t extra_row = rows % (1u << level) != 0;
    const uint64_t pages = ((uint64_t)columns * rows >> 2 * level) +
                           (uint64_t)extra_column * (rows >> level) +
                           (uint64_t)extra_row * (columns >> level) + (extra_column & extra_row);

    surface->size_B = pages * QN_HW_PAGE_TILE_B;
    pitch_el += chain->blocks && !qn_altered(QN_ALTER_MIP_PITCH) ? extra_column : 0;
    set_tiles(surface, chain->page->height_el, qn_align(pitch_el, chain->page->width_el));
}

static void lay_out_small(const struct chain *chain, unsigned level, uint32_t pitch_el,
                          struct qn_surface *surface)
{
    const unsigned padded_at = chain->blocks ? 0 : chain->first_small;
    const uint32_t width_el = qn_level_size(
        power_of_two_from(qn_level_size(chain->width_el, padded_at)), level - padded_at);
    const uint32_t height_el = qn_level_size(
        power_of_two_from(qn_level_size(chain->height_el, padded_at)), level - padded_at);

    surface->size_B =
        qn_align((uint64_t)width_el * height_el * surface->element_B, QN_HW_LEVEL_ALIGN_B);
    set_tiles(surface,
              chain->blocks ? QN_MIN(width_el, height_el)
                            : qn_level_size(QN_MIN(chain->width_el, chain->height_el), level),
              pitch_el);
}

void qn_tiled_surfaces(const struct qn_surface_shape *shape, unsigned count,
                       struct qn_surface *levels)
{
    struct chain chain = {
        .shape = shape,
        .page = qn_hw_page_tile_info((enum qn_hw_page_tile)shape->element_B),
        .width_el = QN_DIV_ROUND_UP(shape->width_px, shape->block_width_px),
        .height_el = QN_DIV_ROUND_UP(shape->height_px, shape->block_height_px),
        .blocks = shape->block_width_px > 1,
    };
    while (!is_small(&chain, chain.first_small))
        chain.first_small++;

    for (unsigned level = 0; level < count; level++) {
        struct qn_surface *surface = &levels[level];
        *surface = (struct qn_surface){
            .offset_B = level ? qn_surface_end_B(&levels[level - 1]) : 0,
            .width_px = qn_level_size(shape->width_px, level),
            .height_px = qn_level_size(shape->height_px, level),
            .element_B = shape->element_B,
        };
        const uint32_t pitch_el = QN_DIV_ROUND_UP(surface->width_px, shape->block_width_px);
        if (level < chain.first_small)
            lay_out_large(&chain, level, pitch_el, surface);
        else
            lay_out_small(&chain, level, pitch_el, surface);
    }
}

uint64_t qn_surface_reach_B(const struct qn_surface_shape *shape, const struct qn_surface *surface)
{
    const uint32_t last_x = (surface->width_px - 1) / shape->block_width_px;
    const uint32_t last_y = (surface->height_px - 1) / shape->block_height_px;
    return QN_MAX(qn_surface_end_B(surface),
                  qn_surface_offset_B(surface, last_x, last_y) + surface->element_B);
}
