/* The simulated GPU as a kernel sees the silicon: memory, registers, a mailbox, cache cleaning,
 * TLB invalidation and a clock. Behind it run the firmware and the GPU, on threads of their own.
 *
 * Any thread may call these, also from inside a callback, and none waits for a job. Cells that
 * both sides poll, and page-table entries, are written with release and read with acquire order. */
#pragma once

#include "sim/report.h"

struct qn_machine;

struct qn_machine_wiring {
    /* Physical memory, zeroed. The machine keeps the first QN_MACHINE_RESERVED_B for the regions
     * below. A buffer that a job uses as one piece must be one piece here too. */
    uint8_t *memory;
    uint64_t memory_base, memory_size_B;

    /* Both are called on a thread of the machine's, with none of its locks held, and never from
     * inside one of the functions below. */
    void (*receive)(void *data, uint8_t endpoint, uint64_t message);
    /* The simulator's log, for people only. A broken rule comes before the recovery that it starts,
     * with the context whose work broke it, or before a crash, with context 0. */
    void (*report)(void *data, unsigned context, const struct qn_report *report);
    void *data;

    bool takes_turns; /* the firmware runs only inside qn_machine_give_turn() */
    bool is_coherent; /* nothing needs qn_machine_clean(), as in the replay of a trace */

    /* More physical memory, which lies in the process in pieces; may be NULL. It gives the bytes at
     * an address and how many follow in that piece, or NULL. Any thread may call it. */
    uint8_t *(*find_memory)(void *data, uint64_t physical, uint64_t *size_B);
};

/* The one rule whose report is only a warning: a shader touched an unmapped address, and its job
 * completes as usual. */
#define QN_MACHINE_SOFT_FAULT "soft-fault"

#define QN_MACHINE_RESERVED_B (2u << 20)
#define QN_MACHINE_MAX_STATES 16

struct qn_machine_region {
    uint64_t physical, size_B;
};

/* What the boot loader would put in the device tree. */
struct qn_machine_description {
    struct qn_machine_region ttbs, pagetables, l2, handoff, firmware;
    uint32_t top_state;
    struct {
        uint32_t high_mhz, low_mhz, core_mv, sram_mv;
    } states[QN_MACHINE_MAX_STATES];
};

/* What silicon leaves unknown, and faults to inject. All zero is a machine that works. */
struct qn_machine_settings {
    enum qn_machine_recovery {
        QN_MACHINE_OTHERS_SURVIVE, /* only the work that failed is aborted */
        QN_MACHINE_OTHERS_ABORTED, /* so is all that was queued, without being listed */
        QN_MACHINE_NO_RECOVERY,    /* the firmware falls silent */
        QN_MACHINE_CRASH,          /* the firmware crashes */
    } recovery;
    bool hang_next_job;      /* it runs into the watchdog; cleared when it has */
    bool lose_notifications; /* rings are written, but no message says so */
    bool late_notifications; /* messages come a few milliseconds late */
    bool paused;             /* no job starts */
    /* A render that is refused memory gives up instead of rendering partially. */
    bool no_partial_renders;
};

/* The firmware starts when the RUN bit is set. NULL if memory ran out. */
struct qn_machine *qn_machine_create(const struct qn_machine_wiring *wiring);
/* Cuts the power: waits for the running job, drops the rest, and makes no more callbacks. */
void qn_machine_destroy(struct qn_machine *machine);

const struct qn_machine_description *qn_machine_describe(const struct qn_machine *machine);
void qn_machine_configure(struct qn_machine *machine, const struct qn_machine_settings *settings);

/* Registers, by physical address. `size_B` is 4 or 8. */
uint64_t qn_machine_read(struct qn_machine *machine, uint64_t address, unsigned size_B);
void qn_machine_write(struct qn_machine *machine, uint64_t address, unsigned size_B,
                      uint64_t value);

void qn_machine_send(struct qn_machine *machine, uint8_t endpoint, uint64_t message);

/* For a machine that takes turns; unlike the others, this waits. The firmware runs until it needs
 * the host, with its timestamps frozen at `now_ns`. True if it is then polling memory, and so needs
 * another turn even if no message is sent. */
bool qn_machine_give_turn(struct qn_machine *machine, int64_t now_ns);

/* The CPU's cleaning of its cache. Page tables, their roots and the handoff page need it after each
 * change, and before the next invalidation of any context. */
void qn_machine_clean(struct qn_machine *machine, uint64_t physical, uint64_t size_B);

#define QN_MACHINE_ALL_CONTEXTS (-1)

/* The CPU's TLB invalidation: of a context's low half, or of everything, the firmware's half
 * included. Unlike silicon, a job that is running may go on using what it has translated. */
void qn_machine_invalidate(struct qn_machine *machine, int context);

/* The clock for a host's time-outs. It stands still while a job runs or the machine is paused, so a
 * slow host CPU never looks like a hang. Timestamps follow qn_clock_ns() instead. */
uint64_t qn_machine_idle_ns(struct qn_machine *machine);
