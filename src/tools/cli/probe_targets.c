/* Searches a decoded submission for instructions and records. */
#include "tools/cli/probe_targets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

const char *qn_probe_target_text(const struct qn_probe_target *target)
{
    return target->node->record ? target->node->record->name : target->node->text;
}

static bool is_meant(const struct qn_probe_target *target, const char *what)
{
    const char *text = qn_probe_target_text(target);
    const size_t length = strlen(what);
    char *end;
    if (strncasecmp(what, "0x", strlen("0x")) == 0)
        return strtoull(what, &end, 16) - target->node->address < target->node->size_B && !*end;
    return length && strncasecmp(text, what, length) == 0 && strchr(" .", text[length]);
}

/* A draw in which something is found stays unfolded. */
static void search(struct qn_probe_targets *found, struct qn_node *parent, const char *what)
{
    const bool was_folded = qn_node_unfold(parent);
    const size_t count = found->count;
    QN_EACH(child, &parent->children) {
        struct qn_node *node = *child;
        const struct qn_probe_target target = {node, parent};
        const bool has_bits = node->kind == QN_NODE_INSTRUCTION || node->record;
        if (has_bits && node->size_B && !node->is_repeat && (!what || is_meant(&target, what)))
            QN_APPEND(found, target);
        search(found, node, what);
    }
    if (was_folded && found->count == count)
        qn_node_fold(parent);
}

static int compare_places(const void *a, const void *b)
{
    return QN_ORDER(((const struct qn_probe_target *)a)->node->address,
                    ((const struct qn_probe_target *)b)->node->address);
}

struct qn_probe_targets qn_probe_targets_find(struct qn_node *root, const char *what)
{
    struct qn_probe_targets found = {0};
    search(&found, root, what);
    QN_SORT_UNIQUE(&found, compare_places);
    return found;
}

void qn_probe_targets_print(FILE *out, const struct qn_probe_targets *targets)
{
    QN_EACH(target, targets)
        fprintf(out, "%#14" PRIx64 "  %-12s %s\n", target->node->address,
                qn_node_title(target->parent).text, qn_probe_target_text(target));
}

json_t *qn_probe_target_json(const struct qn_probe_target *target)
{
    return json_pack("{so sI ss ss}", "address", json_sprintf("%#" PRIx64, target->node->address),
                     "bytes", (json_int_t)target->node->size_B, "in",
                     qn_node_title(target->parent).text, "text", qn_probe_target_text(target));
}
