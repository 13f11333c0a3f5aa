/* The seam between the kernel and the firmware, as a hypervisor would have it. The two sides take
 * turns, so that it is known which of them wrote what, and so that a turn can be repeated. */
#pragma once

#include "base/macros.h"

#define QN_SEAM_MEMORY_BASE (UINT64_C(1) << 40) /* the physical address of the first byte */
#define QN_SEAM_LEAST_MEMORY_B (2u << 20)

/* Traces hold these, so the numbers and the layout stay. */
enum qn_seam_kind {
    QN_SEAM_POWER_ON = 1, /* `address` and `value` locate the contexts' and the firmware's tables */
    QN_SEAM_WRITE,        /* `value` to the register of `size_B` at `address` */
    QN_SEAM_INVALIDATE,   /* the TLB of context `value`, or with all ones everything */
    QN_SEAM_SEND,         /* the message `value` to the endpoint `address` */
    QN_SEAM_TURN,         /* the firmware runs at time `value`, with `address` bytes of memory */
};

struct qn_seam_access {
    uint32_t kind, size_B;
    uint64_t address, value;
};

/* Of one turn. */
struct qn_seam_outcome {
    bool failed, crashed;
    char report[600]; /* "rule: details" of the first failure, or else of a warning; or empty */
};

/* If the variable names a library, the watcher of this name in it sees each GPU that boots. */
#define QN_SEAM_WATCHER_VARIABLE "QUINCE_CAPTURE_WATCHER"
#define QN_SEAM_WATCHER_SYMBOL "qn_seam_watcher_2"

/* Gives the bytes at a physical address, and how many follow in one piece; NULL if it has none. */
typedef uint8_t *qn_seam_find_memory(void *owner, uint64_t physical, uint64_t *size_B);

/* These are called with the device's lock held. */
struct qn_seam_watcher {
    /* Gives the data for the others, or NULL to leave this GPU alone. */
    void *(*boot)(qn_seam_find_memory *find, void *owner);
    /* With all that the host has done since the last turn. The last of it is the turn. */
    void (*before_turn)(void *data, const struct qn_seam_access *accesses, size_t count);
    void (*after_turn)(void *data, const struct qn_seam_outcome *outcome);
    void (*shut_down)(void *data);
};

/* A machine with no kernel. */
struct qn_seam_machine;

struct qn_seam {
    /* The memory is the caller's. NULL if the host's ran out. */
    struct qn_seam_machine *(*create)(uint8_t *memory, uint64_t size_B);
    /* Takes any access but QN_SEAM_POWER_ON. A turn adds to `outcome`. */
    void (*access)(struct qn_seam_machine *machine, const struct qn_seam_access *access,
                   struct qn_seam_outcome *outcome);
    void (*destroy)(struct qn_seam_machine *machine);
};
