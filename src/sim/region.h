/* A range of GPU addresses that a fixed-function unit reads or writes as a whole: an image, or the
 * indices of a draw.
 *
 * Most are one piece of host memory. The pages of a sparse resource lie anywhere, and one may
 * appear many times, so such a region is scattered, and each access to it is translated by itself.
 */
#pragma once

#include "sim/memory.h"

struct qn_region {
    uint8_t *host; /* NULL if it is scattered */
    const struct qn_address_space *space;
    uint64_t address;
};

/* False unless every page is mapped and allows the access. `last` is as for qn_translate_near. */
bool qn_region_map(const struct qn_address_space *space, struct qn_mapping *last, uint64_t address,
                   uint64_t size_B, enum qn_access access, struct qn_region *out);

/* The bytes that follow are the region's only up to the end of that page. */
static inline uint8_t *qn_region_at(const struct qn_region *region, uint64_t offset_B)
{
    return QN_LIKELY(region->host)
               ? region->host + offset_B
               : qn_translate(region->space, region->address + offset_B, 1, QN_ACCESS_READ);
}

void qn_region_read(const struct qn_region *region, uint64_t offset_B, void *out, size_t size_B);
