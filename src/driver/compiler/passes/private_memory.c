/* Puts large indexed arrays in the private frame, and fits accesses to the frame to the hardware's:
 * whole words, kept in bounds, since what happens outside the frame is unknown.
 *
 * The frame is small and most functions are inlined, so those of a function's arrays that are never
 * in use at the same time share their bytes.
 */
#include "driver/compiler/passes/passes.h"
#include "nir_deref.h"

/* Up to these, choosing among registers is cheaper than going to memory. */
#define LARGEST_REGISTER_ARRAY_B 64
#define MOST_REGISTER_ELEMENTS 8
#define FAR_TOO_LARGE_B (1u << 30) /* Sizes stop here, so that their sums cannot wrap. */
#define WORD_B 4
#define MAX_WORDS 4

struct array {
    unsigned first, last; /* The instructions between which it holds something. */
    unsigned offset_B, size_B, align_B, elements;
    bool indexed;
    bool escapes; /* It has a use other than loads and stores. */
};

static bool is_in_frame(const struct array *array)
{
    return array->indexed && !array->escapes &&
           (array->size_B > LARGEST_REGISTER_ARRAY_B || array->elements > MOST_REGISTER_ELEMENTS);
}

static struct array *array_of(struct array *arrays, nir_deref_instr *deref)
{
    nir_variable *variable = nir_deref_instr_get_variable(deref);

    return variable && variable->data.mode == nir_var_function_temp ? &arrays[variable->index]
                                                                    : NULL;
}

static nir_deref_instr *accessed_deref(nir_intrinsic_instr *intr)
{
    bool accesses =
        intr->intrinsic == nir_intrinsic_load_deref || intr->intrinsic == nir_intrinsic_store_deref;

    return accesses ? nir_src_as_deref(intr->src[0]) : NULL;
}

/* What one pass of a loop stores, the next may load. */
static void note_access(struct array *array, nir_instr *access)
{
    unsigned first = access->index, last = access->index;

    for (nir_cf_node *node = &access->block->cf_node; node; node = node->parent) {
        if (node->type == nir_cf_node_loop) {
            first = nir_loop_first_block(nir_cf_node_as_loop(node))->start_ip;
            last = nir_loop_last_block(nir_cf_node_as_loop(node))->end_ip;
        }
    }
    array->first = MIN2(array->first, first);
    array->last = MAX2(array->last, last);
}

static void survey(struct array *arrays, nir_instr *instr)
{
    bool is_access = instr->type == nir_instr_type_intrinsic;
    nir_deref_instr *deref = NULL;

    if (is_access)
        deref = accessed_deref(nir_instr_as_intrinsic(instr));
    else if (instr->type == nir_instr_type_deref)
        deref = nir_instr_as_deref(instr);

    struct array *array = deref ? array_of(arrays, deref) : NULL;

    if (array && is_access) {
        array->indexed |= nir_deref_instr_has_indirect(deref);
        note_access(array, instr);
    } else if (array && deref->deref_type == nir_deref_type_var) {
        array->escapes |= nir_deref_instr_has_complex_use(deref, 0);
    }
}

static bool collide(const struct array *a, const struct array *b)
{
    return a->first <= b->last && b->first <= a->last && a->offset_B < b->offset_B + b->size_B &&
           b->offset_B < a->offset_B + a->size_B;
}

static int larger_first(const void *left, const void *right)
{
    const struct array *a = *(struct array *const *)left, *b = *(struct array *const *)right;

    if (a->size_B != b->size_B)
        return a->size_B > b->size_B ? -1 : 1;
    return (a > b) - (a < b);
}

/* Gives each the lowest place that is free for as long as it needs one. */
static void place_arrays(nir_shader *nir, struct array **arrays, unsigned count)
{
    const unsigned start_B = nir->scratch_size;

    qsort((void *)arrays, count, sizeof(struct array *), larger_first);
    for (unsigned i = 0; i < count; i++) {
        struct array *array = arrays[i];

        array->offset_B = ALIGN_POT(start_B, array->align_B);
        for (unsigned next = 0; next < i;) {
            const struct array *other = arrays[next++];

            if (collide(array, other)) {
                array->offset_B = ALIGN_POT(other->offset_B + other->size_B, array->align_B);
                next = 0;
            }
        }
        nir->scratch_size = MAX2(nir->scratch_size, array->offset_B + array->size_B);
        if (nir->scratch_size >= FAR_TOO_LARGE_B)
            return;
    }
}

