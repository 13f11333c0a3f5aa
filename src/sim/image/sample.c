/* The general path of the texture unit: wraps, reads and filters texels for one lane at a time. */
#include <math.h>

#include "sim/image/cube.h"
#include "sim/image/sampling.h"

#define IN_BORDER (-1)

/* One lane's request. */
struct lookup {
    const struct qn_sampling *sampling;
    float place[3];
    float reference;
    uint32_t layer; /* of a cube, the first of its six */
    uint32_t face, sample;
};

/* The two texels that a filter blends along an axis, and the weight of the second. */
struct lane_span {
    int32_t index[2];
    float weight;
};

static bool passes(enum qn_hw_shadow_compare function, float reference, float depth)
{
    switch (function) {
    case QN_HW_SHADOW_COMPARE_LESS_EQUAL:
        return reference <= depth;
    case QN_HW_SHADOW_COMPARE_GREATER_EQUAL:
        return reference >= depth;
    case QN_HW_SHADOW_COMPARE_LESS:
        return reference < depth;
    case QN_HW_SHADOW_COMPARE_GREATER:
        return reference > depth;
    case QN_HW_SHADOW_COMPARE_EQUAL:
        return reference == depth;
    case QN_HW_SHADOW_COMPARE_NOT_EQUAL:
        return reference != depth;
    default:
        return function == QN_HW_SHADOW_COMPARE_ALWAYS;
    }
}

/* A texel as it enters the filter: a comparison has replaced every channel by its outcome. */
static union qn_texel read_texel(const struct lookup *lookup, unsigned level, int32_t x, int32_t y,
                                 int32_t layer)
{
    const struct qn_sampling *sampling = lookup->sampling;
    const struct qn_sim_image_view *view = &sampling->view;
    const struct qn_hw_channels_info *info = view->format.info;
    union qn_texel texel = sampling->border;

    if (x != IN_BORDER && y != IN_BORDER && layer != IN_BORDER) {
        const uint32_t across = info->block_width_px, down = info->block_height_px;
        const uint8_t *element = qn_view_element(view, level, layer, x / across, y / down);
        texel = qn_texel_decode(&view->format, element + (size_t)lookup->sample * info->element_B,
                                x % across, y % down);
    }
    if (sampling->mode.compare) {
        const float depth =
            view->format.scale[0] == 1 ? texel.f[0] : qn_normalise(&view->format, 0, texel.f[0]);
        const float outcome = passes(sampling->sampler.compare, lookup->reference, depth);
        texel = (union qn_texel){.f = {outcome, outcome, outcome, outcome}};
    }
    return texel;
}

/* A texel that is one step beyond one edge of the face is on the adjacent face. */
static union qn_texel read_adjacent_face(const struct lookup *lookup, unsigned level, int32_t x,
                                         int32_t y, int32_t size)
{
    const bool beyond_y = y < 0 || y >= size;
    const unsigned face = qn_adjacent_face(lookup->face, beyond_y, (beyond_y ? y : x) >= size);
    float halves[3] = {(float)(2 * x + 1 - size), (float)(2 * y + 1 - size), (float)size};

    qn_change_face(lookup->face, face, halves);
    return read_texel(lookup, level, ((int32_t)halves[0] + size - 1) / 2,
                      ((int32_t)halves[1] + size - 1) / 2, (int32_t)(lookup->layer + face));
}

/* Beyond a corner there is no texel: it is the mean of the three that meet there. */
static union qn_texel read_seamless(const struct lookup *lookup, unsigned level, int32_t x,
                                    int32_t y)
{
    const int32_t size = (int32_t)lookup->sampling->view.levels[level].width_px;
    const int32_t inner_x = QN_CLAMP(x, 0, size - 1), inner_y = QN_CLAMP(y, 0, size - 1);

    if ((x == inner_x) != (y == inner_y))
        return read_adjacent_face(lookup, level, x, y, size);
    union qn_texel texel =
        read_texel(lookup, level, inner_x, inner_y, (int32_t)(lookup->layer + lookup->face));
    if (x == inner_x || qn_format_is_integer(&lookup->sampling->view.format))
        return texel;

    const union qn_texel beside = read_adjacent_face(lookup, level, x, inner_y, size);
    const union qn_texel above = read_adjacent_face(lookup, level, inner_x, y, size);
    for (unsigned c = 0; c < 4; c++)
        texel.f[c] = (texel.f[c] + beside.f[c] + above.f[c]) / 3;
    return texel;
}

