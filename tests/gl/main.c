/* Runs each test in an EGL context of its own. */
#include "harness.h"

#include <EGL/eglext.h>
#include <stdio.h>

static EGLDisplay display;
static EGLContext test_context;

static EGLContext create_context(EGLContext shared)
{
    static const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    return eglCreateContext(display, EGL_NO_CONFIG_KHR, shared, attributes);
}

static EGLContext create_test_context(enum test_api api)
{
    static const EGLint core[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 2,
                                  EGL_NONE};
    eglBindAPI(api == API_ES ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    if (api == API_ES)
        return create_context(EGL_NO_CONTEXT);
    return eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT,
                            api == API_CORE ? core : NULL);
}

EGLContext create_shared_context(void)
{
    return create_context(test_context);
}

EGLContext create_robust_context(void)
{
    static const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3,
                                        EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT,
                                        EGL_LOSE_CONTEXT_ON_RESET_EXT, EGL_NONE};
    return eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
}

bool make_current(EGLContext context)
{
    return eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
}

void destroy_context(EGLContext context)
{
    eglDestroyContext(display, context);
}

static void start_context(int api)
{
    test_context = create_test_context(api);
    assert_true(test_context && make_current(test_context));
    check_renderer((const char *)glGetString(GL_RENDERER));

    if (api == API_CORE)
        make_vertex_array();
    glDisable(GL_DITHER);
    make_framebuffer(SIZE, SIZE, 0, GL_RGBA8, GL_NONE);
    clear_to(BLANK);
}

static void check_errors(void)
{
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

static void end_context(void)
{
    make_current(EGL_NO_CONTEXT);
    destroy_context(test_context);
}

int main(int argc, char **argv)
{
    static const struct scene_api gl = {"gl", start_context, check_errors, end_context};
    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    if (!eglInitialize(display, NULL, NULL)) {
        fprintf(stderr, "EGL has no surfaceless display\n");
        return 1;
    }
    const int status = run_scenes(argc, argv, &gl);
    eglTerminate(display);
    return status;
}
