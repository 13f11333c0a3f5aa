/* Keeps the ranges of sparse resources in step. */
#include "driver/runtime/sparse.h"

#include <pthread.h>

#include "base/intervals.h"
#include "driver/runtime/tables.h"
#include "hw/platform.h"

#define PAGE_B ((uint64_t)QN_HW_PAGE_SIZE_B)
#define MAX_RANGES 3

/* Repeated, this gives a finite red above zero in each format of twin_format(). */
#define MARK 0x55

enum shared_page {
    PAGE_OF_ZEROS,
    PAGE_OF_MARKS,
    PAGE_OF_SCRAP,
    PAGE_COUNT,
};

struct qn_sparse_space {
    struct qn_bo *pages;
    pthread_mutex_t lock;
    struct qn_intervals resources;
};

struct resource {
    struct qn_interval own; /* in the space's set */
    struct qn_sparse sparse;
    struct qn_sparse_space *space;
    struct qn_range *addresses;
};

struct qn_sparse_space *qn_sparse_space_create(struct qn_device *device)
{
    struct qn_sparse_space *space = calloc(1, sizeof(*space));
    if (!space)
        return NULL;
    pthread_mutex_init(&space->lock, NULL);
    space->pages = qn_bo_allocate(device, PAGE_COUNT * PAGE_B, 0);
    if (!space->pages || !qn_bo_map(space->pages)) {
        qn_sparse_space_destroy(space);
        return NULL;
    }
    memset((uint8_t *)space->pages->map + PAGE_OF_MARKS * PAGE_B, MARK, PAGE_B);
    return space;
}

void qn_sparse_space_destroy(struct qn_sparse_space *space)
{
    if (!space)
        return;
    qn_bo_unref(space->pages);
    pthread_mutex_destroy(&space->lock);
    free(space);
}

/* ---- Binding ---- */

static void send(struct qn_sparse_binder *binder)
{
    if (binder->count && !binder->error)
        binder->error = qn_device_bind(binder->device, binder->bindings, binder->count);
    binder->count = 0;
}

static void add_repeated(struct qn_sparse_binder *binder, uint64_t distance_B,
                         enum shared_page page)
{
    binder->bindings[binder->count++] = (struct qn_binding){
        .address = binder->run.address + distance_B,
        .size_B = binder->run.size_B,
        .bo = container_of(binder->sparse, struct resource, sparse)->space->pages,
        .offset_B = page * PAGE_B,
        .read_only = page != PAGE_OF_SCRAP,
        .repeats_page = true,
    };
}

static void add_memory(struct qn_sparse_binder *binder, uint64_t distance_B, enum shared_page hole)
{
    if (binder->run.bo) {
        binder->bindings[binder->count] = binder->run;
        binder->bindings[binder->count++].address += distance_B;
    } else {
        add_repeated(binder, distance_B, hole);
    }
}

static void end_run(struct qn_sparse_binder *binder)
{
    const struct qn_sparse *sparse = binder->sparse;
    if (!binder->run.size_B)
        return;
    if (binder->count + MAX_RANGES > QN_SPARSE_BATCH)
        send(binder);
    add_memory(binder, 0, PAGE_OF_ZEROS);
    if (sparse->twin_B)
        add_repeated(binder, sparse->twin_B, binder->run.bo ? PAGE_OF_ZEROS : PAGE_OF_MARKS);
    if (sparse->attachment_B)
        add_memory(binder, sparse->attachment_B, PAGE_OF_SCRAP);
    binder->run.size_B = 0;
}

void qn_sparse_bind(struct qn_sparse_binder *binder, const struct qn_sparse *sparse,
                    uint64_t offset_B, uint64_t size_B, const struct qn_bo *bo,
                    uint64_t bo_offset_B)
{
    struct qn_binding *run = &binder->run;
    const uint64_t address = sparse->address + offset_B;

    assert(offset_B + size_B <= sparse->size_B + (bo ? 0 : PAGE_B));
    if (sparse != binder->sparse || address != run->address + run->size_B || bo != run->bo ||
        (bo && bo_offset_B != run->offset_B + run->size_B)) {
        end_run(binder);
        binder->device = container_of(sparse, struct resource, sparse)->space->pages->device;
        binder->sparse = sparse;
        *run = (struct qn_binding){.address = address, .bo = bo, .offset_B = bo_offset_B};
    }
    run->size_B += size_B;
}

