/* What hw/ says that a bit of an instruction or a record is for, to set beside what a device does.
 */
#pragma once

#include "hw/records.h"
#include "isa/text.h"

struct qn_bit_meaning {
    char field[64];                   /* empty if none is known */
    char reading[QN_INSTR_TEXT_SIZE]; /* with the bit flipped */
};

/* `code` has QN_MAX_INSTR_B bytes, as a flip may make the instruction longer. */
struct qn_bit_meaning qn_instruction_bit_meaning(const uint8_t *code, bool is_launch, unsigned bit);
struct qn_bit_meaning qn_record_bit_meaning(const struct qn_hw_record *record, const uint8_t *bytes,
                                            unsigned bit);
