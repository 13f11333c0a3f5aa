/* Catches a host that leaves page tables or the handoff page in its CPU's cache.
 *
 * Both kernels that run on silicon clean those to the point of coherency, so nothing shows that the
 * GPU or its coprocessor would see them otherwise. The machine keeps a copy of all that the host
 * has cleaned, and each entry that it reads must agree with the copy. */
#pragma once

#include <stdatomic.h>

#include "hw/platform.h"
#include "sim/report.h"

#define QN_CLEANED_BUCKETS 1024

/* A page as it is behind the CPU's cache. */
struct qn_cleaned_page {
    struct qn_cleaned_page *next;
    uint64_t physical;
    uint64_t words[QN_HW_PAGE_SIZE_B / sizeof(uint64_t)];
};

/* Starts as zeros. Pages are only ever added, so that the walkers need no lock. */
struct qn_cleaned_memory {
    struct qn_cleaned_page *_Atomic buckets[QN_CLEANED_BUCKETS];
    /* The physical address of an entry that disagreed, or 0. The host may just have been between
     * its store and its clean, so the verdict waits until the host says that it has finished. */
    _Atomic uint64_t suspect;
};

struct qn_fw_memory;

/* NULL if none of the page has been cleaned. */
const uint64_t *qn_cleaned_words(const struct qn_cleaned_memory *cleaned, uint64_t page);
bool qn_clean(struct qn_fw_memory *memory, uint64_t physical, uint64_t size_B,
              struct qn_report *report);
void qn_cleaned_memory_finish(struct qn_cleaned_memory *cleaned);

/* For when the host is not changing these words of one page. The report calls them `what`. */
bool qn_expect_cleaned(struct qn_fw_memory *memory, uint64_t physical, uint64_t size_B,
                       const char *what, struct qn_report *report);
/* For when it is changing no table: judges the roots, and the suspect. */
bool qn_expect_tables_cleaned(struct qn_fw_memory *memory, struct qn_report *report);
