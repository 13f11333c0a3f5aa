/* The records of the control channel, among them the replies to the firmware's questions. */
#include "sim/firmware/firmware.h"

static bool take_reply(struct qn_firmware *firmware, enum qn_hw_control opcode,
                       const uint8_t *record)
{
    struct qn_question *question = &firmware->question;
    const struct qn_hw_slot *slots = qn_hw_out_of_memory_reply_slots;
    if (question->opcode != opcode)
        return qn_violation(firmware, "control-record", "%s answers no request",
                            qn_hw_control_name(opcode));
    if (opcode == QN_HW_CONTROL_GROW_REPLY) {
        slots = qn_hw_grow_reply_slots;
        question->grown = qn_hw_get(record, QN_HW_GROW_REPLY_GROWN_AT, sizeof(uint32_t));
        qn_hw_put(question->reply, QN_HW_GROW_REPLY_GROWN_AT, sizeof(uint32_t), question->grown);
    }
    question->opcode = 0;
    return qn_expect(firmware, qn_hw_control_name(opcode), record, question->reply,
                     QN_HW_CONTROL_SIZE_B, slots);
}

static bool take_boot_record(struct qn_firmware *firmware, enum qn_hw_control opcode,
                             const uint8_t *record)
{
    uint8_t expected[QN_HW_CONTROL_SIZE_B] = {0};
    uint8_t *request = firmware->data + QN_HW_FIRMWARE_DATA_SCHEDULER_REQUEST_AT;
    if (opcode == QN_HW_CONTROL_START && !qn_load_cell(request))
        return qn_violation(firmware, "boot-order", "the start record needs a scheduler request");
    firmware->started |= opcode == QN_HW_CONTROL_START;
    qn_store_cell(request, 0);
    qn_hw_put(expected, QN_HW_CONTROL_OPCODE_AT, sizeof(uint32_t), opcode);
    return qn_expect(firmware, "control", record, expected, sizeof(expected), qn_hw_control_slots);
}

bool qn_obey_control(struct qn_firmware *firmware, const uint8_t *record)
{
    uint32_t opcode = (uint32_t)qn_hw_get(record, QN_HW_CONTROL_OPCODE_AT, sizeof(uint32_t));
    switch (opcode) {
    case QN_HW_CONTROL_FIRST:
    case QN_HW_CONTROL_READ_GLOBALS:
    case QN_HW_CONTROL_START:
        return take_boot_record(firmware, opcode, record);
    case QN_HW_CONTROL_GROW_REPLY:
    case QN_HW_CONTROL_OUT_OF_MEMORY_REPLY:
        return take_reply(firmware, opcode, record);
    case QN_HW_CONTROL_RELEASE_SCHEDULER:
        return qn_release_scheduler(firmware, record);
    default:
        return qn_violation(firmware, "control-record", "opcode %#x is unknown", opcode);
    }
}

bool qn_ask_host(struct qn_firmware *firmware, const uint8_t event[QN_HW_EVENT_SIZE_B])
{
    if (!qn_post(firmware, &firmware->events, event))
        return false;
    for (unsigned rounds = 0; firmware->question.opcode;) {
        if (!qn_firmware_poll(firmware, &rounds) ||
            !qn_answer_doorbells(firmware, 1u << QN_CONTROL_CHANNEL))
            return false;
    }
    return true;
}
