/*
 * Indirect draws whose geometry takes memory, and draws with a task shader.
 *
 * Such a draw may need any number of passes, and the GPU cannot add passes. So it is recorded late:
 * its command holds the state that was bound, and the queue waits there for the GPU to copy the
 * arguments. They then become direct draws, in passes of their own.
 */
#pragma once

#include "driver/vulkan/command_buffer.h"

void qn_vk_defer_draws(struct qn_vk_command_buffer *cmd, const struct qn_indirect_records *records,
                       uint32_t first_id);

/* Submits a command buffer's commands, and waits for them even if it fails. The buffer is NULL, or
 * its job says so, if memory ran out. */
typedef VkResult qn_vk_late_submitter(void *queue, const struct qn_vk_command_buffer *cmd);

/* Call it once all earlier commands have run. */
VkResult qn_vk_run_late_draws(const struct qn_vk_late_draws *late, qn_vk_late_submitter *submit,
                              void *queue);

/* Runs what has been recorded so far, and frees its memory. Returns false on failure. */
struct qn_vk_late_run;
bool qn_vk_flush_late(struct qn_vk_late_run *run);
