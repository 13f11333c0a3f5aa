/* What a geometry shader has emitted, as the CPU reads it once the job has run. */
#pragma once

#include "driver/device/device.h"
#include "driver/gallium/outline_shader.h"
#include "driver/geometry/geometry.h"

#define QN_MAX_OUTLINES 2

/* A list of primitives. */
struct qn_emitted {
    const uint32_t *records; /* which the indices count */
    const uint32_t *indices;
    uint64_t slots;
    uint32_t primitives, corners;
};

struct qn_emitted qn_view_emitted(const struct qn_bo *heap, const struct qn_geometry_list *list,
                                  uint64_t slots);

/* The four words of a slot that the list has. */
const uint32_t *qn_emitted_slot(const struct qn_emitted *list, uint32_t primitive, unsigned corner,
                                unsigned slot);

/* Consecutive primitives of one list. */
struct qn_emitted_run {
    unsigned list;
    uint32_t first, count;
    uint32_t taken[QN_MAX_OUTLINES]; /* of each list, with this run */
};

/* Merges the lists of a draw's outlines into the order of the polygons that they came from, as few
 * runs as possible. A single list is one run. The run starts as zeros; returns false at the end. */
bool qn_next_run(const struct qn_emitted *lists, unsigned count, struct qn_emitted_run *run);

/* The entries of a run's lines. */
struct qn_line_table qn_run_line_table(struct qn_line_table table,
                                       const struct qn_emitted_run *run);
