/* How the small benchmark programs keep time. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MAX_SECONDS 3600

static inline double now_s(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Reads the first argument, and exits if it is no duration. */
static inline double seconds_argument(int argc, char **argv)
{
    char *end = NULL;
    const double seconds = argc >= 2 ? strtod(argv[1], &end) : 0;
    if (seconds > 0 && seconds <= MAX_SECONDS && !*end)
        return seconds;
    fprintf(stderr, "%s: the first argument is the seconds for each measurement, at most %d\n",
            argv[0], MAX_SECONDS);
    exit(2);
}
