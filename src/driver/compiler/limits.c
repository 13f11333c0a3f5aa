/* Tells, without compiling a shader, that it is far from every limit of the hardware.
 *
 * OpenGL must refuse a shader when it is linked, but compiling on another thread gives the answer
 * too late. So each bound here is a part of the real limit, with room for all that the passes add.
 */
#include "driver/compiler/compiler.h"
#include "nir.h"

#define SAFE_DEPTH 24
#define SAFE_ARRAYS_B 8192
#define SAFE_VALUE_WORDS 4096
#define SAFE_VARYING_SLOTS (QN_MAX_VARYING_WORDS / 4 / 2) /* Each may be passed in two ways. */

/* Stops counting past the bound, so that it cannot run out of stack. */
static bool nests_deeply(const struct exec_list *list, unsigned depth)
{
    foreach_list_typed(nir_cf_node, node, node, list)
    {
        if (node->type == nir_cf_node_block)
            continue;
        if (depth == SAFE_DEPTH)
            return true;
        if (node->type == nir_cf_node_loop
                ? nests_deeply(&nir_cf_node_as_loop(node)->body, depth + 1)
                : nests_deeply(&nir_cf_node_as_if(node)->then_list, depth + 1) ||
                      nests_deeply(&nir_cf_node_as_if(node)->else_list, depth + 1))
            return true;
    }
    return false;
}

static uint64_t variable_size_B(const nir_variable *variable)
{
    unsigned size_B, alignment_B;

    glsl_get_natural_size_align_bytes(variable->type, &size_B, &alignment_B);
    return size_B;
}

static uint64_t value_words(nir_function_impl *impl)
{
    uint64_t words = 0;

    nir_foreach_block(block, impl) {
        nir_foreach_instr(instr, block) {
            const nir_def *def = nir_instr_def(instr);

            if (def && instr->type != nir_instr_type_load_const)
                words += (uint64_t)def->num_components * DIV_ROUND_UP(def->bit_size, 32);
        }
    }
    return words;
}

bool qn_shader_may_exceed_limits(const nir_shader *nir)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    uint64_t arrays_B = nir->scratch_size;

    nir_foreach_variable_with_modes(variable, nir, nir_var_shader_temp)
        arrays_B += variable_size_B(variable);
    nir_foreach_function_temp_variable(variable, impl) arrays_B += variable_size_B(variable);
    return arrays_B > SAFE_ARRAYS_B || value_words(impl) > SAFE_VALUE_WORDS ||
           nests_deeply(&impl->body, 0) ||
           (nir->info.stage == MESA_SHADER_FRAGMENT &&
            util_bitcount64(nir->info.inputs_read) > SAFE_VARYING_SLOTS);
}
