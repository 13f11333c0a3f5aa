/* Runs through a program once, from top to bottom, with constants for registers. */
#include "tools/trace/evaluate.h"

#include <stdlib.h>

#define MAX_VECTOR_WORDS 4

static const struct qn_known_word unknown;

/* The word that holds the operand's half of this number, or NULL if it lies in no such file. */
static struct qn_known_word *word_at(const struct qn_evaluation *evaluation,
                                     const struct qn_operand *operand, unsigned half)
{
    unsigned index = (operand->value + half) / 2;
    const struct qn_known_word *word =
        operand->file == QN_FILE_GPR && index < QN_NUM_GPRS           ? &evaluation->gprs[index]
        : operand->file == QN_FILE_UNIFORM && index < QN_NUM_UNIFORMS ? &evaluation->uniforms[index]
                                                                      : NULL;
    return (struct qn_known_word *)word;
}

static struct qn_known_word value_of(const struct qn_evaluation *evaluation,
                                     const struct qn_operand *operand, unsigned word)
{
    if (operand->file == QN_FILE_IMM)
        return (struct qn_known_word){operand->value, true};
    const struct qn_known_word *found = word_at(evaluation, operand, 2 * word);
    return found && operand->bits >= 32 ? *found : unknown;
}

bool qn_evaluate_pair(const struct qn_evaluation *evaluation, struct qn_operand operand,
                      uint64_t *value)
{
    const struct qn_known_word low = value_of(evaluation, &operand, 0);
    const struct qn_known_word high = value_of(evaluation, &operand, 1);
    *value = (uint64_t)high.value << 32 | low.value;
    return low.is_known && high.is_known;
}

static struct qn_read_region *region_at(struct qn_evaluation *evaluation, uint64_t base)
{
    struct qn_read_region *region =
        (struct qn_read_region *)qn_intervals_find(&evaluation->bases, base);
    if (!region) {
        region = qn_trace_alloc(1, sizeof(*region));
        region->key = (struct qn_interval){.start = base, .end = base + 1};
        qn_intervals_insert(&evaluation->bases, &region->key);
        QN_APPEND(&evaluation->regions, region);
    }
    return region;
}

static void access_memory(struct qn_evaluation *evaluation, const struct qn_gpu_memory *memory,
                          const struct qn_instr *instr, struct qn_known_word *results)
{
    const struct qn_known_word index = value_of(evaluation, &instr->src[QN_SRC_INDEX], 0);
    uint64_t base;
    if (!qn_evaluate_pair(evaluation, instr->src[QN_SRC_BASE], &base) || base == UINT64_MAX)
        return;

    struct qn_read_region *region = region_at(evaluation, base);
    uint64_t offset_B = (uint64_t)index.value * instr->step_B + instr->offset;
    uint64_t first = offset_B / sizeof(uint32_t);
    unsigned words = QN_MIN(QN_DIV_ROUND_UP(qn_operand_halves(&instr->dst), 2), MAX_VECTOR_WORDS);
    region->is_written |= instr->op != QN_OP_LD;
    if (instr->op != QN_OP_LD || !index.is_known || first + words > UINT32_MAX) {
        region->is_indexed = true;
        return;
    }
    for (unsigned i = 0; i < words; i++) {
        QN_APPEND(&region->words, first + i);
        results[i].is_known = memory->read(memory, base + offset_B + i * sizeof(uint32_t),
                                           &results[i].value, sizeof(uint32_t)) == sizeof(uint32_t);
    }
}

static void use_slot(const struct qn_evaluation *evaluation, const struct qn_operand *operand,
                     struct qn_table_use *table)
{
    const struct qn_known_word slot = value_of(evaluation, operand, 0);
    if (slot.is_known)
        QN_APPEND(&table->slots, slot.value);
    else if (operand->file != QN_FILE_NONE)
        table->is_indexed = true;
}

static void run(struct qn_evaluation *evaluation, const struct qn_gpu_memory *memory,
                const struct qn_instr *instr, struct qn_known_word *results)
{
    switch (instr->op) {
    case QN_OP_MOV:
        results[0] = value_of(evaluation, &instr->src[0], 0);
        break;
    case QN_OP_IADD: /* which is how a preamble sets a uniform */
        if (instr->src[1].file == QN_FILE_IMM && !instr->src[1].value && !instr->src[0].neg)
            results[0] = value_of(evaluation, &instr->src[0], 0);
        break;
    case QN_OP_BITOP:
        if (instr->truth_table == QN_TT_A || instr->truth_table == QN_TT_B)
            results[0] = value_of(evaluation, &instr->src[instr->truth_table == QN_TT_B], 0);
        break;
    case QN_OP_LD:
    case QN_OP_ST:
    case QN_OP_ATOM:
        access_memory(evaluation, memory, instr, results);
        break;
    case QN_OP_TEX:
        use_slot(evaluation, &instr->src[QN_SRC_TEXTURE], &evaluation->textures);
        use_slot(evaluation, &instr->src[QN_SRC_SAMPLER], &evaluation->samplers);
        break;
    case QN_OP_IMGW:
    case QN_OP_BLKST:
        use_slot(evaluation, &instr->src[QN_SRC_TEXTURE], &evaluation->targets);
        break;
    case QN_OP_TARGET:
        evaluation->has_entry = true;
        evaluation->entry_offset = instr->entry_B;
        break;
    default:
        break;
    }
}

/* A register that is written again in a loop must not pass for a constant. */
static bool has_loop(const struct qn_decoded_program *program)
{
    QN_EACH(instr, &program->instrs) {
        bool leaves =
            program->continuation && instr + 2 == program->instrs.items + program->instrs.count;
        if (qn_op_is_jump(instr->op) && instr->displacement_B < 0 && !leaves)
            return true;
    }
    return false;
}

void qn_evaluate(struct qn_evaluation *evaluation, const struct qn_gpu_memory *memory,
                 const struct qn_decoded_program *program)
{
    const bool trusts_gprs = !has_loop(program);
    QN_EACH(instr, &program->instrs) {
        struct qn_known_word results[MAX_VECTOR_WORDS] = {0};
        const struct qn_operand *dst = &instr->dst;
        bool is_trusted = dst->bits >= 32 && (trusts_gprs || dst->file == QN_FILE_UNIFORM);
        run(evaluation, memory, instr, results);
        for (unsigned half = 0; half < qn_operand_halves(dst); half++) {
            struct qn_known_word *word = word_at(evaluation, dst, half);
            if (word)
                *word = is_trusted && half / 2 < MAX_VECTOR_WORDS ? results[half / 2] : unknown;
        }
    }
}

void qn_evaluation_release(struct qn_evaluation *evaluation)
{
    QN_EACH(region, &evaluation->regions) {
        free((*region)->words.items);
        free(*region);
    }
    free((void *)evaluation->regions.items);
    free(evaluation->textures.slots.items);
    free(evaluation->samplers.slots.items);
    free(evaluation->targets.slots.items);
}

static int compare_indices(const void *a, const void *b)
{
    return QN_ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

void qn_known_indices_sort(struct qn_known_indices *indices)
{
    QN_SORT_UNIQUE(indices, compare_indices);
}
