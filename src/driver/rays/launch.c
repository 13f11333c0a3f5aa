/* Chooses how many threads trace a launch's rays, and finds room for their stacks. */
#include "driver/rays/pipeline.h"
#include "isa/isa.h"

#define MOST_GROUPS 2048 /* several times what an M4 holds at once */
#define MOST_STACKS_B (32u << 20)
#define STACK_ALIGN_B 16

uint32_t qn_job_plan_rays(struct qn_job *job, struct qn_ray_stacks *stacks, uint64_t invocations,
                          struct qn_ray_arguments *arguments)
{
    arguments->stack_B = align(MAX2(arguments->stack_B, 1), STACK_ALIGN_B);

    const uint64_t group_B = (uint64_t)arguments->stack_B * QN_SIMD_WIDTH;
    const uint64_t wanted = MIN2(DIV_ROUND_UP(invocations, QN_SIMD_WIDTH), MOST_GROUPS);

    arguments->groups = (uint32_t)MAX2(MIN2(wanted, MOST_STACKS_B / group_B), 1);
    if (stacks->size_B < arguments->groups * group_B) {
        stacks->size_B = util_next_power_of_two64(arguments->groups * group_B);
        stacks->address = qn_job_scratch(job, stacks->size_B).gpu;
    }
    arguments->stacks = stacks->address;
    return invocations ? arguments->groups * QN_SIMD_WIDTH : 0;
}
