/* The tables generated from hw/isa, and access to the bits and members that they name. Private to
 * src/isa and its tests; hw/isa/README.md explains the terms. */
#pragma once

#include <string.h>

#include "base/macros.h"
#include "hw/isa/members.h"
#include "isa/isa.h"

#define QN_BITS_WORDS 3
#define QN_NUM_OPERANDS (1 + QN_MAX_SRCS) /* the destination, then the sources */

/* Where a number lies in an instruction. It is (its bits << shift) + bias. */
struct qn_place {
    uint8_t num_spans, width, shift;
    uint16_t bias;
    struct {
        uint8_t start, width; /* within one word of struct qn_instr_bits */
    } spans[7];
};

struct qn_isa_value {
    const char *name;
    uint16_t code, value;
    uint8_t evidence;
};

struct qn_isa_value_table {
    const struct qn_isa_value *rows;
    unsigned count;
    uint16_t open_bits; /* if not 0, any value within them is valid, and is its own code */
};

enum qn_member_type {
    QN_TYPE_FLAG,
    QN_TYPE_SLOTS,
    QN_TYPE_UINT,
    QN_TYPE_INT,
    QN_TYPE_NAMED,
};

struct qn_member {
    const char *key;
    const char *reserved; /* the complaint about a code that has no value */
    const struct qn_isa_value_table *names;
    uint16_t offset_B;
    uint8_t size_B;
    uint8_t type;
};

/* A member in a form. With no bits, the form fixes its value. */
struct qn_field {
    const struct qn_isa_value_table *codes;
    struct qn_place place;
    uint8_t member;
    bool is_signed;
    bool mirror; /* a second copy of the field before it */
};

enum qn_when {
    QN_WHEN_ALWAYS,
    QN_WHEN_FLOAT,
    QN_WHEN_INT,
    QN_WHEN_UNREAD,
};

/* In place of a bit number. Bits 0 and 1 are part of every opcode. */
#define QN_FLAG_NEVER 0
#define QN_FLAG_ALWAYS 1

/* One kind of operand in a form. */
struct qn_isa_layout {
    uint8_t file;
    uint8_t bits; /* 0 if other members decide */
    uint8_t when;
    uint8_t evidence;
    uint8_t kind; /* its bit in a combination */
    bool bfloat;
    bool tied;    /* the source is the destination */
    bool hinted;  /* drivers always set the hint */
    uint16_t end; /* the first half out of reach, or 0 */
    struct {
        uint8_t release, hint, abs, neg, sext;
    } flag;
    struct qn_place index;
    struct qn_instr_bits select_mask, select, covered, usual, ignored;
};

struct qn_layout_list {
    const struct qn_isa_layout *layouts;
    unsigned count;
    uint32_t of_file[QN_FILE_FRAME + 1]; /* bit i: layout i is of that file */
    bool is_absent;                      /* the form has no bits for this operand */
};

enum qn_mark {
    QN_MARK_D_PLUS,
    QN_MARK_O,
    QN_MARK_I,
    QN_NUM_MARKS,
};

/* Operands that have run together, if these members have these values. */
struct qn_combination {
    uint16_t kinds[QN_NUM_OPERANDS];
    uint8_t evidence;
    uint8_t num_conditions;
    struct {
        uint8_t member;
        uint16_t values; /* a bit for each */
    } conditions[2];
};

struct qn_form {
    const char *name;
    enum qn_op op;
    uint8_t length_B;
    uint8_t evidence;
    bool publishes;
    bool one_wait;
    qn_member_mask members;
    struct qn_instr_bits match_mask, base, covered, ignored;
    struct qn_instr_bits marked[QN_NUM_MARKS]; /* bits with weaker evidence than the form */
    const struct qn_field *fields;
    unsigned num_fields;
    const struct qn_combination *combinations; /* the best known first */
    unsigned num_combinations;
    struct qn_layout_list operands[QN_NUM_OPERANDS];
};

struct qn_form_list {
    const uint16_t *forms;
    unsigned count;
};

enum qn_floats {
    QN_FLOATS_NONE,
    QN_FLOATS_ALL,
    QN_FLOATS_COMPARE,
};

struct qn_operation {
    struct qn_op_info info;
    uint8_t floats;
    uint8_t stages;  /* a bit for each enum qn_isa_program_kind */
    uint8_t sources; /* a bit for each source that it can have */
    const uint8_t *members;
    unsigned num_members;
    struct qn_form_list forms; /* shortest first */
};

extern const struct qn_form qn_forms[];
extern const struct qn_member qn_members[];
extern const struct qn_operation qn_operations[];
extern const struct qn_form_list qn_decode_candidates[];
extern const struct qn_tex_mode_info qn_tex_modes[];
extern const char *const qn_evidence_names[];

/* Fills in `bits` and `count` where other members decide them. */
void qn_instr_size_operands(struct qn_instr *instr);

/* The value that `plain` must have. */
bool qn_tex_is_plain(const struct qn_instr *instr);

/* Why the hardware is not known to accept these values, or NULL. */
const char *qn_instr_problem(const struct qn_instr *instr);

