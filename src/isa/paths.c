/* Follows every path that one lane can take, until nothing new is learnt.
 *
 * A lane's place is an instruction, its mask counter and its return address. Keeping the counter
 * apart is what separates the arms of an "if": the lane goes through both, but is active in one. */
#include <stdlib.h>
#include <string.h>

#include "isa/lane.h"

#define MAX_MASK_COUNTER 256 /* 128 ifs and 64 loops are the deepest that silicon has run */
#define MAX_STATE_B (256u << 20)
#define MAX_WORK (UINT64_C(1) << 32) /* about one for each cell that is touched */
#define INSTR_WORK 16
#define NO_CALLER 0

struct place {
    uint32_t index;
    uint32_t counter;
    uint32_t return_index;
    uint32_t counter_at_call;
};

struct state {
    struct state *next; /* at the same instruction */
    struct place place;
    bool changed;
    uint32_t cells[];
};

struct point {
    struct state *states;
    bool is_target;
};

struct path_search {
    struct qn_lane lane;
    struct point *points;
    uint32_t next_index; /* the first point that may have a changed state */
    size_t state_B;
    uint64_t work;
};

static bool too_complex(const struct path_search *search)
{
    return qn_report(&search->lane.site, QN_RULE_CHECKER_LIMIT,
                     "the control flow is too complex to check");
}

static bool join(uint32_t *restrict into, const uint32_t *restrict cells, uint32_t count)
{
    uint32_t added = 0;
    for (uint32_t i = 0; i < count; i++) {
        added |= cells[i] & ~into[i];
        into[i] |= cells[i];
    }
    return added;
}

/* The lane, as it is now, goes on to `place`. */
static bool reach(struct path_search *search, struct place place)
{
    const struct qn_lane *lane = &search->lane;
    if (place.counter > MAX_MASK_COUNTER)
        return qn_report(&lane->site, QN_RULE_MASK_NESTING,
                         "the nesting is deeper than %u, the most that silicon has run",
                         MAX_MASK_COUNTER);

    struct point *point = &search->points[place.index];
    struct state *state = point->states;
    for (; state && memcmp(&state->place, &place, sizeof(place)) != 0; state = state->next)
        search->work += INSTR_WORK;
    if (!state) {
        size_t size_B = sizeof(*state) + lane->num_cells * sizeof(*lane->cells);
        search->state_B += size_B;
        if (search->state_B > MAX_STATE_B || !(state = calloc(1, size_B)))
            return too_complex(search);
        state->next = point->states;
        state->place = place;
        point->states = state;
    }
    if (join(state->cells, lane->cells, lane->num_cells)) {
        state->changed = true;
        search->next_index = QN_MIN(search->next_index, place.index);
    }
    search->work += lane->num_cells;
    return search->work < MAX_WORK || too_complex(search);
}

/* QN_CELL_TRUE, QN_CELL_FALSE or both. */
static uint32_t condition(const struct qn_lane *lane, const struct qn_instr *instr)
{
    uint32_t cell = instr->predicate == QN_PREDICATE_TRUE ? QN_CELL_TRUE : QN_CELL_FALSE;
    if (instr->predicate < QN_NUM_PREDICATES)
        cell = lane->cells[QN_CELLS_PREDICATES + instr->predicate];
    if (!instr->invert)
        return cell;
    return (cell & QN_CELL_TRUE ? QN_CELL_FALSE : 0) | (cell & QN_CELL_FALSE ? QN_CELL_TRUE : 0);
}

/* An active lane gets one mask counter if the condition holds, and another if it does not. */
static bool fork_on_condition(struct path_search *search, struct place next, uint32_t if_true,
                              uint32_t if_false)
{
    uint32_t may_be = condition(&search->lane, qn_site_instr(&search->lane.site));
    next.counter = if_true;
    if (may_be & QN_CELL_TRUE && !reach(search, next))
        return false;
    next.counter = if_false;
    return !(may_be & QN_CELL_FALSE) || reach(search, next);
}

static uint32_t counter_after(const struct qn_instr *instr, uint32_t counter)
{
    switch (instr->op) {
    case QN_OP_IF:
        return counter + instr->levels;
    case QN_OP_ELSE:
        return counter > 1 ? counter : !counter;
    case QN_OP_POP:
        return counter - QN_MIN(counter, instr->levels);
    default:
        return counter;
    }
}

static bool follow_mask(struct path_search *search, const struct qn_instr *instr, struct place next)
{
    if (next.counter == 0 && instr->op == QN_OP_IF)
        return fork_on_condition(search, next, 0, 1);
    if (next.counter == 0 && instr->op == QN_OP_WHILE)
        return fork_on_condition(search, next, 0, instr->levels);
    if (next.counter == 0 && instr->op == QN_OP_BREAK)
        return fork_on_condition(search, next, instr->levels, 0);
    if (instr->op == QN_OP_WHILE && next.counter < instr->levels)
        return qn_report(&search->lane.site, QN_RULE_MASK_NESTING,
                         "a loop inside an if must open with \"if n=2 p=6\"");
    next.counter = counter_after(instr, next.counter);
    return reach(search, next);
}

