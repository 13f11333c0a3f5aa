/* Gives each asynchronous instruction a scoreboard slot, and adds the waits.
 *
 * The scoreboard belongs to the whole SIMD group, so this follows the text and not one lane's path:
 * what a then-arm leaves pending is pending in the else-arm. A wait inside an arm does not count
 * after it. Nothing is pending at the edges of a loop or a call, so one walk is enough.
 */
#include "base/debug.h"
#include "driver/compiler/backend/machine.h"
#include "driver/compiler/backend/passes.h"

#define WAIT_SIZE_B 2

enum space {
    SPACE_DEVICE = 1 << 0,
    SPACE_SHARED = 1 << 1,
    SPACE_ARRAYS = 1 << 2,
};

struct access {
    qn_regs gprs, words;
    uint64_t spills; /* Frame words, modulo 64. */
    unsigned spaces; /* enum space */
};

struct effects {
    struct access reads, writes;
};

struct slot {
    struct effects pending;
    unsigned count;
    unsigned op;     /* Of the latest. */
    unsigned issued; /* When that was. */
    bool exclusive;
};

struct scoreboard {
    struct slot slots[QN_NUM_SLOTS + 1];
};

static void note_operand(struct access *access, const struct qn_ref *ref)
{
    if (ref->file == QN_FILE_GPR)
        access->gprs |= qn_reg_bit(ref->reg);
    else if (ref->file == QN_FILE_PUB)
        access->words |= qn_reg_bit(ref->value);
    else if (ref->file == QN_FILE_FRAME)
        access->spills |= (uint64_t)1 << ref->value % 64;
}

static void note_memory(struct effects *e, const struct qn_ir_instr *instr)
{
    switch (instr->op) {
    case QN_OP_LD:
        e->reads.spaces = instr->reorderable ? 0 : SPACE_DEVICE;
        break;
    case QN_OP_ST:
    case QN_OP_ATOM:
        e->writes.spaces = SPACE_DEVICE;
        break;
    case QN_OP_TGLD:
        e->reads.spaces = SPACE_SHARED;
        break;
    case QN_OP_TGST:
    case QN_OP_TGATOM:
        e->writes.spaces = SPACE_SHARED;
        break;
    case QN_OP_PLD:
        e->reads.spaces = SPACE_ARRAYS;
        break;
    case QN_OP_PST:
        e->writes.spaces = SPACE_ARRAYS;
        break;
    default:
        break;
    }
}

static struct effects effects_of(const struct qn_ir_instr *instr)
{
    struct effects e = {0};

    qn_foreach_src(src, instr)
        note_operand(&e.reads, src);
    for (unsigned i = 0; i < instr->dest_count; i++)
        note_operand(&e.writes, &instr->dest[i]);
    note_memory(&e, instr);
    return e;
}

static bool overlap(const struct access *a, const struct access *b)
{
    return (a->gprs & b->gprs) || (a->words & b->words) || (a->spills & b->spills) ||
           (a->spaces & b->spaces);
}

static void add_access(struct access *to, const struct access *more)
{
    to->gprs |= more->gprs;
    to->words |= more->words;
    to->spills |= more->spills;
    to->spaces |= more->spaces;
}

static void merge(struct scoreboard *to, const struct scoreboard *other)
{
    for (unsigned s = 1; s <= QN_NUM_SLOTS; s++) {
        struct slot *slot = &to->slots[s];
        const struct slot *more = &other->slots[s];

        add_access(&slot->pending.reads, &more->pending.reads);
        add_access(&slot->pending.writes, &more->pending.writes);
        slot->count = MAX2(slot->count, more->count);
        slot->issued = MAX2(slot->issued, more->issued);
        slot->exclusive |= more->exclusive;
    }
}

