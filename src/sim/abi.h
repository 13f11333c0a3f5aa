/* Readings of the firmware's ABI that its model shares with the decoder of traces. */
#pragma once

#include "hw/firmware.h"

/* It follows the work channels. */
#define QN_CONTROL_CHANNEL QN_HW_WORK_CHANNELS

static inline uint64_t qn_gpu_message(enum qn_hw_message type, uint64_t content)
{
    return (uint64_t)type << QN_HW_MESSAGE_TYPE_SHIFT | content;
}

/* The channel whose doorbell a message is, or -1. */
int qn_doorbell_channel(uint8_t endpoint, uint64_t message);

/* Takes each of a render's values from the first place that holds it. */
void qn_read_render_items(const uint8_t *vertex, const uint8_t *fragment, uint64_t usc_base,
                          struct qn_hw_render_inputs *render);
