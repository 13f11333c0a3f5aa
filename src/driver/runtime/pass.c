/* Ends a batch's render pass: what its tiles start from, and where they go. */
#include "driver/commands/descriptors.h"
#include "driver/gallium/context.h"
#include "driver/gallium/formats.h"
#include "driver/gallium/resource.h"

static const uint64_t no_roots[QN_ROOT_COUNT];

/* The screen's own programs live as long as it does, so no batch need hold them. */
static const struct qn_program *find_program(struct qn_batch *batch, struct qn_source *source,
                                             const struct qn_program_key *key)
{
    const struct qn_program *program = qn_source_program(batch->context->screen, source, key);
    batch->out_of_memory |= !program;
    return program;
}

static void draw_discarded(struct qn_batch *batch, const struct qn_vertex_stage *vertex,
                           const struct qn_draw *draw)
{
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_FRAGMENT);
    key.fragment.tile = batch->tile_format;
    const struct qn_program *empty =
        find_program(batch, batch->context->screen->empty_fragment_shader, &key);
    if (!empty)
        return;

    const struct qn_draw_state state = {
        .vertex = *vertex,
        .fragment = qn_fragment_stage(empty, qn_batch_launch(batch, empty, no_roots)),
        .raster = {.discard = true, .line_width_px = 1},
        .viewport = {0.5f, 0.5f, 0.5f, 0.5f, 0, 1},
    };
    if (!batch->out_of_memory && !qn_render_draw(batch->render, &state, draw))
        batch->out_of_memory = true;
}

/* A render without a draw hangs the GPU. */
static void add_empty_draw(struct qn_batch *batch)
{
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_VERTEX);
    const struct qn_program *empty =
        find_program(batch, batch->context->screen->empty_vertex_shader, &key);
    if (!empty)
        return;
    const struct qn_vertex_stage vertex =
        qn_vertex_stage(empty, qn_batch_launch(batch, empty, no_roots));
    const struct qn_draw draw = {
        .primitive = QN_HW_PRIMITIVE_TRIANGLES, .count = 3, .instances = 1};
    draw_discarded(batch, &vertex, &draw);
}

/* The colour attachments that the tile holds. */
static uint32_t tile_colours(const struct qn_batch *batch)
{
    return batch->target.mask & QN_COLOUR_ATTACHMENTS & ~batch->tile_format.spilled;
}

/* A 3D image cannot pass for an array, since its depth counts towards the stride of its layers. */
static enum qn_hw_dimension colour_dimension(const struct qn_target *target, unsigned index)
{
    bool layered = target->layers > 1;
    if (layered && target->attachments[index].resource->base.target == PIPE_TEXTURE_3D)
        return QN_HW_DIMENSION_3D;
    if (target->samples > 1)
        return layered ? QN_HW_DIMENSION_2D_MS_ARRAY : QN_HW_DIMENSION_2D_MS;
    return layered ? QN_HW_DIMENSION_2D_ARRAY : QN_HW_DIMENSION_2D;
}

/* Tile memory holds sRGB values encoded, so they are loaded and stored as they are. */
static struct qn_image_view colour_view(const struct qn_batch *batch, unsigned index)
{
    const struct qn_attachment *attachment = &batch->target.attachments[index];
    const struct qn_plane *plane = &attachment->resource->main;
    struct qn_image_view view = {
        .layout = &plane->layout,
        .address = attachment->bo->address + plane->offset_B,
        .dimension = colour_dimension(&batch->target, index),
        .first_level = attachment->level,
        .last_level = attachment->level,
        .first_layer = attachment->layer,
        .layer_count = batch->target.layers,
    };
    qn_format_from_pipe(attachment->format, &view.format);
    view.format.srgb = false;
    return view;
}

static uint64_t upload_colour_table(struct qn_batch *batch,
                                    struct qn_descriptor (*describe)(const struct qn_image_view *))
{
    struct qn_descriptor table[QN_MAX_RENDER_TARGETS] = {0};
    u_foreach_bit (i, tile_colours(batch)) {
        const struct qn_image_view view = colour_view(batch, i);
        table[i] = describe(&view);
    }
    return qn_batch_upload(batch, table, sizeof(table));
}

