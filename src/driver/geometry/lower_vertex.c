/* Makes a kernel of a vertex shader: it finds its own vertex, and stores its outputs in memory. */
#include "driver/compiler/passes/passes.h"
#include "driver/geometry/lowering.h"
#include "nir_xfb_info.h"

struct vertex {
    struct qn_draw_arguments draw;
    nir_def *id, *instance;
};

/* A thread that feeds stands for a position of an instance. One that does xfb stands for a corner
 * of a primitive. */
static struct vertex find_vertex(nir_builder *b, const struct qn_geometry_variant *variant)
{
    struct vertex vertex = {.draw = qn_load_draw_arguments(b, variant->index_size_B)};
    nir_def *thread = qn_thread(b), *position;

    if (variant->role == QN_ROLE_FEED) {
        vertex.instance = nir_udiv(b, thread, vertex.draw.count);
        position = nir_isub(b, thread, nir_imul(b, vertex.instance, vertex.draw.count));
    } else {
        unsigned corners = qn_topology_corners(variant->topology);
        struct qn_primitive primitive =
            qn_find_primitive(b, variant->topology, nir_udiv_imm(b, thread, corners));
        vertex.instance = primitive.instance;
        position = nir_select_from_ssa_def_array(b, primitive.positions, corners,
                                                 nir_umod_imm(b, thread, corners));
    }
    vertex.instance = nir_iadd(b, vertex.instance, QN_VALUE(b, first_instance));
    vertex.id =
        nir_iadd(b, qn_load_index(b, variant->index_size_B, position), vertex.draw.base_vertex);
    return vertex;
}

static nir_def *system_value(const struct vertex *vertex, nir_intrinsic_op op)
{
    switch (op) {
    case nir_intrinsic_load_vertex_id:
        return vertex->id;
    case nir_intrinsic_load_instance_id:
        return vertex->instance;
    case nir_intrinsic_load_first_vertex:
        return vertex->draw.base_vertex;
    case nir_intrinsic_load_base_instance:
        return vertex->draw.base_instance;
    default:
        return NULL;
    }
}

static bool replace_system_value(UNUSED nir_builder *b, nir_intrinsic_instr *intr, void *vertex)
{
    nir_def *value = system_value(vertex, intr->intrinsic);
    if (value)
        nir_def_replace(&intr->def, value);
    return value;
}

/* The components of a mask, without gaps. Those that the shader leaves unwritten are 0. */
static nir_def *gather(nir_builder *b, nir_def *const components[4], unsigned mask)
{
    nir_def *words[4];
    unsigned count = 0;
    u_foreach_bit(i, mask)
        words[count++] = components[i] ? components[i] : nir_imm_int(b, 0);
    return nir_vec(b, words, count);
}

static void store_record(nir_builder *b, const struct qn_outputs *outputs, uint64_t slots)
{
    nir_def *record =
        nir_iadd(b, QN_PLANNED(b, inputs), nir_imul_imm(b, qn_thread(b), qn_record_words(slots)));
    u_foreach_bit64(slot, slots) {
        qn_store_heap(b, nir_iadd_imm_nuw(b, record, qn_slot_offset_words(slots, slot)),
                      gather(b, outputs->values[slot], BITFIELD_MASK(QN_SLOT_WORDS)));
    }
}

static void store_xfb_output(nir_builder *b, const struct qn_outputs *outputs,
                             const nir_xfb_output_info *output)
{
    unsigned stride_B = b->shader->xfb_info->buffers[output->buffer].stride;
    nir_def *record_B = nir_iadd(b, QN_PLANNED(b, xfb_starts_B[output->buffer]),
                                 nir_imul_imm(b, qn_thread(b), stride_B));
    const struct qn_memory_access access = {
        .base = QN_ADDRESS(b, xfb.buffers[output->buffer].address),
        .index = nir_iadd_imm_nuw(b, record_B, output->offset),
        .element_size_B = sizeof(uint32_t),
    };
    if (output->component_mask)
        qn_nir_store(b, &access,
                     gather(b, outputs->values[output->location], output->component_mask));
}

/* The attributes' values lie before all else in qn_geometry_values, so that what the compiler later
 * finds to be read of those covers them. */
static void fetch_attributes(nir_shader *nir, const struct qn_geometry_key *key)
{
    struct qn_lowering state = qn_lowering_begin(QN_WHOLE_SHADER);
    qn_nir_lower_vertex_fetch(nir, &state, key->attributes);
}

void qn_lower_vertex_to_kernel(nir_shader *nir, const struct qn_geometry_key *key)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    nir_builder builder = nir_builder_at(nir_after_impl(impl)), *b = &builder;
    struct qn_outputs outputs;

    qn_nir_take_outputs(nir, &outputs);
    b->cursor = nir_after_impl(impl);
    if (key->variant.role == QN_ROLE_FEED) {
        store_record(b, &outputs, key->variant.fed_slots);
    } else {
        for (unsigned i = 0; nir->xfb_info && i < nir->xfb_info->output_count; i++)
            store_xfb_output(b, &outputs, &nir->xfb_info->outputs[i]);
    }
    qn_nir_sweep(nir);
    fetch_attributes(nir, key);

    b->cursor = nir_before_impl(impl);
    struct vertex vertex = find_vertex(b, &key->variant);
    nir_shader_intrinsics_pass(nir, replace_system_value, nir_metadata_control_flow, &vertex);
}
