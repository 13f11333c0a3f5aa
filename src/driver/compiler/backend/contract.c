/* Notes what a program uses, and adds the acquires and releases that its stage then needs. */
#include "driver/compiler/backend/passes.h"

static void note_uses(struct qn_code_uses *uses, const struct qn_ir_instr *instr)
{
    switch (instr->op) {
    case QN_OP_TEX: {
        enum qn_tex_lod lod = qn_tex_mode_info(instr->hw.tex_mode)->lod;

        uses->textures = true;
        uses->quad_operations |= lod == QN_TEX_LOD_IMPLICIT || lod == QN_TEX_LOD_BIAS;
        break;
    }
    case QN_OP_DDX:
    case QN_OP_DDY:
    case QN_OP_SHUFFLE:
    case QN_OP_REDUCE:
    case QN_OP_BALLOT:
        uses->quad_operations = true;
        break;
    case QN_OP_ST:
    case QN_OP_ATOM:
        uses->memory_writes = true;
        break;
    case QN_OP_FENCE:
        uses->interlock |= instr->hw.fence == QN_FENCE_INTERLOCK;
        break;
    case QN_OP_TLD:
        uses->tile_loads = true;
        break;
    case QN_OP_TST:
        uses->tile_stores = true;
        break;
    case QN_OP_ZS:
    case QN_OP_COV:
        uses->shader_tests = true;
        uses->depth_output |= instr->op == QN_OP_ZS && instr->hw.zs_mode != QN_ZS_STENCIL;
        break;
    default:
        break;
    }
}

static void acquire(struct qn_cursor at, enum qn_acq resource)
{
    qn_build(at, QN_OP_ACQ, 0, 0, NULL)->hw.acq = resource;
}

static void release(struct qn_cursor at, enum qn_rel resource)
{
    qn_build(at, QN_OP_REL, 0, 0, NULL)->hw.rel = resource;
}

/* Each test is acquired. Testing ends once, outside control flow, after the last test. */
static void bracket_tests(struct qn_ir *ir)
{
    struct qn_ir_instr *last_test = NULL;

    qn_foreach_instr_in(instr, ir) {
        if (instr->runs_tests) {
            acquire(qn_before(ir, instr), QN_ACQ_TESTS);
            last_test = instr;
        }
    }
    if (!last_test)
        return;

    struct qn_block *block = last_test->block;

    while (block->mask_depth)
        block = ir->blocks[block->merge_index ? block->merge_index : block->index + 1];
    release(block == last_test->block ? qn_after(ir, last_test) : qn_after_phis(ir, block),
            QN_REL_TESTS);
}

/* The place after the read of the coverage, which comes before everything else. */
static struct qn_cursor after_entry(struct qn_ir *ir)
{
    struct qn_block *entry = ir->blocks[0];

    qn_foreach_instr(instr, entry) {
        if (instr->op == QN_OP_GETSR && instr->hw.sr == QN_SR_COVERAGE) {
            list_move_to(&instr->link, &entry->instrs);
            return qn_after(ir, instr);
        }
    }
    return qn_after_phis(ir, entry);
}

void qn_add_code_uses(struct qn_code_uses *sum, const struct qn_code_uses *more)
{
    sum->textures |= more->textures;
    sum->quad_operations |= more->quad_operations;
    sum->memory_writes |= more->memory_writes;
    sum->tile_loads |= more->tile_loads;
    sum->tile_stores |= more->tile_stores;
    sum->shader_tests |= more->shader_tests;
    sum->depth_output |= more->depth_output;
    sum->interlock |= more->interlock;
}

static void add_fragment_contract(struct qn_ir *ir)
{
    enum qn_part_place place = ir->options.place;
    struct qn_code_uses uses = ir->options.other_parts;

    qn_add_code_uses(&uses, &ir->uses);
    bracket_tests(ir);

    bool holds_colour = uses.tile_stores || uses.interlock;
    bool uses_colour = uses.tile_loads || holds_colour;

    if (place == QN_WHOLE_SHADER || place == QN_PROLOG) {
        struct qn_cursor top = after_entry(ir);

        if (uses_colour || uses.textures || uses.shader_tests)
            acquire(top, QN_ACQ_BEGIN);
        if (uses_colour)
            acquire(top, holds_colour ? QN_ACQ_COLOR : QN_ACQ_COLOR_READ);
    }
    if (uses_colour && (place == QN_WHOLE_SHADER || place == QN_EPILOG))
        release(qn_at_end(ir, ir->blocks[ir->block_count - 1]), QN_REL_COLOR);
}

void qn_add_stage_contract(struct qn_ir *ir)
{
    qn_foreach_instr_in(instr, ir)
        note_uses(&ir->uses, instr);

    if (ir->kind == QN_ISA_PROGRAM_FRAGMENT)
        add_fragment_contract(ir);
    else if (ir->kind == QN_ISA_PROGRAM_END_OF_TILE)
        acquire(after_entry(ir), QN_ACQ_EXPORT);
}
