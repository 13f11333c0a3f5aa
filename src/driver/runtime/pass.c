/* Begins and finishes render passes: how tiles are laid out, what they start from, and where they
 * go. */
#include "driver/runtime/pass.h"

#include "driver/runtime/descriptors.h"
#include "driver/runtime/draw.h"

static const uint64_t no_roots[QN_ROOT_COUNT];

/* A tile is stored whole, but only the render's part of it is loaded. So an attachment that goes on
 * past the render's edge, inside a tile, would lose what it holds there. */
static bool overhangs(const struct qn_target *target, const struct qn_attachment *attachment)
{
    const struct qn_image_shape *shape = &attachment->planes->main.layout.shape;
    return (target->width_px % QN_HW_TILE_SIZE_PX &&
            qn_minify(shape->width_px, attachment->level) > target->width_px) ||
           (target->height_px % QN_HW_TILE_SIZE_PX &&
            qn_minify(shape->height_px, attachment->level) > target->height_px);
}

/* A tile program reaches several slices through a 3D descriptor. One that began at a later slice
 * would still have to claim the whole depth, and so reach past the image's end. */
static bool skips_slices(const struct qn_target *target, const struct qn_attachment *attachment)
{
    return attachment->planes->main.layout.shape.is_3d && attachment->layer && target->layers > 1;
}

static void lay_out_tile(struct qn_pass *pass)
{
    struct qn_tile_format *tile = &pass->tile_format;
    tile->samples = pass->target.samples;
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++)
        tile->formats[i] = pass->target.attachments[i].format;
    u_foreach_bit (i, pass->target.mask & QN_COLOUR_ATTACHMENTS) {
        if (qn_debug(QN_DEBUG_TILE_SPILL) ||
            overhangs(&pass->target, &pass->target.attachments[i]) ||
            skips_slices(&pass->target, &pass->target.attachments[i]))
            tile->spilled |= BITFIELD_BIT(i);
    }
    qn_tile_spill_to_fit(tile);
    if (tile->spilled)
        qn_perf_warning("%u render targets spill to memory", util_bitcount(tile->spilled));

    struct qn_tile_layout layout;
    qn_tile_layout_init(&layout, tile);
    pass->tile_size = (struct qn_tile_size){pass->target.samples, layout.sample_size_B};
}

bool qn_pass_begin(struct qn_pass *pass, struct qn_job *job, const struct qn_target *target)
{
    *pass = (struct qn_pass){
        .job = job,
        .render = pass->render ? pass->render : qn_render_create(),
        .target = *target,
        .clear_depth = 1.0f,
    };
    if (!pass->render)
        return false;
    lay_out_tile(pass);

    const struct qn_planes *depth = target->attachments[QN_ATTACHMENT_DEPTH].planes;
    const bool depth16 =
        (target->mask & QN_DEPTH_BIT) && depth->main.layout.shape.channels == QN_HW_CHANNELS_16;
    const struct qn_render_target render_target = {
        .width_px = target->width_px,
        .height_px = target->height_px,
        .layers = target->layers,
        .tile = pass->tile_size,
        .has_depth = target->mask & QN_DEPTH_BIT,
        .has_stencil = target->mask & QN_STENCIL_BIT,
        .depth_format = depth16 ? QN_HW_DEPTH_FORMAT_UNORM16 : QN_HW_DEPTH_FORMAT_FLOAT32,
    };
    qn_render_begin(pass->render, &job->pools, &render_target);
    return true;
}

void qn_pass_release(struct qn_pass *pass)
{
    qn_render_destroy(pass->render);
}

void qn_pass_clear(struct qn_pass *pass, uint32_t attachments, const struct qn_clear_values *values)
{
    assert(!(attachments & ~qn_pass_clearable(pass)));
    u_foreach_bit (i, attachments & QN_COLOUR_ATTACHMENTS)
        qn_tile_pack_clear(&pass->clear_colours, &pass->tile_format, i, values->colour);
    if (attachments & QN_DEPTH_BIT)
        pass->clear_depth = values->depth;
    if (attachments & QN_STENCIL_BIT)
        pass->clear_stencil = values->stencil;
    pass->cleared |= attachments;
    pass->loaded &= ~attachments;
}

bool qn_pass_place_samples(struct qn_pass *pass, enum qn_sample_places places)
{
    if (pass->target.samples == 1)
        return true;
    if (pass->sample_places == QN_SAMPLES_ANYWHERE)
        pass->sample_places = places;
    return pass->sample_places == places;
}

void qn_pass_describe_spills(const struct qn_pass *pass, struct qn_fragment_values *values)
{
    u_foreach_bit (i, pass->tile_format.spilled) {
        const struct qn_attachment *attachment = &pass->target.attachments[i];
        values->spilled[i] = qn_level_values(&attachment->planes->main, attachment->address,
                                             attachment->level, attachment->layer);
    }
}

