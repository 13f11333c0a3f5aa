// Reaches the nodes of an acceleration structure.
#include "driver/kernels/memory.glsl"
#include "driver/rays/format.h"

RECORD_TYPES(Header, qn_bvh_header)

#define LINK_KIND(link) ((link) & QN_LINK_KIND_MASK)
#define LINK_OFFSET(link) ((link) & ~QN_LINK_KIND_MASK)

// The vector that lies `part_B` into the node at `offset_B`.
#define AT_NODE(pointer, structure, offset_B, part_B)                                              \
    pointer((structure) + uint64_t(uint(offset_B)) + (part_B)).value
#define NODE(structure, offset_B, part_B) AT_NODE(Vector, structure, offset_B, part_B)
#define FIXED_NODE(structure, offset_B, part_B) AT_NODE(FixedVector, structure, offset_B, part_B)
#define FIXED_FLOATS(structure, offset_B, part_B)                                                  \
    uintBitsToFloat(FIXED_NODE(structure, offset_B, part_B))
