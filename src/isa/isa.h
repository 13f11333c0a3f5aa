/* Apple9 instructions by their meaning, and the way to and from their bytes.
 *
 * hw/isa/operations.toml says, for each operation, which source is which and which members of
 * struct qn_instr it uses; hw/isa/values.toml and texture-modes.toml list the members' values.
 * Both become the enumerations of hw/isa/enums.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "hw/isa/enums.h"

#define QN_NUM_GPRS 96
#define QN_NUM_UNIFORMS 256
#define QN_NUM_PUB_WORDS 128
#define QN_NUM_PREDICATES 6
#define QN_NUM_SLOTS 6
#define QN_SLOT_DEPTH 7 /* operations that may be pending on one slot */
#define QN_SIMD_WIDTH 32
#define QN_MAX_SRCS 4
#define QN_MAX_INSTR_B 20
#define QN_MAX_VERTEX_OUTPUTS 138

#define QN_PREDICATE_TRUE 6
#define QN_PREDICATE_FALSE 7

/* The bit of a wait mask for a slot. Slots are numbered from 1. */
#define QN_WAIT(slot) (1u << ((slot) - 1))
#define QN_WAIT_ALL ((1u << QN_NUM_SLOTS) - 1)

/* Truth tables of QN_OP_BITOP; combine them with C's operators: QN_TT_A & ~QN_TT_B & QN_TT_ONES. */
#define QN_TT_A 10u
#define QN_TT_B 12u
#define QN_TT_ONES 15u

enum qn_file {
    QN_FILE_NONE,
    QN_FILE_GPR,
    QN_FILE_UNIFORM,
    QN_FILE_IMM,
    QN_FILE_PUB,   /* publication words */
    QN_FILE_FRAME, /* the private frame */
};

struct qn_operand {
    /* In every file, the index of the first 16-bit half: r5 is 10, r5h is 11, frame word 3 is 6.
     * For an immediate, the value: FP32 bits where qn_src_is_float(), whatever the operation's
     * precision, and otherwise an integer. Immediates always have 32 bits. */
    uint32_t value;
    uint8_t file;  /* enum qn_file */
    uint8_t bits;  /* of one element: 16, 32 or 64 */
    uint8_t count; /* consecutive elements */
    bool release;  /* the GPR is lost once read; also set on sources that are always destroyed */
    bool hint;     /* cache hint, without effect on results */
    bool abs, neg; /* floats only; abs applies first */
    bool sext;     /* a signed integer */
    bool bfloat;   /* a 16-bit float is bfloat16, not FP16 */
};

/* One bit for each bit of an encoded instruction. */
struct qn_instr_bits {
    uint64_t word[3];
};

/* Start from zero and set what the operation uses. */
struct qn_instr {
    enum qn_op op;
    struct qn_operand dst, src[QN_MAX_SRCS];
    uint8_t wait; /* slots awaited before anything is read or written */
    uint8_t slot; /* slot on which an asynchronous operation completes, or 0 */

    /* Arithmetic, comparison and conversion */
    bool sat, invert, int_select, toward_zero, low_byte, two;
    uint8_t truth_table, shift, width;
    enum qn_cc cc;
    enum qn_round round;
    enum qn_int_type int_type;
    enum qn_norm_format norm_format;
    enum qn_packed_float packed_float;
    enum qn_cube_result cube;
    enum qn_sr sr;

    /* Control flow */
    uint8_t predicate, levels;
    int64_t displacement_B; /* from this instruction's first byte */

    /* Subgroups */
    bool quad, scan;
    enum qn_reduction reduction;
    enum qn_shuffle shuffle;
    enum qn_ballot_cond ballot_cond;
    enum qn_matrix_type matrix_type;

    /* Memory */
    bool more;
    bool coherent; /* the access goes past the core's own cache */
    uint8_t step_B;
    int32_t offset; /* bytes for device memory, words for the frame */
    enum qn_mem_format mem_format;
    enum qn_atomic atomic;
    enum qn_fence_kind fence;
    enum qn_fence_variant fence_variant;

