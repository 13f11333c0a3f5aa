/* Takes apart nests of ifs long before they are deeper than the execution mask can count.
 *
 * Such nests are seldom the author's: an else-if chain is one, and NIR makes more of switches and
 * early returns. Along the deepest path, each arm moves out to an if of its own, and a variable
 * says how far in the lane has come:
 *
 *     if (a) {                        level = 0
 *         A                           if (a) { A } else { level = 1 }
 *     } else {                        if (level == 1) {
 *         B                               B
 *         if (b) { C } else { D }         if (b) { C } else { level = 2 }
 *         E                           }
 *     }                               if (level == 2) { D }
 *                                     if (level >= 1) { E }
 *
 * The lanes that run each piece together are the same as before, so derivatives and subgroup
 * operations do not notice. Shallow shaders are left alone, because a nest lets the SIMD group
 * skip all the rest once its last lane has found its arm.
 */
#include "driver/compiler/backend/passes.h"

#include "nir_builder.h"
#include "nir_control_flow.h"
#include "util/u_dynarray.h"

/* In mask levels: the depth from which a shader is flattened, and the depth that it is brought to.
 * Both leave room to spare, since checking code for hazards takes memory in proportion to its
 * depth.
 */
#define DEEPEST_LEFT_ALONE (QN_MAX_MASK_DEPTH / 2)
#define FLAT_DEPTH 16
/* Loops alone may be deeper than that. A body keeps this many levels for its ifs if the mask has
 * them, and never fewer than the two that a piece takes. */
#define BODY_LEVELS 8
#define PIECE_LEVELS (2 * QN_IF_LEVELS)

/* One if of the path. */
struct link {
    nir_if *branch;
    struct exec_list *deep_arm;
};

/* A register that stands for one phi at each level. A lane leaves the path only once, so the levels
 * can share it, and a long chain needs no more registers than a short one. */
struct slot {
    nir_def *reg;
    const nir_block *merge; /* The last block to have a phi in it. */
};

struct flattener {
    nir_builder b;
    struct hash_table *heights; /* By if or loop: the mask levels that it needs. */
    unsigned next_piece;
    struct util_dynarray path, slots;
    nir_if *root;
    bool progress;
};

/* Measuring ----------------------------------------------------------------------------------- */

static unsigned measure(struct flattener *f, struct exec_list *list)
{
    unsigned tallest = 0;

    foreach_list_typed(nir_cf_node, node, node, list) {
        unsigned height;

        if (node->type == nir_cf_node_block)
            continue;
        if (node->type == nir_cf_node_loop) {
            height = QN_LOOP_LEVELS + measure(f, &nir_cf_node_as_loop(node)->body);
        } else {
            unsigned then_height = measure(f, &nir_cf_node_as_if(node)->then_list);
            unsigned else_height = measure(f, &nir_cf_node_as_if(node)->else_list);

            height = QN_IF_LEVELS + MAX2(then_height, else_height);
        }
        /* The key holds a number, not an address. */
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        _mesa_hash_table_insert(f->heights, node, (void *)(uintptr_t)height);
        tallest = MAX2(tallest, height);
    }
    return tallest;
}

/* Blocks, and what this round has made, have none. */
static unsigned height_of(const struct flattener *f, const nir_cf_node *node)
{
    const struct hash_entry *entry = _mesa_hash_table_search(f->heights, node);

    return entry ? (unsigned)(uintptr_t)entry->data : 0;
}

static nir_cf_node *tallest_in(const struct flattener *f, struct exec_list *list)
{
    nir_cf_node *tallest = exec_node_data(nir_cf_node, exec_list_get_head(list), node);

    foreach_list_typed(nir_cf_node, node, node, list) {
        if (height_of(f, node) > height_of(f, tallest))
            tallest = node;
    }
    return tallest;
}

/* Follows the deepest arms from `root` down to a loop, or to what fits inside one more if. */
static unsigned find_path(struct flattener *f, nir_if *root, int room)
{
    nir_cf_node *node = &root->cf_node;

    util_dynarray_clear(&f->path);
    while (node->type == nir_cf_node_if && QN_IF_LEVELS + (int)height_of(f, node) > room) {
        nir_if *branch = nir_cf_node_as_if(node);
        nir_cf_node *in_then = tallest_in(f, &branch->then_list);
        nir_cf_node *in_else = tallest_in(f, &branch->else_list);

        node = height_of(f, in_then) > height_of(f, in_else) ? in_then : in_else;

        struct link link = {branch, node == in_then ? &branch->then_list : &branch->else_list};

        util_dynarray_append(&f->path, struct link, link);
    }
    return util_dynarray_num_elements(&f->path, struct link);
}

/* Values that pass between pieces ------------------------------------------------------------- */

