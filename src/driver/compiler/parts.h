/*
 * A vertex or fragment shader in three parts, so that a change of state compiles little.
 *
 * This GPU fetches vertices and blends in shader code. The application's shader is the main part,
 * which needs almost no state and is compiled once. Small parts round it do what the state says:
 *
 *              Prolog                                  Epilog
 *   Vertex     fetches and converts the attributes     commits the outputs in the fragment
 *                                                      shader's order
 *   Fragment   acquires the pixel, runs early tests    kills, tests and blends into the tile
 *
 * Linking lays the parts' code end to end, and likewise their preambles. Nothing is optimised
 * across the joins, so a position or a colour has the same bits under any state.
 */
#pragma once

#include "driver/compiler/compiler.h"

/* These clear what a main part does not depend on, in a key for the whole shader. What is left is
 * zero under the most usual state. */
void qn_keep_vertex_main_key(struct qn_vertex_key *key, const struct qn_shader_summary *summary);
void qn_keep_fragment_main_key(struct qn_fragment_key *key,
                               const struct qn_shader_summary *summary);

/* They take such keys, and fail as qn_compile_vertex does. */
struct qn_shader *qn_compile_vertex_main(const struct nir_shader *source,
                                         const struct qn_vertex_key *key,
                                         struct qn_compile_error *error);
struct qn_shader *qn_compile_fragment_main(const struct nir_shader *source,
                                           const struct qn_fragment_key *key,
                                           struct qn_compile_error *error);

enum qn_part_kind {
    QN_VERTEX_PROLOG,
    QN_VERTEX_EPILOG,
    QN_FRAGMENT_PROLOG,
    QN_FRAGMENT_EPILOG,
};

struct qn_vertex_prolog_key {
    struct qn_attribute_key attributes[QN_MAX_ATTRIBUTES];
    uint8_t components[QN_MAX_ATTRIBUTES];
    bool zeroes_outside;
};

/* Where an output word comes from, if not from publication word `source - 1` of the main part. */
enum qn_output_source {
    QN_SOURCE_ZERO = 0,
    QN_SOURCE_FIRST_LAYER = UINT8_MAX - 2,
    QN_SOURCE_INSTANCE,
    QN_SOURCE_FIXED_POINT_SIZE,
};

#define QN_MAX_OUTPUT_WORDS (4 + QN_MAX_VARYING_WORDS + 2 + 8)

struct qn_vertex_epilog_key {
    uint8_t taken_publication_words;
    uint8_t count;
    uint8_t sources[QN_MAX_OUTPUT_WORDS];
};

struct qn_fragment_prolog_key {
    struct qn_code_uses later_uses;
    uint8_t taken_publication_words; /* By the later parts, if this one runs the tests. */
    bool runs_tests, masks_samples, passes_coverage, passes_survivors;
};

/* Whether a main part must be told which lanes passed the early tests, to guard its writes. */
static inline bool qn_needs_survivors(const struct qn_fragment_interface *main)
{
    return main->has_early_tests && main->writes_memory;
}

struct qn_fragment_epilog_key {
    struct qn_fragment_key state;
    struct qn_fragment_interface main;
};

/* A prolog or an epilog. It can be hashed and compared as bytes, and serves any main part. */
struct qn_part_key {
    uint16_t kind;               /* enum qn_part_kind */
    uint16_t first_uniform_word; /* The first that its preamble may fill. */
    union {
        struct qn_vertex_prolog_key vertex_prolog;
        struct qn_vertex_epilog_key vertex_epilog;
        struct qn_fragment_prolog_key fragment_prolog;
        struct qn_fragment_epilog_key fragment_epilog;
    };
};

struct qn_shader *qn_compile_part(const struct qn_part_key *key, struct qn_compile_error *error);

/* Where linking gets its prologs and epilogs, which stay the finder's. */
struct qn_part_finder {
    const struct qn_shader *(*find)(void *data, const struct qn_part_key *key,
                                    struct qn_compile_error *error);
    void *data;
};

/* `main` must have been compiled for what `key` keeps for it. */
struct qn_shader *qn_link_vertex(const struct qn_shader *main, const struct qn_vertex_key *key,
                                 const struct qn_part_finder *finder,
                                 struct qn_compile_error *error);
struct qn_shader *qn_link_fragment(const struct qn_shader *main, const struct qn_fragment_key *key,
                                   const struct qn_part_finder *finder,
                                   struct qn_compile_error *error);

/* Whether a fragment shader can change anything under a key. If not, an empty one may stand in. */
bool qn_fragment_has_effect(const struct qn_shader_summary *summary,
                            const struct qn_fragment_key *key);
