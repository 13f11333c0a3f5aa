/*
 * Where a shader finds what OpenGL binds to its stage. Each draw gets three small tables:
 *
 *   QN_ROOT_BUFFERS    a qn_buffer_range for each uniform buffer, then each storage buffer
 *   QN_ROOT_TEXTURES   a descriptor for each texture; the values of each; those of each image;
 *                      and, if any cube needs one, room for an array twin of each texture
 *   QN_ROOT_SAMPLERS   a descriptor for each sampler; the fetch sampler; the values of each
 *                      sampler; and a twin of each, for borders that the shader adds
 *
 * Descriptors come first, so that instructions can name them as constants, and a table ends there
 * if the shader reads no values.
 *
 * The GPU has only one table of each kind. So if a shader uses bindless handles, its tables are
 * parts of larger ones, which start with an entry for each handle (handles.h).
 */
#pragma once

#include "driver/runtime/descriptors.h"

struct nir_shader;

#define QN_MAX_SAMPLERS 16
#define QN_MAX_IMAGES 16
#define QN_MAX_UNIFORM_BUFFERS 16
#define QN_MAX_STORAGE_BUFFERS 32

#define QN_ROOT_BUFFERS QN_ROOT_API_0
#define QN_ROOT_NUMBERS QN_ROOT_API_1

/* What that root holds, in place of an address. */
union qn_root_numbers {
    uint64_t root;
    struct {
        uint32_t first_texture_slot; /* of the stage's own part of each table */
        uint16_t first_sampler_slot;
        uint16_t view; /* that is being drawn */
    };
};

/* The low word of a bindless handle is the first slot of its entry in the texture table, and the
 * high word that in the sampler table. Entry 0 of the latter is the fetch sampler. */
struct qn_texture_entry {
    struct qn_descriptor descriptor;
    union {
        struct qn_image_values image; /* or a buffer's texels */
        struct {
            struct qn_texture_values values;
            struct qn_array_twin array_twin;
        };
    };
};

struct qn_sampler_entry {
    struct qn_descriptor descriptor, white_twin;
    struct qn_sampler_values values;
};

#define QN_ENTRY_SLOT(type, member) (offsetof(struct type, member) / QN_SLOT_SIZE_B)

/* A load at a constant offset of uniform buffer 0 is not checked against the size. */
struct qn_buffer_range {
    uint64_t address;
    uint32_t size_B;
    uint32_t padding;
};

/* The words of qn_texture_values.api: masks of R, G, B and A. The rest of the channels are 0. */
enum {
    QN_COMPARED_CHANNELS,
    QN_ONE_CHANNELS,
};

/* Entries past the counts need not exist. */
struct qn_binding_layout {
    uint8_t uniform_buffer_count, storage_buffer_count;
    uint8_t texture_count, sampler_count, image_count;
    bool uses_fetch_sampler, uses_handles, writes_through_handles;

    /* Masks by unit. */
    uint16_t written_images;
    uint16_t described_textures; /* read through their descriptors */
    uint16_t buffer_textures;
    uint16_t unswizzled_textures; /* The shader applies the view's swizzle, not the descriptor. */
    uint8_t dimensions[QN_MAX_SAMPLERS]; /* the enum qn_hw_dimension of described ones */
};

/* A buffer texture's values are an image's, which are the larger. For `unit` at the count, these
 * give where the next run of slots starts. */
static inline unsigned qn_texture_values_slot(const struct qn_binding_layout *layout, unsigned unit)
{
    return layout->texture_count + unit * QN_SLOTS(struct qn_image_values);
}

static inline unsigned qn_image_slot(const struct qn_binding_layout *layout, unsigned unit)
{
    return qn_texture_values_slot(layout, layout->texture_count + unit);
}

static inline unsigned qn_sampler_values_slot(const struct qn_binding_layout *layout, unsigned unit)
{
    return layout->sampler_count + 1 + unit * QN_SLOTS(struct qn_sampler_values);
}

static inline unsigned qn_white_twin_slot(const struct qn_binding_layout *layout, unsigned unit)
{
    return qn_sampler_values_slot(layout, layout->sampler_count) + unit;
}

/* Rewrites a preprocessed shader's bindings as the compiler wants them. Returns its struct
 * qn_binding_layout, which belongs to `nir`. */
const void *qn_lower_gl_bindings(struct nir_shader *nir);
