/* Keeps the decoded images, and brings their chunks up to date. */
#include "sim/image/decoded.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

#define CHUNK_EDGE (1u << QN_CHUNK_EDGE_BITS)
#define CHUNK_TEXELS (1u << QN_CHUNK_BITS)
#define MAX_CHUNK_BLOCKS (CHUNK_EDGE / 4) /* along an edge */
#define BUCKETS 1024

#define NEVER_DECODED 0
#define BEING_DECODED UINT64_MAX

/* The GPU never learns that a texture was deleted. So past the first size, images go that no job
 * has read for a while, and past the second any that the last job did not read. */
#define USUAL_B ((size_t)128 << 20)
#define MOST_B ((size_t)1 << 30)
#define IDLE_JOBS 256
#define IMAGE_COST_B ((size_t)64 << 10) /* which bounds the number of mappings */

struct qn_decoded_store {
    uint64_t epoch, job;
    _Atomic size_t touched_B;
    pthread_mutex_t lock; /* of the buckets, while a job runs */
    struct qn_decoded_image *buckets[BUCKETS];
};

/* ---- The store ---- */

struct qn_decoded_store *qn_decoded_store_create(void)
{
    struct qn_decoded_store *store = calloc(1, sizeof(*store));
    if (store) {
        store->epoch = NEVER_DECODED + 1;
        pthread_mutex_init(&store->lock, NULL);
    }
    return store;
}

static void drop_images(struct qn_decoded_store *store, uint64_t idle_jobs, size_t kept_B)
{
    for (unsigned i = 0; i < BUCKETS && store->touched_B > kept_B; i++) {
        for (struct qn_decoded_image **link = &store->buckets[i], *image; (image = *link);) {
            if (store->job - image->last_job < idle_jobs) {
                link = &image->next;
                continue;
            }
            *link = image->next;
            store->touched_B -= image->touched_B;
            munmap(image->view.memory.host, image->mapped_B);
            free(image);
        }
    }
}

void qn_decoded_store_destroy(struct qn_decoded_store *store)
{
    if (!store)
        return;
    drop_images(store, 0, 0);
    pthread_mutex_destroy(&store->lock);
    free(store);
}

void qn_decoded_store_begin_job(struct qn_decoded_store *store)
{
    if (store->job % (IDLE_JOBS / 8) == 0)
        drop_images(store, IDLE_JOBS, USUAL_B);
    drop_images(store, 1, MOST_B);
    store->job++;
    store->epoch++;
}

void qn_decoded_store_note_writes(struct qn_decoded_store *store)
{
    store->epoch++;
}

/* The blocks along one axis that a chunk can overlap. */
static size_t blocks_across(unsigned block_px)
{
    return CHUNK_EDGE / block_px + (CHUNK_EDGE % block_px ? 2 : 0);
}

/* Channels of more than 8 bits take 16. */
static void describe_texels(struct qn_decoded_image *image)
{
    struct qn_texel_format *format = &image->view.format;
    const unsigned field_bits = format->bits[0] > 8 ? 16 : 8;

    image->copy_B = blocks_across(format->info->block_width_px) *
                    blocks_across(format->info->block_height_px) * format->info->element_B;
    image->channels = *format->info;
    image->channels.block_width_px = image->channels.block_height_px = 1;
    image->channels.element_B = field_bits * format->info->count > 32 ? 8 : 4;
    format->info = &image->channels;
    format->decode_block = NULL;
    for (unsigned c = 0; c < 4; c++)
        format->first_bit[c] = c * field_bits;
}

static void lay_out(struct qn_sim_image_view *view)
{
    const uint32_t element_B = view->format.info->element_B;
    view->layer_stride_B = 0;
    for (unsigned level = 0; level <= view->last_level; level++) {
        struct qn_surface *surface = &view->levels[level];
        surface->offset_B = view->layer_stride_B;
        surface->element_B = element_B;
        surface->tile_shift = QN_CHUNK_EDGE_BITS;
        surface->tile_row_B =
            QN_DIV_ROUND_UP(surface->width_px, CHUNK_EDGE) * CHUNK_TEXELS * element_B;
        surface->size_B =
            (uint64_t)QN_DIV_ROUND_UP(surface->height_px, CHUNK_EDGE) * surface->tile_row_B;
        view->layer_stride_B += surface->size_B;
    }
    view->size_B = view->layer_stride_B * view->layers;
    view->tiled = true;
}

