/* Lowers OpenGL's numbered buffers, textures and images to addresses and handles. */
#include "driver/gallium/binding_layout.h"

#include "driver/compiler/passes/passes.h"
#include "driver/compiler/passes/textures.h"
#include "hw/images.h"

/* ---- What the shader uses ---- */

/* The units that an instruction may name: one, or the rest of an array of samplers. */
static unsigned texture_units(nir_shader *nir, const nir_tex_instr *tex)
{
    unsigned first = tex->texture_index, end = first + 1;

    if (qn_texture_source(tex, nir_tex_src_texture_offset)) {
        nir_foreach_uniform_variable (variable, nir) {
            unsigned start = variable->data.binding;
            if (start <= first && glsl_type_is_sampler(glsl_without_array(variable->type)))
                end = MAX2(end, start + glsl_get_aoa_size(variable->type));
        }
    }
    assert(end <= QN_MAX_SAMPLERS);
    return BITFIELD_RANGE(first, end - first);
}

static bool uses_sampler(const nir_tex_instr *tex)
{
    return qn_texture_is_sampled(tex) || tex->op == nir_texop_lod;
}

static bool compares_once(const nir_tex_instr *tex)
{
    return tex->is_shadow && qn_texture_has_lod(tex);
}

static void note_texture(struct qn_binding_layout *layout, const nir_tex_instr *tex, unsigned units)
{
    layout->texture_count = MAX2(layout->texture_count, util_last_bit(units));
    layout->uses_fetch_sampler |= qn_texture_is_fetch(tex);
    if (tex->sampler_dim == GLSL_SAMPLER_DIM_BUF)
        layout->buffer_textures |= units;
    if (uses_sampler(tex))
        layout->sampler_count = MAX2(layout->sampler_count, util_last_bit(units));
    if (compares_once(tex) && tex->def.num_components > 1)
        layout->unswizzled_textures |= units;
    if (qn_texture_is_fetch(tex) || uses_sampler(tex)) {
        layout->described_textures |= units;
        u_foreach_bit (unit, units)
            layout->dimensions[unit] = qn_texture_dimension(tex);
    }
}

/* Makes `count` cover a constant index, or else all that the shader declares. Returns the mask of
 * the indices that may be meant. */
static unsigned reach(uint8_t *count, nir_src index, unsigned declared, unsigned limit)
{
    bool is_known = nir_src_is_const(index);
    unsigned needed = CLAMP(is_known ? nir_src_as_uint(index) + 1 : declared, 1, limit);
    *count = MAX2(*count, needed);
    return is_known ? BITFIELD_BIT(needed - 1) : BITFIELD_MASK(needed);
}

static void note_intrinsic(struct qn_binding_layout *layout, const shader_info *info,
                           const nir_intrinsic_instr *intr)
{
    switch (intr->intrinsic) {
    case nir_intrinsic_load_ubo:
        reach(&layout->uniform_buffer_count, intr->src[0], info->num_ubos, QN_MAX_UNIFORM_BUFFERS);
        break;
    case nir_intrinsic_image_load:
    case nir_intrinsic_image_size:
    case nir_intrinsic_image_samples:
        reach(&layout->image_count, intr->src[0], info->num_images, QN_MAX_IMAGES);
        break;
    case nir_intrinsic_image_store:
    case nir_intrinsic_image_atomic:
    case nir_intrinsic_image_atomic_swap:
        layout->written_images |=
            reach(&layout->image_count, intr->src[0], info->num_images, QN_MAX_IMAGES);
        break;
    default:
        if (qn_accessed_buffer(intr))
            reach(&layout->storage_buffer_count, *qn_accessed_buffer(intr), info->num_ssbos,
                  QN_MAX_STORAGE_BUFFERS);
    }
}

static bool is_image_handle_use(const nir_intrinsic_instr *intr)
{
    return nir_intrinsic_has_image_dim(intr) && nir_src_bit_size(intr->src[0]) == 64;
}

static bool note_use(nir_builder *b, nir_instr *instr, void *data)
{
    struct qn_binding_layout *layout = data;
    if (instr->type == nir_instr_type_tex) {
        const nir_tex_instr *tex = nir_instr_as_tex(instr);
        if (qn_texture_source(tex, nir_tex_src_texture_handle))
            layout->uses_handles = true;
        else
            note_texture(layout, tex, texture_units(b->shader, tex));
    } else if (instr->type == nir_instr_type_intrinsic) {
        const nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
        note_intrinsic(layout, &b->shader->info, intr);
        if (is_image_handle_use(intr)) {
            layout->uses_handles = true;
            layout->writes_through_handles |= nir_intrinsic_writes_external_memory(intr);
        }
    }
    return false;
}

/* ---- Rewriting. An index past its array is clamped, so that it names something. ---- */

