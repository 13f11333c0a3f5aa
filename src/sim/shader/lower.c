/* Lowers a whole program, an instruction at a time. */
#include "sim/shader/lower.h"

#include <stdlib.h>

void qn_lower_refuse(struct qn_sim_lowering *l, const char *rule, const char *message)
{
    qn_report_instruction(l->report, &l->program->code, l->index, rule, message);
}

static void lower_instruction(struct qn_sim_lowering *l)
{
    static bool (*const kinds[])(struct qn_sim_lowering *) = {
        qn_lower_float,    qn_lower_integer, qn_lower_comparison,       qn_lower_memory,
        qn_lower_graphics, qn_lower_control, qn_lower_special_function, qn_lower_system_value,
    };
    for (unsigned i = 0; i < QN_ARRAY_SIZE(kinds); i++) {
        if (kinds[i](l))
            return;
    }
    qn_lower_refuse(l, "unknown-instruction", "what this instruction does is not known");
}

static void trace_instruction(struct qn_sim_lowering *l)
{
    const struct qn_operand *dst = &l->instr->dst;
    if (l->instr->op == QN_OP_PCMP)
        qn_lower_argument(l, 0, OP3(SELECT, qn_lower_read_predicate(l), INT(1), INT(0)));
    for (unsigned i = 0; i < qn_operand_words(dst); i++)
        qn_lower_argument(l, i, qn_lower_read(l, dst, i));
    qn_lower_call(l, QN_CALL_TRACE);
}

static void lower_instructions(struct qn_sim_lowering *l, bool trace)
{
    const struct qn_isa_program *code = &l->program->code;
    for (l->index = 0; l->index < code->count && !l->report->rule; l->index++) {
        l->instr = &code->instrs[l->index];
        qn_lower_label(l);
        if (!l->reachable)
            continue;

        bool has_result = l->instr->dst.file != QN_FILE_NONE || l->instr->op == QN_OP_PCMP;
        if (trace && !has_result)
            trace_instruction(l);
        qn_lower_quad_check(l);
        lower_instruction(l);
        if (trace && has_result)
            trace_instruction(l);
    }
}

static void finish(struct qn_sim_lowering *l)
{
    for (uint32_t i = 0; l->labels && i < l->program->code.count; i++)
        free(l->labels[i].values);
    free(l->labels);
    free(l->values);
    free(l->dirty);
    qn_flow_finish(&l->flow);
}

bool qn_lower(struct qn_shader_program *program, bool trace, struct qn_report *report)
{
    struct qn_sim_lowering l = {.program = program, .report = report, .reachable = true};
    l.first_after_kill = qn_first_after_kill(&program->code);
    qn_flow_analyse(&l.flow, &program->code);
    l.builder.failed = !qn_lower_find_labels(&l);
    if (!l.builder.failed)
        lower_instructions(&l, trace);
    finish(&l);

    program->ir = l.builder.ir;
    if (report->rule)
        return false;
    return (!l.builder.failed && qn_ir_prune(&program->ir)) || qn_report_no_memory(report);
}
