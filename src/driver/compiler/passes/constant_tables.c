/* Moves constant arrays that are indexed to a table in memory, which travels with the code.
 * Otherwise each invocation would begin by writing its own copy to its private frame. */
#include "driver/compiler/bindings.h"
#include "driver/compiler/passes/passes.h"

#define WORD_B 4
#define LEAST_TABLE_B 36 /* Among fewer words, comparisons choose more quickly. */
/* A preamble must not write to the block of uniform words that holds the last root. */
#define ROOT_BLOCK_WORDS 4

/* An index beyond its array may give any element of the table, but reads no other memory. */
static bool load_from_table(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    if (intr->intrinsic != nir_intrinsic_load_constant)
        return false;

    const unsigned words = intr->num_components;
    const unsigned last_word = DIV_ROUND_UP(b->shader->constant_data_size, WORD_B) - words;
    b->cursor = nir_before_instr(&intr->instr);
    nir_def *offset_B = nir_iadd_imm(b, intr->src[0].ssa, nir_intrinsic_base(intr));
    nir_def *word = nir_umin_imm(b, nir_ushr_imm(b, offset_B, 2), last_word);
    nir_def_replace(&intr->def,
                    qn_load_table_words(b, nir_load_constant_base_ptr(b, 1, 64), word, 2, words));
    return true;
}

/* Each vector starts on a word, so every load is aligned. */
static void measure_in_words(const struct glsl_type *type, unsigned *size_B, unsigned *align_B)
{
    if (glsl_type_is_vector_or_scalar(type)) {
        glsl_get_natural_size_align_bytes(type, size_B, align_B);
        *align_B = WORD_B;
    } else if (glsl_type_is_matrix(type)) {
        measure_in_words(glsl_get_column_type(type), size_B, align_B);
        *size_B = align(*size_B, WORD_B) * glsl_get_matrix_columns(type);
    } else {
        glsl_size_align_handle_array_and_structs(type, measure_in_words, size_B, align_B);
    }
}

bool qn_nir_lower_constant_tables(nir_shader *nir)
{
    const nir_lower_mem_access_bit_sizes_options words = {.callback = qn_whole_words,
                                                          .modes = nir_var_mem_constant};
    if (!nir_opt_large_constants(nir, measure_in_words, LEAST_TABLE_B))
        return false;
    nir_lower_mem_access_bit_sizes(nir, &words);
    nir_shader_intrinsics_pass(nir, load_from_table, nir_metadata_control_flow, NULL);
    return true;
}

static bool load_root(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    const struct qn_lowering *state = data;

    if (intr->intrinsic != nir_intrinsic_load_constant_base_ptr)
        return false;
    b->cursor = nir_before_instr(&intr->instr);
    nir_def_replace(&intr->def, qn_load_root(b, state->table_root));
    return true;
}

bool qn_nir_place_constant_tables(nir_shader *nir, struct qn_lowering *state)
{
    if (!nir_shader_intrinsics_pass(nir, load_root, nir_metadata_control_flow, state))
        return false;
    state->info.table_size_B = nir->constant_data_size;
    state->info.table_root = state->table_root;
    if (state->first_uniform_word != QN_NO_PREAMBLE)
        state->first_uniform_word =
            MAX2(state->first_uniform_word, align(2 * (state->table_root + 1), ROOT_BLOCK_WORDS));
    return true;
}
