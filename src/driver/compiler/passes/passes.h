/* The passes that bring NIR from a front end to the contract of backend/backend.h. */
#pragma once

#include "driver/compiler/backend/hw_ops.h"
#include "driver/compiler/bindings.h"
#include "driver/compiler/parts.h"
#include "util/u_math.h"

#define QN_NO_PREAMBLE 0

/* What the passes of one compilation share. */
struct qn_lowering {
    struct qn_shader_info info; /* Each pass adds what it makes the shader depend on. */
    struct qn_backend_options backend;
    unsigned stage_values_root, table_root;
    unsigned first_uniform_word;   /* That the preamble may fill, or QN_NO_PREAMBLE. */
    struct qn_compile_error error; /* Empty until a pass fails. */
};

struct qn_lowering qn_lowering_begin(enum qn_part_place place);

/* Keeps the first failure. The pass leaves valid NIR behind, and may go on. */
#define qn_lowering_fail(state, ...)                                                               \
    ((state)->error.message[0] ? (void)0 : qn_compile_fail(&(state)->error, __VA_ARGS__))
void qn_compile_fail(struct qn_compile_error *error, const char *format, ...) PRINTFLIKE(2, 3);

/* Reading through roots */

nir_def *qn_load_stage_words(nir_builder *b, struct qn_lowering *state, unsigned offset_B,
                             unsigned count);

/* A member of the stage's values, as a vector of words. */
#define QN_STAGE_VALUE(b, state, type, member)                                                     \
    qn_load_stage_words(b, state, offsetof(type, member), sizeof(((type *)0)->member) / 4)

/* Bits of a word, extended to 32. */
nir_def *qn_extract_bits(nir_builder *b, nir_def *word, unsigned first, unsigned count,
                         bool is_signed);

/* Outputs */

/* The value of each output component at the end of the shader, or NULL. */
#define QN_OUTPUT_SLOTS 64
#define QN_OUTPUT_SECOND_COLOUR (FRAG_RESULT_DATA0 + QN_MAX_ATTACHMENTS)
struct qn_outputs {
    nir_def *values[QN_OUTPUT_SLOTS][4];
};

/* Leaves one scalar store for each output component, in the last block. */
bool qn_nir_sink_outputs(nir_shader *nir);

/* Removes those stores, for the caller to write the values in the hardware's way. */
void qn_nir_take_outputs(nir_shader *nir, struct qn_outputs *outputs);

/* Passes that no key affects */

bool qn_nir_guard_side_effects(nir_shader *nir); /* Also sets info.writes_memory if need be. */
bool qn_nir_leave_loops_on_discard(nir_shader *nir);
bool qn_nir_lower_calls(nir_shader *nir);
bool qn_nir_read_cull_distances(nir_shader *nir);
bool qn_nir_lower_private_arrays(nir_shader *nir);

nir_mem_access_size_align qn_whole_words(nir_intrinsic_op op, uint8_t size_B, uint8_t bit_size,
                                         uint32_t align_mul, uint32_t align_offset,
                                         bool offset_is_const, enum gl_access_qualifier access,
                                         const void *data);

void qn_set_table(struct qn_shader *shader, const void *table);

/* The first makes the table, and the second names its root once the hardware stage is known. */
bool qn_nir_lower_constant_tables(nir_shader *nir);
bool qn_nir_place_constant_tables(nir_shader *nir, struct qn_lowering *state);
bool qn_nir_lower_terminate(nir_shader *nir);
bool qn_nir_lower_trigonometry(nir_shader *nir);
void qn_nir_simplify_textures(nir_shader *nir);
struct qn_shader_summary qn_summarise_shader(nir_shader *nir); /* After all of those. */

/* All stages */

bool qn_nir_lower_residency(nir_shader *nir);
bool qn_nir_bound_fetches(nir_shader *nir);
bool qn_nir_lower_textures(nir_shader *nir, struct qn_lowering *state, bool emulates_edges);
bool qn_nir_lower_images(nir_shader *nir);
void qn_nir_lower_handles(nir_shader *nir, struct qn_lowering *state,
                          bool emulates_edges); /* All four. */
bool qn_nir_lower_system_values(nir_shader *nir, struct qn_lowering *state);
bool qn_nir_build_preamble(nir_shader *nir, struct qn_lowering *state);

/* The vertex stage */

/* For a vertex shader that runs in one piece: it fetches its own attributes. */
bool qn_nir_lower_vertex_fetch(nir_shader *nir, struct qn_lowering *state,
                               const struct qn_attribute_key *keys, bool zeroes_outside);
/* The prolog, and the main part's side of it, which says what it reads. */
void qn_nir_send_attributes(nir_builder *b, struct qn_lowering *state,
                            const struct qn_vertex_prolog_key *key);
bool qn_nir_receive_attributes(nir_shader *nir, uint8_t components[QN_MAX_ATTRIBUTES]);

/* Whether a main part must be told which of its outputs are wanted. */
bool qn_has_surplus_outputs(unsigned output_words, bool uses_textures);
void qn_convert_cull_distances(nir_builder *b, struct qn_outputs *outputs);
/* The main part's side, and the epilog. */
bool qn_nir_publish_vertex_outputs(nir_shader *nir, struct qn_lowering *state,
                                   const struct qn_vertex_key *key);
