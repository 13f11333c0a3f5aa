/* Builds the nodes of a decoded step. */
#include "tools/trace/tree.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "tools/trace/decoder.h"

struct qn_node *qn_node_add(struct qn_node *parent, enum qn_node_kind kind, const char *name)
{
    struct qn_node *node = qn_trace_alloc(1, sizeof(*node));
    *node = (struct qn_node){.kind = kind, .name = name, .number = QN_NO_NUMBER};
    if (parent)
        QN_APPEND(&parent->children, node);
    return node;
}

static void destroy_children(struct qn_node *node)
{
    QN_EACH(child, &node->children)
        qn_node_destroy(*child);
    free((void *)node->children.items);
    node->children = (__typeof__(node->children)){0};
}

void qn_node_fold(struct qn_node *node)
{
    assert(node->fold && !node->is_folded);
    destroy_children(node);
    node->is_folded = true;
}

void qn_node_destroy(struct qn_node *node)
{
    destroy_children(node);
    if (node->object && !node->is_repeat)
        node->object->node = NULL;
    if (node->fold)
        free(node->fold->extents.items);
    if (node->decoder)
        qn_decoder_destroy(node->decoder);
    QN_EACH(value, &node->values)
        free(value->text);
    QN_EACH(problem, &node->problems)
        free(*problem);
    free(node->values.items);
    free((void *)node->problems.items);
    free(node->arrays.items);
    free(node->fold);
    free(node->text);
    free(node->label);
    free(node);
}

struct qn_tree_value *qn_node_value(struct qn_node *node, const char *name, enum qn_value_type type,
                                    uint64_t bits)
{
    QN_APPEND(&node->values, (struct qn_tree_value){name, QN_NO_NUMBER, type, bits, NULL});
    return &node->values.items[node->values.count - 1];
}

void qn_node_text(struct qn_node *node, const char *name, enum qn_value_type type,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    qn_node_value(node, name, type, 0)->text = qn_trace_vformat(format, arguments);
    va_end(arguments);
}

void qn_node_problem(struct qn_node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    QN_APPEND(&node->problems, qn_trace_vformat(format, arguments));
    va_end(arguments);
}

void qn_node_cut(struct qn_node *node, const char *why)
{
    qn_node_problem(node, "%s, so the rest is left out", why);
    node->is_cut = true;
}

static void add_field(struct qn_node *node, const struct qn_hw_field *field, uint64_t bits)
{
    static const enum qn_value_type types[] = {
        [QN_HW_FIELD_UINT] = QN_VALUE_UINT,       [QN_HW_FIELD_INT] = QN_VALUE_INT,
        [QN_HW_FIELD_HEX] = QN_VALUE_HEX,         [QN_HW_FIELD_BOOL] = QN_VALUE_BOOL,
        [QN_HW_FIELD_FLOAT] = QN_VALUE_FLOAT,     [QN_HW_FIELD_OFFSET] = QN_VALUE_ADDRESS,
        [QN_HW_FIELD_ADDRESS] = QN_VALUE_ADDRESS, [QN_HW_FIELD_ENUM] = QN_VALUE_UINT,
    };
    const char *name = field->values ? qn_field_value_name(field, bits) : NULL;
    if (name)
        qn_node_text(node, field->name, QN_VALUE_TEXT, "%s", name);
    else
        qn_node_value(node, field->name, types[field->type], bits);
    if (field->values && !name)
        qn_node_problem(node, "%s has the unknown value %" PRIu64, field->name, bits);
}

void qn_node_fill(struct qn_node *node, const struct qn_hw_record *record, const uint8_t *bytes)
{
    node->record = record;
    for (const struct qn_hw_field *field = record->fields; field->name; field++) {
        if (qn_field_is_present(record, field, bytes))
            add_field(node, field, qn_field_value(field, bytes));
    }
    for (size_t at_B = 0; at_B < record->size_B; at_B += sizeof(uint32_t)) {
        size_t size_B = QN_MIN(record->size_B - at_B, sizeof(uint32_t));
        uint32_t word = 0, mask = 0, fixed = 0;
        memcpy(&word, bytes + at_B, size_B);
        memcpy(&mask, record->fixed_mask + at_B, size_B);
        memcpy(&fixed, record->fixed + at_B, size_B);
        if ((word ^ fixed) & mask)
            qn_node_problem(node, "unknown bits 0x%08x in word %zu", (word ^ fixed) & mask,
                            at_B / sizeof(word));
    }
}

size_t qn_node_count_problems(const struct qn_node *node)
{
    size_t count = node->is_folded ? node->fold->problems : node->problems.count;
    QN_EACH(child, &node->children)
        count += qn_node_count_problems(*child);
    return count;
}

void qn_node_gather_extents(const struct qn_node *node, struct qn_tree_extents *extents)
{
    const bool is_open = node->kind == QN_NODE_ARRAY || node->kind == QN_NODE_TARGET;
    if (node->is_folded) {
        QN_EACH(extent, &node->fold->extents)
            QN_APPEND(extents, *extent);
    }
    if (node->kind != QN_NODE_INSTRUCTION && !node->is_repeat && (node->size_B || is_open))
        QN_APPEND(extents, (struct qn_tree_extent){node->address, node->address + node->size_B,
                                                   is_open, node->kind == QN_NODE_ARRAY});
    QN_EACH(child, &node->children)
        qn_node_gather_extents(*child, extents);
}

/* Nothing inside a draw is marked as cut: its command is. */
bool qn_node_is_whole(const struct qn_node *node)
{
    QN_EACH(child, &node->children) {
        if (!qn_node_is_whole(*child))
            return false;
    }
    return !node->is_cut;
}
