/* A half of an address space: its page tables, and the addresses that the core hands out in it.
 * Every change to a table has been cleaned from the CPU's cache when its function returns. */
#pragma once

#include "hw/firmware.h"
#include "kernel/core/host.h"
#include "kernel/core/list.h"

struct qn_core_table;

struct qn_core_space {
    struct qn_host *host;
    struct qn_core_table *top;
    unsigned int table_count;
};

/* A low half with a root of its own; or, given the `l2` region, the firmware's host window. */
int qn_core_space_init(struct qn_core_space *space, struct qn_host *host,
                       const struct qn_core_region *l2);
/* Accepts one that failed to start, or is all zeros. */
void qn_core_space_finish(struct qn_core_space *space);
uint64_t qn_core_space_root(const struct qn_core_space *space);

/* Makes the tables of a range. They stay until the end. */
int qn_core_space_reserve(struct qn_core_space *space, uint64_t address, uint64_t size_B,
                          bool may_wait);
/* Gives the pages the entries `entry`, `entry + step_B` and so on. Where there is no table, the
 * entry must be 0. The TLB is the caller's to invalidate. */
void qn_core_space_fill(struct qn_core_space *space, uint64_t address, uint64_t size_B,
                        uint64_t entry, uint64_t step_B);
/* The same for pages that need not be contiguous. `leaf` is their entry without an address. */
void qn_core_space_map(struct qn_core_space *space, uint64_t address,
                       const struct qn_host_pages *pages, uint64_t leaf);
/* Whether each byte of a range of a low half is mapped, and writable if that is asked. */
bool qn_core_space_allows(const struct qn_core_space *space, uint64_t address, uint64_t size_B,
                          bool write);

struct qn_core_range {
    struct qn_list link;
    uint64_t start, size_B; /* `start` is 0 while it is not allocated */
};

struct qn_core_heap {
    uint64_t start, end;
    struct qn_list ranges; /* in rising order */
};

void qn_core_heap_init(struct qn_core_heap *heap, uint64_t start, uint64_t end);
/* An unmapped page follows each range. Gives 0 or -ENOSPC. */
int qn_core_range_alloc(struct qn_core_heap *heap, struct qn_core_range *range, uint64_t size_B,
                        uint64_t alignment_B);
/* Unmaps a range, if it is allocated, and gives its addresses back. */
void qn_core_range_free(struct qn_core_range *range, struct qn_core_space *space);

static inline uint64_t qn_core_align(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}
