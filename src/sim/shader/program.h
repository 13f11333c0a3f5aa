/* A program as the shader core keeps it: decoded, checked, lowered, and perhaps compiled. */
#pragma once

#include "isa/check.h"
#include "sim/shader/exec.h"
#include "sim/shader/interp.h"
#include "sim/shader/tier.h"

/* How a program is to be understood, apart from its bytes. */
struct qn_sim_program_use {
    enum qn_isa_program_kind kind;
    uint8_t samples;    /* of the tile, or 0 */
    bool open_literals; /* its 32-bit literals may change, and are read from QN_BASE_LITERALS */
};

struct qn_shader_program {
    struct qn_sim_program_use use;
    uint8_t *bytes;
    struct qn_isa_program code;
    struct qn_isa_program_needs needs;
    struct qn_sim_shader_info info;
    uint32_t *texture_site_of; /* for each instruction */
    uint64_t uniforms_written[QN_NUM_UNIFORMS / 64];
    bool only_jumps;    /* an entry: it is neither checked nor lowered */
    bool indexes_frame; /* so the checker cannot tell which words it reads */
    bool needs_pixel;   /* its position within the tile */

    struct qn_sim_ir ir;
    struct qn_interp_plan plan;
    struct qn_tier tier;
};

/* Decodes the program at `code`. NULL after filling the report. */
struct qn_shader_program *qn_shader_program_decode(struct qn_sim_program_use use,
                                                   const uint8_t *code, size_t available_B,
                                                   struct qn_report *report);

/* Checks and lowers a decoded program. */
bool qn_shader_program_prepare(struct qn_shader_program *program, bool trace,
                               struct qn_report *report);

void qn_shader_program_destroy(struct qn_shader_program *program);

/* Each returns false. */
bool qn_report_hazard(struct qn_report *report, const struct qn_hazard *hazard);
bool qn_report_instruction(struct qn_report *report, const struct qn_isa_program *code,
                           uint32_t index, const char *rule, const char *message);
bool qn_report_no_memory(struct qn_report *report);

/* Fills in `program->ir`. With `trace`, each instruction is followed by a call that prints it. */
bool qn_lower(struct qn_shader_program *program, bool trace, struct qn_report *report);

/* The literal that an instruction loads, if it is one that `open_literals` leaves open. */
static inline bool qn_is_open_literal(const struct qn_instr *instr)
{
    return instr->op == QN_OP_MOV && instr->src[0].file == QN_FILE_IMM;
}

static inline const struct qn_instr *qn_exec_instr(const struct qn_exec *exec, uint32_t index)
{
    return &exec->program->code.instrs[index];
}

/* The words that an operand takes up among a call's arguments or results. */
static inline unsigned qn_operand_words(const struct qn_operand *operand)
{
    return operand->file == QN_FILE_NONE ? 0 : (qn_operand_halves(operand) + 1) / 2;
}

/* The mode in which the texture unit serves a TEX. In place of a constant mode it is the one that
 * takes the level of detail as a parameter, which lowering then supplies. */
const struct qn_tex_mode_info *qn_unit_mode(const struct qn_instr *instr);
