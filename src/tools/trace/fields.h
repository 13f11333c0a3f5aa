/* Reads the fields of any record of hw/. */
#pragma once

#include "base/macros.h"
#include "hw/records.h"

/* A field's plain value, with its shift and bias applied. */
uint64_t qn_field_value(const struct qn_hw_field *field, const uint8_t *bytes);
/* The same for the field of this name, which the record must have. */
uint64_t qn_record_value(const struct qn_hw_record *record, const uint8_t *bytes, const char *name);
bool qn_field_is_present(const struct qn_hw_record *record, const struct qn_hw_field *field,
                         const uint8_t *bytes);
/* The name of an enumerated value, or NULL. */
const char *qn_field_value_name(const struct qn_hw_field *field, uint64_t value);

/* Among records, the one whose fixed bits differ least from these in the first
 * word; so a record with an unknown bit is still found. The list ends with NULL. Gives NULL if even
 * that one differs in more than `tolerance` bits. */
const struct qn_hw_record *qn_record_nearest(const struct qn_hw_record *const *records,
                                             uint32_t first_word, unsigned tolerance);
