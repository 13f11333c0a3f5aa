/* Finds the lanes of a fetch that name no texel of the view. Probes read the border there, but
 * another driver met texels from elsewhere in the image. */
#include "sim/image/vector_address.h"

QN_VECTOR_INLINE qn_vi reaches(qn_vi value, uint32_t limit)
{
    return (qn_vu)value >= limit;
}

QN_VECTOR_INLINE qn_vi leaves_level(const struct batch *batch, unsigned axis, qn_vi level)
{
    const qn_vi size = qn_splat((int32_t)batch->sampling->base_size_px[axis]) >> level;
    return (qn_vu)parameter(batch, axis) >= (qn_vu)qn_max_int(size, qn_splat(1));
}

QN_VECTOR_INLINE qn_vi strays(const struct batch *batch)
{
    const struct qn_sim_image_view *view = &batch->sampling->view;
    const qn_vi lod = lod_field(batch, QN_LOD_FIELD_FIRST_BIT);
    const qn_vi level = lod >> QN_LOD_BITS & (QN_LEVEL_TABLE_SIZE - 1);
    const qn_vi outside = reaches(lod, (uint32_t)batch->sampling->last_lod + QN_LOD_STEPS) |
                          leaves_level(batch, 0, level) | leaves_level(batch, 1, level);

    if (view->dimension == QN_HW_DIMENSION_3D)
        return outside | leaves_level(batch, 2, level);
    if (view->samples > 1) {
        const qn_vi third = parameter(batch, QN_WORD_THIRD);
        return outside | reaches(low_field(third, QN_SHORT_LAYER_FIELD_BITS), view->layers) |
               reaches(third, view->samples << QN_SHORT_LAYER_FIELD_BITS);
    }
    return outside |
           reaches(low_field(parameter(batch, QN_WORD_LOD), QN_LAYER_FIELD_BITS), view->layers);
}

uint32_t QN_VECTORISED(qn_find_stray_fetches)(const void *state, const union qn_lanes *parameters)
{
    struct batch batch = {.sampling = state, .parameters = parameters};
    uint32_t lanes = 0;
    for (; batch.first_lane < QN_LANES; batch.first_lane += QN_VECTOR_LANES)
        lanes |= qn_negative_lanes(strays(&batch)) << batch.first_lane;
    return lanes;
}