static nir_def *clamp_index(nir_builder *b, nir_src index, unsigned count)
{
    if (nir_src_is_const(index))
        return nir_imm_int(b, (int)MIN2(nir_src_as_uint(index), count - 1));
    return nir_umin_imm(b, index.ssa, count - 1);
}

static struct qn_buffer_location locate_buffer(nir_builder *b, const nir_intrinsic_instr *access,
                                               nir_src index, void *data)
{
    const struct qn_binding_layout *layout = data;
    bool is_uniform = access->intrinsic == nir_intrinsic_load_ubo;
    nir_def *entry = is_uniform
                         ? clamp_index(b, index, layout->uniform_buffer_count)
                         : nir_iadd_imm(b, clamp_index(b, index, layout->storage_buffer_count),
                                        layout->uniform_buffer_count);
    nir_def *range = qn_load_table_words(b, qn_load_root(b, QN_ROOT_BUFFERS), entry,
                                         util_logbase2(sizeof(struct qn_buffer_range)), 3);
    bool is_plain_uniform = is_uniform && nir_src_is_const(index) && !nir_src_as_uint(index) &&
                            nir_src_is_const(access->src[1]);

    return (struct qn_buffer_location){
        .address = nir_pack_64_2x32_split(b, nir_channel(b, range, 0), nir_channel(b, range, 1)),
        .size_B = nir_channel(b, range, 2),
        .is_checked = !is_plain_uniform,
        .is_always_mapped = true,
    };
}

static nir_def *load_number(nir_builder *b, unsigned offset_B, unsigned size_B)
{
    nir_def *words = nir_unpack_64_2x32(b, qn_load_root(b, QN_ROOT_NUMBERS));
    return qn_extract_bits(b, nir_channel(b, words, offset_B / 4), 8 * (offset_B % 4), 8 * size_B,
                           false);
}

#define NUMBER(b, member)                                                                          \
    load_number(b, offsetof(union qn_root_numbers, member),                                        \
                sizeof(((union qn_root_numbers *)0)->member))

/* These take slots of the stage's own part of a table. */
static nir_def *texture_slots(nir_builder *b, const struct qn_binding_layout *layout, nir_def *own)
{
    return layout->uses_handles ? nir_iadd(b, own, NUMBER(b, first_texture_slot)) : own;
}

static nir_def *sampler_slots(nir_builder *b, const struct qn_binding_layout *layout, nir_def *own)
{
    return layout->uses_handles ? nir_iadd(b, own, NUMBER(b, first_sampler_slot)) : own;
}

/* The handle of unit `first + offset`, where the values of unit `first` are at `values_slot`. */
static nir_def *make_handle(nir_builder *b, unsigned first, nir_def *offset, unsigned values_slot,
                            unsigned values_stride)
{
    if (!offset)
        return nir_imm_ivec2(b, (int)first, (int)values_slot);
    return nir_vec2(b, nir_iadd_imm(b, offset, first),
                    nir_iadd_imm(b, nir_imul_imm(b, offset, values_stride), values_slot));
}

/* The hardware returns a comparison in one channel; desktop GL's oldest functions want four. */
static void swizzle_comparison(nir_builder *b, nir_tex_instr *tex)
{
    unsigned count = tex->def.num_components;
    tex->is_new_style_shadow = true;
    tex->def.num_components = 1;
    b->cursor = nir_after_instr(&tex->instr);

    nir_def *masks = QN_TEXTURE_VALUE(b, tex, api), *channels[4];
    for (unsigned i = 0; i < count; i++) {
        nir_def *is_set = nir_test_mask(b, masks, BITFIELD_BIT(i));
        channels[i] = nir_bcsel(b, nir_channel(b, is_set, QN_COMPARED_CHANNELS), &tex->def,
                                nir_b2f32(b, nir_channel(b, is_set, QN_ONE_CHANNELS)));
    }
    nir_def *all = nir_vec(b, channels, count);
    nir_def_rewrite_uses_after(&tex->def, all, all->parent_instr);
}

