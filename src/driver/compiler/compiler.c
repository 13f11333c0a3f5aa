/* The passes that end every compilation, compute shaders, and compiled shaders as bytes. */
#include "base/debug.h"
#include "driver/compiler/backend/backend.h"
#include "driver/compiler/passes/passes.h"
#include "hw/platform.h"
#include "util/blob.h"

size_t qn_shader_size_B(const struct qn_shader_info *info)
{
    return sizeof(struct qn_shader) + qn_table_offset_B(info) + info->table_size_B;
}

void qn_set_table(struct qn_shader *shader, const void *table)
{
    const struct qn_shader_info *info = &shader->info;
    const uint32_t end_B = info->body_size_B + info->preamble_size_B;
    memset(shader->code + end_B, 0, qn_table_offset_B(info) - end_B);
    if (info->table_size_B)
        memcpy(shader->code + qn_table_offset_B(info), table, info->table_size_B);
}

static bool note_root(UNUSED nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    struct qn_shader_resources *resources = data;

    if (intr->intrinsic == nir_intrinsic_load_preamble &&
        nir_intrinsic_base(intr) / 2 < QN_ROOT_COUNT)
        resources->root_mask |= BITFIELD_BIT(nir_intrinsic_base(intr) / 2);
    return false;
}

void qn_note_code_uses(struct qn_shader_info *info)
{
    const struct qn_code_uses *uses = &info->uses;

    info->resources.writes_memory = uses->memory_writes;
    if (info->stage == MESA_SHADER_FRAGMENT) {
        info->fragment.triggers_tests = uses->shader_tests;
        info->fragment.needs_earlier_fragments |= uses->tile_loads;
        info->fragment.needs_whole_quads = uses->quad_operations || uses->memory_writes;
    }
}

static void record_result(struct qn_shader_info *info, const struct qn_backend_result *result)
{
    info->body_size_B = result->body.size_B;
    info->preamble_size_B = result->preamble.size_B;
    info->publication_count = result->publication_words;
    info->frame_size_B = result->frame_size_B;
    info->uses = result->uses;
    info->statistics.instructions = result->body.stats.instructions;
    info->statistics.preamble_instructions = result->preamble.stats.instructions;
    info->statistics.registers = result->body.stats.registers;
    info->statistics.spills = result->body.stats.spills;
    info->statistics.fills = result->body.stats.fills;
    if (info->stage == MESA_SHADER_VERTEX)
        memcpy(info->vertex.interface.published, result->published, sizeof(result->published));
    qn_note_code_uses(info);
}

/* Returns NULL with no error if the preamble would spill. */
static struct qn_shader *generate_code(nir_shader *nir, struct qn_lowering *state)
{
    struct qn_backend_result result;

    if (qn_debug(QN_DEBUG_SHADERS))
        nir_print_shader(nir, stderr);
    if (!qn_backend_compile(nir, nir, &state->backend, &result)) {
        qn_lowering_fail(state, "%s", result.error);
        return NULL;
    }
    if (result.preamble_spills)
        return NULL;
    record_result(&state->info, &result);

    struct qn_shader *shader = malloc(qn_shader_size_B(&state->info));

    if (!shader) {
        qn_lowering_fail(state, "out of memory");
        return NULL;
    }
    memcpy(&shader->info, &state->info, sizeof(shader->info));
    memcpy(shader->code, result.body.bytes, result.body.size_B);
    if (result.preamble.size_B)
        memcpy(shader->code + result.body.size_B, result.preamble.bytes, result.preamble.size_B);
    qn_set_table(shader, nir->constant_data);
    return shader;
}

struct qn_lowering qn_lowering_begin(enum qn_part_place place)
{
    return (struct qn_lowering){
        .backend = {.place = place, .shared_root = QN_ROOT_SHARED_MEMORY},
        .stage_values_root = QN_ROOT_STAGE_VALUES,
        .table_root = QN_ROOT_SHARED_MEMORY,
        .first_uniform_word = 2 * QN_ROOT_COUNT,
    };
}

