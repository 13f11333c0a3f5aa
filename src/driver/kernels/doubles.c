/* Replaces operations on doubles.
 *
 * A sum takes some 300 instructions, and a quotient ten times as many. So a shader with many such
 * operations gets one real function for each kind, whose body is that operation alone. Mesa's pass
 * then inlines its code once, there.
 */
#include "driver/kernels/doubles.h"

#include "driver/compiler/passes/passes.h"
#include "driver/kernels/kernel.h"

#include "doubles.spv.h"

/* Up to so many long operations stay inline, where constants can shorten them. */
#define MOST_INLINED 4

static bool is_double(nir_alu_type type, unsigned bit_size)
{
    return nir_alu_type_get_base_type(type) == nir_type_float && bit_size == 64;
}

static bool takes_doubles(const nir_alu_instr *alu)
{
    return is_double(nir_op_infos[alu->op].input_types[0], nir_src_bit_size(alu->src[0].src));
}

static bool gives_doubles(const nir_alu_instr *alu)
{
    return is_double(nir_op_infos[alu->op].output_type, alu->def.bit_size);
}

static bool works_on_doubles(const nir_instr *instr)
{
    if (instr->type == nir_instr_type_alu)
        return takes_doubles(nir_instr_as_alu(instr)) || gives_doubles(nir_instr_as_alu(instr));
    if (instr->type != nir_instr_type_intrinsic)
        return false;

    const nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
    if (intr->intrinsic == nir_intrinsic_vote_feq)
        return nir_src_bit_size(intr->src[0]) == 64;
    return nir_intrinsic_has_reduction_op(intr) &&
           is_double(nir_op_infos[nir_intrinsic_reduction_op(intr)].output_type,
                     intr->def.bit_size);
}

static unsigned count_instructions(nir_shader *nir, bool (*counts)(const nir_instr *))
{
    unsigned count = 0;
    nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
        nir_foreach_instr(instr, block)
            count += counts(instr);
    }
    return count;
}

bool qn_nir_has_doubles(nir_shader *nir)
{
    return count_instructions(nir, works_on_doubles);
}

nir_shader *qn_doubles_library(void)
{
    nir_shader *library = qn_library_to_nir(&(struct qn_own_kernel)QN_FUNCTION(doubles, "main"));
    NIR_PASS(_, library, nir_copy_prop);
    NIR_PASS(_, library, nir_opt_constant_folding);
    NIR_PASS(_, library, nir_opt_dead_cf);
    NIR_PASS(_, library, nir_opt_cse);
    NIR_PASS(_, library, nir_opt_peephole_select, 1, false, false);
    NIR_PASS(_, library, nir_opt_dce);
    return library;
}

/* Rounding this float again, in any way, gives what rounding the double would. */
static nir_def *round_to_odd(nir_builder *b, nir_def *value)
{
    nir_def *nearest = nir_f2f32(b, value), *back = nir_f2f64(b, nearest);
    nir_def *is_larger = nir_flt(b, nir_fabs(b, value), nir_fabs(b, back));
    return nir_ior(b, nir_isub(b, nearest, nir_b2i32(b, is_larger)),
                   nir_b2i32(b, nir_fneu(b, value, back)));
}

/* The library converts only numbers of 32 bits or more. */
static bool widen_conversion(nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
    const nir_op_info *op = &nir_op_infos[alu->op];
    const unsigned bits = MIN2(alu->def.bit_size, nir_src_bit_size(alu->src[0].src));
    if (!op->is_conversion || !works_on_doubles(&alu->instr) || (bits != 8 && bits != 16))
        return false;

    const nir_alu_type narrow =
        nir_alu_type_get_base_type(gives_doubles(alu) ? op->input_types[0] : op->output_type);
    b->cursor = nir_before_instr(&alu->instr);
    b->exact = true;
    nir_def *value = nir_ssa_for_alu_src(b, alu, 0);
    if (takes_doubles(alu) && narrow == nir_type_float) {
        value = nir_build_alu1(b, alu->op, round_to_odd(b, value));
    } else {
        value =
            nir_type_convert(b, value, op->input_types[0], narrow | 32, nir_rounding_mode_undef);
        value = nir_type_convert(b, value, narrow, op->output_type, nir_rounding_mode_undef);
    }
    nir_def_replace(&alu->def, value);
    return true;
}

