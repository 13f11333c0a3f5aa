/* A table that names objects by small numbers from 1, and reuses the numbers. */
#pragma once

#include "base/macros.h"

/* Starts zeroed. */
struct qn_handles {
    void **objects; /* by handle - 1; NULL where free */
    uint32_t *free_handles;
    uint32_t count, free_count, capacity;
};

/* Returns 0 when out of memory. */
uint32_t qn_handles_add(struct qn_handles *table, void *object);
/* Both return NULL for a handle that names nothing. */
void *qn_handles_find(const struct qn_handles *table, uint32_t handle);
void *qn_handles_remove(struct qn_handles *table, uint32_t handle);
/* Passes every object to `release`, and frees the table. */
void qn_handles_finish(struct qn_handles *table, void (*release)(void *object));
