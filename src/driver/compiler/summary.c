/* Finds what a driver needs to know of a shader before it has a key. */
#include "driver/compiler/passes/passes.h"
#include "driver/compiler/passes/textures.h"

struct survey {
    struct qn_shader_summary summary;
    unsigned output_words;
    bool uses_textures;
};

static void note_varying(struct qn_shader_summary *summary, nir_intrinsic_instr *load)
{
    unsigned slot =
        nir_intrinsic_io_semantics(load).location + nir_src_as_uint(*nir_get_io_offset_src(load));

    summary->reads_primitive_id |= slot == VARYING_SLOT_PRIMITIVE_ID;
    summary->reads_facing |= slot == VARYING_SLOT_FACE;
    if (slot >= VARYING_SLOT_TEX0 && slot <= VARYING_SLOT_TEX7)
        summary->texture_coordinate_slots |= BITFIELD_BIT(slot - VARYING_SLOT_TEX0);
}

static void note_output(struct survey *survey, gl_shader_stage stage, unsigned location)
{
    struct qn_shader_summary *summary = &survey->summary;

    survey->output_words++;
    summary->writes_viewport |= stage != MESA_SHADER_FRAGMENT && location == VARYING_SLOT_VIEWPORT;
    if (stage != MESA_SHADER_FRAGMENT)
        summary->writes_point_size |= location == VARYING_SLOT_PSIZ;
    else if (location == FRAG_RESULT_COLOR)
        summary->attachment_mask = BITFIELD_MASK(QN_MAX_ATTACHMENTS);
    else if (location >= FRAG_RESULT_DATA0)
        summary->attachment_mask |= BITFIELD_BIT(location - FRAG_RESULT_DATA0);
    else
        summary->affects_tests = true;
}

static void note_intrinsic(struct survey *survey, gl_shader_stage stage, nir_intrinsic_instr *intr)
{
    struct qn_shader_summary *summary = &survey->summary;

    summary->has_side_effects |= nir_intrinsic_writes_external_memory(intr);
    switch (intr->intrinsic) {
    case nir_intrinsic_load_input:
    case nir_intrinsic_load_interpolated_input:
        if (stage == MESA_SHADER_VERTEX)
            summary->attribute_mask |=
                BITFIELD_BIT(nir_intrinsic_base(intr) + nir_src_as_uint(intr->src[0]));
        else if (stage == MESA_SHADER_FRAGMENT)
            note_varying(summary, intr);
        break;
    case nir_intrinsic_load_primitive_id:
        summary->reads_primitive_id = true;
        break;
    case nir_intrinsic_load_first_vertex:
    case nir_intrinsic_load_base_instance:
    case nir_intrinsic_load_draw_id:
    case nir_intrinsic_load_is_indexed_draw:
        summary->reads_draw_parameters = true;
        break;
    case nir_intrinsic_load_output:
        if (stage == MESA_SHADER_FRAGMENT)
            summary->input_attachment_mask |= BITFIELD_BIT(qn_fetched_attachment(intr));
        break;
    case nir_intrinsic_load_front_face:
        summary->reads_facing = true;
        break;
    case nir_intrinsic_load_sample_mask_in:
        summary->reads_coverage = true;
        break;
    case nir_intrinsic_load_barycentric_centroid:
    case nir_intrinsic_load_barycentric_at_sample:
        summary->reads_centroid = true;
        break;
    case nir_intrinsic_demote:
    case nir_intrinsic_demote_if:
        summary->affects_tests = true;
        break;
    case nir_intrinsic_store_output:
        note_output(survey, stage, nir_intrinsic_io_semantics(intr).location);
        break;
    default:
        break;
    }
}

static bool note_instruction(nir_builder *b, nir_instr *instr, void *data)
{
    struct survey *survey = data;

    if (instr->type == nir_instr_type_intrinsic) {
        note_intrinsic(survey, b->shader->info.stage, nir_instr_as_intrinsic(instr));
    } else if (instr->type == nir_instr_type_tex) {
        const nir_tex_instr *tex = nir_instr_as_tex(instr);

        survey->uses_textures = true;
        survey->summary.uses_samplers |= qn_texture_is_sampled(tex);
        if (qn_is_input_attachment(tex) && tex->texture_index < QN_MAX_INPUT_ATTACHMENTS)
            survey->summary.input_attachment_mask |= BITFIELD_BIT(tex->texture_index);
    }
    return false;
}

struct qn_shader_summary qn_summarise_shader(nir_shader *nir)
{
    struct survey survey = {.summary.writes_memory = nir->info.writes_memory};
    struct qn_shader_summary *summary = &survey.summary;

    nir_shader_instructions_pass(nir, note_instruction, nir_metadata_all, &survey);

    /* A viewport index is published twice: as it is, and with the layer. So is a cull distance. An
     * evaluation shader gains the primitive ID. */
    summary->clip_distances = nir->info.clip_distance_array_size;
    summary->cull_distances = nir->info.cull_distance_array_size;
    survey.output_words += 1 + summary->cull_distances + (nir->info.stage == MESA_SHADER_TESS_EVAL);
    summary->has_surplus_outputs =
        qn_has_surplus_outputs(survey.output_words, survey.uses_textures);
    return *summary;
}
