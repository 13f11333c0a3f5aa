/* Instruction selection: walks NIR's control flow, and builds the blocks and their phis. */
#include "driver/compiler/backend/select.h"

#include "driver/compiler/backend/passes.h"

static unsigned component_words(const nir_def *def)
{
    return def->bit_size == 64 ? 2 : 1;
}

unsigned qn_word_count(const nir_def *def)
{
    return def->num_components * component_words(def);
}

struct qn_ref *qn_words(struct qn_selector *s, const nir_def *def)
{
    struct qn_ref **words = &s->words[def->index];

    /* What nothing defines, an undef or a component that is not fetched, reads as 0. */
    if (!*words) {
        *words = QN_IR_ARRAY(s->ir, struct qn_ref, qn_word_count(def));
        for (unsigned i = 0; i < qn_word_count(def); i++)
            (*words)[i] = qn_const(0);
    }
    return *words;
}

struct qn_ref qn_scalar_word(struct qn_selector *s, nir_scalar scalar, unsigned word)
{
    return qn_words(s, scalar.def)[scalar.comp * component_words(scalar.def) + word];
}

void qn_bind_results(struct qn_selector *s, const nir_def *def, unsigned first,
                     const struct qn_ir_instr *instr)
{
    for (unsigned i = 0; i < instr->dest_count && first + i < qn_word_count(def); i++)
        qn_words(s, def)[first + i] = qn_part_of(instr->dest[i], QN_WHOLE);
}

static void select_constant(struct qn_selector *s, nir_load_const_instr *load)
{
    struct qn_ref *words = qn_words(s, &load->def);

    for (unsigned c = 0; c < load->def.num_components; c++) {
        uint64_t bits = nir_const_value_as_uint(load->value[c], load->def.bit_size);

        for (unsigned w = 0; w < component_words(&load->def); w++)
            *words++ = qn_const((uint32_t)(bits >> (32 * w)));
    }
}

/* The sources are filled in when all of them exist. */
static void select_phi(struct qn_selector *s, nir_phi_instr *phi)
{
    unsigned most_sources = exec_list_length(&phi->srcs);

    for (unsigned w = 0; w < qn_word_count(&phi->def); w++)
        qn_bind_results(s, &phi->def, w, qn_build(s->at, QN_IR_PHI, 1, most_sources, NULL));
}

static void select_instr(struct qn_selector *s, nir_instr *instr)
{
    switch (instr->type) {
    case nir_instr_type_alu:
        qn_select_alu(s, nir_instr_as_alu(instr));
        break;
    case nir_instr_type_intrinsic:
        qn_select_intrinsic(s, nir_instr_as_intrinsic(instr));
        break;
    case nir_instr_type_tex:
        qn_select_texture(s, nir_instr_as_tex(instr));
        break;
    case nir_instr_type_load_const:
        select_constant(s, nir_instr_as_load_const(instr));
        break;
    case nir_instr_type_phi:
        select_phi(s, nir_instr_as_phi(instr));
        break;
    case nir_instr_type_call:
        qn_select_call(s, nir_instr_as_call(instr));
        break;
    case nir_instr_type_undef:
        break;
    case nir_instr_type_jump:
        if (nir_instr_as_jump(instr)->type == nir_jump_break)
            s->at.block->exit = QN_EXIT_BREAK;
        else if (nir_instr_as_jump(instr)->type != nir_jump_continue)
            qn_ir_fail(s->ir, "the only jumps supported are break and continue");
        break;
    default:
        qn_ir_fail(s->ir, "variables must be lowered");
    }
}

static bool is_reachable(const struct qn_block *block)
{
    return block->index == 0 || block->predecessor_count > 0;
}

static void select_block(struct qn_selector *s, nir_block *source)
{
    struct qn_block *block = s->blocks[source->index];

    block->mask_depth = s->mask_depth;
    block->loop_depth = s->loop_depth;
    s->at = qn_at_end(s->ir, block);
    if (!is_reachable(block))
        return;
    nir_foreach_instr(instr, source)
        select_instr(s, instr);
    for (unsigned i = 0; i < 2; i++) {
        if (source->successors[i] && source->successors[i]->index < s->ir->block_count)
            qn_add_edge(s->ir, block, s->blocks[source->successors[i]->index]);
    }
}

static void select_list(struct qn_selector *s, struct exec_list *list, unsigned levels);

