/* Builds the programs that fill a tile before its first fragment and store it after its last. */
#include "driver/compiler/passes/passes.h"
#include "driver/compiler/tile_format.h"

#define EXPORT_OFFSET_SHIFT 16

static nir_builder start_program(const char *name)
{
    return nir_builder_init_simple_shader(MESA_SHADER_FRAGMENT, qn_nir_options(), "%s", name);
}

static bool is_in_tile(const struct qn_tile_format *tile, unsigned attachment)
{
    return tile->formats[attachment] != PIPE_FORMAT_NONE &&
           !(tile->spilled & BITFIELD_BIT(attachment));
}

static nir_def *all_samples(nir_builder *b, const struct qn_tile_format *tile)
{
    return nir_imm_int(b, (int)BITFIELD_MASK(tile->samples));
}

static nir_def *fetch_texel(nir_builder *b, const struct qn_background_key *key,
                            unsigned attachment, unsigned sample)
{
    bool multisampled = key->tile.samples > 1;
    bool is_volume = key->volume_mask & BITFIELD_BIT(attachment);
    enum glsl_sampler_dim dimension = is_volume ? GLSL_SAMPLER_DIM_3D : GLSL_SAMPLER_DIM_2D;
    nir_tex_instr *tex = nir_tex_instr_create(b->shader, 4);
    nir_def *coord = nir_load_pixel_quince(b);

    if (key->layered)
        coord =
            nir_vec3(b, nir_channel(b, coord, 0), nir_channel(b, coord, 1), nir_load_layer_id(b));
    tex->op = multisampled ? nir_texop_txf_ms : nir_texop_txf;
    tex->sampler_dim = multisampled ? GLSL_SAMPLER_DIM_MS : dimension;
    tex->is_array = key->layered && !is_volume;
    tex->coord_components = coord->num_components;
    tex->dest_type = util_format_is_pure_integer(key->tile.formats[attachment]) ? nir_type_uint32
                                                                                : nir_type_float32;
    tex->src[0] = nir_tex_src_for_ssa(nir_tex_src_coord, coord);
    tex->src[1] = nir_tex_src_for_ssa(multisampled ? nir_tex_src_ms_index : nir_tex_src_lod,
                                      nir_imm_int(b, (int)sample));
    tex->src[2] =
        nir_tex_src_for_ssa(nir_tex_src_texture_handle, nir_imm_ivec2(b, (int)attachment, 0));
    tex->src[3] = nir_tex_src_for_ssa(nir_tex_src_sampler_handle, nir_imm_ivec2(b, 0, 0));
    nir_def_init(&tex->instr, &tex->def, 4, 32);
    nir_builder_instr_insert(b, &tex->instr);
    return &tex->def;
}

static void load_attachment(nir_builder *b, const struct qn_background_key *key,
                            unsigned attachment, unsigned offset_B)
{
    for (unsigned sample = 0; sample < key->tile.samples; sample++) {
        qn_tile_store_colour(b, util_format_linear(key->tile.formats[attachment]), offset_B,
                             nir_imm_int(b, 1 << sample), fetch_texel(b, key, attachment, sample));
    }
}

static void clear_attachment(nir_builder *b, struct qn_lowering *state,
                             const struct qn_tile_format *tile, unsigned attachment,
                             unsigned offset_B)
{
    unsigned count = qn_tile_word_count(tile->formats[attachment]);
    nir_def *words = qn_load_stage_words(b, state, offset_B, count);

    for (unsigned i = 0; i < count; i++)
        nir_store_tile_quince(b, nir_channel(b, words, i), all_samples(b, tile),
                              .base = offset_B / 4 + i);
}

struct qn_shader *qn_compile_background(const struct qn_background_key *key)
{
    nir_builder b = start_program("background");
    struct qn_lowering state = qn_lowering_begin(QN_WHOLE_SHADER);
    struct qn_tile_layout layout;

    qn_tile_layout_init(&layout, &key->tile);
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++) {
        if (!is_in_tile(&key->tile, i))
            continue;
        if (key->clear_mask & BITFIELD_BIT(i))
            clear_attachment(&b, &state, &key->tile, i, layout.offset_B[i]);
        else if (key->load_mask & BITFIELD_BIT(i))
            load_attachment(&b, key, i, layout.offset_B[i]);
    }
    if (key->tile.spilled)
        nir_store_tile_quince(&b, nir_imm_int(&b, 0), all_samples(&b, &key->tile),
                              .base = layout.marker_B / 4);
    NIR_PASS(_, b.shader, qn_nir_lower_textures, &state, false);
    return qn_finish_shader(b.shader, &state, NULL);
}

static enum qn_blkst_mode export_mode(const struct qn_end_of_tile_key *key)
{
    if (key->tile.samples > 1)
        return key->layered ? QN_BLKST_MS_ARRAY : QN_BLKST_MS;
    return key->layered ? QN_BLKST_2D_ARRAY : QN_BLKST_2D;
}

static void export_attachment(nir_builder *b, const struct qn_end_of_tile_key *key,
                              const struct qn_tile_layout *layout, unsigned attachment)
{
    enum qn_blkst_mode mode = export_mode(key);
    nir_def *tile = nir_load_workgroup_id(b);
    nir_def *words[4] = {
        nir_imul_imm(b, nir_channel(b, tile, 0), layout->width_px),
        nir_imul_imm(b, nir_channel(b, tile, 1), layout->height_px),
        key->layered ? nir_load_layer_id(b) : nir_imm_int(b, 0),
    };

    words[mode == QN_BLKST_2D ? 2 : 3] =
        nir_imm_int(b, layout->offset_B[attachment] << EXPORT_OFFSET_SHIFT);
    qn_nir_export_tile(b, attachment, mode, qn_tile_export_format(key->tile.formats[attachment]),
                       words);
}

struct qn_shader *qn_compile_end_of_tile(const struct qn_end_of_tile_key *key)
{
    nir_builder b = start_program("end of tile");
    struct qn_lowering state = qn_lowering_begin(QN_WHOLE_SHADER);
    struct qn_tile_layout layout;

    qn_tile_layout_init(&layout, &key->tile);
    u_foreach_bit(i, key->store_mask) {
        if (is_in_tile(&key->tile, i))
            export_attachment(&b, key, &layout, i);
    }
    return qn_finish_shader(b.shader, &state, NULL);
}
