/* Checks and reads regions that may be scattered. */
#include "sim/region.h"

#include <assert.h>
#include <string.h>

bool qn_region_map(const struct qn_address_space *space, struct qn_mapping *last, uint64_t address,
                   uint64_t size_B, enum qn_access access, struct qn_region *out)
{
    *out =
        (struct qn_region){qn_translate_near(space, last, address, size_B, access), space, address};
    for (uint64_t at = address; !out->host && at - address < size_B; at = last->end) {
        if (!qn_translate_near(space, last, at, 1, access))
            return false;
    }
    return true;
}

void qn_region_read(const struct qn_region *region, uint64_t offset_B, void *out, size_t size_B)
{
    if (region->host) {
        memcpy(out, region->host + offset_B, size_B);
        return;
    }
    struct qn_mapping mapping = {0};
    for (size_t done_B = 0, piece_B; done_B < size_B; done_B += piece_B) {
        const uint64_t at = region->address + offset_B + done_B;
        const void *piece = qn_translate_near(region->space, &mapping, at, 1, QN_ACCESS_READ);
        assert(piece);
        piece_B = QN_MIN(size_B - done_B, mapping.end - at);
        memcpy((uint8_t *)out + done_B, piece, piece_B);
    }
}
