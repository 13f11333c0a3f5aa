/* The host's end of a channel to the firmware. */
#pragma once

#include "kernel/core/block.h"

struct qn_core_channel {
    uint8_t *state, *records;
    uint32_t posted; /* ever; a record's position is the count that includes it */
};

/* Whether a cursor of a ring with `posted` records has passed a position. */
static inline bool qn_core_cursor_passed(const uint32_t *cursor, uint32_t posted, uint32_t position)
{
    return posted - position >= (posted - QN_LOAD_ACQUIRE(cursor)) % QN_HW_RING_SLOTS;
}

static inline bool qn_core_channel_passed(const struct qn_core_channel *channel, uint32_t position)
{
    return qn_core_cursor_passed(qn_core_cell(channel->state, QN_HW_RING_STATE_READ_AT),
                                 channel->posted, position) &&
           qn_core_cursor_passed(qn_core_cell(channel->state, QN_HW_RING_STATE_DONE_AT),
                                 channel->posted, position);
}

/* One slot always stays empty, so that equal cursors mean an empty ring. */
static inline bool qn_core_channel_has_room(const struct qn_core_channel *channel)
{
    return qn_core_channel_passed(channel, channel->posted - (QN_HW_RING_SLOTS - 2));
}

/* The next record, zeroed. */
static inline void *qn_core_channel_next(struct qn_core_channel *channel, size_t size_B)
{
    return memset(channel->records + channel->posted % QN_HW_RING_SLOTS * size_B, 0, size_B);
}

static inline void qn_core_channel_post(struct qn_core_channel *channel)
{
    QN_STORE_RELEASE(qn_core_cell(channel->state, QN_HW_RING_STATE_WRITE_AT),
                     ++channel->posted % QN_HW_RING_SLOTS);
}

/* Stamps wrap. */
static inline bool qn_core_stamp_reached(uint32_t stamp, uint32_t wanted)
{
    return (int32_t)(stamp - wanted) >= 0;
}
