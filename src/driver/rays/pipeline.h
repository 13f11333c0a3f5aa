/*
 * Ray-tracing pipelines. The GPU's calls do not nest and take no pointers, so a pipeline is one
 * compute shader: a loop in which each lane runs one piece of one of the application's shaders.
 *
 * A shader is cut into pieces at each trace and each call. A piece ends by naming the next one, by
 * a key of 64 bits. Keys are hashes of the code, so a shader record means the same in a library and
 * in every pipeline that links it. What outlives a piece is on a stack in device memory:
 *
 *     the caller's variables and values | struct qn_ray_call | the callee's
 */
#pragma once

#include "driver/rays/rays.h"

#define QN_MAX_HIT_ATTRIBUTES_B 32
#define QN_MAX_RAY_RECURSION 31

struct qn_ray_call {
    uint8_t candidate_attributes[QN_MAX_HIT_ATTRIBUTES_B], attributes[QN_MAX_HIT_ATTRIBUTES_B];
    uint64_t return_key, payload_address;
};

/* How far before a callee's frame it lies. */
#define QN_CALL_MEMBER_B(member)                                                                   \
    ((int)offsetof(struct qn_ray_call, member) - (int)sizeof(struct qn_ray_call))

/* Piece i has the key `key + i`. Any thread may use it. */
struct qn_ray_shader {
    _Atomic int references;
    gl_shader_stage stage;
    uint64_t key;
    uint32_t stack_B; /* that it holds while it calls */
    uint32_t piece_count;
    struct nir_shader **pieces;
};

/* Call it before the front end lowers bindings. */
void qn_prepare_ray_shader(struct nir_shader *nir);
/* Call it afterwards. Takes `nir` over, and returns NULL if memory ran out. */
struct qn_ray_shader *qn_ray_shader_create(struct nir_shader *nir);
/* Both accept NULL. */
struct qn_ray_shader *qn_ray_shader_ref(struct qn_ray_shader *shader);
void qn_ray_shader_unref(struct qn_ray_shader *shader);

/* Any of the three may be NULL. `main` is a generation, miss, closest-hit or callable shader. */
struct qn_ray_group {
    struct qn_ray_shader *main, *any_hit, *intersection;
};

/* What begins a shader record. A key of 0 names no shader. */
struct qn_ray_handle {
    uint64_t main_key, traversal_key;
    uint64_t zeros[2];
};

struct qn_ray_handle qn_ray_group_handle(const struct qn_ray_group *group);

/* Gives the compute shader, or NULL if memory ran out. Every ray also has `ray_flags`. */
struct nir_shader *qn_link_ray_pipeline(const struct qn_ray_group *groups, uint32_t count,
                                        uint32_t ray_flags, struct qn_traversal *traversal);

/* The stacks that the launches of one job share. It starts as zeros. */
struct qn_ray_stacks {
    uint64_t address, size_B;
};

/* Fills in the rest of `arguments`, and gives the launch's threads. `invocations` is at least the
 * launch's own count. The launch must not overlap another. */
uint32_t qn_job_plan_rays(struct qn_job *job, struct qn_ray_stacks *stacks, uint64_t invocations,
                          struct qn_ray_arguments *arguments);
