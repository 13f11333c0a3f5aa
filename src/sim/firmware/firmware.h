/* The model of the firmware. All of this belongs to the machine's one thread, which also runs the
 * jobs. A function that returns false has named the host's mistake in `violation`, or has found
 * the power cut; either way the firmware stops for good. */
#pragma once

#include <inttypes.h>

#include "sim/abi.h"
#include "sim/firmware/memory.h"
#include "sim/gpu/gpu.h"

#define QN_FOREVER (-1)
#define QN_MANAGER_SLOTS 64

/* A word that only the firmware may write, and what it last wrote there. */
struct qn_owned {
    uint32_t *cell;
    uint32_t value;
};

/* A ring from the host. */
struct qn_channel {
    struct qn_owned read, done;
    const uint32_t *write;
    const uint8_t *ring;
};

/* A ring to the host. */
struct qn_outbox {
    const uint32_t *read;
    struct qn_owned write;
    uint8_t *ring;
    uint32_t slots;
};

struct qn_fw_pool {
    uint64_t address;
    uint8_t image[QN_HW_POOL_SIZE_B]; /* as the descriptor must be */
    uint64_t submitted;
    uint32_t unfinished;
};

struct qn_manager {
    struct qn_hw_manager_inputs in;
    uint8_t image[QN_HW_MANAGER_SIZE_B];
    uint32_t renders, requests;
};

/* An item of a queue, from its announcement until the host has been told that it is done. */
struct qn_work {
    struct qn_work *next;
    struct qn_fw_queue *queue;
    enum qn_hw_item type;
    uint64_t address;
    enum {
        QN_WORK_WAITING,
        QN_WORK_RAN,
        QN_WORK_ABORTED,
    } state;

    struct qn_hw_barrier_inputs barrier;
    const uint32_t *awaited;

    /* For a command. */
    struct qn_hw_stage_inputs stage;
    struct qn_fw_pool *pool;
    int64_t start_ns, end_ns;

    /* As it was announced: the item, and for a command its microsequence after it. */
    uint32_t item_B, sequence_B;
    uint8_t bytes[];
};

struct qn_fw_queue {
    struct qn_fw_queue *next;
    uint64_t address, scheduler;
    unsigned channel, event;
    uint8_t *header;
    const uint8_t *ring;
    const uint32_t *write;
    struct qn_owned read, done;
    uint32_t capacity, announced;

    struct qn_work *first, *last;
    uint32_t load; /* what counts against the limit of unretired items */
    uint32_t stamp;
    uint64_t stamp_cell; /* 0 before the first command */
    uint64_t turn;       /* when it last started a job */
};

enum qn_rtkit_state {
    QN_RTKIT_OFF,
    QN_RTKIT_HELLO_SENT,
    QN_RTKIT_MAP_SENT,
    QN_RTKIT_LAST_MAP_SENT,
    QN_RTKIT_MAPPED,
    QN_RTKIT_POWERED,
    QN_RTKIT_HOST_POWERED,
};

/* What the firmware is waiting for on the control channel. */
struct qn_question {
    enum qn_hw_control opcode; /* 0 for nothing */
    uint8_t reply[QN_HW_CONTROL_SIZE_B];
    bool grown;
};

struct qn_firmware {
    struct qn_machine *machine;
    struct qn_fw_memory *memory;
    struct qn_gpu *gpu;
    struct qn_report violation;

    /* Taken over from the host's side at each wait. */
    struct qn_machine_settings settings;
    uint32_t doorbells; /* a bit for each channel */

    enum qn_rtkit_state rtkit;
    bool endpoint_started[2]; /* firmware, doorbell */
    bool initialised, started;

    struct qn_hw_init_inputs init;
    uint8_t *data; /* the firmware_data object */
    const uint32_t *power_requests;
    struct qn_channel channels[QN_CONTROL_CHANNEL + 1];
    struct qn_outbox events, statistics, trace;
    bool has_news;
    int64_t news_due_ns; /* of a late notification, or 0 */