static bool is_long(const nir_instr *instr)
{
    if (instr->type != nir_instr_type_alu || !works_on_doubles(instr))
        return false;
    const nir_alu_instr *alu = nir_instr_as_alu(instr);
    return alu->def.bit_size != 1 && alu->op != nir_op_fneg && alu->op != nir_op_fabs &&
           alu->op != nir_op_b2f64 && alu->op != nir_op_fsign;
}

static nir_deref_instr *cast_result(nir_builder *b, unsigned bit_size)
{
    return nir_build_deref_cast(b, nir_load_param(b, 0), nir_var_function_temp,
                                glsl_uintN_t_type(bit_size), 0);
}

static nir_function *function_for(nir_shader *nir, const nir_alu_instr *alu)
{
    const unsigned count = nir_op_infos[alu->op].num_inputs,
                   bits = nir_src_bit_size(alu->src[0].src);
    char name[32];
    snprintf(name, sizeof(name), "%s.%u", nir_op_infos[alu->op].name, bits);
    nir_function *function = nir_shader_get_function_for_name(nir, name);
    if (function)
        return function;

    function = nir_function_create(nir, name);
    function->dont_inline = true;
    function->num_params = 1 + count;
    function->params = rzalloc_array(nir, nir_parameter, function->num_params);
    function->params[0] = (nir_parameter){.num_components = 1, .bit_size = 32, .is_return = true};

    nir_builder b = nir_builder_at(nir_before_impl(nir_function_impl_create(function)));
    nir_def *operands[NIR_ALU_MAX_INPUTS];
    for (unsigned i = 0; i < count; i++) {
        function->params[1 + i] =
            (nir_parameter){.num_components = 1, .bit_size = nir_src_bit_size(alu->src[i].src)};
        operands[i] = nir_load_param(&b, 1 + i);
    }
    nir_store_deref(&b, cast_result(&b, alu->def.bit_size),
                    nir_build_alu_src_arr(&b, alu->op, operands), 1);
    return function;
}

static bool make_call(nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
    if (!b->impl->function->is_entrypoint || !is_long(&alu->instr))
        return false;

    nir_function *function = function_for(b->shader, alu);
    nir_variable *result =
        nir_local_variable_create(b->impl, glsl_uintN_t_type(alu->def.bit_size), NULL);
    b->cursor = nir_before_instr(&alu->instr);
    nir_def *arguments[1 + NIR_ALU_MAX_INPUTS] = {&nir_build_deref_var(b, result)->def};
    for (unsigned i = 1; i < function->num_params; i++)
        arguments[i] = nir_ssa_for_alu_src(b, alu, i - 1);
    nir_build_call(b, function, function->num_params, arguments);
    nir_def_replace(&alu->def, nir_load_var(b, result));
    return true;
}

void qn_nir_lower_doubles(nir_shader *nir, const nir_shader *library)
{
    const nir_lower_doubles_options all = nir_lower_fp64_full_software | nir_lower_drcp |
                                          nir_lower_dsqrt | nir_lower_drsq | nir_lower_dceil |
                                          nir_lower_dmod | nir_lower_dsub | nir_lower_ddiv;

    /* These passes make more such operations, of the kinds that the library has. */
    NIR_PASS(_, nir, qn_nir_lower_subgroups);
    NIR_PASS(_, nir, nir_lower_frexp);
    NIR_PASS(_, nir, nir_lower_flrp, 64, false);
    qn_nir_optimize(nir);
    NIR_PASS(_, nir, nir_shader_alu_pass, widen_conversion, nir_metadata_control_flow, NULL);
    NIR_PASS(_, nir, nir_lower_alu_to_scalar, NULL, NULL);

    if (count_instructions(nir, is_long) > MOST_INLINED)
        NIR_PASS(_, nir, nir_shader_alu_pass, make_call, nir_metadata_control_flow, NULL);
    NIR_PASS(_, nir, nir_lower_doubles, library, all);
}
