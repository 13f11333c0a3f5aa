/* Finds where lanes sleep and wake, and which registers they need meanwhile. */
#include "sim/shader/flow.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

/* Past these the analysis, or its use, would cost more than it saves. */
#define MAX_WALK_STEPS (1u << 24)
#define MAX_WAKE_MASKS 4096

struct visit {
    uint32_t walk, counter;
};

struct flow_walker {
    const struct qn_isa_program *program;
    struct qn_flow_step *steps;
    struct visit *visits;
    uint32_t *reached; /* the instructions that the current sleeper passes */
    uint32_t reached_count, walk, total_steps;
};

/* The mask counter that an instruction gives the lanes it stops, or 0 if it stops none. */
static unsigned sleep_counter(const struct qn_instr *instr)
{
    bool always_true = instr->predicate == (instr->invert ? QN_PREDICATE_FALSE : QN_PREDICATE_TRUE);
    switch (instr->op) {
    case QN_OP_IF:
        return !always_true;
    case QN_OP_ELSE:
        return 1;
    case QN_OP_WHILE:
    case QN_OP_BREAK:
        return instr->levels;
    default:
        return 0;
    }
}

static uint32_t next_counter(const struct qn_instr *instr, uint32_t counter)
{
    switch (instr->op) {
    case QN_OP_IF:
        return counter + instr->levels;
    case QN_OP_ELSE:
        return counter == 1 ? 0 : counter;
    case QN_OP_POP:
        return counter - QN_MIN(counter, instr->levels);
    default:
        return counter;
    }
}

static bool reach(struct flow_walker *walker, uint32_t index, uint32_t counter)
{
    struct visit *visit = &walker->visits[index];
    if (visit->walk == walker->walk)
        return visit->counter == counter;
    *visit = (struct visit){walker->walk, counter};
    walker->reached[walker->reached_count++] = index;
    return ++walker->total_steps < MAX_WALK_STEPS;
}

/* Follows a lane that `start` stops. False unless it wakes at one place, or never. */
static bool walk_sleeper(struct flow_walker *walker, uint32_t start)
{
    const struct qn_isa_program *program = walker->program;
    uint32_t *wake = &walker->steps[start].sends_to;
    walker->walk++;
    walker->reached_count = 0;
    bool regular = reach(walker, start + 1, sleep_counter(&program->instrs[start]));

    for (uint32_t i = 0; regular && i < walker->reached_count; i++) {
        uint32_t index = walker->reached[i];
        const struct qn_instr *instr = &program->instrs[index];
        uint32_t counter = next_counter(instr, walker->visits[index].counter);
        if (!counter) {
            regular = *wake == QN_NO_WAKE || *wake == index;
            *wake = index;
        } else if (instr->op != QN_OP_STOP) {
            regular =
                reach(walker, index + 1, counter) &&
                (!qn_op_is_jump(instr->op) || reach(walker, program->targets[index], counter));
        }
    }
    return regular;
}

static void add_halves(struct qn_half_set *set, unsigned first, unsigned count)
{
    for (unsigned half = first; half < first + count; half++)
        set->bits[half / 64] |= UINT64_C(1) << half % 64;
}

static bool has_halves(const struct qn_half_set *set, unsigned first, unsigned count)
{
    return set->bits[first / 64] >> first % 64 & ((1u << count) - 1);
}

static void unite(struct qn_half_set *set, const struct qn_half_set *other)
{
    for (unsigned i = 0; i < QN_ARRAY_SIZE(set->bits); i++)
        set->bits[i] |= other->bits[i];
}

static void add_operand(struct qn_half_set *set, const struct qn_operand *operand)
{
    if (operand->file != QN_FILE_GPR && operand->file != QN_FILE_PUB)
        return;
    unsigned first = qn_flow_half(operand);
    add_halves(set, first, QN_MIN(qn_operand_halves(operand), 2 * QN_REGISTER_WORDS - first));
}

/* Turns what is live after an instruction into what is live before it. */
static void step_back(struct qn_half_set *live, const struct qn_instr *instr)
{
    struct qn_half_set written = {0};
    unsigned predicate = 2 * (QN_FIRST_PREDICATE_WORD + instr->predicate);
    add_operand(&written, &instr->dst);
    if (instr->op == QN_OP_PCMP)
        add_halves(&written, predicate, 2);
    for (unsigned i = 0; i < QN_ARRAY_SIZE(live->bits); i++)
        live->bits[i] &= ~written.bits[i];

    for (unsigned i = 0; i < QN_MAX_SRCS; i++) {
        if (qn_src_is_read(instr, i))
            add_operand(live, &instr->src[i]);
    }
    if (sleep_counter(instr) && instr->predicate < QN_NUM_PREDICATES)
        add_halves(live, predicate, 2);
}

