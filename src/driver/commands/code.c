/* Places shader bodies in the USC window and their entries in the arena. */
#include "driver/commands/code.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/debug.h"
#include "driver/commands/emit.h"

/* Bodies get a power of two of bytes, so that a freed place fits any later body of its class. */
#define LOG2_MIN_BODY_B 8
#define LOG2_MAX_BODY_B 28
#define BODY_ALIGN_B 128

#define ENTRY_HEADER_B QN_HW_GRAPHICS_ENTRY_HEADER_SIZE_B

#define ENTRIES ((QN_HW_ARENA_SIZE_B - sizeof(qn_hw_helper_directory)) / QN_HW_ENTRY_BLOCK_SIZE_B)
#define LOW_MEMORY_ENTRIES 64u /* under QUINCE_DEBUG=lowmem */
#define SPARE_FRACTION 4       /* of the entries, kept for finishing work */

struct qn_code_heap {
    struct qn_device *device;
    pthread_mutex_t lock;
    struct qn_bo *arena;
    uint32_t entry_count, entries_made;
    _Atomic uint32_t pinned_count;
    struct util_dynarray free_entries; /* uint32_t offsets */
    struct list_head unpinned;         /* struct qn_code with an entry, the longest unused first */
    struct qn_pool bodies;
    struct util_dynarray free_bodies[LOG2_MAX_BODY_B + 1]; /* struct qn_span, by class */
};

struct qn_code_heap *qn_code_heap_create(struct qn_device *device)
{
    struct qn_code_heap *heap = calloc(1, sizeof(*heap));
    if (!heap)
        return NULL;
    pthread_mutex_init(&heap->lock, NULL);
    heap->device = device;
    list_inithead(&heap->unpinned);
    /* Reclaiming memory frees code, so it must not happen under the lock. */
    qn_pool_init(&heap->bodies, device, QN_WINDOW_USC, QN_BO_READ_ONLY | QN_BO_NO_RECLAIM);

    heap->arena = qn_bo_create(device, QN_HW_ARENA_SIZE_B, QN_WINDOW_ENTRY, QN_BO_READ_ONLY);
    if (!heap->arena) {
        qn_code_heap_destroy(heap);
        return NULL;
    }
    assert(heap->arena->address == QN_HW_USC_BASE);
    memcpy(heap->arena->map, qn_hw_helper_directory, sizeof(qn_hw_helper_directory));
    heap->entry_count = qn_debug(QN_DEBUG_LOW_MEMORY) ? LOW_MEMORY_ENTRIES : ENTRIES;
    return heap;
}

void qn_code_heap_destroy(struct qn_code_heap *heap)
{
    if (!heap)
        return;
    for (unsigned i = 0; i < ARRAY_SIZE(heap->free_bodies); i++)
        util_dynarray_fini(&heap->free_bodies[i]);
    util_dynarray_fini(&heap->free_entries);
    qn_pool_release(&heap->bodies);
    qn_bo_unref(heap->arena);
    pthread_mutex_destroy(&heap->lock);
    free(heap);
}

static unsigned body_class(const struct qn_code_info *info)
{
    unsigned log2_B = LOG2_MIN_BODY_B;
    while (UINT64_C(1) << log2_B <
           (uint64_t)info->body_size_B + info->preamble_size_B + info->data_size_B)
        log2_B++;
    return log2_B;
}

/* If memory runs out here the place is only lost to later use. */
static void give_back(struct util_dynarray *list, const void *place, size_t size_B)
{
    void *slot = util_dynarray_grow_bytes(list, 1, size_B);
    if (slot)
        memcpy(slot, place, size_B);
}

/* Returns 0 if every entry is pinned. */
static uint32_t take_entry(struct qn_code_heap *heap)
{
    if (heap->free_entries.size)
        return util_dynarray_pop(&heap->free_entries, uint32_t);
    if (heap->entries_made < heap->entry_count) {
        return sizeof(qn_hw_helper_directory) + heap->entries_made++ * QN_HW_ENTRY_BLOCK_SIZE_B +
               ENTRY_HEADER_B;
    }
    if (list_is_empty(&heap->unpinned))
        return 0;

    struct qn_code *oldest = list_first_entry(&heap->unpinned, struct qn_code, link);
    uint32_t offset = oldest->entry_offset;
    list_del(&oldest->link);
    oldest->entry_offset = 0;
    return offset;
}

