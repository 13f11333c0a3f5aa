/* The records of a mesh shader's vertices and primitives: how it writes them, and their reader. */
#include "driver/geometry/lowering.h"
#include "driver/geometry/mesh.h"
#include "nir_deref.h"

#define INDICES_BIT BITFIELD64_BIT(VARYING_SLOT_PRIMITIVE_INDICES)
#define CULL_BIT BITFIELD64_BIT(VARYING_SLOT_CULL_PRIMITIVE)

static bool is_of_primitives(const nir_variable *output)
{
    return output->data.per_primitive || output->data.location == VARYING_SLOT_PRIMITIVE_INDICES;
}

static unsigned words_of(const struct glsl_type *type)
{
    return QN_SLOT_WORDS * glsl_count_attribute_slots(type, false);
}

/* Clip and cull distances are packed four to a slot. */
static void note_output(struct qn_mesh_info *info, const nir_variable *output)
{
    const struct glsl_type *type = glsl_get_array_element(output->type);
    const struct glsl_type *inner = glsl_without_array(type);
    const unsigned first = output->data.location_frac;
    const bool is_simple = glsl_type_is_vector_or_scalar(inner) && !glsl_type_is_64bit(inner);
    const unsigned end = output->data.compact ? first + glsl_get_length(type) : words_of(type);

    for (unsigned word = 0; word < end; word++) {
        const unsigned slot = output->data.location + word / QN_SLOT_WORDS;
        const unsigned place = output->data.compact ? word : word % QN_SLOT_WORDS;
        if (place < first && is_simple)
            continue;
        if (output->data.compact || !is_simple || place < first + glsl_get_vector_elements(inner))
            info->components[slot] |= BITFIELD_BIT(word % QN_SLOT_WORDS);
        *(is_of_primitives(output) ? &info->primitive_slots : &info->vertex_slots) |=
            BITFIELD64_BIT(slot);
    }
}

/* Of a record, in words from the start of all of its kind. */
static nir_def *record_word(nir_builder *b, const struct qn_mesh_info *info, bool of_primitives,
                            nir_def *workgroup, nir_def *number)
{
    const unsigned most = of_primitives ? info->max_primitives : info->max_vertices;
    nir_def *record =
        nir_iadd_nuw(b, nir_imul_imm(b, workgroup, most), nir_umin_imm(b, number, most - 1));
    return nir_imul_imm(
        b, record, qn_record_words(of_primitives ? info->primitive_slots : info->vertex_slots));
}

static nir_def *word_in_output(nir_builder *b, const nir_variable *output, nir_deref_instr **path)
{
    nir_def *word = nir_imm_int(b, output->data.location_frac);
    for (; path[1]; path++) {
        const struct glsl_type *outer = path[0]->type, *inner = path[1]->type;
        if (path[1]->deref_type == nir_deref_type_struct) {
            for (unsigned i = 0; i < path[1]->strct.index; i++)
                word = nir_iadd_imm(b, word, words_of(glsl_get_struct_field(outer, i)));
        } else {
            const bool is_packed = output->data.compact || glsl_type_is_vector(outer);
            const unsigned count = glsl_type_is_vector(outer) ? glsl_get_vector_elements(outer)
                                                              : glsl_get_length(outer);
            nir_def *index = nir_umin_imm(b, nir_u2u32(b, path[1]->arr.index.ssa), count - 1);
            word = nir_iadd(
                b, word,
                nir_imul_imm(b, index,
                             is_packed ? 1u + glsl_type_is_64bit(inner) : words_of(inner)));
        }
    }
    return word;
}

/* As the fragment shader's inputs will have them. */
static nir_def *to_words(nir_builder *b, nir_def *scalar, const struct glsl_type *type)
{
    if (scalar->bit_size == 64)
        return nir_unpack_64_2x32(b, scalar);
    if (scalar->bit_size == 1)
        return nir_b2i32(b, scalar);
    return nir_convert_to_bit_size(
        b, scalar, nir_alu_type_get_base_type(nir_get_nir_type_for_glsl_type(type)), 32);
}

/* A mesh shader may not read its outputs. */
static bool lower_store(nir_builder *b, nir_intrinsic_instr *store, void *data)
{
    const struct qn_mesh_info *info = data;
    nir_deref_instr *deref =
        store->intrinsic == nir_intrinsic_store_deref ? nir_src_as_deref(store->src[0]) : NULL;
    if (!deref || !nir_deref_mode_is(deref, nir_var_shader_out))
        return false;

    const nir_variable *output = nir_deref_instr_get_variable(deref);
    const bool of_primitives = is_of_primitives(output);
    nir_def *value = store->src[1].ssa;
    nir_deref_path path;

    b->cursor = nir_before_instr(&store->instr);
    nir_deref_path_init(&path, deref, NULL);
    nir_def *base =
        of_primitives ? QN_WIDE_VALUE(b, step.mesh.primitives) : QN_WIDE_VALUE(b, step.emitted);
    nir_def *word = nir_iadd_nuw(b, word_in_output(b, output, path.path + 1),
                                 record_word(b, info, of_primitives, qn_own_workgroup(b),
                                             nir_u2u32(b, path.path[1]->arr.index.ssa)));
    word = nir_iadd_imm_nuw(
        b, word,
        qn_slot_offset_words(of_primitives ? info->primitive_slots : info->vertex_slots,
                             output->data.location));
    nir_deref_path_finish(&path);

    if (value->bit_size == 32 &&
        nir_intrinsic_write_mask(store) == BITFIELD_MASK(value->num_components)) {
        qn_store_words(b, base, word, value);
    } else {
        u_foreach_bit(i, nir_intrinsic_write_mask(store)) {
            nir_def *words = to_words(b, nir_channel(b, value, i), deref->type);
            qn_store_words(b, base, nir_iadd_imm_nuw(b, word, (uint64_t)i * words->num_components),
                           words);
        }
    }
    nir_instr_remove(&store->instr);
    return true;
}