/* An active lane always takes a jmp_any, and never a jmp_none. */
static struct qn_half_set live_after(const struct flow_walker *walker, uint32_t index)
{
    const struct qn_flow_step *steps = walker->steps;
    enum qn_op op = walker->program->instrs[index].op;
    struct qn_half_set live = {0};
    if (op == QN_OP_JMP_ANY)
        live = steps[walker->program->targets[index]].live;
    else if (op != QN_OP_STOP && op != QN_OP_ELSE)
        live = steps[index + 1].live;
    if (steps[index].sends_to != QN_NO_WAKE)
        unite(&live, &steps[steps[index].sends_to + 1].live);
    return live;
}

static void find_live(const struct flow_walker *walker)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = walker->program->count; i-- > 0;) {
            struct qn_half_set live = live_after(walker, i);
            step_back(&live, &walker->program->instrs[i]);
            changed |= memcmp(&live, &walker->steps[i].live, sizeof(live)) != 0;
            walker->steps[i].live = live;
        }
    }
}

static void shield_sleeper(struct flow_walker *walker, uint32_t start)
{
    uint32_t wake = walker->steps[start].sends_to;
    walker->total_steps = 0;
    walk_sleeper(walker, start);
    for (uint32_t i = 0; i < walker->reached_count; i++) {
        struct qn_flow_step *step = &walker->steps[walker->reached[i]];
        step->divergent = true;
        step->joins |= step->sends_to == wake;
        if (wake != QN_NO_WAKE)
            unite(&step->shielded, &walker->steps[wake + 1].live);
    }
}

static bool analyse(struct qn_flow *flow, struct flow_walker *walker)
{
    const struct qn_isa_program *program = walker->program;
    for (uint32_t i = 0; i < program->count; i++)
        flow->steps[i].sends_to = flow->steps[i].wake_mask = QN_NO_WAKE;

    for (uint32_t i = 0; i < program->count; i++) {
        if (sleep_counter(&program->instrs[i]) && !walk_sleeper(walker, i))
            return false;
        uint32_t wake = flow->steps[i].sends_to;
        if (wake != QN_NO_WAKE && flow->steps[wake].wake_mask == QN_NO_WAKE)
            flow->steps[wake].wake_mask = flow->wake_mask_count++;
    }
    find_live(walker);
    for (uint32_t i = 0; i < program->count; i++) {
        if (sleep_counter(&program->instrs[i]))
            shield_sleeper(walker, i);
    }
    return flow->wake_mask_count <= MAX_WAKE_MASKS;
}

void qn_flow_analyse(struct qn_flow *flow, const struct qn_isa_program *program)
{
    bool branches = false, calls = false;
    for (uint32_t i = 0; i < program->count; i++) {
        const struct qn_instr *instr = &program->instrs[i];
        branches |= qn_op_is_jump(instr->op) || sleep_counter(instr);
        calls |= instr->op == QN_OP_CALL || instr->op == QN_OP_RET;
    }
    *flow = (struct qn_flow){.irregular = calls};
    if (calls || !branches)
        return;

    flow->steps = calloc(program->count, sizeof(*flow->steps));
    struct flow_walker walker = {
        .program = program,
        .steps = flow->steps,
        .visits = calloc(program->count, sizeof(*walker.visits)),
        .reached = calloc(program->count, sizeof(*walker.reached)),
    };
    if (!flow->steps || !walker.visits || !walker.reached || !analyse(flow, &walker)) {
        qn_flow_finish(flow);
        flow->irregular = true;
    }
    free(walker.visits);
    free(walker.reached);
}

void qn_flow_finish(struct qn_flow *flow)
{
    free(flow->steps);
    *flow = (struct qn_flow){0};
}

bool qn_flow_is_divergent(const struct qn_flow *flow, uint32_t index)
{
    return flow->steps ? flow->steps[index].divergent : flow->irregular;
}

bool qn_flow_is_shielded(const struct qn_flow *flow, uint32_t index, unsigned half, unsigned count)
{
    return flow->steps ? has_halves(&flow->steps[index].shielded, half, count) : flow->irregular;
}

bool qn_flow_is_needed(const struct qn_flow *flow, uint32_t index, unsigned word)
{
    return !flow->steps || has_halves(&flow->steps[index].live, 2 * word, 2) ||
           has_halves(&flow->steps[index].shielded, 2 * word, 2);
}
