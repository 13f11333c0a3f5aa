/* Puts programs, and the memory that they read, into a batch. */
#include "driver/gallium/context.h"
#include "hw/images.h"

uint64_t qn_batch_upload(struct qn_batch *batch, const void *data, size_t size_B)
{
    struct qn_span span = qn_pool_alloc(&batch->job->pools.general, size_B + QN_BUFFER_SLACK_B,
                                        QN_HW_DESCRIPTOR_TABLE_ALIGN_B);
    if (!span.cpu) {
        batch->out_of_memory = true;
        return 0;
    }
    memcpy(span.cpu, data, size_B);
    return span.gpu;
}

void qn_batch_hold(struct qn_batch *batch, struct qn_program *program)
{
    struct qn_program **slot = util_dynarray_grow(&batch->job->programs, struct qn_program *, 1);
    if (!slot) {
        batch->out_of_memory = true;
        return;
    }
    program->references++;
    *slot = program;
}

uint32_t qn_batch_launch(struct qn_batch *batch, const struct qn_program *program,
                         const uint64_t roots[QN_ROOT_COUNT])
{
    const struct qn_launch launch = {
        .code = &program->code,
        .roots = roots,
        .root_count = QN_ROOT_COUNT,
        .tile = batch->tile_size,
    };
    uint32_t offset = qn_launch_emit(&batch->job->pools, &launch);
    batch->out_of_memory |= !offset;
    return offset;
}

struct qn_vertex_stage qn_vertex_stage(const struct qn_program *program, uint32_t launch_offset)
{
    const struct qn_vertex_info *info = &program->info.vertex;
    return (struct qn_vertex_stage){
        .launch_offset = launch_offset,
        .writes_point_size = info->writes_point_size,
        .writes_layer_viewport = info->writes_layer_viewport,
        .clip_distance_count = info->clip_distance_count,
    };
}

struct qn_fragment_stage qn_fragment_stage(const struct qn_program *program, uint32_t launch_offset)
{
    const struct qn_fragment_info *info = &program->info.fragment;
    return (struct qn_fragment_stage){
        .launch_offset = launch_offset,
        .inputs.smooth_words = info->varyings.smooth_count,
        .inputs.flat_words = info->varyings.flat_count,
        .inputs.linear_words = info->varyings.linear_count,
        .inputs.reads_primitive_id = info->reads_primitive_id,
        .inputs.reads_depth = info->reads_depth,
        .inputs.reads_point_coord = info->reads_point_coord,
        .triggers_tests = info->triggers_tests,
        .writes_depth = info->writes_depth,
        .needs_earlier_fragments = info->needs_earlier_fragments,
        .needs_whole_quads = info->needs_whole_quads,
    };
}
