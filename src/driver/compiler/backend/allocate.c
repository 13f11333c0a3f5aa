/* Gives every operand its registers, in one walk through the blocks.
 *
 * After spilling, the live values always fit. Each is a single register and can move anywhere, so
 * a tuple or a constrained operand gets its place by copies just before the instruction, and a
 * block's edges are mended afterwards. Preferences make most of those copies unnecessary: values
 * joined by phis want one register, and the words of a tuple want to be neighbours.
 */
#include <limits.h>

#include "driver/compiler/backend/allocate.h"
#include "driver/compiler/backend/machine.h"
#include "driver/compiler/backend/passes.h"

/* Up to here, a fresh register is better than one that something may still want. */
#define ROOMY_GPRS 48

struct value {
    uint8_t home;               /* Its register, while it is live. */
    uint8_t web_reg;            /* Of a web's root: where the web's latest member went. */
    uint32_t web;               /* Union-find over the values that phis join. */
    const struct qn_ref *tuple; /* The first tuple that it is a word of. */
    uint8_t tuple_size, tuple_position;
};

struct allocator {
    struct qn_ir *ir;
    struct value *values;
    struct qn_assignment now, *entries, *exits;
    qn_regs usable, occupied;
    qn_regs unwelcome; /* Free, but kept for a tuple, or likely to cost a wait. */
    qn_regs awaited;   /* Where the next part takes its words from. */

    /* For the instruction at hand */
    struct qn_cursor before;
    qn_regs pinned, temporaries;
};

/* Preferences --------------------------------------------------------------------------------- */

static struct value *web_of(struct allocator *a, uint32_t id)
{
    while (a->values[id].web != id) {
        a->values[id].web = a->values[a->values[id].web].web;
        id = a->values[id].web;
    }
    return &a->values[id];
}

static void note_tuples(struct allocator *a, const struct qn_ir_instr *instr)
{
    for (unsigned i = 0, size; i < instr->src_count; i += size) {
        size = qn_tuple_size(instr, i);
        for (unsigned w = 0; w < size && size > 1 && instr->src[i].file == QN_FILE_GPR; w++) {
            struct value *value = &a->values[instr->src[i + w].value];

            if (!value->tuple) {
                value->tuple = &instr->src[i];
                value->tuple_size = (uint8_t)size;
                value->tuple_position = (uint8_t)w;
            }
        }
    }
}

static void find_preferences(struct allocator *a)
{
    for (uint32_t id = 0; id < a->ir->value_count; id++)
        a->values[id] = (struct value){.web = id, .web_reg = QN_NO_REGISTER};
    qn_foreach_instr_in(instr, a->ir) {
        if (instr->op != QN_IR_PHI) {
            note_tuples(a, instr);
            continue;
        }
        qn_foreach_src(src, instr) {
            uint32_t root = web_of(a, instr->dest[0].value)->web;

            web_of(a, src->value)->web = root;
        }
    }
}

/* A received word's register is out of bounds until it has been received. */
static void note_passed_words(struct allocator *a)
{
    const struct qn_ir_instr *last = qn_last_instr(a->ir->blocks[a->ir->block_count - 1]);

    qn_foreach_instr(instr, a->ir->blocks[0]) {
        if (instr->op == QN_IR_RECEIVE)
            a->usable &= ~qn_reg_bit(instr->hw.output);
    }
    for (unsigned i = last && last->op == QN_IR_SEND ? last->src_count : 0; i-- > 0;) {
        web_of(a, last->src[i].value)->web_reg = (uint8_t)i;
        a->awaited |= qn_reg_bit(i);
    }
}

static bool is_resident(const struct allocator *a, uint32_t id)
{
    return a->now.held[a->values[id].home] == id;
}

/* The registers at which a run of `count` inside `set` can start. */
static qn_regs run_starts(qn_regs set, unsigned count)
{
    qn_regs starts = set;

    for (unsigned i = 1; i < count; i++)
        starts &= set >> i;
    return starts;
}

/* The register that a new value would best have, or a negative number. */
static int preferred_register(struct allocator *a, uint32_t id, qn_regs available)
{
    const struct value *value = &a->values[id];
    unsigned web_reg = web_of(a, id)->web_reg;

    if (web_reg != QN_NO_REGISTER && (available & qn_reg_bit(web_reg)))
        return (int)web_reg;
    if (!value->tuple)
        return -1;
    for (unsigned w = 0; w < value->tuple_size; w++) {
        uint32_t other = value->tuple[w].value;

        if (is_resident(a, other))
            return a->values[other].home - (int)w + value->tuple_position;
    }

    qn_regs starts = run_starts(available & ~a->unwelcome, value->tuple_size);

    if (!starts)
        return -1;
    a->unwelcome |= qn_reg_range(qn_first_reg(starts), value->tuple_size);
    return (int)qn_first_reg(starts) + value->tuple_position;
}

