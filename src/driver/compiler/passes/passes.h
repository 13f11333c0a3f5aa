/* The passes that bring NIR from a front end to the contract of backend/backend.h. */
#pragma once

#include "driver/compiler/backend/hw_ops.h"
#include "driver/compiler/compiler.h"
#include "util/u_math.h"

/* What the passes of one compilation share. */
struct qn_lowering {
    struct qn_shader_info info;          /* Each pass adds what it makes the shader depend on. */
    const struct qn_compute_key *direct; /* Names the roots, where they are not those of abi.h. */
    struct qn_compile_error error;       /* Empty until a pass fails. */
};

/* Keeps the first failure. The pass leaves valid NIR behind, and may go on. */
void qn_lowering_fail(struct qn_lowering *state, const char *format, ...) PRINTFLIKE(2, 3);

/* Reading through roots */

nir_def *qn_load_root(nir_builder *b, unsigned root);

/* Words that nothing writes during the launch, at base + (index << shift). */
nir_def *qn_load_constant_words(nir_builder *b, nir_def *base, nir_def *index, unsigned shift,
                                unsigned count);

nir_def *qn_load_stage_words(nir_builder *b, struct qn_lowering *state, unsigned offset_B,
                             unsigned count);
nir_def *qn_load_texture_words(nir_builder *b, unsigned slot, unsigned offset_B, unsigned count);

/* A member of the stage's values, or of a slot's qn_texture_values, as a vector of words. */
#define QN_STAGE_VALUE(b, state, type, member)                                                     \
    qn_load_stage_words(b, state, offsetof(type, member), sizeof(((type *)0)->member) / 4)
#define QN_TEXTURE_VALUE(b, slot, member)                                                          \
    qn_load_texture_words(b, slot, offsetof(struct qn_texture_values, member), 1)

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

bool qn_nir_guard_side_effects(nir_shader *nir);
bool qn_nir_leave_loops_on_discard(nir_shader *nir);
bool qn_nir_lower_private_arrays(nir_shader *nir);
bool qn_nir_lower_trigonometry(nir_shader *nir);
void qn_nir_simplify_textures(nir_shader *nir);

/* All stages */

bool qn_nir_lower_buffers(nir_shader *nir, struct qn_lowering *state);
bool qn_nir_lower_textures(nir_shader *nir, struct qn_lowering *state,
                           const struct qn_sampling_key *key);
/* The image slots that an instruction may store to without naming a format, as a mask. */
unsigned qn_unformatted_images(const nir_shader *nir, nir_intrinsic_instr *intr);
bool qn_nir_supply_image_formats(nir_shader *nir, const struct qn_sampling_key *key);
bool qn_nir_lower_images(nir_shader *nir, struct qn_lowering *state); /* After the textures. */
bool qn_nir_lower_system_values(nir_shader *nir, struct qn_lowering *state);
bool qn_nir_build_preamble(nir_shader *nir, struct qn_lowering *state);

/* The vertex stage */

bool qn_nir_lower_vertex_fetch(nir_shader *nir, struct qn_lowering *state,
                               const struct qn_vertex_key *key);
bool qn_nir_lower_vertex_outputs(nir_shader *nir, struct qn_lowering *state,
                                 const struct qn_vertex_key *key);

/* The fragment stage */

/* Two flat inputs for line stipple, in slots that no fragment shader has a use for. */
#define QN_SLOT_INSTANCE VARYING_SLOT_TESS_LEVEL_OUTER
#define QN_SLOT_RASTERISED_PRIMITIVE VARYING_SLOT_TESS_LEVEL_INNER /* The hardware's count. */

bool qn_nir_lower_fragment_inputs(nir_shader *nir, struct qn_lowering *state,
                                  const struct qn_fragment_key *key);

bool qn_nir_lower_pattern(nir_shader *nir, struct qn_lowering *state,
                          const struct qn_fragment_key *key);

bool qn_nir_lower_sample_values(nir_shader *nir, struct qn_lowering *state,
                                const struct qn_fragment_key *key);
/* For QN_SHADES_ONE_SAMPLE: its number, and where it is in the pixel. */
nir_def *qn_nir_shaded_sample(nir_builder *b, struct qn_lowering *state);
nir_def *qn_nir_shaded_position(nir_builder *b, struct qn_lowering *state);

/* Kills and tests samples. Returns the mask of those that survive, valid at the shader's end. */
nir_def *qn_nir_lower_coverage(nir_shader *nir, struct qn_lowering *state,
                               const struct qn_fragment_key *key, const struct qn_outputs *outputs);
void qn_nir_write_colours(nir_shader *nir, struct qn_lowering *state,
                          const struct qn_fragment_key *key, const struct qn_outputs *outputs,
                          nir_def *live_samples);

/* Widths, memory and subgroups; qn_nir_optimize_lowered runs these */

bool qn_nir_lower_division(nir_shader *nir);
bool qn_nir_lower_global_memory(nir_shader *nir);
bool qn_nir_lower_private_memory(nir_shader *nir);
bool qn_nir_lower_subgroups(nir_shader *nir);
bool qn_nir_split_shared_accesses(nir_shader *nir);
void qn_nir_lower_shared_memory(nir_shader *nir);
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

/* Runs the passes that end every compilation, then the back end. Frees `nir`. On failure it
 * returns NULL, with the reason in `state`. */
struct qn_shader *qn_finish_shader(nir_shader *nir, struct qn_lowering *state);
