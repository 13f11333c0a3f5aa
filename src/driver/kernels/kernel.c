/* Turns the SPIR-V of kernels and libraries into NIR, with Mesa's translator. */
#include "driver/kernels/kernel.h"

#include "compiler/spirv/nir_spirv.h"
#include "driver/compiler/passes/passes.h"
#include "isa/isa.h"

static bool is_made_of_arguments(const nir_def *value)
{
    if (value->parent_instr->type == nir_instr_type_intrinsic)
        return nir_instr_as_intrinsic(value->parent_instr)->intrinsic ==
               nir_intrinsic_load_push_constant;
    if (value->parent_instr->type != nir_instr_type_alu)
        return value->parent_instr->type == nir_instr_type_load_const;

    const nir_alu_instr *alu = nir_instr_as_alu(value->parent_instr);
    bool is_made = true;
    for (unsigned i = 0; is_made && i < nir_op_infos[alu->op].num_inputs; i++)
        is_made = is_made_of_arguments(alu->src[i].src.ssa);
    return is_made;
}

/* What is read-only stays the same for the whole dispatch: see FIXED_WORD in memory.glsl. */
static bool free_fixed_load(UNUSED nir_builder *b, nir_intrinsic_instr *load, UNUSED void *data)
{
    if (load->intrinsic != nir_intrinsic_load_global ||
        !(nir_intrinsic_access(load) & ACCESS_NON_WRITEABLE))
        return false;
    nir_intrinsic_set_access(
        load, ACCESS_NON_WRITEABLE | ACCESS_CAN_REORDER |
                  (is_made_of_arguments(load->src[0].ssa) ? ACCESS_CAN_SPECULATE : 0));
    return true;
}

/* Leaves only values: no variable that lies outside a function. */
static void lower_variables(nir_shader *nir)
{
    /* The compiler reads push constants as words. */
    const nir_lower_mem_access_bit_sizes_options words = {.callback = qn_fit_access,
                                                          .modes = nir_var_mem_push_const};
    NIR_PASS(_, nir, nir_copy_prop);
    NIR_PASS(_, nir, nir_opt_deref);
    NIR_PASS(_, nir, nir_split_var_copies);
    NIR_PASS(_, nir, nir_lower_var_copies);
    NIR_PASS(_, nir, nir_lower_vars_to_ssa);
    NIR_PASS(_, nir, nir_opt_dce);
    NIR_PASS(_, nir, nir_lower_system_values);
    NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_push_const,
             nir_address_format_32bit_offset);
    NIR_PASS(_, nir, nir_lower_vars_to_explicit_types, nir_var_mem_shared,
             glsl_get_natural_size_align_bytes);
    NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_shared, nir_address_format_32bit_offset);
    NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_global, nir_address_format_64bit_global);
    NIR_PASS(_, nir, nir_lower_mem_access_bit_sizes, &words);
    NIR_PASS(_, nir, nir_shader_intrinsics_pass, free_fixed_load, nir_metadata_all, NULL);
    NIR_PASS(_, nir, nir_opt_dce);
    NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_function_temp, NULL);
}

static nir_shader *translate(const struct qn_own_kernel *kernel)
{
    const struct spirv_to_nir_options options = {
        .environment = NIR_SPIRV_VULKAN,
        .create_library = kernel->is_function,
        .phys_ssbo_addr_format = nir_address_format_64bit_global,
        .push_const_addr_format = nir_address_format_logical,
        .shared_addr_format = nir_address_format_32bit_offset,
    };
    nir_shader *nir = spirv_to_nir(kernel->spirv, kernel->spirv_words, NULL, 0, MESA_SHADER_COMPUTE,
                                   "main", &options, qn_nir_options());
    assert(nir);
    NIR_PASS(_, nir, nir_lower_variable_initializers, nir_var_function_temp);
    NIR_PASS(_, nir, nir_lower_returns);
    NIR_PASS(_, nir, nir_lower_continue_constructs);
    NIR_PASS(_, nir, nir_inline_functions);
    return nir;
}