/* The register file --------------------------------------------------------------------------- */

static void occupy(struct allocator *a, uint32_t id, unsigned reg)
{
    a->now.held[reg] = id;
    a->values[id].home = (uint8_t)reg;
    a->occupied |= qn_reg_bit(reg);
    a->unwelcome &= ~qn_reg_bit(reg);
}

static void vacate(struct allocator *a, qn_regs regs)
{
    a->occupied &= ~regs;
    for (; regs; regs &= regs - 1)
        a->now.held[qn_first_reg(regs)] = QN_NO_VALUE;
}

static void define(struct allocator *a, struct qn_ref *dest, unsigned reg)
{
    dest->reg = (uint8_t)reg;
    occupy(a, dest->value, reg);
    web_of(a, dest->value)->web_reg = (uint8_t)reg;
}

/* Moves the values in `regs` to free registers outside `window`. */
static void evict(struct allocator *a, qn_regs regs, qn_regs window)
{
    for (; regs; regs &= regs - 1) {
        unsigned from = qn_first_reg(regs);
        qn_regs free_regs = a->usable & ~a->occupied & ~window;
        uint32_t id = a->now.held[from];

        if (!free_regs) {
            qn_ir_fail(a->ir, "the live values do not fit in the registers");
            return;
        }
        qn_build_copy(a->before, id, qn_first_reg(free_regs), from);
        vacate(a, qn_reg_bit(from));
        occupy(a, id, qn_first_reg(free_regs));
    }
}

/* The registers at which an operand may start, if it is to stay inside `set`. */
static qn_regs legal_starts(const struct allocator *a, qn_regs set, unsigned count,
                            struct qn_constraint constraint)
{
    const qn_regs even_regs = ~(qn_regs)0 / 3;

    set &= constraint.low ? a->usable & qn_reg_range(0, QN_LOW_GPRS) : a->usable;
    return run_starts(set, count) & (constraint.even ? even_regs : ~(qn_regs)0);
}

/* Sources ------------------------------------------------------------------------------------- */

/* Which registers, from `start` on, already hold their word of the operand. */
static qn_regs already_placed(const struct allocator *a, const struct qn_ref *src, unsigned count,
                              unsigned start, bool destroyed)
{
    qn_regs placed = 0;

    for (unsigned w = 0; w < count; w++) {
        if (a->now.held[start + w] == src[w].value && (src[w].last || !destroyed))
            placed |= qn_reg_bit(start + w);
    }
    return placed;
}

static unsigned count_regs(qn_regs regs)
{
    return (unsigned)(__builtin_popcountll((uint64_t)regs) +
                      __builtin_popcountll((uint64_t)(regs >> 64)));
}

static unsigned cheapest_start(const struct allocator *a, const struct qn_ref *src, unsigned count,
                               struct qn_constraint constraint)
{
    qn_regs starts = legal_starts(a, ~a->pinned, count, constraint);
    unsigned best = a->values[src->value].home, best_cost = UINT_MAX;

    if ((starts & qn_reg_bit(best)) &&
        already_placed(a, src, count, best, constraint.destroyed) == qn_reg_range(best, count))
        return best;
    for (; starts; starts &= starts - 1) {
        unsigned start = qn_first_reg(starts);
        qn_regs wrong = qn_reg_range(start, count) &
                        ~already_placed(a, src, count, start, constraint.destroyed);
        unsigned cost =
            2 * count_regs(wrong) + 3 * count_regs(wrong & a->occupied) + !!(wrong & a->unwelcome);

        if (cost < best_cost) {
            best = start;
            best_cost = cost;
        }
    }
    return best;
}

static void place_operand(struct allocator *a, struct qn_ref *src, unsigned count,
                          struct qn_constraint constraint)
{
    unsigned start = cheapest_start(a, src, count, constraint);
    qn_regs window = qn_reg_range(start, count);
    qn_regs wrong = window & ~already_placed(a, src, count, start, constraint.destroyed);

