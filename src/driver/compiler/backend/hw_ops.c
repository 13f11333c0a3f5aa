/* Builds the NIR carriers of hardware operations. */
#include "driver/compiler/backend/hw_ops.h"

#include "driver/compiler/backend/carriers.h"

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
        return nir_load_constant_agx(b, components, 32, access->base, index, .base = access->shift,
                                     .format = format, .access = access->access);
    }
    return nir_load_agx(b, components, 32, access->base, index, .base = access->shift,
                        .format = format, .access = access->access);
}

void qn_nir_store(nir_builder *b, const struct qn_memory_access *access, nir_def *value)
{
    nir_store_agx(b, value, access->base, index_or_zero(b, access), .base = access->shift,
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
                              const int offset[3], nir_def *const *words, unsigned word_count)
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
    tex->backend_flags = flags.packed;
}

static nir_def *pure(nir_builder *b, enum qn_pure_op op, unsigned coefficient, unsigned components,
                     nir_def *const sources[3])
{
    nir_intrinsic_instr *intr = nir_intrinsic_instr_create(b->shader, QN_INTRINSIC_PURE);

    /* Absent sources are zeros, not undefs, so that equal operations are recognised as such. */
    for (unsigned i = 0; i < 3; i++)
        intr->src[i] = nir_src_for_ssa(sources && sources[i] ? sources[i] : nir_imm_int(b, 0));
    intr->num_components = components;
    nir_intrinsic_set_base(intr, (int)(op | coefficient << QN_PURE_COEFFICIENT_SHIFT));
    nir_intrinsic_set_dest_type(intr, nir_type_uint32);
    nir_def_init(&intr->instr, &intr->def, components, 32);
    nir_builder_instr_insert(b, &intr->instr);
    return &intr->def;
}

nir_def *qn_nir_cube(nir_builder *b, nir_def *direction)
{
    nir_def *sources[3];

    for (unsigned i = 0; i < 3; i++)
        sources[i] = nir_channel(b, direction, i);
    return pure(b, QN_PURE_CUBE, 0, 4, sources);
}

void qn_nir_store_output_word(nir_builder *b, unsigned word, nir_def *value)
{
    nir_store_uvs_agx(b, value, nir_imm_int(b, (int)word));
}

nir_def *qn_nir_pixel(nir_builder *b)
{
    return pure(b, QN_PURE_PIXEL, 0, 2, NULL);
}

nir_def *qn_nir_coverage(nir_builder *b)
{
    return pure(b, QN_PURE_COVERAGE, 0, 1, NULL);
}

nir_def *qn_nir_centroid_position(nir_builder *b)
{
    return pure(b, QN_PURE_CENTROID_POSITION, 0, 1, (nir_def *[3]){qn_nir_coverage(b)});
}

nir_def *qn_nir_sample_position(nir_builder *b, nir_def *sample)
{
    return pure(b, QN_PURE_SAMPLE_POSITION, 0, 1, (nir_def *[3]){sample});
}

nir_def *qn_nir_interpolate(nir_builder *b, unsigned coefficient, nir_def *position)
{
    enum qn_pure_op op = position ? QN_PURE_INTERPOLATE_AT : QN_PURE_INTERPOLATE_CENTRE;

    return pure(b, op, coefficient, 1, (nir_def *[3]){position});
}

nir_def *qn_nir_project(nir_builder *b, unsigned coefficient, nir_def *value, nir_def *w)
{
    return pure(b, QN_PURE_PROJECT, coefficient, 1, (nir_def *[3]){value, w});
}

nir_def *qn_nir_load_coefficient(nir_builder *b, unsigned coefficient)
{
    return pure(b, QN_PURE_LOAD_COEFFICIENT, coefficient, 3, NULL);
}

nir_def *qn_nir_load_tile(nir_builder *b, unsigned word, nir_def *sample_mask)
{
    return nir_load_local_pixel_agx(b, 1, 32, sample_mask, .base = word,
                                    .format = PIPE_FORMAT_R32_UINT);
}

void qn_nir_store_tile(nir_builder *b, unsigned word, nir_def *sample_mask, nir_def *value)
{
    nir_store_local_pixel_agx(b, value, sample_mask, nir_undef(b, 1, 32), .base = word,
                              .write_mask = 1, .format = PIPE_FORMAT_R32_UINT);
}

void qn_nir_export_tile(nir_builder *b, unsigned image, unsigned mode, unsigned format,
                        nir_def *const words[4])
{
    union qn_export_flags flags = {.packed = 0};

    flags.mode = mode;
    flags.format = format;
    flags.image = image;
    nir_export_agx(b, gather_words(b, words, 4), .base = flags.packed);
}

void qn_nir_kill_samples(nir_builder *b, nir_def *control)
{
    nir_discard_agx(b, control);
}

void qn_nir_test_samples(nir_builder *b, nir_def *control)
{
    nir_sample_mask_agx(b, control, control);
}

void qn_nir_test_samples_with(nir_builder *b, nir_def *control, nir_def *depth, bool stencil)
{
    nir_store_zs_agx(b, control, depth ? depth : control, control,
                     .base = (depth ? QN_WRITES_DEPTH : 0) | (stencil ? QN_WRITES_STENCIL : 0));
}