/* Brings a coordinate into a range that fixed point can hold, without changing what it names. */
static float reduce_coordinate(const struct qn_sampling *sampling, unsigned axis, float place)
{
    if (sampling->seamless)
        return qn_clamp_float(place, 0, 1);
    switch (sampling->sampler.wrap[axis]) {
    case QN_HW_WRAP_REPEAT:
        return qn_clamp_float(place - floorf(place), 0, 1);
    case QN_HW_WRAP_MIRRORED_REPEAT:
        return qn_clamp_float(place - 2 * floorf(place * 0.5f), 0, 2);
    default:
        return qn_clamp_float(place, -QN_FAR_COORDINATE, QN_FAR_COORDINATE);
    }
}

/* The legacy clamp applies to the coordinate, and like any wrap it follows the offset. */
static float find_subtexels(const struct lookup *lookup, unsigned axis, int32_t size)
{
    const struct qn_sampling *sampling = lookup->sampling;
    const float end = (float)(size * QN_SUBTEXELS);
    const float offset = (float)(sampling->site.offset_el[axis] * QN_SUBTEXELS);

    if (sampling->sampler.wrap[axis] == QN_HW_WRAP_GL_CLAMP)
        return qn_clamp_float(lookup->place[axis] * end, -offset, end - offset);
    return reduce_coordinate(sampling, axis, lookup->place[axis]) * end;
}

static int32_t modulo(int32_t value, int32_t period)
{
    return (value % period + period) % period;
}

static int32_t wrap_index(enum qn_hw_wrap wrap, bool linear, int32_t index, int32_t size)
{
    switch (wrap) {
    case QN_HW_WRAP_REPEAT:
        return modulo(index, size);
    case QN_HW_WRAP_MIRRORED_REPEAT:
        index = modulo(index, 2 * size);
        return QN_MIN(index, 2 * size - 1 - index);
    case QN_HW_WRAP_MIRRORED_EDGE:
        return QN_MIN(index < 0 ? -1 - index : index, size - 1);
    default:
        if (wrap == QN_HW_WRAP_BORDER || (wrap == QN_HW_WRAP_GL_CLAMP && linear))
            return index < 0 || index >= size ? IN_BORDER : index;
        return QN_CLAMP(index, 0, size - 1);
    }
}

static struct lane_span find_span(const struct lookup *lookup, unsigned level, unsigned axis,
                                  bool linear)
{
    const struct qn_sampling *sampling = lookup->sampling;
    const int32_t size = (int32_t)qn_view_size_px(&sampling->view, level, axis);
    const float subtexels = find_subtexels(lookup, axis, size);
    const int32_t fixed = linear ? (int32_t)rintf(subtexels) - QN_SUBTEXELS / 2
                                 : (int32_t)floorf(subtexels) & -QN_SUBTEXELS;
    struct lane_span span = {.weight = (float)(fixed & (QN_SUBTEXELS - 1)) / QN_SUBTEXELS};

    for (int i = 0; i < 2; i++) {
        span.index[i] = (fixed >> QN_SUBTEXEL_BITS) + sampling->site.offset_el[axis] + i;
        if (!sampling->seamless || !linear)
            span.index[i] = wrap_index(sampling->sampler.wrap[axis], linear, span.index[i], size);
    }
    return span;
}

static union qn_texel read_tap(const struct lookup *lookup, unsigned level, int32_t x, int32_t y,
                               int32_t layer)
{
    return lookup->sampling->seamless ? read_seamless(lookup, level, x, y)
                                      : read_texel(lookup, level, x, y, layer);
}

