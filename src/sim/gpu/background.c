/* Starts a tile's colour: poison, which shows what no program writes, and the background program.
 */
#include "sim/gpu/tile.h"
#include "sim/simd/simd.h"

static QN_ALWAYS_INLINE void fill_blocks(struct qn_tile_plane *plane, uint32_t blocks,
                                         const union qn_lanes *pattern)
{
    qn_vu parts[QN_PARTS];
    QN_FOR_EACH_PART(part)
        parts[part] = pattern ? ((const qn_vu *)pattern)[part] : qn_splat_uint(QN_TILE_POISON);
    QN_FOR_EACH_LANE(block, blocks)
    {
        QN_FOR_EACH_PART(part)
            ((qn_vu *)plane)[block * QN_PARTS + part] = parts[part];
    }
}

static bool run_program(struct qn_tile *tile, uint32_t blocks)
{
    unsigned count = 0;
    QN_FOR_EACH_LANE(block, blocks & qn_blocks_in(tile->pixels))
    {
        const uint32_t lanes = qn_lanes_in(tile->pixels, block);
        struct qn_fragment_group *group = &tile->groups[count++];
        qn_block_group(group, block, tile->coefficients);
        for (unsigned s = 0; s < tile->render->samples; s++)
            group->covered[s] = group->writable[s] = lanes;
    }
    return count == 0 ||
           qn_shader_run_fragments(tile->worker->shader, tile->background, &tile->place,
                                   tile->groups, count) ||
           qn_report_locate(&tile->worker->report, "background program");
}

bool QN_VECTORISED(qn_draw_background)(struct qn_tile *tile, const uint32_t hidden[QN_TILE_BLOCKS])
{
    const struct qn_sim_render *render = tile->render;
    const union qn_lanes *pattern = tile->background == render->bg ? render->clear_pattern : NULL;
    const uint32_t all =
        qn_first_lanes(QN_TILE_WIDTH_PX * qn_tile_height_px(render->samples) / QN_LANES);

    uint32_t covered = 0;
    for (unsigned block = 0; block < QN_TILE_BLOCKS; block++)
        covered |= (uint32_t)(hidden[block] == QN_ALL_LANES) << block;

    /* An opaque fragment drops all that lay beneath it, also the words that it does not write. */
    for (unsigned word = 0, plane = 0; word < render->sample_words; word++) {
        for (unsigned s = 0; s < render->samples; s++, plane++) {
            fill_blocks(&tile->colour[plane], all & ~covered, pattern ? &pattern[plane] : NULL);
            if (!(render->opaque_words >> word & 1))
                fill_blocks(&tile->colour[plane], covered, NULL);
        }
    }
    return pattern || !tile->background || run_program(tile, all & ~covered);
}