static void select_if(struct qn_selector *s, nir_if *branch)
{
    struct qn_block *header = s->at.block;
    struct qn_ir_instr *test =
        QN_BUILD(s->at, QN_OP_PCMP, 0, qn_words(s, branch->condition.ssa)[0], qn_const(1));

    test->hw.cc = QN_CC_ULT;
    test->hw.invert = true;
    header->exit = QN_EXIT_IF;
    header->else_index = nir_if_first_else_block(branch)->index;
    header->merge_index = nir_if_last_else_block(branch)->index + 1;
    select_list(s, &branch->then_list, QN_IF_LEVELS);
    select_list(s, &branch->else_list, QN_IF_LEVELS);
}

static void select_loop(struct qn_selector *s, nir_loop *loop)
{
    if (nir_loop_has_continue_construct(loop)) {
        qn_ir_fail(s->ir, "continue constructs must be lowered");
        return;
    }
    s->at.block->exit = QN_EXIT_LOOP;
    s->at.block->merge_index = nir_loop_last_block(loop)->index + 1;
    s->loop_depth++;
    select_list(s, &loop->body, QN_LOOP_LEVELS);
    s->loop_depth--;
}

/* Blocks that no lane reaches stay empty and have no edges. */
static void select_list(struct qn_selector *s, struct exec_list *list, unsigned levels)
{
    s->mask_depth += levels;
    s->ir->mask_depth = MAX2(s->ir->mask_depth, s->mask_depth);
    if (s->mask_depth > QN_MAX_MASK_DEPTH) {
        qn_ir_fail(s->ir,
                   "loops are nested too deeply: the limit is %u, or fewer if they use continue or "
                   "lie in if and switch statements",
                   (QN_MAX_MASK_DEPTH - QN_IF_LEVELS) / QN_LOOP_LEVELS); /* The last must end. */
    }
    foreach_list_typed(nir_cf_node, node, node, list) {
        if (s->ir->error)
            break;
        if (node->type == nir_cf_node_block)
            select_block(s, nir_cf_node_as_block(node));
        else if (!is_reachable(s->at.block))
            continue;
        else if (node->type == nir_cf_node_if)
            select_if(s, nir_cf_node_as_if(node));
        else
            select_loop(s, nir_cf_node_as_loop(node));
    }
    s->mask_depth -= levels;
}

static void fill_phis(struct qn_selector *s, nir_block *source)
{
    struct qn_block *block = s->blocks[source->index];
    struct list_head *link = block->instrs.next;

    if (!is_reachable(block))
        return;
    nir_foreach_phi(phi, source) {
        for (unsigned w = 0; w < qn_word_count(&phi->def); w++, link = link->next) {
            struct qn_ir_instr *instr = list_entry(link, struct qn_ir_instr, link);

            instr->src_count = block->predecessor_count;
            nir_foreach_phi_src(src, phi) {
                unsigned i = qn_predecessor_index(block, s->blocks[src->pred->index]);

                if (i < block->predecessor_count)
                    qn_set_src(&instr->src[i], qn_words(s, src->src.ssa)[w]);
            }
        }
    }
}

static enum qn_isa_program_kind program_kind(const nir_function *function)
{
    if (function->is_preamble)
        return QN_ISA_PROGRAM_LAUNCH;
    switch (function->shader->info.stage) {
    case MESA_SHADER_VERTEX:
        return QN_ISA_PROGRAM_VERTEX;
    case MESA_SHADER_FRAGMENT:
        return QN_ISA_PROGRAM_FRAGMENT;
    default:
        return QN_ISA_PROGRAM_COMPUTE;
    }
}

struct qn_ir *qn_select(void *mem_ctx, nir_function *function,
                        const struct qn_backend_options *options, const struct qn_calls *calls)
{
    nir_function_impl *impl = function->impl;

    nir_metadata_require(impl, nir_metadata_block_index);
    nir_index_ssa_defs(impl);

    struct qn_ir *ir = qn_ir_create(mem_ctx, program_kind(function), impl->num_blocks);
    struct qn_selector s = {
        .ir = ir,
        .options = options,
        .nir = function->shader,
        .words = QN_IR_ARRAY(ir, struct qn_ref *, impl->ssa_alloc),
        .blocks = ir->blocks,
    };

    ir->options = *options;
    ir->calls = *calls;
    nir_foreach_block(block, impl)
        qn_add_block(ir);
    select_list(&s, &impl->body, calls->is_callee ? QN_CALL_LEVELS : 0);
    qn_send_passed_words(&s);
    if (!ir->error) {
        nir_foreach_block(block, impl)
            fill_phis(&s, block);
    }
    return ir;
}