/* It is undefined before the path, or a loop round the path would keep it live throughout. */
static nir_def *new_register(struct flattener *f, const nir_def *like)
{
    nir_def *reg = nir_decl_reg(&f->b, like->num_components, like->bit_size, 0);

    f->b.cursor = nir_before_cf_node(&f->root->cf_node);
    nir_store_reg(&f->b, nir_undef(&f->b, like->num_components, like->bit_size), reg);
    return reg;
}

static void lower_phi(struct flattener *f, nir_phi_instr *phi, struct slot *slot)
{
    slot->merge = phi->instr.block;
    nir_foreach_phi_src(src, phi) {
        f->b.cursor = nir_after_block_before_jump(src->pred);
        nir_store_reg(&f->b, src->src.ssa, slot->reg);
    }
    f->b.cursor = nir_after_phis(phi->instr.block);
    nir_def_replace(&phi->def, nir_load_reg(&f->b, slot->reg));
}

static bool slot_suits(const struct slot *slot, const nir_phi_instr *phi)
{
    nir_intrinsic_instr *declaration = nir_reg_get_decl(slot->reg);

    return slot->merge != phi->instr.block &&
           nir_intrinsic_bit_size(declaration) == phi->def.bit_size &&
           nir_intrinsic_num_components(declaration) == phi->def.num_components;
}

static bool is_stored_to(nir_def *value, const nir_def *reg)
{
    nir_foreach_use(use, value)
    {
        nir_instr *user = nir_src_parent_instr(use);

        if (user->type == nir_instr_type_intrinsic &&
            nir_is_store_reg(nir_instr_as_intrinsic(user)) &&
            nir_instr_as_intrinsic(user)->src[1].ssa == reg)
            return true;
    }
    return false;
}

static struct slot *find_slot(struct flattener *f, nir_phi_instr *phi, bool must_be_its_target)
{
    util_dynarray_foreach(&f->slots, struct slot, slot)
    {
        if (slot_suits(slot, phi) && (!must_be_its_target || is_stored_to(&phi->def, slot->reg)))
            return slot;
    }
    return NULL;
}

/* A phi that only feeds one of the level above takes that one's slot, and so costs no code. */
static void lower_merge(struct flattener *f, nir_block *merge)
{
    nir_foreach_phi_safe(phi, merge)
    {
        struct slot *slot = find_slot(f, phi, true);

        if (slot)
            lower_phi(f, phi, slot);
    }
    nir_foreach_phi_safe(phi, merge)
    {
        if (!find_slot(f, phi, false))
            util_dynarray_append(&f->slots, struct slot,
                                 (struct slot){.reg = new_register(f, &phi->def)});
        lower_phi(f, phi, find_slot(f, phi, false));
    }
}

/* Jumps are about to move, so the blocks that they lead to must have no phis. */
static void lower_jump_targets(nir_if *root)
{
    nir_cf_node *node = &root->cf_node;

    while (node && node->type != nir_cf_node_loop)
        node = node->parent;
    if (node) {
        nir_lower_phis_to_regs_block(nir_loop_first_block(nir_cf_node_as_loop(node)));
        nir_lower_phis_to_regs_block(nir_cf_node_cf_tree_next(node));
    }
}

static bool is_free_to_repeat(const nir_instr *instr)
{
    return instr->type == nir_instr_type_load_const || instr->type == nir_instr_type_undef ||
           (instr->type == nir_instr_type_intrinsic &&
            nir_instr_as_intrinsic(instr)->intrinsic == nir_intrinsic_load_preamble);
}

/* The index of each block is the number of its piece. */
static bool carry_between_pieces(nir_def *def, void *data)
{
    struct flattener *f = data;
    nir_instr *instr = def->parent_instr;
    nir_def *reg = NULL;

    nir_foreach_use_including_if_safe(use, def)
    {
        nir_cursor before_use = nir_before_src(use);

        if (nir_cursor_current_block(before_use)->index == instr->block->index)
            continue;
        if (is_free_to_repeat(instr)) {
            nir_instr *copy = nir_instr_clone(f->b.shader, instr);

            nir_instr_insert(before_use, copy);
            nir_src_rewrite(use, nir_instr_def(copy));
            continue;
        }
        if (!reg)
            reg = new_register(f, def);
        f->b.cursor = before_use;
        nir_src_rewrite(use, nir_load_reg(&f->b, reg));
    }
    if (reg) {
        f->b.cursor = nir_after_instr_and_phis(instr);
        nir_store_reg(&f->b, def, reg);
    }
    return true;
}

/* Moving the arms ----------------------------------------------------------------------------- */

/* Puts `code` in a new if after `previous`. */
static nir_if *add_piece(struct flattener *f, nir_if *previous, nir_def *level, nir_op comparison,
                         unsigned number, nir_cf_list *code)
{
    nir_builder *b = &f->b;

    b->cursor = nir_after_cf_node(&previous->cf_node);

    nir_def *reached = nir_load_reg(b, level);
    nir_if *piece =
        nir_push_if(b, nir_build_alu2(b, comparison, reached, nir_imm_int(b, (int)number)));

    nir_cf_reinsert(code, nir_before_cf_list(&piece->then_list));
    return piece;
}

