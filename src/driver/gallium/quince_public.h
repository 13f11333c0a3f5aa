/* The two ways in which Mesa creates a Quince screen. */
#pragma once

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