    evict(a, wrong & a->occupied, window);
    for (unsigned w = 0; w < count; w++) {
        src[w].reg = (uint8_t)(start + w);
        if (wrong & qn_reg_bit(start + w))
            qn_build_copy(a->before, src[w].value, start + w, a->values[src[w].value].home);
    }
    a->pinned |= window;
    a->temporaries |= wrong;
    a->occupied |= wrong;
}

/* The registers that are free once the instruction has read its sources. */
static qn_regs dying_registers(const struct allocator *a, const struct qn_ir_instr *instr)
{
    qn_regs dying = a->temporaries;

    qn_foreach_value_src(src, instr) {
        if (src->last)
            dying |= qn_reg_bit(a->values[src->value].home);
    }
    return dying;
}

/* Destinations -------------------------------------------------------------------------------- */

static unsigned choose_start(struct allocator *a, const struct qn_ir_instr *instr,
                             qn_regs available, qn_regs starts)
{
    for (unsigned w = 0; w < instr->dest_count; w++) {
        int start = preferred_register(a, instr->dest[w].value, available) - (int)w;

        if (start >= 0 && (starts & qn_reg_bit((unsigned)start)))
            return (unsigned)start;
    }
    /* The shortest multiply-add overwrites one of its sources. */
    for (unsigned i = instr->op == QN_OP_FFMA ? instr->src_count : 0; i-- > 0;) {
        const struct qn_ref *src = &instr->src[i];

        if (src->file == QN_FILE_GPR && (starts & qn_reg_bit(a->values[src->value].home)))
            return a->values[src->value].home;
    }

    qn_regs welcome = starts & run_starts(~(a->unwelcome | a->awaited), instr->dest_count) &
                      qn_reg_range(0, ROOMY_GPRS);

    return qn_first_reg(welcome ? welcome : starts);
}

static unsigned place_results(struct allocator *a, const struct qn_ir_instr *instr)
{
    struct qn_constraint constraint = qn_dest_constraint(instr);
    unsigned count = instr->dest_count;
    qn_regs available =
        (a->usable & ~a->occupied) | (constraint.apart ? 0 : dying_registers(a, instr));
    qn_regs starts = legal_starts(a, available, count, constraint);

    if (starts)
        return choose_start(a, instr, available, starts);

    unsigned best = 0, fewest = UINT_MAX;

    starts = legal_starts(a, available | ~a->pinned, count, constraint);
    for (; starts; starts &= starts - 1) {
        unsigned in_the_way = count_regs(qn_reg_range(qn_first_reg(starts), count) & ~available);

        if (in_the_way < fewest) {
            best = qn_first_reg(starts);
            fewest = in_the_way;
        }
    }
    evict(a, qn_reg_range(best, count) & ~available, qn_reg_range(best, count));
    return best;
}

static void allocate_instr(struct allocator *a, struct qn_ir_instr *instr)
{
    a->before = qn_before(a->ir, instr);
    a->pinned = a->temporaries = 0;
    for (unsigned i = 0; i < instr->src_count; i += qn_tuple_size(instr, i)) {
        if (qn_needs_placing(instr, i)) {
            place_operand(a, &instr->src[i], qn_tuple_size(instr, i),
                          qn_src_constraint(instr, instr->src[i].operand));
        }
    }

    unsigned reg = instr->dest[0].file == QN_FILE_GPR ? place_results(a, instr) : 0;
    qn_regs dying = dying_registers(a, instr);

    for (unsigned i = 0; i < instr->src_count; i += qn_tuple_size(instr, i)) {
        if (instr->src[i].file == QN_FILE_GPR && !qn_needs_placing(instr, i))
            instr->src[i].reg = a->values[instr->src[i].value].home;
    }
    vacate(a, dying);

    /* Publications and saves go on reading their sources, until a sample waits for them. */
    if (instr->dest[0].file == QN_FILE_PUB || instr->op == QN_OP_SAVE)
        a->unwelcome |= dying;
    else if (instr->op == QN_OP_TEX)
        a->unwelcome = 0;

    qn_foreach_value_dest(dest, instr) {
        define(a, dest, reg++);
        if (!dest->last)
            continue;
        vacate(a, qn_reg_bit(dest->reg));
        if (qn_is_asynchronous(instr))
            a->unwelcome |= qn_reg_bit(dest->reg);
    }
}

static void receive(struct allocator *a, struct qn_ir_instr *instr)
{
    a->usable |= qn_reg_bit(instr->hw.output);
    define(a, instr->dest, instr->hw.output);
}

