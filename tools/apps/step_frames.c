/* Preloaded into an SDL game, it makes the game's time a count of frames, and holds the game at a
 * chosen frame. Two renderers of any speed then show the same moment.
 *
 * The file that STEP_FRAMES_FILE names holds the number of the frame to wait at. Only frames with a
 * mesh in them count, since a loading screen is redrawn for as long as loading takes. */
#include <GL/gl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

/* SuperTuxKart advances by the time that a frame took, but by no more than this. */
#define STEP_US 50000
#define US_PER_S 1000000

static void (*real_draw)(GLenum, GLsizei, GLenum, const void *, GLsizei);
static bool has_mesh;
static _Atomic long frames;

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

static long last_frame(void)
{
    char text[32] = "";
    FILE *file = fopen(getenv("STEP_FRAMES_FILE"), "re");
    if (file) {
        fgets(text, sizeof(text), file);
        fclose(file);
    }
    return strtol(text, NULL, 10);
}

void SDL_GL_SwapWindow(void *window)
{
    __typeof__(&SDL_GL_SwapWindow) next = dlsym(RTLD_NEXT, "SDL_GL_SwapWindow");
    next(window);
    if (!has_mesh)
        return;
    has_mesh = false;
    if (++frames >= last_frame())
        fprintf(stderr, "holding at frame %ld\n", frames);
    do
        usleep(STEP_US);
    while (frames >= last_frame());
}

/* The clock of the wind and of other effects that go on while a race is paused. */
int gettimeofday(struct timeval *restrict time, void *restrict zone)
{
    const long now_us = frames * STEP_US;
    (void)zone;
    *time = (struct timeval){.tv_sec = 1 + now_us / US_PER_S, .tv_usec = now_us % US_PER_S};
    return 0;
}
