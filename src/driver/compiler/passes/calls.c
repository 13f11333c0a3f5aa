/* Inlines functions, except those that can stay real calls (compiler.h says which), and makes the
 * parameters and results of those plain words.
 *
 * The hardware's calls are not known to nest, so only the entry point keeps any. A pointer to a
 * variable of the caller becomes a copy on the way in and another on the way out.
 */
#include "driver/compiler/passes/passes.h"
#include "nir_deref.h"
#include "util/u_dynarray.h"

/* In nir_function.pass_flags */
enum {
    IS_BEING_SEARCHED = 1 << 0,
    WAS_SEARCHED = 1 << 1,
    IS_CALLED = 1 << 2,
};

struct parameter {
    const glsl_type *pointee; /* NULL for a value. */
    bool goes_in, comes_out;
    nir_def *value;      /* In the callee, of a value. */
    nir_variable *local; /* In the callee, of a pointer. */
};

struct words {
    nir_def *defs[QN_MAX_CALL_WORDS];
    unsigned count;
};

/* Inlining ------------------------------------------------------------------------------------ */

static struct util_dynarray calls_in(nir_function_impl *impl)
{
    struct util_dynarray calls;

    util_dynarray_init(&calls, NULL);
    nir_foreach_block(block, impl) {
        nir_foreach_instr(instr, block) {
            if (instr->type == nir_instr_type_call)
                util_dynarray_append(&calls, nir_call_instr *, nir_instr_as_call(instr));
        }
    }
    return calls;
}

/* A call that closes a cycle goes to a declaration instead, which the back end refuses. */
static void cut_recursion(nir_function *function)
{
    struct util_dynarray calls = calls_in(function->impl);

    function->pass_flags = IS_BEING_SEARCHED;
    util_dynarray_foreach(&calls, nir_call_instr *, call) {
        nir_function *callee = (*call)->callee;

        if (callee->pass_flags == IS_BEING_SEARCHED) {
            (*call)->callee = nir_function_clone(function->shader, callee);
            (*call)->callee->is_entrypoint = false;
            (*call)->callee->pass_flags = 0;
            (*call)->callee->driver_attributes = QN_FUNCTION_IS_RECURSIVE;
        } else if (callee->impl && !callee->pass_flags) {
            cut_recursion(callee);
        }
    }
    function->pass_flags = WAS_SEARCHED;
    util_dynarray_fini(&calls);
}

static void inline_call(nir_function_impl *caller, nir_call_instr *call)
{
    nir_def **arguments = ralloc_array(NULL, nir_def *, call->num_params);

    for (unsigned i = 0; i < call->num_params; i++)
        arguments[i] = call->params[i].ssa;

    nir_builder b = nir_builder_create(caller);

    b.cursor = nir_instr_remove(&call->instr);
    nir_inline_function_impl(&b, call->callee->impl, arguments, NULL);
    ralloc_free((void *)arguments);
}

typedef bool call_filter(const nir_call_instr *call, struct hash_table *signatures);

/* Goes on until every call left is one that `keeps` wants, or has nothing to inline. */
static void inline_calls(nir_function_impl *impl, call_filter *keeps, struct hash_table *signatures)
{
    for (bool again = true; again;) {
        struct util_dynarray calls = calls_in(impl);

        again = false;
        util_dynarray_foreach(&calls, nir_call_instr *, call) {
            if ((*call)->callee->impl && !(keeps && keeps(*call, signatures))) {
                inline_call(impl, *call);
                again = true;
            }
        }
        util_dynarray_fini(&calls);
    }
    nir_index_ssa_defs(impl);
    nir_metadata_preserve(impl, nir_metadata_none);
    nir_opt_deref_impl(impl);
}

/* What can be called -------------------------------------------------------------------------- */

/* Inputs, outputs and the coverage belong to the entry point, as do variables outside functions. */
static bool needs_entry_point(nir_instr *instr, gl_shader_stage stage)
{
    if (instr->type == nir_instr_type_deref) {
        return nir_deref_mode_may_be(
            nir_instr_as_deref(instr),
            nir_var_shader_temp | nir_var_shader_in | nir_var_shader_out |
                (gl_shader_stage_is_compute(stage) ? 0 : nir_var_system_value));
    }
    if (instr->type != nir_instr_type_intrinsic || gl_shader_stage_is_compute(stage))
        return instr->type == nir_instr_type_call;

    const nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);

    switch (intr->intrinsic) {
    case nir_intrinsic_load_param:
    case nir_intrinsic_load_preamble:
        return false;
    case nir_intrinsic_demote_if:
    case nir_intrinsic_terminate_if:
        return true;
    default:
        return !nir_intrinsic_infos[intr->intrinsic].num_srcs ||
               nir_intrinsic_has_io_semantics(intr) ||
               (stage == MESA_SHADER_FRAGMENT && nir_intrinsic_writes_external_memory(intr));
    }
}

