/* Polygon modes where the hardware's are not enough. */
#pragma once

#include "driver/gallium/geometry.h"

/* What the last shader before the rasteriser makes of a draw's primitives. */
static inline enum mesa_prim qn_last_primitive(const struct qn_context *context,
                                               enum mesa_prim mode)
{
    const struct qn_geometry_shader *shader = context->geometry_shader;
    return shader ? qn_geometry_shader_info(shader)->output_primitive : mode;
}

/* For a state in which some face is not filled. */
bool qn_needs_outline_shader(const struct qn_context *context, enum mesa_prim mode);

/* Whether a draw needs qn_add_outlines. */
static inline bool qn_draw_is_outlined(const struct qn_context *context, enum mesa_prim mode)
{
    const struct qn_rasterizer *rasterizer = context->rasterizer;
    return (rasterizer->faces || rasterizer->raster.polygon_mode != QN_HW_POLYGON_MODE_FILL) &&
           qn_needs_outline_shader(context, mode);
}

/* Adds an outline for each polygon mode. These return false if memory ran out. */
bool qn_add_outlines(struct qn_context *context, struct qn_geometry_call *call);
/* Adds one that changes no primitive, and leaves the bound state to the hardware. */
bool qn_add_whole_outline(struct qn_context *context, struct qn_geometry_call *call);

void qn_context_release_outlines(struct qn_context *context);
