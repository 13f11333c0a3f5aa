/* Removes hidden fragments, packs the rest into SIMD groups and runs their shaders. */
#include "sim/gpu/tile.h"

#define QUAD_MASK ((1u << QN_QUAD_LANES) - 1)
#define FIRST_LANE_OF_QUADS (UINT32_MAX / QUAD_MASK)

/* A block with this many quads is a group of its own: the shader is quicker on those. */
#define MIN_BLOCK_QUADS 7

#define PREFETCH_DISTANCE 8

/* Packs the quads of one draw. */
struct packer {
    struct qn_tile *tile;
    unsigned group_count, coefficient_count;

    const struct qn_primitive *primitive;
    const struct qn_coefficient *coefficients;
    uint32_t back_facing; /* all lanes or none */

    /* The group that is being filled. Whole blocks overtake it, unless they overlap it. */
    struct qn_fragment_group open;
    const struct qn_primitive *open_sources[QN_GROUP_QUADS];
    uint32_t open_lanes[QN_MAX_SAMPLES][QN_TILE_BLOCKS];
};

static bool run_groups(struct packer *packer)
{
    struct qn_tile *tile = packer->tile;
    const unsigned count = packer->group_count;
    packer->group_count = 0;
    tile->passed_samples = 0;
    if (!qn_shader_run_fragments(tile->worker->shader, tile->draw->fragment, &tile->place,
                                 tile->groups, count))
        return qn_report_locate(&tile->worker->report, "draw %u", tile->draw->number);
    qn_count_passed_samples(tile->draw, tile->passed_samples);
    return true;
}

static QN_ALWAYS_INLINE bool commit_group(struct packer *packer)
{
    return ++packer->group_count < QN_MAX_GROUPS || run_groups(packer);
}

static bool close_group(struct packer *packer)
{
    struct qn_tile *tile = packer->tile;
    struct qn_fragment_group *open = &packer->open;
    const unsigned count = open->quad_count;
    if (count == 0)
        return true;

    for (unsigned i = count; i < QN_GROUP_QUADS; i++) {
        open->coefficients[i] = open->coefficients[count - 1];
        open->quads[i] = open->quads[count - 1];
    }
    open->one_primitive = open->coefficients[0] == open->coefficients[QN_GROUP_QUADS - 1];
    tile->groups[packer->group_count] = *open;

    if (tile->draw->shading != QN_SHADING_OPAQUE) {
        memcpy(tile->sources[packer->group_count], packer->open_sources,
               sizeof(packer->open_sources));
        memset(packer->open_lanes, 0, tile->render->samples * sizeof(packer->open_lanes[0]));
    }
    memset(open->covered, 0, sizeof(open->covered));
    memset(open->writable, 0, sizeof(open->writable));
    open->back_facing = 0;
    open->quad_count = 0;
    return commit_group(packer);
}

static bool drain(struct packer *packer)
{
    packer->coefficient_count = 0;
    return close_group(packer) && (packer->group_count == 0 || run_groups(packer));
}

static QN_ALWAYS_INLINE bool begin_primitive(struct packer *packer,
                                             const struct qn_primitive *primitive)
{
    struct qn_tile *tile = packer->tile;
    const struct qn_draw *draw = primitive->draw;
    if (draw != tile->draw ||
        packer->coefficient_count + draw->register_count > QN_MAX_COEFFICIENTS) {
        if (!drain(packer))
            return false;
        tile->draw = draw;
    }

    struct qn_coefficient *coefficients = &tile->coefficients[packer->coefficient_count];
    if (draw->register_count)
        QN_VECTORISED(qn_interpolate)(tile, primitive, coefficients);
    packer->coefficient_count += draw->register_count;
    packer->coefficients = coefficients;
    packer->primitive = primitive;
    packer->back_facing = -(uint32_t)qn_is_back_facing(primitive);
    return true;
}

static QN_ALWAYS_INLINE bool add_block(struct packer *packer, unsigned block,
                                       const struct qn_fragment_samples *lanes, unsigned samples)
{
    struct qn_tile *tile = packer->tile;
    struct qn_fragment_group *group = &tile->groups[packer->group_count];
    qn_block_group(group, block, packer->coefficients);
    for (unsigned s = 0; s < samples; s++) {
        group->covered[s] = lanes->covered[s];
        group->writable[s] = lanes->passed[s];
    }
    group->back_facing = packer->back_facing;
    tile->sources[packer->group_count][0] = packer->primitive;
    return commit_group(packer);
}

