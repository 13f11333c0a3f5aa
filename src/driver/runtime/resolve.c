/* Draws the triangle whose fragments resolve the tile. */
#include "driver/runtime/resolve.h"

#include "driver/runtime/descriptors.h"
#include "driver/runtime/draw.h"

#define SAMPLES_SHIFT 32

static struct nir_shader *build_vertices(UNUSED const void *data, UNUSED uint64_t variant)
{
    return qn_build_resolve_vertices();
}

static struct nir_shader *build_fragments(UNUSED const void *data, uint64_t variant)
{
    return qn_build_resolve_fragments((uint32_t)variant, variant >> SAMPLES_SHIFT);
}

static const struct qn_program *find_program(struct qn_job *job, qn_shader_builder *build,
                                             uint64_t variant, const struct qn_program_key *key)
{
    struct qn_source *source = qn_runtime_own_source(job->runtime, build, NULL, variant);
    const struct qn_program *program = source ? qn_source_program(source, key) : NULL;
    job->out_of_memory |= !program;
    return program;
}

static void launch_fragments(struct qn_pass *pass, const struct qn_resolve *resolve,
                             struct qn_fragment_stage *stage)
{
    const uint64_t samples = resolve->averages ? pass->target.samples : 1;
    const struct qn_attachment *to = resolve->to;
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_FRAGMENT);
    key.fragment.tile = pass->tile_format;
    key.fragment.tile_inputs[0] = 1 + resolve->attachment;
    const struct qn_program *program =
        find_program(pass->job, build_fragments, samples << SAMPLES_SHIFT | to->format, &key);
    if (!program)
        return;

    const struct qn_image_values values =
        qn_level_values(&to->planes->main, to->address, to->level, to->layer);
    const uint64_t roots[QN_ROOT_COUNT] = {[QN_ROOT_API_0] =
                                               qn_job_upload(pass->job, &values, sizeof(values))};
    *stage = qn_fragment_stage(program, qn_pass_launch(pass, program, roots));
}

static void draw_layers(struct qn_pass *pass, struct qn_draw_state *state, uint32_t first,
                        uint32_t count)
{
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_VERTEX);
    key.vertex.depth_is_zero_to_one = true;
    const struct qn_program *program = find_program(pass->job, build_vertices, 0, &key);
    if (!program)
        return;

    const struct qn_vertex_values values = {.last_layer = count - 1, .first_layer = first};
    const uint64_t roots[QN_ROOT_COUNT] = {
        [QN_ROOT_STAGE_VALUES] =
            qn_job_upload(pass->job, &values, program->info.resources.stage_values_size_B)};
    state->vertex = qn_vertex_stage(program, qn_pass_launch(pass, program, roots));
    qn_pass_draw(
        pass, state,
        &(struct qn_draw){.primitive = QN_HW_PRIMITIVE_TRIANGLES, .count = 3, .instances = count});
}

/* A fragment waits only for earlier ones on the samples that it covers, so one must cover the whole
 * pixel: a single triangle, in a viewport of twice the size. */
bool qn_pass_resolve(struct qn_pass *pass, const struct qn_resolve *resolve)
{
    const uint32_t size_px = MAX2(resolve->area.max_x, resolve->area.max_y);
    if (resolve->attachment >= QN_MAX_ATTACHMENTS ||
        (pass->tile_format.spilled & BITFIELD_BIT(resolve->attachment)) ||
        2 * size_px > QN_HW_MAX_RENDER_SIZE_PX || qn_render_is_full(pass->render))
        return false;

    const float half_px = (float)size_px;
    struct qn_draw_state state = {
        .raster.line_width_px = 1,
        .viewport = {half_px, half_px, half_px, half_px, 0, 1},
        .scissor_test = true,
        .scissor = resolve->area,
    };
    launch_fragments(pass, resolve, &state.fragment);
    if (!resolve->layer_mask)
        draw_layers(pass, &state, 0, pass->target.layers);
    u_foreach_bit64 (layer, resolve->layer_mask)
        draw_layers(pass, &state, layer, 1);
    return true;
}
