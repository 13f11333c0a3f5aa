// One pass of a radix sort, in three kernels: count, scan and scatter.
//
// The usual sort does all three at once, by having each workgroup wait for the one before it. On
// this GPU a loop that waits can starve what it waits for.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#include "driver/kernels/memory.glsl"
#include "driver/rays/format.h"

#define LANES 32u

layout(local_size_x = LANES) in;
layout(push_constant, scalar) uniform Arguments { qn_sort_arguments sort; };

#define COUNT(run, digit) WORD(sort.counts, (run) * QN_SORT_DIGITS + (digit))

uint digit_of(uint key)
{
    return key >> sort.shift & QN_SORT_DIGITS - 1;
}

// Its first pair, and the one past its last.
uvec2 own_run()
{
    uint first = gl_WorkGroupID.x * sort.run_pairs;
    return uvec2(first, min(first + sort.run_pairs, sort.pairs));
}
