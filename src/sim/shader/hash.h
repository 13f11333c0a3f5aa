/* A quick hash of bytes. Whoever uses it compares the bytes too, or only looks for damage. */
#pragma once

#include <string.h>

#include "base/macros.h"

static inline uint64_t qn_hash(const void *bytes, size_t size_B, uint64_t hash)
{
    const uint64_t golden_ratio = UINT64_C(11400714819323198485);
    for (size_t done_B = 0; done_B < size_B; done_B += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const uint8_t *)bytes + done_B, QN_MIN(sizeof(word), size_B - done_B));
        hash = (hash ^ word) * golden_ratio + 1;
        hash ^= hash >> 32;
    }
    return hash;
}
