/* Steps an SDL game. Only frames with a mesh in them count, since a loading screen is redrawn for
 * as long as loading takes. */
#include <GL/gl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>
#include <sys/time.h>

#include "step_frames.h"

static void (*real_draw)(GLenum, GLsizei, GLenum, const void *, GLsizei);
static bool has_mesh;

static void draw(GLenum mode, GLsizei count, GLenum type, const void *indices, GLsizei instances)
{
    has_mesh = true;
    real_draw(mode, count, type, indices, instances);
}

void *SDL_GL_GetProcAddress(const char *name)
{
    __typeof__(&SDL_GL_GetProcAddress) next = dlsym(RTLD_NEXT, "SDL_GL_GetProcAddress");
    if (strcmp(name, "glDrawElementsInstanced") != 0)
        return next(name);
    real_draw = next(name);
    return draw;
}

void SDL_GL_SwapWindow(void *window)
{
    __typeof__(&SDL_GL_SwapWindow) next = dlsym(RTLD_NEXT, "SDL_GL_SwapWindow");
    next(window);
    if (!has_mesh)
        return;
    has_mesh = false;
    step_end_frame();
}

/* The clock of the wind and of other effects that go on while a race is paused. */
int gettimeofday(struct timeval *restrict time, void *restrict zone)
{
    const long now_us = step_now_us();
    (void)zone;
    *time = (struct timeval){.tv_sec = now_us / US_PER_S, .tv_usec = now_us % US_PER_S};
    return 0;
}
