/*
 * Batches: render passes that are still being recorded, each with the compute work that runs ahead
 * of it. ALL of a batch's dispatches run before its pass, which sees what they wrote.
 *
 * Several are open at once, one for each framebuffer drawn to. Open batches never depend on each
 * other: before one reads what another wrote, or writes what another uses, that other is submitted.
 * So they can be submitted in any order.
 */
#pragma once

#include "driver/gallium/resource.h"
#include "driver/runtime/dispatch.h"
#include "driver/runtime/draw.h"
#include "driver/runtime/pass.h"
#include "pipe/p_state.h"

struct qn_context;

#define QN_MAX_BATCHES 16

struct qn_batch {
    struct qn_context *context;
    uint32_t bit;                 /* in masks of batches */
    uint64_t identity, last_used; /* times of the context's clock */
    struct qn_submission *submission;
    struct qn_job *job;          /* the submission's */
    struct qn_pass pass;         /* Its target has 0 samples if the batch has only dispatches. */
    struct qn_heap_claim heap;   /* for geometry */
    uint64_t private_heaps_B;    /* that its draws read */
    uint64_t dispatched_threads; /* of the application's direct dispatches */
    uint64_t vertices;           /* of its draws, as far as the CPU can tell */
    bool draws_write_memory;     /* through storage buffers or images */
    bool has_barrier;            /* after a draw or a clear: see qn_draw_depends_on_barrier */

    uint32_t drawn; /* the attachments that a draw has read or written */

    /* The colours that are hidden samples, those of them that still lack their texture's contents,
     * and where the textures were as the batch began. */
    uint32_t resolved, unfilled;
    uint64_t shown_addresses[QN_MAX_ATTACHMENTS];

    struct qn_bo *counters; /* for occlusion queries; the job holds the reference */
    uint32_t counter_count;
    uint64_t counted_query; /* the identity of the query that has the last counter */

    struct drm_asahi_timestamp end_time; /* where the GPU notes it, if the handle is not 0 */
};

static inline struct qn_resource *qn_attached_resource(const struct qn_batch *batch, unsigned index)
{
    return container_of(batch->pass.target.attachments[index].planes, struct qn_resource, planes);
}

/* The same, or the texture whose hidden samples those are. */
static inline struct qn_resource *qn_shown_resource(const struct qn_batch *batch, unsigned index)
{
    struct qn_resource *attached = qn_attached_resource(batch, index);
    return attached->shown ? qn_resource(attached->shown) : attached;
}

/* The open batch for the bound framebuffer. These return NULL if memory ran out. */
struct qn_batch *qn_batch_current(struct qn_context *context);
/* A batch without attachments, for work that only writes memory. */
struct qn_batch *qn_batch_without_target(struct qn_context *context);
/* The open batch that has only dispatches. */
struct qn_batch *qn_batch_for_compute(struct qn_context *context);

/* Submits the batch if it has grown so large that it should take no more, or memory is short.
 * Returns whether it did. Ask before each draw; qn_batch_for_compute asks by itself. */
bool qn_batch_flush_if_full(struct qn_batch *batch);
/* Adds a draw to what the batch has to do. `indirect` is NULL or names a buffer. */
void qn_batch_count_vertices(struct qn_batch *batch, const struct qn_draw *draw,
                             const struct pipe_draw_indirect_info *indirect);
/* If memory ran out while the pass still had `draw_count` draws, submits every batch, waits, and
 * returns true: the draw may then be recorded again, from the start. */
bool qn_batch_recover(struct qn_batch *batch, uint32_t draw_count);

/* Submits the batches of a mask. If `reason` is not NULL, the application did not ask for it. */
void qn_batches_flush(struct qn_context *context, uint32_t batches, const char *reason);
void qn_batches_release(struct qn_context *context);

/* Declare what a batch uses. This may submit other batches, never this one. */
void qn_batch_read(struct qn_batch *batch, struct qn_bo *bo);
void qn_batch_write(struct qn_batch *batch, struct qn_bo *bo);
static inline void qn_batch_read_resource(struct qn_batch *batch, struct qn_resource *resource)
{
    qn_batch_read(batch, resource->bo);
}
static inline void qn_batch_write_resource(struct qn_batch *batch, struct qn_resource *resource)
{
    qn_batch_write(batch, resource->bo);
}
/* For a dispatch. It would overtake the batch's draws, so if the buffer has QN_PASS_USERS, submit
 * them before recording anything. */
void qn_batch_write_ahead(struct qn_batch *batch, struct qn_bo *bo);
/* Notes that attachments have new contents, which must be stored. */
void qn_batch_store(struct qn_batch *batch, uint32_t attachments);

/* ---- Hazards between the CPU and the GPU ---- */

enum qn_accessors {
    QN_WRITERS,
    QN_USERS,      /* readers and writers */
    QN_PASS_USERS, /* all but those that only called qn_batch_write_ahead */
};

/* The context's open batches that access a buffer. */
uint32_t qn_bo_batches(const struct qn_context *context, const struct qn_bo *bo,
                       enum qn_accessors which);
/* Whether an open batch or a running job accesses it. */
bool qn_bo_is_busy(struct qn_context *context, const struct qn_bo *bo, enum qn_accessors which);
/* Submits those batches and waits. `reason` is as for qn_batches_flush. */
void qn_bo_wait(struct qn_context *context, const struct qn_bo *bo, enum qn_accessors which,
                const char *reason);
/* For a batch that is closing: marks what its job wrote, and forgets its accesses. */
void qn_batch_end_accesses(struct qn_batch *batch);
