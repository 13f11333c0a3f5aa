/* Lowers ray queries: each variable becomes the traversal's state, and each operation a function of
 * kernels/queries.comp. */
#include "driver/compiler/passes/passes.h"
#include "driver/kernels/kernel.h"
#include "driver/rays/rays.h"
#include "queries.spv.h"

#define VALUE(name) nir_ray_query_value_##name
#define HIT_VALUE(name) nir_ray_query_value_intersection_##name

static const char *const getters[] = {
    [VALUE(flags)] = "get_flags",
    [VALUE(tmin)] = "get_t_min",
    [VALUE(world_ray_origin)] = "get_world_origin",
    [VALUE(world_ray_direction)] = "get_world_direction",
    [HIT_VALUE(type)] = "get_type",
    [HIT_VALUE(candidate_aabb_opaque)] = "get_is_opaque",
    [HIT_VALUE(t)] = "get_t",
    [HIT_VALUE(barycentrics)] = "get_weights",
    [HIT_VALUE(front_face)] = "get_is_front",
    [HIT_VALUE(instance_id)] = "get_instance",
    [HIT_VALUE(instance_custom_index)] = "get_custom_index",
    [HIT_VALUE(instance_sbt_index)] = "get_record_offset",
    [HIT_VALUE(primitive_index)] = "get_primitive",
    [HIT_VALUE(geometry_index)] = "get_geometry",
    [HIT_VALUE(triangle_vertex_positions)] = "get_vertex",
    [HIT_VALUE(object_ray_origin)] = "get_object_origin",
    [HIT_VALUE(object_ray_direction)] = "get_object_direction",
    [HIT_VALUE(world_to_object)] = "get_to_object",
    [HIT_VALUE(object_to_world)] = "get_to_world",
};

static const nir_shader *find_library(struct qn_traversal *traversal)
{
    static const struct qn_own_kernel function = QN_FUNCTION(queries, "start");

    simple_mtx_lock(&traversal->lock);
    if (!traversal->library)
        traversal->library = qn_library_to_nir(&function);
    simple_mtx_unlock(&traversal->lock);
    return traversal->library;
}

void qn_traversal_finish(struct qn_traversal *traversal)
{
    ralloc_free(traversal->library);
}

static const char *function_for(const nir_intrinsic_instr *intr)
{
    switch (intr->intrinsic) {
    case nir_intrinsic_rq_initialize:
        return "start";
    case nir_intrinsic_rq_proceed:
        return "proceed";
    case nir_intrinsic_rq_terminate:
        return "terminate";
    case nir_intrinsic_rq_confirm_intersection:
        return "confirm";
    case nir_intrinsic_rq_generate_intersection:
        return "generate";
    case nir_intrinsic_rq_load:
        return getters[nir_intrinsic_ray_query_value(intr)];
    default:
        return NULL;
    }
}

static bool lower_operation(nir_builder *b, nir_intrinsic_instr *intr, void *library)
{
    const nir_intrinsic_info *info = &nir_intrinsic_infos[intr->intrinsic];
    const char *function = function_for(intr);
    nir_def *arguments[NIR_INTRINSIC_MAX_INPUTS];

    if (!function)
        return false;
    b->cursor = nir_before_instr(&intr->instr);
    for (unsigned i = 0; i < info->num_srcs; i++)
        arguments[i] = intr->src[i].ssa;
    if (intr->intrinsic == nir_intrinsic_rq_load) {
        arguments[1] = nir_imm_int(b, nir_intrinsic_committed(intr));
        arguments[2] = nir_imm_int(b, (int)nir_intrinsic_column(intr));
    }

    /* An array of queries may be in memory, which a traversal should not touch at each step. */
    nir_deref_instr *query = nir_src_as_deref(intr->src[0]), *copy = NULL;
    if (intr->intrinsic == nir_intrinsic_rq_proceed && nir_deref_instr_has_indirect(query)) {
        copy = nir_build_deref_var(b, nir_local_variable_create(b->impl, query->type, NULL));
        nir_copy_deref(b, copy, query);
        arguments[0] = &copy->def;
    }

    nir_def *result =
        qn_call(b, library, function, info->has_dest ? intr->def.num_components : 0, arguments);
    if (copy)
        nir_copy_deref(b, query, copy);
    if (result)
        nir_def_rewrite_uses(&intr->def, intr->def.bit_size == 1 ? nir_i2b(b, result) : result);
    nir_instr_remove(&intr->instr);
    return true;
}

bool qn_lower_ray_queries(nir_shader *nir, struct qn_traversal *traversal)
{
    const nir_shader *library = NULL;

    nir_foreach_function_temp_variable(variable, nir_shader_get_entrypoint(nir))
    {
        if (variable->data.ray_query) {
            library = find_library(traversal);
            variable->type =
                glsl_type_wrap_in_arrays(qn_parameter_type(library, "terminate"), variable->type);
            variable->data.ray_query = false;
        }
    }
    if (!library)
        return false;
    nir_fixup_deref_types(nir);
    nir_shader_intrinsics_pass(nir, lower_operation, nir_metadata_none, (void *)library);
    qn_resolve_calls(nir);
    return true;
}
