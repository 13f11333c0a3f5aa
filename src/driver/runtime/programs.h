/* Compiled shaders in GPU memory, and the caches that find them by key. */
#pragma once

#include "driver/commands/code.h"
#include "driver/compiler/compiler.h"
#include "driver/geometry/shaders.h"
#include "util/mesa-sha1.h"
#include "util/simple_mtx.h"

struct hash_table;
struct qn_runtime;

enum qn_program_kind {
    QN_PROGRAM_VERTEX,
    QN_PROGRAM_FRAGMENT,
    QN_PROGRAM_COMPUTE,
    QN_PROGRAM_GEOMETRY,
    QN_PROGRAM_BACKGROUND,
    QN_PROGRAM_END_OF_TILE,
};

/* Compared as bytes: start it with qn_program_key_init. */
struct qn_program_key {
    enum qn_program_kind kind;
    union {
        struct qn_vertex_key vertex;
        struct qn_fragment_key fragment;
        struct qn_compute_key compute;
        struct qn_geometry_key geometry;
        struct qn_background_key background;
        struct qn_end_of_tile_key end_of_tile;
    };
};

static inline void qn_program_key_init(struct qn_program_key *key, enum qn_program_kind kind)
{
    __builtin_memset(key, 0, sizeof(*key));
    key->kind = kind;
}

bool qn_program_keys_equal(const void *a, const void *b);

/* Each job that runs a program holds a reference, so it outlives a deleted shader. */
struct qn_program {
    _Atomic int references;
    struct qn_code_heap *heap; /* NULL if the program could not be compiled */
    struct qn_code code;
    struct qn_shader_info info;
    struct qn_program_key key;
};

void qn_program_unref(struct qn_program *program);
/* What its launch passes as QN_ROOT_SHARED_MEMORY. */
uint64_t qn_shared_memory_root(const struct qn_program *program);

/* A shader and the programs made from it. Any thread may use it. */
struct qn_source {
    struct nir_shader *nir; /* NULL for tile programs, which their keys describe */
    struct qn_shader_summary summary;
    uint8_t sha1[SHA1_DIGEST_LENGTH];

    simple_mtx_t lock;
    struct hash_table *programs;
};

/* Takes `nir` over. Returns NULL if memory ran out. */
struct qn_source *qn_source_create(struct qn_runtime *runtime, struct nir_shader *nir);
void qn_source_destroy(struct qn_source *source); /* accepts NULL */

/* Valid as long as the source. Returns NULL, and says why once, if it cannot be compiled. */
struct qn_program *qn_source_program(struct qn_runtime *runtime, struct qn_source *source,
                                     const struct qn_program_key *key);
