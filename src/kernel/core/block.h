/* Memory that the core allocates and maps for the firmware, for the GPU or for both. */
#pragma once

#include "kernel/core/core.h"
#include "kernel/core/space.h"

enum qn_core_block_flags {
    QN_BLOCK_FIRMWARE = 1 << 0,
    QN_BLOCK_CACHED = 1 << 1, /* by the firmware; such a block can never be freed while it runs */
    QN_BLOCK_CLIENT = 1 << 2, /* in the kernel's range of a VM */
    /* In context 0 and, if there is a VM, at the same address there, but read-only. */
    QN_BLOCK_ALIASED = 1 << 3,
    QN_BLOCK_NO_CPU = 1 << 4,
    QN_BLOCK_NO_WAIT = 1 << 5,
};

struct qn_core_block {
    struct qn_core *core;
    struct qn_core_vm *vm;
    unsigned int flags;
    struct qn_host_pages pages;
    struct qn_core_range firmware, gpu;
    struct qn_core_block *next; /* for its owner's use */
};

/* The memory is zeroed. Gives 0, -ENOMEM, or -ENOSPC if addresses ran out. */
int qn_core_block_create(struct qn_core *core, struct qn_core_vm *vm, uint64_t size_B,
                         unsigned int flags, struct qn_core_block **out);
void qn_core_block_destroy(struct qn_core_block *block); /* accepts NULL */

/* The firmware's address of a byte of the block. */
static inline uint64_t qn_core_address_of(const struct qn_core_block *block, const void *byte)
{
    return block->firmware.start + ((const uint8_t *)byte - (const uint8_t *)block->pages.cpu);
}

/* An aligned 32-bit cell of an object. */
static inline uint32_t *qn_core_cell(void *object, size_t offset)
{
    return (uint32_t *)((uint8_t *)object + offset);
}
