/* Translates for a running job, a run of pages at a time.
 *
 * Each job reads the tables afresh, and the TLB only remembers what silicon might still hold. Where
 * the two disagree, the page is stale: that is an error once the job touches it, and no sooner,
 * because the host may be halfway through unmapping a neighbour. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sim/firmware/memory.h"

#define TLB_RUNS 512
#define PAGE_B ((uint64_t)QN_HW_PAGE_SIZE_B)
#define TABLE_SPAN_B (PAGE_B << QN_HW_UAT_LEVEL_BITS)

/* Mappings may overlap, as when the vertex buffer grows during the job, so each is filed under the
 * part of it that was new. */
struct found_mapping {
    struct qn_interval range;
    struct qn_mapping mapping;
};

/* The first page from `page`, stepping by `step_B`, that does not continue the run. */
static uint64_t run_edge(const struct qn_fw_job_space *job, uint64_t page, int64_t step_B,
                         uint64_t delta)
{
    for (;;) {
        const struct qn_table table = qn_leaf_table(job->memory, job->context, page);
        uint64_t span = page / TABLE_SPAN_B;
        for (; page / TABLE_SPAN_B == span; page += (uint64_t)step_B) {
            if (!table.entries || qn_leaf_in(job->memory, table, page) != page + delta)
                return page;
        }
    }
}

static struct qn_context_tlb *current_tlb(const struct qn_fw_job_space *job)
{
    struct qn_context_tlb *tlb = &job->memory->tlbs[job->context];
    uint32_t generation = job->memory->generations[job->context];
    if (tlb->generation != generation)
        *tlb = (struct qn_context_tlb){.runs = tlb->runs, .generation = generation};
    if (!tlb->runs)
        tlb->runs = malloc(TLB_RUNS * sizeof(*tlb->runs));
    return tlb;
}

/* Cuts the stale pages off a run. Returns false if `page` is one of them. */
static bool trim_stale(const struct qn_context_tlb *tlb, struct qn_run_of_pages *run, uint64_t page)
{
    for (const struct qn_run_of_pages *held = tlb->runs; held != tlb->runs + tlb->count; held++) {
        if (held->delta == run->delta)
            continue;
        if (held->end <= page)
            run->start = QN_MAX(run->start, held->end);
        else if (held->start > page)
            run->end = QN_MIN(run->end, held->start);
        else
            return false;
    }
    return true;
}

static void remember(struct qn_context_tlb *tlb, struct qn_run_of_pages run)
{
    for (struct qn_run_of_pages *held = tlb->runs; held != tlb->runs + tlb->count; held++) {
        if (held->start < run.end && run.start < held->end) {
            held->start = QN_MIN(held->start, run.start);
            held->end = QN_MAX(held->end, run.end);
            return;
        }
    }
    tlb->runs[tlb->count < TLB_RUNS ? tlb->count++ : tlb->victim++ % TLB_RUNS] = run;
}

static bool translate(struct qn_fw_job_space *job, uint64_t page, struct qn_mapping *out)
{
    struct qn_context_tlb *tlb = current_tlb(job);
    if (!tlb->runs)
        return qn_report_fail(&job->broken, "out-of-memory", "the simulator ran out of memory");

    uint64_t leaf = qn_gpu_leaf(job->memory, job->context, page);
    struct qn_run_of_pages run = {page, page + PAGE_B, leaf - page};
    if (leaf) {
        run.start = run_edge(job, page, -(int64_t)PAGE_B, run.delta) + PAGE_B;
        run.end = run_edge(job, page, (int64_t)PAGE_B, run.delta);
    }
    if (!trim_stale(tlb, &run, page)) {
        if (tlb->generation != job->memory->generations[job->context])
            return translate(job, page, out);
        return qn_report_fail(&job->broken, "stale-tlb",
                              "page %#" PRIx64 " was remapped or unmapped with no invalidation",
                              page);
    }
    if (!leaf)
        return false;

    uint64_t class = qn_leaf_class(leaf);
    uint64_t physical = (run.start + run.delta) & QN_HW_UAT_ADDRESS_MASK;
    *out = (struct qn_mapping){run.start, run.end,
                               qn_physical(job->memory, physical, run.end - run.start),
                               class == QN_HW_LEAF_GPU};
    if ((!out->writable && class != QN_HW_LEAF_GPU_READ) || !out->host ||
        physical < job->memory->wiring->memory_base + QN_MACHINE_RESERVED_B)
        return qn_report_fail(&job->broken, "bad-page-table",
                              "page %#" PRIx64 " has the entry %#" PRIx64
                              ", which gives a client no ordinary memory",
                              page, leaf);
    remember(tlb, run);
    return true;
}

