/* Resolves a multisampled colour attachment within its pass, so that its samples need never reach
 * memory and no other render is needed. */
#pragma once

#include "driver/runtime/pass.h"

struct qn_resolve {
    unsigned attachment;
    const struct qn_attachment *to; /* of the same format */
    bool averages;                  /* else it takes sample 0 */
    struct qn_rectangle area;
    uint32_t layer_mask; /* 0 for all of the pass's */
};

/* Records it as draws, which must come after all others. */
void qn_pass_resolve(struct qn_pass *pass, const struct qn_resolve *resolve);
/* The reverse, in place of loading the attachment: all samples of a pixel get its texel of `to`. */
void qn_pass_unresolve(struct qn_pass *pass, const struct qn_resolve *resolve);
