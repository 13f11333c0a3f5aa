/*
 * One texture table and one sampler table for a whole device, in which each view and each sampler
 * keeps its slots. They suit an API whose shaders may reach any of those.
 *
 * A border colour is encoded like the texels, and a sampler may meet any view. So formats fall into
 * classes that share an encoding, and a sampler with a border has a variant for each class that
 * needs one. Shaders choose among them.
 */
#pragma once

#include "driver/device/heap.h"
#include "driver/runtime/descriptors.h"
#include "driver/runtime/runtime.h"
#include "driver/runtime/samplers.h"
#include "util/bitset.h"

/* The descriptor, and then the values. */
#define QN_SLOTS_PER_TEXTURE 2

/* Different samplers that fit at once; and of those, how many if all have custom borders. */
#define QN_MAX_TABLE_SAMPLERS 4000
#define QN_MAX_TABLE_BORDER_SAMPLERS 64

struct nir_builder;
struct nir_def;

/* Any thread may use them. */
struct qn_tables;

/* `formats` has a bit for each enum pipe_format that may be sampled. NULL if memory ran out. */
struct qn_tables *qn_tables_create(struct qn_runtime *runtime, const BITSET_WORD *formats);
void qn_tables_destroy(struct qn_tables *tables); /* accepts NULL */

uint64_t qn_tables_textures_root(const struct qn_tables *tables);
uint64_t qn_tables_samplers_root(const struct qn_tables *tables);

/* Each dimension has a texture of one black texel. No instruction has the dimension of slot 0. */
static inline uint32_t qn_null_texture_slot(enum qn_hw_dimension dimension)
{
    return dimension * QN_SLOTS_PER_TEXTURE;
}

/* Puts placed textures side by side. The range's address is the first slot. NULL if there is no
 * room. */
struct qn_range *qn_tables_add_textures(struct qn_tables *tables, const struct qn_texture *textures,
                                        unsigned count);
void qn_tables_drop_textures(struct qn_tables *tables, struct qn_range *slots);

/* For a view that is being made. */
unsigned qn_tables_border_class(struct qn_tables *tables, enum pipe_format format);
/* Whether the views and samplers so far need shaders with `emulates_edges`. */
bool qn_tables_emulate_edges(const struct qn_tables *tables);

struct qn_table_sampler {
    uint32_t slot;
    uint16_t
        variants; /* Classes below this have a slot of their own, and the rest take the first. */
};

/* Equal samplers share their slots. `colour` is R, G, B and A, whatever the state's kind of border.
 * `swizzle` is that of the views that it will meet. NULL if there is no room. */
struct qn_table_sampler *qn_tables_add_sampler(struct qn_tables *tables,
                                               const struct qn_sampler_state *state,
                                               enum qn_texel_reduction reduction,
                                               const uint32_t colour[4],
                                               const enum pipe_swizzle swizzle[4]);
void qn_tables_drop_sampler(struct qn_tables *tables, struct qn_table_sampler *sampler);

/* Handles (compiler/bindings.h). */
struct nir_def *qn_nir_table_texture(struct nir_builder *b, struct nir_def *slot);
struct nir_def *qn_nir_table_sampler(struct nir_builder *b, struct nir_def *slot,
                                     struct nir_def *variants, struct nir_def *border_class);
struct nir_def *qn_nir_table_fetch_sampler(struct nir_builder *b);
