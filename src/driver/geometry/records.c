/* How a lowered shader reaches the records of vertices. */
#include "driver/geometry/lowering.h"

#include "stages.spv.h"

#define WORD_SHIFT 2

static_assert(offsetof(struct qn_geometry_values, source) == QN_VERTEX_VALUES_B &&
                  QN_XFB_BUFFERS == QN_MAX_XFB_BUFFERS,
              "the kernels cannot include the compiler's header");

nir_shader *qn_open_stage_library(void)
{
    return qn_library_to_nir(&(const struct qn_own_kernel)QN_FUNCTION(stages, "stages"));
}

nir_def *qn_thread(nir_builder *b)
{
    return nir_channel(b, nir_load_global_invocation_id(b, 32), 0);
}

/* An index past its array is clamped, so that it stays inside the record. */
nir_def *qn_word_in_record(nir_builder *b, nir_intrinsic_instr *access, nir_def *slots,
                           unsigned first_slot)
{
    const nir_io_semantics io = nir_intrinsic_io_semantics(access);
    const nir_src *offset = nir_get_io_offset_src(access);
    nir_def *slot =
        nir_src_is_const(*offset) ? offset->ssa : nir_umin_imm(b, offset->ssa, io.num_slots - 1);
    nir_def *own_bit =
        nir_ishl(b, nir_imm_int64(b, 1), nir_iadd_imm(b, slot, io.location - first_slot));
    nir_def *earlier = nir_bit_count(b, nir_iand(b, slots, nir_iadd_imm(b, own_bit, -1)));
    return nir_iadd_imm(b, nir_imul_imm(b, earlier, QN_SLOT_WORDS),
                        nir_intrinsic_component(access));
}

nir_def *qn_load_fed_input(nir_builder *b, const nir_shader *library, nir_intrinsic_instr *load,
                           uint64_t slots, nir_def *primitive)
{
    nir_def *corner = load->src[0].ssa;
    if (b->shader->info.stage != MESA_SHADER_GEOMETRY || !nir_src_is_const(load->src[0]))
        corner = nir_umin(b, corner, nir_iadd_imm(b, QN_VALUE(b, step.from.shape.corners), -1));

    nir_def *record = QN_CALL(b, library, "fed_record", 1, primitive, corner);
    nir_def *word = nir_iadd_nuw(b, nir_imul_imm(b, record, qn_record_words(slots)),
                                 qn_word_in_record(b, load, nir_imm_int64(b, (int64_t)slots), 0));
    return qn_load_constant_words(b, QN_WIDE_VALUE(b, step.fed), word, WORD_SHIFT,
                                  load->def.num_components);
}

void qn_store_words(nir_builder *b, nir_def *address, nir_def *word, nir_def *value)
{
    const struct qn_memory_access access = {
        .base = address, .index = word, .shift = WORD_SHIFT, .element_size_B = sizeof(uint32_t)};
    qn_nir_store(b, &access, value);
}

void qn_relabel_shader(nir_shader *nir, gl_shader_stage stage)
{
    nir->info.stage = stage;
    memset(&nir->info.vs, 0, sizeof(nir->info.vs));
    memset(&nir->info.cs, 0, sizeof(nir->info.cs));
    nir_foreach_variable_with_modes_safe(variable, nir, nir_var_shader_in | nir_var_shader_out)
        exec_node_remove(&variable->node);
    nir_metadata_preserve(nir_shader_get_entrypoint(nir), nir_metadata_none);
}

nir_def *qn_load_vertex_slot(nir_builder *b, nir_def *vertex, unsigned slot)
{
    return nir_load_per_vertex_input(b, QN_SLOT_WORDS, 32, vertex, nir_imm_int(b, 0),
                                     .dest_type = nir_type_uint32, .io_semantics.location = slot,
                                     .io_semantics.num_slots = 1);
}

void qn_store_slot(nir_builder *b, unsigned slot, nir_def *value, unsigned components)
{
    nir_store_output(b, value, nir_imm_int(b, 0), .write_mask = components,
                     .src_type = nir_type_uint32, .io_semantics.location = slot,
                     .io_semantics.num_slots = 1);
}
