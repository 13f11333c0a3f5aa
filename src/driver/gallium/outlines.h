/* OpenGL's own steps of geometry work: polygon modes where the hardware's are not enough, and line
 * stipple. */
#pragma once

#include "driver/gallium/geometry.h"

/* For a state in which some face is not filled. `primitive` is what `last` gives. */
bool qn_needs_outline_shader(const struct qn_context *context, const struct qn_source *last,
                             enum mesa_prim primitive);

/* Whether a draw needs qn_add_outlines. */
static inline bool qn_draw_is_outlined(const struct qn_context *context,
                                       const struct qn_source *last, enum mesa_prim primitive)
{
    const struct qn_rasterizer *rasterizer = context->rasterizer;
    return (rasterizer->faces || rasterizer->raster.polygon_mode != QN_HW_POLYGON_MODE_FILL) &&
           qn_needs_outline_shader(context, last, primitive);
}

/* Adds an outline for each polygon mode. These return false if memory ran out. */
bool qn_add_outlines(struct qn_geometry_call *call);
/* Adds one that changes no primitive, and leaves the bound state to the hardware. */
bool qn_add_whole_outline(struct qn_geometry_call *call);
/* Stipples the lines that the draw or its outlines make, if the state asks for that. */
void qn_add_stipple(struct qn_geometry_call *call);

void qn_context_release_outlines(struct qn_context *context);

/* ---- stipple.c ---- */

struct qn_line_table qn_record_stipple(struct qn_geometry_encoder *encoder,
                                       const struct qn_geometry_request *request,
                                       const struct qn_geometry_list *lines);