static bool is_written_through(nir_deref_instr *deref)
{
    nir_foreach_use(use, &deref->def)
    {
        nir_instr *user = nir_src_parent_instr(use);

        if (user->type == nir_instr_type_deref
                ? is_written_through(nir_instr_as_deref(user))
                : nir_instr_as_intrinsic(user)->intrinsic != nir_intrinsic_load_deref &&
                      use == nir_instr_as_intrinsic(user)->src)
            return true;
    }
    return false;
}

static nir_deref_instr *private_cast(nir_src *use)
{
    if (nir_src_is_if(use) || nir_src_parent_instr(use)->type != nir_instr_type_deref)
        return NULL;

    nir_deref_instr *deref = nir_instr_as_deref(nir_src_parent_instr(use));

    return use == &deref->parent && nir_deref_mode_may_be(deref, nir_var_function_temp) ? deref
                                                                                        : NULL;
}

/* False unless the parameter is only a value, or only loaded and stored through, as one type. */
static bool note_uses(struct parameter *parameter, nir_def *def, bool is_return)
{
    nir_foreach_use_including_if(use, def) {
        nir_deref_instr *cast = private_cast(use);
        const glsl_type *pointee = cast ? cast->type : NULL;

        if ((parameter->goes_in || parameter->pointee) && parameter->pointee != pointee)
            return false;
        parameter->pointee = pointee;
        parameter->goes_in = !cast || !is_return;
        if (!cast)
            continue;
        if (cast->modes != nir_var_function_temp || glsl_contains_opaque(pointee) ||
            nir_deref_instr_has_complex_use(cast, 0))
            return false;
        parameter->comes_out |= is_written_through(cast);
    }
    return true;
}

static nir_intrinsic_instr *as_load_param(nir_instr *instr)
{
    return instr->type == nir_instr_type_intrinsic &&
                   nir_instr_as_intrinsic(instr)->intrinsic == nir_intrinsic_load_param
               ? nir_instr_as_intrinsic(instr)
               : NULL;
}

static bool fits_in_registers(const nir_function *function, const struct parameter *parameters)
{
    uint64_t words_in = 0, words_out = 0;

    for (unsigned i = 0; i < function->num_params; i++) {
        const nir_parameter *declared = &function->params[i];
        uint64_t words = parameters[i].pointee
                             ? glsl_get_component_slots(parameters[i].pointee)
                             : declared->num_components * DIV_ROUND_UP(declared->bit_size, 32u);

        words_in += parameters[i].goes_in ? words : 0;
        words_out += parameters[i].comes_out ? words : 0;
    }
    return MAX2(words_in, words_out) <= QN_MAX_CALL_WORDS;
}

/* How each parameter is passed, or NULL if the function must be inlined. */
static struct parameter *find_signature(void *mem_ctx, nir_function *function)
{
    struct parameter *parameters = rzalloc_array(mem_ctx, struct parameter, function->num_params);

    nir_foreach_block(block, function->impl) {
        nir_foreach_instr(instr, block) {
            nir_intrinsic_instr *load = as_load_param(instr);
            unsigned i = load ? nir_intrinsic_param_idx(load) : 0;

            if (load ? !note_uses(&parameters[i], &load->def, function->params[i].is_return)
                     : needs_entry_point(instr, function->shader->info.stage))
                return NULL;
        }
    }
    return fits_in_registers(function, parameters) ? parameters : NULL;
}

static struct parameter *signature_of(const nir_function *function, struct hash_table *signatures)
{
    const struct hash_entry *entry = _mesa_hash_table_search(signatures, function);

    return entry ? entry->data : NULL;
}

static bool has_signature(const nir_call_instr *call, struct hash_table *signatures)
{
    return signature_of(call->callee, signatures);
}

/* In OpenCL such a pointer is a number like any other. */
static bool is_address(const nir_deref_instr *deref, const nir_shader *nir)
{
    return nir->info.stage == MESA_SHADER_KERNEL &&
           nir_deref_mode_must_be(deref,
                                  nir_var_mem_global | nir_var_mem_constant | nir_var_mem_shared);
}