static bool follow_jump(struct path_search *search, const struct qn_instr *instr, struct place next)
{
    const struct qn_site *site = &search->lane.site;
    struct place target = next;
    target.index = site->program->targets[site->index];
    if (instr->op == QN_OP_CALL) {
        target.return_index = next.index;
        target.counter_at_call = next.counter;
        return next.return_index == NO_CALLER
                   ? reach(search, target)
                   : qn_report(site, QN_RULE_BAD_BRANCH, "calls are not known to nest");
    }
    if (next.counter == 0)
        return reach(search, instr->op == QN_OP_JMP_ANY ? target : next);
    if (!reach(search, next))
        return false;
    /* An inactive lane cannot tell which skips can happen together, so what other lanes have
     * pending is judged on the path that skips nothing. */
    qn_lane_wait(&search->lane, QN_WAIT_ALL, false);
    return reach(search, target);
}

static bool follow_exit(struct path_search *search, const struct qn_instr *instr, struct place next)
{
    const struct qn_site *site = &search->lane.site;
    if (instr->op == QN_OP_RET) {
        if (next.return_index == NO_CALLER)
            return qn_report(site, QN_RULE_BAD_BRANCH, "no call leads here");
        return next.counter == next.counter_at_call
                   ? reach(search, (struct place){next.return_index, next.counter, NO_CALLER, 0})
                   : qn_report(site, QN_RULE_MASK_NESTING, "the mask is not as it was at the call");
    }
    return next.counter == 0 ||
           qn_report(site, QN_RULE_MASK_NESTING, "some lanes may still be masked off");
}

static bool step(struct path_search *search, const struct qn_instr *instr, uint32_t counter)
{
    struct qn_lane *lane = &search->lane;
    bool active = counter == 0;
    if (instr->wait) {
        qn_lane_wait(lane, instr->wait, active || counter_after(instr, counter) == 0);
        search->work += lane->num_cells;
    }
    search->work += INSTR_WORK;
    return (active ? qn_lane_execute(lane) : qn_lane_sit_out(lane)) &&
           qn_lane_keep_contract(lane, active);
}

/* Runs from a place to the next point where paths fork or join. */
static bool follow(struct path_search *search, struct place place)
{
    do {
        search->lane.site.index = place.index++;
        const struct qn_instr *instr = qn_site_instr(&search->lane.site);
        if (!step(search, instr, place.counter))
            return false;
        switch (instr->op) {
        case QN_OP_IF:
        case QN_OP_ELSE:
        case QN_OP_WHILE:
        case QN_OP_BREAK:
        case QN_OP_POP:
            return follow_mask(search, instr, place);
        case QN_OP_JMP_ANY:
        case QN_OP_JMP_NONE:
        case QN_OP_CALL:
            return follow_jump(search, instr, place);
        case QN_OP_RET:
        case QN_OP_STOP:
            return follow_exit(search, instr, place);
        default:
            break;
        }
    } while (!search->points[place.index].is_target);
    return reach(search, place);
}

static bool explore(struct path_search *search)
{
    struct qn_lane *lane = &search->lane;
    if (!follow(search, (struct place){0, 0, NO_CALLER, 0}))
        return false;
    while (search->next_index < lane->site.program->count) {
        struct state *state = search->points[search->next_index++].states;
        for (search->work++; state; state = state->next) {
            if (!state->changed)
                continue;
            state->changed = false;
            memcpy(lane->cells, state->cells, lane->num_cells * sizeof(*lane->cells));
            if (!follow(search, state->place))
                return false;
        }
    }
    return true;
}

static void lay_out_cells(struct qn_lane *lane, const struct qn_isa_program_needs *needs)
{
    const struct qn_isa_program *program = lane->site.program;
    uint32_t frame_words = 0;
    for (const struct qn_instr *instr = program->instrs; instr < program->instrs + program->count;
         instr++) {
        const struct qn_operand *word = instr->dst.file == QN_FILE_FRAME ? &instr->dst : instr->src;
        if (word->file == QN_FILE_FRAME)
            frame_words = QN_MAX(frame_words, word->value / 2 + 1);
    }
    lane->first_pub = QN_CELLS_GPRS + 2 * needs->gprs.size;
    lane->first_frame = lane->first_pub + needs->pub_words.size;
    lane->first_output = lane->first_frame + frame_words;
    lane->num_cells = lane->first_output + needs->outputs.size;
}

static void start(struct path_search *search)
{
    struct qn_lane *lane = &search->lane;
    const struct qn_isa_program *program = lane->site.program;
    for (uint32_t i = QN_CELLS_PREDICATES; i < lane->num_cells; i++)
        lane->cells[i] = QN_CELL_UNWRITTEN | QN_CELL_FALSE;
    for (uint32_t i = 0; i < program->count; i++) {
        if (qn_op_is_jump(program->instrs[i].op))
            search->points[program->targets[i]].is_target = true;
    }
    search->next_index = program->count;
}

bool qn_check_paths(const struct qn_isa_program *program, const struct qn_isa_program_needs *needs,
                    struct qn_hazard *hazard)
{
    struct path_search search = {.lane.site = {program, 0, hazard}};
    lay_out_cells(&search.lane, needs);
    search.lane.cells = calloc(search.lane.num_cells, sizeof(*search.lane.cells));
    search.points = calloc(program->count, sizeof(*search.points));

    bool passed = search.lane.cells && search.points;
    if (passed) {
        start(&search);
        passed = explore(&search);
    } else {
        qn_report(&search.lane.site, QN_RULE_CHECKER_LIMIT, "out of memory");
    }

    for (uint32_t i = 0; search.points && i < program->count; i++) {
        for (struct state *state = search.points[i].states, *next; state; state = next) {
            next = state->next;
            free(state);
        }
    }
    free(search.points);
    free(search.lane.cells);
    return passed;
}
