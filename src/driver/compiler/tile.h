/* How colour attachments lie in tile memory, and the programs that fill and store a tile. */
#pragma once

#include "driver/compiler/abi.h"
#include "util/format/u_formats.h"

struct nir_shader;
struct qn_shader;

/* The colour attachments of a render. Part of several keys: zero what is unused. */
struct qn_tile_format {
    uint16_t formats[QN_MAX_ATTACHMENTS]; /* enum pipe_format; PIPE_FORMAT_NONE where unbound. */
    uint8_t samples;                      /* 1, 2 or 4. */
    /* Bit i: attachment i stays in memory, at qn_fragment_values.spilled[i]. Fragment shaders load
     * and store it there, and tile programs leave it alone. */
    uint8_t spilled;
};

struct qn_tile_layout {
    uint8_t offset_B[QN_MAX_ATTACHMENTS]; /* Of each attachment within a sample. */
    uint8_t marker_B;            /* With spilled attachments: a word that is 0 between fragments. */
    uint8_t sample_size_B;       /* For the render command and every fragment launch. */
    uint8_t width_px, height_px; /* Of the micro-tile. */
};

/* Whether shaders can write this format to a tile in a form that the hardware exports. */
bool qn_tile_supports_format(enum pipe_format format);
/* Whether the tile has the channels in the order of memory, and not as R, G, B and A. */
bool qn_tile_holds_memory_order(enum pipe_format format);
bool qn_tile_has_integers(const struct qn_tile_format *tile);

/* Returns false if the attachments do not fit in tile memory. */
bool qn_tile_layout_init(struct qn_tile_layout *layout, const struct qn_tile_format *tile);

/* Adds to `spilled`, the widest attachments first, until the rest fit. */
void qn_tile_spill_to_fit(struct qn_tile_format *tile);

/*
 * Converts a clear colour to the words of one attachment. `rgba` holds the bits of four floats
 * (linear, for an sRGB format), or four integers for an integer format.
 */
void qn_tile_pack_clear(struct qn_background_values *values, const struct qn_tile_format *tile,
                        unsigned attachment, const uint32_t rgba[4]);

/*
 * A background program. An attachment in neither mask is left undefined.
 *
 * Attachment i is loaded from texture slot i, through a fetch sampler in sampler slot 0. The
 * view holds one level, has the linear twin of an sRGB format, and is 2D, multisampled if the tile
 * is, and an array if `layered`; or it is 3D. Clear values come from qn_background_values.
 */
struct qn_background_key {
    struct qn_tile_format tile;
    uint8_t load_mask, clear_mask;
    bool layered;
    uint8_t volume_mask; /* The attachments whose views are 3D. */
};

/* An end-of-tile program. Attachment i goes through the export descriptor in texture slot i. */
struct qn_end_of_tile_key {
    struct qn_tile_format tile;
    uint8_t store_mask;
    bool layered;
};

/* Both return NULL if memory runs out. Free the result with qn_shader_destroy. */
struct qn_shader *qn_compile_background(const struct qn_background_key *key);
struct qn_shader *qn_compile_end_of_tile(const struct qn_end_of_tile_key *key);

/*
 * No store that resolves is known, so a last draw does it. These two are ready for
 * qn_preprocess_shader. The vertex shader makes, of three vertices, the upper left half of the
 * viewport, in the layer of its instance. The fragment shader takes the mean of the first `samples`
 * of input attachment 0, and stores it to the struct qn_image_values at QN_ROOT_API_0.
 */
struct nir_shader *qn_build_resolve_vertices(void);
struct nir_shader *qn_build_resolve_fragments(enum pipe_format format, unsigned samples);
/* The reverse: it gives the attachment what that image holds. */
struct nir_shader *qn_build_unresolve_fragments(enum pipe_format format, unsigned attachment);
