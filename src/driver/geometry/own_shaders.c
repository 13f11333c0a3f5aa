/* Builds the shaders that only hand vertices on. */
#include "driver/geometry/lowering.h"
#include "nir_xfb_info.h"

#define WHOLE_SLOT BITFIELD_MASK(QN_SLOT_WORDS)

nir_builder qn_begin_own_shader(gl_shader_stage stage, const char *name)
{
    nir_builder b = nir_builder_init_simple_shader(stage, qn_nir_options(), "%s", name);
    b.shader->info.io_lowered = true;
    return b;
}

/* Gives a shader the meaning of another's outputs, and finds the components that this writes. */
static void take_over_outputs(nir_shader *nir, const nir_shader *before,
                              uint8_t components[QN_OUTPUT_SLOTS])
{
    nir->info.clip_distance_array_size = before->info.clip_distance_array_size;
    nir->info.cull_distance_array_size = before->info.cull_distance_array_size;
    if (before->xfb_info) {
        nir->xfb_info =
            ralloc_memdup(nir, before->xfb_info, nir_xfb_info_size(before->xfb_info->output_count));
    }
    nir_foreach_block(block, nir_shader_get_entrypoint(before)) {
        nir_foreach_instr(instr, block) {
            nir_intrinsic_instr *store =
                instr->type == nir_instr_type_intrinsic ? nir_instr_as_intrinsic(instr) : NULL;
            if (store && store->intrinsic == nir_intrinsic_store_output) {
                components[qn_varying_slot(store)] |= nir_intrinsic_write_mask(store)
                                                      << nir_intrinsic_component(store);
            }
        }
    }
}

nir_shader *qn_build_reader(const nir_shader *geometry)
{
    const uint64_t slots = qn_describe_stage(geometry).output_slots;
    nir_builder builder = qn_begin_own_shader(MESA_SHADER_VERTEX, "reader"), *b = &builder;
    uint8_t components[QN_OUTPUT_SLOTS] = {[VARYING_SLOT_POS] = WHOLE_SLOT};
    nir_def *record = nir_imul_imm(b, nir_load_vertex_id(b), qn_record_words(slots));

    take_over_outputs(b->shader, geometry, components);
    u_foreach_bit64(slot, slots) {
        nir_def *word = nir_iadd_imm_nuw(b, record, qn_slot_offset_words(slots, slot));
        nir_def *value = qn_load_constant_words(b, QN_WIDE_VALUE(b, source.records), word, 2,
                                                util_last_bit(components[slot]));
        qn_store_slot(b, slot, value, components[slot]);
    }
    b->shader->info.outputs_written = slots;
    return b->shader;
}

nir_shader *qn_build_passing_geometry_shader(const nir_shader *vertex, unsigned corners)
{
    static const enum mesa_prim inputs[] = {MESA_PRIM_POINTS, MESA_PRIM_LINES, MESA_PRIM_TRIANGLES};
    static const enum mesa_prim outputs[] = {MESA_PRIM_POINTS, MESA_PRIM_LINE_STRIP,
                                             MESA_PRIM_TRIANGLE_STRIP};
    nir_builder builder = qn_begin_own_shader(MESA_SHADER_GEOMETRY, "passing"), *b = &builder;
    shader_info *info = &b->shader->info;
    uint8_t components[QN_OUTPUT_SLOTS] = {0};

    take_over_outputs(b->shader, vertex, components);
    components[VARYING_SLOT_PRIMITIVE_ID] = components[VARYING_SLOT_EDGE] = 0;
    for (unsigned corner = 0; corner < corners; corner++) {
        for (unsigned slot = 0; slot < QN_OUTPUT_SLOTS; slot++) {
            if (components[slot]) {
                qn_store_slot(b, slot, qn_load_vertex_slot(b, nir_imm_int(b, (int)corner), slot),
                              components[slot]);
            }
        }
        qn_store_slot(b, VARYING_SLOT_PRIMITIVE_ID, nir_load_primitive_id(b), 1);
        nir_emit_vertex(b);
    }
    info->gs.input_primitive = inputs[corners - 1];
    info->gs.output_primitive = outputs[corners - 1];
    info->gs.vertices_in = info->gs.vertices_out = corners;
    return b->shader;
}

nir_shader *qn_build_passing_control_shader(uint64_t slots)
{
    const unsigned levels_B = offsetof(struct qn_geometry_values, step.default_levels);
    nir_builder builder = qn_begin_own_shader(MESA_SHADER_TESS_CTRL, "passing"), *b = &builder;
    nir_def *vertex = nir_load_invocation_id(b);

    u_foreach_bit64(slot, slots) {
        nir_store_per_vertex_output(b, qn_load_vertex_slot(b, vertex, slot), vertex,
                                    nir_imm_int(b, 0), .src_type = nir_type_uint32,
                                    .io_semantics.location = slot, .io_semantics.num_slots = 1);
    }
    qn_store_slot(b, VARYING_SLOT_TESS_LEVEL_OUTER, qn_load_argument(b, levels_B, 4), WHOLE_SLOT);
    qn_store_slot(b, VARYING_SLOT_TESS_LEVEL_INNER,
                  qn_load_argument(b, levels_B + 4 * sizeof(float), 2), BITFIELD_MASK(2));
    return b->shader;
}
