// Turns the tree of Mesa's builder into an acceleration structure. Nodes keep their numbers. Each
// thread writes one box, its children's links to it, and those children that are leaves.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#include "nodes.glsl"
#include "vk_bvh.h"

layout(local_size_x = QN_KERNEL_THREADS) in;
layout(push_constant, scalar) uniform Arguments { qn_encode_arguments encode; };

RECORD_TYPES(Bounds, vk_aabb)
RECORD_TYPES(TreeBox, vk_ir_box_node)
RECORD_TYPES(TreeTriangle, vk_ir_triangle_node)
RECORD_TYPES(TreeAabb, vk_ir_aabb_node)
RECORD_TYPES(TreeInstance, vk_ir_instance_node)

#define SIZE_OF(pointer) uint(uint64_t(pointer(uint64_t(0)) + 1))
#define TREE_KIND_MASK 3u

uint tree_leaf_B()
{
    return encode.leaf_kind == QN_LINK_TRIANGLE ? SIZE_OF(TreeTriangle)
           : encode.leaf_kind == QN_LINK_AABB   ? SIZE_OF(TreeAabb)
                                                : (SIZE_OF(TreeInstance) + 7) & ~7u; // as in C
}

uint first_tree_box_B()
{
    return encode.leaf_count * tree_leaf_B();
}

uint first_leaf_B()
{
    return QN_BVH_ROOT + encode.box_count * QN_BOX_B;
}

void put_floats(uint offset_B, uint part_B, vec4 floats)
{
    NODE(encode.structure, offset_B, part_B) = floatBitsToUint(floats);
}

void put_triangle(uint offset_B, uint parent, vk_ir_triangle_node leaf)
{
    float v[3][3] = leaf.coords;
    NODE(encode.structure, offset_B, 0) =
        uvec4(parent, leaf.triangle_id, leaf.geometry_id_and_flags, floatBitsToUint(v[0][0]));
    put_floats(offset_B, 16, vec4(v[0][1], v[0][2], v[1][0], v[1][1]));
    put_floats(offset_B, 32, vec4(v[1][2], v[2][0], v[2][1], v[2][2]));
}

// The columns of these matrices are the transform's rows.
void put_instance(uint offset_B, uint parent, vk_ir_instance_node leaf)
{
    mat3x4 to_world = leaf.otw_matrix;
    mat3 back = inverse(mat3(to_world));
    vec3 shift = vec3(to_world[0].w, to_world[1].w, to_world[2].w);

    NODE(encode.structure, offset_B, 0) =
        uvec4(parent, leaf.instance_id, leaf.custom_instance_and_mask, leaf.sbt_offset_and_flags);
    NODE(encode.structure, offset_B, QN_INSTANCE_ADDRESS_B) = uvec4(unpack32(leaf.base_ptr), 0, 0);
    for (uint row = 0; row < 3; row++) {
        put_floats(offset_B, QN_INSTANCE_TO_OBJECT_B + 16 * row,
                   vec4(back[row], -dot(back[row], shift)));
        put_floats(offset_B, QN_INSTANCE_TO_WORLD_B + 16 * row, to_world[row]);
    }
}

uint put_leaf(uint tree_offset_B, uint parent)
{
    uint64_t leaf = encode.tree + tree_offset_B;
    uint offset_B = first_leaf_B() + tree_offset_B / tree_leaf_B() * encode.leaf_B;

    if (encode.leaf_kind == QN_LINK_TRIANGLE) {
        put_triangle(offset_B, parent, FixedTreeTriangle(leaf).value);
    } else if (encode.leaf_kind == QN_LINK_AABB) {
        vk_ir_aabb_node aabb = FixedTreeAabb(leaf).value;
        NODE(encode.structure, offset_B, 0) =
            uvec4(parent, aabb.primitive_id, aabb.geometry_id_and_flags, 0);
    } else {
        put_instance(offset_B, parent, FixedTreeInstance(leaf).value);
    }
    return offset_B | encode.leaf_kind;
}

bool is_empty(vk_aabb bounds)
{
    return !all(lessThanEqual(bounds.min, bounds.max));
}

// The test of a triangle rounds, by an amount that grows with its size. A ray that it accepts must
// not have missed the box, and nor must one that runs along a face.
vk_aabb widen(vk_aabb bounds)
{
    vec3 size = bounds.max - bounds.min;
    vec3 scale = max(abs(bounds.min), abs(bounds.max)) + max(size.x, max(size.y, size.z));
    vec3 margin = min(scale, 1e38) * exp2(-21.0) + 1e-20;
    return vk_aabb(bounds.min - margin, bounds.max + margin);
}

uint put_child(uint child, uint parent, out vk_aabb bounds)
{
    uint tree_offset_B = child & ~TREE_KIND_MASK;

    bounds = vk_aabb(vec3(0), vec3(0));
    if (child == VK_BVH_INVALID_NODE)
        return QN_LINK_NONE;

    vk_aabb exact = FixedBounds(encode.tree + tree_offset_B).value;
    if (is_empty(exact))
        return QN_LINK_NONE;
    bounds = widen(exact);
    if ((child & TREE_KIND_MASK) != vk_ir_node_internal)
        return put_leaf(tree_offset_B, parent);

    uint link = QN_BVH_ROOT + (tree_offset_B - first_tree_box_B()) / SIZE_OF(TreeBox) * QN_BOX_B;
    WORD(encode.structure, link / 4) = parent;
    return link;
}

// The builder of a top-level structure transforms these bounds, so they must be finite.
void put_header(vk_aabb bounds)
{
    vk_aabb box = is_empty(bounds) ? vk_aabb(vec3(0), vec3(0)) : widen(bounds);
    uint size_B = first_leaf_B() + encode.leaf_count * encode.leaf_B;
    uint instances = encode.leaf_kind == QN_LINK_INSTANCE ? encode.leaf_count : 0;

    Header(encode.structure).value = qn_bvh_header(
        float[](box.min.x, box.min.y, box.min.z), float[](box.max.x, box.max.y, box.max.z),
        first_leaf_B(), 0, size_B, uint64_t(size_B) + QN_SERIAL_HEADER_B + 8 * instances, instances,
        0);
    WORD(encode.structure, QN_BVH_ROOT / 4) = QN_LINK_END;
}

void main()
{
    uint number = gl_GlobalInvocationID.x, link = QN_BVH_ROOT + number * QN_BOX_B;
    vk_ir_box_node box =
        FixedTreeBox(encode.tree + (first_tree_box_B() + number * SIZE_OF(TreeBox))).value;
    vk_aabb a, b;

    PAIR(encode.structure, link / 4 + 2) =
        uvec2(put_child(box.children[0], link, a), put_child(box.children[1], link, b));
    put_floats(link, 16, vec4(a.min, a.max.x));
    put_floats(link, 32, vec4(a.max.yz, b.min.xy));
    put_floats(link, 48, vec4(b.min.z, b.max));
    if (number == 0)
        put_header(box.base.aabb);
}