/* Callers skip this for a weight of 0, so that an infinite neighbour has no effect. */
static union qn_texel blend(union qn_texel first, union qn_texel second, float weight)
{
    for (unsigned c = 0; c < 4; c++)
        first.f[c] = first.f[c] * (1 - weight) + second.f[c] * weight;
    return first;
}

static union qn_texel filter_row(const struct lookup *lookup, unsigned level, struct lane_span x,
                                 int32_t y, int32_t layer)
{
    const union qn_texel left = read_tap(lookup, level, x.index[0], y, layer);
    return x.weight ? blend(left, read_tap(lookup, level, x.index[1], y, layer), x.weight) : left;
}

static union qn_texel filter_layer(const struct lookup *lookup, unsigned level, struct lane_span x,
                                   struct lane_span y, int32_t layer)
{
    const union qn_texel top = filter_row(lookup, level, x, y.index[0], layer);
    return y.weight ? blend(top, filter_row(lookup, level, x, y.index[1], layer), y.weight) : top;
}

static union qn_texel filter_level(const struct lookup *lookup, unsigned level, bool linear)
{
    const struct lane_span x = find_span(lookup, level, 0, linear);
    const struct lane_span y = find_span(lookup, level, 1, linear);
    if (lookup->sampling->mode.target != QN_TEX_TARGET_3D)
        return filter_layer(lookup, level, x, y, (int32_t)(lookup->layer + lookup->face));

    const struct lane_span z = find_span(lookup, level, 2, linear);
    const union qn_texel front = filter_layer(lookup, level, x, y, z.index[0]);
    return z.weight ? blend(front, filter_layer(lookup, level, x, y, z.index[1]), z.weight) : front;
}

static int32_t clamp_to_sampler(const struct qn_sampling *sampling, int32_t lod)
{
    return QN_CLAMP(lod, sampling->min_lod, sampling->max_lod);
}

static union qn_texel filter_levels(const struct lookup *lookup, int32_t lod)
{
    const struct qn_sampling *sampling = lookup->sampling;
    const struct qn_hw_sampler *sampler = &sampling->sampler;

    lod = clamp_to_sampler(sampling, lod);
    const bool linear = (lod > 0 ? sampler->minify : sampler->magnify) == QN_HW_FILTER_LINEAR;
    lod = sampler->mip_filter == QN_HW_MIP_FILTER_NONE ? 0 : QN_MIN(lod, sampling->last_lod);
    if (sampler->mip_filter == QN_HW_MIP_FILTER_NEAREST)
        lod = (lod + QN_LOD_STEPS / 2 - 1) & -QN_LOD_STEPS;

    const unsigned level = sampling->view.first_level + lod / QN_LOD_STEPS;
    const float weight = (float)(lod % QN_LOD_STEPS) / QN_LOD_STEPS;
    const union qn_texel finer = filter_level(lookup, level, linear);
    return weight ? blend(finer, filter_level(lookup, level + 1, linear), weight) : finer;
}

static union qn_texel filter_footprint(const struct lookup *lookup,
                                       const struct qn_footprint *footprint)
{
    if (footprint->taps == 1)
        return filter_levels(lookup, footprint->lod);

    const float taps = (float)footprint->taps;
    union qn_texel sum = {0};
    for (unsigned i = 0; i < footprint->taps; i++) {
        struct lookup tap = *lookup;
        for (unsigned axis = 0; axis < 2; axis++)
            tap.place[axis] += footprint->axis[axis] * (((float)i + 0.5f) / taps - 0.5f);
        const union qn_texel texel = filter_levels(&tap, footprint->lod);
        for (unsigned c = 0; c < 4; c++)
            sum.f[c] = i ? sum.f[c] + texel.f[c] : texel.f[c];
    }
    for (unsigned c = 0; c < 4; c++)
        sum.f[c] /= taps;
    return sum;
}

