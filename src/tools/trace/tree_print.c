/* Shows a tree as text, as JSON and as a Graphviz picture. */
#include <inttypes.h>
#include <math.h>

#include "tools/trace/tree.h"

#define INDENT 2
#define LINE_WIDTH 100

struct qn_short_text qn_node_title(const struct qn_node *node)
{
    struct qn_short_text out;
    snprintf(out.text, sizeof(out.text), node->number == QN_NO_NUMBER ? "%s" : "%s %u", node->name,
             node->number);
    return out;
}

struct qn_short_text qn_value_title(const struct qn_tree_value *value)
{
    struct qn_short_text out;
    snprintf(out.text, sizeof(out.text), value->number == QN_NO_NUMBER ? "%s" : "%s[%u]",
             value->name, value->number);
    return out;
}

const char *qn_value_text(const struct qn_tree_value *value, struct qn_short_text *room)
{
    if (value->text)
        return value->text;
    if (value->type == QN_VALUE_BOOL)
        return value->bits ? "true" : "false";
    if (value->type == QN_VALUE_FLOAT)
        snprintf(room->text, sizeof(room->text), "%.9g", (double)qn_bits_float(value->bits));
    else if (value->type == QN_VALUE_INT)
        snprintf(room->text, sizeof(room->text), "%d", (int32_t)value->bits);
    else
        snprintf(room->text, sizeof(room->text),
                 value->type == QN_VALUE_UINT ? "%" PRIu64 : "%#" PRIx64, value->bits);
    return room->text;
}

/* ---- Text ---- */

static void print_values(FILE *out, const struct qn_node *node, int indent)
{
    int column = 0;
    QN_EACH(value, &node->values) {
        struct qn_short_text title = qn_value_title(value), room;
        const char *text = qn_value_text(value, &room);
        size_t width = strlen(", : ") + strlen(title.text) + strlen(text);
        if (column && column + width < LINE_WIDTH)
            column += fprintf(out, ", ");
        else
            column = fprintf(out, "%s%*s", column ? ",\n" : "", indent, "");
        column += fprintf(out, "%s: %s", title.text, text);
    }
    if (column)
        fputc('\n', out);
}

static void print_heading(FILE *out, const struct qn_node *node, int indent)
{
    if (node->label)
        fprintf(out, "%*s%s:\n", indent, "", node->label);
    if (node->kind == QN_NODE_INSTRUCTION) {
        fprintf(out, "%*s%04x  %s\n", indent, "", node->number, node->text);
        return;
    }
    fprintf(out, "%*s%s", indent, "", qn_node_title(node).text);
    if (node->address)
        fprintf(out, " at %#" PRIx64, node->address);
    if (node->size_B && node->kind != QN_NODE_RECORD)
        fprintf(out, ", %" PRIu64 " bytes", node->size_B);
    fputs(node->is_repeat ? ", as above\n" : "\n", out);
}

static void print_node(FILE *out, struct qn_node *node, int indent)
{
    const bool was_folded = qn_node_unfold(node);
    print_heading(out, node, indent);
    print_values(out, node, indent + 2 * INDENT);
    QN_EACH(problem, &node->problems)
        fprintf(out, "%*s!! %s\n", indent + INDENT, "", *problem);
    QN_EACH(child, &node->children)
        print_node(out, *child, indent + INDENT);
    if (was_folded)
        qn_node_fold(node);
}

void qn_tree_print(FILE *out, struct qn_node *root)
{
    print_node(out, root, 0);
}

/* ---- JSON ---- */

static json_t *value_json(const struct qn_tree_value *value)
{
    struct qn_short_text room;
    if (value->type == QN_VALUE_BOOL)
        return json_boolean(value->bits);
    if (value->type == QN_VALUE_INT)
        return json_integer((int32_t)value->bits);
    if (value->type == QN_VALUE_UINT && value->bits <= INT64_MAX)
        return json_integer((json_int_t)value->bits);
    if (value->type == QN_VALUE_FLOAT && isfinite(qn_bits_float(value->bits)))
        return json_real(qn_bits_float(value->bits));
    return json_string(qn_value_text(value, &room));
}

