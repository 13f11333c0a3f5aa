/* The state of a draw, as it follows from programs and samples. */
#pragma once

#include "driver/commands/state.h"
#include "driver/runtime/programs.h"

struct qn_vertex_stage qn_vertex_stage(const struct qn_program *program, uint32_t launch_offset);
struct qn_fragment_stage qn_fragment_stage(const struct qn_program *program,
                                           uint32_t launch_offset);

/* For a topology that the hardware has. */
enum qn_hw_primitive qn_primitive_from_mesa(enum mesa_prim primitive);

/* Where a sample lies in its pixel. */
void qn_sample_position(unsigned samples, unsigned sample, float xy[2]);
