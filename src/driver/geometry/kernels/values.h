/* What the CPU and the kernels of geometry work share. Both C and GLSL include this, so addresses
 * come first in each struct, and every struct that has one is a whole number of them long. */
#ifndef QN_GEOMETRY_VALUES_H
#define QN_GEOMETRY_VALUES_H

#include "driver/kernels/arguments.h"

#define QN_GROUP_THREADS 32 /* Every workgroup is one SIMD group. */
#define QN_SLOT_WORDS 4
#define QN_XFB_BUFFERS 4
#define QN_VERTEX_VALUES_B 360 /* of the compiler's, which come before these */

/* ---- Lists of primitives ---- */

/* Where a corner is, unless it is at a fixed distance from its primitive's start. */
#define QN_PLACE_HUB 8     /* the run's first vertex */
#define QN_PLACE_CLOSING 9 /* the next vertex, or the first if there is none */
#define QN_PLACE_BEHIND 10 /* opposite the edge that a triangle shares with the one before */
#define QN_PLACE_AHEAD 11  /* the same for the one after */
#define QN_PLACE_BITS 4

/* How a topology makes primitives of a run of vertices. */
struct qn_primitive_shape {
    uint32_t least;  /* vertices that make a primitive */
    uint32_t step;   /* vertices that make one more */
    uint32_t halves; /* 1 if each step gives two triangles */
    uint32_t closes; /* 1 if one more primitive leads back to the start */
    uint32_t corners;
    uint32_t even_places, odd_places; /* of each corner; both 0 if the corners are in order */
    uint32_t padding;
};

struct qn_step_input {
    uint64_t arguments;         /* as the hardware reads those of an indirect draw */
    uint64_t indices;           /* a multiple of 4; 0 if the draw has none */
    uint32_t skipped, readable; /* indices before index 0, and from there on; later ones are 0 */
    uint32_t log2_index_B;
    uint32_t restarts, restart_index;
    uint32_t is_tessellated;
    QN_STRUCT(qn_primitive_shape) shape;
};

struct qn_list_arguments {
    uint32_t count, instances, first_index, base_vertex, base_instance;
};

/* Assembly can give each primitive a word that tells where in its strip it lies. A strip here is a
 * run of indices between restarts that makes any primitive. */
#define QN_MARK_FIRST 0x1
#define QN_MARK_LAST 0x2      /* It ends at the strip's last index. */
#define QN_MARK_STRIP_SHIFT 2 /* of the strip's number */

/* ---- Plans ---- */

struct qn_plan_grid {
    uint32_t threads[3], workgroup_size[3];
};

/* A step's first kernel reads the input's arguments, and writes this for the others. An item is
 * what one thread turns into primitives: a position among the indices, a patch, or an invocation of
 * a geometry shader. */
struct qn_plan {
    QN_STRUCT(qn_plan_grid) positions, vertices, items, lanes;
    uint32_t primitives, fed_vertices; /* of one instance */
    uint32_t distinct;                 /* indices found so far */
    uint32_t made_primitives, made_others;
    uint32_t is_listed; /* The tessellator's indices found room. */
    uint32_t xfb_starts_B[QN_XFB_BUFFERS];
};

#define QN_GROUP_WORDS 4 /* for each workgroup of items: two sums, and where its strip began */

/* What a part of an instance leaves for the next. The first starts from zeros. */
struct qn_geometry_carry {
    uint32_t strip_start;        /* the position where the open strip began */
    uint32_t strips, primitives; /* so far */
    uint32_t api[2];
};

/* ---- Tessellation ---- */

#define QN_DOMAIN_TRIANGLES 1
#define QN_DOMAIN_QUADS 2
#define QN_DOMAIN_ISOLINES 3
#define QN_SPACING_EQUAL 1
#define QN_SPACING_ODD 2
#define QN_SPACING_EVEN 3

#define QN_MAX_TESSELLATION_LEVEL 64
#define QN_POINT_BITS 15 /* of a tessellated vertex's index; the patch's number is above them */
#define QN_PATCH_LANES 8 /* share the work of listing a patch's primitives */