/* GLSL wants an index to be the same in all lanes, but nothing holds a shader to that. */
static void lower_texture(nir_builder *b, const struct qn_binding_layout *layout,
                          nir_tex_instr *tex)
{
    const unsigned unit = tex->texture_index, units = texture_units(b->shader, tex);
    nir_def *offset = nir_steal_tex_src(tex, nir_tex_src_texture_offset);
    nir_steal_tex_src(tex, nir_tex_src_sampler_offset);
    if (offset)
        offset = nir_umin_imm(b, offset, util_bitcount(units) - 1);

    tex->texture_non_uniform = offset;
    nir_def *texture = make_handle(b, unit, offset, qn_texture_values_slot(layout, unit),
                                   QN_SLOTS(struct qn_image_values));
    nir_tex_instr_add_src(tex, nir_tex_src_texture_handle, texture_slots(b, layout, texture));
    if (qn_texture_is_fetch(tex) || uses_sampler(tex)) {
        /* A unit's texture and sampler have the same number, so equal textures are enough. */
        nir_def *sampler = uses_sampler(tex)
                               ? make_handle(b, unit, offset, qn_sampler_values_slot(layout, unit),
                                             QN_SLOTS(struct qn_sampler_values))
                               : nir_imm_ivec2(b, layout->sampler_count, 0);
        nir_tex_instr_add_src(tex, nir_tex_src_sampler_handle, sampler_slots(b, layout, sampler));
    }
    if (compares_once(tex) && (layout->unswizzled_textures & units))
        swizzle_comparison(b, tex);
}

static nir_def *entry_handle(nir_builder *b, nir_def *slot, unsigned values_slot)
{
    return nir_vec2(b, slot, nir_iadd_imm(b, slot, values_slot));
}

static void lower_bindless_texture(nir_builder *b, nir_tex_instr *tex)
{
    nir_def *handle = nir_steal_tex_src(tex, nir_tex_src_texture_handle);
    nir_steal_tex_src(tex, nir_tex_src_sampler_handle);

    tex->texture_non_uniform = !nir_src_is_always_uniform(nir_src_for_ssa(handle));
    nir_tex_instr_add_src(tex, nir_tex_src_texture_handle,
                          entry_handle(b, nir_unpack_64_2x32_split_x(b, handle),
                                       QN_ENTRY_SLOT(qn_texture_entry, values)));
    if (qn_texture_is_fetch(tex) || uses_sampler(tex)) {
        nir_def *slot =
            uses_sampler(tex) ? nir_unpack_64_2x32_split_y(b, handle) : nir_imm_int(b, 0);
        nir_tex_instr_add_src(tex, nir_tex_src_sampler_handle,
                              entry_handle(b, slot, QN_ENTRY_SLOT(qn_sampler_entry, values)));
    }
    if (compares_once(tex) && tex->def.num_components > 1)
        swizzle_comparison(b, tex);
}

static bool lower_image(nir_builder *b, const struct qn_binding_layout *layout,
                        nir_intrinsic_instr *intr)
{
    if (is_image_handle_use(intr)) {
        nir_src_rewrite(&intr->src[0],
                        nir_iadd_imm(b, nir_unpack_64_2x32_split_x(b, intr->src[0].ssa),
                                     QN_ENTRY_SLOT(qn_texture_entry, image)));
        return true;
    }
    if (!qn_is_numbered_image_use(intr))
        return false;

    nir_def *unit = clamp_index(b, intr->src[0], layout->image_count);
    nir_def *slot = nir_iadd_imm(b, nir_imul_imm(b, unit, QN_SLOTS(struct qn_image_values)),
                                 qn_image_slot(layout, 0));
    qn_give_image_handle(intr, texture_slots(b, layout, slot));
    return true;
}

static bool lower_use(nir_builder *b, nir_instr *instr, void *layout)
{
    b->cursor = nir_before_instr(instr);
    if (instr->type == nir_instr_type_tex) {
        nir_tex_instr *tex = nir_instr_as_tex(instr);
        if (qn_texture_source(tex, nir_tex_src_texture_handle))
            lower_bindless_texture(b, tex);
        else
            lower_texture(b, layout, tex);
        return true;
    }
    if (instr->type != nir_instr_type_intrinsic)
        return false;

    nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
    if (intr->intrinsic != nir_intrinsic_load_view_index)
        return lower_image(b, layout, intr);
    nir_def_replace(&intr->def, NUMBER(b, view));
    return true;
}

static void split_wide_accesses(nir_shader *nir)
{
    const nir_lower_mem_access_bit_sizes_options words = {
        .callback = qn_fit_access, .modes = nir_var_mem_ubo | nir_var_mem_ssbo};
    bool progress = false;
    NIR_PASS(progress, nir, nir_lower_mem_access_bit_sizes, &words);
    if (progress)
        qn_nir_optimize(nir);
}

const void *qn_lower_gl_bindings(nir_shader *nir)
{
    struct qn_binding_layout *layout = rzalloc(nir, struct qn_binding_layout);
    split_wide_accesses(nir);
    nir_shader_instructions_pass(nir, note_use, nir_metadata_all, layout);
    NIR_PASS(_, nir, nir_shader_instructions_pass, lower_use, nir_metadata_control_flow, layout);
    NIR_PASS(_, nir, qn_nir_lower_buffers, locate_buffer, layout);

    /* The compiler treats a handle as constant only if it sees a number. */
    if (layout->image_count)
        NIR_PASS(_, nir, nir_opt_constant_folding);
    return layout;
}