static bool needs_everything_done(const struct qn_ir_instr *instr)
{
    switch (instr->op) {
    case QN_OP_IF:
        return instr->hw.levels == QN_LOOP_LEVELS;
    case QN_IR_DRAIN:
    case QN_IR_LOOP_LABEL:
    case QN_OP_BREAK:
    case QN_OP_JMP_ANY:
    case QN_OP_CALL:
    case QN_OP_RET:
    case QN_OP_STOP:
    case QN_OP_FENCE:
    case QN_OP_ACQ:
    case QN_OP_REL:
    case QN_OP_COV:
    case QN_OP_ZS:
    case QN_OP_TLD:
    case QN_OP_TST:
    case QN_OP_BLKST:
        return true;
    default:
        return false;
    }
}

/* A release is a write too. Where it is optional, it is cheaper to keep the register. */
static unsigned release_conflicts(const struct scoreboard *board, struct qn_ir_instr *instr,
                                  unsigned awaited)
{
    unsigned wait = 0;

    for (unsigned s = 1; s <= QN_NUM_SLOTS; s++) {
        if (!board->slots[s].count || (awaited & QN_WAIT(s)))
            continue;
        qn_foreach_value_src(src, instr) {
            if (!(board->slots[s].pending.reads.gprs & qn_reg_bit(src->reg)))
                continue;
            if (qn_src_constraint(instr, src->operand).destroyed)
                wait |= QN_WAIT(s);
            src->last = false;
        }
    }
    return wait;
}

static unsigned conflicts(const struct scoreboard *board, struct qn_ir_instr *instr,
                          const struct effects *e)
{
    unsigned wait = 0;

    for (unsigned s = 1; s <= QN_NUM_SLOTS; s++) {
        const struct effects *pending = &board->slots[s].pending;

        if (board->slots[s].count &&
            (needs_everything_done(instr) || overlap(&pending->writes, &e->reads) ||
             overlap(&pending->writes, &e->writes) || overlap(&pending->reads, &e->writes)))
            wait |= QN_WAIT(s);
    }
    /* A returning atomic signals on the slot of publications. */
    if (instr->op == QN_OP_ATOM && board->slots[QN_PUBLICATION_SLOT].count)
        wait |= QN_WAIT(QN_PUBLICATION_SLOT);
    return wait | release_conflicts(board, instr, wait);
}

static bool shares_slots(const struct qn_ir_instr *instr)
{
    return instr->op == QN_OP_LD || instr->op == QN_OP_TEX || instr->op == QN_OP_TGLD ||
           instr->op == QN_OP_PLD || instr->op == QN_OP_GETSR;
}

/* Neighbours of one kind share a slot, and so a wait. Others take an idle slot, or share the
 * youngest, or wait for the oldest. */
static unsigned choose_slot(const struct scoreboard *board, const struct qn_ir_instr *instr,
                            unsigned now, unsigned *wait)
{
    unsigned idle = 0, youngest = 0, oldest = 0;

    /* The conformant driver reads special registers on this slot alone. */
    if (instr->dest[0].file == QN_FILE_PUB ||
        (instr->op == QN_OP_GETSR && qn_debug(QN_DEBUG_PROVEN))) {
        if (board->slots[QN_PUBLICATION_SLOT].count >= QN_SLOT_DEPTH)
            *wait |= QN_WAIT(QN_PUBLICATION_SLOT);
        return QN_PUBLICATION_SLOT;
    }
    for (unsigned s = QN_PUBLICATION_SLOT + 1; s <= QN_NUM_SLOTS; s++) {
        const struct slot *slot = &board->slots[s];

        if (!slot->count || (*wait & QN_WAIT(s))) {
            idle = s;
            continue;
        }
        if (!oldest || slot->issued < board->slots[oldest].issued)
            oldest = s;
        if (shares_slots(instr) && !slot->exclusive && slot->op == instr->op &&
            slot->count < QN_SLOT_DEPTH && slot->issued >= board->slots[youngest].issued)
            youngest = s;
    }
    if (youngest && (!idle || board->slots[youngest].issued + 1 == now))
        return youngest;
    if (idle)
        return idle;
    *wait |= QN_WAIT(oldest);
    return oldest;
}

