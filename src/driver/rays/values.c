/* Most built-in values of a pipeline's shaders are those of its one ray query. */
#include "driver/rays/values.h"

#include "driver/rays/pipeline.h"

#define FROM(intrinsic, value) {nir_intrinsic_load_##intrinsic, nir_ray_query_value_##value}

static const struct {
    nir_intrinsic_op intrinsic;
    nir_ray_query_value value;
} of_query[] = {
    FROM(ray_world_origin, world_ray_origin),
    FROM(ray_world_direction, world_ray_direction),
    FROM(ray_t_min, tmin),
    FROM(ray_t_max, intersection_t),
    FROM(ray_object_origin, intersection_object_ray_origin),
    FROM(ray_object_direction, intersection_object_ray_direction),
    FROM(ray_object_to_world, intersection_object_to_world),
    FROM(ray_world_to_object, intersection_world_to_object),
    FROM(ray_geometry_index, intersection_geometry_index),
    FROM(ray_instance_custom_index, intersection_instance_custom_index),
    FROM(ray_triangle_vertex_positions, intersection_triangle_vertex_positions),
    FROM(instance_id, intersection_instance_id),
    FROM(primitive_id, intersection_primitive_index),
};

void qn_create_ray_variables(nir_shader *nir, struct qn_ray_variables *variables)
{
#define VARIABLE(name, type)                                                                       \
    variables->name = nir_variable_create(nir, nir_var_shader_temp, type, #name)
    VARIABLE(launch_id, glsl_uvec_type(3));
    VARIABLE(launch_size, glsl_uvec_type(3));
    VARIABLE(key, glsl_uint64_t_type());
    VARIABLE(frame, glsl_uint64_t_type());
    VARIABLE(record, glsl_uint64_t_type());
    for (unsigned i = 0; i < QN_TRACE_ARGUMENTS; i++) {
        const bool is_vector = i == QN_TRACE_ORIGIN || i == QN_TRACE_DIRECTION;
        VARIABLE(trace[i], i == QN_TRACE_STRUCTURE ? glsl_uint64_t_type()
                                                   : glsl_uvec_type(is_vector ? 3 : 1));
    }
    VARIABLE(query, glsl_uint64_t_type());
    VARIABLE(hit_kind, glsl_uint_type());
    VARIABLE(candidate_t, glsl_uint_type());
    VARIABLE(candidate_kind, glsl_uint_type());
    VARIABLE(is_accepted, glsl_bool_type());
    VARIABLE(ends_traversal, glsl_bool_type());
    variables->query->data.ray_query = true;
}

static const nir_ray_query_value *find_in_query(nir_intrinsic_op intrinsic)
{
    for (unsigned i = 0; i < ARRAY_SIZE(of_query); i++) {
        if (of_query[i].intrinsic == intrinsic)
            return &of_query[i].value;
    }
    return NULL;
}

bool qn_is_ray_value(const nir_intrinsic_instr *intr)
{
    const nir_intrinsic_op op = intr->intrinsic;
    return find_in_query(op) || op == nir_intrinsic_load_ray_flags ||
           op == nir_intrinsic_load_cull_mask || op == nir_intrinsic_load_ray_hit_kind ||
           op == nir_intrinsic_load_shader_record_ptr;
}

nir_def *qn_load_ray_value(nir_builder *b, const struct qn_ray_variables *variables,
                           gl_shader_stage stage, const nir_intrinsic_instr *intr)
{
    const bool is_candidate = stage == MESA_SHADER_ANY_HIT || stage == MESA_SHADER_INTERSECTION;

    switch (intr->intrinsic) {
    case nir_intrinsic_load_ray_launch_id:
        return nir_load_var(b, variables->launch_id);
    case nir_intrinsic_load_ray_launch_size:
        return nir_load_var(b, variables->launch_size);
    case nir_intrinsic_load_shader_record_ptr:
        return nir_iadd_imm(b, nir_load_var(b, variables->record), sizeof(struct qn_ray_handle));
    case nir_intrinsic_load_ray_flags:
        return nir_load_var(b, variables->trace[QN_TRACE_FLAGS]);
    case nir_intrinsic_load_cull_mask:
        return nir_iand_imm(b, nir_load_var(b, variables->trace[QN_TRACE_MASK]), UINT8_MAX);
    case nir_intrinsic_load_ray_hit_kind:
        return nir_load_var(b, is_candidate ? variables->candidate_kind : variables->hit_kind);
    case nir_intrinsic_load_ray_t_max:
        return stage == MESA_SHADER_ANY_HIT ? nir_load_var(b, variables->candidate_t)
                                            : QN_QUERY_VALUE(b, variables, 1, intersection_t, true);
    default:
        break;
    }

    const nir_ray_query_value *value = find_in_query(intr->intrinsic);
    if (!value)
        return NULL;
    return nir_rq_load(b, intr->def.num_components, 32, qn_ray_query(b, variables),
                       .ray_query_value = *value, .committed = !is_candidate,
                       .column = nir_intrinsic_has_column(intr) ? nir_intrinsic_column(intr) : 0);
}