/* `quads` has the first lane of each. */
static QN_ALWAYS_INLINE bool add_quads(struct packer *packer, const struct qn_fragments *fragments,
                                       uint32_t quads, const struct qn_fragment_samples *lanes,
                                       unsigned samples)
{
    struct qn_fragment_group *open = &packer->open;
    const uint32_t back_facing = packer->back_facing & QUAD_MASK;

    QN_FOR_EACH_LANE(from, quads)
    {
        const unsigned quad = open->quad_count++, to = quad * QN_QUAD_LANES;
        open->coefficients[quad] = packer->coefficients;
        open->quads[quad] = fragments->block * QN_GROUP_QUADS + from / QN_QUAD_LANES;
        open->back_facing |= back_facing << to;
        for (unsigned s = 0; s < samples; s++) {
            open->covered[s] |= (lanes->covered[s] >> from & QUAD_MASK) << to;
            open->writable[s] |= (lanes->passed[s] >> from & QUAD_MASK) << to;
        }
        if (!fragments->opaque) {
            packer->open_sources[quad] = packer->primitive;
            for (unsigned s = 0; s < samples; s++)
                packer->open_lanes[s][fragments->block] |= lanes->covered[s] & QUAD_MASK << from;
        }
        if (quad == QN_GROUP_QUADS - 1 && !close_group(packer))
            return false;
    }
    return true;
}

static QN_ALWAYS_INLINE bool add_fragments(struct packer *packer, unsigned index, unsigned samples)
{
    const struct qn_fragments *fragments = &packer->tile->fragments[index];
    const uint32_t pixels = fragments->pixels;
    if (fragments->primitive != packer->primitive && !begin_primitive(packer, fragments->primitive))
        return false;

    struct qn_fragment_samples lanes = {.covered = {pixels}, .passed = {pixels}};
    if (samples > 1)
        lanes = packer->tile->fragment_samples[index];
    uint32_t overlap = 0;
    for (unsigned s = 0; s < samples; s++) {
        lanes.covered[s] &= pixels;
        overlap |= packer->open_lanes[s][fragments->block] & lanes.covered[s];
    }
    if (overlap && !close_group(packer))
        return false;

    const uint32_t pairs = pixels | pixels >> 2;
    const uint32_t quads = (pairs | pairs >> 1) & FIRST_LANE_OF_QUADS;
    return __builtin_popcount(quads) >= MIN_BLOCK_QUADS
               ? add_block(packer, fragments->block, &lanes, samples)
               : add_quads(packer, fragments, quads, &lanes, samples);
}

/* Goes from the last fragment back, and returns where the ones that are left now start. There are
 * opaque fragments only with one sample. */
static unsigned remove_hidden(struct qn_tile *tile, uint32_t hidden[QN_TILE_BLOCKS])
{
    unsigned first = tile->fragment_count;
    for (unsigned i = first; i-- > 0;) {
        struct qn_fragments fragments = tile->fragments[i];
        const uint32_t pixels = fragments.pixels;
        fragments.pixels &= ~hidden[fragments.block];
        hidden[fragments.block] |= pixels & -(uint32_t)fragments.opaque;
        tile->fragments[first - 1] = fragments;
        first -= fragments.pixels != 0;
    }
    return first;
}

static QN_ALWAYS_INLINE void prefetch_vertices(const struct qn_primitive *primitive)
{
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++)
        __builtin_prefetch(qn_kept_vertex(primitive, i));
}

static QN_ALWAYS_INLINE bool shade(struct qn_tile *tile, unsigned first, unsigned samples)
{
    struct packer packer;
    memset(&packer, 0,
           offsetof(struct packer, open_lanes) + samples * sizeof(packer.open_lanes[0]));
    packer.tile = tile;
    tile->draw = NULL;

    for (unsigned i = first; i < tile->fragment_count; i++) {
        prefetch_vertices(
            tile->fragments[QN_MIN(i + PREFETCH_DISTANCE, tile->fragment_count - 1)].primitive);
        if (!add_fragments(&packer, i, samples))
            return false;
    }
    return drain(&packer);
}

bool QN_VECTORISED(qn_shade_fragments)(struct qn_tile *tile)
{
    const unsigned samples = tile->render->samples;
    uint32_t hidden[QN_TILE_BLOCKS] = {0};
    const unsigned first = samples == 1 ? remove_hidden(tile, hidden) : 0;

    if (!tile->background_done && !QN_VECTORISED(qn_draw_background)(tile, hidden))
        return false;
    tile->background_done = true;
    if (first < tile->fragment_count &&
        !(samples == 1 ? shade(tile, first, 1)
                       : shade(tile, first, samples == 2 ? 2 : QN_MAX_SAMPLES)))
        return false;

    tile->fragment_count = 0;
    tile->punch_through = NULL;
    return true;
}
