/* Builds the hardware operations that take more than one call of nir_builder. */
#include "driver/compiler/backend/hw_ops.h"

static enum pipe_format element_format(unsigned size_B)
{
    if (size_B == 4)
        return PIPE_FORMAT_R32_UINT;
    return size_B == 2 ? PIPE_FORMAT_R16_UINT : PIPE_FORMAT_R8_UINT;
}

static nir_def *index_or_zero(nir_builder *b, const struct qn_memory_access *access)
{
    return access->index ? access->index : nir_imm_int(b, 0);
}

nir_def *qn_nir_load(nir_builder *b, const struct qn_memory_access *access, unsigned components)
{
    nir_def *index = index_or_zero(b, access);
    enum pipe_format format = element_format(access->element_size_B);

    if (access->access & ACCESS_CAN_REORDER) {
        return nir_load_constant_quince(b, components, 32, access->base, index,
                                        .base = access->shift, .format = format,
                                        .access = access->access);
    }
    return nir_load_quince(b, components, 32, access->base, index, .base = access->shift,
                           .format = format, .access = access->access);
}

void qn_nir_store(nir_builder *b, const struct qn_memory_access *access, nir_def *value)
{
    nir_store_quince(b, value, access->base, index_or_zero(b, access), .base = access->shift,
                     .format = element_format(access->element_size_B), .access = access->access);
}

/* A vector of the next size that NIR allows, undefined where there is no word. */
static nir_def *gather_words(nir_builder *b, nir_def *const *words, unsigned count)
{
    nir_def *padded[NIR_MAX_VEC_COMPONENTS];
    unsigned size = nir_round_up_components(count);

    for (unsigned i = 0; i < size; i++)
        padded[i] = i < count && words[i] ? words[i] : nir_undef(b, 1, 32);
    return nir_vec(b, padded, size);
}

void qn_nir_set_texture_words(nir_builder *b, nir_tex_instr *tex, unsigned mode,
                              const int offset[3], nir_def *const *words, unsigned word_count,
                              nir_def *slots)
{
    union qn_texture_flags flags = {
        .mode = mode,
        .offset_x = offset ? offset[0] : 0,
        .offset_y = offset ? offset[1] : 0,
        .offset_z = offset ? offset[2] : 0,
        .word_count = word_count,
    };
    nir_def *vector = gather_words(b, words, word_count);

    while (tex->num_srcs)
        nir_tex_instr_remove_src(tex, tex->num_srcs - 1);
    nir_tex_instr_add_src(tex, nir_tex_src_backend1, vector);
    nir_tex_instr_add_src(tex, nir_tex_src_backend2, slots);
    tex->backend_flags = flags.packed;
}

nir_def *qn_nir_cube(nir_builder *b, nir_def *direction)
{
    return nir_cube_quince(b, nir_channel(b, direction, 0), nir_channel(b, direction, 1),
                           nir_channel(b, direction, 2));
}

nir_def *qn_nir_interpolate(nir_builder *b, unsigned coefficient, nir_def *position)
{
    return position ? nir_interpolate_at_quince(b, position, .base = coefficient)
                    : nir_interpolate_quince(b, .base = coefficient);
}

void qn_nir_export_tile(nir_builder *b, unsigned image, unsigned mode, unsigned format,
                        nir_def *const words[4])
{
    const union qn_export_flags flags = {.mode = mode, .format = format};

    nir_export_tile_quince(b, gather_words(b, words, 4), .base = image, .flags = flags.packed);
}

void qn_nir_test_samples(nir_builder *b, nir_def *control, nir_def *depth, bool stencil)
{
    nir_test_samples_quince(b, control, depth ? depth : control,
                            .flags =
                                (depth ? QN_WRITES_DEPTH : 0) | (stencil ? QN_WRITES_STENCIL : 0));
}

/* Bits 1, 2 and 4 of the lane's number are the row, and bits 0 and 3 the upper two of the column.
 */
nir_def *qn_nir_matrix_row(nir_builder *b)
{
    nir_def *lane = nir_load_subgroup_invocation(b);

    return nir_ior(b, nir_iand_imm(b, nir_ushr_imm(b, lane, 1), 0x3),
                   nir_iand_imm(b, nir_ushr_imm(b, lane, 2), 0x4));
}

nir_def *qn_nir_matrix_column(nir_builder *b)
{
    nir_def *lane = nir_load_subgroup_invocation(b);

    return nir_ior(b, nir_iand_imm(b, nir_ishl_imm(b, lane, 1), 0x2),
                   nir_iand_imm(b, nir_ushr_imm(b, lane, 1), 0x4));
}
