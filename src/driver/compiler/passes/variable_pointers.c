/* Two steps towards making a compute shader of a stage that the hardware lacks. */
#include "driver/compiler/bindings.h"

struct placing {
    nir_variable_mode modes;
    qn_variable_locator *locate;
    void *data;
};

static bool point_at_memory(nir_builder *b, nir_instr *instr, void *data)
{
    const struct placing *placing = data;
    nir_deref_instr *deref = instr->type == nir_instr_type_deref ? nir_instr_as_deref(instr) : NULL;
    if (!deref || !nir_deref_mode_is_in_set(deref, placing->modes))
        return false;

    b->cursor = nir_before_instr(instr);
    deref->modes = nir_var_mem_global;
    deref->def.bit_size = 64;
    if (deref->deref_type == nir_deref_type_array) {
        nir_src_rewrite(&deref->arr.index, nir_u2u64(b, deref->arr.index.ssa));
    } else if (deref->deref_type == nir_deref_type_var) {
        unsigned size_B, align_B;
        glsl_get_natural_size_align_bytes(deref->type, &size_B, &align_B);

        nir_def *address = placing->locate(b, deref->var, placing->data);
        nir_deref_instr *cast = nir_build_deref_cast_with_alignment(
            b, address, nir_var_mem_global, deref->type, 0, MAX2(align_B, 1), 0);
        nir_def_replace(&deref->def, &cast->def);
    }
    return true;
}

void qn_nir_move_variables_to_memory(nir_shader *nir, nir_variable_mode modes,
                                     qn_variable_locator *locate, void *data)
{
    NIR_PASS(_, nir, nir_lower_vars_to_explicit_types, modes, glsl_get_natural_size_align_bytes);
    NIR_PASS(_, nir, nir_shader_instructions_pass, point_at_memory, nir_metadata_control_flow,
             &(struct placing){modes, locate, data});
    NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_global, nir_address_format_64bit_global);
    NIR_PASS(_, nir, nir_remove_dead_variables, modes, NULL);
}

/* Both lead to the function's last block. */
void qn_nir_return_for_halt(nir_shader *nir)
{
    nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
        if (nir_block_ends_in_jump(block)) {
            nir_jump_instr *jump = nir_instr_as_jump(nir_block_last_instr(block));
            jump->type = jump->type == nir_jump_halt ? nir_jump_return : jump->type;
        }
    }
}
