/*
 * A render pass: attachments, what happens to each as tiles start and end, and draws.
 *
 * The GPU renders a tile at a time. A background program fills the tile, the draws' fragments
 * change it, and an end-of-tile program stores it. The pass makes those programs, and a second
 * pair for the partial renders that the firmware starts when the tiler's memory fills.
 *
 * Colour attachments that do not fit in the tile spill: they stay in memory, where fragment shaders
 * load and store them. Tile programs leave them alone, so their clears must be drawn.
 */
#pragma once

#include "driver/commands/render.h"
#include "driver/runtime/indices.h"
#include "driver/runtime/planes.h"

/* Colour attachments come first. Masks of attachments have these bit numbers. */
enum {
    QN_ATTACHMENT_DEPTH = QN_MAX_ATTACHMENTS,
    QN_ATTACHMENT_STENCIL,
    QN_ATTACHMENT_COUNT,
};

#define QN_COLOUR_ATTACHMENTS BITFIELD_MASK(QN_MAX_ATTACHMENTS)
#define QN_DEPTH_BIT BITFIELD_BIT(QN_ATTACHMENT_DEPTH)
#define QN_STENCIL_BIT BITFIELD_BIT(QN_ATTACHMENT_STENCIL)

struct qn_attachment {
    const struct qn_planes
        *planes;      /* NULL if there is none; must last until the pass is finished */
    uint64_t address; /* of the image */
    uint32_t format;  /* enum pipe_format */
    uint16_t level, layer;
};

/* What a pass draws to. It has no padding, and is compared as bytes. */
struct qn_target {
    struct qn_attachment attachments[QN_ATTACHMENT_COUNT];
    uint16_t width_px, height_px;
    uint16_t layers : 12;
    uint16_t samples : 4;
    uint16_t mask; /* of the attachments present */
};

/* Sample positions hold for a whole pass. */
enum qn_sample_places {
    QN_SAMPLES_ANYWHERE, /* no draw has depended on them yet */
    QN_SAMPLES_SPREAD,
    QN_SAMPLES_CENTRED,
};

/* Starts as zeros, and serves any number of passes in turn. */
struct qn_pass {
    struct qn_job *job;
    struct qn_render *render;
    struct qn_target target;
    struct qn_tile_format tile_format;
    struct qn_tile_size tile_size;
    enum qn_sample_places sample_places;
    struct qn_index_rewriter rewriter;

    /* The load and store actions, as masks of attachments. They may change until the pass is
     * finished. An attachment that is neither loaded nor cleared has undefined contents. */
    uint32_t loaded, cleared, stored;
    struct qn_background_values clear_colours;
    float clear_depth;
    uint8_t clear_stencil;

    uint64_t occlusion_address; /* of zeroed, writable counters, or 0 */
};

/* Begins a pass that loads and stores nothing. Returns false if memory ran out. */
bool qn_pass_begin(struct qn_pass *pass, struct qn_job *job, const struct qn_target *target);
void qn_pass_release(struct qn_pass *pass);

struct qn_clear_values {
    uint32_t colour[4]; /* the bits of linear floats, or integers */
    float depth;
    uint8_t stencil;
};

/* The attachments that qn_pass_clear can clear. */
static inline uint32_t qn_pass_clearable(const struct qn_pass *pass)
{
    return pass->target.mask & ~(uint32_t)pass->tile_format.spilled;
}

/* Clears attachments as each tile starts, and so before all draws, in place of loading them. */
void qn_pass_clear(struct qn_pass *pass, uint32_t attachments,
                   const struct qn_clear_values *values);

/* Fixes the sample positions for the next draw. Returns false if the pass already has others. */
bool qn_pass_place_samples(struct qn_pass *pass, enum qn_sample_places places);

/* Tells fragment shaders where the spilled attachments lie. */
void qn_pass_describe_spills(const struct qn_pass *pass, struct qn_fragment_values *values);

static inline uint32_t qn_pass_launch(struct qn_pass *pass, const struct qn_program *program,
                                      const uint64_t roots[QN_ROOT_COUNT])
{
    return qn_job_launch(pass->job, program, roots, pass->tile_size);
}

/* Takes any direct fan, and any range of indices. For some it records a dispatch in the job
 * (indices.h), so the job's dispatches must be ended, and submitted, ahead of the pass. */
void qn_pass_draw(struct qn_pass *pass, const struct qn_draw_state *state,
                  const struct qn_draw *draw);

/* Adds the tile programs, and gives the command. Returns false if the job ran out of memory. */
bool qn_pass_finish(struct qn_pass *pass, struct drm_asahi_cmd_render *command);
