/* Readies a shader stage: runs its launch program, checks its entry and binds its textures. */
#pragma once

#include "sim/gpu/worker.h"

/* `offset` is from the start of the shader window. Runs on the job's own thread. The launch lasts
 * until the job ends. Returns NULL after filling the job's report. */
const struct qn_sim_launch *qn_stage_launch(struct qn_gpu *gpu, enum qn_shader_stage stage,
                                            uint32_t offset);

/* The address of a slot of the launch's texture table. */
uint64_t qn_stage_image_address(const struct qn_sim_launch *launch, uint32_t index);

/* Shader hooks; their context is a worker. */
bool qn_stage_write_image(void *context, const struct qn_sim_launch *launch,
                          const struct qn_image_write *request);
bool qn_stage_bind_texture(void *context, const struct qn_sim_launch *launch,
                           const struct qn_texture_site *site, struct qn_texture_binding *binding);
