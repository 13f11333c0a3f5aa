/* Lines two trees up by the shapes of their nodes, and reports where they differ. */
#include "tools/trace/diff.h"

#include <stdlib.h>

/* How far ahead to look for the place where two lists agree again. */
#define MAX_SKIPPED 64

/* ---- Shapes: hashes of all that counts in a comparison ---- */

static struct qn_node *resolve(struct qn_node *node)
{
    return node->same_as ? node->same_as : node;
}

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

static void measure(struct qn_node *node)
{
    struct qn_hash shape = mix_text(shape_of_text(node), node->name);
    QN_EACH(value, &node->values) {
        if (value->type != QN_VALUE_REMARK)
            shape = qn_hash_chain(shape, shape_of_value(value));
    }
    QN_EACH(problem, &node->problems)
        shape = mix_text(shape, *problem);
    QN_EACH(child, &node->children) {
        measure(*child);
        if ((*child)->kind != QN_NODE_UNEXPLAINED)
            shape = qn_hash_chain(shape, (*child)->shape);
    }
    node->shape = node->same_as ? node->same_as->shape : shape;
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

static const struct qn_tree_value *find_value(const struct qn_node *node,
                                              const struct qn_tree_value *like)
{
    QN_EACH(value, &node->values) {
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
    QN_EACH(value, &nodes[side]->values) {
        const struct qn_tree_value *other = find_value(nodes[!side], value);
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

/* Finds the fewest children to pass on each side before two are alike; or else takes one each. */
static void find_skips(const struct rest rests[2], size_t skips[2])
{
    const size_t counts[] = {rests[0].end - rests[0].next, rests[1].end - rests[1].next};
    for (size_t total = 0; total <= MAX_SKIPPED; total++) {
        for (skips[0] = 0; skips[0] <= total && skips[0] < counts[0]; skips[0]++) {
            skips[1] = total - skips[0];
            if (skips[1] < counts[1] &&
                qn_hash_equal(rests[0].next[skips[0]]->shape, rests[1].next[skips[1]]->shape))
                return;
        }
    }
    skips[0] = QN_MIN(counts[0], 1);
    skips[1] = QN_MIN(counts[1], 1);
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

static void compare_nodes(struct comparer *comparer, struct qn_node *first, struct qn_node *second)
{
    struct qn_node *const nodes[] = {resolve(first), resolve(second)};
    if (qn_hash_equal(first->shape, second->shape) || nodes[0]->compared_with == nodes[1])
        return;
    nodes[0]->compared_with = nodes[1];
    if (!qn_hash_equal(shape_of_text(first), shape_of_text(second))) {
        report(comparer, first->name, first->text, second->text);
        return;
    }

    struct comparer inner = *comparer;
    inner.path = qn_trace_format("%s%s%s", comparer->path, *comparer->path ? " / " : "",
                                 qn_node_title(first).text);
    compare_contents(&inner, nodes, 0);
    compare_contents(&inner, nodes, 1);
    compare_children(&inner, nodes);
    free(inner.path);
}

void qn_tree_diff(struct qn_node *first, struct qn_node *second,
                  void (*found)(void *data, const struct qn_difference *difference), void *data)
{
    measure(first);
    measure(second);
    compare_nodes(&(struct comparer){found, data, ""}, first, second);
}
