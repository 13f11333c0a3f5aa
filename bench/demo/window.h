/* The demo's X11 window, or only a size when it draws off screen. */
#pragma once

#include <X11/Xlib.h>
#include <stdbool.h>

struct window {
    Display *x11; /* NULL when off screen */
    Window id;
    int width_px, height_px;
};

/* Prints the error and returns false if it cannot. */
bool window_open(struct window *window, bool is_visible, int width_px, int height_px);
void window_close(struct window *window);

/* Follows its size. Returns false once the user has closed it or pressed Escape or Q. */
bool window_poll(struct window *window);

/* Writes pixels of a PNG_FORMAT_* as a PNG; NULL ones stand for a lack of memory. With a negative
 * height the first row is the lowest. Prints the error and returns false if it cannot. */
bool save_picture(const char *path, const void *pixels, unsigned format, int width_px,
                  int height_px);
