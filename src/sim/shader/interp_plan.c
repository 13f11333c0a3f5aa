/* Turns the IR into the interpreter's steps, reusing slots so that they stay in the host's cache.
 */
#include "sim/shader/interp.h"

#include <stdlib.h>

struct planner {
    const struct qn_sim_ir *ir;
    struct qn_interp_plan *plan;
    uint32_t *last_use, *slot_of, *free_slots;
    uint32_t free_count, step_count;
};

static uint32_t slot_B(uint32_t slot)
{
    return slot * sizeof(union qn_lanes);
}

/* Values never live round a loop, so the order of the list tells when a slot is free. */
static void release_sources(struct planner *planner, uint32_t index)
{
    for (unsigned i = 0; i < 3; i++) {
        qn_value source = planner->ir->nodes[index].src[i];
        if (source && planner->last_use[source] == index &&
            !qn_ir_is_fixed(planner->ir->nodes[source].op)) {
            planner->free_slots[planner->free_count++] = planner->slot_of[source];
            planner->last_use[source] = 0;
        }
    }
}

/* A result never shares a slot with a source. */
static void add_step(struct planner *planner, uint32_t index)
{
    const struct qn_sim_node *node = &planner->ir->nodes[index];
    struct qn_interp_step step = {.op = node->op, .kind = node->kind, .imm = node->imm};
    for (unsigned i = 0; i < 3; i++)
        step.src_B[i] = slot_B(planner->slot_of[node->src[i]]);
    if (qn_ir_has_value(node->op)) {
        planner->slot_of[index] = planner->free_count ? planner->free_slots[--planner->free_count]
                                                      : planner->plan->slot_count++;
        step.dst_B = slot_B(planner->slot_of[index]);
    }
    release_sources(planner, index);

    if (node->op == QN_IR_GET)
        step.src_B[0] = slot_B(node->imm);
    else if (node->op == QN_IR_SET)
        step.dst_B = slot_B(node->imm);
    else if (node->op == QN_IR_SPEND)
        step.dst_B = node->cost;
    planner->plan->steps[planner->step_count++] = step;
}

static void add_steps(struct planner *planner)
{
    const struct qn_sim_ir *ir = planner->ir;
    struct qn_interp_plan *plan = planner->plan;
    for (uint32_t i = 1; i < ir->count; i++) {
        for (unsigned s = 0; s < 3; s++)
            planner->last_use[ir->nodes[i].src[s]] = i;
        if (qn_ir_is_fixed(ir->nodes[i].op))
            add_step(planner, i);
    }
    plan->steps[planner->step_count++] = (struct qn_interp_step){.op = QN_IR_STOP};
    plan->start = planner->step_count;

    for (uint32_t i = 1; i < ir->count; i++) {
        if (ir->nodes[i].op == QN_IR_LABEL)
            plan->label_steps[ir->nodes[i].imm] = planner->step_count;
        else if (!qn_ir_is_fixed(ir->nodes[i].op))
            add_step(planner, i);
    }
    for (uint32_t i = plan->start; i < planner->step_count; i++) {
        if (plan->steps[i].op >= QN_IR_JUMP && plan->steps[i].op <= QN_IR_JUMP_NONE)
            plan->steps[i].imm = plan->label_steps[plan->steps[i].imm];
    }
}

bool qn_plan_build(struct qn_interp_plan *plan, const struct qn_sim_ir *ir)
{
    *plan = (struct qn_interp_plan){
        .steps = malloc(ir->count * sizeof(*plan->steps)),
        .label_steps = calloc(ir->label_count + 1, sizeof(*plan->label_steps)),
        .slot_count = QN_MAX(ir->variable_count, 1u),
    };
    uint32_t *tables = calloc(ir->count, 3 * sizeof(*tables));
    bool have_memory = plan->steps && plan->label_steps && tables;
    if (have_memory) {
        add_steps(&(struct planner){.ir = ir,
                                    .plan = plan,
                                    .last_use = tables,
                                    .slot_of = tables + ir->count,
                                    .free_slots = tables + (size_t)2 * ir->count});
    }
    free(tables);
    return have_memory;
}

void qn_plan_finish(struct qn_interp_plan *plan)
{
    free(plan->steps);
    free(plan->label_steps);
}
