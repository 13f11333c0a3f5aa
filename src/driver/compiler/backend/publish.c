/* Allocates publication words, and writes them for the instructions that read no registers.
 *
 * Textures, exports and tests take theirs from the first 32 words, and give them back once done.
 * A vertex output keeps its word to the end, so outputs come above all the others. Their commits
 * move to the end of the program, where one wait serves them all, or are left to the epilog. If
 * there is no room above, the outputs are not published until the end, and take the same words as
 * the samples did.
 */
#include "driver/compiler/backend/machine.h"
#include "driver/compiler/backend/passes.h"

#define PARAMETER_WORDS 32
#define LARGEST_ALIGNMENT 4

struct publisher {
    struct qn_ir *ir;
    struct qn_value_table values;
    unsigned parameter_limit;
    qn_regs busy; /* Words that a sample may still be reading: reusing them costs a wait. */
};

static bool reads_parameters(const struct qn_ir_instr *instr)
{
    return instr->op == QN_OP_TEX || instr->op == QN_OP_BLKST || instr->op == QN_OP_COV ||
           instr->op == QN_OP_ZS;
}

/* A float sum or product can go straight to the word, if nothing else wants it. */
static bool publish_directly(struct publisher *p, struct qn_cursor at, struct qn_ref word,
                             struct qn_ref value)
{
    struct qn_ir_instr *def = value.file == QN_FILE_GPR ? p->values.defs[value.value] : NULL;

    if (!def || (def->op != QN_OP_FMUL && def->op != QN_OP_FADD) || def->block != at.block ||
        p->values.use_counts[value.value] != 1)
        return false;
    def->dest[0] = word;
    if (!qn_is_encodable(def)) {
        def->dest[0] = value;
        return false;
    }
    qn_move_instr(at, def);
    return true;
}

static void publish(struct publisher *p, struct qn_cursor at, const struct qn_ir_instr *reader,
                    struct qn_ref *src, unsigned word)
{
    struct qn_ref value = *src, dest = qn_ref_to(QN_FILE_PUB, word);

    qn_set_src(src, dest);
    p->ir->publication_words = MAX2(p->ir->publication_words, word + 1);
    if (value.file == QN_FILE_NONE)
        return;
    if (reader->op == QN_OP_ZS) {
        struct qn_ir_instr *copy = qn_build_to(at, QN_OP_BITOP, dest, 1, &value);

        copy->hw.truth_table = QN_TT_A;
        copy->hw.lane_major = reader->hw.zs_mode != QN_ZS_STENCIL;
    } else if (!publish_directly(p, at, dest, value)) {
        qn_build_to(at, QN_OP_MOV, dest, 1, &value);
    }
}

static unsigned allocate_parameters(struct publisher *p, unsigned count)
{
    for (unsigned first = 0; first + count <= p->parameter_limit;
         first += MIN2(count, LARGEST_ALIGNMENT)) {
        if (!(p->busy & qn_reg_range(first, count)))
            return first;
    }
    p->busy = 0;
    return 0;
}

static qn_regs parameter_words(const struct qn_ir_instr *instr)
{
    return qn_reg_range(instr->src[0].value, qn_tuple_size(instr, 0));
}

static void publish_parameters(struct publisher *p, struct qn_ir_instr *instr)
{
    struct qn_cursor at = qn_before(p->ir, instr);
    unsigned count = qn_tuple_size(instr, 0);

    /* Nothing is pending at any of these but a sample. */
    if (instr->op != QN_OP_TEX)
        p->busy = 0;

    /* A kill or a test may read its words until the shader ends, so it takes fresh ones. No sample
     * follows one in the same part. */
    bool keeps_words = instr->op == QN_OP_COV || instr->op == QN_OP_ZS;
    unsigned first =
        keeps_words ? align(p->ir->publication_words, count) : allocate_parameters(p, count);

    for (unsigned i = 0; i < count; i++)
        publish(p, at, instr, &instr->src[i], first + i);
    if (instr->op == QN_OP_TEX)
        p->busy |= parameter_words(instr);
}

static void free_finished_samples(struct publisher *p, const struct qn_ir_instr *instr)
{
    qn_foreach_value_src(src, instr) {
        const struct qn_ir_instr *def = p->values.defs[src->value];

        if (def->op == QN_OP_TEX && instr->op != QN_IR_PHI)
            p->busy &= ~parameter_words(def);
    }
}

static void publish_outputs(struct publisher *p, unsigned count)
{
    struct qn_ir *ir = p->ir;
    struct qn_ir_instr **outputs = QN_IR_ARRAY(ir, struct qn_ir_instr *, count);
    struct qn_ref *values = QN_IR_ARRAY(ir, struct qn_ref, count);
    unsigned done = 0, word = ir->publication_words;
    bool crowded = word + count + QN_EPILOG_PUBLICATION_WORDS > QN_NUM_PUB_WORDS;

    if (crowded)
        word = ir->options.taken_publication_words;
    qn_foreach_instr_in(instr, ir) {
        if (instr->op == QN_OP_VARY)
            outputs[done++] = instr;
    }

    struct qn_cursor end = qn_at_end(ir, ir->blocks[ir->block_count - 1]);

    for (unsigned i = 0; i < count; i++) {
        struct qn_ir_instr *output = outputs[i];
        unsigned same = 0;

        values[i] = output->src[0];
        while (values[same].file != values[i].file || values[same].value != values[i].value)
            same++;
        if (same < i)
            output->src[0] = outputs[same]->src[0];
        else if (output->src[0].file != QN_FILE_PUB)
            publish(p, crowded ? end : qn_before(ir, output), output, output->src, word++);
    }
    for (unsigned i = 0; i < count; i++) {
        if (ir->options.place == QN_MAIN_PART) {
            ir->published[outputs[i]->hw.output] = (uint8_t)(1 + outputs[i]->src[0].value);
            list_del(&outputs[i]->link);
        } else {
            qn_move_instr(end, outputs[i]);
        }
    }
}

void qn_publish(struct qn_ir *ir)
{
    struct publisher p = {.ir = ir, .values = qn_index_values(ir)};
    unsigned outputs = 0;

    ir->publication_words = MAX2(ir->publication_words, ir->options.taken_publication_words);
    qn_foreach_instr_in(instr, ir)
        outputs += instr->op == QN_OP_VARY;
    p.parameter_limit =
        MIN2(PARAMETER_WORDS,
             QN_NUM_PUB_WORDS - MIN2(outputs + QN_EPILOG_PUBLICATION_WORDS, QN_NUM_PUB_WORDS));

    qn_foreach_instr_in(instr, ir) {
        free_finished_samples(&p, instr);
        if (reads_parameters(instr))
            publish_parameters(&p, instr);
    }
    publish_outputs(&p, outputs);
    if (ir->publication_words > QN_NUM_PUB_WORDS) {
        qn_ir_fail(ir, "the vertex shader's outputs have %u components, and the limit is %u",
                   ir->publication_words, QN_NUM_PUB_WORDS);
    }
}
