/* The mailbox: RTKit's start-up exchange, for hosts that have no RTKit, and the GPU's messages. */
#include "kernel/core/private.h"

static void send_management(struct qn_core *core, enum qn_hw_rtkit type, uint64_t payload)
{
    qn_host_send(core->host, QN_HW_ENDPOINT_MANAGEMENT,
                 (uint64_t)type << QN_HW_RTKIT_TYPE_SHIFT | payload);
}

static void start_endpoint(struct qn_core *core, enum qn_hw_endpoint endpoint)
{
    send_management(core, QN_HW_RTKIT_START_ENDPOINT,
                    (uint64_t)endpoint << QN_HW_RTKIT_INDEX_SHIFT | QN_HW_RTKIT_START_FLAG);
}

void qn_core_rtkit_wake(struct qn_core *core)
{
    send_management(core, QN_HW_RTKIT_SET_COPROCESSOR_POWER, QN_HW_RTKIT_POWER_WAKE);
}

static void answer_hello(struct qn_core *core, uint64_t message)
{
    uint16_t least = message, greatest = message >> QN_HW_RTKIT_MAX_VERSION_SHIFT;

    if (least > QN_HW_RTKIT_VERSION || greatest < QN_HW_RTKIT_VERSION) {
        qn_core_kill(core, "the firmware speaks an unknown version of RTKit");
        return;
    }
    send_management(core, QN_HW_RTKIT_HELLO_REPLY,
                    QN_HW_RTKIT_VERSION << QN_HW_RTKIT_MAX_VERSION_SHIFT | QN_HW_RTKIT_VERSION);
}

static void answer_endpoint_map(struct qn_core *core, uint64_t message)
{
    uint64_t group = message & (uint64_t)QN_HW_RTKIT_MAP_GROUP_MASK << QN_HW_RTKIT_INDEX_SHIFT;
    bool last = message & QN_HW_RTKIT_MAP_LAST;

    send_management(core, QN_HW_RTKIT_ENDPOINT_MAP,
                    group | (last ? QN_HW_RTKIT_MAP_LAST : QN_HW_RTKIT_MAP_MORE));
    if (last)
        start_endpoint(core, QN_HW_ENDPOINT_CRASH_LOG);
}

static void receive_management(struct qn_core *core, uint64_t message)
{
    uint8_t type = message >> QN_HW_RTKIT_TYPE_SHIFT;

    if (type == QN_HW_RTKIT_HELLO) {
        answer_hello(core, message);
    } else if (type == QN_HW_RTKIT_ENDPOINT_MAP) {
        answer_endpoint_map(core, message);
    } else if (type == QN_HW_RTKIT_COPROCESSOR_POWER) {
        send_management(core, QN_HW_RTKIT_HOST_POWER, QN_HW_RTKIT_POWER_ON);
    } else if (type == QN_HW_RTKIT_HOST_POWER) {
        start_endpoint(core, QN_HW_ENDPOINT_FIRMWARE);
        start_endpoint(core, QN_HW_ENDPOINT_DOORBELL);
        core->rtkit_ready = true;
    }
}

void qn_core_receive(struct qn_core *core, uint8_t endpoint, uint64_t message)
{
    if (core->dead)
        return;
    if (endpoint == QN_HW_ENDPOINT_FIRMWARE) {
        qn_core_poll(core);
    } else if (endpoint == QN_HW_ENDPOINT_CRASH_LOG) {
        if (core->crash_log_announced)
            qn_core_kill(core, "the firmware has crashed");
        core->crash_log_announced = true;
    } else if (endpoint == QN_HW_ENDPOINT_MANAGEMENT && !core->rtkit_ready) {
        receive_management(core, message);
    }
}

void qn_core_send(struct qn_core *core, enum qn_hw_message type, uint64_t payload)
{
    qn_host_send(core->host,
                 type == QN_HW_MESSAGE_INIT ? QN_HW_ENDPOINT_FIRMWARE : QN_HW_ENDPOINT_DOORBELL,
                 (uint64_t)type << QN_HW_MESSAGE_TYPE_SHIFT | payload);
}

void qn_core_post_control(struct qn_core *core)
{
    /* The first word of the SRAM counts requests for power, and runs just ahead of WRITE. */
    qn_host_write(core->host, QN_HW_SRAM_BASE, sizeof(uint32_t),
                  (core->control.posted + 1) % QN_HW_RING_SLOTS);
    qn_core_channel_post(&core->control);
}

void qn_core_post_opcode(struct qn_core *core, enum qn_hw_control opcode)
{
    qn_hw_put(qn_core_channel_next(&core->control, QN_HW_CONTROL_SIZE_B), QN_HW_CONTROL_OPCODE_AT,
              sizeof(uint32_t), opcode);
    qn_core_post_control(core);
}
