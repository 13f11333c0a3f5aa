/* Makes every instruction one that has run on silicon. Immediates and uniforms stay in place where
 * the encoder takes them, perhaps with two sources exchanged; as few as possible go to registers.
 */
#include "driver/compiler/backend/machine.h"
#include "driver/compiler/backend/passes.h"

#include <float.h>

#include "util/bitscan.h"

/* A store has the most: a base pair, an index and four words. */
#define MAX_SOURCES 7

/* How many copies are kept for reuse in a block, or in a loop, which bounds what they add to the
 * pressure. */
#define RECENT_COPIES 8

/* One way to write an instruction. */
struct variant {
    bool (*fits)(const struct qn_ir_instr *instr);
    struct qn_ir_instr instr;
    struct qn_ref src[MAX_SOURCES];
};

struct copies {
    struct qn_ir_instr *recent[RECENT_COPIES];
    unsigned count;
};

struct legalizer {
    struct qn_ir *ir;
    struct copies local, hoisted;
    struct qn_cursor before_loop; /* The outermost. */
};

static enum qn_cc mirrored(enum qn_cc cc)
{
    /* Each ordering and its mirror image differ in the lowest bit. */
    return cc == QN_CC_FEQ || cc == QN_CC_IEQ ? cc : (enum qn_cc)(cc ^ 1);
}

static bool commutes(const struct qn_ir_instr *instr)
{
    switch (instr->op) {
    case QN_OP_FADD:
    case QN_OP_FMUL:
    case QN_OP_FFMA:
    case QN_OP_IADD:
    case QN_OP_IMAD:
    case QN_OP_MINMAX:
    case QN_OP_CSEL:
    case QN_OP_PCMP:
    case QN_OP_BITOP:
        return instr->src_count >= 2;
    default:
        return false;
    }
}

static void exchange_sources(struct qn_ir_instr *instr)
{
    const unsigned only_a = QN_TT_A & ~QN_TT_B, only_b = QN_TT_B & ~QN_TT_A;
    unsigned table = instr->hw.truth_table;
    struct qn_ref first = instr->src[0];

    qn_set_src(&instr->src[0], instr->src[1]);
    qn_set_src(&instr->src[1], first);
    if (instr->op == QN_OP_CSEL || instr->op == QN_OP_PCMP)
        instr->hw.cc = mirrored(instr->hw.cc);
    else if (!(table & only_a) != !(table & only_b))
        instr->hw.truth_table ^= only_a | only_b;
}

static bool is_inline(const struct qn_ref *src)
{
    return src->file == QN_FILE_IMM && !src->promote;
}

static bool is_register(const struct qn_ref *src)
{
    return src->file == QN_FILE_GPR || src->promote;
}

/* The order that the short forms have fields for. */
static bool prefers_exchange(const struct qn_ir_instr *instr)
{
    const struct qn_ref *a = &instr->src[0], *b = &instr->src[1];

    if (instr->op == QN_OP_FADD || instr->op == QN_OP_FMUL) {
        if (is_inline(a) || is_inline(b))
            return is_inline(b) && a->part == QN_WHOLE;
        return a->neg && !b->neg;
    }
    return !is_register(a) && is_register(b);
}

static bool is_float_comparison(const struct qn_ir_instr *instr)
{
    return instr->hw.cc == QN_CC_FGTN || instr->hw.cc == QN_CC_FLTN;
}

/* Puts signs where the forms have them. */
static void place_signs(struct qn_ir_instr *instr)
{
    struct qn_ref *src = instr->src;

    if (instr->op == QN_OP_FMUL || instr->op == QN_OP_FFMA) {
        src[1].neg ^= src[0].neg;
        src[0].neg = false;
    }
    qn_foreach_src(ref, instr) {
        if (!is_inline(ref))
            continue;
        ref->value =
            (ref->abs ? ref->value & ~QN_SIGN_BIT : ref->value) ^ (ref->neg ? QN_SIGN_BIT : 0);
        ref->abs = false;
        ref->neg = instr->op == QN_OP_FFMA && (ref->value & QN_SIGN_BIT);
        if (ref->neg)
            ref->value &= ~QN_SIGN_BIT;
    }
}