nir_shader *qn_library_to_nir(const struct qn_own_kernel *function)
{
    nir_shader *library = translate(function);
    lower_variables(library);
    NIR_PASS(_, library, nir_lower_compute_system_values,
             &(nir_lower_compute_system_values_options){0});
    return library;
}

/* glslang adds the parameters' types to a name, after a bracket. */
static const nir_function *find_function(const nir_shader *library, const char *name)
{
    const size_t length = strlen(name);
    nir_foreach_function(function, library) {
        if (strncmp(function->name, name, length) == 0 && function->name[length] == '(')
            return function;
    }
    unreachable("the library has every function that the driver calls");
}

nir_def *qn_call(nir_builder *b, const nir_shader *library, const char *name, unsigned words,
                 nir_def *const *arguments)
{
    const nir_function *function = find_function(library, name);
    nir_variable *result = NULL;
    nir_def *parameters[8];
    unsigned count = 0;

    assert(function->num_params <= ARRAY_SIZE(parameters));
    if (words) {
        result = nir_local_variable_create(b->impl, glsl_uvec_type(words), NULL);
        parameters[count++] = &nir_build_deref_var(b, result)->def;
    }
    while (count < function->num_params)
        parameters[count++] = *arguments++;
    nir_inline_function_impl(b, function->impl, parameters, NULL);
    nir_metadata_preserve(b->impl, nir_metadata_none);
    return result ? nir_load_var(b, result) : NULL;
}

const struct glsl_type *qn_parameter_type(const nir_shader *library, const char *name)
{
    nir_foreach_instr(instr, nir_start_block(find_function(library, name)->impl)) {
        if (instr->type == nir_instr_type_deref &&
            nir_instr_as_deref(instr)->deref_type == nir_deref_type_cast)
            return nir_instr_as_deref(instr)->type;
    }
    unreachable("the function uses its parameter");
}

void qn_resolve_calls(nir_shader *nir)
{
    nir_index_ssa_defs(nir_shader_get_entrypoint(nir));
    NIR_PASS(_, nir, nir_copy_prop);
    NIR_PASS(_, nir, nir_opt_deref);
    NIR_PASS(_, nir, nir_split_var_copies);
    NIR_PASS(_, nir, nir_lower_var_copies);
    NIR_PASS(_, nir, nir_lower_vars_to_ssa);
    NIR_PASS(_, nir, nir_opt_dce);
}

/* What is dead must go, or it would count among the resources to bind. */
void qn_finish_calls(nir_shader *nir)
{
    qn_resolve_calls(nir);
    qn_nir_optimize(nir);
    NIR_PASS(_, nir, nir_opt_idiv_const, 32);
    NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_function_temp, NULL);
    NIR_PASS(_, nir, nir_lower_undef_to_zero);
    qn_nir_sweep(nir);
}

static nir_shader *wrap_function(const struct qn_own_kernel *function)
{
    nir_builder b = nir_builder_init_simple_shader(MESA_SHADER_COMPUTE, qn_nir_options(), NULL);
    nir_shader *library = qn_library_to_nir(function);
    b.shader->info.workgroup_size[0] = QN_SIMD_WIDTH;
    qn_call(&b, library, function->name, 0, NULL);
    qn_finish_calls(b.shader);
    ralloc_free(library);
    return b.shader;
}

nir_shader *qn_kernel_to_nir(const struct qn_own_kernel *kernel)
{
    nir_shader *nir = kernel->is_function ? wrap_function(kernel) : translate(kernel);
    if (!kernel->is_function) {
        nir_remove_non_entrypoints(nir);
        lower_variables(nir);
    }
    nir->info.name = ralloc_strdup(nir, kernel->name);
    nir->info.internal = true;
    nir_shader_gather_info(nir, nir_shader_get_entrypoint(nir));
    return nir;
}
