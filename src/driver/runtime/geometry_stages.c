/* Finds the shaders that geometry work needs beside the application's, and draws what it leaves. */
#include "driver/runtime/geometry_stages.h"

#include "driver/runtime/draw.h"

/* Any thread may ask, so the source's lock guards the place. */
static struct qn_source *find_derived(struct qn_source *source, unsigned corners)
{
    struct qn_source **derived = &source->derived[corners];
    simple_mtx_lock(&source->lock);
    if (!*derived) {
        *derived = qn_source_create(source->runtime,
                                    corners ? qn_build_passing_geometry_shader(source->nir, corners)
                                            : qn_build_reader(source->nir));
    }
    struct qn_source *found = *derived;
    simple_mtx_unlock(&source->lock);
    return found;
}

struct qn_geometry_shader qn_find_reader(struct qn_source *source)
{
    return qn_geometry_shader(source ? find_derived(source, 0) : NULL, MESA_SHADER_NONE);
}

static bool set_geometry_shader(struct qn_geometry_request *request, struct qn_source *source,
                                gl_shader_stage stage)
{
    request->geometry = qn_geometry_shader(source, stage);
    request->reader = qn_find_reader(source);
    return request->reader.source;
}

static struct nir_shader *build_control_shader(UNUSED const void *data, uint64_t slots)
{
    return qn_build_passing_control_shader(slots);
}

bool qn_request_stages(struct qn_geometry_request *request,
                       struct qn_source *const sources[QN_GEOMETRY_STAGES])
{
    struct qn_source *evaluation = sources[MESA_SHADER_TESS_EVAL];
    struct qn_source *control = evaluation ? sources[MESA_SHADER_TESS_CTRL] : NULL;

    request->draw.shader = qn_geometry_shader(sources[MESA_SHADER_VERTEX], MESA_SHADER_VERTEX);
    request->control = qn_geometry_shader(control, MESA_SHADER_TESS_CTRL);
    request->evaluation = qn_geometry_shader(evaluation, MESA_SHADER_TESS_EVAL);
    if (evaluation && !control) {
        control = qn_runtime_own_source(evaluation->runtime, build_control_shader, NULL,
                                        evaluation->stage.input_slots);
        request->control = qn_geometry_shader(control, MESA_SHADER_NONE);
    }
    return (control || !evaluation) &&
           (!sources[MESA_SHADER_GEOMETRY] ||
            set_geometry_shader(request, sources[MESA_SHADER_GEOMETRY], MESA_SHADER_GEOMETRY));
}

const struct qn_geometry_shader *qn_last_shader(const struct qn_geometry_request *request)
{
    if (request->geometry.source && request->geometry.stage != MESA_SHADER_NONE)
        return &request->geometry;
    return request->evaluation.source ? &request->evaluation : &request->draw.shader;
}

enum mesa_prim qn_last_primitive(struct qn_source *const sources[QN_GEOMETRY_STAGES],
                                 enum mesa_prim drawn)
{
    const struct qn_source *control = sources[MESA_SHADER_TESS_CTRL];
    const struct qn_source *evaluation = sources[MESA_SHADER_TESS_EVAL];
    if (sources[MESA_SHADER_GEOMETRY])
        return sources[MESA_SHADER_GEOMETRY]->stage.output_primitive;
    return evaluation ? qn_tessellated_primitive(control ? &control->stage : &evaluation->stage,
                                                 &evaluation->stage)
                      : drawn;
}

bool qn_request_passing_shader(struct qn_geometry_request *request)
{
    if (request->geometry.source)
        return true;
    const enum mesa_prim primitive =
        request->evaluation.source
            ? qn_tessellated_primitive(request->control.info, request->evaluation.info)
            : qn_topology_list((struct qn_topology){.primitive = request->draw.primitive,
                                                    .drops_adjacency = true});
    return set_geometry_shader(
        request, find_derived(qn_last_shader(request)->source, mesa_vertices_per_prim(primitive)),
        MESA_SHADER_NONE);
}

unsigned qn_draws_of_list(const struct qn_geometry_list *list,
                          struct qn_draw draws[QN_MAX_LIST_DRAWS])
{
    draws[0] = (struct qn_draw){
        .primitive = qn_primitive_from_mesa(list->primitive),
        .indirect_address = list->arguments_address,
        .index_size_B = list->index_size_B,
        .index_address = list->index_address,
        .index_limit_B = list->index_limit_B,
        .indices_are_inside = true,
    };
    if (!list->is_tessellated || list->index_limit_B >= list->most_positions * sizeof(uint32_t))
        return 1;
    draws[0].indirect_address += offsetof(struct qn_tessellated_draws, listed);
    draws[1] = (struct qn_draw){
        .primitive = draws[0].primitive,
        .indirect_address =
            list->arguments_address + offsetof(struct qn_tessellated_draws, unlisted),
    };
    return 2;
}
