/* Lowers cooperative matrices to the matrix unit.
 *
 * A matrix is cut into tiles of 8 x 8, in row-major order, and becomes a vector of words: those
 * that hold the lane's two elements of each tile (backend/hw_ops.h). The layout is the same for
 * every use and type, so all but loads, stores and products work element by element.
 */
#include "driver/compiler/passes/passes.h"

#define LANE_ELEMENTS 2 /* of a tile */

typedef struct glsl_cmat_description shape;

static unsigned element_bits(shape matrix)
{
    return glsl_base_type_get_bit_size((enum glsl_base_type)matrix.element_type);
}

static unsigned tile_words(shape matrix)
{
    return LANE_ELEMENTS * element_bits(matrix) / 32;
}

static unsigned count_tiles(shape matrix)
{
    return (matrix.rows / QN_MATRIX_EDGE) * (matrix.cols / QN_MATRIX_EDGE);
}

/* ---- Variables ---- */

static const glsl_type *lowered_type(const glsl_type *type)
{
    if (glsl_type_is_cmat(type)) {
        const shape matrix = *glsl_get_cmat_description(type);
        return glsl_uvec_type(count_tiles(matrix) * tile_words(matrix));
    }
    if (glsl_type_is_array(type)) {
        const glsl_type *element = lowered_type(glsl_get_array_element(type));
        return element == glsl_get_array_element(type)
                   ? type
                   : glsl_array_type(element, glsl_get_length(type), 0);
    }
    if (!glsl_type_is_struct(type))
        return type;

    const unsigned count = glsl_get_length(type);
    glsl_struct_field *fields = ralloc_array(NULL, glsl_struct_field, count);
    bool has_changed = false;
    for (unsigned i = 0; i < count; i++) {
        fields[i] = *glsl_get_struct_field_data(type, i);
        fields[i].type = lowered_type(fields[i].type);
        has_changed |= fields[i].type != glsl_get_struct_field(type, i);
    }
    if (has_changed)
        type = glsl_struct_type(fields, count, glsl_get_type_name(type), false);
    ralloc_free(fields);
    return type;
}

/* A deref keeps its matrix type until all its uses are lowered. */
static shape shape_of(nir_src matrix)
{
    return *glsl_get_cmat_description(nir_src_as_deref(matrix)->type);
}

static nir_def *read_words(nir_builder *b, nir_src matrix)
{
    const shape type = shape_of(matrix);
    return nir_build_load_deref(b, count_tiles(type) * tile_words(type), 32, matrix.ssa);
}

static nir_def *read_elements(nir_builder *b, nir_src matrix)
{
    return nir_bitcast_vector(b, read_words(b, matrix), element_bits(shape_of(matrix)));
}

static void assign(nir_builder *b, nir_src matrix, nir_def *elements_or_words)
{
    nir_build_store_deref(b, matrix.ssa, nir_bitcast_vector(b, elements_or_words, 32));
}

/* ---- Memory ---- */

struct access {
    shape matrix;
    nir_deref_instr *first; /* The stride counts in its type. */
    nir_def *stride;
    bool is_column_major;
};

static struct access describe_access(nir_builder *b, const nir_intrinsic_instr *intr,
                                     nir_src matrix, nir_src pointer)
{
    nir_deref_instr *first = nir_src_as_deref(pointer);
    const unsigned size_B =
        glsl_get_vector_elements(first->type) * glsl_get_bit_size(first->type) / 8;
    return (struct access){
        .matrix = shape_of(matrix),
        .first = nir_build_deref_cast(b, &first->def, first->modes, first->type, size_B),
        .stride = nir_u2u32(b, intr->src[2].ssa),
        .is_column_major = nir_intrinsic_matrix_layout(intr) == GLSL_MATRIX_LAYOUT_COLUMN_MAJOR,
    };
}

static nir_deref_instr *index_pointer(nir_builder *b, nir_deref_instr *pointer, nir_def *index)
{
    return nir_build_deref_ptr_as_array(b, pointer, nir_u2uN(b, index, pointer->def.bit_size));
}

/* Where the lane's elements lie from number `first` on. Vulkan has each row aligned, so in a row
 * the two of a tile move as one. */
static nir_deref_instr *locate(nir_builder *b, const struct access *access, unsigned first)
{
    const unsigned tile = first / LANE_ELEMENTS, across = access->matrix.cols / QN_MATRIX_EDGE;
    nir_def *row = nir_iadd_imm(b, qn_nir_matrix_row(b), tile / across * QN_MATRIX_EDGE);
    nir_def *column = nir_iadd_imm(b, qn_nir_matrix_column(b),
                                   tile % across * QN_MATRIX_EDGE + first % LANE_ELEMENTS);
    nir_deref_instr *line = index_pointer(
        b, access->first, nir_imul(b, access->is_column_major ? column : row, access->stride));

    const enum glsl_base_type base = (enum glsl_base_type)access->matrix.element_type;
    const unsigned element_B = element_bits(access->matrix) / 8;
    const unsigned count = access->is_column_major ? 1 : LANE_ELEMENTS;
    nir_deref_instr *element = index_pointer(
        b, nir_build_deref_cast(b, &line->def, line->modes, glsl_scalar_type(base), element_B),
        access->is_column_major ? row : column);
    return nir_build_deref_cast_with_alignment(
        b, &element->def, line->modes, glsl_vector_type(base, count), 0, count * element_B, 0);
}