/* Component c of the result: swizzled and scaled. Only a fetch keeps the bits of a NaN. */
static uint32_t finish(const struct qn_sampling *sampling, union qn_texel texel, unsigned component)
{
    const struct qn_texel_format *format = &sampling->view.format;
    const enum qn_hw_swizzle source = sampling->swizzle[component];

    if (source > QN_HW_SWIZZLE_W)
        return source == QN_HW_SWIZZLE_ONE ? sampling->one : 0;
    if (sampling->mode.compare || qn_format_is_integer(format))
        return texel.u[source];
    if (qn_format_is_normalised(format))
        return qn_float_bits(qn_normalise(format, source, texel.f[source]));
    return isnan(texel.f[source]) && sampling->mode.lod != QN_TEX_LOD_FETCH ? QN_FLOAT_NAN
                                                                            : texel.u[source];
}

static struct lookup read_lookup(const struct qn_sampling *sampling,
                                 const union qn_lanes *parameters, unsigned lane)
{
    const struct qn_sim_image_view *view = &sampling->view;
    const bool has_third = sampling->mode.compare || view->dimension == QN_HW_DIMENSION_3D;
    const float third = has_third ? parameters[QN_WORD_THIRD].f[lane] : 0;
    struct lookup lookup = {
        .sampling = sampling,
        .place = {parameters[QN_WORD_U].f[lane], parameters[QN_WORD_V].f[lane], third},
        .reference =
            view->format.number == QN_HW_NUMBER_UNORM ? qn_clamp_float(third, 0, 1) : third,
    };

    if (view->dimension == QN_HW_DIMENSION_2D_ARRAY) {
        const uint32_t layer = parameters[QN_WORD_LOD].u[lane] & qn_low_bits(QN_LAYER_FIELD_BITS);
        lookup.layer = QN_MIN(layer, view->layers - 1);
    } else if (qn_dimension_is_cube(view->dimension)) {
        const uint32_t word = parameters[QN_WORD_LOD].u[lane];
        const uint32_t cube = word & qn_low_bits(QN_SHORT_LAYER_FIELD_BITS);
        lookup.layer = QN_MIN(cube * QN_CUBE_FACES, view->layers - QN_CUBE_FACES);
        lookup.face = qn_cube_face(sampling, word);
    }
    return lookup;
}

static int32_t fetched_lod(uint32_t word)
{
    return qn_sign_extend(word >> QN_LOD_FIELD_FIRST_BIT, QN_LOD_FIELD_BITS) * QN_LOD_FIELD_STEPS;
}

static int32_t fetch_index(uint32_t index, uint32_t size)
{
    return index < size ? (int32_t)index : IN_BORDER;
}

/* A coordinate out of range gives the border; a level, layer or sample is clamped. */
static union qn_texel fetch(const struct qn_sampling *sampling, const union qn_lanes *parameters,
                            unsigned lane)
{
    const struct qn_sim_image_view *view = &sampling->view;
    const uint32_t word = parameters[QN_WORD_LOD].u[lane];
    const int32_t lod = fetched_lod(word);
    const unsigned level = view->first_level + QN_CLAMP(lod, 0, sampling->last_lod) / QN_LOD_STEPS;
    struct lookup lookup = {.sampling = sampling};
    int32_t layer = (int32_t)QN_MIN(word & qn_low_bits(QN_LAYER_FIELD_BITS), view->layers - 1);

    if (view->dimension == QN_HW_DIMENSION_3D) {
        layer = fetch_index(parameters[QN_WORD_THIRD].u[lane], qn_view_depth(view, level));
    } else if (view->samples > 1) {
        const uint32_t third = parameters[QN_WORD_THIRD].u[lane];
        layer = (int32_t)QN_MIN(third & qn_low_bits(QN_SHORT_LAYER_FIELD_BITS), view->layers - 1);
        lookup.sample = QN_MIN(third >> QN_SHORT_LAYER_FIELD_BITS, view->samples - 1);
    }
    return read_texel(
        &lookup, level, fetch_index(parameters[QN_WORD_U].u[lane], view->levels[level].width_px),
        fetch_index(parameters[QN_WORD_V].u[lane], view->levels[level].height_px), layer);
}

