/* Polygon modes where the hardware's are not enough. */
#pragma once

#include "driver/gallium/context.h"

/* For a state in which some face is not filled. */
bool qn_needs_outline_shader(const struct qn_context *context, enum mesa_prim mode);

/* Whether a draw must go to qn_draw_outlines. */
static inline bool qn_draw_is_outlined(const struct qn_context *context, enum mesa_prim mode)
{
    const struct qn_rasterizer *rasterizer = context->rasterizer;
    return (rasterizer->faces || rasterizer->raster.polygon_mode != QN_HW_POLYGON_MODE_FILL) &&
           qn_needs_outline_shader(context, mode);
}

void qn_draw_outlines(struct qn_context *context, const struct pipe_draw_info *info,
                      const struct pipe_draw_indirect_info *indirect,
                      const struct pipe_draw_start_count_bias *range);

void qn_context_release_outlines(struct qn_context *context);