/* Selected values are raw bits, unless only floats can be written so. */
static void choose_selection(struct qn_ir_instr *instr)
{
    const uint32_t smallest_float = fui(0x1p-126f);
    const struct qn_ref *src = instr->src;

    if (instr->op == QN_OP_MINMAX && is_float_comparison(instr)) {
        instr->hw.int_select = !is_inline(&src[0]) && !is_inline(&src[1]) && !src[1].neg;
    } else if (instr->op == QN_OP_CSEL) {
        instr->hw.int_select = !is_inline(&src[2]) || !is_inline(&src[3]) ||
                               MAX2(src[2].value, src[3].value) < smallest_float;
    }
}

/* Whether the instruction can be written with the operands in `promoted` copied to registers. */
static bool find_variant(const struct qn_ir_instr *instr, unsigned promoted, struct variant *v)
{
    for (unsigned attempt = 0; attempt < 1u + commutes(instr); attempt++) {
        v->instr = *instr;
        v->instr.src = v->src;
        for (unsigned i = 0; i < instr->src_count; i++) {
            v->src[i] = instr->src[i];
            v->src[i].promote =
                v->src[i].file != QN_FILE_GPR && (promoted >> v->src[i].operand & 1);
        }
        if (commutes(instr) && prefers_exchange(&v->instr) != attempt)
            exchange_sources(&v->instr);
        place_signs(&v->instr);
        choose_selection(&v->instr);
        if (v->fits(&v->instr))
            return true;
    }
    return false;
}

/* No operand holds more than a byte, or a float with four bits of mantissa. */
static bool is_too_long(uint32_t immediate)
{
    return immediate > UINT8_MAX && (immediate & BITFIELD_MASK(FLT_MANT_DIG - 1 - 4));
}

/* Whether the operand that starts at source `first` cannot stay as it is, whatever the form. */
static bool must_promote(const struct qn_ir_instr *instr, unsigned first)
{
    const struct qn_ref *src = &instr->src[first];
    unsigned words = qn_tuple_size(instr, first);

    /* The forms of tile access with a constant mask are not in use on silicon. */
    if (instr->op == QN_OP_TLD || instr->op == QN_OP_TST)
        return true;
    if (words == 1)
        return src->file == QN_FILE_IMM && (src->part != QN_WHOLE || is_too_long(src->value));
    return src->operand != QN_SRC_BASE || src[0].file != QN_FILE_UNIFORM ||
           src[1].file != QN_FILE_UNIFORM || src[0].value % 2 || src[1].value != src[0].value + 1;
}

/* Sorts the operands that are not in registers into those that must be and those that may be. */
static void classify(const struct qn_ir_instr *instr, unsigned *required, unsigned *optional)
{
    *required = *optional = 0;
    for (unsigned i = 0, words; i < instr->src_count; i += words) {
        bool outside = false;

        words = qn_tuple_size(instr, i);
        for (unsigned w = i; w < i + words; w++)
            outside |= instr->src[w].file == QN_FILE_IMM || instr->src[w].file == QN_FILE_UNIFORM;
        if (outside)
            *(must_promote(instr, i) ? required : optional) |= 1u << instr->src[i].operand;
    }
}

static bool find_best_variant(const struct qn_ir_instr *instr, unsigned required, unsigned optional,
                              struct variant *v)
{
    for (unsigned copies = 0; copies <= util_bitcount(optional); copies++) {
        /* Later operands first: an index takes one register, and a base two. */
        for (unsigned set = optional + 1; set-- > 0;) {
            if (!(set & ~optional) && util_bitcount(set) == copies &&
                find_variant(instr, required | set, v))
                return true;
        }
    }
    return false;
}

bool qn_can_legalize(const struct qn_ir_instr *instr)
{
    unsigned required, optional;
    struct variant v;

    v.fits = qn_is_encodable;
    classify(instr, &required, &optional);
    return find_variant(instr, required | optional, &v) ||
           (optional && find_best_variant(instr, required, optional, &v));
}

