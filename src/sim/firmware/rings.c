/* Reads the host's channels when their doorbells ring, and writes the rings that go the other way.
 */
#include "base/clock.h"
#include "sim/firmware/firmware.h"

#define LATE_NOTIFICATION_NS 3000000

static bool check_cursor(struct qn_firmware *firmware, uint32_t cursor, uint32_t slots)
{
    return cursor < slots || qn_violation(firmware, "bad-cursor",
                                          "a ring of %u slots has a cursor of %u", slots, cursor);
}

/* The host raises the count first, and may have raised it again since. */
static bool check_power_requests(struct qn_firmware *firmware, uint32_t read, uint32_t write)
{
    uint32_t requests = qn_load_cell(firmware->power_requests);
    return (requests - read) % QN_HW_RING_SLOTS >= (write - read) % QN_HW_RING_SLOTS ||
           qn_violation(firmware, "counter-not-raised",
                        "the control ring's WRITE is %u, but the count of power requests is %u",
                        write, requests);
}

static bool drain(struct qn_firmware *firmware, unsigned index)
{
    struct qn_channel *channel = &firmware->channels[index];
    bool is_control = index == QN_CONTROL_CHANNEL;
    uint32_t write = qn_load_cell(channel->write);
    if (!check_cursor(firmware, write, QN_HW_RING_SLOTS) ||
        (is_control && !check_power_requests(firmware, channel->read.value, write)))
        return false;

    for (uint32_t read = channel->read.value; read != write;) {
        bool taken =
            is_control
                ? qn_obey_control(firmware, channel->ring + read * QN_HW_CONTROL_SIZE_B)
                : qn_take_work_record(firmware, index, channel->ring + read * QN_HW_WORK_SIZE_B);
        read = (read + 1) % QN_HW_RING_SLOTS;
        if (!taken || !qn_owned_store(firmware, &channel->read, read, "a channel's READ") ||
            !qn_owned_store(firmware, &channel->done, read, "a channel's DONE"))
            return false;
    }
    return true;
}

bool qn_answer_doorbells(struct qn_firmware *firmware, uint32_t channels)
{
    uint32_t rung = firmware->doorbells & channels;
    firmware->doorbells &= ~channels;
    if (rung && !firmware->initialised)
        return qn_violation(firmware, "boot-order", "a doorbell rang before the init message");

    /* Control comes first: it may release a queue whose memory a work record uses again. */
    if (rung >> QN_CONTROL_CHANNEL && !drain(firmware, QN_CONTROL_CHANNEL))
        return false;
    for (unsigned i = 0; i < QN_HW_WORK_CHANNELS; i++) {
        if (!(rung >> i & 1))
            continue;
        if (!drain(firmware, i))
            return false;
        if (i % QN_HW_ENGINES == QN_HW_ENGINE_VERTEX)
            rung |= 1u << (i + QN_HW_ENGINE_FRAGMENT);
    }
    return true;
}

/* What a full ring does to the firmware is unknown. This one blocks. */
bool qn_post(struct qn_firmware *firmware, struct qn_outbox *outbox,
             const uint8_t record[QN_HW_EVENT_SIZE_B])
{
    uint32_t next = (outbox->write.value + 1) % outbox->slots, read;
    for (unsigned rounds = 0; (read = qn_load_cell(outbox->read)) == next;) {
        if (!qn_firmware_poll(firmware, &rounds))
            return false;
    }
    memcpy(outbox->ring + outbox->write.value * QN_HW_EVENT_SIZE_B, record, QN_HW_EVENT_SIZE_B);
    firmware->has_news = true;
    return check_cursor(firmware, read, outbox->slots) &&
           qn_owned_store(firmware, &outbox->write, next, "a receive ring's WRITE");
}

void qn_notify(struct qn_firmware *firmware)
{
    if (!firmware->has_news)
        return;
    if (firmware->settings.late_notifications) {
        int64_t now_ns = qn_clock_ns();
        if (!firmware->news_due_ns)
            firmware->news_due_ns = now_ns + LATE_NOTIFICATION_NS;
        if (now_ns < firmware->news_due_ns)
            return;
    }
    firmware->has_news = false;
    firmware->news_due_ns = 0;
    if (!firmware->settings.lose_notifications)
        qn_firmware_send(firmware, QN_HW_ENDPOINT_FIRMWARE,
                         (uint64_t)QN_HW_MESSAGE_EXAMINE_RINGS << QN_HW_MESSAGE_TYPE_SHIFT);
}
