/* GPU memory as the simulator sees it: an address space that translates a range at a time. */
#pragma once

#include "base/macros.h"

/* A run of GPU addresses that is contiguous in host memory and has one set of permissions. */
struct qn_mapping {
    uint64_t start, end; /* GPU addresses, page-aligned; `end` is excluded */
    uint8_t *host;       /* the byte at `start` */
    bool writable;
};

enum qn_access {
    QN_ACCESS_READ,
    QN_ACCESS_WRITE
};

/* Mappings do not change while a job runs, so a job may keep what it finds until it ends. */
struct qn_address_space {
    /* Gives the mapping that holds `address`, or false. Safe on any thread; takes no lock. */
    bool (*find)(const struct qn_address_space *space, uint64_t address, struct qn_mapping *out);
    /* Told of a shader's access to an unmapped address, which then loads zero or is dropped. Where
     * this is NULL, such an access stops the job. */
    void (*soft_fault)(const struct qn_address_space *space, uint64_t address,
                       enum qn_access access);
    /* Whether a read-only page is a hole in a sparse resource. A shader's store to one is dropped,
     * and to any other stops the job. May be NULL. */
    bool (*is_hole)(const struct qn_address_space *space, uint64_t address);
};

static inline bool qn_mapping_holds(const struct qn_mapping *mapping, uint64_t address,
                                    uint64_t size_B)
{
    return address >= mapping->start && address < mapping->end && size_B <= mapping->end - address;
}

/* The host pointer for a range, or NULL unless one mapping holds all of it and allows the access.
 * `last` starts zeroed, and remembers the mapping for the next call. */
static inline void *qn_translate_near(const struct qn_address_space *space, struct qn_mapping *last,
                                      uint64_t address, uint64_t size_B, enum qn_access access)
{
    if (QN_UNLIKELY(!qn_mapping_holds(last, address, size_B)) &&
        !(space->find(space, address, last) && qn_mapping_holds(last, address, size_B)))
        return NULL;
    if (access == QN_ACCESS_WRITE && !last->writable)
        return NULL;
    return last->host + (address - last->start);
}

static inline void *qn_translate(const struct qn_address_space *space, uint64_t address,
                                 uint64_t size_B, enum qn_access access)
{
    struct qn_mapping mapping = {0};
    return qn_translate_near(space, &mapping, address, size_B, access);
}
