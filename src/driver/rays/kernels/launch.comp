// What the shader of a pipeline needs of its launch. link.c puts these in line.
//
// A SIMD group traces a run of tiles, one after another, so the threads and their stacks are
// few whatever the launch's size. Rays of one tile tend to take the same path.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "driver/kernels/memory.glsl"
#include "driver/rays/format.h"

layout(push_constant, scalar) uniform Arguments { qn_ray_arguments launch; };

RECORD_TYPES(Tables, qn_ray_tables)

#define LANES 32u
#define TABLES FixedTables(launch.tables).value

uvec3 launch_size()
{
    return uvec3(FIXED_PAIR(launch.size, 0), FIXED_WORD(launch.size, 2));
}

uvec2 tile_size()
{
    return launch_size().y > 1 ? uvec2(8, LANES / 8) : uvec2(LANES, 1);
}

uvec2 tiles_in_layer()
{
    return (launch_size().xy + tile_size() - 1) / tile_size();
}

// Its first tile, and the one past its last.
uvec2 own_tiles()
{
    uint tiles = tiles_in_layer().x * tiles_in_layer().y * launch_size().z;
    uint each = (tiles + launch.groups - 1) / launch.groups;
    return min((gl_WorkGroupID.x + uvec2(0, 1)) * each, tiles);
}

// The last word says whether the launch has such an invocation.
uvec4 launch_id(const uint tile)
{
    uvec2 tiles = tiles_in_layer(), size = tile_size();
    uint lane = gl_LocalInvocationID.x, row = tile / tiles.x, layer = row / tiles.y;
    uvec2 id = uvec2(tile - row * tiles.x, row - layer * tiles.y) * size +
               uvec2(lane & size.x - 1, lane >> findLSB(size.x));
    return uvec4(id, layer, all(lessThan(id, launch_size().xy)));
}

uvec2 own_stack()
{
    return unpack32(launch.stacks + uint64_t(gl_GlobalInvocationID.x * launch.stack_B));
}

// Each of these gives the address of a shader record, which is 0 if its table has none.
uvec2 record_in(qn_record_table table, uint index)
{
    return unpack32(table.address == 0 ? 0 : table.address + uint64_t(index) * uint(table.stride_B));
}

uvec2 generation_record()
{
    return unpack32(TABLES.generation_address);
}

uvec2 miss_record(const uint index)
{
    return record_in(TABLES.misses, index & 0xffff);
}

uvec2 hit_record(const uint offset, const uint stride, const uint instance_offset,
                 const uint geometry)
{
    return record_in(TABLES.hits, instance_offset + geometry * (stride & 0xf) + (offset & 0xf));
}

uvec2 callable_record(const uint index)
{
    return record_in(TABLES.callables, index);
}

uvec2 key_in_record(const uint64_t record, const uint word)
{
    return record == 0 ? uvec2(0) : FIXED_PAIR(record, word);
}

void main() {}
