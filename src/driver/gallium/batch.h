/*
 * Batches: render passes that are still being recorded, each with the compute work that runs ahead
 * of it (dispatch.h).
 *
 * Several are open at once, one for each framebuffer drawn to. Open batches never depend on each
 * other: before one reads what another wrote, or writes what another uses, that other is submitted.
 * So they can be submitted in any order.
 */
#pragma once

#include "driver/commands/compute.h"
#include "driver/commands/render.h"
#include "driver/gallium/screen.h"
#include "pipe/p_state.h"

struct qn_context;
struct qn_resource;

#define QN_MAX_BATCHES 16

/* Colour attachments come first. Masks of attachments have these bit numbers. */
enum {
    QN_ATTACHMENT_DEPTH = QN_MAX_RENDER_TARGETS,
    QN_ATTACHMENT_STENCIL,
    QN_ATTACHMENT_COUNT,
};

#define QN_COLOUR_ATTACHMENTS BITFIELD_MASK(QN_MAX_RENDER_TARGETS)
#define QN_DEPTH_BIT BITFIELD_BIT(QN_ATTACHMENT_DEPTH)
#define QN_STENCIL_BIT BITFIELD_BIT(QN_ATTACHMENT_STENCIL)

struct qn_attachment {
    struct qn_resource *resource; /* NULL if there is none */
    struct qn_bo *bo;             /* the resource's, when the batch began */
    uint32_t format;              /* enum pipe_format */
    uint16_t level, layer;
};

/* What a batch draws to. It has no padding, and is compared as bytes. */
struct qn_target {
    struct qn_attachment attachments[QN_ATTACHMENT_COUNT];
    uint16_t width_px, height_px;
    uint16_t layers : 12;
    uint16_t samples : 4; /* 0 if the batch has no pass */
    uint16_t mask;        /* of the attachments present */
};

/* Sample positions hold for a whole pass. */
enum qn_sample_places {
    QN_SAMPLES_ANYWHERE, /* no draw has depended on them yet */
    QN_SAMPLES_SPREAD,
    QN_SAMPLES_CENTRED,
};

struct qn_batch {
    struct qn_context *context;
    uint32_t bit; /* in masks of batches */
    uint64_t last_used;
    struct qn_target target;
    struct qn_tile_format tile_format;
    struct qn_tile_size tile_size;
    enum qn_sample_places sample_places;
    struct qn_job *job;
    struct qn_render *render;
    struct qn_compute compute;
    uint64_t heap_reserved_B;    /* for the geometry of direct draws */
    uint64_t dispatched_threads; /* of the application's direct dispatches */
    bool draws_write_memory;     /* through storage buffers or images */
    bool has_barrier;            /* after a draw, so no later one may write memory */

    /* Masks of attachments. One that is neither loaded nor cleared has undefined contents. */
    uint32_t loaded, cleared, stored;
    uint32_t drawn; /* read or written by a draw */
    struct qn_background_values clear_colours;
    float clear_depth;
    uint8_t clear_stencil;

    struct qn_bo *counters; /* for occlusion queries; the job holds the reference */
    uint32_t counter_count;
    uint64_t counted_query; /* the identity of the query that has the last counter */

    struct drm_asahi_timestamp end_time; /* where the GPU notes it, if the handle is not 0 */
    bool out_of_memory;
};

/* The open batch for the bound framebuffer. These return NULL if memory ran out. */
struct qn_batch *qn_batch_current(struct qn_context *context);
/* A batch without attachments, for work that only writes memory. */
struct qn_batch *qn_batch_without_target(struct qn_context *context);
/* The open batch that has only dispatches. */
struct qn_batch *qn_batch_for_compute(struct qn_context *context);

/* Submits the batches of a mask. If `reason` is not NULL, the application did not ask for it. */
void qn_batches_flush(struct qn_context *context, uint32_t batches, const char *reason);
void qn_batches_release(struct qn_context *context);

/* Declare what a batch uses. This may submit other batches, never this one. */
void qn_batch_read(struct qn_batch *batch, struct qn_bo *bo);
void qn_batch_write(struct qn_batch *batch, struct qn_bo *bo);
/* For a dispatch. It would overtake the batch's draws, so if the buffer has QN_PASS_USERS, submit
 * them before recording anything. */
void qn_batch_write_ahead(struct qn_batch *batch, struct qn_bo *bo);
/* Notes that attachments have new contents, which must be stored. */
void qn_batch_store(struct qn_batch *batch, uint32_t attachments);

/* Both give 0, and fail the batch, if memory ran out. */
uint64_t qn_batch_upload(struct qn_batch *batch, const void *data, size_t size_B);
uint32_t qn_batch_launch(struct qn_batch *batch, const struct qn_program *program,
                         const uint64_t roots[QN_ROOT_COUNT]);
/* Keeps a program until the batch has run. */
void qn_batch_hold(struct qn_batch *batch, struct qn_program *program);

/* Adds the tile programs, and gives the batch's command. Returns false if memory ran out. */
bool qn_batch_finish(struct qn_batch *batch, struct drm_asahi_cmd_render *command);

struct qn_vertex_stage qn_vertex_stage(const struct qn_program *program, uint32_t launch_offset);
struct qn_fragment_stage qn_fragment_stage(const struct qn_program *program,
                                           uint32_t launch_offset);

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
