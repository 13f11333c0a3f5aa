/* Finds what a turn has changed in physical memory, nearly all of which is never touched. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/trace/firmware/firmware.h"

/* Of an entry of Linux's page map. A page with neither bit has never been written. */
#define PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

#define BATCH_PAGES 1024
#define SMALLEST_HOST_PAGE_B 4096

/* Where the page map cannot be read, every page may have been touched. */
static void find_touched(int page_map, const uint8_t *bytes, size_t count, bool *touched)
{
    uint64_t entries[BATCH_PAGES * (QN_PAGE_B / SMALLEST_HOST_PAGE_B) + 1];
    const size_t host_page_B = (size_t)sysconf(_SC_PAGESIZE);
    const uintptr_t start = (uintptr_t)bytes, first = start / host_page_B;
    const size_t size_B =
        (QN_DIV_ROUND_UP(start + count * QN_PAGE_B, host_page_B) - first) * sizeof(*entries);
    const bool is_known =
        pread(page_map, entries, size_B, (off_t)(first * sizeof(*entries))) == (ssize_t)size_B;

    for (size_t i = 0; i < count; i++) {
        touched[i] = !is_known;
        for (size_t at_B = 0; at_B < QN_PAGE_B && !touched[i]; at_B += SMALLEST_HOST_PAGE_B)
            touched[i] =
                entries[(start + i * QN_PAGE_B + at_B) / host_page_B - first] & PRESENT_OR_SWAPPED;
    }
}

struct qn_trace_pages qn_physical_changes(struct qn_physical_memory *memory)
{
    const int page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    const size_t count = memory->size_B / QN_PAGE_B;
    struct qn_trace_pages now = {0};
    bool touched[BATCH_PAGES];

    for (size_t index = 0; index < count;) {
        uint64_t piece_B;
        const uint8_t *bytes =
            memory->find(memory->owner, QN_SEAM_MEMORY_BASE + index * QN_PAGE_B, &piece_B);
        if (!bytes) {
            index++;
            continue;
        }
        const size_t batch = QN_MIN(QN_MIN(count - index, piece_B / QN_PAGE_B), BATCH_PAGES);
        find_touched(page_map, bytes, batch, touched);
        for (size_t i = 0; i < batch; i++, index++) {
            const qn_page_id contents =
                touched[i] ? qn_page_store_add(memory->store, bytes + i * QN_PAGE_B) : QN_ZERO_PAGE;
            if (contents != QN_ZERO_PAGE)
                QN_APPEND(&now, (struct qn_trace_page){QN_TRACE_PHYSICAL, index, contents});
        }
    }
    if (page_map >= 0)
        close(page_map);

    const struct qn_trace_pages changes = qn_trace_pages_changed(&memory->known.pages, &now);
    free(memory->known.pages.items);
    memory->known.pages = now;
    return changes;
}

void qn_firmware_end_step(struct qn_trace_step *step, const struct qn_seam_outcome *outcome,
                          struct qn_physical_memory *memory)
{
    step->outcome = outcome->failed ? QN_TRACE_FAILED : QN_TRACE_DONE;
    step->report = *outcome->report ? qn_trace_format("%s", outcome->report) : NULL;
    step->outputs = qn_physical_changes(memory);
}
