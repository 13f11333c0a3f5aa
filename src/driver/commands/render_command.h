/* The registers of a render command that follow from its target and its actions. */
#pragma once

#include "driver/commands/render.h"

/* Fills in all but the addresses of the stream and of the scissor and depth-bias arrays. */
void qn_render_command_init(struct drm_asahi_cmd_render *command,
                            const struct qn_render_target *target,
                            const struct qn_render_actions *actions);
