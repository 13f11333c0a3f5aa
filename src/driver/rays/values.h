/* The variables of a pipeline's compute shader, and the built-in values that are read from them. */
#pragma once

#include "nir_builder.h"

/* In the order of the sources of NIR's rt_trace_ray. */
enum qn_trace_argument {
    QN_TRACE_STRUCTURE,
    QN_TRACE_FLAGS,
    QN_TRACE_MASK,
    QN_TRACE_RECORD_OFFSET,
    QN_TRACE_RECORD_STRIDE,
    QN_TRACE_MISS_INDEX,
    QN_TRACE_ORIGIN,
    QN_TRACE_T_MIN,
    QN_TRACE_DIRECTION,
    QN_TRACE_T_MAX,
    QN_TRACE_ARGUMENTS,
};

struct qn_ray_variables {
    nir_variable *launch_id, *launch_size;
    nir_variable *key;    /* of the piece that runs next */
    nir_variable *frame;  /* the address of that piece's part of the stack */
    nir_variable *record; /* the address of its shader record */
    nir_variable *trace[QN_TRACE_ARGUMENTS];

    /* These last from a traversal to the start of its closest-hit or miss shader. */
    nir_variable *query, *hit_kind;

    /* And these are about one candidate. */
    nir_variable *candidate_t, *candidate_kind, *is_accepted, *ends_traversal;
};

void qn_create_ray_variables(nir_shader *nir, struct qn_ray_variables *variables);

static inline nir_def *qn_ray_query(nir_builder *b, const struct qn_ray_variables *variables)
{
    return &nir_build_deref_var(b, variables->query)->def;
}

#define QN_QUERY_VALUE(b, variables, words, name, is_committed)                                    \
    nir_rq_load(b, words, 32, qn_ray_query(b, variables),                                          \
                .ray_query_value = nir_ray_query_value_##name, .committed = (is_committed))
#define QN_QUERY_TRUTH(b, variables, name, is_committed)                                           \
    nir_rq_load(b, 1, 1, qn_ray_query(b, variables),                                               \
                .ray_query_value = nir_ray_query_value_##name, .committed = (is_committed))

/* Whether it loads a built-in value that a trace or a call changes. */
bool qn_is_ray_value(const nir_intrinsic_instr *intr);

/* What a shader of that stage gets from the intrinsic; NULL unless it loads a built-in value. */
nir_def *qn_load_ray_value(nir_builder *b, const struct qn_ray_variables *variables,
                           gl_shader_stage stage, const nir_intrinsic_instr *intr);
