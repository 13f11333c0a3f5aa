/* Counts the work of each program. */
#include "sim/shader/program.h"

void qn_tier_warm(struct qn_shader_program *program, enum qn_variant variant, uint64_t instructions,
                  const struct qn_shader_options *options)
{
    (void)options;
    program->tier.variants[variant].heat += instructions;
}

void qn_tier_compile(struct qn_shader_program *program, enum qn_variant variant,
                     const struct qn_shader_options *options)
{
    (void)program, (void)variant, (void)options;
}

void qn_tier_finish(struct qn_tier *tier)
{
    (void)tier;
}
