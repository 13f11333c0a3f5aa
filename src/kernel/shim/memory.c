/* Allocates physical memory.
 *
 * Memory comes from the process in chunks, and goes back when a chunk is empty. A large extent is a
 * chunk by itself. Small ones share a chunk of equal slots, since Linux limits the number of a
 * process's mappings. Physical addresses are handed out in banks, and a table by bank leads from an
 * address to its chunk. */
#include "kernel/shim/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "hw/platform.h"

#define PAGE_B ((uint64_t)QN_HW_PAGE_SIZE_B)
#define BANK_B (UINT64_C(2) << 20)
#define TOP_ORDER 17
#define BANKS (1u << TOP_ORDER) /* 256 GiB */
#define MAX_SLOTS 64

/* Each chunk ends in a page that is not handed out. A load of a whole host vector at the last bytes
 * of a buffer may reach it, and it keeps a run of mapped pages from leading into the next chunk. */
#define SLACK_B PAGE_B

struct qn_shim_chunk {
    struct qn_list link;
    struct qn_list *roomy; /* the list of its class, or NULL if it is one large extent */
    uint8_t *bytes;
    uint64_t size_B, slot_B;
    uint64_t free_slots, all_slots; /* a bit for each */
    uint32_t first_bank;
};

struct qn_shim_banks {
    struct qn_shim_chunk *_Atomic chunks[BANKS];
    /* A buddy allocator as a binary tree, whose root is at 1. A node of order n stands for 2^n
     * banks, and holds how many orders its largest free block falls short of that. */
    uint8_t shortfalls[2 * BANKS];
};

/* ---- Physical addresses ---- */

static unsigned order_of(uint64_t count)
{
    return count > 1 ? 64 - (unsigned)__builtin_clzll(count - 1) : 0;
}

static uint64_t banks_of(const struct qn_shim_chunk *chunk)
{
    return QN_DIV_ROUND_UP(chunk->size_B + SLACK_B, BANK_B);
}

/* Marks a chunk's block of banks as taken or as free. */
static void set_banks(struct qn_shim_banks *banks, struct qn_shim_chunk *chunk, bool is_taken)
{
    const unsigned order = order_of(banks_of(chunk));
    size_t node = (BANKS + chunk->first_bank) >> order;
    banks->shortfalls[node] = is_taken ? order + 1 : 0;
    for (; node > 1; node /= 2) {
        const uint8_t own = banks->shortfalls[node], buddy = banks->shortfalls[node ^ 1];
        banks->shortfalls[node / 2] = own || buddy ? QN_MIN(own, buddy) + 1 : 0;
    }
    for (uint64_t i = 0; i < banks_of(chunk); i++)
        banks->chunks[chunk->first_bank + i] = is_taken ? chunk : NULL;
}

/* Finds the lowest free block that is large enough for a chunk. */
static bool choose_banks(const struct qn_shim_banks *banks, struct qn_shim_chunk *chunk)
{
    const unsigned wanted = order_of(banks_of(chunk));
    size_t node = 1;
    if (wanted + banks->shortfalls[node] > TOP_ORDER)
        return false;
    for (unsigned order = TOP_ORDER; order-- > wanted;)
        node = 2 * node + (wanted + banks->shortfalls[2 * node] > order);
    chunk->first_bank = (node << wanted) - BANKS;
    return true;
}

static uint64_t physical_of(const struct qn_shim_chunk *chunk)
{
    return QN_SHIM_MEMORY_BASE + chunk->first_bank * BANK_B;
}

uint8_t *qn_shim_memory_find(const struct qn_shim_memory *memory, uint64_t physical,
                             uint64_t *size_B)
{
    const uint64_t bank = (physical - QN_SHIM_MEMORY_BASE) / BANK_B;
    const struct qn_shim_chunk *chunk = bank < BANKS ? memory->banks->chunks[bank] : NULL;
    if (!chunk || physical - physical_of(chunk) >= chunk->size_B)
        return NULL;
    *size_B = physical_of(chunk) + chunk->size_B - physical;
    return chunk->bytes + (physical - physical_of(chunk));
}

/* ---- Chunks ---- */