/* Copies are as good as pointers if nothing is written that another parameter can see. */
static bool can_copy_arguments(const nir_call_instr *call, struct hash_table *signatures)
{
    const struct parameter *parameters = signature_of(call->callee, signatures);

    for (unsigned i = 0; i < call->num_params; i++) {
        nir_deref_instr *deref = nir_src_as_deref(call->params[i]);

        if (!parameters[i].pointee) {
            if (deref && parameters[i].goes_in && !is_address(deref, call->callee->shader))
                return false;
            continue;
        }
        if (!deref || deref->modes != nir_var_function_temp ||
            deref->type != parameters[i].pointee || !nir_deref_instr_get_variable(deref))
            return false;
        for (unsigned j = 0; j < i; j++) {
            if (parameters[j].pointee && (parameters[i].comes_out || parameters[j].comes_out) &&
                nir_compare_derefs(deref, nir_src_as_deref(call->params[j])) !=
                    nir_derefs_do_not_alias)
                return false;
        }
    }
    return true;
}

/* Values as words ----------------------------------------------------------------------------- */

static void put_value(nir_builder *b, struct words *words, nir_def *value)
{
    for (unsigned c = 0; c < value->num_components; c++) {
        nir_def *component = nir_channel(b, value, c);

        if (value->bit_size == 64) {
            words->defs[words->count++] = nir_unpack_64_2x32_split_x(b, component);
            component = nir_unpack_64_2x32_split_y(b, component);
        }
        words->defs[words->count++] =
            value->bit_size == 1 ? nir_b2i32(b, component) : nir_u2u32(b, component);
    }
}

/* Reads word `index` of the arguments, or of the results. */
typedef nir_def *word_reader(nir_builder *b, unsigned index);

static nir_def *take_value(nir_builder *b, word_reader *read, unsigned *next, unsigned count,
                           unsigned bit_size)
{
    nir_def *components[NIR_MAX_VEC_COMPONENTS];

    for (unsigned c = 0; c < count; c++) {
        nir_def *word = read(b, (*next)++);

        if (bit_size == 64)
            components[c] = nir_pack_64_2x32_split(b, word, read(b, (*next)++));
        else
            components[c] = bit_size == 1 ? nir_ine_imm(b, word, 0) : nir_u2uN(b, word, bit_size);
    }
    return nir_vec(b, components, count);
}

static nir_deref_instr *member_of(nir_builder *b, nir_deref_instr *deref, unsigned index)
{
    return glsl_type_is_struct_or_ifc(deref->type) ? nir_build_deref_struct(b, deref, index)
                                                   : nir_build_deref_array_imm(b, deref, index);
}

static void put_variable(nir_builder *b, struct words *words, nir_deref_instr *deref)
{
    if (glsl_type_is_vector_or_scalar(deref->type)) {
        put_value(b, words, nir_load_deref(b, deref));
        return;
    }
    for (unsigned i = 0; i < glsl_get_length(deref->type); i++)
        put_variable(b, words, member_of(b, deref, i));
}

static void take_variable(nir_builder *b, word_reader *read, unsigned *next, nir_deref_instr *deref)
{
    if (glsl_type_is_vector_or_scalar(deref->type)) {
        nir_def *value = take_value(b, read, next, glsl_get_vector_elements(deref->type),
                                    glsl_get_bit_size(deref->type));

        nir_store_deref(b, deref, value, nir_component_mask(value->num_components));
        return;
    }
    for (unsigned i = 0; i < glsl_get_length(deref->type); i++)
        take_variable(b, read, next, member_of(b, deref, i));
}

static nir_def *read_argument(nir_builder *b, unsigned index)
{
    return nir_load_passed_quince(b, .base = index);
}

static nir_def *read_result(nir_builder *b, unsigned index)
{
    return nir_load_stack(b, 1, 32, .base = index, .align_mul = 4);
}

/* The two sides of a call --------------------------------------------------------------------- */

static void replace_parameter(nir_builder *b, nir_intrinsic_instr *load,
                              const struct parameter *parameter)
{
    if (parameter->local) {
        nir_foreach_use_safe(use, &load->def)
        {
            nir_deref_instr *cast = private_cast(use);

            b->cursor = nir_before_instr(&cast->instr);
            nir_def_rewrite_uses(&cast->def, &nir_build_deref_var(b, parameter->local)->def);
        }
    } else if (parameter->value) {
        nir_def_rewrite_uses(&load->def, parameter->value);
    }
}

