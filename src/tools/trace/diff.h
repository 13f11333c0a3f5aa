/* Compares two decoded steps field by field, whatever their addresses. */
#pragma once

#include "tools/trace/tree.h"

struct qn_difference {
    const char *path;     /* such as "submission 2 / render / vdm stream / draw 5 / vdm_draw" */
    const char *what;     /* a field, an object, "instruction" or "problem" */
    const char *sides[2]; /* NULL on the side that lacks it */
};

/* Works out the shapes of a node and of all below it: hashes of what counts in a comparison. */
void qn_node_measure(struct qn_node *node);

/* Both trees were decoded with QN_DECODE_CONTENTS. An object that many share is compared once. */
void qn_tree_diff(struct qn_node *first, struct qn_node *second,
                  void (*found)(void *data, const struct qn_difference *difference), void *data);