static void count_memory(struct qn_decoded_image *image, size_t size_B)
{
    image->touched_B += size_B;
    image->store->touched_B += size_B;
}

/* Its pages take memory only once they are written. */
static struct qn_decoded_image *create_image(struct qn_decoded_store *store,
                                             const struct qn_sim_image_view *source)
{
    struct qn_decoded_image *image = malloc(sizeof(*image));
    if (!image)
        return NULL;
    *image = (struct qn_decoded_image){.view = *source,
                                       .epoch = &store->epoch,
                                       .store = store,
                                       .source_address = source->memory.address};
    describe_texels(image);
    lay_out(&image->view);

    const size_t chunks = image->view.size_B / image->channels.element_B / CHUNK_TEXELS;
    image->mapped_B = image->view.size_B + chunks * (image->copy_B + sizeof(*image->stamps));
    uint8_t *memory = mmap(NULL, image->mapped_B, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        free(image);
        return NULL;
    }
    image->view.memory = (struct qn_region){.host = memory};
    image->copies = memory + image->view.size_B;
    image->stamps = (_Atomic uint64_t *)(image->copies + chunks * image->copy_B);
    count_memory(image, IMAGE_COST_B);
    return image;
}

/* The address only keeps images apart that would otherwise spoil each other's chunks. */
static bool suits(const struct qn_decoded_image *image, const struct qn_sim_image_view *source)
{
    const struct qn_sim_image_view *own = &image->view;
    return image->source_address == source->memory.address &&
           own->format.channels == source->format.channels &&
           own->format.number == source->format.number &&
           own->format.srgb_count == source->format.srgb_count &&
           own->levels[0].width_px == source->levels[0].width_px &&
           own->levels[0].height_px == source->levels[0].height_px &&
           own->layers == source->layers && own->dimension == source->dimension &&
           own->last_level == source->last_level;
}

struct qn_decoded_image *qn_find_decoded(struct qn_decoded_store *store,
                                         const struct qn_sim_image_view *source)
{
    struct qn_decoded_image **bucket =
        &store->buckets[(source->memory.address * QN_GOLDEN_RATIO_64 >> 32) % BUCKETS];

    pthread_mutex_lock(&store->lock);
    struct qn_decoded_image *image = *bucket;
    while (image && !suits(image, source))
        image = image->next;
    if (!image && (image = create_image(store, source))) {
        image->next = *bucket;
        *bucket = image;
    }
    if (image)
        image->last_job = store->job;
    pthread_mutex_unlock(&store->lock);
    return image;
}

/* ---- Chunks ---- */

struct chunk_place {
    const struct qn_surface *surface; /* of the source */
    uint64_t layer_B;
    uint32_t corner_px[2];
    uint32_t first_block[2], blocks[2];
    uint8_t *texels;
};

static struct chunk_place place_chunk(const struct qn_decoded_image *image,
                                      const struct qn_sim_image_view *source, uint32_t chunk)
{
    const struct qn_sim_image_view *view = &image->view;
    const uint64_t chunk_B = (uint64_t)CHUNK_TEXELS * image->channels.element_B;
    const uint64_t in_layer_B = chunk * chunk_B % view->layer_stride_B;
    const struct qn_surface *own = view->levels;
    while (in_layer_B >= qn_surface_end_B(own))
        own++;

    const uint64_t in_level_B = in_layer_B - own->offset_B;
    const uint32_t block_px[] = {source->format.info->block_width_px,
                                 source->format.info->block_height_px};
    struct chunk_place place = {
        .surface = &source->levels[own - view->levels],
        .layer_B = chunk * chunk_B / view->layer_stride_B * source->layer_stride_B,
        .corner_px = {in_level_B % own->tile_row_B / chunk_B * CHUNK_EDGE,
                      in_level_B / own->tile_row_B * CHUNK_EDGE},
        .texels = view->memory.host + chunk * chunk_B,
    };
    for (unsigned axis = 0; axis < 2; axis++) {
        const uint32_t end_px =
            QN_MIN(place.corner_px[axis] + CHUNK_EDGE, axis ? own->height_px : own->width_px);
        place.first_block[axis] = place.corner_px[axis] / block_px[axis];
        place.blocks[axis] = QN_DIV_ROUND_UP(end_px, block_px[axis]) - place.first_block[axis];
    }
    return place;
}