    struct qn_fw_queue *queues;
    struct qn_work *unannounced; /* done, but its notifier has not met its threshold */
    uint64_t turns, recoveries;
    uint8_t schedulers;
    struct qn_fw_pool pools[QN_HW_POOL_SLOTS];
    struct qn_manager managers[QN_MANAGER_SLOTS];
    struct qn_question question;
};

#define qn_violation(firmware, ...) qn_report_fail(&(firmware)->violation, __VA_ARGS__)

static inline uint32_t qn_load_cell(const void *cell)
{
    return __atomic_load_n((const uint32_t *)cell, __ATOMIC_ACQUIRE);
}

static inline void qn_store_cell(void *cell, uint32_t value)
{
    __atomic_store_n((uint32_t *)cell, value, __ATOMIC_RELEASE);
}

static inline bool qn_stamp_reached(uint32_t stamp, uint32_t value)
{
    return (int32_t)(stamp - value) >= 0;
}

static inline bool qn_is_command(const struct qn_work *work)
{
    return work->sequence_B;
}

/* machine.c: the firmware's side of the mailbox and the registers. */
bool qn_firmware_wait(struct qn_firmware *firmware, int64_t timeout_ns);
bool qn_firmware_take_message(struct qn_firmware *firmware, uint8_t *endpoint, uint64_t *message);
void qn_firmware_send(struct qn_firmware *firmware, uint8_t endpoint, uint64_t message);
void qn_firmware_log(struct qn_firmware *firmware, unsigned context,
                     const struct qn_report *report);
int64_t qn_firmware_now_ns(const struct qn_firmware *firmware); /* for timestamps */
bool qn_firmware_take_hang(struct qn_firmware *firmware);
void qn_firmware_set_fault(struct qn_firmware *firmware, bool halted, uint64_t status,
                           uint64_t address);

/* main.c */
void qn_firmware_run(struct qn_firmware *firmware);
/* Waits a little longer each time, for something that comes with no doorbell. */
bool qn_firmware_poll(struct qn_firmware *firmware, unsigned *rounds);

/* objects.c */
void *qn_object(struct qn_firmware *firmware, uint64_t address, uint64_t size_B,
                enum qn_fw_memory_class class, const char *what);
bool qn_is_word_aligned(struct qn_firmware *firmware, uint64_t address, const char *what);
/* Aligned, uncached words. */
uint32_t *qn_cells(struct qn_firmware *firmware, uint64_t address, uint64_t size_B,
                   const char *what);
/* Compares an object with what it must be, and names the first slot that differs. */
bool qn_expect(struct qn_firmware *firmware, const char *what, const void *found,
               const void *expected, size_t size_B, const struct qn_hw_slot *slots);
/* The same for an object that the host must have left alone. */
bool qn_expect_untouched(struct qn_firmware *firmware, const char *rule, const char *what,
                         const void *found, const void *expected, size_t size_B);
bool qn_owned_store(struct qn_firmware *firmware, struct qn_owned *owned, uint32_t value,
                    const char *what);

