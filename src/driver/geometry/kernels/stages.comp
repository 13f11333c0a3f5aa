// What an application's shaders call once they have become kernels, or stand in for a vertex shader.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "step.glsl"
#include "sums.glsl"
#include "tessellator.glsl"

// A vertex's ID, its instance, the base vertex and the base instance.
uvec4 describe_vertex(uint index, uint instance)
{
    qn_list_arguments draw = input_arguments();
    return uvec4(index + draw.base_vertex, instance + own.first_instance, draw.base_vertex,
                 draw.base_instance);
}

// A thread that feeds writes the record with its own number.
uvec4 fed_vertex()
{
    uint instance = THREAD / PLANNED.fed_vertices, number = THREAD - instance * PLANNED.fed_vertices;
    return describe_vertex(own.distinct != 0 ? FIXED_WORD(own.distinct, number) : index_at(number),
                           instance);
}

// One that does transform feedback stands for a corner of a primitive.
uvec4 xfb_vertex()
{
    uint primitive = THREAD / own.from.shape.corners, corner = THREAD - primitive * own.from.shape.corners;
    return describe_vertex(index_at(position_of(primitive, corner)), instance_of(primitive));
}

// A control shader's patch, its invocation, and whether there is one. A patch never spans two SIMD
// groups, so its invocations run in step.
uvec3 control_invocation()
{
    uint in_group = quotient(LANE, source.patch_vertices);
    uint number = gl_WorkGroupID.x * own.patches_per_group + in_group;
    return uvec3(number, LANE - in_group * source.patch_vertices,
                 in_group < own.patches_per_group && number < PLANNED.items.threads[0]);
}

// The index of an evaluation shader's vertex. In a draw without indices, each vertex finds its own.
uint tessellated_index(const uint vertex_id)
{
    if (FixedPlan(source.plan).value.is_listed != 0)
        return vertex_id;

    uint primitive = source.corners == 3 ? vertex_id / 3 : vertex_id >> source.corners - 1;
    uint corner = vertex_id - primitive * source.corners;
    uint patches = FixedPlan(source.plan).value.items.threads[0], number = 0, before = 0;
    for (uint bit = 1u << findMSB(patches); bit != 0; bit >>= 1) {
        uint later = min(number + bit, patches - 1);
        uint start = counts_before(source.groups, source.offsets, later).x;
        number = start <= primitive ? later : number;
        before = start <= primitive ? start : before;
    }
    uvec3 points = find_primitive(load_segments(number), primitive - before);
    return number << QN_POINT_BITS | (corner == 0 ? points.x : corner == 1 ? points.y : points.z);
}

uvec3 tessellated_coordinates(const uint index)
{
    return floatBitsToUint(locate_point(index));
}

// Notes a geometry shader's nth primitive, which `vertex` ends.
void note_end(const uint number, const uint vertex, const uint in_strip, const uint stream)
{
    WORD(own.ends, emitted_record(number)) =
        vertex << END_VERTEX_SHIFT | stream << END_STREAM_SHIFT | in_strip & END_IS_ODD;
}
