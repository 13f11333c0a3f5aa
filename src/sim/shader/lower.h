/* Lowering gives each instruction its meaning, in terms of the IR. This is what its files share. */
#pragma once

#include "sim/shader/flow.h"
#include "sim/shader/program.h"

/* The variables, after the words of the registers. */
enum {
    QN_VAR_ACTIVE = QN_REGISTER_WORDS,
    QN_VAR_COUNTER, /* the mask counters, where the flow is irregular */
    QN_VAR_RETURN,  /* the last call */
    QN_VAR_WAKE,    /* the first of the masks of sleeping lanes */
};

struct qn_lower_label {
    uint32_t number;
    bool used, backward;
    qn_value *values; /* those on which all forward jumps here agree */
};

struct qn_sim_lowering {
    struct qn_ir_builder builder;
    struct qn_shader_program *program;
    struct qn_report *report;
    struct qn_flow flow;
    const struct qn_instr *instr;
    uint32_t index;
    uint32_t first_after_kill; /* no instruction before this one can run after a kill */

    qn_value *values;              /* of the variables; 0 where only the variable itself has it */
    bool *dirty;                   /* the variable has not been set to its value yet */
    struct qn_lower_label *labels; /* by instruction */
    bool reachable;
};

/* ---- Shorthand ---- */

#define OP1(op, a) qn_ir_compute(&l->builder, QN_IR_##op, a, 0, 0)
#define OP2(op, a, b) qn_ir_compute(&l->builder, QN_IR_##op, a, b, 0)
#define OP3(op, a, b, c) qn_ir_compute(&l->builder, QN_IR_##op, a, b, c)
#define INT(bits) qn_ir_const(&l->builder, bits, false)
#define FLOAT(value) INT(qn_float_bits(value))
#define TRUTH(value) qn_ir_const(&l->builder, QN_MASK(value), true)
#define NOT(mask) OP2(XOR, mask, TRUTH(true))
#define NODE(value) (*qn_ir_node(&l->builder, value))

/* ---- Variables and labels (lower_control.c) ---- */

qn_value qn_lower_get(struct qn_sim_lowering *l, unsigned variable);
void qn_lower_set(struct qn_sim_lowering *l, unsigned variable, qn_value value);
qn_value qn_lower_active(struct qn_sim_lowering *l);
bool qn_lower_find_labels(struct qn_sim_lowering *l);
void qn_lower_label(struct qn_sim_lowering *l);
void qn_lower_yield(struct qn_sim_lowering *l);

/* ---- Operands (lower_operand.c) ---- */

/* Word `word` of an operand, or its one half, zero-extended. Only active lanes get the true value.
 */
qn_value qn_lower_read(struct qn_sim_lowering *l, const struct qn_operand *operand, unsigned word);
qn_value qn_lower_read_int(struct qn_sim_lowering *l, unsigned src);
qn_value qn_lower_read_float(struct qn_sim_lowering *l, unsigned src);
qn_value qn_lower_read_predicate(struct qn_sim_lowering *l);

void qn_lower_write(struct qn_sim_lowering *l, const struct qn_operand *operand, unsigned word,
                    qn_value value);
void qn_lower_write_predicate(struct qn_sim_lowering *l, qn_value mask);

/* Saturates if the instruction says so, and converts to the destination's format. */
void qn_lower_write_float(struct qn_sim_lowering *l, qn_value value);

/* Converts an FP32 value to the destination's format. */
qn_value qn_lower_to_format(struct qn_sim_lowering *l, qn_value value);

/* ---- Memory and calls (lower_operand.c) ---- */

/* An input does not change while the group runs; a load may. */
qn_value qn_lower_input(struct qn_sim_lowering *l, enum qn_ir_op op, enum qn_base base,
                        size_t offset_B);
qn_value qn_lower_load(struct qn_sim_lowering *l, enum qn_ir_op op, enum qn_base base,
                       size_t offset_B);
qn_value qn_lower_lane(struct qn_sim_lowering *l);

/* Stores 32 words, of which only those of active lanes change. */
void qn_lower_store_lanes(struct qn_sim_lowering *l, enum qn_base base, unsigned word,
                          qn_value value);

void qn_lower_argument(struct qn_sim_lowering *l, unsigned number, qn_value value);
qn_value qn_lower_result(struct qn_sim_lowering *l, unsigned number);
void qn_lower_call(struct qn_sim_lowering *l, enum qn_call call);

/* Passes all sources, calls, and writes the results to the destination. */
void qn_lower_by_call(struct qn_sim_lowering *l, enum qn_call call);

/* Makes a call that reports a broken rule, if an active lane is among those of `mask`. */
void qn_lower_check(struct qn_sim_lowering *l, qn_value mask, enum qn_call call);

/* Fails the whole program. */
void qn_lower_refuse(struct qn_sim_lowering *l, const char *rule, const char *message);

/* ---- Instructions. Each returns false if the current one is not of its kind. ---- */

bool qn_lower_control(struct qn_sim_lowering *l);
bool qn_lower_float(struct qn_sim_lowering *l);
bool qn_lower_special_function(struct qn_sim_lowering *l);
bool qn_lower_integer(struct qn_sim_lowering *l);
bool qn_lower_comparison(struct qn_sim_lowering *l);
bool qn_lower_memory(struct qn_sim_lowering *l);
bool qn_lower_graphics(struct qn_sim_lowering *l);
bool qn_lower_system_value(struct qn_sim_lowering *l);

/* For the rule that no instruction reads from a lane of its quad that has just been killed. */
uint32_t qn_first_after_kill(const struct qn_isa_program *code);
void qn_lower_quad_check(struct qn_sim_lowering *l);

/* The lane's pixel within the tile; axis 0 is x. */
qn_value qn_lower_pixel(struct qn_sim_lowering *l, unsigned axis);

/* Of a set of lanes, those in which the program has not killed the sample so far. */
qn_value qn_lower_without_killed(struct qn_sim_lowering *l, qn_value lanes, unsigned sample);
