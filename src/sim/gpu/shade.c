/* Removes hidden fragments, packs the rest into SIMD groups and runs their shaders. */
#include "sim/gpu/tile.h"
#include "sim/simd/simd.h"

#define QUAD_MASK ((1u << QN_QUAD_LANES) - 1)
#define FIRST_LANE_OF_QUADS (UINT32_MAX / QUAD_MASK)

#define EACH_BYTE (UINT64_MAX / UINT8_MAX)
#define EACH_NIBBLES_NUMBER 0x76543210

/* A block with this many quads is a group of its own: the shader is quicker on those. */
#define MIN_BLOCK_QUADS 7

#define TAKE_FIRST_HALF(to, from)                                                                  \
    (memcpy(to, from, sizeof(to)), memcpy(from, &(from)[QN_GROUP_QUADS], sizeof(to)))

/* Quads that wait to fill a group. There are fewer than 8 but for a moment. */
struct waiting {
    unsigned count;
    uint8_t quads[2 * QN_GROUP_QUADS];
    uint64_t covered[QN_MAX_SAMPLES], passed[QN_MAX_SAMPLES], back_facing; /* sets of lanes */
    const struct qn_coefficient *coefficients[2 * QN_GROUP_QUADS];
    const struct qn_sim_primitive *sources[2 * QN_GROUP_QUADS]; /* not kept for opaque fragments */
};

/* Packs the quads of one draw. */
struct packer {
    struct qn_tile *tile;
    unsigned group_count, coefficient_count;

    const struct qn_sim_primitive *primitive;
    const struct qn_coefficient *coefficients;
    uint32_t back_facing; /* all lanes or none */

