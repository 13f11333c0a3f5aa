/* The order of the passes for each stage. */
#include "base/debug.h"
#include "driver/compiler/backend/backend.h"
#include "driver/compiler/passes/passes.h"
#include "util/blob.h"

static size_t shader_size_B(const struct qn_shader_info *info)
{
    return sizeof(struct qn_shader) + info->body_size_B + info->preamble_size_B;
}

static bool note_root(UNUSED nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    struct qn_shader_resources *resources = data;

    if (intr->intrinsic == nir_intrinsic_load_preamble &&
        nir_intrinsic_base(intr) / 2 < QN_ROOT_COUNT)
        resources->root_mask |= BITFIELD_BIT(nir_intrinsic_base(intr) / 2);
    return false;
}

static void find_roots(nir_shader *nir, struct qn_shader_resources *resources)
{
    nir_shader_intrinsics_pass(nir, note_root, nir_metadata_all, resources);
    if (resources->texture_count)
        resources->root_mask |= BITFIELD_BIT(QN_ROOT_TEXTURES);
    if (resources->sampler_count || resources->uses_fetch_sampler)
        resources->root_mask |= BITFIELD_BIT(QN_ROOT_SAMPLERS);
    if (nir->info.shared_size)
        resources->root_mask |= BITFIELD_BIT(QN_ROOT_SHARED_MEMORY);
}

static void record_result(struct qn_shader_info *info, const struct qn_backend_result *result)
{
    const struct qn_code_uses *uses = &result->uses;

    info->body_size_B = result->body.size_B;
    info->preamble_size_B = result->preamble.size_B;
    info->publication_count = result->publication_words;
    info->frame_size_B = result->frame_size_B;
    info->resources.writes_memory = uses->memory_writes;
    info->statistics.instructions = result->body.stats.instructions;
    info->statistics.preamble_instructions = result->preamble.stats.instructions;
    info->statistics.registers = result->body.stats.registers;
    info->statistics.spills = result->body.stats.spills;
    info->statistics.fills = result->body.stats.fills;
    if (info->stage == MESA_SHADER_FRAGMENT) {
        info->fragment.triggers_tests = uses->shader_tests;
        info->fragment.needs_earlier_fragments |= uses->tile_loads;
        info->fragment.needs_whole_quads = uses->quad_operations || uses->memory_writes;
    }
}

/* Returns NULL with no error if the preamble would spill. */
static struct qn_shader *generate_code(nir_shader *nir, struct qn_lowering *state)
{
    const struct qn_backend_options options = {
        .shared_root = state->direct ? state->direct->shared_memory_root : QN_ROOT_SHARED_MEMORY,
    };
    struct qn_backend_result result;

    if (qn_debug(QN_DEBUG_SHADERS))
        nir_print_shader(nir, stderr);
    if (!qn_backend_compile(nir, nir, &options, &result)) {
        qn_lowering_fail(state, "%s", result.error);
        return NULL;
    }
    if (result.preamble_spills) {
        state->info.statistics.uniform_registers = 2 * QN_ROOT_COUNT;
        return NULL;
    }
    record_result(&state->info, &result);

    struct qn_shader *shader = malloc(shader_size_B(&state->info));

    if (!shader) {
        qn_lowering_fail(state, "out of memory");
        return NULL;
    }
    memcpy(&shader->info, &state->info, sizeof(shader->info));
    memcpy(shader->code, result.body.bytes, result.body.size_B);
    if (result.preamble.size_B)
        memcpy(shader->code + result.body.size_B, result.preamble.bytes, result.preamble.size_B);
    return shader;
}

static struct qn_shader *generate_code_with_preamble(const nir_shader *source,
                                                     struct qn_lowering *state)
{
    nir_shader *nir = nir_shader_clone(NULL, source);

    NIR_PASS(_, nir, qn_nir_build_preamble, state);
    qn_nir_sweep(nir);

    struct qn_shader *shader = generate_code(nir, state);

    ralloc_free(nir);
    return shader;
}

struct qn_shader *qn_finish_shader(nir_shader *nir, struct qn_lowering *state)
{
    struct qn_shader *shader = NULL;

