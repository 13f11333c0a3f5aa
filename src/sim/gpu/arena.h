/* Memory that is handed out in order and taken back from the oldest end, all at once. */
#pragma once

#include "base/macros.h"

#define QN_ARENA_MAX_ALIGN_B 64

struct qn_arena_block;

/* Starts zeroed. */
struct qn_arena {
    uintptr_t next, end;
    struct qn_arena_block *oldest, *newest, *spare;
    struct qn_arena_block *marked;
};

bool qn_arena_grow(struct qn_arena *arena, size_t size_B);

/* Returns NULL when out of memory. `size_B` is not 0. */
static inline void *qn_arena_alloc(struct qn_arena *arena, size_t size_B, size_t align_B)
{
    uintptr_t start = qn_align(arena->next, align_B);
    if (QN_UNLIKELY(start + size_B > arena->end)) {
        if (!qn_arena_grow(arena, size_B))
            return NULL;
        start = arena->next;
    }
    arena->next = start + size_B;
    return (void *)start; /* NOLINT(performance-no-int-to-ptr) */
}

#define QN_ARENA_NEW(arena, type, count)                                                           \
    ((type *)qn_arena_alloc(arena, sizeof(type) * (count), _Alignof(type)))

/* Takes back the newest allocation from `end` on. */
static inline void qn_arena_trim(struct qn_arena *arena, const void *end)
{
    arena->next = (uintptr_t)end;
}

/* After a release, what was handed out before the last mark must no longer be used. */
static inline void qn_arena_mark(struct qn_arena *arena)
{
    arena->marked = arena->newest;
}

void qn_arena_release_to_mark(struct qn_arena *arena);

/* Takes everything back, and keeps a bounded amount of memory for the next job. */
void qn_arena_reset(struct qn_arena *arena);
void qn_arena_finish(struct qn_arena *arena);