static struct qn_shader *finish(nir_shader *nir, struct qn_lowering *state, bool hoists)
{
    state->info.stage = nir->info.stage;
    if (state->error.message[0])
        return NULL;
    NIR_PASS(_, nir, qn_nir_place_constant_tables, state);
    NIR_PASS(_, nir, qn_nir_lower_system_values, state);
    qn_nir_optimize_lowered(nir);
    nir_shader_intrinsics_pass(nir, note_root, nir_metadata_all, &state->info.resources);
    if (state->first_uniform_word != QN_NO_PREAMBLE) {
        bool hoisted = false;

        state->info.statistics.uniform_registers = state->first_uniform_word;
        if (hoists)
            NIR_PASS(hoisted, nir, qn_nir_build_preamble, state);
        if (hoisted)
            qn_nir_sweep(nir);
    }
    return generate_code(nir, state);
}

static nir_shader *start_shader(const nir_shader *source, gl_shader_stage stage)
{
    return source ? nir_shader_clone(NULL, source)
                  : nir_builder_init_simple_shader(stage, qn_nir_options(), NULL).shader;
}

/* A preamble seldom spills, so starting again without one is cheaper than keeping a copy. */
struct qn_shader *qn_compile_copy(const nir_shader *source, const struct qn_lowering *start,
                                  qn_key_lowering *lower, const void *key,
                                  struct qn_compile_error *error)
{
    for (bool hoists = true;; hoists = false) {
        nir_shader *nir = start_shader(source, start->info.stage);
        struct qn_lowering state = *start;

        if (lower)
            lower(nir, &state, key);

        struct qn_shader *shader = finish(nir, &state, hoists);

        ralloc_free(nir);
        if (!shader && error)
            *error = state.error;
        if (shader || state.error.message[0])
            return shader;
    }
}

struct qn_shader *qn_finish_shader(nir_shader *nir, struct qn_lowering *state,
                                   struct qn_compile_error *error)
{
    struct qn_shader *shader = qn_compile_copy(nir, state, NULL, NULL, error);

    ralloc_free(nir);
    return shader;
}

void qn_nir_lower_handles(nir_shader *nir, struct qn_lowering *state, bool emulates_edges)
{
    NIR_PASS(_, nir, qn_nir_lower_residency);
    NIR_PASS(_, nir, qn_nir_bound_fetches);
    NIR_PASS(_, nir, qn_nir_lower_textures, state, emulates_edges);
    NIR_PASS(_, nir, qn_nir_lower_images);
}

static void lower_compute(nir_shader *nir, struct qn_lowering *state, const void *key)
{
    qn_nir_lower_handles(nir, state, ((const struct qn_compute_key *)key)->emulates_edges);
}

struct qn_shader *qn_compile_compute(const nir_shader *source, const struct qn_compute_key *key,
                                     struct qn_compile_error *error)
{
    struct qn_lowering state = qn_lowering_begin(QN_WHOLE_SHADER);

    /* Only a compute program has shared memory, and only it may have one more root. */
    state.table_root = key->roots.count ?: QN_ROOT_COUNT;
    if (key->roots.count) {
        state.backend.shared_root = key->roots.shared_memory;
        state.stage_values_root = key->roots.stage_values;
        /* Roots are written in whole blocks. */
        state.first_uniform_word = align(2 * key->roots.count, QN_HW_ARGUMENT_BLOCK_WORDS);
    }
    for (unsigned i = 0; i < 3; i++)
        state.info.compute.workgroup_size[i] = source->info.workgroup_size[i];
    state.info.compute.shared_size_B = source->info.shared_size;
    return qn_compile_copy(source, &state, lower_compute, key, error);
}

void qn_shader_destroy(struct qn_shader *shader)
{
    free(shader);
}

void qn_shader_serialize(struct blob *blob, const struct qn_shader *shader)
{
    blob_write_bytes(blob, shader, qn_shader_size_B(&shader->info));
}

struct qn_shader *qn_shader_deserialize(struct blob_reader *reader)
{
    struct qn_shader_info info = {0};

    blob_copy_bytes(reader, &info, sizeof(info));

    size_t code_size_B = qn_shader_size_B(&info) - sizeof(struct qn_shader);
    const void *code = blob_read_bytes(reader, code_size_B);
    struct qn_shader *shader = reader->overrun ? NULL : malloc(qn_shader_size_B(&info));

    if (shader) {
        memcpy(&shader->info, &info, sizeof(info));
        memcpy(shader->code, code, code_size_B);
    }
    return shader;
}
