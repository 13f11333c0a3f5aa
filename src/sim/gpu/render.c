/* Runs a render command: bins its draws a wave of chunks at a time, and shades the tiles whenever
 * the tiled vertex buffer is full, and at the end.
 *
 * The chunks of a wave are made on any thread, but enter the bins and are charged in their own
 * order. So neither the picture nor the place of a partial render depends on the threads. */
#include "sim/alter.h"
#include "sim/gpu/binner.h"
#include "sim/gpu/tile.h"
#include "sim/gpu/vdm.h"

#include <inttypes.h>
#include <stdlib.h>

#define WAVE_CHUNKS 256
#define MIN_SHARED_VERTICES 1500

/* The watchdog's limit. It passes the largest count that a draw can have, and leaves as much again
 * for the other draws of its render. */
#define MAX_JOB_VERTICES (UINT64_C(1) << 33)

/* When partial renders are forced, the buffer starts at this size and grows by a quarter with each,
 * so that small renders have many and large ones still end. */
#define FORCED_CAPACITY_B 128

struct tiler {
    struct qn_sim_render render;
    struct qn_vdm vdm;
    struct qn_gpu_render_counts counts;
    uint64_t used_B, capacity_B, forced_capacity_B;
    uint64_t vertices_left;

    uint32_t chunk_count, wave_vertices;
    struct qn_chunk *chunks;
};

static bool has_room(struct tiler *tiler, uint64_t needed_B)
{
    const struct qn_gpu_vertex_buffer *buffer = &tiler->render.job->vertex_buffer;
    if (tiler->render.gpu->force_partial_renders && needed_B > tiler->forced_capacity_B)
        return false;
    if (needed_B > tiler->capacity_B && buffer->grow)
        tiler->capacity_B = buffer->grow(buffer->data, needed_B);
    return needed_B <= tiler->capacity_B;
}

static bool render_partially(struct tiler *tiler)
{
    struct qn_gpu *gpu = tiler->render.gpu;
    if (!qn_render_tiles(&tiler->render, true))
        return false;

    qn_gpu_each_geometry_arena(gpu, qn_arena_release_to_mark);
    qn_arena_reset(&gpu->bin_pages);
    tiler->counts.partial_renders++;
    tiler->used_B = 0;
    tiler->forced_capacity_B += tiler->forced_capacity_B / 4;
    return true;
}

static bool add_to_bin(struct qn_gpu *gpu, struct qn_bin *bin, struct qn_run run)
{
    if (!bin->last || bin->last->count == QN_PAGE_RUNS) {
        struct qn_bin_page *page = QN_ARENA_NEW(&gpu->bin_pages, struct qn_bin_page, 1);
        if (!page)
            return qn_out_of_memory(qn_gpu_report(gpu));
        page->next = NULL;
        page->count = 0;
        *(bin->last ? &bin->last->next : &bin->first) = page;
        bin->last = page;
    }
    bin->last->runs[bin->last->count++] = run;
    return true;
}

/* An empty buffer takes any one chunk, since the model cannot pause inside one. */
static bool commit_chunk(struct tiler *tiler, const struct qn_chunk *chunk)
{
    if (!chunk->runs)
        return true;
    if (!has_room(tiler, tiler->used_B + chunk->size_B) && tiler->used_B &&
        !render_partially(tiler))
        return false;
    if (tiler->capacity_B == QN_GPU_GIVE_UP)
        return qn_report_fail(qn_gpu_report(tiler->render.gpu), "out-of-memory",
                              "the vertex buffer is full");
    tiler->used_B += chunk->size_B;
    tiler->counts.vertex_buffer_peak_B = QN_MAX(tiler->counts.vertex_buffer_peak_B, tiler->used_B);

    for (const struct qn_chunk_run *run = chunk->runs; run; run = run->next) {
        if (!add_to_bin(tiler->render.gpu, &tiler->render.bins[run->tile], run->run))
            return false;
    }
    return true;
}

static bool bin_chunk(void *data, struct qn_worker *worker, uint32_t index)
{
    struct tiler *tiler = data;
    return qn_bin_chunk(&tiler->render, worker, &tiler->chunks[index]);
}

