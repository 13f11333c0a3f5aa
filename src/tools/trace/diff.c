/* Lines two trees up by the shapes of their nodes, and reports where they differ. */
#include "tools/trace/diff.h"

#include <inttypes.h>
#include <stdlib.h>

/* How far ahead to look for the place where two lists agree again. */
#define MAX_SKIPPED 64

/* ---- Shapes: hashes of all that counts in a comparison ---- */

static uint64_t compared_bits(const struct qn_tree_value *value)
{
    return value->type == QN_VALUE_ADDRESS ? value->bits != 0 : value->bits;
}

static struct qn_hash mix(struct qn_hash hash, const void *bytes, size_t size_B)
{
    return qn_hash_chain(hash, qn_hash_of(bytes, size_B));
}

static struct qn_hash mix_text(struct qn_hash hash, const char *text)
{
    return text ? mix(hash, text, strlen(text)) : hash;
}

static struct qn_hash shape_of_value(const struct qn_tree_value *value)
{
    const uint64_t numbers[] = {value->number, value->type == QN_VALUE_ADDRESS,
                                compared_bits(value)};
    return mix_text(mix_text(qn_hash_of(numbers, sizeof(numbers)), value->name), value->text);
}

static struct qn_hash shape_of_text(const struct qn_node *node)
{
    const char *text = node->text ? node->text : "";
    return qn_hash_of(text, strcspn(text, node->text_has_address ? " " : ""));
}

void qn_node_measure(struct qn_node *node)
{
    if (node->is_repeat)
        node->shape = node->object->shape;
    if (node->is_repeat || node->is_folded)
        return;

    struct qn_hash shape = mix_text(shape_of_text(node), node->name);
    QN_EACH(value, &node->values) {
        if (value->type != QN_VALUE_REMARK)
            shape = qn_hash_chain(shape, shape_of_value(value));
    }
    QN_EACH(problem, &node->problems)
        shape = mix_text(shape, *problem);
    QN_EACH(child, &node->children) {
        qn_node_measure(*child);
        if ((*child)->kind != QN_NODE_UNEXPLAINED)
            shape = qn_hash_chain(shape, (*child)->shape);
    }
    node->shape = shape;
    if (node->object)
        node->object->shape = shape;
}

/* ---- Comparing ---- */

struct comparer {
    void (*found)(void *data, const struct qn_difference *difference);
    void *data;
    char *path;
};

static void report(const struct comparer *comparer, const char *what, const char *first,
                   const char *second)
{
    comparer->found(comparer->data, &(struct qn_difference){comparer->path, what, {first, second}});
}

static void report_one_side(const struct comparer *comparer, const char *what, const char *text,
                            unsigned side)
{
    report(comparer, what, side ? NULL : text, side ? text : NULL);
}

/* Like nodes have their values in the same order, so the search starts after the last find. */
static const struct qn_tree_value *find_value(const struct qn_node *node,
                                              const struct qn_tree_value *like, size_t *next)
{
    for (size_t left = node->values.count; left; left--) {
        const struct qn_tree_value *value = &node->values.items[(*next)++ % node->values.count];
        if (value->number == like->number && strcmp(value->name, like->name) == 0)
            return value;
    }
    return NULL;
}

static bool has_problem(const struct qn_node *node, const char *text)
{
    QN_EACH(problem, &node->problems) {
        if (strcmp(*problem, text) == 0)
            return true;
    }
    return false;
}

static void compare_contents(const struct comparer *comparer, struct qn_node *const nodes[2],
                             unsigned side)
{
    size_t next = 0;
    QN_EACH(value, &nodes[side]->values) {
        const struct qn_tree_value *other = find_value(nodes[!side], value, &next);
        struct qn_short_text title = qn_value_title(value), rooms[2];
        if (value->type == QN_VALUE_REMARK)
            continue;
        if (!other)
            report_one_side(comparer, title.text, qn_value_text(value, &rooms[0]), side);
        else if (!side && !qn_hash_equal(shape_of_value(value), shape_of_value(other)))
            report(comparer, title.text, qn_value_text(value, &rooms[0]),
                   qn_value_text(other, &rooms[1]));
    }
    QN_EACH(problem, &nodes[side]->problems) {
        if (!has_problem(nodes[!side], *problem))
            report_one_side(comparer, "problem", *problem, side);
    }
}

