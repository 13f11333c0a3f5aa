/* All that reads or writes images: the texture unit, the pixel back end, and depth and stencil
 * load and store.
 *
 * Work has two steps. Binding checks descriptors, translates the image's memory and picks a kernel;
 * only binding can fail. Running a binding is safe on any thread and with any operands. */
#pragma once

#include "sim/image/surface.h"
#include "sim/region.h"
#include "sim/shader/shader.h"

/* What a GPU has decoded of block-compressed images (decoded.h). No shader may be running in these
 * calls. The last says that what one has written may next be sampled. */
struct qn_decoded_store;

struct qn_decoded_store *qn_decoded_store_create(void); /* NULL when out of memory */
void qn_decoded_store_destroy(struct qn_decoded_store *store);
void qn_decoded_store_begin_job(struct qn_decoded_store *store);
void qn_decoded_store_note_writes(struct qn_decoded_store *store);

/* The bindings of one job, found again by their descriptors' bytes. One thread at a time may bind
 * through a cache. Bindings last until it is reset or destroyed. */
struct qn_image_cache;

struct qn_image_cache *qn_image_cache_create(struct qn_decoded_store *store); /* or NULL */
void qn_image_cache_destroy(struct qn_image_cache *cache);

/* Starts a job: forgets all bindings, because mappings may have changed. */
void qn_image_cache_reset(struct qn_image_cache *cache, const struct qn_address_space *space);

/* Texture unit */

/* The addresses are those of the two 32-byte table slots; the site's indices are not read. */
bool qn_texture_bind(struct qn_image_cache *cache, uint64_t texture_address,
                     uint64_t sampler_address, const struct qn_texture_site *site,
                     struct qn_texture_binding *out, struct qn_report *report);

/* Tiles */

/* A micro-tile is 32 pixels wide, and 32 high or, with 4 samples, 16. A plane holds one value for
 * each of its pixels in Morton order: bit i of x is bit 2i of the index, and bit i of y is bit
 * 2i + 1. So 4 values are a quad, 16 a 4x4 block and 32 an 8x4 block. Planes are always
 * QN_TILE_PLANE_PX values apart. */
#define QN_TILE_WIDTH_PX 32
#define QN_TILE_PLANE_PX 1024

static inline unsigned qn_tile_height_px(unsigned samples)
{
    return samples == 4 ? 16 : 32;
}

/* Where a micro-tile lies in the render. */
struct qn_tile_place {
    uint32_t x_px, y_px, layer;
};

/* Colour storage: plane `word * samples + sample` holds that word of that sample. */
struct qn_tile_colour {
    const uint32_t *planes;
    unsigned words, samples;
};

/* Pixel back end */

/* BLKST and IMGW, through the PBE descriptor in the table slot at `pbe_address`; the request's
 * index is not read. Both bind through the cache, so each thread needs its own. */
bool qn_tile_export(struct qn_image_cache *cache, uint64_t pbe_address,
                    const struct qn_tile_export *request, const struct qn_tile_colour *tile,
                    struct qn_report *report);
bool qn_pbe_write(struct qn_image_cache *cache, uint64_t pbe_address,
                  const struct qn_image_write *request, struct qn_report *report);

/* Depth and stencil */

/* In the tile each has one plane per sample. A depth is the buffer's bits, zero-extended to 32; a
 * stencil value is a byte. */
enum qn_zls_format {
    QN_ZLS_DEPTH32,
    QN_ZLS_DEPTH16,
    QN_ZLS_STENCIL8,
};

/* A depth or stencil buffer as a render command gives it. */
struct qn_zls_description {
    enum qn_zls_format format;
    uint64_t address, layer_stride_B;
    uint32_t width_px, height_px, layers, samples;
};

/* A bound buffer; the fields are private. */
struct qn_sim_zls_buffer {
    struct qn_zls_description description;
    struct qn_region memory;
    struct qn_surface surface;
    const struct qn_tile_kernels *kernels;
};

bool qn_zls_bind(const struct qn_address_space *space, const struct qn_zls_description *description,
                 struct qn_sim_zls_buffer *out, struct qn_report *report);

/* The micro-tile must start inside the buffer. Pixels beyond the buffer's edge are never stored,
 * and load as any value. */
void qn_zls_load(const struct qn_sim_zls_buffer *buffer, struct qn_tile_place place, void *planes);
void qn_zls_store(const struct qn_sim_zls_buffer *buffer, struct qn_tile_place place,
                  const void *planes);
