/*
 * Bindless handles, and the tables in which shaders find the resident ones.
 *
 * A handle belongs to the screen, since contexts share it, and names an entry in each table
 * (binding_layout.h). The tables themselves are a batch's memory, written when a shader first needs
 * them. So a handle may be deleted, and its texture may move, while the GPU still has work. After
 * the entries there is room for the numbered units of many draws.
 */
#pragma once

#include "driver/device/device.h"
#include "driver/gallium/binding_layout.h"
#include "pipe/p_state.h"
#include "util/set.h"
#include "util/simple_mtx.h"
#include "util/u_idalloc.h"

struct qn_batch;
struct qn_stage_state;

/* A screen's. Starts as zeros. */
struct qn_bindless_handles {
    simple_mtx_t lock;
    struct util_idalloc texture_entries, sampler_entries;
    struct util_dynarray by_entry; /* struct qn_handle *, or NULL */
    struct hash_table *samplers;   /* Equal ones share an entry. */
    uint32_t deletions;            /* after each of which an entry may get another meaning */
};

void qn_handles_release(struct qn_bindless_handles *handles);

/* A table, of which so many slots are taken. */
struct qn_handle_table {
    struct qn_span span;
    uint32_t entries, used_slots, size_slots;
};

/* A context's. Starts as zeros. */
struct qn_residents {
    struct set *all;            /* the low words of the handles; or NULL */
    struct util_dynarray added; /* uint32_t: those that the tables may lack */
    unsigned emulating_edges;   /* how many need twins */

    /* The latest tables, and what they were written for. */
    struct qn_handle_table textures, samplers;
    uint64_t batch_identity;
    uint32_t storage_epoch, deletions;
    bool are_written; /* The batch counts as writing the images. */
};

void qn_residents_release(struct qn_residents *residents);

/* A stage's own part of a table. */
struct qn_table_part {
    struct qn_descriptor *slots; /* NULL if it has none, or memory ran out */
    uint32_t first_slot;
    uint64_t root;
};

/* Brings the tables up to date for a stage, and takes so many slots of each for its units. */
void qn_take_handle_tables(struct qn_batch *batch, const struct qn_stage_state *stage,
                           const uint32_t slots[2], struct qn_table_part parts[2]);

void qn_context_init_handles(struct pipe_context *pipe);
