/*
 * An acceleration structure in memory, and the arguments of the kernels that use one. Both C and
 * GLSL include this.
 *
 *     header | boxes, the root first | leaves, all of one kind
 *
 * It is a binary tree. A box holds the bounds of its two children, so one step of a traversal
 * decides on both. A link is the offset of a node in bytes, with its kind in the low bits. So a
 * structure can be copied anywhere, and only an instance holds an address.
 *
 * Every node begins with the link to its parent. A ray that has run out of stack climbs by those.
 */
#ifndef QN_RAYS_FORMAT_H
#define QN_RAYS_FORMAT_H

#include "driver/kernels/arguments.h"

#define QN_LINK_KIND_MASK 0xfu
#define QN_LINK_BOX 0u
#define QN_LINK_TRIANGLE 1u
#define QN_LINK_AABB 2u
#define QN_LINK_INSTANCE 3u
/* These two are whole links. */
#define QN_LINK_NONE 4u /* a child that is missing or inactive */
#define QN_LINK_END 5u  /* the root's parent */

#define QN_BVH_OPAQUE 0x80000000u /* beside the number of a geometry */

struct qn_bvh_header {
    float low[3], high[3];
    uint32_t leaves_B; /* where they begin */
    uint32_t unused;
    uint64_t size_B, serialised_size_B, instance_count;
    uint64_t unused_too;
};

#define QN_BVH_ROOT 64u

/* Nodes, as the vectors of 16 bytes that shaders load. */
#define QN_BOX_B 64u      /* parent, 0, two links; then low and high of each child */
#define QN_TRIANGLE_B 48u /* parent, primitive, geometry; then three vertices */
#define QN_AABB_B 16u     /* parent, primitive, geometry, 0 */

/* Parent, number, custom index and mask, SBT offset and flags; then these. */
#define QN_INSTANCE_B 128u
#define QN_INSTANCE_TO_OBJECT_B 16u /* three rows */
#define QN_INSTANCE_ADDRESS_B 64u   /* of its structure; 0 if it is inactive */
#define QN_INSTANCE_TO_WORLD_B 80u

/* Vulkan's header for a serialised structure. The instances' addresses follow, then the bytes. */
#define QN_SERIAL_UUID_WORDS 8u
#define QN_SERIAL_HEADER_B 56u

#define QN_SORT_DIGITS 256u

/* Sorts pairs of a value and a key by one byte of the key. Each SIMD group has one run of them. */
struct qn_sort_arguments {
    uint64_t from, to;
    uint64_t counts; /* of each digit: in each run, and then in all */
    uint32_t pairs, runs, run_pairs, shift;
};

struct qn_encode_arguments {
    uint64_t structure;
    uint64_t tree; /* that Mesa's builder has made */
    uint32_t box_count, leaf_count, leaf_kind, leaf_B;
};

struct qn_serial_arguments {
    uint64_t structure, serialised; /* or a plain copy */
    uint32_t threads, padding;
    uint32_t uuids[QN_SERIAL_UUID_WORDS];
};

/* A table of shader records, as VkTraceRaysIndirectCommand2KHR has it. */
struct qn_record_table {
    uint64_t address, size_B, stride_B;
};

struct qn_ray_tables {
    uint64_t generation_address, generation_size_B;
    QN_STRUCT(qn_record_table) misses, hits, callables;
};

struct qn_ray_arguments {
    uint64_t tables; /* a struct qn_ray_tables */
    uint64_t size;   /* the launch's width, height and depth */
    uint64_t stacks;
    uint32_t stack_B, groups;
};

#endif
