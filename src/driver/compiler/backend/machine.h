/* What the hardware demands of an instruction of the intermediate form, and its encoding. */
#pragma once

#include "driver/compiler/backend/ir.h"

/* Where an operand's registers may be. */
struct qn_constraint {
    bool low;       /* Below QN_LOW_GPRS. */
    bool even;      /* Starting at an even register. */
    bool destroyed; /* A source that is lost, whether or not it is still needed. */
    bool apart;     /* A destination that may not share a register with a source. */
};

struct qn_constraint qn_src_constraint(const struct qn_ir_instr *instr, unsigned operand);
struct qn_constraint qn_dest_constraint(const struct qn_ir_instr *instr);

/* How many sources, from `first` on, make up one operand. */
unsigned qn_tuple_size(const struct qn_ir_instr *instr, unsigned first);

/* Whether the operand that starts at source `first` may need copying to other registers. */
bool qn_needs_placing(const struct qn_ir_instr *instr, unsigned first);

/* The most registers that an instruction takes, beyond the values that are live before it. */
unsigned qn_extra_registers(const struct qn_ir_instr *instr);

/* It must stay even if nothing reads its results. */
bool qn_has_side_effects(const struct qn_ir_instr *instr);

/* It must keep its place among the others of which this is true. */
bool qn_is_ordered(const struct qn_ir_instr *instr);

/* It completes on a scoreboard slot. */
bool qn_is_asynchronous(const struct qn_ir_instr *instr);

/* The machine instruction, with the registers that were allocated. */
struct qn_instr qn_to_machine(const struct qn_ir_instr *instr);

/* Only forms that have run on silicon are ever used. QUINCE_DEBUG=proven prefers, among those, the
 * ones that have been through a conformance run; otherwise all are preferred alike. */

/* Writes the shortest preferred encoding, or else any. Returns its length, or 0. */
unsigned qn_encode_best(const struct qn_instr *hw, uint8_t bytes[QN_MAX_INSTR_B]);

/* The length of its shortest preferred encoding, or 0 if there is none. */
unsigned qn_encoded_size_B(const struct qn_ir_instr *instr);

/* Before allocation: whether it has such an encoding in any registers that it may be given. */
bool qn_is_encodable(const struct qn_ir_instr *instr);
/* The same for any form that has run. */
bool qn_is_encodable_at_all(const struct qn_ir_instr *instr);

/* Whether it would be encodable, with all its sources in registers and perhaps two of them
 * exchanged. */
bool qn_can_legalize(const struct qn_ir_instr *instr);
