/*
 * Shaders, the programs that are made from them, and the caches that find those by key.
 *
 * A source is a shader that has been through the passes that no key affects. A program is code in
 * GPU memory. A vertex or fragment program is linked from three parts (compiler/parts.h), and it is
 * the parts that are compiled and kept. So a new key usually costs a copy, and at worst the
 * compiling of a prolog or an epilog.
 */
#pragma once

#include "driver/commands/code.h"
#include "driver/compiler/parts.h"
#include "driver/geometry/shaders.h"
#include "util/mesa-sha1.h"
#include "util/simple_mtx.h"
#include "util/u_queue.h"

struct hash_table;
struct qn_runtime;

enum qn_program_kind {
    QN_PROGRAM_VERTEX,
    QN_PROGRAM_FRAGMENT,
    QN_PROGRAM_COMPUTE,
    QN_PROGRAM_GEOMETRY,
    QN_PROGRAM_BACKGROUND,
    QN_PROGRAM_END_OF_TILE,

    /* These are only ever linked into the first two. */
    QN_PROGRAM_VERTEX_MAIN,
    QN_PROGRAM_FRAGMENT_MAIN,
    QN_PROGRAM_PART,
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
        struct qn_part_key part;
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
    struct qn_code_heap *heap; /* NULL until the code is in it */
    struct qn_code code;
    struct qn_shader_info info;
    const void *bindings; /* the source's, and valid only as long as that */
    struct qn_program_key key;
};

void qn_program_unref(struct qn_program *program);
/* What its launch passes as QN_ROOT_SHARED_MEMORY. */
uint64_t qn_shared_memory_root(const struct qn_program *program);

/* A front end's pass (compiler/bindings.h). It returns what the front end will need in order to
 * bind the shader, in memory that belongs to `nir`. It may run on any thread. */
typedef const void *qn_binding_lowering(struct nir_shader *nir);

/* Any thread may use it. */
struct qn_source {
    struct qn_runtime *runtime;
    qn_binding_lowering *lower_bindings; /* or NULL */
    struct util_queue_fence compiled;

    /* These are ready after qn_source_wait. */
    _Atomic bool is_ready;
    struct nir_shader *nir; /* NULL for the programs that their keys describe */
    struct qn_shader_summary summary;
    struct qn_stage_info stage; /* An evaluation shader's `nir` has become a vertex shader. */
    const void *bindings;
    bool has_sha1;
    uint8_t sha1[SHA1_DIGEST_LENGTH];

    simple_mtx_t lock; /* Taken before that of the runtime's keyed_programs. */
    struct hash_table *programs, *shaders;
    struct qn_program *_Atomic last_program; /* of those; it is read without the lock */
    struct qn_source *derived[4]; /* its reader, and its passing shaders by corners; or NULL */
};

/* Takes `nir`, which needs no bindings lowered, over. Returns NULL if memory ran out. */
struct qn_source *qn_source_create(struct qn_runtime *runtime, struct nir_shader *nir);

/*
 * The same for an application's shader, which is compiled on another thread for the most usual
 * state. If `error` is not NULL, a shader that could be past a limit of the hardware is compiled at
 * once instead; if it is, the result is NULL and `error` says why.
 */
struct qn_source *qn_source_start(struct qn_runtime *runtime, struct nir_shader *nir,
                                  qn_binding_lowering *lower_bindings,
                                  struct qn_compile_error *error);
/* Call it before any other use of a started source. Accepts NULL, and returns its argument. */
struct qn_source *qn_source_wait(struct qn_source *source);

/* That of the main part, or of the whole shader, under the most usual state. */
void qn_make_usual_key(const struct qn_source *source, struct qn_program_key *key);

void qn_source_destroy(struct qn_source *source); /* accepts NULL */

/* Valid as long as the source. Returns NULL, and reports the loss, if it cannot be made. */
struct qn_program *qn_source_program(struct qn_source *source, const struct qn_program_key *key);

/* The compiled shader for a key of any kind but the two that are linked. It stays the source's,
 * whose lock must be held. Returns NULL, and says why, if it cannot be compiled. */
const struct qn_shader *qn_source_shader(struct qn_source *source, const struct qn_program_key *key,
                                         struct qn_compile_error *error);
/* The same, taking the lock. */
const struct qn_shader *qn_source_compile(struct qn_source *source,
                                          const struct qn_program_key *key,
                                          struct qn_compile_error *error);
/* Takes a shader over, to be the one for a key that has none yet. Accepts NULL. */
bool qn_source_adopt(struct qn_source *source, const struct qn_program_key *key,
                     struct qn_shader *shader);

/* A source that needed no bindings lowered, with one of its compiled shaders. Reading takes only
 * what this build wrote, and returns NULL if memory ran out. */
void qn_source_serialize(struct blob *blob, const struct qn_source *source,
                         const struct qn_program_key *key, const struct qn_shader *shader);
struct qn_source *qn_source_deserialize(struct qn_runtime *runtime, struct blob_reader *reader,
                                        struct qn_program_key *key);