static void store_count(nir_builder *b, nir_def *count)
{
    nir_push_if(b, nir_ieq_imm(b, nir_load_local_invocation_index(b), 0));
    qn_store_words(b, QN_WIDE_VALUE(b, step.end_counts), qn_own_workgroup(b), count);
    nir_pop_if(b, NULL);
}

static bool lower_counts(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    const struct qn_mesh_info *info = data;
    if (intr->intrinsic != nir_intrinsic_set_vertex_and_primitive_count)
        return false;
    b->cursor = nir_before_instr(&intr->instr);
    store_count(b, nir_bcsel(b, nir_ieq_imm(b, intr->src[0].ssa, 0), nir_imm_int(b, 0),
                             nir_umin_imm(b, intr->src[1].ssa, info->max_primitives)));
    nir_instr_remove(&intr->instr);
    return true;
}

/* Until the shader says otherwise, it has no primitives, and culls none. */
static void start_afresh(nir_shader *nir, const struct qn_mesh_info *info)
{
    nir_function_impl *impl = nir_shader_get_entrypoint(nir);
    nir_builder builder = nir_builder_at(nir_before_impl(impl)), *b = &builder;
    const unsigned threads = nir_static_workgroup_size(nir);

    store_count(b, nir_imm_int(b, 0));
    nir_metadata_preserve(impl, nir_metadata_none);
    if (!(info->primitive_slots & CULL_BIT))
        return;
    for (unsigned first = 0; first < info->max_primitives; first += threads) {
        nir_def *number = nir_iadd_imm(b, nir_load_local_invocation_index(b), first);
        nir_def *word = nir_iadd_imm_nuw(
            b, record_word(b, info, true, qn_own_workgroup(b), number),
            qn_slot_offset_words(info->primitive_slots, VARYING_SLOT_CULL_PRIMITIVE));
        qn_store_words(b, QN_WIDE_VALUE(b, step.mesh.primitives), word, nir_imm_int(b, 0));
    }
    nir_barrier(b, SCOPE_WORKGROUP, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL, nir_var_mem_global);
}

void qn_lower_mesh_outputs(nir_shader *nir, struct qn_mesh_info *info)
{
    info->max_vertices = MAX2(nir->info.mesh.max_vertices_out, 1);
    info->max_primitives = MAX2(nir->info.mesh.max_primitives_out, 1);
    info->corners = mesa_vertices_per_prim(nir->info.mesh.primitive_type);
    info->clip_distances = nir->info.clip_distance_array_size;
    info->cull_distances = nir->info.cull_distance_array_size;
    info->vertex_slots = VARYING_BIT_POS;
    info->components[VARYING_SLOT_POS] = BITFIELD_MASK(QN_SLOT_WORDS);
    info->primitive_slots = INDICES_BIT;
    nir_foreach_shader_out_variable(output, nir) note_output(info, output);

    nir_shader_intrinsics_pass(nir, lower_store, nir_metadata_control_flow, info);
    nir_shader_intrinsics_pass(nir, lower_counts, nir_metadata_none, info);
    nir_remove_dead_derefs(nir);
    start_afresh(nir, info);
}

/* ---- The reader ---- */

static nir_def *load_words(nir_builder *b, nir_def *base, nir_def *record, uint64_t slots,
                           unsigned slot, unsigned count)
{
    return qn_load_constant_words(
        b, base, nir_iadd_imm_nuw(b, record, qn_slot_offset_words(slots, slot)), 2, count);
}

static void pass_on(nir_builder *b, const struct qn_mesh_info *info, nir_def *base, nir_def *record,
                    uint64_t slots)
{
    u_foreach_bit64(slot, slots & ~(INDICES_BIT | CULL_BIT)) {
        const unsigned components = info->components[slot];
        qn_store_slot(b, slot, load_words(b, base, record, slots, slot, util_last_bit(components)),
                      components);
        b->shader->info.outputs_written |= BITFIELD64_BIT(slot);
    }
}

/* An index is the number of a vertex's record, or else names a corner of a primitive's. */
nir_shader *qn_build_mesh_reader(const struct qn_mesh_info *info)
{
    nir_builder builder = qn_begin_own_shader(MESA_SHADER_VERTEX, "mesh reader"), *b = &builder;
    nir_def *index = nir_load_vertex_id(b);
    nir_def *vertex = nir_imul_imm(b, index, qn_record_words(info->vertex_slots));

    b->shader->info.clip_distance_array_size = info->clip_distances;
    b->shader->info.cull_distance_array_size = info->cull_distances;
    if (qn_mesh_shades_primitives(info)) {
        nir_def *base = QN_WIDE_VALUE(b, source.primitives);
        nir_def *number = nir_ushr_imm(b, index, QN_MESH_CORNER_BITS);
        nir_def *primitive = nir_imul_imm(b, number, qn_record_words(info->primitive_slots));
        nir_def *corner = nir_iand_imm(b, index, BITFIELD_MASK(QN_MESH_CORNER_BITS));

        pass_on(b, info, base, primitive, info->primitive_slots);
        vertex = record_word(b, info, false, nir_udiv_imm(b, number, info->max_primitives),
                             load_words(b, base, nir_iadd_nuw(b, primitive, corner),
                                        info->primitive_slots, VARYING_SLOT_PRIMITIVE_INDICES, 1));
    }
    pass_on(b, info, QN_WIDE_VALUE(b, source.records), vertex, info->vertex_slots);
    return b->shader;
}
