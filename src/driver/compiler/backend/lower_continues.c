/* Removes `continue`, for which the hardware has no instruction.
 *
 * The loop becomes one that runs once, so that a continue is a break from it, inside a new loop
 * that repeats until a flag says that the break was a real one.
 */
#include "driver/compiler/backend/passes.h"

#include "nir_builder.h"
#include "nir_control_flow.h"

static bool ends_in(nir_block *block, nir_jump_type type)
{
    return nir_block_ends_in_jump(block) &&
           nir_instr_as_jump(nir_block_last_instr(block))->type == type;
}

static bool continues_early(nir_loop *loop)
{
    set_foreach(nir_loop_first_block(loop)->predecessors, entry) {
        nir_block *block = (nir_block *)entry->key;

        if (block != nir_loop_last_block(loop) && ends_in(block, nir_jump_continue))
            return true;
    }
    return false;
}

/* Makes each way out of one pass through the loop a break that says whether it is the last. */
static void redirect_jumps(nir_builder *b, struct exec_list *list, nir_def *done)
{
    foreach_list_typed(nir_cf_node, node, node, list) {
        if (node->type == nir_cf_node_if) {
            redirect_jumps(b, &nir_cf_node_as_if(node)->then_list, done);
            redirect_jumps(b, &nir_cf_node_as_if(node)->else_list, done);
        } else if (node->type == nir_cf_node_block) {
            nir_block *block = nir_cf_node_as_block(node);
            bool breaks = ends_in(block, nir_jump_break);

            if (!nir_block_ends_in_jump(block))
                continue;
            b->cursor = nir_instr_remove(nir_block_last_instr(block));
            nir_store_reg(b, nir_imm_bool(b, breaks), done);
            nir_jump(b, nir_jump_break);
        }
    }
}

static void wrap_loop(nir_builder *b, nir_loop *loop)
{
    nir_def *done = nir_decl_reg(b, 1, 1, 0);
    nir_cf_list extracted;

    nir_convert_loop_to_lcssa(loop);
    nir_lower_phis_to_regs_block(nir_loop_first_block(loop));
    nir_lower_phis_to_regs_block(nir_cf_node_cf_tree_next(&loop->cf_node));

    if (!nir_block_ends_in_jump(nir_loop_last_block(loop))) {
        b->cursor = nir_after_cf_list(&loop->body);
        nir_jump(b, nir_jump_continue);
    }
    redirect_jumps(b, &loop->body, done);

    b->cursor = nir_after_cf_node(&loop->cf_node);
    nir_loop *outer = nir_push_loop(b);
    nir_break_if(b, nir_load_reg(b, done));
    nir_pop_loop(b, outer);

    nir_cf_extract(&extracted, nir_before_cf_node(&loop->cf_node),
                   nir_after_cf_node(&loop->cf_node));
    nir_cf_reinsert(&extracted, nir_before_cf_list(&outer->body));
}

static nir_loop *find_continuing_loop(nir_function_impl *impl)
{
    nir_foreach_block(block, impl) {
        nir_loop *loop = nir_block_get_following_loop(block);

        if (loop && continues_early(loop))
            return loop;
    }
    return NULL;
}

void qn_lower_continues(nir_function *function)
{
    nir_function_impl *impl = function->impl;
    nir_builder b = nir_builder_create(impl);
    bool changed = false;

    for (nir_loop *loop; (loop = find_continuing_loop(impl)); changed = true) {
        wrap_loop(&b, loop);
        nir_metadata_preserve(impl, nir_metadata_none);
        nir_lower_reg_intrinsics_to_ssa_impl(impl);
    }
    if (changed) {
        nir_copy_prop_impl(impl);
        nir_opt_remove_phis(b.shader);
        nir_validate_shader(b.shader, "after lowering continues");
    }
}
