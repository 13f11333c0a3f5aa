/* What a step means, as a tree of objects: the decoder builds it, and printers and diff read it.
 *
 * A draw takes some fifty nodes, and a step may have millions of draws. So each draw and dispatch
 * is folded: it has no children, except between qn_node_unfold(), which decodes it again, and
 * qn_node_fold(). */
#pragma once

#include <jansson.h>

#include "hw/records.h"
#include "tools/trace/trace.h"

#define QN_NO_NUMBER UINT32_MAX

enum qn_value_type {
    QN_VALUE_UINT,
    QN_VALUE_INT,
    QN_VALUE_HEX,
    QN_VALUE_BOOL,
    QN_VALUE_FLOAT,   /* its 32 bits */
    QN_VALUE_ADDRESS, /* or an offset: a comparison asks only whether it is 0 */
    QN_VALUE_TEXT,
    QN_VALUE_REMARK, /* text that is never compared */
};

struct qn_tree_value {
    const char *name; /* a constant */
    uint32_t number;  /* shown as name[number], or QN_NO_NUMBER */
    enum qn_value_type type;
    uint64_t bits;
    char *text;
};

enum qn_node_kind {
    QN_NODE_GROUP, /* such as a draw */
    QN_NODE_RECORD,
    QN_NODE_PROGRAM,
    QN_NODE_INSTRUCTION,
    QN_NODE_DATA,
    QN_NODE_ARRAY,       /* data of an unknown length */
    QN_NODE_TARGET,      /* the same, but what it held before does not matter */
    QN_NODE_UNEXPLAINED, /* never compared */
};

/* Memory that a node explains. An open extent is an array whose length only arithmetic would tell.
 */
struct qn_tree_extent {
    uint64_t start, end;
    bool is_open;
    bool is_input; /* the contents of an open one may matter */
};
struct qn_tree_extents QN_LIST_OF(struct qn_tree_extent);

/* All of an array, taken to reach to the next object. */
struct qn_array_digest {
    uint64_t address, digest;
};
struct qn_array_digests QN_LIST_OF(struct qn_array_digest);

/* A thing in GPU memory that several nodes may stand for. Only the first of them is filled in. */
struct qn_tree_object {
    struct qn_node *work; /* the draw or dispatch that holds that first node, or NULL */
    struct qn_node *node; /* NULL while the work is folded */

    /* For diff. */
    struct qn_hash shape;
    const struct qn_tree_object *compared_with;
};

struct qn_node {
    enum qn_node_kind kind;
    const char *name;         /* a constant */
    uint32_t number;          /* as in "draw 3", or QN_NO_NUMBER; never compared */
    uint64_t address, size_B; /* the size is 0 for what has no bytes in GPU memory */
    const struct qn_hw_record *record;

    char *text, *label; /* of an instruction */
    bool text_has_address;

    struct QN_LIST_OF(struct qn_tree_value) values;
    struct QN_LIST_OF(char *) problems; /* unknown bits, and pointers that lead nowhere */
    struct QN_LIST_OF(struct qn_node *) children;
    struct qn_tree_object *object; /* or NULL */
    bool is_repeat;                /* it is empty, since an earlier node has the object */
    bool is_cut;                   /* decoding stopped here, at a limit */
    bool is_folded;

    struct qn_fold *fold;       /* of a draw or dispatch */
    struct qn_decoder *decoder; /* owned: that of the folds below */

    /* For diff. */
    struct qn_hash shape;
    struct qn_array_digests arrays; /* of all below it */
};

/* `parent` is NULL for a root. */
struct qn_node *qn_node_add(struct qn_node *parent, enum qn_node_kind kind, const char *name);
void qn_node_destroy(struct qn_node *node);

/* The value is good until the next one is added. */
struct qn_tree_value *qn_node_value(struct qn_node *node, const char *name, enum qn_value_type type,
                                    uint64_t bits);
void qn_node_text(struct qn_node *node, const char *name, enum qn_value_type type,
                  const char *format, ...) QN_PRINTF(4, 5);
void qn_node_problem(struct qn_node *node, const char *format, ...) QN_PRINTF(2, 3);
/* Adds a record's fields, and a problem for each word with unknown bits. */
void qn_node_fill(struct qn_node *node, const struct qn_hw_record *record, const uint8_t *bytes);

/* Marks the node as cut, with a problem that says why. */
void qn_node_cut(struct qn_node *node, const char *why);

/* False if it was not folded. The memory that the tree was decoded from must still be there. */
bool qn_node_unfold(struct qn_node *node);
void qn_node_fold(struct qn_node *node);

/* These cover all below the node, whether it is folded or not. */
size_t qn_node_count_problems(const struct qn_node *node);
void qn_node_gather_extents(const struct qn_node *node, struct qn_tree_extents *extents);
bool qn_node_is_whole(const struct qn_node *node);

/* ---- Printing ---- */

struct qn_short_text {
    char text[96];
};

struct qn_short_text qn_node_title(const struct qn_node *node); /* "draw 3" */
struct qn_short_text qn_value_title(const struct qn_tree_value *value);
/* Gives the value's own text, or else that in `room`. */
const char *qn_value_text(const struct qn_tree_value *value, struct qn_short_text *room);

void qn_tree_print(FILE *out, struct qn_node *root);
void qn_tree_print_json(FILE *out, struct qn_node *root);
/* The statements of a Graphviz digraph. `tree` keeps those of several trees apart. */
void qn_tree_print_dot(FILE *out, struct qn_node *root, size_t tree);
