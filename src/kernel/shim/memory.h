/* The simulated machine's physical memory: one range of the process's, handed out in pieces. */
#pragma once

#include "base/macros.h"

#define QN_SHIM_MEMORY_BASE (UINT64_C(1) << 40) /* the physical address of the first byte */
#define QN_SHIM_SIZE_CLASSES 64

struct qn_shim_extent {
    uint8_t *bytes;
    uint64_t size_B; /* as asked for */
    unsigned size_class;
    struct qn_shim_extent *next_free;
};

struct qn_shim_memory {
    uint8_t *bytes;
    uint64_t size_B, used_B, accessible_B;
    struct qn_shim_extent *free[QN_SHIM_SIZE_CLASSES];
};

/* The first `reserved_B` bytes are the caller's. */
bool qn_shim_memory_init(struct qn_shim_memory *memory, uint64_t reserved_B);
/* Every extent must have been freed. */
void qn_shim_memory_finish(struct qn_shim_memory *memory);

/* Whole zeroed pages, which cost nothing until they are touched; or NULL. */
struct qn_shim_extent *qn_shim_memory_alloc(struct qn_shim_memory *memory, uint64_t size_B);
void qn_shim_memory_free(struct qn_shim_memory *memory, struct qn_shim_extent *extent);

static inline uint64_t qn_shim_physical(const struct qn_shim_memory *memory, const void *byte)
{
    return QN_SHIM_MEMORY_BASE + (uint64_t)((const uint8_t *)byte - memory->bytes);
}