    state->info.stage = nir->info.stage;
    if (!state->error.message[0]) {
        NIR_PASS(_, nir, qn_nir_lower_system_values, state);
        qn_nir_optimize_lowered(nir);
        if (!state->direct) {
            find_roots(nir, &state->info.resources);
            shader = generate_code_with_preamble(nir, state);
        }
        if (!shader && !state->error.message[0])
            shader = generate_code(nir, state);
    }
    ralloc_free(nir);
    return shader;
}

static struct qn_shader *finish_variant(nir_shader *nir, struct qn_lowering *state,
                                        const struct qn_sampling_key *sampling,
                                        struct qn_compile_error *error)
{
    NIR_PASS(_, nir, qn_nir_lower_textures, state, sampling);
    NIR_PASS(_, nir, qn_nir_supply_image_formats, sampling);
    NIR_PASS(_, nir, qn_nir_lower_images, state);
    NIR_PASS(_, nir, qn_nir_lower_buffers, state);

    struct qn_shader *shader = qn_finish_shader(nir, state);

    *error = state->error;
    return shader;
}

struct qn_shader *qn_compile_vertex(const nir_shader *source, const struct qn_vertex_key *key,
                                    struct qn_compile_error *error)
{
    nir_shader *nir = nir_shader_clone(NULL, source);
    struct qn_lowering state = {0};

    NIR_PASS(_, nir, qn_nir_lower_vertex_outputs, &state, key);
    qn_nir_sweep(nir);
    NIR_PASS(_, nir, qn_nir_lower_vertex_fetch, &state, key);
    return finish_variant(nir, &state, &key->sampling, error);
}

static void lower_fragment_outputs(nir_shader *nir, struct qn_lowering *state,
                                   const struct qn_fragment_key *key)
{
    struct qn_outputs outputs;

    qn_nir_take_outputs(nir, &outputs);
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++) {
        for (unsigned component = 0; component < 4; component++) {
            nir_def *for_all = outputs.values[FRAG_RESULT_COLOR][component];

            if (for_all)
                outputs.values[FRAG_RESULT_DATA0 + i][component] = for_all;
        }
    }

    nir_def *live_samples = qn_nir_lower_coverage(nir, state, key, &outputs);

    qn_nir_write_colours(nir, state, key, &outputs, live_samples);
    NIR_PASS(_, nir, nir_lower_vars_to_ssa);
    NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_function_temp, NULL);
}

struct qn_shader *qn_compile_fragment(const nir_shader *source, const struct qn_fragment_key *key,
                                      struct qn_compile_error *error)
{
    nir_shader *nir = nir_shader_clone(NULL, source);
    struct qn_lowering state = {0};

    NIR_PASS(_, nir, qn_nir_lower_pattern, &state, key);
    NIR_PASS(_, nir, qn_nir_lower_sample_values, &state, key);
    lower_fragment_outputs(nir, &state, key);
    qn_nir_sweep(nir);
    NIR_PASS(_, nir, qn_nir_lower_fragment_inputs, &state, key);
    return finish_variant(nir, &state, &key->sampling, error);
}

struct qn_shader *qn_compile_compute(const nir_shader *source, const struct qn_compute_key *key,
                                     struct qn_compile_error *error)
{
    struct qn_lowering state = {.direct = key->direct ? key : NULL};

    for (unsigned i = 0; i < 3; i++)
        state.info.compute.workgroup_size[i] = source->info.workgroup_size[i];
    state.info.compute.shared_size_B = source->info.shared_size;
    return finish_variant(nir_shader_clone(NULL, source), &state, &key->sampling, error);
}

void qn_shader_destroy(struct qn_shader *shader)
{
    free(shader);
}

void qn_shader_serialize(struct blob *blob, const struct qn_shader *shader)
{
    blob_write_bytes(blob, shader, shader_size_B(&shader->info));
}

struct qn_shader *qn_shader_deserialize(struct blob_reader *reader)
{
    struct qn_shader_info info = {0};

    blob_copy_bytes(reader, &info, sizeof(info));

    size_t code_size_B = shader_size_B(&info) - sizeof(struct qn_shader);
    const void *code = blob_read_bytes(reader, code_size_B);
    struct qn_shader *shader = reader->overrun ? NULL : malloc(shader_size_B(&info));

    if (shader) {
        memcpy(&shader->info, &info, sizeof(info));
        memcpy(shader->code, code, code_size_B);
    }
    return shader;
}