/* The children that are still to be compared. */
struct rest {
    struct qn_node **next, **end;
};

static struct rest children_of(const struct qn_node *node)
{
    struct rest rest = {node->children.items, node->children.items};
    if (node->children.count)
        rest.end += node->children.count;
    while (rest.end > rest.next && rest.end[-1]->kind == QN_NODE_UNEXPLAINED)
        rest.end--;
    return rest;
}

/* Finds the children to pass on each side before two are alike; or else takes one each. Fewer are
 * better, and so is leaving the sides equally long: among draws that repeat, a changed one would
 * otherwise pass for a few that were added. */
static void find_skips(const struct rest rests[2], size_t skips[2])
{
    const ptrdiff_t counts[] = {rests[0].end - rests[0].next, rests[1].end - rests[1].next};
    const ptrdiff_t excess = counts[0] - counts[1];
    ptrdiff_t least_cost = PTRDIFF_MAX;
    skips[0] = QN_MIN(counts[0], 1);
    skips[1] = QN_MIN(counts[1], 1);
    for (ptrdiff_t total = 0; total <= MAX_SKIPPED && total < least_cost; total++) {
        for (ptrdiff_t first = 0; first <= total && first < counts[0]; first++) {
            const ptrdiff_t second = total - first;
            const ptrdiff_t cost =
                2 * QN_MAX(first, second) + labs(excess - first + second) - labs(excess);
            if (cost < least_cost && second < counts[1] &&
                qn_hash_equal(rests[0].next[first]->shape, rests[1].next[second]->shape)) {
                least_cost = cost;
                skips[0] = first;
                skips[1] = second;
            }
        }
    }
}

static void compare_nodes(struct comparer *comparer, struct qn_node *first, struct qn_node *second);

static void report_child(const struct comparer *comparer, const struct qn_node *child,
                         unsigned side)
{
    report_one_side(comparer, child->text ? child->name : qn_node_title(child).text,
                    child->text ? child->text : "present", side);
}

static bool comes_later(const struct rest *rest, size_t count, const char *name)
{
    for (size_t i = 1; i < count; i++) {
        if (strcmp(rest->next[i]->name, name) == 0)
            return true;
    }
    return false;
}

/* Among children that differ, those of one name are taken for each other's counterparts. */
static void compare_skipped(struct comparer *comparer, struct rest rests[2], size_t skips[2])
{
    while (skips[0] || skips[1]) {
        if (skips[0] && skips[1] && strcmp(rests[0].next[0]->name, rests[1].next[0]->name) == 0) {
            compare_nodes(comparer, *rests[0].next++, *rests[1].next++);
            skips[0]--;
            skips[1]--;
            continue;
        }
        unsigned side = !skips[0] || comes_later(&rests[1], skips[1], rests[0].next[0]->name);
        report_child(comparer, *rests[side].next++, side);
        skips[side]--;
    }
}

static void compare_children(struct comparer *comparer, struct qn_node *const nodes[2])
{
    struct rest rests[] = {children_of(nodes[0]), children_of(nodes[1])};
    while (rests[0].next != rests[0].end || rests[1].next != rests[1].end) {
        size_t skips[2];
        find_skips(rests, skips);
        if (skips[0] || skips[1]) {
            compare_skipped(comparer, rests, skips);
        } else {
            rests[0].next++;
            rests[1].next++;
        }
    }
}

/* The node that has a repeat's contents. Its draw stays unfolded, as others may want it too. */
static struct qn_node *resolve(struct qn_node *node)
{
    if (!node->is_repeat)
        return node;
    if (!node->object->node)
        qn_node_unfold(node->object->work);
    return node->object->node ? node->object->node : node;
}