static const struct qn_mapping *add_mapping(struct qn_fw_job_space *job, uint64_t page)
{
    struct qn_mapping mapping;
    if (!translate(job, page, &mapping))
        return NULL;
    struct found_mapping *found = QN_ARENA_NEW(&job->arena, struct found_mapping, 1);
    if (!found) {
        qn_report_fail(&job->broken, "out-of-memory", "the simulator ran out of memory");
        return NULL;
    }

    *found = (struct found_mapping){{.start = mapping.start, .end = mapping.end}, mapping};
    const struct qn_interval *other;
    while ((other = qn_intervals_from(&job->found, found->range.start)) && other->start < page)
        found->range.start = other->end;
    if (other)
        found->range.end = QN_MIN(found->range.end, other->start);
    qn_intervals_insert(&job->found, &found->range);
    return &found->mapping;
}

static const struct qn_mapping *find_slowly(struct qn_fw_job_space *job, uint64_t address)
{
    pthread_mutex_lock(&job->lock);
    const struct found_mapping *found =
        (const struct found_mapping *)qn_intervals_find(&job->found, address);
    const struct qn_mapping *mapping =
        found ? &found->mapping : add_mapping(job, address - address % PAGE_B);
    pthread_mutex_unlock(&job->lock);
    return mapping;
}

static bool find(const struct qn_address_space *view, uint64_t address, struct qn_mapping *out)
{
    struct qn_fw_job_space *job = (struct qn_fw_job_space *)view;
    const size_t slot = (address / PAGE_B + (address >> 32) * 97) % QN_FW_JOB_HINTS;
    const struct qn_mapping *mapping =
        atomic_load_explicit(&job->hints[slot], memory_order_acquire);
    if (!mapping || !qn_mapping_holds(mapping, address, 1)) {
        if (address >> QN_HW_ADDRESS_BITS || !(mapping = find_slowly(job, address)))
            return false;
        atomic_store_explicit(&job->hints[slot], mapping, memory_order_release);
    }
    *out = *mapping;
    return true;
}

static void note_soft_fault(const struct qn_address_space *view, uint64_t address,
                            enum qn_access access)
{
    struct qn_fw_job_space *job = (struct qn_fw_job_space *)view;
    pthread_mutex_lock(&job->lock);
    qn_report_fail(&job->warning, QN_MACHINE_SOFT_FAULT,
                   "a shader's %s unmapped address %#" PRIx64 " %s, as on silicon",
                   access == QN_ACCESS_READ ? "load from" : "store to", address,
                   access == QN_ACCESS_READ ? "gave zero" : "was dropped");
    pthread_mutex_unlock(&job->lock);
}

/* Whether the entry of `page` comes again before the first unmapped page in one direction. */
static bool comes_again(const struct qn_fw_job_space *job, uint64_t page, int64_t step_B)
{
    const uint64_t own = qn_gpu_leaf(job->memory, job->context, page);
    uint64_t leaf;
    do {
        page += (uint64_t)step_B;
        leaf = page >> QN_HW_ADDRESS_BITS ? 0 : qn_gpu_leaf(job->memory, job->context, page);
    } while (leaf && leaf != own);
    return leaf;
}

/* Silicon drops a store to any read-only page, and says nothing. Only one use of that is meant: a
 * page of zeros that stands for all the holes of a sparse resource. No ordinary buffer holds a page
 * twice, so the tables tell the two apart. */
static bool is_hole(const struct qn_address_space *view, uint64_t address)
{
    static const uint8_t zeros[PAGE_B];
    struct qn_fw_job_space *job = (struct qn_fw_job_space *)view;
    const uint64_t page = address - address % PAGE_B;
    const void *bytes = qn_translate(view, page, PAGE_B, QN_ACCESS_READ);
    if (bytes == job->hole)
        return true;

    pthread_mutex_lock(&job->lock);
    const bool is_one = !memcmp(bytes, zeros, PAGE_B) && (comes_again(job, page, (int64_t)PAGE_B) ||
                                                          comes_again(job, page, -(int64_t)PAGE_B));
    pthread_mutex_unlock(&job->lock);
    if (is_one)
        job->hole = bytes;
    return is_one;
}

void qn_fw_job_space_init(struct qn_fw_memory *memory)
{
    struct qn_fw_job_space *job = &memory->job;
    job->view = (struct qn_address_space){find, note_soft_fault, is_hole};
    job->memory = memory;
    pthread_mutex_init(&job->lock, NULL);
}

void qn_fw_job_space_finish(struct qn_fw_memory *memory)
{
    for (unsigned i = 0; i < QN_HW_UAT_CONTEXTS; i++)
        free(memory->tlbs[i].runs);
    qn_arena_finish(&memory->job.arena);
    pthread_mutex_destroy(&memory->job.lock);
}

const struct qn_address_space *qn_fw_job_space_begin(struct qn_fw_memory *memory, unsigned context)
{
    struct qn_fw_job_space *job = &memory->job;
    job->context = context;
    job->hole = NULL;
    job->found = (struct qn_intervals){0};
    qn_arena_reset(&job->arena);
    memset((void *)job->hints, 0, sizeof(job->hints));
    job->broken.rule = job->warning.rule = NULL;
    return &job->view;
}
