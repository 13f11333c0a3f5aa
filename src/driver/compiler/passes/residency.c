/*
 * Finds out whether a read of a sparse resource met a hole.
 *
 * Such a resource has a twin of the same layout, which is zero just where the resource has memory
 * (runtime/sparse.h). The read is repeated on the twin, so the texture unit itself chooses the
 * levels and texels that count. What it returns is the residency code: 0 if all are resident.
 */
#include "driver/compiler/passes/images.h"
#include "driver/compiler/passes/textures.h"
#include "hw/platform.h"

static nir_def *append_code(nir_builder *b, nir_def *colour, nir_def *code)
{
    const unsigned count = colour->num_components;

    if (colour->bit_size != code->bit_size)
        code = nir_b2iN(b, nir_ine_imm(b, code, 0), colour->bit_size);
    return nir_vector_insert_imm(b, nir_pad_vector_imm_int(b, colour, 0, count + 1), code, count);
}

static nir_def *load_word_at(nir_builder *b, nir_def *address)
{
    return qn_load_constant_words(b, nir_iand_imm(b, address, ~(uint64_t)(sizeof(uint32_t) - 1)),
                                  nir_imm_int(b, 0), 0, 1);
}

/* A texel of 12 bytes may lie in two pages. */
nir_def *qn_nir_add_residency(nir_builder *b, const struct qn_image *image, nir_def *inside,
                              nir_def *index, nir_def *colour)
{
    nir_def *resident = nir_imm_int(b, 0);

    nir_push_if(b, nir_iand(b, inside, nir_ine_imm(b, image->twin_pages, 0)));

    nir_def *twin = nir_iadd(b, image->address,
                             nir_imul_imm(b, nir_u2u64(b, image->twin_pages), QN_HW_PAGE_SIZE_B));
    nir_def *size_B = nir_u2u64(b, image->element_B);
    nir_def *first = nir_iadd(b, twin, nir_imul(b, nir_u2u64(b, index), size_B));
    nir_def *last = nir_iadd_imm(b, nir_iadd(b, first, size_B), -1);
    nir_def *marks = nir_ior(b, load_word_at(b, first), load_word_at(b, last));

    nir_pop_if(b, NULL);
    return append_code(b, colour, nir_if_phi(b, marks, resident));
}

/* A view without a twin is read again itself, which needs no branch round a derivative. */
static nir_def *read_twin(nir_builder *b, const nir_tex_instr *tex)
{
    nir_def *distance =
        nir_ushr_imm(b, QN_TEXTURE_VALUE(b, tex, ones),
                     8 * (offsetof(struct qn_texture_values, residency_twin) % sizeof(uint32_t)));
    nir_def *texture = nir_iadd(b, qn_texture_source(tex, nir_tex_src_texture_handle), distance);
    nir_def *sampler = qn_texture_source(tex, nir_tex_src_sampler_handle);

    if (!qn_texture_is_fetch(tex))
        sampler = nir_vector_insert_imm(b, sampler, QN_SAMPLER_VALUE(b, tex, no_red_border),
                                        QN_HANDLE_DESCRIPTOR);

    nir_tex_instr *twin = nir_instr_as_tex(nir_instr_clone(b->shader, &tex->instr));

    /* No border is added to integers (borders.c), and the unit does not care. */
    twin->dest_type = nir_type_uint32;
    twin->is_shadow = twin->is_new_style_shadow = false;
    twin->component = 0;
    twin->def.num_components = 4;
    twin->def.bit_size = 32;
    nir_builder_instr_insert(b, &twin->instr);
    nir_steal_tex_src(twin, nir_tex_src_comparator);
    qn_replace_texture_source(twin, nir_tex_src_texture_handle, texture);
    qn_replace_texture_source(twin, nir_tex_src_sampler_handle, sampler);

    nir_def *marks = nir_channel(b, &twin->def, 0);

    for (unsigned i = 1; tex->op == nir_texop_tg4 && i < 4; i++)
        marks = nir_ior(b, marks, nir_channel(b, &twin->def, i));
    return nir_bcsel(b, nir_ieq_imm(b, distance, 0), distance, marks);
}

static bool lower_texture(nir_builder *b, nir_tex_instr *tex)
{
    if (!tex->is_sparse || tex->sampler_dim == GLSL_SAMPLER_DIM_BUF)
        return false;

    /* The users move to a stand-in first, so that the uses added below do not. */
    b->cursor = nir_after_instr(&tex->instr);
    nir_def *result = nir_undef(b, tex->def.num_components, tex->def.bit_size);

    nir_def_rewrite_uses(&tex->def, result);
    tex->is_sparse = false;
    tex->def.num_components--;
    nir_def_replace(result, append_code(b, &tex->def, read_twin(b, tex)));
    return true;
}

static bool lower_code(nir_builder *b, nir_intrinsic_instr *intr)
{
    b->cursor = nir_before_instr(&intr->instr);
    if (intr->intrinsic == nir_intrinsic_is_sparse_texels_resident)
        nir_def_replace(&intr->def, nir_ieq_imm(b, intr->src[0].ssa, 0));
    else if (intr->intrinsic == nir_intrinsic_sparse_residency_code_and)
        nir_def_replace(&intr->def, nir_ior(b, intr->src[0].ssa, intr->src[1].ssa));
    else
        return false;
    return true;
}

static bool lower_instruction(nir_builder *b, nir_instr *instr, UNUSED void *data)
{
    if (instr->type == nir_instr_type_intrinsic)
        return lower_code(b, nir_instr_as_intrinsic(instr));
    return instr->type == nir_instr_type_tex && lower_texture(b, nir_instr_as_tex(instr));
}

bool qn_nir_lower_residency(nir_shader *nir)
{
    return nir_shader_instructions_pass(nir, lower_instruction, nir_metadata_control_flow, NULL);
}
