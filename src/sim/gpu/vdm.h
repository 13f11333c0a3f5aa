/* Reads the draws of a VDM stream, with the PPP records that they point at. */
#pragma once

#include "sim/gpu/render.h"
#include "sim/gpu/stream.h"

#define QN_RECENT_LAUNCHES 64

struct qn_recent_launch {
    uint32_t offset;
    const struct qn_sim_launch *launch;
};

/* The state that a draw runs with, as the hardware words have it. Each part stays in force until
 * the stream sends it again. */
struct qn_draw_records {
    struct qn_hw_vdm_vertex_state vertex;
    struct qn_hw_vdm_restart_index restart;
    struct qn_hw_ppp_varyings varyings;
    struct qn_hw_ppp_fragment_shader shader;
    struct qn_hw_ppp_outputs outputs;
    struct qn_hw_ppp_depth_stencil tests;
    struct qn_hw_ppp_pass pass;
    struct qn_hw_ppp_viewports viewport_header;
    struct qn_hw_region_clip regions[QN_HW_MAX_VIEWPORTS];
    struct qn_hw_viewport_control viewport_control;
    struct qn_hw_viewport viewports[QN_HW_MAX_VIEWPORTS];
    struct qn_hw_ppp_primitive_id primitive_id;
    struct qn_hw_ppp_cull cull;
    struct qn_hw_ppp_indices indices;
};

struct qn_vdm {
    struct qn_sim_render *render;
    struct qn_stream stream;
    uint32_t draws;
    bool had_barrier;

    struct qn_draw_records state;
    bool has_vertex_state, has_restart_index;
    uint32_t records_sent; /* a bit for each kind of PPP record */

    /* The mappings in which the last of each kind was found. */
    struct qn_mapping records, tables, arrays, indices;

    /* Draws that share a launch program run it once, until a barrier. By stage and hash. */
    struct qn_recent_launch recent[2][QN_RECENT_LAUNCHES];
};

enum qn_vdm_event {
    QN_VDM_FAILED,
    QN_VDM_DRAW,
    QN_VDM_BARRIER, /* earlier vertex work must finish before the next block is read */
    QN_VDM_END,
};

void qn_vdm_open(struct qn_vdm *vdm, struct qn_sim_render *render);

/* A draw lasts until the job ends. */
enum qn_vdm_event qn_vdm_next(struct qn_vdm *vdm, const struct qn_sim_draw **draw);

/* ---- Between the parser's own files ---- */

static inline unsigned qn_varying_words(const struct qn_hw_ppp_varyings *varyings)
{
    return varyings->smooth_words + varyings->flat_words + varyings->linear_words;
}

/* The output words that hold 16-bit varyings. */
static inline unsigned qn_half_varying_words(const struct qn_hw_ppp_varyings *varyings)
{
    return (varyings->smooth_halves + varyings->flat_halves + varyings->linear_halves + 1) / 2;
}

/* Takes one PPP update from the stream into the state. */
bool qn_read_ppp_update(struct qn_vdm *vdm);

/* Fails unless the stream has sent every record. */
bool qn_check_ppp_complete(const struct qn_vdm *vdm);

/* Whether the draw's stencil state can make any difference. */
bool qn_stencil_has_effect(const struct qn_hw_ppp_depth_stencil *tests);

/* These three need the draw's launches and index list. */
bool qn_check_draw(const struct qn_sim_render *render, const struct qn_draw_records *records,
                   const struct qn_sim_draw *draw);
bool qn_read_draw_state(struct qn_vdm *vdm, const struct qn_draw_records *records,
                        struct qn_sim_draw *draw);
bool qn_read_coefficient_table(struct qn_vdm *vdm, const struct qn_draw_records *records,
                               struct qn_sim_draw *draw);
