/* The render encoder. The hardware is sent all state for every draw, but as pointers: so each draw
 * packs its records afresh and stores them only if they differ from the last draw's. */
#include "driver/commands/render.h"

#include <stdlib.h>

#include "driver/commands/coefficients.h"
#include "driver/commands/emit.h"
#include "driver/commands/ppp.h"
#include "driver/commands/render_command.h"
#include "driver/commands/vdm.h"

struct coefficient_table {
    struct qn_fragment_inputs inputs;
    bool first_vertex_provokes;
    uint32_t offset; /* 0 before the first draw */
    uint32_t bindings;
};

struct qn_render {
    struct qn_command_pools *pools;
    struct qn_render_target target;
    struct qn_vdm_stream stream;
    uint32_t draw_count;
    struct util_dynarray scissors, depth_biases; /* packed; uploaded once the pass ends */

    /* What the records were last made from, if `has_state`. */
    struct qn_draw_state state;
    enum qn_hw_primitive primitive;
    bool has_state;

    /* As last stored. No record's header is 0, so zeros match none. */
    struct coefficient_table coefficients;
    struct qn_ppp_records records;
    uint32_t updates[QN_HW_PPP_RECORDS][QN_HW_VDM_PPP_UPDATE_WORDS];
};

struct qn_render *qn_render_create(void)
{
    return calloc(1, sizeof(struct qn_render));
}

void qn_render_destroy(struct qn_render *render)
{
    if (!render)
        return;
    util_dynarray_fini(&render->scissors);
    util_dynarray_fini(&render->depth_biases);
    free(render);
}

void qn_render_begin(struct qn_render *render, struct qn_command_pools *pools,
                     const struct qn_render_target *target)
{
    *render = (struct qn_render){
        .pools = pools,
        .target = *target,
        .scissors = render->scissors,
        .depth_biases = render->depth_biases,
    };
    util_dynarray_clear(&render->scissors);
    util_dynarray_clear(&render->depth_biases);
}

bool qn_render_is_full(const struct qn_render *render)
{
    return render->scissors.size >=
               (QN_HW_MAX_ARRAY_ENTRIES - QN_HW_MAX_VIEWPORTS - QN_MAX_CLOSING_SCISSORS) *
                   QN_HW_SCISSOR_SIZE_B ||
           render->depth_biases.size >= QN_HW_MAX_ARRAY_ENTRIES * QN_HW_DEPTH_BIAS_SIZE_B;
}

uint32_t qn_render_draw_count(const struct qn_render *render)
{
    return render->draw_count;
}

bool qn_render_barrier(struct qn_render *render)
{
    return qn_vdm_barrier(&render->stream, &render->pools->context);
}

/* Makes `entries` the array's last, unless they are already, and gives the first one's index. */
static ALWAYS_INLINE bool store_entries(struct util_dynarray *array, const uint32_t *entries,
                                        uint32_t entry_B, uint32_t count, uint32_t *index)
{
    const size_t size_B = (size_t)count * entry_B;
    if (array->size < size_B ||
        memcmp((uint8_t *)util_dynarray_end(array) - size_B, entries, size_B) != 0) {
        void *place = util_dynarray_grow_bytes(array, count, entry_B);
        if (!place)
            return false;
        memcpy(place, entries, size_B);
    }
    *index = array->size / entry_B - count;
    assert(*index + count <= QN_HW_MAX_ARRAY_ENTRIES);
    return true;
}

static bool store_array_entries(struct qn_render *render, struct qn_ppp_source *source)
{
    uint32_t scissors[QN_HW_MAX_VIEWPORTS * QN_HW_SCISSOR_WORDS], bias[QN_HW_DEPTH_BIAS_WORDS];

    qn_scissor_pack(scissors, source);
    if (!store_entries(&render->scissors, scissors, QN_HW_SCISSOR_SIZE_B,
                       1 + source->state->later_viewport_count, &source->scissor_index))
        return false;
    if (!qn_uses_depth_bias(source))
        return true;
    qn_depth_bias_pack(bias, source);
    return store_entries(&render->depth_biases, bias, QN_HW_DEPTH_BIAS_SIZE_B, 1,
                         &source->depth_bias_index);
}

static bool store_coefficients(struct qn_render *render, struct qn_ppp_source *source)
{
    struct coefficient_table *last = &render->coefficients;
    const struct qn_fragment_inputs *inputs = &source->state->fragment.inputs;
    bool first_provokes = source->state->raster.first_vertex_provokes;

    source->coefficients_offset = source->state->fragment.own_coefficients.offset;
    source->coefficient_bindings = source->state->fragment.own_coefficients.bindings;
    if (source->coefficients_offset)
        return true;
    if (!last->offset || last->first_vertex_provokes != first_provokes ||
        memcmp(&last->inputs, inputs, sizeof(*inputs)) != 0) {
        uint32_t words[QN_HW_COEFFICIENTS_SIZE_B / sizeof(uint32_t)] = {0};
        static_assert(ARRAY_SIZE(words) >= QN_MAX_COEFFICIENT_WORDS, "the bindings must fit");
        unsigned bindings = qn_coefficients_pack(words, inputs, first_provokes);
        struct qn_span span =
            qn_pool_upload(&render->pools->usc, words, sizeof(words), QN_HW_COEFFICIENTS_ALIGN_B);
        if (!span.cpu)
            return false;
        *last =
            (struct coefficient_table){*inputs, first_provokes, qn_usc_offset(span.gpu), bindings};
    }
    source->coefficients_offset = last->offset;
    source->coefficient_bindings = last->bindings;
    return true;
}

