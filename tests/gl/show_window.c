/* Draws to an X11 window through EGL or GLX, and prints the pixels that the server then holds.
 *
 * The picture is blue with a green lower-left quarter. A red quarter is hidden behind the green. */
#include <EGL/egl.h>
#include <GL/gl.h>
#include <GL/glx.h>
#include <X11/Xutil.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Neither a whole number of tiles nor of aligned rows. */
#define WIDTH_PX 101
#define HEIGHT_PX 75

static void draw_quarter(float depth, float red, float green)
{
    glColor3f(red, green, 0);
    glBegin(GL_QUADS);
    glVertex3f(-1, -1, depth);
    glVertex3f(0, -1, depth);
    glVertex3f(0, 0, depth);
    glVertex3f(-1, 0, depth);
    glEnd();
}

static void draw(void)
{
    glClearColor(0, 0, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glEnable(GL_DEPTH_TEST);
    draw_quarter(0, 0, 1);
    glFlush();
    draw_quarter(0.5f, 1, 0);
    puts((const char *)glGetString(GL_RENDERER));
}

static Window create_window(Display *server)
{
    return XCreateSimpleWindow(server, DefaultRootWindow(server), 0, 0, WIDTH_PX, HEIGHT_PX, 0, 0,
                               0);
}

static bool show_with_egl(Display *server, Window window, int samples)
{
    const EGLint wanted[] = {
        EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_BLUE_SIZE, 8, EGL_DEPTH_SIZE, 16,
        EGL_SAMPLES,         samples,        EGL_NONE};
    EGLDisplay display = eglGetDisplay(server);
    EGLConfig config;
    EGLint count = 0;
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API) ||
        !eglChooseConfig(display, wanted, &config, 1, &count) || !count)
        return false;
    EGLSurface surface = eglCreateWindowSurface(display, config, window, NULL);
    if (!eglMakeCurrent(display, surface, surface, eglCreateContext(display, config, NULL, NULL)))
        return false;
    draw();
    return eglSwapBuffers(display, surface);
}

static bool use_glx(Display *server, Window window, int samples, GLXContext shared)
{
    const int wanted[] = {GLX_DOUBLEBUFFER, True,    GLX_BLUE_SIZE, 8, GLX_DEPTH_SIZE, 16,
                          GLX_SAMPLES,      samples, None};
    int count = 0;
    GLXFBConfig *configs = glXChooseFBConfig(server, DefaultScreen(server), wanted, &count);
    if (!count)
        return false;
    GLXContext context = glXCreateNewContext(server, configs[0], GLX_RGBA_TYPE, shared, True);
    XFree((void *)configs);
    return glXMakeCurrent(server, window, context);
}

static bool show_with_glx(Display *server, Window window, int samples)
{
    if (!use_glx(server, window, samples, NULL))
        return false;
    draw();
    glXSwapBuffers(server, window);
    return true;
}

/* The picture's buffers are made by a context of another connection to the server. */
static bool show_shared_with_glx(Display *server, Window window, int samples)
{
    Display *other = XOpenDisplay(NULL);
    if (!other || !use_glx(other, create_window(other), 0, NULL))
        return false;
    GLuint list = glGenLists(1);
    glNewList(list, GL_COMPILE);
    draw();
    glEndList();
    glFinish();

    if (!use_glx(server, window, samples, glXGetCurrentContext()))
        return false;
    glCallList(list);
    glXSwapBuffers(server, window);
    return true;
}

static void print_corners(Display *server, Window window)
{
    XImage *image = XGetImage(server, window, 0, 0, WIDTH_PX, HEIGHT_PX, AllPlanes, ZPixmap);
    unsigned long colour_mask = image->red_mask | image->green_mask | image->blue_mask;
    for (int y = 0; y < HEIGHT_PX; y += HEIGHT_PX - 1) {
        printf("%06lx %06lx\n", XGetPixel(image, 0, y) & colour_mask,
               XGetPixel(image, WIDTH_PX - 1, y) & colour_mask);
    }
    XDestroyImage(image);
}

int main(int argc, char **argv)
{
    Display *server = argc == 3 ? XOpenDisplay(NULL) : NULL;
    if (!server) {
        fprintf(stderr, "usage, with DISPLAY set: %s egl|glx|shared-glx SAMPLES\n", argv[0]);
        return 2;
    }
    Window window = create_window(server);
    XMapWindow(server, window);
    XSync(server, False);

    int samples = (int)strtol(argv[2], NULL, 10);
    bool shown = strcmp(argv[1], "egl") == 0   ? show_with_egl(server, window, samples)
                 : strcmp(argv[1], "glx") == 0 ? show_with_glx(server, window, samples)
                                               : show_shared_with_glx(server, window, samples);
    if (!shown) {
        fprintf(stderr, "%s could not draw to the window\n", argv[1]);
        return 1;
    }
    print_corners(server, window);
    return 0;
}