static void send(struct allocator *a, struct qn_ir_instr *instr)
{
    struct qn_assignment passed = {0};

    for (unsigned i = 0; i < instr->src_count; i++) {
        passed.held[i] = instr->src[i].value;
        instr->src[i].reg = (uint8_t)i;
    }
    qn_copy_at_once(qn_before(a->ir, instr), &a->now, &passed);
}

/* The arguments go to the first registers, and what outlives the call above all of the callee's. */
static void call(struct allocator *a, struct qn_ir_instr *instr)
{
    const struct qn_assignment before = a->now;
    qn_regs changed = qn_reg_range(0, instr->callee->registers);

    a->temporaries = 0;

    qn_regs dying = dying_registers(a, instr);

    vacate(a, dying);
    for (qn_regs regs = a->occupied & changed; regs; regs &= regs - 1) {
        uint32_t id = a->now.held[qn_first_reg(regs)];

        occupy(a, id, qn_first_reg(a->usable & ~a->occupied & ~changed));
    }
    vacate(a, changed);

    struct qn_assignment passed = a->now;

    for (unsigned i = 0; i < instr->src_count; i++) {
        passed.held[i] = instr->src[i].value;
        instr->src[i].reg = (uint8_t)i;
    }
    qn_copy_at_once(qn_before(a->ir, instr), &before, &passed);

    list_for_each_entry_from(struct qn_ir_instr, later, instr->link.next, &instr->block->instrs,
                             link)
    {
        if (later->op == QN_IR_CALL)
            break;
        if (later->op == QN_IR_RESULT)
            a->usable &= ~qn_reg_bit(later->hw.output);
    }
}

/* Blocks -------------------------------------------------------------------------------------- */

/* A free register in which a predecessor that has been visited leaves the phi's source. */
static unsigned inherited_register(const struct allocator *a, const struct qn_ir_instr *phi)
{
    for (unsigned p = 0; p < phi->src_count; p++) {
        const struct qn_assignment *exit = &a->exits[phi->block->predecessors[p]->index];

        for (unsigned reg = 0; reg < a->ir->register_limit; reg++) {
            if (exit->held[reg] == phi->src[p].value && !(a->occupied & qn_reg_bit(reg)))
                return reg;
        }
    }
    return QN_NO_REGISTER;
}

static void enter_block(struct allocator *a, struct qn_block *block)
{
    a->now = (struct qn_assignment){0};
    a->occupied = a->unwelcome = 0;
    qn_foreach_live(id, block->live_in)
        occupy(a, *id, qn_find_register(&a->exits[block->predecessors[0]->index], *id));
    qn_foreach_phi(phi, block) {
        phi->dest[0].reg = (uint8_t)inherited_register(a, phi);
        if (phi->dest[0].reg != QN_NO_REGISTER)
            define(a, phi->dest, phi->dest[0].reg);
    }
    qn_foreach_phi(phi, block) {
        if (phi->dest[0].reg == QN_NO_REGISTER)
            define(a, phi->dest, qn_first_reg(a->usable & ~a->occupied));
    }
    a->entries[block->index] = a->now;
}

void qn_allocate_registers(struct qn_ir *ir)
{
    struct allocator a = {
        .ir = ir,
        .values = QN_IR_ARRAY(ir, struct value, ir->value_count),
        .entries = QN_IR_ARRAY(ir, struct qn_assignment, ir->block_count),
        .exits = QN_IR_ARRAY(ir, struct qn_assignment, ir->block_count),
        .usable = qn_reg_range(0, ir->register_limit),
    };

    find_preferences(&a);
    note_passed_words(&a);
    qn_foreach_block(block, ir) {
        enter_block(&a, block);
        qn_foreach_instr(instr, block) {
            if (instr->op == QN_IR_RECEIVE || instr->op == QN_IR_RESULT)
                receive(&a, instr);
            else if (instr->op == QN_IR_CALL)
                call(&a, instr);
            else if (instr->op == QN_IR_SEND)
                send(&a, instr);
            else if (instr->op != QN_IR_PHI)
                allocate_instr(&a, instr);
        }
        a.exits[block->index] = a.now;
    }
    qn_foreach_block(block, ir) {
        if (block->successors[0] && !block->successors[1] && !ir->error)
            qn_resolve_edge(ir, block, &a.exits[block->index],
                            &a.entries[block->successors[0]->index]);
    }
}
