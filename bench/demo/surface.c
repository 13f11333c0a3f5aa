/* EGL on X11 or with no window system. */
#include "surface.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

#include "window.h"

struct surface {
    struct window window;
    EGLDisplay display;
    EGLSurface egl;
};

/* EGL sorts the deepest colours first, so look for exactly eight bits. */
static EGLConfig choose_config(const struct surface *surface)
{
    const EGLint wanted[] = {EGL_SURFACE_TYPE,
                             surface->window.x11 ? EGL_WINDOW_BIT : EGL_PBUFFER_BIT,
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
    surface->display =
        eglGetPlatformDisplay(in_window ? EGL_PLATFORM_X11_KHR : EGL_PLATFORM_SURFACELESS_MESA,
                              surface->window.x11, NULL);
    if (!eglInitialize(surface->display, NULL, NULL))
        return "cannot start EGL";

    EGLConfig config = choose_config(surface);
    if (!config)
        return "EGL offers no OpenGL ES 3.0 with 8-bit colour and a depth buffer";

    const EGLint size[] = {EGL_WIDTH, surface->window.width_px, EGL_HEIGHT,
                           surface->window.height_px, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    surface->egl = in_window ? eglCreatePlatformWindowSurface(surface->display, config,
                                                              &surface->window.id, NULL)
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
    struct surface *surface = calloc(1, sizeof(*surface));
    if (!surface || !window_open(&surface->window, in_window, width_px, height_px)) {
        free(surface);
        return NULL;
    }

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
    window_close(&surface->window);
    free(surface);
}

void surface_size(const struct surface *surface, int *width_px, int *height_px)
{
    *width_px = surface->window.width_px;
    *height_px = surface->window.height_px;
}

bool surface_present(struct surface *surface)
{
    if (surface->window.x11)
        eglSwapBuffers(surface->display, surface->egl);
    else
        glFinish();
    return window_poll(&surface->window);
}

bool surface_save(const struct surface *surface, const char *path)
{
    const int width_px = surface->window.width_px, height_px = surface->window.height_px;
    void *pixels = calloc(height_px, sizeof(uint32_t) * width_px);
    if (pixels)
        glReadPixels(0, 0, width_px, height_px, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    const bool saved = save_picture(path, pixels, PNG_FORMAT_RGBA, width_px, -height_px);
    free(pixels);
    return saved;
}