    /* Textures and images */
    bool last; /* of any operation: the helper lanes retire after it */
    bool gather, query, plain, keep, layered, wide, is_float, packed_xy;
    uint8_t lod_quarters, table;
    uint8_t channels; /* bit 0 is R */
    int8_t texel_offset[3];
    enum qn_tex_mode tex_mode;
    enum qn_tex_word tex_word;
    enum qn_imgw_dim imgw_dim;
    enum qn_blkst_mode blkst_mode;
    enum qn_blkst_format blkst_format;

    /* Stage inputs and outputs */
    bool lane_major, at_sample;
    uint8_t output, tile_word;
    uint16_t coefficient;
    enum qn_tile_data tile_data;
    enum qn_acq acq;
    enum qn_rel rel;
    enum qn_zs_mode zs_mode;

    /* Launch programs */
    uint8_t samples, tile_B;
    uint16_t pub_words, frame_B, scratch_B;
    uint32_t shared_B, entry_B;

    /* The encoding. With these, encoding a decoded instruction gives the same bytes. */
    uint16_t form; /* QN_FORM_ANY, or the form that was decoded or chosen */
    uint8_t length_B;
    struct qn_instr_bits flipped; /* bits without effect that do not have their usual value */
    struct qn_instr_bits unknown; /* bits that differ from the only value known to work */
};

#define QN_FORM_ANY 0

/* The sources of device and threadgroup memory operations, and of PLD and PST. */
enum {
    QN_SRC_BASE,
    QN_SRC_INDEX,
    QN_SRC_DATA,
};

/* The sources of TEX. */
enum {
    QN_SRC_PARAMS,
    QN_SRC_TEXTURE,
    QN_SRC_SAMPLER,
};

static inline struct qn_operand qn_operand_at(enum qn_file file, unsigned half, unsigned bits)
{
    return (struct qn_operand){
        .value = half, .file = (uint8_t)file, .bits = (uint8_t)bits, .count = 1};
}

static inline struct qn_operand qn_gpr(unsigned reg)
{
    return qn_operand_at(QN_FILE_GPR, 2 * reg, 32);
}

static inline struct qn_operand qn_uniform(unsigned word)
{
    return qn_operand_at(QN_FILE_UNIFORM, 2 * word, 32);
}

static inline struct qn_operand qn_imm(uint32_t value)
{
    return qn_operand_at(QN_FILE_IMM, value, 32);
}

/* The number of 16-bit halves that an operand covers, from `value` up. */
static inline unsigned qn_operand_halves(const struct qn_operand *operand)
{
    return operand->bits / 16u * operand->count;
}

/* --- Operations --- */

struct qn_op_info {
    const char *name;
    uint8_t num_srcs;
    bool has_dst;
    bool asynchronous; /* always; any operation is when its destination is a publication word */
};

const struct qn_op_info *qn_op_info(enum qn_op op);

/* Whether the operation has a displacement. */
static inline bool qn_op_is_jump(enum qn_op op)
{
    return op == QN_OP_JMP_ANY || op == QN_OP_JMP_NONE || op == QN_OP_CALL;
}

/* Whether a source is read as a float, which decides what an immediate there means. */
bool qn_src_is_float(const struct qn_instr *instr, unsigned src);

/* Whether a truth table depends on source 0 or 1. */
static inline bool qn_table_uses_src(unsigned truth_table, unsigned src)
{
    unsigned ones = src ? QN_TT_B : QN_TT_A;
    return (truth_table & ones) >> (src + 1) != (truth_table & ~ones);
}

/* False for an absent source and for one that a truth table ignores. */
bool qn_src_is_read(const struct qn_instr *instr, unsigned src);

/* Fills in what follows from the other members: `bits` and `count` of vector operands, `plain`,
 * and an absent index as the immediate 0. The encoder does this itself. */
void qn_instr_complete(struct qn_instr *instr);