/* All nine go in one group, which is the only arrangement that has run on silicon. The record of
 * several viewports does not fit in its place, and follows the group. */
static bool store_records(struct qn_render *render, const struct qn_ppp_source *source)
{
    const unsigned viewports = 1 + source->state->later_viewport_count;
    const unsigned following_words = viewports > 1 ? QN_VIEWPORT_RECORD_WORDS(viewports) : 0;
    struct qn_ppp_records records;

    qn_ppp_pack(&records, source);
    if (following_words)
        memset(records.viewport, 0, sizeof(records.viewport));
    else if (memcmp(&records, &render->records, sizeof(records)) == 0)
        return true;

    const struct qn_span span = qn_pool_alloc(
        &render->pools->context, QN_HW_PPP_GROUP_SIZE_B + following_words * sizeof(uint32_t),
        QN_HW_PPP_GROUP_ALIGN_B);
    if (!span.cpu)
        return false;

    uint8_t *group = memset(span.cpu, 0, QN_HW_PPP_GROUP_SIZE_B);
    uint8_t *update = (uint8_t *)render->updates;
    const uint32_t offset = qn_context_offset(span.gpu);
#define STORE(name, words, place)                                                                  \
    memcpy(group + (place), records.name, sizeof(records.name));                                   \
    if (following_words && (place) == QN_HW_PPP_PLACE_VIEWPORTS)                                   \
        QN_EMIT(update, vdm_ppp_update, VDM_PPP_UPDATE, .length_words = following_words,           \
                .record_offset = offset + QN_HW_PPP_GROUP_SIZE_B);                                 \
    else                                                                                           \
        QN_EMIT(update, vdm_ppp_update, VDM_PPP_UPDATE, .length_words = (words),                   \
                .record_offset = offset + (place));
    QN_PPP_RECORDS(STORE)
#undef STORE
    if (following_words)
        qn_viewports_pack(group + QN_HW_PPP_GROUP_SIZE_B, source);
    render->records = records;
    return true;
}

static bool store_state(struct qn_render *render, const struct qn_draw_state *state,
                        enum qn_hw_primitive primitive)
{
    struct qn_ppp_source source = {
        .target = &render->target,
        .state = state,
        .primitive = primitive,
        .bounds = qn_draw_bounds(&render->target, state),
    };
    const bool stored = store_array_entries(render, &source) &&
                        store_coefficients(render, &source) && store_records(render, &source);
    memcpy(&render->state, state, sizeof(*state));
    render->primitive = primitive;
    render->has_state = stored && !state->later_viewport_count;
    return stored;
}

/* Often only the vertex launch is new, which no record holds. Padding that differs does no harm. */
static bool has_same_records(const struct qn_render *render, const struct qn_draw_state *state,
                             enum qn_hw_primitive primitive)
{
    const struct qn_draw_state *last = &render->state;
    const size_t start_B = offsetof(struct qn_draw_state, fragment);
    static_assert(offsetof(struct qn_draw_state, fragment) == sizeof(struct qn_vertex_stage),
                  "all but the vertex stage is compared as bytes");

    return render->has_state && primitive == render->primitive &&
           state->fragment.launch_offset == last->fragment.launch_offset &&
           state->vertex.writes_point_size == last->vertex.writes_point_size &&
           state->vertex.writes_layer_viewport == last->vertex.writes_layer_viewport &&
           state->vertex.clip_distance_count == last->vertex.clip_distance_count &&
           !memcmp((const char *)state + start_B, (const char *)last + start_B,
                   sizeof(*state) - start_B);
}

/* An empty range of indices cannot be encoded, even for a draw that reads none. */
static bool point_at_zero_indices(struct qn_render *render, struct qn_draw *draw)
{
    const uint32_t zero = 0;
    struct qn_span span =
        qn_pool_upload(&render->pools->general, &zero, sizeof(zero), sizeof(zero));
    draw->index_address = span.gpu;
    draw->index_limit_B = sizeof(zero);
    return span.cpu != NULL;
}

bool qn_render_draw(struct qn_render *render, const struct qn_draw_state *state,
                    const struct qn_draw *draw)
{
    struct qn_draw without_indices;

    if (!draw->indirect_address && !(draw->count && draw->instances))
        return true;
    if (unlikely(draw->index_size_B && !draw->index_limit_B)) {
        without_indices = *draw;
        draw = &without_indices;
        if (!point_at_zero_indices(render, &without_indices))
            return false;
    }
    /* Every stream opens with a barrier, or it reads stale textures and depth. */
    if (!render->stream.address && !qn_render_barrier(render))
        return false;

    if ((!has_same_records(render, state, draw->primitive) &&
         !store_state(render, state, draw->primitive)) ||
        !qn_vdm_draw(&render->stream, &render->pools->context, state, render->updates, draw))
        return false;
    render->draw_count++;
    return true;
}

static bool upload_array(struct qn_render *render, const struct util_dynarray *array,
                         __u64 *address)
{
    if (!array->size)
        return true;
    struct qn_span span =
        qn_pool_upload(&render->pools->general, array->data, array->size, QN_HW_ARRAY_ALIGN_B);
    *address = span.gpu;
    return span.cpu != NULL;
}

bool qn_render_finish(struct qn_render *render, const struct qn_render_actions *actions,
                      struct drm_asahi_cmd_render *command)
{
    if (!render->draw_count)
        return false;
    qn_vdm_terminate(&render->stream);
    qn_render_command_init(command, &render->target, actions);
    command->vdm_ctrl_stream_base = render->stream.address;
    return upload_array(render, &render->scissors, &command->isp_scissor_base) &&
           upload_array(render, &render->depth_biases, &command->isp_dbias_base);
}
