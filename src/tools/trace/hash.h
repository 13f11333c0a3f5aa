/* Tells contents apart. */
#pragma once

#include <string.h>

#include "base/macros.h"

/* XXH3's 128 bits, the low half first. */
struct qn_hash {
    uint64_t words[2];
};

struct qn_hash qn_hash_of(const void *bytes, size_t size_B);

/* The hash of what `hash` stands for, followed by what `next` does. */
static inline struct qn_hash qn_hash_chain(struct qn_hash hash, struct qn_hash next)
{
    const struct qn_hash both[] = {hash, next};
    return qn_hash_of(both, sizeof(both));
}

static inline bool qn_hash_equal(struct qn_hash a, struct qn_hash b)
{
    return a.words[0] == b.words[0] && a.words[1] == b.words[1];
}

static inline bool qn_is_zero(const void *bytes, size_t size_B)
{
    const uint8_t *first = bytes;
    return size_B == 0 || (first[0] == 0 && memcmp(first, first + 1, size_B - 1) == 0);
}
