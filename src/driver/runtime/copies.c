/* Describes copies and fills to the kernels that do them. */
#include "driver/runtime/copies.h"

#include "driver/kernels/kernels.h"
#include "driver/runtime/dispatch.h"

#define WORD_B 4u
#define BLOCK_B 16u
/* Keeps a kernel's offsets within 31 bits. It is a multiple of every pattern's size. */
#define LARGEST_PIECE_B (UINT64_C(3) << 28)

static struct qn_byte_range byte_range(uint64_t address, uint64_t size_B)
{
    uint32_t start_B = address % WORD_B;
    return (struct qn_byte_range){address - start_B, start_B,
                                  start_B + (uint32_t)MIN2(size_B, LARGEST_PIECE_B)};
}

void qn_job_copy(struct qn_job *job, uint64_t to, uint64_t from, uint64_t size_B)
{
    while (size_B) {
        bool has_blocks = (to | from) % WORD_B == 0 && size_B >= BLOCK_B;
        uint64_t piece_B = MIN2(has_blocks ? size_B - size_B % BLOCK_B : size_B, LARGEST_PIECE_B);
        const struct qn_copy_arguments copy = {byte_range(to, piece_B), byte_range(from, piece_B)};
        qn_job_run_kernel(job, has_blocks ? &qn_kernel_copy_blocks : &qn_kernel_copy_bytes, &copy,
                          sizeof(copy),
                          qn_grid_1d(DIV_ROUND_UP(copy.to.end_B, has_blocks ? BLOCK_B : WORD_B)));
        to += piece_B;
        from += piece_B;
        size_B -= piece_B;
    }
}

void qn_job_fill(struct qn_job *job, uint64_t to, uint64_t size_B, const void *pattern,
                 unsigned pattern_B)
{
    assert(pattern_B && pattern_B <= QN_MAX_FILL_PATTERN_B);
    assert(pattern_B % WORD_B == 0 || WORD_B % pattern_B == 0);
    struct qn_fill_arguments fill = {.pattern_words = DIV_ROUND_UP(pattern_B, WORD_B)};
    const unsigned period_B = fill.pattern_words * WORD_B;
    for (unsigned i = 0; i < period_B; i++)
        ((uint8_t *)fill.pattern)[(to % WORD_B + i) % period_B] =
            ((const uint8_t *)pattern)[i % pattern_B];

    for (uint64_t done_B = 0; done_B < size_B; done_B += LARGEST_PIECE_B) {
        fill.to = byte_range(to + done_B, size_B - done_B);
        qn_job_run_kernel(job, &qn_kernel_fill, &fill, sizeof(fill),
                          qn_grid_1d(DIV_ROUND_UP(fill.to.end_B, WORD_B)));
    }
}

static struct qn_grid_corner rows_corner(struct qn_rows rows, uint32_t element_B)
{
    assert(rows.address % MIN2(element_B, WORD_B) == 0 && rows.stride_B % element_B == 0);
    return (struct qn_grid_corner){.address = rows.address,
                                   .layer_stride_B = rows.layer_stride_B,
                                   .tiles_per_row = (uint32_t)(rows.stride_B / element_B)};
}

static struct qn_grid_corner image_corner(const struct qn_image_part *part)
{
    const struct qn_layout *layout = &part->plane->layout;
    const struct qn_image_region *region = &part->region;
    const struct qn_level_layout *level = &layout->levels[region->level];
    const struct qn_rows rows = {part->address + part->plane->offset_B +
                                     qn_layout_offset_B(layout, region->level, region->layer),
                                 layout->shape.stride_B, layout->layer_stride_B};
    struct qn_grid_corner corner = rows_corner(rows, layout->element_B);
    corner.x_el = region->x_px / layout->block_width_px;
    corner.y_el = region->y_px / layout->block_height_px;
    if (!layout->shape.linear) {
        corner.tiles_per_row = level->tiles_per_row;
        corner.log2_tile_width_el = level->log2_tile_width_el;
        corner.log2_tile_height_el = level->log2_tile_height_el;
    }
    return corner;
}

/* One thread for each element. */
static struct qn_grid element_grid(const struct qn_image_part *part, uint32_t layers)
{
    const struct qn_layout *layout = &part->plane->layout;
    return (struct qn_grid){
        .threads = {DIV_ROUND_UP(part->region.width_px, layout->block_width_px),
                    DIV_ROUND_UP(part->region.height_px, layout->block_height_px), layers}};
}

