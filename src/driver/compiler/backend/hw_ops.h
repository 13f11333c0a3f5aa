/* The hardware operations that NIR has no name for.
 *
 * Each is an intrinsic or an opcode whose name ends in `_quince`, which a patch in mesa/patches
 * adds to NIR. This header says what they do, and builds those that take several steps. Every value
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

/* An access flag that lifts the last condition: the index is taken as it is, wrapped to 32 bits. */
#define QN_ACCESS_INDEX_WRAPS (1u << 30)

nir_def *qn_nir_load(nir_builder *b, const struct qn_memory_access *access, unsigned components);
void qn_nir_store(nir_builder *b, const struct qn_memory_access *access, nir_def *value);

/* Textures ---------------------------------------------------------------------------------- */

/* Replaces all sources of `tex` with its parameter words, of which a NULL one is left unwritten,
 * and with the slots of its two descriptors, which must be the same in all active lanes. Records
 * the hardware mode and the texel offset (NULL for none). The back end reads op, is_shadow and
 * component, and fetches only the channels in use. A LOD query yields the raw R and G. The
 * builder's cursor must be before `tex`.
 */
void qn_nir_set_texture_words(nir_builder *b, nir_tex_instr *tex, unsigned mode,
                              const int offset[3], nir_def *const *words, unsigned word_count,
                              nir_def *slots);

/* Face selection for a direction: (sc / 2, tc / 2, largest magnitude, integer face). */
nir_def *qn_nir_cube(nir_builder *b, nir_def *direction);

/* A texture instruction's backend_flags. */
union qn_texture_flags {
    struct {
        unsigned mode : 16;
        signed offset_x : 4;
        signed offset_y : 4;
        signed offset_z : 4;
        unsigned word_count : 4;
    };
    uint32_t packed;
};

/* The matrix unit -------------------------------------------------------------------------------
 *
 * matrix_multiply     A * B + C, on 8 x 8 matrices, with all 32 lanes active. A lane has two
 *                     neighbours of a row: FP32 in two words, or FP16 in the halves of one. If C
 *                     and the result are FP16, so are A and B.
 */

#define QN_MATRIX_EDGE 8

/* The row of a lane's elements, and the column of the first. */
nir_def *qn_nir_matrix_row(nir_builder *b);
nir_def *qn_nir_matrix_column(nir_builder *b);

/* Between the parts of a shader ----------------------------------------------------------------
 *
 * store_passed        Passes word `base` to the next part. A part stores its words in order, from
 *                     0 up and outside control flow.
 * load_passed         That word, anywhere in the next part.
 */

#define QN_MAX_PASSED_WORDS 64

/* Calls ----------------------------------------------------------------------------------------
 *
 * Only the entry point calls, and every parameter is one word. The callee reads its parameters with
 * load_passed, and gives its results to store_passed.
 *
 * load_stack          Result `base` of the call before it in the block.
 */

#define QN_MAX_CALL_WORDS 32

/* The driver_attributes of a declaration that stands for a function which would call itself, and of
 * a function that is called as above. */
#define QN_FUNCTION_IS_RECURSIVE 1
#define QN_FUNCTION_TAKES_WORDS 2

/* Vertex outputs ------------------------------------------------------------------------------
 *
 * store_output_word   Writes output word `base`. Each is written once, outside control flow. In a
 *                     main part `base` is only a name, by which the result finds the word.
 */

/* Fragment inputs -----------------------------------------------------------------------------
 *
 * load_pixel          The integer pixel position.
 * load_coverage       The coverage register as it is at entry.
 * load_back_facing    Whether the primitive faces away.
 * centroid_position   A position to interpolate at, given the coverage.
 * sample_position     The same, given a sample's number.
 * project             Corrects a value interpolated from coefficient `base` for perspective. Its
 *                     second source is 1 / coefficient 0.
 * load_coefficient    The three words (A, B, C) of coefficient `base`. A flat input is in C.
 */

/* Evaluates a coefficient at a position, or at the pixel centre if that is NULL. */
nir_def *qn_nir_interpolate(nir_builder *b, unsigned coefficient, nir_def *position);

/* The tile buffer -----------------------------------------------------------------------------
 *
 * load_tile, store_tile   Raw word `base` of the lane's pixel. The last source is a sample mask: a
 *                         load names one sample, a store any set of them.
 */

/* Exports one attachment of the tile, which makes the shader an end-of-tile program. A NULL word
 * is left unwritten. Mode and format are the instruction's field values.
 */
void qn_nir_export_tile(nir_builder *b, unsigned image, unsigned mode, unsigned format,
                        nir_def *const words[4]);

union qn_export_flags {
    struct {
        unsigned mode : 12;
        unsigned format : 20;
    };
    uint32_t packed;
};

/* Kills and tests, each given a finished control word -----------------------------------------
 *
 * kill_samples        Allowed anywhere.
 */

/* Runs the depth and stencil tests; outside control flow, or in a loop over the samples. `depth` is
 * NULL for the interpolated one, and `stencil` says that the control word has a reference. */
void qn_nir_test_samples(nir_builder *b, nir_def *control, nir_def *depth, bool stencil);

enum qn_zs_outputs {
    QN_WRITES_DEPTH = 1 << 0,
    QN_WRITES_STENCIL = 1 << 1,
};
