/* The stencil test, and the tests that a punch-through shader runs itself. */
#include "sim/gpu/depth_stencil.h"

#define QUAD_MASK ((1u << QN_QUAD_LANES) - 1)
#define REFERENCE_SHIFT 16

static QN_ALWAYS_INLINE qn_vu stencil_result(enum qn_hw_stencil_op op, qn_vu value, qn_vu reference)
{
    switch (op) {
    case QN_HW_STENCIL_OP_ZERO:
        return qn_splat_uint(0);
    case QN_HW_STENCIL_OP_REPLACE:
        return reference;
    case QN_HW_STENCIL_OP_INCREMENT_SATURATE:
        return value - (qn_vu)(value != UINT8_MAX);
    case QN_HW_STENCIL_OP_DECREMENT_SATURATE:
        return value + (qn_vu)(value != 0);
    case QN_HW_STENCIL_OP_INVERT:
        return ~value;
    case QN_HW_STENCIL_OP_INCREMENT_WRAP:
        return value + 1;
    case QN_HW_STENCIL_OP_DECREMENT_WRAP:
        return value - 1;
    default:
        return value;
    }
}

static void update_stencil(enum qn_hw_stencil_op op, uint32_t write_mask, qn_vu *stored,
                           const struct qn_pixel_block *references, uint32_t lanes)
{
    if (op == QN_HW_STENCIL_OP_KEEP || !lanes)
        return;
    struct qn_pixel_block results;
    for (unsigned part = 0; part < QN_PARTS; part++)
        results.parts[part] =
            (stencil_result(op, stored[part], references->parts[part]) & write_mask) |
            (stored[part] & ~write_mask);
    qn_store_lanes(stored, &results, lanes);
}

uint32_t QN_VECTORISED(qn_test_stencil)(const struct qn_face *face, union qn_lanes *stencil,
                                        const struct qn_pixel_block *references, uint32_t lanes,
                                        uint32_t depth_passed)
{
    const struct qn_hw_stencil *state = &face->stencil_state;
    qn_vu *stored = (qn_vu *)stencil;
    struct qn_pixel_block own, masked_own, masked_stored;
    QN_FOR_EACH_PART(part) {
        own.parts[part] =
            references ? references->parts[part] : qn_splat_uint(face->stencil_reference);
        masked_own.parts[part] = own.parts[part] & state->read_mask;
        masked_stored.parts[part] = stored[part] & state->read_mask;
    }

    const uint32_t passed = lanes & qn_compare(face->stencil, &masked_own, masked_stored.parts);
    update_stencil(state->stencil_fail, state->write_mask, stored, &own, lanes & ~passed);
    update_stencil(state->depth_fail, state->write_mask, stored, &own, passed & ~depth_passed);
    update_stencil(state->depth_pass, state->write_mask, stored, &own, passed & depth_passed);
    return passed & depth_passed;
}

/* The tile holds a stencil value in a word, so that both tests use the same lanes. */
void QN_VECTORISED(qn_load_stencil)(struct qn_tile *tile)
{
    uint8_t bytes[QN_MAX_SAMPLES * QN_TILE_PLANE_PX] __attribute__((aligned(64)));
    uint32_t *words = (uint32_t *)tile->stencil;
    qn_zls_load(&tile->render->stencil.buffer, qn_tile_zls_place(tile), bytes);
    for (size_t i = 0, count = tile->render->samples * (size_t)QN_TILE_PLANE_PX; i < count; i++)
        words[i] = bytes[i];
}

void QN_VECTORISED(qn_store_stencil)(struct qn_tile *tile)
{
    uint8_t bytes[QN_MAX_SAMPLES * QN_TILE_PLANE_PX] __attribute__((aligned(64)));
    const uint32_t *words = (const uint32_t *)tile->stencil;
    for (size_t i = 0, count = tile->render->samples * (size_t)QN_TILE_PLANE_PX; i < count; i++)
        bytes[i] = words[i];
    qn_zls_store(&tile->render->stencil.buffer, qn_tile_zls_place(tile), bytes);
}

/* ---- Tests from a shader ---- */

/* Neighbouring quads of a group that come from one primitive in one block. */
struct stretch {
    const struct qn_fragment_group *group;
    unsigned first, end;
};

static unsigned block_lane(const struct stretch *stretch, unsigned quad)
{
    return stretch->group->quads[quad] % QN_GROUP_QUADS * QN_QUAD_LANES;
}