static struct qn_span take_body(struct qn_code_heap *heap, unsigned log2_B)
{
    struct util_dynarray *list = &heap->free_bodies[log2_B];
    pthread_mutex_lock(&heap->lock);
    struct qn_span body = list->size
                              ? util_dynarray_pop(list, struct qn_span)
                              : qn_pool_alloc(&heap->bodies, UINT64_C(1) << log2_B, BODY_ALIGN_B);
    pthread_mutex_unlock(&heap->lock);
    return body;
}

static void write_entry(struct qn_code_heap *heap, const struct qn_code *code)
{
    uint8_t block[QN_HW_ENTRY_BLOCK_SIZE_B] = {0};
    memcpy(block,
           code->info.stage == QN_STAGE_COMPUTE ? qn_hw_compute_entry_header
                                                : qn_hw_graphics_entry_header,
           ENTRY_HEADER_B);
    qn_hw_launch_stop_pack(
        qn_emit_branch(block + ENTRY_HEADER_B, code->entry_offset, code->body_offset));
    memcpy((uint8_t *)heap->arena->map + code->entry_offset - ENTRY_HEADER_B, block, sizeof(block));
}

static bool try_pin(struct qn_code_heap *heap, struct qn_code *code)
{
    pthread_mutex_lock(&heap->lock);
    if (code->entry_offset && !code->pins)
        list_del(&code->link);
    else if (!code->entry_offset && (code->entry_offset = take_entry(heap)))
        write_entry(heap, code);
    bool pinned = code->entry_offset;
    if (pinned && code->pins++ == 0)
        heap->pinned_count++;
    pthread_mutex_unlock(&heap->lock);
    return pinned;
}

bool qn_code_pin(struct qn_code_heap *heap, struct qn_code *code)
{
    while (!try_pin(heap, code)) {
        if (!qn_device_reclaim(heap->device, false))
            return false;
    }
    return true;
}

void qn_code_unpin(struct qn_code_heap *heap, struct qn_code *code)
{
    pthread_mutex_lock(&heap->lock);
    assert(code->pins > 0);
    if (--code->pins == 0) {
        list_addtail(&code->link, &heap->unpinned);
        heap->pinned_count--;
    }
    pthread_mutex_unlock(&heap->lock);
}

bool qn_code_heap_is_short(const struct qn_code_heap *heap)
{
    return heap->pinned_count >= heap->entry_count - heap->entry_count / SPARE_FRACTION;
}

bool qn_code_upload(struct qn_code_heap *heap, struct qn_code *code,
                    const struct qn_code_info *info, const void *bytes)
{
    unsigned log2_B = body_class(info);
    if (log2_B > LOG2_MAX_BODY_B)
        return false;
    struct qn_span body;
    while (!(body = take_body(heap, log2_B)).cpu) {
        if (!qn_device_reclaim(heap->device, true))
            return false;
    }

    *code = (struct qn_code){
        .info = *info,
        .body_offset = qn_usc_offset(body.gpu),
        .preamble_offset = qn_usc_offset(body.gpu) + info->body_size_B,
        .body = body.cpu,
    };
    /* Code that lacks its stop must not run on into what an earlier shader left. */
    size_t size_B = (size_t)info->body_size_B + info->preamble_size_B + info->data_size_B;
    memcpy(body.cpu, bytes, size_B);
    memset((uint8_t *)body.cpu + size_B, 0, ((size_t)1 << log2_B) - size_B);
    if (qn_code_pin(heap, code))
        return true;
    qn_code_free(heap, code);
    return false;
}

void qn_code_free(struct qn_code_heap *heap, struct qn_code *code)
{
    const struct qn_span body = {code->body, QN_HW_USC_BASE + code->body_offset};
    pthread_mutex_lock(&heap->lock);
    if (code->entry_offset && !code->pins)
        list_del(&code->link);
    heap->pinned_count -= code->pins > 0;
    if (code->entry_offset)
        give_back(&heap->free_entries, &code->entry_offset, sizeof(code->entry_offset));
    give_back(&heap->free_bodies[body_class(&code->info)], &body, sizeof(body));
    pthread_mutex_unlock(&heap->lock);
}
