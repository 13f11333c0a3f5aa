/* Physical memory, the page tables in it, and the TLBs in front of them. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/intervals.h"
#include "hw/firmware.h"
#include "hw/platform.h"
#include "sim/firmware/cleaning.h"
#include "sim/gpu/arena.h"
#include "sim/machine.h"
#include "sim/memory.h"

#define QN_FIRMWARE_TLB_ENTRIES 256
#define QN_FW_JOB_HINTS 4096

/* Pages whose entries all differ from their addresses by the same amount. */
struct qn_run_of_pages {
    uint64_t start, end, delta;
};

/* What the GPU may still hold of one context. */
struct qn_context_tlb {
    struct qn_run_of_pages *runs;
    uint32_t count, victim;
    uint32_t generation;
};

/* The address space of the running job. Its threads read it without a lock. */
struct qn_fw_job_space {
    struct qn_address_space view;
    struct qn_fw_memory *memory;
    unsigned context;

    /* By page: the mapping that held it last. It stays as it is until the job ends. */
    const struct qn_mapping *_Atomic hints[QN_FW_JOB_HINTS];
    const void *_Atomic hole; /* the last page that was found to be one */

    pthread_mutex_t lock;      /* for all below, and for the TLB */
    struct qn_intervals found; /* every mapping that the job has used */
    struct qn_arena arena;     /* which holds them */
    struct qn_report broken;   /* a fault of the tables, which is the kernel's doing */
    struct qn_report warning;  /* the first soft fault */
};

struct qn_fw_memory {
    const struct qn_machine_wiring *wiring;
    const struct qn_machine_description *regions;
    _Alignas(uint64_t) uint8_t sram[QN_HW_SRAM_SIZE_B];

    /* An invalidation moves one on. The last is for the firmware's half. */
    _Atomic uint32_t generations[QN_HW_UAT_CONTEXTS + 1];
    struct {
        uint64_t page, leaf;
        uint32_t generation;
    } firmware_tlb[QN_FIRMWARE_TLB_ENTRIES];
    struct qn_context_tlb tlbs[QN_HW_UAT_CONTEXTS];
    struct qn_fw_job_space job;

    _Atomic bool is_coherent; /* nothing needs cleaning */
    struct qn_cleaned_memory cleaned;
};

/* memory.c */

/* NULL unless the range is in RAM or in the SRAM. */
void *qn_physical(struct qn_fw_memory *memory, uint64_t physical, uint64_t size_B);
void qn_fw_memory_invalidate(struct qn_fw_memory *memory, int context);

struct qn_table {
    const uint64_t *entries; /* NULL if there is no table */
    const uint64_t *cleaned; /* the same behind the CPU's cache; NULL if it was never cleaned */
    uint64_t physical;
};

/* The table that holds the leaf of an address in a context's low half. */
struct qn_table qn_leaf_table(struct qn_fw_memory *memory, unsigned context, uint64_t address);
/* These give 0 for a page that is not mapped. */
uint64_t qn_gpu_leaf(struct qn_fw_memory *memory, unsigned context, uint64_t address);
uint64_t qn_firmware_leaf(struct qn_fw_memory *memory, uint64_t address);

static inline uint64_t qn_leaf_in(struct qn_fw_memory *memory, struct qn_table table,
                                  uint64_t address)
{
    if (!table.entries)
        return 0;
    unsigned index = (address >> QN_HW_UAT_PAGE_SHIFT) % (1u << QN_HW_UAT_LEVEL_BITS);
    uint64_t leaf = __atomic_load_n(&table.entries[index], __ATOMIC_ACQUIRE);
    if (!table.cleaned || __atomic_load_n(&table.cleaned[index], __ATOMIC_RELAXED) != leaf)
        memory->cleaned.suspect = table.physical + index * sizeof(leaf);
    return (leaf & QN_HW_UAT_TABLE) == QN_HW_UAT_TABLE ? leaf : 0;
}

static inline uint64_t qn_leaf_class(uint64_t leaf)
{
    return leaf & ~QN_HW_UAT_ADDRESS_MASK;
}

enum qn_fw_memory_class {
    QN_MAY_BE_CACHED,
    QN_UNCACHED, /* either side polls or updates it while it is live */
    QN_SHARED_WITH_GPU,
};

/* An object in the host window. NULL after filling in the report, which calls it `what`. */
void *qn_firmware_object(struct qn_fw_memory *memory, uint64_t address, uint64_t size_B,
                         enum qn_fw_memory_class class, const char *what, struct qn_report *report);

/* The first bytes of a buffer, if its first and last pages allow the access; otherwise NULL. */
void *qn_gpu_buffer(struct qn_fw_memory *memory, unsigned context, uint64_t address,
                    uint64_t size_B, enum qn_access access);

/* job_space.c */

void qn_fw_job_space_init(struct qn_fw_memory *memory);
void qn_fw_job_space_finish(struct qn_fw_memory *memory);
const struct qn_address_space *qn_fw_job_space_begin(struct qn_fw_memory *memory, unsigned context);
