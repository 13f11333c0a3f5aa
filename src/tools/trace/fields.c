/* Takes records apart by the tables of their fields. */
#include "tools/trace/fields.h"

#include <assert.h>
#include <limits.h>
#include <string.h>

uint64_t qn_field_value(const struct qn_hw_field *field, const uint8_t *bytes)
{
    uint64_t stored = 0;
    unsigned filled = 0;
    for (unsigned span = 0; field->spans[span].width; span++) {
        for (unsigned i = 0, bit = field->spans[span].start; i < field->spans[span].width;
             i++, bit++)
            stored |= (uint64_t)(bytes[bit / CHAR_BIT] >> bit % CHAR_BIT & 1) << filled++;
    }
    return (stored + field->minus) << field->shift;
}

uint64_t qn_record_value(const struct qn_hw_record *record, const uint8_t *bytes, const char *name)
{
    const struct qn_hw_field *field = record->fields;
    while (field->name && strcmp(field->name, name) != 0)
        field++;
    assert(field->name);
    return qn_field_value(field, bytes);
}

bool qn_field_is_present(const struct qn_hw_record *record, const struct qn_hw_field *field,
                         const uint8_t *bytes)
{
    return !field->selector || (qn_record_value(record, bytes, field->selector) !=
                                field->selector_value) == field->selector_differs;
}

const char *qn_field_value_name(const struct qn_hw_field *field, uint64_t value)
{
    const struct qn_hw_named_value *named = field->values;
    while (named->name && named->value != value)
        named++;
    return named->name;
}

const struct qn_hw_record *qn_record_nearest(const struct qn_hw_record *const *records,
                                             uint32_t first_word, unsigned tolerance)
{
    const struct qn_hw_record *nearest = NULL;
    for (unsigned least = tolerance + 1; *records; records++) {
        uint32_t mask, fixed;
        memcpy(&mask, (*records)->fixed_mask, sizeof(mask));
        memcpy(&fixed, (*records)->fixed, sizeof(fixed));
        unsigned distance = __builtin_popcount((first_word ^ fixed) & mask);
        if (distance < least) {
            least = distance;
            nearest = *records;
        }
    }
    return nearest;
}