/* The evidence for this combination of operands and members in a form. `kinds` has the kind of
 * each operand's layout. */
enum qn_isa_evidence qn_combination_evidence(const struct qn_instr *instr,
                                             const struct qn_form *form,
                                             const uint8_t kinds[QN_NUM_OPERANDS]);

/* The parts of an instruction, in the order in which the encoder places them. */
enum {
    QN_PART_OPERANDS = 0,                                 /* plus the position */
    QN_PART_MEMBERS = QN_PART_OPERANDS + QN_NUM_OPERANDS, /* plus the member */
    QN_PART_UNUSUAL_BITS = QN_PART_MEMBERS + QN_NUM_MEMBERS,
    QN_PART_WHOLE,
};

/* For a complete instruction that the form refuses, the first part that it cannot hold exactly. */
unsigned qn_refused_part(const struct qn_instr *instr, const struct qn_form *form);

uint32_t qn_minifloat_bits(unsigned code);
/* Returns -1 if no float immediate has these FP32 bits. */
int qn_minifloat_code(uint32_t bits);

/* These return NULL if there is no such row. */
const struct qn_isa_value *qn_value_with_code(const struct qn_isa_value_table *table,
                                              uint64_t code);
const struct qn_isa_value *qn_value_of(const struct qn_isa_value_table *table, int64_t value);

static inline bool qn_value_is_open(const struct qn_isa_value_table *table, int64_t value)
{
    return table->open_bits && !(value & ~(int64_t)table->open_bits);
}

/* The set of members that are not 0. */
qn_member_mask qn_members_in_use(const struct qn_instr *instr);
int64_t qn_member_get(const struct qn_instr *instr, unsigned member);
void qn_member_set(struct qn_instr *instr, unsigned member, int64_t value);

static inline struct qn_operand *qn_operand_of(struct qn_instr *instr, unsigned position)
{
    return position ? &instr->src[position - 1] : &instr->dst;
}

static inline const struct qn_operand *qn_const_operand_of(const struct qn_instr *instr,
                                                           unsigned position)
{
    return position ? &instr->src[position - 1] : &instr->dst;
}

static inline bool qn_layout_applies(const struct qn_isa_layout *layout,
                                     const struct qn_instr *instr, unsigned position)
{
    if (layout->when == QN_WHEN_ALWAYS)
        return true;
    if (layout->when == QN_WHEN_UNREAD)
        return !qn_table_uses_src(instr->truth_table, position - 1);
    return qn_src_is_float(instr, position - 1) == (layout->when == QN_WHEN_FLOAT);
}

static inline bool qn_layout_reaches(const struct qn_isa_layout *layout,
                                     const struct qn_operand *operand)
{
    return !layout->end || operand->value + qn_operand_halves(operand) <= layout->end;
}

static inline bool qn_bits_test(const struct qn_instr_bits *bits, unsigned bit)
{
    return bits->word[bit / 64] >> bit % 64 & 1;
}

static inline void qn_bits_set(struct qn_instr_bits *bits, unsigned bit)
{
    bits->word[bit / 64] |= UINT64_C(1) << bit % 64;
}

static inline bool qn_bits_any(const struct qn_instr_bits *bits)
{
    return bits->word[0] | bits->word[1] | bits->word[2];
}

static inline void qn_bits_add(struct qn_instr_bits *bits, const struct qn_instr_bits *more)
{
    bits->word[0] |= more->word[0];
    bits->word[1] |= more->word[1];
    bits->word[2] |= more->word[2];
}

static inline bool qn_bits_agree(const struct qn_instr_bits *a, const struct qn_instr_bits *b,
                                 const struct qn_instr_bits *mask)
{
    return !(((a->word[0] ^ b->word[0]) & mask->word[0]) |
             ((a->word[1] ^ b->word[1]) & mask->word[1]) |
             ((a->word[2] ^ b->word[2]) & mask->word[2]));
}

/* The bits of one word of struct qn_instr_bits that lie inside an instruction. */
static inline uint64_t qn_length_mask(unsigned length_B, unsigned word)
{
    if (length_B >= 8 * word + 8)
        return UINT64_MAX;
    return length_B > 8 * word ? (UINT64_C(1) << (8 * length_B - 64 * word)) - 1 : 0;
}

static inline uint64_t qn_place_read(const struct qn_place *place, const struct qn_instr_bits *bits)
{
    uint64_t code = 0;
    for (unsigned i = 0, done = 0; i < place->num_spans; done += place->spans[i++].width) {
        unsigned start = place->spans[i].start;
        uint64_t ones = (UINT64_C(1) << place->spans[i].width) - 1;
        code |= (bits->word[start / 64] >> start % 64 & ones) << done;
    }
    return code;
}

static inline void qn_place_write(const struct qn_place *place, struct qn_instr_bits *bits,
                                  uint64_t code)
{
    for (unsigned i = 0; i < place->num_spans; code >>= place->spans[i++].width) {
        unsigned start = place->spans[i].start;
        uint64_t ones = (UINT64_C(1) << place->spans[i].width) - 1;
        bits->word[start / 64] |= (code & ones) << start % 64;
    }
}
