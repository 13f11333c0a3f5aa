/* What the files of instruction selection share.
 *
 * Each 32-bit word of a NIR value maps to an SSA value, a uniform or an immediate, so moves,
 * vectors and packing cost nothing. A boolean is 0 or 1.
 */
#pragma once

#include "driver/compiler/backend/hw_ops.h"
#include "driver/compiler/backend/ir.h"
#include "nir.h"

#define QN_LARGEST_INLINE_INTEGER 255u

struct qn_selector {
    struct qn_ir *ir;
    const struct qn_backend_options *options;
    nir_shader *nir;
    struct qn_cursor at;
    struct qn_ref **words;    /* By the index of a NIR value. */
    struct qn_block **blocks; /* By the index of a NIR block. */
    struct qn_ref coverage;   /* Once it has been read. */
    struct qn_ref received[QN_MAX_PASSED_WORDS], sent[QN_MAX_PASSED_WORDS];
    unsigned sent_count;
    const struct qn_callee *callee; /* Of the latest call. */
    unsigned mask_depth, loop_depth;
};

/* The words of a NIR value: one for each component, or two if they have 64 bits. */
unsigned qn_word_count(const nir_def *def);
struct qn_ref *qn_words(struct qn_selector *s, const nir_def *def);

/* Word `word` of one component. */
struct qn_ref qn_scalar_word(struct qn_selector *s, nir_scalar scalar, unsigned word);

/* Adds an instruction with one result, and gives that. */
#define QN_VALUE(s, op, ...) (QN_BUILD((s)->at, op, 1, __VA_ARGS__)->dest[0])

/* (a cc b) ? x : y */
struct qn_ref qn_select_compare(struct qn_selector *s, enum qn_cc cc, struct qn_ref a,
                                struct qn_ref b, struct qn_ref x, struct qn_ref y);

struct qn_ref qn_select_choice(struct qn_selector *s, struct qn_ref condition,
                               struct qn_ref if_true, struct qn_ref if_false);

static inline struct qn_ref qn_as_signed(struct qn_ref ref, bool is_signed)
{
    ref.sext = is_signed;
    return ref;
}

/* (value >> shift) & (2^width - 1), where width 0 means 32. */
struct qn_ref qn_select_extract(struct qn_selector *s, struct qn_ref value, struct qn_ref shift,
                                unsigned width);

/* Byte or half word `index` of a word, extended to 32 bits. */
struct qn_ref qn_select_element(struct qn_selector *s, struct qn_ref value, unsigned bit_size,
                                unsigned index, bool is_signed);

struct qn_ref qn_select_bitop(struct qn_selector *s, unsigned truth_table, struct qn_ref a,
                              struct qn_ref b);

/* Between FP32 and FP16. */
struct qn_ref qn_select_to_half(struct qn_selector *s, struct qn_ref value);
struct qn_ref qn_select_from_half(struct qn_selector *s, struct qn_ref value);

/* A device fence straight after another is left out. */
void qn_select_fence(struct qn_selector *s, enum qn_fence_kind kind);

/* Gives an instruction's results to a NIR value, from word `first` on. */
void qn_bind_results(struct qn_selector *s, const nir_def *def, unsigned first,
                     const struct qn_ir_instr *instr);

void qn_select_alu(struct qn_selector *s, nir_alu_instr *alu);
void qn_select_intrinsic(struct qn_selector *s, nir_intrinsic_instr *intr);
void qn_select_call(struct qn_selector *s, nir_call_instr *call);
void qn_select_result(struct qn_selector *s, nir_intrinsic_instr *intr);
void qn_select_texture(struct qn_selector *s, nir_tex_instr *tex);

/* Gives QN_FILE_NONE if the operation is not logic, a shift or a bit field. */
struct qn_ref qn_select_bits(struct qn_selector *s, const nir_alu_instr *alu, struct qn_ref *src);

/* Gives QN_FILE_NONE if the operation needs nothing other than it would on 32 bits. */
struct qn_ref qn_select_narrow(struct qn_selector *s, const nir_alu_instr *alu,
                               const struct qn_ref *src);

/* Returns false if the intrinsic does not access memory. */
bool qn_select_memory(struct qn_selector *s, nir_intrinsic_instr *intr);

/* Returns false if the intrinsic is no barrier, derivative or subgroup operation that it has. */
bool qn_select_between_lanes(struct qn_selector *s, nir_intrinsic_instr *intr);
/* Returns false if the intrinsic does not pass a word between parts. */
bool qn_select_passed_word(struct qn_selector *s, nir_intrinsic_instr *intr);
/* Ends the program by handing over the words that it passes on. */
void qn_send_passed_words(struct qn_selector *s);