void qn_nir_commit_vertex_outputs(nir_builder *b, struct qn_lowering *state,
                                  const struct qn_vertex_epilog_key *key);

/* The fragment stage */

/* The output that has the layer and the viewport as the hardware takes them. */
#define QN_OUTPUT_LAYER_WORD (4 * VARYING_SLOT_LAYER + 1)

/* Two flat inputs for line stipple, in slots that no fragment shader has a use for. */
#define QN_SLOT_INSTANCE VARYING_SLOT_TESS_LEVEL_OUTER
#define QN_SLOT_RASTERISED_PRIMITIVE VARYING_SLOT_TESS_LEVEL_INNER /* The hardware's count. */
/* Likewise for smooth lines: the vertex's position, passed as a varying. */
#define QN_SLOT_CLIP_POSITION VARYING_SLOT_BOUNDING_BOX0

bool qn_nir_lower_fragment_inputs(nir_shader *nir, struct qn_lowering *state,
                                  const struct qn_fragment_key *key);

/* The attachment that a load_output reads. */
unsigned qn_fetched_attachment(const nir_intrinsic_instr *load);
bool qn_nir_lower_input_attachments(nir_shader *nir, struct qn_lowering *state,
                                    const struct qn_fragment_key *key);

void qn_nir_count_invocations(nir_shader *nir, struct qn_lowering *state);

bool qn_nir_lower_pattern(nir_shader *nir, struct qn_lowering *state,
                          const struct qn_fragment_key *key);

bool qn_nir_lower_sample_values(nir_shader *nir, struct qn_lowering *state,
                                const struct qn_fragment_key *key);
/* For QN_SHADES_ONE_SAMPLE: its number, and where it is in the pixel. */
nir_def *qn_nir_shaded_sample(nir_builder *b, struct qn_lowering *state);
nir_def *qn_nir_shaded_position(nir_builder *b, struct qn_lowering *state);

/* The prolog. */
void qn_nir_begin_fragment(nir_builder *b, struct qn_lowering *state,
                           const struct qn_fragment_prolog_key *key);
/* In the later parts, takes the coverage from the prolog. */
bool qn_nir_receive_coverage(nir_shader *nir, struct qn_lowering *state);
/* In the main part, lowers discards, and passes the outputs on. */
void qn_nir_send_fragment(nir_shader *nir, struct qn_lowering *state,
                          const struct qn_fragment_key *key);
/* In the epilog, takes them, and kills and tests samples. Returns the mask of those that survive.
 */
nir_def *qn_nir_receive_fragment(nir_builder *b, struct qn_lowering *state,
                                 const struct qn_fragment_epilog_key *key,
                                 struct qn_outputs *outputs);
void qn_nir_write_colours(nir_shader *nir, struct qn_lowering *state,
                          const struct qn_fragment_key *key, const struct qn_outputs *given,
                          nir_def *live_samples);

/* Widths, memory and subgroups; qn_nir_optimize_lowered runs these */

bool qn_nir_lower_division(nir_shader *nir);
bool qn_nir_lower_global_memory(nir_shader *nir);
bool qn_nir_lower_private_memory(nir_shader *nir);
bool qn_nir_lower_subgroups(nir_shader *nir);
bool qn_nir_split_shared_accesses(nir_shader *nir);
void qn_nir_lower_shared_memory(nir_shader *nir);
void qn_nir_keep_roundings(nir_shader *nir); /* Once, before the first widening. */
bool qn_nir_widen(nir_shader *nir);

/* For nir_lower_mem_access_bit_sizes: the largest part of an access that one instruction moves. */
nir_mem_access_size_align qn_fit_access(nir_intrinsic_op op, uint8_t size_B, uint8_t bit_size,
                                        uint32_t align_mul, uint32_t align_offset,
                                        bool offset_is_const, enum gl_access_qualifier access,
                                        const void *data);

/* Optimisation */

/* The whole loop, for a shader as it comes from the front end. */
void qn_nir_optimize(nir_shader *nir);

/* Folds what lowering for a key leaves, and picks the forms that the back end wants. */
void qn_nir_optimize_lowered(nir_shader *nir);

/* Propagates copies and removes dead code. */
void qn_nir_sweep(nir_shader *nir);

typedef void qn_key_lowering(nir_shader *nir, struct qn_lowering *state, const void *key);

/* Runs `lower` on a copy of `source`, then the passes that end every compilation, then the back
 * end. With no `source`, `lower` gets an empty shader of the stage in `start->info`. On failure it
 * returns NULL, and gives the reason if `error` is not NULL. */
struct qn_shader *qn_compile_copy(const nir_shader *source, const struct qn_lowering *start,
                                  qn_key_lowering *lower, const void *key,
                                  struct qn_compile_error *error);
/* The same for a shader that was built for its key. Frees `nir`. */
struct qn_shader *qn_finish_shader(nir_shader *nir, struct qn_lowering *state,
                                   struct qn_compile_error *error);

/* Derives from info->uses what a driver must know. */
void qn_note_code_uses(struct qn_shader_info *info);
size_t qn_shader_size_B(const struct qn_shader_info *info);
