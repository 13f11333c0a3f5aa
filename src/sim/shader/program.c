/* Makes a program ready to run from its bytes. */
#include "sim/shader/program.h"
#include "sim/tolerance.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool report_at(struct qn_report *report, const char *rule, const char *message,
                      uint32_t offset_B, const char *instruction)
{
    return qn_report_fail(report, rule, "%s, at +0x%x: %s", message, offset_B, instruction);
}

bool qn_report_hazard(struct qn_report *report, const struct qn_hazard *hazard)
{
    return report_at(report, qn_rule_name(hazard->rule), hazard->message, hazard->offset_B,
                     hazard->instruction);
}

bool qn_report_instruction(struct qn_report *report, const struct qn_isa_program *code,
                           uint32_t index, const char *rule, const char *message)
{
    char text[QN_INSTR_TEXT_SIZE];
    qn_instr_format(&code->instrs[index], text);
    return report_at(report, rule, message, code->offsets_B[index], text);
}

bool qn_report_no_memory(struct qn_report *report)
{
    return qn_report_fail(report, "out-of-memory", "the host has no memory left for a shader");
}

struct qn_shader_program *qn_shader_program_decode(struct qn_sim_program_use use,
                                                   const uint8_t *code, size_t available_B,
                                                   struct qn_report *report)
{
    struct qn_isa_program decoded;
    struct qn_hazard hazard;
    if (!qn_isa_program_decode(&decoded, use.kind, code, available_B, &hazard)) {
        qn_report_hazard(report, &hazard);
        return NULL;
    }

    struct qn_shader_program *program = calloc(1, sizeof(*program));
    uint8_t *bytes = malloc(decoded.size_B);
    if (!program || !bytes) {
        free(program);
        free(bytes);
        qn_isa_program_finish(&decoded);
        qn_report_no_memory(report);
        return NULL;
    }
    program->use = use;
    program->bytes = memcpy(bytes, code, decoded.size_B);
    program->code = decoded;
    program->only_jumps =
        use.kind != QN_ISA_PROGRAM_LAUNCH && decoded.continues && decoded.count == 2;
    return program;
}

const struct qn_tex_mode_info *qn_unit_mode(const struct qn_instr *instr)
{
    const struct qn_tex_mode_info *mode = qn_tex_mode_info(instr->tex_mode);
    if (mode->constant)
        mode = qn_tex_mode_find(mode->target, mode->lod, mode->compare, mode->offset, false);
    assert(mode);
    return mode;
}

static struct qn_texture_site texture_site(const struct qn_instr *instr)
{
    bool indirect = instr->src[QN_SRC_TEXTURE].file != QN_FILE_IMM;
    return (struct qn_texture_site){
        .mode = qn_unit_mode(instr)->mode,
        .texture = indirect ? 0 : instr->src[QN_SRC_TEXTURE].value,
        .sampler = indirect ? 0 : instr->src[QN_SRC_SAMPLER].value,
        .channels = instr->channels,
        .plain = instr->plain,
        .gather = instr->gather,
        .query = instr->query,
        .offset_el = {instr->texel_offset[0], instr->texel_offset[1], instr->texel_offset[2]},
        .indirect = indirect,
    };
}

/* Instructions that ask for the same share a site, so that a draw binds it once. */
static bool find_texture_sites(struct qn_shader_program *program)
{
    const struct qn_isa_program *code = &program->code;
    unsigned count = 0;
    for (uint32_t i = 0; i < code->count; i++)
        count += code->instrs[i].op == QN_OP_TEX;
    if (!count)
        return true;

    struct qn_texture_site *sites = calloc(count, sizeof(*sites));
    program->info.texture_sites = sites;
    program->texture_site_of = calloc(code->count, sizeof(*program->texture_site_of));
    if (!sites || !program->texture_site_of)
        return false;

    for (uint32_t i = 0; i < code->count; i++) {
        if (code->instrs[i].op != QN_OP_TEX)
            continue;
        unsigned found = 0, known = program->info.texture_site_count;
        sites[known] = texture_site(&code->instrs[i]);
        while (memcmp(&sites[found], &sites[known], sizeof(*sites)) != 0)
            found++;
        program->texture_site_of[i] = found;
        program->info.texture_site_count += found == known;
    }
    return true;
}

static void describe(struct qn_shader_program *program)
{
    const struct qn_isa_program_needs *needs = &program->needs;
    struct qn_sim_shader_info *info = &program->info;
    info->uniform_count = 4;
    info->output_count = needs->outputs.size;
    info->coefficient_count = needs->coefficients.size;
    info->tile_words_written = needs->tile_words_written;
    info->runs_tests = needs->tests_samples;
    info->writes_depth = needs->writes_depth;
    info->writes_stencil = needs->writes_stencil;
    info->writes_memory = needs->writes_memory;
    info->crosses_lanes = needs->uses_quads || needs->crosses_lanes;

    for (uint32_t i = 0; i < program->code.count; i++) {
        const struct qn_instr *instr = &program->code.instrs[i];
        if (instr->op == QN_OP_TLD)
            info->tile_words_read |= qn_first_lanes(qn_tile_words_moved(instr)) << instr->tile_word;
        program->indexes_frame |= instr->op == QN_OP_PLD;
    }
}

static bool check(struct qn_shader_program *program, struct qn_report *report)
{
    struct qn_hazard hazard, other;
    if (qn_check_program(&program->code, &program->needs, &hazard))
        return true;
    qn_report_hazard(report, &hazard);
    program->code.tolerates_hazards = qn_tolerates_hazards();
    return program->code.tolerates_hazards &&
           qn_check_program(&program->code, &program->needs, &other) && qn_tolerate(report);
}

bool qn_shader_program_prepare(struct qn_shader_program *program, bool trace,
                               struct qn_report *report)
{
    if (program->only_jumps)
        return true;
    if (program->code.continues && !program->use.open_literals)
        return qn_report_instruction(report, &program->code, program->code.count - 2, "bad-branch",
                                     "only an entry or a launch program may jump out of itself");
    if (!check(program, report))
        return false;

    describe(program);
    if (!qn_lower(program, trace, report))
        return false;
    return (find_texture_sites(program) && qn_plan_build(&program->plan, &program->ir)) ||
           qn_report_no_memory(report);
}

void qn_shader_program_destroy(struct qn_shader_program *program)
{
    if (!program)
        return;
    qn_tier_finish(&program->tier);
    qn_plan_finish(&program->plan);
    qn_isa_program_finish(&program->code);
    free(program->ir.nodes);
    free((void *)program->info.texture_sites);
    free(program->texture_site_of);
    free(program->bytes);
    free(program);
}
