/* Follows single lanes through a program's control flow: where they fall asleep (become inactive),
 * where they wake, and which registers they still need. With that, lowering can replace the mask
 * counters by one mask for each place of waking, and mask only the writes that a sleeper could see.
 */
#pragma once

#include "isa/program.h"

/* Registers are numbered in halves: the GPRs, then publication words, then a word a predicate. */
#define QN_FIRST_PUB_WORD QN_NUM_GPRS
#define QN_FIRST_PREDICATE_WORD (QN_FIRST_PUB_WORD + QN_NUM_PUB_WORDS)
#define QN_REGISTER_WORDS (QN_FIRST_PREDICATE_WORD + QN_NUM_PREDICATES)

struct qn_half_set {
    uint64_t bits[(2 * QN_REGISTER_WORDS + 63) / 64];
};

#define QN_NO_WAKE UINT32_MAX

/* What holds just before one instruction. */
struct qn_flow_step {
    struct qn_half_set live;     /* needed by the active lanes */
    struct qn_half_set shielded; /* needed by sleeping lanes */
    uint32_t sends_to;           /* the instruction that wakes the lanes which this one stops */
    uint32_t wake_mask;          /* if lanes wake here, the number of the mask that holds them */
    bool divergent;              /* some lane may be asleep */
    bool joins;                  /* lanes that wake at `sends_to` may be asleep already */
};

struct qn_flow {
    struct qn_flow_step *steps; /* NULL if there is no control flow, or if it is irregular */
    uint32_t wake_mask_count;

    /* Nothing is known: there are calls, or lanes wake at different places on different paths. */
    bool irregular;
};

/* Cannot fail: without the memory for it, the flow counts as irregular. */
void qn_flow_analyse(struct qn_flow *flow, const struct qn_isa_program *program);
void qn_flow_finish(struct qn_flow *flow);

bool qn_flow_is_divergent(const struct qn_flow *flow, uint32_t index);

/* Whether a sleeping lane may need one of `count` halves. */
bool qn_flow_is_shielded(const struct qn_flow *flow, uint32_t index, unsigned half, unsigned count);

/* Whether any lane may need a word. */
bool qn_flow_is_needed(const struct qn_flow *flow, uint32_t index, unsigned word);

/* The number of an operand's first half; it must be in the GPRs or the publication words. */
static inline unsigned qn_flow_half(const struct qn_operand *operand)
{
    return operand->value + (operand->file == QN_FILE_PUB ? 2 * QN_FIRST_PUB_WORD : 0);
}
