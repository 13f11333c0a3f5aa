/* Draws the triangles whose fragments resolve the tile, or fill it from an image. */
#include "driver/runtime/resolve.h"

#include "driver/runtime/descriptors.h"
#include "driver/runtime/draw.h"

/* The variant of a fragment shader is its format, and above that a number. */
#define NUMBER_SHIFT 32
#define LARGEST_SQUARE_PX (QN_HW_MAX_RENDER_SIZE_PX / 2)

static struct nir_shader *build_vertices(UNUSED const void *data, UNUSED uint64_t variant)
{
    return qn_build_resolve_vertices();
}

static struct nir_shader *build_fragments(UNUSED const void *data, uint64_t variant)
{
    return qn_build_resolve_fragments((uint32_t)variant, variant >> NUMBER_SHIFT);
}

static struct nir_shader *build_unresolving(UNUSED const void *data, uint64_t variant)
{
    return qn_build_unresolve_fragments((uint32_t)variant, variant >> NUMBER_SHIFT);
}

static const struct qn_program *find_program(struct qn_job *job, qn_shader_builder *build,
                                             uint64_t variant, const struct qn_program_key *key)
{
    struct qn_source *source = qn_runtime_own_source(job->runtime, build, NULL, variant);
    const struct qn_program *program = source ? qn_source_program(source, key) : NULL;
    job->out_of_memory |= !program;
    return program;
}

static struct qn_fragment_stage launch_fragments(struct qn_pass *pass,
                                                 const struct qn_attachment *image,
                                                 const struct qn_program *program)
{
    const struct qn_image_values values =
        qn_level_values(&image->planes->main, image->address, image->level, image->layer);
    struct qn_fragment_values spills = {0};
    qn_pass_describe_spills(pass, &spills);

    const uint64_t roots[QN_ROOT_COUNT] = {
        [QN_ROOT_API_0] = qn_job_upload(pass->job, &values, sizeof(values)),
        [QN_ROOT_STAGE_VALUES] =
            pass->tile_format.spilled ? qn_job_upload(pass->job, &spills, sizeof(spills)) : 0,
    };
    return qn_fragment_stage(program, qn_pass_launch(pass, program, roots));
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
 * pixel. Each square of the area is therefore a single triangle, in a viewport of twice its size.
 */
static void cover_area(struct qn_pass *pass, const struct qn_resolve *resolve,
                       const struct qn_program *program)
{
    const struct qn_rectangle *area = &resolve->area;
    const uint32_t size_px = CLAMP(MAX2(area->max_x, area->max_y), 1, LARGEST_SQUARE_PX);
    const float half_px = (float)size_px;
    struct qn_draw_state state = {
        .fragment = launch_fragments(pass, resolve->to, program),
        .raster.line_width_px = 1,
        .scissor_test = true,
    };
    for (uint32_t y = area->min_y; y < area->max_y; y += size_px) {
        for (uint32_t x = area->min_x; x < area->max_x; x += size_px) {
            state.viewport = (struct qn_hw_viewport){
                (float)x + half_px, half_px, (float)y + half_px, half_px, 0, 1};
            state.scissor = (struct qn_rectangle){x, y, MIN2(x + size_px, area->max_x),
                                                  MIN2(y + size_px, area->max_y)};
            if (!resolve->layer_mask)
                draw_layers(pass, &state, 0, pass->target.layers);
            u_foreach_bit64 (layer, resolve->layer_mask)
                draw_layers(pass, &state, layer, 1);
        }
    }
}

static void draw_fragments(struct qn_pass *pass, const struct qn_resolve *resolve,
                           qn_shader_builder *build, uint64_t number, struct qn_program_key *key)
{
    key->fragment.tile = pass->tile_format;
    const struct qn_program *program =
        find_program(pass->job, build, number << NUMBER_SHIFT | resolve->to->format, key);
    if (program)
        cover_area(pass, resolve, program);
}

void qn_pass_resolve(struct qn_pass *pass, const struct qn_resolve *resolve)
{
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_FRAGMENT);
    key.fragment.tile_inputs[0] = 1 + resolve->attachment;
    draw_fragments(pass, resolve, build_fragments, resolve->averages ? pass->target.samples : 1,
                   &key);
}

void qn_pass_unresolve(struct qn_pass *pass, const struct qn_resolve *resolve)
{
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_FRAGMENT);
    key.fragment.blend[resolve->attachment].write_mask = BITFIELD_MASK(4);
    draw_fragments(pass, resolve, build_unresolving, resolve->attachment, &key);
}
