/* Carries one writer's changes to memory over to a copy that others are writing too. */
#pragma once

#include <string.h>

#include "base/macros.h"

/* Stores into `to` the bytes of `after` that differ from `before`, and touches no other. The size
 * is a multiple of eight. */
static inline void qn_merge_changes(volatile uint8_t *to, const uint8_t *before,
                                    const uint8_t *after, size_t size_B)
{
    for (size_t word_B = 0; word_B < size_B; word_B += sizeof(uint64_t)) {
        if (memcmp(before + word_B, after + word_B, sizeof(uint64_t)) == 0)
            continue;
        for (size_t at_B = word_B; at_B < word_B + sizeof(uint64_t); at_B++) {
            if (before[at_B] != after[at_B])
                to[at_B] = after[at_B];
        }
    }
}
