/* Repeatable pseudo-random numbers from coordinates. */
#pragma once

#include <stdint.h>

/* From 0 up to 1. */
static inline float noise_at(uint32_t x, uint32_t y, uint32_t seed)
{
    uint32_t hash = x * 374761393u + y * 668265263u + seed * 2246822519u;
    hash = (hash ^ hash >> 13) * 1274126177u;
    return (float)((hash ^ hash >> 16) % 65536) / 65536;
}