static bool finish_wave(struct tiler *tiler)
{
    struct qn_gpu *gpu = tiler->render.gpu;
    const unsigned threads = tiler->wave_vertices >= MIN_SHARED_VERTICES ? gpu->worker_count : 1;
    qn_gpu_each_geometry_arena(gpu, qn_arena_mark);
    if (!qn_gpu_run_tasks(gpu, bin_chunk, tiler, tiler->chunk_count, threads))
        return false;

    for (uint32_t i = 0; i < tiler->chunk_count; i++) {
        if (!commit_chunk(tiler, &tiler->chunks[i]))
            return false;
    }
    tiler->chunk_count = tiler->wave_vertices = 0;
    return true;
}

static uint64_t vertex_limit(const struct qn_gpu *gpu)
{
    return QN_MIN(MAX_JOB_VERTICES, gpu->watchdog_invocations);
}

static bool add_draw(struct tiler *tiler, const struct qn_sim_draw *draw)
{
    const uint64_t vertices = (uint64_t)draw->list.count * draw->list.instances;
    if (vertices > tiler->vertices_left)
        return qn_report_fail(qn_gpu_report(tiler->render.gpu), "timeout",
                              "draw %u: the render has more than %" PRIu64 " vertices",
                              draw->number, vertex_limit(tiler->render.gpu));
    tiler->vertices_left -= vertices;

    struct qn_splitter splitter = {0};
    for (struct qn_draw_span span; qn_next_span(&splitter, &draw->list, &span);) {
        tiler->chunks[tiler->chunk_count++] = (struct qn_chunk){.draw = draw, .span = span};
        tiler->wave_vertices += (span.end - span.begin) * span.instances;
        if (tiler->chunk_count == WAVE_CHUNKS && !finish_wave(tiler))
            return false;
    }

    /* Stores of different draws land in order, so that they do not depend on the threads. */
    return !draw->vertex->info->writes_memory || finish_wave(tiler);
}

static bool bin_draws(struct tiler *tiler)
{
    for (;;) {
        const struct qn_sim_draw *draw;
        const enum qn_vdm_event event = qn_vdm_next(&tiler->vdm, &draw);
        if (event == QN_VDM_FAILED ||
            !(event == QN_VDM_DRAW ? add_draw(tiler, draw) : finish_wave(tiler)))
            return false;
        if (event == QN_VDM_END)
            return true;
    }
}

static bool run_render(struct tiler *tiler)
{
    struct qn_sim_render *render = &tiler->render;
    if (!qn_render_read_registers(render) || !qn_prepare_tiles(render))
        return false;
    qn_vdm_open(&tiler->vdm, render);

    render->bins = calloc(render->tile_count, sizeof(*render->bins));
    tiler->chunks = QN_ARENA_NEW(&render->gpu->state, struct qn_chunk, WAVE_CHUNKS);
    if (!render->bins || !tiler->chunks)
        return qn_out_of_memory(qn_gpu_report(render->gpu));
    if (!bin_draws(tiler))
        return false;
    if (qn_altered(QN_ALTER_EMPTY_DRAW) && !tiler->counts.vertex_buffer_peak_B)
        return qn_report_fail(qn_gpu_report(render->gpu), "no-draw", "no primitive reached a tile");
    return qn_render_tiles(render, false);
}

bool qn_gpu_render(struct qn_gpu *gpu, const struct qn_address_space *space,
                   const struct qn_gpu_render_job *job, struct qn_gpu_render_counts *counts,
                   struct qn_report *report)
{
    struct tiler tiler = {
        .render = {.gpu = gpu, .job = job},
        .capacity_B = job->vertex_buffer.capacity_B,
        .forced_capacity_B = FORCED_CAPACITY_B,
        .vertices_left = vertex_limit(gpu),
    };
    qn_gpu_begin_job(gpu, space);
    run_render(&tiler);
    free(tiler.render.bins);

    tiler.counts.draws = tiler.vdm.draws;
    if (counts)
        *counts = tiler.counts;
    return qn_gpu_end_job(gpu, report);
}
