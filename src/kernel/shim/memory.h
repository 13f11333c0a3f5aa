/* The simulated machine's physical memory. The process has only the parts that are in use, so the
 * shim needs about as many of its addresses as the buffers have bytes. */
#pragma once

#include "base/macros.h"
#include "kernel/core/list.h"

#define QN_SHIM_MEMORY_BASE (UINT64_C(1) << 40) /* the physical address of the first byte */
#define QN_SHIM_SMALL_CLASSES 5                 /* of 1, 2, 4, 8 and 16 pages */

/* Pages in a row, both in physical memory and in the process. */
struct qn_shim_extent {
    uint8_t *bytes;
    uint64_t physical, size_B;
    struct qn_shim_chunk *chunk;

    /* For qn_shim_retire(). */
    struct qn_list link;
    uint64_t reachable_by; /* submissions up to this number may have translations of it */
};

struct qn_shim_memory {
    struct qn_shim_banks *banks;
    uint64_t used_B;                             /* nothing above this has ever been handed out */
    struct qn_list roomy[QN_SHIM_SMALL_CLASSES]; /* the chunks that have a free slot */
};

bool qn_shim_memory_init(struct qn_shim_memory *memory);
/* Every extent must have been freed. Accepts a memory that failed to start. */
void qn_shim_memory_finish(struct qn_shim_memory *memory);

/* Whole zeroed pages, which cost only addresses until they are touched; or NULL. The first extent
 * starts at QN_SHIM_MEMORY_BASE. */
struct qn_shim_extent *qn_shim_memory_alloc(struct qn_shim_memory *memory, uint64_t size_B);
void qn_shim_memory_free(struct qn_shim_memory *memory, struct qn_shim_extent *extent);

/* The bytes at a physical address, and how many follow in one piece; or NULL. It takes constant
 * time and no lock, so the caller must know that the memory is not being freed. */
uint8_t *qn_shim_memory_find(const struct qn_shim_memory *memory, uint64_t physical,
                             uint64_t *size_B);
