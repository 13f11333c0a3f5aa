/* Hashes with xxHash, which is compiled in so that a recorded program need not find it. */
#include "tools/trace/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct qn_hash qn_hash_of(const void *bytes, size_t size_B)
{
    const XXH128_hash_t hash = XXH3_128bits(bytes, size_B);
    return (struct qn_hash){{hash.low64, hash.high64}};
}
