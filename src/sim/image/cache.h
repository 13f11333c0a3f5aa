/* The inside of the cache of bindings. */
#pragma once

#include "base/cpu.h"
#include "hw/images.h"
#include "sim/image/image.h"

/* All that a binding is made from. Unused bytes are zero. */
struct qn_binding_key {
    uint8_t image[QN_HW_TEXTURE_SIZE_B]; /* a texture or PBE descriptor */
    uint8_t sampler[QN_HW_SAMPLER_SIZE_B];
    union {
        struct qn_texture_site site;
        uint32_t tile_format; /* of an export */
        uint64_t padding[2];
    };
    enum {
        QN_BINDING_TEXTURE,
        QN_BINDING_EXPORT,
        QN_BINDING_WRITE,
    } kind;
    uint32_t padding_after_kind;
};

struct qn_image_cache {
    const struct qn_address_space *space;
    struct qn_decoded_store *store;
    struct qn_mapping descriptor_mapping;
    enum qn_vector_unit unit;

    /* A hash table with linear probing, at most half full. */
    struct qn_cached_binding **slots;
    uint32_t capacity, count;
};

/* Fills a zeroed binding. */
typedef bool qn_binding_builder(const struct qn_image_cache *cache,
                                const struct qn_binding_key *key, void *binding,
                                struct qn_report *report);

/* Copies the 32 bytes of a table slot. */
bool qn_read_descriptor(struct qn_image_cache *cache, uint64_t address, uint8_t *out,
                        struct qn_report *report);

/* Finds the key's binding, or builds it. Returns NULL after filling the report. */
const void *qn_cached_binding(struct qn_image_cache *cache, const struct qn_binding_key *key,
                              size_t size_B, qn_binding_builder *build, struct qn_report *report);
