/* Turns a draw's state into the nine PPP records and the array entries that they name. */
#pragma once

#include "driver/commands/render.h"

#define QN_VIEWPORT_RECORD_WORDS(count)                                                            \
    (QN_HW_PPP_VIEWPORTS_WORDS + QN_HW_VIEWPORT_CONTROL_WORDS +                                    \
     (count) * (QN_HW_REGION_CLIP_WORDS + QN_HW_VIEWPORT_WORDS))

/* X(member of struct qn_ppp_records, its words, its place in a group), in the order that the
 * records are sent. */
#define QN_PPP_RECORDS(X)                                                                          \
    X(varyings, QN_HW_PPP_VARYINGS_WORDS, QN_HW_PPP_PLACE_VARYINGS)                                \
    X(fragment_shader, QN_HW_PPP_FRAGMENT_SHADER_WORDS, QN_HW_PPP_PLACE_FRAGMENT_SHADER)           \
    X(outputs, QN_HW_PPP_OUTPUTS_WORDS, QN_HW_PPP_PLACE_OUTPUTS)                                   \
    X(depth_stencil, QN_HW_PPP_DEPTH_STENCIL_WORDS, QN_HW_PPP_PLACE_DEPTH_STENCIL)                 \
    X(pass, QN_HW_PPP_PASS_WORDS, QN_HW_PPP_PLACE_PASS)                                            \
    X(viewport, QN_VIEWPORT_RECORD_WORDS(1), QN_HW_PPP_PLACE_VIEWPORTS)                            \
    X(primitive_id, QN_HW_PPP_PRIMITIVE_ID_WORDS, QN_HW_PPP_PLACE_PRIMITIVE_ID)                    \
    X(cull, QN_HW_PPP_CULL_WORDS, QN_HW_PPP_PLACE_CULL)                                            \
    X(indices, QN_HW_PPP_INDICES_WORDS, QN_HW_PPP_PLACE_INDICES)

struct qn_ppp_records {
#define QN_PPP_MEMBER(name, words, place) uint32_t name[words];
    QN_PPP_RECORDS(QN_PPP_MEMBER)
#undef QN_PPP_MEMBER
};

/* All that the records depend on. */
struct qn_ppp_source {
    const struct qn_render_target *target;
    const struct qn_draw_state *state;
    enum qn_hw_primitive primitive;
    struct qn_rectangle bounds; /* from qn_draw_bounds() */
    uint32_t coefficients_offset, coefficient_bindings;
    uint32_t scissor_index, depth_bias_index;
};

/* The first has room for one viewport. The second writes the record that has them all. */
void qn_ppp_pack(struct qn_ppp_records *out, const struct qn_ppp_source *source);
void qn_viewports_pack(void *out, const struct qn_ppp_source *source);

/* The pixels that a draw may touch; all zero if there are none. */
struct qn_rectangle qn_draw_bounds(const struct qn_render_target *target,
                                   const struct qn_draw_state *state);

/* Writes an entry for each viewport. */
void qn_scissor_pack(uint32_t *out, const struct qn_ppp_source *source);
void qn_depth_bias_pack(uint32_t out[QN_HW_DEPTH_BIAS_WORDS], const struct qn_ppp_source *source);
bool qn_uses_depth_bias(const struct qn_ppp_source *source);

/* The vertex state repeats these two. */
uint32_t qn_output_words(const struct qn_draw_state *state);
uint32_t qn_provoking_vertex(const struct qn_draw_state *state, enum qn_hw_primitive primitive);