static void record(struct qn_pass *pass, const struct qn_draw_state *state,
                   const struct qn_draw *draw)
{
    /* A fan gets here only if it does not matter which vertex provokes. The last is proven. */
    if (unlikely(draw->primitive == QN_HW_PRIMITIVE_TRIANGLE_FAN &&
                 state->raster.first_vertex_provokes)) {
        struct qn_draw_state proven = *state;
        proven.raster.first_vertex_provokes = false;
        record(pass, &proven, draw);
    } else if (!pass->job->out_of_memory && !qn_render_draw(pass->render, state, draw)) {
        pass->job->out_of_memory = true;
    }
}

void qn_pass_draw(struct qn_pass *pass, const struct qn_draw_state *state,
                  const struct qn_draw *draw)
{
    if (likely(!qn_is_flat_fan(state, draw) && !qn_may_leave_range(draw))) {
        record(pass, state, draw);
        return;
    }
    struct qn_draw draws[QN_MAX_REWRITTEN_DRAWS];
    const unsigned count = qn_rewrite_indices(&pass->rewriter, pass->job, state, draw, draws);
    for (unsigned i = 0; i < count; i++)
        record(pass, state, &draws[i]);
}

static const struct qn_program *find_program(struct qn_pass *pass, struct qn_source *source,
                                             const struct qn_program_key *key)
{
    const struct qn_program *program = qn_source_program(source, key);
    pass->job->out_of_memory |= !program;
    return program;
}

/* A render without a draw hangs the GPU, and nobody knows whether one that is culled counts. Since
 * any draw of the application's may be, every render ends with a triangle that covers the first
 * pixel and changes nothing. */
static void add_closing_draw(struct qn_pass *pass)
{
    const struct qn_runtime *runtime = pass->job->runtime;
    struct qn_program_key key;

    qn_program_key_init(&key, QN_PROGRAM_VERTEX);
    const struct qn_program *vertex = find_program(pass, runtime->triangle_vertex_shader, &key);
    qn_program_key_init(&key, QN_PROGRAM_FRAGMENT);
    key.fragment.tile = pass->tile_format;
    const struct qn_program *fragment = find_program(pass, runtime->empty_fragment_shader, &key);
    if (!vertex || !fragment)
        return;

    const struct qn_draw_state state = {
        .vertex = qn_vertex_stage(vertex, qn_pass_launch(pass, vertex, no_roots)),
        .fragment = qn_fragment_stage(fragment, qn_pass_launch(pass, fragment, no_roots)),
        .raster.line_width_px = 1,
        .viewport = {0.5f, 0.5f, 0.5f, 0.5f, 0, 1},
    };
    qn_pass_draw(pass, &state, &(struct qn_draw){QN_HW_PRIMITIVE_TRIANGLES, 3, .instances = 1});
}

/* The colour attachments that the tile holds. */
static uint32_t tile_colours(const struct qn_pass *pass)
{
    return pass->target.mask & QN_COLOUR_ATTACHMENTS & ~pass->tile_format.spilled;
}

/* A 3D image cannot pass for an array, since its depth counts towards the stride of its layers. */
static enum qn_hw_dimension colour_dimension(const struct qn_target *target, unsigned index)
{
    bool layered = target->layers > 1;
    if (layered && target->attachments[index].planes->main.layout.shape.is_3d)
        return QN_HW_DIMENSION_3D;
    if (target->samples > 1)
        return layered ? QN_HW_DIMENSION_2D_MS_ARRAY : QN_HW_DIMENSION_2D_MS;
    return layered ? QN_HW_DIMENSION_2D_ARRAY : QN_HW_DIMENSION_2D;
}

/* Tile memory holds sRGB values encoded, so they are loaded and stored as they are. */
static struct qn_image_view colour_view(const struct qn_pass *pass, unsigned index)
{
    const struct qn_attachment *attachment = &pass->target.attachments[index];
    const struct qn_plane *plane = &attachment->planes->main;
    struct qn_image_view view = {
        .layout = &plane->layout,
        .address = attachment->address + plane->offset_B,
        .dimension = colour_dimension(&pass->target, index),
        .first_level = attachment->level,
        .last_level = attachment->level,
        .first_layer = attachment->layer,
        .layer_count = pass->target.layers,
    };
    qn_format_from_pipe(attachment->format, &view.format);
    view.format.srgb = false;
    return view;
}

static struct qn_descriptor describe_load(const struct qn_pass *pass, unsigned index)
{
    const struct qn_image_view view = colour_view(pass, index);
    return qn_texture_descriptor(&view);
}

static struct qn_descriptor describe_export(const struct qn_pass *pass, unsigned index)
{
    struct qn_image_view view = colour_view(pass, index);
    for (unsigned i = 0; i < 4 && qn_tile_holds_memory_order(pass->tile_format.formats[index]); i++)
        view.format.swizzle[i] = QN_HW_SWIZZLE_X + i;
    return qn_export_descriptor(&view);
}