static uint32_t to_block_lanes(const struct stretch *stretch, uint32_t lanes)
{
    if (stretch->group->consecutive)
        return lanes;
    uint32_t moved = 0;
    for (unsigned i = stretch->first; i < stretch->end; i++)
        moved |= (lanes >> i * QN_QUAD_LANES & QUAD_MASK) << block_lane(stretch, i);
    return moved;
}

static uint32_t to_group_lanes(const struct stretch *stretch, uint32_t lanes)
{
    if (stretch->group->consecutive)
        return lanes;
    uint32_t moved = 0;
    for (unsigned i = stretch->first; i < stretch->end; i++)
        moved |= (lanes >> block_lane(stretch, i) & QUAD_MASK) << i * QN_QUAD_LANES;
    return moved;
}

static QN_ALWAYS_INLINE struct qn_pixel_block to_block_values(const struct stretch *stretch,
                                                              const union qn_lanes *values)
{
    struct qn_pixel_block moved;
    QN_FOR_EACH_PART(part)
        moved.parts[part] = ((const qn_vu *)values)[part];
    if (stretch->group->consecutive)
        return moved;
    for (unsigned i = stretch->first; i < stretch->end; i++)
        memcpy((uint32_t *)&moved + block_lane(stretch, i), &values->u[(size_t)i * QN_QUAD_LANES],
               QN_QUAD_LANES * sizeof(uint32_t));
    return moved;
}

/* The scissor's depth range does not bound a shader's depth. */
static QN_ALWAYS_INLINE struct qn_pixel_block shader_depth(const struct qn_tile *tile,
                                                           const struct stretch *stretch,
                                                           const union qn_lanes *values)
{
    const struct qn_depth_range range = {qn_splat_float(0), qn_splat_float(1),
                                         tile->render->depth_is_unorm16};
    struct qn_pixel_block depth = to_block_values(stretch, values);
    QN_FOR_EACH_PART(part)
        depth.parts[part] = qn_depth_bits(&range, (qn_vf)depth.parts[part]);
    return depth;
}

static QN_ALWAYS_INLINE struct qn_pixel_block shader_references(const struct stretch *stretch,
                                                                const union qn_lanes *values)
{
    struct qn_pixel_block references = to_block_values(stretch, values);
    QN_FOR_EACH_PART(part)
        references.parts[part] = references.parts[part] >> REFERENCE_SHIFT & UINT8_MAX;
    return references;
}

static void test_stretch(struct qn_tile *tile, const struct stretch *stretch,
                         const struct qn_sim_primitive *primitive,
                         const struct qn_sample_test *test, uint32_t writable[QN_MAX_SAMPLES])
{
    const struct qn_sim_draw *draw = tile->draw;
    const struct qn_depth_range range = qn_depth_range(tile, qn_primitive_viewport(primitive));
    const unsigned block = stretch->group->quads[stretch->first] / QN_GROUP_QUADS;
    struct qn_pixel_block references;
    if (test->stencil)
        references = shader_references(stretch, test->stencil);

    for (unsigned s = 0; s < tile->render->samples; s++) {
        const uint32_t lanes =
            to_block_lanes(stretch, test->samples[s] & stretch->group->covered[s]);
        if (!lanes)
            continue;
        const struct qn_pixel_block depth =
            test->depth ? shader_depth(tile, stretch, test->depth)
                        : qn_one_block_depth(tile, primitive, &range, block, s);
        const uint32_t passed =
            qn_test_block(tile, draw, &draw->faces[qn_is_back_facing(primitive)], block, s, &depth,
                          test->stencil ? &references : NULL, lanes);
        writable[s] &= ~to_group_lanes(stretch, lanes & ~passed);
        tile->passed_samples += __builtin_popcount(passed);
    }
}

bool QN_VECTORISED(qn_test_samples)(void *context, struct qn_fragment_group *group,
                                    const struct qn_sample_test *test)
{
    struct qn_tile *tile = ((struct qn_worker *)context)->tile;
    const struct qn_sim_primitive *const *sources = tile->sources[group - tile->groups];

    for (struct stretch stretch = {group, 0, 0}; stretch.end < group->quad_count;
         stretch.first = stretch.end) {
        const unsigned block = group->quads[stretch.first] / QN_GROUP_QUADS;
        stretch.end = group->consecutive ? QN_GROUP_QUADS : stretch.first + 1;
        while (stretch.end < group->quad_count && sources[stretch.end] == sources[stretch.first] &&
               group->quads[stretch.end] / QN_GROUP_QUADS == block)
            stretch.end++;
        test_stretch(tile, &stretch, sources[stretch.first], test, group->writable);
    }
    return true;
}
