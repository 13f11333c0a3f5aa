/* Gives textures, samplers, images and input attachments their handles. */
#include "driver/compiler/passes/textures.h"
#include "driver/vulkan/lowering.h"
#include "vk_nir_convert_ycbcr.h"

/* An array of arrays of descriptors is one array to Vulkan. */
static nir_def *flat_index(nir_builder *b, nir_deref_instr *deref)
{
    nir_def *index = nir_imm_int(b, 0);
    for (; deref->deref_type == nir_deref_type_array; deref = nir_deref_instr_parent(deref)) {
        const unsigned inner = MAX2(glsl_get_aoa_size(deref->type), 1);
        index = nir_iadd(b, index, nir_imul_imm(b, nir_u2u32(b, deref->arr.index.ssa), inner));
    }
    return index;
}

static struct qn_vk_place find_deref(nir_builder *b, const struct qn_vk_lowering *lowering,
                                     nir_def *source)
{
    nir_deref_instr *deref = nir_instr_as_deref(source->parent_instr);
    const nir_variable *variable = nir_deref_instr_get_variable(deref);
    return qn_vk_find_descriptor(b, lowering, variable->data.descriptor_set, variable->data.binding,
                                 flat_index(b, deref));
}

static nir_def *values_handle(nir_builder *b, const struct qn_vk_place *place)
{
    return qn_make_image_handle(b, place->base, place->offset_B, place->is_always_mapped);
}

static void replace_result(nir_def *result, nir_def *value)
{
    nir_def_rewrite_uses_after(result, value, value->parent_instr);
}

static void zero_if(nir_builder *b, nir_def *result, nir_def *is_null)
{
    b->cursor = nir_after_instr(result->parent_instr);
    replace_result(result, nir_bcsel(b, is_null, nir_imm_zero(b, 1, result->bit_size), result));
}

/* Texels of a format without alpha read as 1 there even outside the view, but not in a null one. */
static void zero_if_no_view(nir_builder *b, const struct qn_vk_lowering *lowering,
                            const struct qn_vk_place *place, nir_def *result)
{
    if (lowering->robustness.null_storage_buffer_descriptor) {
        nir_def *element_B =
            qn_vk_load_descriptor(b, place, offsetof(struct qn_image_values, element_B), 1);
        zero_if(b, result, nir_ieq_imm(b, element_B, 0));
    }
}

/* ---- Textures ---- */

/* Gives the texture's slot, and returns its descriptor. */
static nir_def *add_texture_handle(nir_builder *b, const struct qn_vk_lowering *lowering,
                                   nir_tex_instr *tex, const struct qn_vk_place *place)
{
    nir_def *descriptor = qn_vk_load_descriptor(b, place, 0, 2),
            *slot = nir_channel(b, descriptor, 0);
    nir_def *plane = nir_steal_tex_src(tex, nir_tex_src_plane);

    if (plane)
        slot = nir_iadd(b, slot, nir_imul_imm(b, plane, QN_SLOTS_PER_TEXTURE));
    if (lowering->robustness.null_storage_buffer_descriptor) {
        nir_def *null_slot = nir_imm_int(b, (int)qn_null_texture_slot(qn_texture_dimension(tex)));
        slot = nir_bcsel(b, nir_ieq_imm(b, nir_channel(b, descriptor, 0), 0), null_slot, slot);
    }
    nir_tex_instr_add_src(tex, nir_tex_src_texture_handle, qn_nir_table_texture(b, slot));
    return descriptor;
}

static bool serves_vkd3d(const struct qn_vk_lowering *lowering)
{
    return qn_vk_physical_of(lowering->device)->serves_vkd3d;
}

static bool may_be_unnormalised(const struct qn_vk_lowering *lowering, const nir_tex_instr *tex)
{
    if (tex->sampler_dim != GLSL_SAMPLER_DIM_1D && tex->sampler_dim != GLSL_SAMPLER_DIM_2D)
        return false;
    if (serves_vkd3d(lowering))
        return qn_texture_has_lod(tex) && !tex->is_shadow;
    return (tex->op == nir_texop_txl || tex->op == nir_texop_txd) && !tex->is_array &&
           !tex->is_shadow && !qn_texture_source(tex, nir_tex_src_offset) &&
           !qn_texture_source(tex, nir_tex_src_projector);
}

