/* Between a driver's bound shaders and src/driver/geometry. */
#pragma once

#include "driver/commands/render.h"
#include "driver/runtime/dispatch.h"
#include "driver/runtime/geometry_heap.h"

/* The stages before the fragment shader, by gl_shader_stage. */
#define QN_GEOMETRY_STAGES (MESA_SHADER_GEOMETRY + 1)

static inline struct qn_geometry_shader qn_geometry_shader(struct qn_source *source,
                                                           gl_shader_stage stage)
{
    return (struct qn_geometry_shader){source, source ? &source->stage : NULL, stage};
}

/* Of a geometry shader. Its source is NULL if memory ran out. */
struct qn_geometry_shader qn_find_reader(struct qn_source *source);

/* These return false if memory ran out. */

/* Gives a request its shaders, with a control shader and a reader where those are needed. */
bool qn_request_stages(struct qn_geometry_request *request,
                       struct qn_source *const sources[QN_GEOMETRY_STAGES]);
/* Adds a geometry shader that changes nothing, unless there is one. Each vertex is then shaded once
 * however many steps read it, and its primitive and instance are numbered by kernels. */
bool qn_request_passing_shader(struct qn_geometry_request *request);

/* The application's last shader before the rasteriser, and the primitives that it gives. */
const struct qn_geometry_shader *qn_last_shader(const struct qn_geometry_request *request);
enum mesa_prim qn_last_primitive(struct qn_source *const sources[QN_GEOMETRY_STAGES],
                                 enum mesa_prim drawn);

/* Whether it needs a passing shader so that one which writes memory runs once for a vertex, even if
 * xfb and the rasteriser both want it, or neither does. */
static inline bool qn_request_repeats_side_effects(const struct qn_geometry_request *request,
                                                   bool has_xfb)
{
    return (has_xfb || !request->rasterises) && !request->geometry.source &&
           qn_last_shader(request)->source->summary.has_side_effects;
}

/* As an encoder gives it. */
static inline struct qn_grid qn_geometry_grid(uint64_t address)
{
    return address ? (struct qn_grid){.sizes_address = address} : qn_grid_1d(QN_GROUP_THREADS);
}

/* The hardware's draws for a list that a step made. Returns how many there are. */
#define QN_MAX_LIST_DRAWS 2
unsigned qn_draws_of_list(const struct qn_geometry_list *list,
                          struct qn_draw draws[QN_MAX_LIST_DRAWS]);
