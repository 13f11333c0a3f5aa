/*
 * Task and mesh shaders, as compute shaders.
 *
 * The workgroups of many draws, or of many task workgroups, run as one row: a table of runs tells
 * each which it is. A task workgroup leaves a run of mesh workgroups. A mesh workgroup has room for
 * all the vertices and primitives that it may write, as records (shaders.h), and a reader gives
 * them to the rasteriser.
 */
#pragma once

#include "compiler/shader_enums.h"
#include "driver/geometry/shaders.h"

#define QN_MAX_MESH_OUTPUTS 256 /* vertices, and primitives */
#define QN_MAX_MESH_THREADS 1024
#define QN_MAX_MESH_WORKGROUPS (1u << 22) /* of a draw, or of one task workgroup */
#define QN_MAX_TASK_PAYLOAD_B 16384

/* Has no padding. A task shader has only a payload. */
struct qn_mesh_info {
    uint64_t vertex_slots, primitive_slots;
    uint8_t components[VARYING_SLOT_MAX]; /* masks of those that may be written */
    uint16_t max_vertices, max_primitives;
    uint8_t corners, clip_distances, cull_distances;
    uint8_t unused[5];
    uint32_t payload_B;
};

/* If not, primitives can share the reader's vertices. */
static inline bool qn_mesh_shades_primitives(const struct qn_mesh_info *info)
{
    return info->primitive_slots & ~(BITFIELD64_BIT(VARYING_SLOT_PRIMITIVE_INDICES) |
                                     BITFIELD64_BIT(VARYING_SLOT_CULL_PRIMITIVE));
}

/* Takes a task or mesh shader whose bindings are lowered, but not its outputs or its payload. The
 * compute shader's values are a struct qn_geometry_values. */
void qn_lower_mesh_stage(struct nir_shader *nir, struct qn_mesh_info *info);
struct nir_shader *qn_build_mesh_reader(const struct qn_mesh_info *info);

/* Its first step, which fills in what `info` says of outputs. */
void qn_lower_mesh_outputs(struct nir_shader *nir, struct qn_mesh_info *info);
