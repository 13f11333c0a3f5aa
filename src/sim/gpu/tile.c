/* Takes each micro-tile from its load to its store, and spreads the tiles over the workers. */
#include "sim/gpu/tile.h"

#include "sim/gpu/stage.h"

#include <stdlib.h>
#include <wchar.h>

#define MIN_SHARED_TILES 4
#define TASKS_PER_THREAD 16
#define MAX_TASK_TILES 8

struct pass {
    struct qn_sim_render *render;
    bool partial;
    uint32_t *tiles;
    uint32_t tile_count, task_tiles;
};

/* What one tile does about its depth, or its stencil. */
struct zls_actions {
    bool clear, load, store;
};

static bool export_tile(void *context, const struct qn_sim_launch *launch,
                        const struct qn_tile_export *request)
{
    struct qn_worker *worker = context;
    const struct qn_sim_render *render = worker->tile->render;
    const struct qn_tile_colour colour = {(const uint32_t *)worker->tile->colour,
                                          render->sample_words, render->samples};
    return qn_tile_export(worker->images, qn_stage_image_address(launch, request->image), request,
                          &colour, &worker->report);
}

static struct qn_tile *tile_memory(const struct qn_sim_render *render, struct qn_worker *worker)
{
    if (!worker->tile) {
        worker->tile = aligned_alloc(_Alignof(struct qn_tile), sizeof(struct qn_tile));
        if (!worker->tile) {
            qn_out_of_memory(&worker->report);
            return NULL;
        }
        worker->hooks.export_tile = export_tile;
        worker->hooks.test_samples = QN_PICK_VECTORISED(qn_test_samples, render->gpu->vector_unit);
    }

    struct qn_tile *tile = worker->tile;
    tile->render = render;
    tile->worker = worker;
    tile->colour_is_clear = tile->depth_is_clear = tile->stencil_is_clear = false;
    tile->place = (struct qn_shader_tile){.planes = tile->colour};
    for (unsigned s = 0; s < render->samples; s++) {
        tile->place.sample_x_px[s] = (float)render->sample_positions[0][s] / QN_SUBPIXELS;
        tile->place.sample_y_px[s] = (float)render->sample_positions[1][s] / QN_SUBPIXELS;
    }
    return tile;
}

static void place_tile(struct qn_tile *tile, uint32_t index)
{
    const struct qn_sim_render *render = tile->render;
    const struct qn_gpu_render_job *job = render->job;
    struct qn_shader_tile *place = &tile->place;
    place->column = index % render->columns;
    place->row = index / render->columns % render->rows;
    place->layer = index / render->columns / render->rows;
    place->x_px = place->column * job->utile_width_px;
    place->y_px = place->row * job->utile_height_px;

    tile->pixels = (struct qn_rect){
        .x1 = (int32_t)QN_MIN(job->width_px - place->x_px, job->utile_width_px) - 1,
        .y1 = (int32_t)QN_MIN(job->height_px - place->y_px, job->utile_height_px) - 1,
    };
    for (unsigned s = 0; s < render->samples; s++) {
        tile->sample_x[s] = (int32_t)place->x_px * QN_SUBPIXELS + render->sample_positions[0][s];
        tile->sample_y[s] = (int32_t)place->y_px * QN_SUBPIXELS + render->sample_positions[1][s];
    }
    tile->background = render->bins[index].stored ? render->partial_bg : render->bg;
    tile->background_done = false;
    tile->fragment_count = 0;
    tile->any_opaque = false;
    tile->punch_through = NULL;
}

/* A partial render always passes through the buffer. What nothing can change stays in memory. */
static struct zls_actions choose_actions(const struct qn_zls *zls, const struct qn_bin *bin,
                                         bool partial)
{
    const bool load = zls->load || bin->stored, store = zls->store || partial;
    if (!zls->present || (!(zls->tested && bin->first) && (load || !store)))
        return (struct zls_actions){0};
    return (struct zls_actions){.clear = !load, .load = load, .store = store};
}

static void clear_planes(const struct qn_tile *tile, union qn_lanes (*planes)[QN_TILE_BLOCKS],
                         uint32_t value)
{
    const size_t count = (size_t)QN_TILE_WIDTH_PX << tile->render->tile_height_log2;
    for (unsigned s = 0; s < tile->render->samples; s++)
        wmemset((wchar_t *)planes[s], (wchar_t)value, count);
}

static void start_depth_and_stencil(struct qn_tile *tile, struct zls_actions depth,
                                    struct zls_actions stencil, bool has_primitives)
{
    const struct qn_sim_render *render = tile->render;
    if (depth.clear && !tile->depth_is_clear)
        clear_planes(tile, tile->depth, render->depth.clear_value);
    if (depth.load)
        qn_zls_load(&render->depth.buffer, qn_tile_zls_place(tile), tile->depth);
    if (stencil.clear && !tile->stencil_is_clear)
        clear_planes(tile, tile->stencil, render->stencil.clear_value);
    if (stencil.load)
        QN_PICK_VECTORISED(qn_load_stencil, render->gpu->vector_unit)(tile);
    tile->depth_is_clear = depth.clear && !(has_primitives && render->depth.tested);
    tile->stencil_is_clear = stencil.clear && !(has_primitives && render->stencil.tested);
}

