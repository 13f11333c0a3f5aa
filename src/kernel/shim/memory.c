/* Allocates physical memory. Addresses are plentiful, so each piece takes a power of two of them,
 * and a freed piece serves any later one of its class. */
#include "kernel/shim/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "hw/platform.h"

#define MOST_B (UINT64_C(256) << 30)
#define LEAST_B (UINT64_C(256) << 20) /* under a tight limit on the process's addresses */
#define ACCESS_STEP_B (UINT64_C(64) << 20)

/* Loads of a whole host vector at the last bytes of a buffer may reach the page that follows. */
static bool make_accessible(struct qn_shim_memory *memory, uint64_t used_B)
{
    uint64_t end_B = qn_align(used_B + QN_HW_PAGE_SIZE_B, ACCESS_STEP_B);
    if (end_B <= memory->accessible_B)
        return true;
    if (end_B > memory->size_B || mprotect(memory->bytes + memory->accessible_B,
                                           end_B - memory->accessible_B, PROT_READ | PROT_WRITE))
        return false;
    memory->accessible_B = end_B;
    return true;
}

bool qn_shim_memory_init(struct qn_shim_memory *memory, uint64_t reserved_B)
{
    for (uint64_t size_B = MOST_B; size_B >= LEAST_B; size_B /= 4) {
        void *bytes = mmap(NULL, size_B, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (bytes == MAP_FAILED)
            continue;
        /* Most pieces are small or never touched. A large buffer asks for huge pages itself. */
        madvise(bytes, size_B, MADV_NOHUGEPAGE);
        *memory = (struct qn_shim_memory){.bytes = bytes, .size_B = size_B, .used_B = reserved_B};
        return make_accessible(memory, reserved_B);
    }
    return false;
}

void qn_shim_memory_finish(struct qn_shim_memory *memory)
{
    for (unsigned i = 0; i < QN_SHIM_SIZE_CLASSES; i++) {
        for (struct qn_shim_extent *extent; (extent = memory->free[i]); free(extent))
            memory->free[i] = extent->next_free;
    }
    if (memory->bytes)
        munmap(memory->bytes, memory->size_B);
}

static struct qn_shim_extent *carve(struct qn_shim_memory *memory, unsigned size_class)
{
    uint64_t end_B = memory->used_B + (UINT64_C(1) << size_class);
    struct qn_shim_extent *extent = make_accessible(memory, end_B) ? malloc(sizeof(*extent)) : NULL;
    if (extent) {
        *extent = (struct qn_shim_extent){memory->bytes + memory->used_B, .size_class = size_class};
        memory->used_B = end_B;
    }
    return extent;
}

struct qn_shim_extent *qn_shim_memory_alloc(struct qn_shim_memory *memory, uint64_t size_B)
{
    if (size_B > memory->size_B)
        return NULL;
    size_B = qn_align(QN_MAX(size_B, 1), QN_HW_PAGE_SIZE_B);

    unsigned size_class = 64 - (unsigned)__builtin_clzll(size_B - 1);
    struct qn_shim_extent *extent = memory->free[size_class];
    if (extent)
        memory->free[size_class] = extent->next_free;
    else if (!(extent = carve(memory, size_class)))
        return NULL;
    extent->size_B = size_B;
    return extent;
}

void qn_shim_memory_free(struct qn_shim_memory *memory, struct qn_shim_extent *extent)
{
    /* The call fails for a process that has locked its memory. */
    if (madvise(extent->bytes, extent->size_B, MADV_DONTNEED) != 0)
        memset(extent->bytes, 0, extent->size_B);
    extent->next_free = memory->free[extent->size_class];
    memory->free[extent->size_class] = extent;
}
