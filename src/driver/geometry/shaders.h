/*
 * Compiles an application's shaders for the steps of geometry.h.
 *
 * Between stages a vertex is a record in memory: four words for each varying slot of a mask, in
 * the order of the slots. Whatever leaves a list of vertices also leaves a vertex shader that gives
 * them. An evaluation shader becomes one, and a geometry shader has a reader. So any later step,
 * and the rasteriser, need only know how to run a vertex shader.
 */
#pragma once

#include "driver/compiler/compiler.h"
#include "driver/geometry/topology.h"

#define QN_MAX_STREAMS 4

enum qn_geometry_role {
    QN_ROLE_OWN,  /* a control or geometry shader does its own work */
    QN_ROLE_FEED, /* a vertex shader writes the records that one of those reads */
    QN_ROLE_XFB,  /* it does transform feedback */
};

struct qn_geometry_variant {
    uint64_t fed_slots;   /* for QN_ROLE_FEED */
    uint32_t role;        /* enum qn_geometry_role */
    uint32_t xfb_buffers; /* a mask, for QN_ROLE_XFB */
};

struct qn_geometry_key {
    struct qn_geometry_variant variant;
    struct qn_attribute_key attributes[QN_MAX_ATTRIBUTES]; /* of a vertex shader */
    bool emulates_edges, zeroes_outside;                   /* as in a vertex key */
    uint8_t padding[6];
};

/* The stage values of every kernel here, and of the vertex shaders that stand for later stages. */
struct qn_geometry_values {
    struct qn_vertex_values vertex; /* The driver fills these in, for an application's. */
    struct qn_vertex_source source;
    struct qn_step_values step;
};

/* What a shader was, before it became a kernel or a vertex shader. */
struct qn_stage_info {
    uint64_t input_slots, output_slots; /* of each vertex */
    uint32_t patch_slots;               /* that a control shader uses, from VARYING_SLOT_PATCH0 */
    uint16_t xfb_strides_B[QN_MAX_XFB_BUFFERS]; /* 0 where xfb writes nothing */
    uint8_t xfb_streams[QN_MAX_XFB_BUFFERS];
    uint16_t max_vertices; /* that a geometry shader emits; of a patch, or 0 if that is not said */

    uint8_t input_primitive, output_primitive; /* enum mesa_prim; the second is points or a strip */
    uint8_t invocations, streams;              /* The second is a mask. */

    /* Either tessellation shader may say these. */
    uint8_t domain, spacing; /* or 0 */
    bool is_anticlockwise, makes_points;
};

static inline enum mesa_prim qn_tessellated_primitive(const struct qn_stage_info *control,
                                                      const struct qn_stage_info *evaluation)
{
    if (control->makes_points || evaluation->makes_points)
        return MESA_PRIM_POINTS;
    return control->domain == QN_DOMAIN_ISOLINES || evaluation->domain == QN_DOMAIN_ISOLINES
               ? MESA_PRIM_LINES
               : MESA_PRIM_TRIANGLES;
}

/* All these take shaders that have been through qn_preprocess_shader, with their bindings lowered.
 */

struct qn_stage_info qn_describe_stage(const struct nir_shader *nir);

/* Makes a vertex shader of an evaluation shader. Its summary still holds. */
void qn_lower_evaluation_shader(struct nir_shader *nir);

/* A vertex shader that outputs what a geometry shader emitted, and has its transform feedback. */
struct nir_shader *qn_build_reader(const struct nir_shader *geometry);
/* A geometry shader that hands on a vertex shader's primitives as they are, and adds their IDs. */
struct nir_shader *qn_build_passing_geometry_shader(const struct nir_shader *vertex,
                                                    unsigned corners);
/* A control shader that hands on these slots, and the default levels. */
struct nir_shader *qn_build_passing_control_shader(uint64_t slots);

/* Gives a compute shader; or NULL, and why. */
struct qn_shader *qn_compile_geometry(const struct nir_shader *source,
                                      const struct qn_geometry_key *key,
                                      struct qn_compile_error *error);
