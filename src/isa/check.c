/* The hazard checker's entry points, and the rules that need no paths. */
#include "isa/lane.h"

#define SHORT_READ_B 4

static bool check_atomic_result(const struct qn_site *site)
{
    const struct qn_instr *instr = qn_site_instr(site), *next = instr + 1;
    if (instr->op != QN_OP_ATOM || instr->dst.file == QN_FILE_NONE)
        return true;
    return ((next->op == QN_OP_ATOMRES || next->op == QN_OP_FILL) &&
            next->src[0].value == instr->dst.value) ||
           qn_report(site, QN_RULE_ATOMIC_RESULT,
                     "the next instruction must be the atomres of frame word %u",
                     instr->dst.value / 2);
}

static bool check_texture_mode(const struct qn_site *site)
{
    const struct qn_instr *instr = qn_site_instr(site);
    return instr->op != QN_OP_TEX || qn_tex_mode_info(instr->tex_mode)->words ||
           qn_report(site, QN_RULE_RESERVED_VALUE, "the parameter layout of this mode is unknown");
}

/* The 8-byte read of the live samples spoilt derivatives at the edges of primitives. */
static bool check_helper_read(const struct qn_site *site)
{
    const struct qn_isa_program *program = site->program;
    const struct qn_instr *instr = qn_site_instr(site);
    if (instr->op != QN_OP_GETSR || instr->sr != QN_SR_HELPER || program->tolerates_hazards ||
        program->offsets_B[site->index + 1] - program->offsets_B[site->index] == SHORT_READ_B)
        return true;
    for (; instr < program->instrs + program->count; instr++) {
        if (instr->op == QN_OP_DDX || instr->op == QN_OP_DDY ||
            (instr->op == QN_OP_TEX && qn_tex_uses_quads(instr)))
            return qn_report(site, QN_RULE_LONG_HELPER_READ,
                             "a derivative follows, so this must be getsr.4");
    }
    return true;
}

/* A loop outside all control flow closes with a "pop n=2" that no "if" opened. */
static bool check_nesting(const struct qn_isa_program *program, struct qn_hazard *hazard)
{
    uint32_t depth = 0;
    for (struct qn_site site = {program, 0, hazard}; site.index < program->count; site.index++) {
        const struct qn_instr *instr = qn_site_instr(&site);
        if (!depth && (instr->op == QN_OP_ELSE || (instr->op == QN_OP_POP && instr->levels == 1)))
            return qn_report(&site, QN_RULE_MASK_NESTING, "no if is open");
        if (instr->op == QN_OP_IF)
            depth += instr->levels;
        else if (instr->op == QN_OP_POP)
            depth -= QN_MIN(depth, instr->levels);
    }
    return true;
}

bool qn_check_program(const struct qn_isa_program *program, struct qn_isa_program_needs *needs,
                      struct qn_hazard *hazard)
{
    qn_find_needs(program, needs);
    for (struct qn_site site = {program, 0, hazard}; site.index < program->count; site.index++) {
        if (!qn_check_stage(&site) || !check_atomic_result(&site) || !check_texture_mode(&site) ||
            !check_helper_read(&site))
            return false;
    }
    return qn_check_paths(program, needs, hazard) && check_nesting(program, hazard);
}

bool qn_check_evidence(const struct qn_isa_program *program, struct qn_hazard *hazard)
{
    for (struct qn_site site = {program, 0, hazard}; site.index < program->count; site.index++) {
        enum qn_isa_evidence evidence = qn_instr_evidence(qn_site_instr(&site));
        if (!qn_isa_evidence_is_proven(evidence))
            return qn_report(&site, QN_RULE_UNPROVEN, "its evidence is only %s",
                             qn_isa_evidence_name(evidence));
    }
    return true;
}

static bool check_code(enum qn_isa_program_kind kind, bool cautious, const uint8_t *code,
                       size_t size_B, struct qn_isa_program_needs *needs, struct qn_hazard *hazard)
{
    struct qn_isa_program program;
    struct qn_isa_program_needs unwanted;
    if (!qn_isa_program_decode(&program, kind, code, size_B, hazard))
        return false;
    program.cautious = cautious;
    bool passed = qn_check_program(&program, needs ? needs : &unwanted, hazard);
    qn_isa_program_finish(&program);
    return passed;
}

bool qn_check_code(enum qn_isa_program_kind kind, const uint8_t *code, size_t size_B,
                   struct qn_isa_program_needs *needs, struct qn_hazard *hazard)
{
    return check_code(kind, false, code, size_B, needs, hazard);
}

bool qn_check_own_code(enum qn_isa_program_kind kind, const uint8_t *code, size_t size_B,
                       struct qn_isa_program_needs *needs, struct qn_hazard *hazard)
{
    return check_code(kind, true, code, size_B, needs, hazard);
}