/* Leaves the function with no use of its old parameters. Returns how many words it takes. */
static unsigned lower_callee(nir_function *function, struct parameter *parameters)
{
    nir_builder b = nir_builder_at(nir_before_impl(function->impl));
    struct words results = {0};
    unsigned taken = 0;

    for (unsigned i = 0; i < function->num_params; i++) {
        struct parameter *parameter = &parameters[i];

        if (parameter->pointee)
            parameter->local = nir_local_variable_create(b.impl, parameter->pointee, NULL);
        if (parameter->goes_in && parameter->local) {
            take_variable(&b, read_argument, &taken, nir_build_deref_var(&b, parameter->local));
        } else if (parameter->goes_in) {
            parameter->value =
                take_value(&b, read_argument, &taken, function->params[i].num_components,
                           function->params[i].bit_size);
        }
    }
    nir_foreach_block(block, b.impl) {
        nir_foreach_instr(instr, block) {
            nir_intrinsic_instr *load = as_load_param(instr);

            if (load)
                replace_parameter(&b, load, &parameters[nir_intrinsic_param_idx(load)]);
        }
    }
    b.cursor = nir_after_impl(b.impl);
    for (unsigned i = 0; i < function->num_params; i++) {
        if (parameters[i].comes_out)
            put_variable(&b, &results, nir_build_deref_var(&b, parameters[i].local));
    }
    for (unsigned i = 0; i < results.count; i++)
        nir_store_passed_quince(&b, results.defs[i], .base = i);
    nir_metadata_preserve(b.impl, nir_metadata_none);
    return taken;
}

/* Moves the body to a function whose parameters are words. */
static nir_function *make_callee(nir_function *function, struct parameter *parameters)
{
    nir_function *callee = nir_function_create(function->shader, function->name);

    callee->num_params = lower_callee(function, parameters);
    callee->params = rzalloc_array(function->shader, nir_parameter, callee->num_params);
    for (unsigned i = 0; i < callee->num_params; i++)
        callee->params[i] = (nir_parameter){.num_components = 1, .bit_size = 32};
    callee->dont_inline = true;
    callee->driver_attributes = QN_FUNCTION_TAKES_WORDS;
    nir_function_set_impl(callee, function->impl);
    function->impl = NULL;
    return callee;
}

static void lower_call(nir_builder *b, nir_call_instr *call, nir_function *callee,
                       const struct parameter *parameters)
{
    struct words arguments = {0};
    unsigned taken = 0;

    b->cursor = nir_before_instr(&call->instr);
    for (unsigned i = 0; i < call->num_params; i++) {
        if (parameters[i].goes_in && parameters[i].pointee)
            put_variable(b, &arguments, nir_src_as_deref(call->params[i]));
        else if (parameters[i].goes_in)
            put_value(b, &arguments, call->params[i].ssa);
    }
    nir_build_call(b, callee, arguments.count, arguments.defs);
    for (unsigned i = 0; i < call->num_params; i++) {
        if (parameters[i].comes_out)
            take_variable(b, read_result, &taken, nir_src_as_deref(call->params[i]));
    }
    nir_instr_remove(&call->instr);
}

static void lower_calls(nir_function_impl *entry, struct hash_table *signatures)
{
    struct hash_table *callees = _mesa_pointer_hash_table_create(signatures);
    struct util_dynarray calls = calls_in(entry);
    nir_builder b = nir_builder_create(entry);

    util_dynarray_foreach(&calls, nir_call_instr *, call) {
        nir_function *callee = (*call)->callee;
        struct parameter *parameters = signature_of(callee, signatures);

        if (parameters) {
            struct hash_entry *made = _mesa_hash_table_search(callees, callee);

            if (!made)
                made = _mesa_hash_table_insert(callees, callee, make_callee(callee, parameters));
            callee = made->data;
            lower_call(&b, *call, callee, parameters);
        }
        callee->pass_flags = IS_CALLED;
    }
    util_dynarray_fini(&calls);
    nir_metadata_preserve(entry, nir_metadata_none);
}

bool qn_nir_lower_calls(nir_shader *nir)
{
    /* The back end refuses an entry point that is alone and calls itself. */
    if (exec_list_is_singular(&nir->functions))
        return false;
    nir_foreach_function(function, nir) {
        if (function->driver_attributes)
            return false; /* It has been through this pass. */
    }

    nir_function_impl *entry = nir_shader_get_entrypoint(nir);
    struct hash_table *signatures = _mesa_pointer_hash_table_create(NULL);

    nir_foreach_function(function, nir)
        function->pass_flags = 0;
    cut_recursion(entry->function);
    nir_foreach_function_with_impl(function, impl, nir)
    {
        if (function->dont_inline && function->pass_flags && impl != entry) {
            inline_calls(impl, NULL, NULL);
            _mesa_hash_table_insert(signatures, function, find_signature(signatures, function));
        }
    }
    inline_calls(entry, has_signature, signatures);
    inline_calls(entry, can_copy_arguments, signatures);
    lower_calls(entry, signatures);
    nir_foreach_function_safe(function, nir)
    {
        if (function->pass_flags != IS_CALLED && !function->is_entrypoint && !function->is_preamble)
            exec_node_remove(&function->node);
    }
    ralloc_free(signatures);

    /* What is left of the old parameters is dead, and no longer valid. */
    nir_opt_dce(nir);
    return true;
}