static bool suits_cells(const struct qn_grid_corner *corner, uint32_t element_B)
{
    if (corner->log2_tile_width_el == 0)
        return (corner->address | corner->layer_stride_B |
                (uint64_t)corner->tiles_per_row * element_B | (uint64_t)corner->x_el * element_B) %
                   WORD_B ==
               0;
    return 1u << corner->log2_tile_width_el >= QN_CELL_WIDTH_EL &&
           1u << corner->log2_tile_height_el >= QN_CELL_HEIGHT_EL &&
           corner->x_el % QN_CELL_WIDTH_EL == 0 && corner->y_el % QN_CELL_HEIGHT_EL == 0;
}

static void copy_part(struct qn_job *job, const struct qn_own_kernel *kernel,
                      struct qn_image_copy_arguments copy, uint32_t x_el, uint32_t y_el,
                      struct qn_grid grid)
{
    copy.to.x_el += x_el;
    copy.to.y_el += y_el;
    copy.from.x_el += x_el;
    copy.from.y_el += y_el;
    if (grid.threads[0] && grid.threads[1])
        qn_job_run_kernel(job, kernel, &copy, sizeof(copy), grid);
}

/* `image` is either side, and gives the size. Whole cells go first, then the two edges. */
static void copy_elements(struct qn_job *job, struct qn_grid_corner to, struct qn_grid_corner from,
                          const struct qn_image_part *image, uint32_t layers)
{
    const uint32_t element_B = image->plane->layout.element_B;
    const struct qn_image_copy_arguments copy = {to, from, .element_B = element_B};
    const struct qn_grid all = element_grid(image, layers);
    const bool has_cells = util_is_power_of_two_nonzero(element_B) && suits_cells(&to, element_B) &&
                           suits_cells(&from, element_B);
    const uint32_t columns = has_cells ? all.threads[0] / QN_CELL_WIDTH_EL : 0;
    const uint32_t rows = columns ? all.threads[1] / QN_CELL_HEIGHT_EL : 0;
    const uint32_t width_el = columns * QN_CELL_WIDTH_EL, height_el = rows * QN_CELL_HEIGHT_EL;

    copy_part(job, &qn_kernel_copy_cells, copy, 0, 0,
              (struct qn_grid){.threads = {columns, rows, layers}});
    copy_part(job, &qn_kernel_copy_image, copy, width_el, 0,
              (struct qn_grid){.threads = {all.threads[0] - width_el, height_el, layers}});
    copy_part(job, &qn_kernel_copy_image, copy, 0, height_el,
              (struct qn_grid){.threads = {all.threads[0], all.threads[1] - height_el, layers}});
}

void qn_job_copy_to_image(struct qn_job *job, const struct qn_image_part *to, struct qn_rows from,
                          uint32_t layers)
{
    copy_elements(job, image_corner(to), rows_corner(from, to->plane->layout.element_B), to,
                  layers);
}

void qn_job_copy_from_image(struct qn_job *job, struct qn_rows to, const struct qn_image_part *from,
                            uint32_t layers)
{
    copy_elements(job, rows_corner(to, from->plane->layout.element_B), image_corner(from), from,
                  layers);
}

void qn_job_copy_images(struct qn_job *job, const struct qn_image_part *to,
                        const struct qn_image_part *from, uint32_t layers)
{
    copy_elements(job, image_corner(to), image_corner(from), from, layers);
}

/* Equal texels are the same in any order. Layers of one level lie end to end, but for padding. */
void qn_job_fill_level(struct qn_job *job, const struct qn_image_part *to, uint32_t layers,
                       const void *texel, unsigned texel_B)
{
    const struct qn_layout *layout = &to->plane->layout;
    const uint32_t together = layout->shape.levels == 1 ? layers : 1;
    const uint64_t size_B =
        (together - 1) * layout->layer_stride_B + qn_layout_level_size_B(layout, to->region.level);
    for (uint32_t i = 0; i < layers; i += together)
        qn_job_fill(job, image_corner(to).address + i * layout->layer_stride_B, size_B, texel,
                    texel_B);
}

void qn_job_upload_to_image(struct qn_job *job, const struct qn_image_part *to, const void *rows,
                            size_t stride_B)
{
    const struct qn_grid elements = element_grid(to, 1);
    const size_t row_B = (size_t)elements.threads[0] * to->plane->layout.element_B;
    struct qn_span staged = qn_job_allocate(job, row_B * elements.threads[1]);
    if (!staged.cpu)
        return;
    for (size_t y = 0; y < elements.threads[1]; y++)
        memcpy((uint8_t *)staged.cpu + y * row_B, (const uint8_t *)rows + y * stride_B, row_B);
    qn_job_copy_to_image(job, to, (struct qn_rows){staged.gpu, row_B, 0}, 1);
}