/* Reads layer 0 of an array instead. No other query cares, nor does a cube or a volume. */
static void read_as_array(nir_builder *b, nir_tex_instr *tex)
{
    nir_def *coord = qn_texture_source(tex, nir_tex_src_coord);
    if (!coord || tex->is_array ||
        (tex->sampler_dim != GLSL_SAMPLER_DIM_1D && tex->sampler_dim != GLSL_SAMPLER_DIM_2D &&
         tex->sampler_dim != GLSL_SAMPLER_DIM_MS))
        return;
    tex->is_array = true;
    if (tex->op != nir_texop_lod)
        qn_replace_texture_source(tex, nir_tex_src_coord,
                                  nir_pad_vector_imm_int(b, coord, 0, ++tex->coord_components));
}

static void add_sampler_handle(nir_builder *b, const struct qn_vk_lowering *lowering,
                               nir_tex_instr *tex, const struct qn_vk_place *place,
                               nir_def *texture_descriptor)
{
    nir_def *descriptor =
        qn_vk_load_descriptor(b, place, offsetof(struct qn_vk_combined_descriptor, sampler), 2);
    nir_def *halves = nir_channel(b, descriptor, 1);

    if (tex->sampler_dim == GLSL_SAMPLER_DIM_2D && !tex->is_shadow)
        tex->backend_flags = QN_VIEW_MAY_BE_PADDED;
    tex->sampler_non_uniform |= tex->texture_non_uniform;
    nir_tex_instr_add_src(tex, nir_tex_src_sampler_handle,
                          qn_nir_table_sampler(b, nir_channel(b, descriptor, 0),
                                               nir_iand_imm(b, halves, UINT16_MAX),
                                               nir_channel(b, texture_descriptor, 1)));
    if (may_be_unnormalised(lowering, tex))
        qn_normalise_coordinates(b, tex, nir_ugt_imm(b, halves, UINT16_MAX));
}

static void lower_texture(nir_builder *b, struct qn_vk_lowering *lowering, nir_tex_instr *tex)
{
    nir_def *texture = nir_steal_tex_src(tex, nir_tex_src_texture_deref);
    const struct qn_vk_place place = find_deref(b, lowering, texture);
    nir_def *sampler = nir_steal_tex_src(tex, nir_tex_src_sampler_deref);

    if (tex->sampler_dim == GLSL_SAMPLER_DIM_BUF) {
        nir_tex_instr_add_src(tex, nir_tex_src_texture_handle, values_handle(b, &place));
        zero_if_no_view(b, lowering, &place, &tex->def);
        return;
    }
    if (serves_vkd3d(lowering))
        read_as_array(b, tex);
    nir_def *descriptor = add_texture_handle(b, lowering, tex, &place);
    nir_def *is_null = nir_ieq_imm(b, nir_channel(b, descriptor, 0), 0);
    if (qn_texture_is_fetch(tex)) {
        nir_tex_instr_add_src(tex, nir_tex_src_sampler_handle, qn_nir_table_fetch_sampler(b));
    } else if (nir_tex_instr_need_sampler(tex)) {
        const struct qn_vk_place sampler_place = sampler ? find_deref(b, lowering, sampler) : place;
        add_sampler_handle(b, lowering, tex, &sampler_place, descriptor);
    }
    if (qn_is_input_attachment(tex))
        return;

    lowering->facts.reads_images = true;
    if (lowering->robustness.null_storage_buffer_descriptor)
        zero_if(b, &tex->def, is_null);
}

/* ---- Images ---- */

