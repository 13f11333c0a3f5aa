/* Finds the instruction or the record that `quince probe` is asked about. */
#pragma once

#include "tools/trace/tree.h"

struct qn_probe_target {
    const struct qn_node *node, *parent;
};
struct qn_probe_targets QN_LIST_OF(struct qn_probe_target);

/* `what` is an address inside one, a mnemonic or a record's name; NULL finds all. Each place is
 * found once. */
struct qn_probe_targets qn_probe_targets_find(struct qn_node *root, const char *what);
void qn_probe_targets_print(FILE *out, const struct qn_probe_targets *targets);

const char *qn_probe_target_text(const struct qn_probe_target *target);
json_t *qn_probe_target_json(const struct qn_probe_target *target);
