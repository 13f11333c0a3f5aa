/*
 * Indirect draws whose geometry takes memory.
 *
 * Such a draw may need any number of passes, and the GPU cannot add passes. So it is recorded late:
 * its command holds the state that was bound, and the queue waits there for the GPU to copy the
 * arguments. They then become direct draws, in passes of their own.
 */
#pragma once

#include "driver/vulkan/command_buffer.h"

void qn_vk_defer_draws(struct qn_vk_command_buffer *cmd, const struct qn_indirect_records *records,
                       uint32_t first_id);

/* Call it once all earlier commands have run. The result's job says if memory ran out, and NULL
 * does too. */
struct qn_vk_command_buffer *qn_vk_record_late_draws(const struct qn_vk_late_draws *late);
void qn_vk_destroy_late_recording(struct qn_vk_command_buffer *cmd);