/* Encodes object NAME from the inputs that follow, and compares `found` with that. */
#define QN_EXPECT(firmware, name, NAME, found, ...)                                                \
    ({                                                                                             \
        uint8_t expected_[QN_HW_##NAME##_SIZE_B] = {0};                                            \
        qn_hw_##name##_encode(expected_, ##__VA_ARGS__);                                           \
        qn_expect(firmware, #name, found, expected_, sizeof(expected_), qn_hw_##name##_slots);     \
    })

/* rtkit.c */
bool qn_rtkit_start(struct qn_firmware *firmware);
bool qn_rtkit_receive(struct qn_firmware *firmware, uint8_t endpoint, uint64_t message);
void qn_rtkit_crash(struct qn_firmware *firmware);

/* init_data.c */
bool qn_accept_init_data(struct qn_firmware *firmware, uint64_t root);

/* rings.c */
bool qn_answer_doorbells(struct qn_firmware *firmware, uint32_t channels);
bool qn_post(struct qn_firmware *firmware, struct qn_outbox *outbox,
             const uint8_t record[QN_HW_EVENT_SIZE_B]);
/* Tells the host of all that was posted. */
void qn_notify(struct qn_firmware *firmware);

/* control.c */
bool qn_obey_control(struct qn_firmware *firmware, const uint8_t *record);
/* Posts an event, and waits for the reply that `question` describes. */
bool qn_ask_host(struct qn_firmware *firmware, const uint8_t event[QN_HW_EVENT_SIZE_B]);

/* queue.c */
bool qn_take_work_record(struct qn_firmware *firmware, unsigned channel, const uint8_t *record);
bool qn_release_scheduler(struct qn_firmware *firmware, const uint8_t *record);
void qn_free_queues(struct qn_firmware *firmware);

/* work.c */
struct qn_work *qn_read_work(struct qn_firmware *firmware, struct qn_fw_queue *queue,
                             uint64_t address);
bool qn_work_is_untouched(struct qn_firmware *firmware, const struct qn_work *work);
/* Compares a command with its encoding, once the caller has filled in the item's and the
 * microsequence's own slots. */
bool qn_expect_command(struct qn_firmware *firmware, const struct qn_work *work, uint8_t *expected);
size_t qn_registers_end(const struct qn_work *work);
/* 1 if it counts against the limit of unretired items. */
unsigned qn_work_load(const struct qn_work *work);

/* schedule.c: retires what it can. */
bool qn_retire_work(struct qn_firmware *firmware);
/* Runs one job, if any is ready. */
bool qn_run_next_job(struct qn_firmware *firmware, bool *ran);

/* complete.c */
bool qn_link_notifier(struct qn_firmware *firmware, const struct qn_work *work);
/* Takes the first work of a queue off it. */
bool qn_complete(struct qn_firmware *firmware, struct qn_fw_queue *queue);

/* job.c */
struct qn_fw_job {
    struct qn_firmware *firmware;
    struct qn_work *stages[2]; /* the second is a render's fragment work, or NULL */
    unsigned context;
    struct qn_report failure; /* of the GPU, which a recovery follows */
    uint64_t fault_status, fault_address;
    bool interrupted; /* the firmware stopped while the job ran */
};

struct qn_fw_job_buffer {
    const char *name;
    uint64_t address, size_B;
};

/* Runs the job, and recovers if it fails. */
bool qn_run_job(struct qn_firmware *firmware, struct qn_work *first, struct qn_work *second);

/* These, and the two below, return false after filling in either the job's failure or the
 * firmware's violation. */
bool qn_fw_job_begin(struct qn_fw_job *job);
bool qn_fw_job_use_buffers(struct qn_fw_job *job, const struct qn_fw_job_buffer *buffers,
                           unsigned count);

/* compute.c, render.c */
bool qn_run_compute(struct qn_fw_job *job);
bool qn_run_render(struct qn_fw_job *job);

/* pool.c */
bool qn_fw_pool_attach(struct qn_firmware *firmware, struct qn_work *work);
bool qn_fw_pool_detach(struct qn_firmware *firmware, const struct qn_work *work);
bool qn_fw_pool_has_enough_rows(const struct qn_fw_pool *pool);

/* vertex_buffer.c */
struct qn_vertex_buffer {
    struct qn_fw_job *job;
    struct qn_manager *manager;
    bool refused, gave_up;
};

bool qn_init_manager(struct qn_firmware *firmware, const struct qn_work *work);
bool qn_open_vertex_buffer(struct qn_vertex_buffer *buffer, struct qn_fw_job *job,
                           const struct qn_hw_render_inputs *render,
                           struct qn_gpu_vertex_buffer *registers);

/* recovery.c */
bool qn_recover(struct qn_fw_job *job);
