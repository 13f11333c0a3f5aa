/* Keeps an arena's blocks: those in use from oldest to newest, and spare ones. */
#include "sim/gpu/arena.h"

#include <stdlib.h>

#define BLOCK_B (1u << 20)
#define MAX_SPARE_BLOCKS 64

struct qn_arena_block {
    struct qn_arena_block *next;
    _Alignas(QN_ARENA_MAX_ALIGN_B) uint8_t bytes[BLOCK_B];
};

bool qn_arena_grow(struct qn_arena *arena, size_t size_B)
{
    if (size_B > BLOCK_B)
        return false;

    struct qn_arena_block *block = arena->spare;
    if (block)
        arena->spare = block->next;
    else if (!(block = aligned_alloc(QN_ARENA_MAX_ALIGN_B, sizeof(*block))))
        return false;

    block->next = NULL;
    *(arena->newest ? &arena->newest->next : &arena->oldest) = block;
    arena->newest = block;
    arena->next = (uintptr_t)block->bytes;
    arena->end = arena->next + BLOCK_B;
    return true;
}

/* The oldest block comes first again, so that each job finds its memory where the last one did. */
static void release_before(struct qn_arena *arena, struct qn_arena_block *kept)
{
    struct qn_arena_block **link = &arena->oldest;
    while (*link != kept)
        link = &(*link)->next;
    *link = arena->spare;
    arena->spare = arena->oldest;
    arena->oldest = kept;
}

void qn_arena_release_to_mark(struct qn_arena *arena)
{
    if (arena->marked)
        release_before(arena, arena->marked);
}

static void keep_spares(struct qn_arena *arena, unsigned count)
{
    struct qn_arena_block **link = &arena->spare;
    for (unsigned i = 0; i < count && *link; i++)
        link = &(*link)->next;
    while (*link) {
        struct qn_arena_block *block = *link;
        *link = block->next;
        free(block);
    }
}

void qn_arena_reset(struct qn_arena *arena)
{
    if (!arena->oldest)
        return;
    release_before(arena, NULL);
    *arena = (struct qn_arena){.spare = arena->spare};
    keep_spares(arena, MAX_SPARE_BLOCKS);
}

void qn_arena_finish(struct qn_arena *arena)
{
    qn_arena_reset(arena);
    keep_spares(arena, 0);
}