static void lower_access(nir_builder *b, nir_intrinsic_instr *intr, struct array *arrays)
{
    nir_deref_instr *deref = accessed_deref(intr);
    const struct array *array = deref ? array_of(arrays, deref) : NULL;
    unsigned size_B, align_B;

    if (!array || !is_in_frame(array))
        return;
    b->cursor = nir_before_instr(&intr->instr);
    glsl_get_natural_size_align_bytes(deref->type, &size_B, &align_B);

    bool is_boolean = glsl_type_is_boolean(deref->type);
    nir_def *within_B = nir_build_deref_offset(b, deref, glsl_get_natural_size_align_bytes);
    nir_def *offset_B = nir_iadd_imm(b, nir_u2u32(b, within_B), array->offset_B);

    if (intr->intrinsic == nir_intrinsic_load_deref) {
        nir_def *value =
            nir_load_scratch(b, intr->num_components, is_boolean ? 32 : intr->def.bit_size,
                             offset_B, .align_mul = align_B);

        nir_def_rewrite_uses(&intr->def, is_boolean ? nir_b2b1(b, value) : value);
    } else {
        nir_store_scratch(b, is_boolean ? nir_b2b32(b, intr->src[1].ssa) : intr->src[1].ssa,
                          offset_B, .align_mul = align_B,
                          .write_mask = nir_intrinsic_write_mask(intr));
    }
    nir_instr_remove(&intr->instr);
    nir_deref_instr_remove_if_unused(deref);
}

static bool move_arrays_to_frame(nir_function_impl *impl)
{
    unsigned count = nir_function_impl_index_vars(impl), in_frame = 0;
    struct array *arrays = rzalloc_array(NULL, struct array, count);
    struct array **chosen = ralloc_array(arrays, struct array *, count);

    nir_foreach_function_temp_variable(variable, impl)
    {
        struct array *array = &arrays[variable->index];

        array->first = UINT_MAX;
        if (!glsl_contains_opaque(variable->type))
            glsl_get_natural_size_align_bytes(variable->type, &array->size_B, &array->align_B);
        array->elements = array->size_B ? glsl_get_aoa_size(variable->type) : 0;
        array->size_B = MIN2(array->size_B, FAR_TOO_LARGE_B);
    }
    nir_metadata_require(impl, nir_metadata_instr_index);
    nir_foreach_block(block, impl) {
        nir_foreach_instr(instr, block)
            survey(arrays, instr);
    }
    for (unsigned i = 0; i < count; i++) {
        if (is_in_frame(&arrays[i]))
            chosen[in_frame++] = &arrays[i];
    }
    place_arrays(impl->function->shader, chosen, in_frame);

    nir_builder b = nir_builder_create(impl);

    nir_foreach_block(block, impl) {
        nir_foreach_instr_safe(instr, block) {
            if (instr->type == nir_instr_type_intrinsic)
                lower_access(&b, nir_instr_as_intrinsic(instr), arrays);
        }
    }
    nir_metadata_preserve(impl, nir_metadata_control_flow);
    ralloc_free(arrays);
    return in_frame;
}

bool qn_nir_lower_private_arrays(nir_shader *nir)
{
    bool progress = false;

    nir_foreach_function_impl(impl, nir) {
        if (!exec_list_is_empty(&impl->locals))
            progress |= move_arrays_to_frame(impl);
    }
    NIR_PASS(progress, nir, nir_lower_indirect_derefs, nir_var_function_temp, UINT32_MAX);
    return progress;
}

/* Accesses ------------------------------------------------------------------------------------ */

/* No other lane can see the frame, so part of a word is stored by loading the rest. */
nir_mem_access_size_align qn_whole_words(UNUSED nir_intrinsic_op op, uint8_t size_B,
                                         UNUSED uint8_t bit_size, uint32_t align_mul,
                                         uint32_t align_offset, UNUSED bool offset_is_const,
                                         UNUSED enum gl_access_qualifier access,
                                         UNUSED const void *data)
{
    bool aligned = nir_combined_align(align_mul, align_offset) >= WORD_B;

    return (nir_mem_access_size_align){
        .num_components = aligned ? CLAMP(size_B / WORD_B, 1, MAX_WORDS) : 1,
        .bit_size = 32,
        .align = WORD_B,
        .shift = nir_mem_access_shift_method_scalar,
    };
}

/* The back end counts these offsets in words. */
static bool clamp_offset(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    if (intr->intrinsic != nir_intrinsic_load_scratch &&
        intr->intrinsic != nir_intrinsic_store_scratch)
        return false;

    nir_src *offset_B = nir_get_io_offset_src(intr);
    unsigned last_word = DIV_ROUND_UP(b->shader->scratch_size, WORD_B) - intr->num_components;

    b->cursor = nir_before_instr(&intr->instr);
    nir_src_rewrite(offset_B, nir_umin_imm(b, nir_ushr_imm(b, offset_B->ssa, 2), last_word));
    return true;
}

bool qn_nir_lower_private_memory(nir_shader *nir)
{
    const nir_lower_mem_access_bit_sizes_options options = {.callback = qn_whole_words,
                                                            .modes = nir_var_function_temp};

    if (!nir->scratch_size)
        return false;
    NIR_PASS(_, nir, nir_lower_mem_access_bit_sizes, &options);
    return nir_shader_intrinsics_pass(nir, clamp_offset, nir_metadata_control_flow, NULL);
}
