/* Makes a kernel of a control shader, and a vertex shader of an evaluation shader. The first writes
 * a patch in memory (kernels/values.h), and the second is told its layout as it runs. */
#include "driver/geometry/lowering.h"

#define WORD_SHIFT 2

struct lowering {
    const nir_shader *library;
    uint64_t input_slots;
    nir_def *patch, *first_word;
    nir_def *vertex_slots, *patch_slots;
    nir_def *invocation, *index; /* of a control shader, and of an evaluation shader */
};

static nir_def *words_of(nir_builder *b, nir_def *slots)
{
    return nir_imul_imm(b, nir_bit_count(b, slots), QN_SLOT_WORDS);
}

/* The levels and the bounding box have consecutive slots, and are in the header in that order. */
static nir_def *word_in_patch(nir_builder *b, const struct lowering *state,
                              nir_intrinsic_instr *access)
{
    const nir_src *vertex = nir_get_io_arrayed_index_src(access);
    if (!vertex && nir_intrinsic_io_semantics(access).location < VARYING_SLOT_PATCH0)
        return qn_word_in_record(b, access, nir_imm_int64(b, -1), VARYING_SLOT_TESS_LEVEL_OUTER);
    if (!vertex) {
        return nir_iadd_imm(b,
                            qn_word_in_record(b, access, state->patch_slots, VARYING_SLOT_PATCH0),
                            QN_PATCH_HEADER_WORDS);
    }
    nir_def *last = nir_iadd_imm(b, QN_VALUE(b, source.patch_vertices), -1);
    nir_def *record = nir_imul(b, nir_umin(b, vertex->ssa, last), words_of(b, state->vertex_slots));
    nir_def *first = nir_iadd_imm(b, words_of(b, state->patch_slots), QN_PATCH_HEADER_WORDS);
    return nir_iadd(b, record,
                    nir_iadd(b, first, qn_word_in_record(b, access, state->vertex_slots, 0)));
}

static struct qn_memory_access locate(nir_builder *b, const struct lowering *state, nir_def *word)
{
    return (struct qn_memory_access){
        .base = QN_WIDE_VALUE(b, source.records),
        .index = nir_iadd_nuw(b, state->first_word, word),
        .shift = WORD_SHIFT,
        .element_size_B = sizeof(uint32_t),
        .access = state->index ? ACCESS_CAN_REORDER : 0,
    };
}

static nir_def *load_words(nir_builder *b, const struct lowering *state, nir_def *word,
                           const nir_intrinsic_instr *load)
{
    const struct qn_memory_access access = locate(b, state, word);
    return qn_nir_load(b, &access, load->def.num_components);
}

static void store_output(nir_builder *b, const struct lowering *state, nir_intrinsic_instr *store)
{
    nir_def *word = word_in_patch(b, state, store);
    for (unsigned mask = nir_intrinsic_write_mask(store); mask;) {
        int first, count;
        u_bit_scan_consecutive_range(&mask, &first, &count);
        const struct qn_memory_access access = locate(b, state, nir_iadd_imm(b, word, first));
        qn_nir_store(b, &access, nir_channels(b, store->src[0].ssa, BITFIELD_RANGE(first, count)));
    }
    nir_instr_remove(&store->instr);
}

/* A patch's invocations run in step, so they need only see each other's outputs. */
static void lower_barrier(nir_intrinsic_instr *barrier)
{
    const nir_variable_mode modes = nir_intrinsic_memory_modes(barrier);
    nir_intrinsic_set_execution_scope(barrier, SCOPE_NONE);
    nir_intrinsic_set_memory_scope(barrier,
                                   MAX2(nir_intrinsic_memory_scope(barrier), SCOPE_WORKGROUP));
    nir_intrinsic_set_memory_semantics(barrier, NIR_MEMORY_ACQ_REL);
    nir_intrinsic_set_memory_modes(barrier, (modes & ~nir_var_shader_out) | nir_var_mem_global);
}

static bool replace(nir_intrinsic_instr *load, nir_def *value)
{
    nir_def_replace(&load->def, value);
    return true;
}