static void compare_nodes(struct comparer *comparer, struct qn_node *first, struct qn_node *second)
{
    if (qn_hash_equal(first->shape, second->shape) ||
        (first->object && second->object && first->object->compared_with == second->object))
        return;
    if (first->object)
        first->object->compared_with = second->object;
    if (!qn_hash_equal(shape_of_text(first), shape_of_text(second))) {
        report(comparer, first->name, first->text, second->text);
        return;
    }

    struct qn_node *const nodes[] = {resolve(first), resolve(second)};
    const bool was_folded[] = {qn_node_unfold(nodes[0]), qn_node_unfold(nodes[1])};
    struct comparer inner = *comparer;
    inner.path = qn_trace_format("%s%s%s", comparer->path, *comparer->path ? " / " : "",
                                 qn_node_title(first).text);
    compare_contents(&inner, nodes, 0);
    compare_contents(&inner, nodes, 1);
    compare_children(&inner, nodes);
    free(inner.path);
    for (unsigned side = 0; side < 2; side++) {
        if (was_folded[side])
            qn_node_fold(nodes[side]);
    }
}

/* ---- Arrays ---- */

static void gather_arrays(const struct qn_node *node, struct qn_array_digests *arrays)
{
    QN_EACH(array, &node->arrays)
        QN_APPEND(arrays, *array);
    QN_EACH(child, &node->children)
        gather_arrays(*child, arrays);
}

static int compare_digests(const void *a, const void *b)
{
    return QN_ORDER(((const struct qn_array_digest *)a)->digest,
                    ((const struct qn_array_digest *)b)->digest);
}

static int compare_addresses(const void *a, const void *b)
{
    return QN_ORDER(((const struct qn_array_digest *)a)->address,
                    ((const struct qn_array_digest *)b)->address);
}

/* Those of `arrays` whose contents none of `others` has, by address. */
static struct qn_array_digests unmatched(const struct qn_array_digests *arrays,
                                         const struct qn_array_digests *others)
{
    struct qn_array_digests rest = {0};
    QN_EACH(array, arrays) {
        if (!others->count ||
            !bsearch(array, others->items, others->count, sizeof(*array), compare_digests))
            QN_APPEND(&rest, *array);
    }
    QN_SORT_UNIQUE(&rest, compare_addresses);
    return rest;
}

static void compare_arrays(const struct comparer *comparer, struct qn_node *const roots[2])
{
    struct qn_array_digests all[2] = {0};
    for (unsigned side = 0; side < 2; side++) {
        gather_arrays(roots[side], &all[side]);
        QN_SORT_UNIQUE(&all[side], compare_digests);
    }

    const struct qn_array_digests odd[] = {unmatched(&all[0], &all[1]),
                                           unmatched(&all[1], &all[0])};
    for (size_t i = 0; i < QN_MAX(odd[0].count, odd[1].count); i++) {
        char *texts[2] = {0};
        for (unsigned side = 0; side < 2; side++) {
            if (i < odd[side].count)
                texts[side] =
                    qn_trace_format("digest %#" PRIx64 " from %#" PRIx64, odd[side].items[i].digest,
                                    odd[side].items[i].address);
        }
        report(comparer, "rest of an array", texts[0], texts[1]);
        free(texts[0]);
        free(texts[1]);
    }
    for (unsigned side = 0; side < 2; side++) {
        free(all[side].items);
        free(odd[side].items);
    }
}

/* An array's length is a guess that may take in its neighbours, which would only be noise beside a
 * true difference. So arrays are compared whole only before the steps are called the same. */
void qn_tree_diff(struct qn_node *first, struct qn_node *second,
                  void (*found)(void *data, const struct qn_difference *difference), void *data)
{
    struct qn_short_text title = qn_node_title(first);
    qn_node_measure(first);
    qn_node_measure(second);
    if (qn_hash_equal(first->shape, second->shape))
        compare_arrays(&(struct comparer){found, data, title.text},
                       (struct qn_node *[]){first, second});
    else
        compare_nodes(&(struct comparer){found, data, ""}, first, second);
}
