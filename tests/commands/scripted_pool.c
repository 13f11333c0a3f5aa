/* Buffers and pools at addresses that a test chooses. */
#include "scripted_pool.h"

#include <sys/mman.h>

#include "support/test.h"

#define MAX_SCRIPT 16

static struct window {
    struct qn_bo bo;
    uint64_t end;
    uint64_t script[MAX_SCRIPT];
    unsigned scripted, taken;
} windows[QN_WINDOW_ENTRY];

static int allocations_left;

struct qn_command_pools pools;

int scripted_setup(void **state)
{
    static const uint64_t bases[] = {
        [QN_WINDOW_GENERAL] = GENERAL, [QN_WINDOW_USC] = USC, [QN_WINDOW_CONTEXT] = CTX};

    (void)state;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(windows); i++) {
        void *map = mmap(NULL, SCRIPTED_WINDOW_B, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        assert_ptr_not_equal(map, MAP_FAILED);
        windows[i] = (struct window){
            .bo = {.map = map, .address = bases[i], .size_B = SCRIPTED_WINDOW_B},
            .end = bases[i] + QN_HW_ARENA_SIZE_B,
        };
    }
    allocations_left = -1;
    qn_command_pools_init(&pools, NULL);
    return 0;
}

int scripted_teardown(void **state)
{
    (void)state;
    qn_command_pools_release(&pools);
    for (unsigned i = 0; i < QN_ARRAY_SIZE(windows); i++)
        munmap(windows[i].bo.map, SCRIPTED_WINDOW_B);
    return 0;
}

static struct window *window_of(uint64_t address)
{
    unsigned i = 0;
    while (i + 1 < QN_ARRAY_SIZE(windows) && address - windows[i].bo.address >= SCRIPTED_WINDOW_B)
        i++;
    assert_in_range(address - windows[i].bo.address, 0, SCRIPTED_WINDOW_B - 1);
    return &windows[i];
}

void script(const uint64_t *addresses)
{
    for (; *addresses; addresses++) {
        struct window *window = window_of(*addresses);
        assert_true(window->scripted < MAX_SCRIPT);
        window->script[window->scripted++] = *addresses;
    }
}

void scripted_fail_after(int allocations)
{
    allocations_left = allocations;
}

void *memory_at(uint64_t address)
{
    const struct qn_bo *bo = &window_of(address)->bo;
    return (uint8_t *)bo->map + (address - bo->address);
}

uint64_t scripted_end(enum qn_window window)
{
    return windows[window].end;
}

struct qn_bo *qn_bo_create(struct qn_device *device, uint64_t size_B, enum qn_window window,
                           uint32_t flags)
{
    (void)device;
    assert_int_equal(window, QN_WINDOW_ENTRY);
    assert_int_equal(size_B, QN_HW_ARENA_SIZE_B);
    assert_true(flags & QN_BO_READ_ONLY);
    return &windows[QN_WINDOW_USC].bo;
}

void qn_bo_unref(struct qn_bo *bo)
{
    (void)bo;
}

bool qn_device_reclaim(struct qn_device *device, bool urgent)
{
    (void)device;
    (void)urgent;
    return false;
}

void qn_pool_init(struct qn_pool *pool, struct qn_device *device, enum qn_window window,
                  uint32_t flags)
{
    *pool = (struct qn_pool){.device = device, .window = window, .flags = flags};
}

struct qn_span qn_pool_alloc(struct qn_pool *pool, uint64_t size_B, uint32_t alignment_B)
{
    struct window *window = &windows[pool->window];
    if (allocations_left == 0)
        return (struct qn_span){0};
    allocations_left -= allocations_left > 0;

    uint64_t address = window->taken < window->scripted ? window->script[window->taken++]
                                                        : qn_align(window->end, alignment_B);
    assert_int_equal(address % alignment_B, 0);
    window->end = address + size_B;
    return (struct qn_span){memory_at(address), address};
}

struct qn_span qn_pool_upload(struct qn_pool *pool, const void *data, uint64_t size_B,
                              uint32_t alignment_B)
{
    struct qn_span span = qn_pool_alloc(pool, size_B, alignment_B);
    if (span.cpu)
        memcpy(span.cpu, data, size_B);
    return span;
}

void qn_pool_release(struct qn_pool *pool)
{
    (void)pool;
}
