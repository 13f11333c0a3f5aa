// SPIR-V's operations on ray queries, which queries.c puts in line. Values travel as words.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "traversal.glsl"

#define NUMBER_MASK 0xffffffu // of a custom index, an SBT offset or a geometry

// With more, lanes that have come to a leaf wait long for the others. With fewer, the code for
// leaves runs often, for few lanes.
#define BOXES_IN_A_TURN 3

void start(inout Query query, const uint64_t top, const uint flags, const uint mask,
           const vec3 origin, const float t_min, const vec3 direction, const float t_max)
{
    const Hit none = Hit(0, 0, t_max, vec2(0), 0);
    query = Query(top, flags, mask, origin, direction, t_min, top, 0, 0, origin, vec3(0),
                  Shear(vec3(0), 0), 0, 0, uvec4(LOST), uvec4(LOST), none, none, 0);
    aim(query, top, origin, direction);
    descend(query);
    if (top == 0)
        query.node = OVER;
}

// The lanes of a SIMD group all reach a leaf before any tests one, as that costs most.
uint proceed(inout Query query)
{
    while (query.node != OVER) {
        for (uint i = 0; i < BOXES_IN_A_TURN && LINK_KIND(query.node) == QN_LINK_BOX; i++)
            visit_box(query);
        if (LINK_KIND(query.node) != QN_LINK_BOX && visit_other(query))
            return 1;
    }
    return 0;
}

void terminate(inout Query query)
{
    query.node = OVER;
}

void confirm(inout Query query)
{
    commit(query);
}

void generate(inout Query query, const float t)
{
    query.candidate.t = t;
    commit(query);
}

// ---- The ray ----

uint get_flags(inout Query query)
{
    return query.flags;
}

uint get_t_min(inout Query query)
{
    return floatBitsToUint(query.t_min);
}

uvec3 get_world_origin(inout Query query)
{
    return floatBitsToUint(query.world_origin);
}

uvec3 get_world_direction(inout Query query)
{
    return floatBitsToUint(query.world_direction);
}

// ---- A hit. Programs ask about one that does not exist, and must get an answer. ----

#define HIT (is_committed != 0 ? query.committed : query.candidate)
#define OF_HIT(value, otherwise) (HIT.leaf != 0 ? value : otherwise)
#define INSTANCE_WORD(word)                                                                        \
    OF_HIT(AT_NODE(FixedWord, query.top, LINK_OFFSET(HIT.instance), 4 * (word)), 0)
#define IN_LEAF(pointer, part_B)                                                                   \
    AT_NODE(pointer, structure_of(query.top, HIT.instance), LINK_OFFSET(HIT.leaf), part_B)
#define TRANSFORMED(matrix_B, v)                                                                   \
    floatBitsToUint(OF_HIT(transform(query.top, HIT.instance, matrix_B, v), vec3(0)))

RECORD_TYPES(Vertex, uvec3)

// SPIR-V numbers committed hits as our links are, and candidates one lower.
uint get_type(inout Query query, const uint is_committed)
{
    return LINK_KIND(HIT.leaf) - (is_committed != 0 ? 0 : 1);
}

uint get_is_opaque(inout Query query)
{
    return query.candidate_is_opaque;
}

uint get_t(inout Query query, const uint is_committed)
{
    return floatBitsToUint(HIT.t);
}

uvec2 get_weights(inout Query query, const uint is_committed)
{
    return floatBitsToUint(HIT.weights);
}

uint get_is_front(inout Query query, const uint is_committed)
{
    return HIT.is_front;
}

uint get_instance(inout Query query, const uint is_committed)
{
    return INSTANCE_WORD(1);
}

uint get_custom_index(inout Query query, const uint is_committed)
{
    return INSTANCE_WORD(2) & NUMBER_MASK;
}

uint get_record_offset(inout Query query, const uint is_committed)
{
    return INSTANCE_WORD(3) & NUMBER_MASK;
}

uint get_primitive(inout Query query, const uint is_committed)
{
    return OF_HIT(IN_LEAF(FixedWord, 4), 0);
}

uint get_geometry(inout Query query, const uint is_committed)
{
    return OF_HIT(IN_LEAF(FixedWord, 8), 0) & NUMBER_MASK;
}

uvec3 get_vertex(inout Query query, const uint is_committed, const uint column)
{
    return LINK_KIND(HIT.leaf) == QN_LINK_TRIANGLE ? IN_LEAF(FixedVertex, 12 * (column + 1))
                                                   : uvec3(0);
}

uvec3 get_object_origin(inout Query query, const uint is_committed)
{
    return TRANSFORMED(QN_INSTANCE_TO_OBJECT_B, vec4(query.world_origin, 1));
}

uvec3 get_object_direction(inout Query query, const uint is_committed)
{
    return TRANSFORMED(QN_INSTANCE_TO_OBJECT_B, vec4(query.world_direction, 0));
}

uvec3 matrix_column(uint64_t top, Hit hit, uint matrix_B, uint column)
{
    if (hit.leaf == 0)
        return uvec3(0);
    uint64_t first = top + LINK_OFFSET(hit.instance) + (matrix_B + 4 * column);
    return uvec3(FIXED_WORD(first, 0), FIXED_WORD(first, 4), FIXED_WORD(first, 8));
}

uvec3 get_to_object(inout Query query, const uint is_committed, const uint column)
{
    return matrix_column(query.top, HIT, QN_INSTANCE_TO_OBJECT_B, column);
}

uvec3 get_to_world(inout Query query, const uint is_committed, const uint column)
{
    return matrix_column(query.top, HIT, QN_INSTANCE_TO_WORLD_B, column);
}

void main() {}