static struct qn_ir_instr *find_copy(const struct copies *copies, const struct qn_ref *src)
{
    for (unsigned i = 0; i < MIN2(copies->count, RECENT_COPIES); i++) {
        const struct qn_ref *copied = copies->recent[i]->src;

        if (copied->file == src->file && copied->value == src->value)
            return copies->recent[i];
    }
    return NULL;
}

static void copy_to_register(struct copies *copies, struct qn_cursor at, struct qn_ref *src)
{
    struct qn_ir_instr *copy = find_copy(copies, src);

    if (!copy) {
        copy = QN_BUILD(at, QN_OP_MOV, 1, qn_ref_to(src->file, src->value));
        copies->recent[copies->count++ % RECENT_COPIES] = copy;
    }
    src->file = QN_FILE_GPR;
    src->value = copy->dest[0].value;
    src->promote = false;
}

/* The first few copies that a loop needs are made before it. If registers run short, the spiller
 * puts them back. */
static void promote(struct legalizer *l, struct qn_ir_instr *instr, struct qn_ref *src)
{
    if (instr->block->loop_depth && instr->block->exit != QN_EXIT_BREAK &&
        (l->hoisted.count < RECENT_COPIES || find_copy(&l->hoisted, src)))
        copy_to_register(&l->hoisted, l->before_loop, src);
    else
        copy_to_register(&l->local, qn_before(l->ir, instr), src);
}

static bool is_plain(const struct qn_ir_instr *instr)
{
    qn_foreach_src(src, instr) {
        if (src->file != QN_FILE_GPR || src->abs || src->neg || src->part != QN_WHOLE)
            return false;
    }
    return true;
}

static void legalize(struct legalizer *l, struct qn_ir_instr *instr)
{
    unsigned required, optional;
    struct variant v;

    v.fits = qn_is_encodable;
    if (instr->op >= QN_NUM_OPS) {
        qn_foreach_src(src, instr)
            src->promote = src->file != QN_FILE_GPR;
    } else if (instr->op == QN_OP_MOV) {
        /* Only a register is published. Any other copy has a form, if a long one. */
        instr->src[0].promote = instr->dest[0].file == QN_FILE_PUB;
    } else {
        classify(instr, &required, &optional);

        bool is_preferred = find_best_variant(instr, required, optional, &v);

        v.fits = qn_is_encodable_at_all;
        if (!is_preferred && !find_best_variant(instr, required, optional, &v)) {
            qn_ir_fail(l->ir, "no form of %s with these operands has run on silicon",
                       qn_ir_op_name(instr->op));
            return;
        }
        instr->hw = v.instr.hw;
        for (unsigned i = 0; i < instr->src_count; i++)
            instr->src[i] = v.src[i];
    }
    qn_foreach_src(src, instr) {
        if (src->promote)
            promote(l, instr, src);
    }
}

static void legalize_edge(struct legalizer *l, struct qn_block *block)
{
    struct qn_block *successor = block->successors[0];
    unsigned edge = qn_predecessor_index(successor, block);

    qn_foreach_phi(phi, successor) {
        if (phi->src[edge].file != QN_FILE_GPR)
            copy_to_register(&l->local, qn_at_end(l->ir, block), &phi->src[edge]);
    }
}

void qn_legalize(struct qn_ir *ir)
{
    struct legalizer l = {.ir = ir};

    qn_foreach_block(block, ir) {
        l.local.count = 0;
        qn_foreach_instr(instr, block) {
            if (instr->op != QN_IR_PHI && !is_plain(instr) && instr->src[0].file != QN_FILE_PUB)
                legalize(&l, instr);
        }
        if (block->successors[0])
            legalize_edge(&l, block);
        if (block->exit == QN_EXIT_LOOP && !block->loop_depth) {
            l.hoisted.count = 0;
            l.before_loop = qn_at_end(ir, block);
        }
    }
}
