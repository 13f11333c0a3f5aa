/* The stage contracts: what may run where, the order of a pixel's acquires and releases, and the
 * outputs of a vertex. */
#include "isa/forms.h"
#include "isa/lane.h"

#define POSITION_WORDS 4

static bool suits_stage(const struct qn_instr *instr, enum qn_isa_program_kind kind)
{
    bool fragment = kind == QN_ISA_PROGRAM_FRAGMENT;
    switch (instr->op) {
    case QN_OP_GETSR:
        return (fragment || !qn_sr_is_fragment_only(instr->sr)) &&
               (kind == QN_ISA_PROGRAM_VERTEX || !qn_sr_is_vertex_only(instr->sr));
    case QN_OP_TEX:
        return fragment || !qn_tex_uses_quads(instr);
    case QN_OP_ST:
    case QN_OP_ATOM:
    case QN_OP_IMGW:
        /* Nobody knows how often a launch program runs. */
        return kind != QN_ISA_PROGRAM_LAUNCH;
    case QN_OP_FENCE:
        return kind == QN_ISA_PROGRAM_COMPUTE || !qn_fence_is_barrier(instr->fence);
    case QN_OP_ACQ:
        return fragment != (instr->acq == QN_ACQ_EXPORT || instr->acq == QN_ACQ_TILE_READ);
    case QN_OP_REL:
        return fragment || instr->rel == QN_REL_EXPORT;
    default:
        return true;
    }
}

bool qn_check_stage(const struct qn_site *site)
{
    static const char *const names[] = {
        [QN_ISA_PROGRAM_COMPUTE] = "a compute",   [QN_ISA_PROGRAM_VERTEX] = "a vertex",
        [QN_ISA_PROGRAM_FRAGMENT] = "a fragment", [QN_ISA_PROGRAM_END_OF_TILE] = "an end-of-tile",
        [QN_ISA_PROGRAM_LAUNCH] = "a launch",
    };
    const struct qn_instr *instr = qn_site_instr(site);
    enum qn_isa_program_kind kind = site->program->kind;
    if (instr->dst.file == QN_FILE_UNIFORM && kind != QN_ISA_PROGRAM_LAUNCH)
        return qn_report(site, QN_RULE_WRONG_STAGE, "%s program cannot write uniforms",
                         names[kind]);
    return (qn_operations[instr->op].stages >> kind & 1 && suits_stage(instr, kind)) ||
           qn_report(site, QN_RULE_WRONG_STAGE, "%s program cannot do this", names[kind]);
}

static void establish(struct qn_lane *lane, enum qn_fact fact, bool value)
{
    lane->cells[QN_CELLS_FACTS + fact] = value ? QN_CELL_TRUE : QN_CELL_FALSE;
}

static bool may_be(const struct qn_lane *lane, enum qn_fact fact, bool value)
{
    return lane->cells[QN_CELLS_FACTS + fact] & (value ? QN_CELL_TRUE : QN_CELL_FALSE);
}

static bool require(const struct qn_lane *lane, enum qn_fact fact, bool value)
{
    static const char *const complaints[QN_NUM_FACTS][2] = {
        [QN_FACT_BEGUN] = {"the program has made its first acquire already",
                           "\"acq ctl=begin\" must come first"},
        [QN_FACT_EXPORTING] = {NULL, "\"acq ctl=export\" must come first"},
        [QN_FACT_COLOR_ACQUIRED] = {"colour can be acquired only once", NULL},
        [QN_FACT_COLOR_READABLE] = {"colour is never released", "colour is not acquired"},
        [QN_FACT_COLOR_WRITABLE] = {NULL, "colour is not acquired for writing"},
        [QN_FACT_TESTING] = {"the tests are never released", "\"acq ctl=tests\" must come first"},
        [QN_FACT_TESTS_ENDED] = {"\"rel ctl=tests\" has ended testing", NULL},
    };
    return !may_be(lane, fact, !value) ||
           qn_report(&lane->site, QN_RULE_PIXEL_ORDER, "%s", complaints[fact][value]);
}

static void hold_color(struct qn_lane *lane, bool readable, bool writable)
{
    establish(lane, QN_FACT_COLOR_READABLE, readable);
    establish(lane, QN_FACT_COLOR_WRITABLE, writable);
}