static void move_arms(struct flattener *f, const struct link *path, unsigned length)
{
    nir_builder *b = &f->b;
    nir_def *level = nir_decl_reg(b, 1, 32, 0);
    nir_if *last = f->root;
    nir_cf_list code;

    b->cursor = nir_before_cf_node(&f->root->cf_node);
    nir_store_reg(b, nir_imm_int(b, 0), level);
    for (unsigned n = 1; n <= length; n++) {
        struct exec_list *arm = path[n - 1].deep_arm;

        nir_cf_list_extract(&code, arm);
        b->cursor = nir_before_cf_list(arm);
        nir_store_reg(b, nir_imm_int(b, (int)n), level);
        last = add_piece(f, last, level, nir_op_ieq, n, &code);
        if (n < length) {
            nir_cf_extract(&code, nir_after_cf_node(&path[n].branch->cf_node),
                           nir_after_cf_list(&last->then_list));
            add_piece(f, last, level, nir_op_uge, n, &code);
        }
    }
}

static void flatten_path(struct flattener *f, unsigned length)
{
    const struct link *path = f->path.data;

    f->root = path[0].branch;
    util_dynarray_clear(&f->slots);
    lower_jump_targets(f->root);
    for (unsigned n = 0; n < length; n++)
        lower_merge(f, nir_cf_node_cf_tree_next(&path[n].branch->cf_node));

    /* An empty if marks the end, since the block after the root is split by each new piece. */
    f->b.cursor = nir_after_cf_node(&f->root->cf_node);

    nir_if *end = nir_push_if(&f->b, nir_imm_false(&f->b));

    move_arms(f, path, length);
    for (nir_cf_node *node = &f->root->cf_node; node != &end->cf_node;
         node = nir_cf_node_next(node)) {
        nir_foreach_block_in_cf_node(block, node) block->index = f->next_piece;
        f->next_piece++;
    }
    for (nir_block *block = nir_if_first_then_block(f->root); block != nir_if_first_then_block(end);
         block = nir_block_cf_tree_next(block)) {
        nir_foreach_instr_safe(instr, block) nir_foreach_def(instr, carry_between_pieces, f);
    }
    f->progress = true;
}

static int goal_in_loop(int depth)
{
    const int left = QN_MAX_MASK_DEPTH - QN_CALL_LEVELS - depth;

    return MAX2(FLAT_DEPTH, depth + CLAMP(left, PIECE_LEVELS, BODY_LEVELS));
}

static void flatten_list(struct flattener *f, struct exec_list *list, int depth, int goal)
{
    foreach_list_typed(nir_cf_node, node, node, list) {
        if (!height_of(f, node) || depth + (int)height_of(f, node) <= goal)
            continue;
        if (node->type == nir_cf_node_loop) {
            flatten_list(f, &nir_cf_node_as_loop(node)->body, depth + QN_LOOP_LEVELS,
                         goal_in_loop(depth + QN_LOOP_LEVELS));
            continue;
        }

        nir_if *branch = nir_cf_node_as_if(node);
        unsigned length = find_path(f, branch, goal - depth);

        /* One arm moved to an if of its own is as deep as it was. */
        if (length > 1) {
            flatten_path(f, length);
        } else {
            flatten_list(f, &branch->then_list, depth + QN_IF_LEVELS, goal);
            flatten_list(f, &branch->else_list, depth + QN_IF_LEVELS, goal);
        }
    }
}

static bool flatten_once(nir_function_impl *impl)
{
    struct flattener f = {
        .b = nir_builder_create(impl),
        .heights = _mesa_pointer_hash_table_create(NULL),
    };

    util_dynarray_init(&f.path, f.heights);
    util_dynarray_init(&f.slots, f.heights);
    if (measure(&f, &impl->body) + (impl->function->dont_inline ? QN_CALL_LEVELS : 0) >
        DEEPEST_LEFT_ALONE) {
        nir_index_blocks(impl);
        f.next_piece = impl->num_blocks + 1;
        flatten_list(&f, &impl->body, 0, FLAT_DEPTH);
        nir_metadata_preserve(impl, nir_metadata_none);
    }
    ralloc_free(f.heights);
    return f.progress;
}

/* A round leaves what branches off the paths, and what lies in their loops, to the next. Loops that
 * are too deep by themselves stay so, and instruction selection refuses them. */
void qn_flatten_ifs(nir_function *function)
{
    nir_shader *nir = function->shader;

    for (unsigned round = 0;
         round < QN_MAX_MASK_DEPTH / QN_LOOP_LEVELS && flatten_once(function->impl); round++) {
        nir_lower_reg_intrinsics_to_ssa_impl(function->impl);
        nir_repair_ssa_impl(function->impl);
        NIR_PASS(_, nir, nir_copy_prop);
        NIR_PASS(_, nir, nir_opt_remove_phis);
        NIR_PASS(_, nir, nir_opt_dce);
    }
}
