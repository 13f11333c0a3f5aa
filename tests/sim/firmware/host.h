/* A small kernel for the tests of the firmware model, and a stand-in for the GPU.
 *
 * Messages, page-table entries, cursors and offsets are typed from the published description. The
 * big objects come from the encoders of hw/firmware, which published digests pin down. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "hw/firmware.h"
#include "sim/gpu/gpu.h"
#include "sim/machine.h"
#include "support/test.h"

#define PAGE_B UINT64_C(0x4000)
#define UNCACHED UINT64_C(0x00c000000000044b)
#define CACHED UINT64_C(0x00c0000000000443)
#define GPU_WRITE UINT64_C(0x00c0000000000c8b)
#define GPU_READ UINT64_C(0x0080000000000c8b)
#define FIRMWARE_HALF (-1)
#define CONTEXT 1

#define STATE __attribute__((unused)) void **state
#define AFTER(step, test) cmocka_unit_test_setup_teardown(test, step, power_off)

enum {
    VERTEX,
    FRAGMENT,
    COMPUTE,
    CONTROL = 12
};

struct queue {
    uint64_t address, state, ring, stamps, scheduler;
    uint32_t engine, priority, event, write, stamp;
    bool announced;
};

enum cleaning {
    CLEAN_NEW_TABLES = 1,
    CLEAN_ROOTS,
    CLEAN_LINKS,
    CLEAN_LEAVES,
};

struct host {
    struct qn_machine *machine;
    uint8_t *ram;
    uint64_t free_physical, free_firmware, free_gpu;
    struct qn_hw_init_inputs init;
    struct qn_hw_channel_inputs channels[CONTROL + 1];
    struct queue queues[3];
    uint64_t pools[2]; /* render, compute */
    struct qn_hw_manager_inputs manager;
    bool manager_announced;
    enum cleaning forgets_to_clean; /* or 0 */

    /* What the machine has said. */
    pthread_mutex_t lock;
    uint64_t messages[16];
    _Atomic unsigned message_count, crash_log_messages, notifications, reports;
    unsigned messages_read, report_context;
    struct qn_report report;

    /* What the stand-in was given, and what it does besides. */
    _Atomic unsigned jobs;
    struct qn_gpu_render_job render;
    struct qn_gpu_compute_job compute;
    bool (*job)(const struct qn_address_space *space, struct qn_report *report);
};

extern struct host host;

/* Waits for the firmware's thread. The limit only keeps a broken model from hanging the test. */
#define AWAIT(condition)                                                                           \
    for (unsigned tries_ = 0; !(condition); pause_briefly())                                       \
        if (++tries_ > 600000)                                                                     \
    fail_msg("never true: %s (last report: %s)", #condition, host.report.message)
void pause_briefly(void);

/* memory.c */
void map_page(int context, uint64_t address, uint64_t entry);
uint64_t physical_of(int context, uint64_t address);
uint64_t new_firmware(uint64_t size_B);
uint64_t new_gpu(uint64_t size_B);
void alias(int context, uint64_t address, int from_context, uint64_t from, uint64_t size_B,
           uint64_t class);
/* Addresses tell which half they are in. */
void *at(uint64_t address);
uint32_t load32(uint64_t address);
uint64_t load64(uint64_t address);
void store32(uint64_t address, uint32_t value);
void store64(uint64_t address, uint64_t value);

/* boot.c: each step includes those before it. */
int power_on(void **state);
int start_rtkit(void **state);
int boot(void **state);
int power_off(void **state);
void send_init_message(void);
void post_control(const void *record);
void configure(struct qn_machine_settings settings);
const uint8_t *next_event(void);
/* The next report has this rule and context, and mentions `words`. Context 0 means a crash. */
void expect_report(const char *rule, unsigned context, const char *words);

/* submit.c */
struct command {
    struct qn_hw_stage_inputs stages[2]; /* compute or vertex; fragment */
    struct qn_hw_render_inputs render;
    struct qn_hw_compute_inputs compute;
    uint64_t barrier; /* between a render's stages */
};

void open_client(void);
struct queue new_queue(unsigned engine, unsigned priority, unsigned event);
/* These choose a command's values, which a test may change before it writes the command. */
struct command plan_compute(struct queue *queue);
struct command plan_render(void);
void write_compute(struct queue *queue, const struct command *command);
void write_render(struct command *command);
uint64_t write_barrier(struct queue *queue, struct qn_hw_barrier_inputs barrier);
void publish(struct queue *queue);
void ring(const struct queue *queue);
void submit(struct queue *queue);
void submit_render(void);
struct command run_compute(void);
bool is_done(const struct qn_hw_stage_inputs *stage);
void add_blocks(uint64_t count);
