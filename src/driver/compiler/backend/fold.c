/* Merges instructions into their neighbours: float modifiers and halves into the sources that read
 * them, saturation into the instruction before, comparisons into selects and branches, and
 * products into sums. The encoder says what is possible; dead_code.c removes what is left over. */
#include "driver/compiler/backend/machine.h"
#include "driver/compiler/backend/passes.h"

/* The largest left shift that is a product with an inline constant. */
#define LARGEST_INLINE_SHIFT 7

static struct qn_ir_instr *definition(const struct qn_value_table *values, struct qn_ref ref)
{
    return ref.file == QN_FILE_GPR ? values->defs[ref.value] : NULL;
}

/* The definition of a source, if it is read as it is and nothing else reads it. */
static struct qn_ir_instr *sole_definition(const struct qn_value_table *values, struct qn_ref ref)
{
    struct qn_ir_instr *def = definition(values, ref);

    return def && !qn_is_modified(ref) && values->use_counts[ref.value] == 1 ? def : NULL;
}

static void count_uses(const struct qn_value_table *values, const struct qn_ir_instr *instr,
                       int change)
{
    qn_foreach_value_src(src, instr)
        values->use_counts[src->value] += (unsigned)change;
}

static bool is_float_move(const struct qn_ir_instr *instr)
{
    return instr->op == QN_OP_FADD && !instr->hw.sat && qn_is_const(instr->src[1], QN_SIGN_BIT) &&
           !instr->src[1].abs && instr->dest[0].part == QN_WHOLE;
}

static bool is_widening(const struct qn_ir_instr *instr)
{
    return instr->op == QN_OP_IADD && !instr->hw.sat && instr->src[0].part != QN_WHOLE &&
           qn_is_const(instr->src[1], 0);
}

static bool reads_float(struct qn_ir_instr *instr, unsigned i)
{
    instr->hw.op = (enum qn_op)instr->op;
    return qn_src_is_float(&instr->hw, instr->src[i].operand);
}

static bool reads_halves(const struct qn_ir_instr *instr, bool floats)
{
    if (floats)
        return instr->op == QN_OP_FADD || instr->op == QN_OP_FMUL || instr->op == QN_OP_FFMA;
    return (instr->op == QN_OP_IADD || instr->op == QN_OP_ISUB || instr->op == QN_OP_IMAD) &&
           !instr->hw.sat && instr->dest_count == 1;
}

static void fold_source(const struct qn_value_table *values, struct qn_ir_instr *instr, unsigned i)
{
    struct qn_ref old = instr->src[i];
    struct qn_ir_instr *def = definition(values, old);

    if (!def || old.part != QN_WHOLE || instr->op == QN_OP_MMA)
        return;

    bool floats = is_float_move(def) && reads_float(instr, i);

    if (!floats && !is_widening(def))
        return;

    struct qn_ref folded = def->src[0];

    if (folded.part != QN_WHOLE && (folded.file != QN_FILE_GPR || !reads_halves(instr, floats)))
        return;
    folded.neg = old.neg ^ (folded.neg && !old.abs);
    folded.abs |= old.abs;

    count_uses(values, instr, -1);
    qn_set_src(&instr->src[i], folded);
    if (!qn_can_legalize(instr))
        instr->src[i] = old;
    count_uses(values, instr, 1);
}

static bool can_saturate(const struct qn_ir_instr *instr)
{
    switch (instr->op) {
    case QN_OP_FADD:
    case QN_OP_FMUL:
    case QN_OP_FFMA:
    case QN_OP_RCP:
    case QN_OP_RSQRT:
    case QN_OP_EXP2:
    case QN_OP_LOG2:
    case QN_OP_DDX:
    case QN_OP_DDY:
        return !instr->hw.sat;
    default:
        return false;
    }
}

/* Lets `def` write what `instr` would have copied from it, if it can. */
static bool take_over(const struct qn_value_table *values, struct qn_ir_instr *def,
                      struct qn_ir_instr *instr)
{
    struct qn_ref old = def->dest[0];

    def->dest[0] = instr->dest[0];
    if (!qn_can_legalize(def)) {
        def->dest[0] = old;
        return false;
    }
    qn_foreach_value_dest(dest, def)
        values->defs[dest->value] = def;
    list_del(&instr->link);
    return true;
}

