/* Orders each block's instructions, from the bottom up.
 *
 * While registers are plentiful, asynchronous instructions move up, away from their readers, and
 * the rest keep their order. When they are scarce, whatever frees most of them goes next. No
 * latency has been measured on this GPU, so the distance is a round number.
 */
#include <limits.h>

#include "driver/compiler/backend/machine.h"
#include "driver/compiler/backend/passes.h"

#define LATENCY_INSTRS 24
#define NO_NODE UINT_MAX

struct node {
    struct qn_ir_instr *instr;
    unsigned previous_ordered;
    unsigned dependents; /* All that must come after it. */
    unsigned waiting;    /* Those of them that are yet to be placed. */
    unsigned ready_time;
    bool asynchronous;
};

struct scheduler {
    struct qn_ir *ir;
    struct qn_block *block;
    struct qn_ir_instr **defs;
    struct node *nodes;
    unsigned count;
    unsigned *ready, ready_count;
    unsigned *order;
    unsigned *live_in_walk, walk; /* By value: the walk up a block in which it is now live. */
    int pressure, peak;
};

/* Phis and received words stay first, and the comparison that a branch reads stays last. */
static bool is_movable(const struct qn_ir_instr *instr)
{
    return instr->op != QN_IR_PHI && instr->op != QN_IR_RECEIVE && instr->op != QN_OP_PCMP;
}

static unsigned producer(const struct scheduler *s, const struct qn_ref *src)
{
    const struct qn_ir_instr *def = s->defs[src->value];

    return def->block == s->block && is_movable(def) ? def->index : NO_NODE;
}

/* Returns whether anything in the block is asynchronous. */
static bool build_graph(struct scheduler *s)
{
    unsigned last_ordered = NO_NODE;
    bool any_asynchronous = false;

    s->count = 0;
    qn_foreach_instr(instr, s->block) {
        if (!is_movable(instr))
            continue;

        struct node *node = &s->nodes[s->count];

        instr->index = s->count++;
        *node = (struct node){instr, NO_NODE, .asynchronous = qn_is_asynchronous(instr)};
        any_asynchronous |= node->asynchronous;
        qn_foreach_value_src(src, instr) {
            if (producer(s, src) != NO_NODE)
                s->nodes[producer(s, src)].dependents++;
        }
        if (qn_is_ordered(instr)) {
            node->previous_ordered = last_ordered;
            if (last_ordered != NO_NODE)
                s->nodes[last_ordered].dependents++;
            last_ordered = instr->index;
        }
    }
    return any_asynchronous;
}

static bool is_live(const struct scheduler *s, const struct qn_ref *ref)
{
    return s->live_in_walk[ref->value] == s->walk;
}

static int pressure_change(const struct scheduler *s, struct qn_ir_instr *instr)
{
    int change = 0;

    qn_foreach_value_dest(dest, instr)
        change -= is_live(s, dest);
    qn_foreach_value_src(src, instr)
        change += !is_live(s, src);
    return change;
}

static void step_back(struct scheduler *s, struct qn_ir_instr *instr)
{
    qn_foreach_value_dest(dest, instr) {
        s->pressure -= is_live(s, dest);
        s->live_in_walk[dest->value] = 0;
    }
    qn_foreach_value_src(src, instr) {
        s->pressure += !is_live(s, src);
        s->live_in_walk[src->value] = s->walk;
    }
    s->peak = MAX2(s->peak, s->pressure);
}

static void start_at_bottom(struct scheduler *s)
{
    s->walk++;
    qn_foreach_live(id, s->block->live_out)
        s->live_in_walk[*id] = s->walk;
    s->peak = s->pressure = (int)s->block->live_out.count;
    if (s->block->exit == QN_EXIT_IF)
        step_back(s, qn_last_instr(s->block));
}

/* Takes the best instruction off the ready list. Ties keep the order of the source. */
static unsigned take_ready(struct scheduler *s, unsigned time, bool scarce)
{
    unsigned best = 0;
    int best_cost = INT_MAX;

    for (unsigned i = 0; i < s->ready_count; i++) {
        const struct node *node = &s->nodes[s->ready[i]];
        int cost = scarce ? pressure_change(s, node->instr) : node->ready_time > time;

        if (cost < best_cost || (cost == best_cost && s->ready[i] > s->ready[best])) {
            best = i;
            best_cost = cost;
        }
    }

    unsigned chosen = s->ready[best];

    s->ready[best] = s->ready[--s->ready_count];
    return chosen;
}

static void drop_dependent(struct scheduler *s, unsigned index)
{
    if (index != NO_NODE && --s->nodes[index].waiting == 0)
        s->ready[s->ready_count++] = index;
}

/* Fills in `order`, counting registers as scarce from `plenty` live values up. */
static void list_schedule(struct scheduler *s, int plenty)
{
    start_at_bottom(s);
    s->ready_count = 0;
    for (unsigned i = 0; i < s->count; i++) {
        s->nodes[i].waiting = s->nodes[i].dependents;
        s->nodes[i].ready_time = s->nodes[i].asynchronous ? LATENCY_INSTRS : 0;
        if (!s->nodes[i].waiting)
            s->ready[s->ready_count++] = i;
    }
    for (unsigned time = 0; time < s->count; time++) {
        unsigned chosen = take_ready(s, time, s->pressure >= plenty);
        struct node *node = &s->nodes[chosen];

        s->order[s->count - 1 - time] = chosen;
        step_back(s, node->instr);
        drop_dependent(s, node->previous_ordered);
        qn_foreach_value_src(src, node->instr) {
            unsigned index = producer(s, src);

            if (index != NO_NODE && s->nodes[index].asynchronous)
                s->nodes[index].ready_time = time + LATENCY_INSTRS;
            drop_dependent(s, index);
        }
    }
}

static void apply_order(struct scheduler *s)
{
    struct qn_cursor end = s->block->exit == QN_EXIT_IF ? qn_before(s->ir, qn_last_instr(s->block))
                                                        : qn_at_end(s->ir, s->block);

    for (unsigned i = 0; i < s->count; i++)
        qn_move_instr(end, s->nodes[s->order[i]].instr);
}

static void schedule_block(struct scheduler *s)
{
    int plenty = (int)s->ir->register_limit / 3, enough = 2 * plenty;
    bool any_asynchronous = build_graph(s);

    start_at_bottom(s);
    for (unsigned i = s->count; i-- > 0;)
        step_back(s, s->nodes[i].instr);

    int best_peak = s->peak;

    if (any_asynchronous) {
        list_schedule(s, plenty);
        if (s->peak <= MAX2(best_peak, enough)) {
            best_peak = s->peak;
            apply_order(s);
        }
    }
    if (best_peak > enough) {
        list_schedule(s, 0);
        if (s->peak < best_peak)
            apply_order(s);
    }
}

void qn_schedule(struct qn_ir *ir)
{
    unsigned longest = 0;

    qn_foreach_block(block, ir)
        longest = MAX2(longest, (unsigned)list_length(&block->instrs));
    qn_compute_liveness(ir);

    struct scheduler s = {
        .ir = ir,
        .defs = qn_index_values(ir).defs,
        .nodes = QN_IR_ARRAY(ir, struct node, longest),
        .ready = QN_IR_ARRAY(ir, unsigned, longest),
        .order = QN_IR_ARRAY(ir, unsigned, longest),
        .live_in_walk = QN_IR_ARRAY(ir, unsigned, ir->value_count),
    };

    qn_foreach_block(block, ir) {
        s.block = block;
        schedule_block(&s);
    }
}
