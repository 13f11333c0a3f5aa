/* Moves what is the same in every invocation to the preamble, which leaves it in uniform words.
 *
 * The preamble has no branches, and runs even if no invocation does. So a load moves only if it
 * says that it may be speculated, and one through an application's pointer never does. Unlike
 * nir_opt_preamble, this keeps only the components in use, and moves no texture instruction.
 */
#include "driver/compiler/passes/passes.h"
#include "isa/isa.h"

/* Kept for addresses: once they are in uniforms, a value that did not fit costs a single load. */
#define ADDRESS_WORDS 32

enum {
    IS_UNIFORM = 1 << 0,
    IN_BODY = 1 << 1,
    IN_PREAMBLE = 1 << 2,
};

struct value {
    nir_def *clone;
    nir_component_mask_t stored; /* The components that get uniform words. */
    uint8_t first_word;
};

struct preamble {
    struct value *values; /* By the index of the definition in the body. */
    unsigned next_word;
};

static bool source_is_uniform(nir_src *source, UNUSED void *data)
{
    return source->ssa->parent_instr->pass_flags & IS_UNIFORM;
}

static bool is_intrinsic(const nir_instr *instr, nir_intrinsic_op op)
{
    return instr->type == nir_instr_type_intrinsic &&
           nir_instr_as_intrinsic(instr)->intrinsic == op;
}

static bool is_uniform(nir_instr *instr)
{
    bool is_pure = instr->type == nir_instr_type_alu || instr->type == nir_instr_type_load_const ||
                   is_intrinsic(instr, nir_intrinsic_load_preamble) ||
                   (is_intrinsic(instr, nir_intrinsic_load_constant_quince) &&
                    (nir_intrinsic_access(nir_instr_as_intrinsic(instr)) & ACCESS_CAN_SPECULATE));

    return is_pure && nir_foreach_src(instr, source_is_uniform, NULL);
}

/* Whether the back end folds the instruction into its users, so that moving it saves nothing. */
static bool is_free(nir_instr *instr)
{
    if (instr->type != nir_instr_type_alu)
        return !is_intrinsic(instr, nir_intrinsic_load_constant_quince);

    nir_alu_instr *alu = nir_instr_as_alu(instr);

    return alu->def.bit_size < 32 || nir_op_is_vec_or_mov(alu->op) || alu->op == nir_op_fneg ||
           alu->op == nir_op_fabs;
}

static nir_component_mask_t components_read_in_body(nir_def *def)
{
    nir_component_mask_t mask = 0;

    nir_foreach_use_including_if(use, def) {
        if (nir_src_is_if(use))
            mask |= 1;
        else if (nir_src_parent_instr(use)->pass_flags & IN_BODY)
            mask |= nir_src_components_read(use);
    }
    return mask;
}

static bool reserve_words(struct preamble *preamble, nir_def *def, nir_component_mask_t mask)
{
    unsigned width = def->bit_size / 32;
    unsigned first = ALIGN_POT(preamble->next_word, width);
    unsigned end = first + width * util_bitcount(mask);

    if (end > QN_NUM_UNIFORMS - (width == 1 ? ADDRESS_WORDS : 0))
        return false;
    preamble->values[def->index] = (struct value){.stored = mask, .first_word = first};
    preamble->next_word = end;
    return true;
}

static bool mark_in_preamble(nir_src *source, UNUSED void *data)
{
    source->ssa->parent_instr->pass_flags |= IN_PREAMBLE;
    return true;
}

/* Decides where a uniform instruction is needed, after the same for all its users. */
static void place(struct preamble *preamble, nir_instr *instr)
{
    nir_def *def = nir_instr_def(instr);
    nir_component_mask_t mask = components_read_in_body(def);

    if (mask)
        instr->pass_flags |=
            !is_free(instr) && reserve_words(preamble, def, mask) ? IN_PREAMBLE : IN_BODY;
    if (instr->pass_flags & IN_PREAMBLE)
        nir_foreach_src(instr, mark_in_preamble, NULL);
}

static void store_value(nir_builder *b, const struct value *value)
{
    unsigned word = value->first_word;

    u_foreach_bit(i, value->stored) {
        nir_def *component = nir_channel(b, value->clone, i);

        if (component->bit_size == 64) {
            nir_store_preamble(b, nir_unpack_64_2x32_split_x(b, component), .base = word++);
            component = nir_unpack_64_2x32_split_y(b, component);
        }
        nir_store_preamble(b, component, .base = word++);
    }
}

static bool use_clone(nir_src *source, void *values)
{
    source->ssa = ((struct value *)values)[source->ssa->index].clone;
    return true;
}

static void clone_to_preamble(nir_builder *b, struct preamble *preamble, nir_instr *instr)
{
    struct value *value = &preamble->values[nir_instr_def(instr)->index];
    nir_instr *clone = nir_instr_clone(b->shader, instr);

    nir_foreach_src(clone, use_clone, preamble->values);
    nir_builder_instr_insert(b, clone);
    value->clone = nir_instr_def(clone);
    store_value(b, value);
}

static void read_from_uniforms(nir_builder *b, nir_def *def, const struct value *value)
{
    nir_def *components[NIR_MAX_VEC_COMPONENTS];
    unsigned word = value->first_word;

    b->cursor = nir_before_instr(def->parent_instr);
    for (unsigned i = 0; i < def->num_components; i++) {
        if (value->stored & BITFIELD_BIT(i)) {
            components[i] = nir_load_preamble(b, 1, def->bit_size, .base = word);
            word += def->bit_size / 32;
        } else {
            components[i] = nir_imm_zero(b, 1, def->bit_size);
        }
    }
    nir_def_replace(def, nir_vec(b, components, def->num_components));
}

static void move_values(struct preamble *preamble, nir_function_impl *body)
{
    nir_function_impl *impl = nir_shader_get_preamble(body->function->shader);
    nir_builder b = nir_builder_at(nir_after_impl(impl));

    nir_foreach_block(block, body) {
        nir_foreach_instr(instr, block) {
            if (instr->pass_flags & IN_PREAMBLE)
                clone_to_preamble(&b, preamble, instr);
        }
    }
    b = nir_builder_create(body);
    nir_foreach_block(block, body) {
        nir_foreach_instr_safe(instr, block) {
            nir_def *def = instr->pass_flags & IN_PREAMBLE ? nir_instr_def(instr) : NULL;

            if (def && preamble->values[def->index].stored)
                read_from_uniforms(&b, def, &preamble->values[def->index]);
        }
    }
    nir_metadata_preserve(impl, nir_metadata_none);
    nir_metadata_preserve(body, nir_metadata_control_flow);
}

bool qn_nir_build_preamble(nir_shader *nir, struct qn_lowering *state)
{
    nir_function_impl *body = nir_shader_get_entrypoint(nir);
    struct preamble preamble = {
        .values = rzalloc_array(nir, struct value, body->ssa_alloc),
        .next_word = state->first_uniform_word,
    };

    nir_foreach_block(block, body) {
        nir_foreach_instr(instr, block)
            instr->pass_flags = is_uniform(instr) ? IS_UNIFORM : IN_BODY;
    }
    nir_foreach_block_reverse(block, body) {
        nir_foreach_instr_reverse(instr, block) {
            if (instr->pass_flags & IS_UNIFORM)
                place(&preamble, instr);
        }
    }
    state->info.statistics.uniform_registers = preamble.next_word;
    if (preamble.next_word == state->first_uniform_word)
        return false;
    nir_shader_preserve_all_metadata(nir);
    move_values(&preamble, body);
    return true;
}
