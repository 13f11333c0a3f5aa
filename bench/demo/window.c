/* The window and its events through Xlib, and pictures through libpng. */
#include "window.h"

#include <X11/keysym.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

bool window_open(struct window *window, bool is_visible, int width_px, int height_px)
{
    *window = (struct window){.width_px = width_px, .height_px = height_px};
    if (!is_visible)
        return true;
    Display *x11 = window->x11 = XOpenDisplay(NULL);
    if (!x11) {
        fputs("quince-demo: cannot open the X display; --off-screen needs none\n", stderr);
        return false;
    }

    window->id =
        XCreateSimpleWindow(x11, DefaultRootWindow(x11), 0, 0, width_px, height_px, 0, 0, 0);
    Atom close_request = XInternAtom(x11, "WM_DELETE_WINDOW", False);
    XSetWMProtocols(x11, window->id, &close_request, 1);
    XStoreName(x11, window->id, "Quince demo");
    XSelectInput(x11, window->id, KeyPressMask | StructureNotifyMask);
    XMapWindow(x11, window->id);
    XFlush(x11);
    return true;
}

void window_close(struct window *window)
{
    if (window->x11)
        XCloseDisplay(window->x11);
}

bool window_poll(struct window *window)
{
    while (window->x11 && XPending(window->x11)) {
        XEvent event;
        XNextEvent(window->x11, &event);
        if (event.type == ConfigureNotify) {
            window->width_px = event.xconfigure.width;
            window->height_px = event.xconfigure.height;
        }
        const KeySym key = event.type == KeyPress ? XLookupKeysym(&event.xkey, 0) : NoSymbol;
        if (event.type == ClientMessage || key == XK_Escape || key == XK_q)
            return false;
    }
    return true;
}

bool save_picture(const char *path, const void *pixels, unsigned format, int width_px,
                  int height_px)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = width_px,
                       .height = abs(height_px),
                       .format = format,
                       .message = "out of memory"};
    const int row_B = (height_px < 0 ? -4 : 4) * width_px;
    const bool saved = pixels && png_image_write_to_file(&image, path, false, pixels, row_B, NULL);
    if (!saved)
        fprintf(stderr, "quince-demo: cannot write %s: %s\n", path, image.message);
    return saved;
}
