/*
 * Compiles an application's vertex and geometry shaders as the kernels that geometry.h runs.
 *
 * Between stages a vertex is a record in memory: four words for each varying slot of a mask, in
 * the order of the slots.
 */
#pragma once

#include "driver/compiler/compiler.h"
#include "driver/geometry/topology.h"

enum qn_geometry_role {
    QN_ROLE_FEED,  /* a vertex shader writes the records that the geometry shader reads */
    QN_ROLE_COUNT, /* the geometry shader counts what it would emit */
    QN_ROLE_EMIT,  /* it writes records, and indices that make a list of them */
    QN_ROLE_XFB,   /* a vertex shader, or a geometry shader's reader, does transform feedback */
};

struct qn_geometry_variant {
    uint64_t fed_slots; /* for QN_ROLE_FEED */
    struct qn_topology topology;
    uint8_t role;         /* enum qn_geometry_role */
    uint8_t index_size_B; /* 0 without indices */
    bool restart;         /* for the kernels of primitive assembly only */
    bool of_last_shader;  /* for QN_ROLE_FEED: a geometry shader's reader feeds, if there is one */
    bool is_outlined;     /* for the kernels of assembly and line stipple only */
};

struct qn_geometry_key {
    struct qn_geometry_variant variant;
    struct qn_attribute_key attributes[QN_MAX_ATTRIBUTES]; /* of a vertex shader */
    bool emulates_edges;
    uint8_t padding[7];
};

struct qn_geometry_shader_info {
    uint64_t input_slots, output_slots;
    uint32_t max_vertices;
    enum mesa_prim output_primitive; /* points or a strip */
};

/* These take shaders that have been through qn_preprocess_shader. */

struct qn_geometry_shader_info qn_describe_geometry_shader(const struct nir_shader *nir);

/* A new vertex shader that outputs what the geometry shader emitted, and has its transform
 * feedback. Its uniform buffer 0 holds the heap's 64-bit address. */
struct nir_shader *qn_build_geometry_reader(const struct nir_shader *nir);

/* Gives a compute shader whose stage values are a qn_geometry_values; or NULL, and why. */
struct qn_shader *qn_compile_geometry(const struct nir_shader *source,
                                      const struct qn_geometry_key *key,
                                      struct qn_compile_error *error);
