/* The back end's passes, in the order in which backend.c runs them. A pass that fails says so
 * through qn_ir_fail(). */
#pragma once

#include "driver/compiler/backend/ir.h"

struct nir_function;

/* The deepest mask nesting that has run on silicon. An if takes one level and a loop two. */
#define QN_MAX_MASK_DEPTH 128
#define QN_IF_LEVELS 1
#define QN_LOOP_LEVELS 2
#define QN_CALL_LEVELS 2

/* The largest private frame that has run on silicon, and how much of it a fill can reach. */
#define QN_MAX_FRAME_WORDS 8192
#define QN_FILL_REACH_WORDS 1024

/* Enough for any one instruction, its copies, and the spiller's own needs. */
#define QN_MIN_REGISTERS 16

/* What a call takes besides its arguments and the callee's registers: one for copies, and the
 * spiller's own. */
#define QN_CALL_SPARE_REGISTERS 6

/* On NIR */
void qn_lower_continues(struct nir_function *function);
void qn_flatten_ifs(struct nir_function *function);
struct qn_ir *qn_select(void *mem_ctx, struct nir_function *function,
                        const struct qn_backend_options *options, const struct qn_calls *calls);

/* On SSA values */
void qn_fold(struct qn_ir *ir);
void qn_keep_to_conformant_forms(struct qn_ir *ir);
void qn_remove_dead_code(struct qn_ir *ir);
void qn_schedule(struct qn_ir *ir);
void qn_publish(struct qn_ir *ir);
void qn_add_stage_contract(struct qn_ir *ir);
void qn_legalize(struct qn_ir *ir);
void qn_gather_results(struct qn_ir *ir);
void qn_spill(struct qn_ir *ir);
unsigned qn_first_spill_word(const struct qn_ir *ir); /* At the highest. */
void qn_lay_out_frame(struct qn_ir *ir);
void qn_allocate_registers(struct qn_ir *ir);

/* On registers */
void qn_mark_releases(struct qn_ir *ir);
void qn_expand(struct qn_ir *ir);
void qn_lower_control_flow(struct qn_ir *ir);
void qn_insert_waits(struct qn_ir *ir);
void qn_emit(struct qn_ir *ir, void *mem_ctx, struct qn_machine_code *code);

/* Validators */
void qn_validate_ssa(struct qn_ir *ir);
void qn_validate_allocation(struct qn_ir *ir);
void qn_validate_code(struct qn_ir *ir, const struct qn_machine_code *code);
