/* The host's monotonic clock, which is also the clock of DRM time-outs. */
#pragma once

#include <stdint.h>
#include <time.h>

#define QN_NS_PER_S INT64_C(1000000000)

static inline int64_t qn_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * QN_NS_PER_S + now.tv_nsec;
}
