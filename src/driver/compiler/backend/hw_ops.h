/* Builds NIR for the hardware operations that NIR has no name for.
 *
 * Quince adds no intrinsics to Mesa, so each operation rides on an existing one with the right
 * sources and side effects. Only hw_ops.c and instruction selection know which. Every value here
 * has 32 bits unless it is said to be an address.
 */
#pragma once

#include "nir_builder.h"

/* Device memory ----------------------------------------------------------------------------- */

/* An access at base + (index << shift) of 1 to 4 words, or of one byte or half word, which a load
 * zero-extends. Constants added to the 64-bit base go into the instruction. So do a constant index,
 * and an index's outermost left shift and constant addend: the byte offset that the index stands
 * for must be below 2^32.
 */
struct qn_memory_access {
    nir_def *base;
    nir_def *index; /* May be NULL. */
    unsigned shift;
    unsigned element_size_B;         /* 1, 2 or 4. */
    enum gl_access_qualifier access; /* ACCESS_CAN_REORDER: nothing writes it during the launch. */
};

nir_def *qn_nir_load(nir_builder *b, const struct qn_memory_access *access, unsigned components);
void qn_nir_store(nir_builder *b, const struct qn_memory_access *access, nir_def *value);

/* Textures ---------------------------------------------------------------------------------- */

/* Replaces all sources of `tex` with its parameter words, of which a NULL one is left unwritten,
 * and records the hardware mode and the texel offset (NULL for none). The back end reads op,
 * is_shadow, component, texture_index and sampler_index, and fetches only the channels in use.
 * A LOD query yields the raw R and G. The builder's cursor must be before `tex`.
 */
void qn_nir_set_texture_words(nir_builder *b, nir_tex_instr *tex, unsigned mode,
                              const int offset[3], nir_def *const *words, unsigned word_count);

/* Face selection for a direction: (sc / 2, tc / 2, largest magnitude, integer face). */
nir_def *qn_nir_cube(nir_builder *b, nir_def *direction);

/* Vertex outputs ---------------------------------------------------------------------------- */

/* Writes one output word. Each is written once, outside control flow. */
void qn_nir_store_output_word(nir_builder *b, unsigned word, nir_def *value);

/* Fragment inputs --------------------------------------------------------------------------- */

/* The integer pixel position, a vec2. */
nir_def *qn_nir_pixel(nir_builder *b);

/* The unmodified coverage register. */
nir_def *qn_nir_coverage(nir_builder *b);

/* Positions to interpolate at. */
nir_def *qn_nir_centroid_position(nir_builder *b);
nir_def *qn_nir_sample_position(nir_builder *b, nir_def *sample);

/* Evaluates a coefficient at a position, or at the pixel centre if that is NULL. */
nir_def *qn_nir_interpolate(nir_builder *b, unsigned coefficient, nir_def *position);

/* Perspective correction of a value interpolated from `coefficient`; w is 1 / coefficient 0. */
nir_def *qn_nir_project(nir_builder *b, unsigned coefficient, nir_def *value, nir_def *w);

/* The three words (A, B, C) of a coefficient. A flat input is in C. */
nir_def *qn_nir_load_coefficient(nir_builder *b, unsigned coefficient);

/* The tile buffer --------------------------------------------------------------------------- */

/* One raw word of the lane's pixel. A load names one sample, a store any set of them. */
nir_def *qn_nir_load_tile(nir_builder *b, unsigned word, nir_def *sample_mask);
void qn_nir_store_tile(nir_builder *b, unsigned word, nir_def *sample_mask, nir_def *value);

/* Exports one attachment of the tile, which makes the shader an end-of-tile program. A NULL word
 * is left unwritten. Mode and format are the instruction's field values.
 */
void qn_nir_export_tile(nir_builder *b, unsigned image, unsigned mode, unsigned format,
                        nir_def *const words[4]);

/* Kills and tests, each given a finished control word ---------------------------------------- */

/* Allowed anywhere. */
void qn_nir_kill_samples(nir_builder *b, nir_def *control);

/* Runs the depth and stencil tests; outside control flow, or in a loop over the samples. */
void qn_nir_test_samples(nir_builder *b, nir_def *control);

/* The same with a depth (or NULL), and with a stencil reference in the control word or not. */
void qn_nir_test_samples_with(nir_builder *b, nir_def *control, nir_def *depth, bool stencil);