/* Leaves out what is empty. */
static void set_collection(json_t *object, const char *key, json_t *collection)
{
    if (json_array_size(collection) || json_object_size(collection))
        json_object_set(object, key, collection);
    json_decref(collection);
}

static json_t *json_without_children(const struct qn_node *root)
{
    json_t *node =
        json_pack("{ss ss* ss*}", "name", root->name, "label", root->label, "text", root->text);
    json_t *values = json_object(), *problems = json_array();
    if (root->number != QN_NO_NUMBER)
        json_object_set_new(node, "number", json_integer(root->number));
    if (root->address)
        json_object_set_new(node, "address", json_sprintf("%#" PRIx64, root->address));
    if (root->size_B)
        json_object_set_new(node, "bytes", json_integer((json_int_t)root->size_B));
    if (root->is_repeat)
        json_object_set_new(node, "as_above", json_true());

    QN_EACH(value, &root->values)
        json_object_set_new(values, qn_value_title(value).text, value_json(value));
    QN_EACH(problem, &root->problems)
        json_array_append_new(problems, json_string(*problem));
    set_collection(node, "fields", values);
    set_collection(node, "problems", problems);
    return node;
}

/* As one value, the JSON of a step could take gigabytes. */
void qn_tree_print_json(FILE *out, struct qn_node *root)
{
    const bool was_folded = qn_node_unfold(root);
    json_t *members = json_without_children(root);
    fputc('{', out);
    json_dumpf(qn_trace_must(members), out, JSON_COMPACT | JSON_EMBED);
    json_decref(members);
    QN_EACH(child, &root->children) {
        fputs(child == root->children.items ? ",\"children\":[" : ",", out);
        qn_tree_print_json(out, *child);
    }
    fputs(root->children.count ? "]}" : "}", out);
    if (was_folded)
        qn_node_fold(root);
}

/* ---- Graphviz ---- */

static bool has_problem(const struct qn_node *node)
{
    bool found = node->problems.count;
    QN_EACH(child, &node->children)
        found |= (*child)->kind == QN_NODE_INSTRUCTION && (*child)->problems.count;
    return found;
}

/* Only an object in memory is shared, so its name and address tell it from others. */
static void print_dot_name(FILE *out, const struct qn_node *node, size_t tree, size_t serial)
{
    if (node->address)
        fprintf(out, "\"%zu %s %" PRIx64 "\"", tree, node->name, node->address);
    else
        fprintf(out, "\"%zu %zu\"", tree, serial);
}

static void print_dot_node(FILE *out, struct qn_node *node, size_t tree, size_t *serial)
{
    const bool was_folded = qn_node_unfold(node);
    const size_t own = (*serial)++;
    fputs("  ", out);
    print_dot_name(out, node, tree, own);
    fprintf(out, " [label=\"%s", qn_node_title(node).text);
    if (node->address)
        fprintf(out, "\\n%#" PRIx64, node->address);
    fprintf(out, "\"%s];\n", has_problem(node) ? ", color=red, penwidth=3" : "");

    QN_EACH(slot, &node->children) {
        struct qn_node *child = *slot;
        if (child->kind == QN_NODE_INSTRUCTION || child->kind == QN_NODE_UNEXPLAINED)
            continue;
        fputs("  ", out);
        print_dot_name(out, node, tree, own);
        fputs(" -> ", out);
        print_dot_name(out, child, tree, *serial);
        fputs(";\n", out);
        if (!child->is_repeat)
            print_dot_node(out, child, tree, serial);
    }
    if (was_folded)
        qn_node_fold(node);
}

void qn_tree_print_dot(FILE *out, struct qn_node *root, size_t tree)
{
    print_dot_node(out, root, tree, &(size_t){0});
}