static bool lower_in_control(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    const struct lowering *state = data;
    b->cursor = nir_before_instr(&intr->instr);
    switch (intr->intrinsic) {
    case nir_intrinsic_load_per_vertex_input:
        return replace(
            intr, qn_load_fed_input(b, state->library, intr, state->input_slots, state->patch));
    case nir_intrinsic_load_output:
    case nir_intrinsic_load_per_vertex_output:
        return replace(intr, load_words(b, state, word_in_patch(b, state, intr), intr));
    case nir_intrinsic_load_invocation_id:
        return replace(intr, state->invocation);
    case nir_intrinsic_load_primitive_id:
        return replace(intr, QN_CALL(b, state->library, "primitive_id", 1, state->patch));
    case nir_intrinsic_load_patch_vertices_in:
        return replace(intr, QN_VALUE(b, step.from.shape.corners));
    case nir_intrinsic_store_output:
    case nir_intrinsic_store_per_vertex_output:
        store_output(b, state, intr);
        return true;
    case nir_intrinsic_barrier:
        lower_barrier(intr);
        return true;
    default:
        return false;
    }
}

void qn_lower_control_to_kernel(nir_shader *nir, const nir_shader *library)
{
    const struct qn_stage_info info = qn_describe_stage(nir);
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    nir_cf_list body;
    nir_cf_list_extract(&body, &impl->body);

    nir_builder builder = nir_builder_at(nir_before_impl(impl)), *b = &builder;
    nir_def *place = qn_call(b, library, "control_invocation", 3, NULL);
    struct lowering state = {
        .library = library,
        .input_slots = info.input_slots,
        .patch = nir_channel(b, place, 0),
        .first_word = nir_imul(b, nir_channel(b, place, 0), QN_VALUE(b, source.patch_words)),
        .vertex_slots = nir_imm_int64(b, (int64_t)info.output_slots),
        .patch_slots = nir_imm_int64(b, info.patch_slots),
        .invocation = nir_channel(b, place, 1),
    };
    nir_push_if(b, nir_i2b(b, nir_channel(b, place, 2)));
    nir_cf_reinsert(&body, b->cursor);
    nir_metadata_preserve(impl, nir_metadata_none);
    nir_shader_intrinsics_pass(nir, lower_in_control, nir_metadata_none, &state);
}

static bool lower_in_evaluation(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    const struct lowering *state = data;
    b->cursor = nir_before_instr(&intr->instr);
    switch (intr->intrinsic) {
    case nir_intrinsic_load_input:
    case nir_intrinsic_load_per_vertex_input:
        return replace(intr, load_words(b, state, word_in_patch(b, state, intr), intr));
    case nir_intrinsic_load_tess_level_outer:
        return replace(intr, load_words(b, state, nir_imm_int(b, QN_PATCH_OUTER_LEVELS), intr));
    case nir_intrinsic_load_tess_level_inner:
        return replace(intr, load_words(b, state, nir_imm_int(b, QN_PATCH_INNER_LEVELS), intr));
    case nir_intrinsic_load_primitive_id:
        return replace(intr, load_words(b, state, nir_imm_int(b, QN_PATCH_ID), intr));
    case nir_intrinsic_load_patch_vertices_in:
        return replace(intr, QN_VALUE(b, source.patch_vertices));
    case nir_intrinsic_load_tess_coord:
        return replace(intr,
                       QN_CALL(b, state->library, "tessellated_coordinates", 3, state->index));
    default:
        return false;
    }
}

void qn_lower_evaluation_shader(nir_shader *nir)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    nir_builder builder = nir_builder_at(nir_before_impl(impl)), *b = &builder;
    nir_shader *library = qn_open_stage_library();
    struct lowering state = {
        .library = library,
        .vertex_slots = QN_WIDE_VALUE(b, source.vertex_slots),
        .patch_slots = nir_u2u64(b, QN_VALUE(b, source.patch_slots)),
        .index = QN_CALL(b, library, "tessellated_index", 1, nir_load_vertex_id(b)),
    };
    state.patch = nir_ushr_imm(b, state.index, QN_POINT_BITS);
    state.first_word = nir_imul(b, state.patch, QN_VALUE(b, source.patch_words));

    b->cursor = nir_after_impl(impl);
    qn_store_slot(b, VARYING_SLOT_PRIMITIVE_ID, nir_load_primitive_id(b), 1);
    nir_shader_intrinsics_pass(nir, lower_in_evaluation, nir_metadata_none, &state);
    ralloc_free(library);

    qn_relabel_shader(nir, MESA_SHADER_VERTEX);
    nir->info.inputs_read = 0;
    nir->info.outputs_written |= VARYING_BIT_PRIMITIVE_ID;
    qn_finish_calls(nir);
}