static uint64_t upload_colour_table(struct qn_pass *pass,
                                    struct qn_descriptor (*describe)(const struct qn_pass *,
                                                                     unsigned))
{
    struct qn_descriptor table[QN_MAX_ATTACHMENTS] = {0};
    u_foreach_bit (i, tile_colours(pass))
        table[i] = describe(pass, i);
    return qn_job_upload(pass->job, table, sizeof(table));
}

static uint32_t launch_tile_program(struct qn_pass *pass, const struct qn_program_key *key,
                                    const uint64_t roots[QN_ROOT_COUNT])
{
    const struct qn_program *program = find_program(pass, pass->job->runtime->keyed_programs, key);
    return program ? qn_pass_launch(pass, program, roots) : 0;
}

static void add_backgrounds(struct qn_pass *pass, struct qn_render_actions *actions)
{
    const struct qn_descriptor sampler = qn_fetch_sampler_descriptor();
    const uint64_t roots[QN_ROOT_COUNT] = {
        [QN_ROOT_TEXTURES] = upload_colour_table(pass, describe_load),
        [QN_ROOT_SAMPLERS] = qn_job_upload(pass->job, &sampler, sizeof(sampler)),
        [QN_ROOT_STAGE_VALUES] =
            qn_job_upload(pass->job, &pass->clear_colours, sizeof(pass->clear_colours)),
    };
    uint32_t colours = tile_colours(pass);
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_BACKGROUND);
    key.background.tile = pass->tile_format;
    key.background.load_mask = colours;
    key.background.layered = pass->target.layers > 1;
    u_foreach_bit (i, colours) {
        if (colour_dimension(&pass->target, i) == QN_HW_DIMENSION_3D)
            key.background.volume_mask |= BITFIELD_BIT(i);
    }
    actions->partial_background = launch_tile_program(pass, &key, roots);

    /* Undefined contents start as zeros, since blending may read them. */
    key.background.load_mask = colours & pass->loaded;
    key.background.clear_mask = colours & ~pass->loaded;
    actions->background = launch_tile_program(pass, &key, roots);
}

static void add_ends_of_tile(struct qn_pass *pass, struct qn_render_actions *actions)
{
    const uint64_t roots[QN_ROOT_COUNT] = {
        [QN_ROOT_TEXTURES] = upload_colour_table(pass, describe_export),
    };
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_END_OF_TILE);
    key.end_of_tile.tile = pass->tile_format;
    key.end_of_tile.store_mask = tile_colours(pass);
    key.end_of_tile.layered = pass->target.layers > 1;
    actions->partial_end_of_tile = launch_tile_program(pass, &key, roots);

    key.end_of_tile.store_mask &= pass->stored;
    actions->end_of_tile = launch_tile_program(pass, &key, roots);
}

static void add_zls_buffer(const struct qn_pass *pass, unsigned index,
                           struct qn_render_actions *actions)
{
    const struct qn_attachment *attachment = &pass->target.attachments[index];
    const struct qn_planes *planes = attachment->planes;
    if (!planes)
        return;

    bool is_depth = index == QN_ATTACHMENT_DEPTH;
    const struct qn_plane *plane = is_depth ? &planes->main : &planes->stencil;
    *(is_depth ? &actions->depth : &actions->stencil) = (struct qn_zls_buffer){
        .address = attachment->address + plane->offset_B +
                   qn_layout_offset_B(&plane->layout, attachment->level, attachment->layer),
        .layer_stride_B = plane->layout.layer_stride_B,
        .load = pass->loaded & BITFIELD_BIT(index),
        .store = pass->stored & BITFIELD_BIT(index),
    };
    actions->zls_width_px = qn_minify(plane->layout.shape.width_px, attachment->level);
    actions->zls_height_px = qn_minify(plane->layout.shape.height_px, attachment->level);
}

bool qn_pass_finish(struct qn_pass *pass, struct drm_asahi_cmd_render *command)
{
    add_closing_draw(pass);

    struct qn_render_actions actions = {
        /* Even a clear that is not stored must reach every tile before a partial render's reload.
         */
        .process_empty_tiles = pass->cleared,
        .samples_at_centre = pass->sample_places == QN_SAMPLES_CENTRED,
        .clear_depth = pass->clear_depth,
        .clear_stencil = pass->clear_stencil,
        .occlusion_address = pass->occlusion_address,
    };
    add_backgrounds(pass, &actions);
    add_ends_of_tile(pass, &actions);
    add_zls_buffer(pass, QN_ATTACHMENT_DEPTH, &actions);
    add_zls_buffer(pass, QN_ATTACHMENT_STENCIL, &actions);
    if (!pass->job->out_of_memory && !qn_render_finish(pass->render, &actions, command))
        pass->job->out_of_memory = true;
    return !pass->job->out_of_memory;
}
