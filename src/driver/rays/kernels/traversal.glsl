// Walks a ray through an acceleration structure, the nearer child first.
//
// The stack is eight registers that shift. If it overflows, the oldest link falls off, and LOST
// comes up in its place. The ray then climbs from the node that it finished last, and finds the
// children that it has yet to visit by testing their boxes again. So any depth of tree takes the
// same room, and no memory.
#include "nodes.glsl"
#include "triangle.glsl"

#define LOST 6u // two more links
#define OVER 7u

// The ray's flags, with SPIR-V's values.
#define OPAQUE 0x1u
#define NOT_OPAQUE 0x2u
#define ENDS_AT_FIRST_HIT 0x4u
#define CULLS_BACK 0x10u
#define CULLS_FRONT 0x20u
#define CULLS_OPAQUE 0x40u
#define CULLS_NOT_OPAQUE 0x80u
#define SKIPS_TRIANGLES 0x100u
#define SKIPS_AABBS 0x200u
#define FLIPS_FACING 0x10000u // ours

// An instance's, with Vulkan's.
#define INSTANCE_FLAGS_SHIFT 24
#define INSTANCE_CULLS_NO_FACE 0x1u
#define INSTANCE_FLIPS_FACING 0x2u
#define INSTANCE_OPACITY_SHIFT 2 // to OPAQUE and NOT_OPAQUE

#define MASK_SHIFT 24

struct Hit {
    uint leaf, instance; // links; 0 if there is no hit
    float t;
    vec2 weights;
    uint is_front;
};

struct Query {
    uint64_t top;
    uint flags, mask;
    vec3 world_origin, world_direction;
    float t_min;

    // The structure that the ray is in, and the ray as that sees it.
    uint64_t structure;
    uint instance, rules;
    vec3 origin, inverse_direction;
    Shear shear;

    uint node, finished;
    uvec4 newer, older; // the stack

    Hit candidate, committed;
    uint candidate_is_opaque;
};

void push(inout Query query, uint link)
{
    query.older = uvec4(query.newer.w, query.older.xyz);
    query.newer = uvec4(link, query.newer.xyz);
}

void finish(inout Query query, uint link)
{
    query.finished = link;
    query.node = query.newer.x;
    query.newer = uvec4(query.newer.yzw, query.older.x);
    query.older = uvec4(query.older.yzw, LOST);
}

// A component of 0 would make a NaN of a plane through the origin.
void aim(inout Query query, uint64_t structure, vec3 origin, vec3 direction)
{
    const float least = exp2(-100.0);
    query.structure = structure;
    query.origin = origin;
    query.inverse_direction = 1 / mix(direction, vec3(least), lessThan(abs(direction), vec3(least)));
}

void descend(inout Query query)
{
    push(query, QN_LINK_END);
    query.node = QN_BVH_ROOT;
    query.finished = QN_LINK_END;
}

// Where the ray enters a box, and where it leaves, which is moved out by more than all rounding.
vec2 cross_box(inout Query query, vec3 low, vec3 high)
{
    precise vec3 a = (low - query.origin) * query.inverse_direction,
                 b = (high - query.origin) * query.inverse_direction;
    vec3 near = min(a, b), far = max(a, b);
    return vec2(max(max(near.x, near.y), max(near.z, query.t_min)),
                min(min(far.x, far.y), min(far.z, query.committed.t)) * (1 + exp2(-20.0)));
}

// The children's order does not depend on the hits so far, so a ray that climbs back finds the same.
void visit_box(inout Query query)
{
    uvec2 links = AT_NODE(FixedPair, query.structure, query.node, 8);
    vec4 p = FIXED_FLOATS(query.structure, query.node, 16),
         q = FIXED_FLOATS(query.structure, query.node, 32),
         r = FIXED_FLOATS(query.structure, query.node, 48);
    vec2 a = cross_box(query, p.xyz, vec3(p.w, q.xy)), b = cross_box(query, vec3(q.zw, r.x), r.yzw);
    uvec2 hit = mix(uvec2(QN_LINK_NONE), links, bvec2(a.x <= a.y, b.x <= b.y));

    bvec2 swaps = bvec2(b.x < a.x);
    links = mix(links, links.yx, swaps);
    hit = mix(hit, hit.yx, swaps);
    bvec2 is_done = equal(links, uvec2(query.finished));
    hit = mix(hit, uvec2(QN_LINK_NONE), bvec2(any(is_done), is_done.y));

    uint next = hit.x != QN_LINK_NONE ? hit.x : hit.y;
    if (all(notEqual(hit, uvec2(QN_LINK_NONE))))
        push(query, hit.y);
    if (next == QN_LINK_NONE)
        finish(query, query.node);
    else
        query.node = next;
}