static uint32_t launch_tile_program(struct qn_batch *batch, const struct qn_program_key *key,
                                    const uint64_t roots[QN_ROOT_COUNT])
{
    const struct qn_program *program =
        find_program(batch, batch->context->screen->tile_programs, key);
    return program ? qn_batch_launch(batch, program, roots) : 0;
}

static void add_backgrounds(struct qn_batch *batch, struct qn_render_actions *actions)
{
    const struct qn_descriptor sampler = qn_fetch_sampler_descriptor();
    const uint64_t roots[QN_ROOT_COUNT] = {
        [QN_ROOT_TEXTURES] = upload_colour_table(batch, qn_texture_descriptor),
        [QN_ROOT_SAMPLERS] = qn_batch_upload(batch, &sampler, sizeof(sampler)),
        [QN_ROOT_STAGE_VALUES] =
            qn_batch_upload(batch, &batch->clear_colours, sizeof(batch->clear_colours)),
    };
    uint32_t colours = tile_colours(batch);
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_BACKGROUND);
    key.background.tile = batch->tile_format;
    key.background.load_mask = colours;
    key.background.layered = batch->target.layers > 1;
    u_foreach_bit (i, colours) {
        if (colour_dimension(&batch->target, i) == QN_HW_DIMENSION_3D)
            key.background.volume_mask |= BITFIELD_BIT(i);
    }
    actions->partial_background = launch_tile_program(batch, &key, roots);

    /* Undefined contents start as zeros, since blending may read them. */
    key.background.load_mask = colours & batch->loaded;
    key.background.clear_mask = colours & ~batch->loaded;
    actions->background = launch_tile_program(batch, &key, roots);
}

static void add_ends_of_tile(struct qn_batch *batch, struct qn_render_actions *actions)
{
    const uint64_t roots[QN_ROOT_COUNT] = {
        [QN_ROOT_TEXTURES] = upload_colour_table(batch, qn_export_descriptor),
    };
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_END_OF_TILE);
    key.end_of_tile.tile = batch->tile_format;
    key.end_of_tile.store_mask = tile_colours(batch);
    key.end_of_tile.layered = batch->target.layers > 1;
    actions->partial_end_of_tile = launch_tile_program(batch, &key, roots);

    key.end_of_tile.store_mask &= batch->stored;
    actions->end_of_tile = launch_tile_program(batch, &key, roots);
}

static void add_zls_buffer(const struct qn_batch *batch, unsigned index,
                           struct qn_render_actions *actions)
{
    const struct qn_attachment *attachment = &batch->target.attachments[index];
    const struct qn_resource *resource = attachment->resource;
    if (!resource)
        return;

    bool is_depth = index == QN_ATTACHMENT_DEPTH;
    const struct qn_plane *plane = is_depth ? &resource->main : &resource->stencil;
    *(is_depth ? &actions->depth : &actions->stencil) = (struct qn_zls_buffer){
        .address = attachment->bo->address + plane->offset_B +
                   qn_layout_offset_B(&plane->layout, attachment->level, attachment->layer),
        .layer_stride_B = plane->layout.layer_stride_B,
        .load = batch->loaded & BITFIELD_BIT(index),
        .store = batch->stored & BITFIELD_BIT(index),
    };
    actions->zls_width_px = qn_minify(resource->base.width0, attachment->level);
    actions->zls_height_px = qn_minify(resource->base.height0, attachment->level);
}

bool qn_batch_finish(struct qn_batch *batch, struct drm_asahi_cmd_render *command)
{
    if (!qn_render_draw_count(batch->render))
        add_empty_draw(batch);

    struct qn_render_actions actions = {
        /* Even a clear that is not stored must reach every tile before a partial render's reload.
         */
        .process_empty_tiles = batch->cleared,
        .samples_at_centre = batch->sample_places == QN_SAMPLES_CENTRED,
        .clear_depth = batch->clear_depth,
        .clear_stencil = batch->clear_stencil,
        .occlusion_address = batch->counters ? batch->counters->address : 0,
    };
    add_backgrounds(batch, &actions);
    add_ends_of_tile(batch, &actions);
    add_zls_buffer(batch, QN_ATTACHMENT_DEPTH, &actions);
    add_zls_buffer(batch, QN_ATTACHMENT_STENCIL, &actions);
    if (batch->out_of_memory || !qn_render_finish(batch->render, &actions, command))
        return false;
    command->ts_frag.end = batch->end_time;
    return true;
}
