/* Gives a kernel's numbered images and samplers their handles. */
#include "driver/compiler/bindings.h"
#include "driver/compiler/passes/textures.h"
#include "driver/opencl/kernel.h"

#define ENTRY_HANDLE(b, type, number)                                                              \
    nir_imm_ivec2(b, (int)((number) * QN_SLOTS(struct type)),                                      \
                  (int)((number) * QN_SLOTS(struct type) + QN_ENTRY_SLOT(type, values)))

static nir_def *has_mode(nir_builder *b, const nir_tex_instr *tex, unsigned mask_offset_B)
{
    nir_def *masks = nir_unpack_64_2x32(b, qn_load_root(b, QN_CL_ROOT_MODES));
    return nir_test_mask(b, nir_channel(b, masks, mask_offset_B / 4),
                         BITFIELD_BIT(tex->sampler_index % QN_CL_MAX_SAMPLERS));
}

/* A coordinate in texels chooses its texel exactly, so it is scaled from that texel's middle. */
static void normalise(nir_builder *b, nir_tex_instr *tex)
{
    nir_def *is_unnormalised = has_mode(b, tex, offsetof(union qn_cl_sampler_modes, unnormalised));
    nir_def *is_nearest = has_mode(b, tex, offsetof(union qn_cl_sampler_modes, nearest));
    nir_def *coord = qn_texture_source(tex, nir_tex_src_coord);
    nir_def *middle = nir_fadd_imm(b, nir_ffloor(b, coord), 0.5);

    /* Halfway between two layers, OpenCL takes the even one. */
    if (tex->is_array) {
        const unsigned last = tex->coord_components - 1;
        nir_def *layer = nir_fround_even(b, nir_channel(b, coord, last));
        middle = nir_vector_insert_imm(b, middle, layer, last);
        coord = nir_vector_insert_imm(b, coord, layer, last);
    }
    qn_replace_texture_source(
        tex, nir_tex_src_coord,
        nir_bcsel(b, nir_iand(b, is_unnormalised, is_nearest), middle, coord));
    qn_normalise_coordinates(b, tex, is_unnormalised);
}

static bool lower_texture(nir_builder *b, nir_instr *instr, void *data)
{
    struct qn_cl_layout *layout = data;
    if (instr->type != nir_instr_type_tex)
        return false;
    nir_tex_instr *tex = nir_instr_as_tex(instr);
    b->cursor = nir_before_instr(instr);

    layout->texture_count = MAX2(layout->texture_count, tex->texture_index + 1);
    nir_tex_instr_add_src(tex, nir_tex_src_texture_handle,
                          ENTRY_HANDLE(b, qn_texture_entry, tex->texture_index));
    if (qn_texture_is_fetch(tex)) {
        nir_tex_instr_add_src(tex, nir_tex_src_sampler_handle,
                              ENTRY_HANDLE(b, qn_sampler_entry, 0));
    } else if (qn_texture_is_sampled(tex)) {
        layout->sampler_count = MAX2(layout->sampler_count, tex->sampler_index + 1);
        nir_tex_instr_add_src(tex, nir_tex_src_sampler_handle,
                              ENTRY_HANDLE(b, qn_sampler_entry, 1 + tex->sampler_index));
        normalise(b, tex);
    }
    return true;
}

/* OpenCL C cannot choose among images, so each number is a constant. */
static bool lower_image(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    struct qn_cl_layout *layout = data;
    if (!qn_is_numbered_image_use(intr))
        return false;
    b->cursor = nir_before_instr(&intr->instr);

    const unsigned number = nir_src_as_uint(intr->src[0]);
    layout->image_count = MAX2(layout->image_count, number + 1);
    if (nir_intrinsic_writes_external_memory(intr))
        layout->written_images |= BITFIELD64_BIT(number % QN_CL_MAX_IMAGES);
    qn_give_image_handle(intr, nir_imm_int(b, (int)((layout->texture_count + number) *
                                                        QN_SLOTS(struct qn_texture_entry) +
                                                    QN_ENTRY_SLOT(qn_texture_entry, image))));
    return true;
}

bool qn_cl_lower_images(nir_shader *nir, struct qn_cl_layout *layout)
{
    const bool progress =
        nir_shader_instructions_pass(nir, lower_texture, nir_metadata_control_flow, layout);
    return nir_shader_intrinsics_pass(nir, lower_image, nir_metadata_control_flow, layout) ||
           progress;
}
