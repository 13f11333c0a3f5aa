/* Places shader bodies in the USC window and their entries in the arena. */
#include "driver/commands/code.h"

#include <pthread.h>
#include <stdlib.h>

#include "driver/commands/array.h"
#include "driver/commands/emit.h"

/* Bodies get a power of two of bytes, so that a freed place fits any later body of its class. */
#define LOG2_MIN_BODY_B 8
#define LOG2_MAX_BODY_B 28
#define BODY_ALIGN_B 128

#define ENTRY_HEADER_B QN_HW_GRAPHICS_ENTRY_HEADER_SIZE_B

struct qn_code_heap {
    pthread_mutex_t lock;
    struct qn_bo *arena;
    uint32_t arena_used_B;
    struct qn_word_array free_entries; /* offsets */
    struct qn_pool bodies;
    struct qn_word_array free_bodies[LOG2_MAX_BODY_B + 1]; /* offsets, by class */
};

struct qn_code_heap *qn_code_heap_create(struct qn_device *device)
{
    struct qn_code_heap *heap = calloc(1, sizeof(*heap));
    if (!heap)
        return NULL;
    pthread_mutex_init(&heap->lock, NULL);
    qn_pool_init(&heap->bodies, device, QN_WINDOW_USC, QN_BO_READ_ONLY);

    heap->arena = qn_bo_create(device, QN_HW_ARENA_SIZE_B, QN_WINDOW_ENTRY, QN_BO_READ_ONLY);
    if (!heap->arena) {
        qn_code_heap_destroy(heap);
        return NULL;
    }
    assert(heap->arena->address == QN_HW_USC_BASE);
    memcpy(heap->arena->map, qn_hw_helper_directory, sizeof(qn_hw_helper_directory));
    heap->arena_used_B = sizeof(qn_hw_helper_directory);
    return heap;
}

void qn_code_heap_destroy(struct qn_code_heap *heap)
{
    if (!heap)
        return;
    for (unsigned i = 0; i < ARRAY_SIZE(heap->free_bodies); i++)
        qn_word_array_release(&heap->free_bodies[i]);
    qn_word_array_release(&heap->free_entries);
    qn_pool_release(&heap->bodies);
    qn_bo_unref(heap->arena);
    pthread_mutex_destroy(&heap->lock);
    free(heap);
}

static unsigned body_class(const struct qn_code_info *info)
{
    unsigned log2_B = LOG2_MIN_BODY_B;
    while (UINT64_C(1) << log2_B < (uint64_t)info->body_size_B + info->preamble_size_B)
        log2_B++;
    return log2_B;
}

/* If memory runs out here the place is only lost to later use. */
static void give_back(struct qn_word_array *list, uint32_t offset)
{
    uint32_t *slot = qn_word_array_grow(list, 1);
    if (slot)
        *slot = offset;
}

/* Returns 0 if the arena is full. */
static uint32_t take_entry(struct qn_code_heap *heap)
{
    if (heap->free_entries.count)
        return heap->free_entries.words[--heap->free_entries.count];
    if (heap->arena_used_B + QN_HW_ENTRY_BLOCK_SIZE_B > QN_HW_ARENA_SIZE_B)
        return 0;
    uint32_t block_offset = heap->arena_used_B;
    heap->arena_used_B += QN_HW_ENTRY_BLOCK_SIZE_B;
    return block_offset + ENTRY_HEADER_B;
}

static struct qn_span take_body(struct qn_code_heap *heap, unsigned log2_B)
{
    struct qn_word_array *list = &heap->free_bodies[log2_B];
    if (!list->count)
        return qn_pool_alloc(&heap->bodies, UINT64_C(1) << log2_B, BODY_ALIGN_B);

    uint64_t address = QN_HW_USC_BASE + list->words[--list->count];
    struct qn_bo *const *bo = heap->bodies.bos;
    while (address - (*bo)->address >= (*bo)->size_B)
        bo++;
    return (struct qn_span){(uint8_t *)(*bo)->map + (address - (*bo)->address), address};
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

bool qn_code_upload(struct qn_code_heap *heap, struct qn_code *code,
                    const struct qn_code_info *info, const void *bytes)
{
    unsigned log2_B = body_class(info);
    if (log2_B > LOG2_MAX_BODY_B)
        return false;

    pthread_mutex_lock(&heap->lock);
    uint32_t entry_offset = take_entry(heap);
    struct qn_span body = entry_offset ? take_body(heap, log2_B) : (struct qn_span){0};
    if (entry_offset && !body.cpu)
        give_back(&heap->free_entries, entry_offset);
    pthread_mutex_unlock(&heap->lock);
    if (!body.cpu)
        return false;

    *code = (struct qn_code){
        .info = *info,
        .entry_offset = entry_offset,
        .body_offset = qn_usc_offset(body.gpu),
        .preamble_offset = qn_usc_offset(body.gpu) + info->body_size_B,
    };
    /* Code that lacks its stop must not run on into what an earlier shader left. */
    size_t size_B = (size_t)info->body_size_B + info->preamble_size_B;
    memcpy(body.cpu, bytes, size_B);
    memset((uint8_t *)body.cpu + size_B, 0, ((size_t)1 << log2_B) - size_B);
    write_entry(heap, code);
    return true;
}

void qn_code_free(struct qn_code_heap *heap, const struct qn_code *code)
{
    pthread_mutex_lock(&heap->lock);
    give_back(&heap->free_entries, code->entry_offset);
    give_back(&heap->free_bodies[body_class(&code->info)], code->body_offset);
    pthread_mutex_unlock(&heap->lock);
}
