/* The firmware's main loop: messages, then doorbells, then one job. */
#include "base/clock.h"
#include "sim/firmware/firmware.h"

#define FIRST_POLL_NS 20000
#define POLL_DOUBLINGS 8

static bool wait_or_notify(struct qn_firmware *firmware, int64_t timeout_ns)
{
    qn_notify(firmware);
    if (firmware->news_due_ns) {
        int64_t left_ns = QN_MAX(firmware->news_due_ns - qn_clock_ns(), 0);
        timeout_ns = timeout_ns == QN_FOREVER ? left_ns : QN_MIN(timeout_ns, left_ns);
    }
    return qn_firmware_wait(firmware, timeout_ns);
}

bool qn_firmware_poll(struct qn_firmware *firmware, unsigned *rounds)
{
    unsigned doublings = QN_MIN(*rounds, POLL_DOUBLINGS);
    int64_t timeout_ns = *rounds ? (int64_t)FIRST_POLL_NS << doublings : 0;
    *rounds = doublings + 1;
    return wait_or_notify(firmware, timeout_ns);
}

static bool take_messages(struct qn_firmware *firmware)
{
    uint8_t endpoint;
    uint64_t message;
    while (qn_firmware_take_message(firmware, &endpoint, &message)) {
        if (!qn_rtkit_receive(firmware, endpoint, message))
            return false;
    }
    return true;
}

static void serve(struct qn_firmware *firmware)
{
    for (bool busy = true; wait_or_notify(firmware, busy ? 0 : QN_FOREVER);) {
        if (!take_messages(firmware) || !qn_answer_doorbells(firmware, UINT32_MAX) ||
            !qn_retire_work(firmware) || !qn_run_next_job(firmware, &busy) ||
            !qn_retire_work(firmware))
            return;
        if (!busy && firmware->gpu)
            qn_gpu_rest(firmware->gpu);
    }
}

void qn_firmware_run(struct qn_firmware *firmware)
{
    if (qn_rtkit_start(firmware))
        serve(firmware);
    if (firmware->violation.rule) {
        qn_firmware_log(firmware, 0, &firmware->violation);
        qn_rtkit_crash(firmware);
    }
}
