/* A VDM stream that grows by linked segments, and the blocks of a draw. */
#pragma once

#include "driver/commands/render.h"

/* Starts as zeros. */
struct qn_vdm_stream {
    uint64_t address;   /* of the first segment */
    uint8_t *next;      /* where the next block goes */
    uint32_t free_B;    /* after it, not counting the room kept for a link or the terminator */
    uint32_t segment_B; /* of the last segment */
};

/* Each of these returns false, and adds nothing, if memory ran out. */
bool qn_vdm_barrier(struct qn_vdm_stream *stream, struct qn_pool *pool);
/* `updates` are the draw's nine PPP updates, packed. */
bool qn_vdm_draw(struct qn_vdm_stream *stream, struct qn_pool *pool,
                 const struct qn_draw_state *state,
                 const uint32_t (*updates)[QN_HW_VDM_PPP_UPDATE_WORDS], const struct qn_draw *draw);

/* The stream must hold a block. */
void qn_vdm_terminate(struct qn_vdm_stream *stream);
