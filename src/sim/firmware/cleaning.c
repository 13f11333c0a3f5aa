/* Keeps the copy of what the host has cleaned from its cache, and compares memory with it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sim/firmware/memory.h"

#define PAGE_B ((uint64_t)QN_HW_PAGE_SIZE_B)
#define LINE_B 64 /* the least that a CPU cleans at once */
/* What a page holds behind the cache before its first clean: its last user's data, not the zeros
 * that the host has written. Only the reserved regions are zero from the start. */
#define OLD_CONTENTS 0xa5

static size_t bucket_of(uint64_t page)
{
    return page / PAGE_B % QN_CLEANED_BUCKETS;
}

static struct qn_cleaned_page *find_page(const struct qn_cleaned_memory *cleaned, uint64_t page)
{
    struct qn_cleaned_page *found = cleaned->buckets[bucket_of(page)];
    while (found && found->physical != page)
        found = found->next;
    return found;
}

const uint64_t *qn_cleaned_words(const struct qn_cleaned_memory *cleaned, uint64_t page)
{
    const struct qn_cleaned_page *found = find_page(cleaned, page);
    return found ? found->words : NULL;
}

static bool starts_zeroed(const struct qn_fw_memory *memory, uint64_t physical)
{
    return physical - memory->wiring->memory_base < QN_MACHINE_RESERVED_B;
}

static struct qn_cleaned_page *add_page(struct qn_fw_memory *memory, uint64_t page)
{
    struct qn_cleaned_page *_Atomic *bucket = &memory->cleaned.buckets[bucket_of(page)];
    struct qn_cleaned_page *added = malloc(sizeof(*added));
    if (!added)
        return NULL;
    memset(added->words, starts_zeroed(memory, page) ? 0 : OLD_CONTENTS, sizeof(added->words));
    added->physical = page;
    added->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &added->next, added))
        ;
    return added;
}

bool qn_clean(struct qn_fw_memory *memory, uint64_t physical, uint64_t size_B,
              struct qn_report *report)
{
    const uint64_t end = qn_align(physical + size_B, LINE_B);
    for (uint64_t at = physical - physical % LINE_B; at < end;) {
        const uint64_t page = at - at % PAGE_B;
        const uint64_t *words = qn_physical(memory, page, PAGE_B);
        if (!words)
            return qn_report_fail(report, "bad-pointer", "%#" PRIx64 " is no memory to clean", at);
        struct qn_cleaned_page *copy = find_page(&memory->cleaned, page);
        if (!copy && !(copy = add_page(memory, page))) {
            /* The host must not lose its GPU because a check has run out of memory. */
            memory->is_coherent = true;
            return true;
        }
        for (; at < QN_MIN(end, page + PAGE_B); at += sizeof(*words)) {
            const size_t i = (at - page) / sizeof(*words);
            __atomic_store_n(&copy->words[i], __atomic_load_n(&words[i], __ATOMIC_RELAXED),
                             __ATOMIC_RELAXED);
        }
    }
    return true;
}

void qn_cleaned_memory_finish(struct qn_cleaned_memory *cleaned)
{
    for (size_t i = 0; i < QN_CLEANED_BUCKETS; i++) {
        for (struct qn_cleaned_page *page = cleaned->buckets[i], *next; page; page = next) {
            next = page->next;
            free(page);
        }
    }
}

bool qn_expect_cleaned(struct qn_fw_memory *memory, uint64_t physical, uint64_t size_B,
                       const char *what, struct qn_report *report)
{
    const uint64_t offset_B = physical % PAGE_B;
    const uint64_t *words = qn_physical(memory, physical, size_B);
    const uint64_t *copy = qn_cleaned_words(&memory->cleaned, physical - offset_B);
    for (size_t i = 0; words && !memory->is_coherent && i < size_B / sizeof(*words); i++) {
        const bool agrees = copy ? copy[offset_B / sizeof(*words) + i] == words[i]
                                 : starts_zeroed(memory, physical) && !words[i];
        if (!agrees)
            return qn_report_fail(report, "not-cleaned",
                                  "%s at %#" PRIx64 " was written and left in the CPU's cache",
                                  what, physical + i * sizeof(*words));
    }
    return true;
}

bool qn_expect_tables_cleaned(struct qn_fw_memory *memory, struct qn_report *report)
{
    const uint64_t suspect = atomic_exchange(&memory->cleaned.suspect, 0);
    return qn_expect_cleaned(memory, memory->regions->ttbs.physical,
                             sizeof(uint64_t[QN_HW_UAT_CONTEXTS][2]), "a context's root", report) &&
           (!suspect ||
            qn_expect_cleaned(memory, suspect, sizeof(uint64_t), "a page-table entry", report));
}