static void lower_input_attachment(nir_builder *b, struct qn_vk_lowering *lowering,
                                   nir_intrinsic_instr *load)
{
    nir_deref_instr *deref = nir_src_as_deref(load->src[0]);
    const nir_variable *variable = nir_deref_instr_get_variable(deref);
    const bool is_multisampled = nir_intrinsic_image_dim(load) == GLSL_SAMPLER_DIM_SUBPASS_MS;
    const bool has_number = variable->data.index != (unsigned)NIR_VARIABLE_NO_INDEX;
    const bool is_element =
        deref->deref_type == nir_deref_type_array && nir_src_is_const(deref->arr.index);

    lowering->facts.reads_unnumbered_input |= !has_number;
    nir_tex_instr *tex = qn_nir_read_input_attachment(
        b,
        has_number ? variable->data.index + (is_element ? nir_src_as_uint(deref->arr.index) : 0)
                   : QN_MAX_INPUT_ATTACHMENTS,
        is_multisampled ? load->src[2].ssa : NULL, nir_intrinsic_dest_type(load));
    nir_tex_instr_add_src(tex, nir_tex_src_texture_deref, &deref->def);
    nir_def_replace(&load->def, nir_trim_vector(b, &tex->def, load->def.num_components));
    b->cursor = nir_before_instr(&tex->instr);
    lower_texture(b, lowering, tex);
}

static bool lower_image(nir_builder *b, struct qn_vk_lowering *lowering, nir_intrinsic_instr *intr)
{
    const nir_intrinsic_op op = intr->intrinsic;
    if (op != nir_intrinsic_image_deref_load && op != nir_intrinsic_image_deref_store &&
        op != nir_intrinsic_image_deref_atomic && op != nir_intrinsic_image_deref_atomic_swap &&
        op != nir_intrinsic_image_deref_sparse_load && op != nir_intrinsic_image_deref_size &&
        op != nir_intrinsic_image_deref_samples)
        return false;

    const enum glsl_sampler_dim dimension = nir_intrinsic_image_dim(intr);
    if (dimension == GLSL_SAMPLER_DIM_SUBPASS || dimension == GLSL_SAMPLER_DIM_SUBPASS_MS) {
        lower_input_attachment(b, lowering, intr);
        return true;
    }
    const struct qn_vk_place place = find_deref(b, lowering, intr->src[0].ssa);
    lowering->facts.reads_images = true;
    nir_rewrite_image_intrinsic(intr, values_handle(b, &place), true);
    /* Most GPUs convert a store by the view's format, so programs such as Godot declare any format
     * for an image that they only write. */
    if (op == nir_intrinsic_image_deref_store && nir_intrinsic_access(intr) & ACCESS_NON_READABLE)
        nir_intrinsic_set_format(intr, PIPE_FORMAT_NONE);
    if (op == nir_intrinsic_image_deref_load || op == nir_intrinsic_image_deref_sparse_load)
        zero_if_no_view(b, lowering, &place, &intr->def);
    return true;
}

static bool lower_instruction(nir_builder *b, nir_instr *instr, void *lowering)
{
    b->cursor = nir_before_instr(instr);
    if (instr->type == nir_instr_type_intrinsic)
        return lower_image(b, lowering, nir_instr_as_intrinsic(instr));
    if (instr->type == nir_instr_type_tex)
        lower_texture(b, lowering, nir_instr_as_tex(instr));
    return instr->type == nir_instr_type_tex;
}

static const struct vk_ycbcr_conversion_state *find_conversion(const void *data, uint32_t set,
                                                               uint32_t number, uint32_t index)
{
    const struct qn_vk_lowering *lowering = data;
    const struct qn_vk_set_layout *layout = qn_vk_set_layout(lowering->info->set_layouts[set]);
    const struct qn_vk_binding *binding = &layout->bindings[number];
    if (!binding->has_immutable_samplers || index >= binding->count)
        return NULL;
    const struct vk_ycbcr_conversion_state *conversion =
        &layout->samplers[binding->first_sampler + index].conversion;
    return conversion->format ? conversion : NULL;
}

void qn_vk_lower_images(nir_shader *nir, struct qn_vk_lowering *lowering)
{
    NIR_PASS(_, nir, nir_vk_lower_ycbcr_tex, find_conversion, lowering);
    NIR_PASS(_, nir, nir_shader_instructions_pass, lower_instruction, nir_metadata_control_flow,
             lowering);
}
