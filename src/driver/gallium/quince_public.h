/* What Mesa calls by name: the two ways to create a screen, and one that Gallium has no hook for.
 */
#pragma once

#include <stdbool.h>

struct draw_context;
struct pipe_context;
struct pipe_screen;
struct pipe_screen_config;
struct renderonly;
struct sw_winsys;

/* Without a render node from Mesa: opens the device that QUINCE_DEVICE names (by default the
 * simulator), and presents through the software winsys. */
struct pipe_screen *qn_screen_create_sw(struct sw_winsys *winsys,
                                        const struct pipe_screen_config *config);

/* On a render node, which stays the caller's. `display` is NULL unless kmsro gives one. */
struct pipe_screen *qn_screen_create_drm(int fd, struct renderonly *display,
                                         const struct pipe_screen_config *config);

/* For selection, feedback and the raster position. Until it is called again with NULL, draws run
 * their shaders and then give their primitives to Mesa's draw module, in place of the rasteriser.
 */
void qn_context_redirect_draws(struct pipe_context *pipe, struct draw_context *module,
                               bool runs_later_stages);
