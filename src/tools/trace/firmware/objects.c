/* Turns a firmware object into a node, by its table of slots. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tools/trace/firmware/view.h"

#define REGISTER_NUMBER_B sizeof(uint32_t)

static bool is_name(const char *text)
{
    return isalpha(*text) && !text[strspn(text, "abcdefghijklmnopqrstuvwxyzB0123456789_")];
}

static const struct qn_tree_value *value_named(const struct qn_node *node, const char *name)
{
    QN_EACH(value, &node->values) {
        if (strcmp(value->name, name) == 0)
            return value;
    }
    return NULL;
}

/* A constant is shown only where it is wrong; some are written on a condition, and else are 0. A
 * copy is shown only where it differs. That, and a slot with no name, goes by its offset. */
static void add_slot(struct qn_node *node, const struct qn_hw_slot *slot, const uint8_t *bytes)
{
    const uint64_t value = qn_hw_get(bytes, slot->offset, slot->size_B);
    char *end;
    const uint64_t constant = strtoull(slot->text, &end, 0);
    if (!*end && !slot->differs) {
        if (value && value != constant)
            qn_node_problem(node, "+%#x is %#" PRIx64 ", but only %s is known to work",
                            slot->offset, value, slot->text);
        return;
    }

    const bool has_name = is_name(slot->text);
    const struct qn_tree_value *first = has_name ? value_named(node, slot->text) : NULL;
    const bool is_address = slot->size_B == sizeof(value) && value >> 32;
    const uint32_t number = has_name && !first ? QN_NO_NUMBER : slot->offset;
    if (!first || first->bits != value)
        qn_node_value(node, has_name ? slot->text : "at",
                      is_address ? QN_VALUE_ADDRESS : QN_VALUE_HEX, value)
            ->number = number;
}

void qn_note_strays(struct qn_node *node, struct qn_object_type type, const uint8_t *bytes)
{
    uint8_t *strays = qn_trace_copy_of(bytes, type.size_B);
    for (const struct qn_hw_slot *slot = type.slots; slot->size_B; slot++) {
        const size_t before_B = slot->register_number ? REGISTER_NUMBER_B : 0;
        memset(strays + slot->offset - before_B, 0, before_B + slot->size_B);
    }
    QN_EACH(child, &node->children) {
        const uint64_t offset_B = (*child)->address - node->address;
        if (offset_B < type.size_B)
            memset(strays + offset_B, 0, QN_MIN((*child)->size_B, type.size_B - offset_B));
    }
    for (size_t at_B = 0; at_B < type.size_B; at_B += sizeof(uint32_t)) {
        const uint64_t word = qn_hw_get(strays, at_B, QN_MIN(type.size_B - at_B, sizeof(uint32_t)));
        if (word)
            qn_node_problem(node, "+%#zx is %#" PRIx64 ", which no field explains", at_B, word);
    }
    free(strays);
}

struct qn_node *qn_add_object(const struct qn_firmware_view *view, struct qn_node *parent,
                              struct qn_object_type type, uint64_t address, void *copy)
{
    struct qn_node *node = qn_node_add(parent, QN_NODE_DATA, type.name);
    uint8_t *bytes = copy ? copy : qn_trace_alloc(type.size_B, 1);
    node->address = address;
    node->size_B = type.size_B;

    if (qn_firmware_read(view, address, bytes, type.size_B)) {
        for (const struct qn_hw_slot *slot = type.slots; slot->size_B; slot++)
            add_slot(node, slot, bytes);
        if (!type.is_open)
            qn_note_strays(node, type, bytes);
    } else {
        qn_node_problem(node, "it is not mapped for the firmware");
    }
    if (!copy)
        free(bytes);
    return node;
}