static void store_texel(const struct qn_decoded_image *image, uint8_t *texels, uint32_t index,
                        const uint32_t codes[4])
{
    if (image->channels.element_B == sizeof(uint64_t)) {
        ((uint64_t *)texels)[index] =
            (uint64_t)(codes[2] | codes[3] << 16) << 32 | codes[0] | codes[1] << 16;
    } else if (image->view.format.bits[0] > 8) {
        ((uint32_t *)texels)[index] = codes[0] | codes[1] << 16;
    } else {
        ((uint32_t *)texels)[index] = codes[0] | codes[1] << 8 | codes[2] << 16 | codes[3] << 24;
    }
}

/* The corner is the block's, counted from the chunk's. Some blocks start before that. */
static void decode_block(const struct qn_decoded_image *image, const struct qn_texel_format *format,
                         const uint8_t *block, uint8_t *texels, uint32_t left_px, uint32_t top_px)
{
    const unsigned width = format->info->block_width_px, height = format->info->block_height_px;
    uint32_t codes[QN_MAX_BLOCK_TEXELS][4];

    memset(codes, 0, (size_t)width * height * sizeof(codes[0]));
    format->decode_block(format, block, 0, width * height, codes);
    for (uint32_t y = 0; y < height; y++) {
        for (uint32_t x = 0; x < width && top_px + y < CHUNK_EDGE; x++) {
            if (left_px + x < CHUNK_EDGE)
                store_texel(image, texels, qn_morton_index(left_px + x, top_px + y),
                            codes[y * width + x]);
        }
    }
}

static QN_ALWAYS_INLINE void decode_changes(const struct qn_decoded_image *image,
                                            const struct qn_sim_image_view *source,
                                            const struct chunk_place *place, uint8_t *copy,
                                            bool is_new, size_t block_B)
{
    const struct qn_hw_channels_info *info = source->format.info;
    const uint32_t *first = place->first_block;
    uint64_t columns_B[MAX_CHUNK_BLOCKS];
    for (uint32_t x = 0; x < place->blocks[0]; x++)
        columns_B[x] =
            qn_surface_offset_B(place->surface, first[0] + x, 0) - place->surface->offset_B;

    for (uint32_t y = 0; y < place->blocks[1]; y++) {
        const uint64_t row_B =
            place->layer_B + qn_surface_offset_B(place->surface, 0, first[1] + y);
        for (uint32_t x = 0; x < place->blocks[0]; x++, copy += block_B) {
            const uint8_t *block = qn_region_at(&source->memory, row_B + columns_B[x]);
            if (QN_LIKELY(!is_new && memcmp(copy, block, block_B) == 0))
                continue;
            memcpy(copy, block, block_B);
            decode_block(image, &source->format, copy, place->texels,
                         (first[0] + x) * info->block_width_px - place->corner_px[0],
                         (first[1] + y) * info->block_height_px - place->corner_px[1]);
        }
    }
}

void qn_refresh_chunk(struct qn_decoded_image *image, const struct qn_sim_image_view *source,
                      uint32_t chunk)
{
    _Atomic uint64_t *stamp = &image->stamps[chunk];
    uint64_t last;
    while ((last = *stamp) == BEING_DECODED || last == *image->epoch ||
           !atomic_compare_exchange_weak(stamp, &last, BEING_DECODED)) {
        if (last == *image->epoch)
            return;
        sched_yield();
    }

    const struct chunk_place place = place_chunk(image, source, chunk);
    uint8_t *copy = image->copies + chunk * image->copy_B;
    if (source->format.info->element_B == 8)
        decode_changes(image, source, &place, copy, last == NEVER_DECODED, 8);
    else
        decode_changes(image, source, &place, copy, last == NEVER_DECODED, 16);
    if (last == NEVER_DECODED)
        count_memory(image, (size_t)CHUNK_TEXELS * image->channels.element_B + image->copy_B);
    *stamp = *image->epoch;
}
