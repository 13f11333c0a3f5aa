/* Counts frames, and waits for leave to go on. */
#include "step_frames.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* SuperTuxKart advances by the time that a frame took, but by no more than this. */
#define STEP_US 50000

static _Atomic long frames;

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

void step_end_frame(void)
{
    if (++frames >= last_frame())
        fprintf(stderr, "holding at frame %ld\n", frames);
    do
        usleep(STEP_US);
    while (frames >= last_frame());
}

long step_now_us(void)
{
    return US_PER_S + frames * STEP_US;
}
