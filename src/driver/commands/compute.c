/* Writes CDM streams and compute commands. */
#include "driver/commands/compute.h"

#include "base/debug.h"
#include "driver/commands/emit.h"

static enum qn_hw_cdm_mode launch_mode(const struct qn_dispatch *dispatch)
{
    if (!dispatch->indirect_address)
        return QN_HW_CDM_MODE_DIRECT;
    return dispatch->indirect_has_sizes ? QN_HW_CDM_MODE_INDIRECT_LOCAL : QN_HW_CDM_MODE_INDIRECT;
}

static uint8_t *pack_launch(uint8_t *out, const struct qn_dispatch *dispatch)
{
    const uint32_t *grid = dispatch->threads, *local = dispatch->workgroup_size;
    const enum qn_hw_cdm_mode mode = launch_mode(dispatch);

    QN_EMIT(out, cdm_launch, CDM_LAUNCH, .launch_offset = dispatch->launch_offset, .mode = mode);
    if (mode == QN_HW_CDM_MODE_INDIRECT_LOCAL) {
        return QN_EMIT(out, cdm_indirect_local, CDM_INDIRECT_LOCAL,
                       .arguments = dispatch->indirect_address);
    }
    if (mode == QN_HW_CDM_MODE_INDIRECT) {
        return QN_EMIT(out, cdm_indirect, CDM_INDIRECT, .arguments = dispatch->indirect_address,
                       .local = {local[0], local[1], local[2]});
    }
    return QN_EMIT(out, cdm_direct, CDM_DIRECT, .grid = {grid[0], grid[1], grid[2]},
                   .local = {local[0], local[1], local[2]});
}

/* Waiting for an earlier command invalidates no cache, so a stream opens with the full barrier.
 * Only that one has been through a conformance run. Returns 0 for none. */
static uint32_t choose_barrier(const struct qn_compute *compute, const struct qn_dispatch *dispatch)
{
    if (!compute->stream.size || dispatch->indirect_address || qn_debug(QN_DEBUG_PROVEN))
        return QN_HW_CDM_BARRIER_HEADER;
    if (compute->next_is_independent && compute->last_was_independent)
        return 0;
    return compute->has_no_aliases ? QN_HW_CDM_LIGHT_BARRIER_HEADER : QN_HW_CDM_BARRIER_HEADER;
}

bool qn_compute_dispatch(struct qn_compute *compute, const struct qn_dispatch *dispatch)
{
    static const uint32_t sizes_words[] = {
        [QN_HW_CDM_MODE_DIRECT] = QN_HW_CDM_DIRECT_WORDS,
        [QN_HW_CDM_MODE_INDIRECT] = QN_HW_CDM_INDIRECT_WORDS,
        [QN_HW_CDM_MODE_INDIRECT_LOCAL] = QN_HW_CDM_INDIRECT_LOCAL_WORDS,
    };
    const uint32_t *grid = dispatch->threads, barrier = choose_barrier(compute, dispatch);
    const bool is_independent = compute->next_is_independent;

    compute->next_is_independent = false;
    if (!dispatch->indirect_address && !(grid[0] && grid[1] && grid[2]))
        return true;
    uint32_t *out = util_dynarray_grow(&compute->stream, uint32_t,
                                       (barrier != 0) + QN_HW_CDM_LAUNCH_WORDS +
                                           sizes_words[launch_mode(dispatch)]);
    if (!out)
        return false;
    if (barrier)
        *out++ = barrier;
    pack_launch((uint8_t *)out, dispatch);
    compute->last_was_independent = is_independent;
    return true;
}

bool qn_compute_append(struct qn_compute *compute, const struct util_dynarray *stream)
{
    void *out = util_dynarray_grow_bytes(&compute->stream, 1, stream->size);
    qn_compute_order(compute);
    return out && memcpy(out, stream->data, stream->size);
}

bool qn_compute_finish(const struct qn_compute *compute, struct qn_command_pools *pools,
                       struct drm_asahi_cmd_compute *command)
{
    size_t launches_B = compute->stream.size;
    size_t stream_B = launches_B + QN_HW_CDM_BARRIER_SIZE_B + QN_HW_CDM_TERMINATE_SIZE_B;
    struct qn_span span =
        qn_pool_alloc(&pools->general, stream_B + QN_HW_STREAM_PAD_B, sizeof(uint32_t));
    if (!span.cpu)
        return false;

    uint8_t *end = (uint8_t *)span.cpu + launches_B;
    if (launches_B)
        memcpy(span.cpu, compute->stream.data, launches_B);
    qn_hw_cdm_barrier_pack(end);
    qn_hw_cdm_terminate_pack(end + QN_HW_CDM_BARRIER_SIZE_B);
    *command = (struct drm_asahi_cmd_compute){
        .cdm_ctrl_stream_base = span.gpu,
        .cdm_ctrl_stream_end = span.gpu + stream_B,
    };
    return true;
}

void qn_compute_release(struct qn_compute *compute)
{
    util_dynarray_fini(&compute->stream);
}