static bool draw_colour(struct qn_tile *tile, const struct qn_bin *bin,
                        const struct qn_sim_launch *eot)
{
    const struct qn_sim_render *render = tile->render;
    const bool was_clear = tile->colour_is_clear;
    tile->colour_is_clear = !bin->first && render->clear_pattern &&
                            tile->background == render->bg && !eot->info->tile_words_written;
    return (was_clear && tile->colour_is_clear) ||
           QN_PICK_VECTORISED(qn_draw_tile, render->gpu->vector_unit)(tile, bin->first);
}

static bool render_tile(struct qn_tile *tile, uint32_t index, bool partial)
{
    const struct qn_sim_render *render = tile->render;
    const struct qn_bin *bin = &render->bins[index];
    const struct qn_sim_launch *eot = partial ? render->partial_eot : render->eot;
    const struct zls_actions depth = choose_actions(&render->depth, bin, partial);
    const struct zls_actions stencil = choose_actions(&render->stencil, bin, partial);

    place_tile(tile, index);
    start_depth_and_stencil(tile, depth, stencil, bin->first);
    if (!draw_colour(tile, bin, eot))
        return false;
    if (depth.store)
        qn_zls_store(&render->depth.buffer, qn_tile_zls_place(tile), tile->depth);
    if (stencil.store)
        QN_PICK_VECTORISED(qn_store_stencil, render->gpu->vector_unit)(tile);
    return qn_shader_run_end_of_tile(tile->worker->shader, eot, &tile->place) ||
           qn_report_locate(&tile->worker->report, "end-of-tile program");
}

static bool render_some_tiles(void *data, struct qn_worker *worker, uint32_t task)
{
    const struct pass *pass = data;
    const uint32_t first = task * pass->task_tiles,
                   end = QN_MIN(first + pass->task_tiles, pass->tile_count);
    struct qn_tile *tile = tile_memory(pass->render, worker);
    for (uint32_t i = first; tile && i < end; i++) {
        if (i + 1 < end)
            qn_prefetch_page(pass->render->bins[pass->tiles[i + 1]].first);
        if (!render_tile(tile, pass->tiles[i], pass->partial))
            return false;
    }
    return tile;
}

bool qn_render_tiles(struct qn_sim_render *render, bool partial)
{
    struct qn_gpu *gpu = render->gpu;
    struct pass pass = {render, partial, malloc(render->tile_count * sizeof(uint32_t)), 0, 0};
    if (!pass.tiles)
        return qn_out_of_memory(qn_gpu_report(gpu));

    for (uint32_t i = 0; i < render->tile_count; i++) {
        const struct qn_bin *bin = &render->bins[i];
        if (bin->first || (!partial && (bin->stored || render->job->process_empty_tiles)))
            pass.tiles[pass.tile_count++] = i;
    }
    pass.task_tiles =
        QN_CLAMP(pass.tile_count / (gpu->worker_count * TASKS_PER_THREAD), 1, MAX_TASK_TILES);
    const bool done = qn_gpu_run_tasks(gpu, render_some_tiles, &pass,
                                       QN_DIV_ROUND_UP(pass.tile_count, pass.task_tiles),
                                       pass.tile_count >= MIN_SHARED_TILES ? gpu->worker_count : 1);

    for (uint32_t i = 0; i < pass.tile_count; i++)
        render->bins[pass.tiles[i]] = (struct qn_bin){.stored = true};
    free(pass.tiles);
    return done;
}

/* A background program that cannot tell one block from another need run for only one. */
bool qn_prepare_tiles(struct qn_sim_render *render)
{
    const struct qn_sim_shader_info *info = render->bg ? render->bg->info : NULL;
    const unsigned planes = render->sample_words * render->samples;
    if (!info || info->reads_position || info->writes_memory || info->tile_words_read || !planes)
        return true;

    struct qn_worker *worker = &render->gpu->workers[0];
    struct qn_tile *tile = tile_memory(render, worker);
    union qn_lanes *pattern = QN_ARENA_NEW(&render->gpu->state, union qn_lanes, planes);
    if (!tile || !pattern)
        return qn_out_of_memory(&worker->report);

    qn_block_group(tile->groups, 0, tile->coefficients);
    for (unsigned s = 0; s < render->samples; s++)
        tile->groups->covered[s] = tile->groups->writable[s] = QN_ALL_LANES;
    for (unsigned i = 0; i < planes; i++)
        wmemset((wchar_t *)&tile->colour[i], (wchar_t)QN_TILE_POISON, QN_LANES);
    if (!qn_shader_run_fragments(worker->shader, render->bg, &tile->place, tile->groups, 1))
        return qn_report_locate(&worker->report, "background program");

    for (unsigned i = 0; i < planes; i++)
        memcpy(&pattern[i], &tile->colour[i], sizeof(pattern[i]));
    render->clear_pattern = pattern;
    return true;
}
