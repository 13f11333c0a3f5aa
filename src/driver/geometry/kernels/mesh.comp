// What task and mesh shaders call, and the kernels that list a mesh shader's primitives in order.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "step.glsl"
#include "sums.glsl"

RECORD_TYPES(Run, qn_mesh_run)

#define RUN_B 32u
#define RUN(number) FixedRun(own.mesh.runs + uint64_t((number) * RUN_B)).value

// ---- For the shaders. `workgroup` counts from the start of the dispatch. ----

uint find_run(const uint workgroup)
{
    uint low = 0;
    for (uint count = own.mesh.run_count; count > 1; count -= count / 2) {
        if (RUN(low + count / 2).first <= own.first + workgroup)
            low += count / 2;
    }
    return low;
}

uvec3 run_size(const uint run)
{
    return uvec3(RUN(run).size[0], RUN(run).size[1], RUN(run).size[2]);
}

uvec3 place_in_run(const uint run, const uint workgroup)
{
    uvec3 size = run_size(run);
    uint number = own.first + workgroup - RUN(run).first, row = number / size.x;
    return uvec3(number - row * size.x, row % size.y, row / size.y);
}

uint run_draw_id(const uint run)
{
    return RUN(run).draw_id;
}

uvec2 run_payload(const uint run)
{
    return unpack32(RUN(run).payload);
}

uvec2 own_payload(const uint workgroup)
{
    return unpack32(own.mesh.payloads + uint64_t(workgroup * own.mesh.payload_B));
}

void launch_meshes(const uint run, const uint workgroup, const uvec3 size)
{
    Run(own.mesh.launches + uint64_t(workgroup * RUN_B)).value = qn_mesh_run(
        pack64(own_payload(workgroup)), 0, uint[](size.x, size.y, size.z), run_draw_id(run), 0);
}

// ---- Kernels ----

void plan_meshes()
{
    if (LANE == 0)
        PLAN.items = grid_of(own.count);
}

uint primitive_word(uint primitive, uint word)
{
    return FIXED_WORD(own.mesh.primitives, primitive * own.mesh.primitive_words + word);
}

bool is_drawn(uint primitive)
{
    return own.mesh.cull_word == QN_MESH_CULLS_NONE ||
           primitive_word(primitive, own.mesh.cull_word) == 0;
}

// The workgroup's first primitive, and the one past its last.
uvec2 own_primitives()
{
    return THREAD * own.mesh.max_primitives + uvec2(0, FIXED_WORD(own.end_counts, THREAD));
}

void count_primitives_of_meshes()
{
    uvec2 range = own_primitives();
    uint count = range.y - range.x;
    for (uint i = range.x; own.mesh.cull_word != QN_MESH_CULLS_NONE && i < range.y; i++)
        count -= is_drawn(i) ? 0 : 1;
    publish_counts(uvec2(count, 0));
}

void sum_meshes()
{
    uint primitives = sum_groups().x;
    if (LANE != 0)
        return;
    List(own.result).value = qn_list_arguments(primitives * own.mesh.corners, 1, 0, 0, 0);
    add_to_counter(own.counters.items, primitives);
}

uint index_of(uint primitive, uint corner)
{
    if (own.mesh.names_corners != 0)
        return primitive << QN_MESH_CORNER_BITS | corner;
    return THREAD * own.max_vertices +
           min(primitive_word(primitive, own.mesh.indices_word + corner), own.max_vertices - 1);
}

void list_meshes()
{
    uvec2 range = own_primitives();
    uint at = counts_before(own.groups, own.offsets, THREAD).x * own.mesh.corners;
    for (uint i = range.x; i < range.y; i++) {
        for (uint corner = is_drawn(i) ? 0 : own.mesh.corners; corner < own.mesh.corners; corner++)
            WORD(own.indices, at++) = index_of(i, corner);
    }
}