static void fold_saturate(const struct qn_value_table *values, struct qn_ir_instr *instr)
{
    struct qn_ir_instr *def = sole_definition(values, instr->src[0]);

    if (!def || !instr->hw.sat || !qn_is_const(instr->src[1], 0) || !can_saturate(def))
        return;
    def->hw.sat = true;
    def->hw.sat = take_over(values, def, instr);
}

static void fold_uniform_store(const struct qn_value_table *values, struct qn_ir_instr *instr)
{
    struct qn_ir_instr *def = sole_definition(values, instr->src[0]);

    if (def && def->block == instr->block && qn_is_const(instr->src[1], 0) &&
        reads_halves(def, false))
        take_over(values, def, instr);
}

/* A boolean is tested as "below 1". If a select of two constants made it, test what that did. */
static void fold_comparison(const struct qn_value_table *values, struct qn_ir_instr *instr)
{
    struct qn_ir_instr *def = definition(values, instr->src[0]);

    if (instr->hw.cc != QN_CC_ULT || !qn_is_const(instr->src[1], 1) || !def ||
        def->op != QN_OP_CSEL || def->src[2].file != QN_FILE_IMM ||
        def->src[3].file != QN_FILE_IMM || !def->src[2].value == !def->src[3].value)
        return;
    /* Otherwise two values would stay live across blocks in place of one. */
    if (def->block != instr->block && def->src[0].file == QN_FILE_GPR &&
        def->src[1].file == QN_FILE_GPR)
        return;

    struct qn_ir_instr merged = *instr;
    struct qn_ref src[QN_MAX_SRCS] = {def->src[0], def->src[1]};
    bool inverted = def->src[2].value != 0;

    merged.src = src;
    merged.hw.cc = def->hw.cc;
    if (instr->op == QN_OP_PCMP)
        merged.hw.invert ^= inverted;
    for (unsigned i = 2; i < instr->src_count; i++) {
        src[i] = instr->src[i ^ inverted];
        src[i].operand = (uint8_t)i;
    }
    if ((qn_is_modified(src[0]) || qn_is_modified(src[1])) && !qn_can_legalize(&merged))
        return;

    count_uses(values, instr, -1);
    instr->hw = merged.hw;
    for (unsigned i = 0; i < instr->src_count; i++)
        instr->src[i] = src[i];
    count_uses(values, instr, 1);
}

/* Gives the two factors, if `instr` only multiplies. */
static bool is_product(const struct qn_ir_instr *instr, struct qn_ref factors[2])
{
    if ((instr->op != QN_OP_IMAD && instr->op != QN_OP_BFI) || instr->dest_count != 1 ||
        !qn_is_const(instr->src[2], 0))
        return false;
    factors[0] = instr->src[0];
    factors[1] = instr->src[1];
    if (instr->op == QN_OP_IMAD)
        return true;
    if (factors[1].file != QN_FILE_IMM || factors[1].value > LARGEST_INLINE_SHIFT)
        return false;
    factors[1].value = 1u << factors[1].value;
    return true;
}

static void fold_product(struct qn_ir *ir, const struct qn_value_table *values,
                         struct qn_ir_instr *sum)
{
    for (unsigned i = 0; i < 2 && !sum->hw.sat; i++) {
        struct qn_ir_instr *def = sole_definition(values, sum->src[i]);
        struct qn_ref src[3] = {[2] = sum->src[!i]};

        if (!def || def->block != sum->block || !is_product(def, src) || src[2].sext)
            continue;

        struct qn_ir_instr *fused =
            qn_build_to(qn_before(ir, sum), QN_OP_IMAD, sum->dest[0], 3, src);

        values->defs[sum->dest[0].value] = fused;
        list_del(&sum->link);
        list_del(&def->link);
        return;
    }
}

void qn_fold(struct qn_ir *ir)
{
    struct qn_value_table values = qn_index_values(ir);

    qn_foreach_instr_in(instr, ir) {
        if (instr->op >= QN_NUM_OPS)
            continue;
        if (instr->op == QN_OP_CSEL || instr->op == QN_OP_PCMP)
            fold_comparison(&values, instr);
        for (unsigned i = 0; i < instr->src_count; i++)
            fold_source(&values, instr, i);

        if (instr->op == QN_OP_FADD)
            fold_saturate(&values, instr);
        else if (instr->dest[0].file == QN_FILE_UNIFORM)
            fold_uniform_store(&values, instr);
        else if (instr->op == QN_OP_IADD)
            fold_product(ir, &values, instr);
    }
}
