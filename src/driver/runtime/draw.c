/* Derives the state of a draw. */
#include "driver/runtime/draw.h"

#include "driver/runtime/api_limits.h"
#define SAMPLE_GRID 16.0f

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
        .writes_memory = program->info.resources.writes_memory,
        .orders_pixels = info->orders_pixels,
    };
}

enum qn_hw_primitive qn_primitive_from_mesa(enum mesa_prim primitive)
{
    static const enum qn_hw_primitive primitives[] = {
        [MESA_PRIM_POINTS] = QN_HW_PRIMITIVE_POINTS,
        [MESA_PRIM_LINES] = QN_HW_PRIMITIVE_LINES,
        [MESA_PRIM_LINE_LOOP] = QN_HW_PRIMITIVE_LINE_LOOP,
        [MESA_PRIM_LINE_STRIP] = QN_HW_PRIMITIVE_LINE_STRIP,
        [MESA_PRIM_TRIANGLES] = QN_HW_PRIMITIVE_TRIANGLES,
        [MESA_PRIM_TRIANGLE_STRIP] = QN_HW_PRIMITIVE_TRIANGLE_STRIP,
        [MESA_PRIM_TRIANGLE_FAN] = QN_HW_PRIMITIVE_TRIANGLE_FAN,
    };
    assert(primitive < ARRAY_SIZE(primitives));
    return primitives[primitive];
}

void qn_sample_position(unsigned samples, unsigned sample, float xy[2])
{
    const struct qn_hw_samples_info *info = qn_hw_samples_info(samples);
    const uint64_t word = (info ? info : qn_hw_samples_info(1))->positions;
    struct qn_hw_sample_positions positions;
    qn_hw_sample_positions_unpack(&positions, &word);
    sample %= ARRAY_SIZE(positions.x);
    xy[0] = (float)positions.x[sample] / SAMPLE_GRID;
    xy[1] = (float)positions.y[sample] / SAMPLE_GRID;
}

struct qn_hw_viewport qn_viewport(const float translate[3], const float scale[3],
                                  bool depth_is_zero_to_one)
{
    return (struct qn_hw_viewport){
        .translate_x = translate[0],
        .scale_x = scale[0],
        .translate_y = translate[1],
        .scale_y = scale[1],
        .translate_z = depth_is_zero_to_one ? translate[2] : translate[2] - scale[2],
        .scale_z = depth_is_zero_to_one ? scale[2] : 2 * scale[2],
    };
}

void qn_limit_written_depth(const struct qn_draw_state *state, bool to_range,
                            struct qn_fragment_values *values)
{
    float near = to_range ? state->viewport.translate_z : 0;
    float far = to_range ? near + state->viewport.scale_z : 1;
    values->min_depth = MIN2(near, far);
    values->max_depth = MAX2(near, far);
    /* The fragment stage may not be in the state yet, and under this test no other depth matters.
     */
    if (state->depth_stencil.depth_test &&
        state->depth_stencil.depth_function == QN_HW_COMPARE_NEVER)
        values->min_depth = values->max_depth = 1;
}

void qn_widen_smooth_line(struct qn_draw_state *state, struct qn_fragment_values *values)
{
    const struct qn_hw_viewport *viewport = &state->viewport;
    values->smooth_line = (struct qn_smooth_line){
        .scale = {viewport->scale_x, viewport->scale_y},
        .translate = {viewport->translate_x, viewport->translate_y},
        .width_px = MIN2(state->raster.line_width_px, QN_MAX_SMOOTH_LINE_WIDTH_PX),
    };
    state->raster.line_width_px = (values->smooth_line.width_px + 1) * (float)M_SQRT2;
}

void qn_draw_each_sample(unsigned samples, struct qn_fragment_values *values,
                         void (*draw)(void *data), void *data)
{
    const uint32_t allowed = values->sample_mask;
    u_foreach_bit (sample, allowed & BITFIELD_MASK(samples)) {
        qn_sample_position(samples, sample, values->sample_position);
        values->sample_mask = BITFIELD_BIT(sample);
        draw(data);
    }
    values->sample_mask = allowed;
}
