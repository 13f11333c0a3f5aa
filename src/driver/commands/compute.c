/* Writes CDM streams and compute commands. */
#include "driver/commands/compute.h"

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

bool qn_compute_dispatch(struct qn_compute *compute, const struct qn_dispatch *dispatch)
{
    const uint32_t *grid = dispatch->threads;
    if (!dispatch->indirect_address && !(grid[0] && grid[1] && grid[2]))
        return true;

    static const uint32_t sizes_words[] = {
        [QN_HW_CDM_MODE_DIRECT] = QN_HW_CDM_DIRECT_WORDS,
        [QN_HW_CDM_MODE_INDIRECT] = QN_HW_CDM_INDIRECT_WORDS,
        [QN_HW_CDM_MODE_INDIRECT_LOCAL] = QN_HW_CDM_INDIRECT_LOCAL_WORDS,
    };
    uint32_t size_words = sizes_words[launch_mode(dispatch)];
    uint32_t *out = util_dynarray_grow(
        &compute->stream, uint32_t, QN_HW_CDM_LAUNCH_WORDS + size_words + QN_HW_CDM_BARRIER_WORDS);
    if (!out)
        return false;
    qn_hw_cdm_barrier_pack(pack_launch((uint8_t *)out, dispatch));
    return true;
}

bool qn_compute_finish(const struct qn_compute *compute, struct qn_command_pools *pools,
                       struct drm_asahi_cmd_compute *command)
{
    size_t launches_B = compute->stream.size;
    size_t stream_B = QN_HW_CDM_BARRIER_SIZE_B + launches_B + QN_HW_CDM_TERMINATE_SIZE_B;
    struct qn_span span =
        qn_pool_alloc(&pools->general, stream_B + QN_HW_STREAM_PAD_B, sizeof(uint32_t));
    if (!span.cpu)
        return false;

    /* Waiting for an earlier command invalidates no cache. Only some kernels add this barrier. */
    uint8_t *launches = (uint8_t *)span.cpu + QN_HW_CDM_BARRIER_SIZE_B;
    qn_hw_cdm_barrier_pack(span.cpu);
    if (launches_B)
        memcpy(launches, compute->stream.data, launches_B);
    qn_hw_cdm_terminate_pack(launches + launches_B);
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
