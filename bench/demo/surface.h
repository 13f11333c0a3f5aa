/* Where the demo draws: an X11 window, or an off-screen buffer. */
#pragma once

#include <stdbool.h>

struct surface;

/* Makes an OpenGL ES 3.0 context current. Prints the error and returns NULL if it cannot. */
struct surface *surface_open(bool in_window, int width_px, int height_px);
void surface_close(struct surface *surface);

void surface_size(const struct surface *surface, int *width_px, int *height_px);
/* Ends a frame. Returns false once the user has closed the window or pressed Escape or Q. */
bool surface_present(struct surface *surface);
/* Writes the frame drawn so far as a PNG. Prints the error and returns false if it cannot. */
bool surface_save(const struct surface *surface, const char *path);
