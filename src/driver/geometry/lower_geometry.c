/* Makes a kernel of a geometry shader: one that counts what it emits, or one that writes it. */
#include "driver/compiler/passes/passes.h"
#include "driver/geometry/lowering.h"

struct lowering {
    struct qn_geometry_shader_info info;
    struct qn_topology input, output;
    struct qn_primitive primitive;
    bool writes;
    struct qn_item_results results; /* if it writes */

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

static nir_def *load_input(nir_builder *b, struct lowering *state, nir_intrinsic_instr *load)
{
    const uint64_t slots = state->info.input_slots;
    nir_def *position = nir_select_from_ssa_def_array(
        b, state->primitive.positions, qn_topology_corners(state->input), load->src[0].ssa);
    nir_def *first = nir_imul(b, state->primitive.instance, qn_load_draw_arguments(b, 0).count);
    nir_def *record =
        nir_iadd(b, QN_PLANNED(b, inputs),
                 nir_imul_imm(b, nir_iadd(b, first, position), qn_record_words(slots)));
    unsigned word =
        qn_slot_offset_words(slots, qn_varying_slot(load)) + nir_intrinsic_component(load);
    return qn_load_constant_words(b, QN_ADDRESS(b, heap.address), nir_iadd_imm_nuw(b, record, word),
                                  2, load->def.num_components);
}

static void store_output(nir_builder *b, struct lowering *state, nir_intrinsic_instr *store)
{
    nir_variable **words = state->outputs[qn_varying_slot(store)] + nir_intrinsic_component(store);
    u_foreach_bit(i, nir_intrinsic_write_mask(store))
        nir_store_var(b, words[i], nir_channel(b, store->src[0].ssa, i), 1);
}

static void write_record(nir_builder *b, const struct lowering *state, nir_def *number)
{
    const uint64_t slots = state->info.output_slots;
    nir_def *record = nir_imul_imm(b, number, qn_record_words(slots));
    u_foreach_bit64(slot, slots) {
        nir_def *words[QN_SLOT_WORDS];
        for (unsigned i = 0; i < QN_SLOT_WORDS; i++)
            words[i] = nir_load_var(b, state->outputs[slot][i]);
        qn_store_heap(b, nir_iadd_imm_nuw(b, record, qn_slot_offset_words(slots, slot)),
                      nir_vec(b, words, QN_SLOT_WORDS));
    }
}

/* The indices of the primitive that the record with this number ends. */
static void write_indices(nir_builder *b, const struct lowering *state, nir_def *number)
{
    const unsigned corners = qn_topology_corners(state->output);
    nir_def *before = nir_load_var(b, state->strip_length);
    nir_def *positions[QN_MAX_CORNERS];
    qn_nir_find_corners(b, state->output, nir_iadd_imm(b, before, 1 - (int64_t)corners),
                        nir_iadd_imm(b, before, 1), positions);

    nir_def *place = nir_iadd(b, state->results.index_place,
                              nir_imul_imm(b, nir_load_var(b, state->primitives), corners));
    qn_store_heap(b, place,
                  nir_iadd(b, nir_vec(b, positions, corners), nir_isub(b, number, before)));
}

/* The counts change outside any `if`, so that they fold at once in a shader without branches. */
static void emit_vertex(nir_builder *b, struct lowering *state)
{
    nir_def *vertices = nir_load_var(b, state->vertices);
    nir_def *fits = nir_ult_imm(b, vertices, state->info.max_vertices);
    nir_def *ends_primitive = nir_iand(b, fits,
                                       nir_uge_imm(b, nir_load_var(b, state->strip_length),
                                                   qn_topology_corners(state->output) - 1));
    if (state->writes) {
        nir_def *number = nir_iadd(b, state->results.first_record, vertices);
        nir_push_if(b, fits);
        write_record(b, state, number);
        nir_pop_if(b, NULL);
        nir_push_if(b, ends_primitive);
        write_indices(b, state, number);
        nir_pop_if(b, NULL);
    }
    count_if(b, state->vertices, fits);
    count_if(b, state->strip_length, fits);
    count_if(b, state->primitives, ends_primitive);
}

static bool lower_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    struct lowering *state = data;
    b->cursor = nir_before_instr(&intr->instr);
    switch (intr->intrinsic) {
    case nir_intrinsic_load_per_vertex_input:
        nir_def_rewrite_uses(&intr->def, load_input(b, state, intr));
        break;
    case nir_intrinsic_load_primitive_id:
        nir_def_rewrite_uses(&intr->def,
                             nir_iadd(b, state->primitive.id, QN_CARRIED(b, primitives)));
        break;
    case nir_intrinsic_load_instance_id: /* Only the outline shader has it. */
        nir_def_rewrite_uses(&intr->def, state->primitive.instance);
        break;
    case nir_intrinsic_store_output:
        store_output(b, state, intr);
        break;
    case nir_intrinsic_emit_vertex:
        emit_vertex(b, state);
        break;
    case nir_intrinsic_end_primitive:
        nir_store_var(b, state->strip_length, nir_imm_int(b, 0), 1);
        break;
    default:
        return false;
    }
    nir_instr_remove(&intr->instr);
    return true;
}

/* The two kernels must take the same branches, so no rounding may depend on what else is live. */
static bool make_exact(UNUSED nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
    alu->exact = true;
    return true;
}

void qn_lower_geometry_to_kernel(nir_shader *nir, const struct qn_geometry_variant *variant)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    nir_builder builder = nir_builder_at(nir_before_impl(impl)), *b = &builder;
    struct lowering state = {
        .info = qn_describe_geometry_shader(nir),
        .input = variant->topology,
        .output = {nir->info.gs.output_primitive, variant->topology.first_vertex_provokes, false},
        .writes = variant->role == QN_ROLE_EMIT,
    };
    nir_shader_alu_pass(nir, make_exact, nir_metadata_all, NULL);

    state.primitive = qn_find_primitive(b, state.input, qn_thread(b));
    if (state.writes)
        state.results = qn_find_results(b);
    state.vertices = zeroed_variable(b);
    state.primitives = zeroed_variable(b);
    state.strip_length = zeroed_variable(b);
    u_foreach_bit64(slot, state.info.output_slots) {
        for (unsigned i = 0; i < QN_SLOT_WORDS; i++)
            state.outputs[slot][i] = zeroed_variable(b);
    }
    nir_shader_intrinsics_pass(nir, lower_intrinsic, nir_metadata_none, &state);

    b->cursor = nir_after_impl(impl);
    if (!state.writes)
        qn_publish_counts(b, nir_load_var(b, state.vertices), nir_load_var(b, state.primitives));
}
