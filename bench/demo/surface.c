/* EGL on X11 or with no window system. */
#include "surface.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>
#include <X11/Xlib.h>
#include <X11/keysym.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

struct surface {
    Display *x11; /* NULL when off screen */
    EGLDisplay display;
    EGLSurface egl;
    int width_px, height_px;
};

static EGLSurface open_window(struct surface *surface, EGLConfig config)
{
    Display *x11 = surface->x11;
    Window window = XCreateSimpleWindow(x11, DefaultRootWindow(x11), 0, 0, surface->width_px,
                                        surface->height_px, 0, 0, 0);
    Atom close_request = XInternAtom(x11, "WM_DELETE_WINDOW", False);
    XSetWMProtocols(x11, window, &close_request, 1);
    XStoreName(x11, window, "Quince demo");
    XSelectInput(x11, window, KeyPressMask | StructureNotifyMask);
    XMapWindow(x11, window);
    return eglCreatePlatformWindowSurface(surface->display, config, &window, NULL);
}

/* EGL sorts the deepest colours first, so look for exactly eight bits. */
static EGLConfig choose_config(const struct surface *surface)
{
    const EGLint wanted[] = {EGL_SURFACE_TYPE,
                             surface->x11 ? EGL_WINDOW_BIT : EGL_PBUFFER_BIT,
                             EGL_RENDERABLE_TYPE,
                             EGL_OPENGL_ES3_BIT,
                             EGL_DEPTH_SIZE,
                             24,
                             EGL_NONE};
    EGLConfig configs[256];
    EGLint count = 0, red_bits;
    eglChooseConfig(surface->display, wanted, configs, sizeof(configs) / sizeof(*configs), &count);
    for (EGLint i = 0; i < count; i++) {
        if (eglGetConfigAttrib(surface->display, configs[i], EGL_RED_SIZE, &red_bits) &&
            red_bits == 8)
            return configs[i];
    }
    return NULL;
}

static const char *set_up(struct surface *surface, bool in_window)
{
    if (in_window && !(surface->x11 = XOpenDisplay(NULL)))
        return "cannot open the X display; --off-screen needs none";
    surface->display = eglGetPlatformDisplay(
        in_window ? EGL_PLATFORM_X11_KHR : EGL_PLATFORM_SURFACELESS_MESA, surface->x11, NULL);
    if (!eglInitialize(surface->display, NULL, NULL))
        return "cannot start EGL";

    EGLConfig config = choose_config(surface);
    if (!config)
        return "EGL offers no OpenGL ES 3.0 with 8-bit colour and a depth buffer";

    const EGLint size[] = {EGL_WIDTH, surface->width_px, EGL_HEIGHT, surface->height_px, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    surface->egl = in_window ? open_window(surface, config)
                             : eglCreatePbufferSurface(surface->display, config, size);
    EGLContext context = eglCreateContext(surface->display, config, EGL_NO_CONTEXT, version);
    if (!surface->egl || !context ||
        !eglMakeCurrent(surface->display, surface->egl, surface->egl, context))
        return "cannot make an OpenGL ES 3.0 context";
    eglSwapInterval(surface->display, 0);
    return NULL;
}

struct surface *surface_open(bool in_window, int width_px, int height_px)
{
    struct surface *surface = malloc(sizeof(*surface));
    if (!surface)
        return NULL;
    *surface = (struct surface){.width_px = width_px, .height_px = height_px};

    const char *error = set_up(surface, in_window);
    if (!error)
        return surface;
    fprintf(stderr, "quince-demo: %s\n", error);
    surface_close(surface);
    return NULL;
}

void surface_close(struct surface *surface)
{
    if (surface->display) {
        eglMakeCurrent(surface->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        eglTerminate(surface->display);
    }
    if (surface->x11)
        XCloseDisplay(surface->x11);
    free(surface);
}

void surface_size(const struct surface *surface, int *width_px, int *height_px)
{
    *width_px = surface->width_px;
    *height_px = surface->height_px;
}

static bool handle_event(struct surface *surface, XEvent *event)
{
    if (event->type == ConfigureNotify) {
        surface->width_px = event->xconfigure.width;
        surface->height_px = event->xconfigure.height;
    }
    KeySym key = event->type == KeyPress ? XLookupKeysym(&event->xkey, 0) : NoSymbol;
    return event->type != ClientMessage && key != XK_Escape && key != XK_q;
}

bool surface_present(struct surface *surface)
{
    if (!surface->x11) {
        glFinish();
        return true;
    }
    eglSwapBuffers(surface->display, surface->egl);
    while (XPending(surface->x11)) {
        XEvent event;
        XNextEvent(surface->x11, &event);
        if (!handle_event(surface, &event))
            return false;
    }
    return true;
}

bool surface_save(const struct surface *surface, const char *path)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = surface->width_px,
                       .height = surface->height_px,
                       .format = PNG_FORMAT_RGBA,
                       .message = "out of memory"};
    const int row_B = 4 * surface->width_px;
    void *pixels = calloc(surface->height_px, row_B);
    if (pixels)
        glReadPixels(0, 0, image.width, image.height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);

    /* A negative stride, because GL's first row is the lowest. */
    bool saved = pixels && png_image_write_to_file(&image, path, false, pixels, -row_B, NULL);
    if (!saved)
        fprintf(stderr, "quince-demo: cannot write %s: %s\n", path, image.message);
    free(pixels);
    return saved;
}