/* The number of words that a TLD or TST reaches, from `tile_word` up. */
static inline unsigned qn_tile_words_moved(const struct qn_instr *instr)
{
    return (qn_operand_halves(instr->op == QN_OP_TLD ? &instr->dst : &instr->src[0]) + 1) / 2;
}

/* A set of GPR halves. */
struct qn_gpr_set {
    uint64_t word[2 * QN_NUM_GPRS / 64];
};

struct qn_gpr_access {
    struct qn_gpr_set read, released, written;
};

struct qn_gpr_access qn_instr_gpr_access(const struct qn_instr *instr);

/* --- Texture modes --- */

struct qn_tex_mode_info {
    enum qn_tex_mode mode;
    enum qn_tex_target target;
    enum qn_tex_lod lod;
    bool compare, offset, min_lod;
    bool constant;        /* the level or bias is in the instruction */
    uint8_t words;        /* publication words reserved; 0 if the layout is unknown */
    uint16_t read_mask;   /* those of them that a driver writes */
    uint16_t unused_mask; /* those of `read_mask` that Apple's code does without */
    enum qn_isa_evidence evidence;
};

/* Both return NULL if there is no such mode. The second finds only those that a driver may use, and
 * no constant ones. */
const struct qn_tex_mode_info *qn_tex_mode_info(enum qn_tex_mode mode);
const struct qn_tex_mode_info *qn_tex_mode_find(enum qn_tex_target target, enum qn_tex_lod lod,
                                                bool compare, bool offset, bool min_lod);

/* --- Decoding --- */

enum qn_decode_status {
    QN_DECODE_OK,
    QN_DECODE_UNKNOWN_BITS, /* decoded, but `unknown` is not empty */
    QN_DECODE_BAD_VALUE,    /* the form is known, but a field or register number is reserved */
    QN_DECODE_UNKNOWN_OP,   /* `length_B` is 0 unless the length is known */
    QN_DECODE_TRUNCATED,
};

/* Decodes the instruction at `code`, reading at most `size_B` bytes. The compact forms have one
 * bit for "not a GPR", which names a uniform in a launch program or preamble (`launch`) and a
 * publication word elsewhere. */
enum qn_decode_status qn_decode(const uint8_t *code, size_t size_B, bool launch,
                                struct qn_instr *instr);

/* Says what is wrong with an instruction that does not decode; NULL for one that does. */
const char *qn_decode_problem(const uint8_t *code, size_t size_B, bool launch);

/* --- Encoding --- */

enum qn_encode_flags {
    /* Use only forms, fields and operand combinations that have run on silicon. */
    QN_ENCODE_PROVEN = 1 << 0,
    /* Without this flag a release or hint is a permission, dropped where the form has no (proven)
     * bit for it. A source that the form always destroys must have `release` either way.
     * To find a proven form, the encoder may also respell an operand, to the same effect. */
    QN_ENCODE_EXACT = 1 << 1,
    /* As QN_ENCODE_PROVEN, but they must have been through a conformance run. */
    QN_ENCODE_CONFORMANT = 1 << 2,
};

/* Encodes in `instr->form`, or for QN_FORM_ANY in the shortest form that holds the instruction,
 * wait mask included. Returns the length in bytes, or 0 if no form fits. */
unsigned qn_encode(const struct qn_instr *instr, unsigned flags, uint8_t code[QN_MAX_INSTR_B]);

/* The first form with this name, such as "movi.8", or QN_FORM_ANY. */
uint16_t qn_form_named(const char *name);

/* The weakest evidence among a decoded instruction's form, fields and operands. */
enum qn_isa_evidence qn_instr_evidence(const struct qn_instr *instr);

/* The mark, such as "D+". */
const char *qn_isa_evidence_name(enum qn_isa_evidence evidence);

static inline bool qn_isa_evidence_is_proven(enum qn_isa_evidence evidence)
{
    return evidence < QN_ISA_EVIDENCE_O;
}