static bool acquire(struct qn_lane *lane, enum qn_acq what)
{
    bool first = what == QN_ACQ_BEGIN || what == QN_ACQ_EXPORT || what == QN_ACQ_TILE_READ;
    if (!require(lane, QN_FACT_BEGUN, !first))
        return false;
    establish(lane, QN_FACT_BEGUN, true);
    if (what == QN_ACQ_BEGIN || what == QN_ACQ_EXPORT) {
        establish(lane, QN_FACT_EXPORTING, what == QN_ACQ_EXPORT);
        return true;
    }
    /* A loop over the samples acquires the tests again and again. */
    if (what == QN_ACQ_TESTS) {
        establish(lane, QN_FACT_TESTING, true);
        return require(lane, QN_FACT_TESTS_ENDED, false);
    }
    if (!require(lane, QN_FACT_COLOR_ACQUIRED, false))
        return false;
    establish(lane, QN_FACT_COLOR_ACQUIRED, true);
    hold_color(lane, true, what != QN_ACQ_COLOR_READ);
    return true;
}

static bool release(struct qn_lane *lane, enum qn_rel what)
{
    if (what == QN_REL_TESTS) {
        /* The checker cannot tell that a loop over the samples runs at least once. */
        if (!may_be(lane, QN_FACT_TESTING, true))
            return require(lane, QN_FACT_TESTING, true);
        establish(lane, QN_FACT_TESTING, false);
        establish(lane, QN_FACT_TESTS_ENDED, true);
        return true;
    }
    if (what == QN_REL_COLOR && !require(lane, QN_FACT_COLOR_READABLE, true))
        return false;
    if (what == QN_REL_COLOR || lane->site.program->kind == QN_ISA_PROGRAM_END_OF_TILE)
        hold_color(lane, false, false);
    return true;
}

static bool commit_output(struct qn_lane *lane, unsigned output)
{
    uint32_t *cell = &lane->cells[lane->first_output + output];
    if (*cell & QN_CELL_TRUE)
        return qn_report(&lane->site, QN_RULE_VERTEX_OUTPUT, "output %u is written twice", output);
    *cell = QN_CELL_TRUE;
    return true;
}

static bool finish(const struct qn_lane *lane)
{
    const struct qn_isa_program *program = lane->site.program;
    bool needs_position = program->kind == QN_ISA_PROGRAM_VERTEX && !program->continues;
    for (unsigned i = 0; needs_position && i < POSITION_WORDS; i++) {
        uint32_t cell = lane->first_output + i;
        if (cell >= lane->num_cells || lane->cells[cell] & QN_CELL_FALSE)
            return qn_report(&lane->site, QN_RULE_VERTEX_OUTPUT,
                             "output %u, a word of the position, is not written", i);
    }
    return require(lane, QN_FACT_COLOR_READABLE, false) && require(lane, QN_FACT_TESTING, false);
}

static bool sit_out(const struct qn_lane *lane, const struct qn_instr *instr)
{
    if (instr->op == QN_OP_VARY)
        return qn_report(&lane->site, QN_RULE_VERTEX_OUTPUT,
                         "an output must be written outside control flow");
    if ((instr->op == QN_OP_ACQ && instr->acq != QN_ACQ_TESTS) ||
        (instr->op == QN_OP_REL && instr->rel != QN_REL_EXPORT))
        return qn_report(&lane->site, QN_RULE_PIXEL_ORDER, "this must be outside control flow");
    return true;
}

bool qn_lane_keep_contract(struct qn_lane *lane, bool active)
{
    const struct qn_instr *instr = qn_site_instr(&lane->site);
    if (!active)
        return sit_out(lane, instr);
    switch (instr->op) {
    case QN_OP_ACQ:
        return acquire(lane, instr->acq);
    case QN_OP_REL:
        return release(lane, instr->rel);
    case QN_OP_TEX:
        return lane->site.program->kind != QN_ISA_PROGRAM_FRAGMENT ||
               require(lane, QN_FACT_BEGUN, true);
    case QN_OP_TLD:
        return require(lane, QN_FACT_COLOR_READABLE, true);
    case QN_OP_TST:
        return require(lane, QN_FACT_COLOR_WRITABLE, true);
    case QN_OP_COV:
        return require(lane, QN_FACT_BEGUN, true) && require(lane, QN_FACT_TESTS_ENDED, false);
    case QN_OP_ZS:
        return require(lane, QN_FACT_TESTING, true);
    case QN_OP_BLKST:
        return require(lane, QN_FACT_EXPORTING, true);
    case QN_OP_VARY:
        return commit_output(lane, instr->output);
    case QN_OP_STOP:
        return finish(lane);
    default:
        return true;
    }
}
