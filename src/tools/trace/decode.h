/* Follows every pointer of a step, and builds the tree of what it finds. It never fails: what it
 * cannot follow becomes a problem of the node. */
#pragma once

#include "tools/trace/streams.h"
#include "tools/trace/tree.h"

enum qn_decode_flags {
    QN_DECODE_CONTENTS = 1 << 0, /* give each image, and the step's outputs, a digest */
};

/* `state` is the one in which the step starts, and must stay so while the tree is in use. */
struct qn_node *qn_decode_step(const struct qn_trace *trace, size_t step,
                               const struct qn_trace_state *state, unsigned flags);

/* ---- For those that find commands in other ways ---- */

struct qn_decoder;

/* It lives as long as `owner`, below which it must add all its nodes. It copies `memory`, and gives
 * the `space` in it to free() in the end if `owns_space`. */
struct qn_decoder *qn_decoder_create(struct qn_node *owner, const struct qn_gpu_memory *memory,
                                     bool owns_space, uint64_t usc_base, unsigned flags);

/* Each adds one node to `parent`, and gives it. */
struct qn_node *qn_decode_render(struct qn_decoder *decoder, struct qn_node *parent,
                                 const struct drm_asahi_cmd_render *command);
struct qn_node *qn_decode_compute(struct qn_decoder *decoder, struct qn_node *parent,
                                  const struct drm_asahi_cmd_compute *command);
/* A launch program with all that it leads to. `offset` is from the USC base. */
struct qn_node *qn_decode_launch(struct qn_decoder *decoder, struct qn_node *parent,
                                 const char *name, uint64_t offset);

/* Adds a node for the bytes, other than zeros, that share a page with the objects of a finished
 * tree but belong to none. With QN_DECODE_CONTENTS it also gives the root its arrays' digests. */
void qn_decode_unexplained(struct qn_decoder *decoder, struct qn_node *root);