/* The words of a patch. Its own slots follow these, and then a record for each vertex. */
#define QN_PATCH_OUTER_LEVELS 0
#define QN_PATCH_INNER_LEVELS 4
#define QN_PATCH_ID 6
#define QN_PATCH_SEGMENTS 16 /* of each of the four sides, and then the two inner counts */
#define QN_PATCH_LENGTHS 22  /* of their whole segments */
#define QN_PATCH_HEADER_WORDS 28

/* The tessellator's results: the whole list, and two draws for the rasteriser. One is empty. */
struct qn_tessellated_draws {
    QN_STRUCT(qn_list_arguments) whole, listed;
    uint32_t unlisted[4];
};

/* Where a vertex shader that stands for a later stage finds what the steps before it left. A reader
 * needs only `records`, and a mesh shader's also `primitives`. */
struct qn_vertex_source {
    uint64_t records; /* or patches */
    uint64_t primitives;
    uint64_t plan, groups, offsets;
    uint64_t vertex_slots;
    uint32_t patch_slots, patch_words, patch_vertices;
    uint32_t domain, spacing, is_clockwise;
    uint32_t corners; /* 1 in point mode */
    uint32_t padding;
};

/* ---- Transform feedback and counters ---- */

#define QN_XFB_RESUMES 0xffffffffu

struct qn_xfb_buffer {
    uint64_t address;
    uint64_t counter_address; /* of a word that is left with the bytes filled; or 0 */
    uint32_t size_B;
    uint32_t stride_B; /* 0 if the shader writes nothing to it */
    uint32_t start_B;  /* at most size_B, or QN_XFB_RESUMES to start from the counter */
    uint32_t padding;
};

/* Addresses of 64-bit counts to add to, or 0. */
struct qn_step_counters {
    uint64_t vertices[2];
    uint64_t primitives[3];
    uint64_t items;
    uint64_t written, lost[2]; /* primitives that xfb had room for, and the rest */
};

/* ---- Task and mesh shaders ---- */

/* The workgroups of one draw, or those that one task workgroup launched. */
struct qn_mesh_run {
    uint64_t payload;
    uint32_t first; /* among those of all runs in its table */
    uint32_t size[3];
    uint32_t draw_id, padding;
};

#define QN_MESH_CORNER_BITS 2 /* of an index that names a corner; its primitive is above them */
#define QN_MESH_CULLS_NONE 0xffffffffu

struct qn_mesh_values {
    uint64_t runs;
    uint64_t launches, payloads; /* that task workgroups write: a run and a payload each */
    uint64_t primitives;         /* the records that mesh workgroups write */
    uint32_t run_count, payload_B;
    uint32_t max_primitives, corners, names_corners;
    uint32_t primitive_words, indices_word, cull_word;
};

/* ---- Steps ---- */

#define QN_STEP_API_WORDS 12

struct qn_step_values {
    QN_STRUCT(qn_step_input) from;
    QN_STRUCT(qn_step_counters) counters;
    QN_STRUCT(qn_mesh_values) mesh;
    uint64_t plan, old_carry, new_carry;
    uint64_t groups, offsets;           /* for sums over the items */
    uint64_t fed;                       /* the records of the input's vertices */
    uint64_t owners, numbers, distinct; /* 0 unless equal indices share a record */
    uint64_t emitted, ends, end_counts; /* of a geometry or mesh shader */
    uint64_t result, indices, marks;    /* of the list that the step makes */
    uint64_t room_used;                 /* if `indices` is shared, of a count of those taken */
    QN_STRUCT(qn_xfb_buffer) xfb[QN_XFB_BUFFERS];
    QN_STRUCT(qn_primitive_shape) output_shape;
    uint32_t first_instance, first, count; /* of the piece: positions, or tessellated primitives */
    uint32_t invocations;                  /* items for each primitive */
    uint32_t patches_per_group;
    uint32_t owner_shift;
    uint32_t max_vertices, stream;
    uint32_t room_size, opens_room;
    float default_levels[6];
    uint32_t api[QN_STEP_API_WORDS]; /* for a front end's own steps */
};

#endif