    /* Whole blocks overtake the waiting quads, unless they overlap them. */
    struct waiting waiting;
    union qn_lanes waiting_lanes[QN_MAX_SAMPLES]; /* by block; none for opaque fragments */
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

/* Makes a group of the first eight waiting quads. */
static QN_ALWAYS_INLINE bool add_group(struct packer *packer, unsigned samples)
{
    struct qn_tile *tile = packer->tile;
    struct waiting *waiting = &packer->waiting;
    struct qn_fragment_group *group = &tile->groups[packer->group_count];

    group->quad_count = QN_MIN(waiting->count, QN_GROUP_QUADS);
    group->one_primitive = waiting->coefficients[0] == waiting->coefficients[QN_GROUP_QUADS - 1];
    group->consecutive = false;
    group->back_facing = (uint32_t)waiting->back_facing;
    waiting->back_facing >>= QN_LANES;
    waiting->count -= group->quad_count;
    memset(group->covered, 0, sizeof(group->covered));
    memset(group->writable, 0, sizeof(group->writable));
    for (unsigned s = 0; s < samples; s++) {
        group->covered[s] = (uint32_t)waiting->covered[s];
        group->writable[s] = (uint32_t)(samples > 1 ? waiting->passed : waiting->covered)[s];
        waiting->covered[s] >>= QN_LANES;
        waiting->passed[s] >>= QN_LANES;
    }

    TAKE_FIRST_HALF(group->quads, waiting->quads);
    TAKE_FIRST_HALF(group->coefficients, waiting->coefficients);
    if (tile->draw->shading != QN_SHADING_OPAQUE) {
        TAKE_FIRST_HALF(tile->sources[packer->group_count], waiting->sources);
        for (unsigned s = 0; s < samples; s++) {
            for (unsigned part = 0; part < QN_PARTS; part++)
                ((qn_vu *)&packer->waiting_lanes[s])[part] = qn_splat_uint(0);
        }
    }
    return commit_group(packer);
}

static bool close_group(struct packer *packer)
{
    struct waiting *waiting = &packer->waiting;
    const unsigned count = waiting->count;
    if (count == 0)
        return true;

    for (unsigned i = count; i < QN_GROUP_QUADS; i++) {
        waiting->quads[i] = waiting->quads[count - 1];
        waiting->coefficients[i] = waiting->coefficients[count - 1];
    }
    return add_group(packer, packer->tile->render->samples);
}

static bool drain(struct packer *packer)
{
    packer->coefficient_count = 0;
    return close_group(packer) && (packer->group_count == 0 || run_groups(packer));
}

static QN_ALWAYS_INLINE bool begin_primitive(struct packer *packer,
                                             const struct qn_sim_primitive *primitive)
{
    struct qn_tile *tile = packer->tile;
    const struct qn_sim_draw *draw = primitive->draw;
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

/* Moves the nibbles of `value` that `quads` has the first bit of to the low end. */
static QN_ALWAYS_INLINE uint64_t pack_nibbles(uint32_t value, uint32_t quads)
{
#ifdef __BMI2__
    return _pext_u32(value, quads * QUAD_MASK);
#else
    uint32_t packed = 0, to = 0;
    QN_FOR_EACH_LANE(from, quads)
    {
        packed |= (value >> from & QUAD_MASK) << to;
        to += QN_QUAD_LANES;
    }
    return packed;
#endif
}

/* The numbers of the quads in their block, one a byte. */
static QN_ALWAYS_INLINE uint64_t quad_numbers(uint32_t quads)
{
#ifdef __BMI2__
    return _pdep_u64(pack_nibbles(EACH_NIBBLES_NUMBER, quads), EACH_BYTE * QUAD_MASK);
#else
    uint64_t numbers = 0, to = 0;
    QN_FOR_EACH_LANE(from, quads)
    {
        numbers |= (uint64_t)(from / QN_QUAD_LANES) << to;
        to += 8;
    }
    return numbers;
#endif
}

/* `quads` has the first lane of each. Writing eight entries, however few count, needs no branch. */
static QN_ALWAYS_INLINE bool add_quads(struct packer *packer, const struct qn_fragments *fragments,
                                       uint32_t quads, const struct qn_fragment_samples *lanes,
                                       unsigned samples)
{
    struct waiting *waiting = &packer->waiting;
    const size_t at = waiting->count, lane = at * QN_QUAD_LANES;
    const uint64_t numbers = quad_numbers(quads) + EACH_BYTE * QN_GROUP_QUADS * fragments->block;
    const struct qn_coefficient *coefficients = packer->coefficients;
    const struct qn_sim_primitive *primitive = packer->primitive;

    memcpy(&waiting->quads[at], &numbers, sizeof(numbers));
    for (size_t i = 0; i < QN_GROUP_QUADS; i++)
        waiting->coefficients[at + i] = coefficients;
    if (!fragments->opaque) {
        for (size_t i = 0; i < QN_GROUP_QUADS; i++)
            waiting->sources[at + i] = primitive;
    }
    for (unsigned s = 0; s < samples; s++) {
        waiting->covered[s] |= pack_nibbles(lanes->covered[s], quads) << lane;
        if (samples > 1)
            waiting->passed[s] |= pack_nibbles(lanes->passed[s], quads) << lane;
    }
    waiting->back_facing |= pack_nibbles(packer->back_facing, quads) << lane;
    waiting->count += __builtin_popcount(quads);

    if (waiting->count >= QN_GROUP_QUADS && !add_group(packer, samples))
        return false;
    for (unsigned s = 0; s < samples && !fragments->opaque && waiting->count; s++)
        packer->waiting_lanes[s].u[fragments->block] |= lanes->covered[s];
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
    const uint32_t claimed = samples > 1 && packer->tile->draw->orders_pixels ? pixels : 0;
    uint32_t overlap = 0;
    for (unsigned s = 0; s < samples; s++) {
        lanes.covered[s] &= pixels;
        overlap |= packer->waiting_lanes[s].u[fragments->block] & (lanes.covered[s] | claimed);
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

static QN_ALWAYS_INLINE bool shade(struct qn_tile *tile, unsigned first, unsigned samples)
{
    struct packer packer;
    memset(&packer, 0, offsetof(struct packer, waiting.coefficients));
    memset(packer.waiting_lanes, 0, samples * sizeof(packer.waiting_lanes[0]));
    packer.tile = tile;
    tile->draw = NULL;

    for (unsigned i = first; i < tile->fragment_count; i++) {
        if (!add_fragments(&packer, i, samples))
            return false;
    }
    return drain(&packer);
}

bool QN_VECTORISED(qn_shade_fragments)(struct qn_tile *tile)
{
    const unsigned samples = tile->render->samples;
    uint32_t hidden[QN_TILE_BLOCKS] = {0};
    const unsigned first = tile->any_opaque ? remove_hidden(tile, hidden) : 0;

    if (!tile->background_done && !QN_VECTORISED(qn_draw_background)(tile, hidden))
        return false;
    tile->background_done = true;
    if (first < tile->fragment_count &&
        !(samples == 1 ? shade(tile, first, 1)
                       : shade(tile, first, samples == 2 ? 2 : QN_MAX_SAMPLES)))
        return false;

    tile->fragment_count = 0;
    tile->any_opaque = false;
    tile->punch_through = NULL;
    return true;
}
