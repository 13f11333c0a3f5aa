/* Encodes a render: begin, any number of draws, finish, and then submit the command.
 *
 * Each draw is given its whole state. The encoder shares the last one's records if nothing in them
 * has changed, so callers need no dirty flags for it. */
#pragma once

#include "driver/commands/launch.h"
#include "driver/commands/state.h"

/* What stays the same throughout a render. */
struct qn_render_target {
    uint32_t width_px, height_px, layers;
    struct qn_tile_size tile;
    bool has_depth, has_stencil;
    enum qn_hw_depth_format depth_format;
};

struct qn_draw {
    enum qn_hw_primitive primitive;
    uint32_t count, instances; /* a direct draw in which either is 0 is dropped */
    int32_t first_vertex;      /* the base vertex, if indexed */
    uint64_t indirect_address; /* of arguments that replace those three, or 0 */

    uint32_t index_size_B;   /* 1, 2 or 4; 0 for no indices */
    uint64_t index_address;  /* of the first index or, if indirect, of the buffer */
    uint64_t index_limit_B;  /* from there to the buffer's end; the hardware must not go beyond */
    bool indices_are_inside; /* a promise that spares qn_pass_draw its check */
    bool restart;
    uint32_t restart_index;
};

/* A tiled depth or stencil buffer. Needed even if neither loaded nor stored: a partial render
 * passes through it. */
struct qn_zls_buffer {
    uint64_t address; /* of the level, in the first layer */
    uint64_t layer_stride_B;
    bool load, store; /* without `load`, tiles start from the clear value */
};

/* What happens as tiles start and end. It need not be known before the last draw. */
struct qn_render_actions {
    /* Offsets of fragment launches. The partial pair must store and load every colour target. */
    uint32_t background, end_of_tile, partial_background, partial_end_of_tile;
    bool process_empty_tiles; /* needed if anything is cleared and stored */
    bool samples_at_centre;   /* rasterise as if there were one, and cover them all */
    struct qn_zls_buffer depth, stencil;
    uint32_t zls_width_px, zls_height_px; /* of both buffers' level, or 0 for the render's size */
    float clear_depth;
    uint8_t clear_stencil;
    uint64_t occlusion_address; /* of zeroed, writable counters, or 0 */
};

struct qn_render;

/* One encoder serves any number of renders, one after another. NULL if memory ran out. */
struct qn_render *qn_render_create(void);
void qn_render_destroy(struct qn_render *render); /* accepts NULL */

/* Forgets any earlier render, finished or not. */
void qn_render_begin(struct qn_render *render, struct qn_command_pools *pools,
                     const struct qn_render_target *target);

/* Whether the scissor or depth-bias array is full. Ask before each draw, and finish if it is.
 * There is still room then for closing draws with so many scissors, and no depth bias. */
#define QN_MAX_CLOSING_SCISSORS 64
bool qn_render_is_full(const struct qn_render *render);

/* Returns false, and leaves the render as it was, if memory ran out. */
bool qn_render_draw(struct qn_render *render, const struct qn_draw_state *state,
                    const struct qn_draw *draw);

/* Lets later draws read, as vertices or indices, what earlier vertex shaders stored. */
bool qn_render_barrier(struct qn_render *render);

/* Draws encoded so far. A render without one would hang the GPU. */
uint32_t qn_render_draw_count(const struct qn_render *render);

/* Returns false if memory ran out or there is no draw. */
bool qn_render_finish(struct qn_render *render, const struct qn_render_actions *actions,
                      struct drm_asahi_cmd_render *command);
