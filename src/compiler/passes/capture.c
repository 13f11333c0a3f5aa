/* Makes the variant of a vertex shader that does transform feedback; see qn_capture_values. */
#include "compiler/passes/passes.h"
#include "nir_xfb_info.h"

#define CAPTURE_VALUE(b, state, member)                                                            \
    QN_STAGE_VALUE(b, state, struct qn_vertex_values, capture.member)

/* Odd triangles swap the two vertices that do not provoke, which keeps the winding. */
static nir_def *strip_position(nir_builder *b, nir_def *triangle, nir_def *corner,
                               bool first_provokes)
{
    unsigned provoking = first_provokes ? 0 : 2;
    nir_def *swaps = nir_iand(b, nir_test_mask(b, triangle, 1), nir_ine_imm(b, corner, provoking));
    nir_def *other = nir_isub_imm(b, 3 - provoking, corner);

    return nir_iadd(b, triangle, nir_bcsel(b, swaps, other, corner));
}

static nir_def *fan_position(nir_builder *b, nir_def *triangle, nir_def *corner,
                             bool first_provokes)
{
    nir_def *is_hub = nir_ieq_imm(b, corner, first_provokes ? 2 : 0);
    nir_def *rim = nir_iadd_imm(b, nir_iadd(b, triangle, corner), first_provokes);

    return nir_bcsel(b, is_hub, nir_imm_int(b, 0), rim);
}

/* Which vertex of the original draw, counting from its first, a point stands for. */
static nir_def *position_in_draw(nir_builder *b, struct qn_lowering *state,
                                 const struct qn_capture_key *key, nir_def *point)
{
    unsigned corners = mesa_vertices_per_prim(key->primitive);
    nir_def *primitive = nir_udiv_imm(b, point, corners);
    nir_def *corner = nir_isub(b, point, nir_imul_imm(b, primitive, corners));
    nir_def *along_line = nir_iadd(b, primitive, corner);

    switch (key->primitive) {
    case MESA_PRIM_LINE_STRIP:
        return along_line;
    case MESA_PRIM_LINE_LOOP:
        return nir_bcsel(b, nir_ieq(b, along_line, CAPTURE_VALUE(b, state, draw_vertex_count)),
                         nir_imm_int(b, 0), along_line);
    case MESA_PRIM_TRIANGLE_STRIP:
        return strip_position(b, primitive, corner, key->first_vertex_provokes);
    case MESA_PRIM_TRIANGLE_FAN:
        return fan_position(b, primitive, corner, key->first_vertex_provokes);
    default:
        return point;
    }
}

static nir_def *original_vertex(nir_builder *b, struct qn_lowering *state,
                                const struct qn_capture_key *key, nir_def *point)
{
    nir_def *vertex = position_in_draw(b, state, key, point);

    if (key->index_size_B) {
        struct qn_memory_access access = {
            .base = nir_pack_64_2x32(b, CAPTURE_VALUE(b, state, index_address)),
            .index = nir_umin(b, vertex, CAPTURE_VALUE(b, state, last_index)),
            .shift = util_logbase2(key->index_size_B),
            .element_size_B = key->index_size_B,
            .access = ACCESS_CAN_REORDER,
        };

        vertex = qn_nir_load(b, &access, 1);
    }
    return nir_iadd(b, vertex, nir_load_first_vertex(b));
}

static bool replace_vertex_id(UNUSED nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    nir_def **point_and_vertex = data;

    if (intr->intrinsic != nir_intrinsic_load_vertex_id || &intr->def == point_and_vertex[0])
        return false;
    nir_def_replace(&intr->def, point_and_vertex[1]);
    return true;
}

static void store_output(nir_builder *b, struct qn_lowering *state,
                         const struct qn_outputs *outputs, const nir_xfb_output_info *output,
                         nir_def *record)
{
    unsigned stride_B = b->shader->xfb_info->buffers[output->buffer].stride;
    nir_def *words[4];
    unsigned count = 0;

    u_foreach_bit(i, output->component_mask) {
        nir_def *value = outputs->values[output->location][i];

        words[count++] = value ? value : nir_imm_int(b, 0);
    }

    struct qn_memory_access access = {
        .base = nir_pack_64_2x32(b, CAPTURE_VALUE(b, state, addresses[output->buffer])),
        .index = nir_iadd_imm_nuw(b, nir_imul_imm(b, record, stride_B), output->offset),
        .element_size_B = 4,
    };

    if (count)
        qn_nir_store(b, &access, nir_vec(b, words, count));
}

bool qn_nir_lower_capture(nir_shader *nir, struct qn_lowering *state,
                          const struct qn_capture_key *key)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    nir_builder builder = nir_builder_at(nir_before_impl(impl)), *b = &builder;
    nir_def *point = nir_load_vertex_id(b);
    nir_def *point_and_vertex[] = {point, original_vertex(b, state, key, point)};
    struct qn_outputs outputs;

    nir_shader_intrinsics_pass(nir, replace_vertex_id, nir_metadata_control_flow, point_and_vertex);
    qn_nir_take_outputs(nir, &outputs);
    b->cursor = nir_after_impl(impl);

    nir_def *per_instance = CAPTURE_VALUE(b, state, vertices_per_instance);
    nir_def *record = nir_iadd(b, nir_imul(b, nir_load_instance_id(b), per_instance), point);

    nir_push_if(b, nir_ult(b, record, CAPTURE_VALUE(b, state, record_limit)));
    for (unsigned i = 0; nir->xfb_info && i < nir->xfb_info->output_count; i++)
        store_output(b, state, &outputs, &nir->xfb_info->outputs[i], record);
    nir_pop_if(b, NULL);
    nir_metadata_preserve(impl, nir_metadata_none);
    return true;
}
