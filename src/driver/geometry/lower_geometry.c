/* Makes a kernel of a geometry shader. It runs once for each invocation, and has room for all that
 * it may emit. Beside the vertices, it notes each primitive that it ends. */
#include "driver/geometry/lowering.h"

struct lowering {
    const nir_shader *library;
    struct qn_stage_info info;
    nir_def *primitive;

    nir_variable *outputs[QN_OUTPUT_SLOTS][QN_SLOT_WORDS];
    nir_variable *vertices, *primitives, *strip_length; /* so far */
};

static nir_variable *zeroed_variable(nir_builder *b)
{
    nir_variable *variable = nir_local_variable_create(b->impl, glsl_uint_type(), NULL);
    nir_store_var(b, variable, nir_imm_int(b, 0), 1);
    return variable;
}

static void count_if(nir_builder *b, nir_variable *counter, nir_def *condition)
{
    nir_store_var(b, counter, nir_iadd(b, nir_load_var(b, counter), nir_b2i32(b, condition)), 1);
}

static void store_output(nir_builder *b, struct lowering *state, nir_intrinsic_instr *store)
{
    nir_variable **words = state->outputs[qn_varying_slot(store)] + nir_intrinsic_component(store);
    u_foreach_bit(i, nir_intrinsic_write_mask(store))
        nir_store_var(b, words[i], nir_channel(b, store->src[0].ssa, i), 1);
}

static void write_record(nir_builder *b, const struct lowering *state, nir_def *vertex)
{
    const uint64_t slots = state->info.output_slots;
    nir_def *number = QN_CALL(b, state->library, "emitted_record", 1, vertex);
    nir_def *record = nir_imul_imm(b, number, qn_record_words(slots));
    u_foreach_bit64(slot, slots) {
        nir_def *words[QN_SLOT_WORDS];
        for (unsigned i = 0; i < QN_SLOT_WORDS; i++)
            words[i] = nir_load_var(b, state->outputs[slot][i]);
        qn_store_words(b, QN_WIDE_VALUE(b, step.emitted),
                       nir_iadd_imm_nuw(b, record, qn_slot_offset_words(slots, slot)),
                       nir_vec(b, words, QN_SLOT_WORDS));
    }
}

/* The counts change outside any `if`, so that they fold at once in a shader without branches. Only
 * points may go to several streams, so one strip is enough. */
static void emit_vertex(nir_builder *b, struct lowering *state, unsigned stream)
{
    const int64_t earlier_corners = mesa_vertices_per_prim(state->info.output_primitive) - 1;
    nir_def *vertex = nir_load_var(b, state->vertices);
    nir_def *in_strip = nir_iadd_imm(b, nir_load_var(b, state->strip_length), -earlier_corners);
    nir_def *fits = nir_ult_imm(b, vertex, state->info.max_vertices);
    nir_def *ends_primitive = nir_iand(b, fits, nir_ige_imm(b, in_strip, 0));

    nir_push_if(b, fits);
    write_record(b, state, vertex);
    nir_pop_if(b, NULL);
    nir_push_if(b, ends_primitive);
    QN_CALL(b, state->library, "note_end", 0, nir_load_var(b, state->primitives), vertex, in_strip,
            nir_imm_int(b, (int)stream));
    nir_pop_if(b, NULL);

    count_if(b, state->vertices, fits);
    count_if(b, state->strip_length, fits);
    count_if(b, state->primitives, ends_primitive);
}

static nir_def *load_value(nir_builder *b, const struct lowering *state, nir_intrinsic_instr *load)
{
    switch (load->intrinsic) {
    case nir_intrinsic_load_per_vertex_input:
        return qn_load_fed_input(b, state->library, load, state->info.input_slots,
                                 state->primitive);
    case nir_intrinsic_load_primitive_id:
        return QN_CALL(b, state->library, "primitive_id", 1, state->primitive);
    case nir_intrinsic_load_invocation_id:
        return nir_umod_imm(b, qn_thread(b), state->info.invocations);
    case nir_intrinsic_load_instance_id: /* Only a driver's own shader has it. */
        return QN_CALL(b, state->library, "instance_of", 1, state->primitive);
    default:
        return NULL;
    }
}

static bool lower_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    struct lowering *state = data;
    b->cursor = nir_before_instr(&intr->instr);

    nir_def *value = load_value(b, state, intr);
    if (value)
        nir_def_rewrite_uses(&intr->def, value);
    else if (intr->intrinsic == nir_intrinsic_store_output)
        store_output(b, state, intr);
    else if (intr->intrinsic == nir_intrinsic_emit_vertex)
        emit_vertex(b, state, nir_intrinsic_stream_id(intr));
    else if (intr->intrinsic == nir_intrinsic_end_primitive)
        nir_store_var(b, state->strip_length, nir_imm_int(b, 0), 1);
    else
        return false;
    nir_instr_remove(&intr->instr);
    return true;
}

void qn_lower_geometry_to_kernel(nir_shader *nir, const nir_shader *library)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    nir_builder builder = nir_builder_at(nir_before_impl(impl)), *b = &builder;
    struct lowering state = {.library = library, .info = qn_describe_stage(nir)};

    state.primitive = nir_udiv_imm(b, qn_thread(b), state.info.invocations);
    state.vertices = zeroed_variable(b);
    state.primitives = zeroed_variable(b);
    state.strip_length = zeroed_variable(b);
    u_foreach_bit64(slot, state.info.output_slots) {
        for (unsigned i = 0; i < QN_SLOT_WORDS; i++)
            state.outputs[slot][i] = zeroed_variable(b);
    }
    nir_shader_intrinsics_pass(nir, lower_intrinsic, nir_metadata_none, &state);

    b->cursor = nir_after_impl(impl);
    qn_store_words(b, QN_WIDE_VALUE(b, step.end_counts), qn_thread(b),
                   nir_load_var(b, state.primitives));
}
