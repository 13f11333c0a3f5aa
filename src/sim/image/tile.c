/* Finds a micro-tile's place in an image whose pages may be scattered. */
#include "sim/image/tile.h"

#include <string.h>

#define MAX_ELEMENT_B (QN_MAX_ATTACHMENT_PLANES * sizeof(uint32_t))

/* The part of the micro-tile that the image has, as an image of one tile. */
static struct qn_surface covered_part(const struct qn_tile_window *window)
{
    const struct qn_surface *whole = window->surface;
    return (struct qn_surface){
        .width_px = QN_MIN(whole->width_px - window->x_px, QN_TILE_WIDTH_PX),
        .height_px = QN_MIN(whole->height_px - window->y_px, qn_tile_height_px(window->samples)),
        .element_B = whole->element_B,
        .tile_shift = __builtin_ctz(QN_TILE_WIDTH_PX),
    };
}

/* Sets the window's layer if one mapping holds all of that part, as it does in most large levels.
 */
static bool find_in_one_piece(const struct qn_region *image, uint64_t layer_B,
                              struct qn_tile_window *window)
{
    if (QN_LIKELY(image->host)) {
        window->layer = image->host + layer_B;
        return true;
    }
    const struct qn_surface part = covered_part(window);
    const uint64_t first_B = qn_surface_offset_B(window->surface, window->x_px, window->y_px);
    const uint64_t last_B = qn_surface_offset_B(window->surface, window->x_px + part.width_px - 1,
                                                window->y_px + part.height_px - 1);
    uint8_t *first = qn_translate(image->space, image->address + layer_B + first_B,
                                  last_B + part.element_B - first_B, QN_ACCESS_READ);
    window->layer = first ? first - first_B : NULL;
    return first;
}

/* Copies between the image and a window of the covered part alone. No element crosses a page. */
static void exchange(const struct qn_region *image, uint64_t layer_B,
                     const struct qn_tile_window *window, const struct qn_tile_window *copy,
                     enum qn_access access)
{
    const struct qn_surface *part = copy->surface;
    for (uint32_t y = 0; y < part->height_px; y++) {
        for (uint32_t x = 0; x < part->width_px; x++) {
            uint8_t *own = copy->layer + qn_surface_offset_B(part, x, y);
            uint8_t *element =
                qn_region_at(image, layer_B + qn_surface_offset_B(window->surface, window->x_px + x,
                                                                  window->y_px + y));
            memcpy(access == QN_ACCESS_READ ? own : element,
                   access == QN_ACCESS_READ ? element : own, part->element_B);
        }
    }
}

void qn_tile_store(const struct qn_tile_kernels *kernels, const struct qn_region *image,
                   uint64_t layer_B, struct qn_tile_window window, const void *planes,
                   unsigned value_B)
{
    if (find_in_one_piece(image, layer_B, &window)) {
        kernels->store(&window, planes, value_B);
        return;
    }
    _Alignas(64) uint8_t elements[QN_TILE_PLANE_PX * MAX_ELEMENT_B];
    const struct qn_surface part = covered_part(&window);
    const struct qn_tile_window copy = {elements, &part, .samples = window.samples};
    kernels->store(&copy, planes, value_B);
    exchange(image, layer_B, &window, &copy, QN_ACCESS_WRITE);
}

void qn_tile_load(const struct qn_tile_kernels *kernels, const struct qn_region *image,
                  uint64_t layer_B, struct qn_tile_window window, void *planes, unsigned value_B)
{
    if (find_in_one_piece(image, layer_B, &window)) {
        kernels->load(&window, planes, value_B);
        return;
    }
    _Alignas(64) uint8_t elements[QN_TILE_PLANE_PX * MAX_ELEMENT_B];
    const struct qn_surface part = covered_part(&window);
    const struct qn_tile_window copy = {elements, &part, .samples = window.samples};
    exchange(image, layer_B, &window, &copy, QN_ACCESS_READ);
    kernels->load(&copy, planes, value_B);
}
