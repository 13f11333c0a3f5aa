/* The table of handles. */
#include "kernel/shim/handles.h"

#include <stdlib.h>

#define FIRST_CAPACITY 64

static bool grow(struct qn_handles *table)
{
    uint32_t capacity = QN_MAX(2 * table->capacity, FIRST_CAPACITY);
    void **objects = (void **)reallocarray((void *)table->objects, capacity, sizeof(*objects));
    if (!objects)
        return false;
    table->objects = objects;

    uint32_t *free_handles = reallocarray(table->free_handles, capacity, sizeof(*free_handles));
    if (!free_handles)
        return false;
    table->free_handles = free_handles;
    table->capacity = capacity;
    return true;
}

uint32_t qn_handles_add(struct qn_handles *table, void *object)
{
    if (!table->free_count && table->count == table->capacity && !grow(table))
        return 0;
    uint32_t handle = table->free_count ? table->free_handles[--table->free_count] : ++table->count;
    table->objects[handle - 1] = object;
    return handle;
}

void *qn_handles_find(const struct qn_handles *table, uint32_t handle)
{
    return handle >= 1 && handle <= table->count ? table->objects[handle - 1] : NULL;
}

void *qn_handles_remove(struct qn_handles *table, uint32_t handle)
{
    void *object = qn_handles_find(table, handle);
    if (object) {
        table->objects[handle - 1] = NULL;
        table->free_handles[table->free_count++] = handle;
    }
    return object;
}

void qn_handles_finish(struct qn_handles *table, void (*release)(void *object))
{
    for (uint32_t i = 0; i < table->count; i++) {
        if (table->objects[i])
            release(table->objects[i]);
    }
    free((void *)table->objects);
    free(table->free_handles);
}
