/* The conversation over the mailbox, from the first hello to the init message. */
#include "sim/firmware/firmware.h"

#define ENDPOINTS_IN_GROUP 32
#define CRASH_BUFFER_UNIT_B 4096

static const uint64_t versions = QN_HW_RTKIT_VERSION | QN_HW_RTKIT_VERSION
                                                           << QN_HW_RTKIT_MAX_VERSION_SHIFT;

static uint64_t management(enum qn_hw_rtkit type, uint64_t content)
{
    return (uint64_t)type << QN_HW_RTKIT_TYPE_SHIFT | content;
}

static uint64_t indexed(unsigned index, uint64_t content)
{
    return (uint64_t)index << QN_HW_RTKIT_INDEX_SHIFT | content;
}

static uint64_t endpoint_bits(enum qn_hw_endpoint a, enum qn_hw_endpoint b)
{
    return 1u << a % ENDPOINTS_IN_GROUP | 1u << b % ENDPOINTS_IN_GROUP;
}

static uint64_t start_message(enum qn_hw_endpoint endpoint)
{
    return management(QN_HW_RTKIT_START_ENDPOINT, indexed(endpoint, QN_HW_RTKIT_START_FLAG));
}

static bool answer(struct qn_firmware *firmware, enum qn_hw_rtkit type, uint64_t content)
{
    firmware->rtkit++;
    qn_firmware_send(firmware, QN_HW_ENDPOINT_MANAGEMENT, management(type, content));
    return true;
}

static void announce_crash_buffer(struct qn_firmware *firmware)
{
    uint64_t units = QN_HW_CRASH_BUFFER_B / CRASH_BUFFER_UNIT_B;
    qn_firmware_send(firmware, QN_HW_ENDPOINT_CRASH_LOG,
                     (uint64_t)QN_HW_CRASH_LOG_BUFFER << QN_HW_RTKIT_TYPE_SHIFT |
                         units << QN_HW_CRASH_LOG_SIZE_SHIFT |
                         firmware->memory->regions->firmware.physical);
}

void qn_rtkit_crash(struct qn_firmware *firmware)
{
    if (firmware->rtkit >= QN_RTKIT_POWERED)
        announce_crash_buffer(firmware);
}

bool qn_rtkit_start(struct qn_firmware *firmware)
{
    const struct qn_machine_description *regions = firmware->memory->regions;
    const void *handoff =
        qn_physical(firmware->memory, regions->handoff.physical, QN_HW_PAGE_SIZE_B);
    if (qn_hw_get(handoff, QN_HW_HANDOFF_HOST_MAGIC_AT, sizeof(uint64_t)) != QN_HW_HANDOFF_MAGIC)
        return qn_violation(firmware, "boot-order",
                            "the handoff page must have its magic before RUN");
    if (!qn_expect_cleaned(firmware->memory, regions->handoff.physical, QN_HW_PAGE_SIZE_B,
                           "the handoff page", &firmware->violation))
        return false;

    /* The firmware installs this link whatever the host has put there. */
    uint64_t *root = qn_physical(firmware->memory, regions->pagetables.physical, QN_HW_PAGE_SIZE_B);
    __atomic_store_n(&root[QN_HW_UAT_WINDOW_ENTRY], regions->l2.physical | QN_HW_UAT_TABLE,
                     __ATOMIC_RELEASE);
    return answer(firmware, QN_HW_RTKIT_HELLO, versions);
}

static bool start_gpu_endpoint(struct qn_firmware *firmware, uint64_t message)
{
    for (unsigned i = 0; i < QN_ARRAY_SIZE(firmware->endpoint_started); i++) {
        if (message == start_message(QN_HW_ENDPOINT_FIRMWARE + i) && !firmware->endpoint_started[i])
            return firmware->endpoint_started[i] = true;
    }
    return false;
}

/* Returns false for a message that is not the next step. */
static bool manage(struct qn_firmware *firmware, uint64_t message)
{
    const uint64_t last_map = indexed(1, QN_HW_RTKIT_MAP_LAST);
    switch (firmware->rtkit) {
    case QN_RTKIT_HELLO_SENT:
        if (message == management(QN_HW_RTKIT_SET_COPROCESSOR_POWER, QN_HW_RTKIT_POWER_WAKE))
            return true;
        return message == management(QN_HW_RTKIT_HELLO_REPLY, versions) &&
               answer(firmware, QN_HW_RTKIT_ENDPOINT_MAP,
                      endpoint_bits(QN_HW_ENDPOINT_MANAGEMENT, QN_HW_ENDPOINT_CRASH_LOG));
    case QN_RTKIT_MAP_SENT:
        return message == management(QN_HW_RTKIT_ENDPOINT_MAP, QN_HW_RTKIT_MAP_MORE) &&
               answer(firmware, QN_HW_RTKIT_ENDPOINT_MAP,
                      last_map | endpoint_bits(QN_HW_ENDPOINT_FIRMWARE, QN_HW_ENDPOINT_DOORBELL));
    case QN_RTKIT_LAST_MAP_SENT:
        return message == management(QN_HW_RTKIT_ENDPOINT_MAP, last_map) && ++firmware->rtkit;
    case QN_RTKIT_MAPPED:
        if (message != start_message(QN_HW_ENDPOINT_CRASH_LOG))
            return false;
        announce_crash_buffer(firmware);
        return answer(firmware, QN_HW_RTKIT_COPROCESSOR_POWER, QN_HW_RTKIT_POWER_ON);
    case QN_RTKIT_POWERED:
        return message == management(QN_HW_RTKIT_HOST_POWER, QN_HW_RTKIT_POWER_ON) &&
               answer(firmware, QN_HW_RTKIT_HOST_POWER, QN_HW_RTKIT_POWER_ON);
    default:
        return start_gpu_endpoint(firmware, message);
    }
}

bool qn_rtkit_receive(struct qn_firmware *firmware, uint8_t endpoint, uint64_t message)
{
    if (endpoint == QN_HW_ENDPOINT_MANAGEMENT && manage(firmware, message))
        return true;
    if (endpoint == QN_HW_ENDPOINT_FIRMWARE && !firmware->initialised &&
        firmware->endpoint_started[0] && firmware->endpoint_started[1] &&
        (message & ~QN_HW_MESSAGE_ADDRESS_MASK) == qn_gpu_message(QN_HW_MESSAGE_INIT, 0))
        return qn_accept_init_data(firmware, message | ~QN_HW_MESSAGE_ADDRESS_MASK);
    return qn_violation(firmware, "mailbox",
                        "message %#" PRIx64 " on endpoint %#x is unknown, or not the next step",
                        message, endpoint);
}