static void gather(const struct qn_sampling *sampling, const union qn_lanes *parameters,
                   unsigned lane, union qn_lanes results[4])
{
    static const uint8_t order[4][2] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    const struct lookup lookup = read_lookup(sampling, parameters, lane);
    const unsigned level = sampling->view.first_level;
    const struct lane_span x = find_span(&lookup, level, 0, true),
                           y = find_span(&lookup, level, 1, true);

    for (unsigned i = 0; i < 4; i++) {
        const union qn_texel texel =
            read_tap(&lookup, level, x.index[order[i][0]], y.index[order[i][1]],
                     (int32_t)(lookup.layer + lookup.face));
        results[i].u[lane] = finish(sampling, texel, __builtin_ctz(sampling->site.channels));
    }
}

static void query(const struct qn_sampling *sampling, const union qn_lanes *parameters,
                  unsigned lane, union qn_lanes results[4])
{
    const int32_t lod = qn_find_footprint(sampling, parameters, lane).lod;
    const int32_t clamped = clamp_to_sampler(sampling, lod);
    results[0].f[lane] = (float)QN_MIN(clamped, sampling->last_lod) / QN_LOD_STEPS;
    results[1].f[lane] = (float)lod / QN_LOD_STEPS;
}

static void sample(const struct qn_sampling *sampling, const union qn_lanes *parameters,
                   unsigned lane, union qn_lanes results[4])
{
    union qn_texel texel;
    if (sampling->mode.lod == QN_TEX_LOD_FETCH) {
        texel = fetch(sampling, parameters, lane);
    } else {
        const struct lookup lookup = read_lookup(sampling, parameters, lane);
        const struct qn_footprint footprint = qn_find_footprint(sampling, parameters, lane);
        texel = filter_footprint(&lookup, &footprint);
    }
    for (unsigned c = 0; c < 4; c++)
        results[c].u[lane] = finish(sampling, texel, c);
}

static bool strays(const struct qn_sampling *sampling, const union qn_lanes *parameters,
                   unsigned lane)
{
    const struct qn_sim_image_view *view = &sampling->view;
    const uint32_t word = parameters[QN_WORD_LOD].u[lane],
                   third = parameters[QN_WORD_THIRD].u[lane];
    const int32_t lod = fetched_lod(word);
    if (lod < 0 || lod >= sampling->last_lod + QN_LOD_STEPS)
        return true;

    const bool is_volume = view->dimension == QN_HW_DIMENSION_3D;
    for (unsigned axis = 0; axis < 2u + is_volume; axis++) {
        if (parameters[axis].u[lane] >=
            qn_view_size_px(view, view->first_level + lod / QN_LOD_STEPS, axis))
            return true;
    }
    if (view->samples > 1)
        return (third & qn_low_bits(QN_SHORT_LAYER_FIELD_BITS)) >= view->layers ||
               third >> QN_SHORT_LAYER_FIELD_BITS >= view->samples;
    return !is_volume && (word & qn_low_bits(QN_LAYER_FIELD_BITS)) >= view->layers;
}

uint32_t qn_sample_general(const void *state, const union qn_lanes *parameters,
                           union qn_lanes results[4], uint32_t active)
{
    const struct qn_sampling *sampling = state;
    uint32_t stray_lanes = 0;
    QN_FOR_EACH_LANE(lane, active)
    {
        if (sampling->mode.lod == QN_TEX_LOD_FETCH && strays(sampling, parameters, lane))
            stray_lanes |= 1u << lane;
        if (sampling->site.gather)
            gather(sampling, parameters, lane, results);
        else if (sampling->site.query)
            query(sampling, parameters, lane, results);
        else
            sample(sampling, parameters, lane, results);
    }
    return stray_lanes;
}