vec3 transform(uint64_t top, uint instance, uint matrix_B, vec4 v)
{
    uint offset_B = LINK_OFFSET(instance);
    return vec3(dot(FIXED_FLOATS(top, offset_B, matrix_B), v),
                dot(FIXED_FLOATS(top, offset_B, matrix_B + 16), v),
                dot(FIXED_FLOATS(top, offset_B, matrix_B + 32), v));
}

uint64_t structure_of(uint64_t top, uint instance)
{
    return pack64(AT_NODE(FixedPair, top, LINK_OFFSET(instance), QN_INSTANCE_ADDRESS_B));
}

// The ray's flags, as an instance changes them.
uint rules_under(uint flags, uint instance_flags)
{
    if ((flags & (OPAQUE | NOT_OPAQUE)) == 0)
        flags |= instance_flags >> INSTANCE_OPACITY_SHIFT & (OPAQUE | NOT_OPAQUE);
    if ((instance_flags & INSTANCE_CULLS_NO_FACE) != 0)
        flags &= ~(CULLS_BACK | CULLS_FRONT);
    return flags | ((instance_flags & INSTANCE_FLIPS_FACING) != 0 ? FLIPS_FACING : 0);
}

bool enter_instance(inout Query query)
{
    uint instance = query.node;
    uvec4 words = FIXED_NODE(query.top, LINK_OFFSET(instance), 0);
    if ((words.z >> MASK_SHIFT & query.mask) == 0)
        return false;

    vec3 direction =
        transform(query.top, instance, QN_INSTANCE_TO_OBJECT_B, vec4(query.world_direction, 0));
    aim(query, structure_of(query.top, instance),
        transform(query.top, instance, QN_INSTANCE_TO_OBJECT_B, vec4(query.world_origin, 1)),
        direction);
    query.shear = shear_for(direction);
    query.instance = instance;
    query.rules = rules_under(query.flags, words.w >> INSTANCE_FLAGS_SHIFT);
    descend(query);
    return true;
}

// Notes the opacity, and says whether the rules let the primitive through.
bool admit(inout Query query, uint geometry, uint culling_flags)
{
    bool is_opaque = (query.rules & OPAQUE) != 0 ||
                     ((query.rules & NOT_OPAQUE) == 0 && (geometry & QN_BVH_OPAQUE) != 0);
    query.candidate_is_opaque = uint(is_opaque);
    return (query.rules & (culling_flags | (is_opaque ? CULLS_OPAQUE : CULLS_NOT_OPAQUE))) == 0;
}

bool test_triangle(inout Query query)
{
    uint offset_B = query.node - QN_LINK_TRIANGLE;
    uvec4 words = FIXED_NODE(query.structure, offset_B, 0);
    vec4 p = FIXED_FLOATS(query.structure, offset_B, 16),
         q = FIXED_FLOATS(query.structure, offset_B, 32);
    Crossing crossing;
    bool is_inside = cross_triangle(
        query.shear, vec3(uintBitsToFloat(words.w), p.xy) - query.origin,
        vec3(p.zw, q.x) - query.origin, q.yzw - query.origin, crossing);
    bool is_front = crossing.is_front != ((query.rules & FLIPS_FACING) != 0);
    bool is_admitted =
        admit(query, words.z, SKIPS_TRIANGLES | (is_front ? CULLS_FRONT : CULLS_BACK));

    query.candidate = Hit(query.node, query.instance, crossing.t, crossing.weights, uint(is_front));
    return all(bvec4(is_inside, is_admitted, crossing.t > query.t_min,
                     crossing.t < query.committed.t));
}

bool test_aabb(inout Query query)
{
    query.candidate = Hit(query.node, query.instance, 0, vec2(0), 0);
    return admit(query, AT_NODE(FixedWord, query.structure, LINK_OFFSET(query.node), 8),
                 SKIPS_AABBS);
}

void commit(inout Query query)
{
    query.committed = query.candidate;
    if ((query.flags & ENDS_AT_FIRST_HIT) != 0)
        query.node = OVER;
}

// Deals with any link but a box's. Returns whether the application must decide on a candidate.
bool visit_other(inout Query query)
{
    uint link = query.node, kind = LINK_KIND(link);
    bool is_candidate = false;

    if (kind == QN_LINK_TRIANGLE) {
        is_candidate = test_triangle(query);
    } else if (kind == QN_LINK_AABB) {
        is_candidate = test_aabb(query);
    } else if (kind == QN_LINK_INSTANCE) {
        if (enter_instance(query))
            return false;
    } else if (kind == LOST) {
        query.node = AT_NODE(FixedWord, query.structure, LINK_OFFSET(query.finished), 0);
        return false;
    } else if (query.instance == 0) {
        query.node = OVER;
        return false;
    } else {
        link = query.instance;
        query.instance = 0;
        aim(query, query.top, query.world_origin, query.world_direction);
    }
    finish(query, link);

    bool is_certain = all(bvec3(is_candidate, kind == QN_LINK_TRIANGLE,
                                query.candidate_is_opaque != 0));
    if (is_certain)
        commit(query);
    return is_candidate != is_certain;
}