static nir_def *load(nir_builder *b, const nir_intrinsic_instr *intr)
{
    const struct access access = describe_access(b, intr, intr->src[0], intr->src[1]);
    const unsigned count = count_tiles(access.matrix) * LANE_ELEMENTS;
    nir_def *elements[NIR_MAX_VEC_COMPONENTS];

    for (unsigned i = 0; i < count;) {
        nir_def *part = nir_load_deref(b, locate(b, &access, i));
        for (unsigned c = 0; c < part->num_components; c++)
            elements[i++] = nir_channel(b, part, c);
    }
    return nir_vec(b, elements, count);
}

static void store(nir_builder *b, const nir_intrinsic_instr *intr)
{
    const struct access access = describe_access(b, intr, intr->src[1], intr->src[0]);
    const unsigned step = access.is_column_major ? 1 : LANE_ELEMENTS;
    nir_def *elements = read_elements(b, intr->src[1]);

    for (unsigned i = 0; i < elements->num_components; i += step) {
        nir_store_deref(b, locate(b, &access, i),
                        nir_channels(b, elements, BITFIELD_RANGE(i, step)), BITFIELD_MASK(step));
    }
}

/* ---- Arithmetic ---- */

static nir_def *tile_of(nir_builder *b, nir_def *words, shape matrix, unsigned row, unsigned column)
{
    const unsigned tile = row * (matrix.cols / QN_MATRIX_EDGE) + column;
    return nir_channels(b, words, BITFIELD_RANGE(tile * tile_words(matrix), tile_words(matrix)));
}

static nir_def *multiply(nir_builder *b, const nir_intrinsic_instr *intr)
{
    const shape left = shape_of(intr->src[1]), right = shape_of(intr->src[2]),
                sum = shape_of(intr->src[3]);
    nir_def *a = read_words(b, intr->src[1]), *factor = read_words(b, intr->src[2]);
    nir_def *c = read_words(b, intr->src[3]), *words[NIR_MAX_VEC_COMPONENTS];
    unsigned count = 0;

    for (unsigned row = 0; row < sum.rows / QN_MATRIX_EDGE; row++) {
        for (unsigned column = 0; column < sum.cols / QN_MATRIX_EDGE; column++) {
            nir_def *tile = tile_of(b, c, sum, row, column);
            for (unsigned k = 0; k < left.cols / QN_MATRIX_EDGE; k++) {
                tile = nir_matrix_multiply_quince(b, tile_of(b, a, left, row, k),
                                                  tile_of(b, factor, right, k, column), tile);
            }
            for (unsigned w = 0; w < tile->num_components; w++)
                words[count++] = nir_channel(b, tile, w);
        }
    }
    return nir_vec(b, words, count);
}

/* What goes to the matrix that is the first source, or NULL if the intrinsic is of another kind. */
static nir_def *matrix_result(nir_builder *b, const nir_intrinsic_instr *intr)
{
    const nir_src *src = intr->src;
    switch (intr->intrinsic) {
    case nir_intrinsic_cmat_construct:
        return nir_replicate(b, src[1].ssa, count_tiles(shape_of(src[0])) * LANE_ELEMENTS);
    case nir_intrinsic_cmat_load:
        return load(b, intr);
    case nir_intrinsic_cmat_muladd:
        return multiply(b, intr);
    case nir_intrinsic_cmat_unary_op:
        return nir_build_alu1(b, nir_intrinsic_alu_op(intr), read_elements(b, src[1]));
    case nir_intrinsic_cmat_binary_op:
        return nir_build_alu2(b, nir_intrinsic_alu_op(intr), read_elements(b, src[1]),
                              read_elements(b, src[2]));
    case nir_intrinsic_cmat_scalar_op:
        return nir_build_alu2(b, nir_intrinsic_alu_op(intr), read_elements(b, src[1]), src[2].ssa);
    case nir_intrinsic_cmat_insert:
        return nir_vector_insert(b, read_elements(b, src[2]), src[1].ssa, src[3].ssa);
    case nir_intrinsic_cmat_bitcast:
    case nir_intrinsic_cmat_copy:
        return read_words(b, src[1]);
    default:
        return NULL;
    }
}

static bool lower_operation(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    b->cursor = nir_before_instr(&intr->instr);
    nir_def *result = matrix_result(b, intr);

    if (result) {
        assign(b, intr->src[0], result);
    } else if (intr->intrinsic == nir_intrinsic_cmat_store) {
        store(b, intr);
    } else if (intr->intrinsic == nir_intrinsic_cmat_extract) {
        nir_def_rewrite_uses(
            &intr->def, nir_vector_extract(b, read_elements(b, intr->src[0]), intr->src[1].ssa));
    } else if (intr->intrinsic == nir_intrinsic_cmat_length) {
        nir_def_rewrite_uses(
            &intr->def,
            nir_imm_int(b, (int)(count_tiles(nir_intrinsic_cmat_desc(intr)) * LANE_ELEMENTS)));
    } else {
        return false;
    }
    nir_instr_remove(&intr->instr);
    return true;
}

static bool retype_deref(UNUSED nir_builder *b, nir_instr *instr, UNUSED void *data)
{
    if (instr->type != nir_instr_type_deref)
        return false;
    nir_instr_as_deref(instr)->type = lowered_type(nir_instr_as_deref(instr)->type);
    return true;
}

bool qn_nir_lower_matrices(nir_shader *nir)
{
    if (!nir->info.cs.has_cooperative_matrix)
        return false;
    nir_shader_intrinsics_pass(nir, lower_operation, nir_metadata_control_flow, NULL);
    nir_shader_instructions_pass(nir, retype_deref, nir_metadata_control_flow, NULL);
    nir_foreach_variable_with_modes(variable, nir, nir_var_shader_temp)
        variable->type = lowered_type(variable->type);
    nir_foreach_function_impl(impl, nir) {
        nir_foreach_function_temp_variable(variable, impl) variable->type =
            lowered_type(variable->type);
    }
    return true;
}