static struct qn_shim_chunk *create_chunk(struct qn_shim_memory *memory, uint64_t slot_B,
                                          struct qn_list *roomy)
{
    const unsigned slots = roomy ? QN_MIN((BANK_B - SLACK_B) / slot_B, MAX_SLOTS) : 1;
    struct qn_shim_chunk *chunk = malloc(sizeof(*chunk));
    if (!chunk)
        return NULL;
    *chunk = (struct qn_shim_chunk){.roomy = roomy, .size_B = slots * slot_B, .slot_B = slot_B};
    chunk->free_slots = chunk->all_slots = UINT64_MAX >> (MAX_SLOTS - slots);
    if (!choose_banks(memory->banks, chunk) ||
        (chunk->bytes = mmap(NULL, chunk->size_B + SLACK_B, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) == MAP_FAILED) {
        free(chunk);
        return NULL;
    }

    /* Most extents are small or never touched. A large buffer asks for huge pages itself. */
    madvise(chunk->bytes, chunk->size_B + SLACK_B, MADV_NOHUGEPAGE);
    set_banks(memory->banks, chunk, true);
    memory->used_B = QN_MAX(memory->used_B, chunk->first_bank * BANK_B + chunk->size_B);
    qn_list_init(&chunk->link);
    if (roomy)
        qn_list_insert_before(roomy, &chunk->link);
    return chunk;
}

static void destroy_chunk(struct qn_shim_memory *memory, struct qn_shim_chunk *chunk)
{
    assert(chunk->free_slots == chunk->all_slots);
    qn_list_remove(&chunk->link);
    set_banks(memory->banks, chunk, false);
    munmap(chunk->bytes, chunk->size_B + SLACK_B);
    free(chunk);
}

bool qn_shim_memory_init(struct qn_shim_memory *memory)
{
    *memory = (struct qn_shim_memory){.banks = calloc(1, sizeof(*memory->banks))};
    for (unsigned i = 0; i < QN_SHIM_SMALL_CLASSES; i++)
        qn_list_init(&memory->roomy[i]);
    return memory->banks;
}

void qn_shim_memory_finish(struct qn_shim_memory *memory)
{
    for (unsigned i = 0; i < QN_SHIM_SMALL_CLASSES; i++) {
        QN_LIST_FOR_EACH(struct qn_shim_chunk, chunk, &memory->roomy[i])
            destroy_chunk(memory, chunk);
    }
    assert(!memory->banks || !memory->banks->shortfalls[1]);
    free(memory->banks);
}

/* ---- Extents ---- */

static struct qn_shim_chunk *chunk_for(struct qn_shim_memory *memory, uint64_t size_B)
{
    const unsigned class = order_of(size_B / PAGE_B);
    if (class >= QN_SHIM_SMALL_CLASSES)
        return create_chunk(memory, size_B, NULL);
    struct qn_list *roomy = &memory->roomy[class];
    return qn_list_is_empty(roomy) ? create_chunk(memory, PAGE_B << class, roomy)
                                   : QN_LIST_MEMBER(roomy->next, struct qn_shim_chunk);
}

struct qn_shim_extent *qn_shim_memory_alloc(struct qn_shim_memory *memory, uint64_t size_B)
{
    struct qn_shim_extent *extent = size_B < BANKS * BANK_B ? malloc(sizeof(*extent)) : NULL;
    size_B = qn_align(QN_MAX(size_B, 1), PAGE_B);
    struct qn_shim_chunk *chunk = extent ? chunk_for(memory, size_B) : NULL;
    if (!chunk) {
        free(extent);
        return NULL;
    }

    const uint64_t offset_B = __builtin_ctzll(chunk->free_slots) * chunk->slot_B;
    chunk->free_slots &= chunk->free_slots - 1;
    if (!chunk->free_slots)
        qn_list_remove(&chunk->link);
    *extent = (struct qn_shim_extent){chunk->bytes + offset_B, physical_of(chunk) + offset_B,
                                      size_B, .chunk = chunk};
    return extent;
}

void qn_shim_memory_free(struct qn_shim_memory *memory, struct qn_shim_extent *extent)
{
    struct qn_shim_chunk *chunk = extent->chunk;
    if (chunk->roomy && !chunk->free_slots)
        qn_list_insert_before(chunk->roomy, &chunk->link);
    chunk->free_slots |= UINT64_C(1) << (extent->bytes - chunk->bytes) / chunk->slot_B;

    /* The last chunk of a class stays, or one buffer that comes and goes would map it each time.
     * Dropping pages fails for a process that has locked its memory. */
    const bool is_last = chunk->roomy && chunk->roomy->next == chunk->roomy->previous;
    if (chunk->free_slots == chunk->all_slots && !is_last)
        destroy_chunk(memory, chunk);
    else if (madvise(extent->bytes, extent->size_B, MADV_DONTNEED) != 0)
        memset(extent->bytes, 0, extent->size_B);
    free(extent);
}