static void issue(struct slot *slot, const struct qn_ir_instr *instr, struct effects e,
                  unsigned now)
{
    /* These read their registers at once. */
    if (instr->op == QN_OP_LD || instr->op == QN_OP_TGLD || instr->op == QN_OP_PLD ||
        instr->op == QN_OP_ATOM)
        e.reads.gprs = 0;
    add_access(&slot->pending.reads, &e.reads);
    add_access(&slot->pending.writes, &e.writes);
    slot->count++;
    slot->op = instr->op;
    slot->issued = now;
    slot->exclusive = !shares_slots(instr);
}

/* Whether the instruction's own wait field is known to work for these slots. */
static bool may_wait_itself(const struct scoreboard *board, const struct qn_ir_instr *instr,
                            unsigned wait)
{
    bool one_slot = !(wait & (wait - 1));

    switch (instr->op) {
    case QN_OP_ST:
    case QN_OP_TGST:
    case QN_OP_PST:
    case QN_OP_SAVE:
    case QN_OP_IPOS:
    case QN_OP_DDX:
    case QN_OP_DDY:
        return one_slot &&
               !(board->slots[__builtin_ctz(wait) + 1].pending.writes.gprs & instr->live_after);
    case QN_OP_LD:
    case QN_OP_TGLD:
    case QN_OP_PLD:
    case QN_OP_FILL:
    case QN_OP_VARY:
        return one_slot;
    case QN_OP_ATOM:
    case QN_OP_TGATOM:
    case QN_OP_TEX:
        return false;
    default:
        return !needs_everything_done(instr);
    }
}

/* These wait for their publications whatever else happens. */
static unsigned built_in_wait(const struct qn_ir_instr *instr)
{
    return instr->src_count && instr->src[0].file == QN_FILE_PUB && instr->op != QN_OP_VARY
               ? QN_WAIT(QN_PUBLICATION_SLOT)
               : 0;
}

static void place_wait(struct qn_ir *ir, const struct scoreboard *board, struct qn_ir_instr *instr,
                       unsigned wait)
{
    if (may_wait_itself(board, instr, wait)) {
        unsigned plain_B = qn_encoded_size_B(instr);

        instr->hw.wait = (uint8_t)wait;

        unsigned waiting_B = qn_encoded_size_B(instr);

        if (waiting_B && waiting_B <= plain_B + WAIT_SIZE_B)
            return;
        instr->hw.wait = 0;
    }
    qn_build(qn_before(ir, instr), QN_OP_WAIT, 0, 0, NULL)->hw.wait = (uint8_t)wait;
}

static void visit(struct qn_ir *ir, struct scoreboard *board, struct qn_ir_instr *instr,
                  unsigned now)
{
    struct effects e = effects_of(instr);
    unsigned wait = conflicts(board, instr, &e);
    unsigned covered = built_in_wait(instr);

    instr->hw.wait = (uint8_t)covered;
    if (qn_is_asynchronous(instr))
        instr->hw.slot = (uint8_t)choose_slot(board, instr, now, &wait);
    if (wait & ~covered)
        place_wait(ir, board, instr, wait & ~covered);

    for (unsigned s = 1; s <= QN_NUM_SLOTS; s++) {
        if ((wait | covered) & QN_WAIT(s))
            board->slots[s] = (struct slot){0};
    }
    if (qn_is_asynchronous(instr))
        issue(&board->slots[instr->hw.slot], instr, e, now);
}

void qn_insert_waits(struct qn_ir *ir)
{
    struct scoreboard board = {0}, *outside[QN_MAX_MASK_DEPTH] = {0};
    unsigned depth = 0, now = 1;

    qn_foreach_instr(instr, ir->blocks[0]) {
        visit(ir, &board, instr, now++);
        if (instr->hw.levels != QN_IF_LEVELS)
            continue;
        if (instr->op != QN_OP_IF && depth > 0)
            merge(&board, outside[--depth]);
        if (instr->op != QN_OP_POP) {
            if (!outside[depth])
                outside[depth] = QN_IR_ARRAY(ir, struct scoreboard, 1);
            *outside[depth++] = board;
        }
    }
}
