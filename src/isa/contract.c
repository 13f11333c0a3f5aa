/* The stage contracts: what may run where, the order of a pixel's acquires and releases, and the
 * outputs of a vertex. */
#include "isa/forms.h"
#include "isa/lane.h"

#define POSITION_WORDS 4

/* The bits of `acq` and `rel`; hw/isa/values.toml explains them. */
#define ORDER_TESTS 0x0003u
#define ORDER_TARGETS 0x00fcu
#define ORDER_WRITES 0x0054u
#define ORDER_TILE 0x0800u

/* QN_CELL_OF_TARGETS has three sets of ORDER_TARGETS bits. */
enum {
    SHIFT_ACQUIRED = 0, /* ever */
    SHIFT_HELD = 8,
    SHIFT_HELD_IN_TILE = 16,
};

static bool suits_stage(const struct qn_instr *instr, const struct qn_isa_program *program)
{
    enum qn_isa_program_kind kind = program->kind;
    bool fragment = kind == QN_ISA_PROGRAM_FRAGMENT;
    switch (instr->op) {
    case QN_OP_GETSR:
        return (fragment || !qn_sr_is_fragment_only(instr->sr)) &&
               (kind == QN_ISA_PROGRAM_VERTEX || !qn_sr_is_vertex_only(instr->sr));
    case QN_OP_TEX:
        /* Apple's code queries the level of detail in compute programs too. */
        return fragment || !qn_tex_uses_quads(instr) ||
               (instr->query && kind == QN_ISA_PROGRAM_COMPUTE && !program->cautious);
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
    return (qn_operations[instr->op].stages >> kind & 1 && suits_stage(instr, site->program)) ||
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
        [QN_FACT_COLOR_READABLE] = {NULL, "colour is not acquired"},
        [QN_FACT_COLOR_WRITABLE] = {NULL, "colour is not acquired for writing"},
        [QN_FACT_TESTING] = {"the tests are never released", "\"acq ctl=tests\" must come first"},
        [QN_FACT_TESTS_ENDED] = {"\"rel ctl=tests\" has ended testing", NULL},
    };
    return !may_be(lane, fact, !value) ||
           qn_report(&lane->site, QN_RULE_PIXEL_ORDER, "%s", complaints[fact][value]);
}

static unsigned targets(const struct qn_lane *lane, unsigned shift)
{
    return lane->cells[QN_CELL_OF_TARGETS] >> shift & ORDER_TARGETS;
}

/* Which words of the tile belong to which target is not in the code, so any target will do. */
static void hold_targets(struct qn_lane *lane, uint32_t added, unsigned released)
{
    lane->cells[QN_CELL_OF_TARGETS] |= added;
    lane->cells[QN_CELL_OF_TARGETS] &= ~(released << SHIFT_HELD | released << SHIFT_HELD_IN_TILE);
    establish(lane, QN_FACT_COLOR_READABLE, targets(lane, SHIFT_HELD_IN_TILE));
    establish(lane, QN_FACT_COLOR_WRITABLE, targets(lane, SHIFT_HELD_IN_TILE) & ORDER_WRITES);
}

static bool acquire_targets(struct qn_lane *lane, unsigned control)
{
    const unsigned wanted = control & ORDER_TARGETS;
    if (targets(lane, SHIFT_ACQUIRED) & wanted)
        return qn_report(&lane->site, QN_RULE_PIXEL_ORDER, "colour can be acquired only once");
    hold_targets(lane,
                 wanted << SHIFT_ACQUIRED | wanted << SHIFT_HELD |
                     (control & ORDER_TILE ? wanted << SHIFT_HELD_IN_TILE : 0),
                 0);
    return true;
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
    if (what & ORDER_TESTS) {
        establish(lane, QN_FACT_TESTING, true);
        if (!require(lane, QN_FACT_TESTS_ENDED, false))
            return false;
    }
    return acquire_targets(lane, what == QN_ACQ_TILE_READ ? QN_ACQ_COLOR : what);
}

static bool release_tests(struct qn_lane *lane, enum qn_rel what)
{
    /* The checker cannot tell that a loop over the samples runs at least once. Apple's code ends
     * the tests along with the program even if it has only killed, and so never acquired them. */
    if (!may_be(lane, QN_FACT_TESTING, true) && what == QN_REL_TESTS)
        return require(lane, QN_FACT_TESTING, true);
    establish(lane, QN_FACT_TESTING, false);
    establish(lane, QN_FACT_TESTS_ENDED, true);
    return true;
}

static bool release(struct qn_lane *lane, enum qn_rel what)
{
    if (what == QN_REL_EXPORT) {
        if (lane->site.program->kind == QN_ISA_PROGRAM_END_OF_TILE)
            hold_targets(lane, 0, ORDER_TARGETS);
        return true;
    }
    if (!require(lane, QN_FACT_BEGUN, true) || (what & ORDER_TESTS && !release_tests(lane, what)))
        return false;

    /* A target that was acquired only for reading is released whole. */
    for (unsigned pair = QN_ACQ_COLOR & ORDER_TARGETS; pair & ORDER_TARGETS; pair <<= 2) {
        if (what & pair && !(targets(lane, SHIFT_HELD) & pair))
            return qn_report(&lane->site, QN_RULE_PIXEL_ORDER, "colour is not acquired");
    }
    hold_targets(lane, 0, what & ORDER_TARGETS);
    return true;
}

/* Once the helper lanes have retired, a partly covered quad has stale values in their place. */
static bool keep_helpers(struct qn_lane *lane, const struct qn_instr *instr)
{
    bool uses_quad = instr->op == QN_OP_DDX || instr->op == QN_OP_DDY ||
                     (instr->op == QN_OP_TEX && qn_tex_uses_quads(instr));
    if (uses_quad && may_be(lane, QN_FACT_HELPERS_RETIRED, true))
        return qn_report(&lane->site, QN_RULE_HELPERS_RETIRED,
                         "an earlier instruction with \"last\" has retired the helper lanes");
    if (instr->last)
        establish(lane, QN_FACT_HELPERS_RETIRED, true);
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
    if (targets(lane, SHIFT_HELD))
        return qn_report(&lane->site, QN_RULE_PIXEL_ORDER, "colour is never released");
    return require(lane, QN_FACT_TESTING, false);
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
    if (!keep_helpers(lane, instr))
        return false;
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