int qn_sparse_binder_finish(struct qn_sparse_binder *binder)
{
    end_run(binder);
    send(binder);
    return binder->error;
}

/* ---- Resources ---- */

/* Each range is followed by a hole that is never bound, and then by a page that is not mapped. So
 * even a resource's last hole shares its page with another, and the simulator can tell it from an
 * ordinary read-only buffer. */
struct qn_sparse *qn_sparse_create(struct qn_sparse_space *space, uint64_t size_B, uint32_t flags)
{
    size_B = align64(size_B, QN_SPARSE_BLOCK_B);
    const uint64_t range_B = size_B + 2 * PAGE_B;
    const unsigned ranges = 1 + util_bitcount(flags);
    struct resource *resource = malloc(sizeof(*resource));
    struct qn_range *addresses =
        resource ? qn_addresses_reserve(space->pages->device, ranges * range_B, QN_WINDOW_GENERAL)
                 : NULL;
    if (!addresses) {
        free(resource);
        return NULL;
    }

    *resource = (struct resource){
        .own = {.start = addresses->address, .end = addresses->address + size_B},
        .sparse = {.address = addresses->address,
                   .size_B = size_B,
                   .twin_B = flags & QN_SPARSE_RESIDENCY ? range_B : 0,
                   .attachment_B = flags & QN_SPARSE_ATTACHMENT ? (ranges - 1) * range_B : 0},
        .space = space,
        .addresses = addresses,
    };
    pthread_mutex_lock(&space->lock);
    qn_intervals_insert(&space->resources, &resource->own);
    pthread_mutex_unlock(&space->lock);

    struct qn_sparse_binder binder = {0};
    qn_sparse_bind(&binder, &resource->sparse, 0, size_B + PAGE_B, NULL, 0);
    if (!qn_sparse_binder_finish(&binder))
        return &resource->sparse;
    qn_sparse_destroy(&resource->sparse);
    return NULL;
}

void qn_sparse_destroy(struct qn_sparse *sparse)
{
    if (!sparse)
        return;
    struct resource *resource = container_of(sparse, struct resource, sparse);
    struct qn_sparse_space *space = resource->space;
    pthread_mutex_lock(&space->lock);
    qn_intervals_remove(&space->resources, &resource->own);
    pthread_mutex_unlock(&space->lock);
    qn_addresses_release(space->pages->device, resource->addresses, QN_WINDOW_GENERAL);
    free(resource);
}

/* ---- Twins ---- */

void qn_sparse_find_twin(struct qn_sparse_space *space, struct qn_image_values *values)
{
    pthread_mutex_lock(&space->lock);
    const struct resource *resource =
        (const struct resource *)qn_intervals_find(&space->resources, values->address);
    if (resource)
        values->tile_shift |= (uint32_t)(resource->sparse.twin_B / PAGE_B) << QN_TWIN_PAGES_SHIFT;
    pthread_mutex_unlock(&space->lock);
}

/* One that can be filtered, with the same layout. */
static enum pipe_format twin_format(const struct qn_layout *layout)
{
    static const enum pipe_format plain[] = {PIPE_FORMAT_R8_UNORM, PIPE_FORMAT_R16_FLOAT,
                                             PIPE_FORMAT_R32_FLOAT, PIPE_FORMAT_R32G32_FLOAT,
                                             PIPE_FORMAT_R32G32B32A32_FLOAT};
    if (layout->block_width_px > 1)
        return layout->element_B == sizeof(uint64_t) ? PIPE_FORMAT_DXT1_RGBA
                                                     : PIPE_FORMAT_DXT5_RGBA;
    return plain[util_logbase2(layout->element_B / layout->shape.samples)];
}

void qn_sparse_make_twin(const struct qn_sparse *sparse, struct qn_texture *texture,
                         struct qn_texture *twin)
{
    assert(sparse->twin_B);
    *twin = *texture;
    qn_format_from_pipe(twin_format(texture->view.layout), &twin->view.format);
    twin->values.ones = 0;
    qn_texture_place(twin, texture->view.address - texture->plane_offset_B + sparse->twin_B);
    texture->values.residency_twin = QN_SLOTS_PER_TEXTURE;
}
